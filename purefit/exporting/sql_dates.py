"""Dates in SQLite and DuckDB, as the days that `tables.dates` makes of them.

SQLite and DuckDB share no function of dates, but both give a date as ISO text. Its fields add up
to whole microseconds without rounding, so the one division gives the same bits as `predict` has.
"""

from __future__ import annotations

WRITTEN_AS_ISO = ("date", "zoned", "time")


def holds_number(column: str) -> str:
    """Whether a cell's type is none of text, bytes, dates and times, in either database."""
    others = "'text', 'varc', 'enum', 'blob', 'date', 'time'"
    return f"substr(lower(typeof({column})), 1, 4) NOT IN ({others})"


class DateParts:
    """The parts of a cell of ISO text, each as an expression that gives text."""

    def __init__(self, column: str, kind: str) -> None:
        self.text = text = f"CAST({column} AS TEXT)"
        self.year, self.month, self.day = self.at(1, 4), self.at(6), self.at(9)
        start = 1 if kind == "time" else 12
        self.hour, self.minute = self.at(start), self.at(start + 3)
        self.seconds = f"substr({text}, {start + 5})"  # With the colon before them.
        self.zone = f"ltrim({self.seconds}, ':.0123456789')"
        if kind == "zoned":
            self.seconds = f"replace({self.seconds}, {self.zone}, '')"
        if kind == "time":
            self.has_shape = matches(text, "##:##*")
        else:
            self.has_shape = matches(text, "####-##", "####-##-##", "####-##-##[T ]##:##*")

    def at(self, start: int, length: int = 2) -> str:
        return f"substr({self.text}, {start}, {length})"


def matches(text: str, *patterns: str) -> str:
    """Whether text fits one of these patterns of GLOB, in which # stands for a digit."""
    tests = (f"{text} GLOB '{pattern.replace('#', '[0-9]')}'" for pattern in patterns)
    return "(" + "\n        OR ".join(tests) + ")"


def is_iso(column: str, kind: str) -> str:
    """Whether a cell spells a moment that exists. It casts nothing, so that it cannot fail."""
    part = DateParts(column, kind)
    tests = [
        part.has_shape,
        f"{part.hour} < '24' AND {part.minute} < '60'",
        matches(part.seconds, "", ":[0-5]#", ":[0-5]#.#*"),
        f"ltrim(substr({part.seconds}, 5), '0123456789') = ''",
    ]
    if kind == "zoned":
        offsets = ["[+-][01]#", "[+-][01]#[0-5]#", "[+-][01]#:[0-5]#"]
        tests.append(matches(f"ltrim({part.zone})", "Z", "UTC", *offsets))
    else:
        tests.append(f"{part.zone} = ''")
    if kind != "time":
        leap_years = [
            "##[02468][48]",
            "##[2468]0",
            "##[13579][26]",
            "[02468][048]00",
            "[13579][26]00",
        ]
        tests += [
            f"{part.year} > '0000' AND {part.month} BETWEEN '01' AND '12'",
            f"{part.day} <> '00' AND {part.day} <= '31'",
            f"{part.at(6, 5)} NOT IN ('02-30', '02-31', '04-31', '06-31', '09-31', '11-31')",
            f"({part.at(6, 5)} <> '02-29' OR {matches(part.year, *leap_years)})",
        ]
    return "\n      AND ".join(tests)


def days(column: str, kind: str) -> str:
    """The days in a cell that `is_iso`. A column of numbers holds the days themselves."""
    part = DateParts(column, kind)

    def number(digits: str) -> str:
        return f"CAST('0' || {digits} AS DOUBLE)"  # What is left out is 0.

    minutes = [f"60 * {number(part.hour)}", number(part.minute)]
    if kind != "time":
        # A month is its first day.
        day = f"{number(part.day)} + CAST(length({part.text}) = 7 AS INTEGER)"
        minutes.append(f"1440 * ({civil_days(number(part.year), number(part.month), day)})")
    if kind == "zoned":
        figures = f"ltrim({part.zone}, ' +-ZUTC')"
        hours, rest = f"substr({figures}, 1, 2)", f"ltrim(substr({figures}, 3), ':')"
        sign = f"CASE WHEN {part.zone} LIKE '%-%' THEN 1 ELSE -1 END"
        minutes.append(f"{sign}\n        * (60 * {number(hours)}\n        + {number(rest)})")
    total, seconds = "\n      + ".join(minutes), number(f"substr({part.seconds}, 2)")
    return (
        f"CASE WHEN {holds_number(column)}\n    THEN CAST({column} AS DOUBLE)\n"
        f"    WHEN {part.has_shape}\n"
        f"    THEN (6e7 * ({total})\n      + round(1e6 * {seconds})) / 864e8 END"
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
