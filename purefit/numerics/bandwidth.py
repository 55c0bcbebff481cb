"""tau by leave-one-out: tauⱼ = h·(the standard deviation of feature j), for the best h.

The score, Σ wᵢ(yᵢ - the fit at xᵢ without row i)², can have several minima. So h is halved all
the way from a global fit down to the spacing of the rows, scoring a few rows; then the best of
those is refined, scoring more. The rows are sorted, so their original order does not matter.

>>> from .local import prepare
>>> x = [float(i) for i in range(40)]
>>> data = Data([x], [[math.sin(a / 3) + (-1) ** a / 5 for a in x]], None, 40)
>>> 1 < best_tau(prepare(data, 1))[0] < 2
True
"""

from __future__ import annotations

import math
from itertools import groupby

from ..reference.arithmetic import dot, multiply
from ..reference.matrices import cross_products, eliminate
from .columns import take
from .kernels import watched
from .local import Smoother, smooth
from .records import Data, Score, Vector
from .rotations import polynomial_terms

#: How many rows are scored in the scan, and in homing in. Each costs a pass over the data. Tables
#: with more rows than that have a flat minimum, which a sample will find.
FEW, MANY = 120, 1500
FLAT = 1e-3


def steady(score: float) -> float:
    """The score to 8 digits, so that rounding does not pick among equals."""
    return float(f"{score:.7e}") if score < math.inf else math.inf


def home_in(score: Score, scores: dict[float, float], step: float, halvings: range) -> float:
    """The best argument, after trying beside it at half the `step`, then a quarter, and so on.

    Within the range of `halvings`, it stops once the scores on both sides are within 1% of the
    best: a parabola through them dips by a quarter of that at most.
    """
    for done in watched(range(halvings.stop)):
        best = min(scores, key=scores.__getitem__)
        beside = max(scores.get(best - step, 0), scores.get(best + step, 0))
        if done in halvings and beside < 1.01 * scores[best]:
            break
        step /= 2
        scores.update({x: score(x) for x in (best - step, best + step)})
    return min(scores, key=scores.__getitem__)


def walk(score: Score, scores: dict[float, float], step: float) -> None:
    """From the best argument, go on in steps for as long as that clearly lowers the score."""
    x = min(scores, key=scores.__getitem__)
    while x + step not in scores:
        scores[x + step] = score(x + step)
        if not scores[x + step] < (1 - FLAT) * scores[x]:
            return
        x += step


def best_tau(smoother: Smoother) -> list[float]:
    data = smoother.data.replace(w=list(smoother.data.weights()))
    standard = [
        standardise(x, data.weights(), a, b) for x, a, b in zip(data.X, smoother.low, smoother.high)
    ]
    deviations = [deviation for deviation, _ in standard]
    pool, groups = pooled(smoother, data)
    if pool.data.n < 2 or data.n < 3:
        return deviations
    remoteness = list(map(math.hypot, *(u for _, u in standard)))
    remote = sorted(range(data.n), key=remoteness.__getitem__, reverse=True)
    few, many = (scorer(data, pool, groups, deviations, remote, count) for count in (FEW, MANY))

    # Where the rows lie thickest, their spacing may be far less than deviation / n.
    first = standard[0][1]
    quartiles = first[3 * data.n // 4] - first[data.n // 4]
    bulk = min(remoteness[remote[data.n // 2]] or 1.0, quartiles or 1.0, 1.0)
    spacing = math.log2(bulk) - math.log2(pool.data.n) / len(data.X)
    # At h = 2⁵ the weights are equal to 1%. Below 2⁻⁴⁰, the spacing would be rounding.
    powers = range(5, int(max(spacing, -40)) - 1, -1)
    scan = {float(power): few(power) for power in watched(powers, 0.4)}
    walk(few, scan, -1)
    best = min(scan, key=scan.__getitem__)
    scores = {best: many(best)}
    for step in (1, -1):
        walk(many, scores, step)
    power = home_in(many, scores, 1, range(3))
    return [deviation * 2.0**power for deviation in deviations]


def standardise(x: Vector, w: Vector, low: float, high: float) -> tuple[float, list[float]]:
    """The standard deviation, and the values in such deviations from the mean."""
    unit, total = high / 2 - low / 2 or 1.0, math.fsum(w)
    u = [(a / 2 - low / 2) / unit for a in x]
    mean = dot(w, u) / total
    u = [a - mean for a in u]
    deviation = math.sqrt(dot(w, [a * a for a in u]) / total) or 1.0
    return 2 * deviation * unit, [a / deviation for a in u]


def pooled(smoother: Smoother, data: Data) -> tuple[Smoother, list[int]]:
    """An equal smoother that is quicker at the data, and the number of each row's group in it.

    Rows with the same x become one, with their total weight and mean y. Terms that depend on the
    others, such as the square of a 0/1 feature, are left out: at the data they change nothing.
    """
    w, groups = data.weights(), list[int]()
    spans = []
    for _, run in groupby(zip(*data.X)):
        size = len(list(run))
        spans.append(slice(len(groups), len(groups) + size))
        groups += [len(spans) - 1] * size
    if len(spans) < data.n:
        totals = [math.fsum(w[span]) for span in spans]
        Y = [[dot(w[span], y[span]) / total for span, total in zip(spans, totals)] for y in data.Y]
        rows = Data(take(data.X, [span.start for span in spans]), Y, totals, len(spans))
        smoother = smoother.replace(data=rows, weights=(min(totals), max(totals)))
    U = [standardise(x, w, a, b)[1] for x, a, b in zip(data.X, smoother.low, smoother.high)]
    products = polynomial_terms(len(U), smoother.degree)[1:]
    Z = [[1.0] * data.n] + [multiply(U[j], U[k[0]]) if k else U[j] for j, *k in products]
    M, held = cross_products(Z, w), []
    for j, square in enumerate([row[j] for j, row in enumerate(M)]):
        held.append(0.0 if M[j][j] > 1e-12 * square else math.inf)
        if not held[j]:
            eliminate(M, j)
    return smoother.replace(held=held), groups


def scorer(
    data: Data, pool: Smoother, groups: list[int], deviations: Vector, remote: list[int], count: int
) -> Score:
    """The leave-one-out error for h = 2^power, estimated from about `count` rows.

    Remote rows can hold most of the error, so a sixth are the remotest, each for itself. Of
    the others, evenly spaced ones stand for their neighbours.
    """
    certain, w = set(remote[: count // 6]), data.weights()
    others = [i for i in range(data.n) if i not in certain]
    picks = min(count - len(certain), len(others))
    rows = [*certain, *(others[(2 * k + 1) * len(others) // (2 * picks)] for k in range(picks))]
    shares = [w[i] * (1 if i in certain else len(others) / picks) for i in rows]
    left_out = sorted({groups[i] for i in rows})
    queries, totals, means = take(pool.data.X, left_out), pool.data.w or w, list(pool.data.Y)
    unit = max(max(y) / 2 - min(y) / 2 for y in data.Y) or 1.0

    def score(power: float) -> float:
        *fits, variances = smooth(pool, [d * 2.0**power for d in deviations], queries, left_out)
        total, places = 0.0, {g: k for k, g in enumerate(left_out)}
        for y, mean, fitted in zip(data.Y, means, fits):
            for i, g, share in zip(rows, map(groups.__getitem__, rows), shares):
                error, rest = y[i] - fitted[places[g]], totals[g] - w[i]
                if rest > 0:  # The fit without the group counts as a row of weight 1 / (A⁻¹)₀₀.
                    outside = 1 / variances[places[g]] if variances[places[g]] > 0 else 0.0
                    error = (outside * error + totals[g] * (y[i] - mean[g])) / (outside + rest)
                total += share * (error / unit) * (error / unit)
        return steady(max(total, 1e-24 * math.fsum(shares)))  # Errors of 1e-12 are rounding.

    return score
