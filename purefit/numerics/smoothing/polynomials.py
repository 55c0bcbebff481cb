"""A local polynomial: its terms, and the rows that are near enough to matter to it.

It is written in u = (x - origin) / unit, where the origin is a row near the query. With u₀ = 1,
every term up to the second degree is a product uⱼ·uₖ, and is known by its pair (j, k).

>>> polynomial_terms(1, 2), design([[2.0, 3.0]], polynomial_terms(1, 2))
([(0, 0), (0, 1), (1, 1)], [[1.0, 1.0], [2.0, 3.0], [4.0, 9.0]])
"""

from __future__ import annotations

import math

from ...reference.arithmetic import multiply
from ...reference.local import scaled_offsets, squared_lengths
from ..core.columns import count_below
from ..core.records import Data, Floats, Matrix, Record, Vector

Terms = list[tuple[int, int]]


class LocalPolynomial(Record):
    """A locally weighted regression with its bandwidths: all that is the same at every query."""

    points: Data  # The rows, sorted and with their ties pooled.
    terms: Terms
    tau: Vector  # The bandwidth of each feature.
    unit: Vector  # What each feature is divided by in the terms.


def polynomial_terms(m: int, degree: int) -> Terms:
    """The constant, then the m features, then their products, up to the `degree`."""
    terms = [(0, 0)]
    if degree >= 1:
        terms += [(0, k) for k in range(1, m + 1)]
    if degree >= 2:
        terms += [(j, k) for j in range(1, m + 1) for k in range(j, m + 1)]
    return terms


def design(U: Floats, terms: Terms) -> Floats:
    """The column of each term, from the columns u₁, u₂, … of the features."""
    U = [[1.0] * len(U[0]), *U]
    return [multiply(U[j], U[k]) if j > 0 else U[k] for j, k in terms]


def terms_at(x: Vector, origin: Vector, polynomial: LocalPolynomial) -> list[float]:
    """The terms of the one row x."""
    u = [1.0, *((a - b) / unit for a, b, unit in zip(x, origin, polynomial.unit))]
    return [u[j] * u[k] for j, k in polynomial.terms]


def squared_distances(X: Matrix, q: Vector, tau: Vector) -> list[float]:
    """‖(x - q) / tau‖² of each row."""
    return squared_lengths(scaled_offsets(X, q, tau))


def rows_in_reach(polynomial: LocalPolynomial, q: Vector, left_out: int, reach: float) -> range:
    """A range of the points that holds all whose squared distance is within `reach` of the least.

    They are sorted by the first feature, whose distance alone rules out those beyond the range.
    """
    X, tau = polynomial.points.X, polynomial.tau
    at = count_below(X[0], q[0])
    # Two on each side, since one of them may be left out.
    beside = range(max(at - 2, 0), min(at + 2, polynomial.points.n))
    squares = squared_distances([x[beside.start : beside.stop] for x in X], q, tau)
    nearest = min((d for i, d in zip(beside, squares) if i != left_out), default=math.inf)
    radius = tau[0] * math.sqrt(nearest + reach)
    if radius == math.inf:
        return range(polynomial.points.n)
    start, stop = count_below(X[0], q[0] - radius), count_below(X[0], q[0] + radius)
    return range(min(start, beside.start), max(stop, beside.stop))
