"""Arguments that name a column of X, as in `fit(table, "price")`, or a term such as "log(price)".

>>> given, terms = with_named_columns(Selected({"a": [1], "b": [2]}, "log(b)", "a^-2"), None)
>>> given.X, given.y, terms
({'a': [1]}, {'b': [2]}, {'y': 'log(b)', 'sample_weight': 'a^-2'})
"""

from __future__ import annotations

from ..reference.errors import DataError
from .cells import listed
from .containers import Labelled, open_table
from .frame import Selected
from .subsets import repeatable
from .terms import names_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

NO_SUMS = ". A term has no sums, and a quotient is written a*b^-1. Or add a column to the table"


def is_term_text(text: str) -> bool:
    return bool(set(text) & set("(*^`"))


def check_same_target(text: str, fitted: list[str] | None) -> None:
    """Refuse a y such as "price" for a model that was fitted to "log(price)"."""
    if not (fitted and len(fitted) == 1) or text.replace(" ", "") == fitted[0].replace(" ", ""):
        return
    try:
        new, old = (set(names_in(x) if is_term_text(x) else [x]) for x in (text, fitted[0]))
    except ValueError:  # A column's own name need not be a valid term.
        return
    if new & old:
        raise DataError(
            f"y is {text!r}, but the model was fitted to {fitted[0]!r}, and predicts that"
        )


def with_named_targets(given: Selected, known: list[str] | None) -> Selected:
    """The arguments with a dict of columns for y, if that is a list of the names of some in X."""
    X = repeatable(given.X)
    names = open_table(X, "X", known).names or []
    if not all(isinstance(name, str) and name in names for name in given.y):
        return given.replace(X=X)
    columns = columns_by_name(X, {}, known)
    y = {name: columns[name] for name in given.y}
    return given.replace(X={name: x for name, x in columns.items() if name not in y}, y=y)


def with_named_columns(given: Selected, known: list[str] | None) -> tuple[Selected, dict[str, str]]:
    """The arguments with a column in place of each name; and by argument, those that are terms.

    A term is left as a dict of its columns. X loses each column that is named, and those in a term
    for y, unless they are `known` as the features of a fitted model.
    """
    texts = {what: value for what, value in given.per_row().items() if isinstance(value, str)}
    texts.pop("X", None)
    columns = columns_by_name(given.X, texts, known)
    found: dict[str, Any] = {}
    terms, taken = {}, set[str]()
    for what, text in texts.items():
        is_term = text not in columns and is_term_text(text)
        names = names_in(text) if is_term else [text]
        for name in names:
            if name not in columns:
                hint = NO_SUMS if set(name) & set("+/") else ""
                raise DataError(f"{what} names {name!r}, but X has {listed(list(columns))}{hint}")
        if is_term:
            found[what], terms[what] = {name: columns[name] for name in names}, text
        else:
            found[what] = columns[text]
        taken.update(names if what == "y" or not is_term else ())
    X = {name: x for name, x in columns.items() if name not in taken or name in (known or ())}
    if not X:
        raise DataError(f"X has no column but {listed(list(columns))}, and so no feature")
    return given.replace(X=X, **found, names=texts), terms


def columns_by_name(X: Any, texts: dict[str, str], known: list[str] | None) -> dict[str, Any]:
    table = open_table(repeatable(X), "X", known)
    if table.names is None:
        what, text = next(iter(texts.items()))
        raise DataError(
            f"{what} is {text!r}, but the columns of X have no names: give the values themselves"
        )
    table.find(None)  # It refuses two columns of one name.
    places = range(table.width)
    columns = map(table.fetch, places) if isinstance(table, Labelled) else table.columns(places)
    return dict(zip(table.names, columns))
