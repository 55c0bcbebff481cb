"""The training rows and the held-out rows of each fold of a cross-validation, compressed.

Compressed rows are a few rows M and Y that stand for many: for any coefficients c, ‖Y - M·c‖² is
the weighted residual sum of squares (RSS) of the many, less a constant. They are the Cholesky
factor of the cross-products, which Gauss-Jordan elimination yields on its way. The folds'
cross-products add up to those of each training set, so one pass over the data gives them all. Wide
data, with more terms than rows, are just divided up.

Every fold keeps the shifts and the scales of all the rows, so that c means the same in each.

A basis is the terms as a solver has them: shifted, scaled and perhaps recombined.
"""

from __future__ import annotations

import math
from functools import reduce

from ..core.algebra import matrix_sum, product, squared_lengths, weighted_sum
from ..core.columns import select, take
from ..core.elimination import LEAST_PIVOT_SHARE, gauss_jordan
from ..linear.normal_equation import Sums, summed
from .compressed_rows import rows_of_equation
from .tuning import training_rows

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from ..core.records import Data, Matrix
    from ..linear.normal_equation import NormalEquation
    from .compressed_rows import CompressedRows


def compressed_folds(
    data: Data, all_rows: CompressedRows, folds: list[Sequence[int]]
) -> tuple[list[CompressedRows], list[CompressedRows]]:
    """Each fold's training rows, and its held-out rows. `all_rows` stand for all the data."""
    equation = all_rows.equation
    if equation is None:  # The data are wide.
        training = [some_rows(data, all_rows, training_rows(folds, k)) for k in range(len(folds))]
        return training, [some_rows(data, all_rows, numbers) for numbers in folds]
    sums, weights = [], []
    for numbers in folds:
        fold = select(data, numbers)
        sums.append(summed([fold], all_rows.basis))
        weights.append(fold.total_weight())
    training, held_out = [], []
    for k in range(len(folds)):
        other_sums = reduce(Sums.plus, sums[:k] + sums[k + 1 :])
        other_weight = sum(weights[:k] + weights[k + 1 :])
        training.append(rows_of_sums(equation, other_sums, other_weight))
        held_out.append(rows_of_sums(equation, sums[k], weights[k]))
    return training, held_out


def some_rows(data: Data, all_rows: CompressedRows, numbers: Sequence[int]) -> CompressedRows:
    """The rows of wide data that have these numbers. They leave nothing `unexplained`."""
    weight = len(numbers) if data.w is None else math.fsum(data.w[i] for i in numbers)
    return all_rows.replace(M=take(all_rows.M, numbers), Y=take(all_rows.Y, numbers), weight=weight)


def rows_of_sums(equation: NormalEquation, sums: Sums, weight: float) -> CompressedRows:
    """The compressed rows of a part of the data, from its cross-products and its total weight.

    `equation` is that of all the data. A column that depends on others there does so here too.
    """
    size = equation.basis.terms.column_count
    elimination = gauss_jordan(
        sums.products, equation.elimination.same_aliasing(), LEAST_PIVOT_SHARE
    )
    # The length of each target's column gives the part's own constant. The terms' only set scales.
    y_lengths = list(map(math.sqrt, sums.squares[size:]))
    of_part = equation.replace(elimination=elimination, lengths=equation.lengths[:size] + y_lengths)
    return rows_of_equation(of_part, weight)


def held_out_rss(rows: CompressedRows, target: int, coefficients: Matrix) -> list[float]:
    """A target's RSS on the data that the rows stand for, under each vector of coefficients."""
    fitted: Matrix
    if rows.is_wide():  # Most coefficients are then 0, and `weighted_sum` skips their columns.
        fitted = [weighted_sum(c, rows.M) for c in coefficients]
    else:
        fitted = product(rows.M, coefficients)
    errors = matrix_sum(fitted, -1.0, [rows.Y[target]] * len(coefficients))
    return [rss + rows.unexplained[target] for rss in squared_lengths(errors)]
