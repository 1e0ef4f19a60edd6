"""A trained system. Pages, commands and scripts all score through this."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine.errors import InputError, Problem
from engine.gmm.mixture import Mixture
from engine.parallel import in_threads
from engine.progress import Progress, silent, stage
from engine.recording import Pair, Recording
from engine.systems.cache import opened_cache, replacing
from engine.systems.calibration import Calibration, Circumstances
from engine.systems.evidence import Evidence, Stretch, windows
from engine.systems.labels import Labeller
from engine.systems.provenance import Provenance
from engine.systems.recipe import Indices, Recipe, Scorer, Trials, Value, nested
from engine.systems.sides import Sides
from engine.systems.voices import Voice, VoiceReader

FORMAT = 1
DECIMALS = 5  # float32 rounding moves a ratio by about a tenth of this


@dataclass(frozen=True, slots=True)
class Verdict:
    llr: float | None  # natural log; None is no decision
    cause: str = ""  # why there is no decision
    shared_speaker: bool = False  # a side is labelled with a speaker that the model was trained on
    enrol_seconds: float = 0  # of speech used
    test_seconds: float = 0


@dataclass(frozen=True)
class Scored:
    llrs: NDArray[np.float64]  # (trials,), NaN for no decision
    trials: Trials  # with the voice that each score came from


@dataclass(frozen=True, eq=False)
class Model:
    system: str
    recipe: Recipe
    scorer: Scorer
    labeller: Labeller
    segmenter: Mixture  # the UBM that splits summed calls
    calibration: Calibration
    thresholds: dict[str, float]  # "default" is 0; "min-dcf" assumes rare same-speaker trials
    provenance: Provenance

    @property
    def settings(self) -> dict[str, Value]:
        return self.recipe.values()

    @property
    def caveat(self) -> str:
        """To be shown with every result."""
        return self.provenance.caveat

    @cached_property
    def training_speakers(self) -> frozenset[str]:
        return frozenset(self.provenance.speakers)

    def trained_on(self, recording: Recording) -> bool:
        return self.provenance.includes(recording)

    def with_caveat(self, caveat: str) -> "Model":
        return replace(self, provenance=replace(self.provenance, caveat=f"{self.caveat} {caveat}".strip()))

    def with_summed(self, *, enrol: bool, test: bool) -> "Model":
        """The same model for calls with both speakers on one channel, which needs no training of its own."""
        return replace(self, recipe=replace(self.recipe, summed_enrol=enrol, summed_test=test))

    def score(
        self, pairs: Sequence[Pair], *, cache: Path | None = None, progress: Progress = silent
    ) -> list[Verdict]:
        enrolments: dict[tuple[Recording, ...], int] = {}
        tests: dict[Recording, int] = {}
        enrol = np.array([enrolments.setdefault(pair.enrol, len(enrolments)) for pair in pairs], np.intp)
        test = np.array([tests.setdefault(pair.test, len(tests)) for pair in pairs], np.intp)
        with opened_cache(cache) as arrays:
            reader = VoiceReader(self.recipe.front_ends(), self.recipe.least_speech, arrays)
            scored = self._score(reader, list(enrolments), list(tests), enrol, test, progress)
        known = self.training_speakers
        shared = np.array([any(r.speaker in known for r in side) for side in enrolments], bool)[enrol]
        shared |= np.array([recording.speaker in known for recording in tests], bool)[test]
        verdicts, trials = [], scored.trials
        for llr, is_shared, e, t in zip(
            *(a.tolist() for a in (scored.llrs, shared, trials.enrol, trials.test)), strict=True
        ):
            first, second = trials.enrolments[e], trials.tests[t]
            cause = no_decision(first, second)
            verdicts.append(Verdict(None if cause else llr, cause, is_shared, first.seconds, second.seconds))
        return verdicts

    def score_matrix(
        self,
        enrol: Sequence[Recording],
        test: Sequence[Recording],
        *,
        cache: Path | None = None,
        progress: Progress = silent,
    ) -> NDArray[np.float64]:
        """(enrol, test) log likelihood ratios; NaN is no decision."""
        rows, columns = np.indices((len(enrol), len(test))).reshape(2, -1)
        with opened_cache(cache) as arrays:
            reader = VoiceReader(self.recipe.front_ends(), self.recipe.least_speech, arrays)
            scored = self._score(reader, [(recording,) for recording in enrol], test, rows, columns, progress)
        return scored.llrs.reshape(len(enrol), len(test))

    def evidence(self, pair: Pair, *, cache: Path | None = None) -> Evidence:
        """Each few seconds of one side, scored alone against the whole of the other."""
        with opened_cache(cache) as arrays:
            reader = VoiceReader(self.recipe.front_ends(), self.recipe.least_speech, arrays)
            only = np.zeros(1, np.intp)
            scored = self._score(reader, [pair.enrol], [pair.test], only, only, silent)
            enrolment, test = scored.trials.enrolments[0], scored.trials.tests[scored.trials.test[0]]
            if cause := no_decision(enrolment, test):
                return Evidence(None, cause, [], [])
            return Evidence(
                float(scored.llrs[0]),
                "",
                self._stretches(enrolment, pair.enrol, against=test),
                self._stretches(test, (pair.test,), against=enrolment),
            )

    def _stretches(self, voice: Voice, recordings: Sequence[Recording], against: Voice) -> list[Stretch]:
        pieces = windows(voice, self.recipe.front_ends())
        each = np.arange(len(pieces))
        llrs = self._llrs(Trials([against], [piece for piece, _ in pieces], 0 * each, each), silent)
        return [
            Stretch(*span, float(llr), recordings.index(piece.parts[0].recording))
            for (piece, span), llr in zip(pieces, llrs, strict=True)
        ]

    def _score(
        self,
        reader: VoiceReader,
        enrolments: Sequence[tuple[Recording, ...]],
        tests: Sequence[Recording],
        enrol: Indices,
        test: Indices,
        progress: Progress,
    ) -> Scored:
        voices = reader.read_all([*(r for side in enrolments for r in side), *tests], stage(progress, 0, 0.5))
        self._refuse_training_audio(voices)
        sides, heard = (
            Sides(reader, self.labeller, self.segmenter),
            [[voices[r] for r in side] for side in enrolments],
        )
        if self.recipe.summed_enrol or self.recipe.summed_test:
            progress(0.5, "Splitting calls")
        if self.recipe.summed_enrol:
            enrolled = sides.common_speakers(heard, lambda trials: self._llrs(trials, silent))
        else:
            enrolled = list(in_threads(sides.joined, heard))
        if self.recipe.summed_test:
            candidates = list(in_threads(sides.speakers, [voices[r] for r in tests]))
        else:
            candidates = [[sides.joined([voices[r]])] for r in tests]
        progress(0.5, "Scoring")
        # A summed test has two voices. Each is scored, and the likelier one answers for the trial.
        counts = np.array([len(each) for each in candidates], np.intp)
        first = (np.cumsum(counts) - counts)[test]
        twice = np.flatnonzero(counts[test] == 2)
        tested = [voice for each in candidates for voice in each]
        both = Trials(enrolled, tested, np.append(enrol, enrol[twice]), np.append(first, first[twice] + 1))
        llrs, seconds = np.split(self._llrs(both, stage(progress, 0.5, 1)), [len(enrol)])
        first[twice] += seconds > llrs[twice]
        llrs[twice] = np.maximum(llrs[twice], seconds)
        return Scored(llrs.round(DECIMALS), Trials(enrolled, tested, enrol, first))

    def _llrs(self, trials: Trials, progress: Progress) -> NDArray[np.float64]:
        usable = np.array([not voice.cause for voice in trials.enrolments], bool)[trials.enrol]
        usable &= np.array([not voice.cause for voice in trials.tests], bool)[trials.test]
        llrs = np.full(len(trials), np.nan)
        if usable.any():
            trials = trials.take(usable)
            circumstances = Circumstances.of(trials, self.labeller.source.classes.tolist())
            llrs[usable] = self.calibration(self.scorer.scores(trials, progress), circumstances)
        return llrs

    def _refuse_training_audio(self, recordings: Iterable[Recording]) -> None:
        cause = "the model was trained on this audio, so its score would mean nothing; use another model"
        if problems := [Problem(cause, r.name) for r in recordings if self.trained_on(r)]:
            raise InputError(problems)

    def describe(self) -> dict[str, str]:
        """Headings and sentences, in the order of a system description."""
        description = {"System": self.system, **self.scorer.describe()}
        weights = self.calibration.stream_weights
        if len(weights) > 1:
            shares = ", ".join(f"{weight:.2f}" for weight in weights / np.abs(weights).sum())
            description["Fusion"] = (
                f"A weighted sum, with weights {shares} learned on the calibration trials."
            )
        sides = ["enrolment"] * self.recipe.summed_enrol + ["test"] * self.recipe.summed_test
        if sides:
            description["Segmentation and clustering"] = (
                f"Each {' and '.join(sides)} call is split in two by LLRS segmentation and "
                "differential-score clustering. Enrolment keeps the speaker common to its calls; "
                "a test keeps the higher score."
            )
        description |= self.provenance.notes
        description["Decision"] = (
            f"“Same” from a log likelihood ratio of 0, or of {self.thresholds['min-dcf']:.2f} for the least "
            "SRE08 cost on the calibration trials. "
            f"No decision with under {self.recipe.least_speech:g} s of speech on a side."
        )
        settings = self.settings | {"seed": self.provenance.seed}
        description["Settings"] = ", ".join(f"{name}={value}" for name, value in settings.items())
        return description | ({"Caveat": self.caveat} if self.caveat else {})

    def save(self, path: Path) -> None:
        """One file of arrays and JSON, which `catalogue.load_model` reads."""
        header = {
            "format": FORMAT,
            "system": self.system,
            "settings": self.settings,
            "thresholds": self.thresholds,
            "provenance": asdict(self.provenance),
        }
        arrays: dict[str, Any] = {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)}
        arrays |= nested("scorer", self.scorer.arrays()) | nested("calibration", self.calibration.arrays())
        arrays |= nested("sex", self.labeller.sex.arrays()) | nested("source", self.labeller.source.arrays())
        arrays |= nested("segmenter", self.segmenter.arrays())
        with replacing(Path(path)) as file:
            np.savez_compressed(file, **arrays)


def no_decision(enrolment: Voice, test: Voice) -> str:
    if not (enrolment.cause or test.cause):
        return ""
    return "; ".join(
        f"{side}: {v.cause}" for side, v in [("enrolment", enrolment), ("test", test)] if v.cause
    )
