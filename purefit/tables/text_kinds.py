"""What text holds: nothing, numbers as people write them, dates, or categories.

This is the one policy for a column of text, whether it comes from a file or from Python.

>>> usual_kind(["$12", "$1,500"]), usual_kind(["1", "2", "3+"]), usual_kind(["2024-01-31"])
(('number', '$'), ('text', ''), ('date', ''))
>>> doubt_of_categories(["3.1*", "18.9", "7.25 (p)", "44.5+-2"], are_names=False)
('flagged', '3.1*')
"""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence

from .cells import narrow
from .date_formats import is_date
from .date_text import spells_date
from .number_text import SIGN, SPACERS, is_number

NUMBER, DATE, TEXT = "number", "date", "text"
FEW = 10  # so many different cells may be categories, whatever they look like
WITNESSES = 200  # so many different cells are asked for a column's kind
#: Why text may not be categories. See `doubt_of_categories`.
FLAGGED, STRAY, DATE_LIKE, MIXED_UNITS = "flagged", "stray", "date-like", "mixed units"

# Spellings are listed one by one because "Na" is sodium and "Nan" is a name.
_WORDS = "NA na N/A n/a <NA> NaN nan NAN NaT null Null NULL"
_SPREADSHEET_ERRORS = "#N/A #n/a #DIV/0! #VALUE! #REF! #NAME? #NUM! #NULL! #CALC! #SPILL!"
MISSING = frozenset(["", *_WORDS.split(), *_SPREADSHEET_ERRORS.split()])

CURRENCY = r"[A-Z]{0,2}[$\u00a2-\u00a5\u20a0-\u20c0]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD"
_AMOUNT = re.compile(
    rf"({SIGN})(?:({CURRENCY})\s?)?({SIGN}[.,]?\d(?:[\d.,{SPACERS}]*\d)?(?:[eE]{SIGN}\d+)?)"
    r"\s?(?!(?:st|nd|rd|th)\b)((?:[^\d\s.,:+()-][^\d\s]{0,11}(?:(?<=[mt])[23])?)?)"
)
# A bound, an error bar, a footnote's mark, or a letter such as p for provisional.
_ERROR_BAR = r"(?:±|\+ ?/? ?-) ?[.,]?\d[\d.,]*(?:[eE][-+]?\d+)?%?"
_FOOTNOTE = r"[*†‡§#!?ᵃᵇᶜᵈᵉ]+|\((?:[\d.,]+|[A-Za-z]{1,2})\)|\[\w{1,3}\]"
_FLAG = (
    rf"\A(?:[<>≤≥]=?|[~≈]|\*+) ?(?=[-+$]?[.,]?\d)|(?<=[\d%])(?: ?(?:{_ERROR_BAR}|{_FOOTNOTE}))+"
    r"|(?<=\d)(?: ?[abcefpruEPR]| [bepru]{2,3})\Z"
)
_LEVEL = re.compile(r"(?:[<>≤≥]=? ?)?\d{1,2}(?:\+| (?:or|and) \w+)?|[A-Z]")


def split_symbol(cell: str) -> tuple[str, str]:
    """The number and the symbol of $12, 45% or 12 kg. Other cells, such as 1st, have no symbol."""
    found = _AMOUNT.fullmatch(narrow(cell))
    if found and (found[2] or found[4]) and is_number(found[1] + found[3]):
        return found[1] + found[3], (found[2] or "") + found[4]
    return cell, ""


def without_flag(cell: str) -> str:
    """The number in 3.1*, 189+-13, 12 (p) or <5, with any symbol. Other cells stay as they are."""
    bare = re.sub(_FLAG, "", narrow(cell))
    return bare if bare != narrow(cell) and is_number(split_symbol(bare)[0]) else cell


def kind_of(cell: str, date_formats: Sequence[str] = ()) -> str:
    return NUMBER if is_number(cell) else DATE if is_date(cell, date_formats) else TEXT


def usual_kind(cells: Collection[str], date_formats: Sequence[str] = ()) -> tuple[str, str]:
    """The kind of a column that holds these different cells, and the symbol that they all share.

    One word among numbers is a slip, and so are a few among many. Otherwise, numbers and dates
    among words are categories like them, as in "0", "1-2", "many" or "1", "2", "3+".
    """
    kinds = Counter(kind_of(cell, date_formats) for cell in cells)
    words, values = kinds[TEXT], kinds[NUMBER] + kinds[DATE]
    if not values:
        symbols = {split_symbol(cell)[1] for cell in cells}
        if len(symbols) == 1 and "" not in symbols:
            return NUMBER, symbols.pop()
    are_levels = len(cells) <= 2 * FEW and all(map(_LEVEL.fullmatch, cells))
    is_lone_letter = words == 1 and any(map(str.isalpha, cells))  # It may stand for missing.
    if not values or words >= max(values, 2) or (are_levels and words and not is_lone_letter):
        return TEXT, ""
    return (NUMBER if kinds[NUMBER] >= kinds[DATE] else DATE), ""


def doubt_of_categories(
    categories: Sequence[str], are_names: bool, date_formats: Sequence[str] = ()
) -> tuple[str, str] | None:
    """Why these different cells are unlikely to be categories, and a cell that shows it.

    They may be numbers that are FLAGGED, values among which the words are STRAY, DATE_LIKE text, or
    amounts in MIXED_UNITS. `are_names` says that most are alone in their category.
    """
    if not re.search(r"\d", "".join(categories)):
        return None
    are_many = are_names or len(categories) > FEW
    if flagged := _flagged_numbers(categories, are_many):
        return FLAGGED, flagged[0]
    values = [cell for cell in categories if kind_of(cell, date_formats) != TEXT]
    if values and usual_kind(categories, date_formats)[0] != TEXT:
        return STRAY, values[0]
    dates = list(filter(spells_date, categories))
    if 2 * len(dates) > len(categories):
        return DATE_LIKE, dates[0]
    amounts = [cell for cell in categories if split_symbol(cell)[1]]
    if 2 * len(amounts) > len(categories) and (are_names or len(amounts) > FEW):
        return MIXED_UNITS, amounts[0]
    return None


def _flagged_numbers(categories: Sequence[str], are_many: bool) -> list[str]:
    """Those with a flag or an error bar, if the categories are most likely numbers.

    A few like "<5" and "2(a)" may well be the names of groups.
    """
    flagged = [cell for cell in categories if without_flag(cell) != cell]
    numbers = [c for c in categories if is_number(split_symbol(without_flag(c))[0])]
    are_measured = any(re.match(r"[-+]?\d+ ?[.,±+]", cell) for cell in flagged)
    return flagged if 2 * len(numbers) > len(categories) and (are_many or are_measured) else []


def normal(text: str) -> str:
    """One spelling for text that looks the same, however its accents and spaces are stored."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def loose(text: str) -> str:
    """One spelling for text that differs only in letter case, letter width or a last full stop."""
    return unicodedata.normalize("NFKC", normal(text)).casefold().removesuffix(".")
