"""Bounds on the curvature of a loss: the greatest and the least eigenvalue of its Hessian.

The greatest, L, limits the rate of gradient descent. The least, μ, tells how far the optimum can
still be. Their ratio L/μ, the condition number, decides how many steps are needed.
"""

from __future__ import annotations

import math

from ..core.algebra import (
    as_design,
    diagonal_matrix,
    matrix_sum,
    product,
    scaled_columns,
    squared_lengths,
)
from ..core.elimination import LEAST_PIVOT_SHARE, check_unknown_count, gauss_jordan
from ..core.records import Matrix, Record, Vector
from ..design.basis import identity_basis
from ..design.loops import cross_products

#: Beyond this L/μ, the rounding of the gradient hides an error of 1e-9, and steps run to 10,000.
MOST_CONDITION = 1e5


class Curvature(Record):
    greatest: float  # L, or a little more.
    least: float  # μ, or a little less. 0 if rounding hides it.

    def is_ill_conditioned(self) -> bool:
        """Whether L and μ are too far apart for gradient descent to finish."""
        return not self.greatest <= MOST_CONDITION * self.least


def eigenvalue_bound(A: Matrix) -> float:
    """A little above the greatest eigenvalue of a positive semidefinite matrix.

    It is ‖A⁴‖^¼ in Frobenius' norm, which is the eighth root of the sum of the eigenvalues⁸.

    >>> round(eigenvalue_bound([[2.0, 0.0], [0.0, 1.0]]), 3)
    2.001
    """
    size = max(column[j] for j, column in enumerate(A))
    if not 0 < size < math.inf:
        return size
    scaled = scaled_columns(A, [1 / size] * len(A))  # So that its powers cannot overflow.
    square = product(scaled, scaled)
    sum_of_eighth_powers = sum(squared_lengths(product(square, square)))
    return size * math.sqrt(math.sqrt(math.sqrt(sum_of_eighth_powers)))


def least_eigenvalue_bound(inverse: Matrix) -> float:
    """A lower bound on the least positive eigenvalue of a matrix, from its inverse.

    If it is singular, that is the inverse of its independent rows and columns.
    """
    bound = eigenvalue_bound(inverse)
    return 1 / bound if bound else 1.0  # A matrix of zeros has none, and any number will do.


def least_squares_curvature(X: Matrix, ridge: Vector, n: float, rank: int) -> Curvature:
    """The curvature in θ of (‖y - X·θ‖² + Σ ridgeⱼ·θⱼ²) / 2n, which is the same for any y and θ.

    Descent from zero never moves in a direction in which the loss is flat, so those do not count.
    `rank` says how many others there are. If fewer are found, rounding hides the least curvature.
    """
    p = len(X)
    check_unknown_count(p)
    gram, _ = cross_products(as_design(X), identity_basis(p))
    hessian = matrix_sum(gram, 1.0, diagonal_matrix(ridge))
    no_tolerances = [0.0] * p
    elimination = gauss_jordan(hessian, no_tolerances, LEAST_PIVOT_SHARE)
    rank_found = p - len(elimination.aliased())
    least = least_eigenvalue_bound(elimination.inverse) if rank_found >= rank else 0.0
    return Curvature(greatest=eigenvalue_bound(hessian) / n, least=least / n)
