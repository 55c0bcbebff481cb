"""Writing a file so that a crash cannot leave half of it."""

from __future__ import annotations

import os


def write_atomically(path: str | os.PathLike[str], text: str) -> None:
    """Whoever reads `path`, even after a crash, finds all of the old text or all of the new."""
    target = os.path.realpath(path)
    if os.path.exists(target) and not os.path.isfile(target):
        raise OSError(f"cannot write {os.fspath(path)!r}: it is not a regular file")
    partial = os.path.join(os.path.dirname(target), f".purefit-{os.urandom(8).hex()}.tmp")
    try:
        with open(partial, "x", encoding="utf-8", newline="\n") as file:
            if os.path.exists(target):  # A private file stays private.
                os.chmod(partial, os.stat(target).st_mode & 0o777)
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        os.replace(partial, target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        if os.path.exists(partial):
            os.remove(partial)
