"""All of a source's rows and columns, chunk by chunk, as they stand in it. What is copied is not interpreted."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import field, replace
from functools import cached_property
from itertools import repeat

import polars as pl

from betaweight.data.cleaning.dates import from_days
from betaweight.data.cleaning.rules import Request, as_text
from betaweight.data.execution.stored import Stored
from betaweight.data.formats.grid import Grid
from betaweight.data.formats.workbook import Workbook
from betaweight.data.source import Dataset, Source, Variable
from betaweight.data.table import Table, frame_of
from betaweight.data.writing.contents import Contents, Style, aligned, is_text
from betaweight.data.writing.text_types import TextType, TypeSearch, as_moment, as_number, proves_mark
from betaweight.frozen import frozen


@frozen
class Reading:
    """How an analysis read the source, so that a copy with types gives the same results."""

    missing_codes: Mapping[str, Sequence[str]] = field(default_factory=dict)
    dataset: Dataset | None = None
    numbers: Collection[str] = ()  # the columns of the dataset that were used as numbers or dates


def stored_file(source: Source) -> Stored | None:
    """The file to copy from. A table that was read from text has parsed its numbers, so its file is read again."""
    if isinstance(source, Table):
        file = source.origin
        return file if isinstance(file, Stored) and not file.typed and all(p.is_file() for p in file.paths) else None
    assert isinstance(source, Stored)
    return source if not source.typed or source.should_stream(len(source.all_columns)) else None


class SourceCopy:
    def __init__(self, source: Source, reading: Reading) -> None:
        self._source, self._reading, self._file = source, reading, stored_file(source)
        if file := self._file:
            names = list(file.layout.columns) if isinstance(file, Grid) else file.all_columns
            self._dtypes = {name: file.head(name).dtype for name in names}
            self._variables = {name: file.variable(name) for name in names}
        else:
            table = source.read()
            self._dtypes = dict(table.cells.schema)
            self._variables = {name: table.variables.get(name) or Variable(name) for name in self._dtypes}
        self._untyped = self._file is not None and not self._file.typed
        self._workbook = self._file is not None and self._untyped and self._file.separator is None

    def contents(self, *, typed: bool, declares_codes: bool) -> Contents:
        """For a format that tells numbers from text or not, and can declare missing codes or not."""
        variables, names = dict(self._variables), list(self._dtypes)
        if self._untyped and (typed or self._workbook):
            types = self._text_types([name for name in names if name not in self._numbers])
            variables |= {name: replace(variables[name], format=each.format) for name, each in types.items()}
            frames, style = self._typed_frames(types), Style()
            numeric = {*types, *self._numbers}
        else:
            frames, style, numeric = self._cells(names), Style(decimal=self._mark), set()
        if declares_codes:
            text = [name for name in names if is_text(self._dtypes[name]) and name not in numeric]
            variables |= self._with_codes(variables, text)
        source = self._source
        unnamed = frozenset(name for name in set(names) - set(source.names) if name.startswith("column "))
        return Contents(frames, variables, source.weight, style, unnamed, source.paths[0] if source.paths else None)

    def _cells(self, names: Sequence[str]) -> Iterator[pl.DataFrame]:
        """One pass over these columns as stored, each in one type."""
        if self._file is None:
            yield frame_of([self._source.read().cells.get_column(name) for name in names])
            return
        if isinstance(self._file, Workbook):
            yield frame_of([self._file.copied(name) for name in names])
            return
        for chunk in self._file.scan(dict.fromkeys(names)):
            yield frame_of([_cast(chunk.cells[name], self._dtypes[name]).alias(name) for name in names])

    def _beside_analysed(self, names: Sequence[str]) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
        """The cells, with the values that the analysis took from those rows."""
        if dataset := self._reading.dataset:
            return aligned(self._cells(names), dataset.chunks())
        return zip(self._cells(names), repeat(pl.DataFrame()))

    @cached_property
    def _numbers(self) -> dict[str, Variable]:
        """The columns of text that the analysis read as numbers or dates. A copy with types has what it read."""
        read = self._reading.dataset.variables if self._reading.dataset else {}
        used = (name for name in self._reading.numbers if self._dtypes.get(name) == pl.String)
        return {name: read[name] for name in used if read[name].kind in ("number", "date")}

    @cached_property
    def _mark(self) -> str:
        """The decimal mark of a text file. Outside the model, 1,2 may be two answers, but for semicolons."""
        if self._file is None or not self._untyped or self._workbook:
            return "."
        if self._file.options.decimal:
            return self._file.options.decimal
        heads = {name: head.alias("cell") for name, head in self._file.text_head().items()}
        others = heads if self._file.separator == ";" else ()
        for mark, names in ((".", self._numbers), (",", self._numbers), (",", others)):
            if any(proves_mark(heads[name], mark) for name in names if name in heads):
                return mark
        return "."

    def _text_types(self, names: Sequence[str]) -> dict[str, TextType]:
        text = [name for name in names if self._dtypes[name] == pl.String]
        searches = {name: TypeSearch(self._mark, workbook=self._workbook) for name in text}
        for frame in self._cells(text) if text else ():
            for cells in frame.get_columns():
                searches[cells.name].see(cells)
        return {name: search.found for name, search in searches.items() if search.found}

    def _typed_frames(self, types: Mapping[str, TextType]) -> Iterator[pl.DataFrame]:
        restorers = {name: self._restorer(name) for name in self._numbers}

        def typed(cells: pl.Series, analysed: pl.DataFrame) -> pl.Series:
            name, cells = cells.name, cells.alias("cell")
            if name in restorers:
                cells = restorers[name](analysed.get_column(name).alias("cell"), cells)
            return (types[name].convert(cells) if name in types else cells).alias(name)

        for frame, analysed in self._beside_analysed(list(self._dtypes)):
            yield frame_of([typed(cells, analysed) for cells in frame.get_columns()])

    def _restorer(self, name: str) -> Callable[[pl.Series, pl.Series], pl.Series]:
        """From the analysed values and the cells to a column to save. A code such as 999 is put back."""
        coded = name in self._reading.missing_codes
        if self._numbers[name].kind == "number":
            return lambda values, cells: values.fill_null(as_number(cells, self._mark)) if coded else values
        assert self._reading.dataset
        days = (chunk.get_column(name).alias("cell") for chunk in self._reading.dataset.chunks())
        dtype = pl.Datetime("us") if sum((each % 1 > 0).sum() for each in days) else pl.Date()
        return lambda values, cells: from_days(values).cast(dtype).fill_null(as_moment(cells).cast(dtype))

    def _with_codes(self, variables: Mapping[str, Variable], text: Collection[str]) -> dict[str, Variable]:
        """The variables in which the analysis took values for missing that the source does not declare."""
        codes: dict[str, list[float | str]] = {}
        spans: dict[str, list[tuple[float, float]]] = {}
        for name, typed in self._reading.missing_codes.items():
            if name in text:
                codes[name] = []
            elif name in variables:
                plain = replace(variables[name], missing_values=(), missing_ranges=())
                ranges = Request(plain, self._dtypes[name], codes=tuple(typed)).ranges
                codes[name] = [low for low, high in ranges if low == high]
                spans[name] = [(low, high) for low, high in ranges if low < high]
        for name, spelling in self._missing_words(text):
            codes.setdefault(name, []).append(spelling)
        return {
            name: replace(
                variables[name],
                missing_values=tuple(dict.fromkeys((*variables[name].missing_values, *more))),
                missing_ranges=(*variables[name].missing_ranges, *spans.get(name, ())),
            )
            for name, more in codes.items()
        }

    def _missing_words(self, text: Collection[str]) -> Iterator[tuple[str, str]]:
        """Each spelling that stood for missing in a column of text: a code in any case, or a marker such as NA."""
        codes, dataset = self._reading.missing_codes, self._reading.dataset
        names = [name for name in text if name in codes or (dataset and name in dataset.variables)]
        for frame, analysed in self._beside_analysed(names) if names else ():
            for name in names:
                cells = frame.get_column(name).alias("cell").cast(pl.String)
                request = Request(self._variables[name], pl.String(), codes=tuple(codes.get(name, ())))
                values = analysed.get_column(name) if name in analysed.columns else request.without_codes(cells)[0]
                words = cells.filter(values.is_null()).drop_nulls().unique(maintain_order=True)
                yield from ((name, word) for word in words if word.strip())


def _cast(cells: pl.Series, dtype: pl.DataType) -> pl.Series:
    """The files of a pattern may store a column in different types."""
    cells = cells.alias("cell")
    return cells if cells.dtype == dtype else as_text(cells) if dtype == pl.String else cells.cast(dtype)
