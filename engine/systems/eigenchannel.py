"""A channel-compensated GMM-UBM on MFCC and LFCC, scored by cosines with symmetric ZT-norm."""

import hashlib
import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce

import numpy as np
from numpy.typing import NDArray

from engine.features.frames import Floats
from engine.features.front_ends import Cepstral
from engine.gmm.adaptation import adapt
from engine.gmm.eigenchannels import Eigenchannels, fit_eigenchannels, within_speaker
from engine.gmm.mixture import Mixture
from engine.gmm.statistics import accumulate
from engine.parallel import in_threads
from engine.progress import Progress, stage
from engine.systems.augmentation import most_varied_speakers, simulated_copies
from engine.systems.cohorts import LEAST_COHORT
from engine.systems.cosines import Cohort, normalised_cosines, zt_norm
from engine.systems.recipe import Arrays, Recipe, Trials, nested, setting, under
from engine.systems.ubm import train_ubm
from engine.systems.voices import Voice, excerpt

COPY_SECONDS = 60
EXCERPT_SECONDS = 10
MOST_EXCERPTS = 6
TRAINING_RELEVANCE = 2  # light, or a short recording's shrinkage would be learned as a channel
HALF_WEIGHT_FRAMES = 1000  # a view this long counts half as much as a very long one
LEAST_VIEW_FRAMES = 50
COHORT_LEVEL = 3  # under four bits a value once compressed, for 1% of added variance


@dataclass(frozen=True, kw_only=True)
class Eigenchannel(Recipe):
    components: int = setting(256, "Gaussians in each front end's background model", least=1, most=2048)
    rank: int = setting(120, "Channel directions removed; 0 for none", most=400)
    copies: int = setting(2, "Simulated channels for each background recording", most=8)
    speech_share: float = setting(0.7, "The share of frames kept, loudest first", least=0.1, most=1)
    relevance: float = setting(16.0, "MAP relevance factor", least=0.1, most=1000)
    cohort: int = setting(150, "Most speakers in each cohort", least=LEAST_COHORT, most=2000)

    def front_ends(self) -> tuple[Cepstral, ...]:
        mel = Cepstral("mel", 100, 3800, 19, 19, delta_energy=True, detector="share", share=self.speech_share)
        return mel, replace(mel, scale="linear", low_hz=200, high_hz=3600)

    def fit(self, voices: Sequence[Voice], seed: int, progress: Progress) -> "EigenchannelScorer":
        streams = []
        for number, front_end in enumerate(self.front_ends()):
            start = 0.45 * number
            ubm = train_ubm(
                voices, front_end, self.components, seed=seed, progress=stage(progress, start, start + 0.15)
            )
            channels = self.learn_channels(
                voices, number, ubm, seed, stage(progress, start + 0.15, start + 0.45)
            )
            streams.append(Stream(front_end, ubm, channels, self.relevance))
        progress(0.9, "Enrolling the cohort")
        cohort = Cohort.fit(voices, partial(supervectors, streams), self.cohort, COHORT_LEVEL)
        return EigenchannelScorer(self, streams, cohort)

    def views(self, voice: Voice, stream: int, seed: int) -> Iterator[Floats]:
        """One background recording's frames: whole, in short excerpts, and through simulated channels."""
        front_ends = self.front_ends()
        yield voice.frames(front_ends[stream])
        count = min(MOST_EXCERPTS, int(voice.seconds / (2 * EXCERPT_SECONDS)))
        for position in (np.arange(count) + 0.5) / max(count, 1):
            yield excerpt(voice.parts[0], EXCERPT_SECONDS, position).features(front_ends[stream]).values
        for copy in simulated_copies(voice, front_ends, self.copies, COPY_SECONDS, seed):
            yield copy[stream]

    def learn_channels(
        self, voices: Sequence[Voice], stream: int, ubm: Mixture, seed: int, progress: Progress
    ) -> Eigenchannels:
        def differences(own: list[Voice]) -> tuple[NDArray[np.float16], float]:
            views = [view for voice in own for view in self.views(voice, stream, seed)]
            views = [view for view in views if len(view) >= LEAST_VIEW_FRAMES] or views[:1]
            shifts = np.array([adapt(ubm, accumulate(ubm, view), TRAINING_RELEVANCE) for view in views])
            weights = np.array([len(view) / (len(view) + HALF_WEIGHT_FRAMES) for view in views], np.float32)
            return within_speaker(shifts, weights).astype(np.float16), float(weights @ weights)

        speakers = most_varied_speakers(voices)
        rows, total_weight = [], 0.0
        for own, weight in in_threads(differences, speakers):
            rows.append(own)
            total_weight += weight
            progress(len(rows) / len(speakers), "Learning how channels move a voice")
        return fit_eigenchannels(ubm, rows, total_weight, self.rank, seed)

    def restore(self, arrays: Arrays) -> "EigenchannelScorer":
        streams = [
            Stream(
                front_end,
                Mixture(**under(f"ubm{number}", arrays)),
                Eigenchannels(**under(f"channels{number}", arrays)),
                self.relevance,
            )
            for number, front_end in enumerate(self.front_ends())
        ]
        return EigenchannelScorer(self, streams, Cohort(**under("cohort", arrays)))


@dataclass(frozen=True, eq=False)
class Stream:
    """All that is learned for one front end."""

    front_end: Cepstral
    ubm: Mixture
    channels: Eigenchannels
    relevance: float

    def supervector(self, voice: Voice) -> Floats:
        """Each recording loses its own channel before the recordings are pooled."""
        parts = (accumulate(self.ubm, part.features(self.front_end).values) for part in voice.parts)
        pooled = reduce(operator.add, (self.channels.compensated(self.ubm, each) for each in parts))
        importance = np.sqrt(self.ubm.weights, dtype=np.float32)[:, None]
        return (adapt(self.ubm, pooled, self.relevance) * importance).ravel()


def supervectors(streams: Sequence[Stream], voice: Voice) -> Floats:
    """(streams, dimensions). Zeros pad a stream whose background supported fewer components."""
    vectors = np.zeros((len(streams), max(stream.ubm.means.size for stream in streams)), np.float32)
    for row, stream in zip(vectors, streams, strict=True):
        row[: stream.ubm.means.size] = stream.supervector(voice)
    return vectors


@dataclass(frozen=True, eq=False)
class EigenchannelScorer:
    recipe: Eigenchannel
    streams: list[Stream]
    cohort: Cohort

    @cached_property
    def fingerprint(self) -> str:
        learned = (a for s in self.streams for a in (s.ubm.projection, s.channels.levels, s.channels.steps))
        return hashlib.sha256(b"".join(array.tobytes() for array in learned)).hexdigest()

    def scores(self, trials: Trials, progress: Progress) -> NDArray[np.float64]:
        depends_on = self.fingerprint, self.recipe.front_ends(), self.recipe.relevance

        def embed(voice: Voice) -> Floats:
            return voice.cached(depends_on, partial(supervectors, self.streams, voice))

        return normalised_cosines(trials, embed, self.cohort, zt_norm, progress)

    def arrays(self) -> Arrays:
        arrays = nested("cohort", self.cohort.arrays())
        for number, stream in enumerate(self.streams):
            arrays |= nested(f"ubm{number}", stream.ubm.arrays())
            arrays |= nested(f"channels{number}", stream.channels.arrays())
        return arrays

    def describe(self) -> dict[str, str]:
        recipe, first = self.recipe, self.streams[0]
        return {
            "Front end": f"Two, scored apart: {'; and '.join(str(s.front_end) for s in self.streams)}.",
            "Background model": f"{first.ubm.components} diagonal Gaussians for each front end.",
            "Channel compensation": f"{len(first.channels.steps)} eigenchannels, learned from how each "
            f"background speaker varies over sessions, sources, {EXCERPT_SECONDS} s excerpts and simulated "
            f"channels ({recipe.copies} for each recording).",
            "Speaker adaptation": f"MAP of the means only, with relevance {recipe.relevance:g}.",
            "Scoring": "Linear: the cosine of the two sides' compensated mean supervectors.",
            "Normalisation": "ZT-norm both ways round and averaged, by cohorts that match each side: "
            f"{self.cohort} speakers.",
        }
