"""Loops over whole columns that several algorithms share.

>>> data = Data([[3.0, 1.0, 2.0]], [[30.0, 10.0, 20.0]], None, 3)
>>> ranges(data, 1)
([1.0, 10.0], [2.0, 20.0], [3.0, 30.0])
>>> select(data, sort_order(data.X)).Y
[[10.0, 20.0, 30.0]]
"""

from __future__ import annotations

import math

from ...reference.errors import DataError
from .kernels import kernel
from .records import Data, Matrix, Vector

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

Ranges = tuple[list[float], list[float], list[float]]

#: The median of this many rows is near enough to the middle of a column, and costs nothing.
SAMPLE = 15
FUNCTIONS = ("sin", "cos", "exp", "log", "sqrt", "reciprocal")


@kernel
def ranges(data: Data, step: int) -> Ranges:
    """For each column of X and Y: the least, a middle and the greatest of every `step`th value.

    The least is NaN if one of these values is not finite.
    """
    low, middle, high = [], [], []
    for column in [*data.X, *data.Y]:
        values = column[::step]
        sample = sorted(column[:: -(-data.n // SAMPLE)])
        low.append(min(values) if all(map(math.isfinite, values)) else math.nan)
        middle.append(sample[len(sample) // 2])
        high.append(max(values))
    return low, middle, high


def sampled_ranges(data: Data) -> Ranges:
    return ranges(data, -(-data.n // SAMPLE))


def finite_ranges(data: Data) -> Ranges:
    whole = ranges(data, 1)
    check_finite(whole[0])
    return whole


def check_finite(low: Vector) -> None:
    if not all(map(math.isfinite, low)):
        raise DataError("the data hold NaN or infinity")


@kernel
def sort_order(keys: Matrix) -> Sequence[int]:
    """The row numbers, ordered by the first column, ties by the second, and so on."""
    rows = list(zip(*keys))
    return sorted(range(len(rows)), key=rows.__getitem__)


@kernel
def take(columns: Matrix, rows: Sequence[int]) -> Matrix:
    """A copy of the given rows."""
    return [[column[i] for i in rows] for column in columns]


@kernel
def transpose(columns: Matrix) -> Matrix:
    return [list(row) for row in zip(*columns)]


@kernel
def apply_function(name: str, column: Vector) -> Vector:
    """One of FUNCTIONS of each value, all of which must lie in its domain."""
    return list(map((1.0).__truediv__ if name == "reciprocal" else getattr(math, name), column))


@kernel
def sum_of_logs(column: Vector) -> float:
    return math.fsum(map(math.log, column))


def select(data: Data, rows: Sequence[int]) -> Data:
    w = None if data.w is None else take([data.w], rows)[0]
    offset = None if data.offset is None else take([data.offset], rows)[0]
    return Data(take(data.X, rows), take(data.Y, rows), w, len(rows), offset)


def copy_of(data: Data) -> Data:
    return select(data, range(data.n))


def count_below(x: Vector, limit: float) -> int:
    """How many values of the sorted x are less than `limit`, by bisection."""
    start, stop = 0, len(x)
    while start < stop:
        middle = (start + stop) // 2
        start, stop = (middle + 1, stop) if x[middle] < limit else (start, middle)
    return start
