"""The C twin of `purefit.cli.plain.parse_numbers`."""

from __future__ import annotations

from array import array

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


def parse_numbers(text: str, separator: str, decimal: str, width: int) -> list[array[float]] | None:
    rows = text.count("\n")
    if not text.isascii() or 2 * rows * width > len(text):  # too short: allocate nothing for it
        return None
    values = array("d", [0.0]) * (rows * width)
    marks = separator.encode(), decimal.encode()
    columns = ffi.from_buffer("double[]", values)
    if not lib.parse_numbers(
        text.encode(), len(text), *marks, width, rows, _POWERS, MAX_POWER, columns
    ):
        return None
    return [values[start : start + rows] for start in range(0, len(values), rows)]
