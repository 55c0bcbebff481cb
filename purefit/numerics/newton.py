"""Newton's method on the log-loss plus a penalty, ½θᵀPθ or Σ λⱼ|θⱼ|.

Each step minimises the quadratic model of the loss, which is a weighted least-squares problem:
(H + P)·step = -(g + Pθ). With an L1 penalty it is a lasso. The step is halved until the objective
falls. Near the optimum the step is the distance left, so a small one proves convergence.

Without a penalty the optimum may not exist. That is so exactly when some direction lowers no
row's margin and raises at least one. Newton's steps then turn into such a direction and stop
shrinking, so each large step is tried as the proof.

>>> from .terms import plain_terms, unit_basis
>>> data = Data([[0.0, 0.0, 1.0, 1.0, 1.0]], [[0.0, 1.0, 0.0, 1.0, 1.0]], None, 5)
>>> done = newton(data, unit_basis(plain_terms(1, True), 0), Loss(2, [], []), 1e-9, 100)
>>> round(math.exp(done.theta[1]), 12)  # The odds ratio.
2.0
"""

from __future__ import annotations

import math
from operator import add

from ..reference.errors import ConvergenceError, SeparationError
from .active_set import Quadratic, l1_norm
from .columns import dot, submatrix
from .gauss_jordan import gauss_jordan
from .log_loss import Loss, Pass, logistic_pass
from .records import Data, Matrix, Record, Vector
from .terms import Basis

#: Classes that overlap by less than this share of the margins touch. Steps are no more precise.
TOUCHING = 1e-11
SEPARATED = (
    "the classes are separated, fully or in part, so the coefficients would grow without end: "
    "add a penalty with gamma=1 (--gamma 1)"
)
ADVICE = "raise gamma (--gamma), standardise the features, or use fewer terms"


class Optimum(Record):
    theta: list[float]
    history: list[float]  # The objective before each step, and at the end.
    root: Matrix  # Of the inverse curvature there; empty under an L1 penalty.


def newton(
    data: Data, basis: Basis, loss: Loss, tol: float, max_iter: int, start: Vector = ()
) -> Optimum:
    """A `start` is the optimum of some of the rows. It shows that the classes overlap."""
    p, may_separate = len(basis.terms.products) + 1, not (loss.P or loss.lasso or start)
    held = ([0.0 if basis.terms.intercept else math.inf] + [0.0] * (p - 1)) * (loss.classes - 1)
    theta = list(start) or [0.0] * len(loss.lasso or held)
    here = logistic_pass(data, basis, loss, theta)
    history, last, overlap = [here.loss + l1_norm(theta, loss.lasso)], math.inf, math.inf
    for _ in range(max_iter):
        step, root = l1_step(here, theta, loss.lasso, p) if loss.lasso else l2_step(here, held)
        size = math.hypot(*step)
        if not math.isfinite(size):
            if overlap**2 <= TOUCHING:  # The curvature can vanish before the proof is complete.
                raise SeparationError(SEPARATED)
            raise ConvergenceError(f"the curvature vanished before the optimum: {ADVICE}")
        if is_last(step, theta, tol, quadratic=bool(loss.P)):
            fall = 0.0 if loss.lasso else dot(step, here.system[-1]) / 2
            return Optimum(list(map(add, theta, step)), [*history, history[-1] - fall], root)
        if may_separate:
            if size > last / 2 and len(history) > 5:  # Most fits are converging by then.
                along = logistic_pass(data, basis, loss, step)
                overlap = min(overlap, -along.least_margin / max(along.greatest_margin, 1e-300))
            if here.least_margin > 0 or overlap <= TOUCHING:
                raise SeparationError(SEPARATED)
        theta, here = line_search(data, basis, loss, theta, step, history[-1])
        theta, last = least_l1(theta, p) if loss.lasso else theta, size
        history.append(here.loss + l1_norm(theta, loss.lasso))
    raise ConvergenceError(
        f"Newton's method did not reach the optimum in {max_iter} steps: raise max_iter "
        f"(--max-iter) or tol, or {ADVICE}"
    )


def is_last(step: Vector, theta: Vector, tol: float, quadratic: bool) -> bool:
    """Whether the step ends within `tol` of the optimum.

    If it moves no score by more than m, at most m of its length is left after it; `quadratic`
    counts on that, with three digits to spare. Inference cannot: it needs the curvature there.
    """
    moved = sum(map(abs, step))
    left = math.hypot(*step) * (min(1e3 * moved, 1.0) if quadratic else 1.0)
    # Scores are about 1. So an optimum below 1e-6 is zero, and has no relative distance; and a
    # step that moves them by a tenth is not small, however large θ has become.
    return left <= tol * max(math.hypot(*theta), 1e-6) and moved < 0.1


def line_search(
    data: Data, basis: Basis, loss: Loss, theta: Vector, step: Vector, objective: float
) -> tuple[list[float], Pass]:
    """Halve the step until the objective falls, or rises by less than its own rounding may.

    Large coefficients cancel in the scores, so that can be as much as 1e-9.
    """
    for halvings in range(60):  # By then nothing is left of it.
        trial = [k + s / 2**halvings for k, s in zip(theta, step)]
        there = logistic_pass(data, basis, loss, trial)
        if there.loss + l1_norm(trial, loss.lasso) <= objective * (1 + 1e-9):
            break
    return trial, there


def l2_step(here: Pass, held: Vector) -> tuple[Vector, Matrix]:
    done = gauss_jordan(here.system, held, 1e-15)  # A smaller pivot is rounding.
    return [math.nan] if done.dependent else done.solutions[0], done.root


def l1_step(here: Pass, theta: list[float], lasso: Vector, p: int) -> tuple[Vector, Matrix]:
    """The step in the coefficients that are not zero, and those that pull hardest to leave it."""
    down = list(here.system[-1])
    zeros = {j for j, k in enumerate(theta) if not k and lasso[j]}
    for each_class in by_term(theta, p):  # One class of each term stays zero: see `least_l1`.
        zeros.discard(min(zeros.intersection(each_class), key=lambda j: abs(down[j]), default=-1))
    pulling = sorted((lasso[j] - abs(down[j]), j) for j in zeros if abs(down[j]) > lasso[j])
    free = [j for j, k in enumerate(theta) if k or not lasso[j]]
    # Doubling their number each step soon has them all. Thirty cost no more than one.
    free = sorted(free + [j for _, j in pulling[: max(len(free), 30)]])
    step = [0.0] * len(theta)
    if free:
        start, costs, pull = ([vector[j] for j in free] for vector in (theta, lasso, down))
        model = Quadratic(submatrix(here.system, free), pull, start)
        for j, k in zip(free, model.minimise(costs, model.approach(costs, start))):
            step[j] = k - theta[j] if model.settled else math.nan
    return step, []


def by_term(theta: Vector, p: int) -> list[range]:
    """For each term, the places of its coefficients in θ; nothing for two classes."""
    return [range(j, len(theta), p) for j in range(1, p)] if len(theta) > p else []


def least_l1(theta: Vector, p: int) -> list[float]:
    """Adding the same to every class changes no probability, and the L1 norm is least when the
    median of a term's coefficients is 0. Of two medians, take the one that more classes share."""
    theta = list(theta)
    for places in by_term(theta, p):
        each = sorted(theta[j] for j in places)
        median = max(each[(len(each) - 1) // 2 : len(each) // 2 + 1], key=each.count)
        for j in places:
            theta[j] -= median
    return theta
