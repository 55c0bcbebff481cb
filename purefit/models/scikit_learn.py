"""What scikit-learn needs of an estimator, without importing it before the user has."""

from __future__ import annotations

import sys
import warnings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import FrameType
    from typing import Any

#: How the names of purefit's modules begin, wherever it was copied to.
PACKAGE = __name__.removesuffix("models.scikit_learn")


class NotFittedError(ValueError, AttributeError):
    """The model has not been fitted yet."""


def is_loaded() -> bool:
    return sys.modules.get("sklearn") is not None


def callers() -> Iterator[str]:
    """The module of each function that is running, from the one that asks back to the first."""
    frame: FrameType | None = sys._getframe(1)
    while frame:
        yield frame.f_globals.get("__name__", "")
        frame = frame.f_back


def is_calling() -> bool:
    """Whether scikit-learn has called purefit. Its tools expect arrays, even from lists."""
    if "sklearn" in sys.modules:
        for module in callers():
            if not module.startswith(PACKAGE):
                return module.startswith("sklearn.")
    return False


def is_scoring() -> bool:
    """Whether a scorer of scikit-learn has called purefit, perhaps through a pipeline."""
    for module in callers():
        if module.startswith("sklearn.metrics.") or not module.startswith((PACKAGE, "sklearn.")):
            return module.startswith("sklearn.metrics.")
    return False


def not_fitted(model: object) -> Any:
    """An error that is scikit-learn's own as well, if anyone can be catching that."""
    kind: Any = NotFittedError
    if is_loaded():
        from sklearn import exceptions  # type: ignore[import-untyped]

        def pickled(error: Exception) -> tuple[Any, ...]:
            return NotFittedError, error.args

        kind = type(kind.__name__, (kind, exceptions.NotFittedError), {"__reduce__": pickled})
    return kind(f"this {type(model).__name__} is not fitted yet: call fit first")


def warn_if_column(y: object) -> None:
    """For a model of one target, which has been given it as an array of two dimensions."""
    if hasattr(y, "__array__") and getattr(y, "ndim", 1) == 2:
        warn_of_column_target()


def warn_of_column_target() -> None:
    if is_loaded():
        from sklearn import exceptions

        message = "A column-vector y was passed when a 1d array was expected"
        level = 1  # Of the first caller outside purefit, whom the warning is to name.
        for module in callers():
            if not module.startswith(PACKAGE):
                break
            level += 1
        warnings.warn(message, exceptions.DataConversionWarning, stacklevel=level)


def tags(classifier: bool, several_targets: bool, poor_score: bool) -> Any:
    from sklearn import utils

    return utils.Tags(
        estimator_type="classifier" if classifier else "regressor",
        target_tags=utils.TargetTags(required=True, multi_output=several_targets),
        classifier_tags=utils.ClassifierTags() if classifier else None,
        regressor_tags=None if classifier else utils.RegressorTags(poor_score=poor_score),
    )


#: The methods to which scikit-learn can route arguments such as `sample_weight`.
ROUTED = ("fit", "partial_fit", "predict", "predict_proba", "predict_log_proba", "score")


class Requests(dict[tuple[str, str], object]):
    """What the user has asked to be routed, by method and argument. `clone` keeps it."""

    def __sklearn_clone__(self) -> Requests:
        return Requests(self)


def metadata_of(model: object, method: str) -> list[str]:
    """The arguments of a method that hold a value for each row, besides X and y."""
    import inspect

    names = inspect.signature(getattr(model, method)).parameters.items()
    named = [name for name, p in names if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    return [name for name in named if name not in ("X", "y", "progress")]


def routing(model: object, requests: Requests) -> Any:
    from sklearn.utils.metadata_routing import MetadataRequest  # type: ignore[import-untyped]

    result = MetadataRequest(owner=type(model).__name__)
    for method in ROUTED:
        for name in metadata_of(model, method) if hasattr(model, method) else ():
            # Unless the errors are clustered, `groups` are for whoever splits the rows.
            usual = getattr(model, "errors", "") == "cluster" if name == "groups" else None
            alias = requests.get((method, name), usual)
            getattr(result, method).add_request(param=name, alias=alias)
    return result


def with_requests(model: object, before: Requests, method: str, new: dict[str, Any]) -> Requests:
    """`before` and the `new` requests, checked as scikit-learn checks them."""
    from sklearn import get_config
    from sklearn.utils.metadata_routing import UNCHANGED

    if not get_config()["enable_metadata_routing"]:
        raise RuntimeError(
            f"set_{method}_request needs sklearn.set_config(enable_metadata_routing=True)"
        )
    known = metadata_of(model, method)
    for name in new.keys() - set(known):
        raise TypeError(f"{method} has no argument {name!r} to route: it has {known or 'none'}")
    requests = Requests(before)
    requests.update({(method, name): x for name, x in new.items() if x is not UNCHANGED})
    routing(model, requests)  # This refuses a value that is no request.
    return requests
