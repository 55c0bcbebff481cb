"""Least squares with a ridge penalty, as a problem for gradient descent on the coefficients θ:

    loss = (‖y - X·θ‖² + unexplained + Σ ridgeⱼ·θⱼ²) / 2n.

X and y need not be the data. Any rows with the same weighted cross-products XᵀX and Xᵀy give the
same gradient, and so the same steps. `unexplained` is the constant by which their sum of squares
falls short of the data's, and n is the total weight of the data.

A `Position` is θ, with what momentum remembers. Descent stops at a step whose components are all
below `eps`. That is a share of ‖θ‖, or of `least_size` if ‖θ‖ is less.
"""

from __future__ import annotations

from ...reference import descent
from ..core.kernels import kernel
from .curvature import least_squares_curvature
from .run import LEAST_STANDARDISED_SIZE, DescentProblem

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..core.records import Matrix, Vector
    from .curvature import Curvature

#: The loop that takes the steps. On the C backend its twin in descent.c runs instead.
descend = kernel(descent.descend)
#: To start a batch of steps costs more than to take this many on a small problem.
SHORTEST_BATCH = 16
#: A batch holds the loss of each of its steps, and progress waits for its end.
LONGEST_BATCH = 5000


class PenalisedDesign:
    """The part of the loss that all the targets y share: X, as a list of columns, the ridge and n.

    `rank` is a lower bound on the rank of the Hessian.
    """

    def __init__(self, X: Matrix, ridge: Vector, n: float, rank: int) -> None:
        self.X = X
        self.ridge = ridge
        self.n = n
        self.rank = rank
        self.measured: Curvature | None = None

    def curvature(self) -> Curvature:
        """Bounds on the Hessian's eigenvalues. They are costly, and not every descent asks."""
        if self.measured is None:
            self.measured = least_squares_curvature(self.X, self.ridge, self.n, self.rank)
        return self.measured


class SquaredLoss(DescentProblem):
    """The penalised sum of squares of one target y, divided by 2n."""

    def __init__(
        self,
        design: PenalisedDesign,
        y: Vector,
        unexplained: float,
        least_size: float = LEAST_STANDARDISED_SIZE,
    ) -> None:
        self.design = design
        self.y = y
        self.unexplained = unexplained
        self.least_size = least_size
        self.size = len(design.X)

    def take_steps(
        self, position: descent.Position, rate: float, momentum: bool, eps: float, limit: int
    ) -> tuple[descent.Position, list[float], bool]:
        design = self.design
        weights = [1.0] * len(self.y)  # Those of the data are already in X and y.
        position, losses, arrived = descend(
            design.X, self.y, weights, design.n, design.ridge, position, rate, momentum, eps, limit
        )
        constant = self.unexplained / (2 * design.n)
        return position, [loss + constant for loss in losses], arrived

    def batch_length(self, steps: int, max_iter: int) -> int:
        """As many steps again. Each batch gets a new `eps`, but that soon settles."""
        return min(max(steps, SHORTEST_BATCH), LONGEST_BATCH)

    def greatest_curvature(self) -> float:
        return self.design.curvature().greatest

    def least_curvature(self, theta: Vector, steps: int) -> float:
        return self.design.curvature().least
