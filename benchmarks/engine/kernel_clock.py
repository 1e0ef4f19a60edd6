"""Run a `hasr` command, then print the processor seconds that it spent inside the numerical kernels.

The kernels are resampling, feature extraction, statistics and scoring. Starting Python, reading and
hashing files, the cache, normalisation, calibration and writing are outside.
"""

import threading
import time
from collections.abc import Callable
from functools import wraps
from typing import Any

import soxr

from engine.features.front_ends import Cepstral
from engine.features.survey import Survey
from engine.gmm import scoring, statistics, training
from hasr.cli import main

spent: list[float] = []
this_thread = threading.local()


def clocked(kernel: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(kernel)
    def run(*arguments: Any, **options: Any) -> Any:
        if getattr(this_thread, "in_kernel", False):  # speech detection fits a mixture too
            return kernel(*arguments, **options)
        this_thread.in_kernel, started = True, time.thread_time()
        try:
            return kernel(*arguments, **options)
        finally:
            this_thread.in_kernel = False
            spent.append(time.thread_time() - started)

    return run


if __name__ == "__main__":
    # `training` is loaded already. The systems are imported later, and so pick up the clocked functions.
    kernels = [
        (soxr, "resample"),
        (Cepstral, "extract"),
        (Survey, "extract"),
        (statistics, "accumulate"),
        (training, "accumulate"),
        (scoring, "mean_ratios"),
    ]
    for owner, name in kernels:
        setattr(owner, name, clocked(getattr(owner, name)))
    main()
    print(sum(spent))
