"""How long work tells its caller where it is. The callback may raise to cancel the work."""

from collections.abc import Callable

Progress = Callable[[float, str], None]  # the fraction done, and what is under way


def silent(fraction: float, message: str) -> None:
    """For callers that show no progress."""


def stage(progress: Progress, start: float, end: float) -> Progress:
    """Map one stage's own 0 to 1 onto its share of the whole."""
    return lambda fraction, message: progress(start + fraction * (end - start), message)
