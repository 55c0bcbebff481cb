"""Time purefit beside its peers, each at the loosest setting that gives the same answer."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

import purefit


class Way(NamedTuple):
    """`work` is timed; `answer` turns its result into numbers to compare."""

    work: Callable[[], Any]
    answer: Callable[[Any], Any] = np.asarray


class Case(NamedTuple):
    ours: Way
    peers: dict[str, list[Way]]  # For each, its settings from the loosest to the tightest.
    tolerance: float = 1e-6


class Timing(NamedTuple):
    seconds: float
    setting: int
    gap: float | None  # How far the answer is from purefit's, if that is too far.


def in_python(way: Way) -> Way:
    def work() -> Any:
        with purefit.use_backend("python"):
            return way.work()

    return Way(work, way.answer)


def seconds(work: Callable[[], Any], span: float = 0.15) -> float:
    """The median of the runs in `span` seconds: at least three, unless they take five spans."""
    time.sleep(span)  # The idle threads of BLAS spin for a while, and would slow the next entry.
    times: list[float] = []
    spent = 0.0
    while spent < (span if len(times) >= 3 else 5 * span):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
        spent += times[-1]
    return float(np.median(times))


def distance(ours: Any, theirs: Any) -> float:
    """The root mean square of the difference, over the spread of what purefit gives."""
    ours, theirs = np.ravel(ours), np.ravel(theirs)
    known = np.isfinite(ours)  # A standard error is NaN where the data cannot identify it.
    return math.sqrt(np.mean((ours - theirs)[known] ** 2)) / (ours[known].std() or abs(ours[0]))


def time_peer(ways: list[Way], expected: Any, tolerance: float, span: float) -> Timing:
    for setting, way in enumerate(ways):
        start = time.perf_counter()
        result = way.work()
        elapsed = time.perf_counter() - start
        gap = distance(expected, way.answer(result))
        if gap <= tolerance:
            return Timing(seconds(way.work, span), setting, None)
        if elapsed > 2:  # A tighter setting would only take longer.
            break
    return Timing(elapsed, setting, gap)


def compare(build: Callable[[], Case], span: float) -> tuple[float, dict[str, Timing | str]]:
    case = build()
    expected = case.ours.answer(case.ours.work())
    ours = seconds(case.ours.work, span)
    peers: dict[str, Timing | str] = {}
    for name, ways in case.peers.items():
        try:
            peers[name] = time_peer(ways, expected, case.tolerance, span)
        except Exception as error:
            peers[name] = f"fails with {type(error).__name__}"
    return ours, peers


def time_again(
    build: Callable[[], Case], settings: dict[str, int], span: float
) -> dict[str, float]:
    """The peers alone, in a process with another number of threads."""
    peers = build().peers
    return {name: seconds(peers[name][setting].work, span) for name, setting in settings.items()}


def shown(seconds: float) -> str:
    for unit, size in (("s", 1), ("ms", 1e-3)):
        if seconds >= 0.9995 * size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds / 1e-6:.3g} µs"
