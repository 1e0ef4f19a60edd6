"""hasr derive recordings.csv --out FOLDER --telephone mobile --noise pink --snr 10"""

import argparse
from dataclasses import fields, replace
from pathlib import Path

from engine.audio.channels import NOISES, TELEPHONES, Condition
from engine.audio.channels.derivation import derive_recordings
from engine.errors import InputError
from engine.formats.recordings import read_recordings, write_recordings
from hasr.cli.progress_bar import progress_bar


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("recordings", type=Path, help="a recordings table")
    add("--out", type=Path, required=True, metavar="FOLDER", help="for the audio and its recordings.csv")
    add("--telephone", type=str.lower, choices=TELEPHONES, help="a handset, a band and a codec")
    add("--noise", type=str.lower, choices=NOISES)
    add("--snr", type=float, metavar="DB", help=f"of speech over the noise (default {Condition.snr:g})")
    add("--room", type=float, metavar="SECONDS", help="reverberation time: 0.3 is an office, 1.5 a hall")
    add("--microphone", type=float, metavar="DB", help="how uneven a random frequency response is")
    add("--speed", type=float, metavar="FACTOR", help="above 1 is faster and higher")
    add("--speech-seconds", type=float, metavar="SECONDS", help="keep only the first so much speech")
    add("--suffix", default="", help="added to each name; without it, your trial lists fit the new table")
    add("--seed", type=int, default=0)


def run(options: argparse.Namespace) -> None:
    given = {field.name: getattr(options, field.name) for field in fields(Condition)}
    condition = Condition(**{name: value for name, value in given.items() if value is not None})
    if options.snr is not None and not options.noise:
        raise InputError("--snr needs --noise, to say which noise to add")
    table = options.out / "recordings.csv"
    if table.exists():
        raise InputError("exists already; choose another folder", str(table))
    recordings = read_recordings(options.recordings)
    with progress_bar() as progress:
        derived = derive_recordings(
            recordings,
            condition,
            options.out / "audio",
            suffix=options.suffix,
            seed=options.seed,
            progress=progress,
        )
    write_recordings(table, [replace(one, path=one.path.relative_to(options.out)) for one in derived])
    print(f"Derived {len(derived)} recordings ({condition}): {table}")
