"""Ridge's alpha by exact leave-one-out, and the search that local regression shares.

Leaving row i out of a linear fit turns its residual rᵢ into rᵢ / (1 - hᵢ), where the leverage is
hᵢ = wᵢ·zᵢᵀA⁻¹zᵢ (Sherman-Morrison). So one pass over the data scores an alpha. The score is never
below the RSS, which grows with alpha: once the RSS passes the best score, the search can end.

>>> from .terms import plain_terms
>>> data = Data([[1.0, 2.0, 3.0, 4.0, 5.0]], [[1.0, 3.0, 2.0, 5.0, 4.0]], None, 5)
>>> 1.6 < best_alpha(data, plain_terms(1, True)) < 1.9
True
"""

from __future__ import annotations

from .design import design_columns, weighted_sum
from .exact import BITS, ONE, congruence, mix, plain_columns, unshift
from .gauss_jordan import WELL_CONDITIONED
from .hooks import kernel, watched
from .least_squares import Equation, Moments, eliminate, exact_moments, quick_moments, spreads
from .records import Data, Matrix, Score
from .tables import dot
from .terms import Basis, Terms, exponents, target_weights

#: A change in the score below this is not worth another trial.
FLAT = 1e-3


def refine(score: Score, scores: dict[float, float], step: float, times: int) -> float:
    """The best argument, after trying beside it at half the `step`, then a quarter, and so on."""
    for _ in watched(range(times)):
        best, step = min(scores, key=scores.__getitem__), step / 2
        scores.update({x: score(x) for x in (best - step, best + step)})
    return min(scores, key=scores.__getitem__)


def walk(score: Score, scores: dict[float, float], step: float) -> None:
    """From the best argument, go on in steps for as long as that clearly lowers the score."""
    x = min(scores, key=scores.__getitem__)
    while not any(abs(x + step - tried) < 1e-6 for tried in scores):
        scores[x + step] = score(x + step)
        if not scores[x + step] < (1 - FLAT) * scores[x]:
            return
        x += step


@kernel
def leave_one_out(data: Data, basis: Basis, root: Matrix, solutions: Matrix) -> list[float]:
    """For each target Σ wᵢ(rᵢ / (1 - hᵢ))², then for each target Σ wᵢrᵢ²."""
    Z, w = design_columns(data, basis), data.w or [1.0] * data.n
    left = [1.0] * data.n
    for r in root:
        left = [x - w_i * u * u for x, w_i, u in zip(left, w, weighted_sum(r, Z))]
    # A row with a leverage of 1 cannot be predicted. The floor keeps its error finite and large.
    inflated = [w_i / max(x, 1e-10) ** 2 for w_i, x in zip(w, left)]
    squares = [
        [(y_i - f_i) ** 2 for y_i, f_i in zip(y, weighted_sum(b, Z))]
        for y, b in zip(Z[-len(solutions) :], solutions)
    ]
    return [dot(weights, square) for weights in (inflated, w) for square in squares]


def best_alpha(data: Data, terms: Terms) -> float:
    moments = quick_moments(data, terms)
    if spreads(eliminate(moments.S, moments.basis, 0.0), moments.basis, WELL_CONDITIONED) is None:
        moments = exact_moments(data, terms)
    basis, p = moments.basis, len(terms.products) + 1
    rounded = [[s / ONE if isinstance(s, int) else s for s in row] for row in moments.S]
    weights = target_weights(basis)

    def errors(power: float) -> tuple[float, float]:
        """The leave-one-out error and the RSS for alpha = 2^power."""
        alpha = alpha_for(power)
        done = eliminate(rounded, basis, alpha) if terms.plain else None
        if done and spreads(done, basis, WELL_CONDITIONED):
            root, solutions = done.root, done.solutions
        else:
            equation = Equation(moments, alpha)
            system = equation.system
            root = [[a / system.one for a in r] for r in system.root()] or [[0.0] * p]
            solutions = [[a / system.one for a in system.solve(c)] for c in equation.sides]
        sums = leave_one_out(data, basis, root, solutions)
        return dot(sums, weights), dot(sums[len(weights) :], weights)

    (low, high), scores = eigenvalue_span(moments), dict[float, float]()
    for power in watched(range(2 * int((low - high) / 2) - 6, 12, 2), 0.6):
        scores[high + power], rss = errors(high + power)
        if rss > min(scores.values()):
            break
    walk(lambda power: errors(power)[0], scores, -2)
    return alpha_for(refine(lambda power: errors(power)[0], scores, 2, 3))


def alpha_for(power: float) -> float:
    return float(2.0 ** min(max(power, -1000), 1000))


def eigenvalue_span(moments: Moments) -> tuple[float, float]:
    """log₂ of bounds on the eigenvalues of the centred XᵀWX: 1 / trace(its inverse), and its trace."""
    basis, equation = moments.basis, Equation(moments, 0.0)
    E, powers, terms = unshift(basis), exponents(basis), range(1, len(equation.A))
    top, least, one = max(powers), min(powers), equation.system.one * ONE
    root = [mix(r, E) for r in equation.system.root()]
    inverse = sum(r[j] ** 2 << 2 * (powers[j] - least) for r in root for j in terms)
    S = congruence(plain_columns(basis), equation.S)
    squares = [S[j][j] - basis.terms.intercept * S[j][0] ** 2 // S[0][0] for j in terms]
    trace = sum(max(square, 1) << 2 * (top - powers[j]) for j, square in zip(terms, squares))
    high = math.log2(trace) - BITS - 2 * top
    return 2 * math.log2(one) - math.log2(inverse) - 2 * least if inverse else high, high
