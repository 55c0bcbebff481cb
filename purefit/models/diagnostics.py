"""`diagnostics`: how far each row lies from the fit, and how much the fit depends on it.

A `Frame` is the user's rows, read. Its `data` leave out those of weight 0, and `kept` then has the
numbers of the others. Its weights were divided by its `weight_unit`, to keep them near 1.
"""

from __future__ import annotations

import math

from ..numerics.core.algebra import weighted_sum
from ..numerics.core.columns import take
from ..numerics.design.moments import sums_of
from ..reference.errors import DataError
from ..results.with_errors import RowFigures, check_as_in_training
from ..tables.inputs import refuse_non_finite
from ..tables.layout import with_functions
from .outputs import as_rows

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..numerics.core.records import Data, Vector
    from ..results.with_errors import ResultWithErrors
    from ..tables.frame import Frame


class Diagnostics:
    """Each attribute has an entry for each row. With several targets that is a row of values,
    except in `leverage`, which they share.

    `residuals` are y less `fitted`. `studentized` are those over their standard deviation, which
    for least squares is estimated without the row. A row of leverage 1 has NaN for that and for
    `cooks_distance`. A row of weight 0 has 0 for that and for `leverage`, and NaN for the rest.
    """

    def __init__(self, targets: list[RowFigures], flat: bool, array: bool) -> None:
        """`flat` says that y has one dimension, and `array` that NumPy arrays are wanted."""
        fitted, residuals, leverage, studentized, distances = zip(*targets)
        self.leverage = as_rows(leverage[:1], flat=True, array=array)
        self.fitted, self.residuals, self.studentized, self.cooks_distance = (
            as_rows(columns, flat, array) for columns in (fitted, residuals, studentized, distances)
        )

    def __repr__(self) -> str:
        names = "fitted, residuals, leverage, studentized, cooks_distance"
        return f"<diagnostics of {len(self.leverage):,} rows: {names}>"


def diagnostics_of(result: ResultWithErrors, frame: Frame) -> Diagnostics:
    """The diagnostics of a result, for rows that must be those that it was fitted to."""
    result.uncertainties()  # It raises an error for a fit that has no diagnostics.
    refuse_non_finite(frame.features, "X")
    refuse_non_finite(frame.targets, "y")
    figures = result.row_figures(as_in_fit(result, frame))
    # The leverages of the training rows add up to the number of parameters.
    total_leverage, _ = sums_of(figures[0].leverage)
    check_as_in_training(total_leverage, result.fit.parameter_count)
    if frame.kept:
        figures = [among_all_rows(each, frame.kept, frame.features.rows) for each in figures]
    is_flat = result.training.flat or frame.targets.classes is not None
    return Diagnostics(figures, is_flat, frame.features.array)


def as_in_fit(result: ResultWithErrors, frame: Frame) -> Data:
    """The rows as the fit had them: with any columns such as log(x), and its unit of weight."""
    data = frame.data
    if len(data.Y) != result.fit.output_count:
        raise DataError("y has another number of targets than the model was fitted to")
    if data.w is not None:
        data = data.replace(w=weighted_sum([frame.weight_unit / result.weight_unit], [data.w]))
    elif result.was_weighted():
        raise DataError("after a weighted fit, diagnostics need the same sample_weight")
    if data.n != result.training.rows:
        raise DataError(
            f"diagnostics need the {result.training.rows:,} rows that the model was fitted to, "
            f"but X has {data.n:,}"
        )
    columns = with_functions(result.layout, frame.features.columns, frame.features.rows)
    return data.replace(X=take(columns, frame.kept) if frame.kept else columns)


def among_all_rows(figures: RowFigures, kept: list[int], rows: int) -> RowFigures:
    """The figures of the `kept` rows, with the rows of weight 0 put back between them."""

    def spread(column: Vector, of_weightless: float) -> Vector:
        whole = [of_weightless] * rows
        for row, value in zip(kept, column):
            whole[row] = value
        return whole

    return RowFigures(
        fitted=spread(figures.fitted, math.nan),
        residuals=spread(figures.residuals, math.nan),
        leverage=spread(figures.leverage, 0.0),
        studentized=spread(figures.studentized, math.nan),
        cooks_distance=spread(figures.cooks_distance, 0.0),
    )
