"""Readable, accurate and fast regression, with no dependency.

>>> from purefit import LinearRegression
>>> model = LinearRegression().fit([1, 2, 3], [3, 5, 7])
>>> model.predict([10])
[21.0]
"""

# Every Python, 2.7 included, must be able to parse this file, or it would never reach this check.
import sys

if sys.version_info < (3, 9):  # noqa: UP036
    raise ImportError("purefit needs Python 3.9 or later, and this is " + sys.version.split()[0])

__version__ = "0.3.0.dev0"

#: Where each public name lives. A module is loaded when one of its names is first used.
_HOMES = {
    "LinearRegression": "models.linear",
    "Ridge": "models.linear",
    "Lasso": "models.lasso",
    "ElasticNet": "models.lasso",
    "GradientDescentRegressor": "models.descent",
    "LogisticRegression": "models.logistic",
    "PoissonRegression": "models.poisson",
    "NegativeBinomialRegression": "models.negative_binomial",
    "GammaRegression": "models.gamma",
    "RobustRegression": "models.resistant",
    "QuantileRegression": "models.resistant",
    "LocallyWeightedRegression": "models.local",
    "Lowess": "models.local",
    "Summary": "models.summary",
    "Categorical": "tables.categories",
    "NotFittedError": "models.scikit_learn",
    "RankWarning": "models.base",
    "ConvergenceError": "reference.errors",
    "DataError": "reference.errors",
    "SeparationError": "reference.errors",
    "audit": "auditing",
    "compare": "models.comparison",
    "backend": "backends",
    "use_backend": "backends",
    "export": "exporting",
    "load": "storage",
    "plot": "plots",
    "read_csv": "reading",
    "save": "storage",
}

__all__ = [
    "Categorical",
    "ConvergenceError",
    "DataError",
    "ElasticNet",
    "GammaRegression",
    "GradientDescentRegressor",
    "Lasso",
    "LinearRegression",
    "LocallyWeightedRegression",
    "LogisticRegression",
    "Lowess",
    "NegativeBinomialRegression",
    "NotFittedError",
    "PoissonRegression",
    "QuantileRegression",
    "RankWarning",
    "Ridge",
    "RobustRegression",
    "SeparationError",
    "Summary",
    "audit",
    "backend",
    "compare",
    "export",
    "load",
    "plot",
    "read_csv",
    "save",
    "use_backend",
]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .auditing import audit
    from .backends import backend, use_backend
    from .exporting import export
    from .models.base import RankWarning
    from .models.comparison import compare
    from .models.descent import GradientDescentRegressor
    from .models.gamma import GammaRegression
    from .models.lasso import ElasticNet, Lasso
    from .models.linear import LinearRegression, Ridge
    from .models.local import LocallyWeightedRegression, Lowess
    from .models.logistic import LogisticRegression
    from .models.negative_binomial import NegativeBinomialRegression
    from .models.poisson import PoissonRegression
    from .models.resistant import QuantileRegression, RobustRegression
    from .models.scikit_learn import NotFittedError
    from .models.summary import Summary
    from .plots import plot
    from .reading import read_csv
    from .reference.errors import ConvergenceError, DataError, SeparationError
    from .storage import load, save
    from .tables.categories import Categorical
else:
    del __all__  # A vendored copy may lack some of its names, so it is worked out on demand.

    def __getattr__(name):
        if name == "__all__":
            return [public for public in sorted(_HOMES) if hasattr(sys.modules[__name__], public)]
        missing = "module " + repr(__name__) + " has no attribute " + repr(name)
        if name not in _HOMES:
            raise AttributeError(missing)
        try:
            home = __import__(_HOMES[name], globals(), None, [name], 1)
        except ModuleNotFoundError as error:
            if not (error.name or "").startswith(__name__ + "."):
                raise
            raise AttributeError(missing + ": this copy lacks " + error.name)  # noqa: B904
        globals()[name] = getattr(home, name)
        return globals()[name]

    def __dir__():
        return sorted(set(__getattr__("__all__")).union(globals()))
