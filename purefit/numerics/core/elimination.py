"""Gauss-Jordan inversion of A = ZᵀWZ, with a record of what each step shows about the columns.

Z is the design matrix, W the diagonal matrix of the weights, and y a target.

Just before column j is eliminated, row j of the matrix holds the regression of that column on the
earlier ones: a vector t, with tⱼ = 1, such that Z·t is the residual. The pivot is the weighted sum
of squares of that residual. So a tiny pivot marks a column that is a combination of earlier ones.
Such a column is "aliased", as R says, and is skipped.

Each right-hand side c = ZᵀWy rides along as one more row under A. By the same rule it ends as the
t of y, whose residual is y + Z·t. So the solution A⁻¹c is -t.

A function marked `@kernel` has a twin in C.

>>> elimination = gauss_jordan([[2.0, 3.0], [3.0, 5.0], [8.0, 13.0]], [0.0, 0.0], LEAST_PIVOT_SHARE)
>>> elimination.inverse, elimination.solutions, elimination.pivots
([[5.0, -3.0], [-3.0, 2.0]], [[1.0, 2.0]], [2.0, 0.5])
"""

from __future__ import annotations

import math

from ...reference.arithmetic import dot, multiply
from ...reference.errors import DataError
from ...reference.matrices import eliminate
from .kernels import kernel, with_progress
from .records import Floats, Matrix, Record, Vector

#: The entries of A are rounded. So a pivot cannot be told from 0 if it is below this share of the
#: squares that cancelled to leave it.
LEAST_PIVOT_SHARE = 1e-13
#: A square matrix of this size takes 200 MB, and its inversion 10¹¹ operations.
MOST_UNKNOWNS = 5000


class Elimination(Record):
    """What the inversion of A gave. Aliased columns count as absent, and their entries are 0."""

    inverse: Matrix
    solutions: Floats  # A⁻¹c for each right-hand side c.
    regressions: Matrix  # Each column's t.
    root: Matrix  # F with F·Fᵀ = A⁻¹. It has the column t / √pivot for each that is not aliased.
    triangle: Matrix  # The columns of the Cholesky factor R, with RᵀR = A; then R⁻ᵀc for each c.
    explained: list[float]  # cᵀA⁻¹c for each c: the sum of squares that the fit explains.
    diagonal: list[float]  # The diagonal of A.
    pivots: list[float]  # 0 for an aliased column.
    uncancelled: list[float]  # Σ tₖ²·Aₖₖ: what each pivot would be if nothing cancelled.
    left: list[float]  # What is left of each column: its pivot, even if it is aliased.
    tolerances: list[float]  # As they were given to `gauss_jordan`.

    def aliased(self) -> list[int]:
        """The numbers of the columns that were skipped."""
        return [j for j, pivot in enumerate(self.pivots) if not pivot]

    def same_aliasing(self) -> list[float]:
        """The tolerances with which another elimination skips the columns that this one did."""
        return [0.0 if pivot else math.inf for pivot in self.pivots]


def check_unknown_count(unknowns: int) -> None:
    """Refuse a system of more than MOST_UNKNOWNS unknowns, besides an intercept."""
    if unknowns > MOST_UNKNOWNS + 1:
        raise DataError(
            f"this fit would solve for {unknowns:,} coefficients at once, and the limit is "
            f"{MOST_UNKNOWNS:,}: use fewer features or terms"
        )


@kernel
def gauss_jordan(S: Matrix, tolerances: Vector, resolution: float) -> Elimination:
    """Invert A and solve for each c, where S holds the columns of A and then each c.

    A column is aliased unless its pivot exceeds its tolerance, which allows for the rounding of the
    data, plus `resolution` times its uncancelled size, which allows for the rounding of A.
    """
    p = len(tolerances)
    M = [list(row) for row in S]
    diagonal = [M[j][j] for j in range(p)]
    pivots = [0.0] * p
    triangle = [[0.0] * p for _ in M]
    regressions, root, uncancelled, left = [], [], [], []

    def without_aliased(row: Vector) -> list[float]:
        return [entry if pivot else 0.0 for entry, pivot in zip(row, pivots)]

    for j in with_progress(range(p), share_of_work=0.3):
        t = [*without_aliased(M[j][:j]), 1.0]
        regressions.append(t + [0.0] * (p - 1 - j))
        uncancelled.append(dot(multiply(t, t), diagonal))
        left.append(M[j][j])
        if M[j][j] > tolerances[j] + resolution * uncancelled[j]:
            pivots[j] = M[j][j]
            length = math.sqrt(pivots[j])
            root.append([t_k / length for t_k in regressions[j]])
            for k in range(j, len(M)):
                triangle[k][j] = M[k][j] / length
            eliminate(M, j)
    M = [without_aliased(row) for row in M]
    return Elimination(
        inverse=[row if pivot else [0.0] * p for row, pivot in zip(M, pivots)],
        solutions=[[0.0 - entry for entry in row] for row in M[p:]],  # -entry could be -0.0.
        regressions=regressions,
        root=root,
        triangle=triangle,
        explained=[dot(side, side) for side in triangle[p:]],
        diagonal=diagonal,
        pivots=pivots,
        uncancelled=uncancelled,
        left=left,
        tolerances=list(tolerances),
    )
