"""Writing a set's trials, key, enrolments, recordings or scores in a chosen format."""

import io
import zipfile
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import IO

import numpy as np

from engine.errors import InputError
from engine.formats import enrolments
from engine.formats.cells import UNKNOWN
from engine.formats.layouts import FORMATS, LAYOUTS
from engine.formats.recordings import write_recordings
from engine.formats.trials import TrialList
from engine.formats.writing import write_trials
from hasr.trials.listing import as_trial_list, enrolled, recordings_of
from hasr.trials.models import Judge, Judgement, Key, TrialSet


def _formats(*names: str) -> dict[str, str]:
    return {name: FORMATS[name] for name in ("table", *names)}


# What can be written: its formats, of which the first is the default.
EXPORTS = {
    "trials": _formats("kaldi-trials", "sre06-ndx", "sre08-ndx", "sre16-key", "alize-ndx"),
    "key": _formats(
        *(name for name, f in LAYOUTS.items() if "answer" in f.fields and "score" not in f.fields)
    ),
    "scores": _formats(*(name for name, layout in LAYOUTS.items() if "score" in layout.fields)),
    "enrolments": enrolments.FORMATS,
    "archive": {"zip": "Zip of the audio, recordings table and keyed trials"},
}


def export(
    target: IO[bytes], trial_set: TrialSet, what: str, format: str, judge: Judge | None = None
) -> None:
    """Scores are those of one judge, or else of all who are not excluded."""
    if format not in EXPORTS[what]:
        raise InputError(f"The formats for {what} are {', '.join(EXPORTS[what])}.")
    if what == "archive":
        return _write_archive(target, trial_set)
    text = io.TextIOWrapper(target, "utf-8", newline="")
    try:
        if what == "enrolments":
            text.write(_enrolments(trial_set, format))
        else:
            write_trials(text, _rows(trial_set, what, format, judge), format)
    finally:
        text.detach()


def shows_key(what: str, format: str) -> bool:
    return what in ("key", "archive") or (what, format) == ("scores", "table")


def file_name(trial_set: TrialSet, what: str, format: str) -> str:
    ending = format.rpartition("-")[2]
    extension = {"table": "csv", "zip": "zip", "ndx": "ndx", "trn": "trn"}.get(ending, "txt")
    return f"set-{trial_set.pk}-{what}.{'tsv' if format.startswith('sre16') else extension}"


def _rows(trial_set: TrialSet, what: str, format: str, judge: Judge | None) -> TrialList:
    trials = as_trial_list(trial_set)
    # NIST's and ALIZE's formats have a field for the sex.
    sex = {"sex": trials.conditions.get("sex", trials.sexes)} if format != "table" else {}
    if what == "trials":  # a condition may well give the answer away
        return TrialList(trials.enrol, trials.test, trial=trials.trial, conditions=sex)
    if trials.answer is not None and (trials.answer == Key.NOT_SCORED).any():
        scored = trials.answer != Key.NOT_SCORED
        answer = np.maximum(trials.answer, 0) if format == "sre10-key" else trials.answer  # it needs a word
        trials = replace(trials, scored=scored, answer=answer)
    trials = replace(trials, conditions=trials.conditions | sex)
    if what == "key":
        if trials.answer is None:
            raise InputError("This set has no key yet.")
        return trials
    judges = [judge] if judge else trial_set.root.judges.filter(excluded_because="")
    names = {each.pk: str(each) for each in judges}
    judgements = Judgement.objects.filter(judge__in=names).order_by("judge", "trial", "repeat")
    if trial_set.parent_id:
        judgements = judgements.filter(trial__subsets=trial_set)
    found = np.array(list(judgements.values_list("judge", "trial", "said_same", "score")), np.float64)
    if not len(found):
        raise InputError("There are no scores to write yet.")
    order = np.argsort(trials.pks)
    return replace(
        trials.take(order[np.searchsorted(trials.pks[order], found[:, 1])]),
        judge=[names[pk] for pk in found[:, 0].tolist()],
        decision=np.nan_to_num(found[:, 2], nan=UNKNOWN).astype(np.int8),
        score=found[:, 3],
    )


def _enrolments(trial_set: TrialSet, format: str) -> str:
    models, sexes = defaultdict(list), {}
    for model, name, sex in enrolled(trial_set).values_list(
        "enrolment__name", "recording__name", "recording__sex"
    ):
        models[model].append(name)
        sexes[model] = sex
    return enrolments.enrolments_as_text(models, sexes, format)


def _write_archive(target: IO[bytes], trial_set: TrialSet) -> None:
    if not trial_set.has_audio:
        raise InputError("This set has no audio.")
    stored = list(recordings_of(trial_set).select_related("audio").order_by("pk"))
    paths = {
        each.audio: f"audio/{each.audio.pk[:20]}{each.audio.extension or '.wav'}"
        for each in stored
        if each.audio
    }
    table = io.StringIO()
    write_recordings(table, [replace(r.for_engine(), path=Path(paths[r.audio])) for r in stored if r.audio])
    with zipfile.ZipFile(target, "w", strict_timestamps=False) as archive:
        archive.writestr("recordings.csv", table.getvalue())
        with archive.open("trials.csv", "w", force_zip64=True) as member:
            export(member, trial_set, "key" if trial_set.current_key() else "trials", "table")
        if any(
            name != parts
            for name, parts in enrolled(trial_set).values_list("enrolment__name", "recording__name")
        ):
            archive.writestr("enrolments.tsv", _enrolments(trial_set, "sre16-enrolment"))
        for audio, name in paths.items():
            archive.write(audio.path, name)
