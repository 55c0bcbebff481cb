"""`anova`: type II tests, as in Fox and Weisberg's `car::Anova`.

An effect is a feature with its powers or its 0/1 columns, or one of the `terms`. It is tested given
all the others, but not given its relatives: the products that hold it. Its Wald statistic is that
of it and its relatives together, less that of the relatives. Neither depends on any baseline.
"""

from __future__ import annotations

import contextlib
import math

from ..numerics.core.records import Record
from ..numerics.inference.hypotheses import Untestable
from ..reference.inference import wald_test
from ..tables.data_table import DataTable
from ..tables.layout import factors_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from ..results.with_errors import ResultWithErrors

    #: From the places of some coefficients, Wald's statistic and its df for each target.
    Walds = Callable[[list[int]], list[tuple[float, int]]]


class TestedEffect(Record):
    name: str
    places: list[int]  # Of its coefficients.
    products: set[frozenset[tuple[int, str, int]]]  # The factors of each, whatever their category.

    def is_within(self, other: TestedEffect) -> bool:
        return any(own < larger for own in self.products for larger in other.products)


def effects_of(
    result: ResultWithErrors, places_of: Callable[[str], list[int]]
) -> list[TestedEffect]:
    """`places_of` finds the coefficients of one of the `terms`."""
    layout, features = result.layout, result.training.features()
    factors = dict(enumerate(factors_of(layout, features), layout.terms.first_slope))
    of_terms = {}
    for term in layout.extra:
        with contextlib.suppress(ValueError):  # A feature of one category leaves it no coefficient.
            of_terms[term.strip()] = places_of(term)
    of_features: dict[str, list[int]] = {}
    for place in sorted(factors.keys() - {j for places in of_terms.values() for j in places}):
        of_features.setdefault(features[factors[place][0].feature].name, []).append(place)

    def product(place: int) -> frozenset[tuple[int, str, int]]:
        return frozenset((f.feature, f.function, f.power) for f in factors[place])

    named = [*of_features.items(), *of_terms.items()]
    return [TestedEffect(name, places, set(map(product, places))) for name, places in named]


def type_two_tests(
    result: ResultWithErrors, places_of: Callable[[str], list[int]], walds: Walds, df: float
) -> DataTable:
    """A row for each effect, of each target. One that the data cannot test has NaN."""
    effects, targets = effects_of(result, places_of), result.training.names_of_targets()
    rows = []
    for effect in effects:
        relatives = [j for other in effects if effect.is_within(other) for j in other.places]
        for t, (statistic, count) in enumerate(
            gains(effect.places, relatives, walds, len(targets))
        ):
            test = wald_test(statistic, count, df) if count else (math.nan, math.nan)
            rows.append((t, f"target {targets[t]}", effect.name, count, *test))
    _, *columns = map(list, zip(*sorted(rows, key=lambda row: row[0])))
    table = DataTable(zip(("of", "term", "df", "statistic", "p_value"), columns))
    if len(targets) == 1:
        del table["of"]
    return table


def gains(
    places: list[int], relatives: list[int], walds: Walds, targets: int
) -> list[tuple[float, int]]:
    """What the coefficients at these places add to the statistic and the df of their relatives."""
    nothing = [(0.0, 0)] * targets
    try:
        together = walds(sorted({*places, *relatives}))
    except Untestable:
        return nothing
    try:
        before = walds(sorted(relatives)) if relatives else nothing
    except Untestable:  # The data fix no combination of the relatives, so those add nothing.
        before = nothing
    return [(max(a - b, 0.0), m - n) for (a, m), (b, n) in zip(together, before)]
