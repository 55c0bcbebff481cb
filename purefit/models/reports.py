"""The statistics in each model's summary, as statsmodels defines them."""

from __future__ import annotations

import math

from ..backends import run
from ..numerics.inference import Analysis, analyse, spreads, unit_errors
from ..numerics.moments import Moments
from ..numerics.records import Data
from ..reference.distributions import critical_value, f_tail, two_sided
from ..reference.errors import DataError
from ..tables.parameters import choice
from .linear import explained
from .summary import Section, Summary, checked

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..numerics.records import Floats, Matrix, Vector
    from .logistic import LogisticRegression
    from .parametric import Parametric, Result


def assembled(
    model: Parametric,
    level: float,
    parts: list[tuple[Any, Any]],
    titles: list[str],
    statistic: str = "",
) -> Summary:
    """A summary with the coefficients, and the further (columns, figures) of each section."""
    result = model._result
    first = not result.layout.terms.intercept
    sections = []
    for c, (columns, figures), title in zip(result.function.coefficients, parts, titles):
        columns = {key: values[first:] for key, values in {"coefficients": c, **columns}.items()}
        sections.append(Section(title, columns, {"n_rows": model._state.rows, **figures}))
    names = ["intercept", *result.layout.names][first:]
    return Summary(type(model).__name__, names, sections, checked(level), statistic)


def target_titles(model: Parametric) -> list[str]:
    count = len(model._result.function.b)
    names = model._state.target_names or [f"y{t + 1}" for t in range(count)]
    return [f"target {name}" for name in names] if count > 1 else [""]


def how_fitted(result: Result, penalty: str, t: int) -> dict[str, Any]:
    figures: dict[str, Any] = {penalty: result.penalty}
    for trace in result.details.traces[t : t + 1]:
        figures["n_iter"] = trace.steps
        figures.update({"learning_rate": trace.rate} if trace.rate else {})
    return figures


def inferred(
    c: Vector, errors: Vector, tangled: list[int], df: float, level: float
) -> dict[str, Any]:
    """The columns of inference. A coefficient that the data do not fix has none."""
    unknown, reach = set(tangled), critical_value(checked(level), df) if df else math.nan
    errors = [math.nan if j in unknown else error for j, error in enumerate(errors)]
    statistics = [x / error if error else x * math.inf for x, error in zip(c, errors)]
    return {
        "std_errors": errors,
        "statistics": statistics,
        "p_values": [two_sided(t, df) if df else math.nan for t in statistics],
        "conf_int": [[x - reach * error, x + reach * error] for x, error in zip(c, errors)],
    }


def criteria(likelihood: float, parameters: int, n: int) -> dict[str, float]:
    aic, bic = (cost * parameters - 2 * likelihood for cost in (2, math.log(n)))
    return {"log_likelihood": likelihood, "aic": aic, "bic": bic}


def describe_coefficients(model: Parametric, level: float, r_squared: list[float]) -> Summary:
    result = model._result
    parts: list[tuple[Any, Any]] = [
        ({}, {"r_squared": r, **how_fitted(result, "alpha", t)}) for t, r in enumerate(r_squared)
    ]
    return assembled(model, level, parts, target_titles(model))


def analysis_of(result: Result) -> Analysis | None:
    """Computed when first asked for. None for more terms than rows."""
    assert result.details.seen is not None
    rows = result.details.seen.rows
    if isinstance(rows, Moments) and "analysis" not in rows.__dict__:
        rows.__dict__["analysis"] = run(lambda _: analyse(rows), None)
    return rows.__dict__.get("analysis")


def describe_least_squares(model: Parametric, level: float) -> Summary:
    result, n = model._result, model._state.rows
    seen, analysis, parts = result.details.seen, analysis_of(result), []
    assert seen is not None
    r_squared = explained(result) if analysis is None else []
    for t, c in enumerate(result.function.coefficients):
        if analysis is None:
            figures = dict.fromkeys(("residual_sd", "log_likelihood", "aic", "bic"), math.nan)
            figures["r_squared"] = r_squared[t]
            parts.append((inferred(c, c, result.tangled, 0, level), figures))
            continue
        target, df, df_model = analysis.targets[t], analysis.df_residual, analysis.df_model
        likelihood = (
            target.log_likelihood + (seen.log_weights - n * seen.doublings * math.log(2)) / 2
        )
        figures = {
            "df_residual": df,
            "df_model": df_model,
            "r_squared": target.r_squared,
            "adjusted_r_squared": 1 - (1 - target.r_squared) * (df + df_model) / df
            if df
            else math.nan,
            "residual_sd": target.residual_sd * 2.0 ** (seen.doublings // 2),
            "f_statistic": target.f_statistic,
            "f_p_value": f_tail(target.f_statistic, df_model, df) if df else math.nan,
        }
        figures.update(criteria(likelihood, analysis.parameters, n))
        parts.append((inferred(c, target.std_errors, result.tangled, df, level), figures))
    return assembled(model, level, parts, target_titles(model), "t")


def half_widths(result: Result, X: Matrix, n: int, level: float, kind: str) -> Floats:
    """Half the width of each row's interval, for each target."""
    new = choice("kind", kind, "prediction", "confidence") == "prediction"
    analysis, seen = analysis_of(result), result.details.seen
    if analysis is None or seen is None or not analysis.df_residual:
        raise DataError("an interval needs more rows than coefficients, to estimate the noise from")
    reach = critical_value(checked(level), analysis.df_residual)
    own = new * 2.0 ** (seen.doublings // 2)
    sizes = [
        math.hypot(own, x) for x in spreads(result.function.basis, analysis, Data(X, [], None, n))
    ]
    return [
        [x if x == math.inf else reach * target.residual_sd * x for x in sizes]
        for target in analysis.targets
    ]


def describe_classifier(model: LogisticRegression, level: float) -> Summary:
    result, classes = model._result, [str(label) for label in model.classes_]
    details, columns, figures = result.details, {}, how_fitted(result, "gamma", 0)
    if details.log_likelihood is not None:
        parameters = (result.rank + result.layout.terms.intercept) * (len(classes) - 1)
        figures.update(criteria(details.log_likelihood, parameters, model._state.rows))
    if details.root:
        errors = unit_errors(result.function.basis, details.root)
        columns = inferred(result.function.coefficients[0], errors, result.tangled, math.inf, level)
    titles = [f"class {label}" for label in classes]
    if len(classes) == 2:
        titles = [f"log-odds of {classes[1]} against {classes[0]}"]
    return assembled(model, level, [(columns, figures)] * len(titles), titles, "z")
