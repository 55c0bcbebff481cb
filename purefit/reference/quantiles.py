"""Quantile regression (Koenker and Bassett, 1978), by the simplex method.

For the quantile τ, minimise the pinball loss Σ wᵢ·aᵢ·rᵢ, where rᵢ is the residual, and aᵢ is τ for
a row above the fit and τ - 1 for one below. A fit is the minimum exactly if each row that lies on
it can be given an aᵢ from τ - 1 to τ, such that

    Σ wᵢ·aᵢ·zᵢⱼ = 0    for each term j.

The loss is linear between the fits that pass through a row. So with p terms its minimum is at a
vertex: a fit through p rows. An edge leads away from a vertex by letting go of one of them. Take
the steepest edge, follow it until the loss stops falling, and hold on to the row that is met there
(Barrodale and Roberts, 1973). Where no edge leads down, that is the minimum.

Ties would put many rows on one vertex, so each y is moved by a trifle while the rows are chosen.
Of several minima the lowest is taken: that of the least mean, then of the least first slope, etc.
"""

from __future__ import annotations

import math

from .arithmetic import EPSILON, dot, multiply
from .cleveland import median, median_deviation, quantile
from .errors import ConvergenceError
from .linear import least_squares
from .matrices import add_multiple, centre, columns_and_weights, norm, times, transposed_times

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from .arithmetic import Matrix, Vector

#: Each y is moved by up to this share of its size: 1e-11 in double precision.
JITTER: float = EPSILON**0.7
#: An edge is level if its slope is below this share of the steepest that it could have.
LEVEL: float = EPSILON ** (2 / 3)
#: A fit takes some ten steps for each term. So many would mean that it is going in circles.
MOST_STEPS_FOR_EACH_TERM = 1000
#: In place of a row, at the start: the fit holds on to its coefficient instead.
NO_ROW = -1


def quantile_regression(
    X: Matrix, y: Vector, quantile: float = 0.5, weights: Vector | None = None
) -> list[float]:
    """[intercept, *coefficients] of this quantile of y.

    >>> [round(c, 9) for c in quantile_regression([1, 2, 3, 4, 5, 6], [3, 5, 70, 9, 11, 13])]
    [1.0, 2.0]
    """
    if not 0 < quantile < 1:
        raise ValueError("quantile must be above 0 and below 1")
    columns, w = columns_and_weights(X, y, weights)
    least_squares(X, y, 0, w)  # It refuses collinear columns.
    Q, level = orthonormal([[1.0] * len(y)] + centre(columns, w)[0], w), median(y, w)
    vertex = Vertex(Q, [y_i - level for y_i in y], w, quantile, median_deviation(y)).lowest()
    fitted = times(Q, times(vertex.edges, [y[i] - level for i in vertex.rows]))
    first, *slopes = least_squares(X, fitted, 0, w)
    return [level + first] + slopes


def orthonormal(Z: Matrix, w: Vector) -> list[list[float]]:
    """Columns Q that span the same fits as the independent Z, with QᵀWQ = I: Gram-Schmidt."""
    Q: list[list[float]] = []
    for z in Z:
        for q in Q:
            z = add_multiple(z, -dot(multiply(w, q), z), q)
        length = math.sqrt(dot(multiply(w, z), z))
        Q.append([z_i / length for z_i in z])
    return Q


class Vertex:
    """A fit of orthonormal columns Q to y, which starts at 0. `size` is that of a typical y."""

    def __init__(self, Q: Matrix, y: Vector, w: Vector, tau: float, size: float) -> None:
        self.Q, self.w, self.tau, self.level = Q, w, tau, LEVEL * math.sqrt(sum(w))
        self.residuals = [y_i + JITTER * (abs(y_i) + size) * math.sin(i) for i, y_i in enumerate(y)]
        #: Each aᵢ. The rows that the fit holds on to count as above it.
        self.sides = [tau - 1 if r < 0 else tau for r in self.residuals]
        self.rows = [NO_ROW] * len(Q)
        #: Edge k, added to the coefficients, raises the fit by 1 at rows[k], and by 0 at the rest.
        self.edges = [[float(j == k) for j in range(len(Q))] for k in range(len(Q))]

    def lowest(self, watched: Callable[[range], Iterable[int]] = iter) -> Vertex:
        """Go down to the minimum. `watched` is told of the steps."""
        for _ in watched(range(MOST_STEPS_FOR_EACH_TERM * len(self.Q))):
            ways_down = list(self.ways_down())
            if not ways_down:
                return self
            _, slope, k, sign = min(ways_down)
            self.follow(k, sign, slope)
        raise going_in_circles()

    def gains(self) -> list[float]:
        """How fast the loss would fall along each edge, if no row changed sides."""
        gradient = transposed_times(self.Q, multiply(self.w, self.sides))
        return transposed_times(self.edges, gradient)

    def ways_down(self) -> Iterable[tuple[float, float, int, int]]:
        """The steepness, the slope, the number and the sign of each edge that leads down."""
        for k, gain in enumerate(self.gains()):
            row, length = self.rows[k], norm(self.edges[k])
            # The first coefficient that the edge changes decides which of two minima is lower.
            first = next(x for x in self.edges[k] if abs(x) > LEVEL * length)
            passing = 0 if row == NO_ROW else self.w[row]  # Raising the fit puts its row below it.
            for sign, slope in (1, passing - gain), (-1, gain):
                leads_down = slope < 0
                if abs(slope) <= self.level * length:  # A level edge may still lower the fit.
                    leads_down = sign * first < 0
                if leads_down:
                    yield slope / length, slope, k, sign

    def follow(self, k: int, sign: int, slope: float) -> None:
        """Go along edge k to the row at which its slope is used up, and hold on to that row."""
        rates = times(self.Q, [sign * x for x in self.edges[k]])  # Of the fit, at each row.
        for row in self.rows:
            if row != NO_ROW:
                rates[row] = float(sign) if row == self.rows[k] else 0.0
        each = enumerate(zip(self.residuals, rates, self.sides))
        ahead = [(r / rate, i) for i, (r, rate, a) in each if rate * a > 0 and i != self.rows[k]]
        rounding = self.level * norm(self.edges[k])
        needed = max(-slope - rounding, rounding)
        for distance, met in sorted(ahead):  # noqa: B007
            needed -= self.w[met] * abs(rates[met])
            if needed <= 0:
                break
            self.sides[met] = self.tau - 1 if rates[met] > 0 else self.tau
        else:
            raise going_in_circles()
        self.residuals = add_multiple(self.residuals, -distance, rates)
        if self.rows[k] != NO_ROW and sign > 0:
            self.sides[self.rows[k]] = self.tau - 1
        self.rows[k], self.residuals[met], self.sides[met] = met, 0.0, self.tau
        # One step of Gauss-Jordan makes the edges those of the new rows.
        at_met = transposed_times(self.edges, [q[met] for q in self.Q])
        edge = [x / at_met[k] for x in self.edges[k]]
        self.edges = [add_multiple(d, -rate, edge) for d, rate in zip(self.edges, at_met)]
        self.edges[k] = edge

    def multipliers(self) -> list[float]:
        """Each aᵢ, with those of the rows on the fit chosen to make every sum 0, if they may."""
        a = list(self.sides)
        for row, gain in zip(self.rows, self.gains()):
            a[row] = min(max(self.tau - gain / self.w[row], self.tau - 1), self.tau)
        return a


def going_in_circles() -> ConvergenceError:
    return ConvergenceError(
        "floating point cannot find the quantile's fit: the quantile is too near 0 or 1, or "
        "some weights or rows are too far from the others"
    )


def sample_quantile(
    values: Vector, ones: Vector, share: float, select: Callable[..., float] = quantile
) -> float:
    """R's usual quantile, between two of the sorted values. `select` is `cleveland.quantile`.

    >>> sample_quantile([4, 1, 2], [1, 1, 1], 0.75)
    3.0
    """
    n = len(values)
    rank, rest = divmod(share * (n - 1), 1)
    low = select(values, ones, (rank + 0.5) / n)
    return low + rest * (select(values, ones, (rank + 1.5) / n) - low) if rest else low


def powell_bandwidth(tau: float, n: int, normal_quantile: Callable[[float], float]) -> float:
    """Hall and Sheather's h, for residuals with the spread 1. It is in Powell's covariance,

        τ·(1 - τ)·H⁻¹·ZᵀZ·H⁻¹,    with H = Σ φ(rᵢ/h)/h · zᵢzᵢᵀ,

    where φ is the normal density. The spread is the lesser of the residuals' standard deviation,
    and their interquartile range over 1.34. A weight multiplies its row's z and r.
    """
    x = normal_quantile(tau)
    shape = 1.5 * math.exp(-x * x) / (2 * math.pi) / (2 * x * x + 1)
    reach = (normal_quantile(0.975) ** 2 * shape / n) ** (1 / 3)
    while not reach < tau < 1 - reach:
        reach /= 2
    return normal_quantile(tau + reach) - normal_quantile(tau - reach)
