"""How a fit says that it has no right answer to give.

>>> str(DataError("X is NaN in column 0", row=4))
'row 4: X is NaN in column 0'
"""

from __future__ import annotations


class DataError(ValueError):
    """The data cannot be used. `row` counts from 0, and is None if no one row is the cause."""

    def __init__(self, reason: str, row: int | None = None) -> None:
        super().__init__(reason if row is None else f"row {row}: {reason}")
        self.reason, self.row = reason, row


class ConvergenceError(ValueError):
    """An iteration did not reach the optimum."""


class SeparationError(ConvergenceError):
    """A boundary separates the classes, so the unpenalised likelihood has no maximum."""
