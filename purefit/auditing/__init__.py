"""`audit`: hold a fitted model to the conditions in `purefit.reference`, on its own rows.

    rows.py           the training rows, read again
    terms.py          the columns of a model's terms
    coefficients.py   a model with coefficients is the minimum of its objective
    resistant.py      the pull of each row on a robust or a quantile fit
    slopes.py         the slope that each term has left
    smoothers.py      a smoother gives what its definition does
    report.py         the result

Nothing here looks inside a model. It takes the rows, the model's public methods and attributes,
`tables/` to read the rows, and `reference/` for the arithmetic.
"""

from __future__ import annotations

from ..tables.cells import describe
from ..tables.frame import Arguments, check_taken
from .report import Audit
from .rows import read_rows

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def audit(
    model: Any,
    X: Any,
    y: Any,
    sample_weight: Any = None,
    *,
    exposure: Any = None,
    groups: Any = None,
    trials: Any = None,
) -> Audit:
    """Check that a model is the right fit to these rows, which are given as they were to `fit`.

    Clusters move no coefficient, but a row whose group is missing may have been dropped.

    >>> from purefit import Lasso
    >>> X, y = [[1, 1], [2, 0], [3, 0], [4, 1]], [2, 4, 6, 8]
    >>> model = Lasso(0.5).fit(X, y)
    >>> audit(model, X, y).passed, audit(model, X, [2, 4, 8, 6]).passed
    (True, False)
    """
    if not hasattr(type(model), "features_"):
        raise TypeError(f"audit takes a fitted model of purefit, not {describe(model)}")
    check_taken(model, exposure=exposure, trials=trials)
    rows = read_rows(model, Arguments(X, y, sample_weight, exposure, groups, trials))
    if hasattr(model, "coef_"):
        from .coefficients import conditions
    else:
        from .smoothers import conditions
    return Audit(model, len(rows.w), conditions(model, rows))
