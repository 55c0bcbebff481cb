"""A prediction as a Python module, which also runs on MicroPython."""

from __future__ import annotations

import keyword
import textwrap

from ..tables.dates import KINDS
from ..tables.features import CATEGORY, UNUSED, Feature
from ..tables.stand_ins import LIMITS, missing_dates, missing_numbers
from .compensated import variables_and_scores
from .formulas import MEANINGS, MIDNIGHT, Language, in_full, known_categories, wrapped
from .identifiers import identifiers
from .prediction import EXP, IDENTITY, SIGMOID, SOFTMAX, Prediction

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from ..tables.categories import Category

LINKS = {IDENTITY: "", EXP: "math.exp", SIGMOID: "_sigmoid", SOFTMAX: "_softmax"}
#: The module holds those that it calls.
HELPERS = {
    "_number": '''
def _number(value, missing=()):
    """A number of any type, or an array of them, in double precision."""
    kind = getattr(getattr(value, "dtype", None), "kind", "f")
    if isinstance(value, (str, bytes)) or kind not in "biuf":
        raise TypeError("%r is not a number" % (value,))
    value = value.astype(float) if getattr(value, "ndim", 0) else float(value)
    if value in missing:
        raise ValueError("%r stands for a missing value" % value)
    return value
''',
    "_category": """
def _category(value, known):
    for category in (value, str(value)):
        if category in known:
            return known[known.index(category)]
    raise ValueError("%r is none of the categories %r" % (value, known))
""",
    "_known_or_none": """
def _known_or_none(value, known):
    if _any_missing(value):
        raise ValueError("a category is missing")
    if value in known:
        return known[known.index(value)]
    text = " ".join(str(value).split())
    for category in known:
        if text == " ".join(str(category).split()):
            return category
    return None
""",
    "_any_missing": """
def _any_missing(*values):
    for value in values:
        if value is None or type(value).__name__ == "NAType" or value != value:
            return True
    return any(isinstance(value, str) and not value.strip() for value in values)
""",
    "_blank": """
def _blank():
    return float("nan")
""",
    "_in_full": f"""
def _in_full(when):
    if when is None or when != when:
        return when
    text = str(when)
    return text.replace("T", " ") + "{MIDNIGHT}"[len(text) :]
""",
    "_days": '''
def _days(when, kind, limits, missing=()):
    """The days in an object of the datetime module. A number within the limits is days already."""
    if hasattr(when, "total_seconds"):
        found, days = "duration", when / type(when)(days=1)
    elif hasattr(when, "isoformat"):
        found, seconds = "time", 0
        if hasattr(when, "year"):
            found, seconds = "date", (when.toordinal() - 719163) * 86400
        if hasattr(when, "hour"):
            seconds += when.hour * 3600 + when.minute * 60 + when.second
            if when.utcoffset() is not None:
                seconds -= int(when.utcoffset().total_seconds())
                found = "zoned" if found == "date" else found
        days = (seconds * 10**6 + getattr(when, "microsecond", 0)) / (86400 * 10**6)
    else:
        found, days = kind, _number(when, missing)
        if limits and not limits[0] < days < limits[1]:
            raise ValueError("%r cannot be taken as days: convert it to a date or time" % when)
    if found != kind:
        raise ValueError("%r is of the kind %r, but the model has %r" % (when, found, kind))
    return days
''',
    "_product_error": '''
def _product_error(a, b):
    """What rounding takes from a * b. Products of halves of 26 bits are exact (Dekker)."""
    a1, b1 = (134217729.0 * x - (134217729.0 * x - x) for x in (a, b))
    a2, b2 = a - a1, b - b1
    return a1 * b1 - a * b + a1 * b2 + a2 * b1 + a2 * b2
''',
    "_sigmoid": """
def _sigmoid(score):
    return math.exp(min(score, 0)) / (1 + math.exp(-abs(score)))
""",
    "_softmax": """
def _softmax(scores):
    top = max(scores)
    odds = [math.exp(score - top) for score in scores]
    total = sum(odds)
    return [each / total for each in odds]
""",
}
BUILT_INS = """TypeError ValueError abs any bytes float getattr hasattr int isinstance len max min
    str sum type"""


class Python(Language):
    reserved = (*keyword.kwlist, "math", *BUILT_INS.split())
    most_coefficients = 200_000
    newline = "\n        "

    def __init__(self, prediction: Prediction) -> None:
        super().__init__(prediction)
        self.parameters = identifiers(feature.name for feature in self.features)

    def feature(self, j: int) -> str:
        return self.parameters[j]

    def indicator(self, j: int, category: Category) -> str:
        return f"({self.parameters[j]} == {self.spelt(j, category)!r})"

    def is_unseen(self, j: int) -> str:
        return f"{self.parameters[j]} is None"

    def choose(self, condition: str, value: str, otherwise: str) -> str:
        return f"({value} if {condition} else {otherwise})"

    def spelt(self, j: int, category: Category) -> Category:
        return in_full(category) if j in self.dated else category

    def product_error(self, a: str, b: str, product: str) -> str:
        return f"_product_error({a}, {b})"

    def call(self, function: str, *arguments: str) -> str:
        return super().call(f"math.{function}", *arguments)

    def source(self, name: str) -> str:
        self.check_size()
        variables, scores = variables_and_scores(self)
        link, result = LINKS[self.prediction.link], f"({self.newline}{scores[0]}\n    )"
        if len(scores) > 1:
            each = (f"        # {o!r}{self.newline}{s},\n" for o, s in zip(self.outputs, scores))
            result = f"[\n{''.join(each)}    ]"
            result = f"({result})" if link else result
        statements = [
            *self.blank_for_gaps(),
            *self.conversions(),
            *(f"{k} = {v}" for k, v in variables.items()),
        ]
        body = "".join(f"    {line}\n" for line in [*statements, f"return {link}{result}"])
        calls = body + "".join(text for helper, text in HELPERS.items() if f"{helper}(" in body)
        parts = [text.lstrip() for helper, text in HELPERS.items() if f"{helper}(" in calls]
        parts.append(f"{self.signature(name)}\n{self.docstring()}{body}")
        text = "\n\n".join(parts)
        return "import math\n\n\n" + text if "math." in text else text

    def signature(self, name: str) -> str:
        listed = ", ".join(self.parameters)
        if len(name + listed) > 90:
            lines = textwrap.wrap(listed, 92, break_long_words=False)
            listed = "".join(f"\n    {line}" for line in lines) + "\n"
        return f"def {name}({listed}):"

    def docstring(self) -> str:
        notes = []
        for parameter, feature in zip(self.parameters, self.features):
            facts = [repr(feature.name)] * (parameter != feature.name)
            facts += [MEANINGS[feature.kind]] if feature.kind in MEANINGS else []
            facts += ["or an object of the datetime module"] * (feature.kind in KINDS)
            notes += [f"{parameter}: {', '.join(facts)}"] if facts else []
        first, *others = self.prediction.about
        text = "\n".join(wrapped([first, "", *others, *[""] * bool(notes), *notes]))
        escaped = text.replace("\\", "\\\\").replace('"', '\\"')
        return textwrap.indent(f'"""{escaped}\n"""\n', "    ")

    def blank_for_gaps(self) -> Iterable[str]:
        if self.prediction.drops_gaps:
            used = (p for p, f in zip(self.parameters, self.features) if f.kind != UNUSED)
            yield f"if _any_missing({', '.join(used)}):"
            count = len(self.outputs)
            yield f"    return [_blank()] * {count}" if count > 1 else "    return _blank()"

    def conversions(self) -> Iterable[str]:
        for j, (parameter, feature) in enumerate(zip(self.parameters, self.features)):
            if feature.kind == CATEGORY:
                known = tuple(self.spelt(j, category) for category in known_categories(feature))
                value = f"_in_full({parameter})" if j in self.dated else parameter
                helper = "_known_or_none" if self.prediction.shares else "_category"
                yield f"{parameter} = {helper}({value}, {known!r})"
            elif j in self.used:
                yield f"{parameter} = {as_number(parameter, feature)}"


def as_number(parameter: str, feature: Feature) -> str:
    """An expression that checks a number or a date, and gives it as a double."""
    codes = f", missing={missing_numbers(feature)}" if missing_numbers(feature) else ""
    if feature.kind not in KINDS:
        return f"_number({parameter}{codes})"
    days = f"_days({parameter}, {feature.kind!r}, {LIMITS.get(feature.kind)}{codes})"
    return f"_number({days}, missing={missing_dates(feature)})" if missing_dates(feature) else days
