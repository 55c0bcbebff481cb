"""The variance of a coefficient or of a fitted value g·u, which for noise of size 1 is gᵀA⁻¹g.

With A⁻¹ = Σ r·rᵀ, that is Σ (g·r)², a sum in which nothing cancels. A robust covariance is held as
such a root too.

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
from ..core.algebra import as_rows, scaled_columns, weighted_sum
from ..core.columns import ranges, transpose
from ..core.double_double import ldexp
from ..core.kernels import kernel
from ..core.records import Data, Matrix, Record, Vector
from ..design.basis import exponents, identity_basis
from ..design.coefficients import coefficient_rows
from ..design.loops import combine, cross_products, squared_norms

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..linear.covariance import Covariance


class Uncertainty(Record):
    """Of the coefficients for one target."""

    covariance: Covariance
    s: float  # The size of the noise, in the scale of the basis.
    robust: Matrix | None  # A root that takes the place of s times that of A⁻¹.
    exponent: int  # Errors in the scale of the basis are to be multiplied by 2 to this power.
    df: float  # Of t and F. It is infinite for z and χ².
    rounding: float  # An s up to this is only rounding. Infinite for an exact fit.

    def root(self) -> tuple[Matrix, float]:
        """A root of the covariance of u, and a factor of it."""
        return (self.covariance.root, self.s) if self.robust is None else (self.robust, 1.0)

    def s_is_rounding(self) -> bool:
        """Whether the fit is exact but for rounding. If s is 0, it is exact indeed."""
        return 0 < self.s <= self.rounding


def variances_of(uncertainty: Uncertainty, rows: Data) -> tuple[Vector, Vector]:
    """Σ (z·r)² for each row, by the root of the covariance, and by that of A⁻¹.

    A robust variance is NaN if it is less than noise of the size `rounding` would give.
    """
    basis, root, _ = uncertainty.covariance
    norms = squared_norms(rows, basis, root)
    if uncertainty.robust is None:
        return norms, norms
    variances = squared_norms(rows, basis, uncertainty.robust)
    margins = weighted_sum([1.0, -uncertainty.rounding * uncertainty.rounding], [variances, norms])
    if ranges(Data([margins], [], None, rows.n), 1)[0][0] >= 0:
        return variances, norms
    return [math.nan if margin < 0 else x for x, margin in zip(variances, margins)], norms


def standard_errors(uncertainty: Uncertainty) -> list[float]:
    """Of each of the user's coefficients."""
    basis, s = uncertainty.covariance.basis, uncertainty.root()[1]
    variances = variances_of(uncertainty, coefficient_rows(basis))[0]
    errors = [standard_error(s, variance) for variance in variances]
    return [ldexp(error, e + uncertainty.exponent) for error, e in zip(errors, exponents(basis))]


def covariance_matrix(uncertainty: Uncertainty, unknown: set[int]) -> Matrix:
    """Of the user's coefficients, with NaN for the `unknown` ones."""
    basis, (root, s) = uncertainty.covariance.basis, uncertainty.root()
    p, powers = basis.terms.size, [e + uncertainty.exponent for e in exponents(basis)]
    units = [math.nan if j in unknown else ldexp(s, e) for j, e in enumerate(powers[:p])]
    changes = transpose(combine(coefficient_rows(basis), basis, root or [[0.0] * p]))
    return cross_products(as_rows(scaled_columns(changes, units)), identity_basis(p))[0]


def fitted_variances(uncertainty: Uncertainty, rows: Data) -> Vector:
    """Σ (z·r)² for each row. It is infinite where a null vector would change the fit."""
    basis, _, null = uncertainty.covariance
    variances, norms = variances_of(uncertainty, rows)
    for vector, noise in null:
        (changes,) = combine(rows, basis.unreplaced(), [vector])
        # A row's share of the noise is about the root of its leverage. This is far beyond it.
        limits = (1e3 * noise * math.sqrt(norm) for norm in norms)
        beyond = zip(variances, changes, limits)
        variances = [math.inf if abs(change) > most else x for x, change, most in beyond]
    return variances


def intervals(uncertainty: Uncertainty, rows: Data, centres: Vector, t: float, new: bool) -> Matrix:
    """The lows and the highs, t standard errors from the centres. If `new`, of observations."""
    noise = new * (1.0 if uncertainty.robust is None else uncertainty.s**2)
    multiplier = ldexp(t * uncertainty.root()[1], uncertainty.exponent)
    return interval_ends(centres, fitted_variances(uncertainty, rows), rows.w, noise, multiplier)


@kernel
def interval_ends(
    centres: Vector, variances: Vector, w: Vector | None, noise: float, multiplier: float
) -> Matrix:
    """Each centre ∓ reach·√(variance + noise/w)."""
    totals = [x + noise / w_i for x, w_i in zip(variances, w or [1.0] * len(centres))]
    halves = [x if x == math.inf else standard_error(multiplier, x) for x in totals]
    return [list(map(sub, centres, halves)), list(map(add, centres, halves))]
