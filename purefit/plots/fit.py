"""The plot of the kind "fit": two panels for each target or class.

With one feature, the first shows the fitted curve through the data. With more, it shows the
predictions against what was observed, or for a classifier its ROC curve. The second shows the
residuals, or a classifier's calibration.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import Any

from ..tables.categories import as_list
from ..tables.dates import KINDS
from ..tables.features import CATEGORY, UNUSED, Feature
from .axes import axis_for
from .classes import calibration_panel, roc_panel
from .rows import Outcome, PlottedRows
from .svg import Panel, scatter

CURVE_POINTS = 200  # one for every two pixels
DATED = KINDS.keys() - {"duration"}  # The kinds of feature whose ticks are dates or times.


def fit_panels(rows: PlottedRows, residual_panel: bool) -> list[Panel]:
    feature, *others = (f for f in rows.result.training.features() if f.kind != UNUSED)
    if not (others or feature.kind == CATEGORY or rows.frame.data.offset is not None):
        panels = curve_panels(rows, feature)
    else:
        panels = [
            (roc_panel if rows.has_labels else agreement_panel)(rows, y) for y in rows.outputs
        ]
    if not residual_panel:
        return panels
    beside = [
        (calibration_panel if rows.has_labels else residuals_panel)(rows, y) for y in rows.outputs
    ]
    return list(itertools.chain(*zip(panels, beside)))


def curve_panels(rows: PlottedRows, feature: Feature) -> list[Panel]:
    """The data with the fitted curve, for each output of a model of one feature."""
    model: Any = rows.model
    (xs,) = rows.frame.data.X
    low, high = min(xs), max(xs)
    shares = (step / (CURVE_POINTS - 1) for step in range(CURVE_POINTS))
    grid = [min(max(low * (1 - share) + high * share, low), high) for share in shares]
    X: Any = [[x] * model.n_features_in_ for x in grid]
    if hasattr(model, "feature_names_in_"):
        X = {feature.name: grid}
    curves = as_columns(model.predict_proba(X) if rows.classes else model.predict(X))
    label = f"{feature.name}, in days" if feature.kind == "duration" else feature.name
    across = axis_for(label, [xs], feature.kind if feature.kind in DATED else "")
    panels = []
    for output, band in zip(rows.outputs, itertools.chain(bands(model, X), itertools.repeat([]))):
        ys = rows.frame.data.Y[output.number] if rows.note else output.actual  # All the rows.
        curve, title = curves[output.number], "Data and fit"
        title += ", with 95% confidence band" if band else ""
        panel = Panel(title, across, axis_for(output.name, [ys, curve, *band], output.date_kind))
        if band:
            panel.band(grid, *band)
        panel.dots(xs, ys)
        panel.line(grid, curve)
        panels.append(panel)
    return panels


def as_columns(answers: Any) -> list[Sequence[Any]]:
    """What a model has answered, as one column for each value in a row."""
    rows = as_list(answers)
    return list(zip(*rows)) if isinstance(rows[0], (list, tuple)) else [rows]


def bands(model: Any, X: Any) -> list[list[Sequence[float]]]:
    """For each output, the low and the high edge of the 95% confidence band, if it has one."""
    if not hasattr(model, "predict_interval"):
        return []
    try:
        ends = as_columns(model.predict_interval(X, kind="confidence"))
    except ValueError:  # a penalty, or no rows to spare for estimating the noise
        return []
    each = list(map(as_columns, ends)) if isinstance(ends[0][0], (list, tuple)) else [ends]
    return [edges if all(map(math.isfinite, itertools.chain(*edges))) else [] for edges in each]


def agreement_panel(rows: PlottedRows, y: Outcome) -> Panel:
    across = axis_for(f"actual {y.name}", [y.actual, y.predicted], y.date_kind)
    up = across._replace(label=f"predicted {y.name}")
    panel = scatter("Predicted against actual" + rows.note, across, up, y.actual, y.predicted)
    panel.diagonal()
    return panel


def residuals_panel(rows: PlottedRows, y: Outcome) -> Panel:
    caption, residuals = rows.residuals(y)
    across = axis_for(f"predicted {y.name}", [y.predicted], y.date_kind)
    up = axis_for(caption, [residuals, [0]])
    panel = scatter("Residuals" + rows.note, across, up, y.predicted, residuals)
    panel.zero_line()
    return panel
