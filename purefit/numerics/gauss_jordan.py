"""Gauss-Jordan inversion of a symmetric, positive semi-definite matrix.

Row operations that turn [A | I | c] into [I | A⁻¹ | A⁻¹c] are done in place: once column j of A
has become a unit vector, its space holds column j of the inverse. Such a matrix needs no row
exchanges, and for A = ZᵀZ every intermediate has a meaning. Pivot j is the squared length of what
is left of column j after regression on the earlier ones, so a pivot near zero marks a dependent
column; and above the pivot stand the coefficients of that regression.

>>> done = gauss_jordan([[2.0, 3.0, 8.0], [3.0, 5.0, 13.0], [8.0, 13.0, 34.0]], [0.0, 0.0], 0.0)
>>> done.inverse, done.solutions, done.remainders
([[5.0, -3.0], [-3.0, 2.0]], [[1.0, 2.0]], [0.0])
"""

from __future__ import annotations

import math
from operator import mul

from .kernels import kernel, watched
from .records import Floats, Matrix, Record, Vector

#: An inverse with a variance inflation up to this has 11 digits, ample for a step or a statistic.
WELL_CONDITIONED = 1e5


class Elimination(Record):
    """Rows and columns of the unknowns that were left out are zero throughout."""

    inverse: Matrix
    root: Matrix  # Vectors r with A⁻¹ = Σ r·rᵀ: the columns Z·r are orthonormal.
    solutions: Floats  # A⁻¹c for each right-hand side.
    variances: list[float]  # The diagonal of the inverse.
    sizes: list[float]  # The diagonal of the whole matrix, before the elimination.
    remainders: list[float]  # yᵀy - cᵀA⁻¹c for each right-hand side.
    dependent: int  # How many pivots were too small.


@kernel
def gauss_jordan(S: Matrix, ridge: Vector, floor: float) -> Elimination:
    """Invert A + diag(ridge), where S = [[A, c], [cᵀ, yᵀy]] may hold any number of sides c.

    Unknown j is left out if `ridge[j]` is infinite, or its pivot is at most `floor` of its size.
    """
    p, M = len(ridge), [list(row) for row in S]
    for j in range(p):
        M[j][j] += ridge[j] if ridge[j] < math.inf else 0.0
    sizes = [row[j] for j, row in enumerate(M)]
    root, kept = [[0.0] * p for _ in range(p)], [False] * p
    for j in watched(range(p), 0.3):
        pivot = M[j][j]
        if ridge[j] == math.inf or not pivot > floor * sizes[j]:
            continue
        length = math.sqrt(pivot)
        root[j][: j + 1] = [-M[i][j] / length if kept[i] else 0.0 for i in range(j)] + [1 / length]
        kept[j], M[j][j] = True, 1.0
        M[j] = [a / pivot for a in M[j]]
        for i in range(len(M)):
            if i != j:
                factor, M[i][j] = M[i][j], 0.0
                M[i] = [a - factor * b for a, b in zip(M[i], M[j])]
    inverse = [[M[j][k] if kept[j] and kept[k] else 0.0 for k in range(p)] for j in range(p)]
    solutions = [[M[j][t] if kept[j] else 0.0 for j in range(p)] for t in range(p, len(M))]
    variances, remainders = [inverse[j][j] for j in range(p)], [M[t][t] for t in range(p, len(M))]
    dependent = kept.count(False) - list(ridge).count(math.inf)
    return Elimination(inverse, root, solutions, variances, sizes, remainders, dependent)


def inflation(done: Elimination) -> float:
    """The greatest variance inflation factor, Aⱼⱼ·(A⁻¹)ⱼⱼ: by this much rounding errors grow."""
    return math.inf if done.dependent else max(map(mul, done.variances, done.sizes))
