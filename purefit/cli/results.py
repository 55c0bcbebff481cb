"""What a model gives, in one form for every model."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any


def is_classifier(model: Any) -> bool:
    return hasattr(model, "predict_proba")


def label_text(label: object) -> str:
    """A class as the table wrote it: 1, not the 1.0 that it was read as."""
    return str(int(label) if isinstance(label, float) and label.is_integer() else label)


def predicted_columns(predictions: Any) -> list[Sequence[float]]:
    """What a model has predicted, as one column for each value in a row."""
    rows = plain(predictions)
    return list(zip(*rows)) if isinstance(rows[0], (list, tuple)) else [rows]


def plain(value: Any) -> Any:
    """A list in place of the array that a classifier gives once scikit-learn is loaded."""
    return value.tolist() if hasattr(value, "tolist") else value
