"""The audit of a model with coefficients: `reference.optimality`, applied to its own answers."""

from __future__ import annotations

import math

from ..reference.arithmetic import multiply
from ..reference.matrices import add_multiple
from ..reference.negative_binomial import theta_miss
from ..reference.optimality import (
    score_misses,
    share_of,
    typical_size,
    typical_spread,
    unbalanced_slope,
)
from ..reference.softmax import class_derivatives, log_softmax
from ..tables.categories import as_list
from .report import Condition, condition
from .resistant import quantile_output, robust_output
from .rows import Rows, as_columns
from .slopes import Output, divided, slope_misses
from .terms import columns_by_meaning, shifted_terms, term_columns

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from ..reference.arithmetic import Matrix, Vector
    from ..reference.families import Family

#: The greatest miss of a sum, and of a slope.
SUM_LIMIT, SLOPE_LIMIT = 1e-10, 1e-9
#: A θ that is a million times the mean count is as good as infinite, and has fewer digits.
THETA_LIMIT = 1e-6
#: A mean below this has underflowed, and no longer tells its logarithm.
LEAST_MEAN = 1e-300


def conditions(model: Any, rows: Rows) -> list[Condition]:
    C, found = coefficients_of(model), []
    n, columns = len(rows.w), columns_by_meaning(model.features_, rows)
    # The model is asked first, since it names a row that lies outside the domain of a term.
    is_classifier = hasattr(model, "classes_")
    if is_classifier:
        answers = as_columns(rows.answers(model.decision_function))
    else:
        answers = rows.predictions(model)
    Z = [[1.0] * n, *term_columns(model, columns, n)]
    if not hasattr(model, "family_"):
        outputs = target_outputs(model, rows, answers)
    elif model.family_.score_count > 1:
        outputs = class_outputs(model, rows, answers)
    elif is_classifier:
        outputs = [family_output(model.family_, rows, answers[0])]
    else:
        scores = scores_of_means(model.family_, answers[0], Z, C[0])
        outputs = [family_output(model.family_, rows, scores)]
    if is_classifier:
        found.append(probabilities_follow_scores(model, rows, answers))
    if getattr(model, "theta", None) == "auto":
        found.append(theta_is_best(model.theta_, rows, answers[0]))
    sums = [
        (miss, f"row {number}{name}")
        for name, misses in sum_misses(model, Z, C, outputs)
        for miss, number in [max(zip(misses, rows.numbers))]
    ]
    if hasattr(model, "scale_"):
        outputs[0], scale_is_right = robust_output(model, rows, Z, C[0], outputs[0])
        found.append(scale_is_right)
    if hasattr(model, "quantile"):
        outputs[0] = quantile_output(model, rows, Z, C[0], outputs[0])
    slopes = slope_misses(model, rows, Z, list(shifted_terms(model, columns, n)), C, outputs)
    return [
        condition("predictions follow the coefficients", score_misses, sums, SUM_LIMIT),
        *found,
        condition("no coefficient can gain by moving", unbalanced_slope, slopes, SLOPE_LIMIT),
    ]


def coefficients_of(model: Any) -> list[list[float]]:
    """[intercept, *coefficients] of each target or class."""
    coef = as_list(model.coef_)
    if not isinstance(coef[0], list):
        return [[model.intercept_, *coef]]
    return [[first, *rest] for first, rest in zip(as_list(model.intercept_), coef)]


def target_outputs(model: Any, rows: Rows, predicted: Matrix) -> list[Output]:
    """The outputs of least squares, with any penalty."""
    outputs, ones = [], [1.0] * len(rows.w)
    for t, (y, scores) in enumerate(zip(rows.Y, predicted)):
        residuals = [y_i - score for y_i, score in zip(y, scores)]
        # Without an intercept, the terms have to fit y's level as well.
        unit = (typical_spread(y) if model.fit_intercept else 0.0) or typical_size(y)
        name = f" of target {t}" if len(rows.Y) > 1 else ""
        outputs.append(Output(name, scores, residuals, ones, unit))
    return outputs


def scores_of_means(family: Family, means: Vector, Z: Matrix, c: Vector) -> list[float]:
    """The score for each predicted mean. One that has underflowed is taken from the terms."""
    least = family.link.score(LEAST_MEAN)
    return [
        family.link.score(mean) if mean > LEAST_MEAN else min(math.fsum(multiply(z, c)), least)
        for mean, z in zip(means, zip(*Z))
    ]


def family_output(family: Family, rows: Rows, scores: Vector) -> Output:
    """The output of a generalised linear model that has one score."""
    totals = [score + math.log(exposure) for score, exposure in zip(scores, rows.exposure)]
    _, residuals, curvatures = zip(*map(family.derivatives, rows.Y[0], totals))
    return Output("", scores, residuals, curvatures, 1.0)


def class_outputs(model: Any, rows: Rows, scores: Matrix) -> list[Output]:
    """The outputs of softmax, which has a score for each class."""
    outputs, logs = [], list(zip(*map(log_softmax, zip(*scores))))
    for k, label in enumerate(as_list(model.classes_)):
        residuals, information = class_derivatives(k, rows.Y[0], logs[k])
        outputs.append(Output(f" of class {label!r}", scores[k], residuals, information, 1.0))
    return outputs


def log_probabilities(family: Family, scores: Vector) -> Vector:
    """The logarithm of each class's probability in one row, which is minus its loss there."""
    if len(scores) > 1:
        return log_softmax(scores)
    return [-family.derivatives(y, scores[0])[0] for y in (0, 1)]


def probabilities_follow_scores(model: Any, rows: Rows, scores: Matrix) -> Condition:
    """`predict_proba` is what the family makes of the scores, and `predict` the likeliest class."""
    classes, misses = as_list(model.classes_), []
    logs = (log_probabilities(model.family_, row) for row in zip(*scores))
    answers = zip(rows.answers(model.predict_proba), rows.answers(model.predict))
    for log, (given, label) in zip(logs, answers):
        p = list(map(math.exp, log))
        error = sum(abs(a - b) for a, b in zip(given, p)) + (max(p) - p[classes.index(label)])
        misses.append(share_of(error, 1.0))
    miss, number = max(zip(misses, rows.numbers))
    statement = "probabilities follow the scores"
    stated_in = log_softmax if len(scores) > 1 else type(model.family_).derivatives
    return condition(statement, stated_in, [(miss, f"row {number}")], SUM_LIMIT)


def theta_is_best(theta: float, rows: Rows, rates: Vector) -> Condition:
    """The log-likelihood has no slope in θ; or at an infinite θ, no slope towards a finite one."""
    (y,), means = rows.Y, multiply(rates, rows.exposure)
    miss = theta_miss(y, means, divided(rows.w, max(rows.w)), theta)
    return condition("theta can gain nothing by moving", theta_miss, [(miss, "theta")], THETA_LIMIT)


def sum_misses(
    model: Any, Z: Matrix, C: Matrix, outputs: list[Output]
) -> Iterator[tuple[str, list[float]]]:
    """The misses of each output's scores. Of several classes, only their differences matter."""
    if not (hasattr(model, "classes_") and len(C) > 1):
        for output, c in zip(outputs, C):
            yield output.name, score_misses(Z, c, output.scores, output.unit)
        return
    for output, c in zip(outputs[1:], C[1:]):
        leads = add_multiple(output.scores, -1, outputs[0].scores)
        yield output.name, score_misses([*Z, *Z], [*c, *(-x for x in C[0])], leads, output.unit)
