"""The linear algebra that every model shares. A design matrix Z is a list of columns.

>>> A = cross_products([[1, 1], [1, 2]], [1, 1])
>>> A, gauss_jordan(A)
([[2, 3], [3, 5]], [[5.0, -3.0], [-3.0, 2.0]])
"""

from __future__ import annotations

import math

from .arithmetic import EPSILON, INFINITY, dot, multiply, sumprod

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .arithmetic import Matrix, Vector

#: Rounding errors grow by the variance inflation. Up to this much, 40% of the digits survive.
MOST_INFLATION = EPSILON**-0.6
SINGULAR = (
    "the matrix is singular, or nearly so: some columns are constant or collinear. "
    "The model classes, such as purefit.LinearRegression, fit such tables"
)


def columns_and_weights(
    X: Matrix, y: Vector, weights: Vector | None
) -> tuple[list[list[float]], Vector]:
    """The columns of the rows X, and the weight of each row, which is 1 unless it is given."""
    X = [as_row(row) for row in X]
    w = [1] * len(y) if weights is None else weights
    if not len(X) == len(y) == len(w) > 0 or len(set(map(len, X))) > 1:
        raise ValueError("X needs rows of one length, and y and the weights a value for each row")
    columns = [[row[j] for row in X] for j in range(len(X[0]))]
    if not all(map(has_finite_squares, columns + [y, w])):
        raise ValueError("the data hold NaN, infinity, None, text, or numbers too large to square")
    if min(w) < 0 or not any(w):
        raise ValueError("no weight may be negative, and some must be above 0")
    return columns, w


def has_finite_squares(x: Vector) -> bool:
    try:
        return dot(x, x) < INFINITY
    except TypeError:
        return False


def as_row(row: Any) -> Vector:
    """With one feature, a row may be just its number."""
    try:
        len(row)
    except TypeError:
        return [row]
    return row  # type: ignore[no-any-return]


def check_not_negative(name: str, value: float) -> None:
    if not 0 <= value < INFINITY:
        raise ValueError(name + " must be a finite number, and not negative")


def add_multiple(a: Vector, factor: float, b: Vector) -> list[float]:
    """a + factor·b."""
    return [a_i + factor * b_i for a_i, b_i in zip(a, b)]


def norm(a: Vector) -> float:
    return math.sqrt(dot(a, a))


def mean(x: Vector, w: Vector) -> float:
    """Σ wᵢxᵢ / Σ wᵢ. Measured from x₀, the mean of a constant is exact."""
    return x[0] + dot(w, [x_i - x[0] for x_i in x]) / sum(w)


def centre(columns: Matrix, w: Vector) -> tuple[list[list[float]], list[float]]:
    """Each column less its mean, and the means."""
    first = min(i for i, w_i in enumerate(w) if w_i)  # x₀ must be a row that counts.
    means = [mean(x[first:], w[first:]) for x in columns]
    return [[x_i - x_mean for x_i in x] for x, x_mean in zip(columns, means)], means


def times(Z: Matrix, b: Vector) -> list[float]:
    """Z·b."""
    return [dot(row, b) for row in zip(*Z)]


def transposed_times(Z: Matrix, r: Vector) -> list[float]:
    """Zᵀ·r."""
    return [sumprod(z, r) for z in Z]


def cross_products(Z: Matrix, w: Vector | None) -> list[list[float]]:
    """ZᵀWZ, whose entry (j, k) is Σᵢ wᵢ·zᵢⱼ·zᵢₖ. It is symmetric, so half is computed."""
    WZ = (multiply(w, z) if w else z for z in Z)
    lower = [transposed_times(Z[: j + 1], wz) for j, wz in enumerate(WZ)]
    return [row + [below[j] for below in lower[j + 1 :]] for j, row in enumerate(lower)]


def add_diagonal(A: Matrix, diagonal: Vector) -> list[list[float]]:
    """A + diag(diagonal)."""
    total = [list(row) for row in A]
    for j, entry in enumerate(diagonal):
        total[j][j] += entry
    return total


def eliminate(M: list[list[float]], j: int) -> None:
    """One step of Gauss-Jordan: divide row j by its pivot, and clear column j of the other rows.

    The cleared column would hold only a 1 and zeros. So it holds column j of the inverse instead,
    which by hand would stand to the right, in [A | I].
    """
    pivot, M[j][j] = M[j][j], 1
    M[j] = [entry / pivot for entry in M[j]]
    for i, row in enumerate(M):
        if i != j:
            factor, row[j] = row[j], 0
            M[i] = add_multiple(row, -factor, M[j])


def gauss_jordan(A: Matrix) -> list[list[float]]:
    """A⁻¹. A matrix of cross-products has positive pivots, so no rows need to be exchanged."""
    M = [list(row) for row in A]
    for j in range(len(M)):
        if not M[j][j] > 0:
            raise ValueError(SINGULAR)
        eliminate(M, j)
    for j in range(len(M)):
        inflation = A[j][j] * M[j][j]
        if isinstance(inflation, float) and not inflation < MOST_INFLATION:  # Fractions are exact.
            raise ValueError(SINGULAR)
    return M
