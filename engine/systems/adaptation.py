"""Adapting a starter to a background that is too small to train a model of its own."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.progress import Progress, stage
from engine.recording import Recording
from engine.systems.background import describe_background, named_voices, with_labels
from engine.systems.cache import Cache
from engine.systems.calibration import Calibration
from engine.systems.calibration_fitting import Check, fit_adjustment
from engine.systems.development import LEAST_SPEAKERS, Development, enough_returning_speakers
from engine.systems.development_trials import Meeting, TrialMaker
from engine.systems.model import Model
from engine.systems.provenance import stretches
from engine.systems.recipe import SETTINGS_OF_USE, Recipe
from engine.systems.regions import Region
from engine.systems.training import SESSIONS_GUESSED, develop

ADJUSTED_SHARE = 0.95  # of the background's sides, inside the region where the adjustment holds in full
LEAST_GAIN = 0.02  # in held-out Cllr; less than this is chance


def adapt_model(
    starter: Model,
    wanted: Recipe,
    background: Sequence[Recording],
    seed: int,
    cache: Cache,
    progress: Progress,
) -> Model:
    """The starter with its ratios adjusted near the background, if that helps on held-out speakers."""
    starter = replace(
        starter, recipe=starter.recipe.overridden({n: getattr(wanted, n) for n in SETTINGS_OF_USE})
    )
    assert starter.calibration
    reader = starter.recipe.reader(cache)
    voices = with_labels(named_voices(background, reader, stage(progress, 0, 0.5)), starter.labeller)
    # The starter's scores on its own training audio say nothing about new voices.
    speakers = [
        own
        for own in enough_returning_speakers(voices, seed)
        if not any(starter.trained_on(voice.parts[0].recording) for voice in own)
    ]
    calibration = starter.calibration
    outcome = "It was trained on this audio already, so it is unchanged."
    if len(speakers) >= LEAST_SPEAKERS:
        maker, shares = TrialMaker(reader, starter.labeller, seed), {Meeting.AS_RECORDED: 0.5}
        halves = [
            develop(
                starter.scorer,
                speakers[half::2],
                maker,
                0,
                shares,
                stage(progress, 0.5 + half / 4, 0.75 + half / 4),
            )
            for half in (0, 1)
        ]
        calibration, outcome = adjusted(calibration, halves, len(speakers))

    own = starter.provenance
    verdict = "The background was too small to train a model of its own, so this is the starter, "
    verdict += "adjusted to it." if calibration.adjustment else "unchanged."
    text = (
        f"The {starter.system} starter was kept, since this background is too small to replace it: "
        f"{describe_background(voices, left_out=len(set(background)) - len(voices))} {outcome}"
    )
    provenance = replace(
        own,
        speakers=sorted({*own.speakers, *(recording.speaker for recording in background)} - {""}),
        audio=[*own.audio, *(s for voice in voices for s in stretches(voice.parts[0].recording))],
        seed=seed,
        notes={name: note for name, note in own.notes.items() if name != "Training time"}
        | {"Adaptation": text},
        caveat=f"{verdict} {own.caveat}",
    )
    model = replace(starter, calibration=calibration, provenance=provenance)
    guessed = calibration.adjustment and not all(voice.session for voice in voices)
    return model.with_caveat(SESSIONS_GUESSED) if guessed else model


def adjusted(
    calibration: Calibration, halves: Sequence[Development], speakers: int
) -> tuple[Calibration, str]:
    """The calibration to use, and a sentence on why."""
    llrs, whole = [calibration(half.trials) for half in halves], Development.joined(halves)
    crossed = [fit_adjustment(llrs[1 - i], halves[1 - i], speakers // 2)(llrs[i], np.ones(1)) for i in (0, 1)]
    before, after = (Check.of(np.concatenate(each), whole) for each in (llrs, crossed))
    costs = f"Cllr on held-out speakers: {before.cllr:.2f} without adjustment, and {after.cllr:.2f} with it."
    if after.cllr > before.cllr - LEAST_GAIN:
        return calibration, f"Adjusting its ratios did not help, so it is unchanged. {costs}"
    adjustment = fit_adjustment(np.concatenate(llrs), whole, speakers)
    region = Region.fit(whole.trials.traits, whole.trials.seconds, ADJUSTED_SHARE)
    outcome = f"Its ratios are adjusted on speech like this. {costs}"
    return replace(calibration, adjustment=adjustment, adjusted=region), outcome
