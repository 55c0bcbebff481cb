"""A local fit whose weights differ by more than doubles can hold, by orthogonal rotations.

The rows are taken from the heaviest down. Each is reduced by the pivot rows so far, and rotated
into them (Givens rotations in Gentleman's form, which keeps a pivot's weight d apart from its
row). What is left of it becomes a new pivot, unless rounding in x could explain it. So a light
row decides exactly what the heavy ones left open, as it would in exact arithmetic. Weights are
held relative to the current row, and never underflow.

>>> from .local import prepare
>>> smoother = prepare(Data([[0.0, 0.2, 0.3, 0.1 + 0.2]], [[0.0, 2.0, 3.0, 3.2]], None, 4), 1)
>>> round(careful_fit(smoother, [0.05], [2.0], -1)[0], 9)
21.8
"""

from __future__ import annotations

import itertools
import math

from ..reference.arithmetic import dot
from .columns import count_below
from .kernels import kernel
from .records import TIE, Data, Floats, Record, Vector

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .local import Smoother

#: Pivots that outweigh a row by 1e60 are beyond its reach, even along a direction 1e-16 wide.
SETTLED = 1e60
#: So gaps and weights can be capped, well above that and well below overflow.
WIDEST_GAP, HEAVIEST = 300.0, 1e150


class Weighted:
    """A row of terms and targets, its weight, and how far rounding may have moved each term."""

    def __init__(self, row: list[float], errors: list[float], weight: float) -> None:
        self.row, self.errors, self.weight = row, errors, weight


class Triangle(Record):
    centre: int  # The heaviest row. The terms are in (x - its x) / unit, the targets in y - its y.
    columns: list[int]  # The term of each pivot.
    rows: Floats  # The terms and targets of each pivot: 1 in its column, 0 in earlier ones.
    depth: float  # The log-weight at which the pivots were settled, or -inf.


def polynomial_terms(m: int, degree: int) -> list[tuple[int, ...]]:
    choose = itertools.combinations_with_replacement
    return [term for power in range(degree + 1) for term in choose(range(m), power)]


@kernel
def rotate_rows(
    data: Data, degree: int, tau: Vector, unit: Vector, q: Vector, rows: range, left_out: int
) -> Triangle:
    points = {i: [column[i] for column in data.X] for i in rows if i != left_out}

    def log_weight(i: int, other: Vector) -> float:
        """Relative to a row at `other`, in a form that does not cancel when both are far."""
        gaps = (
            (x - o) / t * ((x - a) / t + (o - a) / t)
            for x, o, a, t in zip(points[i], other, q, tau)
        )
        return (0.0 if data.w is None else math.log(data.w[i])) - sum(gaps) / 2

    nearest = points[max(points, key=lambda i: log_weight(i, q))]
    logs = {i: log_weight(i, nearest) for i in points}
    order = sorted(points, key=lambda i: -logs[i])
    terms = polynomial_terms(len(q), degree)
    centre, p = order[0], len(terms)
    columns: list[int] = []
    pivots: list[Weighted] = []
    depth = -math.inf
    for before, i in zip([centre, *order], order):
        if all(abs(a - b) <= TIE * abs(a) for a, b in zip(points[i], points[before])):
            growth = 1.0 if data.w is None else data.w[before] / data.w[i]
        else:
            growth = math.exp(min(logs[before] - logs[i], WIDEST_GAP))
        for pivot in pivots:
            pivot.weight = min(pivot.weight * growth, HEAVIEST)
        if len(pivots) == p and all(pivot.weight > SETTLED for pivot in pivots):
            depth = log_weight(i, q)
            break

        z, e = terms_and_errors(terms, points[i], points[centre], unit)
        new = Weighted(z + [y[i] - y[centre] for y in data.Y], e, 1.0)
        for j, pivot in zip(columns, pivots):
            rotate(pivot, j, new)
        z, e, w = new.row, new.errors, new.weight
        beyond_rounding = [j for j in range(p) if w * z[j] * z[j] > w * e[j] * e[j]]
        if beyond_rounding:
            j = max(beyond_rounding, key=lambda j: abs(z[j]))
            row = [a / z[j] for a in z]
            errors = [(a + e[j] * abs(r)) / abs(z[j]) for a, r in zip(e, row)]
            columns.append(j)
            pivots.append(Weighted(row, errors, w * z[j] * z[j]))
    return Triangle(centre, columns, [pivot.row for pivot in pivots], depth)


def rotate(pivot: Weighted, j: int, new: Weighted) -> None:
    """Take the row z, of weight w, into the pivot r of weight d, whose rⱼ is 1. Both change:

    d′ = d + w·zⱼ²,    r′ = (d·r + w·zⱼ·z) / d′,    z′ = z - zⱼ·r,    w′ = w·d / d′.
    """
    r, z = pivot.row, new.row
    total = pivot.weight + new.weight * z[j] * z[j]
    keep, add = pivot.weight / total, new.weight * z[j] / total
    pivot.row = [keep * a + add * b for a, b in zip(r, z)]
    new.row = [b - z[j] * a for a, b in zip(r, z)]
    pivot.row[j], new.row[j], pivot.weight, new.weight = 1.0, 0.0, total, new.weight * keep
    # The errors follow the same formulas, in absolute values.
    own = [e + new.errors[j] * abs(a) for e, a in zip(new.errors, r)]
    new.errors = [e + abs(z[j]) * f for e, f in zip(own, pivot.errors)]
    pivot.errors = [keep * f + abs(add) * e for e, f in zip(own, pivot.errors)]


def terms_and_errors(
    terms: list[tuple[int, ...]], x: Vector, centre: Vector, unit: Vector
) -> tuple[list[float], list[float]]:
    """The terms at x, and how far rounding in x may have moved each."""
    u = [(a - c) / s for a, c, s in zip(x, centre, unit)]
    slack = [TIE * max(abs(a), abs(c)) / s for a, c, s in zip(x, centre, unit)]
    z, e = [1.0], [0.0]
    for j, *second in terms[1:]:
        other, other_slack = (u[second[0]], slack[second[0]]) if second else (1.0, 0.0)
        z.append(u[j] * other)
        e.append(slack[j] * (abs(other) + other_slack) + abs(u[j]) * other_slack)
    return z, e


def careful_fit(smoother: Smoother, tau: Vector, q: Vector, left_out: int) -> list[float]:
    """Each target's fitted value at q."""
    data, degree, x = smoother.data, smoother.degree, smoother.data.X[0]
    unit = [b - a or 1.0 for a, b in zip(smoother.low, smoother.high)]
    at, width = count_below(x, q[0]), 32
    while True:  # Try the rows nearby, and widen until all the others are too light to matter.
        rows = range(max(at - width, 0), min(at + width, data.n))
        done = rotate_rows(data, degree, tau, unit, q, rows, left_out)
        edges = [abs(x[i] - q[0]) / tau[0] for i in (rows.start - 1, rows.stop) if 0 <= i < data.n]
        if all(math.log(smoother.weights[1]) - u * u / 2 < done.depth for u in edges):
            break
        width *= 8
    terms = polynomial_terms(len(q), degree)
    p, place = len(terms), {term: k for k, term in enumerate(terms)}
    # A factor (x - centre) / unit is shift + scale·u, with u = (x - q) / tau.
    shift = [(a - x[done.centre]) / s for a, x, s in zip(q, data.X, unit)]
    scale = [t / s for t, s in zip(tau, unit)]

    def about_query(column: int) -> list[float]:
        """The polynomial that explains this column, as coefficients in (x - q) / tau."""
        b = [-float(j == column) for j in range(p)]
        for j, row in reversed(list(zip(done.columns, done.rows))):
            b[j] = row[column] - sum(row[k] * b[k] for k in done.columns if k != j)
        c = [0.0] * p
        for term, b_j in zip(terms, b):
            for picks in itertools.product((0, 1), repeat=len(term)):
                factors = (scale[j] if pick else shift[j] for j, pick in zip(term, picks))
                c[place[tuple(itertools.compress(term, picks))]] += b_j * math.prod(factors)
        return c

    null: Floats = []
    for j in sorted(set(range(p)) - set(done.columns)):
        vector = shortened(shortened(about_query(j), null), null)  # Twice is enough (Kahan).
        length = math.hypot(*vector[1:])
        null += [[a / length for a in vector]] if length else []
    return [y[done.centre] + shortened(about_query(t), null)[0] for t, y in enumerate(data.Y, p)]


def shortened(c: list[float], null: Floats) -> list[float]:
    """c with the least slopes that adding the orthonormal `null` vectors can give."""
    for vector in null:
        along = dot(c[1:], vector[1:])
        c = [a - along * v for a, v in zip(c, vector)]
    return c
