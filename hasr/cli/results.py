"""What `train`, `score` and `compare` say and check alike."""

import argparse
from collections.abc import Mapping
from pathlib import Path

from engine.errors import InputError
from engine.formats.recordings import read_recordings
from engine.systems.catalogue import load_model
from engine.systems.model import Model
from engine.systems.starters import STARTERS

MODEL_HELP = f"a model file, an ONNX network, or a starter: {', '.join(STARTERS)}"


def add_reference_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--reference",
        type=Path,
        metavar="TABLE",
        help="normalise against a table of recordings like these, 28 or more if you can; no label is read",
    )


def chosen_model(name: str, reference: Path | None) -> Model:
    model = load_model(name)
    return model.with_reference(read_recordings(reference)) if reference else model


def credit(name: str, model: Model) -> str:
    which = f"the {name} starter" if name in STARTERS else f"{name} ({model.system})"
    lines = [f"Model: {which}. {model.caveat}".rstrip()]
    if model.reference:
        lines.append(f"Reference recordings: {model.describe()['Reference recordings']}")
    return "\n".join(lines)


def as_lines(description: Mapping[str, str]) -> str:
    return "\n".join(f"{heading}: {text}" for heading, text in description.items())


def check_destination(out: Path, inputs: list[Path | None]) -> None:
    """Before the work, and not after it."""
    if out.is_dir() or not out.parent.is_dir():
        raise InputError("--out must name a file in a folder that exists", str(out))
    if out.exists() and any(path and path.exists() and out.samefile(path) for path in inputs):
        raise InputError("--out would overwrite one of the inputs", str(out))
