"""Simulated evaluations whose true figures are known.

A score is the class's mean plus normal effects of the speakers, the trial and the listener, and noise.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.evaluation.arrays import Codes, Flags, Floats
from engine.evaluation.clusters import Clusters

# Shares of a score's variance. What a judge shares with others (all but its noise) is most of it.
SPEAKER, TRIAL, LISTENER_BIAS, LISTENER_SKILL = 0.3, 0.2, 0.1, 0.05


@dataclass(frozen=True)
class Design:
    name: str
    enrol: Codes
    test: Codes
    answered: Flags  # (listeners, trials)

    @classmethod
    def drawn(
        cls, name: str, *, same: int, different: int, speakers: int = 0, listeners: int = 1, each: int = 0
    ) -> "Design":
        """Some speakers come up more often than others. With no `speakers`, none comes up twice."""
        random, trials = np.random.default_rng(0), same + different
        if speakers:
            often = np.linspace(1, 4, speakers)
            pairs = [random.choice(speakers, 2, replace=False, p=often / often.sum()) for _ in range(trials)]
            enrol, test = np.transpose(pairs)
        else:
            enrol, test = np.arange(2 * trials).reshape(2, -1)
        answered = random.permuted(np.tile(np.arange(trials) < (each or trials), (listeners, 1)), axis=1)
        return cls(name, enrol, np.where(np.arange(trials) < same, enrol, test), answered)

    @cached_property
    def is_same(self) -> Flags:
        return self.enrol == self.test

    @cached_property
    def clusters(self) -> Clusters:
        return Clusters.of(self.enrol, self.test)

    @cached_property
    def row_clusters(self) -> Clusters:
        listener, trial = np.nonzero(self.answered)
        return Clusters.of(self.enrol[trial], self.test[trial], listener)

    def difficulty(self, random: np.random.Generator) -> Floats:
        """Each trial's pull towards the wrong answer, with variance SPEAKER + TRIAL."""
        missed, mistaken = random.normal(0, SPEAKER**0.5, (2, max(self.enrol.max(), self.test.max()) + 1))
        by_speaker = np.where(
            self.is_same, missed[self.enrol], (mistaken[self.enrol] + mistaken[self.test]) / 2**0.5
        )
        return by_speaker + random.normal(0, TRIAL**0.5, len(self.enrol))


@dataclass(frozen=True)
class Judge:
    """One machine, or listeners in general. Unless ordinal, its scores are calibrated LLRs."""

    d_prime: float
    ordinal: bool = False

    def answer(self, design: Design, random: np.random.Generator, difficulty: Floats | None = None) -> Floats:
        """(listeners, trials), with NaN where the design asks for no answer."""
        shape, sign = design.answered.shape, np.where(design.is_same, 1, -1)
        margin = self.d_prime / 2 - (design.difficulty(random) if difficulty is None else difficulty)
        noise = 1 - SPEAKER - TRIAL
        if shape[0] > 1:
            bias, skill = random.normal(size=(2, shape[0], 1))
            margin = margin + sign * bias * LISTENER_BIAS**0.5 + skill * LISTENER_SKILL**0.5
            noise -= LISTENER_BIAS + LISTENER_SKILL
        llrs = sign * (margin + random.normal(0, noise**0.5, shape)) * self.d_prime
        return np.where(design.answered, self.on_scale(llrs), np.nan)

    def on_scale(self, llrs: Floats) -> Floats:
        return np.clip(np.floor(llrs), -5, 4) + 0.5 if self.ordinal else llrs
