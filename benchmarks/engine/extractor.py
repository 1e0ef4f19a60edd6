"""CAM++ from samples to vectors, beside sherpa-onnx's extractor. CAMPPLUS_ONNX names the network's file."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

import sherpa_onnx

from benchmarks.engine.material import SPEECH, Material
from benchmarks.figures import Figure, best_seconds
from engine.audio.decoding import read_sound
from engine.features.filterbank import RATE
from engine.features.frames import Floats
from engine.formats.recordings import read_recordings
from engine.parallel import core_count, in_threads
from engine.systems.campplus import campplus_address, checked_campplus
from engine.systems.embedding import embed_pieces
from engine.systems.embedding_network import FilterBank, read_network

SECONDS = 180
REPEATS = 3
FILTER_BANK = FilterBank("3d-speaker")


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

    def extract(samples: Floats) -> Floats:
        bands = FILTER_BANK.extract(samples).values
        return embed_pieces(network, bands, most=len(bands))

    ours = best_seconds(lambda: list(in_threads(extract, sounds)), REPEATS)
    peers = {
        "a recording on each core": best_seconds(lambda: list(in_threads(single, sounds)), REPEATS),
        f"{cores} threads on each recording": best_seconds(lambda: list(map(threaded, sounds)), REPEATS),
    }
    audio = SECONDS * len(sounds)
    yield Figure(
        f"CAM++ vectors, {audio // 60} minutes",
        min(peers.values()) / ours,
        "x",
        at_least=2,
        beside=f"HASR {ours:.3g} s, {audio / ours:.0f} times real time",
    )
    for way, seconds in peers.items():
        yield Figure(f"  against sherpa-onnx, {way}", seconds / ours, "x", beside=f"{seconds:.3g} s")
    heard = sum(FILTER_BANK.extract(samples).seconds for samples in sounds)
    yield Figure("  share of the audio that HASR hears as speech", 100 * heard / audio, "%")
