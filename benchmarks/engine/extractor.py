"""CAM++ from samples to vectors, beside sherpa-onnx's extractor. CAMPPLUS_ONNX names the network's file."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

import sherpa_onnx
import soxr

from benchmarks.engine.material import SPEECH, Material
from benchmarks.figures import Figure, race, speed_up
from engine.audio.decoding import read_sound
from engine.features import frames
from engine.features.filterbank import HOP, RATE
from engine.features.frames import Floats
from engine.features.speech import speech_spans
from engine.formats.recordings import read_recordings
from engine.parallel import core_count, in_threads
from engine.systems.campplus import campplus_address, checked_campplus
from engine.systems.embedding import Campplus, embed_pieces
from engine.systems.embedding_network import read_network

SECONDS = 180
REPEATS = 3
FILTER_BANK = Campplus().bands


def network_file() -> Path:
    path = Path(os.environ.get("CAMPPLUS_ONNX", ""))
    if not path.is_file():
        raise SystemExit(f"CAM++ was not found: save {campplus_address()} and name it in CAMPPLUS_ONNX.")
    return path


def microphone_sounds(count: int) -> list[Floats]:
    """Returns wideband recordings of one length, so that no core waits for another."""
    recordings = [r for r in read_recordings(SPEECH / "evaluation" / "recordings.csv") if r.source == "mic"]
    sounds = []
    for recording in recordings:
        samples = read_sound(recording, RATE).samples
        if len(samples) >= SECONDS * RATE:
            sounds.append(samples[: SECONDS * RATE])
        if len(sounds) == count:
            break
    return sounds


def sherpa_extractor(path: Path, threads: int) -> Callable[[Floats], list[float]]:
    """Returns a function that gives sherpa-onnx's vector for 16 kHz samples."""
    config = sherpa_onnx.SpeakerEmbeddingExtractorConfig(model=str(path), num_threads=threads)
    extractor = sherpa_onnx.SpeakerEmbeddingExtractor(config)

    def extract(samples: Floats) -> list[float]:
        stream = extractor.create_stream()
        stream.accept_waveform(RATE, samples)
        stream.input_finished()
        return extractor.compute(stream)

    return extract


def campplus_figures(material: Material) -> Iterator[Figure]:
    """Both sides start from samples in memory and a loaded network. HASR hears all speech, but no pauses."""
    path, cores = network_file(), core_count()
    network, sounds = checked_campplus(read_network(str(path))), microphone_sounds(2 * cores)
    single, threaded = sherpa_extractor(path, 1), sherpa_extractor(path, cores)

    def speech(samples: Floats) -> Floats:
        spans = speech_spans(soxr.resample(samples, RATE, frames.RATE))
        return FILTER_BANK.extract(samples).within(spans).values

    def extract(samples: Floats) -> Floats:
        bands = speech(samples)
        return embed_pieces(network, bands, most=len(bands))

    peers = {
        "sherpa-onnx with a recording on each core": lambda: list(in_threads(single, sounds)),
        f"sherpa-onnx with {cores} threads on each": lambda: list(map(threaded, sounds)),
    }
    seconds, audio = (
        race({"HASR": lambda: list(in_threads(extract, sounds)), **peers}, REPEATS),
        SECONDS * len(sounds),
    )
    yield speed_up(f"CAM++ vectors, {audio // 60} minutes", seconds, min(peers, key=seconds.__getitem__), 2)
    heard = sum(len(speech(samples)) for samples in sounds) * HOP / RATE
    yield Figure("  share of the audio that HASR hears as speech", 100 * heard / audio, "%")
