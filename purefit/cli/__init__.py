"""The `purefit` command.

`arguments` has the flags. A table is read by `purefit.reading`.

    fit       gives the columns their `roles`, fits, and prints a `report`, with any `hypotheses`
    predict   reads by the saved `recipe`, and writes `answers`
    score     reads alike, and prints the errors of the predictions
    export    prints source text
"""

from __future__ import annotations

import io
import os
import sys
from argparse import Namespace
from collections.abc import Sequence

from ..options import spelling
from ..tables.text import printable
from .arguments import build_parser
from .messages import as_flag, tell

__all__ = ["main"]

# What a shell reports for a program that is ended by SIGINT or SIGPIPE.
_INTERRUPTED, _PIPE_CLOSED = 130, 141


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command. It gives 0; or 1 for bad input, 2 for bad flags, 3 if an audit fails."""
    token = spelling.set(as_flag)
    try:
        status = _run(build_parser().parse_args(argv))
        sys.stdout.flush()
        return status
    except SystemExit as stop:  # argparse has printed the help, or what is wrong
        return 2 if stop.code else 0
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        # Python flushes once more at exit, and would complain then.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
    except OSError as error:
        tell(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
    except MemoryError:
        tell("error: there is not enough memory. Use fewer rows, columns or terms")
    except (ValueError, ImportError) as error:
        tell(f"error: {error}")
    finally:
        spelling.reset(token)
    return 1


def _run(arguments: Namespace) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A report is for this terminal. All else is for the next program.
        encoding = None if arguments.command in ("fit", "score", "info") else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
    if arguments.command == "fit":
        from .fit import run
    elif arguments.command == "predict":
        from .predict import run
    elif arguments.command == "score":
        from .score import run
    elif arguments.command == "compare":
        from .hypotheses import run
    elif arguments.command in ("export", "source"):
        from .export import run
    else:
        return _info()
    return run(arguments)


def _info() -> int:
    from .. import __version__
    from ..backends import describe

    python = f"{sys.version.split()[0]} ({sys.implementation.name})"
    for name, value in {"purefit": __version__, "python": python, **describe()}.items():
        print(printable(f"{name}: {value}"))
    return 0
