"""A local fit whose weights differ by more than doubles can hold, by Givens rotations.

The rows are taken from the heaviest down. Each is reduced by the pivot rows so far, and rotated
into them, in Gentleman's form, which keeps a pivot's weight apart from its row. What is left of it
becomes a new pivot, unless rounding could explain it. So a light row decides exactly what the heavy
ones left open. Weights are relative to that of the current row, and never underflow.

If all the rows leave something open, more follow that are infinitely lighter, and say that each
slope is 0. That gives the least slopes, as ridge regression does when its penalty goes to 0.

>>> from ..core.records import Data
>>> from .polynomials import PRECISE
>>> points = Data([[0.0, 0.2, 0.3, 0.1 + 0.2]], [[0.0, 2.0, 3.0, 3.2]], None, 4)
>>> problem = Problem(points, [(0, 0), (0, 1)], [0.05], [0.3])
>>> round(rotated_fits(problem, [[2.0]], [-1], PRECISE)[0][0], 9)
21.8
"""

from __future__ import annotations

import math

from ...reference.arithmetic import dot
from ...reference.bands import kernel_variance
from ...reference.matrices import add_multiple
from ..core.kernels import kernel, watched
from ..core.records import Matrix, Vector
from .polynomials import Problem, Tolerances, rows_in_reach, terms_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    Rotation = tuple[float, float, float]

#: A term with a smaller square is taken for 0. As a pivot, it would make the errors overflow.
LEAST_SQUARE = 1e-200


class Row:
    """The terms of a row, the square of the error that rounding may have left in each, a weight."""

    def __init__(self, z: list[float], errors: list[float], weight: float = 1.0) -> None:
        self.z, self.errors, self.weight = z, errors, weight


class Triangle:
    """The triangular factor of the rows so far. A pivot is 1 in its column, 0 in earlier ones."""

    def __init__(self, limits: Tolerances) -> None:
        self.limits = limits
        self.pivots: dict[int, Row] = {}
        #: For each row: its rotations, and what it was divided by if it became a pivot, else 0.
        self.history: list[tuple[list[Rotation], float]] = []

    def scale_weights(self, log_factor: float) -> None:
        """Far above `dominant` a weight's size no longer matters, so it is kept from overflow."""
        factor = math.exp(min(log_factor, math.log(self.limits.heaviest)))
        for pivot in self.pivots.values():
            pivot.weight = min(pivot.weight * factor, self.limits.heaviest)

    def add(self, new: Row) -> None:
        rotations = [
            rotate(pivot, j, new, self.limits.precision) for j, pivot in self.pivots.items()
        ]
        z, errors, w = new.z, new.errors, new.weight
        beyond_rounding = [j for j in range(len(z)) if w * z[j] * z[j] > w * errors[j]]
        divisor = 0.0
        if beyond_rounding:
            j = max(beyond_rounding, key=lambda j: abs(z[j]))
            divisor, square = z[j], z[j] * z[j]
            r = [z_k / divisor for z_k in z]
            errors = [(e + errors[j] * r_k * r_k) / square for e, r_k in zip(errors, r)]
            self.pivots[j] = Row(r, errors, w * square)
        self.history.append((rotations, divisor))

    def spans(self, row: Row) -> bool:
        """Whether the terms of a row without weight are a combination of the pivots."""
        if len(self.pivots) == len(row.z):
            return True
        for j, pivot in self.pivots.items():
            rotate(pivot, j, row, self.limits.precision)
        return not any(z_j * z_j > error for z_j, error in zip(row.z, row.errors))

    def equivalent_kernel(self, z: Vector) -> list[float]:
        """The share of each row's y in the value at the terms z.

        z is a combination of the pivots, and its value the same combination of their y. Going back
        through the rotations hands those shares on to the rows that the pivots were made of.
        """
        shares, kernel = [], []
        for j, pivot in self.pivots.items():
            shares.append(z[j])
            z = add_multiple(z, -z[j], pivot.z)
        for rotations, divisor in reversed(self.history):
            own = shares.pop() / divisor if divisor else 0.0
            for k, (keep, add, part) in reversed(list(enumerate(rotations))):
                shares[k], own = keep * shares[k] - part * own, add * shares[k] + own
            kernel.append(own)
        return kernel[::-1]


def rotate(pivot: Row, j: int, new: Row, precision: float) -> Rotation:
    """Take the row z, of weight w, into the pivot r of weight d, whose rⱼ is 1. Both change:

    d′ = d + w·zⱼ²,    r′ = (d·r + w·zⱼ·z) / d′,    z′ = z - zⱼ·r,    w′ = w·d / d′.
    """
    r, z, part = pivot.z, new.z, new.z[j]
    total = pivot.weight + new.weight * part * part
    keep, add = pivot.weight / total, new.weight * part / total
    pivot.z, pivot.weight = [keep * r_k + add * z_k for r_k, z_k in zip(r, z)], total
    new.z, new.weight = add_multiple(z, -part, r), new.weight * keep
    pivot.z[j] = 1.0
    # The errors follow the same formulas. They are independent, so their squares add.
    of_z = [e + new.errors[j] * r_k * r_k for e, r_k in zip(new.errors, r)]
    of_r = [e + precision * precision * r_k * r_k for e, r_k in zip(pivot.errors, r)]
    new.errors = add_multiple(of_z, part * part, of_r)
    pivot.errors = [keep * keep * f + add * add * e for e, f in zip(of_z, of_r)]
    return keep, add, part


def data_row(problem: Problem, x: Vector, origin: Vector, limits: Tolerances) -> Row:
    """The terms at x, with the errors that come of rounding in x and in the origin."""
    u, e = [1.0], [0.0]
    for a, b, unit in zip(x, origin, problem.unit):
        u.append((a - b) / unit)
        e.append(limits.tie * max(abs(a), abs(b)) / unit + limits.precision * abs(u[-1]))
    errors = [e[j] * (abs(u[k]) + e[k]) + abs(u[j]) * e[k] for j, k in problem.terms]
    return Row([u[j] * u[k] for j, k in problem.terms], [e * e + LEAST_SQUARE for e in errors])


@kernel
def independent_terms(problem: Problem, limits: Tolerances) -> list[int]:
    """The numbers of as many terms as are independent in the points, rounding apart."""
    triangle, origin = Triangle(limits), [x[0] for x in problem.points.X]
    for x in zip(*problem.points.X):
        triangle.add(data_row(problem, x, origin, limits))
        triangle.history.clear()
        if len(triangle.pivots) == len(problem.terms):
            break
    return sorted(triangle.pivots)


@kernel
def rotated_fits(
    problem: Problem, queries: Matrix, left_out: Sequence[int], limits: Tolerances
) -> Matrix:
    """The table of fits. Query i does without the row `left_out[i]`, which is -1 for none."""
    cases = watched(list(zip(zip(*queries), left_out)))
    return [list(column) for column in zip(*[rotated_fit(problem, *c, limits) for c in cases])]


def rotated_fit(problem: Problem, q: Vector, left_out: int, limits: Tolerances) -> list[float]:
    points = problem.points
    span = rows_in_reach(problem, q, left_out, limits.reach + 4 * math.log(limits.dominant))
    while True:  # Widen the span, until all rows outside it are lighter than one that is dominated.
        triangle, rows, depth = rotate_rows(problem, q, [i for i in span if i != left_out], limits)
        needed = rows_in_reach(problem, q, left_out, limits.reach + 2 * depth)
        if span.start <= needed.start and needed.stop <= span.stop:
            break
        span = range(max(span.start - len(span), 0), min(span.stop + len(span), points.n))
    origin = [x[rows[0]] for x in points.X]
    if len(triangle.pivots) < len(problem.terms):
        add_zero_slopes(triangle, problem, q, origin)
    shares = triangle.equivalent_kernel(terms_at(q, origin, problem))[: len(rows)]
    values = [y[rows[0]] + dot(shares, [y[i] - y[rows[0]] for i in rows]) for y in points.Y]
    leverage = sum(l_i for i, l_i in zip(rows, shares) if [x[i] for x in points.X] == list(q))
    w = points.weights()
    return [*values, leverage, kernel_variance(shares, [w[i] for i in rows])]


def rotate_rows(
    problem: Problem, q: Vector, rows: list[int], limits: Tolerances
) -> tuple[Triangle, list[int], float]:
    """The triangle, and the rows in it from the heaviest down.

    It stops at a row that all the pivots dominate, if they fix the value at q. The last result is
    by how much the logarithm of that row's weight is below the heaviest's: infinite, if there was
    no such row.
    """
    X, w = {i: [x[i] for x in problem.points.X] for i in rows}, problem.points.weights()

    def log_weight(i: int, other: Vector) -> float:
        """Relative to a row at `other`, in a form that does not cancel when both are far from q."""
        each = zip(X[i], other, q, problem.tau)
        gaps = ((x - o) / t * ((x - a) / t + (o - a) / t) for x, o, a, t in each)
        return math.log(w[i]) - sum(gaps) / 2

    heavy = X[max(rows, key=lambda i: log_weight(i, q))]
    logs = {i: log_weight(i, heavy) for i in rows}
    rows, triangle = sorted(rows, key=lambda i: -logs[i]), Triangle(limits)
    too_few = 0  # So many pivots are known not to fix the value.
    for count, (before, i) in enumerate(zip([rows[0], *rows], rows)):
        tied = all(abs(a - b) <= limits.tie * abs(a) for a, b in zip(X[i], X[before]))
        triangle.scale_weights(math.log(w[before] / w[i]) if tied else logs[before] - logs[i])
        pivots = triangle.pivots.values()
        if len(pivots) > too_few and all(pivot.weight > limits.dominant for pivot in pivots):
            query = data_row(problem, q, X[rows[0]], limits)
            if triangle.spans(Row(query.z, query.errors, 0.0)):
                return triangle, rows[:count], logs[rows[0]] - logs[i]
            too_few = len(pivots)
        triangle.add(data_row(problem, X[i], X[rows[0]], limits))
    return triangle, rows, math.inf


def add_zero_slopes(triangle: Triangle, problem: Problem, q: Vector, origin: Vector) -> None:
    """A row for each coefficient but the constant, of the polynomial in v = (x - q) / tau.

    As u = shift + scale·v, the coefficient of vₖ is scaleₖ times the derivative in uₖ at the query,
    and that of vⱼ·vₖ is scaleⱼ·scaleₖ times that of uⱼ·uₖ. The scales go into the rows' weights.
    """
    terms, precision = problem.terms, triangle.limits.precision
    shift = [1.0, *((a - b) / unit for a, b, unit in zip(q, origin, problem.unit))]
    log_scale = [0.0, *(math.log(t) - math.log(u) for t, u in zip(problem.tau, problem.unit))]
    logs = {(j, k): 2 * (log_scale[j] + log_scale[k]) for j, k in terms[1:]}
    before = math.inf
    for j, k in sorted(logs, key=lambda term: -logs[term]):
        if j:
            z = [float(term == (j, k)) for term in terms]
        else:
            z = [(a == k) * shift[b] + (b == k) * shift[a] for a, b in terms]
        triangle.scale_weights(before - logs[j, k])
        triangle.add(Row(z, [precision * precision * z_k * z_k for z_k in z]))
        before = logs[j, k]
