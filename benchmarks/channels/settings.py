"""Cross-validation on background speakers alone: each half is scored by a system fitted without it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from benchmarks.accuracy import SPEECH
from benchmarks.figures import Figure
from engine.evaluation.metrics import eer, min_cllr
from engine.formats.recordings import read_recordings
from engine.progress import silent
from engine.systems.background import named_voices, with_labels
from engine.systems.cache import Cache
from engine.systems.catalogue import recipe_for
from engine.systems.development import choose_folds
from engine.systems.labels import Labeller
from engine.systems.recipe import Trials
from engine.systems.voices import Voice
from hasr.folders import cache_folder

VARIATIONS = ("", "rank=0", "rank=40", "copies=0", "components=512", "relevance=4", "cohort=60")
EXCERPT_POSITIONS = (0.05, 0.25, 0.45, 0.65, 0.85)


def measure(variation: str) -> Iterator[Figure]:
    for each in [variation] if variation else [f"eigenchannel,{v}".rstrip(",") for v in VARIATIONS]:
        results = {name: (eer(*scored), min_cllr(*scored)) for name, scored in cross_validated(each).items()}
        rates = ", ".join(f"{name} {rate:.1%}" for name, (rate, _) in results.items())
        mean = float(np.mean([cost for _, cost in results.values()]))
        yield Figure(f"{each}: mean minCllr", mean, beside=f"EER {rates}")


def cross_validated(variation: str) -> dict[str, tuple[NDArray[np.float64], NDArray[np.bool_]]]:
    """Each list's uncalibrated scores, with the streams averaged, and its answers."""
    system, *settings = variation.split(",")
    recipe = recipe_for(system, dict(each.split("=", 1) for each in settings)).prepared()
    background = read_recordings(SPEECH / "background" / "recordings.csv")
    voices = named_voices(background, recipe.reader(Cache(cache_folder())), silent)
    voices = with_labels(voices, Labeller.fit(voices))
    scores: dict[str, list[float]] = defaultdict(list)
    answers: dict[str, list[bool]] = defaultdict(list)
    for fold in choose_folds(voices, seed=0):
        held_out = [voice for own in fold for voice in own]
        speakers = {voice.speaker for voice in held_out}
        scorer = recipe.fit([voice for voice in voices if voice.speaker not in speakers], 0, silent)
        mic, phone = ([voice for voice in held_out if voice.source == s] for s in ("mic", "phone"))
        short = [replace(v, parts=(v.parts[0].excerpt(10, p),)) for v in phone for p in EXCERPT_POSITIONS]
        for name, tests in {"mic-mic": mic, "mic-phone": phone, "mic-phone10s": short}.items():
            trials = across_sessions(mic, tests)
            scores[name] += scorer.scores(trials, silent).own.mean(axis=1).tolist()
            answers[name] += [
                mic[e].speaker == tests[t].speaker for e, t in zip(trials.enrol, trials.test, strict=True)
            ]
    return {name: (np.array(scores[name]), np.array(answers[name])) for name in scores}


def across_sessions(enrolments: Sequence[Voice], tests: Sequence[Voice]) -> Trials:
    wanted = [[e.sex == t.sex and e.session != t.session for t in tests] for e in enrolments]
    return Trials(enrolments, tests, *np.nonzero(np.array(wanted)))
