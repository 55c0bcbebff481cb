"""What differs between the SQL of SQLite and DuckDB, of PostgreSQL, and of MySQL.

In each expression, @ stands for a column, or for the argument.
"""

from __future__ import annotations

from ..numerics.core.records import Record
from ..tables.stand_ins import LIMITS
from .formulas import MEANINGS, MIDNIGHT
from .sql_dates import WRITTEN_AS_ISO, days, holds_number, is_iso

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


class Dialect(Record):
    engines: str  # In words.
    guard: str  # A condition that is true on these engines, and an error on others.
    name_mark: str
    name_key: Callable[[str], object]  # Names with one key are one column.
    literal: Callable[[str], str]  # Text, for a comparison with `exact` text.
    double: str  # A literal with an exponent, as a double.
    odds: str  # exp for a classifier. It raises no error, however far the score.
    rate: str  # exp for the log link. It raises no error for a result too small to hold.
    number: str  # A cell as a double.
    number_or_boolean: str
    is_number: str
    is_text: str
    text: str  # A cell as text.
    exact: str  # Text, such that only the same characters equal it.
    moment: str  # A date as the text that `formulas.in_full` makes of it.
    days: dict[str, str]  # For each kind of date or time that has a type: a cell's days.
    is_date: dict[str, str]
    date_types: dict[str, str]  # What such a cell may be, in words.
    guesses_numbers: bool  # Whether any text equals some number.
    takes_days: bool  # Whether a number may stand for a date.
    most_columns: int  # Of a SELECT.


def quoted(text: str, mark: str = "'") -> str:
    return mark + text.replace(mark, mark * 2) + mark


def escaped(text: str) -> str:
    """Only in PostgreSQL's E'…' does a backslash mean the same under every setting."""
    return "E" + quoted(text.replace("\\", "\\\\")) if "\\" in text else quoted(text)


def plain_or_bytes(text: str) -> str:
    """MySQL reads a backslash by its sql_mode, and what is not ASCII by the client's encoding."""
    is_plain = text.isascii() and text.isprintable() and "\\" not in text
    return quoted(text) if is_plain else f"X'{text.encode().hex()}'"


DAY = "(?!0000)[0-9]{4}-[0-9]{2}-[0-9]{2}"
CLOCK = "([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.][0-9]+)?)?"
#: ISO text of each kind, as a regular expression.
SHAPES = {
    "date": f"^{DAY}([T ]{CLOCK})?$",
    "zoned": f"^{DAY}[T ]{CLOCK}(Z|[+-][0-9]{{2}}(:[0-9]{{2}})?)$",
    "time": f"^{CLOCK}$",
}

SQLITE_AND_DUCKDB = Dialect(
    engines="SQLite or DuckDB",
    guard="typeof(0) <> ''",
    name_mark='"',
    name_key=lambda name: name.encode().lower(),
    literal=quoted,
    double="@",
    odds="exp(@)",
    rate="exp(@)",
    number="CAST(@ AS DOUBLE)",
    number_or_boolean="CAST(@ AS DOUBLE)",
    # SQLite would cast "" or "$5" to 0, and takes the name of an absent column for text.
    is_number="(typeof(@) NOT IN ('text', 'blob') OR @ = CAST(@ AS DOUBLE))",
    is_text=f"NOT ({holds_number('@')})",
    text="CAST(@ AS TEXT)",
    exact='@ COLLATE "binary"',
    moment="(replace(CAST(@ AS TEXT), 'T', ' ')"
    f" || substr('{MIDNIGHT}', length(CAST(@ AS TEXT)) + 1))",
    days={kind: days("@", kind) for kind in WRITTEN_AS_ISO},
    is_date={
        kind: f"CASE WHEN {holds_number('@')}\n"
        f"    THEN CAST(@ AS DOUBLE) > {low} AND CAST(@ AS DOUBLE) < {high}\n"
        f"    ELSE {is_iso('@', kind)} END"
        for kind, (low, high) in LIMITS.items()
    },
    date_types={kind: f"{MEANINGS[kind]}, or an ISO 8601 value" for kind in WRITTEN_AS_ISO},
    guesses_numbers=False,
    takes_days=True,
    most_columns=2000,
)

#: For each kind, PostgreSQL's type, and all those that it may be cast from.
TYPES = {
    "date": ("timestamp", "date,timestamp"),
    "zoned": ("timestamptz", "timestamptz"),
    "time": ("time", "time"),
}
IS_OF_TYPE = {
    kind: f"(pg_typeof(@) = ANY ('{{{types}}}'::regtype[]) AND @::text NOT LIKE '%infinity'\n"
    f"    OR @::text ~ '{SHAPES[kind]}')"
    for kind, (_, types) in TYPES.items()
}
POSTGRESQL = Dialect(
    engines="PostgreSQL 14 or later",
    guard="float8eq(0, 0)",
    name_mark='"',
    name_key=lambda name: name.encode()[:63],
    literal=escaped,
    double="@::float8",
    odds="exp(least(greatest(@, -700), 700))",
    rate="exp(greatest(@, -700))",
    number="@::float8",
    # A boolean has no cast to a double, and every branch must be valid for every type.
    number_or_boolean="CASE pg_typeof(@)::text WHEN 'boolean' THEN (@::text = 'true')::int\n"
    "    WHEN 'real' THEN @::text::real ELSE @::text::float8 END",
    is_number="@::text NOT IN ('NaN', 'Infinity', '-Infinity')",
    is_text="pg_typeof(@)::text ~ 'text|char'",
    text="@::text",
    exact='@ COLLATE "C"',
    moment=f"CASE WHEN {IS_OF_TYPE['date']}\n"
    "    THEN to_char(@::timestamp, 'YYYY-MM-DD HH24:MI:SS.US') || '000' END",
    days={
        **{
            kind: f"((1e6 * extract(epoch FROM @::{own}))::float8 / 864e8)"
            for kind, (own, _) in TYPES.items()
        },
        "duration": "CASE WHEN pg_typeof(@)::text = 'interval'\n"
        "    THEN (1e6 * extract(epoch FROM @::text::interval))::float8 / 864e8\n"
        "    ELSE @::text::float8 END",
    },
    is_date={**IS_OF_TYPE, "duration": "@::text !~* 'nan|infinity'"},
    date_types={
        "date": "a date or a timestamp",
        "zoned": "a timestamptz",
        "time": "a time",
        "duration": "an interval, or its days",
    },
    guesses_numbers=False,
    takes_days=False,
    most_columns=1600,
)

#: MySQL turns any text into a number or a date without an error, so its shape is checked first.
NUMBER = "^ *[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)? *$"
AS_TEXT = "CONVERT(@ USING utf8mb4)"
IS_NAIVE = f"{AS_TEXT} REGEXP '{SHAPES['date']}'"
MYSQL = Dialect(
    engines="MySQL 8.0.19 or later",
    guard="1 DIV 1",
    name_mark="`",
    name_key=str.lower,
    literal=plain_or_bytes,
    double="@",
    odds="exp(least(@, 700))",
    rate="exp(@)",
    number="CAST(@ AS DOUBLE)",
    number_or_boolean="CAST(@ AS DOUBLE)",
    is_number=f"{AS_TEXT} REGEXP '{NUMBER}'",
    is_text="charset(@) <> 'binary'",
    text=AS_TEXT,
    exact="CAST(@ AS BINARY)",
    moment=f"CASE WHEN {IS_NAIVE}\n    THEN concat(CAST(@ AS DATETIME(6)), '000') END",
    days={
        "date": "(timestampdiff(MICROSECOND, '1970-01-01', CAST(@ AS DATETIME(6))) / 864e8)",
        "zoned": "(nullif(unix_timestamp(@), 0) * 1000000 / 864e8)",
        "time": "(timestampdiff(MICROSECOND, '1970-01-01', timestamp('1970-01-01', @)) / 864e8)",
    },
    is_date={
        "date": f"{IS_NAIVE} AND CAST(@ AS DATETIME(6)) IS NOT NULL",
        "zoned": f"charset(@) = 'binary' AND {IS_NAIVE}",
        "time": f"{AS_TEXT} REGEXP '{SHAPES['time']}'",
    },
    date_types={"date": "a DATE or a DATETIME", "zoned": "a TIMESTAMP", "time": "a TIME"},
    guesses_numbers=True,
    takes_days=False,
    most_columns=1000,
)
