"""Checks of a model's parameters. They run at `fit`, as scikit-learn expects."""

from __future__ import annotations

import math
import operator

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def number(name: str, value: Any, positive: bool = False, also: str = "") -> float:
    """A finite number that is not negative, or above 0. `also` lists what else it may be."""
    real = hasattr(value, "__float__") and not isinstance(value, (bool, complex))
    if (
        real
        and not getattr(value, "ndim", 0)
        and 0 <= value <= 1e308
        and (value > 0 or not positive)
    ):
        return float(value)
    wanted = f"a finite number {'above 0' if positive else 'of at least 0'}{also}"
    raise (ValueError if real or also else TypeError)(f"{name} must be {wanted}, not {value!r}")


def number_or_auto(name: str, value: Any, positive: bool = False) -> float | None:
    """None stands for "auto"."""
    return None if is_auto(value) else number(name, value, positive, ' or "auto"')


def is_auto(value: object) -> bool:
    return isinstance(value, str) and value == "auto"


def numbers(name: str, value: Any, count: int, meaning: str) -> list[float]:
    """A sequence of `count` numbers above 0."""
    listed = (
        hasattr(value, "__len__")
        and not isinstance(value, (str, set))
        and not hasattr(value, "keys")
    )
    if not listed or len(value) != count:
        raise ValueError(f"{name} must be a list of length {count} ({meaning}), not {value!r}")
    return [number(f"{name}[{j}]", x, True) for j, x in enumerate(value)]


def whole(name: str, value: Any, least: int, most: float = math.inf) -> int:
    if hasattr(value, "__index__") and not isinstance(value, bool) and least <= value <= most:
        return operator.index(value)
    span = f"of at least {least}" if most == math.inf else f"from {least} to {most:,}"
    raise ValueError(f"{name} must be a whole number {span}, not {value!r}")


def flag(name: str, value: object) -> bool:
    if value is True or value is False or type(value).__name__ in ("bool", "bool_"):
        return bool(value)
    raise TypeError(f"{name} must be True or False, not {value!r}")


def choice(name: str, value: object, *options: str) -> str:
    if isinstance(value, str) and value in options:
        return value
    raise ValueError(f"{name} must be {' or '.join(map(repr, options))}, not {value!r}")


def proportion(name: str, value: Any, example: float) -> float:
    """A number between 0 and 1, and neither of those."""
    is_real = hasattr(value, "__float__") and not isinstance(value, (bool, complex))
    if is_real and not getattr(value, "ndim", 0) and 0 < value < 1:
        return float(value)
    error = ValueError if is_real else TypeError
    raise error(f"{name} must be between 0 and 1, such as {example}, not {value!r}")


def confidence_level(level: object) -> float:
    return proportion("level", level, 0.95)
