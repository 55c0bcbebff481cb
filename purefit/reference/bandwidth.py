"""tau by leave-one-out: tauⱼ = h·(the standard deviation of feature j), for the best h.

The score, Σ wᵢ(yᵢ - the fit at xᵢ without row i)², can have several minima. So h is halved all
the way from a global fit down to the spacing of the rows, scoring a few rows; then the best of
those is refined, scoring more. The rows are sorted, so their original order does not matter.

>>> from .local import prepare
>>> from .records import Data
>>> x = [float(i) for i in range(40)]
>>> data = Data([x], [[math.sin(a / 3) + (-1) ** a / 5 for a in x]], None, 40)
>>> 1 < best_tau(prepare(data, 1))[0] < 2
True
"""

from __future__ import annotations

import math

from .hooks import watched
from .local import Smoother, smooth
from .records import Score, Vector
from .tables import dot, take
from .tuning import refine, walk

#: How many rows are scored in the scan, and in the refinement. Scoring one costs a pass over the
#: data. A thousand rows are scored whole, and more have a flat minimum that a sample will find.
FEW, MANY = 120, 1500


def best_tau(smoother: Smoother) -> list[float]:
    data = smoother.data
    w = list(data.w or [1.0] * data.n)
    standard = [standardise(x, w, a, b) for x, a, b in zip(data.X, smoother.low, smoother.high)]
    deviations = [deviation for deviation, _ in standard]
    if data.n < 3:
        return deviations
    remoteness = list(map(math.hypot, *(u for _, u in standard)))
    remote = sorted(range(data.n), key=remoteness.__getitem__, reverse=True)
    few, many = (scorer(smoother, deviations, w, remote, count) for count in (FEW, MANY))

    # Where the rows lie thickest, their spacing may be far less than deviation / n.
    bulk = min(1.0, remoteness[remote[data.n // 2]] or 1.0)
    first = standard[0][1]
    middle_half = first[3 * data.n // 4] - first[data.n // 4] or 1.0
    finest = math.log2(min(bulk, middle_half) * data.n ** (-1 / len(data.X)))
    scan = {
        float(power): few(power) for power in watched(range(5, int(max(finest, -40)) - 1, -1), 0.4)
    }
    walk(few, scan, -1)
    best = min(scan, key=scan.__getitem__)
    scores = {best: many(best)}
    for step in (1, -1):
        walk(many, scores, step)
    power = refine(many, scores, 1, 2)
    return [deviation * 2.0**power for deviation in deviations]


def standardise(x: Vector, w: Vector, low: float, high: float) -> tuple[float, list[float]]:
    """The standard deviation, and the values in such deviations from the mean."""
    unit, total = high / 2 - low / 2 or 1.0, math.fsum(w)
    u = [(a / 2 - low / 2) / unit for a in x]
    mean = dot(w, u) / total
    u = [a - mean for a in u]
    deviation = math.sqrt(dot(w, [a * a for a in u]) / total) or 1.0
    return 2 * deviation * unit, [a / deviation for a in u]


def scorer(
    smoother: Smoother, deviations: Vector, w: Vector, remote: list[int], count: int
) -> Score:
    """The leave-one-out error for h = 2^power, estimated from about `count` rows.

    Remote rows can hold most of the error, so the remotest all count, each for itself. Of the
    others, evenly spaced ones stand for their neighbours.
    """
    data = smoother.data
    certain = set(remote[: count // 6])
    others = [i for i in range(data.n) if i not in certain]
    picks = min(count - len(certain), len(others))
    sample = [others[(2 * k + 1) * len(others) // (2 * picks)] for k in range(picks)]
    rows = sorted([*certain, *sample])
    shares = [w[i] * (1 if i in certain else len(others) / picks) for i in rows]
    queries, targets = take(data.X, rows), list(take(data.Y, rows))
    unit = max(max(y) / 2 - min(y) / 2 for y in targets) or 1.0

    def score(power: float) -> float:
        fitted = smooth(smoother, [d * 2.0**power for d in deviations], queries, rows)
        errors = ([(a - b) / unit for a, b in zip(y, f)] for y, f in zip(targets, fitted))
        total = sum(dot(shares, [e * e for e in error]) for error in errors)
        # To 10 digits and no finer than 1e-24, so that rounding never picks among equals.
        return float(f"{max(total, 1e-24 * data.n):.9e}") if math.isfinite(total) else math.inf

    return score
