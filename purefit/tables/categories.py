"""Columns of categories.

>>> column = Categorical([2, 0, 2], ["Oslo", "Rome", "Bern"], ordered=False)
>>> column.cells()
['Bern', 'Oslo', 'Bern']
>>> categories_of(column, occurring(column, "city"))
('Bern', 'Oslo')
"""

from __future__ import annotations

import sys

from ..reference.errors import DataError
from .cells import describe, is_absent, is_boolean, is_row, missing_value, number_in, numpy_kind

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container, Iterable, Sequence
    from typing import Any, Union

    Category = Union[str, int, float]

#: More than this are the names of the rows, or numbers with a fault in them.
MOST_CATEGORIES = 1000
NANOSECONDS = {
    "nanoseconds": 1,
    "microseconds": 10**3,
    "milliseconds": 10**6,
    "seconds": 10**9,
    "minutes": 60 * 10**9,
    "hours": 3600 * 10**9,
    "days": 86400 * 10**9,
    "weeks": 7 * 86400 * 10**9,
}


class Categorical:
    """A column whose row i holds `categories[codes[i]]`. The code -1 is a missing value.

    `codes` is a list or an array of whole numbers, which may be stored as floats. A model keeps
    the order of `categories` if `ordered` is true, and else sorts them.
    """

    def __init__(self, codes: Any, categories: Iterable[Any], ordered: bool = True) -> None:
        self.codes, self.categories, self.ordered = codes, list(categories), ordered

    def __len__(self) -> int:
        return len(self.codes)

    def cells(self) -> list[Any]:
        """The category of each row, or None."""
        values = {**dict(enumerate(self.categories)), -1: None}
        return list(map(values.get, as_list(self.codes)))

    def first_row(self, code: float) -> int:
        return as_list(self.codes).index(code)


class Text(Categorical):
    """A column of text, held the same way. Nobody has declared that it is one of categories."""

    def __init__(self, codes: Any, categories: Iterable[Any]) -> None:
        super().__init__(codes, categories, ordered=False)


def as_list(values: Any) -> list[Any]:
    return values.tolist() if hasattr(values, "tolist") else list(values)


def coded(cells: Sequence[Any], where: str) -> Text:
    """The cells as codes for their distinct values."""
    try:
        codes = {cell: float(code) for code, cell in enumerate(dict.fromkeys(cells))}
    except TypeError:
        row = next((i for i, x in enumerate(cells) if is_row(x) or not x.__hash__), 0)
        raise DataError(f"{where} is {describe(cells[row])}, not a category", row) from None
    return Text(list(map(codes.__getitem__, cells)), codes)


def distinct(codes: Any) -> list[Any]:
    if numpy_kind(codes) in "iu" and len(codes) and 0 <= codes.min() <= codes.max() < 1_000_000:
        counts = sys.modules["numpy"].bincount(codes.astype("intp", copy=False))
        return as_list(counts.nonzero()[0])
    return sorted(set(as_list(codes) if hasattr(codes, "dtype") else codes))


def occurring(column: Categorical, where: str) -> list[int]:
    """The codes that some row has, in order. A missing value is an error."""
    codes, count = distinct(column.codes), len(column.categories)
    for code in codes:
        if not (-1 <= code < count and code % 1 == 0):
            raise DataError(f"{where} has the code {code}, but {count} categories")
    missing = [k for k in codes if k < 0 or is_absent(column.categories[int(k)])]
    if missing:
        raise missing_value(f"{where} is missing", min(map(column.first_row, missing)))
    return list(map(int, codes))


def category(value: Any) -> Category:
    """A value as a model keeps it: a number, whole if it can be, or else text."""
    if type(value) is str:
        return value
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if numpy_kind(value) == "m" or hasattr(value, "total_seconds"):
        return plain_duration(str(value))
    if numpy_kind(value) == "M" or hasattr(value, "isoformat"):
        return shortest_date(str(value))
    if is_boolean(value) or numpy_kind(value) not in "-iuf" or not hasattr(value, "__float__"):
        return str(value)
    if abs(value) > sys.float_info.max:  # A saved model could not hold it as a number.
        return str(value)
    return (
        int(value) if value % 1 == 0 else float(str(value) if numpy_kind(value) == "f" else value)
    )


def shortest_date(text: str) -> str:
    """One spelling for a date in any container and to any precision. Other text stays as it is.

    >>> shortest_date("2024-01-31T00:00:00.000"), shortest_date("2024-01-31 09:30:00")
    ('2024-01-31', '2024-01-31T09:30')
    """
    import re

    found = re.fullmatch(r"(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d)(:\d\d)?(\.\d+)?", text)
    if not found:
        return text
    day, minutes, seconds, fraction = found.groups("")
    seconds += fraction.rstrip("0").rstrip(".")
    return f"{day}T{minutes}{seconds.removesuffix(':00')}".removesuffix("T00:00")


def plain_duration(text: str) -> str:
    """Python's spelling of a duration in any container and unit. Other text stays as it is.

    >>> plain_duration("36 hours"), plain_duration("1 days 12:00:00")
    ('1 day, 12:00:00', '1 day, 12:00:00')
    """
    import datetime
    import re

    clock = r"(\d\d):(\d\d):(\d\d)(?:\.(\d{1,9}))?"
    if found := re.fullmatch(rf"(-?\d{{1,19}}) ({'|'.join(NANOSECONDS)})", text):  # NumPy's.
        total = int(found[1]) * NANOSECONDS[found[2]]
    elif found := re.fullmatch(rf"(-?\d{{1,9}}) days \+?{clock}", text):  # pandas'.
        *counts, fraction = found.groups("")
        units = [NANOSECONDS[unit] for unit in ("days", "hours", "minutes", "seconds")]
        total = sum(int(n) * unit for n, unit in zip(counts, units)) + int(fraction.ljust(9, "0"))
    else:
        return text
    microseconds, nanoseconds = divmod(total, 1000)
    if abs(total) >= datetime.timedelta.max.days * NANOSECONDS["days"] or nanoseconds:
        return f"{total} nanoseconds"  # Python has no such duration.
    return str(datetime.timedelta(microseconds=microseconds))


def categories_of(column: Categorical, codes: Iterable[int]) -> tuple[Category, ...]:
    """The categories of these codes, in the declared order or else sorted."""
    found = dict.fromkeys(category(column.categories[code]) for code in codes)
    return tuple(found if column.ordered else sorted(found, key=lambda c: (type(c) is str, c)))


def place_among(categories: Sequence[Category], values: Iterable[Any]) -> list[int | None]:
    """The number of each value among the categories, or None.

    A file and a frame may spell a category differently, as "1.0" and 1, or "TRUE" and True. That
    counts as a match if no other category is spelt alike.
    """
    exact = {known: k for k, known in enumerate(categories)}
    wanted = [category(as_fitted(value, exact)) for value in values]
    if all(value in exact for value in wanted):
        return [exact[value] for value in wanted]
    alike: dict[Category, int | None] = {}
    for k, key in enumerate(map(spelling, categories)):
        alike[key] = None if key in alike else k
    return [exact.get(value, alike.get(spelling(value))) for value in wanted]


def as_fitted(value: Any, categories: Container[Category]) -> Any:
    """A lone period of pandas may stand for its start, as those in a column of periods do."""
    is_period = hasattr(value, "to_timestamp")
    return value.to_timestamp() if is_period and str(value) not in categories else value


def spelling(value: Category) -> Category:
    import unicodedata

    if not isinstance(value, str):
        return value
    text = " ".join(unicodedata.normalize("NFC", value).split())
    number = number_in(text)
    if number is not None:
        return (
            int(text) if text.isdecimal() else number
        )  # A long code has more digits than a float.
    return (
        text.title() if text.lower() in ("true", "false") else plain_duration(shortest_date(text))
    )
