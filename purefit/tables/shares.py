"""How common each category was in training. `unseen="average"` mixes their effects by that.

A row of an unseen category has these shares in place of its 0/1 columns. Each term is linear in the
columns of one feature, so the row gets the mean effect, whichever category is the baseline.

>>> from .features import CATEGORY, simple
>>> city = simple("city", CATEGORY).replace(categories=("Bern", "Oslo"), baseline="Bern")
>>> shares_of(Schema((city,), True), Data([[0.0, 1.0]], [], [1.0, 3.0], 2), 1.0).means
[0.75]
"""

from __future__ import annotations

import math

from ..numerics.core.records import Data, Record
from ..numerics.design.basis import identity_basis
from ..numerics.design.loops import moments
from .features import CATEGORY, Schema


class Shares(Record):
    means: list[float]  # Of each 0/1 column, by weight.
    log_weight: float  # The logarithm of the total weight, which no stream can then overflow.

    def by_feature(self, schema: Schema) -> dict[int, list[float]]:
        """The means of the columns of each feature that has categories, by its number."""
        means = iter(self.means)
        return {k: [next(means) for _ in span] for k, span in dummy_places(schema).items()}

    def faded(self, forgetting: float, age: int) -> Shares:
        """The same, after so many further rows."""
        return self.replace(log_weight=self.log_weight + age * math.log(forgetting))

    def joined(self, other: Shares) -> Shares:
        """The shares in the rows of both."""
        top = max(self.log_weight, other.log_weight)
        v, w = math.exp(self.log_weight - top), math.exp(other.log_weight - top)
        means = [(v * a + w * b) / (v + w) for a, b in zip(self.means, other.means)]
        return Shares(means, top + math.log(v + w))


def dummy_places(schema: Schema) -> dict[int, range]:
    """For each feature that has categories, the places of its 0/1 columns among all the columns."""
    places, start = {}, 0
    for k, feature in enumerate(schema.features):
        span = range(start, start + feature.column_count())
        if feature.kind == CATEGORY:
            places[k] = span
        start = span.stop
    return places


def shares_of(schema: Schema | None, data: Data, weight_unit: float) -> Shares | None:
    """The shares in these rows; or None, if no feature has categories."""
    spans = dummy_places(schema).values() if schema else ()
    if not spans:
        return None
    sums, _ = moments(data.without_targets(), identity_basis(len(data.X)))
    weight = data.total_weight()
    means = [min(sums[j] / weight, 1.0) for span in spans for j in span]
    return Shares(means, math.log(weight) + math.log(weight_unit))
