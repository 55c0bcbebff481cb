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

from .active_set import Quadratic, l1_norm
from .errors import ConvergenceError, SeparationError
from .gauss_jordan import gauss_jordan
from .log_loss import Loss, Pass, logistic_pass
from .records import Data, Matrix, Record, Vector
from .tables import dot, submatrix
from .terms import Basis

#: Classes that overlap by less than this share of the margins touch. Steps are no more precise.
TOUCHING = 1e-11
SEPARATED = (
    "the classes are separated, fully or in part, so the coefficients would grow without end: "
    "add a penalty with gamma=1 (--gamma 1)"
)
FLAT = "the curvature vanished before the optimum was reached: raise gamma (--gamma)"


class Optimum(Record):
    theta: list[float]
    history: list[float]  # The objective before each step, and at the end.
    root: Matrix  # Of the inverse curvature there; empty under an L1 penalty.


def newton(data: Data, basis: Basis, loss: Loss, tol: float, max_iter: int) -> Optimum:
    p, penalised = len(basis.terms.products) + 1, bool(loss.P or loss.lasso)
    held = ([0.0 if basis.terms.intercept else math.inf] + [0.0] * (p - 1)) * (loss.classes - 1)
    theta = [0.0] * len(loss.lasso or held)
    here = logistic_pass(data, basis, loss, theta)
    history, last, overlap = [here.loss], math.inf, math.inf
    for _ in range(max_iter):
        step, root = l1_step(here, theta, loss.lasso, p) if loss.lasso else l2_step(here, held)
        size, trial = math.hypot(*step), list(map(add, theta, step))
        if not math.isfinite(size):
            # The curvature can vanish before the proof of separation is complete.
            raise SeparationError(SEPARATED) if overlap**2 <= TOUCHING else ConvergenceError(FLAT)
        # A step that moves no score by more than m leaves at most m of its length to go. Only
        # inference needs the curvature at the very optimum, and takes the last step to get it.
        moved = sum(map(abs, step))
        left = size * min(1e3 * moved, 1.0) if loss.P else size
        # Scores are about 1, so an optimum below 1e-6 is zero, and has no relative distance.
        if left <= tol * max(math.hypot(*theta), 1e-6) and moved < 0.1:
            fall = dot(step, here.system[-1]) / 2 if loss.P else 0.0
            return Optimum(trial, [*history, history[-1] - fall], root)
        if not penalised and size > last / 2 and len(history) > 5:  # Most fits end before this.
            along = logistic_pass(data, basis, loss, step)
            overlap = min(overlap, -along.least_margin / max(along.greatest_margin, 1e-300))
        if not penalised and (here.least_margin > 0 or overlap <= TOUCHING):
            raise SeparationError(SEPARATED)
        for _ in range(60):
            here = logistic_pass(data, basis, loss, trial)
            # Near the end, rounding hides the fall.
            if here.loss + l1_norm(trial, loss.lasso) <= history[-1] * (1 + 1e-13):
                break
            trial = [(a + b) / 2 for a, b in zip(theta, trial)]
        theta, last = settled(trial, p) if loss.lasso else trial, size
        history.append(here.loss + l1_norm(theta, loss.lasso))
    raise ConvergenceError(
        f"Newton's method did not reach the optimum in {max_iter} steps: raise max_iter "
        "(--max-iter) or tol, or add a penalty with gamma=1 (--gamma 1)"
    )


def l2_step(here: Pass, held: Vector) -> tuple[Vector, Matrix]:
    done = gauss_jordan(here.system, held, 1e-15)  # A smaller pivot is rounding.
    return [math.nan] if done.dependent else done.solutions[0], done.root


def l1_step(here: Pass, theta: list[float], lasso: Vector, p: int) -> tuple[Vector, Matrix]:
    """The step in the coefficients that are not zero, and those that pull hardest to leave it."""
    down = list(here.system[-1])
    zeros = {j for j, k in enumerate(theta) if not k and lasso[j]}
    for j in range(1, p if len(theta) > p else 0):  # One class of each term is held: see `settled`.
        zeros.remove(
            min((a for a in range(j, len(theta), p) if a in zeros), key=lambda a: abs(down[a]))
        )
    pulling = sorted(
        (j for j in zeros if abs(down[j]) > lasso[j]), key=lambda j: lasso[j] - abs(down[j])
    )
    free = [j for j, k in enumerate(theta) if k or not lasso[j]]
    free, step = sorted(free + pulling[: max(len(free), 30)]), [0.0] * len(theta)
    if free:
        start, costs, pull = ([vector[j] for j in free] for vector in (theta, lasso, down))
        model = Quadratic(submatrix(here.system, free), pull, start)
        for j, k in zip(free, model.minimise(costs, model.approach(costs, start))):
            step[j] = k - theta[j] if model.inflation < math.inf else math.nan
    return step, []


def settled(theta: Vector, p: int) -> list[float]:
    """Adding the same to every class changes no probability, and the L1 norm is least when the
    median of a term's coefficients is 0. Of two medians, take the one that more classes share."""
    theta = list(theta)
    for j in range(1, p if len(theta) > p else 0):
        each = sorted(theta[j::p])
        median = max(each[(len(each) - 1) // 2 : len(each) // 2 + 1], key=each.count)
        theta[j::p] = [k - median for k in theta[j::p]]
    return theta
