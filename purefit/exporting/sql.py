"""A prediction as an SQL expression. `sql_dialects` has what differs between the databases."""

from __future__ import annotations

import math
import re
from fractions import Fraction

from ..numerics.core.double_double import SPLITTER, Pair, add
from ..tables.categories import place_among
from ..tables.cells import number_in
from ..tables.features import CATEGORY, UNUSED, Feature
from ..tables.stand_ins import missing_dates, missing_numbers
from .compensated import Scores
from .formulas import (
    MEANINGS,
    Formula,
    Language,
    are_dates,
    block_comment,
    in_full,
    known_categories,
    wrapped,
)
from .prediction import EXP, SIGMOID, SOFTMAX, Prediction
from .sql_dialects import MYSQL, POSTGRESQL, SQLITE_AND_DUCKDB, quoted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from ..tables.categories import Category

FUNCTIONS = {"log": "ln", "pow": "power", "fabs": "abs"}
#: A column of booleans, cast to text by a database that has the type, or by one that has not.
BOOLEANS: dict[Category, list[str]] = {
    "True": ["True", "true", "1"],
    "False": ["False", "false", "0"],
}


class SQL(Language):
    dialect = SQLITE_AND_DUCKDB
    most_coefficients = 20_000
    newline = "\n  "

    def __init__(self, prediction: Prediction) -> None:
        super().__init__(prediction)
        #: For each feature that has text among its categories.
        self.spellings = {
            j: spellings_of(feature)
            for j, feature in enumerate(self.features)
            if any(isinstance(category, str) for category in feature.categories)
        }
        #: The features whose middle value shows that they were no booleans.
        self.not_boolean = {
            factor.column.feature
            for term in prediction.terms
            for factor in term.factors
            if factor.column.function or factor.offset not in (0, factor.scale)
        }

    def of_cell(self, expression: str, j: int) -> str:
        """One of the dialect's expressions, for the column of feature j."""
        return expression.replace("@", self.name(self.features[j].name))

    def name(self, text: str) -> str:
        return quoted(checked(text), self.dialect.name_mark)

    def feature(self, j: int) -> str:
        dialect = self.dialect
        number = dialect.number if j in self.not_boolean else dialect.number_or_boolean
        return self.of_cell(dialect.days.get(self.features[j].kind, number), j)

    def indicator(self, j: int, category: Category) -> str:
        return self.choose(self.is_among(j, [category]), self.number(1), self.number(0))

    def is_unseen(self, j: int) -> str:
        return f"({self.is_among(j, known_categories(self.features[j]))}) IS NOT TRUE"

    def choose(self, condition: str, value: str, otherwise: str) -> str:
        return f"CASE WHEN {condition} THEN {value} ELSE {otherwise} END"

    def is_among(self, j: int, categories: list[Category]) -> str:
        dialect = self.dialect
        if j in self.spellings:
            text = dialect.moment if j in self.dated else dialect.text
            known = map(str, self.features[j].categories)
            if self.prediction.shares and all(category == category.strip() for category in known):
                # Or a padded cell would pass for an unseen category.
                text = text.replace(dialect.text, f"trim({dialect.text})")
            cell = dialect.exact.replace("@", text)
            values = [dialect.literal(checked(x)) for c in categories for x in self.spellings[j][c]]
        else:
            cell = "@"
            values = [str(c) if isinstance(c, int) else self.number(float(c)) for c in categories]
        cell = self.of_cell(cell, j)
        return f"{cell} IN ({', '.join(values)})" if values[1:] else f"{cell} = {values[0]}"

    def product_error(self, a: str, b: str, product: str) -> str:
        """Dekker's method: products of halves of 26 bits are exact."""
        large = self.number(SPLITTER)
        a1, b1 = (f"({large} * {x} - ({large} * {x} - {x}))" for x in (a, b))
        a2, b2 = f"({a} - {a1})", f"({b} - {b1})"
        return f"({a1} * {b1} - {a} * {b} + {a1} * {b2} + {a2} * {b1} + {a2} * {b2})"

    def call(self, function: str, *arguments: str) -> str:
        return super().call(FUNCTIONS.get(function, function), *arguments)

    def number(self, x: float) -> str:
        """The exponent makes it a double, not a decimal. SQLite may misread the shortest digits if
        they lie nearly halfway to the next double, which 17 digits never do."""
        text = repr(float(x)).removesuffix(".0")
        if abs(Fraction(text) - Fraction(x)) > 0.45 * math.ulp(x):
            text = f"{x:.17g}"
        return self.dialect.double.replace("@", text if "e" in text else f"{text}e0")

    def source(self, name: str) -> str:
        link, count = self.prediction.link, len(self.outputs)
        self.check_size(count - 1 if link == SOFTMAX else 1)
        self.check_names()
        self.check_columns(count, "outputs")
        if link == SOFTMAX:
            values = list(map(self.probability, range(count)))
        else:
            values = [self.linked(self.score(b)) for b in self.prediction.b]
        valid = self.chain([f"AND {condition}" for condition in self.conditions()], "AND")
        values = [f"CASE WHEN {valid}\nTHEN {value}\nEND" for value in values]
        if count > 1:
            aliases = [self.name(f"{name}_{output}") for output in self.outputs]
            values = [f"{value} AS {alias}" for value, alias in zip(values, aliases)]
        return block_comment(self.comment()) + ",\n".join(values) + "\n"

    def linked(self, score: str) -> str:
        if self.prediction.link == SIGMOID:
            return f"({self.number(1)} / ({self.number(1)} + {self.odds(f'-({score})')}))"
        return (
            self.dialect.rate.replace("@", score) if self.prediction.link == EXP else f"({score})"
        )

    def odds(self, score: str) -> str:
        return self.dialect.odds.replace("@", score)

    def conditions(self) -> Iterator[str]:
        """What a row must meet to have an answer."""
        dialect = self.dialect
        yield f"{dialect.guard} /* An error on other engines. */"
        for j, feature in enumerate(self.features):
            if feature.kind == CATEGORY and j not in self.spellings and dialect.guesses_numbers:
                yield self.of_cell(dialect.is_number, j)
            if j in self.prediction.shares:
                # SQLite takes the name of an absent column for text, which is not to be averaged.
                blank = f"('', {dialect.literal(feature.name)})"
                text = self.of_cell(dialect.exact.replace("@", f"trim({dialect.text})"), j)
                yield f"({self.is_among(j, known_categories(feature))} OR {text} NOT IN {blank})"
            elif feature.kind == CATEGORY:
                yield self.is_among(j, known_categories(feature))
            elif j in self.used:
                yield from self.is_date(j) if feature.kind in dialect.days else self.is_number(j)
            elif feature.kind != UNUSED and self.prediction.drops_gaps:
                yield self.of_cell("@ IS NOT NULL", j)

    def is_number(self, j: int) -> Iterator[str]:
        feature, dialect = self.features[j], self.dialect
        yield self.of_cell(dialect.is_number, j)
        if feature.decimal_comma:  # A point in text would part thousands.
            yield self.of_cell(f"NOT ({dialect.is_text} AND {dialect.text} LIKE '%.%')", j)
        if codes := missing_numbers(feature):
            yield self.is_none_of(self.feature(j), codes)

    def is_date(self, j: int) -> Iterator[str]:
        feature, dialect = self.features[j], self.dialect
        yield self.of_cell(dialect.is_date[feature.kind], j)
        if dialect.takes_days and (codes := missing_numbers(feature)):
            is_no_code = self.is_none_of(self.of_cell(dialect.number, j), codes)
            yield self.choose(self.of_cell(dialect.is_text, j), "1 = 1", is_no_code)
        if dates := missing_dates(feature):
            yield self.is_none_of(self.feature(j), dates)

    def is_none_of(self, value: str, numbers: list[float]) -> str:
        return f"{value} NOT IN ({', '.join(map(self.number, numbers))})"

    def score(self, b: list[Pair]) -> str:
        formula = Scores(self).formula(b)
        self.check_columns(sum(map(len, formula.stages)), "terms, which cancel")
        return subquery(formula) if formula.stages else formula.value

    def probability(self, k: int) -> str:
        """pₖ = 1 / Σⱼ exp(sⱼ - sₖ), which is 0 if that overflows."""
        odds, own = [f"+ {self.number(1)}"], self.prediction.b[k]
        for b in self.prediction.b[:k] + self.prediction.b[k + 1 :]:
            difference = [add(b_j, (-high, -low)) for b_j, (high, low) in zip(b, own)]
            odds.append(f"+ {self.odds(self.score(difference))}")
        return f"{self.number(1)} / ({self.chain(odds)})"

    def check_names(self) -> None:
        seen: dict[object, str] = {}
        for name in (feature.name for feature in self.features if feature.kind != UNUSED):
            other = seen.setdefault(self.dialect.name_key(checked(name)), name)
            if other != name:
                raise ValueError(f"SQL takes {other!r} and {name!r} for one column: rename one")

    def check_columns(self, count: int, what: str) -> None:
        if count > self.dialect.most_columns:
            raise ValueError(
                f"the SQL would need {count:,} columns for its {what}, and the limit is "
                f"{self.dialect.most_columns:,}: export to Python or C"
            )

    def comment(self) -> list[str]:
        meanings = MEANINGS | self.dialect.date_types
        notes = [f"{f.name!r}: {meanings[f.kind]}" for f in self.features if f.kind in meanings]
        nothing = "An unseen category gives NULL, as does a cell without a number."
        if self.prediction.shares:
            nothing = "A cell without a value gives NULL."
        return wrapped([*self.prediction.about, f"For {self.dialect.engines}.", nothing, *notes])


class PostgreSQL(SQL):
    dialect = POSTGRESQL


class MySQL(SQL):
    dialect = MYSQL


def spellings_of(feature: Feature) -> dict[Category, list[str]]:
    """For each category, what a cell that holds it may be once it is cast to text."""
    known = feature.categories
    if all(category in BOOLEANS for category in known):
        return BOOLEANS
    if are_dates(feature):
        return {category: [in_full(category)] for category in known}
    # A column of numbers gives "1.50" back as 1.5, or with the decimals of its type.
    numbers = [x for x in map(number_in, map(str, known)) if x is not None]
    padded = (f"{x:.{decimals}f}" for x in numbers for decimals in range(5))
    texts = list(dict.fromkeys([*map(str, known), *map(repr, numbers), *padded]))
    spellings: dict[Category, list[str]] = {category: [] for category in known}
    for text, k in zip(texts, place_among(list(map(str, known)), texts)):
        if k is not None:
            spellings[known[k]].append(text)
    return {category: found or [str(category)] for category, found in spellings.items()}


def checked(text: str) -> str:
    if re.search("[\0\ud800-\udfff]", text):
        raise ValueError(
            f"SQL cannot hold {text!r}, which has a NUL or a lone surrogate: rename it"
        )
    return text


def subquery(formula: Formula) -> str:
    """The variables are the columns of a table of one row, which grows stage by stage.

    The first stage reads the user's columns, so it has no aliases that might hide one. DISTINCT
    keeps SQLite from writing each variable out again wherever it is used.
    """
    first, *later = formula.stages
    values = ",\n  ".join(first.values())
    tables = [f"stage_0({', '.join(first)}) AS (SELECT\n  {values})"]
    for k, stage in enumerate(later):
        values = ",\n  ".join(f"{value} AS {name}" for name, value in stage.items())
        tables.append(f"stage_{k + 1} AS (SELECT DISTINCT *,\n  {values}\n  FROM stage_{k})")
    return "(WITH " + ",\n".join(tables) + f"\nSELECT {formula.value}\nFROM stage_{len(later)})"
