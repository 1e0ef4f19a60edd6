"""Run a `hasr` command, then print the processor seconds that it spent inside the numerical kernels.

The kernels are resampling, feature extraction, statistics and scoring. Starting Python, reading and
hashing files, the cache, normalisation, calibration and writing are outside. This file stays out of the
engine benchmarks' package, whose imports would load the kernels before their clocks are attached.
"""

import time
from collections.abc import Callable
from functools import wraps
from typing import Any

import soxr

from engine.features.front_ends import Cepstral
from engine.features.survey import Survey
from engine.gmm import scoring, statistics
from hasr.cli import main

spent: list[float] = []


def clocked(kernel: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(kernel)
    def run(*arguments: Any, **options: Any) -> Any:
        started = time.thread_time()
        try:
            return kernel(*arguments, **options)
        finally:
            spent.append(time.thread_time() - started)

    return run


if __name__ == "__main__":
    # The systems are imported later, by `main`, and so pick up the clocked functions.
    kernels = [
        (soxr, "resample"),
        (Cepstral, "extract"),
        (Survey, "extract"),
        (statistics, "accumulate"),
        (scoring, "mean_ratios"),
    ]
    for owner, name in kernels:
        setattr(owner, name, clocked(getattr(owner, name)))
    main()
    print(sum(spent))
