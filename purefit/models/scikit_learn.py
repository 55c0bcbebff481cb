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


def not_fitted(model: object) -> NotFittedError:
    """An error that is scikit-learn's own as well, if anyone can be catching that."""
    kind = NotFittedError
    if is_loaded():
        from sklearn import exceptions

        def pickled(error: Exception) -> tuple[Any, ...]:
            return NotFittedError, error.args

        kind = type(kind.__name__, (kind, exceptions.NotFittedError), {"__reduce__": pickled})
    return kind(f"this {type(model).__name__} is not fitted yet: call fit first")


def warn_of_column_target() -> None:
    if is_loaded():
        from sklearn.exceptions import DataConversionWarning

        message = "A column-vector y was passed when a 1d array was expected"
        warnings.warn(message, DataConversionWarning, stacklevel=6)


def tags(classifier: bool, several_targets: bool, poor_score: bool) -> Any:
    from sklearn.utils import ClassifierTags, RegressorTags, Tags, TargetTags

    return Tags(
        estimator_type="classifier" if classifier else "regressor",
        target_tags=TargetTags(required=True, multi_output=several_targets),
        classifier_tags=ClassifierTags() if classifier else None,
        regressor_tags=None if classifier else RegressorTags(poor_score=poor_score),
    )
