"""A score whose terms cancel, in double-double: beside each variable v, v_low is its error.

It uses only the four operations on doubles, since SQL has nothing more precise.
"""

from __future__ import annotations

from ..numerics.core.double_double import Pair
from .formulas import Formula, Language, plain_score
from .prediction import Shifted

#: All the variables match this.
VARIABLE = r"(b|column|z|term|grid)_\d+(_\d+)?(_low)?"


class Scores:
    """Writes the scores of one prediction. A variable means the same in all of them."""

    def __init__(self, language: Language) -> None:
        self.language, self.count = language, 0
        self.numbers: dict[object, int] = {}
        self.stage_of: dict[str, int] = {}
        self.stages: list[dict[str, str]] = []

    def formula(self, b: list[Pair]) -> Formula:
        language = self.language
        if not (language.prediction.cancels and any(high for high, _ in b)):
            return plain_score(language, b)
        self.stage_of, self.stages, self.count = {}, [], self.count + 1
        parts = enumerate(zip(b, language.prediction.terms))
        terms = [self.term(k, b_k, term.factors) for k, (b_k, term) in parts if b_k[0]]
        return Formula(self.stages, self.total(terms))

    def let(self, name: str, value: str, *needs: str) -> str:
        """Define a variable, in the first stage after those that it needs."""
        stage = self.stage_of[name] = max((self.stage_of[v] + 1 for v in needs), default=0)
        if stage == len(self.stages):
            self.stages.append({})
        self.stages[stage][name] = value
        return name

    def name(self, stem: str, meaning: object) -> str:
        return f"{stem}_{self.numbers.setdefault(meaning, len(self.numbers) + 1)}"

    def shifted(self, factor: Shifted) -> str:
        """z = column·scale - offset. Its error is that of Knuth's two-sum."""
        language = self.language
        scaled = f"{language.number(factor.scale)} * {language.column(factor.column)}"
        x, shift = self.let(self.name("column", factor), scaled), language.signed(-factor.offset)
        z = self.let(self.name("z", factor), f"{x} {shift}", x)
        self.let(f"{z}_low", f"({x} - ({z} - ({z} - {x}))) + ({x} - {z} {shift})", z)
        return z

    def product(self, factors: tuple[Shifted, ...]) -> str:
        """By halves, which takes few stages."""
        if len(factors) == 1:
            return self.shifted(factors[0])
        half = len(factors) // 2
        a, b = self.product(factors[:half]), self.product(factors[half:])
        return self.times(self.name("z", factors), a, b)

    def term(self, k: int, coefficient: Pair, factors: tuple[Shifted, ...]) -> str:
        high, low = map(self.language.number, coefficient)
        b = self.let(f"b_{self.count}_{k}", high)
        self.let(f"{b}_low", low)
        return self.times(f"term_{self.count}_{k}", b, self.product(factors)) if factors else b

    def times(self, name: str, a: str, b: str) -> str:
        error, needs = self.language.product_error(a, b, name), (f"{a}_low", f"{b}_low")
        self.let(name, f"{a} * {b}", *needs)
        self.let(f"{name}_low", f"{error} + {a} * {b}_low + {a}_low * {b}", *needs)
        return name

    def total(self, terms: list[str]) -> str:
        """Adding and subtracting a large number rounds each term to one grid, on which their sum
        is exact. What is left of them is small (Rump, Ogita and Oishi's extraction)."""
        language = self.language
        sizes = language.chain([f"+ {language.call('fabs', term)}" for term in terms])
        grid = self.let(f"grid_{self.count}", f"{language.number(4)} * ({sizes})", *terms)
        rounded = [f"+ ({term} + {grid} - {grid})" for term in terms]
        left = [f"+ ({term} - ({term} + {grid} - {grid}) + {term}_low)" for term in terms]
        return language.chain([f"+ ({language.chain(parts)})" for parts in (rounded, left)])


def variables_and_scores(language: Language) -> tuple[dict[str, str], list[str]]:
    """For a language that has statements: the variables, in order, and each score."""
    formulas = list(map(Scores(language).formula, language.prediction.b))
    variables = {k: v for formula in formulas for stage in formula.stages for k, v in stage.items()}
    return variables, [formula.value for formula in formulas]
