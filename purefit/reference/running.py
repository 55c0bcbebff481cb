"""Least squares that takes one row at a time, in constant memory.

Each row is rotated into a triangle R. R is first multiplied by √forgetting, so a row's weight is
multiplied by `forgetting` once for each later row.

A timestamp drifts ever further from 0, until its digits are gone. So the rows are measured from an
origin: the first row, and a later one once they have moved away. That changes only R's first row.
"""

from __future__ import annotations

import math

from .arithmetic import GREATEST_EXPONENT, dot
from .matrices import MOST_INFLATION, as_row, has_finite_squares, norm
from .rotations import back_substitute, rotate_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .arithmetic import Vector

#: A pivot of 0 would be passed over. This one is as good as 0, and its square does not underflow.
LEAST_PIVOT = math.exp(-GREATEST_EXPONENT / 2.2)
#: The origin moves once a feature's mean is so many standard deviations from it.
MOST_DRIFT = 4


class RunningFit:
    """The fit to all the rows so far, each with so many features.

    >>> fit = RunningFit(1)
    >>> for x, y in (1, 3), (2, 5), (3, 7):
    ...     fit.add(x, y)
    >>> [round(c, 9) for c in fit.coefficients()], round(fit.predict(10), 9)
    ([1.0, 2.0], 21.0)
    """

    def __init__(self, features: int, forgetting: float = 1) -> None:
        if not (isinstance(features, int) and features >= 0 and 0 < forgetting <= 1):
            raise ValueError("features must be a count, and forgetting above 0 and at most 1")
        self.fade, self.origin = math.sqrt(forgetting), [0.0] * (features + 1)
        self.R = [[0.0] * (features + 2) for _ in range(features + 1)]

    def add(self, row: Vector | float, y: float) -> None:
        """Add a row. One that is refused leaves the fit as it was."""
        R, values = self.R, self.checked(row, y)
        drifts = (abs(R[0][j]) > MOST_DRIFT * self.spread(j) for j in range(1, len(R)))
        if not R[0][0] or any(drifts):
            for j, value in enumerate(values):
                R[0][j + 1] -= R[0][0] * (value - self.origin[j])
            self.origin = values
        for j, r in enumerate(R):
            for k in range(j, len(r)):
                r[k] *= self.fade
            r[j] = max(r[j], LEAST_PIVOT)
        rotate_in(R, [1.0] + [float(a - b) for a, b in zip(values, self.origin)])

    def coefficients(self) -> list[float]:
        """[intercept, *coefficients]."""
        first, *slopes = self.solved()
        return [self.origin[-1] + first - dot(slopes, self.origin)] + slopes

    def predict(self, row: Vector | float) -> float:
        """The fit at a row. Far from 0, this keeps digits that the intercept has lost."""
        first, *slopes = self.solved()
        offsets = [a - b for a, b in zip(self.checked(row, 0), self.origin)]
        return self.origin[-1] + (first + dot(slopes, offsets))

    def solved(self) -> list[float]:
        for j, r in enumerate(self.R):
            if r[j] <= 1000 * LEAST_PIVOT or (j and self.spread(j) / r[j] > MOST_INFLATION**0.5):
                raise ValueError("there are too few rows, or a feature is constant or collinear")
        return back_substitute(self.R, 0)

    def spread(self, j: int) -> float:
        """The length of column j about its mean."""
        return norm([r[j] for r in self.R[1:]])

    def checked(self, row: Vector | float, y: float) -> list[float]:
        values = list(as_row(row)) + [y]
        if len(values) != len(self.origin) or not has_finite_squares(values):
            raise ValueError("a row needs a finite number for each feature, and so does y")
        return values
