"""The shapes that the other files pass around.

>>> data = Data([[1.0, 2.0, 3.0]], [[2.0, 4.0, 7.0]], None, 3)
>>> data.X[0][2], data.replace(w=[1.0, 1.0, 2.0]).w
(3.0, [1.0, 1.0, 2.0])
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import ClassVar

    from typing_extensions import Self, dataclass_transform

    Vector = Sequence[float]
    Matrix = Sequence[Vector]
    Floats = list[list[float]]
    Ints = list[list[int]]
    Score = Callable[[float], float]
else:  # Importing `typing` would take longer than importing all of purefit.
    Vector = Matrix = Floats = Ints = Score = list

    def dataclass_transform() -> object:
        return lambda record: record


#: The most by which rounding to a double changes a number, relatively.
ROUNDING = 2.0**-53
#: Numbers this close, relatively, are ties: a few operations on equal values part them so far.
TIE = 4 * ROUNDING


@dataclass_transform()
class Record:
    """A named tuple in all but name: the annotations of a subclass list its fields."""

    fields: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls) -> None:
        cls.fields += tuple(cls.__annotations__)

    def __init__(self, *values: object) -> None:
        self.__dict__ = dict(zip(self.fields, values))

    def replace(self, **changes: object) -> Self:
        return type(self)(*[changes.get(name, self.__dict__[name]) for name in self.fields])


class Data(Record):
    """n rows: feature columns X, target columns Y, and positive weights w (None: all 1)."""

    X: Matrix
    Y: Matrix
    w: Vector | None
    n: int
