"""The loops over the rows of a generalised linear model.

The first target is y: a class number from 0, or a count. A count may have a second target, the
logarithm of its exposure, which is added to the score. θ holds the coefficients of each score, one
vector after another. K classes have K - 1 scores, as class 0 has the score 0.

>>> from .basis import identity_basis
>>> data = Data([[1.0, 2.0]], [[0.0, 1.0]], None, 2)
>>> loss, gradient, S = likelihood(data, identity_basis(1), BINOMIAL, [0.0], [], True)
>>> loss == 2 * math.log(2), gradient, S
(True, [-0.5], [[1.25], [0.5]])
"""

from __future__ import annotations

import math
from operator import add

from ..reference.arithmetic import dot
from ..reference.errors import SeparationError
from ..reference.logistic import binomial, log_softmax, softmax_derivatives
from ..reference.matrices import times
from ..reference.newton import derivatives
from ..reference.poisson import poisson, saturated_loss
from .basis import Basis, unit_basis
from .cosines import quick_products
from .design import chunks, columns_of
from .kernels import kernel
from .records import Data, Matrix, Record, Vector
from .terms import plain_terms

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..reference.newton import Derivatives


class Family(Record):
    poisson: bool  # Or else binomial for one score, and softmax for more.
    scores: int


BINOMIAL, POISSON = Family(False, 1), Family(True, 1)


@kernel
def likelihood(
    data: Data, basis: Basis, family: Family, theta: Vector, P: Matrix, hessian: bool
) -> Derivatives:
    """Σ wᵢ·lossᵢ + θᵀPθ/2, and its gradient. P may be empty.

    With `hessian`, also Newton's equation: the columns of the Hessian, and then minus the gradient.
    """
    p, size = basis.terms.size, len(theta)
    gradient = times(P, theta) if P else [0.0] * size
    loss, H = dot(theta, gradient) / 2, (P or [[0.0] * size] * size) if hessian else []
    for chunk in chunks(data):
        Z, (y, *offsets), w = columns_of(chunk.replace(Y=[]), basis), chunk.Y, chunk.weights()
        scores = [times(Z, theta[k : k + p]) for k in range(0, size, p)]
        if family.scores > 1:
            part = softmax_derivatives(Z, y, w, scores, hessian)
        else:
            score = list(map(add, scores[0], offsets[0])) if offsets else scores[0]
            value, slopes, W = derivatives(Z, y, w, poisson if family.poisson else binomial, score)
            part = value, slopes, quick_products(Z, [], W) if hessian else []
        loss, gradient = loss + part[0], list(map(add, gradient, part[1]))
        H = [list(map(add, total, more)) for total, more in zip(H, part[2])]
    return loss, gradient, [*H, [0.0 - slope for slope in gradient]] if hessian else []


class Totals(Record):
    """Weighted sums over the rows of counts."""

    counts: float
    exposure: float
    offsets: float  # Of y times the logarithm of the exposure.
    saturated_loss: float
    log_factorials: float  # The constant that the loss leaves out of the likelihood.


def totals_of(data: Data) -> Totals:
    """Several steps of a fit ask for them, so the data keep them."""
    known: dict[str, Totals] = data.__dict__
    return known.get("totals") or known.setdefault("totals", Totals(*count_totals(data)))


@kernel
def count_totals(data: Data) -> list[float]:
    y, w = data.Y[0], data.weights()
    offsets = data.Y[1] if len(data.Y) > 1 else [0.0] * data.n
    columns = (
        y,
        map(math.exp, offsets),
        (count * offset for count, offset in zip(y, offsets)),
        map(saturated_loss, y),
        (math.lgamma(count + 1) for count in y),
    )
    return [math.fsum(a * b for a, b in zip(w, column)) for column in columns]


@kernel
def margins(scores: Matrix, y: Vector, is_poisson: bool) -> Matrix:
    """For each row, the least and the greatest amount by which these changes of its scores help it.

    A class is helped by a lead over each other class. A count of 0 is helped by a lower score, and
    any other count is in the end harmed by any change.
    """
    if is_poisson:
        pairs = [(-abs(s), 0.0) if count else (-s, -s) for s, count in zip(scores[0], y)]
    else:
        pairs = []
        for label, row in zip(y, zip(*scores)):
            rest = [0.0, *row]
            own = rest.pop(int(label))
            pairs.append((own - max(rest), own - min(rest)))
    return [list(column) for column in zip(*pairs)]


@kernel
def softmax(scores: Matrix, logarithm: bool) -> Matrix:
    """The columns of probabilities, or of their logarithms. One column of scores is two classes."""
    rows = [log_softmax(row if len(row) > 1 else (0.0, *row)) for row in zip(*scores)]
    return [list(column if logarithm else map(math.exp, column)) for column in zip(*rows)]


@kernel
def most_likely(scores: Matrix) -> Vector:
    """The number of each row's class with the greatest score; the first of equals."""
    rows = (row if len(row) > 1 else (0.0, *row) for row in zip(*scores))
    return [float(row.index(max(row))) for row in rows]


def null_fit(data: Data, family: Family) -> tuple[list[float], float]:
    """The intercept of each score, and the loss, of the best model without terms."""
    if family.poisson:
        totals = totals_of(data)
        if not totals.counts:
            raise SeparationError("every count is 0, so the rate would fall without end")
        intercept = math.log(totals.counts) - math.log(totals.exposure)
        return [intercept], totals.counts * (1 - intercept) - totals.offsets
    # At 0, the gradient is each class's equal share of the weight, less its real share.
    constant, zero = unit_basis(plain_terms(0, True)), [0.0] * family.scores
    gradient = likelihood(data.replace(X=[]), constant, family, zero, [], False)[1]
    weight = data.total()
    shares = [1 / (family.scores + 1) - slope / weight for slope in gradient]
    shares = [max(share, 1e-15) for share in (1 - math.fsum(shares), *shares)]
    logs = list(map(math.log, shares))
    return [log - logs[0] for log in logs[1:]], -weight * dot(shares, logs)
