"""The mean and the standard deviation of each term as the user sees it, and of each target.

>>> column_moments(Data([[1.0, 3.0]], [[5.0, 5.0]], None, 2), linear_terms(1, True))
Moments(weight=2.0, means=[2.0, 5.0], deviations=[1.0, 0.0])
"""

from __future__ import annotations

import math

from ...reference.errors import DataError
from ...reference.inference import r_squared
from ..core.algebra import weighted_sum
from ..core.columns import finite_ranges, ranges
from ..core.records import TIE, Data, Matrix, Record, Vector
from .basis import TOO_LARGE, identity_basis, scaled_basis, unit_basis
from .loops import design, moments
from .terms import Terms, linear_terms


class Moments(Record):
    weight: float
    means: list[float]
    deviations: list[float]  # Weighted, and over the total weight.


def written_out(data: Data, terms: Terms) -> tuple[Data, Terms]:
    """The same model, with each term written out as a column of X."""
    if terms.linear:
        return data, terms
    finite_ranges(data)
    features = data.without_targets()
    X = design(features, unit_basis(terms), False)[terms.intercept :]
    if not all(map(math.isfinite, ranges(features.replace(X=X), 1)[0])):
        raise DataError(TOO_LARGE)
    return data.replace(X=X), linear_terms(len(X), terms.intercept)


def column_moments(data: Data, terms: Terms) -> Moments:
    """Sums about a middle value, so that little cancels. A spread within rounding is none."""
    data = written_out(data, terms)[0]
    basis = scaled_basis(linear_terms(len(data.X), True), ranges(data, 1))
    for _ in range(3):  # Weights can put the mean far from the middle.
        (weight, *sums), (_, *squares) = moments(data, basis)
        means = [total / weight for total in sums]
        variances = [square / weight - mean * mean for square, mean in zip(squares, means)]
        shifts = [a + mean / scale for a, mean, scale in zip(basis.shift, means, basis.scale)]
        if all(mean * mean <= 100 * variance for mean, variance in zip(means, variances)):
            break
        basis = basis.replace(shift=shifts)
    deviations = [math.sqrt(max(v, 0.0)) / scale for v, scale in zip(variances, basis.scale)]
    return Moments(weight, shifts, [d * (d > TIE * abs(m)) for d, m in zip(deviations, shifts)])


def squared_deviations(deviations: Vector) -> list[float]:
    """For a standardised L2 penalty, which is a multiple of them."""
    if not all(1e-140 < sd < 1e140 for sd in deviations if sd):
        raise DataError("a term's spread is beyond 1e±140, too far to standardize: change its unit")
    return [sd * sd for sd in deviations]


def pooled(a: Moments, b: Moments) -> Moments:
    """The moments of the rows of both."""
    weight = a.weight + b.weight
    s, t = math.sqrt(a.weight / weight), math.sqrt(b.weight / weight)
    gaps = [y - x for x, y in zip(a.means, b.means)]
    means = [x + t * t * gap for x, gap in zip(a.means, gaps)]
    parts = zip(a.deviations, b.deviations, gaps)
    return Moments(weight, means, [math.hypot(s * x, t * y, s * t * gap) for x, y, gap in parts])


def centred_r_squared(data: Data, fitted: Matrix) -> list[float]:
    """For each target, the R² of these fitted values. It is NaN for a constant target."""
    found = []
    for y, f in zip(data.Y, fitted):
        halves = weighted_sum([0.5, -0.5], [y, f])  # Whole residuals could overflow.
        _, (mean, _), (sd, y_sd) = column_moments(
            Data([halves], [y], data.w, data.n), linear_terms(1, True)
        )
        rms = 2 * math.hypot(mean, sd) / (y_sd or 1.0)
        found.append(r_squared(rms * rms, float(y_sd > 0)))
    return found


def sums_of(column: Vector, w: Vector | None = None) -> tuple[float, float]:
    """Σ wᵢ·xᵢ and Σ wᵢ·xᵢ²."""
    (total,), (squares,) = moments(Data([column], [], w, len(column)), identity_basis(1))
    return total, squares


def weighted_mean(column: Vector, w: Vector | None) -> float:
    n = len(column)
    return sums_of(column, w)[0] / (n if w is None else sums_of(w)[0])
