"""The result of `diagnostics`."""

from __future__ import annotations

import math

from ..reference.errors import DataError
from .base import as_rows

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..numerics.core.records import Matrix

#: Within this share, the training rows give the fit's own loss, and their leverages add up to the
#: number of parameters. It leaves room for an iteration with a loose `tol`.
NEAR = 1e-3


class Diagnostics:
    """Each attribute has an entry for each row. With several targets that is a row of values,
    except in `leverage`, which they share.

    `residuals` are y less `fitted`. `studentized` are those over their standard deviation, which
    for least squares is estimated without the row. A row of leverage 1 has NaN for that and for
    `cooks_distance`. A row of weight 0 has no leverage and no distance, and NaN for the rest.
    """

    def __init__(self, targets: list[Matrix], flat: bool, array: bool) -> None:
        fitted, residuals, leverage, studentized, distances = zip(*targets)
        self.leverage = as_rows(leverage, True, array)
        self.fitted, self.residuals, self.studentized, self.cooks_distance = (
            as_rows(columns, flat, array) for columns in (fitted, residuals, studentized, distances)
        )

    def __repr__(self) -> str:
        names = "fitted, residuals, leverage, studentized, cooks_distance"
        return f"<diagnostics of {len(self.leverage):,} rows: {names}>"


def among_all_rows(columns: Matrix, kept: list[int], rows: int) -> Matrix:
    """One target's columns for the `kept` rows, with the rows of weight 0 put back."""
    weightless = math.nan, math.nan, 0.0, math.nan, 0.0  # In the order of `Diagnostics.__init__`.
    longer = [[value] * rows for value in weightless]
    for whole, column in zip(longer, columns):
        for row, value in zip(kept, column):
            whole[row] = value
    return longer


def check_as_in_training(found: float, expected: float, rounding: float = 0.0) -> None:
    """Of other rows, the same formulas would give numbers that mean nothing."""
    if not math.isclose(found, expected, rel_tol=NEAR, abs_tol=rounding):
        raise DataError(
            "diagnostics need the X and y that the model was fitted to, with the same "
            "sample_weight and any exposure, and these are others"
        )
