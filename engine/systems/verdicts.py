"""What a model says about one trial."""

from dataclasses import dataclass

from engine.systems.voices import Voice

SAME_AUDIO = "the same audio is on both sides, so this is no test of recognising a voice"
SHARED_AUDIO = "some audio, such as an announcement, is on both sides and was left out"
FAR = "the audio is unlike all that the model was calibrated on, so the ratio was drawn towards 1"
CALIBRATED_ON = "the audio is from a corpus that helped to calibrate the model, which may flatter it slightly"
FAR_TRUST = 0.8  # a ratio that keeps less of its logarithm than this says so


@dataclass(frozen=True, slots=True)
class Verdict:
    llr: float | None  # natural log; None is no decision, or a model that gives no ratios
    cause: str = ""  # why there is no decision
    shared_speaker: bool = False  # a side is labelled with a speaker that the model was trained on
    enrol_seconds: float = 0  # of speech used
    test_seconds: float = 0
    raw: float | None = None  # the system's own score, before calibration
    notes: tuple[str, ...] = ()  # what a reader must know about this score

    @property
    def score(self) -> float | None:
        """The ratio, or else the raw score."""
        return self.raw if self.llr is None else self.llr


def no_decision(enrolment: Voice, test: Voice) -> str:
    if not (enrolment.cause or test.cause):
        return ""
    return "; ".join(
        f"{side}: {v.cause}" for side, v in [("enrolment", enrolment), ("test", test)] if v.cause
    )


def counted_note(note: str, trials: int) -> str:
    return f"In {trials:,} trial{'' if trials == 1 else 's'}, {note}."
