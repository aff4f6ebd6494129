"""CSV, TSV and other delimited text."""

import re
from collections import defaultdict, deque
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import zip_longest
from typing import NamedTuple

import polars as pl

from betaweight.caching import cached_property
from betaweight.data.cleaning.numerals import PADDING
from betaweight.data.cleaning.origin import HEAD_ROWS
from betaweight.data.cleaning.rules import NumberRule, has_infinity, trimmed
from betaweight.data.execution import chunks
from betaweight.data.execution.chunks import Chunk, Columns, Part
from betaweight.data.formats import dialect, records
from betaweight.data.formats.content import Content, unreadable
from betaweight.data.formats.grid import Grid
from betaweight.data.formats.records import BadLine, Shape
from betaweight.data.formats.text import TextFile, count
from betaweight.data.layout.header import SAMPLE_ROWS, Layout, Row, cell_at, find_layout, sort_of, starts_with_row_names
from betaweight.data.layout.remarks import TAIL_ROWS, without_remarks
from betaweight.data.layout.summaries import Search, Summaries, label_of
from betaweight.data.source import Note, ReadOptions
from betaweight.errors import InputError
from betaweight.wording.messages import named

_PACKING = 6  # how much smaller text usually gets


class Block(NamedTuple):
    data: bytes
    line: int  # the count of lines before it
    done: float  # the share of the file up to its end
    notes: tuple[Note, ...] = ()
    emptied: int = 0  # rows that are no cases, and were made blank
    tail: Sequence[Row] | None = None  # the last rows of the file, if this block has them


class Delimited(Grid):
    def __init__(self, content: Content, options: ReadOptions, *, one_of_many: bool = False) -> None:
        super().__init__(content.name, content.paths, options)
        self._sample_rows = SAMPLE_ROWS // 4 if one_of_many else SAMPLE_ROWS  # a pattern may match thousands
        if content.size <= chunks.TEXT_BYTES and not one_of_many:
            content.hold()
        self._size = content.size * (_PACKING if content.packer else 1)
        self._text = TextFile(content, options.encoding)
        self._sample = self._read_lines(self._sample_rows)
        separator = dialect.given_separator(options.separator) if options.separator else None
        if declared := dialect.SEPARATOR_LINE.match(self._sample):
            separator = separator or declared[1]
            self._sample = "\n" + self._sample[declared.end() :]
        if not self._sample.strip(PADDING + ',;"'):
            if self.above:
                found = f"{self.name} has nothing from line {options.header_row} on. "
                raise InputError(found + "Check " + named("header_row") + ".", "header_row")
            raise InputError(f"{self.name} is empty. Check that it was saved whole.")
        if separator:
            self._parsed = dialect.parse(self._sample, separator, self._sample_rows)
        else:
            self._parsed = dialect.choose(self._sample, options.header_row, self._sample_rows)
        self._summaries: Summaries | None = None  # until they are known
        self.separator: str = self._parsed.separator

    def _read_lines(self, lines_wanted: int) -> str:
        with self._text.open() as lines:
            while lines.taken < self.above and lines.take():
                pass
            pieces = []
            while lines.taken < self.above + lines_wanted and (piece := lines.take(1 << 15)):
                pieces.append(piece)
        return b"".join(pieces).decode()

    def grid(self, rows: int) -> Sequence[Row]:
        return dialect.parse(self._read_lines(rows), self.separator, rows).sample.rows

    def find_layout(self) -> Layout:
        header_row = self.options.header_row and 1
        sample, edge = self._parsed.sample, re.escape(self.separator)
        by_r = re.match(rf'".*\n"[\d.]+"(?:{edge}.*)?{edge}-?\d', self._sample)  # it quotes row numbers, and no others
        # With commas and no decimal point or quote, a surplus cell in each row may be a number that was split.
        may_be = self.separator != "," or re.search(r'^\s*"|\d\.\d', self._sample)
        row_names = bool(by_r or (may_be and starts_with_row_names(sample)))
        return find_layout(sample, self.name, header_row, above=self.above, row_names=row_names)

    @cached_property
    def _shape(self) -> Shape:
        layout = self.layout
        if not layout.names:
            found = f"{self.name} has no column names. "
            raise InputError(found + "Give their line with " + named("header_row") + ".", "header_row")
        # Separators at the end of every row are part of its width, so that such a file stays on the fast path.
        width = max(layout.sample.width, max(layout.columns.values()) + 1)
        least, most = layout.columns[layout.names[-1]] + 1, min(layout.written, width)
        return Shape(self.separator, width, least, most, self.options.every_row)

    @cached_property
    def _head_rows(self) -> list[Row]:
        sample = self.layout.sample
        rows = sample.rows[self.layout.start :]
        if len(sample.rows) < self._sample_rows:
            rows = without_remarks(self.layout, rows)[0]
        # Mean, in a column of numbers, is no evidence on that column.
        if sample.numeric[:1] == [0]:
            rows = [row for row in rows if not (cell_at(row, 0)[:1].isalpha() and label_of(cell_at(row, 0)))]
        return [row for row in rows if "".join(row).strip(PADDING)][:HEAD_ROWS]

    def head(self, name: str) -> pl.Series:
        columns, index = self._head_columns, self.layout.columns[name]
        return pl.Series(name, columns[index] if index < len(columns) else (), pl.String)

    @cached_property
    def _head_columns(self) -> list[tuple[str, ...]]:
        return list(zip_longest(*(row for row in self._head_rows if len(row) >= self._shape.least), fillvalue=""))

    @property
    def rows(self) -> float:
        return self._size * (self._sample.count("\n") + 1) / len(self._sample)

    def parts(self, columns: Columns) -> Iterator[Part]:
        for block in self._blocks():
            yield Part(partial(self._read, block, columns), block.done)

    def _blocks(self) -> Iterator[Block]:
        """Whole records, with all but the cases made blank."""
        search = None if self._summaries or self.options.every_row else Search(self.layout, self.name)
        for block in self._records():
            if search and not self._summaries and search.is_suggested(block.data, self.separator, block.tail):
                self._summaries = self._find_summaries(search, block)
            found = self._summaries or Summaries({})
            if rows := found.rows.get(block.line):
                block = block._replace(
                    data=records.blanked(block.data, self.separator, rows), emptied=block.emptied + len(rows)
                )
            yield block if block.tail is None else block._replace(notes=self._text.notes + found.notes + block.notes)
        self._summaries = found

    def _find_summaries(self, search: Search, reached: Block) -> Summaries:
        last = deque(self._records(), 1)[0] if reached.tail is None else reached
        found = search.run(self._as_text, last.tail or ())
        if min(found.rows, default=reached.line) < reached.line:  # too late, since those rows are on their way
            raise InputError(f"{self.name} has rows of subtotals among its cases. Save it without them.")
        return found

    def _as_text(self, places: Sequence[int]) -> Iterator[tuple[int, pl.DataFrame]]:
        """A row for each record, however short or long."""
        header = self.separator.join(map(str, range(self._shape.width))).encode() + b"\n"
        read = partial(pl.read_csv, separator=self.separator, infer_schema=False, truncate_ragged_lines=True)
        for block in self._records():
            with self._reading(block.line):
                frame = read(header + block.data, columns=list(places))
            if frame.height < count(block.data, "\n"):
                self._refuse_stray_quotes(block)
            yield block.line, frame

    def _records(self) -> Iterator[Block]:
        """Whole records, from the first row below the header, with the notes at the end made blank."""
        start = self.layout.start
        with self._text.open() as lines:
            for _ in range(self.above + (self._parsed.line_ends[start - 1] if start else 0)):
                lines.take()
            held, line = None, lines.taken
            while data := lines.take(chunks.TEXT_BYTES):
                with self._reading(line):
                    data = records.whole_records(data, lines.take, self.separator)
                if held and lines.taken - line < TAIL_ROWS and len(data) < min(1 << 16, chunks.TEXT_BYTES):
                    data, line = held.data + data, held.line  # a footer stays in one piece
                elif held:
                    yield held
                held, line = Block(data, line, min(lines.size / self._size, 0.99)), lines.taken
        yield self._ending(held or Block(b"", line, 0.99))

    def _ending(self, block: Block) -> Block:
        if self.options.every_row:
            return block._replace(data=block.data.rstrip(b" \r\n"), tail=())
        tail = records.last_records(block.data, TAIL_ROWS)
        rows, remarks, notes = without_remarks(self.layout, [records.cells_of(each, self.separator) for each in tail])
        kept = [record if row else b"\n" for record, row in zip(tail, rows, strict=False)]
        data = block.data if kept == tail else block.data[: -sum(map(len, tail))] + b"".join(kept)
        return block._replace(data=data, notes=notes, emptied=sum(index < len(rows) for index in remarks), tail=rows)

    @contextmanager
    def _reading(self, lines_before: int) -> Iterator[None]:
        try:
            yield
        except BadLine as error:
            raise InputError(f"In {self.name}, line {lines_before + error.args[0] + 1} " + error.args[1]) from None
        except pl.exceptions.PolarsError as error:
            raise unreadable(self.name, "a table", error) from error

    def _refuse_stray_quotes(self, block: Block) -> None:
        sample = self.layout.sample

        def is_row(cells: list[str]) -> bool:
            if len(cells) != sample.width:
                return False
            given = [cell for at in sample.numeric if sort_of(cell := cell_at(cells, at)) in ("word", "figure")]
            return 2 * sum(bool(re.match(r"\W*\d", cell)) for cell in given) > len(given)

        with self._reading(block.line):
            records.refuse_stray_quotes(block.data, self.separator, is_row)

    def _read(self, block: Block, columns: Columns) -> Chunk:
        """Let Polars try the block as it stands. Only if that fails, or leaves a doubt, look at its records."""
        shape, data, blank = self._shape, block.data, 0
        places = {self.layout.columns[name]: rule for name, rule in columns.items()}
        plain = {at: rule for at, rule in places.items() if isinstance(rule, NumberRule) and rule.plain}
        wanted = sorted({*places, *range(min(shape.most, shape.width - 1), shape.width)})
        # A column with no gap in its first rows will write one as the others do, or else most often as R does.
        markers = sorted({rule.marker for rule in plain.values() if rule.marker})[:2] or (None, "NA")

        def parse(data: bytes) -> dict[int, pl.Series]:
            for marker in markers:
                with suppress(pl.exceptions.PolarsError):
                    cells = _parse(data, shape, wanted, plain, marker)
                    if not any(has_infinity(cells[at]) for at in plain):
                        return cells
            return _parse(data, shape, wanted, {})

        cells = None
        with suppress(pl.exceptions.PolarsError):
            cells = parse(data)
        if cells is None or not _is_sound(data, shape, cells):
            with self._reading(block.line):
                data, blank = records.mended(data, shape)
                cells = parse(data)
        rows = len(cells[wanted[0]])
        if b'"' in data and rows < count(data, "\n") + (not data.endswith(b"\n")):
            self._refuse_stray_quotes(block)
        found = {name: cells[self.layout.columns[name]] for name in columns}
        return Chunk(found, rows, max(blank - block.emptied, 0) if block.data else 0, block.notes)

    def place(self, row: int, column: str) -> str:
        left = row
        with suppress(InputError):
            self.check_unchanged()
            for block in self._blocks():
                found = records.Records(block.data, self.separator)
                lines = found.lines[:-1][~found.blank() | self.options.every_row]
                if left < len(lines):
                    return f"row {row + 1} (line {block.line + lines[left] + 1}) of {self.name}"
                left -= len(lines)
        return super().place(row, column)

    def quoting(self, marker: str) -> dict[str, set[str]]:
        """Whether the marker stands "quoted", "bare" or both in each column. Empty if it is nowhere in quotes."""
        in_quotes, edge = f'"{marker}"'.encode(), re.escape(self.separator.encode())
        with self._text.open() as lines:
            if not any(in_quotes in data for data in iter(partial(lines.take, chunks.TEXT_BYTES), b"")):
                return {}
        cell = re.compile(rb"(?<![^\n%s])%s(?![^\r\n%s])" % (edge, re.escape(in_quotes), edge))
        found: dict[str, set[str]] = defaultdict(set)
        for block in self._blocks():
            chunk = self._read(block._replace(data=cell.sub(b"\x1e", block.data)), dict.fromkeys(self.names))
            for name, cells in chunk.cells.items():
                found[name] |= {how for how, text in (("quoted", "\x1e"), ("bare", marker)) if (cells == text).any()}
        return {name: ways for name, ways in found.items() if ways}

    def leaves_unquoted(self, marker: str, words: Collection[str]) -> bool:
        edge = re.escape(self.separator)
        simple = [word for word in words if word.isalnum()][:20] or list(words)[:20]

        def unquoted(word: str) -> str:
            return rf"(?m)(?:^|{edge}){re.escape(word)}(?:{edge}|\r?$)"

        if not any(f'"{word}"' in self._sample for word in simple):
            return False
        if any(re.search(unquoted(word), self._sample) for word in simple):
            return False
        pattern = re.compile(unquoted(marker).encode())
        with self._text.open() as lines:
            return any(map(pattern.search, iter(partial(lines.take, chunks.TEXT_BYTES), b"")))


def _parse(
    data: bytes, shape: Shape, wanted: list[int], plain: dict[int, NumberRule], marker: str | None = None
) -> dict[int, pl.Series]:
    """The columns at these places, with the plain ones as numbers. `marker` is for those that have shown none."""
    marks = {rule.mark for rule in plain.values()}
    if "," in marks and ("." in marks or b"." in data):  # with decimal commas, Polars also takes 1.125 for a decimal
        plain = {at: rule for at, rule in plain.items() if rule.mark != ","}
    schema: dict[str, pl.DataType] = {str(at): pl.String() for at in range(shape.width)}
    schema |= {str(at): pl.Float64() if rule.mark else pl.Int64() for at, rule in plain.items()}
    markers = {str(at): rule.marker or _undeclared(marker, rule) for at, rule in plain.items()}
    guard = not data or data.startswith(b"x")  # Polars takes x^ for the start of compressed data
    frame = pl.read_csv(
        b"\n" + data if guard else data,
        skip_lines=int(guard),
        has_header=False,
        separator=shape.separator,
        schema=schema,
        columns=wanted if len(wanted) < shape.width else None,
        null_values={name: own for name, own in markers.items() if own} or None,
        decimal_comma=any(rule.mark == "," for rule in plain.values()),
        raise_if_empty=False,
    )
    return {at: cells.cast(pl.Float64) if at in plain else cells for at, cells in zip(wanted, frame, strict=True)}


def _undeclared(marker: str | None, rule: NumberRule) -> str | None:
    """One that was declared as a missing code must stay text, to be counted."""
    return marker if marker and marker.lower() not in map(str.lower, rule.request.codes) else None


def _is_blank(cells: pl.Series) -> pl.Series:
    return trimmed(cells).fill_null("") == "" if cells.dtype == pl.String else cells.is_null()


def _is_sound(data: bytes, shape: Shape, cells: dict[int, pl.Series]) -> bool:
    """Whether the parsed cells prove, cheaply, that no row is short, long or blank."""
    last = cells[shape.width - 1]
    none_short, none_long = not last.has_nulls(), len(cells) == shape.width
    # Given either, the count of separators gives the other, unless some could hide in quotes.
    countable = none_short or (none_long and b'"' not in data)
    if not (
        (none_short and none_long)
        or (countable and count(data, shape.separator) == len(last) * (shape.width - 1))
        or records.outline(data, shape.separator) == (shape.separator * (shape.width - 1) + "\n").encode() * len(last)
    ):
        return False
    if shape.most < shape.width and not all(_is_blank(cells[at]).all() for at in range(shape.most, shape.width)):
        return False
    if any(column.dtype != pl.String and not column.has_nulls() for column in cells.values()):
        return True
    blank = _is_blank(last)
    for column in cells.values():
        blank &= _is_blank(column)
        if not blank.any():
            return True
    return False
