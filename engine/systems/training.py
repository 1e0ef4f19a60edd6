"""From background recordings to a calibrated model."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from engine.audio.channels.scenes import Sounds
from engine.errors import InputError
from engine.evaluation.metrics import eer, min_dcf_threshold
from engine.parallel import core_count
from engine.progress import Progress, stage
from engine.recording import Recording
from engine.systems.background import describe_background, named_voices, with_labels
from engine.systems.cache import Cache
from engine.systems.calibration_fitting import fit_calibration, held_out_check
from engine.systems.development import (
    LEAST_SPEAKERS,
    Development,
    Speakers,
    as_takes,
    choose_folds,
    returning_speakers,
    session_count,
)
from engine.systems.development_trials import Meeting, TrialMaker
from engine.systems.home_calibration import learnable_pairs
from engine.systems.labels import Labeller
from engine.systems.model import Model
from engine.systems.provenance import Provenance, stretches
from engine.systems.recipe import Recipe, Scorer
from engine.systems.sides import train_segmenter
from engine.systems.starters import SMALL_BACKGROUND, STARTERS
from engine.systems.voices import Voice

CHANCE_EER = 0.45
# How much each kind of trial weighs in calibration: of the whole background, and of each other corpus.
BACKGROUND_SHARES = {Meeting.AS_RECORDED: 0.3, Meeting.IN_ONE_SCENE: 0.25, Meeting.APART: 0.08}
CORPUS_SHARES = {Meeting.AS_RECORDED: 0.07, Meeting.IN_ONE_SCENE: 0.025, Meeting.APART: 0.02}
MOST_SCENES_A_SPEAKER = 10
CORPUS_SCENES = 0.1  # of the background's number
SESSIONS_GUESSED = (
    "The background does not name every session, so files with different words were taken as different "
    "sessions. If they were recorded together, the model leans towards “different”."
)
CALIBRATION_FAILED = (
    "Its calibration failed on held-out speakers ({}), so it gives raw scores and no decisions."
)
FEW_SPEAKERS = "Its settings kept it from adapting the starter, which is probably the stronger model."
SOURCES_UNPAIRED = (
    "For some pairs of sources the background has no speaker recorded through both, so trials across them "
    "are calibrated like the rest and may lean towards “different”."
)


def develop(
    scorer: Scorer,
    speakers: Speakers,
    maker: TrialMaker,
    scenes: float,
    shares: dict[Meeting, float],
    progress: Progress,
) -> Development:
    """Score speakers whom the scorer never met. Scenes come in pairs, with one cast for both."""
    made = maker.make(speakers, math.ceil(scenes / 2), stage(progress, 0, 0.6))
    scores = scorer.scores(made.trials, stage(progress, 0.6, 1))
    return Development.sampled(made, scores, maker.labeller.source.classes.tolist(), shares)


def cross_fit(
    recipe: Recipe, voices: Sequence[Voice], folds: Sequence[Speakers], maker: TrialMaker, progress: Progress
) -> list[Development]:
    """Each fold's trials, scored by a system that was fitted without its speakers."""
    shares = {meeting: share / len(folds) for meeting, share in BACKGROUND_SHARES.items()}
    # A few speakers have little more to show in further scenes.
    scenes = min(recipe.scenes, MOST_SCENES_A_SPEAKER * sum(map(len, folds))) / len(folds)
    scored = []
    for number, held_out in enumerate(folds):
        share = stage(progress, number / len(folds), (number + 1) / len(folds))
        names = {own[0].speaker for own in held_out}
        scorer = recipe.fit([v for v in voices if v.speaker not in names], maker.seed, stage(share, 0, 0.4))
        scored.append(develop(scorer, held_out, maker, scenes, shares, stage(share, 0.4, 1)))
    recorded = Development.joined(scored).as_recorded
    if min(eer(stream, recorded.is_same) for stream in recorded.trials.own.T) > CHANCE_EER:
        raise InputError("the system cannot tell this background's speakers apart: check its speaker column")
    return scored


def corpus_speakers(corpus: Sequence[Recording], maker: TrialMaker, progress: Progress) -> Speakers:
    """Its speakers with several sessions or, failing that, with several files from one sitting."""
    voices = with_labels(named_voices(corpus, maker.reader, progress), maker.labeller)
    for candidates in (voices, as_takes(voices)):
        if len(speakers := returning_speakers(candidates, maker.seed)) >= LEAST_SPEAKERS:
            return speakers
    raise InputError(f"a corpus to calibrate on needs at least {LEAST_SPEAKERS} speakers with two files each")


@dataclass(frozen=True)
class Corpus:
    """Another kind of speech, which only calibration learns from."""

    speakers: Speakers
    trials: Development


@dataclass(frozen=True)
class Training:
    """A fitted system with its scored development trials: all that a model needs but its calibration."""

    uncalibrated: Model
    held_out: list[Speakers]
    folds: list[Development]
    corpora: list[Corpus]

    def model(self) -> Model:
        """Calibrated only if the calibration holds on speakers that it did not learn from."""
        model, recorded = self.uncalibrated, Development.joined(self.folds).as_recorded
        source_count, sessions = len(model.labeller.source.classes), sum(map(session_count, self.held_out))
        check = held_out_check(self.folds, source_count, sessions)
        files = {v.parts[0].content[0] for corpus in self.corpora for own in corpus.speakers for v in own}
        notes = model.provenance.notes | {
            "Calibration": f"{self} On held-out speakers of the background: {check}."
        }
        model = replace(
            model, provenance=replace(model.provenance, notes=notes, calibration_files=sorted(files))
        )
        if not check.passed:
            return model.with_caveat(CALIBRATION_FAILED.format(check))
        others = [corpus.trials for corpus in self.corpora]
        calibration = fit_calibration(self.folds, others, source_count, sessions)
        least_cost = float(min_dcf_threshold(calibration(recorded.trials), recorded.is_same))
        model = replace(model, calibration=calibration, thresholds={"default": 0.0, "min-dcf": least_cost})
        if model.system in STARTERS and len(model.provenance.speakers) < SMALL_BACKGROUND:
            model = model.with_caveat(FEW_SPEAKERS)
        paired = learnable_pairs(recorded.trials, recorded.is_same, source_count).all()
        return model if paired else model.with_caveat(SOURCES_UNPAIRED)

    def __str__(self) -> str:
        text = (
            "Logistic regression on the score, each side's duration and the pair of sources, then small "
            "networks that allow for what else the sides share and for how far each lies from the "
            f"background. Its trials are whole and cut recordings of {sum(map(len, self.held_out))} "
            f"background speakers in {sum(map(session_count, self.held_out))} sessions, scored in "
            f"{len(self.folds)} folds by systems fitted without them"
        )
        if self.corpora:
            text += f", and of {sum(len(corpus.speakers) for corpus in self.corpora)} speakers from elsewhere"
        casts = sum(each.cast.max() for each in [*self.folds, *(corpus.trials for corpus in self.corpora)])
        return f"{text}, as recorded and in {2 * casts} simulated scenes."


def fit_system(
    system: str,
    recipe: Recipe,
    background: Sequence[Recording],
    corpora: Sequence[Sequence[Recording]],
    sounds: Sounds,
    seed: int,
    cache: Cache,
    progress: Progress,
) -> Training:
    started, reader = time.perf_counter(), recipe.reader(cache)
    voices = named_voices(background, reader, stage(progress, 0, 0.15))
    labeller = Labeller.fit(voices)
    # Without other corpora, simulation alone must stand for other languages, words and ages.
    voices, maker = (
        with_labels(voices, labeller),
        TrialMaker(reader, labeller, seed, sounds, 0.25 if corpora else 0.7),
    )
    held_out = choose_folds(voices, seed)
    visitors = [corpus_speakers(corpus, maker, stage(progress, 0.15, 0.15)) for corpus in corpora]
    folds = cross_fit(recipe, voices, held_out, maker, stage(progress, 0.15, 0.8))
    scorer = recipe.fit(voices, seed, stage(progress, 0.8, 0.95))
    scenes, last = CORPUS_SCENES * recipe.scenes, stage(progress, 0.95, 0.95)
    others = [Corpus(each, develop(scorer, each, maker, scenes, CORPUS_SHARES, last)) for each in visitors]
    segmenter = train_segmenter(voices, seed)
    progress(0.95, "Calibrating")
    provenance = Provenance(
        speakers=sorted({recording.speaker for recording in background} - {""}),
        audio=list(dict.fromkeys(s for voice in voices for s in stretches(voice.parts[0].recording))),
        seed=seed,
        notes={
            "Training data": describe_background(voices, left_out=len(set(background)) - len(voices)),
            "Training time": f"{time.perf_counter() - started:.0f} s on {core_count()} cores.",
        },
        caveat="" if all(voice.session for voice in voices) else SESSIONS_GUESSED,
    )
    model = Model(system, recipe, scorer, labeller, segmenter, None, {}, provenance)
    return Training(model, held_out, folds, others)
