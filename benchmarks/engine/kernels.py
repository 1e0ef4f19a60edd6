"""The front end's inner loops: cepstra and speech detection."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks.engine import kaldi
from benchmarks.engine.material import SET3, Material
from benchmarks.figures import Figure, best_seconds, race, speed_up
from engine.audio.decoding import read_sound
from engine.features.cepstra import log_energy
from engine.features.frames import RATE, Floats
from engine.features.front_ends import FRONT_ENDS, Cepstral
from engine.features.speech import speech_spans
from engine.features.survey import Survey
from engine.parallel import in_threads
from engine.recording import Recording

REPEATS = 7


def cepstra_figures(material: Material) -> Iterator[Figure]:
    """Both sides read WAV files and make 19 cepstra, energy, deltas and double deltas."""
    kaldi.require()
    front_end = replace(SET3, scale="mel", double_deltas=19, energy=True, delta_energy=True)

    def extract(path: Path) -> int:
        samples = read_sound(Recording("", path), RATE).samples
        return len(front_end.vectors(samples, log_energy(samples)))

    kaldi.write_lists(material.folder, "hour", [f"{path.stem} {path.name}" for path in material.hour])
    script = f"{kaldi.MFCC} scp:hour.$CORE ark:- | add-deltas ark:- ark:/dev/null"
    contenders: dict[str, Callable[[], object]] = {
        "HASR": lambda: list(in_threads(extract, material.hour)),
        "Kaldi": partial(kaldi.run, material.folder, script),
    }
    yield speed_up("Cepstra and deltas, 1 h, against Kaldi", race(contenders, REPEATS), "Kaldi", 2)


def detection_figures(material: Material) -> Iterator[Figure]:
    def detect(front_end: Cepstral, samples: Floats) -> object:
        return front_end.detect(samples, log_energy(samples))

    works: dict[str, Callable[[Floats], object]] = {
        f"Speech detection, {FRONT_ENDS[name].detector}": partial(detect, FRONT_ENDS[name])
        for name in ("SET1", "SET3", "CST")
    }
    works["Speech detection, trained"] = speech_spans
    works["Profiles of sex and source"] = Survey().extract
    hour = material.sounds[: len(material.hour)]
    for name, work in works.items():
        seconds = best_seconds(lambda work=work: list(in_threads(work, hour)))  # type: ignore[misc]
        yield Figure(f"{name}, 1 h", seconds, "s", beside=f"{3600 / seconds:,.0f} times real time")
