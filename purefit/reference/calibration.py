"""Calibration: x from a reading y, for a fit f that rises or falls throughout.

The estimate is the x with f(x) = y. Its interval holds each x whose prediction interval holds y
(Fieller, 1954). For a reading of weight w, its ends are where

    |y - f(x)| = t·√(s²/w + var f(x)).

Each of these is an equation in one unknown, and false position solves it.

>>> roots(lambda _, xs: [x * x - 9 for x in xs], [(0.0, -9.0, 5.0, 16.0)])
[3.0]
"""

from __future__ import annotations

from .arithmetic import EPSILON

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence

    from .arithmetic import Vector

    #: a, g(a), b and g(b), where g(a) and g(b) have different signs.
    Bracket = tuple[float, float, float, float]
    #: From the numbers of some equations, and an x for each, it gives each one's g(x).
    Equations = Callable[[Sequence[int], Vector], Vector]

#: The digits grow by 40% in each try. Only an equation that rounding has made rough takes so many.
MOST_TRIES = 100


def roots(g: Equations, brackets: Iterable[Bracket]) -> list[float]:
    """The x with g(x) = 0 in each bracket. All the equations are tried at once.

    A try is where the chord crosses 0. An end that stays has its g halved: the Illinois method.
    """
    ends = list(brackets)
    unsolved: Sequence[int] = range(len(ends))
    for _ in range(MOST_TRIES):
        unsolved = [i for i in unsolved if not is_closed(*ends[i])]
        if not unsolved:
            break
        tries = [
            b - (b - a) * (g_b / (g_b - g_a)) for a, g_a, b, g_b in (ends[i] for i in unsolved)
        ]
        for i, x, g_x in zip(unsolved, tries, g(unsolved, tries)):
            a, g_a, b, g_b = ends[i]
            ends[i] = (a, g_a / 2, x, g_x) if (g_x < 0) == (g_b < 0) else (b, g_b, x, g_x)
    return [b for _, _, b, _ in ends]


def is_closed(a: float, g_a: float, b: float, g_b: float) -> bool:
    return g_b == 0 or abs(b - a) <= 4 * EPSILON * abs(b)
