"""Which columns to leave out, where many are all but combinations of each other.

Taken in their given order, overlapping peaks are each a little apart from the ones before. Yet some
combination of them, with huge multipliers, is no more than rounding. The column to leave out is
then not the last, but one that the others span with small multipliers. Gram-Schmidt with pivoting
finds those (Businger and Golub, 1965): it always takes next the column whose residual is longest,
measured against its tolerance, which is the squared length that rounding could explain.

>>> pivoted_dependence([[1.0, 0.0], [1.0, 1e-20], [0.0, 1.0]], [1e-28] * 3, EQUAL_SHARE)
[(1, [-1.0, 1.0, 0.0])]
"""

from __future__ import annotations

from ...reference.arithmetic import dot
from ...reference.matrices import add_multiple
from ..core.kernels import kernel, with_progress
from ..core.records import Matrix, Vector
from ..design.basis import Replacement

#: A column with this share of the greatest squared length ties with it, and the first is taken.
EQUAL_SHARE = 0.9


@kernel
def pivoted_dependence(M: Matrix, tolerances: Vector, equal_share: float) -> list[Replacement]:
    """Each dependent column j, with the t for which M·t is its residual from the columns taken.

    A column of M is dependent once the squared length of its residual is within its tolerance,
    which must be above 0. `@kernel` marks a loop that has a twin in C.
    """
    residuals = [list(column) for column in M]
    T = [[1.0 if j == k else 0.0 for k in range(len(M))] for j in range(len(M))]  # Each t.
    waiting = list(range(len(M)))
    taken = set()
    for _ in with_progress(range(len(M)), share_of_work=0.5):
        left = {j: dot(residuals[j], residuals[j]) / tolerances[j] for j in waiting}
        waiting = [j for j in waiting if left[j] > 1]
        if not waiting:
            break
        enough = equal_share * max(left.values())
        pivot = next(j for j in waiting if left[j] >= enough)
        waiting.remove(pivot)
        taken.add(pivot)
        square = dot(residuals[pivot], residuals[pivot])
        for j in waiting:
            slope = dot(residuals[pivot], residuals[j]) / square
            if slope:
                residuals[j] = add_multiple(residuals[j], -slope, residuals[pivot])
                T[j] = add_multiple(T[j], -slope, T[pivot])
    return [(j, t) for j, t in enumerate(T) if j not in taken]
