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

import math

from .hooks import kernel
from .records import TIE, Data, Floats, Record, Vector
from .tables import count_below, dot
from .terms import Terms

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .local import Smoother

#: Pivots that outweigh a row by 1e60 are beyond its reach, even along a direction 1e-16 wide.
SETTLED = 1e60
#: So gaps and weights can be capped, well above that and well below overflow.
WIDEST_GAP, HEAVIEST = 300.0, 1e150


class Triangle(Record):
    centre: int  # The heaviest row. The terms are in (x - its x) / unit, the targets in y - its y.
    columns: list[int]  # The term of each pivot.
    rows: Floats  # The terms and targets of each pivot: 1 in its column, 0 in earlier ones.
    depth: float  # The log-weight at which the pivots were settled, or -inf.


@kernel
def rotate_rows(
    data: Data, terms: Terms, tau: Vector, unit: Vector, q: Vector, rows: range, left_out: int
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
    centre, p = order[0], len(terms.products) + 1
    columns: list[int] = []
    pivots: Floats = []
    errors: Floats = []  # How far rounding in x may have moved each entry of a pivot.
    d: list[float] = []
    for before, i in zip([centre, *order], order):
        if not all(abs(a - b) <= TIE * abs(a) for a, b in zip(points[i], points[before])):
            growth = math.exp(min(logs[before] - logs[i], WIDEST_GAP))
        else:
            growth = 1.0 if data.w is None else data.w[before] / data.w[i]
        d = [min(weight * growth, HEAVIEST) for weight in d]
        if len(d) == p and min(d) > SETTLED:
            return Triangle(centre, columns, pivots, log_weight(i, q))

        z, e = terms_and_errors(terms, points[i], points[centre], unit)
        z, w = z + [y[i] - y[centre] for y in data.Y], 1.0
        for k, j in enumerate(columns):
            total = d[k] + w * z[j] * z[j]
            keep, add, part, slack = d[k] / total, w * z[j] / total, z[j], e[j]
            own = [a + slack * abs(r) for a, r in zip(e, pivots[k])]
            e = [a + abs(part) * b for a, b in zip(own, errors[k])]
            errors[k] = [keep * b + abs(add) * a for a, b in zip(own, errors[k])]
            z, old = [a - part * r for a, r in zip(z, pivots[k])], z
            pivots[k] = [keep * r + add * a for r, a in zip(pivots[k], old)]
            pivots[k][j], z[j], d[k], w = 1.0, 0.0, total, w * keep
        open_terms = [j for j in range(p) if j not in columns and w * z[j] ** 2 > w * e[j] ** 2]
        if open_terms:
            j = max(open_terms, key=lambda j: abs(z[j]))
            columns.append(j)
            pivots.append([a / z[j] for a in z])
            errors.append([(a + e[j] * abs(r)) / abs(z[j]) for a, r in zip(e, pivots[-1])])
            d.append(w * z[j] * z[j])
    return Triangle(centre, columns, pivots, -math.inf)


def terms_and_errors(
    terms: Terms, x: Vector, centre: Vector, unit: Vector
) -> tuple[list[float], list[float]]:
    """The terms at x, and how far rounding in x may have moved each."""
    u = [(a - c) / s for a, c, s in zip(x, centre, unit)]
    slack = [TIE * max(abs(a), abs(c)) / s for a, c, s in zip(x, centre, unit)]
    z, e = [1.0], [0.0]
    for j, *second in terms.products:
        other, other_slack = (u[second[0]], slack[second[0]]) if second else (1.0, 0.0)
        z.append(u[j] * other)
        e.append(slack[j] * (abs(other) + other_slack) + abs(u[j]) * other_slack)
    return z, e


def careful_fit(smoother: Smoother, tau: Vector, q: Vector, left_out: int) -> list[float]:
    """Each target's fitted value at q."""
    data, terms, x = smoother.data, smoother.terms, smoother.data.X[0]
    unit = [b - a or 1.0 for a, b in zip(smoother.low, smoother.high)]
    at, width = count_below(x, q[0]), 32
    while True:  # Try the rows nearby, and widen until all the others are too light to matter.
        rows = range(max(at - width, 0), min(at + width, data.n))
        done = rotate_rows(data, terms, tau, unit, q, rows, left_out)
        edges = [abs(x[i] - q[0]) / tau[0] for i in (rows.start - 1, rows.stop) if 0 <= i < data.n]
        if all(math.log(smoother.weights[1]) - u * u / 2 < done.depth for u in edges):
            break
        width *= 8
    centre, p = [column[done.centre] for column in data.X], len(terms.products) + 1
    u = [(a - c) / s for a, c, s in zip(q, centre, unit)]

    def about_query(column: int) -> list[float]:
        """The polynomial that explains this column, as coefficients in (x - q) / tau."""
        b = [-float(j == column) for j in range(p)]
        for j, row in reversed(list(zip(done.columns, done.rows))):
            b[j] = row[column] - sum(row[k] * b[k] for k in done.columns if k != j)
        c = b.copy()
        for j, k, count, gone in terms.lower:
            c[j] += count * math.prod(u[i] for i in gone) * b[k]
        return [
            c[0],
            *(a * math.prod(tau[i] / unit[i] for i in t) for a, t in zip(c[1:], terms.products)),
        ]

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
