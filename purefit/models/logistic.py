"""LogisticRegression."""

from __future__ import annotations

import math
from collections import Counter

from ..backends import run
from ..numerics.core.dummies import dummy_columns
from ..numerics.glm.probabilities import most_likely, softmax
from ..reference.errors import DataError
from ..reference.logistic import Logistic
from ..reference.softmax import Softmax
from ..tables.inputs import Input, read
from ..tables.parameters import choice, number_or_auto
from ..tables.weightless import ignoring_weightless_rows
from . import scikit_learn
from .base import Fitted, as_rows, to_numpy
from .glm import Generalised, GeneralisedLinear, trace_of
from .labels import Labels, as_label_array, encode
from .parametric import Trace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any, Literal

    from ..backends import Backend, Progress
    from ..numerics.core.records import Data, Matrix
    from ..numerics.glm.problem import GLM, Optimum
    from ..tables.layout import Layout
    from ..tables.weights import Weighted
    from .fields import Fields
    from .summary import Summary


MOST_DESCENT_STEPS = 1_000_000


class LogisticRegression(GeneralisedLinear):
    """Minimises Σ wᵢ·log-lossᵢ + gamma·(‖coef‖²/2 or ‖coef‖₁); softmax beyond two classes.

    gamma is scikit-learn's 1/C. Without it, classes that a boundary separates have no optimum.
    "auto" cross-validates it. With `standardize`, the penalty is on each coefficient times its
    term's standard deviation. `errors` chooses the standard errors of two classes.

    >>> model = LogisticRegression(gamma=1).fit([1, 2, 3, 4], ["no", "no", "yes", "yes"])
    >>> [str(label) for label in model.predict([0, 5])]
    ['no', 'yes']
    """

    _estimator_type = "classifier"
    _ratios = "odds_ratios"

    def __init__(
        self,
        penalty: Literal["l2", "l1"] = "l2",
        *,
        gamma: float | Literal["auto"] = 0.0,
        standardize: bool = False,
        errors: Literal["classical", "HC0", "cluster"] = "classical",
        solver: Literal["newton", "gradient-descent"] = "newton",
        learning_rate: float | Literal["auto"] = "auto",
        tol: float = 1e-9,
        max_iter: int | None = None,
        fit_intercept: bool = True,
        degree: int = 1,
        terms: Sequence[str] = (),
        categorical: Sequence[str] = (),
        baseline: Mapping[str, object] | None = None,
    ) -> None:
        self.penalty, self.gamma, self.standardize = penalty, gamma, standardize
        self.errors, self.solver = errors, solver
        self.learning_rate, self.tol, self.max_iter = learning_rate, tol, max_iter
        self.fit_intercept, self.degree, self.terms = fit_intercept, degree, terms
        self.categorical, self.baseline = categorical, baseline

    def decision_function(self, X: Any, *, progress: Progress | None = None) -> Any:
        """The log-odds of the second class; for more classes, a score for each."""
        return run(self._scores, progress, X, None)

    def predict_proba(self, X: Any, *, progress: Progress | None = None) -> Any:
        """For each row, the probability of each of `classes_`."""
        return run(self._scores, progress, X, False)

    def predict_log_proba(self, X: Any, *, progress: Progress | None = None) -> Any:
        """Their logarithms, which stay accurate where a probability rounds to 0 or 1."""
        return run(self._scores, progress, X, True)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of rows whose class is predicted."""
        return super().score(X, y, sample_weight)

    def summary(self, level: float = 0.95) -> Summary:
        """The coefficients; for two classes and no penalty, with their inference."""
        model = self._copy()
        classes = [str(x).removesuffix(".0" * isinstance(x, float)) for x in model.classes_]
        if len(classes) == 2:
            return model._described(level, [f"log-odds of {classes[1]} against {classes[0]}"])
        return model._described(level, [f"class {label}" for label in classes])

    def predict_interval(
        self,
        X: Any,
        level: float = 0.95,
        kind: Literal["confidence"] = "confidence",
        sample_weight: Any = None,
    ) -> Any:
        """(low, high) for the probability of the second class. It does not depend on weights."""
        return run(self._mean_intervals, None, X, level, kind)

    @property
    def classes_(self) -> Any:
        classes = self._result.classes
        return as_label_array(classes) if self._wants_arrays() else as_list(classes)

    @property
    def n_iter_(self) -> Any:
        return self._attribute([self._result.traces[0].steps], int)

    @property
    def learning_rate_(self) -> float | None:
        """The rate that worked, or None for Newton's method."""
        return self._result.traces[0].rate  # type: ignore[no-any-return]

    def _wants_arrays(self) -> bool:
        return self._state.arrays or scikit_learn.is_loaded()  # Its scorers need arrays.

    def _read_target(self, backend: Backend, y: Any, fitted: Fitted | None) -> Input:
        return encode(backend, y)

    def _learn(self, X: Input, y: Input, weighted: Weighted, before: Fitted | None) -> Generalised:
        layout, data = self._laid_out(X, weighted)
        assert isinstance(y, Labels)
        classes = y.classes
        if len(classes) < 2:
            raise DataError(
                f"y has only one class, {as_list(classes)[0]!r}: a classifier needs two or more"
            )
        if self.gamma == "auto" and 1 in Counter(data.Y[0]).values():
            raise DataError('gamma="auto" needs two rows of each class, to hold one of them out')
        family = Logistic() if len(classes) == 2 else Softmax(len(classes))
        return self._fitted_to(layout, data, family, weighted, classes)

    def _stores_terms(self, data: Data, layout: Layout) -> bool:
        return self.solver != "newton" or super()._stores_terms(data, layout)

    def _responses(
        self, backend: Backend, X: Input, y: Input, result: Any, exposure: Any
    ) -> Matrix:
        assert isinstance(y, Labels)
        known, labels = as_list(result.classes), as_list(y.classes)
        for label in labels:
            if label not in known:
                raise DataError(f"y has the class {label!r}, which the model was not fitted to")
        second = labels.index(known[1]) if known[1] in labels else -1
        return dummy_columns(y.columns[0], [float(second)])

    def _optimum(self, data: Data, model: GLM, gamma: float) -> tuple[Optimum, Trace, bool]:
        rate = number_or_auto("learning_rate", self.learning_rate, True)
        if choice("solver", self.solver, "newton", "gradient-descent") == "newton":
            return super()._optimum(data, model, gamma)
        from ..numerics.descent.logistic import descended
        from ..numerics.descent.run import DescentSettings

        tol, max_iter = self._limits(MOST_DESCENT_STEPS)
        found, run, decorrelated = descended(
            data, model, gamma, DescentSettings(rate, tol, None, max_iter)
        )
        return (
            found,
            Trace.of(run.history, run.rate) if run else trace_of(found, data),
            decorrelated,
        )

    def _no_optimum(self, columns: str, rows: str, scores: int) -> str:
        certain = (
            f"the class of {rows} follows without error from {columns}"
            if scores == 1
            else f"for each of {rows}, some class is ruled out without error by {columns}"
        )
        return (
            f"the classes are separated: {certain}, "
            "so a coefficient would grow without end. Merge a rare category with another, leave "
            "out a column that gives the class away"
        )

    def _classes_from_document(self, fields: Fields, outputs: int) -> Any:
        classes = fields.document.get("classes")
        sized = hasattr(classes, "__len__") and not isinstance(classes, (str, dict))
        fields.require("classes", sized and outputs != 2 and len(classes) == max(outputs, 2))
        return classes

    def _scores(self, backend: Backend, X: Any, logarithm: bool | None) -> Any:
        """The probabilities, their logarithms, or for None the scores."""
        given = self._features(backend, X, self._state)
        scores = self._outputs(given, self._evaluate)
        columns = scores if logarithm is None else softmax(scores, logarithm)
        return as_rows(columns, len(columns) == 1, given.array or scikit_learn.is_loaded())

    def _predict(self, backend: Backend, X: Any) -> Any:
        given = self._features(backend, X, self._state)
        classes = given.fitted.result.classes
        numbers = most_likely(self._outputs(given, self._evaluate))
        if given.array or scikit_learn.is_loaded():
            return as_label_array(classes)[to_numpy().asarray(numbers).astype(int)]
        return list(map(as_list(classes).__getitem__, map(int, numbers)))

    @ignoring_weightless_rows
    def _score(self, backend: Backend, X: Any, y: Any, w: Any) -> float:
        features = self._features(backend, X, self._state)
        labels = self._targets(backend, y, features.rows, None)
        assert isinstance(labels, Labels)
        known = {label: k for k, label in enumerate(as_list(features.fitted.result.classes))}
        numbers = [known.get(label) for label in as_list(labels.classes)]
        chosen = most_likely(self._outputs(features, self._evaluate))
        right = [float(k == numbers[int(label)]) for k, label in zip(chosen, labels.columns[0])]
        hits = labels.replace(columns=read(backend, right, "y").columns)
        data = self._weighted(backend, features, hits, w).data
        weights = data.weights()
        return math.fsum(a * b for a, b in zip(weights, data.Y[0])) / math.fsum(weights)


def as_list(classes: Any) -> list[Any]:
    return list(classes) if isinstance(classes, list) else classes.tolist()
