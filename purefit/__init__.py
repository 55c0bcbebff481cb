"""Readable, accurate and fast regression, with no dependency.

>>> from purefit import LinearRegression
>>> model = LinearRegression().fit([1, 2, 3], [3, 5, 7])
>>> model.predict([10])
[21.0]
"""

from __future__ import annotations

__version__ = "0.1.0"

#: Where each public name lives. A module is loaded when one of its names is first used.
_HOMES = {
    "LinearRegression": "models.linear",
    "Ridge": "models.linear",
    "Lasso": "models.lasso",
    "GradientDescentRegressor": "models.descent",
    "LogisticRegression": "models.logistic",
    "LocallyWeightedRegression": "models.local",
    "Lowess": "models.local",
    "Summary": "models.summary",
    "NotFittedError": "models.scikit_learn",
    "ConvergenceError": "reference.errors",
    "DataError": "reference.errors",
    "RankWarning": "reference.errors",
    "SeparationError": "reference.errors",
    "backend": "backends",
    "use_backend": "backends",
    "load": "storage",
    "save": "storage",
}

__all__ = [
    "ConvergenceError",
    "DataError",
    "GradientDescentRegressor",
    "Lasso",
    "LinearRegression",
    "LocallyWeightedRegression",
    "LogisticRegression",
    "Lowess",
    "NotFittedError",
    "RankWarning",
    "Ridge",
    "SeparationError",
    "Summary",
    "backend",
    "load",
    "save",
    "use_backend",
]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .backends import backend, use_backend
    from .models.descent import GradientDescentRegressor
    from .models.lasso import Lasso
    from .models.linear import LinearRegression, Ridge
    from .models.local import LocallyWeightedRegression, Lowess
    from .models.logistic import LogisticRegression
    from .models.scikit_learn import NotFittedError
    from .models.summary import Summary
    from .reference.errors import ConvergenceError, DataError, RankWarning, SeparationError
    from .storage import load, save
else:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = getattr(__import__(_HOMES[name], globals(), None, [name], 1), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
