"""An open file, from bytes to chunks of whole lines, and from those to rows."""

from __future__ import annotations

import codecs
import functools
import io
import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from typing import IO, Any, NamedTuple

from ..options import option
from .messages import InputError
from .options import Options

# Large enough to hide the cost per chunk, small enough that its cells stay in the cache.
CHUNK_BYTES = 1 << 19
# Room for 40,000 numbers at full precision. Without a limit, one line could fill the memory.
MAX_LINE = 1_000_000
# Enough lines to outweigh a preamble, few enough to study in some milliseconds.
SAMPLE_LINES = 200
WHITE_SPACE = " "  # as a separator: any run of spaces and tabs


class Chunk(NamedTuple):
    line: int  # the number of its first line, counted from 1
    text: str  # every line ends in "\n"

    def next_line(self) -> int:
        """The number of the line after its last."""
        return self.line + self.text.count("\n")

    def from_line(self, line: int) -> Chunk:
        count = max(line - self.line, 0)
        return Chunk(self.line + count, self.text.split("\n", count)[-1])


class TextRow(NamedTuple):
    line: int
    text: str  # as it is in the file
    cells: list[str]
    is_broken: bool = False  # whether a quotation mark in it is not closed

    def end(self) -> int:
        """Its last line. A quoted cell may hold line ends."""
        return self.line + self.text.count("\n") - 1

    def stripped(self) -> TextRow:
        return self._replace(cells=[cell.strip() for cell in self.cells])

    def extent(self) -> int:
        """The number of cells up to the last one that is not empty."""
        return max((place for place, cell in enumerate(self.cells, 1) if cell.strip()), default=0)


def read_chunks(
    stream: IO[Any], options: Options, on_piece: Callable[[], object] = lambda: None
) -> Iterator[Chunk]:
    """Yield lines as soon as they arrive. Skipped lines come empty, to keep the numbering."""
    encoding, skip = options.encoding or "utf-8", options.skip
    read = stream.read1 if isinstance(stream, io.BufferedReader) else stream.read
    pieces = itertools.takewhile(len, map(read, itertools.repeat(CHUNK_BYTES)))
    if isinstance(stream.read(0), bytes):
        pieces = codecs.iterdecode(pieces, encoding)  # type: ignore[assignment]
    elif options.encoding:
        raise ValueError("the file is open as text already: give its encoding to open() instead")
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    line, rest = 1, ""
    try:
        for piece in pieces:
            text = rest + newlines.decode(piece)
            text = text.lstrip("\ufeff") if line == 1 else text
            _check(Chunk(line, text))
            end = text.rfind("\n") + 1
            text, rest = text[:end], text[end:]
            if text:
                yield _without(skip, Chunk(line, text))
                line += text.count("\n")
            on_piece()
    except UnicodeError as error:
        if isinstance(stream, io.TextIOBase):
            raise InputError(
                f"the file is not {stream.encoding} text: open it in another encoding"
            ) from None
        if isinstance(error, UnicodeDecodeError):
            line += error.object.count(b"\n", 0, error.start)
        raise _not_text(line, f"is not {encoding} text") from None
    if rest:
        yield _without(skip, Chunk(line, rest + "\n"))


def _check(chunk: Chunk) -> None:
    if "\0" in chunk.text:
        line = chunk.line + chunk.text.count("\n", 0, chunk.text.index("\0"))
        raise _not_text(line, "holds a NUL character")
    # Only a chunk's first line can be longer than one read.
    if len(chunk.text) > MAX_LINE and chunk.text.find("\n", 0, MAX_LINE + 1) < 0:
        raise InputError(f"line {chunk.line} is longer than the limit of {MAX_LINE:,} characters")


def _not_text(line: int, fault: str) -> InputError:
    return InputError(
        f"line {line} {fault}. Name the file's encoding, such as {option('encoding', 'cp1252')} or "
        f"{option('encoding', 'utf-16')}. A workbook must be saved as CSV first"
    )


def _without(skip: Sequence[range], chunk: Chunk) -> Chunk:
    if all(span.stop <= chunk.line for span in skip):
        return chunk
    lines = chunk.text.split("\n")[:-1]
    for span in skip:
        for line in range(max(span.start, chunk.line), min(span.stop, chunk.line + len(lines))):
            lines[line - chunk.line] = ""
    return Chunk(chunk.line, "\n".join(lines) + "\n")


class Chunks(Iterator[Chunk]):
    """The input, with a view of what is yet to come."""

    def __init__(self, first: Chunk, others: Iterator[Chunk]) -> None:
        self._ahead, self._others, self._latest = [first], others, first

    def __next__(self) -> Chunk:
        self._latest = self._ahead.pop(0) if self._ahead else next(self._others)
        return self._latest

    def peek(self, lines: int) -> str:
        """The text of at least so many more lines, if there are so many. They are not used up."""
        while sum(chunk.text.count("\n") for chunk in self._ahead) < lines:
            if (chunk := next(self._others, None)) is None:
                break
            self._ahead.append(chunk)
        return "".join(chunk.text for chunk in self._ahead)

    def last_line(self) -> int:
        """The number of the input's last line. This uses up the input."""
        for _ in self:
            pass
        return self._latest.next_line() - 1


def take_sample(chunks: Iterator[Chunk], *, wait: bool = True) -> tuple[Chunk, Chunks]:
    """The first lines, or without `wait` those that have arrived, and the whole input again."""
    text, end, worth = "", 0, 0.0
    while worth < SAMPLE_LINES and end < 4 * MAX_LINE:
        if end == len(text):
            chunk = next(chunks, None) if wait or not text.strip() else None
            if chunk is None:
                break
            text += chunk.text
        start, end = end, text.index("\n", end) + 1
        # Prose and comments count for little, and empty lines, such as skipped ones, for nothing.
        if end > start + 1:
            worth += 1 if re.match(r"(?![#%]).*\d", text[start:end]) else 0.1
    return Chunk(1, text[:end]), Chunks(Chunk(1, text), chunks)


def split_rows(chunk: Chunk, separator: str) -> Iterator[TextRow]:
    """Every row, the empty ones too. Spaces before a cell, or around its quotes, are dropped."""
    text, line, start = chunk.text, chunk.line, 0
    while start < len(text):
        line_end = text.index("\n", start) + 1
        # A quotation mark in a comment opens no cell that would run on into the data.
        limit = line_end if text.startswith(("# ", "% "), start) else len(text)
        cells, at, is_ended = [], start, False
        while not is_ended and (found := _cell(separator).match(text, at, limit)):
            cells.append(found["bare"] or (found["quoted"] or "").replace('""', '"'))
            at, is_ended = found.end(), bool(found["end"])
        end = at if is_ended else line_end
        row = TextRow(line, text[start:end], cells if is_ended else [*cells, '"'], not is_ended)
        yield row
        line, start = row.end() + 1, end


@functools.cache
def _cell(separator: str) -> re.Pattern[str]:
    """A cell, with the separator or the line end that follows it."""
    marks = " \t" if separator == WHITE_SPACE else re.escape(separator)
    cell = f'(?:"(?P<quoted>[^"]*(?:""[^"]*)*)"|(?P<bare>[^" {marks}\n][^{marks}\n]*)|)'
    if separator == WHITE_SPACE:
        return re.compile(f"[ \t]*(?![ \t]){cell}(?:[ \t]*(?P<end>\n)|[ \t])")
    return re.compile(f" *(?! ){cell} *(?:(?P<end>\n)|{marks})")
