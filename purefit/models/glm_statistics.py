"""The figures in the summary of a generalised linear model, as R's `glm` defines them.

A summary has a section for each set of coefficients. Its "columns" have an entry for each of those,
such as a standard error. Its "figures" are single numbers, such as the deviance. A score is a row's
linear predictor: softmax has one for each class but the first.
"""

from __future__ import annotations

import math

from ..options import option
from ..reference.arithmetic import GREATEST_EXPONENT
from ..reference.distributions import chi_squared_tail
from ..reference.inference import likelihood_ratio_test
from ..results.with_errors import degrees_of_freedom
from ..tables.categories import as_list
from ..tables.text import label_text
from .covariances import Inference
from .statistics import coefficient_summary, criteria, error_columns, iteration_figures

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..numerics.glm.deviance import Likelihood
    from ..results.glm import GLMResult
    from .summary import Figures, Summary

#: What a summary calls the exponential of a coefficient, for the links under which it is a ratio.
RATIOS = {"logit": "odds_ratios", "log": "rate_ratios"}
#: Counts vary far more than their model allows if their dispersion is above this, by more than
#: chance would give once in so many tables.
OVERDISPERSED, ONCE_IN = 1.5, 100


def glm_summary(model: str, result: GLMResult, level: float, against: int | None) -> Summary:
    """The summary, with standard errors if there is no penalty.

    A classifier's coefficients are those `against` the class of that number, if one is given.
    """
    figures = likelihood_figures(result, result.likelihood) if result.likelihood else {}
    if result.has_fitted_theta or result.family.theta < math.inf:
        figures["theta"] = result.family.theta
    figures |= {"gamma": result.penalty, **iteration_figures(result.traces[0], result.decorrelated)}
    inference, titles = Inference(result, against), section_titles(result, against)
    shown, each = result.replace(fit=inference.shown_fit()), [figures] * len(titles)
    if not result.covariance:
        return coefficient_summary(model, shown, level, each, (), "z", titles)
    notes = inference.notes
    if result.family.score_count > 1 and against is None:
        first = as_list(result.classes)[0]
        notes[:] = [
            f"For standard errors, choose a class to compare with: {option('against', first)}."
        ]
        return coefficient_summary(model, shown, level, each, (), "z", titles).including(inference)
    sections = []
    for t, uncertainty in enumerate(inference.uncertainties()):
        sections.append(columns := error_columns(shown.fit, t, uncertainty, level, notes))
        if ratios := RATIOS.get(result.family.link.name):
            columns[ratios] = list(map(exp, shown.fit.predictor.of_columns(t)))
            columns["ratio_conf_int"] = [list(map(exp, ends)) for ends in columns["conf_int"]]
    notes += remarks(result)
    statistic = "t" if result.scales_errors() else "z"
    summary = coefficient_summary(model, shown, level, each, sections, statistic, titles)
    return summary.including(inference)


def section_titles(result: GLMResult, against: int | None) -> list[str]:
    """What each set of a classifier's coefficients is for. Other models need no title."""
    if result.classes is None:
        return [""]
    labels = list(map(label_text, as_list(result.classes)))
    if result.has_trials:
        labels = ["failure", "success"]
    if against is None and len(labels) > 2:
        return [f"class {label}" for label in labels]
    chosen, score = labels.pop(against or 0), result.family.link.score_name
    return [f"{score} of {label} against {chosen}" for label in labels]


def remarks(result: GLMResult) -> list[str]:
    notes, df = [], result.training.rows - result.fit.parameter_count
    if result.likelihood and math.isnan(result.likelihood.null_deviance):
        notes.append("The model was saved without its null deviance: fit it again.")
    elif not result.has_constant:
        notes.append("Without a constant there is no likelihood-ratio test.")
    elif result.robust:
        notes.append("The likelihood-ratio test is not robust.")
    dispersion = result.dispersion or 0.0
    is_allowed_for = result.scales_errors() or result.robust or result.has_fitted_theta
    if dispersion > OVERDISPERSED and not is_allowed_for:
        ways = option("errors", "quasi") + ", or the negative binomial" * (not result.has_trials)
        if chi_squared_tail(dispersion * df, df) < 1 / ONCE_IN:
            notes.append(
                f"The counts are overdispersed: they vary {dispersion:.3g} times as much as the "
                f"model allows, so these errors and p-values are too small. Use {ways}."
            )
    return notes


def likelihood_figures(result: GLMResult, likelihood: Likelihood) -> Figures:
    """The figures of a fit without a penalty.

    A weight counts as rows, unless the dispersion is estimated: each row then tells of that once.
    """
    n = result.training.rows if result.scales_errors() else likelihood.weight
    df = degrees_of_freedom(result.fit, n, result.has_constant, result.family.score_count)
    test, scale = (
        (math.nan, math.nan),
        (result.dispersion or 0.0) if result.scales_errors() else 1.0,
    )
    if result.has_constant and df.model > 0 and scale > 0:
        fitted, null = likelihood.deviance / scale, likelihood.null_deviance / scale
        test = likelihood_ratio_test(fitted, null, df.model)
    is_whole = df.residual % 1 == 0 and df.residual < 1e15
    estimated = result.has_fitted_theta or result.family.dispersion is None
    return {
        "df_residual": int(df.residual) if is_whole else df.residual,
        "df_model": df.model,
        "deviance": likelihood.deviance,
        "null_deviance": likelihood.null_deviance,
        **({} if result.dispersion is None else {"dispersion": result.dispersion}),
        "lr_statistic": test[0],
        "lr_p_value": test[1],
        **criteria(likelihood.log_likelihood, df.parameters + estimated, n),
    }


def exp(x: float) -> float:
    """eˣ, which is infinite where `math.exp` raises an error."""
    return math.inf if x > GREATEST_EXPONENT else math.exp(x)
