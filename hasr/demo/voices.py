"""Synthetic speakers for the demo, from the eSpeak synthesiser inside Praat."""

from pathlib import Path

import numpy as np
import soundfile
import soxr
from parselmouth.praat import call

from engine.audio.channels import Condition, apply_condition
from engine.audio.decoding import Sound
from engine.recording import Pair, Recording

RATE = 16000
SENTENCES_PER_RECORDING = 4
CHANNELS = {
    "mic": Condition(room=0.15, noise="pink", snr=40),
    "phone": Condition(noise="pink", snr=30, telephone="landline"),
}
# The voice on the microphone, then the one on the telephone: an eSpeak voice, and a factor on all its
# frequencies, since eSpeak's own voices share one vocal tract. The impostors run from unlike to very alike.
Voice = tuple[str, float]
TRIALS: list[tuple[Voice, Voice]] = [
    *[((name, 1), (name, 1)) for name in ("Female1", "Female3", "Linda", "Male2", "Male5", "Robert")],
    (("Annie", 1.04), ("Female2", 0.96)),
    (("Female4", 1.08), ("Steph", 0.96)),
    (("Female2", 0.96), ("Linda", 1.06)),
    (("Female5", 1), ("Steph", 1)),
    (("Male4", 1.04), ("Male3", 0.86)),
    (("Male3", 0.88), ("Male6", 1)),
    (("John", 1), ("Michael", 0.94)),
    (("Michael", 0.9), ("Male2", 1)),
    (("Male1", 1), ("Male6", 1.02)),
]
WOMEN = ("Female", "Linda", "Steph", "Annie")

WHEN = [
    "Last Tuesday",
    "After lunch",
    "Early this morning",
    "During the storm",
    "A week ago",
    "Around midnight",
]
WHO = ["my neighbour", "the new teacher", "an old friend", "our bus driver", "the baker", "a young doctor"]
DID = ["carried", "found", "painted", "borrowed", "measured", "photographed", "repaired", "sold"]
WHAT = ["a yellow bicycle", "three wooden chairs", "the garden gate", "a heavy suitcase", "an orange kite"]
WHERE = [
    "behind the station",
    "near the harbour",
    "outside the library",
    "at the village fair",
    "by the river",
]


def synthesise_trials(folder: Path) -> list[Pair]:
    """Write each trial's two recordings into `folder`."""
    random = np.random.default_rng(0)
    pairs = []
    for number, place in enumerate(random.permutation(len(TRIALS)), 1):
        enrol, test = (
            _record(folder / f"{number:02}-{source}.wav", voice, source, random)
            for voice, source in zip(TRIALS[place], CHANNELS, strict=True)
        )
        pairs.append(Pair((enrol,), test))
    return pairs


def _record(path: Path, voice: Voice, source: str, random: np.random.Generator) -> Recording:
    sound = apply_condition(_speak(voice, random), CHANNELS[source], int(random.integers(2**32)))
    soundfile.write(path, sound.samples, sound.rate, "PCM_16")
    name, factor = voice
    speaker, sex = f"eSpeak {name} at {factor:.0%}", "f" if name.startswith(WOMEN) else "m"
    return Recording(path.stem, path, speaker=speaker, sex=sex, session=path.stem, source=source)


def _speak(voice: Voice, random: np.random.Generator) -> Sound:
    text = " ".join(
        " ".join(random.choice(words) for words in (WHEN, WHO, DID, WHAT, WHERE)) + "."
        for _ in range(SENTENCES_PER_RECORDING)
    )
    # Nobody sounds quite the same on two days.
    pitch, pitch_range, words_per_minute = random.uniform([0.92, 0.8, 145], [1.08, 1.2, 170]).tolist()
    name, factor = voice
    synthesiser = call("Create SpeechSynthesizer", "English (Great Britain)", name)
    call(synthesiser, "Speech output settings", RATE, 0.01, pitch, pitch_range, words_per_minute, "IPA")
    (speech,) = call(synthesiser, "To Sound", text, False)
    return Sound(soxr.resample(0.5 * speech.values[0], RATE * factor, RATE).astype(np.float32), RATE)
