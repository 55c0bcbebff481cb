"""Single cells of a table: what they hold, and how an error speaks of them."""

from __future__ import annotations

import math

from ..options import option
from ..reference.errors import DataError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

TEXT = (str, bytes, bytearray)
#: From the full-width forms of ASCII, and of the yen and won signs, to the usual ones.
NARROW = {code + 0xFEE0: code for code in range(0x21, 0x7F)} | {0xFFE5: 0xA5, 0xFFE6: 0x20A9}


def is_missing(cell: object) -> bool:
    """None, or pandas' NA or NaT."""
    return cell is None or type(cell).__name__ in ("NAType", "NaTType")


def is_absent(cell: object) -> bool:
    """Missing, or NaN."""
    return is_missing(cell) or (not is_row(cell) and bool(cell != cell))


def is_gap(cell: object) -> bool:
    """Missing, NaN, or text that is blank."""
    return not cell.strip() if isinstance(cell, TEXT) else is_absent(cell)


def numpy_kind(cell: object) -> str:
    """The letter for the kind of a NumPy scalar, or "-" for anything else."""
    return getattr(getattr(cell, "dtype", None), "kind", "-")


def is_boolean(cell: object) -> bool:
    return isinstance(cell, bool) or numpy_kind(cell) == "b"


def is_date(cell: object) -> bool:
    """A date, a time, a duration, or a period of pandas."""
    methods = ("isoformat", "total_seconds", "to_timestamp")
    return any(hasattr(cell, name) for name in methods) or numpy_kind(cell) in "mM"


def is_row(value: object) -> bool:
    unordered = isinstance(value, (*TEXT, dict, set, frozenset))
    return hasattr(value, "__iter__") and not unordered and getattr(value, "ndim", 1) > 0


def narrow(text: str) -> str:
    """The text with its full-width digits, letters and marks in their usual width."""
    return text if text.isascii() else text.translate(NARROW)


def number_in(text: str) -> float | None:
    """The finite number that the text spells, if any. "Nan" is a name, and "1_2" a label."""
    try:
        number = float(narrow(text))
    except ValueError:
        return None
    return number if math.isfinite(number) and "_" not in text else None


def describe(value: object) -> str:
    text = repr(value)
    return f"the {type(value).__name__} {text if len(text) <= 40 else text[:37] + '...'}"


def listed(values: Sequence[object]) -> str:
    return ", ".join(map(repr, values[:10])) + ", ..." * (len(values) > 10)


def missing_value(problem: str, row: int) -> DataError:
    """The error for a cell without a value, with the way out."""
    return DataError(f"{problem}. To leave out such rows, say {option('missing', 'drop')}", row)


def not_a_number(cell: object, where: str, row: int) -> Exception:
    if is_missing(cell):
        return missing_value(f"{where} is missing ({cell})", row)
    if is_date(cell):
        return DataError(f"{where} is a date or time ({cell}), where a number is due", row)
    if isinstance(cell, int):
        return DataError(f"{where} is too large for floating point", row)
    if isinstance(cell, (*TEXT, complex)) or is_row(cell) or numpy_kind(cell) == "c":
        return DataError(f"{where} is {describe(cell)}, not a real number", row)
    # scikit-learn's checks look for these words.
    hint = "each cell of this argument must be neither a string nor an object, but a number"
    return TypeError(f"row {row}: {where} is {describe(cell)}: {hint}")
