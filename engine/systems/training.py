"""From background recordings to a calibrated model."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from engine.errors import InputError
from engine.evaluation.metrics import eer, min_dcf_threshold
from engine.parallel import core_count
from engine.progress import Progress, stage
from engine.recording import Recording
from engine.systems.cache import Cache
from engine.systems.calibration import fit_calibration, learnable_pairs
from engine.systems.development import FOLDS, cross_fit
from engine.systems.labels import Labeller
from engine.systems.model import Model
from engine.systems.provenance import Provenance, stretches
from engine.systems.recipe import Recipe
from engine.systems.sides import train_segmenter
from engine.systems.voices import Voice, VoiceReader

CHANCE_EER = 0.45
SESSIONS_GUESSED = (
    "The background does not name every session, so files with different words were taken as different "
    "sessions. If they were recorded together, the model leans towards “different”."
)
SOURCES_UNPAIRED = (
    "For some pairs of sources the background has no speaker recorded through both, so trials across them "
    "are calibrated like the rest and may lean towards “different”."
)


def background_voices(
    background: Sequence[Recording], reader: VoiceReader, progress: Progress
) -> tuple[list[Voice], Labeller]:
    """The recordings that hold speech, once each and in an order that the table's does not affect."""
    if not any(recording.speaker for recording in background):
        raise InputError(
            "training needs to know who speaks in the background recordings: add a speaker column"
        )
    voices = {
        # An unnamed speaker counts as someone new.
        voice.parts: replace(
            voice,
            speaker=recording.speaker or recording.origin or voice.parts[0].content[0],
            session=recording.session,
        )
        for recording, voice in reader.read_all(background, progress).items()
        if not voice.cause
    }
    if not voices:
        raise InputError("none of the background recordings holds enough speech")
    ordered = sorted(voices.values(), key=lambda voice: (voice.speaker, repr(voice.parts)))
    labeller = Labeller.fit(ordered)
    labelled = [labeller.labelled(voice) for voice in ordered]
    votes: dict[str, Counter[str]] = {voice.speaker: Counter() for voice in labelled}
    for voice in labelled:
        votes[voice.speaker][voice.sex] += 1
    return [replace(voice, sex=votes[voice.speaker].most_common(1)[0][0]) for voice in labelled], labeller


def fit_model(
    system: str, recipe: Recipe, background: Sequence[Recording], seed: int, cache: Cache, progress: Progress
) -> Model:
    started = time.perf_counter()
    reader = VoiceReader(recipe.front_ends(), recipe.least_speech, cache)
    voices, labeller = background_voices(background, reader, stage(progress, 0, 0.25))
    sources = labeller.source.classes.tolist()
    development = cross_fit(recipe, voices, reader, sources, seed, stage(progress, 0.25, 0.8))
    scores, circumstances, is_same = development.scores, development.circumstances, development.is_same
    if min(eer(stream, is_same) for stream in scores.T) > CHANCE_EER:
        raise InputError("the system cannot tell this background's speakers apart: check its speaker column")
    calibration = fit_calibration(scores, circumstances, is_same, len(sources), development.sessions)
    llrs = calibration(scores, circumstances)
    scorer = recipe.fit(voices, seed, stage(progress, 0.8, 1))

    notes = {
        "Training data": describe_background(voices, left_out=len(set(background)) - len(voices)),
        "Calibration": (
            "Logistic regression on the score, each side's duration and the pair of sources. "
            f"Its {is_same.sum():,} same- and {(~is_same).sum():,} different-speaker trials are whole and "
            f"cut recordings of {development.speakers} background speakers in {development.sessions} "
            f"sessions, scored in {FOLDS} folds by systems fitted without them "
            f"(EER {eer(llrs, is_same):.1%})."
        ),
        "Training time": f"{time.perf_counter() - started:.0f} s on {core_count()} cores.",
    }
    caveats = [] if all(voice.session for voice in voices) else [SESSIONS_GUESSED]
    caveats += [] if learnable_pairs(circumstances, is_same, len(sources)).all() else [SOURCES_UNPAIRED]
    provenance = Provenance(
        speakers=sorted({recording.speaker for recording in background} - {""}),
        audio=list(dict.fromkeys(s for voice in voices for s in stretches(voice.parts[0].recording))),
        seed=seed,
        notes=notes,
        caveat=" ".join(caveats),
    )
    thresholds = {"default": 0.0, "min-dcf": float(min_dcf_threshold(llrs, is_same))}
    segmenter = train_segmenter(voices, seed)
    return Model(system, recipe, scorer, labeller, segmenter, calibration, thresholds, provenance)


def describe_background(voices: Sequence[Voice], left_out: int) -> str:
    sexes = Counter(sex for _, sex in {(voice.speaker, voice.sex) for voice in voices})
    sources = Counter(voice.source for voice in voices)
    text = f"{len(voices):,} recordings of {sexes.total():,} speakers"
    text += f" ({sexes['f']} female, {sexes['m']} male)" if "" not in sexes else " (sexes pooled)"
    text += f", with {sum(voice.seconds for voice in voices) / 60:,.0f} minutes of detected speech."
    if "" not in sources:
        text += f" Sources: {', '.join(f'{name} ({count})' for name, count in sorted(sources.items()))}."
    return text + f" Left out as repeats or without enough speech: {left_out}." * bool(left_out)
