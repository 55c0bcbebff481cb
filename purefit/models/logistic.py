"""LogisticRegression."""

from __future__ import annotations

import math

from ..backends import run
from ..numerics.descent_fit import Settings
from ..numerics.exact import doubled_float
from ..numerics.log_loss import most_likely, softmax
from ..numerics.logistic import NEWTON_STEPS, Goal, logistic
from ..numerics.wide import narrowed
from ..reference.errors import DataError
from ..tables.inputs import Input, read
from ..tables.parameters import choice, number, number_or_auto, whole
from . import scikit_learn
from .base import Fitted, as_rows, to_numpy
from .labels import Labels, as_label_array, encode
from .parametric import NO_DETAILS, Iterative, Result, for_weights, representable, traced

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any, Literal

    from ..backends import Backend, Progress
    from ..tables.weights import Weighted
    from .summary import Summary


class LogisticRegression(Iterative):
    """Minimises Σ wᵢ·log-lossᵢ + gamma·(‖coef‖²/2 or ‖coef‖₁); softmax beyond two classes.

    gamma is scikit-learn's 1/C. Without it, classes that a boundary separates have no optimum.

    >>> model = LogisticRegression(gamma=1).fit([1, 2, 3, 4], ["no", "no", "yes", "yes"])
    >>> [str(label) for label in model.predict([0, 5])]
    ['no', 'yes']
    """

    _several_targets = False

    def __init__(
        self,
        penalty: Literal["l2", "l1"] = "l2",
        *,
        gamma: float = 0.0,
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
        self.penalty, self.gamma, self.solver = penalty, gamma, solver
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
        from .reports import describe_classifier

        return describe_classifier(self, level)

    @property
    def classes_(self) -> Any:
        classes = self._result.details.classes
        return as_label_array(classes) if self._wants_arrays() else as_list(classes)

    @property
    def n_iter_(self) -> Any:
        return self._attribute([self._result.details.traces[0].steps], int)

    @property
    def learning_rate_(self) -> float | None:
        """The rate that worked, or None for Newton's method."""
        return self._result.details.traces[0].rate

    @property
    def rank_(self) -> int:
        return self._result.rank

    def _wants_arrays(self) -> bool:
        return self._state.arrays or scikit_learn.is_loaded()  # Its scorers need arrays.

    def _read_target(self, backend: Backend, y: Any, fitted: Fitted | None) -> Input:
        return encode(backend, y)

    def _learn(self, X: Input, y: Input, weighted: Weighted, before: Fitted | None) -> Result:
        l1, gamma = choice("penalty", self.penalty, "l2", "l1") == "l1", number("gamma", self.gamma)
        descent = choice("solver", self.solver, "newton", "gradient-descent") != "newton"
        usual = 1_000_000 if descent else NEWTON_STEPS
        settings = Settings(
            number_or_auto("learning_rate", self.learning_rate, True),
            number("tol", self.tol, True),
            None,
            usual if self.max_iter is None else whole("max_iter", self.max_iter, 1),
        )
        layout, data = self._laid_out(X, weighted)
        assert isinstance(y, Labels)
        classes = y.classes
        if weighted.kept:  # A class may have lost all its rows.
            present = sorted(set(data.Y[0]))
            numbers = {old: float(new) for new, old in enumerate(present)}
            data = data.replace(Y=[[numbers[k] for k in data.Y[0]]])
            rows = list(map(int, present))
            classes = [classes[k] for k in rows] if isinstance(classes, list) else classes[rows]
        if len(classes) < 2:
            raise DataError(
                f"y has only one class, {as_list(classes)[0]!r}: a classifier needs two or more"
            )
        penalty = for_weights(gamma, weighted.doublings)
        narrow = None if l1 and gamma else narrowed(data, layout.terms)
        problem = (narrow.data, narrow.terms) if narrow else (data, layout.terms)
        done = logistic(*problem, Goal(len(classes), penalty, l1 and gamma > 0), settings, descent)
        fit = narrow.widen(done.fit, penalty) if narrow else done.fit
        details = NO_DETAILS.replace(traces=[traced(done.run)], classes=classes)
        if not gamma:
            total = data.total()
            loss = doubled_float(done.run.history[-1][1] * total, weighted.doublings)
            root = [] if narrow else done.root
            if weighted.doublings:
                root = [[x * 0.5 ** (weighted.doublings // 2) for x in r] for r in root]
            details = details.replace(root=root, log_likelihood=-loss)
        return Result(layout, representable(fit.function), gamma, fit.rank, fit.tangled, details)

    def _scores(self, backend: Backend, X: Any, logarithm: bool | None) -> Any:
        """The probabilities, their logarithms, or for None the scores."""
        given = self._features(backend, X, self._state)
        scores = self._outputs(given, self._evaluate)
        columns = scores if logarithm is None else softmax(scores, logarithm)
        return as_rows(columns, len(columns) == 1, given.array or scikit_learn.is_loaded())

    def _predict(self, backend: Backend, X: Any) -> Any:
        given, classes = self._features(backend, X, self._state), self._result.details.classes
        numbers = most_likely(self._outputs(given, self._evaluate))
        if given.array or scikit_learn.is_loaded():
            return as_label_array(classes)[to_numpy().asarray(numbers).astype(int)]
        return list(map(as_list(classes).__getitem__, map(int, numbers)))

    def _score(self, backend: Backend, X: Any, y: Any, w: Any) -> float:
        features = self._features(backend, X, self._state)
        labels = self._targets(backend, y, features.rows, None)
        assert isinstance(labels, Labels)
        known = {label: k for k, label in enumerate(as_list(self._result.details.classes))}
        numbers = [known.get(label) for label in as_list(labels.classes)]
        chosen = most_likely(self._outputs(features, self._evaluate))
        right = [float(k == numbers[int(label)]) for k, label in zip(chosen, labels.columns[0])]
        hits = labels.replace(columns=read(backend, right, "y").columns)
        data = self._weighted(backend, features, hits, w).data
        weights = data.weights()
        return math.fsum(a * b for a, b in zip(weights, data.Y[0])) / math.fsum(weights)


def as_list(classes: Any) -> list[Any]:
    return list(classes) if isinstance(classes, list) else classes.tolist()
