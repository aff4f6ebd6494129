"""Excel and OpenDocument workbooks.

fastexcel gives a column one type: as text it rounds numbers to nine decimals, and as numbers it loses the words.
So a sheet is read both ways, side by side.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import cached_property, partial
from typing import Literal, NamedTuple

import fastexcel
import polars as pl

from betaweight.data.cleaning.origin import HEAD_ROWS
from betaweight.data.cleaning.rules import as_text, has_infinity
from betaweight.data.execution import chunks
from betaweight.data.execution.chunks import Chunk, Columns, Part
from betaweight.data.formats.content import Content, failures_as, unreadable
from betaweight.data.formats.grid import Grid
from betaweight.data.formats.sheet_marks import Marks, Package
from betaweight.data.layout.header import SAMPLE_ROWS, Layout, Row, Sample, find_layout
from betaweight.data.layout.remarks import TAIL_ROWS, without_remarks
from betaweight.data.layout.summaries import Search
from betaweight.data.source import Convention, Note, ReadOptions, Variable
from betaweight.errors import InputError, match_name
from betaweight.wording.messages import named
from betaweight.wording.words import counted, listing

_KINDS: tuple[Literal["string", "float"], ...] = ("string", "float")
_COMMA_NUMBER = r"^\W*[0-9][0-9.\s]*,[0-9]+\W*$"
_PLAIN = r"^-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]*[1-9])?$"  # as a number cell is written; 007 and 1.10 are text
_THOUSANDS = r"^-?[1-9][0-9]{0,2}\.[0-9]{3}$"


class _Body(NamedTuple):
    rows: pl.Series  # of the sheet, that hold cases
    blank: int
    notes: tuple[Note, ...]


class Workbook(Grid):
    streams = False

    def __init__(self, content: Content, options: ReadOptions) -> None:
        super().__init__(content.name, content.paths, options)
        data = content.whole()
        self._data = data if isinstance(data, bytes) else data.read_bytes()
        self._unreadable = partial(unreadable, self.name, "a workbook")
        self._left: dict[str, int] = {}  # the empty columns that each sheet starts with
        self._hidden: set[str] = set()
        with failures_as(self._unreadable):
            self._package = Package(self._data, self.name)
            self._reader = fastexcel.read_excel(self._data)
            sheets = self._reader.sheet_names
        self._sheet = self._named(sheets, options.sheet) if options.sheet else sheets[0]
        self._text, self._numbers = chunks.in_order(partial(self._cells, self._sheet, kind) for kind in _KINDS)
        if len(sheets) > 1 and not options.sheet:
            self._choose(sheets)
        if self._text.is_empty():
            found = f"The sheet '{self._sheet}' of {self.name} is empty. "
            raise InputError(found + "Check the file, or choose another with " + named("sheet") + ".", "sheet")
        self._columns: dict[str, pl.Series] = {}

    def _named(self, sheets: list[str], sheet: str) -> str:
        if sheet not in sheets and sheet.isdecimal() and 1 <= int(sheet) <= len(sheets):
            return sheets[int(sheet) - 1]
        return match_name(sheet, sheets, f"sheet in {self.name}", "sheet")

    def _cells(self, sheet: str, kind: Literal["string", "float", "datetime", "duration"]) -> pl.DataFrame:
        if self._package.is_chart(sheet):
            return pl.DataFrame()
        with failures_as(self._unreadable):
            self._package.refuse_huge(sheet)
            reader = self._reader if kind == "string" else fastexcel.read_excel(self._data)  # one for each thread
            loaded = reader.load_sheet(sheet, header_row=None, skip_rows=0, dtypes=kind, whitespace_as_null=True)
            if not loaded.width:
                return pl.DataFrame()
            if loaded.visible != "visible":
                self._hidden.add(sheet)
            if kind == "string":
                self._left[sheet] = loaded.selected_columns[0].absolute_index
            return loaded.to_polars()

    def _choose(self, sheets: list[str]) -> None:
        """Take the one sheet that holds data. Notes and small tables of codes are no rivals to it."""
        tables = {}
        for sheet in sheets:
            text = self._text if sheet == sheets[0] else self._cells(sheet, "string")
            sample = Sample(_rows(text[:SAMPLE_ROWS]))
            if sample.present and sheet not in self._hidden:
                tables[sheet] = text, sample.used > 1 and bool(sample.numeric) and len(sample.present) > 2, sample
        if not tables:
            return
        best = max(tables, key=lambda sheet: (tables[sheet][1], tables[sheet][0].height))
        text, _, sample = tables[best]
        rivals = [
            sheet
            for sheet, (other, is_data, other_sample) in tables.items()
            if is_data and (5 * other.height > text.height or len(_header(sample) & _header(other_sample)) > 1)
        ]
        if len(rivals) > 1:
            shown = listing([f"'{sheet}'" for sheet in rivals], most=12)
            found = f"{self.name} has data on the sheets {shown}. "
            raise InputError(found + "Choose one with " + named("sheet") + ".", "sheet")
        if best != self._sheet:
            self._sheet, self._text, self._numbers = best, text, self._cells(best, "float")
        if len(tables) > 1:
            self.opening_notes = [Note(f"Read the sheet '{best}'. Choose another with " + named("sheet") + ".")]

    def grid(self, rows: int) -> Sequence[Row]:
        return _rows(self._text[:rows])

    def find_layout(self) -> Layout:
        sample = Sample(_rows(self._text[self.above : self.above + SAMPLE_ROWS]))
        return find_layout(sample, self.name, self.options.header_row and 1, above=self.above)

    @cached_property
    def _body(self) -> _Body:
        start = self.above + self.layout.start
        present = self._text[start:].select(pl.any_horizontal(pl.all().is_not_null())).to_series().arg_true() + start
        end = int(present[-1]) + 1 if len(present) else start
        if self.options.every_row:
            return _Body(pl.int_range(start, end, eager=True), 0, ())
        first = max(end - TAIL_ROWS, start)
        tail, remarks, notes = without_remarks(self.layout, _rows(self._text[first:end]))
        rows = present.filter(~present.is_in([first + index for index in remarks]))
        search = Search(self.layout, self.name)
        summaries = search.run(lambda places: [(0, self._text.select(pl.nth(places).gather(rows)))], tail)
        kept = rows.filter(~rows.is_in(rows.gather(list(summaries.rows.get(0, ()))).implode()))
        blank = int(kept[-1]) + 1 - start - (present <= kept[-1]).sum() if len(kept) else 0
        return _Body(kept, int(blank), summaries.notes + notes)

    @cached_property
    def _marks(self) -> Marks:
        with failures_as(self._unreadable):
            return self._package.marks(self._sheet)

    @cached_property
    def sheet_rows(self) -> list[int]:
        """The row of each case. These and the three below count from 1, as a spreadsheet does."""
        return (self._body.rows + 1).to_list()

    @property
    def sheet_columns(self) -> dict[str, int]:
        return {name: self._left[self._sheet] + at + 1 for name, at in self.layout.columns.items()}

    @property
    def hidden_rows(self) -> frozenset[int]:
        return frozenset(row + 1 for row in self._marks.hidden_rows)

    @property
    def hidden_columns(self) -> frozenset[int]:
        return frozenset(column + 1 for column in self._marks.hidden_columns)

    @property
    def hidden_note(self) -> Note | None:
        hidden = counted(count := len(self.hidden_rows.intersection(self.sheet_rows)), "row")
        return Note(f"Read {hidden} that the sheet hides or filters out, along with the rest.") if count else None

    @cached_property
    def variables(self) -> Mapping[str, Variable]:  # type: ignore[override]
        """A column whose cells look filled but are not has a problem, which matters only if it is used."""
        marks, cases = self._marks, set(self._body.rows.to_list())
        problems = {}
        for row, column in reversed(marks.uncomputed):
            if row in cases:
                problems[column] = (
                    f"a formula with no stored value in cell {_cell(row, column)}",
                    "Open the workbook in a spreadsheet, have it calculate, and save it.",
                )
        for rows, columns in reversed(marks.merged):
            if len(rows) > 1 and rows[0] in cases and rows[1] in cases:
                found = f"merged cells, from {_cell(rows[0], columns[0])} to {_cell(rows[-1], columns[-1])}"
                problems |= dict.fromkeys(columns, (found, "Unmerge them, and give each row its value."))
        variables = dict(self.layout.variables)
        for name, number in self.sheet_columns.items():
            if number - 1 in marks.percent:
                variables[name] = replace(variables.get(name, Variable(name)), convention=Convention(unit="fraction"))
            if problem := problems.get(number - 1):
                words = f"In {self.name}, {name} has {problem[0]}. {problem[1]}"
                variables[name] = replace(variables.get(name, Variable(name)), problem=words)
        return variables

    @property
    def rows(self) -> float:
        return self._text.height

    def head(self, name: str) -> pl.Series:
        return self._column(name)[:HEAD_ROWS]

    def parts(self, columns: Columns) -> Iterator[Part]:
        kept, blank, notes = self._body
        notes += (self.hidden_note,) if self.hidden_note else ()
        yield Part(lambda: Chunk({name: self._column(name) for name in columns}, len(kept), blank, notes))

    def _column(self, name: str) -> pl.Series:
        if name not in self._columns:
            self._columns[name] = self._merged(self.layout.columns[name]).alias(name)
        return self._columns[name]

    def copied(self, name: str) -> pl.Series:
        """The column for a copy, where a number among words is spelled as usual."""
        return self._merged(self.layout.columns[name], for_reading=False).alias(name)

    def _merged(self, index: int, *, for_reading: bool = True) -> pl.Series:
        """Numbers if the column has nothing else, and otherwise text with each number in full."""
        kept = self._body.rows
        text, numbers = (cells.to_series(index).gather(kept).alias("cell") for cells in (self._text, self._numbers))
        number = numbers.is_not_null() & text.str.contains(_PLAIN).fill_null(False)
        # 1.125 in a text cell may be thousands, but not in a number cell.
        decimals = any("." in cell and not re.match(_THOUSANDS, cell) for cell in text[:HEAD_ROWS].drop_nulls())
        if (self._has_commas or not decimals) and (doubtful := text.str.contains(_THOUSANDS).fill_null(False)).any():
            number &= ~doubtful | self._real_numbers.to_series(index).gather(kept).is_not_null()
        if 0 < number.sum() == text.count() and not has_infinity(numbers):
            return numbers
        full, truth = as_text(numbers), text.is_in(["true", "false"]) & numbers.is_not_null()
        doubtful = number if self._has_commas else number & text.str.contains(_THOUSANDS)
        if for_reading and len(unmarked := doubtful.arg_true()):
            full = full.scatter(unmarked, [_without_mark(each) for each in numbers.gather(unmarked)])
        text = full.zip_with(number, text.str.to_uppercase().zip_with(truth.fill_null(False), text))
        return self._with_times(index, text)

    def _with_times(self, index: int, text: pl.Series) -> pl.Series:
        """As text, a time comes as a date at the start of either of Excel's calendars, or from OpenDocument as null."""
        early = text.str.contains(r"^(?:1899-12-3.|190[04]-..-..) ..:..:").fill_null(False)
        if b"opendocument" in self._data[:100]:
            early = text.is_null()
        if not early.any() or early.sum() < text.str.contains(r"^\d{4}-").sum():
            return text
        lengths = self._durations.to_series(index).gather(self._body.rows).dt.total_milliseconds()
        early &= (lengths < 367 * 86_400_000).fill_null(False)  # in the usual calendar, 1904 is a date
        clocks = [
            None if ms is None else f"{ms // 3_600_000}:{ms // 60_000 % 60:02}:{ms % 60_000 / 1000:06.3f}"
            for ms in lengths
        ]
        return pl.Series(clocks, dtype=pl.String).str.strip_suffix(".000").zip_with(early, text)

    @cached_property
    def _has_commas(self) -> bool:
        cells = pl.concat(each.filter(each.str.contains(",", literal=True)) for each in self._text)
        return self.options.decimal == "," or cells.str.contains(_COMMA_NUMBER).any()

    @cached_property
    def _real_numbers(self) -> pl.DataFrame:
        """Only a cell that is stored as a number can be read as a date."""
        return self._cells(self._sheet, "datetime")

    @cached_property
    def _durations(self) -> pl.DataFrame:
        return self._cells(self._sheet, "duration")

    def place(self, row: int, column: str) -> str:
        return f"row {row + 1} (cell {_cell(self._body.rows[row], self.sheet_columns[column] - 1)}) of {self.name}"


def _cell(row: int, column: int) -> str:
    from xlsxwriter.utility import xl_rowcol_to_cell

    return str(xl_rowcol_to_cell(row, column))


def _rows(text: pl.DataFrame) -> list[Row]:
    return [[cell or "" for cell in row] for row in text.iter_rows()]


def _header(sample: Sample) -> set[str]:
    return set(sample.rows[sample.header() or 0]) - {""}


def _without_mark(number: float) -> str:
    """1.125 as 1125e-3, which means the same under either decimal mark."""
    sign, digits, exponent = Decimal(repr(number)).as_tuple()
    if number.is_integer() or not isinstance(exponent, int):
        return f"{number:.0f}"
    return f"{'-' if sign else ''}{''.join(map(str, digits))}e{exponent}"
