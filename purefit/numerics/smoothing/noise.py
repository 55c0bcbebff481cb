"""A smoother's residual sum of squares and degrees of freedom, as reference/bands.py defines them.

They estimate the noise in y. L is the hat matrix, whose trace is the sum of the leverages.

>>> from .local import prepare
>>> data = Data([[0.0, 1.0, 2.0, 3.0]], [[0.0, 1.0, 4.0, 9.0]], None, 4)
>>> round(local_trace(prepare(data, 1), [1e6]), 9)  # A straight line has two parameters.
2.0
"""

from __future__ import annotations

import math

from ...options import option
from ...reference.arithmetic import dot
from ...reference.bands import smoother_df
from ...reference.errors import DataError
from ..core.columns import select, sort_order, take
from ..core.order_statistics import quantile
from ..core.records import Data, Matrix, Record, Vector
from .bandwidth import sample, standardise
from .local import Smoother, smooth
from .lowess import Curve, absolute_residuals, evaluate, rounding_of
from .ties import AS_THEY_STAND, number_rows

#: With several features each fit is a pass over the data, so tr L comes from this many at most.
TRACE_ROWS = 2000


class Noise(Record):
    """The variance of the noise in each target is estimated by rss·unit² / df."""

    rss: list[float]  # Of each target, in its unit.
    units: list[float]  # The greatest residual of each, so that no square overflows.
    df: float  # The residual degrees of freedom.


def local_trace(smoother: Smoother, tau: Vector) -> float:
    """tr L of a locally weighted regression. Tied rows share one fit and its leverage."""
    points = smoother.points
    if len(tau) == 1 or points.n <= TRACE_ROWS:
        *_, leverages, _ = smooth(smoother, tau, points.X, False)
        return sum(leverages)
    _, U = standardise(points)
    remoteness = list(map(math.hypot, *U))
    # The leverage rises with the remoteness, so a sample that is even in that order varies least.
    order = sort_order([remoteness])
    rows = sample([remoteness[i] for i in order], TRACE_ROWS)
    *_, leverages, _ = smooth(smoother, tau, take(points.X, [order[k] for k in rows]), False)
    return dot(leverages, list(rows.values()))


def lowess_trace(curve: Curve) -> float:
    """tr L of LOWESS, with its robustness weights taken as given."""
    if not curve.points.x:
        return 0.0
    _, leverages, _ = evaluate(curve, curve.points.x, False)
    return sum(leverages)


def local_noise(smoother: Smoother, tau: Vector) -> Noise:
    """The noise about a locally weighted regression."""
    return noise_of(smoother.data, smooth(smoother, tau, smoother.data.X, True))


def lowess_noise(curve: Curve) -> Noise:
    """The noise about a LOWESS curve. Outliers, of robustness weight 0, do not count."""
    kept = [i for i, r in enumerate(curve.r) if r > 0]
    if len(kept) < curve.data.n and rejects_its_noise(curve):
        raise DataError(
            "most rows have the same y or fit perfectly, and most others count as outliers, which "
            f"leaves no noise for an interval: fit with {option('iterations', 0)}"
        )
    if not kept:
        return Noise(rss=[0.0], units=[1.0], df=0.0)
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
    noisy = [i for i in range(len(y)) if y[i] != median and sizes[i] > rounding]
    noisy_weight = sum(w[i] for i in noisy)
    rejected_weight = sum(w[i] for i in noisy if curve.r[i] == 0)
    return noisy_weight < sum(w) / 2 and rejected_weight > noisy_weight / 2


def noise_of(data: Data, fits: Matrix) -> Noise:
    """The noise in sorted rows, from the columns of values, leverages and variances at them."""
    (*values, leverages, variances), w = fits, data.weights()
    firsts, _ = number_rows(data.X, AS_THEY_STAND)
    df = smoother_df(data.n, sum(leverages[i] for i in firsts), dot(w, variances))
    residuals = [[y_i - f_i for y_i, f_i in zip(y, f)] for y, f in zip(data.Y, values)]
    units = [max(map(abs, e)) or 1.0 for e in residuals]
    rss = [dot(w, [(e_i / unit) ** 2 for e_i in e]) for e, unit in zip(residuals, units)]
    return Noise(rss=rss, units=units, df=df)
