"""Importing a key for a set that is already stored."""

from dataclasses import replace

import numpy as np

from engine.errors import InputError
from hasr.trials.importing import checks
from hasr.trials.importing.draft import Draft, Plan
from hasr.trials.keys import change_key, current_answers, describe_changes, known_answers
from hasr.trials.listing import as_trial_list, positions_of
from hasr.trials.models import Key


def plan_key(draft: Draft) -> Plan:
    trial_set, found = draft.trial_set, draft.survey
    assert trial_set
    key = draft.read_list(
        draft.choices.table or draft.one_of(found.keys or found.lists or found.others, "key")
    )
    if known_answers(key) is None:
        raise InputError("gives no answers, so it cannot serve as a key", key.file)
    stored = as_trial_list(trial_set.root)
    covered = positions_of(trial_set)
    key, places = checks.match(draft, key, stored, covered)
    checks.check_repeats(draft, key, places)
    labels = stored.take(places)
    checks.check_speakers(
        draft, replace(key, enrol_speaker=labels.enrol_speaker, test_speaker=labels.test_speaker)
    )
    before = current_answers(trial_set)
    after = before.copy()
    after[covered] = Key.NOT_SCORED
    after[places] = Key.NOT_SCORED if (given := known_answers(key)) is None else given
    draft.count_answers(after[covered])
    draft.facts["Against the current key"] = describe_changes(before, after)
    touched = np.union1d(covered, places)
    return Plan(
        lambda staging, progress: trial_set,
        lambda user: change_key(trial_set, touched, after[touched], user, f"From {key.file}"),
    )
