"""Starting a game: which pairs to play."""

import numpy as np
from django.db import transaction
from django.db.models import Count, Q
from numpy.typing import NDArray

from engine.errors import InputError
from hasr.corpus import playback
from hasr.jobs.attempt import Attempt
from hasr.jobs.queue import enqueue
from hasr.listening.game.models import Game, Round
from hasr.listening.secrecy import secret_trials
from hasr.trials.models import Judge, Judgement, Key, Trial, TrialSet

_CANDIDATES_OF_A_KIND = 2000


def start_game(trial_set: TrialSet, pairs: int, *, hardest: bool) -> Game:
    """Up to `pairs` rounds in random order, as near half same-speaker as the set allows."""
    random = np.random.default_rng()
    same, different = (
        _candidates(trial_set, answer, hardest, random) for answer in (Key.SAME, Key.DIFFERENT)
    )
    # A random tie-break, or an odd number of pairs would always favour one answer.
    ranked = sorted((rank, random.random(), pk) for kind in (same, different) for rank, pk in enumerate(kind))
    if not ranked:
        raise InputError(
            "No trial of this set can be revealed: each lacks audio or an answer, "
            "or an open or paused study is scoring it. Close the study, or choose another set."
        )
    chosen = random.permutation([pk for *_, pk in ranked[:pairs]]).tolist()
    with transaction.atomic():
        game = Game.objects.create(trial_set=trial_set)
        Round.objects.bulk_create(
            Round(game=game, number=number, trial_id=pk) for number, pk in enumerate(chosen, 1)
        )
        enqueue(prepare_audio, {"game": game.pk}, title="Prepare a game's audio", lane="short")
    return game


def prepare_audio(attempt: Attempt, game: int) -> None:
    for one in Round.objects.filter(game=game).select_related("trial__test"):
        playback.prepare(one.trial.enrol_recordings())
        playback.prepare([one.trial.test])


def _candidates(trial_set: TrialSet, answer: int, hardest: bool, random: np.random.Generator) -> list[int]:
    """Ids of playable trials with this answer, best first."""
    key = trial_set.current_key()
    if key is None:
        return []
    positions = np.flatnonzero(key.answers == answer)
    if trial_set.parent_id:
        positions = np.intersect1d(positions, list(trial_set.trials().values_list("position", flat=True)))
    positions = random.permutation(positions)
    if hardest:
        shares = _shares_wrong(trial_set, answer, len(key.answers))
        positions = positions[np.argsort(-shares[positions], kind="stable")]
    best = positions[:_CANDIDATES_OF_A_KIND].tolist()
    trials = Trial.objects.filter(trial_set=trial_set.root, position__in=best).exclude(test__audio=None)
    trials = trials.exclude(enrolment__entries__recording__audio__isnull=True)
    secret = secret_trials(trials)
    ids = {position: pk for position, pk in trials.values_list("position", "pk") if pk not in secret}
    return [ids[position] for position in best if position in ids]


def _shares_wrong(trial_set: TrialSet, answer: int, size: int) -> NDArray[np.float64]:
    """By position, the share of judges who did not give this answer, shrunk where they are few."""
    judges = Judge.objects.filter(trial_set=trial_set.root, excluded_because="")
    counts = (
        Judgement.objects.filter(judge__in=judges, repeat=0)
        .values_list("trial__position")
        .annotate(decided=Count("said_same"), wrong=Count("pk", filter=Q(said_same=answer != Key.SAME)))
    )
    shares = np.zeros(size)
    for position, decided, wrong in counts:
        shares[position] = wrong / (decided + 1)
    return shares
