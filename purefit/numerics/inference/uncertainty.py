"""Standard errors of the coefficients, and intervals for fitted values and new observations.

A fit works in a basis: the user's terms, shifted and scaled by powers of two to lose fewer digits.
Z is its design matrix, u its coefficients, W the weights, and A = ZᵀWZ or the Hessian. A fitted
value is z·u for a row z, and so is each of the user's coefficients, for a row made to pick it out.
If the noise in y has the standard deviation s, then z·u has the variance s²·zᵀA⁻¹z.

A⁻¹ is held as a root: a matrix F with F·Fᵀ = A⁻¹. Then zᵀA⁻¹z = ‖Fᵀz‖², a sum of squares in which
nothing cancels. A robust covariance is held as such a root too.
A function marked `@kernel` has a twin in C.

>>> from ..linear.covariance import covariance_of
>>> from ..linear.normal_equation import normal_equation
>>> from ..design.terms import linear_terms
>>> equation = normal_equation(Data([[1.0, 2.0, 3.0, 4.0]], [], None, 4), linear_terms(1, True))
>>> uncertainty = Uncertainty(covariance_of(equation), 1.0, None, 0, 2, 0.0)
>>> [round(error**2, 12) for error in standard_errors(uncertainty)]
[1.5, 0.2]
"""

from __future__ import annotations

import math
from operator import add, sub

from ...reference.inference import standard_error
from ..core.algebra import as_design, scaled_columns, weighted_sum
from ..core.columns import least_or_nan, transpose
from ..core.double_double import ldexp
from ..core.kernels import kernel
from ..core.records import Data, Matrix, Record, Vector
from ..design.basis import exponents, identity_basis
from ..design.coefficients import coefficient_rows
from ..design.loops import cross_products, design_times, squared_norms

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..linear.covariance import Covariance

#: A row that has a collinearity of the training rows misses it by about its tolerance times the
#: root of the row's leverage. A row that misses it by this many times more does not have it.
FAR_BEYOND = 1e3


class Uncertainty(Record):
    """What the standard errors for one target are computed from."""

    covariance: Covariance
    s: float  # The standard deviation of the noise, in the scale of the basis.
    robust: Matrix | None  # A root of the robust covariance, which takes the place of s·F.
    exponent: int  # Errors in the scale of the basis are to be multiplied by 2 to this power.
    df: float  # The degrees of freedom of the tests. It is infinite for normal and χ² tests.
    rounding: float  # An s up to this is only rounding. Infinite for an exact fit.

    def root(self) -> tuple[Matrix, float]:
        """A matrix and a factor, whose product is a root of the covariance of u."""
        if self.robust is None:
            return self.covariance.root, self.s
        return self.robust, 1.0

    def s_is_rounding(self) -> bool:
        """Whether s is above 0 only because of rounding."""
        return 0 < self.s <= self.rounding


def variances_of(uncertainty: Uncertainty, rows: Data) -> tuple[Vector, Vector]:
    """For each row z: the variance of z·u, without the factor s² of a classical one; and zᵀA⁻¹z.

    A robust variance is NaN if it is less than residuals of the size `rounding` would give.
    """
    basis = uncertainty.covariance.basis
    norms = squared_norms(rows, basis, uncertainty.covariance.root)
    if uncertainty.robust is None:
        return norms, norms
    variances = squared_norms(rows, basis, uncertainty.robust)
    margins = weighted_sum([1.0, -uncertainty.rounding * uncertainty.rounding], [variances, norms])
    if least_or_nan(margins) >= 0:
        return variances, norms
    return [math.nan if margin < 0 else x for x, margin in zip(variances, margins)], norms


def standard_errors(uncertainty: Uncertainty) -> list[float]:
    """The standard error of each of the user's coefficients."""
    basis = uncertainty.covariance.basis
    _, factor = uncertainty.root()
    variances, _ = variances_of(uncertainty, coefficient_rows(basis))
    errors = [standard_error(factor, variance) for variance in variances]
    return [ldexp(error, e + uncertainty.exponent) for error, e in zip(errors, exponents(basis))]


def covariance_matrix(uncertainty: Uncertainty, unknown: set[int]) -> Matrix:
    """The covariance matrix of the user's coefficients, with NaN for the `unknown` ones.

    Those are the ones that have no standard error.
    """
    basis = uncertainty.covariance.basis
    p = basis.terms.column_count
    root, factor = uncertainty.root()
    powers = [e + uncertainty.exponent for e in exponents(basis)[:p]]
    units = [math.nan if j in unknown else ldexp(factor, e) for j, e in enumerate(powers)]
    # Each column of the root, turned from u into the user's coefficients, becomes a row here.
    changes = transpose(design_times(coefficient_rows(basis), basis, root or [[0.0] * p]))
    matrix, _ = cross_products(as_design(scaled_columns(changes, units)), identity_basis(p))
    return matrix


def fitted_variances(uncertainty: Uncertainty, rows: Data) -> Vector:
    """The variance of each row's fitted value, without the factor s² of a classical one.

    It is infinite in a row that breaks a collinearity of the training rows, since the data do not
    fix the fit there.
    """
    covariance = uncertainty.covariance
    variances, norms = variances_of(uncertainty, rows)
    for null in covariance.null:  # A combination of the terms that is 0 in the training rows.
        (values,) = design_times(rows, covariance.basis.without_replacements(), [null.vector])
        limit = FAR_BEYOND * null.tolerance
        variances = [
            math.inf if abs(value) > limit * math.sqrt(norm) else variance
            for variance, value, norm in zip(variances, values, norms)
        ]
    return variances


def intervals(uncertainty: Uncertainty, rows: Data, centres: Vector, t: float, new: bool) -> Matrix:
    """The lower and the upper ends of intervals, t standard errors from the fitted `centres`.

    They are for new observations if `new`, and otherwise for the mean.
    """
    if not new:
        noise_variance = 0.0
    elif uncertainty.robust is None:
        noise_variance = 1.0  # s is in the multiplier.
    else:
        noise_variance = uncertainty.s**2
    _, factor = uncertainty.root()
    multiplier = ldexp(t * factor, uncertainty.exponent)
    variances = fitted_variances(uncertainty, rows)
    return interval_ends(centres, variances, rows.w, noise_variance, multiplier)


@kernel
def interval_ends(
    centres: Vector, variances: Vector, w: Vector | None, noise: float, multiplier: float
) -> Matrix:
    """Each centre ∓ multiplier·√(variance + noise/w). `noise` is the variance of y at weight 1."""
    totals = [x + noise / w_i for x, w_i in zip(variances, w or [1.0] * len(centres))]
    halves = [x if x == math.inf else standard_error(multiplier, x) for x in totals]
    return [list(map(sub, centres, halves)), list(map(add, centres, halves))]
