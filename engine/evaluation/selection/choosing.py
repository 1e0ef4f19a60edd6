"""Taking trials from a ranked shortlist, within the numbers, the balance of sexes and the caps."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.errors import InputError, Problem
from engine.evaluation.selection.plan import Plan, kind_name
from engine.evaluation.selection.pool import NO_SEX, Indices, Pairs, Pool

# Bounds on the exact search, which keep it quick and its result the same on every machine.
SEARCH_PAIRS = 20_000
SEARCH_NODES = 50


@dataclass(frozen=True)
class Quotas:
    """Every limit is a counter with some room, and a pair takes one from each counter that it touches."""

    room: Indices
    touched: Indices  # (pairs, 6); counter 0 is unlimited, and stands in where a pair touches fewer

    @classmethod
    def of(cls, pool: Pool, plan: Plan, pairs: Pairs) -> "Quotas":
        same, sex = pairs.are_same(pool).astype(np.int64), pool.sex[pairs.enrol]
        unlimited = 6 * len(pairs)
        kind_room, sex_room = [], []
        for kind in (False, True):
            wanted = plan.wanted(kind)
            kind_room.append(unlimited if wanted is None else wanted)
            scarcer = int(np.bincount(sex[same == kind], minlength=NO_SEX)[:NO_SEX].min())
            half = scarcer if wanted is None else math.ceil(wanted / 2)
            sex_room += [half if plan.balance_sexes else unlimited] * (NO_SEX + 1)
        room = [unlimited, *kind_room, *sex_room]
        columns = [1 + same, 3 + same * (NO_SEX + 1) + sex]
        for labels, cap in ((pool.speaker, plan.speaker_cap), (pool.session, plan.session_cap)):
            first, second = labels[pairs.enrol], labels[pairs.test]
            columns += [len(room) + first, np.where(first == second, 0, len(room) + second)]
            room += [cap or unlimited] * (int(labels.max()) + 1)
        return cls(np.array(room), np.column_stack(columns))


def choose(pool: Pool, plan: Plan, shortlist: Pairs) -> list[int]:
    """Places in the shortlist that meet the whole plan, or an InputError that says what stands in the way."""
    chosen = top_up(pool, plan, shortlist)
    if shortages(pool, plan, shortlist, chosen):
        # Taking the best first can use up a cap that two others needed.
        chosen = max(chosen, top_up(pool, plan, shortlist, _search(pool, plan, shortlist)), key=len)
    if problems := shortages(pool, plan, shortlist, chosen):
        raise InputError(problems)
    return chosen


def top_up(
    pool: Pool, plan: Plan, shortlist: Pairs, taken: Sequence[int] = (), barred: Collection[int] = ()
) -> list[int]:
    """`taken`, followed by the best others that still fit. Same-speaker pairs are scarcer and go first."""
    quotas = Quotas.of(pool, plan, shortlist)
    used = np.bincount(quotas.touched[list(taken)].ravel(), minlength=len(quotas.room))
    free = (quotas.room - used)[quotas.touched].min(axis=1) > 0
    free[[*taken, *barred]] = False
    room, chosen = (quotas.room - used).tolist(), list(taken)
    same = shortlist.are_same(pool)
    for places in (np.flatnonzero(free & same), np.flatnonzero(free & ~same)):
        for place, counters in zip(places.tolist(), quotas.touched[places].tolist(), strict=True):
            if room[counters[0]] <= 0:
                break
            if all(room[counter] > 0 for counter in counters):
                chosen.append(place)
                for counter in counters:
                    room[counter] -= 1
    return chosen


def choose_small(
    pool: Pool, plan: Plan, shortlist: Pairs, chosen: Sequence[int], taken: Sequence[int]
) -> list[int]:
    """The nested set: `taken`, then the best of `chosen`, with the caps and balance as far as they allow.

    No session comes twice if that can be helped: in so few trials a listener would know it again.
    """
    same = int(shortlist.are_same(pool)[list(chosen)].sum())
    small = plan.for_small_set(same, len(chosen) - same)
    barred = set(range(len(shortlist))).difference(chosen)
    uncapped = replace(small, speaker_cap=None, session_cap=None)
    for attempt in (replace(small, session_cap=1), small, uncapped, replace(uncapped, balance_sexes=False)):
        taken = top_up(pool, attempt, shortlist, taken, barred)
    return list(taken)[: plan.small]


def shortages(
    pool: Pool, plan: Plan, shortlist: Pairs, chosen: Sequence[int], barred: Collection[int] = ()
) -> list[Problem]:
    quotas = Quotas.of(pool, plan, shortlist)
    full = np.bincount(quotas.touched[list(chosen)].ravel(), minlength=len(quotas.room)) >= quotas.room
    are_same, left_out = shortlist.are_same(pool), np.ones(len(shortlist), bool)
    left_out[[*chosen, *barred]] = False
    obstacles = {
        "the balance of sexes": [1],
        f"the cap of {plan.speaker_cap} trials for a speaker": [2, 3],
        f"the cap of {plan.session_cap} trials for a session": [4, 5],
    }
    problems = []
    for same in (True, False):
        wanted, found = plan.wanted(same), int((are_same[list(chosen)] == same).sum())
        if wanted is not None and found < wanted:
            blocked = full[quotas.touched[left_out & (are_same == same)]]
            causes = [
                f"{obstacle} rules out {count:,} more"
                for obstacle, columns in obstacles.items()
                if (count := int(blocked[:, columns].any(axis=1).sum()))
            ]
            why = "; ".join(causes) or "no candidates are left"
            problems.append(Problem(f"Found only {found:,} of {wanted:,} {kind_name(same)} trials: {why}."))
    return problems


def _search(pool: Pool, plan: Plan, shortlist: Pairs) -> list[int]:
    """As many pairs as fit, and among such choices the best ranked, by integer programming."""
    from scipy.optimize import Bounds, LinearConstraint, milp
    from scipy.sparse import csr_array

    if len(shortlist) > SEARCH_PAIRS:
        return []
    quotas, count = Quotas.of(pool, plan, shortlist), len(shortlist)
    entries = (quotas.touched.ravel(), np.repeat(np.arange(count), quotas.touched.shape[1]))
    uses = csr_array((np.ones(quotas.touched.size), entries), shape=(len(quotas.room), count))
    most = min(count, (plan.wanted(True) or count) + (plan.wanted(False) or count))
    # All the ranks of a choice together cost less than one pair is worth.
    cost = np.arange(count) / count - most
    result = milp(
        cost,
        constraints=LinearConstraint(uses, ub=quotas.room),
        integrality=np.ones(count),
        bounds=Bounds(0, 1),
        options={"node_limit": SEARCH_NODES},
    )
    return [] if result.x is None else np.flatnonzero(result.x > 0.5).tolist()
