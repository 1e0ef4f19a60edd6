"""Lists that say which recordings each enrolled model is made of."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from engine.errors import InputError
from engine.formats.files import AudioFiles
from engine.formats.ids import nist_segment, split_channel
from engine.formats.kaldi import read_fields
from engine.formats.problems import Problems, quoted
from engine.formats.sheets import read_lines
from engine.formats.trials import read_trials

FORMATS = {
    "sre16-enrolment": "NIST SRE16-21 enrolment",
    "sre06-trn": "NIST SRE06/08 .trn",
    "sre10-trn": "NIST SRE10 .trn",
}


def read_enrolments(path: Path, files: AudioFiles, problems: Problems) -> dict[str, list[str]]:
    """From a NIST .trn file, a Kaldi utt2spk, or a table of models and segments."""
    models, file = defaultdict(list), files.name(path)
    if path.name == "utt2spk":
        for _, (utterance, speaker) in read_fields(path, 2, files, problems):
            models[speaker].append(utterance)
    elif ".trn" in path.name.lower():
        for row, line in read_lines(path, file):
            model, *segments = re.split(r"[\s,]+", line.strip(","))
            if len(segments) > 1 and segments[0].lower() in ("f", "m", "u"):
                del segments[0]
            if not segments:
                problems.add("names no recording", file, row)
            models[model] += map(nist_segment, segments)
    else:
        listed = read_trials(path, file=file)
        for model, segment in zip(listed.enrol, listed.test, strict=True):
            models[model].append(segment)
    return {model: list(dict.fromkeys(segments)) for model, segments in models.items() if segments}


def enrolments_as_text(models: Mapping[str, Sequence[str]], sexes: Mapping[str, str], format: str) -> str:
    breaks = re.compile(r'^["=+@-]|[\t\r\n]' if format == "sre16-enrolment" else r"^[=+@-]|[\s,]")
    for model, segments in models.items():
        if name := next(filter(breaks.search, [model, *segments]), None):
            raise InputError(f"{FORMATS[format]} cannot hold the name {quoted(name)}")
    if format == "sre16-enrolment":
        lines = [f"{model}\t{segment}\n" for model, segments in models.items() for segment in segments]
        return "modelid\tsegmentid\n" + "".join(lines)

    def line(model: str) -> str:
        sides = [f"{file}:{chr(ord('A') + (side or 0))}" for file, side in map(split_channel, models[model])]
        sex = [sexes.get(model) or "u"] if format == "sre10-trn" else []
        return " ".join([model, *sex, ",".join(sides)]) + "\n"

    return "".join(map(line, models))
