"""What `train`, `score` and `compare` say and check alike."""

from collections.abc import Mapping
from pathlib import Path

from engine.errors import InputError
from engine.systems.catalogue import STARTERS
from engine.systems.model import Model


def credit(name: str, model: Model) -> str:
    which = f"the {name} starter" if name in STARTERS else f"{name} ({model.system})"
    return f"Model: {which}. {model.caveat}".rstrip()


def as_lines(description: Mapping[str, str]) -> str:
    return "\n".join(f"{heading}: {text}" for heading, text in description.items())


def check_destination(out: Path, inputs: list[Path | None]) -> None:
    """Before the work, and not after it."""
    if out.is_dir() or not out.parent.is_dir():
        raise InputError("--out must name a file in a folder that exists", str(out))
    if out.exists() and any(path and path.exists() and out.samefile(path) for path in inputs):
        raise InputError("--out would overwrite one of the inputs", str(out))
