"""A thread for each core. numpy releases the interpreter lock, so threads share arrays and still scale."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import TypeVar

import numpy  # noqa: F401  (its BLAS must be loaded before the controller looks for it)
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

THREAD_NAME = "engine"


def core_count() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def in_threads(work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`map` over all cores, in order, with only a few results held at once. Nested calls run serially."""
    if threading.current_thread().name.startswith(THREAD_NAME):
        yield from map(work, items)
        return
    cores = core_count()
    pending: deque[Future[Result]] = deque()
    # BLAS's own threads would fight ours, and would make the order of sums depend on the machine.
    with thread_pools().limit(limits=1, user_api="blas"), ThreadPoolExecutor(cores, THREAD_NAME) as pool:
        try:
            for item in items:
                pending.append(pool.submit(work, item))
                if len(pending) > 4 * cores:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)
