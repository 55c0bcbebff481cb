"""tau by leave-one-out: tauⱼ = h·(the standard deviation of feature j), for the best h.

The score, Σ wᵢ(yᵢ - the fit at xᵢ without row i)², can have several minima. So h is halved all
the way from a global fit down to the spacing of the rows, scoring a few rows; then the best of
those is refined, scoring more. The rows are sorted, so their original order does not matter.

>>> from ..records import Data
>>> from .local import prepare
>>> x = [float(i) for i in range(40)]
>>> data = Data([x], [[math.sin(a / 3) + (-1) ** a / 5 for a in x]], None, 40)
>>> 1 < best_tau(prepare(data, 1))[0] < 2
True
"""

from __future__ import annotations

import math

from ...reference.arithmetic import dot, multiply
from ...reference.linear import held_out_residual
from ..columns import take
from ..kernels import watched
from ..records import Floats, Matrix, Vector
from .local import Smoother, complete, normal_fits, pose
from .polynomials import ROUGH
from .ties import number_rows

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    #: The score of h = 2^power, as a function of the power.
    Score = Callable[[float], float]

#: How many rows are scored in the scan, and in the refinement. Tables with more rows than that
#: have a flat minimum, which a sample will find.
SCAN_ROWS, REFINING_ROWS = 120, 1500
#: Scoring a row takes rows·terms² operations. Past this many, both samples shrink, to a quarter.
#: The least of them are too coarse to be worth the finest step.
COSTLY, LEAST_SHARE = 2e6, 0.25
#: A fall of the score by less than this share is not worth another trial.
FLAT = 1e-3
#: A score that is this many times the best is clearly worse, and by how much does not matter.
WORSE = 1.01
#: A leverage above this leaves too few digits in 1 - h, so the row is really left out.
HIGH_LEVERAGE = 0.99


def best_tau(smoother: Smoother) -> list[float]:
    data, points = smoother.data, smoother.points
    deviations, U = standardise(smoother)
    if points.n < 2 or data.n < 3:
        return deviations
    remoteness = list(map(math.hypot, *U))
    share = min(max(COSTLY / (points.n * len(smoother.terms) ** 2), LEAST_SHARE), 1.0)
    few, many = (
        scorer(smoother, deviations, sample(remoteness, int(share * count)))
        for count in (SCAN_ROWS, REFINING_ROWS)
    )

    # Where the rows lie thickest, their spacing may be far less than deviation / n.
    quartiles = U[0][3 * data.n // 4] - U[0][data.n // 4]
    bulk = min(sorted(remoteness)[(data.n - 1) // 2] or 1.0, quartiles or 1.0, 1.0)
    spacing = math.log2(bulk) - math.log2(points.n) / len(data.X)
    # At h = 2⁵ the weights are equal to 1%. Below 2⁻⁴⁰, the spacing would be rounding.
    powers = range(5, int(max(spacing, -40)) - 1, -1)
    scan = {float(power): few(power) for power in watched(powers, 0.4)}
    step_downhill(few, scan, -1)

    scores = {lowest(scan): many(lowest(scan))}
    for step in (1, -1):
        step_downhill(many, scores, step)
    halve_steps(many, scores, [1.0, 0.5, 0.25] if share > LEAST_SHARE else [1.0, 0.5])
    return [deviation * 2.0 ** lowest(scores) for deviation in deviations]


def lowest(scores: dict[float, float]) -> float:
    return min(scores, key=scores.__getitem__)


def step_downhill(score: Score, scores: dict[float, float], step: float) -> None:
    """From the best power, go on in steps for as long as that clearly lowers the score."""
    power = lowest(scores)
    while power + step not in scores:
        scores[power + step] = score(power + step)
        if not scores[power + step] < (1 - FLAT) * scores[power]:
            return
        power += step


def halve_steps(score: Score, scores: dict[float, float], steps: list[float]) -> None:
    """Try beside the best power at ever shorter steps, until both sides are within 1% of it.

    A parabola through those three scores dips by a quarter of that at most.
    """
    for step in watched(steps):
        best = lowest(scores)
        if max(scores.get(best - step, 0), scores.get(best + step, 0)) < WORSE * scores[best]:
            return
        scores.update({power: score(power) for power in (best - step / 2, best + step / 2)})


def standardise(smoother: Smoother) -> tuple[list[float], Floats]:
    """Each feature's standard deviation, and its values in such deviations from the mean."""
    w = smoother.data.weights()
    total, deviations, U = sum(w), [], []
    for x, span in zip(smoother.data.X, smoother.spans):
        first = x[0]
        u = [(x_i - first) / span for x_i in x]
        mean = dot(w, u) / total
        u = [u_i - mean for u_i in u]
        deviation = math.sqrt(dot(w, multiply(u, u)) / total) or 1.0
        deviations.append(deviation * span)
        U.append([u_i / deviation for u_i in u])
    return deviations, U


def sample(remoteness: Vector, count: int) -> dict[int, float]:
    """About `count` rows, each with the number of rows that it stands for.

    Remote rows can hold most of the error and the leverage, so a sixth are the remotest, each for
    itself. Of the others, evenly spaced ones stand for their neighbours.
    """
    order = sorted(range(len(remoteness)), key=remoteness.__getitem__, reverse=True)
    remote, others = order[: count // 6], sorted(order[count // 6 :])
    picks = min(count - len(remote), len(others))
    spaced = [others[(2 * k + 1) * len(others) // (2 * picks)] for k in range(picks)]
    return {**dict.fromkeys(remote, 1.0), **{i: len(others) / picks for i in spaced}}


def scorer(smoother: Smoother, deviations: Vector, rows: dict[int, float]) -> Score:
    """The leave-one-out error, estimated from a sample of the rows, in units of y's range."""
    data, points, w = smoother.data, smoother.points, smoother.data.weights()
    _, point_of = number_rows(data.X, None)
    sampled = sorted({point_of[i] for i in rows})
    queries, place = take(points.X, sampled), {point: k for k, point in enumerate(sampled)}
    # Each row's share in the weight of its point. It is 1 for a row without ties.
    totals = points.weights()
    shares = {i: w[i] / totals[point_of[i]] for i in rows}
    untied = sorted({place[point_of[i]] for i in rows if shares[i] == 1})
    unit = max(max(y) / 2 - min(y) / 2 for y in data.Y) or 1.0
    least_score = 1e-24 * sum(w[i] * count for i, count in rows.items())  # Less is rounding.

    scores = [math.inf]

    def errors(fits: Matrix) -> Iterator[float]:
        *values, leverages, _ = fits
        for y, fitted in zip(data.Y, values):
            for i, count in rows.items():
                k = place[point_of[i]]
                leverage = shares[i] * min(leverages[k], 1.0)  # It is 0 if the row was left out.
                error = held_out_residual(y[i] - fitted[k], 1 - leverage) / unit
                yield count * w[i] * error * error

    def score(power: float) -> float:
        tau = [deviation * 2.0**power for deviation in deviations]
        problem, limits = pose(smoother, smoother.terms, tau, ROUGH)
        fits = [
            list(column) for column in normal_fits(smoother, problem, queries, None, limits, False)
        ]
        left_out = [-1] * len(sampled)
        if again := [k for k in untied if not fits[-2][k] <= HIGH_LEVERAGE]:
            without = [sampled[k] for k in again]
            refits = normal_fits(smoother, problem, take(queries, again), without, limits, False)
            for k, point, refit in zip(again, without, zip(*refits)):
                left_out[k] = point
                for column, value in zip(fits, refit):
                    column[k] = value
        # Rotations are slow, and needless if the other rows already make the score worse.
        total = sum(error for error in errors(fits) if not math.isnan(error))
        if math.isnan(sum(fits[0])) and total <= WORSE * min(scores):
            total = sum(errors(complete(fits, smoother, problem, queries, left_out, limits)))
        # To 8 digits, so that rounding does not pick among equals.
        scores.append(float(f"{max(total, least_score):.7e}") if total < math.inf else math.inf)
        return scores[-1]

    return score
