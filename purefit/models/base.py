"""What every model does alike: its parameters, the reading of its rows, predicting, pickling.

A subclass supplies `_learn`, which makes a result from rows that have been read, and `summary`.

    backend    what runs the loops, Python or C. `run` calls a function with the chosen one
    Input      X or y as columns of numbers. It is `flat` if it came with one dimension, and an
               `array` if it came from NumPy or a data frame
    Frame      all the arguments of `fit`, read: X, y, the weights and so on
    Training   what a result remembers of those, such as whether y was `flat`. Its `schema` has the
               kind and the categories of each column of X, and is None if all are numbers
"""

from __future__ import annotations

import math
import os
import warnings
from _thread import RLock

from ..backends import run
from ..options import option
from ..reference.errors import DataError
from ..tables.containers import open_table
from ..tables.discovery import Choices, check_baseline, check_categorical, discover
from ..tables.frame import Arguments, read_frame
from ..tables.inputs import borrow_array, read
from ..tables.matching import match, wrong_width
from ..tables.parameters import choice
from ..tables.selection import Reading, on_selected_rows
from . import scikit_learn
from .outputs import as_rows, finite_outputs, mean_r_squared, predicted_rows, to_numpy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from typing import Any, ClassVar, Literal, TypeVar

    from typing_extensions import Self

    from ..backends import Backend, Progress
    from ..numerics.core.records import Data
    from ..results.base import Result, Training
    from ..tables.features import Feature
    from ..tables.frame import Frame, Selected
    from ..tables.inputs import Input
    from ..tables.shares import Shares
    from .evaluation import Evaluation
    from .summary import Summary

    Answer = TypeVar("Answer")
    SomeResult = TypeVar("SomeResult", bound=Result)


class RankWarning(UserWarning):
    """Some columns are combinations of others, so the data do not fix their coefficients."""


class Model:
    """The base of every model."""

    categorical: Sequence[str] = ()
    baseline: Mapping[str, object] | None = None  # The reference category of each such column.
    missing: Literal["error", "drop"] = "error"  # What to do with a row that misses a value.
    unseen: Literal["error", "average"] = "error"  # And with a category that the fit did not have.

    _fitted: Result | None = None
    _kind: ClassVar[str]  # Of its result, by which a pickle or a file is read.
    _several_targets: ClassVar[bool] = True
    # These are for scikit-learn.
    _metadata_request = scikit_learn.Requests()  # Never changed in place. `clone` looks for it.
    _estimator_type: ClassVar[str] = "regressor"
    _poor_score: ClassVar[bool] = False

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, *, progress: Progress | None = None
    ) -> Self:
        """Fit the model. `progress` is called with the fraction done.

        y, and any other argument with a value for each row, may be the name of a column of X.
        """
        return self._keep(self._fit(Arguments(X, y, sample_weight), progress))

    def predict(self, X: Any, *, progress: Progress | None = None) -> Any:
        """The prediction for each row: an array if X is an array or a frame, else a list.

        scikit-learn's tools get arrays.
        """
        if self.missing == "error":  # As in `_answers`, which would add a tenth to one row's time.
            values = run(self._predict, progress, Arguments(X))
        else:
            values = self._answers(self._predict, progress, Arguments(X), self._blank(math.nan))
        if type(values) is list and scikit_learn.is_calling():
            return to_numpy().array(values)
        return values

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The centred R², averaged over the targets."""
        return self._on_rows(mean_r_squared, self._result, Arguments(X, y, sample_weight))

    def evaluate(self, X: Any, y: Any, sample_weight: Any = None) -> Evaluation:
        """How well the model predicts these rows: its errors, or a classifier's confusion."""
        return self._on_rows(self._evaluation, self._result, Arguments(X, y, sample_weight))

    def summary(self, level: float = 0.95) -> Summary:
        """What is known of the fit. It prints as a table."""
        raise NotImplementedError

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._defaults()}

    def set_params(self, **parameters: Any) -> Self:
        if unknown := parameters.keys() - self._defaults().keys():
            name, known = min(unknown), ", ".join(self._defaults())
            raise ValueError(f"{type(self).__name__} has no parameter {name!r}, only {known}")
        self.__dict__.update(parameters)
        return self

    @property
    def n_features_in_(self) -> int:
        return self._latest.training.feature_count()

    @property
    def feature_names_in_(self) -> Any:
        names = self._latest.training.feature_names()
        if names is None:
            raise AttributeError("there is no feature_names_in_: the columns of X had no names")
        return self._as_list_or_array(list(names), object)

    @property
    def features_(self) -> list[Feature]:
        """The name and the kind of each column of X, with its categories and its baseline."""
        return list(self._latest.training.features())

    def __repr__(self) -> str:
        shown = [(name, repr(getattr(self, name)), repr(x)) for name, x in self._defaults().items()]
        changed = [f"{name}={text}" for name, text, default in shown if text != default]
        return f"{type(self).__name__}({', '.join(changed)})"

    # Fitting.

    def _learn(self, frame: Frame) -> Result:
        """Check the parameters, and fit these rows."""
        raise NotImplementedError

    def _fit(self, arguments: Arguments, progress: Progress | None) -> Result:
        """Read the arguments of `fit`, and learn from them."""
        how = self._reading(None)
        return run(
            lambda backend: on_selected_rows(backend, self._read_and_learn, arguments, how),
            progress,
        )

    def _read_and_learn(self, backend: Backend, given: Selected, stream: bool = False) -> Result:
        """`stream` says that these rows are the first of many pieces."""
        choices = self._choices()
        features = None if choices.names_columns() else borrow_array(backend, given.X)
        if features is None:  # X is no array of doubles, so each column's kind must be found out.
            features = discover(backend, open_table(given.X, "X"), choices, stream)
        frame = read_frame(backend, features, self._read_targets(backend, given, None), given)
        try:
            return self._learn(frame)
        except DataError:  # The fit is the first to notice NaN, and only now is it sought out.
            frame.refuse_non_finite()
            raise

    def _keep(self, result: Result) -> Self:
        """Make a result the model's own. Any warning names the caller of the public method."""
        if message := result.rank_warning():
            warnings.warn(message, RankWarning, stacklevel=3)
        with self._lock():  # Wait for any `partial_fit`, which would overwrite this result.
            self._fitted = result
        return self

    def _count_dropped(self, rows: int) -> None:
        """Note further rows that were left out for a missing value, and never reached the fit."""
        training = self._latest.training
        self._fitted = self._latest.with_training(training.replace(dropped=training.dropped + rows))

    def _name_weights(self, text: str) -> None:
        """Note the column or the term that the weights were worked out from."""
        training = self._latest.training
        named = {**training.named, "sample_weight": text}
        self._fitted = self._latest.with_training(training.replace(named=named))

    def _lock(self) -> RLock:
        """The model's lock in this process. The thread that holds one does not survive a fork."""
        locks: dict[int, RLock] = self.__dict__.setdefault("_locks", {})
        return locks.get(os.getpid()) or locks.setdefault(os.getpid(), RLock())

    # Reading.

    def _choices(self) -> Choices:
        """The parameters that bear on how X is read."""
        return Choices(check_categorical(self.categorical), check_baseline(self.baseline))

    def _reading(self, training: Training | None) -> Reading:
        """How to select the rows of a table: for a fit, or else after one to this `training`."""
        choice("unseen", self.unseen, "error", "average")
        drops_gaps = choice("missing", self.missing, "error", "drop") == "drop"
        if training:
            known = training.feature_names() or []
            return Reading(drops_gaps, training.used_places, known, self._several_targets)
        return Reading(
            drops_gaps, lambda X: self._choices().used_places(X), None, self._several_targets
        )

    def _shares(self, training: Training) -> Shares | None:
        """What stands in for an unseen category, unless that is an error."""
        if choice("unseen", self.unseen, "error", "average") == "error":
            return None
        if training.shares is None and any(feature.categories for feature in training.features()):
            raise DataError(
                f"{option('unseen', 'average')} needs the shares of the categories, and this model "
                "was saved without them: fit it again"
            )
        return training.shares

    def _read_features(
        self, backend: Backend, X: Any, training: Training, growing: bool = False
    ) -> Input:
        """X, with its columns matched to the training table's. If `growing`, it is to join that."""
        if training.schema:
            table = open_table(X, "X", training.feature_names() or [])
            given = match(backend, table, training.schema, growing, self._shares(training))
        else:
            given = read(backend, X, "X", training.names or [])
        if len(given.columns) != training.width:
            raise wrong_width(len(given.columns), given.flat, type(self).__name__, training.width)
        return given

    def _read_targets(self, backend: Backend, given: Selected, names: list[str] | None) -> Input:
        """y as columns of numbers. If it has named columns, those with these `names` are taken."""
        self._check_given(given.y)
        y = read(backend, given.y, "y", names)
        if self._several_targets:
            return y
        if len(y.columns) > 1:
            raise DataError(f"{type(self).__name__} takes one target, not {len(y.columns)}")
        return y.replace(flat=True)

    def _check_given(self, y: object) -> None:
        if y is None:
            raise DataError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )

    def _read_like(
        self, backend: Backend, given: Selected, training: Training, growing: bool = False
    ) -> Frame:
        """More rows, read as the training table was."""
        if "y" in given.names:
            from ..tables.named import check_same_target

            check_same_target(given.names["y"], training.target_names)
        features = self._read_features(backend, given.X, training, growing)
        targets = self._read_targets(backend, given, training.target_names)
        return read_frame(backend, features, targets, given)

    # Using the fit. Another thread may fit again meanwhile, so an answer comes from one result.

    @property
    def _latest(self) -> Result:
        """The result as it is kept. After `partial_fit`, its equation may not be solved yet."""
        if self._fitted is None:
            raise scikit_learn.not_fitted(self)
        return self._fitted

    @property
    def _result(self) -> Result:
        """The result with all its work done. A subclass declares its own type for this."""
        return self._latest.solved()

    def _answers(
        self,
        work: Callable[[Backend, Arguments], Any],
        progress: Progress | None,
        given: Arguments,
        blank: Any,
    ) -> Any:
        """What `work` gives for each new row. A row that is dropped for a gap gets the `blank`."""
        if self.missing == "error" and not given.names_columns():
            return run(work, progress, given)
        from .new_rows import for_complete_rows

        how = self._reading(self._latest.training)
        return run(for_complete_rows, progress, work, given, how, blank)

    def _blank(self, of_target: Any) -> Any:
        """The answer for a row that has none, from that for one target."""
        training = self._latest.training
        return of_target if training.flat else [of_target] * training.targets

    def _predict(self, backend: Backend, new: Arguments) -> Any:
        X, result = new.X, self._latest
        training = result.training
        if row := training.single_row(X):
            values = result.predict_row(row)
            if values and math.isfinite(sum(values)):
                rows = values if training.flat else [values]
                return rows if type(X) is list else to_numpy().array(rows)
        given = self._read_features(backend, X, training)
        return as_rows(finite_outputs(given, result.predict), training.flat, given.array)

    def _expected(self, result: Any, frame: Frame) -> Data:
        """The predictions as X, and the observations as Y, where a class is a 0/1 column."""
        return predicted_rows(result, frame)

    def _evaluation(self, result: Any, frame: Frame) -> Evaluation:
        from .evaluation import errors_of_means, evaluation_of

        figures, names = (
            errors_of_means(self._expected(result, frame)),
            result.training.names_of_targets(),
        )
        return evaluation_of(frame, {"targets": names, **figures} if names[1:] else figures)

    def _on_rows(
        self, work: Callable[[SomeResult, Frame], Answer], result: SomeResult, given: Arguments
    ) -> Answer:
        """What `work` gives for a result and some rows with their targets, as `score` does."""

        def read_and_work(backend: Backend, given: Selected) -> Answer:
            return work(result, self._read_like(backend, given, result.training))

        how = self._reading(result.training)
        return run(lambda backend: on_selected_rows(backend, read_and_work, given, how), None)

    def _as_list_or_array(self, value: object, dtype: type = float) -> Any:
        """A fitted attribute as a list or an array, as the input of `fit` was."""
        return to_numpy().array(value, dtype) if self._wants_arrays() else value

    def _wants_arrays(self) -> bool:
        if self._latest.training.arrays:
            return True
        if self._estimator_type == "classifier":  # Its scorers need arrays, whoever calls them.
            return scikit_learn.is_loaded()
        return scikit_learn.is_calling()

    # Pickling.

    def __getstate__(self) -> dict[str, Any]:
        from ..saved.results import pickled

        state = dict(self.__dict__)
        state.pop("_locks", None)
        if state.get("_fitted") is not None:
            state["_fitted"] = pickled(state["_fitted"])
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        from ..saved.results import unpickled

        self.__dict__.update(self._defaults(), **state)  # An older pickle lacks newer parameters.
        if state.get("_fitted") is not None:
            self._fitted = unpickled(self._kind, state["_fitted"])

    # scikit-learn.

    @classmethod
    def _defaults(cls) -> dict[str, Any]:
        """Each parameter with its default, which all have. `inspect` is too slow to import."""
        init: Any = cls.__init__
        positional = init.__code__.co_varnames[1 : init.__code__.co_argcount]
        return {**dict(zip(positional, init.__defaults__ or ())), **(init.__kwdefaults__ or {})}

    def __sklearn_is_fitted__(self) -> bool:
        return self._fitted is not None

    def __sklearn_tags__(self) -> Any:
        classifier = self._estimator_type == "classifier"
        tags = scikit_learn.tags(classifier, self._several_targets, self._poor_score)
        tags.input_tags.allow_nan = self.missing == "drop"
        return tags

    def _more_tags(self) -> dict[str, bool]:
        """The tags as scikit-learn before 1.6 reads them, with `_estimator_type`."""
        several, poor, drops = self._several_targets, self._poor_score, self.missing == "drop"
        return {"requires_y": True, "multioutput": several, "poor_score": poor, "allow_nan": drops}

    def get_metadata_routing(self) -> Any:
        return scikit_learn.routing(self, self._metadata_request)

    def set_fit_request(self, **requests: bool | str | None) -> Self:
        """Say which arguments scikit-learn is to route to `fit`, as in `sample_weight=True`."""
        return self._request("fit", requests)

    def set_partial_fit_request(self, **requests: bool | str | None) -> Self:
        return self._request("partial_fit", requests)

    def set_predict_request(self, **requests: bool | str | None) -> Self:
        return self._request("predict", requests)

    def set_score_request(self, **requests: bool | str | None) -> Self:
        return self._request("score", requests)

    def _request(self, method: str, new: dict[str, Any]) -> Self:
        before = self._metadata_request
        self._metadata_request = scikit_learn.with_requests(self, before, method, new)
        return self
