"""The demo's trial set: of synthetic voices, or chosen from real speech."""

import tempfile
from dataclasses import replace
from pathlib import Path

from engine.evaluation.selection.plan import PRESETS, Plan
from engine.formats.recordings import read_recordings
from engine.progress import Progress, stage
from hasr.corpus.storing import store_collection
from hasr.demo.waiting import wait_for
from hasr.machines.shelf import starter
from hasr.selection.finishing import start_finishing
from hasr.selection.ranking import CHOOSING_SYSTEM, start_selection
from hasr.trials.building import create_trial_set
from hasr.trials.models import TrialSet

PLAN = replace(Plan(enrol_source="mic", test_source="phone"), **PRESETS["15 in 150"])  # type: ignore[arg-type]


def synthetic_set(progress: Progress) -> TrialSet:
    from hasr.demo.voices import synthesise_trials  # only this needs the demo extra

    progress(0, "Synthesising voices")
    with tempfile.TemporaryDirectory() as folder:
        pairs = synthesise_trials(Path(folder))
        collection = store_collection(
            "Synthetic voices",
            [each for pair in pairs for each in (*pair.enrol, pair.test)],
            description="Spoken by the eSpeak synthesiser, through a simulated room or telephone.",
            progress=stage(progress, 0.7, 1),
        )
    stored = {each.name: each for each in collection.recordings.all()}
    return create_trial_set(
        "Demo: synthetic voices",
        [([stored[pair.enrol[0].name]], stored[pair.test.name]) for pair in pairs],
        [int(pair.enrol[0].speaker == pair.test.speaker) for pair in pairs],
    )


def selected_set(table: Path, progress: Progress) -> TrialSet:
    """The set records that nobody screened it by ear."""
    collection = store_collection(
        "Real speech", read_recordings(table), description=f"From {table}.", progress=stage(progress, 0, 0.4)
    )
    selection = start_selection(
        "Demo: microphone against telephone", collection, PLAN, starter(CHOOSING_SYSTEM)
    )
    wait_for(selection.job, stage(progress, 0.4, 1))
    wait_for(start_finishing(selection))
    return TrialSet.objects.get(selection=selection)
