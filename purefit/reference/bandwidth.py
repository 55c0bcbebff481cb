"""What `tau="auto"` minimises: the leave-one-out error, held so that no single row decides.

The bandwidths are tauⱼ = h·sⱼ. Here sⱼ is the standard deviation of feature j, with its remote
values `winsorised` and the weights `capped`. Let eᵢ be yᵢ less the fit at xᵢ without row i, in
standard deviations of y. The best h has the least sum, over the rows that are not remote, of

    wᵢ·min(eᵢ², 5²),    of which the greatest counts as at most twice the second greatest.

The fit without an isolated row has to extrapolate to it. So its whole eᵢ² could outweigh those of
all other rows, and would be least for a straight line. With several targets, the sums are added.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .arithmetic import Vector

#: A fit that misses by so many standard deviations of y has failed, and by how much is chance.
GREATEST_ERROR = 5.0
#: Less would slight the hardest row of a small table, and more would let it decide.
GREATEST_RATIO = 2.0


def held_out_losses(errors: Vector, w: Vector) -> list[float]:
    """The loss of each of two or more rows.

    >>> held_out_losses([0.5, -1.0, 3.0], [1, 1, 1]), held_out_losses([0.5, 40.0, 50.0], [1, 1, 1])
    ([0.25, 1.0, 2.0], [0.25, 25.0, 25.0])
    """
    most = GREATEST_ERROR**2
    losses = [w_i * (e * e if e * e < most else most) for e, w_i in zip(errors, w)]
    second, greatest = sorted(losses)[-2:]
    losses[losses.index(greatest)] = min(greatest, GREATEST_RATIO * second)
    return losses


def winsorised(x: Vector) -> Vector:
    """The values, with none farther from their middle 96% than that is wide.

    The middle leaves out at least one value at each end. If it has no width, as in a rare 0/1
    feature, it is no measure of what is remote.

    >>> winsorised([1, 2, 3, 4, 9999])
    [1, 2, 3, 4, 6]
    """
    ordered, outer = sorted(x), min(1 + len(x) // 50, len(x) - 1)
    low, high = ordered[outer], ordered[-1 - outer]
    least, greatest = low - (high - low), high + (high - low)
    if low >= high or (least <= ordered[0] and ordered[-1] <= greatest):
        return x
    return [min(max(x_i, least), greatest) for x_i in x]


def capped(w: Vector) -> Vector:
    """The weights of two or more rows, with none greater than all the others together.

    >>> capped([1, 2, 1000])
    [1, 2, 3]
    """
    others = sum(sorted(w)[:-1])
    return [min(w_i, others) for w_i in w]
