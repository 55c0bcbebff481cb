"""What a fitted model computes, whatever the language: for each output, link(Σ bₖ·termₖ).

The terms are the shifted ones that `predict` uses. Multiplied out, they could cancel ruinously.
"""

from __future__ import annotations

import itertools
import math

from .. import __version__
from ..models.base import Fitted, Model
from ..models.logistic import LogisticRegression, as_list
from ..models.parametric import Parametric
from ..models.poisson import PoissonRegression
from ..numerics.core.double_double import Pair
from ..numerics.core.records import Record
from ..numerics.design.basis import Basis, exponents
from ..numerics.design.coefficients import Predictor
from ..tables.features import Feature, features_of
from ..tables.layout import Factor, Layout, meanings_of

IDENTITY, EXP, SIGMOID, SOFTMAX = "identity", "exp", "sigmoid", "softmax"


class Shifted(Record):
    """column·scale - offset. The scale is a power of two."""

    column: Factor  # Its power is 1 or -1.
    scale: float
    offset: float


class Term(Record):
    name: str
    factors: tuple[Shifted, ...]  # The intercept has none. A square has one of them twice.


class Prediction(Record):
    features: tuple[Feature, ...]
    terms: list[Term]
    b: list[list[Pair]]  # For each score: each term's coefficient, and what rounding took from it.
    cancels: bool  # Whether the terms cancel so far that the sum needs double-double.
    link: str
    outputs: list[str]  # A name for each score.
    about: list[str]  # Sentences on what was fitted, and on what is predicted.


def prediction_of(model: Model, targets: list[str] | None = None) -> Prediction:
    """The command line knows the names of the `targets` where the model may not."""
    if not isinstance(model, Model):
        raise TypeError(f"only purefit's own models can be exported, not a {type(model).__name__}")
    if not isinstance(model, Parametric):
        raise ValueError(
            f"{type(model).__name__} cannot be exported: a smoother has no coefficients, and needs "
            "all its rows to predict. Fit a LinearRegression with a degree, or take the algorithm "
            "along with `purefit source`"
        )
    fitted = model._state
    features = features_of(fitted.schema, fitted.names, fitted.width)
    f = fitted.result.fit.predictor
    f = without_scales(f) if is_moderate(f) else f
    b = [list(zip(*parts)) for parts in zip(f.b, f.low or [[0.0] * len(f.b[0])] * len(f.b))]
    link, outputs, result = outputs_of(model, fitted, len(b), targets or [])
    about = [
        f"Predicts {result}.",
        f"Fitted to {fitted.rows:,} rows as {model!r}, and exported by purefit {__version__}.",
    ]
    if f.low:
        about.append(
            "The terms cancel, so each step carries its rounding error along as a low part. "
            "Do not rearrange the arithmetic."
        )
    terms = terms_of(f.basis, fitted.result.layout, features)
    return Prediction(features, terms, b, bool(f.low), link, outputs, about)


def outputs_of(
    model: Model, fitted: Fitted, count: int, targets: list[str]
) -> tuple[str, list[str], str]:
    """The link, a name for each of the `count` outputs, and what they are in words."""
    if len(targets) != count:
        targets = fitted.target_names or (
            [f"y{t + 1}" for t in range(count)] if count > 1 else ["y"]
        )
    names = ", ".join(map(repr, targets))
    if isinstance(model, PoissonRegression):
        return EXP, targets, f"the mean of {names}, for an exposure of 1"
    if not isinstance(model, LogisticRegression):
        return IDENTITY, targets, names
    classes = as_list(fitted.result.classes)
    if count == 1:
        return SIGMOID, targets, f"the probability that {names} is {classes[1]!r}"
    each = ", ".join(map(repr, classes))
    return SOFTMAX, list(map(str, classes)), f"the probability of each class: {each}"


def is_moderate(f: Predictor) -> bool:
    """Whether the terms and their coefficients would be far from overflow without the scales."""
    powers = [math.frexp(scale)[1] for scale in f.basis.scale]
    return all(sum(abs(powers[c]) for c in p) < 100 for p in f.basis.terms.products) and all(
        abs(math.frexp(x)[1]) < 500 for x in itertools.chain(*f.b)
    )


def without_scales(f: Predictor) -> Predictor:
    """The scales moved into the coefficients. That is exact, and easier to read."""
    powers = exponents(f.basis)
    b, low = ([list(map(math.ldexp, row, powers)) for row in rows] for rows in (f.b, f.low))
    return f.replace(basis=f.basis.replace(scale=[1.0] * len(f.basis.scale)), b=b, low=low)


def terms_of(basis: Basis, layout: Layout, features: tuple[Feature, ...]) -> list[Term]:
    columns, terms = meanings_of(layout, features), [Term("intercept", ())] * basis.terms.intercept
    for name, product, unshifted in zip(layout.names, basis.terms.products, basis.terms.unshifted):
        factors = (
            Shifted(columns[c], basis.scale[c], basis.shift[c] * basis.scale[c] * (i >= unshifted))
            for i, c in enumerate(product)
        )
        terms.append(Term(name, tuple(factors)))
    return terms
