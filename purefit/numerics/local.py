"""Locally weighted regression: for each query q, a polynomial fitted with the weights

    wᵢ·exp(-‖uᵢ‖²/2),    uᵢ = (xᵢ - q) / tau.

Written in u, the polynomial's value at q is its constant. Most queries are solved by the normal
equation. In a gap or outside the data one row can outweigh the next by 10¹⁰⁰, and that equation
loses the light rows which fix the slope. It tells us so, and `rotations` takes those queries.

>>> smoother = prepare(Data([[0.0, 1.0, 2.0, 3.0]], [[0.0, 1.0, 4.0, 9.0]], None, 4), 1)
>>> [round(y, 9) for y in smooth(smoother, [0.5], [[1.5, 300.0]], None)[0]]
[2.53597242, 1494.0]
"""

from __future__ import annotations

import math

from ..reference.arithmetic import dot, multiply
from ..reference.matrices import cross_products, eliminate, transposed_times
from .columns import count_below, finite_ranges, ranges, select, sort_order
from .kernels import kernel, watched
from .records import TIE, Data, Matrix, Record, Vector
from .rotations import careful_fit, polynomial_terms

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Optional

    Rows = Optional[Sequence[int]]

#: A row with ‖u‖² this much above another's has e⁻⁷² = 5e-32 of its weight, and can be skipped.
REACH = 144.0
WELL_CONDITIONED = 1e5


class Smoother(Record):
    data: Data  # Sorted by the first feature, and without constant features.
    features: list[int]  # Which of the original features these are.
    degree: int
    held: list[float]  # Infinite for a term to leave out, else 0.
    low: list[float]
    high: list[float]
    weights: tuple[float, float]  # The least and the greatest.


def prepare(data: Data, degree: int) -> Smoother:
    """Leave out constant features: they scale all weights alike, and their least slope is 0."""
    low, _, high = finite_ranges(data)
    features = [j for j in range(len(data.X)) if high[j] - low[j] > TIE * abs(high[j])] or [0]
    data = data.replace(X=[data.X[j] for j in features])
    weights = [] if data.w is None else [data.w]
    data = select(data, sort_order([*data.X, *data.Y, *weights]))
    least, _, greatest = ranges(Data(weights or [[1.0]], [], None, data.n if weights else 1), 1)
    bounds = [low[j] for j in features], [high[j] for j in features]
    held = [0.0] * math.comb(len(features) + degree, degree)
    return Smoother(data, features, degree, held, *bounds, (least[0], greatest[0]))


@kernel
def local_fits(
    smoother: Smoother, tau: Vector, queries: Matrix, left_out: Rows, reach: float, floor: float
) -> Matrix:
    """A column of fitted values for each target, then one of (A⁻¹)₀₀, and one of doubts.

    The doubt is how far an error of A can grow: a relative one, Σⱼ (A⁻¹)ⱼⱼ·Aⱼⱼ, and one whose
    square is `floor`, floor·Σⱼ ((A⁻¹)₀ⱼ·A₀₀)². Query number i does without the row `left_out[i]`.
    """
    data, X, results = smoother.data, smoother.data.X, []
    for i, q in enumerate(watched(list(zip(*queries)))):
        out = -1 if left_out is None else left_out[i]
        at = count_below(X[0], q[0])
        beside = [k for k in range(max(at - 2, 0), min(at + 2, data.n)) if k != out]
        distance, near = min(
            (math.hypot(*((x[k] - a) / t for x, a, t in zip(X, q, tau))), k) for k in beside
        )
        radius = tau[0] * math.hypot(math.sqrt(reach), distance)
        rows = slice(count_below(X[0], q[0] - radius), count_below(X[0], q[0] + radius))

        U = [[(x - a) / t for x in column[rows]] for column, a, t in zip(X, q, tau)]
        w = [math.exp(-0.5 * d * d) for d in map(math.hypot, *U)]
        if data.w is not None:
            w = [a * b for a, b in zip(w, data.w[rows])]
        if rows.start <= out < rows.stop:
            w[out - rows.start] = 0.0
        Y = [[y - column[near] for y in column[rows]] for column in data.Y]

        products = polynomial_terms(len(X), smoother.degree)[1:]
        Z = [[1.0] * len(w)] + [multiply(U[j], U[k[0]]) if k else U[j] for j, *k in products]
        A = cross_products(Z, w)
        # A term that is 0 in all these rows is 0 at the query too, and cannot matter.
        kept = [j for j, h in enumerate(smoother.held) if not h and (A[j][j] or A[0][j])]
        # Weights below 1e-200 may have had light companions that underflowed.
        M, sound = [[A[j][k] for k in kept] for j in kept], A[0][0] > 1e-200
        for j in range(len(M)):
            sound = sound and M[j][j] > 0
            if sound:
                eliminate(M, j)
        if not sound:
            results.append([0.0] * len(Y) + [math.inf, math.inf])
            continue
        reaches = [x * A[0][0] for x in M[0]]
        doubt = sum(M[i][i] * A[j][j] for i, j in enumerate(kept)) + floor * dot(reaches, reaches)
        sides = [transposed_times([Z[j] for j in kept], multiply(w, y)) for y in Y]
        values = [dot(M[0], side) + column[near] for side, column in zip(sides, data.Y)]
        results.append([*values, M[0][0], doubt])
    return [list(column) for column in zip(*results)]


def smooth(smoother: Smoother, tau: Vector, queries: Matrix, left_out: Rows) -> Matrix:
    """The fitted values of each target, then (A⁻¹)₀₀, which is rough where it was in doubt.

    `tau` and the queries are for the features that vary.
    """
    low, high, (lightest, heaviest) = smoother.low, smoother.high, smoother.weights
    degree = smoother.degree
    narrowest = min(1.0, *((b - a) / t for a, b, t in zip(low, high, tau)))
    rounding = min(max(TIE * max(b, -a) / t for a, b, t in zip(low, high, tau)), 1.0)
    # In a trusted fit an error grows by at most √(WELL_CONDITIONED / floor). That is to be 3e4,
    # which leaves skipped rows harmless, and so little that rounding in x never makes a slope.
    floor = max(1e-4 * narrowest ** (2 * degree), 1e3 * WELL_CONDITIONED * rounding**2)
    reach = REACH + 2 * (math.log(heaviest) - math.log(lightest))
    *values, doubts = local_fits(smoother, tau, queries, left_out, reach, floor)
    doubtful = [i for i, doubt in enumerate(doubts) if not doubt <= WELL_CONDITIONED]
    if not doubtful:
        return values
    mended, Q, known = [list(column) for column in values], list(queries), {}
    for i in watched(doubtful):
        query = tuple(q[i] for q in Q), -1 if left_out is None else left_out[i]
        if query not in known:
            known[query] = careful_fit(smoother, tau, *query)
        for column, value in zip(mended, known[query]):
            column[i] = value
    return mended
