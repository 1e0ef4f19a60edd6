"""Answers and evidence in plain words."""

import math

from hasr.listening.models import Group, Response

LN_10 = math.log(10)
# The likelihood ratio at which each wording begins. Forensic reports word strength, never probability.
STRENGTHS = (
    (10_000, "very strong"),
    (1000, "strong"),
    (100, "moderately strong"),
    (10, "moderate"),
    (2, "weak"),
)
LARGEST_RATIO_TOLD = 1_000_000


def describe_decision(same: bool) -> str:
    return "the same speaker" if same else "different speakers"


def describe_answer(response: Response, scale: str) -> str:
    if scale == Group.Scale.LLR:
        return f"{describe_decision(response.said_same)}, log₁₀ LR {response.score / LN_10:+.3g}"
    return f"{describe_decision(response.said_same)}, confidence {abs(response.score) + 0.5:.0f} of 5"


def describe_evidence(llr: float | None) -> tuple[str, str]:
    """A headline, and the sentence that explains it."""
    if llr is None:
        return "The machine gives no opinion on this pair.", "Rely on what you hear."
    ratio = math.exp(min(abs(llr), math.log(2 * LARGEST_RATIO_TOLD)))
    strength = next((words for least, words in STRENGTHS if ratio >= least), None)
    if not strength:
        return (
            "The machine finds no real support either way.",
            "What it measures is about as likely from one speaker as from two.",
        )
    times = (
        f"over {LARGEST_RATIO_TOLD:,}"
        if ratio > LARGEST_RATIO_TOLD
        else f"about {float(f'{ratio:.2g}'):,.0f}"
    )
    favoured, other = ("one speaker", "two") if llr > 0 else ("two speakers", "one")
    return (
        f"The machine finds {strength} support for {describe_decision(llr > 0)}.",
        f"What it measures is {times} times as likely from {favoured} as from {other}. It can be wrong.",
    )


def clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}:{rest:02}"
