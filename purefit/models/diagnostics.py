"""The result of `diagnostics`."""

from __future__ import annotations

import math

from ..numerics.basis import identity_basis
from ..numerics.design import moments
from ..numerics.records import Data
from ..reference.errors import DataError
from .base import as_rows

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..numerics.records import Matrix, Vector
    from .base import Query

#: Within this share, the leverages of the training rows add up to the number of parameters.
#: It leaves room for an iteration with a loose `tol`.
NEAR = 1e-3


class Diagnostics:
    """Each attribute has an entry for each row. With several targets that is a row of values,
    except in `leverage`, which they share.

    `residuals` are y less `fitted`. `studentized` are those over their standard deviation, which
    for least squares is estimated without the row. A row of leverage 1 has NaN for that and for
    `cooks_distance`.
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


def check_training_rows(X: Query, rows: int, leverages: Vector) -> None:
    """Of other rows, the same formulas would give numbers that mean nothing."""
    result = X.fitted.result
    parameters = result.fit.rank + result.layout.terms.intercept
    if rows != X.fitted.rows:
        raise DataError(
            f"diagnostics need the {X.fitted.rows:,} rows that the model was fitted to, "
            f"but X has {rows:,}"
        )
    (total,), _ = moments(Data([leverages], [], None, X.rows), identity_basis(1))
    if not math.isclose(total, parameters, rel_tol=NEAR):
        raise DataError(
            "diagnostics need the rows that the model was fitted to, with the same sample_weight "
            "and any exposure, and these are others"
        )
