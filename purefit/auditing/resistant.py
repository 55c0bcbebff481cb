"""What the audit of a robust or a quantile fit takes for the residuals: each row's pull on the fit.

With those, the conditions are the same as for least squares: no term has any slope left.
"""

from __future__ import annotations

from ..reference.arithmetic import dot, multiply
from ..reference.cleveland import median, median_deviation
from ..reference.m_estimation import NORMAL_MEDIAN, USUAL_K, weights_of
from ..reference.matrices import add_multiple, centre
from ..reference.optimality import absolute, score_roundings, share_of
from ..reference.quantiles import Vertex, orthonormal
from .report import Condition, condition
from .slopes import Output, divided, power_of_two

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..reference.arithmetic import Matrix, Vector
    from .rows import Rows

#: The greatest miss of the scale.
LIMIT = 1e-9
#: A row whose residual is below this share of y's spread lies on the fit.
ON_THE_FIT = 1e-9
#: So small a share of a column cannot make its slope miss the limit.
FAINT = 1e-11


def robust_output(
    model: Any, rows: Rows, Z: Matrix, c: Vector, plain: Output
) -> tuple[Output, Condition]:
    """The output with each residual times its robustness weight; and that the scale is right."""
    sizes, k = absolute(plain.residuals), model.k or USUAL_K[model.loss]
    roundings = score_roundings(Z, c, plain.scores, max(absolute(plain.scores)))
    error = abs(median(sizes, rows.w) / NORMAL_MEDIAN - model.scale_)
    miss = share_of(
        max(error - 2 * len(Z) * median(roundings, rows.w), 0.0), model.scale_ + plain.unit
    )
    v = weights_of(sizes, model.loss, k * model.scale_)
    # How fast a pull changes with the fit, at most: under either loss, Huber's weight bounds that.
    rates = weights_of(
        [max(e - x, 0.0) for e, x in zip(sizes, roundings)], "huber", k * model.scale_
    )
    output = plain.replace(residuals=multiply(v, plain.residuals), variances=rates)
    return output, condition(
        "the scale is that of the residuals", median, [(miss, "the scale")], LIMIT
    )


def quantile_output(model: Any, rows: Rows, Z: Matrix, c: Vector, plain: Output) -> Output:
    """The output with τ for a row above the fit, τ - 1 for one below, and between for the rest."""
    tau, w = float(model.quantile), divided(rows.w, max(rows.w))
    roundings = score_roundings(Z, c, plain.scores, max(absolute(plain.scores)))
    near = ON_THE_FIT * (median_deviation(rows.Y[0]) or plain.unit)
    on = [i for i, (r, x) in enumerate(zip(plain.residuals, roundings)) if abs(r) <= 2 * x + near]
    a = [tau - (r < 0) for r in plain.residuals]
    columns = [Z[0], *centre(Z[1:], w)[0]] if model.fit_intercept else Z[1:]
    for i, multiplier in zip(on, multipliers(directions(columns, w), w, a, on, tau)):
        a[i] = multiplier
    # A multiplier is judged against the lesser of τ and 1 - τ, whatever the size of y.
    return Output("", [0.0] * len(a), a, [1.0] * len(a), min(tau, 1 - tau))


def directions(Z: Matrix, w: Vector) -> Matrix:
    """Orthonormal columns that span Z, but for what is too faint to give any term a slope."""

    def square(z: Vector) -> float:
        return dot(multiply(w, z), z)

    left, Q = [orthonormal([divided(z, power_of_two(z))], w)[0] for z in Z if any(z)], []
    while left and square(longest := max(left, key=square)) > FAINT**2:
        Q.append(q := orthonormal([longest], w)[0])
        left = [add_multiple(z, -dot(multiply(w, q), z), q) for z in left if z is not longest]
    return Q


def multipliers(Q: Matrix, w: Vector, a: Vector, on: list[int], tau: float) -> Vector:
    """Candidate subgradients for the rows that are `on` the fit. The slopes then verify them.

    They are the simplex method's, on those rows and two that stand for all above and all below.
    """
    table, y, weights = [[q[i] for i in on] for q in Q], [0.0] * len(on), [w[i] for i in on]
    is_on = set(on)
    for side in tau, tau - 1:
        shares = [w_i * (a_i == side and i not in is_on) for i, (w_i, a_i) in enumerate(zip(w, a))]
        if total := sum(shares):
            for column, q in zip(table, Q):
                column.append(dot(shares, q) / total)
            y, weights = [*y, 1.0 if side > 0 else -1.0], [*weights, total]
    try:
        return Vertex(table, y, weights, tau, 1.0).lowest().multipliers()
    except ValueError:  # Too few rows lie on the fit for it to be a vertex.
        return []
