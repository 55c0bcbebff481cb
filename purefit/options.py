"""How a message names an option: as a keyword in Python, and as a flag on the command line.

>>> option("gamma", 1), option("missing", "drop")
('gamma=1', 'missing="drop"')
"""

from __future__ import annotations

from contextvars import ContextVar

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


def as_keyword(name: str, value: object) -> str:
    return name if value is None else f"{name}={as_python(value)}"


def as_python(value: object) -> str:
    """A value as the manual writes it, with double quotes around text."""
    if isinstance(value, list):
        return f"[{', '.join(map(as_python, value))}]"
    is_simple_text = isinstance(value, str) and not set(value) & set("'\"")
    return repr(value).replace("'", '"') if is_simple_text else repr(value)


#: The command line sets this while it runs.
spelling: ContextVar[Callable[[str, object], str]] = ContextVar("spelling", default=as_keyword)


def option(name: str, value: object = None) -> str:
    """An option, with its value if one is given, as the user would type it."""
    return spelling.get()(name, value)


def options(**values: object) -> str:
    """Several options together."""
    between = ", " if spelling.get() is as_keyword else " "
    return between.join(option(name, value) for name, value in values.items())
