"""`evaluate`: how well a model predicts some rows, which are best ones that it has not seen.

In the `Data` here, X holds what a model predicts, and Y what was observed. The weights have been
divided by the frame's `weight_unit`, to keep them near 1.
"""

from __future__ import annotations

import math

from ..numerics.core.algebra import dots
from ..numerics.core.dummies import dummy_columns
from ..numerics.inference.prediction_errors import confusion_matrix, mean_errors, roc_curve
from ..tables.text import aligned, as_html, figure, label_text, printable
from .outputs import one_or_each, r_squared_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from ..numerics.core.records import Data, Vector
    from ..tables.frame import Frame

LABELS = {
    "n_rows": "rows",
    "n_dropped": "rows dropped",
    "rmse": "RMSE",
    "mae": "MAE",
    "r_squared": "R-squared",
    "deviance": "deviance",
    "pinball_loss": "pinball loss",
    "accuracy": "accuracy",
    "log_loss": "log loss",
    "auc": "AUC",
}


class Evaluation(dict[str, "Any"]):
    """A dict of figures, which are its attributes too. Print it for a table.

    With several targets, each of a regression's figures is a list. An attribute that does not apply
    to the model is None.
    """

    def __getattr__(self, name: str) -> Any:
        if name not in (*LABELS, "confusion", "classes", "targets"):
            raise AttributeError(f"an evaluation has no {name!r}, only {', '.join(self)}")
        return self.get(name)

    def _tables(self) -> list[list[list[str]]]:
        """The figures, and then any confusion matrix, as rows of text."""
        rows = [
            [LABELS[key], ", ".join(figure(x, 6) for x in (xs if isinstance(xs, list) else [xs]))]
            for key, xs in self.items()
            if key in LABELS and (xs or key != "n_dropped")
        ]
        if self.targets:
            rows.insert(0, ["targets", ", ".join(map(printable, self.targets))])
        if not self.confusion:
            return [rows]
        names = [printable(label_text(label)) for label in self.classes]
        counts = ([name, *(figure(x, 6) for x in row)] for name, row in zip(names, self.confusion))
        return [rows, [["actual \\ predicted", *names], *counts]]

    def __repr__(self) -> str:
        return "\n\n".join("\n".join(aligned(rows)) for rows in self._tables())

    def _repr_html_(self) -> str:
        figures, *confusion = self._tables()
        return as_html(figures, has_heading=False) + "".join(map(as_html, confusion))

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """IPython would otherwise show a dict."""
        printer.text(repr(self))


def evaluation_of(frame: Frame, figures: dict[str, Any]) -> Evaluation:
    return Evaluation(n_rows=frame.data.n, n_dropped=frame.given.dropped(), **figures)


def errors_of_means(data: Data) -> dict[str, Any]:
    """The figures of a regression."""
    rmse, mae = zip(*(mean_errors(y, f, data.w) for y, f in zip(data.Y, data.X)))
    figures = {"rmse": rmse, "mae": mae, "r_squared": r_squared_of(data)}
    return {name: one_or_each(list(each)) for name, each in figures.items()}


def errors_of_classes(
    data: Data, chosen: Vector, classes: Sequence[object], weight_unit: float
) -> dict[str, Any]:
    """The figures of a classifier. X has the log-probability of each class, and Y its number."""
    (y,), count, w = data.Y, len(classes), data.weights()
    members = dummy_columns(y, list(map(float, range(count))))
    columns = list(data.X)
    own = [columns[int(k)][i] for i, k in enumerate(y)]
    loss = -dots([own], w)[0]
    # Beyond two classes it is the mean of each against the rest, over those that have rows.
    ranked = range(count) if count > 2 else [1]
    areas = [roc_curve(data.X[k], members[k], data.w).area() for k in ranked]
    areas = [area for area in areas if not math.isnan(area)]
    matrix = confusion_matrix(y, chosen, w, count)
    as_given = int if data.w is None else lambda weight: weight * weight_unit
    return {
        "accuracy": math.fsum(matrix[k][k] for k in range(count)) / data.total_weight(),
        "log_loss": loss / data.total_weight(),
        "deviance": 2 * loss * weight_unit,
        "auc": math.fsum(areas) / len(areas) if areas else math.nan,
        "classes": list(classes),
        "confusion": [list(map(as_given, row)) for row in matrix],
    }
