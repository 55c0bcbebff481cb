"""What a smoother's own rows say of the noise and of its flexibility. See reference/bands.py.

>>> from .local import prepare
>>> data = Data([[0.0, 1.0, 2.0, 3.0]], [[0.0, 1.0, 4.0, 9.0]], None, 4)
>>> round(local_trace(prepare(data, 1), [1e6]), 9)  # A straight line has two parameters.
2.0
"""

from __future__ import annotations

import math

from ...reference.arithmetic import dot
from ...reference.bands import smoother_df
from ...reference.errors import DataError
from ..core.columns import select, sort_order, take
from ..core.records import Data, Matrix, Record, Vector
from .bandwidth import sample, standardise
from .local import Smoother, smooth
from .lowess import Curve, absolute_residuals, evaluate, quantile, rounding_of
from .ties import number_rows

#: With several features each fit is a pass over the data, so tr L comes from this many at most.
TRACE_ROWS = 2000


class Noise(Record):
    rss: list[float]  # Of each target, in its unit.
    units: list[float]  # The greatest residual of each, so that no square overflows.
    df: float


def local_trace(smoother: Smoother, tau: Vector) -> float:
    """tr L. The leverage of a point is the sum of those of its rows."""
    points = smoother.points
    if len(tau) == 1 or points.n <= TRACE_ROWS:
        return sum(smooth(smoother, tau, points.X, False)[-2])
    _, U = standardise(points)
    remoteness = list(map(math.hypot, *U))
    # The leverage rises with the remoteness, so a sample that is even in that order varies least.
    order = sort_order([remoteness])
    rows = sample([remoteness[i] for i in order], TRACE_ROWS)
    leverages = smooth(smoother, tau, take(points.X, [order[k] for k in rows]), False)[-2]
    return dot(leverages, list(rows.values()))


def lowess_trace(curve: Curve) -> float:
    return sum(evaluate(curve, curve.points.x, False)[-2]) if curve.points.x else 0.0


def local_noise(smoother: Smoother, tau: Vector) -> Noise:
    return noise_of(smoother.data, smooth(smoother, tau, smoother.data.X, True))


def lowess_noise(curve: Curve) -> Noise:
    """Rows of robustness weight 0 are outliers: they are in no fit, and say nothing of σ."""
    kept = [i for i, r in enumerate(curve.r) if r]
    if len(kept) < curve.data.n and rejects_its_noise(curve):
        raise DataError(
            "most rows have the same y or fit perfectly, and most others count as outliers, which "
            "leaves no noise for an interval: fit with iterations=0 (--iterations 0)"
        )
    if not kept:
        return Noise([0.0], [1.0], 0.0)
    data = select(curve.data, kept)
    return noise_of(data, evaluate(curve, data.X[0], True))


def rejects_its_noise(curve: Curve) -> bool:
    """Whether most rows show no noise, and most of those that do are taken for outliers.

    Where y is mostly 0, each iteration draws the curve nearer to 0 and rejects more of the rest. So
    the rows of one y count as without noise before their residuals have quite reached 0.
    """
    (x,), (y,), w = curve.data.X, curve.data.Y, curve.data.weights()
    median, rounding = quantile(y, w, 0.5), rounding_of(y)
    sizes = absolute_residuals(y, evaluate(curve, x, False)[0])
    noisy = [w_i * (y_i != median and e > rounding) for w_i, y_i, e in zip(w, y, sizes)]
    rejected = sum(w_i for w_i, r in zip(noisy, curve.r) if not r)
    return sum(noisy) < sum(w) / 2 and rejected > sum(noisy) / 2


def noise_of(data: Data, fits: Matrix) -> Noise:
    """From the table of fits at the sorted rows."""
    (*values, leverages, variances), w = fits, data.weights()
    firsts, _ = number_rows(data.X, None)
    df = smoother_df(data.n, sum(leverages[i] for i in firsts), dot(w, variances))
    residuals = [[y_i - f_i for y_i, f_i in zip(y, f)] for y, f in zip(data.Y, values)]
    units = [max(map(abs, e)) or 1.0 for e in residuals]
    rss = [dot(w, [(e_i / unit) ** 2 for e_i in e]) for e, unit in zip(residuals, units)]
    return Noise(rss, units, df)
