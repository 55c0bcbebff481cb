"""Logistic regression, for two classes or more, as a problem for gradient descent:

    loss = (Σ wᵢ·(-log of the probability of row i's class) + θᵀPθ / 2 + Σ l1ⱼ·|θⱼ|) / n.

n is Σ wᵢ, and P is the matrix of an L2 penalty. A score is a linear predictor. Two classes have
one, and θ holds its coefficients. With more, θ holds those of one class after another, as their
differences from class 0. But an L1 penalty is on each class's own, so θ then holds all of those.

The curvature, an eigenvalue of the Hessian, is at most that of least squares times the greatest
information of a row, which is the second derivative of its loss in its score. Near the optimum it
may be far less, so the least curvature is measured again as descent goes on.

A basis is the terms as a solver has them: shifted, scaled and perhaps recombined.
"""

from __future__ import annotations

from ...reference.descent import l1_penalty, proximal_descent
from ..core.elimination import LEAST_PIVOT_SHARE, check_unknown_count, gauss_jordan
from ..design.basis import identity_basis
from ..design.loops import cross_products
from ..glm.likelihood import likelihood, split, theta_of_classes
from ..glm.objective import penalty_on_differences
from .curvature import Curvature, eigenvalue_bound, least_eigenvalue_bound
from .run import DescentProblem, checkpoint_gap

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from ...reference.descent import Position
    from ...reference.families import Family
    from ...reference.newton import Derivatives
    from ..core.elimination import Elimination
    from ..core.records import Data, Floats, Matrix, Vector

#: A Hessian costs many steps. So it is measured again once the steps have grown by this factor.
GROWTH_BETWEEN_HESSIANS = 1.2
#: Of more than two classes, one with the probability p has the information p·(1 - p) in its score.
GREATEST_SOFTMAX_INFORMATION = 1 / 4


def greatest_information(family: Family) -> float:
    """The most information that a row can have in one score. It has that at even odds."""
    if family.score_count > 1:
        return GREATEST_SOFTMAX_INFORMATION
    return family.information(0.0)


class LogLoss(DescentProblem):
    """The penalised log loss of `data`, whose X is the design matrix and whose Y is the class.

    `P` and `l1` are the penalties on the coefficients of one class, and either may be empty.
    `on_flat` is called the first time that the least curvature is too small for descent to finish.
    """

    def __init__(
        self, data: Data, family: Family, P: Matrix, l1: Vector, on_flat: Callable[[], object]
    ) -> None:
        self.data = data
        self.family = family
        self.on_flat = on_flat
        self.n = data.total_weight()
        self.width = len(data.X)
        check_unknown_count(self.width * family.score_count)
        self.basis = identity_basis(self.width)  # The columns are used as they are.

        is_softmax = family.score_count > 1
        self.holds_every_class = is_softmax and bool(l1)
        vectors = family.score_count + 1 if self.holds_every_class else family.score_count
        self.size = self.width * vectors
        self.l1 = [x / self.n for x in l1] * vectors if l1 else [0.0] * self.size
        self.P = penalty_on_differences(P, family.score_count) if P and is_softmax else P

        gram, _ = cross_products(data.without_targets(), self.basis)
        greatest = eigenvalue_bound(gram) * greatest_information(family)
        if is_softmax:
            greatest *= 2  # The other scores together add as much again (Gershgorin's theorem).
        if P:
            greatest += eigenvalue_bound(P)
        self.curvature = Curvature(greatest=greatest / self.n, least=0.0)
        self.measured_at: int | None = None  # After how many steps the least was last measured.
        self.has_been_flat = False

    def take_steps(
        self, position: Position, rate: float, momentum: bool, eps: float, limit: int
    ) -> tuple[Position, list[float], bool]:
        reached, losses, arrived = proximal_descent(
            self.loss_and_gradient, self.l1, position, rate, momentum, eps, limit
        )
        if momentum and any(self.l1):
            # Momentum can carry a coefficient past 0, which the next step undoes. So the loss
            # for the history, which is a batch's first, is taken where the last step landed.
            loss, _ = self.loss_and_gradient(position.landed)
            losses[0] = loss + l1_penalty(self.l1, position.landed)
        return reached, losses, arrived

    def batch_length(self, steps: int, max_iter: int) -> int:
        """Up to the next step whose loss the history keeps. So no Hessian is long overdue."""
        return checkpoint_gap(steps, max_iter)

    def greatest_curvature(self) -> float:
        return self.curvature.greatest

    def least_curvature(self, theta: Vector, steps: int) -> float:
        last = self.measured_at
        # Fewer steps than before mean that descent has started again, at another rate.
        if last is None or steps < last or steps > last * GROWTH_BETWEEN_HESSIANS:
            self.measured_at = steps
            self.curvature = self.curvature.replace(least=self.measured_least_curvature(theta))
            if self.curvature.is_ill_conditioned() and not self.has_been_flat:
                self.has_been_flat = True
                self.on_flat()
        return self.curvature.least

    def measured_least_curvature(self, theta: Vector) -> float:
        """A little below the least eigenvalue of the Hessian at θ, or 0 if that is singular.

        Under an L1 penalty columns may be dependent. The curvature of the others then counts.
        """
        hessian = self.inverted_hessian(theta)
        if hessian.aliased() and not any(self.l1):
            return 0.0
        return least_eigenvalue_bound(hessian.inverse) / self.n

    def inverted_hessian(self, theta: Vector) -> Elimination:
        """The Gauss-Jordan inversion of the Hessian at θ, which is not divided by n."""
        _, _, equation = self.derivatives(theta, with_hessian=True)
        unknowns = self.width * self.family.score_count
        return gauss_jordan(equation, [0.0] * unknowns, LEAST_PIVOT_SHARE)

    def loss_and_gradient(self, theta: Vector) -> tuple[float, Vector]:
        """The loss without its L1 penalty, and the gradient of that in θ."""
        total, slopes, _ = self.derivatives(theta, with_hessian=False)
        gradient = [slope / self.n for slope in slopes]
        if self.holds_every_class:  # To raise class 0 is to lower every difference from it.
            of_class_0 = [-sum(of_column) for of_column in zip(*self.by_class(gradient))]
            gradient = of_class_0 + gradient
        return total / self.n, gradient

    def derivatives(self, theta: Vector, with_hessian: bool) -> Derivatives:
        """n times the loss without L1, and its derivatives in the differences from class 0."""
        differences = theta_of_classes(self.by_class(theta)) if self.holds_every_class else theta
        return likelihood(self.data, self.basis, self.family, differences, self.P, with_hessian)

    def by_class(self, theta: Vector) -> Floats:
        """θ cut into its vectors, each of which has a coefficient for every column."""
        return split(theta, self.width)
