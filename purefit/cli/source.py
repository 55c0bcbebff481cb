"""A file or standard input, read as chunks of whole lines."""

from __future__ import annotations

import codecs
import io
import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from .messages import InputError

# Large enough to hide the cost per chunk, small enough that its cells stay in the cache.
CHUNK_BYTES = 1 << 18
# Room for 40,000 numbers at full precision. Without a limit, one line could fill the memory.
MAX_LINE = 1_000_000


class Chunk(NamedTuple):
    line: int  # the number of its first line, counted from 1
    text: str  # every line ends in "\n"

    def lines(self) -> list[str]:
        return self.text.split("\n")[:-1]


def open_bytes(path: str) -> io.BufferedReader:
    """Open a file, or standard input for "-"."""
    return open(0, "rb", closefd=False) if path == "-" else open(path, "rb")


def fraction_read(stream: io.BufferedReader) -> float:
    """How far the reading has come. A pipe has no size, and stays at 0."""
    size = os.fstat(stream.fileno()).st_size
    return stream.tell() / size if size and stream.seekable() else 0.0


def read_chunks(
    stream: io.BufferedReader, encoding: str, skip: Sequence[range] = ()
) -> Iterator[Chunk]:
    """Yield lines as soon as they arrive. Lines in `skip` come empty, to keep the numbering."""
    line, rest = 1, ""
    try:
        for piece in _decode(stream, encoding):
            text = rest + piece
            _check(Chunk(line, text))
            end = text.rfind("\n") + 1
            text, rest = text[:end], text[end:]
            if text:
                yield _without(skip, Chunk(line, text.lstrip("\ufeff") if line == 1 else text))
                line += text.count("\n")
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            line += error.object.count(b"\n", 0, error.start)
        raise _not_text(line, f"is not {encoding} text") from None
    if rest:
        yield _without(skip, Chunk(line, rest.lstrip("\ufeff") + "\n"))


def _decode(stream: io.BufferedReader, encoding: str) -> Iterator[str]:
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    for piece in codecs.iterdecode(iter(lambda: stream.read1(CHUNK_BYTES), b""), encoding):
        yield newlines.decode(piece)


def _check(chunk: Chunk) -> None:
    if "\0" in chunk.text:
        line = chunk.line + chunk.text.count("\n", 0, chunk.text.index("\0"))
        raise _not_text(line, "holds a NUL character")
    # Only a chunk's first line can be longer than one read.
    if len(chunk.text) > MAX_LINE and chunk.text.find("\n", 0, MAX_LINE + 1) < 0:
        raise InputError(f"line {chunk.line} is longer than the limit of {MAX_LINE:,} characters")


def _not_text(line: int, fault: str) -> InputError:
    return InputError(
        f"line {line} {fault}. Name the file's encoding, such as --encoding cp1252 or "
        "--encoding utf-16. A workbook must be saved as CSV first"
    )


def _without(skip: Sequence[range], chunk: Chunk) -> Chunk:
    if not skip:
        return chunk
    lines = chunk.lines()
    for span in skip:
        for line in range(max(span.start, chunk.line), min(span.stop, chunk.line + len(lines))):
            lines[line - chunk.line] = ""
    return Chunk(chunk.line, "\n".join(lines) + "\n")
