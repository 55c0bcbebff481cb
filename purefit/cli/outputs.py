"""Guards for the places that the command writes to."""

from __future__ import annotations

import io
import os
import re
import stat
import sys

from ..files import write_atomically
from ..reading.messages import InputError, quoted

STDOUT, STDERR = 1, 2
# What each flag writes, and how such a file begins. An output replaces no other kind of file.
_KINDS = {
    "--save": ("a saved model", rb'\s*\{\s*"format":\s*\d+,\s*"model":'),
    "--plot": ("an SVG picture", rb"(?s)\s*(<[?!][^>]*>\s*)*<svg\b"),
    "--residuals": (
        "a table of residuals",
        rb'line,(fitted,residuals[,\r\n]|"?fitted_.*residuals_)',
    ),
}


def check_outputs(outputs: dict[str, str | None], source: int, *, prints_json: bool) -> None:
    """Before any work, refuse paths that cannot be written, or whose contents would be lost."""
    flags = {"-": "--json"} if prints_json else {}
    for flag, path in outputs.items():
        if path is None or path == os.devnull:
            continue
        real = "-" if is_stdout(path) else os.path.realpath(path)
        if flags.setdefault(real, flag) != flag:
            same = "would both go to standard output" if real == "-" else "name the same file"
            raise InputError(f"{flags[real]} and {flag} {same}")
        if real == "-":
            continue
        if _is_same(path, source):
            raise InputError(f"{flag} {quoted(path)} would overwrite the input. Use another name")
        if _is_stream(path):
            continue
        if os.path.exists(real) and not os.path.isfile(real):
            raise InputError(f"{flag} needs the name of a file, which {quoted(path)} is not")
        if not os.path.isdir(os.path.dirname(real)):
            raise InputError(f"{flag}: there is no folder {quoted(os.path.dirname(path))}")
        if os.path.exists(real):
            _check_replaceable(flag, path)


def write(path: str, text: str) -> None:
    """A file is replaced whole. A pipe or a terminal is written to."""
    if is_stdout(path):
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")
        sys.stdout.write(text)
    elif _is_stream(path):
        with open(path, "a", encoding="utf-8", newline="\n") as stream:
            stream.write(text)
    else:
        write_atomically(path, text)


def is_stdout(path: str) -> bool:
    return path == "-" or (path != os.devnull and _is_same(path, STDOUT))


def _is_stream(path: str) -> bool:
    """Whether a path leads to a pipe, a terminal, or wherever standard error goes."""
    mode = os.stat(path).st_mode if os.path.exists(path) else 0
    return stat.S_ISFIFO(mode) or stat.S_ISCHR(mode) or _is_same(path, STDERR)


def _check_replaceable(flag: str, path: str) -> None:
    kind, beginning = _KINDS[flag]
    with open(path, "rb") as file:
        start = file.read(4096)
    if start and not re.match(beginning, start):
        raise InputError(
            f"{flag} {quoted(path)} would overwrite a file that is not {kind}. Use another name"
        )
    # The file is replaced by renaming, which asks only for the right to write its folder.
    if not (os.access(path, os.W_OK) and os.stat(path).st_mode & stat.S_IWUSR):
        raise InputError(f"{flag} {quoted(path)} would overwrite a read-only file")


def check_stdout(*sources: str | int) -> None:
    if any(_is_same(source, STDOUT) and os.path.isfile(source) for source in sources):
        raise InputError("the output is redirected into an input file. Send it to another one")


def _is_same(one: str | int, other: str | int) -> bool:
    """Whether two paths or descriptors lead to one file or pipe, through whatever links."""
    try:
        return os.path.samestat(os.stat(one), os.stat(other))
    except OSError:
        return False
