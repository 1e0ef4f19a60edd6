"""The cepstral front ends of the Swansea and CST systems."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from engine.features import detection
from engine.features.cepstra import Scale, cepstra, deltas, emphasised, log_energy
from engine.features.frames import HOP, RATE, WINDOW, Features, Floats, standardised

Detector = Literal["bi-gaussian", "tri-gaussian", "pitch", "share"]


@dataclass(frozen=True)
class Cepstral:
    """Vectors hold cepstra, the first deltas, the first double deltas, then energy and its delta."""

    scale: Scale
    low_hz: float
    high_hz: float
    cepstra: int
    deltas: int
    double_deltas: int = 0
    energy: bool = False
    delta_energy: bool = False
    detector: Detector = "tri-gaussian"
    share: float = 0.7  # of the frames, for the "share" detector

    rate = RATE

    @property
    def dimensions(self) -> int:
        return self.cepstra + self.deltas + self.double_deltas + self.energy + self.delta_energy

    def vectors(self, samples: Floats, energy: Floats) -> Floats:
        """(frames, dimensions) for every frame, speech or not."""
        static = cepstra(samples, self.scale, self.low_hz, self.high_hz, self.cepstra)
        slopes = deltas(static)
        columns = [static, slopes[:, : self.deltas], deltas(slopes[:, : self.double_deltas])]
        columns += [energy[:, None]] * self.energy + [deltas(energy)[:, None]] * self.delta_energy
        return np.concatenate(columns, axis=1)

    def detect(self, samples: Floats, energy: Floats) -> detection.Mask:
        match self.detector:
            case "bi-gaussian":
                return detection.by_mean_and_deviation(energy)
            case "tri-gaussian":
                return detection.by_weight(energy)
            case "pitch":
                kept = detection.by_pitch_strength(samples, energy)
            case "share":
                kept = detection.by_share(energy, self.share)
        # Unlike the Gaussians, these two would take a long steady noise for speech.
        return kept & detection.near_activity(log_energy(samples))

    def extract(self, samples: Floats) -> Features:
        energy = log_energy(emphasised(samples))  # after pre-emphasis a telephone's lost bass matters less
        speech = np.flatnonzero(self.detect(samples, energy))
        return Features(self.vectors(samples, energy)[speech], (speech * HOP + WINDOW / 2) / RATE)

    def normalise(self, values: Floats) -> Floats:
        return standardised(values)

    def __str__(self) -> str:
        counts = {
            "MFCC" if self.scale == "mel" else "LFCC": self.cepstra,
            "deltas": self.deltas,
            "double deltas": self.double_deltas,
        }
        parts = [f"{count} {name}" for name, count in counts.items() if count]
        parts += ["energy"] * self.energy + ["delta energy"] * self.delta_energy
        detector = {
            "bi-gaussian": "bi-Gaussian energy detection",
            "tri-gaussian": "tri-Gaussian energy detection",
            "pitch": "pitch-strength detection",
            "share": f"the loudest {self.share:.0%} of frames kept",
        }[self.detector]
        return (
            f"{self.dimensions} values ({', '.join(parts)}) over {self.low_hz:g}-{self.high_hz:g} Hz, "
            f"20 ms frames every 10 ms, {detector}, zero mean and unit variance"
        )


FRONT_ENDS = {
    "SET1": Cepstral("linear", 0, 4000, 16, 16, energy=True, delta_energy=True, detector="bi-gaussian"),
    "SET2": Cepstral("linear", 300, 3400, 16, 8, 5, delta_energy=True),
    "SET3": Cepstral("linear", 300, 3400, 19, 19, 11, delta_energy=True),
    "CST": Cepstral("mel", 100, 3800, 16, 16, detector="pitch"),
}
