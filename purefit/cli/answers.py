"""Predictions, written as CSV beside the cells that they were made from."""

from __future__ import annotations

import csv
import re
import sys
from collections.abc import Sequence
from typing import Any

from .. import DataError
from .columns import model_input
from .convert import Converter
from .messages import InputError, printable
from .numbers import is_number
from .plain import plain_column
from .problem import is_classifier, label_text, predicted_columns
from .recipe import Recipe
from .roles import target_names
from .rows import Row

_FORMULA_STARTS = ("=", "+", "-", "@")
# A spreadsheet set to semicolons starts a cell after each one, whatever the quotes say.
_INNER_FORMULA = re.compile(r";(?=[ \"]*[=+\-@])")


def inert(cell: str) -> str:
    """A cell that a spreadsheet will not run as a formula, nor a terminal as a command."""
    if cell.lstrip().startswith(_FORMULA_STARTS) and not is_number(cell):
        cell = "'" + cell
    return printable(_INNER_FORMULA.sub(";'", cell))


class Answers:
    def __init__(self, model: Any, recipe: Recipe, converter: Converter) -> None:
        self.model = model
        self.recipe = recipe
        self.converter = converter
        self.count = 0
        self._writer = csv.writer(sys.stdout, lineterminator="\n")

    def write(self, rows: list[Row]) -> None:
        """Answer these rows, all or none of them. The header comes with the first answer."""
        rows, values = self.converter.convert(rows)
        if not rows:
            return
        try:
            results = self._predict(model_input(self.converter.columns, values))
        except DataError as error:
            if error.row is None:
                raise
            raise InputError(f"line {rows[error.row].line}: {error.reason}") from None
        if not self.count:
            self._writer.writerow(
                map(inert, self._input_names() + self._result_names(len(results)))
            )
        copied = map(_inert_column, zip(*(row.cells for row in rows)))
        self._writer.writerows(zip(*copied, *results))
        self.count += len(rows)
        sys.stdout.flush()

    def _predict(self, features: Any) -> list[Sequence[object]]:
        """The columns to add: the predictions, after each class's probability if there are any."""
        if not hasattr(self.model, "feature_names_in_"):
            features = list(zip(*features.values()))
        predictions = self.model.predict(features)
        if not is_classifier(self.model):
            return [*predicted_columns(predictions)]
        labels = _inert_column(list(map(label_text, predictions)))
        return [*predicted_columns(self.model.predict_proba(features)), labels]

    def _input_names(self) -> list[str]:
        known = {column.position: column.name for column in self.converter.columns}
        names = self.converter.table.layout.names
        return [name or known.get(position, "") for position, name in enumerate(names)]

    def _result_names(self, count: int) -> list[str]:
        classes = getattr(self.model, "classes_", ())
        count -= len(classes)
        targets = self.recipe.targets if len(self.recipe.targets) == count else target_names(count)
        probabilities = [f"probability_{label_text(label)}" for label in classes]
        return probabilities + [f"predicted_{name}" for name in targets]


def _inert_column(cells: Sequence[str]) -> Sequence[str]:
    return cells if plain_column(cells, ".") is not None else list(map(inert, cells))
