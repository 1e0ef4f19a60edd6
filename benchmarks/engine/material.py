"""Real speech and real features for the benchmarks, each made once and only if asked for."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.figures import SHARED
from engine.audio.decoding import read_sound
from engine.features.cepstra import log_energy
from engine.features.frames import RATE, Floats
from engine.features.front_ends import FRONT_ENDS
from engine.formats.recordings import read_recordings
from engine.parallel import in_threads

SPEECH = SHARED / "speech"
FILE_SECONDS = 180
SET3 = FRONT_ENDS["SET3"]


@dataclass
class Material:
    folder: Path

    @cached_property
    def sounds(self) -> list[Floats]:
        """Three hours of the background's telephone speech, in equal pieces."""
        recordings = [
            r for r in read_recordings(SPEECH / "background" / "recordings.csv") if r.source == "phone"
        ]
        samples = np.concatenate(list(in_threads(lambda r: read_sound(r, RATE).samples, recordings[:220])))
        return list(samples[: 3 * 3600 * RATE].reshape(-1, FILE_SECONDS * RATE))

    @cached_property
    def hour(self) -> list[Path]:
        """One hour as 16-bit WAV files."""
        paths = [self.folder / f"hour-{number}.wav" for number in range(3600 // FILE_SECONDS)]
        for path, samples in zip(paths, self.sounds, strict=False):
            soundfile.write(path, samples, RATE, "PCM_16")
        return paths

    @cached_property
    def frames(self) -> Floats:
        """About 1,080,000 normalised frames of 50 values."""

        def features(samples: Floats) -> Floats:
            return SET3.normalise(SET3.vectors(samples, log_energy(samples)))

        return np.concatenate(list(in_threads(features, self.sounds)))
