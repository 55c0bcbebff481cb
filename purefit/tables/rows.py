"""Single rows, and the names that some of them carry.

>>> from collections import namedtuple
>>> fields = fields_of(namedtuple("Home", "age area")(1, 5))
>>> fields, go_by_name(fields, ["area", "age"]), go_by_name(fields, ["x", "z"])
(('age', 'area'), True, False)
"""

from __future__ import annotations

from .cells import is_row
from .libraries import recognise

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

NUMPY_RECORDS = ("void", "record")


def is_c_array(value: object) -> bool:
    """Whether this is an array of ctypes, which can be listed although it has no `__iter__`."""
    return hasattr(type(value), "_length_")


def is_sequence(row: object) -> bool:
    return is_row(row) or is_c_array(row) or bool(fields_of(row))


def is_named_row(row: Any) -> bool:
    """Whether this is a row that has nothing but its names to go by, as a dict is."""
    if recognise(row) == "pandas series":
        return len(row) > 0 and isinstance(row.index[0], str)
    return hasattr(type(row), "keys") and hasattr(type(row), "items")


def has_fields(kind: type) -> bool:
    """Whether this is a class of sequences with names: named tuples, database rows, records."""
    is_database_row = hasattr(kind, "keys") and not hasattr(kind, "items")
    return hasattr(kind, "_fields") or is_database_row or kind.__name__ in NUMPY_RECORDS


def fields_of(row: Any) -> tuple[str, ...]:
    """The names of such a sequence's cells. Anything else has none."""
    if not has_fields(type(row)):
        return ()
    if type(row).__name__ in NUMPY_RECORDS:
        return tuple(row.dtype.names or ())
    return tuple(row._fields if hasattr(row, "_fields") else row.keys())


def as_dict(row: Any) -> dict[Any, Any]:
    fields = fields_of(row)
    return dict(zip(fields, row) if fields else row.items())


def is_placeholder(name: str) -> bool:
    """A named tuple has one such as `_3`, where the real name is no identifier."""
    return name.startswith("_") and name[1:].isdigit()


def go_by_name(fields: Sequence[str], known: Sequence[str] | None) -> bool:
    """Whether to read a sequence by its names. `known` are the model's, or None at a fit."""
    if known is None:
        return 0 < len(fields) == len(set(fields)) and not any(map(is_placeholder, fields))
    in_order = len(fields) == len(known) and all(
        field == name or is_placeholder(field) for field, name in zip(fields, known)
    )
    return not (in_order or set(fields).isdisjoint(known))
