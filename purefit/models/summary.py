"""A summary, and how it is shown: as text within 80 columns, as HTML, or as a dict."""

from __future__ import annotations

import itertools
import math

from ..numerics.core.records import Record
from ..tables.data_table import DataTable
from ..tables.text import WIDTH, aligned, as_html, figure, printable, wrapped
from .outputs import one_or_each

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from .covariances import Inference

    ColumnsByName = dict[str, list[Any]]  # Each has a number or an interval for each term.
    Figures = dict[str, float]

#: How the figures of a section are labelled. Others go by their own names.
LABELS = {
    "n_rows": "rows",
    "n_dropped": "rows dropped",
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
    "held_out_error": "held-out error",
    "held_out_std_error": "its std err",
    "n_iter": "steps",
    "learning_rate": "learning rate",
}
#: The columns of `table()` that are attributes of the summary, under another name.
TABLE_COLUMNS = {
    "coef": "coefficients",
    "std_err": "std_errors",
    "statistic": "statistics",
    "p_value": "p_values",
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
    errors: Any  # The kind of the standard errors. It and the next two are never lists.
    n_clusters: Any
    lags: Any  # Of Newey and West's errors.
    n_rows: Any
    n_dropped: Any  # The rows left out for a missing value. It is never a list.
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
    dispersion: Any  # Pearson's χ² over the rows less the coefficients.
    theta: Any
    scale: Any  # Of a robust fit.
    quantile: Any
    lr_statistic: Any  # The likelihood-ratio test, against the intercept alone.
    lr_p_value: Any
    log_likelihood: Any
    aic: Any
    bic: Any
    gamma: Any
    held_out_error: Any  # Of the penalty that "auto" chose.
    held_out_std_error: Any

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
        self.lags = inference.lags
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
        """(statistic, p_value) for "these terms are all 0": F if the summary has t, and else χ².

        The name of a category stands for all its columns. Beside a product with it, the answer
        depends on the baselines, and `anova` gives the test that does not.
        """
        return one_or_each(self._tested().tests(names))

    def anova(self) -> DataTable:
        """A type II Wald test of each term: given the others, but for the products that hold it.

        A category is one row, and so is a feature with its powers.
        """
        return self._tested().anova()

    def contrast(self, weights: Mapping[str, float], value: float = 0.0) -> Any:
        """The test that a combination of coefficients, such as {"a": 1, "b": -1}, has a value."""
        return one_or_each(self._tested().contrasts(weights, value, self.level))

    def _tested(self) -> Inference:
        if self._inference is None:
            raise ValueError(f"this fit of {self.title} has no standard errors, and so no tests")
        return self._inference

    def table(self) -> DataTable:
        """A row for each coefficient, with None for what the model has not got.

        With several targets, or more than two classes, the first column says which it is for.
        """
        if self.coefficients is None:
            raise ValueError(f"{self.title} has no coefficients, and so no table of them")
        table, nothing, count = DataTable(), [None] * len(self.names), len(self._sections)
        vifs = self.vif if self.vif and count > 1 else [self.vif or []] * count
        for (title, columns, _), vif in zip(self._sections, vifs):
            low, high = zip(*columns["conf_int"]) if "conf_int" in columns else (nothing, nothing)
            part = {
                **({"of": [title] * len(self.names)} if len(self._sections) > 1 else {}),
                "term": self.names,
                **{name: columns.get(key, nothing) for name, key in TABLE_COLUMNS.items()},
                "low": low,
                "high": high,
                "vif": [*nothing, *vif][-len(self.names) :],  # The intercept has none.
            }
            for name, cells in part.items():
                table.setdefault(name, []).extend(cells)
        return table

    def _lazily(self, method: str) -> Any:
        """What this method of `Inference` gives, worked out when it is first asked for."""
        if self._inference and self.std_errors is not None and method not in self._known:
            self._known[method] = one_or_each(getattr(self._inference, method)())
        return self._known.get(method)

    def _values(self) -> dict[str, Any]:
        each = [{**section.columns, **section.figures} for section in self._sections]
        values = {key: one_or_each([one[key] for one in each]) for key in each[0]}
        return values | {"n_dropped": each[0]["n_dropped"]}

    def _notes(self) -> list[str]:
        return list(dict.fromkeys(self._inference.notes)) if self._inference else []

    def as_dict(self) -> dict[str, Any]:
        """The statistics as strict JSON can hold them: None in place of NaN and infinity."""
        values = {"names": self.names, **self._values()}
        if self._inference:
            values |= {
                key: getattr(self, key)
                for key in ("errors", "n_clusters", "lags", "covariance", "vif")
            }
        return {key: finite(value) for key, value in values.items()}

    def _tables(self, section: Section) -> list[list[list[str]]]:
        """The tables of a section. Each is its heading and its rows, as cells of text."""
        columns, tail = section.columns, 50 * (1 - self.level)

        def table(first: str, *shown: list[str]) -> list[list[str]]:
            """A table of the names, and of these columns."""
            return list(map(list, zip([first, *map(printable, self.names)], *shown)))

        def column(heading: str, values: Any, digits: int, as_text: Any = figure) -> list[str]:
            return [heading, *(as_text(x, digits) for x in values)]

        def ends(key: str, as_text: Any = figure) -> list[list[str]]:
            headings = f"{tail:.4g}%", f"{100 - tail:.6g}%"
            return [column(h, end, 4, as_text) for h, end in zip(headings, zip(*columns[key]))]

        if "coefficients" not in columns:
            return [table("feature", column(key, values, 10)) for key, values in columns.items()]
        if "p_values" not in columns:  # A penalty may have set most to 0. Those are only counted.
            heading, *rows = table("term", column("coef", columns["coefficients"], 10))
            return [[heading, *itertools.compress(rows, columns["coefficients"])]]
        main = table(
            "term",
            column("coef", columns["coefficients"], 6),
            column("std err", columns["std_errors"], 4),
            column(self._statistic, columns["statistics"], 3),
            column("p", columns["p_values"], 2),
            *ends("conf_int"),
        )
        return [main] + [
            table("term", column(label, columns[key], 6, ratio), *ends("ratio_conf_int", ratio))
            for key, label in RATIO_LABELS.items()
            if key in columns
        ]

    def _share_figures(self) -> bool:
        """Whether the sections are classes of one fit, whose figures are then printed once."""
        return self.gamma is not None and len({str(figures(each)) for each in self._sections}) == 1

    def __str__(self) -> str:
        lines = wrapped(printable(self.title), WIDTH)
        for section in self._sections:
            lines += ["", *wrapped(printable(section.title), WIDTH)] if section.title else [""]
            for table in self._tables(section):
                lines += [*aligned(table), ""]
            if section is not self._sections[-1] and self._share_figures():
                lines.pop()
                continue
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

        parts = [f"<p><b>{escape(printable(self.title))}</b></p>"]
        for section in self._sections:
            for k, rows in enumerate(self._tables(section)):
                parts.append(as_html(rows, "" if k else section.title))
            parts.append(as_html(figures(section), has_heading=False))
        return "".join(parts + [f"<p>{escape(note)}</p>" for note in self._notes()])


def finite(value: Any) -> Any:
    """The value, with None for each NaN or infinity in it."""
    if isinstance(value, (list, tuple)):
        return [finite(x) for x in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def ratio(x: float, digits: int) -> str:
    """A ratio as text. Near 1 it has more digits, so that three of its distance from 1 show.

    >>> ratio(1.0000208, 4), ratio(2.345678, 4)
    ('1.0000208', '2.346')
    """
    if 0 < abs(x - 1) < 0.1:
        digits = min(max(digits, 3 - math.floor(math.log10(abs(x - 1)))), 15)
    return figure(x, digits)


def figures(section: Section) -> list[list[str]]:
    """The label and the text of each single figure of a section."""
    counts = []
    if "p_values" not in section.columns and 0 in (c := section.columns.get("coefficients", [])):
        counts = [["zero coefs", f"{c.count(0)} of {len(c)}"]]
    digits = {"f_p_value": 2, "lr_p_value": 2}
    return counts + [
        [LABELS.get(key, key), figure(x, digits.get(key, 6))]
        for key, x in section.figures.items()
        if x or key != "n_dropped"
    ]
