"""Which pairs the constraints allow, with a count after each so that a shortage can be explained."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from engine.errors import InputError, Problem
from engine.evaluation.selection.plan import Plan, kind_name
from engine.evaluation.selection.pool import NO_SEX, Indices, Mask, Pairs, Pool


@dataclass
class Funnel:
    """How many pairs of each kind are left after each constraint."""

    steps: list[tuple[str, int, int]] = field(default_factory=list)  # constraint, same, different

    def note(self, constraint: str, are_same: Mask) -> None:
        same = int(np.count_nonzero(are_same))
        self.steps.append((constraint, same, len(are_same) - same))

    def check(self, plan: Plan) -> None:
        problems = []
        for same in (True, False):
            counts = [(constraint, step[0] if same else step[1]) for constraint, *step in self.steps]
            wanted, left = plan.wanted(same), counts[-1][1]
            if left < (1 if wanted is None else wanted):
                story = [f"the sources give {counts[0][1]:,} pairs"]
                story += [
                    f"{constraint} leaves {count:,}"
                    for (_, before), (constraint, count) in itertools.pairwise(counts)
                    if count < before
                ]
                asked = "any" if wanted is None else f"{wanted:,}"
                problems.append(Problem(f"Cannot make {asked} {kind_name(same)} trials: {'; '.join(story)}."))
        if problems:
            raise InputError(problems)


def eligible_pairs(pool: Pool, plan: Plan, funnel: Funnel) -> Pairs:
    rows, columns = pool.from_source(plan.enrol_source), pool.from_source(plan.test_source)
    enrol, test = rows[:, None], columns[None, :]
    same = pool.speaker[enrol] == pool.speaker[test]
    allowed = enrol != test
    funnel.note("", same[allowed])
    for constraint, met in _constraints(pool, plan, enrol, test, same):
        allowed &= met
        funnel.note(constraint, same[allowed])
    row, column = np.nonzero(allowed)
    return Pairs(rows[row], columns[column], np.full(len(row), np.nan, np.float32))


def _constraints(
    pool: Pool, plan: Plan, enrol: Indices, test: Indices, same: Mask
) -> Iterator[tuple[str, Mask]]:
    yield "keeping audio apart from itself and its derived copies", ~pool.share_audio(enrol, test)
    if plan.different_sessions:
        yield "requiring different sessions", ~pool.share_session(enrol, test)
    if plan.test_later:
        # For both kinds, or else the order of the dates would tell them apart.
        undated = _lacking(np.isnan(pool.day), "date")
        yield f"requiring a test later than its enrolment{undated}", pool.day[test] > pool.day[enrol]
    unsexed = _lacking(pool.sex == NO_SEX, "sex")
    if plan.impostors != "any":
        known = (pool.sex[enrol] != NO_SEX) & (pool.sex[test] != NO_SEX)
        suitable = (pool.sex[enrol] == pool.sex[test]) == (plan.impostors == "same-sex")
        yield f"requiring {plan.impostors} impostors{unsexed}", same | (known & suitable)
    if plan.balance_sexes:
        yield f"needing the sex in order to balance it{unsexed}", pool.sex[enrol] != NO_SEX


def _lacking(missing: Mask, label: str) -> str:
    return f" ({missing.sum():,} recordings have no {label})" if missing.any() else ""
