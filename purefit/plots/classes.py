"""How well a classifier ranks the rows of a class, and whether its probabilities come true."""

from __future__ import annotations

import itertools
import math

from ..numerics.core.columns import sort_order, take
from ..numerics.inference.prediction_errors import roc_curve
from .axes import axis_for
from .rows import Outcome, PlottedRows
from .svg import Panel, scatter

#: An ROC curve keeps a point whenever it has come this far along its two axes together.
ROC_STEP = 0.002
BINS = 10
#: A bin of fewer rows than this would show mostly chance. It is joined to the next.
FEWEST_IN_BIN = 10


def roc_panel(rows: PlottedRows, y: Outcome) -> Panel:
    """As the threshold falls: the share of the class that is found, against the false alarms."""
    curve = roc_curve(y.predicted, y.actual, rows.w)
    area = f"area {curve.area():.3f}" if curve.true_rates else "needs rows of both kinds"
    across = axis_for("false positive rate", [[0, 1]])
    panel = Panel(f"ROC of {y.name}: {area}", across, across._replace(label="true positive rate"))
    panel.diagonal()
    steps = itertools.groupby(zip(*curve), lambda point: sum(point) // ROC_STEP)
    points = [end for _, (first, *others) in steps for end in (first, *others[-1:])]
    if points:
        panel.line(*zip(*points))
    return panel


def calibration_panel(rows: PlottedRows, y: Outcome) -> Panel:
    """For each tenth of the probabilities: the share of its rows that are of the class."""
    columns = [y.predicted, y.actual, rows.w or [1.0] * len(y.actual)]
    ordered = zip(*take(columns, sort_order([y.predicted])))
    bins: list[list[tuple[float, ...]]] = [[]]
    for _, tenth in itertools.groupby(ordered, lambda row: min(int(BINS * row[0]), BINS - 1)):
        if len(bins[-1]) >= FEWEST_IN_BIN:
            bins.append([])
        bins[-1] += tenth
    if len(bins) > 1 and len(bins[-1]) < FEWEST_IN_BIN:
        bins[-2:] = [bins[-2] + bins[-1]]
    xs, ys = ([weighted_mean(each, j) for each in bins] for j in (0, 1))
    across = axis_for(f"predicted {y.name}", [[0, 1]])
    panel = scatter("Calibration", across, across._replace(label="observed share"), xs, ys)
    panel.diagonal()
    panel.line(xs, ys)
    return panel


def weighted_mean(rows: list[tuple[float, ...]], j: int) -> float:
    """The mean of cell j of some rows, whose last cell is their weight."""
    return math.fsum(row[j] * row[-1] for row in rows) / math.fsum(row[-1] for row in rows)
