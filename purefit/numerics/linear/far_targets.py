"""Refuse a fit in which a fill value, in both a feature and y, hides the other rows.

A fill value is a huge number, such as 9.97e36, that stands for a missing one. If a row has it in
both a feature and y, the fit goes through that row, and R² is all but 1. Yet how y varies in the
other rows may be lost in the rounding of that one value, and their coefficients with it.
So only y is examined, and only after a fit that is all but exact.

>>> is_hidden([1.0, 3.0, 2.0, 2.5, 1e20], 1e-10), is_hidden([1.0, 1e5, 1e10, 1e15, 1e20], 1e-10)
(True, False)
>>> is_hidden([1.0, 3.0, 2.0, 2.5, 1.5, 1e20, 1e37], 1e-26)  # Two kinds of fill value.
True
"""

from __future__ import annotations

from ...reference.errors import DataError
from ..core.records import Data, Vector
from .dependence import DATA_ROUNDING
from .normal_equation import HIDDEN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

# The resolution of each solver: the least spread of the other rows, as a share of the fill value,
# at which it was measured to fit them to about 6 digits.
#: Least squares and ridge, whose iterative refinement works to 32 digits.
BY_REFINEMENT = 1e-26
#: The lasso and `positive`, whose active-set method works to 16.
BY_ACTIVE_SET = 1e-11
#: Gradient descent, which stops at a tolerance.
BY_DESCENT = 1e-7

#: A fit through a fill value has 1 - R² below this. Other fits are spared the sorting of y.
ALL_BUT_EXACT = 1e-11
#: Outliers lie this many times as far out as all other values. A y that grows steadily does not.
GAP = 1e6


def check_not_hidden(data: Data, unexplained: Vector, resolution: float) -> None:
    """Raise a DataError if outliers hide the rest of a target. `unexplained` is each 1 - R²."""
    of_targets = unexplained[: len(data.Y)]  # A fit may have added a target of its own.
    check_samples(lambda t: data.Y[t], of_targets, resolution)


def check_samples(sample: Callable[[int], Vector], unexplained: Vector, resolution: float) -> None:
    """Raise a DataError if outliers hide the rest of `sample(t)`, some values of a target t."""
    for t, share in enumerate(unexplained):
        if share < ALL_BUT_EXACT and is_hidden(sample(t), resolution):
            raise DataError(HIDDEN)


def is_hidden(y: Vector, resolution: float) -> bool:
    """Whether outliers hide the rest of y.

    The rest are at least half of the values. They vary, but by less than `resolution` times the
    farthest outlier, and a wide gap parts them from the nearest.
    """
    if len(y) == 0:
        return False
    values = sorted(set(y))
    least_gap = 2 * resolution * (values[-1] - values[0])
    if not any(b - a < least_gap for a, b in zip(values, values[1:])):
        return False  # No two values are near enough to be hidden.
    median = sorted(y)[len(y) // 2]
    rounding = DATA_ROUNDING * abs(median)  # Values this near the median do not vary.
    distances = sorted(abs(y_i - median) for y_i in y if abs(y_i - median) > rounding)
    neighbours = list(zip(distances, distances[1:]))[(len(y) - 1) // 2 :]
    return any(near < far / GAP and near < resolution * distances[-1] for near, far in neighbours)
