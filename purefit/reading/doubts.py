"""Checks that need the whole table: cells that can each be read, but should not be fitted."""

from __future__ import annotations

import math
import re
from collections import Counter

from ..options import option
from ..tables.text_kinds import (
    DATE_LIKE,
    FLAGGED,
    MIXED_UNITS,
    NUMBER,
    STRAY,
    TEXT,
    doubt_of_categories,
    loose,
    usual_kind,
)
from .columns import Column
from .converter import advice_on_flags
from .dataset import Dataset
from .loops import cells_of, survey
from .messages import InputError, quoted, skip

_TOTAL = re.compile(r"(grand |sub-?)?totals?\b.*|(sum|all|overall):?", re.IGNORECASE)
_AVERAGE = re.compile(r"(average|avg\.?|mean):?", re.IGNORECASE)
_ZERO_DECIMALS = re.compile(r"(?<=\d)[.,]0+$")
_NINES = re.compile(r"-9+(\.9+)?|9{2,}(\.9+)?")


class _Numbers:
    def __init__(self, column: Column) -> None:
        self.column, self.values = column, column.values
        self.least, self.greatest, self.sum = survey(column.values)

    def is_total(self, value: float) -> bool:
        """A total is half the sum of its column, and unique. 1, 2, 3 are too few to prove one."""
        is_half = math.isclose(2 * value, self.sum, rel_tol=1e-6)  # allows for rounded cells
        values = self.values
        return is_half and values.count(value) == 1 and sum(abs(x) > 0 for x in values) > 3

    def is_largest(self, value: float) -> bool:
        return abs(value) == max(-self.least, self.greatest)

    def is_mean(self, value: float) -> bool:
        """Whether a value is the rounded mean of the other rows, of which one may be a total."""
        rest, count = self.sum - value, len(self.values)
        means = (rest / (count - 1), rest / 2 / (count - 2))
        return any(math.isclose(round(mean, d), value) for mean in means for d in range(16))

    def is_code(self, value: float) -> bool:
        """A code for missing is all nines, or whole, negative and repeated; and it stands apart."""
        nines = _NINES.fullmatch(f"{value:.15g}")
        if not (nines or (value == self.least < 0 and value.is_integer())):
            return False
        others = {x for x in self.values if x != value and not math.isnan(x)}
        if len(others) < 3 or not (self.values.count(value) > 1 or (nines and abs(value) > 99)):
            return False
        low, high = min(others), max(others)
        # Among values that are never negative, -99 stands apart however large they are.
        return max(low - value, value - high) > high - low or bool(
            nines and value <= -99 <= 0 <= low
        )


def check(data: Dataset, keep_totals: bool) -> None:
    table = data.table
    if table.width == 1 and "|" in table.given[0] and not table.options.separator:
        raise InputError(f"the table has one column, unless you say {option('separator', '|')}")
    # A column with two roles is evidence only once.
    columns = {c.position: c for c in reversed(data.columns) if c.kind == NUMBER}
    numbers = [_Numbers(c) for c in data.columns if columns.get(c.position) is c]
    if numbers and data.rows > 2 and not keep_totals:
        _check_totals(data, numbers)
    _check_codes(data, [n for n in numbers if not n.column.is_stated])
    for column in data.columns:
        if column.kind != TEXT or column.is_stated:
            continue
        if doubt := (not column.is_label and _doubt_of(data, column)) or _respelt(column):
            category, fault = doubt
            as_they_are = data.table.option("categorical", column.position)
            raise InputError(
                f"{data.place(column, column.categories[category])}: {quoted(category)} {fault}, "
                f"or take the cells as they are with {as_they_are}"
            )


def _check_totals(data: Dataset, numbers: list[_Numbers]) -> None:
    """Refuse a row that adds up the others. At either end, less evidence is enough."""
    ends = {data.rows - 1: (data.ends[1], -1), 0: (data.ends[0], 0)}
    within = [
        n.values.index(n.greatest) for n in numbers if data.rows > 4 and n.is_total(n.greatest)
    ]
    for row in [*ends, *within]:
        totals = sum(n.is_total(n.values[row]) for n in numbers)
        is_total = totals >= 2 or (row in ends and totals == len(numbers))
        if row in ends:
            batch, index = ends[row]
            for position, (column, label) in enumerate(zip(batch.columns, batch.row(index))):
                if _TOTAL.fullmatch(label):
                    signs = _signs_of_total(data, numbers, row, position, label)
                    is_total |= totals > 0 or 2 * signs > len(numbers)
                elif _AVERAGE.fullmatch(label) and cells_of(column).count(label) == 1:
                    is_total |= 2 * sum(n.is_mean(n.values[row]) for n in numbers) > len(numbers)
        if is_total:
            line = data.line_of(row)
            raise InputError(
                f"line {line} looks like a row of totals. Leave it out with {skip(line)}, "
                f"or fit it as data with {option('keep_totals', True)}"
            )


def _signs_of_total(
    data: Dataset, numbers: list[_Numbers], row: int, position: int, label: str
) -> int:
    """In how many columns the first or the last row, which is labelled a total, looks like one.

    It must be the greatest. A label that recurs may be a category like any other, so then the row
    must also add up those between it and the next with that label.
    """
    first, last = data.ends
    batches = [first] if first is last else [first, last]
    labels = [cell.strip() for batch in batches for cell in cells_of(batch.columns[position])]
    inward = labels[1:] if row == 0 else labels[-2::-1]
    largest = [n.values for n in numbers if n.is_largest(n.values[row])]
    if label not in inward:
        return len(largest)
    count = inward.index(label)
    between = slice(1, 1 + count) if row == 0 else slice(row - count, row)
    return sum(count > 1 and math.isclose(x[row], sum(x[between]), rel_tol=1e-6) for x in largest)


def _check_codes(data: Dataset, numbers: list[_Numbers]) -> None:
    codes = {n.column: end for n in numbers for end in (n.least, n.greatest) if n.is_code(end)}
    for column, code in codes.items():
        keep = data.table.option("numeric", *(other.position for other in codes))
        way_out = data.converter.as_missing(f"{code:.15g}")
        raise InputError(
            f"{data.place(column, code)}: {code:.15g} lies so far from the other values that it "
            f"looks like a code for a missing one. {way_out[0].upper()}{way_out[1:]}, "
            f"or keep the value with {keep}"
        )


def _doubt_of(data: Dataset, column: Column) -> tuple[str, str] | None:
    """A cell that makes a column of text unlikely to hold categories, and what to do about it."""
    categories, formats = column.categories, data.table.options.date_format
    ignore = data.table.option("ignore", column.position)
    # A row alone in its category is fitted exactly, and says nothing about the other columns.
    counts = Counter(column.values if 2 * len(categories) > data.rows else ())
    lone = [category for category, code in categories.items() if counts[code] == 1]
    are_names = 2 * len(lone) > data.rows
    doubt, cell = doubt_of_categories(list(categories), are_names, formats) or ("", "")
    if doubt == FLAGGED:
        return cell, f"is not a number. {advice_on_flags(cell, column, data.table)}"
    if doubt == STRAY:
        return cell, f"is a {usual_kind(categories, formats)[0]} in a column of text. Correct it"
    if doubt == DATE_LIKE:
        return cell, (
            f"looks like a date. Say how to read it with {option('date_format')} and the codes of "
            f"strptime, write it like 2024-01-31, leave the column out with {ignore}"
        )
    if doubt == MIXED_UNITS:
        fault = "is one of many numbers whose units differ. Write them in one unit"
        return cell, f"{fault}, leave the column out with {ignore}"
    if are_names:
        return lone[0], (
            "is unique, as most cells of the column are, so they look like names and not "
            f"categories. Leave the column out with {ignore}"
        )
    if all(other.name in other.categories for other in data.columns):
        line = data.line_of(column.values.index(categories[column.name]))
        ways = f"Leave it out with {skip(line)}, say {option('header', False)}"
        return column.name, f"repeats the header. {ways}"
    return None


def _respelt(column: Column) -> tuple[str, str] | None:
    """A cell that may be an earlier one, typed in another way."""
    spellings: dict[str, str] = {}
    for category in column.categories:
        other = spellings.setdefault(loose(_ZERO_DECIMALS.sub("", category)), category)
        if other != category:
            return category, f"differs from {quoted(other)} only in how it is typed. Correct it"
    return None
