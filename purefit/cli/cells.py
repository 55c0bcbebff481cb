"""What kind of thing a cell holds, judged by that cell alone."""

from __future__ import annotations

import re
import unicodedata

from .dates import looks_like_date
from .numbers import is_number

# Spellings are listed one by one because "Na" is sodium and "Nan" is a name.
MISSING = frozenset(
    ["", "NA", "na", "N/A", "n/a", "NaN", "nan", "NAN", "null", "Null", "NULL", "#N/A", "#n/a"]
)

_CURRENCY = r"(?:[A-Z]{0,2}[$\u00a2-\u00a5\u20a0-\u20c0]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD)"
_AMOUNT = re.compile(
    rf"[-+\u2212(']?{_CURRENCY}?\s?[-+\u2212(]?[.,]?\d[\d.,\s']*(?![\d.,\s']|(?:st|nd|rd|th)\b)"
    r"(?:[^\d\s]{1,12}[23]?)?"
)
_TOTAL = re.compile(r"(grand |sub-?)?totals?:?|(sum|average|mean):?", re.IGNORECASE)


def is_value(cell: str) -> bool:
    """Whether a cell is a number or a date in some notation, which a column's name seldom is."""
    return is_number(cell) or looks_like_date(cell)


def is_amount(cell: str) -> bool:
    """Whether a cell is a number with something attached: $12, 45%, (300) or 12 kg, but not 1st."""
    return bool(_AMOUNT.fullmatch(cell))


def is_total(cell: str) -> bool:
    """Whether a cell is the label of a row of totals."""
    return bool(_TOTAL.fullmatch(cell))


def normal(text: str) -> str:
    """One spelling for text that looks the same, however its accents and spaces are stored."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def caseless(text: str) -> str:
    return normal(text).casefold()
