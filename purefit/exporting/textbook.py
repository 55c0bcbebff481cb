"""Functions of `purefit.reference` as one file that needs no other, cut from its own sources.

>>> text = one_file(["least_squares"])
>>> "def gauss_jordan(A):" in text, "def newton(" in text
(True, False)
"""

from __future__ import annotations

import ast
import dis
import importlib.util
import pkgutil
import re
import textwrap
from functools import cache
from types import CodeType

from .. import __version__, reference
from ..numerics.core.records import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from typing import Any

HEADER = '''\
"""{names}

From purefit {version}, by `purefit source`. It runs on Python 3.6 or later, and on MicroPython.
X is a list of rows, or of numbers for one feature. A fit that has no answer raises a ValueError.
"""
'''
FOR_CHECKERS = re.compile(r" *# (type: ignore|noqa).*")


class Statement(Record):
    """One at the top level of a module, with the comments above it."""

    text: str
    defines: set[str]
    uses: set[str]


class Module(Record):
    derivation: str  # Its docstring, without the examples.
    homes: dict[str, str]  # The module of each name that it takes from another.
    statements: list[Statement]


def one_file(names: Sequence[str] = ()) -> str:
    """These functions and classes, or else all the public ones, with just what they call."""
    names = list(dict.fromkeys(names or reference.__all__))
    needed: dict[str, set[str]] = {}
    for name in names:
        gather(home_of(name), name.rpartition(".")[2], needed)
    imports, parts = set(), []
    for home in dependencies_first(needed):
        texts = [s.text for s in read(home).statements if s.defines & needed[home]]
        imports |= {text for text in texts if text.startswith("import ")}
        comment = textwrap.indent(f"---- {home}.py ----\n\n{read(home).derivation}", "# ", bool)
        parts += [comment.replace("# \n", "#\n"), *(t for t in texts if t not in imports)]
    header = HEADER.format(names=textwrap.fill(", ".join(names) + ".", 96), version=__version__)
    top = "\n".join([header, *sorted(imports)]).rstrip()
    return "\n\n\n".join([top, *parts]) + "\n"


def home_of(name: str) -> str:
    """The module of a public name, or of any other, such as one that an audit has printed."""
    module, _, own = name.rpartition(".")
    if not module and own in reference.__all__:
        return read("__init__").homes[own]
    for home in (found.name for found in pkgutil.iter_modules(reference.__path__)):
        texts = (s.text for s in read(home).statements if own in s.defines and module in ("", home))
        if any(text.startswith((f"def {own}(", f"class {own}")) for text in texts):
            return home
    raise ValueError(
        f"there is no function {name!r}: the functions are {', '.join(reference.__all__)}"
    )


def gather(home: str, name: str, needed: dict[str, set[str]]) -> None:
    """Note the name under the module that defines it, and so all that it uses."""
    module = read(home)
    if name in module.homes:
        gather(module.homes[name], name, needed)
    elif name not in needed.setdefault(home, set()):
        needed[home].add(name)
        for statement in module.statements:
            for used in statement.uses if name in statement.defines else ():
                gather(home, used, needed)


def dependencies_first(needed: dict[str, set[str]]) -> list[str]:
    def depth(home: str) -> int:
        return 1 + max(map(depth, set(read(home).homes.values())), default=0)

    return sorted(needed, key=lambda home: (depth(home), home))


@cache
def read(home: str) -> Module:
    """The module's loader has its source, also in a zip file."""
    spec: Any = importlib.util.find_spec(f"{reference.__name__}.{home}".removesuffix(".__init__"))
    source = spec.loader.get_source(spec.name)
    if source is None:
        raise ImportError("this copy of purefit holds only compiled files, and no source")
    source = without_annotations(FOR_CHECKERS.sub("", source))
    tree, lines = ast.parse(source), source.split("\n")
    homes, statements, start = {}, [], 0
    for node in tree.body:
        text, start = "\n".join(lines[start : node.end_lineno]).strip(), node.end_lineno or 0
        if isinstance(node, ast.ImportFrom) and node.level and node.module:
            homes.update({alias.name: node.module for alias in node.names})
        elif not text.startswith(("if TYPE_CHECKING:", "from __future__")):
            code = compile(text, home, "exec")
            uses = {*names_in(code, "LOAD_NAME"), *names_in(code, "LOAD_GLOBAL")}
            statements.append(Statement(text, set(names_in(code, "STORE_NAME")), uses))
    derivation = (ast.get_docstring(tree) or "").partition(">>>")[0].strip()
    return Module(derivation, homes, statements)


def names_in(code: CodeType, operation: str) -> Iterator[str]:
    """The names that this operation takes, in the code and its functions. PyPy has no symtable."""
    yield from (each.argval for each in dis.get_instructions(code) if each.opname == operation)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from names_in(constant, operation)


def without_annotations(source: str) -> str:
    """All else stays as it is written, comments included."""
    text = source.encode()  # The parser counts columns in bytes.
    starts = [0, 0, *(found.end() for found in re.finditer(b"\n", text))]  # Of each line, from 1.
    for start, end, replacement in sorted(edits(ast.parse(source), text, starts), reverse=True):
        text = text[:start] + replacement.encode() + text[end:]
    return text.decode()


def edits(tree: ast.AST, text: bytes, starts: list[int]) -> Iterator[tuple[int, int, str]]:
    """The spans of the text that hold annotations, and what is to stand there."""

    def start(node: Any) -> int:
        return int(starts[node.lineno] + node.col_offset)

    def end(node: Any) -> int:
        return int(starts[node.end_lineno] + node.end_col_offset)

    for node in ast.walk(tree):
        if isinstance(node, ast.AnnAssign) and node.value:
            yield end(node.target), end(node.annotation), ""
        elif isinstance(node, ast.AnnAssign):
            yield start(node), end(node), "pass"
        elif isinstance(node, ast.FunctionDef) and node.returns:  # mypy sees that each has one.
            for argument in ast.walk(node.args):
                if isinstance(argument, ast.arg):
                    argument.annotation = None
            signature = f"def {node.name}({ast.unparse(node.args)})"
            yield start(node), text.index(b":", end(node.returns)), signature
