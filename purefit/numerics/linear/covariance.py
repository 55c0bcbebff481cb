"""What the standard errors of a fit are made from: the inverse of its cross-products A = ZᵀWZ."""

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
    root: Matrix  # Vectors r with A⁻¹ = Σ r·rᵀ, one for each independent column.
    null: list[NullVector]  # One for each dependent column.


def covariance_of(equation: NormalEquation) -> Covariance:
    return Covariance(equation.basis, equation.elimination.root, equation.null)
