"""The shapes that the other files pass around.

>>> data = Data([[1.0, 2.0, 3.0]], [[2.0, 4.0, 7.0]], None, 3)
>>> data.X[0][2], data.replace(w=[1.0, 1.0, 2.0]).w
(3.0, [1.0, 1.0, 2.0])
"""

from __future__ import annotations

import math
from collections import namedtuple

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any, ClassVar

    from typing_extensions import Self, dataclass_transform

    Vector = Sequence[float]
    Matrix = Sequence[Vector]
    Floats = list[list[float]]
    Score = Callable[[float], float]
else:  # Importing `typing` would take longer than importing all of purefit.
    Vector = Matrix = Floats = Score = list

    def dataclass_transform(**options: bool) -> object:
        return lambda record: record


#: The most by which rounding to a double changes a number, relatively.
ROUNDING = 2.0**-53
#: Numbers this close, relatively, are ties: a few operations on equal values part them so far.
TIE = 4 * ROUNDING


#: Its attributes read an item of any tuple, and several times as quickly as a property does.
PLACES = namedtuple("PLACES", ["_"] * 20, rename=True)  # type: ignore[misc]


@dataclass_transform(frozen_default=True)
class Record(tuple["Any", ...]):
    """A named tuple that costs no time to import: the annotations of a subclass are its fields."""

    fields: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls) -> None:
        cls.fields += tuple(cls.__annotations__)
        for place, name in enumerate(cls.fields):
            setattr(cls, name, getattr(PLACES, f"_{place}"))

    def __new__(cls, *values: object) -> Self:
        if len(values) != len(cls.fields):
            raise TypeError(f"a {cls.__name__} has the fields {cls.fields}: {len(values)} given")
        return tuple.__new__(cls, values)

    def __getnewargs__(self) -> tuple[object, ...]:
        return tuple(self)

    def replace(self, **changes: object) -> Self:
        values = list(map(changes.pop, self.fields, self))
        if changes:
            raise TypeError(f"a {type(self).__name__} has no field {min(changes)!r}")
        return tuple.__new__(type(self), values)


class Data(Record):
    """n rows: feature columns X, target columns Y, and their weights w (None: all 1)."""

    X: Matrix
    Y: Matrix
    w: Vector | None
    n: int

    def weights(self) -> Vector:
        return self.w or [1.0] * self.n

    def total(self) -> float:
        return self.n if self.w is None else math.fsum(self.w)


class DesignRows(Data):
    """Rows that are in the terms of a basis already: X has a column for each of its terms.

    The columns of `low`, where there are any, are what rounding took from those of X and then Y.
    """

    low: Matrix
