"""Putting the eligible pairs in the order in which a strategy wants them."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from engine.evaluation.selection.eligibility import Funnel, eligible_pairs
from engine.evaluation.selection.plan import Plan
from engine.evaluation.selection.pool import Indices, Mask, Pairs, Pool, unordered
from engine.progress import Progress, silent, stage

# Scores every enrolment against every test, both given as indices into the pool. NaN is no decision.
MatrixScorer = Callable[[Indices, Indices, Progress], NDArray[np.floating]]

# NIST's rule: two speakers are confusable if six of their scores are in the top 1%.
TOP_SHARE = 0.01
TOP_SCORES_NEEDED = 6

# A shortlist holds far more than is asked for, since caps and screening pass over many.
SHORTLIST_AT_LEAST = 5000
SHORTLIST_TIMES_WANTED = 10
SHORTLIST_PER_RECORDING = 4


@dataclass(frozen=True)
class Ranking:
    shortlist: Pairs
    funnel: Funnel
    confusable_by_rule: int = 0  # pairs of speakers
    confusable_by_rank: int = 0


def rank_pairs(
    pool: Pool, plan: Plan, score_matrix: MatrixScorer | None = None, progress: Progress = silent
) -> Ranking:
    funnel = Funnel()
    pairs = eligible_pairs(pool, plan, funnel)
    funnel.check(plan)
    if plan.needs_scores:
        assert score_matrix, "this strategy needs a system"
        # Labels alone may show that there are too few, and scoring can take minutes.
        early = Funnel([*funnel.steps])
        _each_once(pool, plan, pairs, early)
        early.check(plan)
        pairs = _scored(pool, pairs, score_matrix, progress)
        funnel.note("leaving out those on which the system made no decision", pairs.are_same(pool))
        funnel.check(plan)
    by_rule = by_rank = 0
    if plan.strategy == "nearest":
        pairs = pairs[pairs.are_same(pool) | _towards_nearest_speaker(pool, pairs)]
        funnel.note("trying only each impostor's nearest speaker", pairs.are_same(pool))
    if plan.strategy == "hardest":
        same = pairs.are_same(pool)
        preferred = same.copy()
        preferred[~same], by_rule, by_rank = confusable(pool, pairs[~same], plan.different or 0)
        pairs = pairs[np.lexsort((np.where(same, pairs.score, -pairs.score), ~preferred))]
    else:
        pairs = pairs[np.random.default_rng(plan.seed).permutation(len(pairs))]
    pairs = _each_once(pool, plan, pairs, funnel)
    funnel.check(plan)
    return Ranking(pairs[_shortlisted(pool, plan, pairs)], funnel, by_rule, by_rank)


def confusable(pool: Pool, impostors: Pairs, at_least: int) -> tuple[Mask, int, int]:
    """Which pairs are of confusable speakers; how many speaker pairs met the rule; how many were added.

    Where fewer than `at_least` meet the rule, those with the highest mean score make up the number.
    """
    if not len(impostors):
        return np.zeros(0, bool), 0, 0
    _, group = np.unique(unordered(pool.speaker, impostors), return_inverse=True)
    in_top = impostors.score >= np.quantile(impostors.score, 1 - TOP_SHARE)
    chosen = np.bincount(group, in_top) >= TOP_SCORES_NEEDED
    by_rule = int(chosen.sum())
    means = np.bincount(group, impostors.score) / np.bincount(group)
    chosen[np.lexsort((-means, ~chosen))[:at_least]] = True
    return chosen[group], by_rule, int(chosen.sum()) - by_rule


def _scored(pool: Pool, pairs: Pairs, score_matrix: MatrixScorer, progress: Progress) -> Pairs:
    """One matrix for each enrolled sex, which halves the work when impostors are of one sex."""
    scores, done = np.empty(len(pairs), np.float32), 0
    for sex in np.unique(pool.sex[pairs.enrol]):
        members = pool.sex[pairs.enrol] == sex
        enrol, test = pairs.enrol[members], pairs.test[members]
        rows, columns = np.flatnonzero(np.bincount(enrol)), np.flatnonzero(np.bincount(test))
        matrix = score_matrix(
            rows, columns, stage(progress, done / len(pairs), (done + len(enrol)) / len(pairs))
        )
        scores[members] = matrix[np.searchsorted(rows, enrol), np.searchsorted(columns, test)]
        done += len(enrol)
    return replace(pairs, score=scores)[~np.isnan(scores)]


def _towards_nearest_speaker(pool: Pool, pairs: Pairs) -> Mask:
    """Whether, of all other speakers, the tested one scores best on average against the enrolled one."""
    count = int(pool.speaker.max()) + 1
    claimed, impostor = pool.speaker[pairs.enrol], pool.speaker[pairs.test]
    cell = impostor * count + claimed
    totals, tries = np.bincount(cell, pairs.score, count**2), np.bincount(cell, minlength=count**2)
    means = np.divide(totals, tries, out=np.full(count**2, -np.inf), where=tries > 0).reshape(count, count)
    np.fill_diagonal(means, -np.inf)
    return means.argmax(axis=1)[impostor] == claimed


def _each_once(pool: Pool, plan: Plan, pairs: Pairs, funnel: Funnel) -> Pairs:
    """Keep the first of each pair. Two channels of one session hold the same words, so sessions count too."""
    identity = unordered(np.arange(len(pool.session)), pairs)
    if plan.session_pairs_once:
        across_sessions = pool.session[pairs.enrol] != pool.session[pairs.test]
        identity = np.where(across_sessions, -1 - unordered(pool.session, pairs), identity)
    pairs = pairs[np.sort(np.unique(identity, return_index=True)[1])]
    what = "sessions" if plan.session_pairs_once else "recordings"
    funnel.note(f"taking each pair of {what} once, mirrored or not", pairs.are_same(pool))
    return pairs


def _shortlisted(pool: Pool, plan: Plan, pairs: Pairs) -> Mask:
    """The best overall, and every recording's own best, which are needed once the caps are reached."""
    keep = np.zeros(len(pairs), bool)
    for same in (True, False):
        places = np.flatnonzero(pairs.are_same(pool) == same)
        wanted = plan.wanted(same)
        depth = None if wanted is None else max(SHORTLIST_AT_LEAST, SHORTLIST_TIMES_WANTED * wanted)
        keep[places[:depth]] = True
        for side in (pairs.enrol, pairs.test):
            order = np.argsort(side[places], kind="stable")
            recording = side[places[order]]
            place_in_group = np.arange(len(order)) - np.searchsorted(recording, recording)
            keep[places[order[place_in_group < SHORTLIST_PER_RECORDING]]] = True
    return keep
