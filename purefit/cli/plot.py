"""What `--plot` shows: each target's fit beside its residuals, and how the fit was reached."""

from __future__ import annotations

import itertools
import math
import operator
import random
from array import array
from collections.abc import Sequence
from typing import Any

from .axes import axis_for
from .cells import TEXT
from .columns import Column
from .dataset import Dataset
from .messages import progress_bar
from .report import interval_columns, is_classifier, observed, plain, predicted_columns
from .svg import Panel, figure

MAX_OUTPUTS = 8  # targets or classes. More rows of panels would not be looked at.
_MAX_PATHS = 100  # those of the largest coefficients
_CURVE_POINTS = 200  # one for every two pixels
# A local model passes over all rows for each prediction, so its residuals are those of a sample.
_MAX_LOCAL_ROWS = 2_000


def draw(model: Any, data: Dataset) -> str:
    panels = _fit_panels(model, data)
    if hasattr(model, "path_"):
        panels += _path_panels(model)
    if getattr(model, "learning_rate_", None) is not None:
        panels.append(_loss_panel(model.loss_steps_, model.loss_history_))
    names = ", ".join(column.name for column in data.targets)
    return figure(f"{type(model).__name__} of {names}", panels)


def _fit_panels(model: Any, data: Dataset) -> list[Panel]:
    rows: Sequence[int] = range(data.rows)
    if "sample_weight" in data.per_row:
        rows = list(itertools.compress(rows, data.per_row["sample_weight"].values))
    sample, note = rows, ""
    if not hasattr(model, "coef_") and len(rows) > _MAX_LOCAL_ROWS:
        sample = sorted(random.Random(0).sample(rows, _MAX_LOCAL_ROWS))
        note = f" ({len(sample):,} sampled rows)"
    X = {column.name: column.for_model(_pick(column, sample)) for column in data.features}
    exposure = {key: _pick(c, sample) for key, c in data.per_row.items() if key == "exposure"}
    with progress_bar("plotting") as progress:
        predictions = _predict(model, X, progress=progress, **exposure)
    outputs, (feature, *others) = observed(model, data.targets)[:MAX_OUTPUTS], data.features
    has_curve = not (others or exposure or feature.kind == TEXT)
    curves = _curve_panels(model, feature, outputs, rows) if has_curve else []
    panels = []
    for output, predicted, curve in itertools.zip_longest(outputs, predictions, curves):
        actual, name, kind = _pick(output, sample), output.name, output.date_kind
        panels.append(curve or _agreement_panel(name, kind, actual, predicted, note))
        residuals = array("d", map(operator.sub, actual, predicted))
        across = axis_for(f"predicted {name}", [predicted], kind)
        panel = Panel("Residuals" + note, across, axis_for("actual - predicted", [residuals, [0]]))
        panel.dots(predicted, residuals)
        panel.guide([across.low, across.high], [0, 0])
        panels.append(panel)
    return panels


def _pick(column: Column, rows: Sequence[int]) -> Sequence[float]:
    values = column.values
    return values if len(rows) == len(values) else array("d", map(values.__getitem__, rows))


def _drawn(model: Any) -> slice:
    """Which targets or classes are drawn. Of two classes, the first mirrors the second."""
    return slice(1, 2) if len(getattr(model, "classes_", ())) == 2 else slice(MAX_OUTPUTS)


def _predict(model: Any, X: Any, **options: Any) -> list[Sequence[float]]:
    predict = model.predict_proba if is_classifier(model) else model.predict
    return predicted_columns(predict(X, **options))[_drawn(model)]


def _curve_panels(
    model: Any, feature: Column, outputs: list[Column], rows: Sequence[int]
) -> list[Panel]:
    """The data with the fitted curve, for each output of a model of one feature."""
    xs = _pick(feature, rows)
    low, high = min(xs), max(xs)
    shares = (step / (_CURVE_POINTS - 1) for step in range(_CURVE_POINTS))
    grid = [min(max(low * (1 - share) + high * share, low), high) for share in shares]
    bands = itertools.chain(_bands(model, {feature.name: grid}), itertools.repeat([]))
    across, panels = axis_for(feature.name, [xs], feature.date_kind), []
    for output, fitted, band in zip(outputs, _predict(model, {feature.name: grid}), bands):
        title = "Data and fit" + ", with 95% confidence band" * bool(band)
        ys = _pick(output, rows)
        panel = Panel(title, across, axis_for(output.name, [ys, fitted, *band], output.date_kind))
        if band:
            panel.band(grid, *band)
        panel.dots(xs, ys)
        panel.line(grid, fitted)
        panels.append(panel)
    return panels


def _bands(model: Any, grid: dict[str, list[float]]) -> list[list[Sequence[float]]]:
    """For each output, the low and the high edge of the 95% confidence band, if it has one."""
    if not hasattr(model, "predict_interval"):
        return []
    try:
        bands = interval_columns(model.predict_interval(grid, kind="confidence"))
    except ValueError:  # a penalty, or no rows to spare for estimating the noise
        return []
    return [edges if all(map(math.isfinite, itertools.chain(*edges))) else [] for edges in bands]


def _agreement_panel(
    name: str, kind: str, actual: Sequence[float], predicted: Sequence[float], note: str
) -> Panel:
    across = axis_for(f"actual {name}", [actual, predicted], kind)
    up = across._replace(label=f"predicted {name}")
    panel = Panel("Predicted against actual" + note, across, up)
    panel.dots(actual, predicted)
    panel.guide([across.low, across.high], [across.low, across.high])
    return panel


def _path_panels(model: Any) -> list[Panel]:
    """The coefficients and the held-out error at each penalty tried. A guide marks the choice."""
    path, name = model.path_, "gamma" if hasattr(model, "gamma_") else "alpha"
    xs, choice = list(map(math.log10, path.strengths)), getattr(model, f"{name}_")
    across = axis_for(f"log10({name})", [xs])
    # With several targets or classes, each has a path for every term.
    steps = (itertools.chain(*c) if isinstance(c[0], list) else c for c in plain(path.coefficients))
    paths = list(zip(itertools.cycle(model.term_names_), zip(*steps)))
    paths.sort(key=lambda pair: -max(map(abs, pair[1])))
    del paths[_MAX_PATHS:]
    left = Panel("Coefficient paths", across, axis_for("coefficient", [ys for _, ys in paths]))
    for rank, (term, ys) in reversed(list(enumerate(paths))):
        left.named_line(xs, ys, term, rank)
    edges = [list(map(f, path.errors, path.std_errors)) for f in (operator.sub, operator.add)]
    right = Panel(
        f"Held-out error: {name} = {choice:.4g}", across, axis_for("error ± 1 s.e.", edges)
    )
    right.band(xs, *edges)
    right.line(xs, path.errors)
    for panel in (left, right):
        panel.guide([math.log10(choice)] * 2, [panel.y.low, panel.y.high])
    return [left, right]


def _loss_panel(steps: Sequence[int], losses: Sequence[float]) -> Panel:
    across = axis_for("step", [steps, [0, 8]])  # a span of 8 keeps the ticks on whole steps
    panel = Panel("Loss during descent", across, axis_for("loss", [losses]))
    panel.line(steps, losses)
    panel.dots(steps[-1:], losses[-1:])
    return panel
