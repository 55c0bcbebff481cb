"""`diagnostics`: how far each row lies from the fit, and how much the fit depends on it.

A `Frame` is the user's rows, read, without those that miss a value or have no weight. Its weights
were divided by its `weight_unit`, to keep them near 1.
"""

from __future__ import annotations

import math

from ..numerics.core.algebra import weighted_sum
from ..numerics.design.moments import sums_of
from ..numerics.inference.influence import durbin_watson
from ..reference.errors import DataError
from ..results.with_errors import RowFigures, check_as_in_training
from ..tables.categories import as_list
from ..tables.data_table import DataTable
from ..tables.layout import with_functions
from .outputs import as_rows, one_or_each

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..numerics.core.records import Data
    from ..results.with_errors import ResultWithErrors
    from ..tables.frame import Frame
    from ..tables.subsets import Subset


class Diagnostics:
    """Each attribute has an entry for each row. With several targets that is a row of values,
    except in `leverage`, which they share.

    `residuals` are y less `fitted`. `studentized` are those over their standard deviation, which
    for least squares is estimated without the row. A row of leverage 1 has NaN for that and for
    `cooks_distance`. A row of weight 0 has 0 for that and for `leverage`, and NaN for the rest.
    A row that was dropped for a missing value has NaN for all. A robust fit also has `weights`:
    the share of its own weight with which each row counted in the end.

    `durbin_watson` is one number for each target: near 2 if the weighted residuals of neighbouring
    rows are not correlated, and near 0 if they move together.
    """

    __slots__ = ("__dict__", "_target_names", "durbin_watson")  # So `vars` gives just the figures.

    def __init__(
        self,
        targets: list[RowFigures],
        names: list[str],
        serial: list[float],
        flat: bool,
        array: bool,
    ) -> None:
        """`flat` says that y has one dimension, and `array` that NumPy arrays are wanted."""
        self._target_names, self.durbin_watson = names, one_or_each(serial)
        fitted, residuals, leverage, studentized, distances, weights = zip(*targets)
        self.leverage = as_rows(leverage[:1], flat=True, array=array)
        self.fitted, self.residuals, self.studentized, self.cooks_distance = (
            as_rows(columns, flat, array) for columns in (fitted, residuals, studentized, distances)
        )
        if len(weights[0]):
            self.weights = as_rows(weights, flat, array)

    def table(self) -> DataTable:
        """A row for each row of X. Several targets share only the column `leverage`."""
        table, titles = DataTable(), self._target_names
        for name in filter(vars(self).__contains__, RowFigures.fields):
            rows = as_list(getattr(self, name))
            if not isinstance(rows[0], list):
                table[name] = rows
                continue
            names = [f"{name}_{title}" for title in titles] if titles[1:] else [name]
            table.update(zip(names, map(list, zip(*rows))))
        return table

    def __repr__(self) -> str:
        names = ", ".join([*filter(vars(self).__contains__, RowFigures.fields), "durbin_watson"])
        return f"<diagnostics of {len(self.leverage):,} rows: {names}>"


def figures_of_rows(result: ResultWithErrors, frame: Frame) -> list[RowFigures]:
    """The figures of each target, for rows that must be those that the result was fitted to."""
    result.uncertainties()  # It raises an error for a fit that has no diagnostics.
    frame.refuse_non_finite()
    figures = result.row_figures(as_in_fit(result, frame))
    # The leverages of the training rows add up to the number of parameters.
    total_leverage, _ = sums_of(figures[0].leverage)
    check_as_in_training(total_leverage, result.fit.parameter_count)
    return figures


def diagnostics_of(result: ResultWithErrors, frame: Frame) -> Diagnostics:
    """Those figures, with an entry for each of the user's rows."""
    figures, data = figures_of_rows(result, frame), as_in_fit(result, frame)
    serial = [durbin_watson(result.pearson_residuals(data, each)) for each in figures]
    for subset, influence in (frame.given.weighted, 0.0), (frame.given.complete, math.nan):
        if subset:
            figures = [among_all_rows(each, subset, influence) for each in figures]
    is_flat = result.training.flat or frame.targets.classes is not None
    return Diagnostics(
        figures, result.training.names_of_targets(), serial, is_flat, frame.features.array
    )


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
    return data.replace(X=with_functions(result.layout, data.X, data.n))


def among_all_rows(figures: RowFigures, rows: Subset, influence: float) -> RowFigures:
    """The figures of these rows, with the others put back between them, with this influence."""
    return RowFigures(
        fitted=rows.among_all(figures.fitted, math.nan),
        residuals=rows.among_all(figures.residuals, math.nan),
        leverage=rows.among_all(figures.leverage, influence),
        studentized=rows.among_all(figures.studentized, math.nan),
        cooks_distance=rows.among_all(figures.cooks_distance, influence),
        weights=figures.weights and rows.among_all(figures.weights, math.nan),
    )
