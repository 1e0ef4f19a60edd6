"""A million trials: importing them, their scores and their pages. And refusing input past the limits."""

import gzip
import os
import resource
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.figures import Figure
from benchmarks.site import Site
from engine import limits

SIDES = 1000  # enrolments, and as many tests
MEMORY_CAP = 2 * limits.GB

_TIME_PAGES = """
from django.test import Client
from benchmarks.figures import best_seconds
from hasr.accounts.models import User
client = Client(SERVER_NAME="localhost")
client.force_login(User.objects.get(), "django.contrib.auth.backends.ModelBackend")
for url in {urls}:
    assert client.get(url).status_code == 200
    print(best_seconds(lambda: client.get(url)))
"""


def measure(parts: list[str]) -> Iterator[Figure]:
    for name, part in {"million": million, "refusals": refusals}.items():
        if name in parts or not parts:
            with tempfile.TemporaryDirectory() as folder:
                yield from part(Site(Path(folder, "data")), Path(folder))


def million(site: Site, folder: Path) -> Iterator[Figure]:
    _write_million(folder)
    for what, arguments, seconds, megabytes in (
        ("trials, with 2,000 audio files", ("set", folder / "trials.csv"), 30, 1000),
        ("scores for them, shuffled", ("scores", folder / "scores.txt", "--set", 1), None, None),
    ):
        elapsed, usage, complaint = _run_import(site, *arguments)
        if complaint:
            raise RuntimeError(complaint)
        yield Figure(f"Import a million {what}", elapsed, "s", at_most=seconds, beside=_cpu(usage))
        yield Figure("  peak memory", usage.ru_maxrss / 1024, "MB", at_most=megabytes)
    urls = ["/sets/", "/sets/1/", "/sets/1/trials/?page=20000", "/sets/1/trials/?trial=999999"]
    urls += ["/sets/1/delete/", "/collections/", "/collections/1/?q=speaker1", "/collections/1/delete/"]
    for url, took in zip(urls, site.python(_TIME_PAGES.format(urls=urls)).split(), strict=True):
        yield Figure(f"  page {url}", 1000 * float(took), "ms", at_most=300)


def refusals(site: Site, folder: Path) -> Iterator[Figure]:
    """Each runs with its data segment capped, so that a refusal which needs more memory fails."""
    megabyte = gzip.compress(b"a" * limits.MB)
    (folder / "8-GB-table.csv.gz").write_bytes(megabyte * 8192)
    (folder / "11-million-rows.csv").write_bytes(b"enrol,test\n" + b"a,b\n" * 11_000_000)
    (folder / "million-columns.csv").write_bytes(b"enrol,test\n" + (b"a," * 1_000_000 + b"\n") * 100)
    with zipfile.ZipFile(folder / "1-GB-of-zeros.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for number in range(16):
            archive.writestr(f"{number}.wav", bytes(64 * limits.MB))
    (folder / "5-hours").mkdir()
    with soundfile.SoundFile(folder / "5-hours" / "silence.flac", "w", 8000, 1) as audio:
        for _ in range(300):
            audio.write(np.zeros(60 * 8000, np.int16))
    for path in sorted(set(folder.iterdir()) - {site.folder}):
        elapsed, usage, complaint = _run_import(site, "collection" if path.is_dir() else "set", path)
        if "over the limit" not in complaint:
            raise RuntimeError(f"{path.name} was not refused for its size: {complaint}")
        yield Figure(f"Refuse {path.name}, whole command", elapsed, "s", at_most=5, beside=_cpu(usage))
        yield Figure("  peak memory", usage.ru_maxrss / 1024, "MB", at_most=1000)


def _cpu(usage: resource.struct_rusage) -> str:
    return f"{usage.ru_utime + usage.ru_stime:.1f} s of CPU"


def _write_million(folder: Path) -> None:
    random = np.random.default_rng(0)
    rows = ["recording,path,speaker,sex"]
    for name, speaker in ((f"{side}{i:04}", i // 5) for side in ("mic", "phone") for i in range(SIDES)):
        soundfile.write(folder / f"{name}.wav", random.normal(0, 0.1, 2000), 8000)
        rows.append(f"{name},{name}.wav,speaker{speaker},{'fm'[speaker % 2]}")
    (folder / "recordings.csv").write_text("\n".join(rows))
    with (folder / "trials.csv").open("w") as trials:
        trials.write("enrol,test,answer,room\n")
        for enrol, test in np.ndindex(SIDES, SIDES):
            answer = "same" if enrol // 5 == test // 5 else "different"
            trials.write(f"mic{enrol:04},phone{test:04},{answer},room{test % 7}\n")
    with (folder / "scores.txt").open("w") as scores:
        for enrol, test in (divmod(place, SIDES) for place in random.permutation(SIDES**2).tolist()):
            scores.write(f"mic{enrol:04} phone{test:04} {random.normal(3 * (enrol // 5 == test // 5)):.5f}\n")


def _run_import(site: Site, *arguments: object) -> tuple[float, resource.struct_rusage, str]:
    """The seconds taken, the resources used, and the message if it failed."""
    with tempfile.TemporaryFile("w+") as messages:
        started = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, "-m", "hasr", "import", *map(str, arguments)],
            env=site.environment,
            stdout=subprocess.DEVNULL,
            stderr=messages,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP)),
        )
        _, process.returncode, usage = os.wait4(process.pid, 0)
        elapsed = time.perf_counter() - started
        messages.seek(0)
        return elapsed, usage, messages.read() if process.returncode else ""
