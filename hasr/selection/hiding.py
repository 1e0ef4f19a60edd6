"""Exporting a set hidden in a longer list, as NIST hid HASR's trials in its automatic evaluation."""

import io
import math
import secrets
import string
import zipfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO

import numpy as np
import soundfile
from django.db import transaction

from engine import recording as engine
from engine.audio.decoding import read_sound
from engine.errors import InputError
from engine.evaluation.selection.decoys import decoy_pairs
from engine.evaluation.selection.pool import Pairs
from engine.formats.recordings import write_recordings
from engine.formats.trials import TrialList
from engine.formats.writing import write_trials
from engine.parallel import in_threads
from engine.progress import Progress
from engine.systems.cache import replacing
from hasr.accounts.models import User
from hasr.corpus.models import Recording
from hasr.jobs.attempt import Attempt
from hasr.jobs.queue import enqueue
from hasr.selection.models import HiddenList
from hasr.selection.pools import pool_of
from hasr.trials.models import TrialSet, with_recordings

MAX_HIDDEN_LIST = 1_000_000
MAX_HIDDEN_SET = 2000
ALIAS_LETTERS = 10

Side = tuple[Recording, ...]


@transaction.atomic
def start_hiding(trial_set: TrialSet, size: int, owner: User | None = None) -> HiddenList:
    if trial_set.size > MAX_HIDDEN_SET:
        raise InputError(f"Only a set of up to {MAX_HIDDEN_SET:,} trials can be hidden.")
    hidden = HiddenList.objects.create(trial_set=trial_set, size=size, seed=secrets.randbits(63))
    start_packing(hidden, owner)
    return hidden


def start_packing(hidden: HiddenList, owner: User | None = None) -> None:
    """Also for when the cache has been emptied: the same seed gives the same list again."""
    title = f"Hide {hidden.trial_set} among {hidden.size:,} trials"
    hidden.job = enqueue(pack_list, {"hidden_id": hidden.pk}, title=title, lane="long", owner=owner)
    hidden.save(update_fields=["job"])


def pack_list(attempt: Attempt, hidden_id: int) -> str:
    hidden = HiddenList.objects.filter(pk=hidden_id).first()
    if not hidden:
        raise InputError("The trial set was deleted.")
    random = np.random.default_rng(hidden.seed)
    trials = with_recordings(hidden.trial_set.trials())
    real = [(tuple(trial.enrol_recordings()), (trial.test,)) for trial in trials]
    pairs = real + _decoys(real, hidden.size, random)
    recordings = dict.fromkeys(each for pair in dict.fromkeys(pairs) for side in pair for each in side)
    letters = list(string.ascii_lowercase)
    aliases = {each: "".join(random.choice(letters, ALIAS_LETTERS)) for each in recordings}
    named = [["+".join(aliases[each] for each in side) for side in pair] for pair in pairs]
    with attempt.exclusively():
        HiddenList.objects.filter(pk=hidden_id).update(real_trials=named[: len(real)])
    with replacing(hidden.archive) as file:
        # Everything is sorted by alias, so that no order sets the real trials apart.
        _write_archive(file, sorted(set(map(tuple, named))), aliases, attempt.progress)
    return hidden.get_absolute_url()


def _decoys(
    real: Sequence[tuple[Side, Side]], size: int, random: np.random.Generator
) -> list[tuple[Side, Side]]:
    # Enough to fill the list, without exporting a whole corpus for a short one.
    extra = math.ceil(3 * math.sqrt(size))
    enrol, test = (_with_lookalikes(sides, extra, random) for sides in zip(*real, strict=True))
    sides = [*enrol, *test]
    rows, columns = ({side: index for index, side in enumerate(each)} for each in (enrol, test))
    places = np.array([(rows[first], len(enrol) + columns[second]) for first, second in real])
    decoys = decoy_pairs(
        pool_of([side[0] for side in sides]),
        Pairs(places[:, 0], places[:, 1], np.zeros(len(real), np.float32)),
        np.arange(len(enrol)),
        np.arange(len(enrol), len(sides)),
        size - len(real),
        int(random.integers(2**63)),
    )
    return [(sides[first], sides[second]) for first, second in zip(decoys.enrol, decoys.test, strict=True)]


def _with_lookalikes(sides: Iterable[Side], extra: int, random: np.random.Generator) -> list[Side]:
    """The set's own sides, and others from its collections that are of the same sources and lengths."""
    own = list(dict.fromkeys(sides))
    singles = [side[0] for side in own if len(side) == 1]
    if not singles:
        return own
    seconds = [each.seconds or 0 for each in singles]
    alike = Recording.objects.filter(
        collection__in={each.collection_id for each in singles},
        source__in={each.source for each in singles},
        seconds__range=(0.9 * min(seconds), 1.1 * max(seconds)),
    ).exclude(pk__in=[each.pk for each in singles])
    drawn = random.permutation(list(alike.order_by("pk").values_list("pk", flat=True)))[:extra]
    return own + [(each,) for each in alike.filter(pk__in=drawn.tolist()).order_by("pk")]


def _write_archive(
    file: IO[bytes], pairs: Sequence[tuple[str, ...]], aliases: dict[Recording, str], progress: Progress
) -> None:
    recordings = sorted(aliases, key=aliases.__getitem__)
    listed = [
        engine.Recording(aliases[each], Path(f"audio/{aliases[each]}.flac"), source=each.source)
        for each in recordings
    ]
    recordings_table, trials_table = io.StringIO(), io.StringIO()
    write_recordings(recordings_table, listed)
    write_trials(trials_table, TrialList([enrol for enrol, _ in pairs], [test for _, test in pairs]))
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("recordings.csv", recordings_table.getvalue(), zipfile.ZIP_DEFLATED)
        archive.writestr("trials.csv", trials_table.getvalue(), zipfile.ZIP_DEFLATED)
        encoded = in_threads(_untagged, [each.for_engine() for each in recordings])
        for done, (entry, audio) in enumerate(zip(listed, encoded, strict=True)):
            progress(done / len(listed), f"Packing recording {done + 1:,} of {len(listed):,}")
            archive.writestr(entry.path.as_posix(), audio)


def _untagged(recording: engine.Recording) -> bytes:
    """An original's header may name its speaker."""
    sound, file = read_sound(recording), io.BytesIO()
    soundfile.write(file, np.clip(sound.samples, -1, 1), sound.rate, "PCM_16", format="FLAC")
    return file.getvalue()
