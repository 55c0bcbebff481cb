"""Gauss-Jordan inversion of A = ZᵀWZ, with a record of what each step shows about the columns.

Just before column j is eliminated, row j of the matrix holds the regression of that column on the
earlier ones: t, such that Z·t is its residual. The pivot is the squared length of that residual.
So a small pivot marks a column that is nearly a combination of earlier ones: it is aliased.

Each right-hand side c = ZᵀWy rides along as one more row under A. By the same rule it ends as the
t of y, whose residual is y + Z·t. So the solution A⁻¹c is -t.

>>> elimination = gauss_jordan([[2.0, 3.0], [3.0, 5.0], [8.0, 13.0]], [0.0, 0.0], RESOLUTION)
>>> elimination.inverse, elimination.solutions, elimination.pivots
([[5.0, -3.0], [-3.0, 2.0]], [[1.0, 2.0]], [2.0, 0.5])
"""

from __future__ import annotations

import math

from ...reference.arithmetic import dot, multiply
from ...reference.errors import DataError
from ...reference.matrices import eliminate
from .kernels import kernel, watched
from .records import Floats, Matrix, Record, Vector

#: A pivot below this share of its uncancelled size may be no more than the rounding of A.
RESOLUTION = 1e-13
#: A square matrix of this size takes 200 MB, and its inversion 10¹¹ operations.
MOST_UNKNOWNS = 5000


class Elimination(Record):
    """A column whose pivot is too small is aliased, and the rest is as if it were not there."""

    inverse: Matrix
    solutions: Floats  # A⁻¹c for each right-hand side c.
    regressions: Matrix  # Each column's t.
    root: Matrix  # Each t / √pivot, but for aliased columns; so that A⁻¹ = Σ r·rᵀ.
    triangle: Matrix  # The columns of R, where RᵀR = A; then R⁻ᵀc for each c.
    explained: list[float]  # cᵀA⁻¹c for each c.
    diagonal: list[float]  # Of A.
    pivots: list[float]  # 0 for an aliased column.
    uncancelled: list[float]  # Σ tₖ²·Aₖₖ: what the pivot would be if nothing cancelled.
    left: list[float]  # The pivots as they were found, those of aliased columns too.
    tolerances: list[float]  # The pivot that rounding of the column itself could explain.

    def aliased(self) -> list[int]:
        return [j for j, pivot in enumerate(self.pivots) if not pivot]

    def same_aliasing(self) -> list[float]:
        """The `noise` with which another elimination skips the columns that this one did."""
        return [0.0 if pivot else math.inf for pivot in self.pivots]


def check_size(unknowns: int) -> None:
    if unknowns > MOST_UNKNOWNS + 1:
        raise DataError(
            f"this fit would solve for {unknowns:,} coefficients at once, and the limit is "
            f"{MOST_UNKNOWNS:,}: use fewer features or terms"
        )


@kernel
def gauss_jordan(S: Matrix, noise: Vector, resolution: float) -> Elimination:
    """S holds A, and then any right-hand sides. A pivot within its column's `noise` is none."""
    p, M = len(noise), [list(row) for row in S]
    diagonal, pivots, uncancelled, left = [M[j][j] for j in range(p)], [0.0] * p, [], []
    regressions, root, triangle = [], [], [[0.0] * p for _ in M]
    for j in watched(range(p), 0.3):
        t = [entry if pivot else 0.0 for entry, pivot in zip(M[j][:j], pivots)] + [1.0]
        uncancelled.append(dot(multiply(t, t), diagonal))
        left.append(M[j][j])
        regressions.append(t + [0.0] * (p - 1 - j))
        if M[j][j] > noise[j] + resolution * uncancelled[j]:
            pivots[j], length = M[j][j], math.sqrt(M[j][j])
            root.append([t_k / length for t_k in regressions[j]])
            for k in range(j, len(M)):
                triangle[k][j] = M[k][j] / length
            eliminate(M, j)
    M = [[entry if pivot else 0.0 for entry, pivot in zip(row, pivots)] for row in M]
    inverse = [row if pivot else [0.0] * p for row, pivot in zip(M, pivots)]
    solutions = [[0.0 - entry for entry in row] for row in M[p:]]
    explained = [dot(side, side) for side in triangle[p:]]
    return Elimination(
        inverse,
        solutions,
        regressions,
        root,
        triangle,
        explained,
        diagonal,
        pivots,
        uncancelled,
        left,
        list(noise),
    )
