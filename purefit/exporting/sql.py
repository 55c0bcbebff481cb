"""A prediction as an SQL expression, in the words that SQLite and DuckDB share."""

from __future__ import annotations

import math
import re
from fractions import Fraction

from ..numerics.core.double_double import SPLITTER, Pair, add
from ..tables.categories import place_among
from ..tables.cells import number_in
from ..tables.features import CATEGORY, UNUSED, Feature
from ..tables.stand_ins import LIMITS, missing_dates, missing_numbers
from .compensated import Scores
from .formulas import (
    MEANINGS,
    MIDNIGHT,
    Formula,
    Language,
    are_dates,
    block_comment,
    in_full,
    known_categories,
    wrapped,
)
from .prediction import EXP, IDENTITY, SIGMOID, SOFTMAX, Prediction
from .sql_dates import WRITTEN_AS_ISO, days, holds_number, is_iso

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from ..tables.categories import Category

FUNCTIONS = {"log": "ln", "pow": "power", "fabs": "abs"}
LINKS = {IDENTITY: "({})", EXP: "exp({})", SIGMOID: "(1e0 / (1e0 + exp(-({}))))"}
#: SQLite's limit, for any SELECT.
MOST_COLUMNS = 2000
#: A column of booleans, cast to text by DuckDB and by SQLite.
BOOLEANS: dict[Category, list[str]] = {
    "True": ["True", "true", "1"],
    "False": ["False", "false", "0"],
}


class SQL(Language):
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

    def feature(self, j: int) -> str:
        column, kind = quoted(self.features[j].name, '"'), self.features[j].kind
        if kind in WRITTEN_AS_ISO:
            return days(column, kind)
        return f"CAST({column} AS DOUBLE)"

    def indicator(self, j: int, category: Category) -> str:
        return f"CASE WHEN {self.is_among(j, [category])} THEN 1e0 ELSE 0e0 END"

    def is_unseen(self, j: int) -> str:
        return f"NOT ({self.is_among(j, known_categories(self.features[j]))})"

    def choose(self, condition: str, value: str, otherwise: str) -> str:
        return f"CASE WHEN {condition} THEN {value} ELSE {otherwise} END"

    def is_among(self, j: int, categories: list[Category]) -> str:
        column = quoted(self.features[j].name, '"')
        if j in self.spellings:
            text = f"CAST({column} AS TEXT)"
            known = map(str, self.features[j].categories)
            if self.prediction.shares and all(category == category.strip() for category in known):
                text = f"trim({text})"  # Or a padded cell would pass for an unseen category.
            if j in self.dated:
                text = f"(replace({text}, 'T', ' ') || substr('{MIDNIGHT}', length({text}) + 1))"
            column = f'{text} COLLATE "binary"'  # The column's own may take B and b for the same.
            values = [quoted(each, "'") for c in categories for each in self.spellings[j][c]]
        else:
            values = [str(c) if isinstance(c, int) else self.number(float(c)) for c in categories]
        return f"{column} IN ({', '.join(values)})" if values[1:] else f"{column} = {values[0]}"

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
        return text if "e" in text else f"{text}e0"

    def source(self, name: str) -> str:
        link, count = self.prediction.link, len(self.outputs)
        self.check_size(count - 1 if link == SOFTMAX else 1)
        self.check_names()
        check_columns(count, "outputs")
        if link == SOFTMAX:
            values = list(map(self.probability, range(count)))
        else:
            values = [LINKS[link].format(self.score(b)) for b in self.prediction.b]
        if conditions := [f"AND {condition}" for condition in self.conditions()]:
            valid = self.chain(conditions, "AND")
            values = [f"CASE WHEN {valid}\nTHEN {value}\nEND" for value in values]
        if count > 1:
            aliases = [quoted(f"{name}_{output}", '"') for output in self.outputs]
            values = [f"{value} AS {alias}" for value, alias in zip(values, aliases)]
        return block_comment(self.comment()) + ",\n".join(values) + "\n"

    def conditions(self) -> Iterator[str]:
        """What a row must meet to have an answer."""
        for j, feature in enumerate(self.features):
            column = quoted(feature.name, '"') if feature.kind != UNUSED else ""
            if j in self.prediction.shares:
                # SQLite takes the name of an absent column for text, which is not to be averaged.
                name = quoted(feature.name, "'")
                is_known = self.is_among(j, known_categories(feature))
                yield f"({is_known} OR trim(CAST({column} AS TEXT)) NOT IN ('', {name}))"
            elif feature.kind == CATEGORY:
                yield self.is_among(j, known_categories(feature))
            elif j in self.used:
                yield from self.is_date(j) if feature.kind in WRITTEN_AS_ISO else self.is_number(j)
            elif column and self.prediction.drops_gaps:
                yield f"{column} IS NOT NULL"

    def is_number(self, j: int) -> Iterator[str]:
        """SQLite would cast "" or "$5" to 0, and takes the name of an absent column for text."""
        feature, column = self.features[j], quoted(self.features[j].name, '"')
        yield f"(typeof({column}) NOT IN ('text', 'blob') OR {column} = {self.feature(j)})"
        if feature.decimal_comma:  # A point in text would part thousands.
            yield f"({holds_number(column)} OR CAST({column} AS TEXT) NOT LIKE '%.%')"
        if codes := missing_numbers(feature):
            yield self.is_none_of(self.feature(j), codes)

    def is_date(self, j: int) -> Iterator[str]:
        """A date must be in the calendar, whether it comes as text or as its days."""
        feature, column = self.features[j], quoted(self.features[j].name, '"')
        x, (low, high) = f"CAST({column} AS DOUBLE)", LIMITS[feature.kind]
        is_days = f"{x} > {low} AND {x} < {high}"
        if codes := missing_numbers(feature):
            is_days += f" AND {self.is_none_of(x, codes)}"
        yield (
            f"CASE WHEN {holds_number(column)}\n    THEN {is_days}\n"
            f"    ELSE {is_iso(column, feature.kind)} END"
        )
        if dates := missing_dates(feature):
            yield self.is_none_of(self.feature(j), dates)

    def is_none_of(self, value: str, numbers: list[float]) -> str:
        return f"{value} NOT IN ({', '.join(map(self.number, numbers))})"

    def score(self, b: list[Pair]) -> str:
        formula = Scores(self).formula(b)
        return subquery(formula) if formula.stages else formula.value

    def probability(self, k: int) -> str:
        """pₖ = 1 / Σⱼ exp(sⱼ - sₖ), which is 0 if that overflows."""
        odds, own = ["+ 1e0"], self.prediction.b[k]
        for b in self.prediction.b[:k] + self.prediction.b[k + 1 :]:
            difference = [add(b_j, (-high, -low)) for b_j, (high, low) in zip(b, own)]
            odds.append(f"+ exp({self.score(difference)})")
        return f"1e0 / ({self.chain(odds)})"

    def check_names(self) -> None:
        seen: dict[bytes, str] = {}
        for name in (feature.name for feature in self.features if feature.kind != UNUSED):
            other = seen.setdefault(quoted(name, '"').encode().lower(), name)
            if other != name:
                raise ValueError(f"SQL takes {other!r} and {name!r} for one column: rename one")

    def comment(self) -> list[str]:
        notes = []
        for feature in self.features:
            if feature.kind in MEANINGS:
                iso = ", or an ISO 8601 value" * (feature.kind in WRITTEN_AS_ISO)
                notes.append(f"{feature.name!r}: {MEANINGS[feature.kind]}{iso}")
        nothing = "An unseen category gives NULL, as does a cell without a number."
        if self.prediction.shares:
            nothing = "A cell without a value gives NULL."
        return wrapped([*self.prediction.about, nothing, *notes])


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


def quoted(text: str, mark: str) -> str:
    if re.search("[\0\ud800-\udfff]", text):
        raise ValueError(
            f"SQL cannot hold {text!r}, which has a NUL or a lone surrogate: rename it"
        )
    return mark + text.replace(mark, mark * 2) + mark


def check_columns(count: int, what: str) -> None:
    if count > MOST_COLUMNS:
        raise ValueError(
            f"the SQL would need {count:,} columns for its {what}, and the limit is "
            f"{MOST_COLUMNS:,}: export to Python or C"
        )


def subquery(formula: Formula) -> str:
    """The variables are the columns of a table of one row, which grows stage by stage.

    The first stage reads the user's columns, so it has no aliases that might hide one. DISTINCT
    keeps SQLite from writing each variable out again wherever it is used.
    """
    check_columns(sum(map(len, formula.stages)), "terms, which cancel")
    first, *later = formula.stages
    values = ",\n  ".join(first.values())
    tables = [f"stage_0({', '.join(first)}) AS (SELECT\n  {values})"]
    for k, stage in enumerate(later):
        values = ",\n  ".join(f"{value} AS {name}" for name, value in stage.items())
        tables.append(f"stage_{k + 1} AS (SELECT DISTINCT *,\n  {values}\n  FROM stage_{k})")
    return "(WITH " + ",\n".join(tables) + f"\nSELECT {formula.value}\nFROM stage_{len(later)})"
