import argparse
from pathlib import Path

from engine.systems.starters import CAMPPLUS, campplus_file, install_campplus
from hasr.cli.progress_bar import progress_bar


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", choices=[CAMPPLUS], type=str.lower, help="3D-Speaker's CAM++, 28 MB")
    parser.add_argument(
        "--from",
        dest="source",
        type=Path,
        metavar="FILE",
        help="an ONNX file to take, in place of a download",
    )


def run(options: argparse.Namespace) -> None:
    with progress_bar() as progress:
        install_campplus(options.source, progress)
    print(f"{CAMPPLUS} is ready, and is now the default model. Its network is in {campplus_file()}.")
