"""The plot of the kind "diagnostics": the four panels of R's `plot(lm)`, with the worst rows named.

A standardised residual is a weighted one over its own standard deviation. A fit without standard
errors has no leverages: its residuals are divided by their root mean square, and it gets no fourth
panel.
"""

from __future__ import annotations

import heapq
import math
from collections.abc import Sequence
from statistics import NormalDist

from ..models.diagnostics import figures_of_rows
from ..models.local import Lowess
from ..results.with_errors import ResultWithErrors, RowFigures
from .axes import axis_for
from .rows import Outcome, PlottedRows, sample_of
from .svg import Panel, scatter

#: So many rows are named in each panel.
WORST = 3
#: The trend of a panel is smoothed from at most so many rows, and needs at least so many.
MOST_TREND_ROWS, FEWEST_TREND_ROWS = 500, 10
#: The Cook's distances at which the leverage panel has a contour.
CONTOURS = (0.5, 1.0)
CONTOUR_POINTS = 200


def diagnostic_panels(rows: PlottedRows) -> list[Panel]:
    if len(rows.classes) > 2:
        raise ValueError('three or more classes have no diagnostics: plot the kind "fit"')
    panels, influence = [], figures_if_any(rows)
    for place, y in enumerate(rows.outputs):
        caption, residuals = rows.residuals(y)
        if influence:
            standardised = standardised_by_leverage(influence[place])
        else:
            spread = math.hypot(*residuals) / math.sqrt(len(residuals)) or 1.0
            standardised = [r / spread for r in residuals]
        roots = [math.sqrt(abs(r)) for r in standardised]
        panels += [
            against_fitted(rows, y, "Residuals", caption, residuals),
            quantile_panel(rows, standardised),
            against_fitted(rows, y, "Scale", "√|standardised residual|", roots),
        ]
        panels[-3].zero_line()
        if influence:
            panels.append(leverage_panel(rows, influence[place], standardised))
    return panels


def figures_if_any(rows: PlottedRows) -> list[RowFigures]:
    """The leverage and the influence of the rows, for each target; or nothing, under a penalty."""
    result = rows.result
    if not (isinstance(result, ResultWithErrors) and hasattr(rows.model, "diagnostics")):
        return []
    try:
        result.uncertainties()
    except ValueError:
        return []
    return figures_of_rows(result, rows.frame)


def standardised_by_leverage(figures: RowFigures) -> list[float]:
    """Each r, from Cook's distance D = r²·h / (p·(1 - h)). It is NaN where it cannot be told."""
    p = math.fsum(figures.leverage)
    each = zip(figures.leverage, figures.cooks_distance, figures.residuals, figures.studentized)
    found = (
        math.copysign(math.sqrt(D * p * max(1 - h, 0) / h), e) if h else t for h, D, e, t in each
    )
    return [r if math.isfinite(r) else math.nan for r in found]


def against_fitted(
    rows: PlottedRows, y: Outcome, title: str, caption: str, values: list[float]
) -> Panel:
    fitted, known = where_known(y.predicted, values)
    xs, ys = trend(fitted, known)
    across = axis_for(f"predicted {y.name}", [y.predicted], y.date_kind)
    up = axis_for(caption, [[0, *known, *ys], [0] if any(known) else [1]])
    panel = scatter(title + rows.note, across, up, fitted, known)
    if xs:
        panel.line(xs, ys)
    name_worst(panel, rows, y.predicted, values, values)
    return panel


def where_known(xs: Sequence[float], ys: Sequence[float]) -> tuple[list[float], list[float]]:
    """The points whose y is not NaN. A row of leverage 1 has no standardised residual."""
    kept = [i for i, y in enumerate(ys) if not math.isnan(y)]
    return [xs[i] for i in kept], [ys[i] for i in kept]


def trend(xs: Sequence[float], ys: Sequence[float]) -> tuple[list[float], list[float]]:
    """A smooth curve through the local means. It is empty if there are too few points."""
    sample = sample_of(len(xs), MOST_TREND_ROWS)
    xs, ys = [xs[i] for i in sample], [ys[i] for i in sample]
    grid = sorted(set(xs))
    if len(xs) < FEWEST_TREND_ROWS or len(grid) < 2:
        return [], []
    return grid, list(Lowess(iterations=0).fit(xs, ys).predict(grid))


def quantile_panel(rows: PlottedRows, standardised: list[float]) -> Panel:
    """The sorted residuals against those that a normal distribution would give."""
    order = sorted((i for i, r in enumerate(standardised) if r == r), key=standardised.__getitem__)
    n, quantiles = len(order), [0.0] * len(standardised)
    offset, quantile = 3 / 8 if n <= 10 else 1 / 2, NormalDist().inv_cdf  # As R's `ppoints`.
    for rank, i in enumerate(order, 1):
        quantiles[i] = quantile((rank - offset) / (n + 1 - 2 * offset))
    xs, ys = where_known(quantiles, standardised)
    across, up = (
        axis_for("normal quantile", [quantiles]),
        axis_for("standardised residual", [[0, *ys]]),
    )
    panel = scatter("Normal quantiles" + rows.note, across, up, xs, ys)
    panel.diagonal()
    name_worst(panel, rows, quantiles, standardised, standardised)
    return panel


def leverage_panel(rows: PlottedRows, figures: RowFigures, standardised: list[float]) -> Panel:
    """A row of leverage 1 is drawn at 0, and named: the fit goes wherever it does."""
    h, p = figures.leverage, math.fsum(figures.leverage)
    standardised = [0.0 if math.isnan(r) else r for r in standardised]
    across = axis_for("leverage", [h, [0]])
    up = axis_for("standardised residual", [standardised, [0]])
    panel = scatter("Leverage, and Cook's distances 0.5 and 1", across, up, h, standardised)
    panel.zero_line()
    grid = [min(across.high, 1) * k / CONTOUR_POINTS for k in range(1, CONTOUR_POINTS + 1)]
    for distance in CONTOURS:
        for side in (-1, 1):
            contour = [(x, side * math.sqrt(distance * p * (1 - x) / x)) for x in grid]
            if inside := [(x, r) for x, r in contour if up.low <= r <= up.high]:
                panel.faint_line(*zip(*inside))
    distances = [
        math.inf if x > 0.5 and math.isnan(D) else D for x, D in zip(h, figures.cooks_distance)
    ]
    name_worst(panel, rows, h, standardised, distances)
    return panel


def name_worst(
    panel: Panel, rows: PlottedRows, xs: Sequence[float], ys: Sequence[float], sizes: list[float]
) -> None:
    """Name the points whose `sizes` are the farthest from 0."""
    candidates = (i for i, size in enumerate(sizes) if abs(size) > 0)
    for i in heapq.nlargest(WORST, candidates, key=lambda i: abs(sizes[i])):
        panel.label(xs[i], ys[i], rows.row_name(i))
