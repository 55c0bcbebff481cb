"""How good a fit is, and what the data say about its coefficients.

RSS is the sum of the squared residuals, and TSS that of y about its mean, both weighted. `df` is
the number of rows less the number of coefficients.

>>> r_squared(0.2, 10.0), round(f_statistic(0.2, 10.0, 1, 2), 9)
(0.98, 98.0)
"""

from __future__ import annotations

import math

from .arithmetic import INFINITY, NAN, dot, multiply
from .distributions import chi_squared_tail, f_tail, two_sided
from .linear import least_squares
from .matrices import add_multiple, centre, columns_and_weights, cross_products, gauss_jordan, times

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .arithmetic import Matrix, Vector


def least_squares_summary(X: Matrix, y: Vector, weights: Vector | None = None) -> dict[str, Any]:
    """The `coefficients` with their `std_errors` and `p_values`; `r_squared` and `residual_sd`.

    >>> summary = least_squares_summary([1, 2, 3, 4], [2, 3, 5, 6])
    >>> [round(error, 4) for error in summary["std_errors"]], round(summary["r_squared"], 4)
    ([0.3873, 0.1414], 0.98)
    """
    c = least_squares(X, y, 0, weights)
    columns, w = columns_and_weights(X, y, weights)
    df = sum(1 for w_i in w if w_i) - len(c)
    if df < 1:
        raise ValueError("standard errors need more rows than coefficients")
    Z, means = centre(columns, w)
    (t,), _ = centre([y], w)
    r = add_multiple(t, -1, times(Z, c[1:])) if Z else t
    rss, inverse = dot(multiply(w, r), r), gauss_jordan(cross_products(Z, w))
    # The intercept is the mean of y, less the slopes times the means of the columns.
    variances = [1 / sum(w) + dot(means, times(inverse, means))]
    variances += [row[j] for j, row in enumerate(inverse)]
    s = residual_sd(rss, df)
    errors = [standard_error(s, variance) for variance in variances]
    return {
        "coefficients": c,
        "std_errors": errors,
        "p_values": [two_sided(x / e if e else x * INFINITY, df) for x, e in zip(c, errors)],
        "r_squared": r_squared(rss, dot(multiply(w, t), t)),
        "residual_sd": s,
    }


def r_squared(rss: float, tss: float) -> float:
    """The share of the variation in y that the fit explains. For a constant y there is none."""
    return 1 - rss / tss if tss > 0 else NAN


def adjusted_r_squared(r2: float, df_model: int, df: float) -> float:
    return 1 - (1 - r2) * (df + df_model) / df if df else NAN


def residual_sd(rss: float, df: float) -> float:
    """s, the estimated size of the noise in a row of weight 1."""
    return math.sqrt(rss / df) if df else NAN


def standard_error(s: float, unscaled_variance: float) -> float:
    """s·√(gᵀA⁻¹g), for any linear function g·b: a coefficient, or a fitted value.

    The covariance of b is s²·A⁻¹. For least squares A = ZᵀWZ. For logistic and Poisson regression
    A is the Hessian at the optimum, and s = 1.
    """
    return s * math.sqrt(unscaled_variance)


def f_statistic(rss: float, tss: float, df_model: int, df: float) -> float:
    """The variance that the terms explain over that which they leave. Near 1 if they are noise."""
    if not (df and df_model and tss > 0):
        return NAN
    return (max(tss - rss, 0) / df_model) / (rss / df) if rss else INFINITY


def wald_test(wald: float, count: int, df: float) -> tuple[float, float]:
    """The statistic and the p-value for "these `count` coefficients c are all 0".

    `wald` is cᵀC⁻¹c, where C is their covariance. If s is known, so that `df` is infinite, that is
    χ². If s is estimated, the statistic over the number of coefficients is F.
    """
    if df == INFINITY:
        return wald, chi_squared_tail(wald, count)
    return wald / count, f_tail(wald / count, count, df)


def likelihood_ratio_test(deviance: float, null_deviance: float, count: int) -> tuple[float, float]:
    """What `count` terms take from the deviance of the intercept alone is χ², if they are noise."""
    statistic = max(null_deviance - deviance, 0.0)
    return statistic, chi_squared_tail(statistic, count)


def variance_inflation(variance: float, precision: float) -> float:
    """Cⱼⱼ·(C⁻¹)ⱼⱼ, where C leaves out the intercept: 1 / (1 - R²) of term j on the other terms."""
    return variance * precision


def normal_log_likelihood(rss: float, n: int, sum_of_log_weights: float) -> float:
    """The log-likelihood of a least-squares fit, if row i has the variance RSS / (n·wᵢ)."""
    if not rss:
        return INFINITY
    return (sum_of_log_weights - n * (math.log(2 * math.pi * rss / n) + 1)) / 2


def aic(log_likelihood: float, parameters: int) -> float:
    return 2 * parameters - 2 * log_likelihood


def bic(log_likelihood: float, parameters: int, n: float) -> float:
    return math.log(n) * parameters - 2 * log_likelihood
