"""A summary, and how it is shown: as text within 80 columns, as HTML, or as a dict."""

from __future__ import annotations

import math
import unicodedata

from ..numerics.core.records import Record
from .outputs import one_or_each

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .covariances import Inference

    ColumnsByName = dict[str, list[Any]]  # Each has a number or an interval for each term.
    Figures = dict[str, float]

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
    "null_deviance": "null deviance",
    "lr_statistic": "LR chi-squared",
    "lr_p_value": "p(LR)",
    "log_likelihood": "log-likelihood",
    "aic": "AIC",
    "bic": "BIC",
    "n_iter": "steps",
    "learning_rate": "learning rate",
}
RATIO_LABELS = {"odds_ratios": "odds ratio", "rate_ratios": "rate ratio"}


class Section(Record):
    """The part of a summary about one target, or one class."""

    title: str
    columns: ColumnsByName
    figures: Figures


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
    odds_ratios: Any
    rate_ratios: Any
    ratio_conf_int: Any  # Of either.
    errors: Any  # The kind of the standard errors. It and `n_clusters` are never lists.
    n_clusters: Any
    n_rows: Any
    df_model: Any
    df_residual: Any
    effective_df: Any
    r_squared: Any
    adjusted_r_squared: Any
    residual_sd: Any
    f_statistic: Any
    f_p_value: Any
    deviance: Any
    null_deviance: Any
    lr_statistic: Any  # The likelihood-ratio test, against the intercept alone.
    lr_p_value: Any
    log_likelihood: Any
    aic: Any
    bic: Any

    _inference = None

    def __init__(
        self, title: str, names: list[str], sections: list[Section], level: float, statistic: str
    ) -> None:
        self.title, self.names, self.level = title, names, level
        self._sections, self._statistic = sections, statistic
        self._known: dict[str, object] = {}  # See `_lazily`.
        self.__dict__.update(dict.fromkeys(Summary.__annotations__), **self._values())

    def including(self, inference: Inference) -> Summary:
        """The summary, given the means to work out covariances and tests."""
        self._inference = inference
        self.errors, self.n_clusters = inference.errors, inference.n_clusters
        return self

    @property
    def covariance(self) -> Any:
        """The covariance matrix of the coefficients, as a list of rows."""
        return self._lazily("covariances")

    @property
    def vif(self) -> Any:
        """The variance inflation factor of each term. The intercept has no entry."""
        return self._lazily("inflation_factors")

    def test(self, *names: str) -> Any:
        """(statistic, p_value) for "these terms are all 0": F for least squares, and else χ².

        The name of a category stands for all its columns.
        """
        if self._inference is None:
            raise ValueError(f"this fit of {self.title} has no standard errors, and so no tests")
        return one_or_each(self._inference.tests(names))

    def _lazily(self, method: str) -> Any:
        """What this method of `Inference` gives, worked out when it is first asked for."""
        if self._inference and method not in self._known:
            self._known[method] = one_or_each(getattr(self._inference, method)())
        return self._known.get(method)

    def _values(self) -> dict[str, Any]:
        each = [{**section.columns, **section.figures} for section in self._sections]
        return each[0] if len(each) == 1 else {key: [one[key] for one in each] for key in each[0]}

    def _notes(self) -> list[str]:
        return list(dict.fromkeys(self._inference.notes)) if self._inference else []

    def as_dict(self) -> dict[str, Any]:
        """The statistics as strict JSON can hold them: None in place of NaN and infinity."""
        values = {"names": self.names, **self._values()}
        if self._inference:
            values |= {
                key: getattr(self, key) for key in ("errors", "n_clusters", "covariance", "vif")
            }
        return {key: finite(value) for key, value in values.items()}

    def _tables(self, section: Section) -> list[list[list[str]]]:
        """The tables of a section. Each is its heading and its rows, as cells of text."""
        columns, tail = section.columns, 50 * (1 - self.level)

        def table(first: str, *shown: tuple[str, Any, int]) -> list[list[str]]:
            """A table of the names, and of columns given by their heading, values and digits."""
            cells = [[heading, *(figure(x, n) for x in values)] for heading, values, n in shown]
            return list(map(list, zip([first, *map(printable, self.names)], *cells)))

        def ends(key: str) -> list[tuple[str, Any, int]]:
            low, high = zip(*columns[key])
            return [(f"{tail:.4g}%", low, 4), (f"{100 - tail:.6g}%", high, 4)]

        if "coefficients" not in columns:
            return [table("feature", (key, values, 10)) for key, values in columns.items()]
        if "p_values" not in columns:
            return [table("term", ("coef", columns["coefficients"], 10))]
        main = table(
            "term",
            ("coef", columns["coefficients"], 6),
            ("std err", columns["std_errors"], 4),
            (self._statistic, columns["statistics"], 3),
            ("p", columns["p_values"], 2),
            *ends("conf_int"),
        )
        ratios = [(label, columns[key], 6) for key, label in RATIO_LABELS.items() if key in columns]
        return [main, *(table("term", each, *ends("ratio_conf_int")) for each in ratios)]

    def __str__(self) -> str:
        lines = wrapped(printable(self.title), WIDTH)
        for section in self._sections:
            lines += ["", *wrapped(printable(section.title), WIDTH)] if section.title else [""]
            for table in self._tables(section):
                lines += [*aligned(table), ""]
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
        if notes := self._notes():
            from textwrap import wrap

            lines += ["", *(line for note in notes for line in wrap(note, WIDTH))]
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
            return f"<table><caption>{escape(printable(caption))}</caption>{body}</table>"

        parts = [f"<p><b>{escape(printable(self.title))}</b></p>"]
        for section in self._sections:
            for k, rows in enumerate(self._tables(section)):
                parts.append(table("" if k else section.title, rows, "th"))
            parts.append(table("", figures(section), "td"))
        return "".join(parts + [f"<p>{escape(note)}</p>" for note in self._notes()])


def finite(value: Any) -> Any:
    """The value, with None for each NaN or infinity in it."""
    if isinstance(value, (list, tuple)):
        return [finite(x) for x in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def figure(x: float | None, digits: int) -> str:
    """A number as text, to so many digits. One that is not known is a dash."""
    if x is None or x != x:
        return "-"
    return str(x) if isinstance(x, int) else f"{x + 0.0:.{digits}g}"


def figures(section: Section) -> list[list[str]]:
    """The label and the text of each single figure of a section."""
    digits = {"f_p_value": 2, "lr_p_value": 2}
    return [
        [LABELS.get(key, key), figure(x, digits.get(key, 6))] for key, x in section.figures.items()
    ]


def printable(text: str) -> str:
    """The text with its control characters spelled out, so that a terminal does not obey them."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def width_of(text: str) -> int:
    """The width of a text in a terminal: a Chinese character takes two cells, an accent none."""
    return sum(
        2 if unicodedata.east_asian_width(c) in "WF" else 0 if unicodedata.combining(c) else 1
        for c in text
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
