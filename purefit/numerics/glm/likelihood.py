"""The loops over the rows of a generalised linear model: its loss, and the derivatives of that.

The only target is y, which for a classifier is a class number from 0. A row's score is z·θ plus its
offset. Softmax has several scores, and θ then holds the coefficients of one after another.

A function marked `@kernel` has a twin in C.

A score is a row's linear predictor. A basis is the terms as a solver has them: shifted, scaled and
perhaps recombined.

>>> from ..core.records import Data
>>> from ...reference.logistic import Logistic
>>> data = Data([[1.0, 2.0]], [[0.0, 1.0]], None, 2)
>>> loss, gradient, equation = likelihood(data, identity_basis(1), Logistic(), [0.0], [], True)
>>> loss == 2 * math.log(2), gradient, equation
(True, [-0.5], [[1.25], [0.5]])
"""

from __future__ import annotations

import math
from operator import add, mul, sub

from ...reference.arithmetic import dot, multiply
from ...reference.families import pearson_residual
from ...reference.matrices import cross_products, times
from ...reference.newton import derivatives
from ...reference.softmax import softmax_derivatives
from ..core.algebra import weighted_sum
from ..core.kernels import kernel
from ..design.basis import identity_basis
from ..design.coefficients import predict
from ..design.loops import chunks, columns_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...reference.families import Family
    from ...reference.newton import Derivatives
    from ..core.records import Data, Floats, Matrix, Vector
    from ..design.basis import Basis
    from ..design.coefficients import Predictor

#: The last argument of `likelihood`, which like every kernel takes no keywords.
WITH_HESSIAN, WITHOUT_HESSIAN = True, False


@kernel
def likelihood(
    data: Data, basis: Basis, family: Family, theta: Vector, P: Matrix, hessian: bool
) -> Derivatives:
    """Σ wᵢ·lossᵢ + θᵀPθ/2, and its gradient. The matrix P of the L2 penalty may be empty.

    With `hessian`, also Newton's equation: the columns of the Hessian, and then minus the gradient.
    """
    size = len(theta)
    gradient = times(P, theta) if P else [0.0] * size
    loss, H = dot(theta, gradient) / 2, P or [[0.0] * size] * size
    for chunk in chunks(data):
        more_loss, more_gradient, more_H = derivatives_of_rows(chunk, basis, family, theta, hessian)
        loss, gradient = loss + more_loss, list(map(add, gradient, more_gradient))
        H = [list(map(add, total, more)) for total, more in zip(H, more_H)]
    return loss, gradient, [*H, [0.0 - slope for slope in gradient]] if hessian else []


def derivatives_of_rows(
    rows: Data, basis: Basis, family: Family, theta: Vector, hessian: bool
) -> Derivatives:
    """The loss of a few rows, its gradient, and its Hessian if that is wanted."""
    Z, y, w = columns_of(rows.without_targets(), basis), rows.Y[0], rows.weights()
    scores = [times(Z, own) for own in split(theta, basis.terms.column_count)]
    if family.score_count > 1:
        return softmax_derivatives(Z, y, w, scores, hessian)
    score = scores[0] if rows.offset is None else list(map(add, scores[0], rows.offset))
    loss, gradient, working_weights = derivatives(Z, y, w, family, score)
    return loss, gradient, cross_products(Z, working_weights) if hessian else []


def split(vector: Vector, length: int) -> Floats:
    """The vector cut into pieces of this length: the coefficients of each score, or class."""
    return [list(vector[k : k + length]) for k in range(0, len(vector), length)]


def theta_of_classes(C: Matrix) -> list[float]:
    """θ, from the coefficients of every class: their differences from those of class 0.

    If there is one score, and so one vector of coefficients, θ is that.
    """
    first, *others = C
    return [x for own in others for x in map(sub, own, first)] if others else list(first)


def total_loss(data: Data, family: Family, scores: Matrix) -> float:
    """Σ wᵢ·lossᵢ, given the score of each row; or for more than two classes, that of each class."""
    count = len(scores)
    # As coefficients of these columns: the one score, or each class's less that of class 0.
    differences = [float(j == k) - float(j == 0) for k in range(1, count) for j in range(count)]
    rows, theta = data.replace(X=scores), differences or [1.0]
    return likelihood(rows, identity_basis(count), family, theta, [], WITHOUT_HESSIAN)[0]


@kernel
def family_totals(data: Data, family: Family) -> Vector:
    """The weighted sums of 1, of y, and of the family's `least_loss` and `log_constant` of y."""
    (y,), w = data.Y, data.weights()
    columns = y, map(family.least_loss, y), map(family.log_constant, y)
    return [math.fsum(w), *(math.fsum(map(mul, w, column)) for column in columns)]


@kernel
def responses(family: Family, y: Vector, scores: Vector) -> Matrix:
    """Three columns: each row's mean, and its residual and information, as the family has them."""
    _, residuals, _ = zip(*map(family.derivatives, y, scores))
    means, information = map(family.link.mean, scores), map(family.information, scores)
    return [list(means), list(residuals), list(information)]


@kernel
def weighted_responses(family: Family, y: Vector, scores: Vector, w: Vector | None) -> Matrix:
    """Two columns: each row's information times its weight, and its Pearson residual."""
    _, residuals, information = responses(family, y, scores)
    w = w or [1.0] * len(y)
    return [multiply(w, information), list(map(pearson_residual, w, residuals, information))]


def means_of(family: Family, scores: Vector) -> Vector:
    """The mean of y at each score."""
    any_y = [1.0] * len(scores)  # Every family allows a 1, and the mean does not depend on y.
    return responses(family, any_y, scores)[0]


def with_offset(scores: Vector, offset: Vector | None) -> Vector:
    return scores if offset is None else weighted_sum([1.0, 1.0], [scores, offset])


def fitted_scores(data: Data, f: Predictor) -> Vector:
    """The one score of each row, with its offset."""
    return with_offset(predict(f, data.X, data.n)[0], data.offset)


def fitted_responses(data: Data, family: Family, f: Predictor) -> Matrix:
    """The `responses` of the rows under a fit."""
    return responses(family, data.Y[0], fitted_scores(data, f))


def pearson_residuals(data: Data, family: Family, f: Predictor) -> Vector:
    return weighted_responses(family, data.Y[0], fitted_scores(data, f), data.w)[1]
