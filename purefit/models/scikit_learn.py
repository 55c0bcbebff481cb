"""What scikit-learn needs of an estimator, without importing it before the user has."""

from __future__ import annotations

import sys
import warnings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class NotFittedError(ValueError, AttributeError):
    """The model has not been fitted yet."""


def is_loaded() -> bool:
    return sys.modules.get("sklearn") is not None


def not_fitted(model: object) -> Any:
    """An error that is scikit-learn's own as well, if anyone can be catching that."""
    kind: Any = NotFittedError
    if is_loaded():
        from sklearn import exceptions  # type: ignore[import-untyped]

        def pickled(error: Exception) -> tuple[Any, ...]:
            return NotFittedError, error.args

        kind = type(kind.__name__, (kind, exceptions.NotFittedError), {"__reduce__": pickled})
    return kind(f"this {type(model).__name__} is not fitted yet: call fit first")


def warn_of_column_target() -> None:
    if is_loaded():
        from sklearn import exceptions

        message = "A column-vector y was passed when a 1d array was expected"
        warnings.warn(message, exceptions.DataConversionWarning, stacklevel=6)


def tags(classifier: bool, several_targets: bool, poor_score: bool) -> Any:
    from sklearn import utils

    return utils.Tags(
        estimator_type="classifier" if classifier else "regressor",
        target_tags=utils.TargetTags(required=True, multi_output=several_targets),
        classifier_tags=utils.ClassifierTags() if classifier else None,
        regressor_tags=None if classifier else utils.RegressorTags(poor_score=poor_score),
    )
