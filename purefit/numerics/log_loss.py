"""The log-loss of K classes, with its gradient and its curvature.

Class k has the score sₖ = θₖ·z and the probability pₖ = exp(sₖ) / Σ exp(s). For a row of class y

    loss = -log p_y,    ∂loss/∂sₖ = pₖ - [k = y],    ∂²loss/∂sₖ∂sₗ = pₖ([k = l] - pₗ).

If θ holds only K - 1 vectors, class 0 has the score 0: for two classes that is the logistic
function. The curvature is ZᵀWZ for the weights above, the cross-products of least squares.

>>> log_probabilities([0.0, -800.0])
[-0.0, -800.0]
"""

from __future__ import annotations

import math
from operator import add, mul

from .columns import dot
from .design import design_columns, weighted_sum
from .kernels import kernel, watched
from .records import Data, Floats, Matrix, Record, Vector
from .terms import Basis


class Loss(Record):
    """The log-loss plus ½θᵀPθ or Σ λⱼ|θⱼ|. The penalties that it does not have are empty."""

    classes: int
    P: Matrix
    lasso: Vector


class Pass(Record):
    """Sums over the rows. A margin is the score of a row's own class less that of another."""

    loss: float  # With the L2 penalty, as the derivatives are.
    system: Matrix  # [[H, -g], [-gᵀ, 0]], whose solution is the Newton step.
    least_margin: float
    greatest_margin: float


def log_probabilities(scores: Vector) -> list[float]:
    """Taken relative to the greatest score, nothing overflows and nothing cancels."""
    top = max(scores)
    others = [math.exp(s - top) for s in scores]
    others.remove(1.0)
    rest = math.log1p(math.fsum(others))
    return [-(top - s + rest) for s in scores]


def score_rows(Z: Matrix, theta: Vector, classes: int) -> Floats:
    """The K scores of each row."""
    p = len(Z)
    columns = [weighted_sum(theta[k : k + p], Z) for k in range(0, len(theta), p)]
    return [[0.0] * (classes - len(columns)) + list(row) for row in zip(*columns)]


def gradient_of(logs: Floats, Z: Matrix, y: Vector, w: Vector, free: range) -> list[float]:
    """Σᵢ wᵢ·(pᵢₖ - [k = yᵢ])·zᵢⱼ, for each class k that is `free`. `expm1` does not cancel."""
    gradient = []
    for k in free:
        errors = [(math.expm1 if y_i == k else math.exp)(log[k]) for log, y_i in zip(logs, y)]
        weighted = list(map(mul, w, errors))
        gradient += [dot(weighted, z) for z in Z]
    return gradient


def total_loss(logs: Floats, y: Vector, w: Vector) -> float:
    return -dot(w, [log[int(y_i)] for log, y_i in zip(logs, y)])


@kernel
def logistic_pass(data: Data, basis: Basis, loss: Loss, theta: Vector) -> Pass:
    """The target of `data` holds the class numbers, and θ the vectors θₖ one after another."""
    Z, y, w = design_columns(data.replace(Y=[]), basis), data.Y[0], data.weights()
    scores = score_rows(Z, theta, loss.classes)
    logs = [log_probabilities(row) for row in scores]
    free = range(loss.classes - len(theta) // len(Z), loss.classes)
    pull = weighted_sum(theta, loss.P) if loss.P else [0.0] * len(theta)
    down = [-g - x for g, x in zip(gradient_of(logs, Z, y, w, free), pull)]
    M = [[0.0] * len(theta) + [g] for g in down] + [[*down, 0.0]]
    for a, k in enumerate(watched(free, 0.2)):
        for b, m in enumerate(free[: a + 1]):
            other = [-(math.expm1 if k == m else math.exp)(log[m]) for log in logs]
            curvature = [w_i * math.exp(log[k]) * x for w_i, log, x in zip(w, logs, other)]
            for j, z in enumerate(Z):
                wz = [c * x for c, x in zip(curvature, z)]
                for i in range(j + 1):
                    h, u, v = dot(wz, Z[i]), a * len(Z), b * len(Z)
                    M[u + j][v + i] = M[u + i][v + j] = M[v + j][u + i] = M[v + i][u + j] = h
    for row, penalty in zip(M, loss.P):
        row[:-1] = map(add, row, penalty)
    margins = [
        row[int(y_i)] - s for row, y_i in zip(scores, y) for k, s in enumerate(row) if k != y_i
    ]
    return Pass(total_loss(logs, y, w) + dot(theta, pull) / 2, M, min(margins), max(margins))


@kernel
def softmax(scores: Matrix, logarithm: bool) -> Matrix:
    """The columns of probabilities, or of their logarithms. One column of scores is two classes."""
    rows = [log_probabilities(row if len(row) > 1 else (0.0, *row)) for row in zip(*scores)]
    return [list(column if logarithm else map(math.exp, column)) for column in zip(*rows)]


@kernel
def most_likely(scores: Matrix) -> Vector:
    """The number of each row's class with the greatest score; the first of equals."""
    rows = (row if len(row) > 1 else (0.0, *row) for row in zip(*scores))
    return [float(row.index(max(row))) for row in rows]
