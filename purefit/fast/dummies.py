"""The twins of the loops in numerics/core/dummies.py."""

from __future__ import annotations

from .checks import twin, vector
from .library import c
from .work import fill

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..numerics.core.records import Matrix, Vector
    from .checks import Sizes


@twin(codes=vector("n"), wanted=vector("k"))
def dummy_columns(size: Sizes, codes: Any, wanted: Any) -> Matrix:
    n, k = size["n"], size["k"]
    return fill(c.dummy_columns, (codes, n, wanted, k), n, k, k)


@twin(codes=vector("n"), wanted=vector("k"))
def nan_where(size: Sizes, codes: Any, wanted: Any) -> Vector:
    return fill(c.nan_where, (codes, wanted, size["k"]), size["n"], 1, size["k"])[0]
