"""Source text, for places where purefit itself cannot go.

prediction.py             what a fitted model computes, whatever the language
formulas.py               that as arithmetic, which the languages write alike
identifiers.py            the user's names, as names in Python and C
compensated.py            the same in double-double, for terms that cancel
python.py, c.py, sql.py   how each reads a feature, and what it puts around the arithmetic
sql_dialects.py           what differs between the databases
sql_dates.py              dates as days, in SQLite and DuckDB
textbook.py               functions of `purefit.reference` as one file: `purefit source`
"""

from __future__ import annotations

import re

from .c import C
from .prediction import Prediction, prediction_of
from .python import Python
from .sql import SQL, MySQL, PostgreSQL

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..models.base import Model
    from .formulas import Language

LANGUAGES: dict[str, type[Language]] = {
    "python": Python,
    "c": C,
    "sql": SQL,
    "postgresql": PostgreSQL,
    "mysql": MySQL,
}


def export(model: Model, language: str, name: str = "predict") -> str:
    """The prediction of a fitted model, as source text.

    The language is "python", "c", "postgresql", "mysql", or "sql" for SQLite and DuckDB.
    `name` is that of the function. In SQL it begins the name of each output, if there are several.

    >>> from purefit import LinearRegression
    >>> line = LinearRegression().fit({"volts": [1, 2, 3]}, [3, 5, 7])
    >>> exec(export(line, "python"), module := {})
    >>> module["predict"](volts=10)
    21.0
    """
    return written(prediction_of(model), language, name)


def written(prediction: Prediction, language: str, name: str) -> str:
    if not isinstance(language, str) or language not in LANGUAGES:
        raise ValueError(f"the language must be one of {', '.join(LANGUAGES)}, not {language!r}")
    if not isinstance(name, str) or not re.fullmatch("[A-Za-z][A-Za-z0-9_]*", name):
        raise ValueError(f"the name must be a letter and then letters, digits or _, not {name!r}")
    if name in LANGUAGES[language].reserved:
        raise ValueError(f"the name {name!r} has a meaning in {language} already: choose another")
    return LANGUAGES[language](prediction).source(name)
