"""`predict_interval` of a model with coefficients: each prediction ± t standard errors.

A confidence interval is for the mean at a row. A prediction interval is for a new observation
there, so its variance also has the noise of that observation, which is σ² over its weight.

A fit divides the user's weights by its `weight_unit`, to keep them near 1. Its `layout` says which
functions of the features its terms need, such as log(x).
"""

from __future__ import annotations

from ..numerics.core.records import Data
from ..numerics.inference.tails import interval_multiplier
from ..numerics.inference.uncertainty import intervals
from ..reference.errors import DataError
from ..results.with_errors import SAVED_WITHOUT, lacks_null_vectors
from ..tables.layout import with_functions
from ..tables.parameters import confidence_level
from ..tables.weights import new_weights
from .outputs import finite_outputs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..backends import Backend
    from ..numerics.core.records import Matrix, Vector
    from ..results.with_errors import ResultWithErrors
    from ..tables.inputs import Input


def lows_and_highs(
    result: ResultWithErrors, X: Input, level: float, for_new_rows: bool, w: Vector | None = None
) -> list[Matrix]:
    """For each target, the lows and the highs: of the mean, or of new rows with the weights w."""
    each = result.uncertainties()
    if not each[0].df:
        raise DataError("an interval needs more rows than coefficients, to estimate the noise")
    if lacks_null_vectors(result.fit, each[0]):  # An old file, of a fit with collinear terms.
        raise DataError(f"there are no intervals, as {SAVED_WITHOUT}")
    centres = finite_outputs(X, result.predict)
    t = interval_multiplier(confidence_level(level), each[0].df)
    rows = Data(X=with_functions(result.layout, X.columns, X.rows), Y=[], w=w, n=X.rows)
    return [intervals(one, rows, f, t, for_new_rows) for one, f in zip(each, centres)]


def weights_of_new_rows(
    backend: Backend, result: ResultWithErrors, X: Input, sample_weight: object
) -> Vector | None:
    """The weights of new observations, in the unit of the fit's. None stands for ones.

    After a weighted fit, it is an error to give none.
    """
    if sample_weight is None and not result.was_weighted():
        return None
    result.uncertainties()  # If the fit has no intervals, that is the error to give.
    return new_weights(backend, X, sample_weight, result.weight_unit)
