"""The loops over the rows of a design matrix Z: cross-products, fitted values and residuals.

The data are the features X, the targets Y, and the weights w, which are the diagonal of W. A
`Basis` says how to make Z from them: shift and scale each column, multiply features into terms, and
replace each nearly collinear column j by its residual Z·t. The shifted and scaled targets y follow
as the last columns. zᵢ is row i, and B is a list of vectors of coefficients b.

Each loop builds Z a chunk of rows at a time. The "precise" ones work in double-double, in which a
number is a pair of doubles, high + low, with 32 digits. So does every replacement of a column.
A function marked `@kernel` has a twin in C.

>>> from .basis import unscaled_basis
>>> from .terms import linear_terms
>>> data = Data(X=[[1.0, 2.0]], Y=[[3.0, 5.0]], w=None, n=2)
>>> basis = unscaled_basis(linear_terms(1, intercept=True), targets=1)
>>> cross_products(data, basis)
([[2.0, 3.0], [3.0, 5.0], [8.0, 13.0]], [2.0, 5.0, 34.0])
>>> design_times(data, basis, [[1.0, 2.0]])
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
from ..core.kernels import kernel, with_progress
from ..core.records import Data, DesignRows, Floats, Matrix, Record, Vector
from .basis import Basis, Replacement

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import TypeVar

    Number = TypeVar("Number")

#: So many rows take little memory, and an ordinary sum of them has little rounding error.
CHUNK = 500
#: The last argument of `design`, which like every kernel takes no keywords.
WEIGHTED, UNWEIGHTED = True, False


class DoubleDouble(Record):
    """A matrix in double-double. An empty `low` stands for zeros."""

    high: Matrix
    low: Matrix

    @staticmethod
    def of(matrix: Matrix) -> DoubleDouble:
        """A matrix of doubles, with a `low` of zeros."""
        return DoubleDouble(matrix, [[0.0] * len(vector) for vector in matrix])

    @staticmethod
    def of_pairs(columns: list[list[Pair]]) -> DoubleDouble:
        """The matrix whose entries are these pairs (high, low)."""
        high = [[pair[0] for pair in column] for column in columns]
        return DoubleDouble(high, [[pair[1] for pair in column] for column in columns])


def chunks(data: Data) -> Iterator[Data]:
    """The data, CHUNK rows at a time. It reports the progress."""
    for start in with_progress(range(0, data.n, CHUNK), share_of_work=0.5):
        rows = slice(start, start + CHUNK)
        chunk = data.replace(
            X=[column[rows] for column in data.X],
            Y=[column[rows] for column in data.Y],
            w=None if data.w is None else data.w[rows],
            n=min(CHUNK, data.n - start),
            offset=None if data.offset is None else data.offset[rows],
        )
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
    """The columns of Z before any replacement, in doubles or in double-double.

    `one` and `times` are those of that arithmetic. `factor(x, scale, shift)` is to give
    x·scale - shift for a column x.
    """
    terms = basis.terms
    columns = [*data.X, *data.Y]

    def scaled(c: int, shifted: bool) -> list[Number]:
        shift = basis.shift[c] * basis.scale[c]
        return factor(columns[c], basis.scale[c], shift if shifted else 0.0 * shift)

    Z = [[one] * data.n] if terms.intercept else []
    for product, unshifted in zip(terms.products, terms.unshifted):
        z, *others = (scaled(c, shifted=i >= unshifted) for i, c in enumerate(product))
        for other in others:
            z = list(map(times, z, other))
        Z.append(z)
    return Z + [scaled(c, shifted=True) for c in range(len(data.X), len(columns))]


def columns_of(data: Data, basis: Basis) -> Matrix:
    """The columns of Z for these rows, in doubles.

    `DesignRows` hold their terms ready made, and need only the replacements.
    """

    def factor(x: Vector, scale: float, shift: float) -> list[float]:
        return [a - shift for a in x] if scale == 1 else [a * scale - shift for a in x]

    if basis.replacements:
        return precise_columns_of(data, basis).high
    if isinstance(data, DesignRows):
        return [*data.X, *data.Y]
    return multiply_out(data, basis, 1.0, factor, mul)


def precise_columns_of(data: Data, basis: Basis) -> DoubleDouble:
    """The columns of Z for these rows, in double-double."""

    def factor(x: Vector, scale: float, shift: float) -> list[Pair]:
        return [two_sum(a * scale, -shift) for a in x]

    if isinstance(data, DesignRows):
        high = [list(column) for column in (*data.X, *data.Y)]
        low = [list(column) for column in data.low]
        low += [[0.0] * data.n for _ in high[len(low) :]]
    else:
        pairs = multiply_out(data, basis, (1.0, 0.0), factor, double_double.multiply)
        high = [[pair[0] for pair in z] for z in pairs]
        low = [[pair[1] for pair in z] for z in pairs]
    if basis.replacements:
        replace_columns(high, low, basis.replacements)
    return DoubleDouble(high, low)


def replace_columns(high: Floats, low: Floats, replacements: list[Replacement]) -> None:
    """For each (j, t) in turn, overwrite column j of Z = high + low with Z·t."""
    operands = []
    for j, t in replacements:
        length = 1 + max(compress(range(len(t)), t), default=0)  # Without the zeros at its end.
        operands.append((j, right_operand(t[:length], [0.0] * length)))
    for i, row in enumerate(map(left_operand, zip(*high), zip(*low))):
        for j, t in operands:
            high[j][i], low[j][i] = precise_dot(row, t)
            # The next replacement is to see the new entry, which takes PARTS places in the row.
            row[PARTS * j : PARTS * (j + 1)] = left_operand([high[j][i]], [low[j][i]])


def precise_times(Z: DoubleDouble, B: DoubleDouble) -> DoubleDouble:
    """The column Z·b for each b in B, in double-double."""
    rows = list(map(left_operand, zip(*Z.high), zip(*Z.low)))
    if not B.low:
        B = DoubleDouble.of(B.high)
    pairs = [[precise_dot(row, b) for row in rows] for b in map(right_operand, B.high, B.low)]
    return DoubleDouble.of_pairs(pairs)


def stacked(parts: Iterator[Matrix]) -> Floats:
    """The rows of each part, one below the other."""
    whole = [list(column) for column in next(parts)]
    for part in parts:
        for column, more in zip(whole, part):
            column += more
    return whole


def stacked_precise(parts: Iterator[DoubleDouble]) -> DoubleDouble:
    """The rows of each double-double matrix, one below the other."""
    both = stacked([*part.high, *part.low] for part in parts)
    width = len(both) // 2
    return DoubleDouble(both[:width], both[width:])


@kernel
def design(data: Data, basis: Basis, weighted: bool) -> Matrix:
    """The whole design matrix Z. If `weighted`, row i is multiplied by √wᵢ."""
    Z = stacked(columns_of(chunk, basis) for chunk in chunks(data))
    if weighted and data.w:
        factors = list(map(math.sqrt, data.w))
        return [multiply(factors, z) for z in Z]
    return Z


@kernel
def precise_design(data: Data, basis: Basis) -> DoubleDouble:
    """The whole design matrix Z, in double-double."""
    return stacked_precise(precise_columns_of(chunk, basis) for chunk in chunks(data))


@kernel
def cross_products(data: Data, basis: Basis) -> tuple[Matrix, list[float]]:
    """The sums of the normal equation, as a matrix and a list of sums of squares.

    The matrix has the columns of ZᵀWZ, and then ZᵀWy for each target. The list has the diagonal of
    ZᵀWZ, and then each yᵀWy.
    """
    p = basis.terms.column_count
    S = [[0.0] * p] * (p + len(data.Y))
    squares = [0.0] * len(data.Y)
    for chunk in chunks(data):
        w = chunk.w
        columns = columns_of(chunk, basis)
        Z, Y = columns[:p], columns[p:]
        weighted = [multiply(w, y) for y in Y] if w else Y
        part = matrices.cross_products(Z, w) + [transposed_times(Z, wy) for wy in weighted]
        squares = [total + dot(wy, y) for total, wy, y in zip(squares, weighted, Y)]
        S = [list(map(add, total, more)) for total, more in zip(S, part)]
    return S, [S[j][j] for j in range(p)] + squares


@kernel
def moments(data: Data, basis: Basis) -> tuple[list[float], list[float]]:
    """Σ wᵢ·zᵢⱼ and Σ wᵢ·zᵢⱼ² for each column j."""
    sums = squares = [0.0] * (basis.terms.column_count + len(data.Y))
    for chunk in chunks(data):
        w = chunk.weights()
        Z = columns_of(chunk, basis)
        sums = [total + dot(w, z) for total, z in zip(sums, Z)]
        squares = [total + dot(multiply(w, z), z) for total, z in zip(squares, Z)]
    return sums, squares


@kernel
def design_times(data: Data, basis: Basis, B: Matrix) -> Matrix:
    """The column Z·b for each b in B. A b that is longer than the terms goes on to the targets."""

    def products(chunk: Data) -> Matrix:
        rows = list(zip(*columns_of(chunk, basis)[: len(B[0]) if B else 0]))
        return [transposed_times(rows, b) for b in B]

    return stacked(map(products, chunks(data)))


@kernel
def precise_design_times(data: Data, basis: Basis, B: DoubleDouble) -> DoubleDouble:
    """The column Z·b for each b in B, with Z built from the data, all in double-double."""
    return stacked_precise(precise_times(precise_columns_of(x, basis), B) for x in chunks(data))


@kernel
def squared_norms(data: Data, basis: Basis, B: Matrix) -> Vector:
    """Σ (zᵢ·b)² over the b in B, for each row i.

    If B·Bᵀ is the inverse of A = ZᵀWZ, that is zᵢᵀA⁻¹zᵢ: the leverage of the row, over its weight.
    """
    norms = []
    for chunk in chunks(data):
        for row in zip(*columns_of(chunk, basis)):
            values = [dot(b, row) for b in B]
            norms.append(dot(values, values))
    return norms


@kernel
def residual_products(
    data: Data, basis: Basis, B: DoubleDouble
) -> tuple[DoubleDouble, list[float]]:
    """For each target y and its b, with the residuals r = y - Z·b: ZᵀWr, and rᵀWr."""
    p = basis.terms.column_count
    sums = [[(0.0, 0.0)] * p for _ in data.Y]
    squares = [0.0] * len(data.Y)
    for chunk in chunks(data):
        Z = precise_columns_of(chunk, basis)
        columns = list(map(left_operand, Z.high[:p], Z.low[:p]))
        fitted = precise_times(Z, B)
        for target in range(len(fitted.high)):
            y = zip(Z.high[p + target], Z.low[p + target])
            f = zip(fitted.high[target], fitted.low[target])
            r = [double_double.add(y_i, (-high, -low)) for y_i, (high, low) in zip(y, f)]
            if chunk.w:
                wr = [double_double.multiply((w_i, 0.0), r_i) for w_i, r_i in zip(chunk.w, r)]
            else:
                wr = r
            wr_high, wr_low = zip(*wr)
            weighted = right_operand(wr_high, wr_low)
            more = [precise_dot(z, weighted) for z in columns]
            sums[target] = list(map(double_double.add, sums[target], more))
            squares[target] += sum(wr_i[0] * r_i[0] for wr_i, r_i in zip(wr, r))
    return DoubleDouble.of_pairs(sums), squares
