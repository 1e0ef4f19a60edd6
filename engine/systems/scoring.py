"""From trials between voices to their raw scores and ratios."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.parallel import in_threads
from engine.progress import Progress, silent, stage
from engine.systems.calibration import Calibration
from engine.systems.observations import Observations
from engine.systems.recipe import Doubles, Indices, Scorer, Trials
from engine.systems.reference import impostors_of
from engine.systems.same_audio import SharedAudioRemover
from engine.systems.verdicts import SAME_AUDIO, SHARED_AUDIO
from engine.systems.voices import Voice, VoiceReader

DECIMALS = 5  # float32 rounding moves a ratio by about a tenth of this
TRIALS_AT_ONCE = 20_000
# Comparing the sound of every pair would take longer than scoring it, and shared sound scores above these.
SUSPECT_SCORES = {"llr": -1, "raw": 0.5}
OUTCOME = np.dtype([("llr", float), ("raw", float), ("trust", float)])

Outcomes = NDArray[np.void]  # an OUTCOME for each trial, with NaN for what it lacks


@dataclass(frozen=True)
class TrialScorer:
    scorer: Scorer
    calibration: Calibration | None
    sources: Sequence[str]

    @property
    def column(self) -> str:
        """Which of an outcome's values is the model's score."""
        return "llr" if self.calibration else "raw"

    def scores(self, trials: Trials) -> Doubles:
        return self.outcomes(trials, silent)[self.column]

    def outcomes(self, trials: Trials, progress: Progress) -> Outcomes:
        """Each from its own pair alone."""
        usable = np.array([not voice.cause for voice in trials.enrolments], bool)[trials.enrol]
        usable &= np.array([not voice.cause for voice in trials.tests], bool)[trials.test]
        outcomes, places = np.full(len(trials), np.nan, OUTCOME), np.flatnonzero(usable)
        if not len(places):
            return outcomes
        trials = trials.take(usable)
        scores, calibration = self.scorer.scores(trials, progress), self.calibration
        weights = calibration.home.stream_weights if calibration else None
        outcomes["raw"][places] = np.average(scores.own, axis=1, weights=weights)
        if calibration:

            def calibrate(rows: Indices) -> None:
                observed = Observations.of(trials, scores, self.sources, rows)
                outcomes["llr"][places[rows]] = calibration(observed)
                outcomes["trust"][places[rows]] = calibration.trust(observed)

            list(
                in_threads(
                    calibrate, np.array_split(np.arange(len(trials)), 1 + len(trials) // TRIALS_AT_ONCE)
                )
            )
        return outcomes

    def against_candidates(
        self,
        enrolled: Sequence[Voice],
        candidates: Sequence[Sequence[Voice]],
        enrol: Indices,
        test: Indices,
        reference: Sequence[Voice],
        progress: Progress,
    ) -> tuple[Outcomes, Trials]:
        """Each test has one voice, or a summed call's two. The trials that come back name the likelier."""
        counts = np.array([len(each) for each in candidates], np.intp)
        first, twice = (np.cumsum(counts) - counts)[test], np.flatnonzero(counts[test] == 2)
        tested = [voice for each in candidates for voice in each]
        both = Trials(enrolled, tested, np.append(enrol, enrol[twice]), np.append(first, first[twice] + 1))
        outcomes = self.outcomes(both, stage(progress, 0, 0.7 if reference else 1))
        if reference:
            progress(0.7, "Scoring against the reference recordings")
            impostors = impostors_of(both, reference, self.scores, are_llrs=bool(self.calibration))
            normalise = impostors.recalibrated if self.calibration else impostors.standardised
            outcomes[self.column] = normalise(outcomes[self.column])
        outcomes, second = np.split(outcomes, [len(enrol)])
        # Either voice may be the speaker, with even odds, so the call's ratio is the mean of the two.
        with np.errstate(invalid="ignore"):
            llrs = np.logaddexp(outcomes["llr"][twice], second["llr"]) - np.log(2)
        likelier = second[self.column] > outcomes[self.column][twice]
        first[twice] += likelier
        outcomes["trust"][twice[likelier]] = second["trust"][likelier]
        outcomes["raw"][twice] = np.maximum(outcomes["raw"][twice], second["raw"])
        outcomes["llr"][twice] = llrs
        for name in ("llr", "raw"):
            outcomes[name] = outcomes[name].round(DECIMALS)
        return outcomes, Trials(enrolled, tested, enrol, first)

    def without_shared_audio(
        self, outcomes: Outcomes, trials: Trials, reader: VoiceReader, reference: Sequence[Voice]
    ) -> tuple[dict[int, str], list[tuple[Voice, Voice]]]:
        """Score again, in place, the trials whose sides share some sound, without it.

        Returns a note for each row that shares any, and every trial's voices as they were scored.
        """
        places = zip(trials.enrol.tolist(), trials.test.tolist(), strict=True)
        sides = [(trials.enrolments[enrol], trials.tests[test]) for enrol, test in places]
        suspects = np.flatnonzero(outcomes[self.column] > SUSPECT_SCORES[self.column]).tolist()
        remove, notes = SharedAudioRemover(reader), {}
        for row, rest in zip(suspects, in_threads(lambda row: remove(*sides[row]), suspects), strict=True):
            if rest is None:
                notes[row] = SAME_AUDIO
            elif rest != sides[row]:
                notes[row], sides[row] = SHARED_AUDIO, rest
        if rows := [row for row, note in notes.items() if note == SHARED_AUDIO]:
            each, enrolled, tested = (
                np.arange(len(rows)),
                [sides[r][0] for r in rows],
                [[sides[r][1]] for r in rows],
            )
            outcomes[rows] = self.against_candidates(enrolled, tested, each, each, reference, silent)[0]
        return notes, sides
