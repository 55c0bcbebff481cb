"""Checks that need the whole table: cells that can each be read, but should not be fitted."""

from __future__ import annotations

import math
import re
from array import array
from collections import Counter
from typing import NamedTuple

from .cells import FEW, NUMBER, TEXT, kind_of, loose, split_symbol, usual_kind
from .columns import Column
from .dataset import Dataset
from .messages import InputError, flag, quoted
from .plain import cells_of, survey

_TOTAL = re.compile(r"(grand |sub-?)?totals?\b.*|(sum|all|overall):?", re.IGNORECASE)
_AVERAGE = re.compile(r"(average|avg\.?|mean):?", re.IGNORECASE)
_NINES = re.compile(r"-9+(\.9+)?|9{2,}(\.9+)?")


class _Numbers(NamedTuple):
    values: array[float]
    least: float
    greatest: float
    sum: float


def check(data: Dataset, keep_totals: bool) -> None:
    numbers = {c: _Numbers(v, *survey(v)) for c, v in data.values.items() if c.kind == NUMBER}
    if numbers and not keep_totals:
        _check_totals(data, list(numbers.values()))
    _check_codes(data, {column: n for column, n in numbers.items() if not column.is_stated})
    for column in data.values:
        if column.kind == TEXT and not column.is_stated and (doubt := _doubt_of(data, column)):
            category, fault = doubt
            as_they_are = data.table.flag("--categorical", column.position)
            raise InputError(
                f"{data.place(column, column.categories[category])}: {quoted(category)} {fault}, "
                f"or take the cells as they are with {as_they_are}"
            )


def _check_totals(data: Dataset, columns: list[_Numbers]) -> None:
    """Refuse a row that adds up the others. At either end, a label makes less evidence enough."""
    first, last = data.ends
    ends = {data.rows - k: (last, -k) for k in (1, 2, 3) if k <= len(last.lines)} | {0: (first, 0)}
    # A total is half the sum of its column.
    halves = [n.values.index(n.greatest) for n in columns if _is_half(n.greatest, n.sum)]
    for row in [*ends, *halves]:
        sums = sum(_adds_up(n, row) for n in columns)
        is_total = sums >= (min(len(columns), 2) if row in (0, data.rows - 1) else 2)
        is_total &= row == data.rows - 1 or data.rows > 4
        if row in ends and data.rows > 2:
            batch, index = ends[row]
            for column, label in zip(batch.columns, batch.row(index)):
                if _TOTAL.fullmatch(label):
                    greatest = [abs(n.values[row]) == max(-n.least, n.greatest) for n in columns]
                    is_total |= bool(sums) or 2 * sum(greatest) > len(columns)
                elif _AVERAGE.fullmatch(label) and cells_of(column).count(label) == 1:
                    is_total |= 2 * sum(_is_mean(n, row) for n in columns) > len(columns)
        if is_total:
            line = data.line_of(row)
            raise InputError(
                f"line {line} looks like a row of totals. Leave it out with --skip {line}, "
                "or fit it as data with --keep-totals"
            )


def _is_half(value: float, total: float) -> bool:
    return value != 0 and math.isclose(2 * value, total, rel_tol=1e-6)  # allows for rounded cells


def _adds_up(column: _Numbers, row: int) -> bool:
    # Two terms prove nothing: 1, 2, 3 is no total. Nor is a value that other rows have too.
    values, value = column.values, column.values[row]
    is_half = _is_half(value, column.sum)
    return is_half and values.count(value) == 1 and len(values) - values.count(0.0) > 3


def _is_mean(column: _Numbers, row: int) -> bool:
    """Whether a value is the mean, to some digits, of the rows but itself or but a total too."""
    value, count = column.values[row], len(column.values)
    rest = column.sum - value
    means = (rest / (count - 1), rest / 2 / (count - 2))
    return any(math.isclose(round(mean, digits), value) for mean in means for digits in range(16))


def _check_codes(data: Dataset, numbers: dict[Column, _Numbers]) -> None:
    """Refuse a value such as -999 that stands for none."""
    codes = {
        column: end
        for column, found in numbers.items()
        for end in (found.least, found.greatest)
        if _is_code(end, found)
    }
    for column, code in codes.items():
        keep = data.table.flag("--numeric", *(other.position for other in codes))
        raise InputError(
            f"{data.place(column, code)}: {code:.15g} lies so far from the other values that it "
            f"looks like a code for a missing one. Leave such rows out with "
            f"{flag('--missing', f'{code:.15g}')} --drop-missing, or keep the value with {keep}"
        )


def _is_code(value: float, column: _Numbers) -> bool:
    """A code is all nines, or a round negative number that recurs, apart from every other value."""
    nines = _NINES.fullmatch(f"{value:.15g}")
    is_round = value == column.least < 0 and value.is_integer()
    if not (nines or is_round):
        return False
    others = set(column.values) - {value}
    if len(others) < 3 or (column.values.count(value) < 2 and not (nines and abs(value) > 99)):
        return False
    low, high = min(others), max(others)
    gap = max(low - value, value - high)
    # Among values that are never negative, -99 stands out however large they are.
    return gap > high - low or bool(nines and value <= -99 and low >= 0)


def _doubt_of(data: Dataset, column: Column) -> tuple[str, str] | None:
    """A cell that makes a column of text unlikely to hold categories, and what to do about it."""
    categories, formats = column.categories, data.table.options.date_format
    ignore = data.table.flag("--ignore", column.position)
    values = [cell for cell in categories if kind_of(cell, formats) != TEXT]
    if values and (kind := usual_kind(categories, formats)[0]) != TEXT:
        return values[0], f"is a {kind} in a column of text. Correct it"
    amounts = [cell for cell in categories if split_symbol(cell)[1]]
    # A row alone in its category is fitted exactly, and says nothing about the other columns.
    counts = Counter(data.values[column] if 2 * len(categories) > data.rows else ())
    lone = [category for category, code in categories.items() if counts[code] == 1]
    are_names = 2 * len(lone) > data.rows
    if 2 * len(amounts) > len(categories) and (are_names or len(amounts) > FEW):
        fault = "is one of many numbers whose units differ. Write them in one unit"
        return amounts[0], f"{fault}, leave the column out with {ignore}"
    if are_names:
        return lone[0], (
            "is unique, as most cells of the column are, so they look like names and not "
            f"categories. Leave the column out with {ignore}"
        )
    if all(other.name in other.categories for other in data.values):
        line = data.line_of(data.values[column].index(categories[column.name]))
        return column.name, f"repeats the header. Leave it out with --skip {line}, say --no-header"
    spellings: dict[str, str] = {}
    for category in categories:
        other = spellings.setdefault(loose(category), category)
        if other != category:
            return category, f"differs from {quoted(other)} only in how it is typed. Correct it"
    return None
