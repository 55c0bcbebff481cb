"""Dates in SQL, as the days that `tables.dates` makes of them.

SQLite and DuckDB share no function of dates, but both give a date as ISO text. Its fields add up
to whole microseconds without rounding, so the one division gives the same bits as `predict` has.
"""

from __future__ import annotations

WRITTEN_AS_ISO = ("date", "zoned", "time")


def days(column: str, kind: str) -> str:
    """NULL for text of another form. A column of numbers holds the days themselves."""
    text = f"CAST({column} AS TEXT)"

    def number(digits: str) -> str:
        return f"CAST('0' || {digits} AS DOUBLE)"  # What is left out is 0.

    def field(start: int, length: int = 2) -> str:
        return number(f"substr({text}, {start}, {length})")

    hour = 1 if kind == "time" else 12  # Its place in the text.
    minutes = [f"60 * {field(hour)}", field(hour + 3)]
    seconds = f"substr({text}, {hour + 5})"  # With the colon before them, and the zone after.
    zone = f"ltrim({seconds}, ':.0123456789')"
    if kind == "time":
        is_iso = f"{text} LIKE '__:__%'"
    else:
        day = f"{field(9)} + CAST(length({text}) = 7 AS INTEGER)"  # A month is its first day.
        minutes.append(f"1440 * ({civil_days(field(1, 4), field(6), day)})")
        is_iso = f"{text} || substr('2000-01-01 00:00', length({text}) + 1)"
        is_iso += f"\n      LIKE '____-__-_____:__%' AND {text} LIKE '____-__%'"
    if kind == "zoned":
        seconds, figures = f"replace({seconds}, {zone}, '')", f"ltrim({zone}, ' +-ZUTC')"
        hours, rest = f"substr({figures}, 1, 2)", f"ltrim(substr({figures}, 3), ':')"
        sign = f"CASE WHEN {zone} LIKE '%-%' THEN 1 ELSE -1 END"
        minutes.append(f"{sign}\n        * (60 * {number(hours)}\n        + {number(rest)})")
    else:
        is_iso += f"\n      AND {zone} = ''"
    total, seconds = "\n      + ".join(minutes), number(f"substr({seconds}, 2)")
    return (
        f"CASE WHEN {is_iso}\n    THEN (6e7 * ({total})\n      + round(1e6 * {seconds})) / 864e8\n"
        f"    WHEN lower(typeof({column})) NOT IN ('text', 'varchar')\n"
        f"    THEN CAST({column} AS DOUBLE) END"
    )


def civil_days(year: str, month: str, day: str) -> str:
    """The days since 1970. Counted from March, a year has its leap day last."""
    years = f"({year}\n          + ({month} - 3) / 12)"
    parts = [
        f"floor(365.25e0 * floor{years})",
        f"- ceil(0.75e0 * floor({years} / 100))",  # Three centuries in four have no leap day.
        f"+ floor((153 * (({month} + 9) % 12) + 2) / 5e0)",  # Five months have 153 days.
        f"+ {day} - 719469",
    ]
    return "\n        ".join(parts)
