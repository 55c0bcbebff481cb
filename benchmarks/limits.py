"""Figures without a peer: what harder work costs beside plain work, memory, and delays."""

from __future__ import annotations

import _thread
import signal
import subprocess
import sys
import threading
import time
import timeit
import tracemalloc
from collections.abc import Callable
from typing import Any

import numpy as np

import purefit

from .tables import counted, dummies, frame, labelled, table, wave
from .timing import seconds, shown

Work = Callable[[], Any]


def cost(hard: Work, plain: Work) -> str:
    times = seconds(hard), seconds(plain)
    return f"{times[0] / times[1]:.1f}x: {shown(times[0])} against {shown(times[1])}"


def fitting(X: Any, y: Any, model: str = "LinearRegression", **parameters: Any) -> Work:
    return lambda: getattr(purefit, model)(**parameters).fit(X, y)


def data_for(model: str, name: str) -> tuple[Any, Any]:
    return {"LogisticRegression": labelled, "PoissonRegression": counted}.get(model, table)(name)


def one_row_more(model: str, m: int, **parameters: Any) -> str:
    """The largest change of time at any of the round numbers where a threshold might lie."""
    X, y = data_for(model, f"100,001 x {m}")
    changes = {}
    for n in (1000, 1024, 1500, 2000, 2048, 4096, 5000, 8192, 10_000, 20_000, 50_000, 100_000):
        fits = [fitting(X[:rows], y[:rows], model, **parameters) for rows in (n - 1, n, n + 1)]
        # The least of runs in turn, or the worst of so many ratios would be the machine's noise.
        times = np.min([[timeit.timeit(fit, number=1) for fit in fits] for _ in range(7)], axis=0)
        changes[n] = max(times) / min(times)
    worst = max(changes, key=changes.__getitem__)
    return f"{changes[worst]:.1f}x, at {worst:,} rows"


def collinear() -> str:
    X, y = table("5,000 x 120")
    dependent = np.c_[X[:, :110], X[:, :10] + X[:, 10:20]]
    return cost(fitting(dependent, y), fitting(X, y))


def dropping_gaps(model: str, name: str) -> str:
    """One cell in a hundred is missing."""
    X, y = data_for(model, name)
    with_gaps = np.where(np.random.default_rng(0).random(X.shape) < 0.01, np.nan, X)
    return cost(fitting(with_gaps, y, model, missing="drop"), fitting(X, y, model))


def with_summary() -> str:
    plain = fitting(*table("5,000 x 120"))
    return cost(lambda: plain().summary(), plain)


def in_five_pieces() -> str:
    X, y = table("5,000 x 120")

    def pieces() -> Any:
        model = purefit.LinearRegression()
        for start in range(0, 5000, 1000):
            model.partial_fit(X[start : start + 1000], y[start : start + 1000])
        return model.coef_

    return cost(pieces, fitting(X, y))


def tied_lasso() -> str:
    X, y = table("5,000 x 120")
    tied = np.c_[X[:, :100], X[:, :20]]
    return cost(fitting(tied, y, "Lasso", alpha=0.05), fitting(X, y, "Lasso", alpha=0.05))


def more_targets() -> str:
    X = table("5,000 x 20")[0]
    Y = np.random.default_rng(0).normal(size=(5000, 1000))
    return cost(fitting(X, Y), fitting(X, Y[:, :100].copy()))


def more_diagnostics() -> str:
    X, y = table("1,000,000 x 10")
    model, tenth = (fitting(X[:n], y[:n])() for n in (1_000_000, 100_000))
    return cost(
        lambda: model.diagnostics(X, y), lambda: tenth.diagnostics(X[:100_000], y[:100_000])
    )


def more_smoothing(model: str, backend: str, tied: bool) -> str:
    """Ten times the rows, each of which is also a query."""

    def smoothing(n: int) -> Work:
        X, y = wave(n)
        x = X[:, 0].round(0 if tied else 15)
        return lambda: getattr(purefit, model)().fit(x, y).predict(x)

    n = 20_000 if backend == "c" else 1000
    with purefit.use_backend(backend):
        return cost(smoothing(10 * n), smoothing(n))


def python_defaults(model: str, **parameters: Any) -> str:
    """At 1,000, 10,000 and 50,000 rows of lists, with ten features, or one for a smoother."""
    times = []
    for n in (1000, 10_000, 50_000):
        smoother = model in ("Lowess", "LocallyWeightedRegression")
        X, y = wave(n) if smoother else data_for(model, f"{n} x 10")
        with purefit.use_backend("python"):
            times.append(seconds(fitting(X.tolist(), y.tolist(), model, **parameters), 0.02))
    return ", ".join(map(shown, times))


def peak_memory(work: Work) -> str:
    """What Python allocates, which leaves out the kernel's tiles."""
    work()
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{peak / 1e6:.3g} MB"


def python_memory() -> str:
    with purefit.use_backend("python"):
        return peak_memory(fitting(*(part.tolist() for part in table("50,000 x 30"))))


def category_memory(name: str) -> str:
    rows, y = frame(name)
    doubles = 8 * dummies(rows).size / 1e6
    return f"{peak_memory(fitting(rows, y))}; with 0/1 columns the table is {doubles:.3g} MB"


def stream_memory() -> str:
    (X, y), model = table("100,000 x 10"), purefit.LinearRegression()
    return peak_memory(lambda: [model.partial_fit(X, y) for _ in range(100)])


def importing() -> str:
    code = "from time import perf_counter as now; start = now()\n"
    code += "from purefit import LinearRegression; print(now() - start)"
    times = [float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(9)]
    return shown(np.median(times))


def answer_to_ctrl_c() -> str:
    """The longest delay, over interrupts at several moments of several long fits."""
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    long_fits = [
        (purefit.LinearRegression(), *table("20,000 x 2,000")),
        (purefit.LogisticRegression(), *labelled("500,000 x 100")),
        (purefit.GradientDescentRegressor(learning_rate=1e-9, max_iter=10**9), *table("5000 x 20")),
        (purefit.LocallyWeightedRegression(1.0), *wave(1_000_000, 3)),
        (purefit.Lowess(), *wave(1_000_000)),
    ]
    delays = []
    for model, X, y in long_fits:
        for moment in (0.02, 0.1, 0.25):
            start = time.perf_counter()
            threading.Timer(moment, _thread.interrupt_main).start()
            try:
                while True:
                    model.fit(X, y).predict(X)
            except KeyboardInterrupt:
                delays.append(time.perf_counter() - start - moment)
    return shown(max(delays))
