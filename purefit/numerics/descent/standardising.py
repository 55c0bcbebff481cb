"""Columns on which gradient descent is quick: with the variance 1, and not too correlated.

Z is the design matrix and W holds the weights. The new columns are Z·B, so that their coefficients
θ give B·θ as those of Z. Beside an intercept they are centred too.

All is read from the Cholesky factor R of the normal equation: RᵀR = ZᵀWZ, plus any ridge penalty.
Column j of R is as long as column j of Z. If column 0 is the intercept's, R₀ⱼ / R₀₀ is the mean of
column j, and the entries below R₀ⱼ have the length of its deviations from that mean.

A basis is the terms as a solver has them: shifted, scaled and perhaps recombined.
"""

from __future__ import annotations

import math

from ..core.algebra import matrix_of_entries, product, scaled_columns
from .curvature import least_squares_curvature

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..core.records import Matrix
    from ..linear.normal_equation import NormalEquation


def standardising(equation: NormalEquation, total_weight: float) -> tuple[Matrix, bool]:
    """B, and whether it had to decorrelate the columns as well as to standardise them.

    A column of Z that is a combination of earlier ones is left out.
    """
    elimination = equation.elimination
    p = equation.basis.terms.column_count
    independent = [j for j, pivot in enumerate(elimination.pivots) if pivot]
    if not independent:
        return matrix_of_entries(p, 1, []), False  # One column of zeros, for θ to have an entry.
    count = len(independent)
    B = centring_and_scaling(equation, independent, total_weight)
    standardised = product(elimination.triangle[:p], B)
    curvature = least_squares_curvature(standardised, [0.0] * count, total_weight, count)
    # The normal equation replaces a nearly collinear column of Z by its residual on the others.
    # Decorrelation has then begun, and R no longer shows how correlated the columns were.
    has_residuals = any(elimination.pivots[j] for j, _ in equation.basis.replacements)
    if has_residuals or curvature.is_ill_conditioned():
        R_inverse = elimination.root  # The columns of Z·R⁻¹ are orthonormal.
        return scaled_columns(R_inverse, [math.sqrt(total_weight)] * count), True
    return B, False


def centring_and_scaling(
    equation: NormalEquation, columns: list[int], total_weight: float
) -> Matrix:
    """The B that standardises each of these columns of Z, and mixes none but the intercept's."""
    terms = equation.basis.terms
    R = equation.elimination.triangle  # A list of columns: R[j][i] is Rᵢⱼ.
    entries = []
    for k, j in enumerate(columns):
        if terms.intercept and j > 0:
            mean = R[j][0] / R[0][0]
            scale = math.sqrt(total_weight) / math.hypot(*R[j][1:])
            entries.append((0, k, -mean * scale))
        else:
            scale = math.sqrt(total_weight) / math.hypot(*R[j])
        entries.append((j, k, scale))
    return matrix_of_entries(terms.column_count, len(columns), entries)
