"""LogisticRegression.

A score is a row's linear predictor.
"""

from __future__ import annotations

import math
from collections import Counter

from ..numerics.core.dummies import dummy_columns
from ..numerics.core.records import Data
from ..numerics.glm.deviance import totals_of
from ..numerics.glm.probabilities import LOGARITHMS, PROBABILITIES, log_odds, most_likely, softmax
from ..options import option
from ..reference.arithmetic import multiply
from ..reference.errors import DataError
from ..reference.logistic import Logistic
from ..reference.softmax import Softmax
from ..tables.categories import as_list, category, place_among
from ..tables.cells import listed
from ..tables.frame import Arguments
from ..tables.inputs import check_at_least
from ..tables.parameters import choice, is_auto, number_or_auto
from . import scikit_learn
from .glm import GeneralisedLinear
from .labels import as_label_array, check_not_counts, labels_of, read_labels
from .outputs import as_rows, finite_outputs, predicted_rows

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any, Literal

    from typing_extensions import Self

    from ..backends import Backend, Progress
    from ..numerics.core.records import Matrix
    from ..numerics.descent.run import DescentSettings
    from ..reference.families import Family
    from ..results.glm import GLMResult
    from ..tables.frame import Frame, Selected
    from ..tables.inputs import Input
    from .diagnostics import Diagnostics
    from .evaluation import Evaluation
    from .summary import Summary


#: What `max_iter=None` allows gradient descent. The logistic loss can be far flatter than squares.
MOST_LOGISTIC_STEPS = 1_000_000


class LogisticRegression(GeneralisedLinear):
    """Minimises Σ wᵢ·log-lossᵢ + gamma·(‖coef‖²/2 or ‖coef‖₁); softmax beyond two classes.

    gamma is scikit-learn's 1/C. Without it, classes that a boundary separates have no optimum.
    "auto" cross-validates it. With `standardize`, the penalty is on each coefficient times its
    term's standard deviation. `errors` chooses the standard errors.

    >>> model = LogisticRegression(gamma=1).fit([1, 2, 3, 4], ["no", "no", "yes", "yes"])
    >>> [str(label) for label in model.predict([0, 5])]
    ['no', 'yes']
    """

    _estimator_type = "classifier"

    def __init__(
        self,
        penalty: Literal["l2", "l1"] = "l2",
        *,
        gamma: float | Literal["auto"] = 0.0,
        standardize: bool = False,
        errors: Literal["classical", "quasi", "HC0", "cluster", "HAC"] = "classical",
        lags: int | None = None,
        solver: Literal["newton", "gradient-descent"] = "newton",
        learning_rate: float | Literal["auto"] = "auto",
        tol: float = 1e-9,
        max_iter: int | None = None,
        fit_intercept: bool = True,
        degree: int = 1,
        terms: Sequence[str] = (),
        categorical: Sequence[str] = (),
        baseline: Mapping[str, object] | None = None,
        missing: Literal["error", "drop"] = "error",
        unseen: Literal["error", "average"] = "error",
    ) -> None:
        self.penalty, self.gamma, self.standardize = penalty, gamma, standardize
        self.errors, self.lags, self.solver = errors, lags, solver
        self.learning_rate, self.tol, self.max_iter = learning_rate, tol, max_iter
        self.fit_intercept, self.degree, self.terms = fit_intercept, degree, terms
        self.categorical, self.baseline = categorical, baseline
        self.missing, self.unseen = missing, unseen

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        trials: Any = None,
        groups: Any = None,
        progress: Progress | None = None,
    ) -> Self:
        """Fit the model. With `trials`, y is the number of successes in so many.

        For `errors="cluster"`, `groups` labels the cluster of each row.
        """
        given = Arguments(X, y, sample_weight, groups=groups, trials=trials)
        return self._keep(self._fit(given, progress))

    def predict(self, X: Any, *, progress: Progress | None = None) -> Any:
        """The likeliest class of each row. Once scikit-learn is imported, always in an array."""
        result = self._result

        def labels(backend: Backend, new: Arguments) -> Any:
            odds, as_array = self._log_odds(backend, result, new.X)
            return labels_of(most_likely(odds), classes_of(result), as_array)

        return self._answers(labels, progress, Arguments(X), None)

    def decision_function(self, X: Any, *, progress: Progress | None = None) -> Any:
        """The score of the second class, which is its log-odds; for more classes, one for each."""
        result = self._result
        count = result.fit.output_count

        def scores(backend: Backend, new: Arguments) -> Any:
            columns, as_array = self._scores(backend, result, new.X)
            return as_rows(columns, count == 1, as_array)

        blank = math.nan if count == 1 else [math.nan] * count
        return self._answers(scores, progress, Arguments(X), blank)

    def predict_proba(self, X: Any, *, progress: Progress | None = None) -> Any:
        """For each row, the probability of each of `classes_`."""
        return self._probabilities(X, progress, logarithm=False)

    def predict_log_proba(self, X: Any, *, progress: Progress | None = None) -> Any:
        """The logarithms of the probabilities, which keep their digits near 0 and 1."""
        return self._probabilities(X, progress, logarithm=True)

    def score(self, X: Any, y: Any, sample_weight: Any = None, *, trials: Any = None) -> float:
        """The share of rows, or of trials, whose class is predicted."""
        return self._on_rows(accuracy, self._result, Arguments(X, y, sample_weight, trials=trials))

    def evaluate(
        self, X: Any, y: Any, sample_weight: Any = None, *, trials: Any = None
    ) -> Evaluation:
        """How well the model predicts these rows, with their confusion matrix."""
        given = Arguments(X, y, sample_weight, trials=trials)
        return self._on_rows(self._evaluation, self._result, given)

    def summary(self, level: float = 0.95, *, against: object = None) -> Summary:
        """The coefficients; without a penalty, with their inference.

        With `against`, those of each other class's log-odds against that one. Three or more classes
        need it for their standard errors.
        """
        classes = as_list(classes_of(self._result))
        if against is not None and against not in classes:
            raise ValueError(f"against is {against!r}, but the classes are {listed(classes)}")
        return self._summary(level, None if against is None else classes.index(against))

    def predict_interval(
        self,
        X: Any,
        level: float = 0.95,
        kind: Literal["confidence"] = "confidence",
        sample_weight: Any = None,
    ) -> Any:
        """(low, high) for the probability of the second class. It does not depend on weights."""
        return self._mean_intervals(Arguments(X), level, kind)

    def diagnostics(
        self, X: Any, y: Any, sample_weight: Any = None, *, trials: Any = None, groups: Any = None
    ) -> Diagnostics:
        """The residuals, leverage and influence of the rows that the model was fitted to."""
        given = Arguments(X, y, sample_weight, groups=groups, trials=trials)
        return self._on_rows(class_diagnostics, self._result, given)

    @property
    def classes_(self) -> Any:
        classes = classes_of(self._result)
        return as_label_array(classes) if self._wants_arrays() else list(as_list(classes))

    @property
    def n_iter_(self) -> Any:
        return self._as_list_or_array([self._result.traces[0].steps], int)

    @property
    def learning_rate_(self) -> float | None:
        """The rate that worked, or None for Newton's method."""
        return self._result.traces[0].rate

    def _read_targets(self, backend: Backend, given: Selected, names: list[str] | None) -> Input:
        """The labels y, as the number of each row's class; or with trials, the successes."""
        self._check_given(given.y)
        if given.trials is None:
            return read_labels(backend, given.y)
        successes = super()._read_targets(backend, given, names)
        check_at_least(successes, "y", 0.0, "a number of successes cannot be negative")
        return successes

    def _family(self, frame: Frame) -> Family:
        classes, (y,) = as_list(frame.targets.classes), frame.data.Y
        if frame.trials:
            outcomes = {"failures": frame.trials.successes, "successes": frame.trials.failures}
            for only, others in outcomes.items():
                if not any(others):
                    raise DataError(f"y has only {only}, and a fit needs both outcomes")
            rows = [sum(map(bool, x)) for x in outcomes.values()] if is_auto(self.gamma) else []
        elif len(classes) < 2:
            raise DataError(f"y has only one class, {classes[0]!r}: a classifier needs two or more")
        else:
            check_not_counts(classes, len(y))
            rows = list(Counter(y).values()) if is_auto(self.gamma) else []
        if is_auto(self.gamma) and 1 in rows:
            raise DataError('gamma="auto" needs two rows of each class, to hold one of them out')
        return Logistic() if len(classes) == 2 else Softmax(len(classes))

    def _descent_settings(self) -> DescentSettings | None:
        rate = number_or_auto("learning_rate", self.learning_rate, positive=True)
        if choice("solver", self.solver, "newton", "gradient-descent") == "newton":
            return None
        from ..numerics.descent.run import DescentSettings

        stopping = self._stopping(MOST_LOGISTIC_STEPS)
        return DescentSettings(rate=rate, tol=stopping.tol, eps=None, max_iter=stopping.max_iter)

    def _scores(self, backend: Backend, result: GLMResult, X: Any) -> tuple[Matrix, bool]:
        """The columns of scores for X, and whether the answer is to be an array."""
        given = self._read_features(backend, X, result.training)
        return finite_outputs(given, result.predict), given.array or scikit_learn.is_loaded()

    def _expected(self, result: GLMResult, frame: Frame) -> Data:
        data = class_scores(result, frame)
        members = dummy_columns(data.Y[0], list(map(float, range(len(classes_of(result))))))
        if frame.trials:
            members = [[1 - y for y in data.Y[0]], data.Y[0]]
        return data.replace(X=softmax(data.X, PROBABILITIES), Y=members)

    def _evaluation(self, result: GLMResult, frame: Frame) -> Evaluation:
        from .evaluation import errors_of_classes, evaluation_of

        grouped, classes = class_scores(result, frame), as_list(classes_of(result))
        data = by_outcome(grouped) if frame.trials else grouped
        chosen, data = most_likely(data.X), data.replace(X=softmax(data.X, LOGARITHMS))
        figures = errors_of_classes(data, chosen, classes, frame.weight_unit)
        if frame.trials:  # It is measured from the rows' own proportions.
            least = frame.weight_unit * totals_of(grouped, result.family).saturated_loss
            figures["deviance"] = max(figures["deviance"] - 2 * least, 0.0)
        return evaluation_of(frame, figures)

    def _log_odds(self, backend: Backend, result: GLMResult, X: Any) -> tuple[Matrix, bool]:
        scores, as_array = self._scores(backend, result, X)
        return log_odds(result.family, scores), as_array

    def _probabilities(self, X: Any, progress: Progress | None, logarithm: bool) -> Any:
        result = self._result

        def probabilities(backend: Backend, new: Arguments) -> Any:
            odds, as_array = self._log_odds(backend, result, new.X)
            return as_rows(softmax(odds, logarithm), False, as_array)

        blank = [math.nan] * len(classes_of(result))
        return self._answers(probabilities, progress, Arguments(X), blank)


def classes_of(result: GLMResult) -> Sequence[object]:
    assert result.classes is not None  # A classifier's result has them.
    return result.classes


def class_numbers(result: GLMResult, frame: Frame) -> list[int | None]:
    """For each class in the frame, its number in the result; or None, if it has no such class."""
    known = {label: k for k, label in enumerate(as_list(classes_of(result)))}
    if frame.trials and len(known) == 2:  # A success is the second class.
        return [0, 1]
    if frame.trials:
        raise DataError(f"trials have two outcomes, but the model has {len(known)} classes")
    if result.has_trials and not known.keys() >= set(as_list(frame.targets.classes)):
        raise DataError(f"y counts successes, so it needs its {option('trials')}, as in the fit")
    labels = as_list(frame.targets.classes)
    # A file may spell a class in its own way, as "True" for True.
    alike = place_among(list(map(category, known)), labels)
    return [known.get(label, number) for label, number in zip(labels, alike)]


def by_outcome(data: Data) -> Data:
    """Each row of a proportion as two, for its failures and its successes, with their weights."""
    (y,), w, n = data.Y, data.weights(), data.n
    weights = [*multiply(w, [1 - share for share in y]), *multiply(w, y)]
    return Data([[*x, *x] for x in data.X], [[0.0] * n + [1.0] * n], weights, 2 * n)


def accuracy(result: GLMResult, frame: Frame) -> float:
    """The share of the weight that is in rows whose class is predicted."""
    data, numbers = predicted_rows(result, frame), class_numbers(result, frame)
    data = by_outcome(data) if frame.trials else data
    rows = zip(data.weights(), most_likely(log_odds(result.family, data.X)), data.Y[0])
    return math.fsum(w for w, chosen, y in rows if chosen == numbers[int(y)]) / data.total_weight()


def in_known_classes(result: GLMResult, frame: Frame) -> Frame:
    """The frame, with y as the number of each row's class in the result."""
    numbers, (y,) = class_numbers(result, frame), frame.data.Y
    if None in numbers:
        new = numbers.index(None)
        problem = f"y has the class {as_list(frame.targets.classes)[new]!r}"
        raise DataError(f"{problem}, which the model was not fitted to", list(y).index(new))
    if numbers == list(range(len(numbers))):
        return frame
    return frame.replace(data=frame.data.replace(Y=[[float(numbers[int(k)] or 0) for k in y]]))


def class_scores(result: GLMResult, frame: Frame) -> Data:
    """The rows, with the log-odds in X, and the number of the class in Y."""
    data = predicted_rows(result, in_known_classes(result, frame))
    return data.replace(X=log_odds(result.family, data.X))


def class_diagnostics(result: GLMResult, frame: Frame) -> Diagnostics:
    """The diagnostics of two classes, for which y is 1 in the result's second class, and else 0."""
    from .diagnostics import diagnostics_of

    return diagnostics_of(result, in_known_classes(result, frame))
