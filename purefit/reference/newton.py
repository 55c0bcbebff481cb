"""Newton's method on the log-loss plus a penalty, ½θᵀPθ or Σ λⱼ|θⱼ|.

Each step minimises the quadratic model of the loss, which is a weighted least-squares problem:
(H + P)·step = -(g + Pθ). With an L1 penalty it is a lasso. The step is halved until the objective
falls. Near the optimum the step is the distance left, so a small one proves convergence.

Without a penalty the optimum may not exist. That is so exactly when some direction lowers no
row's margin and raises at least one. Newton's steps then turn into such a direction and stop
shrinking, so each large step is tried as the proof.

>>> from .terms import plain_terms, unit_basis
>>> data = Data([[0.0, 0.0, 1.0, 1.0, 1.0]], [[0.0, 1.0, 0.0, 1.0, 1.0]], None, 5)
>>> done = newton(data, unit_basis(plain_terms(1, True), 0), 2, Penalty([], []), 1e-9, 100)
>>> round(math.exp(done.theta[1]), 12)  # The odds ratio.
2.0
"""

from __future__ import annotations

import math
from operator import add

from .active_set import Quadratic
from .design import weighted_sum
from .errors import ConvergenceError, SeparationError
from .gauss_jordan import gauss_jordan
from .log_loss import Pass, logistic_pass
from .records import Data, Matrix, Record, Vector
from .tables import dot
from .terms import Basis

#: Classes that overlap by less than this share of the margins touch. Steps are no more precise.
TOUCHING = 1e-11


class Penalty(Record):
    P: Matrix  # Empty unless the penalty is L2.
    lasso: Vector  # Empty unless it is L1.

    def of(self, theta: Vector) -> float:
        if self.P:
            return dot(theta, weighted_sum(theta, self.P)) / 2
        return sum(cost * abs(k) for cost, k in zip(self.lasso, theta) if k)


class Optimum(Record):
    theta: list[float]
    history: list[float]  # The objective before each step, and at the end.
    root: Matrix  # Of the inverse curvature there; empty under an L1 penalty.


def newton(
    data: Data, basis: Basis, classes: int, penalty: Penalty, tol: float, max_iter: int
) -> Optimum:
    p, penalised = len(basis.terms.products) + 1, bool(penalty.P or penalty.lasso)
    theta = [0.0] * (len(penalty.lasso) or (classes - 1) * p)
    held = [
        math.inf if j % p == 0 and not basis.terms.intercept else 0.0 for j in range(len(theta))
    ]
    here = logistic_pass(data, basis, theta, classes)
    history, last, overlap = [here.loss], math.inf, math.inf
    for _ in range(max_iter):
        step, root = (
            l1_step(here, theta, penalty, p)
            if penalty.lasso
            else l2_step(here, theta, penalty, held)
        )
        size = math.hypot(*step)
        if not math.isfinite(size):
            break
        # Scores are about 1, so an optimum below 1e-6 is zero, and has no relative distance.
        # A step that still moves the scores is not small, however large θ has become.
        if size <= min(tol * max(math.hypot(*theta), 1e-6), 0.1):
            return Optimum(list(map(add, theta, step)), [*history, history[-1]], root)
        if not penalised and size > last / 2 and len(history) > 5:  # Most fits end before this.
            along = logistic_pass(data, basis, step, classes)
            overlap = min(overlap, -along.least_margin / max(along.greatest_margin, 1e-300))
        if not penalised and (here.least_margin > 0 or overlap <= TOUCHING):
            raise separation()
        for share in (0.5**halvings for halvings in range(60)):
            trial = [k + share * s for k, s in zip(theta, step)]
            here = logistic_pass(data, basis, trial, classes)
            objective = here.loss + penalty.of(trial)
            if objective <= history[-1] * (1 + 1e-13):  # Near the end, rounding hides the fall.
                break
        theta, last = trial, size
        history.append(objective)
    else:
        raise ConvergenceError(
            f"Newton's method did not reach the optimum in {max_iter} steps: raise max_iter "
            "(--max-iter) or tol, or add a penalty with gamma=1 (--gamma 1)"
        )
    if overlap <= math.sqrt(TOUCHING):  # The curvature vanished before the proof was complete.
        raise separation()
    raise ConvergenceError("the curvature vanished before the optimum: raise gamma (--gamma)")


def separation() -> SeparationError:
    return SeparationError(
        "the classes are separated, fully or in part, so the coefficients would grow without "
        "end: add a penalty with gamma=1 (--gamma 1)"
    )


def l2_step(here: Pass, theta: Vector, penalty: Penalty, held: Vector) -> tuple[Vector, Matrix]:
    system = here.system
    if penalty.P:
        pull = [-x for x in weighted_sum(theta, penalty.P)]
        extra = [[*row, x] for row, x in zip(penalty.P, pull)] + [[*pull, 0.0]]
        system = [list(map(add, a, b)) for a, b in zip(system, extra)]
    done = gauss_jordan(system, held, 1e-15)  # A smaller pivot is rounding.
    return [math.nan] if done.dependent else done.solutions[0], done.root


def l1_step(here: Pass, theta: list[float], penalty: Penalty, p: int) -> tuple[Vector, Matrix]:
    *rows, down = here.system
    H = [list(row[:-1]) for row in rows]
    if len(H) > p:
        # Adding the same to every class changes no probability. A little curvature in those
        # directions keeps the steps finite, and does not move the point where they vanish.
        for j in range(p):
            stiffness = 1e-4 * min(H[a][a] for a in range(j, len(H), p))
            for a in range(j, len(H), p):
                H[a][j::p] = [h + stiffness for h in H[a][j::p]]
    model = Quadratic(H, list(map(add, weighted_sum(theta, H), down)), penalty.lasso)
    goal = model.minimise(theta)
    return [math.nan] if model.inflation == math.inf else [g - k for g, k in zip(goal, theta)], []
