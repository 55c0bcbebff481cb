"""Figures that have a limit of their own, and no peer."""

from __future__ import annotations

import _thread
import subprocess
import sys
import threading
import time
import tracemalloc
from collections.abc import Iterator
from typing import Any

import purefit

from .cases import in_python, labelled, table, wave
from .timing import Way, seconds

IMPORT = """
import time
start = time.perf_counter()
from purefit import LinearRegression
print(time.perf_counter() - start)
"""


def answer_to_ctrl_c(model: Any, X: Any, y: Any) -> float:
    """The longest delay, over interrupts at several moments of a long fit."""
    delays = []
    for moment in (0.02, 0.1, 0.25):
        start = time.perf_counter()
        threading.Timer(moment, _thread.interrupt_main).start()
        try:
            while True:
                model.fit(X, y).predict(X)
        except KeyboardInterrupt:
            delays.append(time.perf_counter() - start - moment)
    return max(delays)


def streaming_peak(pieces: int) -> float:
    (X, y), model = table(100_000, 10), purefit.LinearRegression()
    tracemalloc.start()
    for _ in range(pieces):
        model.partial_fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def cases() -> Iterator[tuple[str, str, float, float, str]]:
    model = purefit.LocallyWeightedRegression()
    X, y = wave(100_000, 1)
    yield "tau auto 100,000 x 1", "limit", seconds(lambda: model.fit(X, y)), 1.0, "s"
    few = in_python(Way(lambda: model.fit(X[:1000].tolist(), y[:1000].tolist())))
    yield "tau auto 1,000 x 1, pure Python", "limit", seconds(few.work), 3.0, "s"
    imports = [float(subprocess.check_output([sys.executable, "-c", IMPORT])) for _ in range(9)]
    yield "importing LinearRegression", "limit", sorted(imports)[4], 0.01, "s"
    long_fits = [
        (purefit.LinearRegression(), *table(20_000, 2000)),
        (purefit.LogisticRegression(), *labelled(500_000, 100)),
        (purefit.GradientDescentRegressor(learning_rate=1e-9, max_iter=10**9), *table(5000, 20)),
        (purefit.LocallyWeightedRegression(1.0), *wave(1_000_000, 3)),
        (purefit.Lowess(), *wave(1_000_000, 1)),
    ]
    yield "answer to Ctrl-C", "limit", max(answer_to_ctrl_c(*fit) for fit in long_fits), 0.2, "s"
    small, large = (table(n, 10) for n in (500_000, 5_000_000))
    times = [seconds(lambda data=data: purefit.Ridge().fit(*data)) for data in (small, large)]
    yield "ridge 5,000,000 x 10", "15 times 500,000 rows", times[1], 15 * times[0], "s"
    yield (
        "streaming 10,000,000 x 10, memory",
        "a tenth of one piece",
        streaming_peak(100),
        0.8,
        "MB",
    )
