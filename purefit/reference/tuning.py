"""Ridge's alpha by exact leave-one-out, and the search that local regression shares.

Leaving row i out of a linear fit turns its residual rᵢ into rᵢ / (1 - hᵢ), where the leverage is
hᵢ = wᵢ·zᵢᵀA⁻¹zᵢ (Sherman-Morrison). So one pass over the data scores an alpha.

>>> from .terms import plain_terms
>>> data = Data([[1.0, 2.0, 3.0, 4.0, 5.0]], [[1.0, 3.0, 2.0, 5.0, 4.0]], None, 5)
>>> 1.6 < best_alpha(data, plain_terms(1, True)) < 1.9
True
"""

from __future__ import annotations

import math

from .design import design_columns, weighted_sum
from .errors import DataError
from .hooks import kernel, watched
from .least_squares import Equation, Moments, eliminate, exact_moments, quick_moments
from .records import Data, Matrix, Score
from .tables import dot, ranges
from .terms import Basis, Terms, choose_basis, target_units

#: A change in the score below this is not worth another trial.
FLAT = 1e-3


def refine(score: Score, scores: dict[float, float], step: float, enough: float) -> float:
    """The best argument, after trying beside it at half the `step`, a quarter, and an eighth.

    It stops if the scores on both sides are within `enough`: a parabola dips a quarter of that.
    """
    for _ in watched(range(3)):
        best = min(scores, key=scores.__getitem__)
        if all(scores.get(x, 0) < (1 + enough) * scores[best] for x in (best - step, best + step)):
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
    """Scan down from an alpha that flattens the fit until the RSS is at its least, then refine."""
    low, _, high = whole = ranges(data, 1)
    basis, quick, exact = choose_basis(terms, whole), quick_moments(data, terms), list[Moments]()
    unit, smallest = math.log2(quick.S[0][0]), min(scale for _, scale in target_units(basis))

    def errors(alpha: float) -> tuple[float, float]:
        """The leave-one-out error and the RSS. A score needs few digits, so doubles go far."""
        done = eliminate(quick, alpha, 1e8)
        if not done and not exact:
            exact.append(exact_moments(data, terms))
        used = quick.basis if done else basis
        root, solutions = (
            (done.root, done.solutions) if done else Equation(exact[0], alpha).rounded()
        )
        sums = leave_one_out(data, used, root, solutions)
        weights = [(smallest / scale) ** 2 for _, scale in target_units(used)]
        return dot(sums, weights), dot(sums[len(weights) :], weights)

    def alpha_for(power: float) -> float:
        if abs(unit + power) > 1000:
            raise DataError("the best alpha is beyond floating point: change the units of X")
        return float(2.0 ** (unit + power))

    def score(power: float) -> float:
        return errors(alpha_for(power))[0]

    # log₂ of how much each term can vary: its first factor by its range, the others by their size.
    sizes = [math.frexp(max(b, -a))[1] for a, b in zip(low, high)]
    spans = (
        [math.frexp(b / 2 - a / 2)[1] + 1 for a, b in zip(low, high)] if terms.intercept else sizes
    )
    top = max(spans[first] + sum(sizes[c] for c in others) for first, *others in terms.products)
    scores, least = dict[float, float](), errors(0.0)[1]
    for power in watched(range(2 * top + 2, 2 * top - 2200, -2), 0.6):
        scores[power], rss = errors(alpha_for(power))
        # The best alpha adds about 1/n to the RSS. If the fit can interpolate, the least is 0.
        if rss <= least * (1 + min(0.1 / data.n, FLAT)) + 1e-6 * min(scores.values()):
            break
    for step in (2, -2):
        walk(score, scores, step)
    return alpha_for(refine(score, scores, 2, 0.0))
