"""The figures in the summary of a model with coefficients, as statsmodels defines them.

A summary has a section for each target or class. Its "columns" have an entry for each coefficient,
such as a standard error. Its "figures" are single numbers, such as R².

A least-squares result keeps `statistics` of its rows: a `triangle`, their Cholesky factor, with the
solution u; or for more terms than rows, the `Data` themselves.

A double-double has 32 digits, as the sum of two doubles: high + low.
"""

from __future__ import annotations

import math

from ..numerics.core.algebra import squared_lengths
from ..numerics.core.double_double import ldexp
from ..numerics.core.records import Data
from ..numerics.inference.hypotheses import Untestable, wald, wald_of_all_terms
from ..numerics.inference.tails import f_tails, interval_multiplier, p_values
from ..numerics.inference.uncertainty import standard_errors
from ..numerics.least_squares import sums_of_squares
from ..reference.inference import (
    adjusted_r_squared,
    aic,
    bic,
    f_statistic,
    normal_log_likelihood,
    r_squared,
    wald_test,
)
from ..tables.parameters import confidence_level
from .covariances import Inference, coefficient_names, places_of_nan, unidentified
from .summary import Section, Summary

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ..numerics.design.coefficients import Fit
    from ..numerics.inference.uncertainty import Uncertainty
    from ..results.least_squares import LeastSquaresResult
    from ..results.parametric import ParametricResult, Trace
    from .summary import ColumnsByName, Figures

NO_ROBUST_ERROR = (
    "A robust error that is only rounding is left out: the fit is exact, or a term picks out whole "
    "clusters, or rows that it fits exactly."
)


def coefficient_summary(
    model: str,
    result: ParametricResult,
    level: float,
    figures: Sequence[Figures],
    columns: Sequence[ColumnsByName] = (),
    statistic: str = "",
    titles: Sequence[str] = (),
) -> Summary:
    """The coefficients, with the further figures and columns of each target or class.

    `model` is the name of the estimator, and `statistic` that of its test: "t" or "z".
    """
    count, training = result.fit.output_count, result.training
    if not titles:
        titles = [f"target {name}" for name in training.names_of_targets()] if count > 1 else [""]
    held_out = {}
    if result.path:
        chosen = min(result.path, key=lambda trial: abs(trial.strength - result.penalty))
        held_out = {"held_out_error": chosen.error, "held_out_std_error": chosen.std_error}
    sections = [
        Section(
            title=titles[t],
            columns={"coefficients": list(result.fit.predictor.of_columns(t)), **more_columns},
            figures={
                "n_rows": training.rows,
                "n_dropped": training.dropped,
                **figures[t],
                **held_out,
            },
        )
        for t, more_columns in enumerate(columns or [{}] * count)
    ]
    names = coefficient_names(result.layout)
    return Summary(model, names, sections, confidence_level(level), statistic)


def error_columns(
    fit: Fit, t: int, uncertainty: Uncertainty | None, level: float, notes: list[str]
) -> ColumnsByName:
    """The standard errors, tests and intervals of target t. Notes say why any of them is NaN."""
    c = fit.predictor.of_columns(t)
    errors, df = [math.nan] * len(c), 0.0
    if uncertainty:
        errors, df = standard_errors(uncertainty), uncertainty.df
        if uncertainty.robust is not None and places_of_nan(errors) - unidentified(fit):
            notes.append(NO_ROBUST_ERROR)
    for j in unidentified(fit):
        errors[j] = math.nan
    critical = interval_multiplier(confidence_level(level), df)
    statistics = [x / error if error else x * math.inf for x, error in zip(c, errors)]
    if uncertainty and uncertainty.robust is None and uncertainty.s_is_rounding():
        statistics = [math.nan] * len(c)
        notes.append("There are no tests: the fit is exact, and its residuals are only rounding.")
    return {
        "std_errors": errors,
        "statistics": statistics,
        "p_values": p_values(statistics, df),
        "conf_int": [[x - critical * error, x + critical * error] for x, error in zip(c, errors)],
    }


def criteria(log_likelihood: float, parameters: int, n: float) -> dict[str, float]:
    """The log-likelihood, and the information criteria of Akaike and of Schwarz."""
    return {
        "log_likelihood": log_likelihood,
        "aic": aic(log_likelihood, parameters),
        "bic": bic(log_likelihood, parameters, n),
    }


def least_squares_summary(model: str, result: LeastSquaresResult, level: float) -> Summary:
    targets = range(result.fit.output_count)
    if result.positive or result.forgetting < 1:  # Neither leaves valid p-values.
        figures: list[Figures] = [{"r_squared": share} for share in result.r_squared()]
        return coefficient_summary(model, result, level, figures)
    if isinstance(result.statistics.rows, Data):  # With more terms than rows, no noise is left.
        unknown = dict.fromkeys(("residual_sd", "log_likelihood", "aic", "bic"), math.nan)
        figures = [{**unknown, "r_squared": share} for share in result.r_squared()]
        columns = [error_columns(result.fit, t, None, level, []) for t in targets]
        return coefficient_summary(model, result, level, figures, columns, "t")
    inference, figures, columns = Inference(result), [], []
    sums = sums_of_squares(result.statistics, result.triangle(), result.fit)
    for t, uncertainty, (rss, tss) in zip(targets, result.uncertainties(), sums):
        figures.append(analysis_of_variance(result, t, uncertainty, rss, tss, inference.notes))
        columns.append(error_columns(result.fit, t, uncertainty, level, inference.notes))
    return coefficient_summary(model, result, level, figures, columns, "t").including(inference)


def analysis_of_variance(
    result: LeastSquaresResult,
    t: int,
    uncertainty: Uncertainty,
    rss: float,
    tss: float,
    notes: list[str],
) -> Figures:
    """The figures of target t, from its residual and total sums of squares.

    Those are in the fit's own units of y and of weight, and the figures in the user's.
    """
    df, n = result.degrees_of_freedom(), result.training.rows
    if df.model == df.parameters:  # Without a constant, R² and F are measured against 0.
        tss = result.triangle().total_squares[t]
    share, f = r_squared(rss, tss), f_statistic(rss, tss, df.model, df.residual)
    if math.isnan(f) or uncertainty.s_is_rounding():
        f = p_value = math.nan
    elif uncertainty.robust is None:
        (p_value,) = f_tails([f], df.model, df.residual)
    else:
        f, p_value = robust_f_test(result, t, uncertainty, notes)
    # The user's RSS is this one times the unit of weight and the square of the unit of y.
    log_of_units = math.log(result.weight_unit) + 2 * uncertainty.exponent * math.log(2)
    log_likelihood = normal_log_likelihood(rss, n, result.log_weights - n * log_of_units)
    return {
        "df_residual": df.residual,
        "df_model": df.model,
        "r_squared": share,
        "adjusted_r_squared": adjusted_r_squared(share, df.model, df.residual),
        "residual_sd": ldexp(uncertainty.s * math.sqrt(result.weight_unit), uncertainty.exponent),
        "f_statistic": f,
        "f_p_value": p_value,
        **criteria(log_likelihood, df.parameters, n),
    }


def robust_f_test(
    result: LeastSquaresResult, t: int, uncertainty: Uncertainty, notes: list[str]
) -> tuple[float, float]:
    """F and its p-value for target t, by robust errors. If there are none, a note says why."""
    rows, terms = result.triangle(), result.layout.terms
    try:
        if terms.intercept:
            diagonal = squared_lengths(rows.triangle)[: terms.column_count]
            found = wald_of_all_terms(uncertainty, rows.u.high[t], diagonal)
        else:
            # If the terms add up to a constant, the test leaves that combination free.
            every = list(range(terms.column_count))
            found = wald({t: uncertainty}, result.fit.predictor, every, result.implied_constant())
    except Untestable as error:
        notes.append(f"There is no F, as {error}.")
        return math.nan, math.nan
    return wald_test(*found, uncertainty.df)


def iteration_figures(trace: Trace, decorrelated: bool = False) -> Figures:
    """How many steps a fit took; and for gradient descent, its rate and any decorrelation."""
    figures: Figures = {"n_iter": trace.steps}
    if trace.rate:
        figures["learning_rate"] = trace.rate
    if decorrelated:
        figures["decorrelated"] = True
    return figures
