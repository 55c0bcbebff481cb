"""What a user might write in place of a library."""

from __future__ import annotations

import math
from operator import add, mul, sub
from typing import Any

import numpy as np

Vector = list[float]
Matrix = list[Vector]


def solve(M: Matrix) -> Vector:
    """Gauss-Jordan elimination, with the right-hand side as the last column."""
    for j in range(len(M)):
        M[j] = [a / M[j][j] for a in M[j]]
        for i, row in enumerate(M):
            if i != j:
                M[i] = [a - row[j] * b for a, b in zip(row, M[j])]
    return [row[-1] for row in M]


def normal_equation(left: Matrix, right: Matrix, target: Vector) -> Vector:
    """Half of the products, each as a sum down two columns."""
    half = [[sum(map(mul, a, b)) for b in right[: j + 1]] for j, a in enumerate(left)]
    p = len(half)
    rows = [[half[max(j, k)][min(j, k)] for k in range(p)] for j in range(p)]
    return solve([[*row, sum(map(mul, z, target))] for row, z in zip(rows, right)])


def least_squares(X: Matrix, y: Vector) -> Vector:
    Z = [[1.0] * len(y), *zip(*X)]
    return normal_equation(Z, Z, y)


def logistic(X: Matrix, y: Vector) -> Vector:
    Z = [[1.0] * len(y), *zip(*X)]
    b = [0.0] * len(Z)
    while True:
        intercept, *slopes = b
        mean = [1 / (1 + math.exp(-intercept - sum(map(mul, row, slopes)))) for row in X]
        variance = [p * (1 - p) for p in mean]
        weighted = [list(map(mul, z, variance)) for z in Z]
        step = normal_equation(weighted, Z, list(map(sub, y, mean)))
        b = list(map(add, b, step))
        if max(map(abs, step)) < 1e-6:  # What is left is about the square of that.
            return b


class Rotations:
    """Least squares on a stream: Givens rotations take each row into a triangular factor."""

    def fit(self, X: Matrix, y: Vector) -> None:
        p = 1 + len(X[0])
        self.R = [[0.0] * (p + 1) for _ in range(p)]
        for row, target in zip(X, y):
            self.update([row], target)

    def update(self, X: Matrix, target: float) -> None:
        z = [1.0, *X[0], target]
        for j, r in enumerate(self.R):
            if z[j]:
                length = math.hypot(r[j], z[j])
                c, s = r[j] / length, z[j] / length
                for k in range(j, len(z)):
                    r[k], z[k] = c * r[k] + s * z[k], c * z[k] - s * r[k]

    def predict(self, X: Matrix) -> Vector:
        b: Vector = []
        for j, r in reversed(list(enumerate(self.R))):
            b.insert(0, (r[-1] - sum(map(mul, r[j + 1 :], b))) / r[j])
        return [sum(map(mul, [1.0, *X[0]], b))]


def descent(X: Any, y: Any, rate: float, eps: float) -> Any:
    Z = np.c_[np.ones(len(y)), X]
    theta = np.zeros(Z.shape[1])
    while np.abs(step := rate * ((Z @ theta - y) @ Z) / len(y)).max() >= eps:
        theta -= step
    return theta


def local_lines(X: Any, y: Any, queries: Any, tau: float) -> Any:
    """All the weights at once, and all the moments in one matrix product."""
    Z, Q = np.c_[np.ones(len(y)), X], np.c_[np.ones(len(queries)), queries]
    p = Z.shape[1]
    products = (Z[:, :, None] * np.c_[Z, y][:, None, :]).reshape(len(y), -1)
    weights = queries @ (X.T / tau**2)
    weights -= (X**2).sum(axis=1) / (2 * tau**2)
    weights -= (queries**2).sum(axis=1)[:, None] / (2 * tau**2)
    M = (np.exp(weights, out=weights) @ products).reshape(-1, p, p + 1)
    return (np.linalg.solve(M[:, :, :p], M[:, :, p:])[:, :, 0] * Q).sum(axis=1)
