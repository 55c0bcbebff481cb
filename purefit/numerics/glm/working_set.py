"""An L1 penalty on a generalised linear model that has more terms than rows.

Few of its terms ever have a coefficient other than 0. So a few are fitted: the working set. They
are then joined by those others whose gradient exceeds their penalty, until there are none.

A score is a row's linear predictor. A basis is the terms as a solver has them: shifted, scaled and
perhaps recombined.

>>> from ...reference.logistic import Logistic
>>> from ..core.records import Data
>>> from .problem import GLM
>>> data = Data([[1.0, 2.0, 3.0, 4.0], [1.0, 0.0, 0.0, 1.0]], [[0.0, 0.0, 1.0, 1.0]], None, 4)
>>> model = GLM(linear_terms(2, True), Logistic(), is_l1=True)
>>> found = WorkingSet(data, model).optimum(1.0, model.family)
>>> [c != 0 for c in found.fit.predictor.coefficients[0][1:]]
[True, False]
"""

from __future__ import annotations

from ...reference.families import Family
from ..core.columns import full_ranges
from ..core.records import DesignRows
from ..design.basis import scaled_basis
from ..design.coefficients import scaled_penalties
from ..design.loops import UNWEIGHTED, design
from ..design.moments import terms_as_columns
from ..design.terms import linear_terms
from ..penalised.penalty import Penalty
from .deviance import null_intercepts
from .likelihood import WITHOUT_HESSIAN, likelihood, split, theta_of_classes
from .problem import Optimum
from .sparse_newton import SparseNewton, sparse_fit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..core.records import Data, Vector
    from .problem import GLM


#: At least so many terms may join at a time, or else as many as there are already.
FEWEST_JOINING = 20
#: A slope that exceeds the penalty by a smaller share does so only by rounding.
LEAST_EXCESS = 1e-9


class WorkingSet:
    """Each call of `optimum` starts from the coefficients that the last one found."""

    def __init__(self, data: Data, model: GLM) -> None:
        features, self.terms = terms_as_columns(data.without_targets(), model.terms)
        self.data, self.model, self.family = data, model, model.family
        self.basis = scaled_basis(self.terms, full_ranges(features))
        self.Z = design(features, self.basis, UNWEIGHTED)
        self.rows = DesignRows(self.Z, data.Y, data.w, data.n, data.offset)
        intercepts = [0.0] * self.family.score_count
        if self.terms.intercept:
            intercepts = null_intercepts(data, self.family)
        if self.family.score_count > 1:
            intercepts.insert(0, 0.0)
        #: The coefficients of the columns of Z: for the one score, or for every class.
        self.C = [[first] + [0.0] * (self.terms.column_count - 1) for first in intercepts]

    def optimum(self, gamma: float, family: Family) -> Optimum:
        self.model, self.family = self.model.replace(family=family), family
        l1 = scaled_penalties(self.basis, self.model.penalty(gamma).l1, 1)
        penalised = range(self.terms.first_slope, self.terms.column_count)
        history: list[float] = []
        fitted: set[int] = set()  # The columns of the last refit.
        while True:
            loss, slopes = self.loss_and_slopes()
            active = {j for c in self.C for j in penalised if c[j]}
            joining = [
                j for j in penalised if slopes[j] > l1[j] * (1 + LEAST_EXCESS) and j not in fitted
            ]
            if not joining and (fitted or not active):
                break
            joining.sort(key=lambda j: l1[j] - slopes[j])
            fitted = active.union(joining[: max(len(active), FEWEST_JOINING)])
            history += self.refit(sorted(fitted), l1)
        return Optimum(sparse_fit(self.basis, self.C, None, self.model.terms), history or [loss])

    def loss_and_slopes(self) -> tuple[float, list[float]]:
        """The loss; and for each column, the size of its gradient in the class where it is most."""
        theta = theta_of_classes(self.C)
        loss, gradient, _ = likelihood(
            self.rows, self.basis, self.family, theta, [], WITHOUT_HESSIAN
        )
        # The gradient of class 0 is minus the sum of the others.
        by_column = zip(*split(gradient, self.terms.column_count))
        return loss, [max(abs(sum(slopes)), *map(abs, slopes)) for slopes in by_column]

    def refit(self, columns: list[int], l1: Vector) -> list[float]:
        """Fit these columns alone, from their present coefficients. Returns the history."""
        data = self.data.replace(X=[self.Z[j] for j in columns])
        terms = linear_terms(len(columns), self.terms.intercept)
        penalty = Penalty(l1=[l1[j] for j in columns])
        extent = full_ranges(data.without_targets())
        method = SparseNewton(data, extent, self.model.replace(terms=terms), penalty)
        places = [0, *columns] if terms.intercept else columns
        method.start_from([[c[j] for j in places] for c in self.C])
        found = method.minimise()
        for t, c in enumerate(self.C):
            for j, value in zip(places, found.fit.predictor.of_columns(t)):
                c[j] = value
        return found.history
