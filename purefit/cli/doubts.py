"""Checks that need the whole table: cells that can each be read, but should not be fitted."""

from __future__ import annotations

import math
from array import array
from collections import Counter

from .cells import caseless, is_amount, is_total
from .columns import NUMBER, TEXT, Column
from .dataset import Dataset
from .messages import InputError, quoted


def check_categories(data: Dataset, column: Column) -> None:
    """Refuse a column of text that is unlikely to hold categories, unless the user says so."""
    if column.kind != TEXT or column.is_stated:
        return
    argument = data.table.argument(column.position)
    doubt = _amounts(column) or _unique_names(data, column, argument) or _two_spellings(column)
    if doubt:
        category, fault = doubt
        raise InputError(
            f"line {data.first_line_with(column, category)}, "
            f"{data.table.describe(column.position)}: {quoted(category)} {fault}, "
            f"or take the cells as they are with --categorical {argument}"
        )


def _amounts(column: Column) -> tuple[str, str] | None:
    amounts = list(filter(is_amount, column.categories))
    if 2 * len(amounts) <= len(column.categories):
        return None
    return amounts[0], "is a number with a unit or symbol. Write the column as bare numbers"


def _unique_names(data: Dataset, column: Column, argument: str) -> tuple[str, str] | None:
    """A row alone in its category is fitted exactly, and says nothing about the other columns."""
    counts = Counter(data.values[column])
    lone = [category for category, code in column.categories.items() if counts[code] == 1]
    if 2 * len(lone) <= data.rows:
        return None
    return lone[0], (
        "is unique, as most cells of the column are, so they look like names and not categories. "
        f"Leave the column out with --ignore {argument}"
    )


def _two_spellings(column: Column) -> tuple[str, str] | None:
    spellings: dict[str, str] = {}
    for category in column.categories:
        other = spellings.setdefault(caseless(category), category)
        if other != category:
            return category, f"differs from {quoted(other)} only in letter case. Correct it"
    return None


def check_totals(data: Dataset) -> None:
    """Refuse a last row that is labelled as a total, or that adds up every column of numbers."""
    cells = data.last_row.cells if data.last_row else []
    numbers = [values for column, values in data.values.items() if column.kind == NUMBER]
    if any(map(is_total, cells)) or (numbers and all(map(_ends_in_sum, numbers))):
        line = data.line_of(data.rows - 1)
        raise InputError(
            f"line {line} looks like a row of totals. Leave it out with --skip {line}, "
            "or fit it as data with --keep-totals"
        )


def _ends_in_sum(values: array[float]) -> bool:
    # Two terms prove nothing: 1, 2, 3 is no total. The tolerance allows for rounded cells.
    adds_up = math.isclose(sum(values) - values[-1], values[-1], rel_tol=1e-6)
    return adds_up and len(values) - values.count(0.0) > 3
