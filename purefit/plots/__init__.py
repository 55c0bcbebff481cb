"""`plot`: pictures of a fit, as SVG.

rows.py          what is drawn: each row's target, its prediction and its weighted residual
fit.py           a regression beside its data
classes.py       a classifier's ROC and calibration curves
diagnostics.py   R's four panels
history.py       the path of a penalty, and the loss of an iteration
svg.py, axes.py  panels of points and lines; their ranges and ticks
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

from ..files import write_atomically
from ..models.base import Model
from ..results.base import Result
from ..tables.cells import describe
from ..tables.frame import Arguments, Frame, check_taken
from ..tables.parameters import choice, flag
from .diagnostics import diagnostic_panels
from .fit import fit_panels
from .history import loss_panels, path_panels
from .rows import Captions, PlottedRows
from .svg import Panel, figure

KINDS = ("fit", "diagnostics", "path", "loss")


class Plot:
    """A picture. A notebook shows it, and `svg` is its text."""

    def __init__(self, title: str, panels: Sequence[Panel]) -> None:
        self.title, self.svg = title, figure(title, panels)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the picture as an SVG file, which any browser opens."""
        if os.path.splitext(path)[1].lower() not in (".svg", ""):
            raise ValueError(f"a plot is SVG, so name its file .svg, not {os.fspath(path)!r}")
        write_atomically(path, self.svg)

    def _repr_svg_(self) -> str:
        return self.svg

    def __repr__(self) -> str:
        return f"<plot {self.title!r}: save(path) writes it as SVG>"


def plot(
    model: Any,
    X: Any = None,
    y: Any = None,
    kind: str | Sequence[str] = "fit",
    *,
    sample_weight: Any = None,
    exposure: Any = None,
    groups: Any = None,
    trials: Any = None,
    residual_panel: bool = True,
) -> Plot:
    """A picture of a fitted model and these rows. `kind` is one of these, or a list of them:

        "fit"           the fit beside the data, and the residuals; or a classifier's curves
        "diagnostics"   residuals, normal quantiles, scale and leverage of the training rows
        "path"          the coefficients and the held-out error at each penalty that "auto" tried
        "loss"          the objective after each step of an iteration

    >>> from purefit import LinearRegression
    >>> table = {"volts": [1, 2, 3, 4], "amps": [0.4, 1.1, 1.5, 2.1]}
    >>> picture = plot(LinearRegression().fit(table, "amps"), table, "amps")
    >>> picture.svg[:4], picture.title
    ('<svg', 'LinearRegression of amps')
    """
    if not isinstance(model, Model):
        raise TypeError(f"plot takes a fitted model of purefit, not {describe(model)}")
    check_taken(model, exposure=exposure, trials=trials)
    kinds = kind if isinstance(kind, (list, tuple)) and kind else [kind]
    return draw(
        model,
        Arguments(X, y, sample_weight, exposure, groups, trials),
        [choice("kind", each, *KINDS) for each in kinds],
        flag("residual_panel", residual_panel),
        Captions(),
    )


def draw(
    model: Model, given: Arguments, kinds: Sequence[str], residual_panel: bool, captions: Captions
) -> Plot:
    """`plot`, with what the command line knows about the names of the targets and the rows."""

    def picture(rows: PlottedRows | None) -> Plot:
        panels = []
        for kind in kinds:
            if kind == "loss":
                panels += loss_panels(model)
            elif kind == "path":
                panels += path_panels(model, rows)
            elif rows is None:
                raise TypeError(f'a plot of the kind "{kind}" needs the rows: plot(model, X, y)')
            elif kind == "fit":
                panels += fit_panels(rows, residual_panel)
            else:
                panels += diagnostic_panels(rows)
        names = rows.target_names if rows else model._result.training.names_of_targets()
        return Plot(f"{type(model).__name__} of {', '.join(names)}", panels)

    def of_frame(result: Result, frame: Frame) -> Plot:
        return picture(PlottedRows(model, result, frame, captions))

    return picture(None) if given.X is None else model._on_rows(of_frame, model._result, given)
