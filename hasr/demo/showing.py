"""Serving the demo, and filling it the first time."""

import json
from pathlib import Path

from django.conf import settings

from engine.progress import Progress, stage
from engine.systems.cache import replacing
from engine.systems.starters import default_starter, ready_starters
from hasr.accounts.passwords import issue_password
from hasr.cli.progress_bar import progress_bar
from hasr.demo.folder import links_file
from hasr.demo.panel import simulate_panel
from hasr.demo.sets import selected_set, synthetic_set
from hasr.demo.waiting import wait_for
from hasr.listening.models import Group
from hasr.listening.studies import open_study
from hasr.machines.running import start_run
from hasr.machines.shelf import starter
from hasr.serving import migrate, serve
from hasr.trials.models import Judge

HOST = "127.0.0.1"


def show_demo(speech_table: Path | None, port: int) -> None:
    def greet() -> None:
        if not links_file().exists():
            with progress_bar() as progress:
                links = fill(speech_table, progress)
            with replacing(links_file()) as file:
                file.write(json.dumps(links).encode())
        print("The demo is ready. Listen first: the dashboard shows the answers.\n")
        for label, path in json.loads(links_file().read_bytes()).items():
            print(f"  {label:<19} http://{HOST}:{port}{path}")
        print(f"\nSign in as admin with password {issue_password('admin')}")
        print(f"Its data is in {settings.DATA_DIR}. Ctrl-C stops it.", flush=True)

    migrate()
    serve(HOST, port, greet)


def fill(speech_table: Path | None, progress: Progress) -> dict[str, str]:
    """Needs a worker. Gives the paths to print."""
    making = stage(progress, 0, 0.6)
    trial_set = selected_set(speech_table, making) if speech_table else synthetic_set(making)
    runs = {name: start_run(trial_set, starter(name)) for name in ready_starters()}
    simulate_panel(trial_set)
    for done, run in enumerate(runs.values()):
        wait_for(run.job, stage(stage(progress, 0.6, 1), done / len(runs), (done + 1) / len(runs)))
    heard, adviser = trial_set.subsets.first() or trial_set, Judge.objects.get(run=runs[default_starter()])
    alone = open_study(heard, name="Demo study")
    advised = open_study(heard, name="Assisted demo study", advice=Group.Advice.AFTER, adviser=adviser)
    return {
        "Listen": alone.join_path,
        "Listen with advice": advised.join_path,
        "Dashboard": f"/reports/{trial_set.pk}/",
    }
