"""Predictions, written as CSV beside the cells that they were made from."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from ..models.inverse import only_feature
from ..reading.columns import Column
from ..reading.converter import Converter
from ..reading.loops import cells_of, join_rows, joined, parse_numbers
from ..reading.messages import InputError, quoted
from ..reading.table import Batch, TextTable
from ..tables.features import default_target_names
from ..tables.number_text import is_number
from ..tables.text import label_text, printable
from ..tables.weights import NoNewWeights
from .messages import by_line, tell
from .recipe import Recipe
from .report import has_prediction_interval, interval_columns, is_classifier, predicted_columns
from .roles import values_of

_FORMULA_STARTS = ("=", "+", "-", "@")
# A spreadsheet set to semicolons starts a cell after each one, whatever the quotes say.
_INNER_FORMULA = re.compile(r";(?=[ \"]*[=+\-@])")
_NEEDS_CARE = re.compile(r"[^\w\0 ./:-]|\0[ -]")


class Intervals(NamedTuple):
    """What `--interval` asks for."""

    level: float
    weights: str  # their column or their term, if there are any
    in_weights: list[Column]


class Answers:
    def __init__(
        self, model: Any, recipe: Recipe, table: TextTable, intervals: Intervals | None
    ) -> None:
        self.model, self.recipe, self.table, self.intervals = model, recipe, table, intervals
        columns = recipe.columns() + (intervals.in_weights if intervals else [])
        self.converter = Converter(table, columns, keeps_gaps=model.missing == "drop")
        self.count = 0
        self.kinds = ["confidence"] + ["prediction"] * has_prediction_interval(model)

    def write(self, batch: Batch) -> None:
        """Answer these rows, all or none of them. The header comes with the first answer."""
        kept, values = self.converter.convert(batch)
        if rows := len(kept.lines):
            with by_line(kept.lines.__getitem__):
                results = self._results(values, rows)
            if not self.count:
                known = {column.position: column.name for column in self.recipe.columns()}
                names = [name or known.get(p, "") for p, name in enumerate(self.table.given)]
                print(",".join(map(as_csv, [*names, *results])))
            copied = (csv_column(column, rows) for column in kept.columns)
            print(join_rows(*copied, *results.values()), end="", flush=True)
        self.count += rows
        self.table.dropped += len(batch.lines) - rows

    def _results(self, values: Sequence[Sequence[float]], rows: int) -> dict[str, str]:
        """The columns to add, by name: the predictions, after any class's probability."""
        model, targets = self.model, self.recipe.targets
        X = self.recipe.features_for(model, values)
        exposure = {"exposure": values[len(self.recipe.features)]} if self.recipe.exposure else {}
        if is_classifier(model):
            names = [f"probability_{label_text(label)}" for label in model.classes_]
            shares = (number_cells(p) for p in predicted_columns(model.predict_proba(X)))
            chosen = ("" if label is None else label_text(label) for label in model.predict(X))
            labels = csv_column(joined(chosen), rows)
            results = {**dict(zip(names, shares)), f"predicted_{(targets or ['y'])[0]}": labels}
            targets = names[1:]
        else:
            columns = predicted_columns(model.predict(X, **exposure))
            targets = (
                targets if len(targets) == len(columns) else default_target_names(len(columns))
            )
            results = {f"predicted_{y}": number_cells(f) for y, f in zip(targets, columns)}
        if self.intervals:
            _, text, columns_of = self.intervals
            weights = values_of(text, columns_of, values[-len(columns_of) :]) if text else None
            results.update(self._ends(X, targets, self.intervals.level, weights, exposure))
        return results

    def _ends(
        self, X: Any, targets: list[str], level: float, weights: Any, exposure: dict[str, Any]
    ) -> Iterator[tuple[str, str]]:
        """The name and the cells of each end of each interval.

        A row of weight 0 has no prediction interval, and gets empty cells.
        """
        weightless = [i for i, w in enumerate(weights or ()) if not w]
        weights = [w or 1.0 for w in weights] if weightless else weights
        for kind in tuple(self.kinds):
            try:
                found = self.model.predict_interval(X, level, kind, weights, **exposure)
            except NoNewWeights:
                tell(self._advice_on_weights())
                self.kinds.remove(kind)
                continue
            for target, ends in zip(targets, interval_columns(found)):
                for side, column in zip(("low", "high"), ends):
                    cells = list(column)
                    for i in weightless if kind == "prediction" else ():
                        cells[i] = math.nan
                    yield f"{kind}_{side}_{target}", number_cells(cells)

    def _advice_on_weights(self) -> str:
        name = self.recipe.weights
        like = f"the column {quoted(name)}" if name else "the weights"
        return (
            "a weighted fit gives prediction intervals only with --weights COL. That column must "
            f"hold each new row's weight, worked out as {like} of the fit"
        )


class Readings(Answers):
    """For `--inverse`: the table holds readings of y, and each is answered with its x."""

    def _results(self, values: Sequence[Sequence[float]], rows: int) -> dict[str, str]:
        assert self.intervals
        level, text, columns = self.intervals
        weights = values_of(text, columns, values[-len(columns) :]) if columns else text or None
        name = only_feature(self.model._result)
        y = values_of((self.recipe.targets or ["y"])[0], self.recipe.features, values)
        try:
            found = zip(*self.model.predict_inverse(y, level, weights))
        except NoNewWeights:
            raise InputError(
                "after a weighted fit, --inverse needs the weight of each reading: give --weights "
                f"a column, or the rule that gave those of the fit, as in '{name}^-2'"
            ) from None
        return {
            f"{kind}_{name}": number_cells(x)
            for kind, x in zip(("estimated", "low", "high"), found)
        }


def number_cells(numbers: Iterable[float]) -> str:
    """A column of numbers at full precision. NaN is an empty cell."""
    return joined(map(repr, numbers)).replace("nan", "")


def csv_column(column: str, rows: int) -> str:
    """A column as it is to be written. Most need no change."""
    if parse_numbers(column, rows, ".", []) or not _NEEDS_CARE.search("\0" + column):
        return column
    cells = cells_of(column)
    return joined(map({cell: as_csv(cell) for cell in set(cells)}.__getitem__, cells))


def as_csv(cell: str) -> str:
    """A cell that a spreadsheet will not run as a formula, nor a terminal as a command."""
    if cell.lstrip().startswith(_FORMULA_STARTS) and not is_number(cell.strip()):
        cell = "'" + cell
    cell = printable(_INNER_FORMULA.sub(";'", cell))
    return '"' + cell.replace('"', '""') + '"' if "," in cell or '"' in cell else cell
