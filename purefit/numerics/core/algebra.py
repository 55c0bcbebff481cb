"""Sums and products of vectors and matrices. A matrix is a sequence of its columns.

A function marked `@kernel` has a twin in C, which runs in its place where it is built. The C
matrices stay in C's memory from one such call to the next, so even simple steps are done here.

>>> weighted_sum([1.0, 2.0], matrix_of_entries(2, 2, [(0, 0, 3.0), (1, 1, 4.0)]))
[3.0, 8.0]
"""

from __future__ import annotations

from ...reference.arithmetic import multiply
from ...reference.matrices import add_multiple, times, transposed_times
from .kernels import kernel
from .records import DesignRows, Matrix, Vector


@kernel
def weighted_sum(shares: Vector, vectors: Matrix) -> Vector:
    """Σₖ sharesₖ·vectorsₖ: a matrix times a vector."""
    return times(vectors, shares)


@kernel
def dots(vectors: Matrix, other: Vector) -> list[float]:
    """The dot product of each of the vectors with `other`: a transposed matrix times a vector."""
    return transposed_times(vectors, other)


@kernel
def squared_lengths(vectors: Matrix) -> list[float]:
    """The sum of the squares of each vector."""
    return [sum(x * x for x in vector) for vector in vectors]


@kernel
def product(A: Matrix, B: Matrix) -> Matrix:
    """The matrix product A·B."""
    return [times(A, b) for b in B]


@kernel
def matrix_sum(A: Matrix, factor: float, B: Matrix) -> Matrix:
    """A + factor·B. Where A has more columns than B, they stay as they are."""
    return [add_multiple(a, factor, b) for a, b in zip(A, B)] + list(A[len(B) :])


@kernel
def scaled_columns(A: Matrix, factors: Vector) -> Matrix:
    """A, with each column multiplied by its own factor."""
    return [[factor * x for x in column] for column, factor in zip(A, factors)]


@kernel
def scaled_rows(A: Matrix, factors: Vector) -> Matrix:
    """A, with each row multiplied by its own factor."""
    return [multiply(column, factors) for column in A]


@kernel
def matrix_of_entries(rows: int, width: int, entries: list[tuple[int, int, float]]) -> Matrix:
    """The matrix with these (row, column, value), and zeros elsewhere."""
    matrix = [[0.0] * rows for _ in range(width)]
    for i, j, value in entries:
        matrix[j][i] = value
    return matrix


def diagonal_matrix(diagonal: Vector) -> Matrix:
    """The square matrix with this diagonal, and zeros elsewhere."""
    entries = [(j, j, value) for j, value in enumerate(diagonal)]
    return matrix_of_entries(len(diagonal), len(diagonal), entries)


def centred(vector: Vector, constant: Vector) -> Vector:
    """The vector less its projection on `constant`, which is the intercept's column."""
    pair = [list(vector), list(constant)]
    along, square = dots(pair, pair[1])
    return weighted_sum([1.0, -along / square], pair)


def as_design(X: Matrix, Y: Matrix = ()) -> DesignRows:
    """The matrices X and Y as a design matrix and its targets, without weights."""
    return DesignRows(X=X, Y=Y, w=None, n=len(X[0]))
