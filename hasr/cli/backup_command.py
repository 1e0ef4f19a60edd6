from argparse import ArgumentParser, Namespace
from pathlib import Path

from hasr.backups.archive import write_backup
from hasr.cli.progress_bar import progress_bar


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help="the zip to write; the server can keep running")


def run(options: Namespace) -> None:
    with progress_bar() as progress:
        write_backup(options.file, progress)
    print(
        f"Saved {options.file} ({options.file.stat().st_size / 1e6:,.1f} MB). It holds keys: keep it private."
    )
