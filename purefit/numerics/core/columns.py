"""Operations on the columns of a table: their ranges, sorting, and the selection of rows.

A matrix is a sequence of columns. `Data` holds n rows: the features X, the targets Y, and the
weights w, which may be None. A function marked `@kernel` has a twin in C.

>>> data = Data([[3.0, 1.0, 2.0]], [[30.0, 10.0, 20.0]], None, 3)
>>> full_ranges(data)
([1.0, 10.0], [2.0, 20.0], [3.0, 30.0])
>>> select(data, sort_order(data.X)).Y
[[10.0, 20.0, 30.0]]
"""

from __future__ import annotations

import math
from array import array

from ...reference.errors import DataError
from ...reference.splines import bend
from .kernels import kernel
from .records import Data, Matrix, Vector

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

#: The least value of each column, a middle value of each, and the greatest of each.
Ranges = tuple[list[float], list[float], list[float]]

#: The median of this many rows is near enough to the middle of a column, and costs nothing.
SAMPLE = 15
#: What `apply_function` can apply.
FUNCTIONS = ("sin", "cos", "exp", "log", "sqrt", "reciprocal")


@kernel
def ranges(data: Data, step: int) -> Ranges:
    """The least, a middle and the greatest value of each column of X, and then of Y.

    The least and the greatest are those of every `step`th row, and the least is NaN if one of these
    values is not finite. The middle is the median of about SAMPLE rows, whatever the step.
    """
    low, middle, high = [], [], []
    sample_step = math.ceil(data.n / SAMPLE)
    for column in [*data.X, *data.Y]:
        values = column[::step]
        sample = sorted(column[::sample_step])
        low.append(min(values) if all(map(math.isfinite, values)) else math.nan)
        middle.append(sample[len(sample) // 2])
        high.append(max(values))
    return low, middle, high


def sampled_ranges(data: Data) -> Ranges:
    """The ranges of the columns in about SAMPLE evenly spaced rows."""
    return ranges(data, math.ceil(data.n / SAMPLE))


def full_ranges(data: Data) -> Ranges:
    """The ranges of the columns in all the rows."""
    return ranges(data, 1)


def finite_ranges(data: Data) -> Ranges:
    """The ranges of the columns in all the rows. NaN or infinity is an error."""
    low, middle, high = full_ranges(data)
    check_finite(low)
    return low, middle, high


def check_all_finite(data: Data) -> None:
    """Raise an error if the data hold NaN or infinity."""
    finite_ranges(data)


def extremes(column: Vector) -> tuple[float, float]:
    """The least and the greatest value of a column. The least is NaN if any value is not finite."""
    (least,), _, (greatest,) = full_ranges(Data([column], [], None, len(column)))
    return least, greatest


def least_or_nan(column: Vector) -> float:
    """The least value of a column; or NaN, if any value is not finite."""
    return extremes(column)[0]


def check_finite(low: Vector) -> None:
    """Raise an error if `low`, the least values from `ranges`, shows NaN or infinity."""
    if not all(map(math.isfinite, low)):
        raise DataError("the data hold NaN or infinity")


@kernel
def sort_order(keys: Matrix) -> Sequence[int]:
    """The row numbers, ordered by the first column, ties by the second, and so on."""
    rows = list(zip(*keys))
    return sorted(range(len(rows)), key=rows.__getitem__)


@kernel
def complete_rows(data: Data) -> Sequence[int]:
    """The numbers of the rows that hold no NaN, in X or in Y."""
    return [i for i, row in enumerate(zip(*data.X, *data.Y)) if not any(map(math.isnan, row))]


@kernel
def take(columns: Matrix, rows: Sequence[int]) -> Matrix:
    """A copy of the given rows."""
    return [[column[i] for i in rows] for column in columns]


@kernel
def transpose(columns: Matrix) -> Matrix:
    return [list(row) for row in zip(*columns)]


@kernel
def apply_function(name: str, column: Vector) -> Vector:
    """The named function of each value. All the values must lie in its domain."""
    if name == "reciprocal":
        return [1.0 / x for x in column]
    return list(map(getattr(math, name), column))


@kernel
def bends(column: Vector, a: float, b: float, c: float) -> Vector:
    """The column of a spline for these three knots."""
    return [bend(x, a, b, c) for x in column]


@kernel
def sum_of_logs(column: Vector) -> float:
    return math.fsum(map(math.log, column))


def ones(n: int) -> Vector:
    return memoryview(array("d", [1.0]) * n)


def select(data: Data, rows: Sequence[int]) -> Data:
    """A copy of the given rows of the data, with their weights and offsets."""
    w = None if data.w is None else take([data.w], rows)[0]
    offset = None if data.offset is None else take([data.offset], rows)[0]
    return Data(X=take(data.X, rows), Y=take(data.Y, rows), w=w, n=len(rows), offset=offset)


def copy_of(data: Data) -> Data:
    """A copy of the data that shares no memory with the user's arrays."""
    return select(data, range(data.n))


def count_below(x: Vector, limit: float) -> int:
    """How many values of the sorted x are less than `limit`, by bisection."""
    start, stop = 0, len(x)
    while start < stop:
        middle = (start + stop) // 2
        if x[middle] < limit:
            start = middle + 1
        else:
            stop = middle
    return start
