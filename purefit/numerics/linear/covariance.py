"""What the standard errors of a fit are made from: the inverse of its cross-products A = ZᵀWZ.

W is the diagonal matrix of the weights. Z is the design matrix in the fit's basis: the user's
terms, shifted, scaled and recombined so that they span the same fits but lose fewer digits.
"""

from __future__ import annotations

from ..core.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..core.records import Matrix
    from ..design.basis import Basis
    from .dependence import NullVector
    from .normal_equation import NormalEquation


class Covariance(Record):
    """A⁻¹, which is the covariance of the coefficients of the basis if y has the variance 1."""

    basis: Basis
    root: Matrix  # F with F·Fᵀ = A⁻¹. It has a column for each independent column of Z.
    null: list[NullVector]  # For each collinear column, a combination of terms that is 0.


def covariance_of(equation: NormalEquation) -> Covariance:
    """The parts of a solved normal equation that standard errors need."""
    return Covariance(equation.basis, equation.elimination.root, equation.null)
