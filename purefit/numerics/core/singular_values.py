"""The singular value decomposition, by Jacobi's one-sided method.

Rotate each pair of vectors until the two are orthogonal, and repeat until all pairs are. Unlike
quicker methods, it finds small singular values to full accuracy whatever the units of the columns.

>>> rotated, rotation = singular_vectors([[3.0, 0.0], [4.0, 5.0]])
>>> sorted(round(dot(v, v), 9) for v in rotated)
[5.0, 45.0]
"""

from __future__ import annotations

import math
from itertools import combinations

from ...reference.arithmetic import dot
from .kernels import kernel, watched
from .records import Matrix, Vector

#: Vectors are orthogonal if the cosine of their angle is below this. Some ten sweeps achieve it.
ORTHOGONAL, MOST_SWEEPS = 1e-12, 60


def singular_vectors(A: Matrix) -> tuple[Matrix, Matrix]:
    """A·V, whose columns are orthogonal and as long as the singular values; and V itself."""
    return jacobi(A, ORTHOGONAL, MOST_SWEEPS)


def longest_first(squares: Vector) -> list[int]:
    """The order in which a sweep takes the vectors. It saves a third of the sweeps (de Rijk)."""
    return sorted(range(len(squares)), key=squares.__getitem__, reverse=True)


@kernel
def jacobi(A: Matrix, orthogonal: float, sweeps: int) -> tuple[Matrix, Matrix]:
    count = len(A)
    B = [list(column) for column in A]
    V = [[float(j == k) for k in range(count)] for j in range(count)]
    for _ in watched(range(sweeps), 0.9, 5):
        rotated = False
        for j, k in combinations(longest_first([dot(b, b) for b in B]), 2):
            a, b, across = dot(B[j], B[j]), dot(B[k], B[k]), dot(B[j], B[k])
            if abs(across) <= orthogonal * math.sqrt(a) * math.sqrt(b):
                continue
            cot = (b - a) / (2 * across)  # Of twice the angle.
            tan = math.copysign(1, cot) / (abs(cot) + math.hypot(1, cot))
            cos, rotated = 1 / math.sqrt(1 + tan * tan), True
            for M in (B, V):
                x, y = M[j], M[k]
                M[j] = [cos * (p - tan * q) for p, q in zip(x, y)]
                M[k] = [cos * (q + tan * p) for p, q in zip(x, y)]
        if not rotated:
            break
    return B, V
