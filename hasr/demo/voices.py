"""Synthetic speakers for the demo, from the eSpeak synthesiser inside Praat."""

from pathlib import Path

import numpy as np
import soundfile
from parselmouth.praat import call

from engine.audio.channels import Condition, apply_condition
from engine.audio.decoding import Sound
from engine.recording import Pair, Recording

RATE = 16000
SENTENCES_PER_RECORDING = 5
CHANNELS = {
    "mic": Condition(room=0.15, noise="pink", snr=40),
    "phone": Condition(noise="pink", snr=30, telephone="landline"),
}
# The voice on the microphone, then the one on the telephone. No voice is enrolled twice.
TRIALS = [
    *[(voice, voice) for voice in ("Female1", "Female3", "Linda", "Male2", "Male5", "Robert")],
    ("Female2", "Female4"),
    ("Female4", "Female1"),
    ("Female5", "Steph"),
    ("Annie", "Linda"),
    ("Male1", "Male3"),
    ("Male3", "Male6"),
    ("Male4", "John"),
    ("Male6", "Male2"),
    ("Michael", "Male7"),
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


def _record(path: Path, voice: str, source: str, random: np.random.Generator) -> Recording:
    sound = apply_condition(_speak(voice, random), CHANNELS[source], int(random.integers(2**32)))
    soundfile.write(path, sound.samples, sound.rate, "PCM_16")
    sex = "f" if voice.startswith(WOMEN) else "m"
    return Recording(path.stem, path, speaker=f"eSpeak {voice}", sex=sex, session=path.stem, source=source)


def _speak(voice: str, random: np.random.Generator) -> Sound:
    text = " ".join(
        " ".join(random.choice(words) for words in (WHEN, WHO, DID, WHAT, WHERE)) + "."
        for _ in range(SENTENCES_PER_RECORDING)
    )
    # Nobody sounds quite the same on two days.
    pitch, pitch_range, words_per_minute = random.uniform([0.92, 0.8, 145], [1.08, 1.2, 170]).tolist()
    synthesiser = call("Create SpeechSynthesizer", "English (Great Britain)", voice)
    call(synthesiser, "Speech output settings", RATE, 0.01, pitch, pitch_range, words_per_minute, "IPA")
    speech = call(synthesiser, "To Sound", text, False)
    return Sound((0.5 * speech.values[0]).astype(np.float32), RATE)
