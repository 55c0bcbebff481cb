"""What every model does alike: parameters, the way into `fit` and out of `predict`, pickling."""

from __future__ import annotations

import math
import os
import sys
import warnings
from _thread import RLock

from ..backends import run
from ..numerics.core.columns import ranges
from ..numerics.core.records import Data, Record
from ..reference.errors import DataError
from ..tables.containers import NoRows, open_table
from ..tables.discovery import Choices, check_baseline, check_categorical, discover
from ..tables.features import Feature, Schema, features_of, joined
from ..tables.inputs import Input, borrow, locate, numbers_of, read
from ..tables.layout import MOST_TERMS
from ..tables.libraries import check_same_order
from ..tables.matching import match, wrong_width
from ..tables.one_row import plain_row
from ..tables.weightless import ignoring_weightless_rows
from ..tables.weights import NoWeight, Weighted, weigh
from . import scikit_learn
from .fields import FORMAT, Fields

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from typing import Any, ClassVar

    from typing_extensions import Self

    from ..backends import Backend, Progress
    from ..numerics.core.records import Matrix
    from .fields import Document
    from .summary import Summary


class RankWarning(UserWarning):
    """Some columns are combinations of others, so the data do not fix their coefficients."""


class Fitted(Record):
    """All that a fit leaves behind. It is replaced whole, so a failed fit changes nothing."""

    names: list[str] | None  # Of the columns of numbers, in which a category is its 0/1 columns.
    width: int  # Their number.
    schema: Schema | None  # Of the raw columns, if they were more than numbers.
    target_names: list[str] | None
    flat: bool  # Whether y had one dimension.
    arrays: bool  # Whether the attributes are NumPy arrays.
    rows: int  # With a weight above 0.
    result: Any  # Each model's own record.

    def feature_count(self) -> int:
        return len(self.schema.features) if self.schema else self.width

    def feature_names(self) -> list[str] | None:
        if self.schema:
            return self.schema.names() if self.schema.named else None
        return self.names

    def plain_row(self, X: Any) -> list[float]:
        """X, if it is one row of numbers that needs no reading. Else empty."""
        schema = self.schema
        needs_reading = schema and (schema.features[0].missing or not schema.holds_only_numbers())
        if needs_reading or (self.names and self.names[0].isdigit()):  # See `Table.find`.
            return []
        return plain_row(X, self.width)

    def merged(self, other: Fitted) -> Fitted:
        """All but the result, for the rows of two fits, which must be of the same columns."""
        schema = joined(self.schema, other.schema)
        if (self.names, self.width) != (other.names, other.width):
            raise ValueError(
                "cannot merge models with other features, or features in another order"
            )
        if self.target_names and other.target_names not in (None, self.target_names):
            raise ValueError("cannot merge models with other targets, or targets in another order")
        return self.replace(schema=schema, rows=self.rows + other.rows)


class Query(Input):
    """X, as read for one fit. Another thread may fit the model again while it is answered."""

    fitted: Fitted


class Model:
    """The base of every model. Subclasses supply `_learn`, `_evaluate` and `summary`."""

    categorical: Sequence[str] = ()
    baseline: Mapping[str, object] | None = None

    _fitted: Fitted | None = None
    _metadata_request = scikit_learn.Requests()  # Never changed in place. `clone` looks for it.
    _estimator_type: ClassVar[str] = "regressor"
    _several_targets: ClassVar[bool] = True
    _poor_score: ClassVar[bool] = False

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, *, progress: Progress | None = None
    ) -> Self:
        """Fit the model. `progress` is called with the fraction done."""
        return self._keep(run(self._fit, progress, X, y, sample_weight, None))

    def predict(self, X: Any, *, progress: Progress | None = None) -> Any:
        """The prediction for each row: an array if X is an array or a frame, else a list.

        scikit-learn's tools get arrays. Once it is imported, a classifier always gives them.
        """
        values = run(self._predict, progress, X)
        if type(values) is list and scikit_learn.is_calling():
            return to_numpy().array(values)
        return values

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The centred R², averaged over the targets."""
        return run(self._score, None, X, y, sample_weight)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._defaults()}

    def set_params(self, **parameters: Any) -> Self:
        for name in parameters.keys() - self._defaults().keys():
            known = ", ".join(self._defaults())
            raise ValueError(f"{type(self).__name__} has no parameter {name!r}, only {known}")
        self.__dict__.update(parameters)
        return self

    @property
    def n_features_in_(self) -> int:
        return self._latest.feature_count()

    @property
    def feature_names_in_(self) -> Any:
        names = self._latest.feature_names()
        if names is None:
            raise AttributeError("there is no feature_names_in_: the columns of X had no names")
        return self._attribute(list(names), object)

    @property
    def features_(self) -> list[Feature]:
        """The name and the kind of each column of X, with its categories and its baseline."""
        fitted = self._latest
        return list(features_of(fitted.schema, fitted.names, fitted.width))

    def __repr__(self) -> str:
        shown = [(name, repr(getattr(self, name)), repr(x)) for name, x in self._defaults().items()]
        changed = [f"{name}={text}" for name, text, default in shown if text != default]
        return f"{type(self).__name__}({', '.join(changed)})"

    def __getstate__(self) -> dict[str, Any]:
        state = dict(self.__dict__)
        state.pop("_locks", None)
        if fitted := state.get("_fitted"):
            state["_fitted"] = self._saved(fitted), fitted.arrays, FORMAT
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(self._defaults(), **state)  # An older pickle lacks newer parameters.
        if state.get("_fitted") is not None:
            document, arrays, version = (*state["_fitted"], 1)[:3]  # Format 1 gave no number.
            self._fitted = self._restored(document, version).replace(arrays=arrays)

    def __sklearn_is_fitted__(self) -> bool:
        return self._fitted is not None

    def __sklearn_tags__(self) -> Any:
        classifier = self._estimator_type == "classifier"
        return scikit_learn.tags(classifier, self._several_targets, self._poor_score)

    def _more_tags(self) -> dict[str, bool]:
        """The tags as scikit-learn before 1.6 reads them, with `_estimator_type`."""
        several, poor = self._several_targets, self._poor_score
        return {"requires_y": True, "multioutput": several, "poor_score": poor}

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

    # What a subclass supplies.

    def _learn(self, X: Input, y: Input, weighted: Weighted, before: Fitted | None) -> Any:
        """Check the parameters, fit, and return the result. `before` is for `partial_fit`."""
        raise NotImplementedError

    def _evaluate(self, result: Any, X: Matrix, n: int) -> Matrix:
        """The column of predictions for each target."""
        raise NotImplementedError

    def _evaluate_row(self, result: Any, row: list[float]) -> list[float]:
        """A short cut to the same for one row, as a value for each target. Empty if it has none."""
        return []

    def summary(self, level: float = 0.95) -> Summary:
        """What is known of the fit. It prints as a table."""
        raise NotImplementedError

    def _choices(self) -> Choices:
        """The parameters that bear on how X is read."""
        categorical, baseline = check_categorical(self.categorical), check_baseline(self.baseline)
        return Choices(categorical, baseline, True, False, None)

    def _learn_row(self, before: Fitted, X: Any, y: Any) -> Any:
        """A short cut to the result of `partial_fit` for one row, or None."""
        return None

    def _solved(self, fitted: Fitted) -> Fitted:
        """The fit with all that `partial_fit` put off until it was needed."""
        return fitted

    def _aged(self, result: Any, rows: int) -> Any:
        """The result after `partial_fit` was given so many rows without weight."""
        return result

    def _warning(self, result: Any) -> str:
        """The text of a RankWarning, if one is due."""
        return ""

    def _to_document(self, result: Any) -> Document:
        """The result as plain lists, numbers and text."""
        raise NotImplementedError

    def _from_document(self, fields: Fields, fitted: Fitted) -> tuple[Any, int]:
        """The result again, and its number of targets. `fitted` has all but the result."""
        raise NotImplementedError

    # The saved form, which docs/file-format.md describes.

    def _saved(self, fitted: Fitted | None = None) -> Document:
        from .schemas import of_feature

        fitted = fitted or self._latest
        return {
            "features": fitted.feature_count(),
            "feature_names": fitted.feature_names(),
            "kinds": fitted.schema and list(map(of_feature, fitted.schema.features)),
            "target_names": fitted.target_names,
            "flat_target": fitted.flat,
            "rows": fitted.rows,
            **self._to_document(fitted.result),
        }

    def _restored(self, document: Any, version: int, table: object = None) -> Fitted:
        from .schemas import to_schema

        if version == 1:
            from .migration import from_format_1
            from .migration_of_tables import with_raw_features

            document = with_raw_features(from_format_1(document), table)
        if version <= 2:
            from .migration import from_format_2

            document = from_format_2(document)
        fields = Fields(document, "fit")
        width, rows = fields.whole("features", 1, MOST_TERMS), fields.whole("rows", 1)
        names, flat = fields.names("feature_names", width), fields.get("flat_target", bool)
        fields.require("feature_names", names is None or len(set(names)) == width)
        schema = to_schema(fields, names, width) if fields.has("kinds") else None
        if schema:
            names = schema.column_names()
            width = len(names)
        fitted = Fitted(names, width, schema, None, flat, False, rows, None)
        result, targets = self._from_document(fields, fitted)
        fields.require("flat_target", targets == 1 or not flat)
        return fitted.replace(target_names=fields.names("target_names", targets), result=result)

    # The way in.

    @classmethod
    def _defaults(cls) -> dict[str, Any]:
        init: Any = cls.__init__
        first = zip(
            init.__code__.co_varnames[1 : init.__code__.co_argcount], init.__defaults__ or ()
        )
        return {**dict(first), **(init.__kwdefaults__ or {})}

    @property
    def _state(self) -> Fitted:
        return self._solved(self._latest)

    @property
    def _latest(self) -> Fitted:
        if self._fitted is None:
            raise scikit_learn.not_fitted(self)
        return self._fitted

    def _lock(self) -> RLock:
        """Each process has its own, since the thread that holds one does not survive a fork."""
        locks: dict[int, RLock] = self.__dict__.setdefault("_locks", {})
        return locks.get(os.getpid()) or locks.setdefault(os.getpid(), RLock())

    def _keep(self, fitted: Fitted, stacklevel: int = 3) -> Self:
        if message := self._warning(fitted.result):
            warnings.warn(message, RankWarning, stacklevel=stacklevel)
        with self._lock():
            self._fitted = fitted
        return self

    def _add_rows(self, X: Any, y: Any, w: Any, progress: Progress | None) -> Self:
        """`partial_fit`. Threads take turns, so that none overwrites the rows of another."""
        with self._lock():
            before = self._fitted
            try:
                return self._keep(run(self._fit, progress, X, y, w, before, True), 4)
            except NoWeight as error:
                if before is not None:
                    self._fitted = before.replace(result=self._aged(before.result, error.rows))
                return self
            except NoRows:  # A piece of a table may well be empty.
                return self

    @ignoring_weightless_rows
    def _fit(
        self, backend: Backend, X: Any, y: Any, w: Any, before: Fitted | None, stream: bool = False
    ) -> Fitted:
        if before is not None and w is None and (result := self._learn_row(before, X, y)):
            return before.replace(rows=before.rows + 1, result=result)
        features, targets, weighted = self._training_data(backend, X, y, w, before, stream)
        result = self._checked(features, targets, weighted, before)
        schema, rows = features.schema, weighted.data.n
        if before is not None:
            return before.replace(schema=schema, rows=before.rows + rows, result=result)
        names, width, arrays = features.names, len(features.columns), features.array
        return Fitted(names, width, schema, targets.names, targets.flat, arrays, rows, result)

    def _training_data(
        self, backend: Backend, X: Any, y: Any, w: Any, before: Fitted | None, stream: bool = False
    ) -> tuple[Input, Input, Weighted]:
        if before is None:
            choices = self._choices()
            features = None if choices.names_columns() else borrow(backend, X)
            if features is None:
                features = discover(backend, open_table(X, "X"), choices, stream, None)
        else:
            features = self._features(backend, X, before, growing=True)
        targets = self._targets(backend, y, features.rows, before)
        return features, targets, self._weighted(backend, features, targets, w)

    def _checked(self, X: Input, y: Input, weighted: Weighted, before: Fitted | None) -> Any:
        """`_learn`, with its errors put in terms of the user's rows and columns."""
        try:
            return self._learn(X, y, weighted, before)
        except DataError as error:
            locate(X, "X")
            locate(y, "y")
            if weighted.kept and error.row is not None:
                raise DataError(error.reason, weighted.kept[error.row]) from None
            raise

    def _features(self, backend: Backend, X: Any, fitted: Fitted, growing: bool = False) -> Query:
        if fitted.schema:
            table = open_table(X, "X", fitted.feature_names() or [])
            given = match(backend, table, fitted.schema, growing)
        else:
            names = fitted.names or []
            given = borrow(backend, X) or numbers_of(backend, open_table(X, "X", names), names)
        if len(given.columns) != fitted.width:
            raise wrong_width(len(given.columns), given.flat, type(self).__name__, fitted.width)
        return Query(*given, fitted)  # type: ignore[call-arg]

    def _targets(self, backend: Backend, y: Any, rows: int, fitted: Fitted | None) -> Input:
        if y is None:
            raise DataError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        given = self._read_target(backend, y, fitted)
        if given.rows != rows:
            raise DataError(f"X has {rows} rows, but y has {given.rows}")
        return given

    def _read_target(self, backend: Backend, y: Any, fitted: Fitted | None) -> Input:
        given = read(backend, y, "y", fitted.target_names if fitted else None)
        if self._several_targets:
            return given
        if len(given.columns) > 1:
            raise DataError(f"{type(self).__name__} takes one target, not {len(given.columns)}")
        return given.replace(flat=True)

    def _weighted(self, backend: Backend, X: Input, y: Input, w: Any) -> Weighted:
        check_same_order(y.labels, "y", X.labels, "X")
        data = Data(X.columns, y.columns, None, X.rows)
        if w is None:
            return Weighted(data, 0, None)
        return weigh(backend, data, w, y.labels if X.labels is None else X.labels)

    # The way out.

    def _outputs(self, X: Query, evaluate: Callable[[Any, Matrix, int], Matrix]) -> Matrix:
        """`evaluate` on X, if all is finite. NaN and infinity in X always show in the result."""
        try:
            columns = evaluate(X.fitted.result, X.columns, X.rows)
        except ValueError:
            locate(X, "X")
            raise
        except OverflowError:
            locate(X, "X")
            raise DataError("X is too far from the data for floating point") from None
        # A few values are quicker to add than to hand to a kernel.
        few = X.rows < 100
        columns = list(columns) if few else columns
        sums = map(sum, columns) if few else ranges(Data(columns, [], None, X.rows), 1)[0]
        if not all(map(math.isfinite, sums)):
            locate(X, "X")
            for i, row in enumerate(zip(*columns)):
                if not all(map(math.isfinite, row)):
                    raise DataError("the prediction is too large for floating point", i)
        return columns

    def _predict(self, backend: Backend, X: Any) -> Any:
        state = self._latest
        row = state.plain_row(X)
        values = row and self._evaluate_row(state.result, row)
        if values and math.isfinite(sum(values)):
            rows = values if state.flat else [values]
            return rows if type(X) is list else to_numpy().array(rows)
        given = self._features(backend, X, state)
        return as_rows(self._outputs(given, self._evaluate), state.flat, given.array)

    @ignoring_weightless_rows
    def _score(self, backend: Backend, X: Any, y: Any, w: Any) -> float:
        from ..numerics.design.moments import centred_r_squared

        features = self._features(backend, X, self._state)
        targets = self._targets(backend, y, features.rows, features.fitted)
        locate(targets, "y")
        fitted = self._outputs(features, self._evaluate)
        if len(fitted) != len(targets.columns):
            raise DataError(
                f"y has {len(targets.columns)} targets, but the model has {len(fitted)}"
            )
        data = self._weighted(backend, features.replace(columns=fitted), targets, w).data
        scores = centred_r_squared(data, data.X)
        for t, r2 in enumerate(scores):
            if math.isnan(r2):  # y is constant: 1 for a perfect fit and else 0, as in scikit-learn.
                scores[t] = float(list(data.X[t]) == list(data.Y[t]))
        return sum(scores) / len(scores)

    def _attribute(self, value: Any, dtype: type = float) -> Any:
        """A fitted attribute as a list or an array, as the input of `fit` was."""
        return to_numpy().array(value, dtype) if self._wants_arrays() else value

    def _wants_arrays(self) -> bool:
        return self._state.arrays or scikit_learn.is_calling()


def to_numpy() -> Any:
    """NumPy, which is loaded already unless a pickle brought a model that was fitted to arrays."""
    return sys.modules.get("numpy") or __import__("numpy")


def as_rows(columns: Matrix, flat: bool, array: bool) -> Any:
    if not array:
        return list(columns[0]) if flat else list(map(list, zip(*columns)))
    numpy = to_numpy()
    return (
        numpy.asarray(columns[0]) if flat else numpy.column_stack(list(map(numpy.asarray, columns)))
    )


def as_intervals(ends: Sequence[Matrix], flat: bool, array: bool) -> Any:
    """From the lows and the highs of each target: (low, high) for each row, or a row of those."""
    if array:
        each = [as_rows(pair, False, True) for pair in ends]
        return each[0] if flat else to_numpy().stack(each, axis=1)
    pairs: Any = [list(zip(*pair)) for pair in ends]
    return as_rows(pairs, flat, False)
