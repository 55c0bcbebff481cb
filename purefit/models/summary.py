"""A summary, and how it is shown: as text within 80 columns, as HTML, or as plain data."""

from __future__ import annotations

import math
import unicodedata

from ..numerics.records import Record
from ..tables.parameters import number

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

WIDTH = 80
#: How the figures of a section are labelled. Others go by their own names.
LABELS = {
    "n_rows": "rows",
    "df_residual": "residual df",
    "df_model": "model df",
    "effective_df": "effective df",
    "r_squared": "R-squared",
    "adjusted_r_squared": "adj. R-squared",
    "residual_sd": "residual sd",
    "f_statistic": "F",
    "f_p_value": "p(F)",
    "log_likelihood": "log-likelihood",
    "aic": "AIC",
    "bic": "BIC",
    "n_iter": "steps",
    "learning_rate": "learning rate",
}


class Section(Record):
    """The part of a summary about one target, or one class."""

    title: str
    columns: dict[str, list[Any]]  # Each with an entry for each term.
    figures: dict[str, Any]


class Summary:
    """What is known of a fit. Print it for a table.

    Lists have an entry for each of `names`, the intercept first. What is not valid for the model
    is None, and what the data cannot tell is NaN. With several targets, or more than two classes,
    each attribute is a list with an entry for each.
    """

    coefficients: Any
    std_errors: Any
    statistics: Any  # t or z.
    p_values: Any
    conf_int: Any
    n_rows: Any
    df_model: Any
    df_residual: Any
    effective_df: Any
    r_squared: Any
    adjusted_r_squared: Any
    residual_sd: Any
    f_statistic: Any
    f_p_value: Any
    log_likelihood: Any
    aic: Any
    bic: Any

    def __init__(
        self, title: str, names: list[str], sections: list[Section], level: float, statistic: str
    ) -> None:
        self.title, self.names, self.level = title, names, level
        self._sections, self._statistic = sections, statistic
        self.__dict__.update(dict.fromkeys(Summary.__annotations__), **self._values())

    def _values(self) -> dict[str, Any]:
        each = [{**section.columns, **section.figures} for section in self._sections]
        return each[0] if len(each) == 1 else {key: [one[key] for one in each] for key in each[0]}

    def as_dict(self) -> dict[str, Any]:
        """The statistics as strict JSON can hold them: None in place of NaN and infinity."""
        return {
            key: finite(value) for key, value in {"names": self.names, **self._values()}.items()
        }

    def _table(self, section: Section) -> list[list[str]]:
        """The heading and the rows, as cells of text."""
        columns = section.columns
        if "p_values" not in columns:
            headings = ["term" if key == "coefficients" else "feature" for key in columns]
            cells = [[figure(x, 10) for x in column] for column in columns.values()]
            headings += ["coef" if key == "coefficients" else key for key in columns]
        else:
            tail = 50 * (1 - self.level)
            headings = [
                "term",
                "coef",
                "std err",
                self._statistic,
                "p",
                f"{tail:.4g}%",
                f"{100 - tail:.6g}%",
            ]
            shown = [
                columns[key] for key in ("coefficients", "std_errors", "statistics", "p_values")
            ]
            shown += map(list, zip(*columns["conf_int"]))
            cells = [[figure(x, n) for x in column] for column, n in zip(shown, (6, 4, 3, 2, 4, 4))]
        return [headings, *map(list, zip(map(printable, self.names), *cells))] if columns else []

    def __str__(self) -> str:
        lines = wrapped(printable(self.title), WIDTH)
        for section in self._sections:
            lines += ["", *wrapped(printable(section.title), WIDTH)] if section.title else [""]
            table = aligned(self._table(section))
            lines += [*table, ""] if table else []
            cells = [
                f"{label:<15}{text:>10}" if len(text) <= 10 else f"{label} {text}".ljust(25)
                for label, text in figures(section)
            ]
            line = ""
            for cell in cells:
                if len(line) + len(cell) > WIDTH:
                    lines.append(line.rstrip())
                    line = ""
                line += cell + "  "
            lines.append(line.rstrip())
        return "\n".join(lines)

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        from html import escape

        def table(caption: str, rows: list[list[str]], first: str) -> str:
            body = "".join(
                f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in row)}</tr>"
                for row, tag in zip(rows, [first, *["td"] * len(rows)])
            )
            return (
                f"<table><caption>{escape(printable(caption))}</caption>{body}</table>"
                if rows
                else ""
            )

        parts = [f"<p><b>{escape(printable(self.title))}</b></p>"]
        for section in self._sections:
            parts += (
                table(section.title, self._table(section), "th"),
                table("", figures(section), "td"),
            )
        return "".join(parts)


def checked(level: object) -> float:
    share = number("level", level, True)
    if share >= 1:
        raise ValueError(f"level must be between 0 and 1, such as 0.95, not {level!r}")
    return share


def finite(value: Any) -> Any:
    if isinstance(value, (list, tuple)):
        return [finite(x) for x in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def figure(x: Any, digits: int) -> str:
    if x is None or x != x:
        return "-"
    return str(x) if isinstance(x, int) else f"{x + 0.0:.{digits}g}"


def figures(section: Section) -> list[list[str]]:
    digits = {"f_p_value": 2}
    return [
        [LABELS.get(key, key), figure(x, digits.get(key, 6))] for key, x in section.figures.items()
    ]


def printable(text: str) -> str:
    """The text with its control characters spelled out, so that a terminal does not obey them."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def width_of(text: str) -> int:
    """In a terminal, where a Chinese character takes two cells and an accent none."""
    return sum(
        2 if unicodedata.east_asian_width(c) in "WF" else not unicodedata.combining(c) for c in text
    )


def wrapped(text: str, width: int) -> list[str]:
    lines, used = [""], 0
    for c in text:
        if used + width_of(c) > width:
            lines.append("")
            used = 0
        lines[-1] += c
        used += width_of(c)
    return lines


def aligned(rows: list[list[str]]) -> list[str]:
    """The rows as lines. A name that is too long for its column gets lines of its own."""
    if not rows:
        return []
    widths = [max(map(width_of, column)) for column in zip(*rows)]
    gap = 2 if sum(widths[1:]) + 2 * (len(widths) - 1) + min(widths[0], 12) <= WIDTH else 1
    first, lines = min(widths[0], WIDTH - sum(width + gap for width in widths[1:])), []
    for name, *cells in rows:
        if width_of(name) > first:
            lines += wrapped(name, WIDTH)
            name = ""
        numbers = "".join(cell.rjust(width + gap) for cell, width in zip(cells, widths[1:]))
        lines.append(name + " " * (first - width_of(name)) + numbers)
    return lines
