"""The parts of a system description that are the same for every system."""

from collections.abc import Mapping

import numpy as np

from engine.systems.calibration import Calibration
from engine.systems.recipe import Recipe
from engine.systems.reference import MOST_REFERENCES


def describe_use(
    recipe: Recipe, calibration: Calibration | None, thresholds: Mapping[str, float], references: int
) -> dict[str, str]:
    """Headings and sentences on how the system's scores become decisions."""
    description = {}
    if recipe.speech_only:
        description["Speech detection"] = (
            "A small trained network leaves out music, noise and pauses before the front end's own detector."
        )
    if calibration and len(weights := calibration.home.stream_weights) > 1:
        shares = ", ".join(f"{weight:.2f}" for weight in weights / np.abs(weights).sum())
        description["Fusion"] = f"A weighted sum, with weights {shares} learned on the calibration trials."
    summed = {"enrolment": recipe.summed_enrol, "test": recipe.summed_test}
    if sides := [side for side, is_summed in summed.items() if is_summed]:
        description["Segmentation and clustering"] = (
            f"Each {' and '.join(sides)} call is split in two by LLRS segmentation and "
            "differential-score clustering. Enrolment keeps the speaker common to its calls; "
            "a test keeps the higher raw score, and the mean of its two likelihood ratios."
        )
    if references:
        among = f"{references:,}" if references <= MOST_REFERENCES else f"{MOST_REFERENCES} of {references:,}"
        description["Reference recordings"] = (
            f"Each score is normalised by both sides' scores against {among} unlabelled recordings, so it "
            "does not depend on its own pair alone."
        )
    decision = "None: the scores are raw, and are not likelihood ratios."
    if calibration:
        decision = (
            f"“Same” from a log likelihood ratio of 0, or of {thresholds['min-dcf']:.2f} for the least "
            "SRE08 cost on the calibration trials."
        )
    description["Decision"] = f"{decision} No score with under {recipe.least_speech:g} s of speech on a side."
    return description


def describe_threshold(threshold: float | None) -> str:
    return "None: the scores are raw." if threshold is None else f"A log likelihood ratio of {threshold:.2f}."
