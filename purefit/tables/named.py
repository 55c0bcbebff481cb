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
        is_term = text not in columns and set(text) & set("(*^`")
        names = names_in(text) if is_term else [text]
        for name in names:
            if name not in columns:
                raise DataError(f"{what} names {name!r}, but X has {listed(list(columns))}")
        if is_term:
            found[what], terms[what] = {name: columns[name] for name in names}, text
        else:
            found[what] = columns[text]
        taken.update(names if what == "y" or not is_term else ())
    X = {name: x for name, x in columns.items() if name not in taken or name in (known or ())}
    if not X:
        raise DataError(f"X has no column but {listed(list(columns))}, and so no feature")
    return given.replace(X=X, **found, target=texts.get("y")), terms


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
