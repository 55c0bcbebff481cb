"""Ridge's alpha by exact leave-one-out, and the search that local regression shares.

Leaving row i out of a linear fit turns its residual rᵢ into rᵢ / (1 - hᵢ), where the leverage is
hᵢ = wᵢ·zᵢᵀA⁻¹zᵢ (Sherman-Morrison). So one pass over the data scores an alpha.

>>> from .terms import plain_terms
>>> data = Data([[1.0, 2.0, 3.0, 4.0, 5.0]], [[1.0, 3.0, 2.0, 5.0, 4.0]], None, 5)
>>> round(ridge_alpha(data, plain_terms(1, True)), 1)  # The score is least at 1.6, and flat.
1.5
"""

from __future__ import annotations

import math

from ..reference.errors import DataError
from .columns import dot, finite_ranges, select
from .design import HALF, combine, design_columns, exact_columns, weighted_sum
from .equation import Equation, exact_equation
from .exact import ONE, fixed, inner, quotient
from .kernels import kernel, watched
from .least_squares import eliminate
from .moments import Moments, quick_moments
from .records import Data, Matrix, Score, Vector
from .terms import Basis, Terms, choose_basis, target_units

#: A change in the score below this is not worth another trial.
FLAT = 1e-3
#: Up to this inflation h has 9 digits. That leaves 1 - h the 4 that a score needs, down to this.
ROUGH, DELICATE = 1e7, 1e-5


def steady(score: float) -> float:
    """The score to 8 digits, so that rounding does not pick among equals."""
    return float(f"{score:.7e}") if score < math.inf else math.inf


def home_in(score: Score, scores: dict[float, float], step: float, halvings: range) -> float:
    """The best argument, after trying beside it at half the `step`, then a quarter, and so on.

    Within the range of `halvings`, it stops once the scores on both sides are within 1% of the
    best: a parabola through them dips by a quarter of that at most.
    """
    for done in watched(range(halvings.stop)):
        best = min(scores, key=scores.__getitem__)
        beside = max(scores.get(best - step, 0), scores.get(best + step, 0))
        if done in halvings and beside < 1.01 * scores[best]:
            break
        step /= 2
        scores.update({x: score(x) for x in (best - step, best + step)})
    return min(scores, key=scores.__getitem__)


def walk(score: Score, scores: dict[float, float], step: float) -> None:
    """From the best argument, go on in steps for as long as that clearly lowers the score."""
    x = min(scores, key=scores.__getitem__)
    while x + step not in scores:
        scores[x + step] = score(x + step)
        if not scores[x + step] < (1 - FLAT) * scores[x]:
            return
        x += step


@kernel
def leave_one_out(
    data: Data, basis: Basis, root: Matrix, solutions: Matrix, floor: float
) -> list[float]:
    """For each target Σ wᵢ(rᵢ / (1 - hᵢ))², then for each Σ wᵢrᵢ², and last a count of rows.

    Those rows have 1 - h below `floor`, and are not in the first sums.
    """
    Z, w = design_columns(data, basis), data.weights()
    left = [1.0] * data.n
    for r in root:
        left = [x - w_i * u * u for x, w_i, u in zip(left, w, weighted_sum(r, Z))]
    inflated = [0.0 if x < floor else w_i / (x * x) for w_i, x in zip(w, left)]
    squares = [
        [(y_i - f_i) ** 2 for y_i, f_i in zip(y, weighted_sum(b, Z))]
        for y, b in zip(Z[-len(solutions) :], solutions)
    ]
    sums = [dot(weights, square) for weights in (inflated, w) for square in squares]
    return [*sums, sum(x < floor for x in left)]


def delicate_errors(data: Data, equation: Equation, count: int) -> list[float]:
    """For each target, the same sum over the `count` rows of greatest leverage, in fixed point."""
    along = combine(data, equation.basis, equation.rounded()[0])
    leverages = [w * dot(u, u) for w, u in zip(data.weights(), zip(*along))]
    rows = select(data, sorted(range(data.n), key=leverages.__getitem__)[-count:])
    system, p = equation.system, len(equation.A)
    solutions, errors = list(map(system.solve, equation.sides)), [0.0] * len(data.Y)
    for w, z in zip(rows.weights(), zip(*exact_columns(rows, equation.basis))):
        x = [a << HALF for a in z[:p]]
        x[0] *= equation.basis.terms.intercept
        left = max(system.one - fixed(w, inner(x, system.solve(x))) // ONE, 1)
        for t, (b, y) in enumerate(zip(solutions, z[p:])):
            error = quotient(y * system.one - inner(b, z), left, -HALF)
            errors[t] += w * error * error
    return errors


def ridge_alpha(data: Data, terms: Terms) -> float:
    """Scan down from an alpha that flattens the fit until the RSS is at its least, then home in."""
    low, _, high = whole = finite_ranges(data)
    if data.n <= 1 + terms.intercept:  # Without one of its rows, no fit has a slope to shrink.
        return 1.0
    basis, quick, exact = choose_basis(terms, whole), quick_moments(data, terms), list[Moments]()
    unit, smallest = math.log2(quick.S[0][0]), min(scale for _, scale in target_units(basis))

    def equation(alpha: float) -> Equation:
        if not exact:
            exact.append(exact_equation(data, terms, 0.0).moments)
        return Equation(exact[0], alpha)

    def in_one_unit(sums: Vector, used: Basis) -> float:
        return dot([(smallest / scale) ** 2 for _, scale in target_units(used)], sums)

    def errors(alpha: float) -> tuple[float, float]:
        """The leave-one-out error and the RSS."""
        done = eliminate(quick, alpha, ROUGH)
        used = quick.basis if done else basis
        root, solutions = (done.root, done.solutions) if done else equation(alpha).rounded()
        *sums, count = leave_one_out(data, used, root, solutions, DELICATE)
        error, rss = in_one_unit(sums, used), in_one_unit(sums[len(data.Y) :], used)
        if count and alpha:
            error += in_one_unit(delicate_errors(data, equation(alpha), int(count)), basis)
        return steady(error), rss

    def alpha_for(power: float) -> float:
        if abs(unit + power) > 1000:
            raise DataError("the best alpha is beyond floating point: change the units of X")
        return float(2.0 ** (unit + power))

    def score(power: float) -> float:
        return errors(alpha_for(power))[0]

    # log₂ of how much each term can vary: its first factor by its range, the others by their size.
    sizes = [math.frexp(max(b, -a))[1] for a, b in zip(low, high)]
    widths = [math.frexp(b / 2 - a / 2)[1] + 1 for a, b in zip(low, high)]
    spans = widths if terms.intercept else sizes
    top = max(spans[first] + sum(sizes[c] for c in others) for first, *others in terms.products)
    scores, least, greatest = dict[float, float](), errors(0.0)[1], 0.0
    # 2200 doublings span all the doubles.
    for power in watched(range(2 * top + 2, 2 * top - 2200, -2), 0.6):
        scores[power], rss = errors(alpha_for(power))
        # The best alpha adds about 1/n to the RSS. If the fit can interpolate the least is 0, and
        # residuals at a thousandth of the held-out errors are as good as that.
        greatest = max(greatest, rss)
        if rss <= least * (1 + min(0.1 / data.n, FLAT)) + 1e-6 * min(greatest, *scores.values()):
            break
    for step in (2, -2):
        walk(score, scores, step)
    return alpha_for(home_in(score, scores, 2, range(3, 25)))
