"""The search for the tau that reference/bandwidth.py defines: tauⱼ = h·sⱼ, for the best h.

The score of h is its leave-one-out loss. That can have several minima. So h is halved all the way
from a global fit down to the spacing of the rows, scoring a few rows; then the best of those is
refined, scoring more. The rows are sorted, so their original order does not matter.

>>> from .local import prepare
>>> x = [float(i) for i in range(40)]
>>> data = Data([x], [[math.sin(a / 3) + (-1) ** a / 5 for a in x]], None, 40)
>>> 1 < best_tau(prepare(data, 1))[0] < 2
True
"""

from __future__ import annotations

import math

from ...reference.arithmetic import dot
from ...reference.bandwidth import capped, held_out_losses, winsorised
from ...reference.linear import held_out_residual
from ...reference.local import scaled_offsets
from ..core.columns import take
from ..core.kernels import with_progress
from ..core.records import Data, Floats, Matrix, Vector
from ..design.moments import column_moments
from ..design.terms import linear_terms
from .local import Smoother, at_bandwidth, normal_equation_fits, refit_failures
from .thresholds import ROUGH
from .ties import AS_THEY_STAND, number_rows

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    #: The score of h = 2^power, as a function of the power.
    Criterion = Callable[[float], float]

#: How many rows are scored in the scan, and in the refinement. Tables with more rows than that
#: have a flat minimum, which a sample will find.
SCAN_ROWS, REFINING_ROWS = 120, 1500
#: Scoring a row takes rows·terms² operations. Past so many, both samples shrink in proportion.
COSTLY = 2e6
#: They stop shrinking at this share, which is too coarse to be worth the finest step of h.
LEAST_SHARE = 0.25
#: Past so many operations they shrink again, but not below the following numbers of rows.
VERY_COSTLY = 1.5e7
FEWEST_SCAN_ROWS, FEWEST_REFINING_ROWS = 12, 36
#: A fall of the score by less than this share is not worth another trial.
FLAT = 1e-3
#: A score that is this many times the best is clearly worse, and by how much does not matter.
WORSE = 1.01
#: A leverage above this leaves too few digits in 1 - leverage, so the row is really left out.
HIGH_LEVERAGE = 0.99
#: The scan's log₂ h. At 2⁵ the weights are equal to 1%. Below 2⁻⁴⁰, spacings are mostly rounding.
GREATEST_POWER, LEAST_POWER = 5, -40
#: A squared error below this, in variances of y, is the rounding of a perfect fit.
LEAST_LOSS = 1e-23


def best_tau(smoother: Smoother) -> list[float]:
    """The bandwidth of each feature that varies, by leave-one-out."""
    data, points = smoother.data, smoother.points
    clipped = data.replace(X=list(map(winsorised, data.X)))
    all_deviations, U = standardise(clipped)
    deviations = all_deviations[: len(U)]
    if points.n < 2 or data.n < 3:
        return deviations
    if len(smoother.terms) >= points.n:  # Any weights give the fit through every point.
        return [deviation * 2.0**GREATEST_POWER for deviation in deviations]
    remoteness = list(map(math.hypot, *U))
    cost = points.n * len(smoother.terms) ** 2
    share = min(max(COSTLY / cost, LEAST_SHARE * min(VERY_COSTLY / cost, 1.0)), 1.0)

    def score_on(count: int, fewest: int) -> Criterion:
        rows = sample(remoteness, max(int(share * count), fewest))
        return scorer(smoother, all_deviations, without_remote_rows(rows, data.X, clipped.X))

    scan_score = score_on(SCAN_ROWS, FEWEST_SCAN_ROWS)
    fine_score = score_on(REFINING_ROWS, FEWEST_REFINING_ROWS)

    # Where the rows lie thickest, their spacing may be far less than deviation / n.
    quartiles = U[0][3 * data.n // 4] - U[0][data.n // 4]
    bulk = min(sorted(remoteness)[(data.n - 1) // 2] or 1.0, quartiles or 1.0, 1.0)
    spacing = math.log2(bulk) - math.log2(points.n) / len(data.X)
    powers = range(GREATEST_POWER, int(max(spacing, LEAST_POWER)) - 1, -1)
    scan = {float(power): scan_score(power) for power in with_progress(powers, share_of_work=0.4)}
    step_downhill(scan_score, scan, -1)

    # Where the score is flat, as between tight clusters, the widest tau is the steadiest.
    best = lowest(scan)
    widest = max(power for power in scan if not scan[power] > WORSE * scan[best])
    scores = {power: fine_score(power) for power in dict.fromkeys([widest, best])}
    if widest > best + 1 and scores[widest] < (1 + FLAT) * scores[best]:
        del scores[best]
    for step in (1, -1):
        step_downhill(fine_score, scores, step)
    halve_steps(fine_score, scores, [1.0, 0.5, 0.25] if share > LEAST_SHARE else [1.0, 0.5])
    return [deviation * 2.0 ** lowest(scores) for deviation in deviations]


def lowest(scores: dict[float, float]) -> float:
    """The power that has the lowest score."""
    return min(scores, key=scores.__getitem__)


def step_downhill(score: Criterion, scores: dict[float, float], step: float) -> None:
    """From the best power, go on in steps for as long as that clearly lowers the score."""
    power = lowest(scores)
    while power + step not in scores:
        scores[power + step] = score(power + step)
        if not scores[power + step] < (1 - FLAT) * scores[power]:
            return
        power += step


def halve_steps(score: Criterion, scores: dict[float, float], steps: list[float]) -> None:
    """Try beside the best power at ever shorter steps, until both sides are within 1% of it.

    A parabola through those three scores dips by a quarter of that at most.
    """
    for step in with_progress(steps):
        best = lowest(scores)
        if max(scores.get(best - step, 0), scores.get(best + step, 0)) < WORSE * scores[best]:
            return
        scores.update({power: score(power) for power in (best - step / 2, best + step / 2)})


def standardise(data: Data) -> tuple[list[float], Floats]:
    """The standard deviations of the features and then of the targets, and the standardised X."""
    if data.w is not None and data.n > 1:
        data = data.replace(w=capped(data.w))
    moments = column_moments(data, linear_terms(len(data.X), True))
    deviations = [deviation or 1.0 for deviation in moments.deviations]
    return deviations, scaled_offsets(data.X, moments.means, deviations)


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


def without_remote_rows(rows: dict[int, float], X: Matrix, clipped: Matrix) -> dict[int, float]:
    """Those of the rows that had no value winsorised; or all, if that leaves too few to score."""
    kept = rows
    for before, after in zip(X, clipped):
        kept = {i: count for i, count in kept.items() if before[i] == after[i]}
    return kept if len(kept) > len(rows) / 2 else rows


def scorer(smoother: Smoother, deviations: Vector, rows: dict[int, float]) -> Criterion:
    """The sum of the held-out losses, estimated from a sample of the rows.

    `deviations` are those of the features, and then of the targets.
    """
    data, points, m = smoother.data, smoother.points, len(smoother.data.X)
    # Tied rows are pooled into one point, and share the fit there.
    _, point_of = number_rows(data.X, AS_THEY_STAND)
    sampled = sorted({point_of[i] for i in rows})
    queries, place = take(points.X, sampled), {point: k for k, point in enumerate(sampled)}
    places, counts = [place[point_of[i]] for i in rows], list(rows.values())
    w, *Y = take([data.weights(), *data.Y], list(rows))
    # Each row's share in the weight of its point. It is 1 for a row without ties.
    totals = points.weights()
    shares = [w_i / totals[point_of[i]] for i, w_i in zip(rows, w)]
    untied = sorted({k for k, share in zip(places, shares) if share == 1})
    least_score = LEAST_LOSS * dot(capped(w), counts)

    scores = [math.inf]

    def total_loss(fits: Matrix) -> float:
        """The loss of these fits. It is a lower bound if a leverage is NaN or 1: those add 0."""
        *values, leverages, _ = fits  # The leverage is 0 where the row was left out.
        divisors = [1 - share * leverages[k] for k, share in zip(places, shares)]
        total = 0.0
        for y, fitted, deviation in zip(Y, values, deviations[m:]):
            errors = [
                held_out_residual(y_i - fitted[k], divisor) / deviation if divisor > 0 else 0.0
                for y_i, k, divisor in zip(y, places, divisors)
            ]
            total += dot(held_out_losses(errors, w), counts)
        return total

    def score(power: float) -> float:
        """The loss at h = 2^power."""
        tau = [deviation * 2.0**power for deviation in deviations[:m]]
        polynomial, thresholds = at_bandwidth(smoother, smoother.terms, tau, ROUGH)
        fits = [
            list(column)
            for column in normal_equation_fits(polynomial, queries, None, thresholds, False)
        ]
        left_out = [-1] * len(sampled)
        leverages = fits[-2]
        again = [k for k in untied if not leverages[k] <= HIGH_LEVERAGE]
        if again:
            without = [sampled[k] for k in again]
            refits = normal_equation_fits(
                polynomial, take(queries, again), without, thresholds, False
            )
            for k, point, refit in zip(again, without, zip(*refits)):
                left_out[k] = point
                for column, value in zip(fits, refit):
                    column[k] = value
        # The LU method is slow, and needless if the other rows already make the score worse.
        total = total_loss(fits)
        if math.isnan(sum(fits[0])) and total <= WORSE * min(scores):
            total = total_loss(
                refit_failures(fits, smoother, polynomial, queries, left_out, thresholds)
            )
        # To 8 digits, so that rounding does not pick among equals.
        scores.append(float(f"{max(total, least_score):.7e}") if total < math.inf else math.inf)
        return scores[-1]

    return score
