"""Which cases are run on which tables. Each group is one Markdown table; small cases come first."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from . import limits, peers

SMALL = ["Boston", "Hitters", "concrete", "Wage", "meats"]
LARGE = ["Ames", "CPS1988", "diamonds", "flights"]  # From 100,000 cells.
REAL = SMALL + LARGE
WIDE = ["100 x 3,000", "permeability", "NCI60"]
CLASSES = ["birthwt", "credit", "Default", "churn", "Caravan", "Fertility"]
COUNTS = ["Insurance", "NMES1988", "DoctorVisits", "rwm5yr"]
GENERATED = ["10,000 x 10", "100,000 x 20", "70,000 x 90", "1,000,000 x 10", "10,000 x 500"]
SMOOTHERS = ["Lowess", "LocallyWeightedRegression"]

Cases = dict[str, Callable[[], Any]]


def on(names: list[str], case: Callable[..., Any], *arguments: Any, note: str = "") -> Cases:
    return {name + (note and f", {note}"): partial(case, name, *arguments) for name in names}


def from_frames(peer: str) -> Cases:
    return {
        f"{name}, {library}": partial(peers.categories, name, library, peer)
        for name in ("diamonds", "Ames")
        for library in ("pandas", "polars")
    }


#: The work that is timed on each table of a random draw.
ON_A_DRAW = {
    "least squares": peers.least_squares,
    "fit and summary": peers.summary,
    "ridge, auto": peers.ridge_auto,
    "lasso": partial(peers.beside, peers.elastic_net, "scikit-learn"),
    "logistic": partial(peers.beside, peers.logistic, "scikit-learn"),
    "Poisson": partial(peers.beside, peers.poisson, "rustystats"),
}

#: Each case builds a `timing.Case`.
BESIDE_PEERS: dict[str, Cases] = {
    "Least squares": on(REAL, peers.least_squares),
    "Least squares from 100,000 cells": on(LARGE, peers.normal_equation),
    "Least squares on generated tables": on(GENERATED, peers.normal_equation),
    "Containers, 100,000 x 20": {
        form: partial(peers.normal_equation, "100,000 x 20", form) for form in peers.FORMS
    },
    "Categories, beside get_dummies": from_frames("scikit-learn"),
    "Categories, beside formulas": from_frames("statsmodels"),
    "Fit and summary": on(REAL, peers.summary),
    "Robust and clustered errors": {
        **on(["Petersen", "wagepan"], peers.summary, "cluster", note="clustered"),
        **on(["Boston", "Wage", "diamonds"], peers.summary, "HC3", note="HC3"),
        **on(["Hitters", "CPS1988"], peers.summary, "HC1", note="HC1"),
    },
    "Robust errors at 1,000,000 x 10": on(["HC1", "cluster"], peers.large_panel),
    "Ridge, auto": on(REAL[:-1], peers.ridge_auto),
    "Small collinear and wide tables": {
        **on(["fertil3", *WIDE[1:]], peers.least_squares, note="least squares"),
        **on(["fertil3", *WIDE[1:]], peers.ridge_auto, note="ridge auto"),
    },
    "Lasso": on(REAL, peers.elastic_net),
    "Lasso, auto": on(REAL[:-1], peers.elastic_net_auto),
    "Lasso, auto, on raw columns": on(
        ["Boston", "Hitters", "Ames"], peers.elastic_net_auto, 1, True
    ),
    "Lasso on wide tables": on(WIDE, peers.elastic_net),
    "Lasso on wide tables, auto": on(WIDE, peers.elastic_net_auto),
    "Elastic net": on(REAL, peers.elastic_net, 0.5),
    "Elastic net, auto": on([*SMALL, "CPS1988"], peers.elastic_net_auto, 0.5),
    "Logistic, L2": on(CLASSES, peers.logistic),
    "Logistic, L1": on(CLASSES, peers.logistic_l1),
    "Logistic, auto": on(CLASSES[:4], peers.logistic_auto),
    "Poisson": on(COUNTS, peers.poisson),
    "Other families: negative binomial": on(COUNTS, peers.negative_binomial),
    "Other families: the same, given theta": on(
        COUNTS, partial(peers.negative_binomial, estimated=False)
    ),
    "Other families: gamma": on(["Boston", "concrete", "Wage", "CPS1988", "diamonds"], peers.gamma),
    "Other families: trials": on(["birthwt", "Default", "churn", "Fertility"], peers.trials),
    "Logistic and Poisson on generated tables": {
        **on(["100 x 5", "100,000 x 20", "40,000 x 90"], peers.logistic, note="two classes"),
        **on(["20,000 x 20"], peers.logistic, 5, note="five classes"),
        **on(["100,000 x 20"], peers.poisson, note="counts"),
    },
    "Outliers: Huber": on([*SMALL, "CPS1988", "diamonds"], peers.huber),
    "Outliers: the median": on([*SMALL, "CPS1988", "diamonds", "flights"], peers.median),
    "Classic gradient descent": on(["5,000 x 20"], peers.descent),
    "LOWESS, exact beside approximate": on(["diamonds", "flights", "100,000 x 1"], peers.lowess),
    "Local regression, 10,000 rows and 1,000 queries": {
        f"{m} feature{'s' * (m > 1)}, tau {tau}": partial(peers.local, m, tau)
        for m, tau in [(1, 0.2), (1, 2.0), (3, 1.0)]
    },
    "Predict one row": on(["Boston", "diamonds"], peers.predict, 1),
    "Predict every row": on(["Boston", "diamonds", "flights"], peers.predict),
    "A stream of 200 rows": on(["concrete", "Boston", "CPS1988"], peers.stream, "c"),
    "A stream in pure Python": on(["concrete", "Boston", "CPS1988"], peers.stream, "python"),
    "Pure Python": {
        f"{model}, {name}": partial(peers.pure_python, model, name)
        for name in ("1,000 x 10", "10,000 x 10", "50,000 x 10")
        for model in ("LinearRegression", "LogisticRegression")
    },
    "A fresh process": {"import, and fit 1,000 x 5 lists": peers.fresh_process},
}

#: Each case gives its figure as text.
ALONE: dict[str, Cases] = {
    "Cliffs: cost beside a plain fit": {
        "5,000 x 120, ten columns collinear": limits.collinear,
        "5,000 x 120, with a summary": limits.with_summary,
        **{
            f"{name}, {model}, dropping gaps": partial(limits.dropping_gaps, model, name)
            for model in ("LinearRegression", "LogisticRegression")
            for name in ("10,000 x 10", "1,000,000 x 10")
        },
        "5,000 x 120, five pieces by `partial_fit`": limits.in_five_pieces,
        "5,000 x 120, lasso with 20 tied columns": limits.tied_lasso,
        "Ten times the targets": limits.more_targets,
        "Diagnostics of ten times the rows": limits.more_diagnostics,
    },
    "Cliffs: one row more or less, ten features": {
        **on(["LinearRegression", "Lasso", "LogisticRegression"], limits.one_row_more, 10),
        "Ridge, auto": partial(limits.one_row_more, "Ridge", 10, alpha="auto"),
    },
    "Smoothers: cost of ten times the rows and queries": {
        f"{model}, {backend}{', tied x' * tied}": partial(
            limits.more_smoothing, model, backend, tied
        )
        for backend in ("c", "python")
        for tied in (False, True)
        for model in SMOOTHERS
    },
    "Defaults in pure Python, at 1,000, 10,000 and 50,000 rows": {
        **on(["LinearRegression", "Ridge", "Lasso", "ElasticNet"], limits.python_defaults),
        "Ridge, auto": partial(limits.python_defaults, "Ridge", alpha="auto"),
        "Lasso, auto": partial(limits.python_defaults, "Lasso", alpha="auto"),
        **on(["GradientDescentRegressor", "LogisticRegression"], limits.python_defaults),
        **on(["PoissonRegression", *SMOOTHERS], limits.python_defaults),
    },
    "Memory": {
        "10,000,000 x 10 by `partial_fit`": limits.stream_memory,
        **on(["diamonds", "Ames"], limits.category_memory, note="with categories"),
        "50,000 x 30 in pure Python": limits.python_memory,
    },
    "Delays": {
        "Importing `LinearRegression`": limits.importing,
        "Answering Ctrl-C": limits.answer_to_ctrl_c,
    },
}
