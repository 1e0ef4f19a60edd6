from argparse import ArgumentParser, Namespace
from pathlib import Path

from django.conf import settings

from hasr.backups.archive import restore_backup
from hasr.cli.progress_bar import progress_bar


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help="a zip written by `hasr backup`")


def run(options: Namespace) -> None:
    with progress_bar() as progress:
        restore_backup(options.file, progress)
    print(f"Restored into {settings.DATA_DIR}. Start it with `hasr serve`.")
