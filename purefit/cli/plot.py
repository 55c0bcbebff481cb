"""What `--plot` shows: each target's fit beside its residuals, and the loss of a descent."""

from __future__ import annotations

import itertools
import math
import operator
import random
from array import array
from collections.abc import Sequence
from typing import Any, NamedTuple

from .axes import axis_for
from .cells import NUMBER, TEXT
from .columns import Column
from .dataset import Dataset
from .messages import progress_bar
from .results import is_classifier, label_text, predicted_columns
from .svg import Panel, figure

MAX_OUTPUTS = 8  # targets or classes. More rows of panels would not be looked at.
_CURVE_POINTS = 200  # one for every two pixels
# A local model passes over all rows for each prediction, so its residuals are those of a sample.
_MAX_LOCAL_ROWS = 2_000


class _Output(NamedTuple):
    """A target, or one class of it as a column of 0 and 1."""

    name: str
    actual: Sequence[float]
    kind: str = NUMBER


def draw(model: Any, data: Dataset) -> str:
    panels = _fit_panels(model, data)
    if getattr(model, "learning_rate_", None) is not None:
        panels.append(_loss_panel(model.loss_steps_, model.loss_history_))
    names = ", ".join(column.name for column in data.targets)
    return figure(f"{type(model).__name__} of {names}", panels)


def _fit_panels(model: Any, data: Dataset) -> list[Panel]:
    rows: Sequence[int] = range(data.rows)
    for column in data.weights:
        rows = list(itertools.compress(rows, data.values[column]))
    sample, note = rows, ""
    if not hasattr(model, "coef_") and len(rows) > _MAX_LOCAL_ROWS:
        sample = sorted(random.Random(0).sample(rows, _MAX_LOCAL_ROWS))
        note = f" ({len(sample):,} sampled rows)"
    features = {c.name: c.for_model(_pick(data.values[c], sample)) for c in data.features}
    with progress_bar("plotting") as progress:
        predictions = _predict(model, features, progress=progress)
    outputs = _outputs(model, data)
    curves = _curve_panels(model, data, rows, outputs)
    panels = []
    for output, predicted, curve in zip(outputs, predictions, curves or itertools.repeat(None)):
        output = output._replace(actual=_pick(output.actual, sample))
        panels.append(curve or _agreement_panel(output, predicted, note))
        panels.append(_residual_panel(output, predicted, note))
    return panels


def _pick(values: Sequence[float], rows: Sequence[int]) -> Sequence[float]:
    return values if len(rows) == len(values) else array("d", map(values.__getitem__, rows))


def _drawn(model: Any) -> slice:
    """Which targets or classes are drawn. Of two classes, the first mirrors the second."""
    return slice(1, 2) if len(getattr(model, "classes_", ())) == 2 else slice(MAX_OUTPUTS)


def _outputs(model: Any, data: Dataset) -> list[_Output]:
    targets = data.targets
    if not is_classifier(model):
        return [
            _Output(c.name, data.values[c], c.date_kind or NUMBER) for c in targets[_drawn(model)]
        ]
    (target,) = targets
    codes = {label: target.categories.get(label, label) for label in model.classes_[_drawn(model)]}
    return [
        _Output(
            f"P({target.name}={label_text(c)})", [float(y == code) for y in data.values[target]]
        )
        for c, code in codes.items()
    ]


def _predict(model: Any, features: Any, **options: Any) -> list[Sequence[float]]:
    predict = model.predict_proba if is_classifier(model) else model.predict
    return predicted_columns(predict(features, **options))[_drawn(model)]


def _curve_panels(
    model: Any, data: Dataset, rows: Sequence[int], outputs: list[_Output]
) -> list[Panel]:
    """The data with the fitted curve, for each output. None unless there is just one feature."""
    feature, *others = data.features
    if others or feature.kind == TEXT:
        return []
    xs = _pick(data.values[feature], rows)
    low, high = min(xs), max(xs)
    shares = (step / (_CURVE_POINTS - 1) for step in range(_CURVE_POINTS))
    grid = [min(max(low * (1 - share) + high * share, low), high) for share in shares]
    band = _band(model, {feature.name: grid}) if len(outputs) == 1 else []
    return [
        _curve_panel(
            feature, xs, output._replace(actual=_pick(output.actual, rows)), grid, ys, band
        )
        for output, ys in zip(outputs, _predict(model, {feature.name: grid}))
    ]


def _band(model: Any, grid: dict[str, list[float]]) -> list[Sequence[float]]:
    """The low and the high edge of the 95% confidence band, where the fit has one."""
    if not hasattr(model, "predict_interval"):
        return []
    try:
        edges = predicted_columns(model.predict_interval(grid, kind="confidence"))
    except ValueError:  # as many coefficients as rows: nothing is left to estimate the noise
        return []
    return edges if all(map(math.isfinite, itertools.chain(*edges))) else []


def _curve_panel(
    feature: Column,
    xs: Sequence[float],
    output: _Output,
    grid: list[float],
    fitted: Sequence[float],
    band: list[Sequence[float]],
) -> Panel:
    panel = Panel(
        "Data and fit" + ", with 95% confidence band" * bool(band),
        axis_for(feature.name, [xs], feature.date_kind or NUMBER),
        axis_for(output.name, [output.actual, fitted, *band], output.kind),
    )
    if band:
        panel.band(grid, *band)
    panel.dots(xs, output.actual)
    panel.line(grid, fitted)
    return panel


def _agreement_panel(output: _Output, predicted: Sequence[float], note: str) -> Panel:
    across = axis_for(f"actual {output.name}", [output.actual, predicted], output.kind)
    up = across._replace(label=f"predicted {output.name}")
    panel = Panel("Predicted against actual" + note, across, up)
    panel.dots(output.actual, predicted)
    panel.guide([across.low, across.high], [across.low, across.high])
    return panel


def _residual_panel(output: _Output, predicted: Sequence[float], note: str) -> Panel:
    residuals = array("d", map(operator.sub, output.actual, predicted))
    across = axis_for(f"predicted {output.name}", [predicted], output.kind)
    panel = Panel("Residuals" + note, across, axis_for("actual - predicted", [residuals, [0.0]]))
    panel.dots(predicted, residuals)
    panel.guide([across.low, across.high], [0.0, 0.0])
    return panel


def _loss_panel(steps: Sequence[int], losses: Sequence[float]) -> Panel:
    across = axis_for("step", [steps, [0, 8]])  # a span of 8 keeps the ticks on whole steps
    panel = Panel("Loss during descent", across, axis_for("loss", [losses]))
    panel.line(steps, losses)
    panel.dots(steps[-1:], losses[-1:])
    return panel
