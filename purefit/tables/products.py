"""From the text of a term to the products of columns that it stands for.

A term that names categories has a product for each combination of them. One that takes in a
baseline is left out if the model has its margin, the term without that feature: beside `x`,
`x*g` needs no slope for the baseline of g. Without `x` it does, as in R.

>>> from .features import simple
>>> city = simple("g", CATEGORY).replace(categories=("a", "b"), baseline="a")
>>> columns = Columns([simple("x"), city], True)
>>> [[part.name for part in parts] for parts in needed_parts(columns, ["x*g"], set())]
[['x*g=a', 'x*g=b']]
>>> [[part.name for part in parts] for parts in needed_parts(columns, ["x*g", "x"], set())]
[['x*g=b'], ['x']]
"""

from __future__ import annotations

import itertools
import math

from ..numerics.core.records import Record
from .cells import listed
from .features import CATEGORY, Feature
from .terms import SPLINE, Written, read_term

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from .categories import Category

    Product = tuple[int, ...]
    #: For each spline, the name of its column and its knots.
    Knots = tuple[tuple[str, tuple[float, ...]], ...]

MOST_TERMS = 100_000
#: The functions of the added columns that hold 1/x, and the 0/1 column of a baseline.
RECIPROCAL, BASELINE = "reciprocal", "baseline"


class Factor(Record):
    """function(feature) to a power; or, for a category, 1 in the rows that have it and else 0."""

    feature: int  # Its place in `features_`.
    function: str  # One of `terms.DOMAINS`, or "".
    power: int  # Not 0.
    category: Category | None


class Bend(Factor):
    """A factor whose function is "spline": `reference.splines.bend`, for these three knots."""

    knots: tuple[float, ...]


class Added(Record):
    """A column that the terms need beside those of the features, such as log(x1)."""

    function: str
    arguments: tuple[int, ...]  # The columns that it is made from.
    term: str  # The first that needs it.
    meaning: Factor


class Effect(Record):
    """A product of numbers, and how it differs with some features from that at their baselines."""

    numbers: Product
    features: frozenset[str]


class Part(Record):
    """The product for one combination of a term's categories."""

    name: str
    categories: dict[str, Category]  # Of each feature.
    effect: Effect  # What it adds to the parts that have more baselines.
    is_line_of_spline: bool  # If so, the model may have it from another term too.


def check_count(count: int) -> None:
    if count > MOST_TERMS:
        raise ValueError(f"the model would have {count:,} terms, and the limit is {MOST_TERMS:,}")


def plain_meanings(features: Sequence[Feature]) -> list[Factor]:
    """What each of the features' own columns holds."""
    meanings: list[Factor] = []
    for k, feature in enumerate(features):
        if feature.kind == CATEGORY:
            meanings += [Factor(k, "", 1, category) for category in feature.with_columns()]
        else:
            meanings += [Factor(k, "", 1, None) for _ in feature.column_names()]
    return meanings


def baseline_of(feature: Feature) -> Category:
    """The category that the others are compared with, even if it has a column of its own."""
    return feature.categories[0] if feature.baseline is None else feature.baseline


class Columns:
    """The columns that the terms multiply: those of the features, and then functions of them."""

    def __init__(
        self, features: Sequence[Feature], baseline_products: bool, knots: Knots = ()
    ) -> None:
        self.knots = {(name, len(each) - 1): each for name, each in knots}
        self.names = [name for feature in features for name in feature.column_names()]
        self.features = [feature.name for feature in features]
        self.baseline_products = baseline_products
        self.meanings = plain_meanings(features)
        self.functions: list[Added] = []
        self.numbers = {name: j for j, name in enumerate(self.names)}
        self.categories = {f.name: f for f in features if f.kind == CATEGORY}
        self.added: dict[Factor, int] = {}

    def adding(self, column: Added) -> int:
        """The number of this column, which is added unless it is there already."""
        if column.meaning not in self.added:
            self.added[column.meaning] = len(self.meanings)
            self.meanings.append(column.meaning)
            self.functions.append(column)
        return self.added[column.meaning]

    def of_number(self, factor: Written, term: str) -> Product:
        """The columns whose product is a factor that holds numbers."""
        name = factor.name
        if name not in self.numbers:
            known = listed(self.features)
            hint = ". Write a product as a*b, and a quotient as a*b^-1" if {*name} & {*":/"} else ""
            raise ValueError(
                f"the term {term!r} names {name!r}, but the features are {known}{hint}"
            )
        j = self.numbers[name]
        if factor.function and not factor.df:
            meaning = self.meanings[j].replace(function=factor.function)
            j = self.adding(Added(factor.function, (j,), term, meaning))
        if factor.power < 0:
            j = self.adding(Added(RECIPROCAL, (j,), term, self.meanings[j].replace(power=-1)))
        return (j,) * abs(factor.power)

    def pieces(self, factor: Written, term: str) -> list[tuple[str, Product]]:
        """The text and the columns of a factor; for a spline, of its line and then of each bend."""
        own = self.of_number(factor, term)
        if not factor.df:
            return [(factor.text, own)]
        knots = self.knots.get((factor.name, factor.df))
        if knots is None:
            raise ValueError(f"the term {term!r} has a spline, which only a model's terms may have")
        spline = factor.text.strip()
        found = [(factor.text.replace(spline, factor.name), own)]
        for k in range(1, factor.df):
            meaning = Bend(self.meanings[own[0]].feature, SPLINE, 1, None, knots[k - 1 : k + 2])
            column = self.adding(Added(SPLINE, own, term, meaning))
            found.append((factor.text.replace(spline, f"{spline}[{k}]"), (column,)))
        return found

    def of_category(self, name: str, category: Category, term: str) -> int:
        """The 0/1 column of one category of the feature with this name."""
        feature = self.categories[name]
        if category != feature.baseline:
            return self.numbers[f"{name}={category}"]
        others = tuple(self.numbers[column] for column in feature.column_names())
        meaning = Factor(self.features.index(name), "", 1, category)
        return self.adding(Added(BASELINE, others, term, meaning))

    def product(self, part: Part, term: str) -> Product:
        dummies = [self.of_category(*pair, term) for pair in part.categories.items()]
        return tuple(sorted([*part.effect.numbers, *dummies]))

    def parts(self, term: str) -> list[Part]:
        """All that a term may stand for."""
        factors = read_term(term)
        numbers: list[list[tuple[str, Product]]] = []
        choices: dict[str, Sequence[Category]] = {}
        for factor in factors:
            feature = self.categories.get(factor.name)
            if feature is None:
                numbers.append(self.pieces(factor, term))
            elif factor.name in choices:
                raise ValueError(f"the term {term!r} names a category twice")
            elif factor.function or factor.power != 1:
                raise ValueError(f"the term {term!r} takes a power or function of a category")
            elif self.baseline_products:
                choices[factor.name] = feature.categories
            else:
                choices[factor.name] = feature.with_columns()
        check_count(math.prod(map(len, [*choices.values(), *numbers])))
        parts, splines = [], sum(factor.df > 0 for factor in factors)
        for combination in itertools.product(*choices.values()):
            chosen = dict(zip(choices, combination))
            differing = [f for f in chosen if chosen[f] != baseline_of(self.categories[f])]
            for pieces in itertools.product(*numbers):
                product = tuple(sorted(j for _, columns in pieces for j in columns))
                name = name_of(factors, chosen, (text for text, _ in pieces))
                is_line = sum(isinstance(self.meanings[j], Bend) for j in product) < splines
                parts.append(Part(name, chosen, Effect(product, frozenset(differing)), is_line))
        return parts


def name_of(factors: list[Written], chosen: dict[str, Category], numbers: Iterator[str]) -> str:
    """The term as it was written, with a 0/1 column in the place of each feature of categories.

    `numbers` are the texts of the other factors.
    """
    texts = [
        f.text.replace(f.text.strip(), f"{f.name}={chosen[f.name]}")
        if f.name in chosen
        else next(numbers)
        for f in factors
    ]
    return "*".join(texts).strip()


def needed_parts(columns: Columns, terms: Sequence[str], present: set[Effect]) -> list[list[Part]]:
    """The parts of each term, but for those of a baseline whose effect is `present` already."""

    def priority(term: str) -> tuple[int, bool]:
        """Margins come first, and a feature that keeps all its columns before the others."""
        features = [columns.categories.get(factor.name) for factor in read_term(term)]
        baselines = [feature.baseline for feature in features if feature]
        return len(baselines), None not in baselines

    def is_needed(part: Part) -> bool:
        has_baseline = len(part.effect.features) < len(part.categories)
        return not (has_baseline and part.effect in present)

    needed, count, present = {}, 0, set(present)
    for term in sorted(terms, key=priority):
        needed[term] = list(filter(is_needed, columns.parts(term)))
        present.update(part.effect for part in needed[term])
        count += len(needed[term])
        check_count(count)
    return [needed[term] for term in terms]
