"""What the models with inference share: `errors`, `groups`, intervals and diagnostics."""

from __future__ import annotations

from ..backends import run
from ..numerics.core.algebra import weighted_sum
from ..numerics.core.double_double import ldexp
from ..numerics.core.records import Data, Record
from ..numerics.inference.uncertainty import intervals
from ..reference.errors import DataError
from ..tables.inputs import locate
from ..tables.layout import with_functions
from ..tables.parameters import choice
from ..tables.weightless import ignoring_weightless_rows
from ..tables.weights import Weighted, WithWeights, new_weights
from .base import as_intervals
from .fields import lists
from .parametric import Parametric

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from typing_extensions import Self

    from ..backends import Backend, Progress
    from ..numerics.core.records import Matrix
    from ..numerics.design.coefficients import Fit
    from ..numerics.inference.robust import Clusters
    from ..numerics.inference.uncertainty import Uncertainty
    from ..numerics.linear.covariance import Covariance
    from ..tables.inputs import Input
    from .base import Fitted, Query
    from .diagnostics import Diagnostics
    from .fields import Document, Fields

ERRORS = ("classical", "HC0", "HC1", "HC2", "HC3", "cluster")
#: The terms imply a constant if they leave 1e-13 of it, which is noise.
NO_RESIDUAL = 1e-26
SAVED_WITHOUT = "the model was saved without how its terms are collinear: fit it again"


class Grouped(WithWeights):
    """What `fit` passes on in place of the weights, if it was given `groups`."""

    groups: Any


class Clustered(Weighted):
    clusters: Clusters


class Robust(Record):
    """Errors other than the classical ones."""

    kind: str  # One of ERRORS.
    roots: list[Matrix]  # Of the covariance of u, for each target.
    clusters: int | None  # How many there were.


class WithInference(Parametric):
    """Subclasses supply `_uncertainties`, `_was_weighted` and `_influence`."""

    errors: str

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        groups: Any = None,
        progress: Progress | None = None,
    ) -> Self:
        """Fit the model. For `errors="cluster"`, `groups` labels the cluster of each row."""
        return self._keep(run(self._fit, progress, X, y, grouped(sample_weight, groups), None))

    def diagnostics(self, X: Any, y: Any, sample_weight: Any = None) -> Diagnostics:
        """The residuals, leverage and influence of the rows that the model was fitted to."""
        return run(self._diagnostics, None, X, y, sample_weight)

    # What a subclass supplies.

    def _uncertainties(self, fitted: Fitted) -> list[Uncertainty]:
        """For each target. It raises a ValueError for a fit that has none."""
        raise NotImplementedError

    def _was_weighted(self, fitted: Fitted) -> bool:
        raise NotImplementedError

    def _influence(self, fitted: Fitted, data: Data) -> list[Matrix]:
        """For each target, the columns of `Diagnostics`. It refuses a y that gives another loss."""
        raise NotImplementedError

    def _constant(self, fitted: Fitted) -> Matrix:
        """The scaled coefficients that make a constant of the terms, if any are known to."""
        return []

    def _responses(
        self, backend: Backend, X: Input, y: Input, result: Any, exposure: Any
    ) -> Matrix:
        """The targets as the fit had them."""
        return y.columns

    # The fit.

    def _weighted(self, backend: Backend, X: Input, y: Input, w: Any) -> Weighted:
        if not isinstance(w, Grouped):
            return super()._weighted(backend, X, y, w)
        from ..tables.groups import read_groups

        data, doublings, kept = super()._weighted(backend, X, y, w.sample_weight)
        labels = y.labels if X.labels is None else X.labels
        clusters = read_groups(backend, w.groups, X.rows, labels, kept)
        return Clustered(data, doublings, kept, clusters)

    def _errors(self, weighted: Weighted, *offered: str) -> str:
        kind = choice("errors", self.errors, *offered)
        if kind == "cluster" and not isinstance(weighted, Clustered):
            raise ValueError(
                'errors="cluster" needs the cluster of each row: fit(X, y, groups=...)'
            )
        if kind != "cluster" and isinstance(weighted, Clustered):
            raise ValueError(f'groups are only for errors="cluster", but errors is {kind!r}')
        return kind

    # Intervals and diagnostics.

    def _intervals(self, backend: Backend, X: Any, level: float, new: bool, w: Any) -> Any:
        given = self._features(backend, X, self._state)
        fitted = given.fitted
        return as_intervals(self._ends(backend, given, level, new, w), fitted.flat, given.array)

    def _ends(self, backend: Backend, X: Query, level: float, new: bool, w: Any) -> list[Matrix]:
        """The lows and the highs for each target: of f(x), or of a `new` row of the weight w."""
        from ..numerics.inference.tails import interval_multiplier
        from .summary import checked

        each, result, weights = self._uncertainties(X.fitted), X.fitted.result, None
        if not each[0].df:
            raise DataError("an interval needs more rows than coefficients, to estimate the noise")
        if lacks_null_vectors(result.fit, each[0]):
            raise DataError(f"there are no intervals, as {SAVED_WITHOUT}")
        if new and (w is not None or self._was_weighted(X.fitted)):
            weights = new_weights(backend, X, w, result.doublings)
        centres, t = (
            self._outputs(X, self._evaluate),
            interval_multiplier(checked(level), each[0].df),
        )
        rows = Data(with_functions(result.layout, X.columns, X.rows), [], weights, X.rows)
        return [intervals(one, rows, f, t, new) for one, f in zip(each, centres)]

    @ignoring_weightless_rows
    def _diagnostics(self, backend: Backend, X: Any, y: Any, w: Any) -> Diagnostics:
        from ..numerics.design.moments import sums_of
        from .diagnostics import Diagnostics, among_all_rows, check_as_in_training

        fitted = self._state
        self._uncertainties(fitted)
        features = self._features(backend, X, fitted)
        targets = self._targets(backend, y, features.rows, fitted)
        locate(features, "X")
        locate(targets, "y")
        if len(targets.columns) != len(fitted.result.fit.predictor.b):
            raise DataError("y has another number of targets than the model was fitted to")
        result = fitted.result
        targets = targets.replace(columns=self._responses(backend, features, targets, result, None))
        columns = with_functions(result.layout, features.columns, features.rows)
        data, doublings, kept = self._weighted(
            backend, features.replace(columns=columns), targets, w
        )
        if data.w is not None:
            data = data.replace(w=weighted_sum([ldexp(1, doublings - result.doublings)], [data.w]))
        elif self._was_weighted(fitted):
            raise DataError("after a weighted fit, diagnostics need the same sample_weight")
        if data.n != fitted.rows:
            raise DataError(
                f"diagnostics need the {fitted.rows:,} rows that the model was fitted to, "
                f"but X has {data.n:,}"
            )
        found = self._influence(fitted, data)
        parameters = result.fit.rank + result.layout.terms.intercept
        check_as_in_training(sums_of(found[0][2])[0], parameters)
        if kept:
            found = [among_all_rows(columns, kept, features.rows) for columns in found]
        return Diagnostics(found, fitted.flat or not self._several_targets, features.array)

    def _copy(self) -> Self:
        """For a summary, which must not change when the model is fitted again."""
        copy = object.__new__(type(self))
        copy.__dict__.update(self.__dict__, _fitted=self._state)
        return copy


def lacks_null_vectors(fit: Fit, uncertainty: Uncertainty) -> bool:
    """Format 1 did not keep those of a classifier."""
    return bool(fit.unidentified) and not uncertainty.covariance.null


def grouped(sample_weight: Any, groups: Any) -> Any:
    return sample_weight if groups is None else Grouped(sample_weight, groups)


def robust_errors(
    kind: str, covariance: Covariance, data: Data, residuals: Matrix, weighted: Weighted
) -> Robust:
    from ..numerics.inference.robust import cluster_root, hc_root

    rows = data.without_targets()
    if isinstance(weighted, Clustered):
        roots = [cluster_root(covariance, rows, r, weighted.clusters) for r in residuals]
        return Robust(kind, roots, weighted.clusters.number)
    return Robust(kind, [hc_root(covariance, rows, r, kind) for r in residuals], None)


def of_robust(robust: Robust | None) -> Document | None:
    if robust is None:
        return None
    kind, roots, clusters = robust
    return {"errors": kind, "roots": list(map(lists, roots)), "clusters": clusters}


def to_robust(fields: Fields, size: int, targets: int) -> Robust | None:
    if not fields.has("robust"):
        return None
    part = fields.part("robust")
    kind = part.get("errors", str)
    part.require("errors", kind in ERRORS[1:])
    roots: list[Matrix] = [
        [part.numbers("roots", vector, size) for vector in part.each("roots", root, size, list)]
        for root in part.items("roots", targets, list)
    ]
    return Robust(kind, roots, part.whole("clusters", 2) if kind == "cluster" else None)
