"""Guards for the places that the command writes to."""

from __future__ import annotations

import os
import re
import stat

from .messages import InputError, quoted

STDOUT = 1
# What each flag writes, and how such a file begins. An output replaces no other kind of file.
_KINDS = {
    "--save": ("a saved model", rb'\s*\{\s*"format":\s*\d+,\s*"model":'),
    "--plot": ("an SVG picture", rb"(?s)\s*(<[?!][^>]*>\s*)*<svg\b"),
    "--residuals": (
        "a table of residuals",
        rb'line,(fitted,residuals[,\r\n]|"?fitted_.*residuals_)',
    ),
}


def check_outputs(outputs: dict[str, str | None], source: int) -> None:
    """Before any work, refuse paths that cannot be written, or whose contents would be lost."""
    flags: dict[str, str] = {}
    for flag, path in outputs.items():
        if path is None:
            continue
        real = os.path.realpath(path)
        if is_same_file(real, source):
            raise InputError(f"{flag} {quoted(path)} would overwrite the input. Use another name")
        if flags.setdefault(real, flag) != flag:
            raise InputError(f"{flags[real]} and {flag} name the same file")
        if os.path.exists(real) and not os.path.isfile(real):
            raise InputError(f"{flag} needs the name of a file, which {quoted(path)} is not")
        if not os.path.isdir(os.path.dirname(real)):
            raise InputError(f"{flag}: there is no folder {quoted(os.path.dirname(path))}")
        if os.path.exists(real):
            _check_replaceable(flag, path)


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
    if any(is_same_file(source, STDOUT) for source in sources):
        raise InputError("the output is redirected into an input file. Send it to another one")


def is_same_file(one: str | int, other: str | int) -> bool:
    """Whether two paths or descriptors lead to one regular file, through whatever links."""
    try:
        status = os.stat(one)
        return stat.S_ISREG(status.st_mode) and os.path.samestat(status, os.stat(other))
    except OSError:
        return False
