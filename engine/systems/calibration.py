"""From a system's scores to natural-log likelihood ratios that hold on speech unlike its background."""

from dataclasses import dataclass, fields

import numpy as np

from engine.systems.correction import Correction
from engine.systems.home_calibration import HomeCalibration, compressed
from engine.systems.observations import Observations
from engine.systems.recipe import Arrays, Doubles, nested, under
from engine.systems.regions import Region

LARGE_CORRECTION = 2.0  # in natural-log units


@dataclass(frozen=True, eq=False)
class Adjustment:
    """A change of slope and offset that was learned from a small background."""

    changes: Doubles  # (2,), added to a slope of 1 and an offset of 0

    def __call__(self, llrs: Doubles, nearness: Doubles) -> Doubles:
        return llrs + nearness * (self.changes[0] * llrs + self.changes[1])


@dataclass(frozen=True, eq=False)
class Calibration:
    """A model of format 1 has only `home`. The last two come from adapting a starter."""

    home: HomeCalibration
    correction: Correction | None = None
    background: Region | None = None  # where the background lies as it was recorded
    known: Region | None = None  # where all that calibration met lies
    known_spectra: Region | None = None  # front ends normalise a missing band away, so traits hide it
    adjustment: Adjustment | None = None
    adjusted: Region | None = None  # where the small background lies, which is where the adjustment holds

    def __call__(self, trials: Observations) -> Doubles:
        llrs = self.home(trials)
        if self.correction and self.background:
            corrected = self.correction(*correction_inputs(llrs, trials, self.background))
            llrs = compressed(corrected, self.home.bound) * self.trust(trials)
        if self.adjustment and self.adjusted:
            llrs = self.adjustment(llrs, self.adjusted.nearness(trials.traits, trials.seconds))
        return llrs

    def trust(self, trials: Observations) -> Doubles:
        """The share of each log ratio that is kept: 1, unless a side is unlike all that calibration met."""
        if not (self.known and self.known_spectra):
            return np.ones(len(trials.own))
        by_traits = self.known.nearness(trials.traits, trials.seconds)
        return np.minimum(by_traits, self.known_spectra.nearness(trials.spectra, trials.seconds))

    def finds_far(self, trials: Observations) -> bool:
        """Whether most sides lie outside the background, or most ratios need a large correction."""
        if not self.background:
            return False
        outside = np.median(self.background.distances(trials.traits, trials.seconds)) > 1
        return bool(outside or np.median(self.home(trials) - self(trials)) > LARGE_CORRECTION)

    def arrays(self) -> Arrays:
        arrays = arrays_of(self.home)
        for name in LATER_STAGES:
            if stage := getattr(self, name):
                arrays |= nested(name, arrays_of(stage))
        return arrays

    @classmethod
    def restore(cls, arrays: Arrays) -> "Calibration":
        home = HomeCalibration(**{name: array for name, array in arrays.items() if "/" not in name})
        return cls(
            home, **{name: kind(**own) for name, kind in LATER_STAGES.items() if (own := under(name, arrays))}
        )


LATER_STAGES: dict[str, type] = {
    "correction": Correction,
    "background": Region,
    "known": Region,
    "known_spectra": Region,
    "adjustment": Adjustment,
    "adjusted": Region,
}


def arrays_of(stage: HomeCalibration | Correction | Region | Adjustment) -> Arrays:
    return {each.name: np.asarray(getattr(stage, each.name)) for each in fields(stage)}


def correction_inputs(
    home_llrs: Doubles, trials: Observations, background: Region
) -> tuple[Doubles, Doubles]:
    """The scores and the context. The context is the same whichever side comes first."""
    departures = background.departures(trials.traits, trials.seconds)
    distances = np.log(background.distances(trials.traits, trials.seconds) + 0.5)
    sides = np.dstack([np.log(np.clip(trials.seconds, *background.seconds_range)), distances, departures])
    context = np.hstack([sides.sum(axis=1), np.abs(sides[:, 0] - sides[:, 1]), trials.likeness])
    return np.column_stack([home_llrs, trials.own.mean(axis=1), trials.plain]), context
