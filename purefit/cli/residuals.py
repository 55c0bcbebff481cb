"""What `--residuals` writes: each row's line of the table, its residual, and its influence."""

from __future__ import annotations

import itertools
import math
from array import array
from collections.abc import Sequence
from operator import sub
from typing import Any

from ..reading.columns import Column
from ..reading.loops import join_rows, joined
from ..results.with_errors import RowFigures
from .answers import as_csv, number_cells
from .report import observed, predicted_columns
from .roles import Roles

Found = dict[str, list[Sequence[float]]]  # For each name, a column for each target or class.


def as_table(model: Any, data: Roles, summary: Any, X: Any, y: Any, per_row: dict[str, Any]) -> str:
    """With several targets, or more than two classes, each column but `leverage` is repeated."""
    outputs, columns = observed(model, data.targets), dict[str, Sequence[float]]()
    if "trials" in per_row:
        outputs[0].values = array(
            "d", (k / n if n else math.nan for k, n in zip(y, per_row["trials"]))
        )
    beside = {key: values for key, values in per_row.items() if key != "groups"}
    has_diagnostics = summary.errors and hasattr(model, "diagnostics")
    has_diagnostics = has_diagnostics and len(getattr(model, "classes_", ())) <= 2
    found = (
        _diagnostics(model, X, y, beside) if has_diagnostics else _plain(model, X, outputs, beside)
    )
    for name, each in found.items():
        titles = [name] if len(each) == 1 else [f"{name}_{output.name}" for output in outputs]
        columns.update(zip(titles, each))
    lines = joined(map(str, itertools.chain(*data.lines)))
    cells = map(number_cells, columns.values())
    return ",".join(map(as_csv, ["line", *columns])) + "\n" + join_rows(lines, *cells)


def _diagnostics(model: Any, X: Any, y: Any, beside: dict[str, Any]) -> Found:
    found = model.diagnostics(X, y, **beside)
    return {
        name: predicted_columns(getattr(found, name))
        for name in RowFigures.fields
        if hasattr(found, name)
    }


def _plain(model: Any, X: Any, outputs: list[Column], beside: dict[str, Any]) -> Found:
    """For a fit that has no inference."""
    exposure = {key: values for key, values in beside.items() if key == "exposure"}
    fitted = predicted_columns(getattr(model, "predict_proba", model.predict)(X, **exposure))
    fitted = fitted[-len(outputs) :]  # Of two classes, the second.
    pairs = zip(outputs, fitted)
    return {"fitted": fitted, "residuals": [list(map(sub, y.values, f)) for y, f in pairs]}
