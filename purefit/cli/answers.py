"""Predictions, written as CSV beside the cells that they were made from."""

from __future__ import annotations

import re
import sys
from typing import Any

from .. import DataError
from .cells import is_number
from .columns import Converter
from .dataset import target_names
from .messages import InputError, printable
from .plain import cells_of, join_rows, joined, parse_numbers
from .recipe import Recipe
from .results import is_classifier, label_text, predicted_columns
from .table import Batch, Table

_FORMULA_STARTS = ("=", "+", "-", "@")
# A spreadsheet set to semicolons starts a cell after each one, whatever the quotes say.
_INNER_FORMULA = re.compile(r";(?=[ \"]*[=+\-@])")


class Answers:
    def __init__(self, model: Any, recipe: Recipe, table: Table) -> None:
        self.model, self.recipe, self.table = model, recipe, table
        self.converter = Converter(table, recipe.features)
        self.count = self.dropped = 0

    def write(self, batch: Batch) -> None:
        """Answer these rows, all or none of them. The header comes with the first answer."""
        kept, values = self.converter.convert(batch)
        if kept.lines:
            X = {c.name: c.for_model(cells) for c, cells in zip(self.recipe.features, values)}
            try:
                results = self._results(X, len(kept.lines))
            except DataError as error:
                if error.row is None:
                    raise
                raise InputError(f"line {kept.lines[error.row]}: {error.reason}") from None
            if not self.count:
                known = {column.position: column.name for column in self.recipe.features}
                names = [name or known.get(p, "") for p, name in enumerate(self.table.given)]
                print(",".join(map(_as_csv, [*names, *results])))
            copied = (csv_column(column, len(kept.lines)) for column in kept.columns)
            sys.stdout.write(join_rows(*copied, *results.values()))
            sys.stdout.flush()
        self.count += len(kept.lines)
        self.dropped += len(batch.lines) - len(kept.lines)

    def _results(self, X: dict[str, Any], rows: int) -> dict[str, str]:
        """The columns to add, by name: the predictions, after any class's probability."""
        model, targets = self.model, self.recipe.targets
        if not hasattr(model, "feature_names_in_"):  # It takes every column, by position.
            X = {feature.name: X.get(feature.name, [0.0] * rows) for feature in model.features_}
        if is_classifier(model):
            names = (f"probability_{label_text(label)}" for label in model.classes_)
            shares = (
                joined(map(repr, column)) for column in predicted_columns(model.predict_proba(X))
            )
            labels = csv_column(joined(map(label_text, model.predict(X))), rows)
            return {**dict(zip(names, shares)), f"predicted_{(targets or ['y'])[0]}": labels}
        columns = predicted_columns(model.predict(X))
        targets = targets if len(targets) == len(columns) else target_names(len(columns))
        return {
            f"predicted_{name}": joined(map(repr, column)) for name, column in zip(targets, columns)
        }


def csv_column(column: str, rows: int) -> str:
    """A column as it is to be written. Most need no change."""
    if parse_numbers(column, rows, "."):
        return column
    if column.replace("\0", " ").isprintable() and not _needs_care("\0" + column):
        return column
    cells = cells_of(column)
    return joined(map({cell: _as_csv(cell) for cell in set(cells)}.__getitem__, cells))


def _needs_care(text: str) -> bool:
    starts = (start for start in (" ", *_FORMULA_STARTS) if start in text)
    return any(mark in text for mark in '",;') or any("\0" + start in text for start in starts)


def _as_csv(cell: str) -> str:
    """A cell that a spreadsheet will not run as a formula, nor a terminal as a command."""
    if cell.lstrip().startswith(_FORMULA_STARTS) and not is_number(cell.strip()):
        cell = "'" + cell
    cell = printable(_INNER_FORMULA.sub(";'", cell))
    return '"' + cell.replace('"', '""') + '"' if "," in cell or '"' in cell else cell
