"""A table with its numbers formatted, and their decimal points lined up."""

import re
from collections.abc import Callable, Sequence
from dataclasses import field, replace
from itertools import groupby
from typing import NamedTuple, TypeAlias

from betaweight.caching import cached_property
from betaweight.frozen import frozen
from betaweight.report.document import Cell, Column, Interval, Number, Span, Spans, Table
from betaweight.report.numbers import interval_ends, shared_decimals, telling_sizes
from betaweight.report.writers.text import clean, runs
from betaweight.wording.messages import Message
from betaweight.wording.numbers import Style, format_number


class Digits(NamedTuple):
    """A formatted number, never to be wrapped. An interval has `first` = "[2.94," and `last` = "4.40]"."""

    last: str
    first: str = ""

    def __str__(self) -> str:
        return f"{self.first} {self.last}" if self.first else self.last


Entry: TypeAlias = Digits | Spans | None
Measure: TypeAlias = Callable[[str], float]


@frozen
class Line:
    entries: Sequence[Entry]
    indent: int
    heading: bool
    alone: bool  # whether the row was given only its first cell

    @property
    def banner(self) -> Spans | None:
        """The text of a heading or a name with no values, which may run across the table."""
        first = self.entries[0]
        return (
            first if (self.heading or self.alone) and isinstance(first, Spans) and not any(self.entries[1:]) else None
        )


@frozen
class Grid:
    columns: Sequence[Column]
    lines: Sequence[Line]
    stub: int
    _aligned: dict[tuple[int, Measure], "Alignment"] = field(default_factory=dict, repr=False)

    def entries(self, index: int) -> Sequence[Entry]:
        """One column, top to bottom. Banners belong to no column."""
        return self._by_column[index]

    @cached_property
    def _by_column(self) -> list[Sequence[Entry]]:
        rows = ([None, *line.entries[1:]] if line.banner else line.entries for line in self.lines)
        return list(zip(*rows, strict=True)) or [()] * len(self.columns)

    def align(self, index: int, measure: Measure) -> "Alignment":
        """The padding for each number of a column, and the width of the widest once padded."""
        if (index, measure) not in self._aligned:
            self._aligned[index, measure] = _align(self.entries(index), measure)
        return self._aligned[index, measure]

    def spanners(self) -> list[tuple[Spans, range]]:
        """Each spanner, or each single column without one, with the columns under it. Empty if there are none."""
        if not any(column.spanner for column in self.columns):
            return []
        found: list[tuple[Spans, range]] = []
        for text, group in groupby(range(len(self.columns)), lambda i: runs(self.columns[i].spanner or "")):
            under = list(group)
            found += [(text, range(under[0], under[-1] + 1))] if text else [(text, range(i, i + 1)) for i in under]
        return found if any(text for text, _ in found) else []

    def part(self, indices: Sequence[int], continued: bool) -> "Grid":
        """Some of the columns. A continuation leaves out the rows that have nothing in it."""
        lines = [replace(line, entries=[line.entries[i] for i in indices]) for line in self.lines]
        if continued:
            lines = _with_values(lines, self.stub)
        return Grid([self.columns[i] for i in indices], lines, self.stub)


def _with_values(lines: Sequence[Line], stub: int) -> list[Line]:
    """The lines that have a value, with the headings and factor names that they stand under."""
    kept: list[Line] = []
    for line in reversed(lines):
        below = kept[-1] if kept else None
        if any(line.entries[stub:]) or (below and (line.heading or line.indent < below.indent)):
            kept.append(line)
    return kept[::-1]


def is_text(cell: Cell) -> bool:
    return isinstance(cell, (str, Span, Message, tuple, list))


def cell_style(cell: Cell, column: Column) -> Style:
    return cell.style if isinstance(cell, Number) and cell.style else column.style


def column_decimals(table: Table) -> list[int]:
    """For each column, the decimals of its cells of style "number"."""
    scales = [column.scale or index for index, column in enumerate(table.columns)]
    values: dict[str | int, list[float | Interval | None]] = {scale: [] for scale in scales}
    for row in table.rows:
        own: dict[str | int, list[float | Interval | None]] = {}
        for cell, column, scale in zip(row.cells, table.columns, scales, strict=False):
            if cell_style(cell, column) == "number" and not is_text(cell):
                own.setdefault(scale, []).append(cell.value if isinstance(cell, Number) else cell)  # type: ignore[arg-type]
        for scale, group in own.items():
            values[scale] += telling_sizes(group)
    decimals = {scale: shared_decimals(group) for scale, group in values.items()}
    return [decimals[scale] for scale in scales]


def _entry(cell: Cell, column: Column, decimals: int) -> Entry:
    if cell is None:
        return None
    if isinstance(cell, str) and cell == "—" and column.style != "text":
        return Digits(cell)
    if is_text(cell):
        return runs(cell) or None  # type: ignore[arg-type]
    if isinstance(cell, Interval):
        low, high = interval_ends(cell, "number" if column.style == "text" else column.style, decimals)
        return Digits(f"{high or '—'}]", f"[{low or '—'},") if low or high else None
    value, mark = (cell.value, clean(cell.mark)) if isinstance(cell, Number) else (cell, "")
    shown = format_number(value, cell_style(cell, column), decimals)  # type: ignore[arg-type]
    return Digits(shown + mark) if shown else None


def make_grid(table: Table) -> Grid:
    formats = list(zip(table.columns, column_decimals(table), strict=True))
    lines = []
    for row in table.rows:
        entries = [_entry(cell, *how) for cell, how in zip(row.cells, formats, strict=False)]
        blank = [None] * (len(formats) - len(entries))
        lines.append(Line([*entries, *blank], row.indent, row.heading, len(entries) == 1 < len(formats)))
    return Grid(table.columns, lines, max(1, min(table.stub, len(formats))))


_WHOLE_PART = re.compile(r"[\[<> −]*(?:\d(?:,?\d)*|∞)?")


def _halves(number: str, measure: Measure) -> tuple[float, float]:
    """The widths of a number before and after its decimal point, or where that would be."""
    match = _WHOLE_PART.match(number)
    point = match.end() if match else 0
    return measure(number[:point]), measure(number[point:])


class Padding(NamedTuple):
    """The space to put inside an interval and after a number, so that flush right, the decimal points line up."""

    inside: float
    after: float


Alignment: TypeAlias = tuple[dict[Digits, Padding], float]


def _align(entries: Sequence[Entry], measure: Measure) -> Alignment:
    numbers = {entry for entry in entries if isinstance(entry, Digits)}
    if not numbers:
        return {}, 0
    # One number with an exponent would push the whole column aside, so it just stands flush right.
    loose = {entry: Padding(0, 0) for entry in numbers if "e" in entry.last or "e" in entry.first}
    widest = max((measure(str(entry)) for entry in loose), default=0)
    sizes = {
        entry: (_halves(entry.first, measure) if entry.first else (0, 0)) + _halves(entry.last, measure)
        for entry in numbers.difference(loose)
    }
    if not sizes:
        return loose, widest
    low_whole, low_rest, whole, rest = map(max, zip(*sizes.values(), strict=True))
    padding = {
        entry: Padding(low_rest - size[1] + whole - size[2] if entry.first else 0, rest - size[3])
        for entry, size in sizes.items()
    }
    low = low_whole + low_rest + measure(" ") if low_whole else 0
    return padding | loose, max(widest, low + whole + rest)
