"""`Record`, a named tuple that can be extended; and `Data`, the rows that a fit is given.

>>> data = Data(X=[[1.0, 2.0]], Y=[[2.0, 7.0]], w=None, n=2)
>>> data.replace(w=[1.0, 3.0])
Data(X=[[1.0, 2.0]], Y=[[2.0, 7.0]], w=[1.0, 3.0], n=2, offset=None)
"""

from __future__ import annotations

import math
from collections import namedtuple

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any, ClassVar

    from typing_extensions import Self, dataclass_transform

    Vector = Sequence[float]
    Matrix = Sequence[Vector]  # A sequence of columns, unless it is said to hold rows.
    Floats = list[list[float]]  # A matrix that may be changed.
else:  # Importing `typing` would take longer than importing all of purefit.
    Vector = Matrix = Floats = list

    def dataclass_transform(**options: bool) -> object:
        return lambda record: record


#: The most by which rounding to a double changes a number, relatively.
ROUNDING = 2.0**-53
#: Numbers this close, relatively, are ties: a few operations on equal values part them so far.
FEW_ULPS = 4 * ROUNDING
#: Weights are measured in a unit that keeps them near 1. Below this one they are as good as 0.
LEAST_WEIGHT_UNIT = 4.0**-500


@dataclass_transform(frozen_default=True)
class Record(tuple["Any", ...]):
    """A named tuple. The annotations of a subclass are its fields, and the last may have defaults.

    Unlike with `typing.NamedTuple`, a subclass can add fields, and `typing` is not imported.
    A record never changes, so the C backend may attach to it the C form of its fields.
    """

    fields: ClassVar[tuple[str, ...]] = ()
    defaults: ClassVar[tuple[object, ...]] = ()  # Of the last fields.

    def __init_subclass__(cls) -> None:
        own = tuple(cls.__annotations__)
        cls.fields += own
        cls.defaults += tuple(vars(cls)[name] for name in own if name in vars(cls))
        # The standard library makes the constructor, and an attribute for each field.
        named = namedtuple(cls.__name__, cls.fields, defaults=cls.defaults)  # type: ignore[misc]
        for name in ("__new__", *cls.fields):
            setattr(cls, name, vars(named)[name])

    def __getnewargs__(self) -> tuple[object, ...]:
        return tuple(self)

    def __repr__(self) -> str:
        shown = (f"{name}={value!r}" for name, value in zip(self.fields, self))
        return f"{type(self).__name__}({', '.join(shown)})"

    def as_dict(self) -> dict[str, Any]:
        return dict(zip(self.fields, self))

    def replace(self, **changes: object) -> Self:
        """A copy with other values in these fields."""
        values = list(map(changes.pop, self.fields, self))
        if changes:
            raise TypeError(f"a {type(self).__name__} has no field {min(changes)!r}")
        return tuple.__new__(type(self), values)


class Data(Record):
    """The rows of a fit, as columns of n numbers each."""

    X: Matrix  # The features.
    Y: Matrix  # The targets.
    w: Vector | None  # The weights. None stands for ones.
    n: int
    offset: Vector | None = None  # Added to the score of a generalised linear model: log exposure.

    def weights(self) -> Vector:
        return self.w or [1.0] * self.n

    def total_weight(self) -> float:
        return self.n if self.w is None else math.fsum(self.w)

    def without_targets(self) -> Self:
        return self.replace(Y=[], offset=None)


class DesignRows(Data):
    """Rows of the design matrix itself: X has a column for each term, the intercept included.

    The columns of `low`, where there are any, are what rounding took from those of X and then Y.
    """

    low: Matrix = ()
