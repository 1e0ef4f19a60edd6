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
from engine.gmm.fit import MEASURES, measure_fit
from engine.gmm.mixture import Mixture
from engine.gmm.statistics import accumulate
from engine.parallel import in_threads
from engine.progress import Progress, stage
from engine.systems.augmentation import most_varied_speakers, simulated_copies
from engine.systems.cohorts import LEAST_COHORT
from engine.systems.cosines import Cohort, normalised_cosines, zt_norm
from engine.systems.recipe import Arrays, Doubles, Recipe, Scores, Trials, nested, setting, under
from engine.systems.ubm import train_ubm
from engine.systems.voices import Voice

ANALYSIS = ("supervector", "fit", "channel")
LOW_CEPSTRA = 6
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
        cohort = Cohort.fit(voices, lambda v: analyses(streams, v)["supervector"], self.cohort, COHORT_LEVEL)
        return EigenchannelScorer(self, streams, cohort)

    def views(self, voice: Voice, stream: int, seed: int) -> Iterator[Floats]:
        """One background recording's frames: whole, in short excerpts, and through simulated channels."""
        front_ends = self.front_ends()
        yield voice.frames(front_ends[stream])
        count = min(MOST_EXCERPTS, int(voice.seconds / (2 * EXCERPT_SECONDS)))
        for position in (np.arange(count) + 0.5) / max(count, 1):
            yield voice.parts[0].excerpt(EXCERPT_SECONDS, position).features(front_ends[stream]).values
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

    def analysed(self, voice: Voice) -> tuple[Floats, Floats, Floats]:
        """The supervector, its `measure_fit` and the mean channel. Each recording loses its own channel."""
        parts = [accumulate(self.ubm, part.features(self.front_end).values) for part in voice.parts]
        channels = [self.channels.channel(self.ubm, each) for each in parts]
        pooled = reduce(operator.add, map(partial(self.channels.compensated, self.ubm), parts, channels))
        importance = np.sqrt(self.ubm.weights, dtype=np.float32)[:, None]
        supervector = (adapt(self.ubm, pooled, self.relevance) * importance).ravel()
        return supervector, measure_fit(self.ubm, reduce(operator.add, parts)), np.mean(channels, axis=0)


def analyses(streams: Sequence[Stream], voice: Voice) -> NDArray[np.void]:
    """A record for each stream. Zeros pad a stream whose background supported fewer components."""
    each = [stream.analysed(voice) for stream in streams]
    records = np.zeros(
        len(streams),
        [(name, np.float32, (max(len(found[i]) for found in each),)) for i, name in enumerate(ANALYSIS)],
    )
    for record, found in zip(records, each, strict=True):
        for name, values in zip(ANALYSIS, found, strict=True):
            record[name][: len(values)] = values
    return records


@dataclass(frozen=True, eq=False)
class EigenchannelScorer:
    recipe: Eigenchannel
    streams: list[Stream]
    cohort: Cohort

    @cached_property
    def fingerprint(self) -> str:
        learned = (a for s in self.streams for a in (s.ubm.projection, s.channels.levels, s.channels.steps))
        return hashlib.sha256(b"".join(array.tobytes() for array in learned)).hexdigest()

    def scores(self, trials: Trials, progress: Progress) -> Scores:
        depends_on = self.fingerprint, self.recipe.front_ends(), self.recipe.relevance
        traits: dict[Voice, Floats] = {}
        uses: dict[Voice, Floats] = {}
        channels: dict[Voice, Floats] = {}

        def embed(voice: Voice) -> Floats:
            """What calibration needs is noted on the way, since supervectors are too large to keep."""
            found = voice.cached(depends_on, partial(analyses, self.streams, voice))
            sizes = [np.log(np.square(found[name]).sum() + 1e-6) for name in ("supervector", "channel")]
            traits[voice] = np.append(found["fit"][:, :MEASURES].mean(axis=0), sizes)
            uses[voice], channels[voice] = found["fit"][:, MEASURES:].flatten(), found["channel"].flatten()
            return found["supervector"]

        def sides(noted: dict[Voice, Floats]) -> list[Doubles]:
            return [
                np.array([noted[v] for v in side], np.float64) for side in (trials.enrolments, trials.tests)
            ]

        front_end = self.streams[0].front_end
        feature = np.arange(self.cohort.levels.shape[2]) % front_end.dimensions
        portions = np.flatnonzero(feature < LOW_CEPSTRA), np.flatnonzero(feature >= front_end.cepstra)
        scores = normalised_cosines(trials, embed, self.cohort, zt_norm, progress, portions)
        likeness = np.hstack([trials.likeness(*sides(uses)), trials.likeness(*sides(channels))])
        return scores.extended(likeness, *sides(traits))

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
