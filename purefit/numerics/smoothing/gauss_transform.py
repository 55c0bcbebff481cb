"""Local fits of one feature in linear time: the fast Gauss transform (Greengard and Strain, 1991).

Queries close to some c share one pass over the rows. With u = (x - origin) / unit, the weight of a
row at the query q is its weight at c times exp(u·d), where d = (q - c)·unit / tau², and times a
factor that is the same for all rows. By the series of exp, the sums of the normal equation are

    Σᵢ wᵢ·exp(uᵢ·d)·uᵢᵏ = Σⱼ dʲ/j! · mⱼ₊ₖ,    with the moments mⱼ = Σᵢ wᵢ·uᵢʲ.

A group of queries is so narrow that |u·d| is small in every row that has weight. So the series
gives even the lightest weight to 13 digits: it is no approximation that could be set more finely.

A function marked `@kernel` has a twin in C.

>>> [round(s, 9) for s in tilted(moments([1.0], [2.0], 30), 0.5, 2)]  # e and 2e.
[2.718281828, 5.436563657]
"""

from __future__ import annotations

import math
from bisect import bisect_right
from itertools import accumulate
from operator import mul

from ...reference.arithmetic import dot, multiply
from ...reference.local import gaussian_weights, scaled_offsets
from ...reference.matrices import times
from ..core.kernels import kernel, with_progress
from ..core.records import Matrix, Vector
from .normal_equation import about_origin, direct_fit, solve_at
from .polynomials import LocalPolynomial, rows_in_reach, squared_distances, terms_at
from .thresholds import LocalThresholds


@kernel
def gauss_transform_fits(
    polynomial: LocalPolynomial, queries: Vector, thresholds: LocalThresholds, variances: bool
) -> Matrix:
    """Columns of values, leverages and variances at sorted queries; NaN where digits may lack."""
    (x,), (tau,) = polynomial.points.X, polynomial.tau
    fits: list[list[float]] = []
    for start in with_progress(range(len(queries))):
        if start < len(fits):  # It was in the last group.
            continue
        # In units of tau: the distance to the nearest row, and how far the others lie from that.
        q = queries[start]
        beside = rows_in_reach(polynomial, [q], -1, 0.0)
        nearest = min(abs(x[i] - q) for i in beside) / tau
        extent = nearest + math.sqrt(nearest * nearest + thresholds.reach)
        width = 2 * tau * thresholds.exponent / extent
        if variances:  # They need the squared weights, which have twice the exponent.
            width /= 2
        group = queries[start : max(bisect_right(queries, q + width), start + 1)]
        if len(group) >= thresholds.fewest_queries and nearest * nearest <= thresholds.farthest:
            fits += group_fits(polynomial, group, thresholds, variances)
        else:
            fits += [direct_fit(polynomial, [q], -1, thresholds, variances) for q in group]
    return [list(column) for column in zip(*fits)]


def group_fits(
    polynomial: LocalPolynomial, group: Vector, thresholds: LocalThresholds, variances: bool
) -> list[list[float]]:
    """For each query of a narrow group: its values, leverage and variance, from shared moments."""
    points, (tau,), (unit,) = polynomial.points, polynomial.tau, polynomial.unit
    p, c = len(polynomial.terms), group[0] + (group[-1] - group[0]) / 2
    first, last = (
        rows_in_reach(polynomial, [q], -1, thresholds.reach) for q in (group[0], group[-1])
    )
    rows = slice(first.start, last.stop)
    x, sample_weights = points.X[0][rows], points.weights()[rows]
    squares = squared_distances([x], [c], [tau])
    nearest = squares.index(min(squares))
    origin, levels = x[nearest], [y[rows][nearest] for y in points.Y]
    (u,), gaussian = scaled_offsets([x], [origin], [unit]), gaussian_weights(squares)
    w, count = multiply(sample_weights, gaussian), thresholds.series_terms + 2 * p - 2

    of_weights = moments(w, u, count)
    Y = [[y_i - level for y_i in y[rows]] for y, level in zip(points.Y, levels)]
    of_targets = [moments(multiply(w, y), u, count - p + 1) for y in Y]
    of_squares = moments(multiply(w, gaussian), u, count) if variances else []

    fits, thresholds = [], about_origin(thresholds, [origin], [unit])
    for q in group:
        d, z = (q - c) / tau * (unit / tau), terms_at([q], [origin], polynomial)
        sides = [tilted(m, d, p) for m in of_targets]
        solved = solve_at(hankel(tilted(of_weights, d, 2 * p - 1)), sides, z, thresholds)
        if solved is None:
            fits.append([math.nan] * (len(Y) + 2))
            continue
        values, g = solved
        i = bisect_right(x, q) - 1
        leverage = w[i] * math.exp(u[i] * d) * dot(z, g) if x[i] == q else 0.0
        variance = 0.0
        if variances:
            variance = dot(g, times(hankel(tilted(of_squares, 2 * d, 2 * p - 1)), g))
        fits.append([level + value for level, value in zip(levels, values)] + [leverage, variance])
    return fits


def moments(w: Vector, u: Vector, count: int) -> list[float]:
    """Σ wᵢ·uᵢʲ for j from 0 to `count` - 1."""
    return [sum(terms) for terms in accumulate([u] * (count - 1), multiply, initial=w)]


def tilted(m: Vector, d: float, count: int) -> list[float]:
    """The first `count` of the moments m, after each weight is multiplied by exp(u·d)."""
    series = list(accumulate([d / j for j in range(1, len(m) - count + 1)], mul, initial=1.0))
    return [dot(series, m[k:]) for k in range(count)]


def hankel(m: Vector) -> Matrix:
    """The cross-products of the terms 1, u, u², …: entry (j, k) is the moment j + k."""
    p = (len(m) + 1) // 2
    return [m[j : j + p] for j in range(p)]
