"""What a picture draws of each row: its target, its prediction, and its weighted residual."""

from __future__ import annotations

import math
import operator
import random
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..models.base import Model
from ..numerics.core.columns import select
from ..numerics.core.records import Data
from ..results.base import Result
from ..tables.categories import as_list
from ..tables.frame import Frame
from ..tables.text import label_text

MOST_OUTPUTS = 8  # targets or classes. More rows of panels would not be looked at.
# A smoother passes over all rows for each prediction, so its residuals are those of a sample.
MOST_SMOOTHED_ROWS = 2_000


class Captions(NamedTuple):
    """What the command line knows of a table, and its model does not."""

    target_names: Sequence[str] = ()
    date_kinds: Sequence[str] = ()  # For each target: its kind, if it was read from dates.
    row_name: Callable[[int], str] | None = None  # From the number of a row.


class Outcome(NamedTuple):
    """A target; or a class, which is 1 in its own rows, and is predicted by its probability."""

    number: int  # Among the model's targets or classes.
    name: str
    date_kind: str
    actual: Sequence[float]
    predicted: Sequence[float]


class PlottedRows:
    """The rows of a frame, with what a model predicts for them; for a smoother, for a sample."""

    def __init__(self, model: Model, result: Result, frame: Frame, captions: Captions) -> None:
        frame.refuse_non_finite()
        self.model, self.result, self.frame, self.captions = model, result, frame, captions
        self.classes = as_list(getattr(model, "classes_", ()))
        self.family = getattr(result, "family", None)
        own_name = frame.given.names.get("y") or getattr(frame.given.y, "name", None)
        names = [own_name] if isinstance(own_name, str) and own_name else frame.targets.names
        self.target_names = captions.target_names or names or result.training.names_of_targets()
        self.numbers: Sequence[int] = range(frame.data.n)  # Of the predicted rows, in the frame.
        self.note = ""  # For a title.
        if not hasattr(model, "coef_") and frame.data.n > MOST_SMOOTHED_ROWS:
            self.numbers = sample_of(frame.data.n, MOST_SMOOTHED_ROWS)
            self.note = f" ({MOST_SMOOTHED_ROWS:,} sampled rows)"
            frame = with_data(frame, select(frame.data, self.numbers))
        data = model._expected(result, frame)
        self.w = data.w if data.w is not None and min(data.w) < max(data.w) else None
        self.outputs = self._outputs(data)

    def _outputs(self, data: Data) -> list[Outcome]:
        names = self.target_names
        self.has_labels = bool(self.classes) and not self.frame.trials
        if self.frame.trials:
            names = ["share of failures", f"{names[0]} per trial"]
        elif self.classes:
            names = [f"P({names[0]}={label_text(label)})" for label in self.classes]
        kinds = self.captions.date_kinds or [""] * len(names)
        outputs = list(map(Outcome, range(len(names)), names, kinds, data.Y, data.X))
        # Of two classes, the first only mirrors the second.
        return outputs[1:] if len(self.classes) == 2 else outputs[:MOST_OUTPUTS]

    def residuals(self, output: Outcome) -> tuple[str, list[float]]:
        """A caption, and each residual over the spread that its weight and its mean foretell.

        So if the model and the weights are right, all these residuals have one spread.
        """
        caption = "actual - predicted"
        residuals = list(map(operator.sub, output.actual, output.predicted))
        if self.w is not None:
            mean = math.fsum(self.w) / len(self.w)
            caption = "weighted residual"
            residuals = [r * math.sqrt(w / mean) for r, w in zip(residuals, self.w)]
        if self.family is not None:
            caption = "Pearson residual"
            variances = map(self.family.variance, output.predicted)
            residuals = [r / math.sqrt(v) if v > 0 else 0.0 for r, v in zip(residuals, variances)]
        return caption, residuals

    def row_name(self, place: int) -> str:
        """What to call a predicted row: its label in pandas, or else the user's number for it."""
        row, given, labels = self.numbers[place], self.frame.given, self.frame.features.labels
        if labels is not None:
            return str(labels[row])
        return (self.captions.row_name or str)(given.user_row(row))


def with_data(frame: Frame, data: Data) -> Frame:
    return frame.replace(data=data, features=frame.features.replace(columns=data.X, rows=data.n))


def sample_of(rows: int, most: int) -> list[int]:
    """The numbers of some rows, drawn at random, but the same each time."""
    return sorted(random.Random(0).sample(range(rows), min(rows, most)))
