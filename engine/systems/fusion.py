"""Swansea's fusion for 10 s against 10 s: SMM SET1 bilateral, ALZ SET2 and ALZ SET1."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.features.front_ends import Cepstral
from engine.progress import Progress, stage
from engine.systems.cohorts import LEAST_COHORT
from engine.systems.gmm_ubm import GmmScorer, GmmUbm
from engine.systems.recipe import Arrays, Recipe, Scores, Trials, nested, setting, under
from engine.systems.voices import Voice

SMM = GmmUbm()
ALZ = GmmUbm(components=2048, ubm_per_sex=True, iterations=6, top=10, cohort_female=100, cohort_male=100)


@dataclass(frozen=True, kw_only=True)
class Fusion(Recipe):
    smm_components: int = setting(512, "Gaussians in SMM's background model", least=1, most=8192)
    alz_components: int = setting(512, "Gaussians in each of ALZ's background models", least=1, most=8192)
    smm_cohort: int = setting(200, "Most speakers in each of SMM's cohorts", least=LEAST_COHORT, most=2000)
    alz_cohort: int = setting(100, "Most speakers in each of ALZ's cohorts", least=LEAST_COHORT, most=2000)
    cohort_seconds: float = setting(0.0, "Enrol the cohorts on excerpts this long; 0 for whole recordings")

    def members(self) -> dict[str, GmmUbm]:
        smm, alz = (
            replace(
                base,
                components=size,
                cohort_female=cohort,
                cohort_male=cohort,
                cohort_seconds=self.cohort_seconds,
            )
            for base, size, cohort in [
                (SMM, self.smm_components, self.smm_cohort),
                (ALZ, self.alz_components, self.alz_cohort),
            ]
        )
        return {
            "SMM SET1": replace(smm, front_end="SET1", bilateral=True),
            "ALZ SET2": replace(alz, front_end="SET2"),
            "ALZ SET1": replace(alz, front_end="SET1"),
        }

    def front_ends(self) -> tuple[Cepstral, ...]:
        return tuple(dict.fromkeys(member.features for member in self.members().values()))

    def fit(self, voices: Sequence[Voice], seed: int, progress: Progress) -> "FusedScorer":
        members = enumerate(self.members().items())
        return FusedScorer(
            {name: m.fit(voices, seed, stage(progress, i / 3, (i + 1) / 3)) for i, (name, m) in members}
        )

    def restore(self, arrays: Arrays) -> "FusedScorer":
        return FusedScorer({name: m.restore(under(name, arrays)) for name, m in self.members().items()})


@dataclass(frozen=True)
class FusedScorer:
    """Each member is a stream of scores; calibration learns their weights."""

    members: dict[str, GmmScorer]

    def scores(self, trials: Trials, progress: Progress) -> Scores:
        """The first member's traits stand for all."""
        members = enumerate(self.members.values())
        each = [member.scores(trials, stage(progress, i / 3, (i + 1) / 3)) for i, member in members]
        return replace(
            each[0], own=np.hstack([s.own for s in each]), plain=np.hstack([s.plain for s in each])
        )

    def arrays(self) -> Arrays:
        return {
            k: v for name, member in self.members.items() for k, v in nested(name, member.arrays()).items()
        }

    def describe(self) -> dict[str, str]:
        described = {name: member.describe() for name, member in self.members.items()}
        return {
            heading: " ".join(f"[{name}] {description[heading]}" for name, description in described.items())
            for heading in described["SMM SET1"]
        }
