"""Importing a trial set: its list, its key, and the recordings that it names."""

from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from engine.errors import InputError
from engine.formats.enrolments import read_enrolments
from engine.formats.ids import split_channel
from engine.formats.joining import codes, describe
from engine.formats.pairs import SideFinder, Sides
from engine.formats.problems import quoted
from engine.formats.trials import Reading, TrialList
from engine.progress import Progress, stage
from engine.recording import Recording
from hasr.corpus.models import Collection
from hasr.corpus.staging import Staging
from hasr.corpus.storing import store_ids
from hasr.trials.building import write_trial_set
from hasr.trials.importing import checks, corpora
from hasr.trials.importing.choices import NONE
from hasr.trials.importing.draft import Draft, Plan
from hasr.trials.keys import known_answers
from hasr.trials.models import TrialSet


def plan_set(draft: Draft) -> Plan:
    try:
        table, key = _choose_files(draft)
        trials = _read_trials(draft, table, key)
    except InputError:
        if draft.files.confined:  # still name the broken audio, so that all is mended in one go
            corpora.open_files(draft, (draft.files.root / name for name in draft.files.audio), set())
        raise
    stored = _stored_recordings(draft)
    sources = [] if stored else corpora.corpora_for(draft, table)
    if not stored and not sources and not _has_audio(draft, table, trials):
        draft.doubts["no-audio"].add(
            "no audio came with it, so it cannot be heard or scored here", trials.file
        )
        checks.check_speakers(draft, trials)
        return Plan(
            lambda staging, progress: write_without_audio(draft.choices.name, trials, staging, progress)
        )
    described = list(stored) or (corpora.read_corpora(draft, sources) if sources else None)
    finder = SideFinder(described, draft.files, draft.path(table).parent, _read_models(draft, trials))
    enrolments, tests = finder.find_all(trials, draft.problems)
    used = {
        recording.name: recording for side in chain(enrolments.values(), tests.values()) for recording in side
    }
    # Where trials name the sides of a call, the call as a whole is no recording.
    calls = {file for file, channel in map(split_channel, used) if channel is not None}
    unused = [r for r in described or () if r.name not in used and r.name not in calls]
    labels = _speakers_in_list(trials)
    fresh = [
        replace(r, speaker=r.speaker or labels.get(r.name, ""))
        for r in (*used.values(), *unused)
        if r not in stored
    ]
    if fresh:
        corpora.check_audio(draft, fresh)
    if not draft.problems:
        _check_sides(draft, trials, enrolments, tests)

    def write(staging: Staging, progress: Progress) -> TrialSet:
        pks = {recording.name: pk for recording, pk in stored.items()}
        collections = [draft.choices.collection] if draft.choices.collection else []
        audio_share = len(fresh) / (len(fresh) + len(trials) / 2000)
        if fresh:
            collection = corpora.store(draft, fresh, staging, stage(progress, 0, audio_share))
            pks |= dict(collection.recordings.values_list("name", "pk"))
            collections.append(collection.pk)
        return write_trial_set(
            TrialSet(name=draft.choices.name[:200]),
            trials,
            {name: [pks[recording.name] for recording in side] for name, side in enrolments.items()},
            {name: pks[recording.name] for name, (recording,) in tests.items()},
            collections,
            progress=stage(progress, audio_share, 1),
            staging=staging,
        )

    return Plan(write)


def write_without_audio(name: str, trials: TrialList, staging: Staging, progress: Progress) -> TrialSet:
    speakers = dict.fromkeys(chain(trials.enrol, trials.test), "") | _speakers_in_list(trials)
    collection = store_ids(name, speakers.items(), staging)
    pks = dict(collection.recordings.values_list("name", "pk"))
    enrolments = {name: [pks[name]] for name in dict.fromkeys(trials.enrol)}
    trial_set = TrialSet(name=name[:200], has_audio=False)
    return write_trial_set(
        trial_set, trials, enrolments, pks, [collection.pk], progress=progress, staging=staging
    )


def _choose_files(draft: Draft) -> tuple[str, str]:
    table, key, found = draft.choices.table, draft.choices.key, draft.survey
    blind = [name for name in found.lists if name not in found.keys]
    if not table and len(found.lists) == 2 and len(blind) == 1:
        table, key = blind[0], key or found.keys[0]
    table = table or draft.one_of([name for name in found.lists or found.others if name != key], "trial list")
    return table, "" if key == NONE else key


def _read_trials(draft: Draft, table: str, key_file: str) -> TrialList:
    trials = draft.read_list(table)
    draft.facts["Trials"] = f"{len(trials):,}"
    checks.check_trial_ids(draft, trials)
    identities = codes(trials.enrol, trials.test)
    if len(np.unique(identities)) < len(trials):
        identities = codes(trials.enrol, trials.test, *trials.conditions.values())
        checks.check_repeats(draft, trials, identities, expected=bool(trials.trial))
    if key_file:
        draft.automatic["key"] = draft.facts["Key from"] = key_file
        key = draft.read_list(key_file, reading=Reading())
        if key.answer is None:
            raise InputError("has no answer column, so it cannot serve as a key", key.file)
        key, places = checks.match(draft, key, trials, np.arange(len(trials)))
        checks.check_repeats(draft, key, places)
        answer = np.full(len(trials), -1, np.int8)
        answer[places] = -1 if (given := known_answers(key)) is None else given
        row_of = dict(zip(places.tolist(), range(len(key)), strict=True)) if key.conditions else {}
        conditions = {
            name: [cells[row_of[place]] if place in row_of else "" for place in range(len(trials))]
            for name, cells in key.conditions.items()
        }
        trials = replace(trials, answer=answer, scored=None, conditions=conditions | trials.conditions)
    draft.count_answers(known_answers(trials))
    return trials


def _stored_recordings(draft: Draft) -> dict[Recording, int]:
    if not draft.choices.collection:
        return {}
    collection = Collection.objects.filter(pk=draft.choices.collection, has_audio=True).first()
    if collection is None:
        raise InputError("That collection does not exist.")
    draft.facts["Recordings from"] = f"the collection “{collection}”"
    return {recording.for_engine(): recording.pk for recording in collection.recordings.all()}


def _has_audio(draft: Draft, table: str, trials: TrialList) -> bool:
    try:
        return bool(draft.files.find(split_channel(trials.test[0])[0], draft.path(table).parent))
    except ValueError:
        # Audio that merely lies near a list on this machine may have nothing to do with it.
        return bool(draft.files.audio) and (draft.files.confined or "no-audio" not in draft.choices.accept)


def _read_models(draft: Draft, trials: TrialList) -> dict[str, list[str]]:
    names = draft.choices.enrolments or draft.survey.enrolments
    if not draft.choices.enrolments:
        # Of Kaldi's two data folders, the test one lists the same speakers, and must not enrol them.
        names = [name for name in names if "enrol" in str(Path(name).parent).lower()] or names
    used, models = set(trials.enrol), dict[str, list[str]]()
    for name in names:
        for model, segments in read_enrolments(draft.path(name), draft.files, draft.problems).items():
            if models.setdefault(model, segments) != segments and model in used:
                draft.problems.add(f"model {quoted(model)} is in another list too; choose one of them", name)
    if used & set(models):
        draft.facts["Enrolments from"] = ", ".join(names)
    return models


def _speakers_in_list(trials: TrialList) -> dict[str, str]:
    sides = ((trials.enrol, trials.enrol_speaker), (trials.test, trials.test_speaker))
    return {
        name: speaker
        for ids, labels in sides
        for name, speaker in zip(ids, labels or (), strict=False)
        if speaker
    }


def _check_sides(draft: Draft, trials: TrialList, enrolments: Sides, tests: Sides) -> None:
    def speakers(sides: Sides, ids: list[str]) -> list[str]:
        found = {name: {recording.speaker for recording in side} for name, side in sides.items()}
        single = {name: min(labels) if len(labels) == 1 else "" for name, labels in found.items()}
        return [single[name] for name in ids]

    checks.check_speakers(draft, trials)
    labelled = replace(
        trials, enrol_speaker=speakers(enrolments, trials.enrol), test_speaker=speakers(tests, trials.test)
    )
    checks.check_speakers(draft, labelled)
    enrolled = {name: {recording.name for recording in side} for name, side in enrolments.items()}
    for index, (enrol, test) in enumerate(zip(trials.enrol, trials.test, strict=True)):
        if tests[test][0].name in enrolled[enrol]:
            cause = f"{describe(trials, index)} has one recording on both sides"
            draft.doubts["self"].add(cause, trials.file, trials.row(index))
