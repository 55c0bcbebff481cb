"""`compare`: whether the terms that a larger model adds to a smaller one are more than noise."""

from __future__ import annotations

import math

from ..backends import run
from ..numerics.core.records import Record
from ..reference.distributions import chi_squared_tail, f_tail
from ..reference.errors import DataError
from ..tables.cells import describe, listed
from ..tables.features import UNUSED
from .base import Model

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

#: Sums over the same rows agree to this share, in whatever order they are added.
SAME = 1e-9
#: An iteration may leave the larger model's deviance above the smaller's by this share.
TOLERANCE = 1e-7


class Fitted(Record):
    """What a comparison needs to know of a fit."""

    kind: str  # Models of one kind can be compared.
    parameters: int
    deviance: float  # For least squares the RSS. If there is no `scale`, -2·log-likelihood.
    scale: float | None  # The variance of the noise or the dispersion, if that was estimated.
    df: float  # Of that estimate.
    theta: float | None  # The negative binomial's, or infinite; None if it was estimated.
    marks: dict[str, float]  # Figures of the rows, which no term changes.


def compare(small: Any, large: Any) -> Any:
    """(statistic, p_value) for "the terms that `large` adds to `small` are all 0".

    It is F for least squares, and wherever a dispersion is estimated. Else it is the likelihood
    ratio, as χ². Both models must be fitted to the same rows. Several targets give a list.

    >>> from purefit import LinearRegression
    >>> x, y = [1, 2, 3, 4, 5], [1, 4, 10, 15, 26]
    >>> f, p = compare(LinearRegression().fit(x, y), LinearRegression(degree=2).fit(x, y))
    >>> round(f, 1), round(p, 3)
    (12.2, 0.073)
    """
    fits = run(lambda _: (figures_of(small), figures_of(large)), None)
    if len(fits[0]) != len(fits[1]):
        raise DataError("the two models were fitted to different targets")
    lacking = sorted(features_of(small) - features_of(large)) if features_of(large) else []
    tests = [tested(a, b, lacking) for a, b in zip(*fits)]
    return tests[0] if len(tests) == 1 else tests


def features_of(model: Model) -> set[str]:
    """The names of the features that a model uses, if they have any."""
    training = model._result.training
    return {f.name for f in training.features() if f.kind != UNUSED and training.feature_names()}


def tested(small: Fitted, large: Fitted, lacking: list[str]) -> tuple[float, float]:
    """`lacking` are the features that only the smaller model has."""
    is_alike = small.kind == large.kind and large.theta in (None, small.theta)
    if not is_alike or (small.scale is None) != (large.scale is None):
        raise ValueError("compare needs two models of one family, with the same kind of errors")
    for name in small.marks.keys() & large.marks.keys():
        if abs(small.marks[name] - large.marks[name]) > SAME * abs(large.marks[name]):
            raise DataError(
                "the two models were fitted to different rows, targets or weights. If rows with "
                "gaps were dropped, give both the rows that are complete for the larger"
            )
    count, gain = large.parameters - small.parameters, small.deviance - large.deviance
    if count <= 0:
        counts = f"has {large.parameters} parameters, and the first {small.parameters}"
        raise ValueError(f"the second model must be the larger, but {counts}")
    if lacking or gain < -TOLERANCE * abs(small.deviance):
        cause = f"lacks {listed(lacking)}" if lacking else "fits worse"
        raise ValueError(f"the second model must hold all the terms of the first, but {cause}")
    gain = max(gain, 0.0)
    if large.scale is None:
        return gain, chi_squared_tail(gain, count)
    if not large.scale > 0:
        raise DataError("the larger model fits exactly, and leaves no noise to compare with")
    return gain / count / large.scale, f_tail(gain / count / large.scale, count, large.df)


def figures_of(model: Any) -> list[Fitted]:
    """Those of each target."""
    if not isinstance(model, Model):
        raise TypeError(f"compare takes two fitted models of purefit, not {describe(model)}")
    result: Any = model._result
    if getattr(result, "robust", None) or result.kind in ("robust", "quantile"):
        raise ValueError(
            "compare is not valid with robust errors: test the added terms with the larger "
            "model's summary().test(...)"
        )
    if result.kind == "glm" and result.likelihood:
        return [of_likelihood(result)]
    if result.kind == "least squares" and not result.penalty:
        return of_least_squares(result)
    raise ValueError(f"compare needs fits with inference, which {model!r} has not")


def of_least_squares(result: Any) -> list[Fitted]:
    from ..numerics.least_squares import sums_of_squares

    df, found = result.degrees_of_freedom(), []
    sums = sums_of_squares(result.statistics, result.triangle(), result.fit)
    for one, (rss, tss) in zip(result.uncertainties(), sums):
        marks = {
            "rows": result.training.rows,
            "weight": result.statistics.weight() * result.weight_unit,
            "spread of y": math.ldexp(math.sqrt(tss * result.weight_unit), one.exponent),
        }
        # As shares of the total sum of squares, which both models have in common.
        share, noise = rss / (tss or 1.0), 0.0 if one.s_is_rounding() else one.s**2 / (tss or 1.0)
        found.append(Fitted("least squares", df.parameters, share, noise, df.residual, None, marks))
    return found


def of_likelihood(result: Any) -> Fitted:
    training, likelihood, family = result.training, result.likelihood, result.family
    parameters = result.fit.parameter_count * family.score_count
    marks: dict[str, float] = {"rows": training.rows, "weight": likelihood.weight}
    if result.column_sizes:
        *of_X, marks["size of y"] = result.column_sizes
        if training.feature_names():  # Without names, the columns cannot be paired.
            marks.update({f"column {name}": x for name, x in zip(training.names, of_X)})
    # Poisson's law is the negative binomial's with θ fixed at infinity.
    kind = "counts" if family.name in ("poisson", "negative binomial") else family.name
    theta = None if result.has_fitted_theta else family.theta
    if result.scales_errors():
        df = training.rows - parameters
        return Fitted(
            kind, parameters, likelihood.deviance, result.dispersion, df, family.theta, marks
        )
    deviance = -2 * likelihood.log_likelihood
    return Fitted(kind, parameters + (theta is None), deviance, None, math.inf, theta, marks)
