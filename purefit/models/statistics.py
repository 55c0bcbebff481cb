"""The columns and the figures of inference in a summary, as statsmodels defines them."""

from __future__ import annotations

import math

from ..reference.distributions import critical_value, two_sided
from ..reference.inference import aic, bic
from .summary import checked

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..numerics.coefficients import Fit
    from ..numerics.records import Vector


def inferred(fit: Fit, t: int, errors: Vector, df: float, level: float) -> dict[str, Any]:
    """For target t, given its standard errors. A coefficient that the data do not fix has none."""
    first = not fit.predictor.basis.terms.intercept
    c, unknown = fit.predictor.coefficients[t][first:], {j - first for j in fit.unidentified}
    reach = critical_value(checked(level), df) if df else math.nan
    errors = [math.nan if j in unknown else error for j, error in enumerate(errors)]
    statistics = [x / error if error else x * math.inf for x, error in zip(c, errors)]
    return {
        "std_errors": errors,
        "statistics": statistics,
        "p_values": [two_sided(value, df) if df else math.nan for value in statistics],
        "conf_int": [[x - reach * error, x + reach * error] for x, error in zip(c, errors)],
    }


def criteria(log_likelihood: float, parameters: int, n: float) -> dict[str, float]:
    return {
        "log_likelihood": log_likelihood,
        "aic": aic(log_likelihood, parameters),
        "bic": bic(log_likelihood, parameters, n),
    }
