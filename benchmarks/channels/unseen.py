"""The mic-mic evaluation list, with its test side through hard channels. Training never meets the first."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from benchmarks.accuracy import evaluation_pairs, list_figures
from benchmarks.figures import Figure
from engine.audio.channels import Condition
from engine.audio.channels.derivation import derive_recordings
from engine.formats.recordings import read_recordings, write_recordings
from engine.recording import Recording
from engine.systems.cache import key_of
from engine.systems.catalogue import load_model
from hasr.cli.progress_bar import progress_bar
from hasr.folders import cache_folder

CHANNELS = {
    "street call": Condition(telephone="voip", noise="traffic", snr=10, speech_seconds=30),
    "hall call": Condition(telephone="cordless", room=0.9, speech_seconds=30),
}


def derived(recordings: Sequence[Recording], condition: Condition) -> dict[Recording, Recording]:
    """Each recording's copy, made once and kept in the cache."""
    folder = cache_folder() / "derived" / key_of(recordings, condition)
    table = folder / "recordings.csv"
    if not table.exists():
        with progress_bar() as progress:
            copies = derive_recordings(recordings, condition, folder, progress=progress)
        write_recordings(table, [replace(copy, path=copy.path.relative_to(folder)) for copy in copies])
    return dict(zip(recordings, read_recordings(table), strict=True))


def measure(model: str) -> Iterator[Figure]:
    pairs = evaluation_pairs("mic-mic")
    for channel, condition in CHANNELS.items():
        copies = derived(list(dict.fromkeys(pair.test for pair in pairs)), condition)
        degraded = [replace(pair, test=copies[pair.test]) for pair in pairs]
        to_beat = None
        for name in ("uws-smm", model or "eigenchannel"):
            eer, _, cllr, min_cllr, _ = list_figures(f"{name} {channel}", load_model(name), degraded, to_beat)
            yield from (eer, cllr, min_cllr)
            to_beat = round(eer.value, 2)
