"""A score as arithmetic, which Python, C and SQL write alike but for a few words."""

from __future__ import annotations

import re
import textwrap
from collections import Counter

from ..numerics.core.double_double import Pair
from ..numerics.core.records import Record
from ..tables.features import UNUSED, Feature
from ..tables.layout import Factor
from ..tables.products import Bend
from .prediction import Prediction, Shifted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable

    from ..tables.categories import Category

#: Parsers nest a + b + c one level for each operand, and SQL allows 1,000 levels. So longer chains
#: than this are put in brackets, and those in brackets again.
LONGEST_CHAIN = 40
#: What fills up a date that has less than nanoseconds.
MIDNIGHT = "YYYY-MM-DD 00:00:00.000000000"
#: What the number is that stands for a feature.
MEANINGS = {
    "boolean": "0 or 1",
    "date": "days since 1970-01-01",
    "zoned": "days since 1970-01-01, in UTC",
    "time": "a fraction of a day",
    "duration": "days",
    UNUSED: "not used",
}


class Formula(Record):
    """An expression, and the variables that it needs. Each stage uses only those before it."""

    stages: list[dict[str, str]]
    value: str


class Language:
    """Writes one prediction in one language."""

    reserved: Collection[str] = ()  # Names that the function cannot have.
    most_coefficients: int
    newline: str  # With the indentation of a term.

    def __init__(self, prediction: Prediction) -> None:
        self.prediction = prediction
        self.features, self.outputs = prediction.features, prediction.outputs
        kept = (t for t, *b_k in zip(prediction.terms, *prediction.b) if any(x for x, _ in b_k))
        #: The features that are in a term whose coefficient is not 0.
        self.used = {factor.column.feature for term in kept for factor in term.factors}
        #: Those whose categories are dates.
        self.dated = {j for j, feature in enumerate(self.features) if are_dates(feature)}

    def source(self, name: str) -> str:
        raise NotImplementedError

    def feature(self, j: int) -> str:
        """Feature j, as a number."""
        raise NotImplementedError

    def indicator(self, j: int, category: Category) -> str:
        """1 if feature j is this category, and else 0."""
        raise NotImplementedError

    def is_unseen(self, j: int) -> str:
        """Whether feature j has a category that the fit did not."""
        raise NotImplementedError

    def choose(self, condition: str, value: str, otherwise: str) -> str:
        raise NotImplementedError

    def product_error(self, a: str, b: str, product: str) -> str:
        """Exactly what rounding took from the product of a and b."""
        raise NotImplementedError

    def call(self, function: str, *arguments: str) -> str:
        """A function of C's math.h."""
        return f"{function}({', '.join(arguments)})"

    def number(self, x: float) -> str:
        return repr(float(x))

    def remark(self, text: str) -> str:
        """A comment to follow a term, if the term does not show what it is."""
        return ""

    def check_size(self, copies: int = 1) -> None:
        count = copies * sum(bool(high) for b in self.prediction.b for high, _ in b)
        if count > self.most_coefficients:
            raise ValueError(
                f"the {type(self).__name__} would hold {count:,} coefficients, and the limit is "
                f"{self.most_coefficients:,}: fit fewer terms or classes, or use an L1 penalty"
            )

    def column(self, factor: Factor) -> str:
        if factor.category is not None:
            j, shares = factor.feature, self.prediction.shares.get(factor.feature)
            known = self.indicator(j, factor.category)
            if shares:
                return self.choose(self.is_unseen(j), self.number(shares[factor.category]), known)
            return known
        value = self.feature(factor.feature)
        if isinstance(factor, Bend):
            return self.bend(value, *factor.knots)
        value = self.call(factor.function, value) if factor.function else value
        return value if factor.power > 0 else f"({self.number(1)} / {value})"

    def bend(self, x: str, a: float, b: float, c: float) -> str:
        """The column of a spline, in the same steps as `reference.splines.bend`."""

        def cubic(d: str, width: float) -> str:
            ratios = f"({d} / {self.number(width)}) * ({d} / {self.number(c - a)})"
            return f"{d} * {ratios} / {self.number(3)}"

        line = f"(({x} {self.signed(-b)}) {self.signed(((b - a) - (c - b)) / 3)})"
        value = self.choose(
            f"{x} < {self.number(c)}", f"{cubic(f'({self.number(c)} - {x})', c - b)} + {line}", line
        )
        value = self.choose(
            f"{x} < {self.number(b)}", cubic(f"({x} {self.signed(-a)})", b - a), value
        )
        return self.choose(f"{x} < {self.number(a)}", self.number(0), value)

    def signed(self, x: float) -> str:
        return f"{'-' if x < 0 else '+'} {self.number(abs(x))}"

    def chain(self, operands: list[str], operator: str = "+") -> str:
        """The operands, one on each line. Each begins with its operator, which the first loses."""

        def joined(group: list[str]) -> str:
            first = re.sub("^- ", "-", group[0].removeprefix(operator + " "))
            return self.newline.join([first, *group[1:]])

        while len(operands) > LONGEST_CHAIN:
            starts = range(0, len(operands), LONGEST_CHAIN)
            operands = [f"{operator} ({joined(operands[k : k + LONGEST_CHAIN])})" for k in starts]
        return joined(operands) if operands else self.number(0)


def plain_score(language: Language, b: list[Pair]) -> Formula:
    """Σ bₖ·termₖ, without the terms whose coefficient is 0."""

    def power(factor: Shifted, exponent: int) -> str:
        z = column = language.column(factor.column)
        z += f" * {language.number(factor.scale)}" if factor.scale != 1 else ""
        z += f" {language.signed(-factor.offset)}" if factor.offset else ""
        if exponent > 1:
            return language.call("pow", z, str(exponent))
        return z if z == column else f"({z})"

    summands = []
    for term, (b_k, _) in zip(language.prediction.terms, b):
        if b_k:
            powers = [power(*each) for each in Counter(term.factors).items()]
            remark = language.remark(term.name) if powers else ""
            summands.append(" * ".join([language.signed(b_k), *powers]) + remark)
    return Formula([], language.chain(summands))


def known_categories(feature: Feature) -> list[Category]:
    """Those that the model can answer for."""
    return [category for category in feature.categories if category not in feature.unseen]


def are_dates(feature: Feature) -> bool:
    """Whether a feature's categories are dates, of which no two are the same moment."""
    texts = [str(category) for category in feature.categories]
    is_iso = all(re.fullmatch(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?", text) for text in texts)
    return is_iso and 0 < len(set(map(in_full, texts))) == len(texts)


def in_full(date: Category) -> str:
    """One spelling for a date of any precision, which the exports can make without parsing it.

    >>> in_full("2024-01-31T09:30")
    '2024-01-31 09:30:00.000000000'
    """
    text = str(date)
    return text.replace("T", " ") + MIDNIGHT[len(text) :]


def wrapped(paragraphs: Iterable[str], indent: str = "") -> list[str]:
    """Lines for a comment, with all that is not printable spelt out."""
    texts = ("".join(c if c.isprintable() else ascii(c)[1:-1] for c in p) for p in paragraphs)
    fill = textwrap.TextWrapper(92, subsequent_indent=indent, break_on_hyphens=False)
    return [line for text in texts for line in fill.wrap(text) or [""]]


def inert(text: str) -> str:
    """Text that neither ends nor opens a /* comment */, and holds none of C's trigraphs."""
    return re.sub(r"(?<=\*)/|(?<=/)\*|(?<=\?)\?", lambda found: f"\\x{ord(found[0]):02x}", text)


def block_comment(lines: list[str]) -> str:
    return "/* " + "\n * ".join(map(inert, lines)).replace(" \n", "\n") + "\n */\n"
