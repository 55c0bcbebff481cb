"""From cells to numbers, days and codes of categories. A cell in doubt stops the reading."""

from __future__ import annotations

import itertools
import math
import re
from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import filterfalse

from ..options import option, options
from ..tables import date_formats, text_kinds
from ..tables.categories import MOST_CATEGORIES, place_among
from ..tables.cells import narrow
from ..tables.date_text import read_date
from ..tables.dates import KINDS
from ..tables.number_text import readings
from ..tables.text import counted
from ..tables.text_kinds import DATE, MISSING, NUMBER, TEXT, WITNESSES, split_symbol, without_flag
from .columns import Column
from .loops import cells_of, look_up, parse_numbers
from .messages import InputError, listed, quoted, skip
from .source import WHITE_SPACE, TextRow
from .table import Batch, TextTable

#: Stands for every category that a model has not seen. No cell is like it.
UNSEEN = "unseen\n"


class Ambiguous(InputError):
    """A cell has two readings. Later rows may yet tell which is meant."""


class _Unseen(Exception):
    """A cell holds a category that the model was not fitted with."""


class _Stray(InputError):
    """A cell is unlike its column. The way out is to correct it, or to leave its row out."""


def advice_on_flags(cell: str, column: Column, table: TextTable) -> str:
    numeric = table.option("numeric", column.position)
    return (
        f"To read it as {without_flag(cell)}, and others like it without their flags, use {numeric}"
    )


class Converter:
    """A row that misses a value is dropped if the options say so. Otherwise it is refused, unless
    the converter `keeps_gaps`: the value is then NaN, or for a category the code -1.
    """

    def __init__(self, table: TextTable, columns: Sequence[Column], keeps_gaps: bool) -> None:
        self.table, self.columns, self.options = table, columns, table.options
        self.keeps_gaps = keeps_gaps and not self.options.drop_missing
        self.gap_counts: Counter[int] = Counter()  # of the dropped rows, by column
        self.unseen_counts: Counter[int] = Counter()  # by column
        self.decimal = self.options.decimal or ""  # empty until a cell shows it
        self.usual_decimal = ""  # what to assume if none does. Else the separator decides.
        self.missing = table.body.missing
        self._codes = {x for text in self.options.missing for x in readings(text).values()}
        #: The words that the quick loops take for a gap.
        self._gaps = sorted(filterfalse(readings, self.missing)) if self.keeps_gaps else []

    def convert(self, batch: Batch) -> tuple[Batch, list[array[float]]]:
        """The rows that are kept, and their values in each column."""
        for column in self.columns:
            if not column.kind:
                self._learn_kind(column, cells_of(batch.columns[column.position]))
                if column.kind == TEXT:  # Any rows so far were gaps, which now need their code.
                    column.values = array("d", [-1.0]) * len(column.values)
            elif column.drops_flags and not (column.values or column.is_trained):
                some = self._present(cells_of(batch.columns[column.position]))[:WITNESSES]
                column.symbol = text_kinds.usual_kind(list(map(column.bare, some)))[1]
        self.decimal = self.decimal or self._find_decimal(batch)
        plain = {column: self._plain(column, batch) for column in self.columns}
        texts = {c: cells_of(batch.columns[c.position]) for c in plain if plain[c] is None}
        if not self.keeps_gaps and (wanted := self._complete_rows(batch, texts)):
            batch = batch.only(wanted)
            return self.convert(batch) if batch.lines else (batch, [array("d") for _ in plain])
        values = [plain[c] or self._studied(c, texts[c], batch) for c in self.columns]
        for column, codes in zip(self.columns, values):
            if UNSEEN in column.categories:
                self.unseen_counts[column.position] += codes.count(column.categories[UNSEEN])
        return batch, values

    def notes(self) -> list[str]:
        return [
            f"averaged {counted(count, 'row')} with an unseen category in {self.table.describe(p)}"
            for p, count in self.unseen_counts.items()
        ]

    def _present(self, texts: Iterable[str]) -> list[str]:
        """The different cells that are not missing."""
        return [cell for cell in map(str.strip, dict.fromkeys(texts)) if cell not in self.missing]

    def _learn_kind(self, column: Column, texts: list[str]) -> None:
        some = self._present(texts)[:WITNESSES]
        if not some:
            if any(cell.strip() in column.not_missing for cell in texts):
                column.kind = TEXT
            return
        formats = self.options.date_format
        column.kind, column.symbol = text_kinds.usual_kind(some, formats)
        if all(map(date_formats.is_compact, some)):
            column.kind = DATE
        elif len(some) <= text_kinds.FEW and not column.symbol:  # The rarer kind is the stray one.
            words = {cell for cell in some if text_kinds.kind_of(cell, formats) == TEXT}
            if 2 * sum(cell.strip() in words for cell in texts) > len(texts):
                column.kind = TEXT

    def _find_decimal(self, batch: Batch) -> str:
        """Learn the mark from cells that can be read in only one way, such as 0,5 or 1,234.5."""
        marked = []
        for column in self.columns:
            text = narrow(batch.columns[column.position]) if column.kind == NUMBER else ""
            if "." in text or "," in text:
                some = self._present(cells_of(text))
                marked.append(list(map(without_flag, some)) if column.drops_flags else some)
        every = [cell for cell in itertools.chain(*marked) if "." in cell or "," in cell]
        marks = (readings(split_symbol(cell)[0]) for cell in every)
        witnesses = itertools.islice((found for found in marks if len(found) == 1), WITNESSES)
        for mark, _ in Counter(itertools.chain(*witnesses)).most_common(1):
            return mark
        # Only cells like 1.200 and 1,200 are left, which may well be whole numbers.
        separator = self.table.separator
        is_aligned = separator == WHITE_SPACE and all("." in x for x in itertools.chain(*marked))
        is_point = all(
            re.search(text_kinds.CURRENCY, cell)
            and separator != ";"  # Money has no three decimals.
            if "," in cell
            else separator == "," or is_aligned
            for cell in every
        )
        return (self.usual_decimal or ("." if is_point else "")) if every else ""

    def _plain(self, column: Column, batch: Batch) -> array[float] | None:
        """The values of a column that needs no study."""
        text, rows = batch.columns[column.position], len(batch.lines)
        if column.kind == TEXT and not column.is_label:
            known = list(map(str, column.categories))
            has_gaps = any(self._is_missing(column, category) for category in known)
            gaps = [word for word in self._gaps if word not in column.not_missing]
            return None if has_gaps else look_up(text, rows, known, gaps)
        if column.kind != NUMBER or column.symbol or (not self.decimal and "." in text):
            return None
        values = parse_numbers(text, rows, self.decimal or ".", self._gaps)
        if not (values and any(code in values for code in self._codes)):
            return values
        as_gaps = (math.nan if x in self._codes else x for x in values)
        return array("d", as_gaps) if self.keeps_gaps else None

    def _is_missing(self, column: Column, cell: str) -> bool:
        """The number of --missing=-999 is missing in any spelling, such as -999.0."""
        if column.kind == TEXT and cell in column.not_missing:
            return False
        if cell in self.missing or not self._codes:
            return cell in self.missing
        values = self._meanings(split_symbol(column.bare(cell))[0])
        return bool(values) and values <= self._codes

    def _meanings(self, number: str) -> set[float]:
        return {x for mark, x in readings(number).items() if self.decimal in ("", mark)}

    def _complete_rows(self, batch: Batch, texts: dict[Column, list[str]]) -> list[bool]:
        """Which rows miss no value, if the others may be dropped. Empty if there are no others."""
        present = {}
        for column, some in texts.items():
            if gaps := {cell for cell in set(some) if self._is_missing(column, cell.strip())}:
                present[column] = [cell not in gaps for cell in some]
        if present and not self.options.drop_missing:
            column = min(present, key=lambda column: present[column].index(False))
            row = present[column].index(False)
            advice = self._ways_out(batch, row, column)
            raise InputError(f"{self._place(batch, row, column)} is a missing value. {advice}")
        self.gap_counts.update({c.position: flags.count(False) for c, flags in present.items()})
        return list(map(all, zip(*present.values())))

    def _studied(self, column: Column, texts: list[str], batch: Batch) -> array[float]:
        """Read each different cell once."""
        read = {DATE: self._days, TEXT: self._code}.get(column.kind, self._number)
        values = dict.fromkeys(texts, -1.0 if column.kind == TEXT else math.nan)
        if column.kind == DATE and column.date_format is None and self._present(values):
            self._learn_date_format(column, texts, batch)
        for cell in values:
            if self.keeps_gaps and self._is_missing(column, cell.strip()):
                continue
            try:
                values[cell] = read(column, cell.strip())
            except _Unseen:
                raise self._refusal_of_unseen(batch, texts.index(cell), column) from None
            except InputError as fault:
                row = texts.index(cell)
                advice = f". {self._ways_out(batch, row, column)}" if type(fault) is _Stray else ""
                raise type(fault)(f"{self._place(batch, row, column)} {fault}{advice}") from None
        return array("d", map(values.__getitem__, texts))

    def _number(self, column: Column, cell: str) -> float:
        if column.is_trained and cell.lower() in ("true", "false"):  # numbers, to a Python user
            return float(cell.lower() == "true")
        number, symbol = split_symbol(column.bare(cell))
        by_mark, values = readings(number), self._meanings(number)
        if not by_mark or (symbol != column.symbol and (symbol or not column.is_trained)):
            unit = f" in {column.symbol}" if column.symbol else ""
            if not column.drops_flags and without_flag(cell) != cell:
                raise InputError(
                    f"is not a number{unit}. {advice_on_flags(cell, column, self.table)}"
                )
            raise _Stray(f"is not a number{unit}")
        if not values:
            needed, used = ("point", "comma") if self.decimal == "," else ("comma", "point")
            needed = option("decimal", needed)
            raise _Stray(f"is a number only with {needed}, but the mark here is a {used}")
        if len(values) > 1:
            raise Ambiguous(
                f"is ambiguous. It is {by_mark['.']:.15g} with {option('decimal', 'point')}, "
                f"and {by_mark[',']:.15g} with {option('decimal', 'comma')}"
            )
        if not all(map(math.isfinite, values)):
            raise _Stray("is too large: the limit is 1.8e308")
        return values.pop()

    def _learn_date_format(self, column: Column, texts: list[str], batch: Batch) -> None:
        """A year of two digits, or 20240131, is read only if that is stated."""
        stated = self.options.date_format
        best = date_formats.best_formats(self._present(texts), stated)
        if len(best) == 1 and (best[0] in stated or not re.search("%y|%Y%m", best[0])):
            column.date_format = best[0]
            return
        ways = " or ".join(option("date_format", form) for form in best)
        if not column.is_trained:
            other = "numeric" if best == ["%Y%m%d"] else "categorical"
            ways += f", or if it is no date, with {self.table.option(other, column.position)}"
        doubt = Ambiguous if len(best) > 1 else InputError
        raise doubt(f"{self._place(batch, 0, column)} is ambiguous. Say how to read it with {ways}")

    def _days(self, column: Column, cell: str) -> float:
        days, kind = read_date(cell, column.date_format) or (0.0, "")
        if not kind and column.is_trained and date_formats.is_date(cell):
            ways = " or ".join(
                option("date_format", form) for form in date_formats.best_formats([cell])
            )
            raise InputError(f"is not written as in training. Say how to read it with {ways}")
        if not kind:
            raise _Stray(f"is not a date like {column.date_format or '2024-01-31'}")
        column.date_kind = column.date_kind or kind
        if kind != column.date_kind:
            raise _Stray(f"is {KINDS[kind]}, where the column has {KINDS[column.date_kind]}")
        return days

    def _code(self, column: Column, cell: str) -> float:
        known = column.categories
        if column.is_trained:
            code = known[cell] if cell in known else place_among(list(known), [cell])[0]
            if code is None and not column.takes_unseen:
                raise _Unseen
            return known.setdefault(UNSEEN, len(known)) if code is None else code
        if (
            known.setdefault(text_kinds.normal(cell), len(known)) == MOST_CATEGORIES
            and not column.is_label
        ):
            raise InputError(
                f"takes the column past the limit of {MOST_CATEGORIES:,} categories. If it holds "
                f"names, leave it out with {self.table.option('ignore', column.position)}"
            )
        return known[text_kinds.normal(cell)]

    def _refusal_of_unseen(self, batch: Batch, row: int, first: Column) -> InputError:
        """The error for an unseen category. It names all the others in these rows too."""
        had, others = listed(list(map(str, first.categories))), ""
        for column in self.columns:
            if column.kind == TEXT and column.is_trained:
                cells = self._present(cells_of(batch.columns[column.position]))
                places = place_among(list(column.categories), cells)
                new = [cell for cell, place in zip(cells, places) if place is None]
                if column is first:
                    new = [cell for cell in new if cell != batch.row(row)[first.position]]
                if new:
                    others += f". So is {listed(new, 50)} in {self.table.describe(column.position)}"
        return InputError(
            f"{self._place(batch, row, first)} is a category unseen in training, which had {had}"
            f"{others}. For the mean effect of the known ones, say {option('unseen', 'average')}. "
            f"{self._ways_out(batch, row, first)}"
        )

    def as_missing(self, cell: str) -> str:
        """The advice that makes such cells missing."""
        if self.keeps_gaps:
            return f"take such cells as missing with {option('missing', cell)}"
        return f"leave such rows out with {options(missing=cell, drop_missing=True)}"

    def _place(self, batch: Batch, row: int, column: Column) -> str:
        cell = batch.row(row)[column.position]
        shown = quoted(cell) if cell else "the empty cell"
        return f"line {batch.lines[row]}, {self.table.describe(column.position)}: {shown}"

    def _ways_out(self, batch: Batch, row: int, column: Column) -> str:
        """How to get past a cell that is missing, or unlike its column."""
        line, texts = batch.lines[row], batch.row(row)
        cell, this_row = texts[column.position], skip(line, line + "".join(texts).count("\n"))
        values, words = self.table.body.tally(TextRow(line, "", texts))
        aside = f"If the line holds units, totals or a note, leave it out with {this_row}"
        if not values:
            self.table.check_for_second_table(line)
        if self._is_missing(column, cell):
            advice = f"{option('drop_missing', True)} leaves such rows out"
            if not column.kind:  # No cell has a value yet.
                advice += f", and {self.table.option('ignore', column.position)} the column"
            elif column.kind == TEXT and cell and cell in MISSING and not column.is_trained:
                advice += f". If it is a category, say {option('not_missing', cell)}"
            elif cell in column.not_missing and not column.is_trained:
                categorical = self.table.option("categorical", column.position)
                advice += f". If the column holds categories, say {categorical}"
            return f"{advice}. {aside}" if words else advice
        if words > 1 and not values:
            is_first = line == self.table.first_line > 1
            return f"{aside}. If it is the header, use {skip(1, line - 1)}" if is_first else aside
        way = self.as_missing(cell) if cell.isprintable() else f"leave it out with {this_row}"
        if not column.is_trained:
            way += f". For categories, use {self.table.option('categorical', column.position)}"
        return f"Correct it, or {way}"
