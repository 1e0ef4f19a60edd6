"""A trained system. Pages, commands and scripts all score through this."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from engine.errors import InputError, Problem
from engine.gmm.mixture import Mixture
from engine.parallel import in_threads
from engine.progress import Progress, silent, stage
from engine.recording import Pair, Recording
from engine.systems.cache import opened_cache, replacing
from engine.systems.calibration import Calibration
from engine.systems.description import describe_use
from engine.systems.evidence import Evidence, Stretch, windows
from engine.systems.labels import Labeller
from engine.systems.observations import Observations
from engine.systems.provenance import Provenance
from engine.systems.recipe import Doubles, Indices, Recipe, Scorer, Trials, Value, nested
from engine.systems.reference import reference_voices
from engine.systems.same_audio import RHYTHM
from engine.systems.scoring import Outcomes, TrialScorer
from engine.systems.sides import Sides
from engine.systems.verdicts import CALIBRATED_ON, FAR, FAR_TRUST, Verdict, no_decision
from engine.systems.voices import Voice, VoiceReader

FORMAT = 2


@dataclass(frozen=True, eq=False)
class Model:
    system: str
    recipe: Recipe
    scorer: Scorer
    labeller: Labeller
    segmenter: Mixture  # the UBM that splits summed calls
    calibration: Calibration | None  # without one the model gives raw scores, and no decisions
    thresholds: dict[str, float]  # "default" is 0; "min-dcf" assumes rare same-speaker trials
    provenance: Provenance
    reference: tuple[Recording, ...] = ()  # not saved with the model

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

    def with_reference(self, recordings: Sequence[Recording]) -> "Model":
        """The same model, normalising its scores against recordings like the trials'. No label is read."""
        return replace(self, reference=tuple(recordings))

    def score(
        self, pairs: Sequence[Pair], *, cache: Path | None = None, progress: Progress = silent
    ) -> list[Verdict]:
        enrolments: dict[tuple[Recording, ...], int] = {}
        tests: dict[Recording, int] = {}
        enrol = np.array([enrolments.setdefault(pair.enrol, len(enrolments)) for pair in pairs], np.intp)
        test = np.array([tests.setdefault(pair.test, len(tests)) for pair in pairs], np.intp)

        def either_side(is_so: Callable[[Recording], bool]) -> list[bool]:
            enrolled = np.array([any(map(is_so, side)) for side in enrolments], bool)
            return (enrolled[enrol] | np.array([is_so(each) for each in tests], bool)[test]).tolist()

        with opened_cache(cache) as arrays:
            reader = self.recipe.reader(arrays)
            reader = replace(reader, front_ends=(*reader.front_ends, RHYTHM))
            outcomes, trials, reference = self._score(
                reader, list(enrolments), list(tests), enrol, test, progress
            )
            notes, sides = self._trial_scorer.without_shared_audio(outcomes, trials, reader, reference)
        shared = either_side(lambda recording: recording.speaker in self.training_speakers)
        calibrated = either_side(self.provenance.calibrated_on)
        verdicts = []
        for row, (llr, raw, trust) in enumerate(outcomes.tolist()):
            first, second = sides[row]
            if cause := no_decision(first, second):
                verdicts.append(Verdict(None, cause, shared[row], first.seconds, second.seconds))
                continue
            own = [notes.get(row), trust < FAR_TRUST and FAR, calibrated[row] and CALIBRATED_ON]
            ratio, remarks = llr if self.calibration else None, tuple(note for note in own if note)
            verdicts.append(Verdict(ratio, "", shared[row], first.seconds, second.seconds, raw, remarks))
        return verdicts

    def score_matrix(
        self,
        enrol: Sequence[Recording],
        test: Sequence[Recording],
        *,
        cache: Path | None = None,
        progress: Progress = silent,
    ) -> Doubles:
        """(enrol, test) log likelihood ratios, or raw scores if the model gives none. NaN is no decision."""
        rows, columns = np.indices((len(enrol), len(test))).reshape(2, -1)
        with opened_cache(cache) as arrays:
            singles = [(recording,) for recording in enrol]
            outcomes, _, _ = self._score(self.recipe.reader(arrays), singles, test, rows, columns, progress)
        return outcomes[self._trial_scorer.column].reshape(len(enrol), len(test))

    def evidence(self, pair: Pair, *, cache: Path | None = None) -> Evidence:
        """Each few seconds of one side, scored alone against the whole of the other."""
        if not self.calibration:
            return Evidence(None, "the model gives raw scores, and no ratios", [], [])
        with opened_cache(cache) as arrays:
            only = np.zeros(1, np.intp)
            outcomes, trials, _ = self._score(
                self.recipe.reader(arrays), [pair.enrol], [pair.test], only, only, silent
            )
            enrolment, test = trials.enrolments[0], trials.tests[trials.test[0]]
            if cause := no_decision(enrolment, test):
                return Evidence(None, cause, [], [])
            return Evidence(
                float(outcomes["llr"][0]),
                "",
                self._stretches(enrolment, pair.enrol, against=test),
                self._stretches(test, (pair.test,), against=enrolment),
            )

    def lies_far_from(self, recordings: Sequence[Recording], *, cache: Path | None = None) -> bool:
        """Whether these few recordings are unlike the background, or alike in ways that it does not know."""
        with opened_cache(cache) as arrays:
            voices = self.recipe.reader(arrays).read_all(recordings, silent).values()
            usable = [self.labeller.labelled(voice) for voice in voices if not voice.cause]
            if not self.calibration or len(usable) < 2:
                return False
            trials = Trials(usable, usable, *np.nonzero(~np.eye(len(usable), dtype=bool)))
            scores = self.scorer.scores(trials, silent)
        sources = self._trial_scorer.sources
        return self.calibration.finds_far(Observations.of(trials, scores, sources, np.arange(len(trials))))

    @property
    def _trial_scorer(self) -> TrialScorer:
        return TrialScorer(self.scorer, self.calibration, self.labeller.source.classes.tolist())

    def _stretches(self, voice: Voice, recordings: Sequence[Recording], against: Voice) -> list[Stretch]:
        pieces = windows(voice, self.recipe.front_ends())
        each = np.arange(len(pieces))
        llrs = self._trial_scorer.scores(Trials([against], [piece for piece, _ in pieces], 0 * each, each))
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
    ) -> tuple[Outcomes, Trials, list[Voice]]:
        """The outcomes, the trials with the voice that each score came from, and the reference's voices."""
        voices = reader.read_all([*(r for side in enrolments for r in side), *tests], stage(progress, 0, 0.4))
        cause = "the model was trained on this audio, so its score would mean nothing; use another model"
        if problems := [Problem(cause, r.name) for r in voices if self.trained_on(r)]:
            raise InputError(problems)
        scorer = self._trial_scorer
        reference = reference_voices(self.reference, reader, self.labeller, stage(progress, 0.4, 0.5))
        sides = Sides(reader, self.labeller, self.segmenter)
        heard = [[voices[r] for r in side] for side in enrolments]
        if self.recipe.summed_enrol or self.recipe.summed_test:
            progress(0.5, "Splitting calls")
        if self.recipe.summed_enrol:
            enrolled = sides.common_speakers(heard, scorer.scores)
        else:
            enrolled = list(in_threads(sides.joined, heard))
        if self.recipe.summed_test:
            candidates = list(in_threads(sides.speakers, [voices[r] for r in tests]))
        else:
            candidates = [[sides.joined([voices[r]])] for r in tests]
        progress(0.5, "Scoring")
        share = stage(progress, 0.5, 1)
        return *scorer.against_candidates(enrolled, candidates, enrol, test, reference, share), reference

    def describe(self) -> dict[str, str]:
        """Headings and sentences, in the order of a system description."""
        description = {"System": self.system, **self.scorer.describe(), **self.provenance.notes}
        description |= describe_use(self.recipe, self.calibration, self.thresholds, len(self.reference))
        settings = self.settings | {"seed": self.provenance.seed}
        description["Settings"] = ", ".join(f"{name}={value}" for name, value in settings.items())
        return description | ({"Caveat": self.caveat} if self.caveat else {})

    def arrays(self) -> dict[str, Any]:
        """What its file holds, by name."""
        header = {
            "format": FORMAT,
            "system": self.system,
            "settings": self.settings,
            "thresholds": self.thresholds,
            "provenance": asdict(self.provenance),
        }
        arrays: dict[str, Any] = {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)}
        arrays |= nested("scorer", self.scorer.arrays()) | nested("segmenter", self.segmenter.arrays())
        arrays |= nested("sex", self.labeller.sex.arrays()) | nested("source", self.labeller.source.arrays())
        return arrays | nested("calibration", self.calibration.arrays() if self.calibration else {})

    def save(self, path: Path) -> None:
        """One file of arrays and JSON, which `catalogue.load_model` reads."""
        with replacing(Path(path)) as file:
            np.savez_compressed(file, **self.arrays())
