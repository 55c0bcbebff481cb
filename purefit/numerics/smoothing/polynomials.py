"""A local polynomial: its terms, the rows that can matter to it, and how exact it is to be.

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
from ..core.records import TIE, Data, Floats, Matrix, Record, Vector

Terms = list[tuple[int, int]]


class Problem(Record):
    """All that is the same at every query."""

    points: Data  # The rows, sorted and with their ties pooled.
    terms: Terms
    tau: Vector
    unit: Vector


class Tolerances(Record):
    """The thresholds of a local fit."""

    reach: float  # A row whose ‖(x - q) / tau‖² is this much above the nearest row's is skipped.
    # normal_equation.py
    farthest: float  # The most that this square may be in the nearest row.
    inflation: float  # Aⱼⱼ over its pivot. Up to this, the pivot has correct digits.
    leftover: float  # The error at the query of a relation among the terms, relative to their size.
    amplification: float  # Of a rounding error, on its way to the value.
    steepness: float  # The slope of the equivalent kernel, relative to its size.
    # gauss_transform.py
    fewest_queries: int  # For fewer in a group, the plain sums are as quick.
    exponent: float
    series_terms: int  # exponentⁿ / n! is the error of the series.
    # weighted_lu.py
    tie: float  # Values of x this close, relatively, differ only by rounding.
    precision: float  # What a difference of two x, or a step of elimination, is good to.
    margin: float  # A term within so many times its rounding error counts as dependent.
    least_entry: float  # A smaller entry counts as 0: dividing by it could overflow.
    greatest_log_root: float  # log √w is capped at this, so that it stays finite.

    def for_rounding(self, rounding: float) -> Tolerances:
        """Between two u that differ by `rounding`, l would have a slope of about 1 / rounding."""
        if 30 * rounding * self.steepness <= 1:
            return self
        return self.replace(steepness=1 / (30 * rounding))

    def about(self, origin: Vector, unit: Vector) -> Tolerances:
        """For a fit to rows near this origin, whose x have been rounded as it has."""
        return self.for_rounding(self.tie * max(abs(a) / u for a, u in zip(origin, unit)))


#: For 9 digits. A skipped row has e⁻⁷² = 5e-32 of the weight of the nearest.
PRECISE = Tolerances(144.0, 1e5, 1e12, 1e-14, 3e5, 1e8, 4, 3.0, 26, TIE, 1e-14, 4.0, 1e-250, 100.0)
#: For the 4 digits that it takes to compare one tau with another.
ROUGH = PRECISE.replace(
    reach=80.0, leftover=1e-8, amplification=1e11, steepness=1e6, series_terms=18
)


def polynomial_terms(m: int, degree: int) -> Terms:
    """The constant, then the m features, then their products, up to the `degree`."""
    constant_and_linear = [(0, k) for k in range(m + 1 if degree else 1)]
    if degree < 2:
        return constant_and_linear
    return constant_and_linear + [(j, k) for j in range(1, m + 1) for k in range(j, m + 1)]


def design(U: Floats, terms: Terms) -> Floats:
    """The column of each term."""
    U = [[1.0] * len(U[0]), *U]
    return [multiply(U[j], U[k]) if j else U[k] for j, k in terms]


def terms_at(x: Vector, origin: Vector, problem: Problem) -> list[float]:
    """The terms of one row."""
    u = [1.0, *((a - b) / unit for a, b, unit in zip(x, origin, problem.unit))]
    return [u[j] * u[k] for j, k in problem.terms]


def squared_distances(X: Matrix, q: Vector, tau: Vector) -> list[float]:
    return squared_lengths(scaled_offsets(X, q, tau))


def rows_in_reach(problem: Problem, q: Vector, left_out: int, reach: float) -> range:
    """A range of rows outside which the first feature alone puts a row out of reach."""
    X, tau = problem.points.X, problem.tau
    at = count_below(X[0], q[0])
    beside = range(max(at - 2, 0), min(at + 2, problem.points.n))
    squares = squared_distances([x[beside.start : beside.stop] for x in X], q, tau)
    nearest = min((d for i, d in zip(beside, squares) if i != left_out), default=math.inf)
    radius = tau[0] * math.sqrt(nearest + reach)
    if radius == math.inf:
        return range(problem.points.n)
    start, stop = count_below(X[0], q[0] - radius), count_below(X[0], q[0] + radius)
    return range(min(start, beside.start), max(stop, beside.stop))
