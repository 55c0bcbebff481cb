"""The way into a generalised linear fit: which method finds the optimum.

A model has an optional intercept and some terms, which are features or products of them. gamma is
the strength of its penalty. A standardised penalty is scaled by the terms' standard `deviations`.

Newton's method finds the optimum, with `sparse_newton` under an L1 penalty. Wide data, with more
terms than rows, are first made narrow: by the dual problem of `linear.wide`, whose few columns span
the rows, or under L1 by a `working_set`.

>>> from ...reference.logistic import Logistic
>>> from .problem import GLM
>>> from ..core.records import Data
>>> data = Data([[1.0, 2.0, 3.0, 4.0]], [[0.0, 0.0, 1.0, 1.0]], None, 4)
>>> fit = optimum(data, GLM(linear_terms(1, True), Logistic()), 1.0).fit
>>> [round(c, 9) for c in fit.predictor.coefficients[0]]
[-2.395714875, 0.95828595]
"""

from __future__ import annotations

from ..design.moments import terms_as_columns
from ..design.terms import linear_terms
from ..linear.wide import dual_problem, is_wide
from .newton import Newton
from .problem import Optimum, Stopping
from .separation import NoMaximum
from .sparse_newton import SparseNewton
from .warm_start import warm_started
from .working_set import WorkingSet

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from ...reference.families import Family
    from ..core.records import Data
    from .problem import GLM

    #: It gives the optimum for a gamma and a family. Each call starts from the answer to the last.
    Solver = Callable[[float, Family], Optimum]

#: Separation mostly shows within 20 steps. A trial for an error message gets no more than this.
BRIEF_TRIAL = Stopping(max_iter=99)


def optimum(data: Data, model: GLM, gamma: float) -> Optimum:
    return solver(data, model, gamma)(gamma, model.family)


def solver(data: Data, model: GLM, first_gamma: float) -> Solver:
    """A solver for a path of gammas, from the first on. They must be all 0, or all above 0."""
    if not is_wide(data, model.terms):
        return tall_solver(data, model, first_gamma)
    if model.is_l1 and first_gamma:
        return WorkingSet(data, model).optimum
    dual = dual_problem(data, model.terms, model.deviations if first_gamma else ())
    narrow = tall_solver(dual.data, model.replace(terms=dual.terms, deviations=[]), first_gamma)

    def widened(gamma: float, family: Family) -> Optimum:
        found = narrow(gamma, family)
        if not dual.keeps_digits(found.fit):
            return tall_solver(data, model, gamma)(gamma, family)
        return Optimum(dual.widened(found.fit, penalised=gamma > 0), found.history)

    return widened


def tall_solver(data: Data, model: GLM, first_gamma: float) -> Solver:
    method = warm_started(
        SparseNewton if model.is_l1 and first_gamma else Newton, data, model, first_gamma
    )

    def at(gamma: float, family: Family) -> Optimum:
        if family is not method.family:
            method.set_family(family)
        if model.penalty(gamma) != method.penalty:
            method.set_penalty(model.penalty(gamma))
        return method.minimise()

    return at


def separating_terms(error: NoMaximum, data: Data, model: GLM) -> list[int]:
    """The numbers of the terms to blame for a likelihood that has no maximum.

    The error lists the `terms` that Newton's steps moved, most first, and counts the `rows` that
    they separate. Where a few terms do that, the steps move all the others too. So the few that
    moved most are fitted alone, to see whether they separate as many rows.
    """
    if is_wide(data, model.terms):  # The error speaks of the terms of the dual problem.
        return []
    for count in (1, 2, 4):
        if count >= len(error.terms):
            break
        few, terms = error.terms[:count], linear_terms(count, model.terms.intercept)
        try:
            table, _ = terms_as_columns(data, model.terms)
            alone = model.replace(terms=terms, stopping=BRIEF_TRIAL)
            optimum(data.replace(X=[table.X[j] for j in few]), alone, gamma=0.0)
        except NoMaximum as again:
            if again.rows >= error.rows:
                return [few[j] for j in again.terms]
        except ValueError:  # A trial that fails in any other way shows nothing.
            continue
    return error.terms
