"""What a user might write in place of a library."""

from __future__ import annotations

from typing import Any

import numpy as np


def normal_equation(X: Any, y: Any) -> Any:
    """With an intercept, no copy of X and no checks."""
    sums = np.ones(len(y)) @ X
    A = np.block([[np.array([[len(y)]]), sums[None]], [sums[:, None], X.T @ X]])
    return np.linalg.solve(A, np.r_[y.sum(), y @ X])


def textbook(X: list[list[float]], y: list[float]) -> list[float]:
    rows = [[1.0, *row, target] for row, target in zip(X, y)]
    p = len(rows[0]) - 1
    M = [[0.0] * (p + 1) for _ in range(p)]
    for row in rows:
        for j in range(p):
            for k in range(p + 1):
                M[j][k] += row[j] * row[k]
    for j in range(p):
        M[j] = [a / M[j][j] for a in M[j]]
        for i in range(p):
            if i != j:
                M[i] = [a - M[i][j] * b for a, b in zip(M[i], M[j])]
    return [row[p] for row in M]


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
