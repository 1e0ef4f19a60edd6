from argparse import ArgumentParser, Namespace
from importlib.util import find_spec
from pathlib import Path

from engine.errors import InputError
from hasr.cli import set_up_django
from hasr.demo.folder import enter_demo_folder


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--speech",
        type=Path,
        metavar="DIR",
        help="choose 150 trials from the real speech listed in DIR/evaluation/recordings.csv",
    )
    parser.add_argument("--port", type=int, default=8000)
    parser.add_argument("--fresh", action="store_true", help="erase the earlier demo, with its answers")


def run(options: Namespace) -> None:
    table = options.speech and (options.speech / "evaluation/recordings.csv").resolve()
    if table and not table.is_file():
        raise InputError("there is no evaluation/recordings.csv in this folder", str(options.speech))
    if not table and not find_spec("parselmouth"):
        raise InputError(
            "The demo's synthetic voices need the demo extra: install HASR again with [demo] after its "
            "name or path, as in pip install '.[demo]'. Or give real speech with --speech DIR."
        )
    with enter_demo_folder(table, options.fresh):
        # Django reads the data folder's name as it starts.
        set_up_django()
        from hasr.demo.showing import show_demo

        show_demo(table, options.port)
