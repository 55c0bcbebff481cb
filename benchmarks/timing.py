"""Time purefit beside its peers, once their answers are known to agree."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np


class Way(NamedTuple):
    """`work` is timed; `answer` turns its result into numbers to compare."""

    work: Callable[[], Any]
    answer: Callable[[Any], Any] = np.asarray


class Case(NamedTuple):
    ours: Way
    peers: dict[str, Way]
    target: float | None  # How many times faster than the fastest peer; None for no target.
    tolerance: float = 1e-8  # Relative to the largest number of the answer.


def seconds(work: Callable[[], Any]) -> float:
    """The median of the runs in about 0.4 s: at least three, or one if it takes a second."""
    time.sleep(0.15)  # The idle threads of BLAS spin for a while, and would slow the next entry.
    times: list[float] = []
    while sum(times) < (0.4 if len(times) >= 3 else 1.0):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def compare(case: Case) -> tuple[float, dict[str, float]]:
    ours = np.ravel(case.ours.answer(case.ours.work()))
    for name, peer in case.peers.items():
        gap = np.abs(np.ravel(peer.answer(peer.work())) - ours).max() / np.abs(ours).max()
        if not gap <= case.tolerance:
            raise SystemExit(f"{name} differs from purefit by {gap:.1e}")
    return seconds(case.ours.work), {name: seconds(way.work) for name, way in case.peers.items()}
