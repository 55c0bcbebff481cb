"""The fields of a saved model: written as lists, and read back with their types checked."""

from __future__ import annotations

import math
import sys
from array import array

from ..numerics.core.double_double import ldexp
from ..numerics.core.records import Data

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..numerics.core.records import Matrix, Vector

    Document = dict[str, Any]

FORMAT = 3
#: A fit divides its weights by a power of two, which brings the greatest near 1. Forgetting lets
#: them fall far below that.
LEAST_WEIGHT, GREATEST_WEIGHT = 1e-250, 1e50


def lists(columns: Matrix) -> list[list[float]]:
    return [list(column) for column in columns]


def nullable(values: Vector) -> list[float | None]:
    """The values, with None for each that JSON cannot hold."""
    return [x if math.isfinite(x) else None for x in values]


def doublings_of(weight_unit: float) -> int:
    """The field `weight_doublings`, which holds the unit of the weights as a power of two."""
    return round(math.log2(weight_unit))


def of_data(data: Data) -> Document:
    return {"X": lists(data.X), "Y": lists(data.Y), "w": None if data.w is None else list(data.w)}


class Fields:
    """Reads the fields of one object, raising ValueError for any that is missing or wrong."""

    def __init__(self, document: Any, name: str) -> None:
        self.document, self.name = document, name
        self.require("", isinstance(document, dict))

    def require(self, key: str, holds: object) -> None:
        if not holds:
            place = f"{self.name}.{key}" if key else self.name
            raise ValueError(f"the field {place} is missing or wrong")

    def get(self, key: str, *kinds: type) -> Any:
        self.require(key, key in self.document and type(self.document[key]) in kinds)
        return self.document[key]

    def has(self, key: str) -> bool:
        self.require(key, key in self.document)
        return self.document[key] is not None

    def part(self, key: str) -> Fields:
        return Fields(self.get(key, dict), f"{self.name}.{key}")

    def parts(self, key: str, length: int | None) -> list[Fields]:
        return [Fields(part, f"{self.name}.{key}") for part in self.items(key, length, dict)]

    def whole(self, key: str, least: int, most: int = 2**62) -> int:
        self.require(key, least <= self.get(key, int) <= most)
        return int(self.document[key])

    def number(self, key: str) -> float:
        return self.numbers(key, [self.get(key, int, float)], 1)[0]

    def each(self, key: str, values: Any, length: int | None, *kinds: type) -> list[Any]:
        self.require(key, type(values) is list and length in (None, len(values)))
        self.require(key, set(map(type, values)) <= set(kinds))
        return list(values)

    def items(self, key: str, length: int | None, *kinds: type) -> list[Any]:
        return self.each(key, self.get(key, list), length, *kinds)

    def numbers(self, key: str, values: Any, length: int | None) -> list[float]:
        values = self.each(key, values, length, int, float)
        self.require(key, all(abs(x) <= sys.float_info.max for x in values))
        return list(map(float, values))

    def vector(self, key: str, length: int | None) -> list[float]:
        return self.numbers(key, self.get(key, list), length)

    def positive(self, key: str, length: int) -> list[float]:
        values = self.vector(key, length)
        self.require(key, min(values, default=1) > 0)
        return values

    def not_negative(self, key: str, length: int | None) -> list[float]:
        values = self.vector(key, length)
        self.require(key, min(values, default=0) >= 0)
        return values

    def total_weight(self) -> float:
        self.require("weight", LEAST_WEIGHT <= self.number("weight") <= GREATEST_WEIGHT)
        return self.number("weight")

    def weight_unit(self) -> float:
        """The power of two by which the weights were divided, or the float nearest to it."""
        return min(ldexp(1.0, self.whole("weight_doublings", -1023, 1024)), sys.float_info.max)

    def with_gaps(self, key: str, length: int | None) -> list[float]:
        return self.gapped(key, self.get(key, list), length)

    def gapped(self, key: str, values: Any, length: int | None) -> list[float]:
        """Numbers, with NaN for each null."""
        values = self.each(key, values, length, float, int, type(None))
        known = iter(self.numbers(key, [x for x in values if x is not None], None))
        return [math.nan if x is None else next(known) for x in values]

    def matrix(self, key: str, count: int | None, length: int) -> list[list[float]]:
        return [self.numbers(key, row, length) for row in self.items(key, count, list)]

    def squarable(self, key: str, count: int, length: int) -> list[list[float]]:
        """A matrix in the scale of a basis, in which no square overflows."""
        rows = self.matrix(key, count, length)
        self.require(key, all(math.hypot(*row) < 1e154 for row in rows))
        return rows

    def indices(self, key: str, stop: int) -> list[int]:
        values = self.items(key, None, int)
        self.require(key, values == sorted(set(values)) and all(0 <= j < stop for j in values))
        return values

    def names(self, key: str, length: int | None) -> list[str] | None:
        return self.each(key, self.document[key], length, str) if self.has(key) else None

    def data(self, width: int, targets: int | None, n: int) -> Data:
        part = self.part("data")
        X, Y = part.matrix("X", width, n), part.matrix("Y", targets, n)
        part.require("Y", Y)
        w = compact(part.positive("w", n)) if part.has("w") else None
        part.require("w", w is None or LEAST_WEIGHT <= max(w) <= GREATEST_WEIGHT)
        return Data(list(map(compact, X)), list(map(compact, Y)), w, n)


def compact(column: list[float]) -> Vector:
    """The column in 8 bytes for each number, where a list takes 32."""
    return memoryview(array("d", column))
