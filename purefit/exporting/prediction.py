"""What a fitted model computes, whatever the language: for each output, link(Σ bₖ·termₖ).

The terms are the shifted ones that `predict` uses. Multiplied out, they could cancel ruinously.
"""

from __future__ import annotations

import itertools
import math

from .. import __version__
from ..models.base import Model
from ..models.parametric import Parametric
from ..numerics.core.double_double import Pair
from ..numerics.core.records import Record
from ..numerics.design.basis import Basis, exponents
from ..numerics.design.coefficients import Predictor
from ..results.glm import GLMResult
from ..tables.categories import as_list
from ..tables.features import Feature
from ..tables.layout import Factor, Layout, meanings_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..results.base import Training
    from ..results.parametric import ParametricResult
    from ..tables.categories import Category


#: What turns the scores into predictions. For a family with one score, it is the name of its link.
IDENTITY, EXP, SIGMOID, SOFTMAX = "identity", "log", "logit", "softmax"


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
    drops_gaps: bool  # Whether a row that misses a value gets NaN, and no error.
    #: Under `unseen="average"`, what each 0/1 column is for an unseen category, by its feature.
    shares: dict[int, dict[Category, float]]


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
    result = model._result
    features, f = result.training.features(), result.fit.predictor
    f = without_scales(f) if is_moderate(f) else f
    b = [list(zip(*parts)) for parts in zip(f.b, f.low or [[0.0] * len(f.b[0])] * len(f.b))]
    link, outputs, in_words = outputs_of(result, targets or [])
    rows = result.training.rows
    about = [
        f"Predicts {in_words}.",
        f"Fitted to {rows:,} rows as {model!r}, and exported by purefit {__version__}.",
    ]
    if f.low:
        about.append(
            "The terms cancel, so each step carries its rounding error along as a low part. "
            "Do not rearrange the arithmetic."
        )
    terms = terms_of(f.basis, result.layout, features)
    drops_gaps = model._reading(result.training).drops_gaps
    shares = shares_by_category(model, result.training)
    if shares:
        about.append("An unseen category has the mean effect of the known ones.")
    return Prediction(features, terms, b, bool(f.low), link, outputs, about, drops_gaps, shares)


def shares_by_category(model: Model, training: Training) -> dict[int, dict[Category, float]]:
    shares, schema = model._shares(training), training.schema
    if not (shares and schema):
        return {}
    found = {}
    for j, means in shares.by_feature(schema).items():
        feature = schema.features[j]
        # The baseline, which has no column of its own, has what the others leave.
        found[j] = dict.fromkeys(feature.categories, max(1 - math.fsum(means), 0.0))
        found[j].update(zip(feature.with_columns(), means))
    return found


def outputs_of(result: ParametricResult, targets: list[str]) -> tuple[str, list[str], str]:
    """The link, a name for each output, and what the outputs are in words."""
    if len(targets) != result.training.targets:
        targets = result.training.names_of_targets()
    names = ", ".join(map(repr, targets))
    if not isinstance(result, GLMResult):
        return IDENTITY, targets, names
    link = SOFTMAX if result.family.score_count > 1 else result.family.link.name
    if link not in (EXP, SIGMOID, SOFTMAX):
        raise ValueError(f"a model with the {link} link cannot be exported")
    if result.classes is None:
        return link, targets, f"the mean of {names}, for an exposure of 1"
    classes = as_list(result.classes)
    if link != SOFTMAX:
        return link, targets, f"the probability that {names} is {classes[1]!r}"
    each = ", ".join(map(repr, classes))
    return link, list(map(str, classes)), f"the probability of each class: {each}"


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
