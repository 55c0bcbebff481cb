"""The loops over the rows of a design matrix Z, which is never stored whole.

Z has the columns of a `Basis`, and after them the targets. Each loop builds it a few rows at a
time. The precise loops work in double-double, and so does every replacement of a column.

>>> from .basis import unit_basis
>>> from .terms import linear_terms
>>> data, basis = Data([[1.0, 2.0]], [[3.0, 5.0]], None, 2), unit_basis(linear_terms(1, True), 1)
>>> cross_products(data, basis)
([[2.0, 3.0], [3.0, 5.0], [8.0, 13.0]], [2.0, 5.0, 34.0])
>>> combine(data, basis, [[1.0, 2.0]])
[[3.0, 5.0]]
"""

from __future__ import annotations

import math
from itertools import compress
from operator import add, mul

from ...reference import matrices
from ...reference.arithmetic import dot, multiply
from ...reference.matrices import transposed_times
from ..core import double_double
from ..core.double_double import PARTS, Pair, left_operand, precise_dot, right_operand, two_sum
from ..core.kernels import kernel, watched
from ..core.records import Data, DesignRows, Floats, Matrix, Record, Vector
from .basis import Basis

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import TypeVar

    Number = TypeVar("Number")

#: So many rows take little memory, and a plain sum of them has little rounding error.
CHUNK = 500


class Precise(Record):
    """A matrix in double-double. An empty `low` stands for zeros."""

    high: Matrix
    low: Matrix

    @staticmethod
    def of(matrix: Matrix) -> Precise:
        return Precise(matrix, [[0.0] * len(vector) for vector in matrix])

    @staticmethod
    def of_pairs(columns: list[list[Pair]]) -> Precise:
        high = [[pair[0] for pair in column] for column in columns]
        return Precise(high, [[pair[1] for pair in column] for column in columns])


def chunks(data: Data) -> Iterator[Data]:
    for start in watched(range(0, data.n, CHUNK), 0.5):
        rows = slice(start, start + CHUNK)
        X, Y = ([column[rows] for column in table] for table in (data.X, data.Y))
        w, offset = (None if x is None else x[rows] for x in (data.w, data.offset))
        chunk = data.replace(X=X, Y=Y, w=w, n=min(CHUNK, data.n - start), offset=offset)
        if isinstance(data, DesignRows):
            chunk = chunk.replace(low=[column[rows] for column in data.low])
        yield chunk


def multiply_out(
    data: Data,
    basis: Basis,
    one: Number,
    factor: Callable[[Vector, float, float], list[Number]],
    times: Callable[[Number, Number], Number],
) -> list[list[Number]]:
    """The design in either precision, given `factor(column, scale, shift·scale)`."""
    columns, terms = [*data.X, *data.Y], basis.terms

    def scaled(c: int, shifted: bool) -> list[Number]:
        return factor(columns[c], basis.scale[c], basis.shift[c] * basis.scale[c] * shifted)

    Z = [[one] * data.n] * terms.intercept
    for product, unshifted in zip(terms.products, terms.unshifted):
        z, *others = (scaled(c, i >= unshifted) for i, c in enumerate(product))
        for other in others:
            z = list(map(times, z, other))
        Z.append(z)
    return Z + [scaled(c, True) for c in range(len(data.X), len(columns))]


def columns_of(data: Data, basis: Basis) -> Matrix:
    def factor(x: Vector, scale: float, offset: float) -> list[float]:
        return [a - offset for a in x] if scale == 1 else [a * scale - offset for a in x]

    if basis.replacements:
        return precise_columns_of(data, basis).high
    if isinstance(data, DesignRows):
        return [*data.X, *data.Y]
    return multiply_out(data, basis, 1.0, factor, mul)


def precise_columns_of(data: Data, basis: Basis) -> Precise:
    def factor(x: Vector, scale: float, offset: float) -> list[tuple[float, float]]:
        return [two_sum(a * scale, -offset) for a in x]

    if isinstance(data, DesignRows):
        high = [list(column) for column in (*data.X, *data.Y)]
        low = [list(column) for column in data.low]
        low += [[0.0] * data.n for _ in high[len(low) :]]
    else:
        pairs = multiply_out(data, basis, (1.0, 0.0), factor, double_double.multiply)
        high, low = [[a for a, _ in z] for z in pairs], [[b for _, b in z] for z in pairs]
    replacements = []
    for j, t in basis.replacements:
        length = 1 + max(compress(range(len(t)), t), default=0)  # Most end in zeros.
        replacements.append((j, right_operand(t[:length], [0.0] * length)))
    for i, row in enumerate(map(left_operand, zip(*high), zip(*low))) if replacements else ():
        for j, t in replacements:
            high[j][i], low[j][i] = precise_dot(row, t)
            row[PARTS * j : PARTS * (j + 1)] = left_operand([high[j][i]], [low[j][i]])
    return Precise(high, low)


def precise_times(Z: Precise, B: Precise) -> Precise:
    rows = list(map(left_operand, zip(*Z.high), zip(*Z.low)))
    B = B if B.low else Precise.of(B.high)
    pairs = [[precise_dot(row, b) for row in rows] for b in map(right_operand, B.high, B.low)]
    return Precise.of_pairs(pairs)


def stacked(parts: Iterator[Matrix]) -> Floats:
    """The rows of each part, one below the other."""
    whole = [list(column) for column in next(parts)]
    for part in parts:
        for column, more in zip(whole, part):
            column += more
    return whole


def stacked_precise(parts: Iterator[Precise]) -> Precise:
    both = stacked([*part.high, *part.low] for part in parts)
    return Precise(both[: len(both) // 2], both[len(both) // 2 :])


@kernel
def design(data: Data, basis: Basis, weighted: bool) -> Matrix:
    """Z itself. If `weighted`, row i is multiplied by √wᵢ."""
    Z = stacked(columns_of(chunk, basis) for chunk in chunks(data))
    roots = list(map(math.sqrt, data.w)) if weighted and data.w else None
    return [multiply(roots, z) for z in Z] if roots else Z


@kernel
def precise_design(data: Data, basis: Basis) -> Precise:
    return stacked_precise(precise_columns_of(chunk, basis) for chunk in chunks(data))


@kernel
def cross_products(data: Data, basis: Basis) -> tuple[Matrix, list[float]]:
    """The columns of ZᵀWZ and then each ZᵀWy; and the diagonal of the first, and then each yᵀWy."""
    p = basis.terms.size
    S, squares = [[0.0] * p] * (p + len(data.Y)), [0.0] * len(data.Y)
    for chunk in chunks(data):
        columns, w = columns_of(chunk, basis), chunk.w
        Z, Y = columns[:p], columns[p:]
        weighted = [multiply(w, y) for y in Y] if w else Y
        part = matrices.cross_products(Z, w) + [transposed_times(Z, wy) for wy in weighted]
        squares = [total + dot(wy, y) for total, wy, y in zip(squares, weighted, Y)]
        S = [list(map(add, total, more)) for total, more in zip(S, part)]
    return S, [S[j][j] for j in range(p)] + squares


@kernel
def moments(data: Data, basis: Basis) -> tuple[list[float], list[float]]:
    """Σ wᵢ·zᵢⱼ and Σ wᵢ·zᵢⱼ² for each column j."""
    sums = squares = [0.0] * (basis.terms.size + len(data.Y))
    for chunk in chunks(data):
        Z, w = columns_of(chunk, basis), chunk.weights()
        sums = [total + dot(w, z) for total, z in zip(sums, Z)]
        squares = [total + dot(multiply(w, z), z) for total, z in zip(squares, Z)]
    return sums, squares


@kernel
def combine(data: Data, basis: Basis, B: Matrix) -> Matrix:
    """The column Z·b for each b in B. A b that is longer than the terms goes on to the targets."""

    def products(chunk: Data) -> Matrix:
        rows = list(zip(*columns_of(chunk, basis)))
        return [[dot(b, row) for row in rows] for b in B]

    return stacked(map(products, chunks(data)))


@kernel
def precise_combine(data: Data, basis: Basis, B: Precise) -> Precise:
    return stacked_precise(precise_times(precise_columns_of(x, basis), B) for x in chunks(data))


@kernel
def squared_norms(data: Data, basis: Basis, B: Matrix) -> Vector:
    """Σ (zᵢ·b)² over the b in B, for each row i. For a root B of A⁻¹, that is zᵢᵀA⁻¹zᵢ."""
    rows = (row for chunk in chunks(data) for row in zip(*columns_of(chunk, basis)))
    return [dot(values, values) for values in ([dot(b, row) for b in B] for row in rows)]


@kernel
def residual_products(data: Data, basis: Basis, B: Precise) -> tuple[Precise, list[float]]:
    """For each target y and its b, with the residuals r = y - Z·b: ZᵀWr, and rᵀWr."""
    p = basis.terms.size
    sums, squares = [[(0.0, 0.0)] * p for _ in data.Y], [0.0] * len(data.Y)
    for chunk in chunks(data):
        Z = precise_columns_of(chunk, basis)
        columns = list(map(left_operand, Z.high[:p], Z.low[:p]))
        for t, (high, low) in enumerate(zip(*precise_times(Z, B))):
            fitted, y = zip(high, low), zip(Z.high[p + t], Z.low[p + t])
            r = [double_double.add(y_i, (-a, -b)) for y_i, (a, b) in zip(y, fitted)]
            wr = [double_double.multiply((w, 0.0), r_i) for w, r_i in zip(chunk.w or (), r)] or r
            weighted = right_operand(*zip(*wr))
            more = [precise_dot(z, weighted) for z in columns]
            sums[t] = list(map(double_double.add, sums[t], more))
            squares[t] += sum(a[0] * b[0] for a, b in zip(wr, r))
    return Precise.of_pairs(sums), squares
