"""The sums of LOWESS for a group of nearby queries, in time linear in the rows and the queries.

On either side of a query, the tricube weight is the cube of a cubic in x. So a sum over rows is a
combination of their moments Σ wᵢ·tᵢʲ, where t is x less some origin, and those can be kept running
as the window moves. Two things keep digits from cancelling:

    left edge      left split      q      right split      right edge
        |<--------------|--------->|<----------|--------------->|

1. No row is ever subtracted. The window is cut in four parts, each from a split that is fixed for
   the group to an end that moves. Two parts grow as q rises, and two as it falls.
2. The origin of a part is near its moving end: it moves there whenever the part's weight has
   doubled. So rows near the edge, whose weights are tiny, are expanded about a point near the edge.

All the windows of a group are worked on together: a moment is a list with an entry for each.

>>> times_cubic([[1.0], [2.0], [4.0], [8.0], [16.0]], [(1.0, 0.0, 0.0, 1.0)])  # One row, at t = 2.
[[9.0], [18.0]]
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from itertools import accumulate

from ...reference.arithmetic import multiply
from ..core.records import Floats, Matrix, Record, Vector

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence


class Window(Record):
    """The rows from `start` to `stop` are nearer to the query q than h."""

    q: float
    h: float
    start: int
    stop: int


class WindowPart(Record):
    """The sums over one part of each window, with t measured from an origin of its own."""

    origins: list[float]
    moments: list[Floats]  # For each column, its weighted sums times 1, t, t² and so on.


def window_parts(
    x: Vector, columns: Matrix, windows: list[Window], splits: Vector, power: int
) -> list[WindowPart]:
    """The four parts of the windows: the sums of each column times (1 - d³)^power and 1, t and t².

    d is a row's distance from the query over h, and t is in units of the first window's h.
    The first column has the weights. x and the windows are sorted. `splits` has the left split and
    the right one, which lie on either side of every query, and within its window.
    """
    left, right = (bisect_left(x, split) for split in splits)
    middles, unit = [bisect_left(x, window.q) for window in windows], windows[0].h

    def part(rows: range, counts: list[int], side: int) -> WindowPart:
        """Each window's sums over its count of the rows. They lie left (side -1) or right of q."""
        order = slice(None, None, rows.step)  # That in which the part grows.
        growing = list(accumulate(counts[order], max, initial=0))[1:]
        x_of_rows, *of_rows = ([column[i] for i in rows] for column in [x, *columns])
        origins, moments = running_moments(
            x_of_rows, of_rows, growing, unit, 3 * power + 3, splits[0]
        )
        cubics = []
        for origin, (q, h, _, _) in zip(origins, windows[order]):
            # A row's d is d0 + s·t, and the cubic is 1 - (d0 + s·t)³.
            d0, s = side * (origin - q) / h, side * unit / h
            at_origin = (h - side * (origin - q)) / h * (1 + d0 + d0 * d0)  # 1 - d0³, in factors.
            cubics.append((at_origin, -3 * d0 * d0 * s, -3 * d0 * s * s, -s * s * s))
        for _ in range(power):
            moments = [times_cubic(m, cubics) for m in moments]
        return WindowPart(origins[order], [[each[order] for each in m] for m in moments])

    return [
        part(range(left - 1, -1, -1), [left - window.start for window in windows], -1),
        part(range(left, right), [middle - left for middle in middles], -1),
        part(range(right - 1, left - 1, -1), [right - middle for middle in middles], 1),
        part(range(right, len(x)), [window.stop - right for window in windows], 1),
    ]


def running_moments(
    x: Vector, columns: Matrix, counts: Sequence[int], unit: float, length: int, empty: float
) -> WindowPart:
    """For each of the rising counts: an origin, and each column's moments over that many rows.

    There are `length` moments. A count of 0 gets the origin `empty`.
    """
    totals = list(accumulate(columns[0], initial=0.0))
    weights, start = [totals[count] for count in counts], 0
    found = WindowPart([], [[[] for _ in range(length)] for _ in columns])
    while start < len(counts):
        stop = bisect_right(weights, 2 * weights[start])
        same_origin = counts[start:stop]
        origin = x[counts[start] - 1] if counts[start] > 0 else empty
        found.origins.extend([origin] * len(same_origin))
        t = [(x_i - origin) / unit for x_i in x[: same_origin[-1]]]
        for column, moments in zip(columns, found.moments):
            powers = accumulate([t] * (length - 1), multiply, initial=column[: len(t)])
            for terms, moment in zip(powers, moments):
                running = list(accumulate(terms, initial=0.0))
                moment += [running[count] for count in same_origin]
        start = stop
    return found


def times_cubic(m: Matrix, cubics: Matrix) -> Floats:
    """The moments after each weight is multiplied by a + b·t + c·t² + e·t³. Three fewer remain."""
    return [
        [
            a * m0 + b * m1 + c * m2 + e * m3
            for (a, b, c, e), m0, m1, m2, m3 in zip(cubics, *m[k : k + 4])
        ]
        for k in range(len(m) - 3)
    ]


def heaviest_origins(parts: Sequence[WindowPart]) -> list[float]:
    """For each window, the origin of the part that has the most weight."""
    weights = zip(*(part.moments[0][0] for part in parts))
    origins = zip(*(part.origins for part in parts))
    return [of_parts[w.index(max(w))] for w, of_parts in zip(weights, origins)]


def joined(parts: Sequence[WindowPart], column: int, origins: Vector, unit: float) -> Matrix:
    """For each window, a column's three sums over all of it, with t measured from its origin."""
    sums = [(0.0, 0.0, 0.0)] * len(origins)
    for part in parts:
        shifts = [(own - origin) / unit for own, origin in zip(part.origins, origins)]
        sums = [
            (s0 + m0, s1 + m1 + shift * m0, s2 + m2 + shift * (2 * m1 + shift * m0))
            for (s0, s1, s2), shift, m0, m1, m2 in zip(sums, shifts, *part.moments[column])
        ]
    return sums
