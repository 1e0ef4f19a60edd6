"""Normalising scores against unlabelled recordings like the trials' own."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from engine.errors import InputError
from engine.progress import Progress
from engine.recording import Recording
from engine.systems.cache import file_hash, key_of
from engine.systems.labels import Labeller
from engine.systems.recipe import Doubles, Trials
from engine.systems.same_audio import overlap_in_files
from engine.systems.voices import Voice, VoiceReader

LEAST_REFERENCES, MOST_REFERENCES = 8, 100
LEAST_VOICES = 5  # different people, for the reference or one sex of it to be relied on in full
SURELY_SAME = np.log(300)  # a reference with such a ratio is that speaker, and no impostor
LIKE_ITSELF = 0.45  # of the way from impostors' scores to a recording's own, at which two are one speaker
# A reference tells more than the pair alone, so ratios may be a little bolder than the model's own, which
# allow for whatever the sides might share. docs/calibration.md says how these two were set.
SLOPE, TOLERANCE = 1.1, 0.4
SECONDS_RANGE = 1, 4  # of the shorter side, over which the reference comes into force
QUARTILES = (0.25, 0.5, 0.75)
QUARTILE_RANGE = 1.35  # of a normal distribution, in deviations


def reference_voices(
    recordings: Sequence[Recording], reader: VoiceReader, labeller: Labeller, progress: Progress
) -> list[Voice]:
    """Those with speech, among a sample that neither their names nor their order affects."""
    if not recordings:
        return []

    def content(recording: Recording) -> str:
        digest = file_hash(recording.path) if recording.path.is_file() else recording.path
        return key_of(digest, recording.channel or 0, recording.start or 0, recording.end)

    bare = (Recording(r.name, r.path, r.channel, r.start, r.end) for r in recordings)
    distinct = {content(recording): recording for recording in bare}
    voices = reader.read_all([distinct[key] for key in sorted(distinct)[:MOST_REFERENCES]], progress)
    usable = [labeller.labelled(voice) for voice in voices.values() if not voice.cause]
    if len(usable) < LEAST_REFERENCES:
        raise InputError(
            f"a reference needs at least {LEAST_REFERENCES} different recordings with speech, and this one "
            f"has {len(usable)}; 28 or more are best"
        )
    return usable


@dataclass(frozen=True)
class Impostors:
    """For each trial, how its two sides score against other people in the reference, on average."""

    centre: Doubles
    spread: Doubles
    reliance: Doubles  # from 0, when that rests on very few people or very little speech, to 1

    def standardised(self, scores: Doubles) -> Doubles:
        """S-norm, for scores that are not ratios."""
        return (scores - self.centre) / (self.spread + 1e-6)

    def recalibrated(self, llrs: Doubles) -> Doubles:
        """Lower each ratio by what a close impostor, two deviations up, would get in favour of “same”.

        No decision ever turns to “same”, since impostors also score low when they are unlike the trial.
        """
        referred = SLOPE * llrs - np.maximum(self.centre + 2 * self.spread - TOLERANCE, 0)
        return llrs + self.reliance * (referred - llrs)


def impostors_of(
    trials: Trials, reference: Sequence[Voice], score: Callable[[Trials], Doubles], *, are_llrs: bool
) -> Impostors:
    """Quartiles stand in for the mean and deviation, since a side's own speaker may be in the reference."""

    def matrix(enrolments: Sequence[Voice], tests: Sequence[Voice]) -> Doubles:
        places = np.indices((len(enrolments), len(tests))).reshape(2, -1)
        return score(Trials(enrolments, tests, *places)).reshape(len(enrolments), len(tests))

    surely_same = SURELY_SAME if are_llrs else np.inf
    weights = one_vote_a_speaker(matrix(reference, reference), surely_same)
    sexes = np.array([voice.sex for voice in reference])

    def levels(voices: Sequence[Voice], scores: Doubles) -> Doubles:
        own = np.array([[overlap_in_files(voice, other) for other in reference] for voice in voices])
        others = weights * ~own * (scores < surely_same)
        alike = others * (np.array([voice.sex for voice in voices])[:, None] == sexes)
        used = np.where(alike.sum(axis=1, keepdims=True) >= LEAST_VOICES, alike, others)
        low, middle, high = weighted_quantiles(scores, used, QUARTILES)
        reliance = np.interp(used.sum(axis=1), (2, LEAST_VOICES), (0, 1))
        reliance *= np.interp([voice.seconds for voice in voices], SECONDS_RANGE, (0, 1))
        return np.column_stack([middle, (high - low) / QUARTILE_RANGE, reliance])

    first = levels(trials.enrolments, matrix(trials.enrolments, reference))[trials.enrol]
    second = levels(trials.tests, matrix(reference, trials.tests).T)[trials.test]
    centre, spread, _ = (first + second).T / 2
    return Impostors(centre, spread, np.minimum(first[:, 2], second[:, 2]))


def one_vote_a_speaker(among: Doubles, surely_same: float) -> Doubles:
    """A weight for each reference, from their scores against each other: one over the number like it."""
    impostors, itself = np.quantile(among[~np.eye(len(among), dtype=bool)], 0.25), np.median(among.diagonal())
    threshold = min(impostors + LIKE_ITSELF * (itself - impostors), surely_same)
    return 1 / np.maximum(((among + among.T) / 2 > threshold).sum(axis=1), 1)


def weighted_quantiles(values: Doubles, weights: Doubles, shares: Sequence[float]) -> Doubles:
    """(shares, rows): each row's quantiles, interpolated between the middles of its values' weights."""
    found = np.zeros((len(shares), len(values)))
    for row, (own, weight) in enumerate(zip(values, weights, strict=True)):
        order = np.argsort(own)
        if len(order := order[weight[order] > 0]):
            middles = np.cumsum(weight[order]) - weight[order] / 2
            found[:, row] = np.interp(np.multiply(shares, weight.sum()), middles, own[order])
    return found
