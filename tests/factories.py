"""Small trial sets and judges, written straight to the database."""

import io
import uuid
from hashlib import sha256

import numpy as np
import soundfile

from hasr.corpus.models import AudioFile, Collection, Recording, original_path
from hasr.trials.models import EnrolledRecording, Enrolment, Judge, Judgement, Key, Trial, TrialSet


def voiced_samples(seed, seconds=2.0, rate=8000):
    """A buzz in syllables: no voice, but enough to be detected as speech and played."""
    random = np.random.default_rng(seed)
    time = np.arange(round(seconds * rate)) / rate
    phase = 2 * np.pi * np.cumsum(random.uniform(100, 220) * (1 + 0.1 * np.sin(5 * time))) / rate
    buzz = sum(random.uniform(0.2, 1) * np.sin(harmonic * phase) / harmonic for harmonic in range(1, 15))
    return 0.2 * buzz * np.clip(np.sin(2 * np.pi * 2.5 * time) + 0.5, 0, 1) + random.normal(
        0, 3e-4, len(time)
    )


def make_audio(seed, seconds=2.0, rate=8000):
    file = io.BytesIO()
    soundfile.write(file, voiced_samples(seed, seconds, rate), rate, format="WAV")
    path = original_path(sha256(file.getvalue()).hexdigest())
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(file.getvalue())
    facts = {"rate": rate, "channels": 1, "seconds": seconds}
    return AudioFile.objects.get_or_create(content_hash=path.name, defaults=facts)[0]


def make_trial_set(size=4, *, seconds=2.0, audio=True, key=True, name="Test set"):
    """Even positions are same-speaker trials, odd ones different."""
    collection = Collection.objects.create(name=name)
    trial_set = TrialSet.objects.create(name=name, size=size, has_audio=audio)

    def recording(label, seed, speaker, sex, source):
        return Recording.objects.create(
            collection=collection,
            name=label,
            audio=make_audio(seed, seconds) if audio else None,
            seconds=seconds if audio else None,
            speaker=speaker,
            sex=sex,
            session=f"session-{label}",
            source=source,
        )

    for position in range(size):
        sex = "fm"[position // 2 % 2]
        tested_speaker = f"stranger{position}" if position % 2 else f"speaker{position}"
        enrol = recording(f"enrol{position}", 2 * position, f"speaker{position}", sex, "mic")
        test = recording(f"probe{position}", 2 * position + 1, tested_speaker, sex, "phone")
        enrolment = Enrolment.objects.create(trial_set=trial_set, name=enrol.name)
        EnrolledRecording.objects.create(enrolment=enrolment, recording=enrol)
        Trial.objects.create(
            trial_set=trial_set, position=position, name=f"pair{position}", enrolment=enrolment, test=test
        )
    if key:
        answers = bytes(1 - position % 2 for position in range(size))
        Key.objects.create(trial_set=trial_set, version=1, packed_answers=answers)
    return trial_set


def make_judge(trial_set, scores, *, kind="machine", score_kind="llr", name=None, **fields):
    """One score for each trial in order; None leaves that trial unanswered."""
    judge = Judge.objects.create(
        trial_set=trial_set.root,
        name=name or uuid.uuid4().hex[:6],
        kind=kind,
        score_kind=score_kind,
        **fields,
    )
    Judgement.objects.bulk_create(
        Judgement(judge=judge, trial=trial, score=score, said_same=score > 0)
        for trial, score in zip(trial_set.trials(), scores, strict=True)
        if score is not None
    )
    return judge
