"""How much speech goes to the wrong speaker, and how fast calls are split."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from benchmarks.calls.assembling import FRAMES_A_SECOND, Call, calls_between, draw_partners, sessions
from benchmarks.figures import Figure, best_seconds
from engine.diarisation.segmentation import Segmenter, llrs_starts
from engine.diarisation.turns import FRONT_END, speaker_changes
from engine.features.frames import HOP, RATE, Features, Floats
from engine.gmm.mixture import Mixture
from engine.parallel import core_count, in_threads
from engine.progress import silent
from engine.recording import Recording
from engine.systems.cache import Cache
from engine.systems.catalogue import load_model
from engine.systems.sides import train_segmenter
from engine.systems.voices import VoiceReader
from hasr.folders import cache_folder

MOST_WRONG = 10  # percent
LONG_SECONDS = 30  # of speech; most background speakers have far too little for a call
SHORT_CALL_SECONDS = 30


def chunks(length: int) -> Segmenter:
    return lambda log_likelihoods: np.arange(0, len(log_likelihoods), length)


LLRS: dict[str, Segmenter] = {"LLRS": llrs_starts}
RIVALS = {"0.5 s chunks": chunks(50), "2 s chunks": chunks(200)}


def speech_of(samples: Floats) -> Features:
    speech = FRONT_END.extract(samples)
    return replace(speech, values=FRONT_END.normalise(speech.values))


def wrong_frames(speaking: NDArray[np.bool_], changes: NDArray[np.float64]) -> tuple[int, int]:
    """Of the frames in which exactly one person speaks, those given to the other, and all. No collar."""
    alone = np.flatnonzero(speaking[0] ^ speaking[1])
    given = np.searchsorted(changes, (alone + 0.5) / FRAMES_A_SECOND) % 2
    agreed = int(np.sum(given == speaking[0, alone]))
    return min(agreed, len(alone) - agreed), len(alone)


def paired(recordings: Sequence[Recording]) -> list[tuple[Recording, Recording]]:
    random = np.random.default_rng(0)
    return [(caller, draw_partners(caller, recordings, 1, random)[0]) for caller in recordings]


def errors(
    ubm: Mixture, recordings: Sequence[Recording], segmenters: Mapping[str, Segmenter]
) -> Iterator[Figure]:
    def split(call: Call) -> dict[str, tuple[int, int]]:
        speech, short = speech_of(call.summed), SHORT_CALL_SECONDS * FRAMES_A_SECOND
        found = {
            name: wrong_frames(call.speaking, speaker_changes(ubm, speech, each))
            for name, each in segmenters.items()
        }
        changes = speaker_changes(ubm, speech_of(call.summed[: short * HOP]))
        return found | {
            f"LLRS, first {SHORT_CALL_SECONDS} s alone": wrong_frames(call.speaking[:, :short], changes)
        }

    pairs, counts = paired(recordings), defaultdict(list)
    for (caller, partner), found in zip(pairs, in_threads(split, calls_between(pairs)), strict=True):
        for name, count in (
            found | ({"LLRS, same sex": found["LLRS"]} if caller.sex == partner.sex else {})
        ).items():
            counts[name].append(count)
    for name, each in counts.items():
        wrong, spoken = np.array(each).T
        shares = 100 * wrong / spoken
        over = np.sum(shares > MOST_WRONG)
        yield Figure(
            f"Speech to the wrong speaker, {recordings[0].source}: {name}",
            100 * wrong.sum() / spoken.sum(),
            "%",
            at_most=MOST_WRONG if name.startswith("LLRS") else None,
            beside=f"median {np.median(shares):.1f}; {over} of {len(shares)} calls over {MOST_WRONG}",
        )


def evaluation() -> Iterator[Figure]:
    ubm = load_model("uws-smm").segmenter
    yield from errors(ubm, sessions("evaluation", "phone"), LLRS | RIVALS)
    yield from errors(ubm, sessions("evaluation", "mic"), LLRS)


def development() -> Iterator[Figure]:
    """The UBM is fitted to the speakers who are in no call."""
    reader = VoiceReader((FRONT_END,), 1, Cache(cache_folder()))
    voices = reader.read_all(sessions("background", "phone"), silent)
    long = [recording for recording, voice in voices.items() if voice.seconds > LONG_SECONDS]
    callers = {recording.speaker for recording in long}
    others = [replace(voice, speaker=r.speaker) for r, voice in voices.items() if r.speaker not in callers]
    yield from errors(train_segmenter(others, 0), long, LLRS | RIVALS)


def speed() -> Iterator[Figure]:
    ubm = load_model("uws-smm").segmenter
    calls = [call.summed for call in calls_between(paired(sessions("evaluation", "phone"))[:20])]
    audio_seconds = sum(map(len, calls)) / RATE
    seconds = best_seconds(
        lambda: list(in_threads(lambda call: speaker_changes(ubm, speech_of(call)), calls))
    )
    beside = f"{len(calls)} calls, {audio_seconds / 60:.0f} minutes, {core_count()} cores"
    yield Figure(
        "Splitting calls, from samples: times real time", audio_seconds / seconds, "x", beside=beside
    )
