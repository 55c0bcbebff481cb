"""Rows with the same x fit like one row, with their total weight and their mean y.

A function marked `@kernel` has a twin in C.

>>> pool(Data([[1.0, 1.0, 2.0]], [[3.0, 5.0, 7.0]], None, 3))[0]
Data(X=[[1.0, 2.0]], Y=[[4.0, 7.0]], w=[2.0, 1.0], n=2, offset=None)
>>> distinct([[5.0, 2.0, 5.0]])
([[2.0, 5.0]], [1, 0, 1])
"""

from __future__ import annotations

from itertools import compress, groupby

from ...reference.matrices import mean
from ..core.algebra import scaled_columns
from ..core.columns import select, sort_order, take
from ..core.kernels import kernel
from ..core.records import Data, Matrix, Vector

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

#: The `order` of rows that are sorted already, for `number_rows`.
AS_THEY_STAND = None


@kernel
def is_sorted(X: Matrix) -> bool:
    """Whether the rows are in order already, as those of a time series or a grid are."""
    rows = list(zip(*X))
    return all(a <= b for a, b in zip(rows, rows[1:]))


def sorted_copy(data: Data) -> Data:
    """The rows sorted by x, then y, then weight, so that no fit depends on their first order."""
    keys = [*data.X, *data.Y]
    if data.w is not None:
        keys.append(data.w)
    if not is_sorted(keys):
        return select(data, sort_order(keys))
    copy, m, t = scaled_columns(keys, [1.0] * len(keys)), len(data.X), len(data.Y)
    return Data(X=copy[:m], Y=copy[m : m + t], w=None if data.w is None else copy[-1], n=data.n)


def distinct(X: Matrix) -> tuple[Matrix, Sequence[int]]:
    """The distinct rows in sorted order, and the place among them of each row of X."""
    firsts, places = number_rows(X, None if is_sorted(X) else sort_order(X))
    return take(X, firsts), places


@kernel
def number_rows(X: Matrix, order: Sequence[int] | None) -> tuple[Sequence[int], Sequence[int]]:
    """The first row of each run of equal rows, and the number of each row's run.

    The rows are taken in this `order`, or as they stand if it is None.
    """
    rows, firsts, places = list(zip(*X)), list[int](), [0] * len(X[0])
    for i in order or range(len(rows)):
        if not firsts or rows[i] != rows[firsts[-1]]:
            firsts.append(i)
        places[i] = len(firsts) - 1
    return firsts, places


def pool(data: Data) -> tuple[Data, Vector]:
    """One row, called a point, for each x of the sorted data; and how many rows each stands for.

    Rows of weight 0 are left out.
    """
    table, m = pooled_columns(data), len(data.X)
    return Data(X=table[:m], Y=table[m:-2], w=table[-2], n=len(table[-1])), table[-1]


@kernel
def pooled_columns(data: Data) -> Matrix:
    """For each run of equal x: that x, the mean of each target, the total weight, and its size."""
    X, w = list(zip(*data.X)), data.weights()
    if len(set(X)) == data.n:  # Without ties, each run is one row.
        return [list(compress(column, w)) for column in (*data.X, *data.Y, w, [1.0] * data.n)]
    columns: list[list[float]] = [[] for _ in range(len(data.X) + len(data.Y) + 2)]
    for x, run in groupby((i for i in range(data.n) if w[i]), X.__getitem__):
        rows = list(run)
        weights = [w[i] for i in rows]
        means = [mean([y[i] for i in rows], weights) for y in data.Y]
        for column, value in zip(columns, [*x, *means, sum(weights), float(len(rows))]):
            column.append(value)
    return columns
