"""The singular value decomposition A = U·Σ·Vᵀ, by Jacobi's one-sided method.

Rotate each pair of columns until the two are orthogonal, and repeat such sweeps until all pairs
are. The rotations multiply to V, and the columns end as A·V = U·Σ. Unlike quicker methods, this
finds small singular values to full accuracy whatever the units of the columns.

A function marked `@kernel` has a twin in C.

>>> rotated, rotation = singular_vectors([[3.0, 0.0], [4.0, 5.0]])
>>> sorted(round(dot(v, v), 9) for v in rotated)
[5.0, 45.0]
"""

from __future__ import annotations

import math
from itertools import combinations

from ...reference.arithmetic import dot
from .kernels import kernel, with_progress
from .records import Matrix, Vector

#: Vectors are orthogonal if the cosine of their angle is below this.
ORTHOGONAL = 1e-12
#: Some ten sweeps are enough. This only stops a loop that rounding would keep going.
MOST_SWEEPS = 60


def singular_vectors(A: Matrix) -> tuple[Matrix, Matrix]:
    """A·V, whose columns are orthogonal and as long as the singular values; and V itself."""
    return jacobi(A, ORTHOGONAL, MOST_SWEEPS)


def longest_first(squares: Vector) -> list[int]:
    """The order of the columns by falling length, which saves a third of the sweeps (de Rijk)."""
    return sorted(range(len(squares)), key=squares.__getitem__, reverse=True)


@kernel
def jacobi(A: Matrix, orthogonal: float, sweeps: int) -> tuple[Matrix, Matrix]:
    """A·V and V, after sweeps that end when no pair has a cosine above `orthogonal`."""
    count = len(A)
    B = [list(column) for column in A]
    V = [[1.0 if j == k else 0.0 for k in range(count)] for j in range(count)]
    for _ in with_progress(range(sweeps), share_of_work=0.9, typical=5):
        rotated = False
        for j, k in combinations(longest_first([dot(b, b) for b in B]), 2):
            square_j = dot(B[j], B[j])
            square_k = dot(B[k], B[k])
            across = dot(B[j], B[k])
            if abs(across) <= orthogonal * math.sqrt(square_j) * math.sqrt(square_k):
                continue
            cot = (square_k - square_j) / (2 * across)  # The cotangent of twice the angle.
            tan = math.copysign(1, cot) / (abs(cot) + math.hypot(1, cot))
            cos = 1 / math.sqrt(1 + tan * tan)
            rotated = True
            for M in (B, V):
                x, y = M[j], M[k]
                M[j] = [cos * (p - tan * q) for p, q in zip(x, y)]
                M[k] = [cos * (q + tan * p) for p, q in zip(x, y)]
        if not rotated:
            break
    return B, V
