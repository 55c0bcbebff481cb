"""Published tables of 30 to 60,000 rows, drawn at random. `tables.any_table` reads them."""

from __future__ import annotations

from functools import cache

from .tables import shuffled_names, table

#: A peer takes minutes on a table with more cells.
MOST_CELLS = 3_000_000


@cache
def drawn(count: int, seed: int) -> list[str]:
    """The names of so many tables. Each has a feature, and a target that varies."""
    found: list[str] = []
    for name in shuffled_names("30 <= Rows <= 60000", seed):
        try:
            X, y = table(name)
        except Exception:  # The index lists some tables that the package lacks.
            continue
        if len(y) >= 30 and 0 < X.size <= MOST_CELLS and y.std() > 0 and X.std(axis=0).any():
            found.append(name)
        if len(found) == count:
            break
    return found
