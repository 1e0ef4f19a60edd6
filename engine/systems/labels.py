"""Sex and source: as given where the model knows the label, otherwise inferred from the sound."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from engine.systems.recipe import Arrays
from engine.systems.voices import Voice

LEAST_SPEAKERS = 8  # with fewer, a sex or source gets no cohort or calibration of its own
MOST_SOURCES = 4
SHRINKAGE = 0.1
PITCH_BETWEEN_SEXES = 155  # Hz


@dataclass(frozen=True, eq=False)
class Classifier:
    """Linear discriminants over voices' profiles. With one class, "", it tells nothing apart."""

    classes: NDArray[np.str_]
    weights: NDArray[np.float64]  # (profile, classes)
    offsets: NDArray[np.float64]  # (classes,)

    def label(self, voice: Voice, given: str) -> str:
        given = given.strip().lower()
        if given in self.classes:
            return given
        assert voice.profile is not None
        return str(self.classes[(voice.profile @ self.weights + self.offsets).argmax()])

    def arrays(self) -> Arrays:
        return {"classes": self.classes, "weights": self.weights, "offsets": self.offsets}


def fit_classifier(voices: Sequence[Voice], labels: Sequence[str], most: int) -> Classifier:
    """Learn the `most` labels that have the most speakers. Empty labels are not learned."""
    profiles, given = np.array([voice.profile for voice in voices]), np.char.lower(np.char.strip(labels))
    speakers = Counter(
        label for label, _ in sorted(set(zip(given, (v.speaker for v in voices), strict=True))) if label
    )
    classes = sorted(str(label) for label, count in speakers.most_common(most) if count >= LEAST_SPEAKERS)
    if len(classes) < 2:
        return Classifier(np.array([""]), np.zeros((profiles.shape[1], 1)), np.zeros(1))
    means = np.array([profiles[given == label].mean(axis=0) for label in classes])
    within = np.cov(np.concatenate([profiles[given == c] - m for c, m in zip(classes, means, strict=True)]).T)
    covariance = (1 - SHRINKAGE) * within + np.diag(SHRINKAGE * within.diagonal() + 1e-6)
    weights = np.linalg.solve(covariance, means.T)
    return Classifier(np.array(classes), weights, -0.5 * np.einsum("cp,pc->c", means, weights))


def sex_by_pitch(voice: Voice) -> str:
    assert voice.profile is not None
    return "f" if np.exp(voice.profile[1]) > PITCH_BETWEEN_SEXES else "m"


@dataclass(frozen=True)
class Labeller:
    sex: Classifier
    source: Classifier

    @classmethod
    def fit(cls, voices: Sequence[Voice]) -> "Labeller":
        """Where the background gives no sex, pitch stands in for it."""
        recordings = [voice.parts[0].recording for voice in voices]
        sexes = [r.sex or sex_by_pitch(voice) for r, voice in zip(recordings, voices, strict=True)]
        sources = [recording.source for recording in recordings]
        return cls(fit_classifier(voices, sexes, 2), fit_classifier(voices, sources, MOST_SOURCES))

    def labelled(self, voice: Voice) -> Voice:
        if voice.cause:
            return voice
        sexes = {part.recording.sex for part in voice.parts} - {""}
        sources = {part.recording.source for part in voice.parts} - {""}
        return replace(
            voice,
            sex=self.sex.label(voice, sexes.pop() if len(sexes) == 1 else ""),
            source=self.source.label(voice, sources.pop() if len(sources) == 1 else ""),
        )
