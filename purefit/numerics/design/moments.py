"""Weighted means and standard deviations of the terms and the targets, and R² from them.

A term is a feature or a product of features, as the user gave it. X holds the features, Y the
targets and w the weights. The sums are taken in a `Basis`, which shifts each column to near 0 and
scales it, so that they neither cancel nor overflow.

>>> column_moments(Data([[1.0, 3.0]], [[5.0, 5.0]], None, 2), linear_terms(1, True))
Moments(weight=2.0, means=[2.0, 5.0], deviations=[1.0, 0.0])
"""

from __future__ import annotations

import math

from ...reference.errors import DataError
from ...reference.inference import r_squared
from ..core.algebra import weighted_sum
from ..core.columns import check_all_finite, full_ranges
from ..core.records import FEW_ULPS, Data, Matrix, Record, Vector
from .basis import TOO_LARGE, identity_basis, scaled_basis, unscaled_basis
from .loops import UNWEIGHTED, design, moments
from .terms import Terms, linear_terms

#: A mean whose square is at most this many variances from the shift costs the variance up to two
#: of its digits.
MOST_SQUARED_MEAN = 100
#: Each pass moves the shift to the mean that it found, so the second is nearly always the last.
MOST_PASSES = 3
#: A standard deviation between these can be squared, and multiplied by a penalty.
LEAST_DEVIATION, GREATEST_DEVIATION = 1e-140, 1e140


class Moments(Record):
    """The mean and the standard deviation of each term but the intercept, then of each target."""

    weight: float  # The total weight of the rows.
    means: list[float]
    deviations: list[float]  # Their sums of squares are divided by the total weight.


def terms_as_columns(data: Data, terms: Terms) -> tuple[Data, Terms]:
    """Data with a column of X for each term, and the linear terms that give the same model."""
    if terms.is_linear:
        return data, terms
    check_all_finite(data)
    features = data.without_targets()
    X = design(features, unscaled_basis(terms), UNWEIGHTED)[terms.first_slope :]
    low, _, _ = full_ranges(features.replace(X=X))  # NaN for a column that is not finite.
    if not all(map(math.isfinite, low)):
        raise DataError(TOO_LARGE)
    return data.replace(X=X), linear_terms(len(X), terms.intercept)


def column_moments(data: Data, terms: Terms) -> Moments:
    """The moments of the terms and the targets. A deviation within the mean's rounding is 0."""
    data, _ = terms_as_columns(data, terms)
    basis = scaled_basis(linear_terms(len(data.X), intercept=True), full_ranges(data))
    for _ in range(MOST_PASSES):  # Weights can put the mean far from the first shift, a median.
        sums, squares = moments(data, basis)
        weight = sums[0]  # The first column is the intercept's, which is all ones.
        shifted_means = [total / weight for total in sums[1:]]
        variances = [square / weight - m * m for square, m in zip(squares[1:], shifted_means)]
        means = [a + m / scale for a, m, scale in zip(basis.shift, shifted_means, basis.scale)]
        if all(m * m <= MOST_SQUARED_MEAN * v for m, v in zip(shifted_means, variances)):
            break
        basis = basis.replace(shift=means)
    deviations = [math.sqrt(max(v, 0.0)) / scale for v, scale in zip(variances, basis.scale)]
    deviations = [0.0 if sd <= FEW_ULPS * abs(mean) else sd for sd, mean in zip(deviations, means)]
    return Moments(weight, means, deviations)


def squared_deviations(deviations: Vector) -> list[float]:
    """The variances of the terms, of which a standardised L2 penalty is a multiple."""
    if not all(LEAST_DEVIATION < sd < GREATEST_DEVIATION for sd in deviations if sd):
        raise DataError("a term's spread is beyond 1e±140, too far to standardize: change its unit")
    return [sd * sd for sd in deviations]


def pooled(a: Moments, b: Moments) -> Moments:
    """The moments of two sets of rows taken together.

    If the sets have the shares s² and t² of the weight, and their means differ by `gap`, the
    variance is s²·(variance of a) + t²·(variance of b) + s²t²·gap².
    """
    weight = a.weight + b.weight
    s = math.sqrt(a.weight / weight)
    t = math.sqrt(b.weight / weight)
    gaps = [y - x for x, y in zip(a.means, b.means)]
    means = [x + t * t * gap for x, gap in zip(a.means, gaps)]
    parts = zip(a.deviations, b.deviations, gaps)
    return Moments(weight, means, [math.hypot(s * x, t * y, s * t * gap) for x, y, gap in parts])


def centred_r_squared(data: Data, fitted: Matrix) -> list[float]:
    """For each target, the R² of these fitted values. It is NaN for a constant target."""
    found = []
    for y, f in zip(data.Y, fitted):
        half_residuals = weighted_sum([0.5, -0.5], [y, f])  # Whole ones could overflow.
        pair = Data([half_residuals], [y], data.w, data.n)
        both = column_moments(pair, linear_terms(1, intercept=True))
        half_sd, y_sd = both.deviations
        # The root mean square of the residuals, in units in which y has the variance 1.
        rms = 2 * (math.hypot(both.means[0], half_sd) / (y_sd or 1.0))
        found.append(r_squared(rms * rms, 1.0 if y_sd > 0 else 0.0))
    return found


def sums_of(column: Vector, w: Vector | None = None) -> tuple[float, float]:
    """Σ wᵢ·xᵢ and Σ wᵢ·xᵢ² of a column x as it is, with no shift or scale."""
    (total,), (squares,) = moments(Data([column], [], w, len(column)), identity_basis(1))
    return total, squares


def weighted_mean(column: Vector, w: Vector | None) -> float:
    """Σ wᵢ·xᵢ / Σ wᵢ of a column x."""
    total, _ = sums_of(column, w)
    weight = len(column) if w is None else sums_of(w)[0]
    return total / weight


def root_mean_squares(data: Data) -> list[float]:
    """Of each column of X and then of Y, by weight."""
    _, squares = moments(data, unscaled_basis(linear_terms(len(data.X), True), len(data.Y)))
    return [math.sqrt(square / squares[0]) for square in squares[1:]]
