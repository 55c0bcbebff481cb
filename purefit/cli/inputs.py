"""The file that a command reads, and the flags that say how."""

from __future__ import annotations

import io
import os
from argparse import Namespace
from collections.abc import Callable, Iterator

from ..reading.options import Options
from ..reading.source import Chunk, read_chunks


def open_bytes(path: str) -> io.BufferedReader:
    """Open a file, or standard input for "-"."""
    return open(0, "rb", closefd=False) if path == "-" else open(path, "rb")


def options_of(arguments: Namespace) -> Options:
    return Options(*(getattr(arguments, name) for name in Options._fields))


def chunks_of(
    stream: io.BufferedReader, options: Options, progress: Callable[[float], None]
) -> Iterator[Chunk]:
    size = os.fstat(stream.fileno()).st_size if stream.seekable() else 0  # A pipe has none.
    return read_chunks(stream, options, lambda: progress(stream.tell() / size if size else 0.0))
