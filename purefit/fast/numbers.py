"""The C twins of the loops in `purefit.reading.loops`."""

from __future__ import annotations

from array import array
from itertools import accumulate

from .library import ffi, lib

# With up to 19 digits, these powers of ten give neither an infinite nor a subnormal double.
MAX_POWER = 288


def _power_of_ten(power: int) -> tuple[int, int, int]:
    """The leading 128 bits of 10**power, as two halves, and the power of two that scales them."""
    guard = 128 + 4 * MAX_POWER  # 10 < 2**4, so even the smallest quotient has 128 bits
    scaled: int = 10**power << guard if power >= 0 else (1 << guard) // 10**-power
    excess = scaled.bit_length() - 128
    high, low = divmod(scaled >> excess, 1 << 64)
    return high, low, excess - guard


_POWERS = ffi.new("power_of_ten[]", [_power_of_ten(p) for p in range(-MAX_POWER, MAX_POWER + 1)])
_new = ffi.new_allocator(should_clear_after_alloc=False)


def split_columns(text: str, separator: str, width: int) -> list[str] | None:
    rows, data = text.count("\n"), text.encode()
    if not 0 < rows * width <= len(data):  # too short: allocate nothing for it
        return None
    cells, joined = _new("text_span[]", rows * width), _new("char[]", len(data))
    if not lib.find_cells(data, len(data), separator.encode(), width, cells, len(cells)):
        return None
    columns = []
    for start in range(0, len(cells), rows):
        column = cells[start : start + rows]
        size = lib.join_cells(data, len(data), column, len(column), joined, len(joined))
        columns.append(str(ffi.buffer(joined, size), "utf-8"))
    return columns


def _joined(words: list[str]) -> bytes:
    return "\0".join([*words, ""]).encode()


def parse_numbers(text: str, count: int, decimal: str, missing: list[str]) -> array[float] | None:
    data, gaps, values = text.encode(), _joined(missing), array("d", [0.0]) * count
    out, powers = ffi.from_buffer("double[]", values), (_POWERS, len(_POWERS))
    if lib.parse_numbers(
        data, len(data), decimal.encode(), gaps, len(gaps), *powers, out, len(out)
    ):
        return values
    return None


def look_up(text: str, count: int, keys: list[str], missing: list[str]) -> array[float] | None:
    data, words = text.encode(), _joined(keys + missing)
    slots, places = _new("hash_slot[]", 4 * len(keys + missing) + 61), array("d", [0.0]) * count
    out, table = ffi.from_buffer("double[]", places), (slots, len(slots))
    if lib.look_up(data, len(data), words, len(words), len(keys), *table, out, len(out)):
        return places
    return None


def join_rows(first: str, *others: str) -> str:
    columns = [column.encode() for column in (first, *others)]
    starts = ffi.new("size_t[]", [0, *accumulate(map(len, columns[:-1]))])
    data = b"".join(columns)
    lines = _new("char[]", len(data))
    if not lib.join_rows(data, len(data), starts, len(starts), lines, len(lines)):
        raise ValueError("the columns differ in length")
    return str(ffi.buffer(lines), "utf-8")


def survey(values: array[float]) -> tuple[float, float, float]:
    doubles = ffi.from_buffer("double[]", values)
    found = lib.survey(doubles, len(doubles))
    return found.least, found.greatest, found.sum
