"""The twin of the loop in numerics/core/dummies.py."""

from __future__ import annotations

from .checks import twin, vector
from .library import c
from .work import fill

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..numerics.core.records import Matrix
    from .checks import Sizes


@twin(codes=vector("n"), wanted=vector("k"))
def dummy_columns(size: Sizes, codes: Any, wanted: Any) -> Matrix:
    n, k = size["n"], size["k"]
    return fill(c.dummy_columns, (codes, n, wanted, k), n, k, k)
