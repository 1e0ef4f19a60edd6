"""Every judgement, as a table that `hasr metrics` and the score upload can read."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from hasr.reports.results import storage
from hasr.reports.results.loading import Results
from hasr.reports.results.parties import marks_of
from hasr.trials.models import Judgement

COLUMNS = (
    *("judge", "kind", "marks", "score_kind", "trial", "enrol", "test", "answer", "decision", "score"),
    *("outcome", "cause", "repeat", "seconds", "listened_seconds"),
)
BLOCK_ROWS = 50_000
# Indexed by a key's answer, or by a decision with -1 for none.
WORDS = np.array(["different", "same", ""], object)
OUTCOMES = np.array(
    [["correct", "false alarm", "no decision"], ["miss", "correct", "no decision"], ["", "", "no decision"]],
    object,
)


def judgement_header(results: Results) -> list[str]:
    return [
        *COLUMNS,
        *(f"judge: {name}" for name in results.judge_attributes),
        *(f"trial: {name}" for name in results.trials.attributes),
    ]


def judgement_rows(results: Results) -> Iterator[tuple[object, ...]]:
    trials, judges = results.trials, results.judges
    described = [
        (name, judge.kind, "; ".join(marks_of(judge, hindsight=results.filters.hindsight)), judge.score_kind)
        for name, judge in zip(_distinct_names(results), judges, strict=True)
    ]
    about_judges = np.array(described, object).reshape(-1, 4)
    named = results.trial_set.trials().values_list("name", "enrolment__name", "test__name")
    names = np.concatenate(
        [np.array(block, object) for block in storage.row_blocks(named)] or [np.empty((0, 3))]
    )
    explained = Judgement.objects.filter(judge__trial_set=results.trial_set, said_same=None).exclude(cause="")
    causes = {tuple(row): cause for *row, cause in explained.values_list("judge", "trial", "repeat", "cause")}
    judge_pks = np.array([judge.pk for judge in judges], np.int64)
    for start in range(0, len(results.answers), BLOCK_ROWS):
        block = results.answers[start : start + BLOCK_ROWS]
        answer, decision = trials.answer[block.trial], np.nan_to_num(block.decision, nan=-1).astype(int)
        identities = zip(
            judge_pks[block.judge].tolist(),
            trials.pk[block.trial].tolist(),
            block.repeat.tolist(),
            strict=True,
        )
        yield from zip(
            *about_judges[block.judge].T,
            *names[trials.position[block.trial]].T,
            WORDS[answer],
            WORDS[decision],
            block.score.tolist(),
            OUTCOMES[answer, decision],
            [causes.get(identity, "") for identity in identities],
            *(column.tolist() for column in (block.repeat, block.seconds, block.listened_seconds)),
            *(attribute[block.judge].texts() for attribute in results.judge_attributes.values()),
            *(attribute[block.trial].texts() for attribute in trials.attributes.values()),
            strict=True,
        )


def _distinct_names(results: Results) -> list[str]:
    """Two studies may each have a "Listener 1", whom a spreadsheet must not take for one person."""
    uses = Counter(judge.name for judge in results.judges)
    return [judge.name if uses[judge.name] == 1 else f"{judge.name} #{judge.pk}" for judge in results.judges]
