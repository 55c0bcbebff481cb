"""Least squares and ridge by gradient descent, standardised or scaled by the user's factors.

The gradient depends on the rows only through their cross-products. So descent runs on the p rows
of the triangle in place of the n rows of the data: the same steps, each in a fraction of the time.

>>> from ..design.terms import linear_terms
>>> data = Data([[800.0, 1200.0, 2600.0]], [[150.0, 210.0, 420.0]], None, 3)
>>> settings = DescentSettings(None, 1e-9, None, 1000)
>>> fit = standardised(data, linear_terms(1, True), 0.0, settings).fit
>>> [round(c, 9) for c in fit.predictor.coefficients[0]]
[30.0, 0.15]
"""

from __future__ import annotations

import math

from ...reference import descent
from ...reference.errors import ConvergenceError
from ...reference.matrices import add_multiple
from ..core.algebra import (
    as_rows,
    diagonal_matrix,
    dots,
    matrix_of_entries,
    matrix_sum,
    product,
    scaled_columns,
    squared_lengths,
    weighted_sum,
)
from ..core.columns import finite_ranges
from ..core.double_double import ldexp
from ..core.elimination import RESOLUTION, check_size, gauss_jordan
from ..core.kernels import kernel, watched
from ..core.records import Data, Matrix, Record, Vector
from ..design.basis import exponents, identity_basis, original_in_shifted, unit_basis
from ..design.coefficients import Fit, Predictor, expansion_matrix
from ..design.loops import Precise, combine, cross_products, design
from ..design.replacements import inverse_basis
from ..design.terms import Terms
from ..linear.least_norm import fit_of
from ..linear.normal_equation import NormalEquation, normal_equation
from ..linear.wide import dual_problem, is_wide
from .run import (
    MOST_CONDITION,
    DescentProblem,
    DescentSettings,
    Run,
    checkpoints,
    eigenvalue_bound,
    minimise,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

descend = kernel(descent.descend)
#: Each batch of classic steps doubles the steps so far, within these bounds: what counts as a small
#: step depends on θ, which changes most at first, and Ctrl-C is seen only between batches.
SHORTEST_BATCH, LONGEST_BATCH = 16, 5000


class Descended(Record):
    fit: Fit
    runs: list[Run]  # One for each target, with the loss in the user's units.
    decorrelated: bool


class Curvatures:
    """The greatest and the least curvature of (‖X·θ‖² + Σ ridgeⱼ·θⱼ²) / 2n, when first needed.

    Descent from zero never moves along a null vector, so only `rank` directions count.
    """

    def __init__(self, X: Matrix, ridge: Vector, n: float, rank: int) -> None:
        self.X, self.ridge, self.n, self.rank = X, ridge, n, rank
        self.known: tuple[float, float] | None = None

    def __call__(self) -> tuple[float, float]:
        if self.known is None:
            check_size(len(self.X))
            H = cross_products(as_rows(self.X), identity_basis(len(self.X)))[0]
            H = matrix_sum(H, 1.0, diagonal_matrix(self.ridge))
            elimination = gauss_jordan(H, [0.0] * len(H), RESOLUTION)
            resolved = len(H) - len(elimination.aliased()) >= self.rank
            least = 1 / (eigenvalue_bound(elimination.inverse) or 1) if resolved else 0.0
            self.known = eigenvalue_bound(H) / self.n, least / self.n
        return self.known


class Squares(DescentProblem):
    """(‖y - X·θ‖² + `unexplained` + Σ ridgeⱼ·θⱼ²) / 2n, where the weights are in X and y."""

    def __init__(self, curvatures: Curvatures, y: Vector, unexplained: float) -> None:
        self.X, self.ridge, self.n = curvatures.X, curvatures.ridge, curvatures.n
        self.y, self.curvatures, self.unexplained = y, curvatures, unexplained
        self.l1, self.ones = [0.0] * len(self.X), [1.0] * len(y)

    def steps_from(
        self, theta: Vector, rate: float, eps: float, limit: int
    ) -> tuple[Vector, list[float], bool]:
        theta, losses, small = descend(
            self.X, self.y, self.ones, self.n, self.ridge, theta, rate, eps, limit
        )
        return theta, [loss + self.unexplained / (2 * self.n) for loss in losses], small

    def loss(self, theta: Vector) -> float:
        return self.steps_from(theta, 0.0, 0.0, 1)[1][0]

    def gradient(self, theta: Vector) -> Vector:
        sums = dots(self.X, add_multiple(weighted_sum(theta, self.X), -1, self.y))
        return [(total + l2 * k) / self.n for total, l2, k in zip(sums, self.ridge, theta)]

    def greatest_curvature(self) -> float:
        return self.curvatures()[0]

    def least_curvature(self, theta: Vector, steps: int) -> float:
        return self.curvatures()[1]

    def attempt(
        self, rate: float, settings: DescentSettings
    ) -> Iterator[tuple[int, Vector, float, bool]]:
        """With a given rate, this is the classic loop, which runs many steps at a time."""
        if settings.rate is None:
            yield from super().attempt(rate, settings)
            return
        theta: Vector = [0.0] * len(self.X)
        steps, marks, mark = 0, checkpoints(settings.max_iter), 0
        while steps < settings.max_iter:
            small = self.small_step(theta, steps, rate, settings) or math.ulp(0.0)
            batch = min(max(steps, SHORTEST_BATCH), LONGEST_BATCH, settings.max_iter - steps)
            theta, losses, arrived = self.steps_from(theta, rate, small, batch)
            while mark < steps + len(losses):  # The checkpoints that this batch has passed.
                yield mark, theta, losses[mark - steps], False
                mark = next(marks, settings.max_iter)
            steps += len(losses) - 1 if arrived else len(losses)  # The small step is not taken.
            if arrived or not losses[-1] < math.inf:
                yield steps, theta, losses[-1], arrived


def standardising(equation: NormalEquation, weight: float) -> tuple[Matrix, bool]:
    """B, such that the columns Z·B have the mean 0 and the variance 1; and whether they had to be
    decorrelated too. A dependent column is left out."""
    elimination, terms = equation.elimination, equation.basis.terms
    kept, R = [j for j, pivot in enumerate(elimination.pivots) if pivot], elimination.triangle
    entries = []
    for k, j in enumerate(kept):
        centred = terms.intercept and j > 0  # The first row of R holds the means.
        mean = R[j][0] / R[0][0] if centred else 0.0
        scale = math.sqrt(weight) / math.hypot(*(R[j][1:] if centred else R[j]))
        entries += [(0, k, -mean * scale), (j, k, scale)]
    B = matrix_of_entries(terms.size, max(len(kept), 1), entries)
    if not kept:
        return B, False
    greatest, least = Curvatures(product(R[: terms.size], B), [0.0] * len(B), weight, len(B))()
    replaced = any(elimination.pivots[j] for j, _ in equation.basis.replacements)
    if greatest <= MOST_CONDITION * least and not replaced:
        return B, False
    return scaled_columns(elimination.root, [math.sqrt(weight)] * len(kept)), True


def standardised(data: Data, terms: Terms, alpha: float, settings: DescentSettings) -> Descended:
    if is_wide(data, terms):
        dual = dual_problem(data, terms)
        fit, runs, _ = standardised(dual.data, dual.terms, alpha, settings)
        if dual.holds(fit):
            return Descended(dual.widened(fit, alpha > 0), runs, True)
    equation = normal_equation(data, terms, [alpha] * len(terms.products) if alpha else ())
    elimination, n, p, first = (
        equation.elimination,
        data.total_weight(),
        terms.size,
        terms.intercept,
    )
    B, decorrelated = standardising(equation, n)
    curvatures = Curvatures(product(elimination.triangle[:p], B), [0.0] * len(B), n, 0)
    solutions, runs = [], []
    for t, (_, scale) in enumerate(watched(equation.basis.targets(), 1.0)):
        # The target is standardised too. Its mean is then the coefficient of the constant.
        y, sd = list(elimination.triangle[p + t]), math.sqrt(equation.total_squares[t] / n) or 1.0
        mean = y[0] / elimination.triangle[0][0] if first else 0.0
        y = [0.0] * first + [value / sd for value in y[first:]]
        unexplained = equation.unexplained()[t] / sd / sd
        run = minimise(Squares(curvatures, y, unexplained), settings)
        u = [sd * value for value in weighted_sum(run.theta, B)]
        solutions.append([u[0] + mean, *u[1:]])
        runs.append(in_units(run, scale / sd))
    return Descended(fit_of(equation, Precise.of(solutions)), runs, decorrelated)


def in_units(run: Run, scale: float) -> Run:
    """The run with its loss for the target before it was multiplied by `scale`."""
    return run.replace(history=[(steps, loss / scale / scale) for steps, loss in run.history])


def scaled_by(
    data: Data, terms: Terms, alpha: float, factors: list[float], settings: DescentSettings
) -> Descended:
    """The classic procedure. `factors` multiply the constant, each term, and the target."""
    p, first, y_factor = terms.size, terms.intercept, factors[-1]
    columns, unexplained, fit = original_rows(data, terms)
    factors = factors[:-1] if terms.intercept else factors[1:-1]
    columns = scaled_columns(columns, factors + [y_factor] * len(data.Y))
    if not math.isfinite(sum(squared_lengths(columns))):
        raise ConvergenceError('the squares of the scaled data overflow: use scale="auto"')
    ridge = [0.0] * first + [alpha] * (p - first)
    curvatures = Curvatures(
        columns[:p], ridge, data.total_weight(), p if alpha else fit.rank + first
    )
    runs = []
    for t in watched(range(len(data.Y)), 1.0):
        problem = Squares(curvatures, columns[p + t], unexplained[t] * y_factor * y_factor)
        problem.least_size = 0.0
        runs.append(in_units(minimise(problem, settings), y_factor))
    B = [[k * factor / y_factor for k, factor in zip(run.theta, factors)] for run in runs]
    f = Predictor(unit_basis(terms), B, [], B if first else [[0.0, *b] for b in B])
    return Descended(Fit(f, p - first, []) if alpha else fit.replace(predictor=f), runs, False)


def original_rows(data: Data, terms: Terms) -> tuple[Matrix, list[float], Fit]:
    """Few rows with the cross-products of the user's own terms and targets, and what they leave
    out of the RSS. The fit is there only for its rank."""
    p, zeros = terms.size, [0.0] * len(data.Y)
    if is_wide(data, terms):
        finite_ranges(data)
        dual = dual_problem(data, terms)
        equation = normal_equation(dual.data, dual.terms)
        fit = fit_of(equation, Precise.of([[0.0] * dual.terms.size for _ in zeros]))
        return design(data, unit_basis(terms, len(zeros)), True), zeros, dual.widened(fit, False)
    equation = normal_equation(data, terms)
    basis, elimination, powers = equation.basis, equation.elimination, exponents(equation.basis)
    expansion = original_in_shifted(basis)
    if terms.intercept:
        expansion += [(0, p + t, (a * s, 0.0)) for t, (a, s) in enumerate(basis.targets())]
    rows = as_rows(elimination.triangle[:p], elimination.triangle[p:])
    scaled = combine(rows, inverse_basis(basis), expansion_matrix(len(powers), expansion).high)
    columns = scaled_columns(scaled, [ldexp(1.0, -e) for e in powers])
    fit = fit_of(equation, Precise.of([[0.0] * p for _ in zeros]))
    return columns, [ldexp(x, -2 * e) for x, e in zip(equation.unexplained(), powers[p:])], fit
