"""The confidence band of a smoother (Cleveland and Devlin, 1988).

Both smoothers are linear in y: f(q) = l(q)·y, where l(q) gives each row's share. L is the hat
matrix whose row i is l(xᵢ), and its trace counts as the number of parameters. If row i has noise of
the variance σ²/wᵢ, then f(q) has the variance σ²·‖l(q)‖², and the band is

    f(q) ± t·s·‖l(q)‖,    s² = RSS / ν.

It covers the mean of f(q). How far the smoothing has moved that from the truth, it leaves out.

>>> l = [0.25, 0.25, 0.25, 0.25]  # The mean of four rows.
>>> fitted_variance(l, [1, 1, 1, 1]), smoother_df(4, 1.0, 1.0)
(0.25, 3.0)
"""

from __future__ import annotations

from .distributions import critical_value
from .inference import residual_sd, standard_error

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .arithmetic import Vector


def fitted_variance(hat_row: Vector, w: Vector) -> float:
    """‖l‖² = Σ lᵢ²/wᵢ, the variance of a fitted value in units of σ²."""
    return sum(l_i * l_i / w_i for l_i, w_i in zip(hat_row, w))


def smoother_df(n: int, trace: float, trace_of_square: float) -> float:
    """ν = n - 2·tr L + tr LᵀL, so that RSS has the mean ν·σ². tr LᵀL is Σ wᵢ·‖l(xᵢ)‖²."""
    return n - 2 * trace + trace_of_square


def band_half_widths(level: float, rss: float, df: float, variances: Vector) -> list[float]:
    """t·s·‖l‖ for each ‖l‖², with the t of ν degrees of freedom.

    For a new observation of weight w, add its own 1/w to ‖l‖².
    """
    t, s = critical_value(level, df), residual_sd(rss, df)
    return [t * standard_error(s, variance) for variance in variances]
