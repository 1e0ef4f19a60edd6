"""Voting, revealing and counting."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction
from django.db.models import Count, Q

from hasr.listening.game.models import Game, Round, Vote
from hasr.listening.secrecy import secret_trials
from hasr.trials.models import Exposure, Key, Trial


@dataclass(frozen=True)
class Tally:
    number: int
    same: int
    different: int
    is_same: bool | None  # None unless it has been revealed and may still be shown
    own_vote: bool | None

    @property
    def votes(self) -> int:
        return self.same + self.different

    @property
    def right(self) -> int:
        return self.same if self.is_same else self.different


def allowed_answers(game: Game, rounds: Sequence[Round]) -> dict[int, bool]:
    """Whether each round is of one speaker, by number, without those whose answers must not be shown now.

    Asked every time, since a study may open or the key be reissued in the middle of a game.
    """
    key = game.trial_set.current_key()
    if key is None or not rounds:
        return {}
    trials = Trial.objects.filter(pk__in=[one.trial_id for one in rounds])
    secret = secret_trials(trials)
    answers = {pk: key.answers[position] for pk, position in trials.values_list("pk", "position")}
    return {
        one.number: bool(answers[one.trial_id] == Key.SAME)
        for one in rounds
        if one.trial_id not in secret and answers[one.trial_id] != Key.NOT_SCORED
    }


def tallies(game: Game, current: Round | None, voter: str = "") -> list[Tally]:
    """Of the current round, or once the game is over, of every round that was revealed."""
    rounds = [current] if current else list(game.rounds.filter(revealed=True))
    answers = allowed_answers(game, [one for one in rounds if one.revealed])
    votes = Vote.objects.filter(round__in=rounds)
    counted = votes.values_list("round").annotate(
        same=Count("pk", filter=Q(said_same=True)), different=Count("pk", filter=Q(said_same=False))
    )
    counts = {pk: (same, different) for pk, same, different in counted}
    own = dict(votes.filter(voter=voter).values_list("round", "said_same"))
    return [
        Tally(one.number, *counts.get(one.pk, (0, 0)), answers.get(one.number), own.get(one.pk))
        for one in rounds
    ]


def cast_vote(game: Game, number: int, voter: str, said_same: bool) -> None:
    """A vote may be changed until the reveal. One that comes later, or for another round, is not counted."""
    with transaction.atomic():
        # The lock makes a reveal wait for this vote, or this vote see the reveal.
        current = game.rounds.select_for_update().filter(finished=False).first()
        if current and current.number == number and not current.revealed:
            Vote.objects.update_or_create(round=current, voter=voter, defaults={"said_same": said_same})


def reveal(game: Game, current: Round, presenter_id: int) -> None:
    if allowed_answers(game, [current]):
        Exposure.note(game.trial_set, presenter_id, "revealed answers in a game")
        game.rounds.filter(pk=current.pk).update(revealed=True)
