"""The `hasr` command. Each subcommand is a module here with `add_arguments` and `run`."""

import argparse
import os
import sys
from importlib import import_module

from engine.errors import InputError

# name: (summary, needs the database)
COMMANDS = {
    "demo": ("fill a demo study and serve it", False),
    "serve": ("migrate, then run the web server and a worker", True),
    "worker": ("run one more worker", True),
    "get": ("fetch the network of the campplus model", False),
    "train": ("train a system on background recordings", False),
    "score": ("score a trial list with a model", False),
    "compare": ("score two audio files", False),
    "metrics": ("measure a score file against its key", False),
    "import": ("import a corpus, trial set, key or scores from this machine", True),
    "export": ("write a trial set, its key or a judge's scores in a chosen format", True),
    "derive": ("copy recordings through a telephone, noise or room condition", False),
    "account": ("create an account, or give it a new password", True),
    "backup": ("save the database, audio and models to one file", True),
    "restore": ("bring a backup into an empty data folder", True),
}


def main(arguments: list[str] | None = None) -> None:
    arguments = sys.argv[1:] if arguments is None else arguments
    parser = argparse.ArgumentParser(prog="hasr", description="Human-assisted speaker recognition.")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, (summary, needs_database) in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary, description=summary.capitalize() + ".")
        # Only the chosen command is imported, so that none pays for another's libraries.
        if arguments[:1] == [name]:
            if needs_database:
                set_up_django()
            command = import_module(f"hasr.cli.{name}_command")
            command.add_arguments(subparser)
    options = parser.parse_args(arguments)
    try:
        command.run(options)
    except (InputError, OSError) as error:
        sys.exit(f"hasr: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


def set_up_django() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "hasr.settings"
    import_module("django").setup()
