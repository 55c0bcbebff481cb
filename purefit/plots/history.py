"""How a fit was reached: the plots of the kinds "path" and "loss"."""

from __future__ import annotations

import itertools
import math
import operator
from typing import Any

from ..models.parametric import with_function_columns
from ..numerics.design.moments import column_moments
from ..options import option
from ..tables.categories import as_list
from ..tables.text import label_text
from .axes import Axis, axis_for
from .rows import MOST_OUTPUTS, PlottedRows
from .svg import COLOURS, Panel

MOST_PATHS = 100  # those of the terms that matter most


def path_panels(model: Any, rows: PlottedRows | None) -> list[Panel]:
    """The coefficients and the held-out error at each penalty tried. A guide marks the choice."""
    name = "gamma" if hasattr(model, "gamma") else "alpha"
    if not hasattr(model, name) or not hasattr(model, f"{name}_"):
        raise ValueError(f"a {type(model).__name__} has no path, as it chooses no penalty")
    if not hasattr(model, "path_"):
        auto = option(name, "auto")
        raise ValueError(f"this {type(model).__name__} has no path: only a penalty of {auto} has")
    path, choice = model.path_, getattr(model, f"{name}_")
    xs = list(map(math.log10, path.strengths))
    chosen = min(range(len(xs)), key=lambda k: abs(xs[k] - math.log10(choice)))
    across = axis_for(f"log10({name})", [xs])
    edges = [list(map(f, path.errors, path.std_errors)) for f in (operator.sub, operator.add)]
    title = f"Held-out error: {name} = {choice:.4g}"
    errors = Panel(title, across, axis_for("error ± 1 s.e.", edges))
    errors.band(xs, *edges)
    errors.line(xs, path.errors)
    panels = [coefficient_panel(model, rows, xs, chosen, across), errors]
    for panel in panels:
        panel.guide([xs[chosen]] * 2, [panel.y.low, panel.y.high])
    return panels


def coefficient_panel(
    model: Any, rows: PlottedRows | None, xs: list[float], chosen: int, across: Axis
) -> Panel:
    """The terms with the greatest effect at the `chosen` penalty are named.

    An effect is a coefficient times its term's standard deviation, if there are rows to tell that.
    """
    if model.standardize and rows is None:
        raise TypeError("a standardised path needs the rows for its units: plot(model, X, y, ...)")
    deviations = term_deviations(model, rows) if rows else [1.0] * len(model.term_names_)
    # With several targets or classes, each has a path for every term.
    steps = as_list(model.path_.coefficients)
    lines = zip(*(itertools.chain(*c) if isinstance(c[0], list) else c for c in steps))
    paths = []
    names = [(term, owner) for owner in owners(model) for term in model.term_names_]
    for term, sd, c in zip(names, itertools.cycle(deviations), lines):
        effects = abs(c[chosen]) * sd, max(map(abs, c)) * sd
        paths.append((effects, term, [x * sd for x in c] if model.standardize else c))
    paths = sorted(paths, key=operator.itemgetter(0), reverse=True)[:MOST_PATHS]
    caption = "standardised coefficient" if model.standardize else "coefficient"
    panel = Panel("Coefficient paths", across, axis_for(caption, [ys for _, _, ys in paths]))
    for rank, ((effect, _), term, ys) in reversed(list(enumerate(paths))):
        if effect and rank < len(COLOURS):
            panel.named_line(xs, ys, term[0], term[1], rank)
        else:
            panel.faint_line(xs, ys)
    return panel


def owners(model: Any) -> list[str]:
    """What to add to a caption for each set of coefficients: nothing, if there is only one."""
    names = as_list(getattr(model, "classes_", model._result.training.names_of_targets()))
    return [f": {label_text(x)}" for x in names] if model._result.fit.output_count > 1 else [""]


def term_deviations(model: Any, rows: PlottedRows) -> list[float]:
    layout = model._result.layout
    data = with_function_columns(layout, rows.frame.data.without_targets(), stores_terms=True)
    return column_moments(data, layout.terms).deviations


def loss_panels(model: Any) -> list[Panel]:
    """The objective after each step, for each target."""
    traces = getattr(model._result, "traces", [])
    if not any(trace.losses for trace in traces):
        raise ValueError(f"this {type(model).__name__} was not fitted in steps, and has no loss")
    panels = []
    for (_, rate, steps, losses), owner in zip(traces[:MOST_OUTPUTS], owners(model)):
        across = axis_for("step", [steps, [0, 8]])  # a span of 8 keeps the ticks on whole steps
        title = "Loss during descent" if rate else "Loss at each step"
        panels.append(Panel(title + owner * (len(traces) > 1), across, axis_for("loss", [losses])))
        panels[-1].line(steps, losses)
        panels[-1].dots(steps[-1:], losses[-1:])
    return panels
