"""The time, memory and machine that a system description reports."""

import os
import platform
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import psutil

from engine.parallel import core_count
from hasr.plurals import counted

SECONDS_PER_SAMPLE = 0.05


@dataclass
class Effort:
    seconds: float = 0
    processor_seconds: float = 0
    peak_bytes: int = 0
    machine: str = ""
    worker: str = ""


@contextmanager
def measured_effort() -> Iterator[Effort]:
    """Memory is sampled, since the system's own peak would be that of the worker's whole life."""
    process, done = psutil.Process(), threading.Event()
    effort = Effort(machine=this_machine(), worker=f"{platform.node()}:{os.getpid()}")

    def watch() -> None:
        while True:
            effort.peak_bytes = max(effort.peak_bytes, process.memory_info().rss)
            if done.wait(SECONDS_PER_SAMPLE):
                return

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    started, processor_started = time.perf_counter(), time.process_time()
    try:
        yield effort
    finally:
        effort.seconds = time.perf_counter() - started
        effort.processor_seconds = time.process_time() - processor_started
        done.set()
        watcher.join()


@cache
def this_machine() -> str:
    facts = Path("/proc/cpuinfo")
    lines = facts.read_text().splitlines() if facts.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    processor = next(names, platform.processor() or platform.machine())
    memory = psutil.virtual_memory().total / 2**30
    return f"{processor}, {counted(core_count(), 'core')}, {memory:.0f} GB, {platform.system()}"


def describe_effort(efforts: Sequence[Effort], work: str) -> dict[str, str]:
    seconds = sum(effort.seconds for effort in efforts)
    processor_seconds = sum(effort.processor_seconds for effort in efforts)
    peak = max(effort.peak_bytes for effort in efforts)
    workers = counted(len({effort.worker for effort in efforts}), "worker")
    split = f", summed over {len(efforts)} parts on {workers}" if len(efforts) > 1 else ""
    return {
        f"{work} time": f"{seconds:,.1f} s ({processor_seconds:,.1f} s of processor time){split}; "
        "whatever earlier work had cached was reused",
        f"{work} memory": f"{peak / 2**20:,.0f} MB at most in one worker",
        f"{work} machine": "; ".join(sorted({effort.machine for effort in efforts})),
    }
