"""A condition, and sound passed through it in the order that a real call would meet each part."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import soxr

from engine.audio.channels import effects
from engine.audio.decoding import Sound
from engine.audio.quality import FRAME_SECONDS, find_speech
from engine.errors import InputError
from engine.features.frames import Floats

TELEPHONE_RATE = 8000
LINE_LEVEL = 10 ** (-26 / 20)  # the speech level at which telephone codecs are specified
HANDSET_RIPPLE_DB = 3
PEAK = 0.99


class Telephone(NamedTuple):
    summary: str
    band: tuple[float, float]  # Hz
    container: str
    codec: str
    compression: float | None = None


class Noise(NamedTuple):
    summary: str
    slope: float
    swell_db: float = 0


TELEPHONES = {
    "landline": Telephone("300-3400 Hz, G.711 mu-law", (300, 3400), "WAV", "ULAW"),
    "mobile": Telephone("200-3400 Hz, GSM 06.10", (200, 3400), "WAV", "GSM610"),
    "cordless": Telephone("300-3400 Hz, G.721 ADPCM", (300, 3400), "WAV", "G721_32"),
    "voip": Telephone("100-3800 Hz, Opus at about 8 kbit/s", (100, 3800), "OGG", "OPUS", 0.99),
}
NOISES = {
    "white": Noise("steady hiss", 0),
    "pink": Noise("steady, like a fan", 1),
    "traffic": Noise("low, rising and falling", 2, swell_db=5),
}
# field: (what users call it, least, most)
RANGES = {
    "speed": ("the speed", 0.5, 2),
    "room": ("the reverberation time in seconds", 0.05, 5),
    "snr": ("the signal-to-noise ratio in dB", -20, 80),
    "microphone": ("the microphone's unevenness in dB", 0, 20),
    "speech_seconds": ("the seconds of speech to keep", 0.1, 14400),
}


@dataclass(frozen=True)
class Condition:
    """Parts that are left empty are skipped. The seed picks the particular room, handset and noise."""

    telephone: str = ""  # one of TELEPHONES
    noise: str = ""  # one of NOISES
    snr: float = 15  # dB of speech over the noise, before any telephone
    room: float | None = None  # seconds for the sound to fall by 60 dB
    speech_seconds: float | None = None  # keep the start, up to this much speech
    microphone: float | None = None  # the deviation, in dB, of a random frequency response
    speed: float | None = None  # above 1 is faster and higher, and sounds like someone else

    def __post_init__(self) -> None:
        for kind, chosen, known in ("telephone", self.telephone, TELEPHONES), ("noise", self.noise, NOISES):
            if chosen and chosen not in known:
                raise InputError(f"there is no {kind} called {chosen!r}; choose from {', '.join(known)}")
        for field, (meaning, least, most) in RANGES.items():
            if (value := getattr(self, field)) is not None and not least <= value <= most:
                raise InputError(f"{meaning} must be from {least:g} to {most:g}, not {value:g}")

    def __str__(self) -> str:
        """Empty when the condition changes nothing."""
        parts = [
            self.speech_seconds and f"{self.speech_seconds:g} s of speech",
            self.speed and f"speed {self.speed:g}",
            self.room and f"room {self.room:g} s",
            self.noise and f"{self.noise} noise at {self.snr:g} dB",
            self.microphone and f"microphone {self.microphone:g} dB",
            self.telephone and f"{self.telephone} telephone",
        ]
        return ", ".join(part for part in parts if part)


def apply_condition(sound: Sound, condition: Condition, seed: int = 0) -> Sound:
    """The sound as it would have been recorded. A telephone gives 8 kHz; all else keeps the rate."""
    # A stream for each part, so that adding noise to a condition leaves its room and handset as they were.
    room, noise, microphone, handset = np.random.default_rng(seed).spawn(4)
    if condition.speech_seconds:
        sound = first_speech(sound, condition.speech_seconds)
    samples, rate = sound.samples, sound.rate
    if condition.speed:
        samples = soxr.resample(samples, rate * condition.speed, rate)
    if not len(samples):
        return Sound(samples, TELEPHONE_RATE if condition.telephone else rate)
    if condition.room:
        samples = effects.convolved(samples, effects.room_response(condition.room, rate, room))
    if condition.noise:
        kind, level = NOISES[condition.noise], speech_level(Sound(samples, rate))
        added = effects.noise(len(samples), rate, kind.slope, kind.swell_db, noise)
        samples = samples + level * 10 ** (-condition.snr / 20) * added
    if condition.microphone:
        samples = effects.through_microphone(Sound(samples, rate), condition.microphone, None, microphone)
    if condition.telephone:
        return through_telephone(Sound(samples, rate), TELEPHONES[condition.telephone], handset)
    return Sound(unclipped(samples), rate)


def through_telephone(sound: Sound, telephone: Telephone, random: np.random.Generator) -> Sound:
    narrow = Sound(soxr.resample(sound.samples, sound.rate, TELEPHONE_RATE), TELEPHONE_RATE)
    samples = effects.through_microphone(narrow, HANDSET_RIPPLE_DB, telephone.band, random)
    if level := speech_level(Sound(samples, TELEPHONE_RATE)):
        samples = unclipped(samples * (LINE_LEVEL / level))
    line = Sound(samples, TELEPHONE_RATE)
    coded = effects.through_codec(line, telephone.container, telephone.codec, telephone.compression)
    return Sound(coded, TELEPHONE_RATE)


def first_speech(sound: Sound, seconds: float) -> Sound:
    """From the first speech until `seconds` of it have passed, pauses kept. Less if there is less."""
    frames, _, speech = find_speech(sound)
    kept = np.flatnonzero(speech)[: round(seconds / FRAME_SECONDS)]
    if not len(kept):
        return Sound(sound.samples[: round(seconds * sound.rate)], sound.rate)
    return Sound(frames[kept[0] : kept[-1] + 1].ravel(), sound.rate)


def speech_level(sound: Sound) -> float:
    """Root mean square while someone speaks, so that pauses do not change a signal-to-noise ratio."""
    _, power, speech = find_speech(sound)
    return float(np.sqrt(power[speech].mean() if speech.any() else np.square(sound.samples).mean()))


def unclipped(samples: Floats) -> Floats:
    peak = float(np.abs(samples).max())
    return samples * (PEAK / peak) if peak > 1 else samples
