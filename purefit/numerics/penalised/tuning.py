"""Choosing the strength of a penalty by cross-validation.

The rows are sorted by y and go to five folds in turn. So each fold covers the whole range of y,
or has its share of each class, and the order in which the rows came does not matter. The path of
strengths starts where the penalty flattens the fit, and goes down until a weaker one would change
nothing. Each fit starts from the one before.

>>> [list(rows) for rows in assign_folds(Data([], [[5.0, 1.0, 4.0, 2.0, 3.0, 0.0]], None, 6))]
[[5, 0], [1], [3], [4], [2]]
"""

from __future__ import annotations

import math
from operator import attrgetter

from ...reference.arithmetic import dot
from ...reference.errors import DataError
from ..core.columns import sort_order
from ..core.kernels import watched
from ..core.records import Data, Matrix, Record, Vector
from ..design.basis import unit_basis
from ..design.loops import design
from ..design.terms import linear_terms

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

FOLDS = 5
#: Held-out errors this close are equal, so that rounding never picks the strength.
EQUAL = 1e-6
#: A path has at most so many strengths. With 10 to a decade, doubles allow no more.
LONGEST = 3000
OUT_OF_RANGE = "the best {} is beyond floating point: change the units of X or y"


class Trial(Record):
    """How one strength fared."""

    strength: float
    coefficients: Matrix  # On all the rows: one row for each target or class, without intercepts.
    error: float  # Held out, for each unit of weight.
    std_error: float


def assign_folds(data: Data) -> list[Sequence[int]]:
    """The row numbers of each fold."""
    first = [*data.Y, *(column for column in (data.offset, data.w) if column is not None)]
    basis = unit_basis(linear_terms(len(first), False), len(data.X))  # Side by side, in one table.
    order = sort_order(design(Data(first, data.X, None, data.n), basis, False))
    count = min(FOLDS, data.n)
    return [order[k::count] for k in range(count)]


def training_rows(folds: list[Sequence[int]], k: int) -> list[int]:
    """The rows of all folds but the kth."""
    return [i for other, rows in enumerate(folds) if other != k for i in rows]


def descending(name: str, first: float, per_decade: int) -> Iterator[float]:
    """The strengths of a path."""
    for k in watched(range(LONGEST), 0.999, 5 * per_decade):
        strength = first * 10 ** (-k / per_decade)
        if not 1e-305 < strength < 1e305:
            raise DataError(OUT_OF_RANGE.format(name))
        yield strength


def trial(strength: float, coefficients: Matrix, losses: Vector, weights: Vector) -> Trial:
    """From each fold's total held-out loss, and its weight."""
    error = sum(losses) / sum(weights)
    squares = [(x := loss / weight - error) * x for loss, weight in zip(losses, weights)]
    variance = dot(weights, squares) / sum(weights) / max(len(losses) - 1, 1)
    return Trial(strength, coefficients, error, math.sqrt(variance))


def best(path: list[Trial]) -> Trial:
    """The trial with the least error. Of equals, the one with the strongest penalty."""
    strength = attrgetter("strength")
    least, of_strongest = min(map(attrgetter("error"), path)), max(path, key=strength).error
    # The errors of an exact fit are all rounding.
    limit = least + EQUAL * abs(least) + 1e-24 * abs(of_strongest)
    return max([each for each in path if each.error <= limit], key=strength)
