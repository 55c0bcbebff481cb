"""The lasso and the elastic net in finitely many steps, by the active-set method. It minimises

    Σ wᵢ(yᵢ - c₀ - xᵢ·c)² / 2Σwᵢ + Σⱼ (l1·|cⱼ| + l2·cⱼ²/2),    perhaps with every cⱼ ≥ 0,

where l1 = alpha·l1_ratio and l2 = alpha·(1 - l1_ratio). Centring removes the intercept c₀. Multiply
the rest by Σw, which l1 and l2 take up. With Z and t for the centred X and y, and the weights on
the diagonal of W, what remains is, but for a constant,

    cᵀAc/2 - b·c + l1·Σ |cⱼ|,    where A = ZᵀWZ + l2·I and b = ZᵀWt.

A column is active if its coefficient is not 0. Let sⱼ be the sign of cⱼ, and 0 for the others. As
long as the signs hold, |cⱼ| is sⱼ·cⱼ, so the objective is a quadratic. Its minimum solves

    A·c = b - l1·s,    in the rows and columns that are active.

It remains to find the signs. Start with c = 0, and repeat:

1. The smooth part falls along cⱼ with the slope gⱼ = (b - A·c)ⱼ. An inactive column is rightly so
   if |gⱼ| ≤ l1, or under the bound if gⱼ ≤ l1. If all are, c is the minimum. Otherwise make active
   the one that violates this most, with the sign of its slope.
2. Move c straight towards the minimum for these signs. If a coefficient reaches 0 on the way, stop
   there, make it inactive, and take this step again.

Each round lowers the objective, so no signs come twice, and the method ends. (Lawson and Hanson
gave it for the bound, and Osborne, Presnell and Turlach for the lasso.)
"""

from __future__ import annotations

from .arithmetic import dot, multiply
from .lasso import soft_threshold, split_penalty
from .matrices import (
    add_diagonal,
    add_multiple,
    centre,
    columns_and_weights,
    cross_products,
    gauss_jordan,
    times,
    transposed_times,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .arithmetic import Matrix, Vector


def active_set(
    X: Matrix,
    y: Vector,
    alpha: float,
    l1_ratio: float = 1,
    weights: Vector | None = None,
    positive: bool = False,
) -> list[float]:
    """[intercept, *coefficients] of the elastic net. On Fractions it is exact.

    It raises a ValueError if the active columns become collinear, which an L2 part prevents.

    >>> [round(c, 9) for c in active_set([[1, 1], [2, 0], [3, 0], [4, 1]], [2, 4, 6, 8], 0.5)]
    [1.0, 1.6, 0]
    """
    l1, l2 = split_penalty(alpha, l1_ratio)
    columns, w = columns_and_weights(X, y, weights)
    Z, means = centre(columns + [list(y)], w)
    t, y_mean = Z.pop(), means.pop()
    total, p = sum(w), len(Z)
    A = add_diagonal(cross_products(Z, w), [total * l2] * p)
    b = transposed_times(Z, multiply(w, t))
    c = minimise_with_l1(A, b, total * l1, positive)
    return [y_mean - dot(means, c)] + c


def minimise_with_l1(A: Matrix, b: Vector, l1: float, positive: bool) -> list[float]:
    """The c that minimises cᵀAc/2 - b·c + l1·Σ |cⱼ|. If `positive`, no cⱼ is negative."""
    c: list[float] = [0] * len(b)
    signs = [0] * len(b)
    tried: list[list[int]] = []
    while signs not in tried:  # Signs come twice only if the violation was mere rounding.
        tried.append(list(signs))
        slopes = add_multiple(b, -1, times(A, c))
        violations = [0 if s else soft_threshold(g, l1, positive) for s, g in zip(signs, slopes)]
        if not any(violations):
            break
        worst = max(violations, key=abs)
        signs[violations.index(worst)] = 1 if worst > 0 else -1
        c = move_within_signs(A, b, l1, c, signs)
    return c


def move_within_signs(A: Matrix, b: Vector, l1: float, c: Vector, signs: list[int]) -> list[float]:
    """Move from c to the minimum for the signs. A coefficient that reaches 0 loses its sign."""
    while True:
        goal = minimum_for_signs(A, b, l1, signs)
        crossing = [j for j, s in enumerate(signs) if s * goal[j] < 0]
        if not crossing:
            return goal
        # The share of the way at which the first of them is 0.
        share, first = min((abs(c[j]) / (abs(c[j]) + abs(goal[j])), j) for j in crossing)
        c = add_multiple(c, share, add_multiple(goal, -1, c))
        c[first] = signs[first] = 0


def minimum_for_signs(A: Matrix, b: Vector, l1: float, signs: list[int]) -> list[float]:
    """The solution of A·c = b - l1·s in the columns that have a sign, and 0 in the others."""
    active = [j for j, s in enumerate(signs) if s]
    inverse = gauss_jordan([[A[j][k] for k in active] for j in active])
    solution = times(inverse, [b[j] - l1 * signs[j] for j in active])
    c: list[float] = [0] * len(b)
    for j, c_j in zip(active, solution):
        c[j] = c_j
    return c
