"""Robust regression (Huber, 1973): least squares, in which a row far from the fit counts less.

The scale s is the median of the absolute residuals |rᵢ| over 0.6745, which for normal noise is its
standard deviation. Row i has the robustness weight vᵢ, by one of

    Huber's function   min(1, k·s / |rᵢ|)
    Tukey's bisquare   (1 - (rᵢ / k·s)²)², and 0 beyond k·s.

The fit is right when it is the least-squares fit under its own weights:

    Σ wᵢ·vᵢ·rᵢ·zᵢⱼ = 0    for each term j.

So take the scale, then the weights, then fit again, until nothing moves. The bisquare has several
such fits, and starts from Huber's. If most rows lie exactly on the fit, s is 0 and only they count.
"""

from __future__ import annotations

import math

from .arithmetic import EPSILON, NAN, dot, multiply
from .cleveland import SUM_ERROR, absolute_residuals, median, median_deviation, robustness_weights
from .errors import ConvergenceError
from .linear import least_squares
from .matrices import (
    add_multiple,
    centre,
    columns_and_weights,
    cross_products,
    eliminate,
    times,
    transposed_times,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from .arithmetic import Matrix, Vector

    Settle = Callable[
        [Matrix, Vector, Vector, Vector, str, float, float], tuple[Vector, float, int]
    ]

#: With these values of k, normal noise costs each loss 5% of the efficiency of least squares.
USUAL_K = {"huber": 1.345, "bisquare": 4.685}
#: The median of |r| for the standard normal distribution.
NORMAL_MEDIAN = 0.6744897501960817
#: A fitted value has settled if it moves by less than this share of the scale, rounding apart.
SETTLED_SHARE: float = EPSILON ** (2 / 3)
#: Rounding moves it by up to this share of the size of y.
ROUNDING_SHARE = 16 * EPSILON
#: Most fits settle in so many steps. Others creep, or go to and fro.
PLAIN_STEPS = 50
#: At this interval they get Aitken's extrapolation, to where such steps would end.
AITKEN_INTERVAL = 7
#: It makes a step at most so many times as long.
MOST_EXTRAPOLATION = 1000
#: After so many steps it only shortens, and rounding is judged by the greatest fitted value.
MANY_STEPS = 300
MOST_REWEIGHTINGS = 20000


def robust_regression(
    X: Matrix, y: Vector, loss: str = "huber", weights: Vector | None = None
) -> list[float]:
    """[intercept, *coefficients], for the loss "huber" or "bisquare".

    >>> [round(c, 9) for c in robust_regression([1, 2, 3, 4, 5, 6], [3, 5, 70, 9, 11, 13])]
    [1.0, 2.0]
    """
    if loss not in USUAL_K:
        raise ValueError('loss must be "huber" or "bisquare"')
    columns, w = columns_and_weights(X, y, weights)
    Z, x_means = centre(columns, w)
    first, *slopes = least_squares(X, y, 0, w)
    level = median(y, w)
    t, start = [y_i - level for y_i in y], [first + dot(x_means, slopes) - level] + slopes
    c, _, _ = m_estimate(
        settled, [[1.0] * len(y)] + Z, t, w, start, loss, USUAL_K[loss], median_deviation(y)
    )
    return [level + c[0] - dot(x_means, c[1:])] + list(c[1:])


def m_estimate(
    settle: Settle, Z: Matrix, y: Vector, w: Vector, c: Vector, loss: str, k: float, size: float
) -> tuple[Vector, float, int]:
    """The coefficients, the scale and the number of steps, from the least-squares fit c.

    `settle` runs the loop: it is `settled` below, or the same in C. `size` is that of a typical y,
    and tells a scale from mere rounding.
    """
    c, scale, steps = settle(Z, y, w, c, "huber", k if loss == "huber" else USUAL_K["huber"], size)
    if loss == "bisquare" or scale <= SUM_ERROR * size:  # At a scale of 0, outliers have no pull.
        c, scale, more = settle(Z, y, w, c, "bisquare", k, size)
        steps += more
    return c, scale if scale > SUM_ERROR * size else 0.0, steps


def settled(
    Z: Matrix,
    y: Vector,
    w: Vector,
    c: Vector,
    loss: str,
    k: float,
    size: float,
    turns: Iterable[int] = range(MOST_REWEIGHTINGS),
) -> tuple[Vector, float, int]:
    """Reweight and refit from c on, until the fit settles: c, the scale, and the steps taken."""
    last_moves: Vector = []
    for turn in turns:
        fitted = times(Z, c)
        sizes = absolute_residuals(y, fitted)
        scale = median(sizes, w) / NORMAL_MEDIAN
        wv = multiply(w, weights_of(sizes, loss, max(k * scale, SUM_ERROR * size)))
        pulls = multiply(wv, add_multiple(y, -1, fitted))
        step = solution(cross_products(Z, wv), transposed_times(Z, pulls))
        moves = times(Z, step)
        level = size if turn < MANY_STEPS else size + len(Z) * max(map(abs, fitted))
        least = SETTLED_SHARE * scale + ROUNDING_SHARE * level
        if all(abs(m) <= least + ROUNDING_SHARE * abs(y_i) for m, y_i in zip(moves, y)):
            return add_multiple(c, 1, step), scale, turn + 1
        stretch = 1.0
        if turn >= PLAIN_STEPS and turn % AITKEN_INTERVAL == 0 and dot(last_moves, last_moves):
            ratio = dot(moves, last_moves) / dot(last_moves, last_moves)
            stretch = 1 / max(abs(1 - ratio), 1 / MOST_EXTRAPOLATION if turn < MANY_STEPS else 1)
        c, last_moves = add_multiple(c, stretch, step), moves
    raise unsettled()


def unsettled() -> ConvergenceError:
    return ConvergenceError("the robustness weights did not settle: try a larger k")


def weights_of(sizes: Vector, loss: str, limit: float) -> Vector:
    """The robustness weight for each |rᵢ|, where the `limit` is k·s."""
    if loss == "bisquare":
        return robustness_weights(sizes, limit, 0.0)
    return [1.0 if e <= limit else limit / e for e in sizes]


def solution(A: Matrix, b: Vector) -> list[float]:
    """A⁻¹·b by Gauss-Jordan. A term that no row of any weight fixes is passed over, and gets 0."""
    M, fixed = [list(row) for row in A] + [list(b)], []
    for j in range(len(A)):
        fixed.append(M[j][j] > SUM_ERROR * A[j][j])
        if fixed[j]:
            eliminate(M, j)
    return [-entry if is_fixed else 0.0 for entry, is_fixed in zip(M[-1], fixed)]


def psi_sums(residuals: Vector, w: Vector, loss: str, limit: float) -> list[float]:
    """Σ w·(ψ / limit)², Σ w·ψ′ and Σ w·ψ′², where ψ = v·r is the pull of a residual r."""
    v = weights_of([abs(r) for r in residuals], loss, limit)
    pulls = [v_i * r / limit for v_i, r in zip(v, residuals)]
    slopes = [5 * v_i - 4 * math.sqrt(v_i) if loss == "bisquare" else float(v_i == 1) for v_i in v]
    return [dot(w, multiply(pulls, pulls)), dot(w, slopes), dot(w, multiply(slopes, slopes))]


def effective_sd(sums: Vector, limit: float, n: float, p: int) -> float:
    """What takes the place of the residual sd in the standard errors: Huber's H1.

    `sums` are the `psi_sums`, for n weights whose mean is 1. There are p coefficients.
    """
    squares, mean_slope = sums[0], sums[1] / n
    if mean_slope <= 0:  # Only a very small k leaves so few rows near the fit.
        return NAN
    correction = 1 + p / n * (sums[2] / n / mean_slope**2 - 1)
    return correction * limit * math.sqrt(squares / (n - p)) / mean_slope
