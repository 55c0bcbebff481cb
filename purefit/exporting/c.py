"""A prediction as a C99 function. The user's names and categories stand only in comments, and as
their letters and digits in the names of constants.
"""

from __future__ import annotations

import math
import unicodedata

from ..tables.features import UNUSED, Feature
from ..tables.stand_ins import LIMITS, missing_numbers
from .compensated import variables_and_scores
from .formulas import MEANINGS, Language, block_comment, inert, wrapped
from .identifiers import identifiers
from .prediction import EXP, IDENTITY, SIGMOID, SOFTMAX

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from ..tables.categories import Category

LINKS = {IDENTITY: "{}", SOFTMAX: "{}", EXP: "exp({})", SIGMOID: "1.0 / (1.0 + exp(-({})))"}
NORMALISE = """\
    double top = out[0], total = 0.0;
    for (int k = 1; k < {count}; k++) top = fmax(top, out[k]);
    for (int k = 0; k < {count}; k++) total += out[k] = exp(out[k] - top);
    for (int k = 0; k < {count}; k++) out[k] /= total;
"""
KEYWORDS = """asm auto bool break case char const continue default do double else enum extern false
    float for goto if inline int long main register restrict return short signed sizeof static
    struct switch true typedef typeof union unsigned void volatile while"""
#: The functions of math.h that Python's `math` may lack.
OF_MATH_H = """abs cbrt exp2 fdim fma fmax fmin ilogb j0 j1 jn llrint llround logb lrint lround
    nearbyint nexttoward remquo rint round scalbln scalbn signbit tgamma y0 y1 yn"""


class C(Language):
    reserved = frozenset([*KEYWORDS.split(), "NAN", "INFINITY"]) | {
        function + suffix
        for function in [*OF_MATH_H.split(), *dir(math)]
        for suffix in ("", "f", "l")
    }
    most_coefficients = 200_000
    newline = "\n        "

    #: For each feature, the name of each category's constant.
    constants: list[dict[Category, str]]

    def feature(self, j: int) -> str:
        return f"x[{j}]"

    def indicator(self, j: int, category: Category) -> str:
        return f"(x[{j}] == {self.constants[j][category]})"

    def choose(self, condition: str, value: str, otherwise: str) -> str:
        return f"({condition} ? {value} : {otherwise})"

    def product_error(self, a: str, b: str, product: str) -> str:
        """With the product as its argument, a compiler cannot fuse that with anything else."""
        return f"fma({a}, {b}, -{product})"

    def remark(self, text: str) -> str:
        return f" /* {inert(repr(text)[1:-1])} */"

    def source(self, name: str) -> str:
        self.check_size()
        self.constants = constants_of(self.features, name)
        variables, scores = variables_and_scores(self)
        values = list(map(LINKS[self.prediction.link].format, scores))
        body = "".join(f"    const double {k} = {value};\n" for k, value in variables.items())
        if len(scores) == 1:
            signature, refusal = f"double {name}(const double x[])", "return NAN;"
            body += f"    return {values[0]};\n"
        else:
            signature = f"void {name}(const double x[], double out[])"
            refusal = f"for (int k = 0; k < {len(scores)}; k++) out[k] = NAN;\n        return;"
            body += "".join(f"    out[{k}] = {value};\n" for k, value in enumerate(values))
            body += NORMALISE.format(count=len(scores)) * (self.prediction.link == SOFTMAX)
        if faults := [f"|| {fault}" for j in range(len(self.features)) for fault in self.faults(j)]:
            body = f"    if ({self.chain(faults, '||')}) {{\n        {refusal}\n    }}\n{body}"
        if "x[" not in body:  # A penalty has left only the intercept.
            body = f"    (void)x;\n{body}"
        head = f"{block_comment(self.comment())}{signature};\n"
        return "\n".join(
            ["#include <math.h>\n", head, *self.definitions(), f"{signature}\n{{\n{body}}}\n"]
        )

    def definitions(self) -> Iterator[str]:
        for constants in filter(None, self.constants):
            numbered = enumerate(constants.items())
            yield "".join(f"#define {word} {k}{self.remark(str(c))}\n" for k, (c, word) in numbered)

    def faults(self, j: int) -> Iterator[str]:
        """The conditions under which feature j has no answer."""
        feature, x = self.features[j], self.feature(j)
        if feature.kind != UNUSED and (self.prediction.drops_gaps or j in self.prediction.shares):
            yield f"isnan({x})"
        if feature.categories:
            yield from () if self.prediction.shares else [self.is_unseen(j)]
        elif j in self.used:
            yield from (f"{x} == {self.number(code)}" for code in missing_numbers(feature))
            if feature.kind in LIMITS:
                low, high = LIMITS[feature.kind]
                yield f"!({x} > {low} && {x} < {high})"

    def is_unseen(self, j: int) -> str:
        feature, x = self.features[j], self.feature(j)
        unseen = "".join(f" && !{self.indicator(j, category)}" for category in feature.unseen)
        return f"!({x} >= 0 && {x} < {len(feature.categories)} && {x} == (int){x}{unseen})"

    def comment(self) -> list[str]:
        lines = [*self.prediction.about, ""]
        for j, feature in enumerate(self.features):
            other = "-1 for any other" if self.prediction.shares else "the result is NAN"
            meaning = f"one of its constants below, or {other}" if feature.categories else ""
            meaning = MEANINGS.get(feature.kind, meaning)
            lines.append(f"x[{j}]  {feature.name!r}" + f": {meaning}" * bool(meaning))
        if len(self.outputs) > 1:
            lines += ["", *(f"out[{k}]  {output!r}" for k, output in enumerate(self.outputs))]
        return wrapped(lines)


def constants_of(features: Sequence[Feature], function: str) -> list[dict[Category, str]]:
    """Distinct names, such as PREDICT_CITY_OSLO."""
    texts = (f"{function}_{f.name[:25]}_{str(c)[:25]}" for f in features for c in f.categories)
    words = iter(identifiers(unicodedata.normalize("NFKD", text).upper() for text in texts))
    return [{category: next(words) for category in feature.categories} for feature in features]
