"""The prediction for a single row, which is given as a list. A table would cost more than the work.

A row of the design has the value of each term: the features shifted, scaled and multiplied out.
Any targets follow, shifted and scaled too. A basis may also list `replacements` of nearly collinear
terms by their residuals.

A function marked `@kernel` has a twin in C.

>>> from .basis import Basis
>>> from .terms import linear_terms
>>> design_row(Basis(linear_terms(1, True), [10.0, 0.0], [0.5, 1.0], []), [12.0, 7.0])
[1.0, 1.0, 7.0]
"""

from __future__ import annotations

from ...reference.matrices import transposed_times
from ..core.kernels import kernel
from ..core.records import Data
from .loops import columns_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..core.records import Vector
    from .basis import Basis
    from .coefficients import Predictor


def design_row(basis: Basis, row: Vector) -> list[float]:
    """A row of the design, from the features and any targets."""
    if basis.terms.is_linear and basis.terms.intercept and not basis.replacements:  # A short cut.
        return [1.0] + [x * s - shift * s for x, shift, s in zip(row, basis.shift, basis.scale)]
    width, columns = basis.terms.feature_count, [[x] for x in row]
    return [z for (z,) in columns_of(Data(columns[:width], columns[width:], None, 1), basis)]


@kernel
def predict_row(f: Predictor, row: Vector) -> list[float]:
    """The prediction of each target. f must be held in doubles, and not in double-double."""
    z = design_row(f.basis, row)
    return transposed_times(f.b, z)
