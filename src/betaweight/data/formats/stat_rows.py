"""The rows of .sav, .dta and .sas7bdat files, streamed by polars-readstat.

That library rounds dates, drops times of 24 hours or more, and takes no encoding. So dates, times and text that is not
ASCII are read whole by pyreadstat, which also gives the dictionary.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import polars as pl
from polars_readstat import scan_readstat

from betaweight.data.execution import chunks
from betaweight.data.execution.chunks import Chunk, Columns, Part
from betaweight.data.execution.stored import Stored
from betaweight.data.formats.content import failures_as
from betaweight.data.formats.statfiles import StatFile


class StreamedStatFile(StatFile):
    streams, remedy = True, Stored.remedy

    def _scan(self, **options: Any) -> pl.LazyFrame:
        """The library goes by a file's suffix, so one with another is given as bytes."""
        data = self._data
        if isinstance(data, Path) and data.suffix.lower().replace("zsav", "sav") == f".{self._kind}":
            return scan_readstat(data.absolute(), **options)
        data = data.read_bytes() if isinstance(data, Path) else data
        return scan_readstat(f"data.{self._kind}", data=data, **options)

    @cached_property
    def _own_names(self) -> dict[str, str]:
        """The library's name for each column that it leaves as it is."""
        with failures_as(self._unreadable):
            schema = self._scan().collect_schema()
        pairs = zip(self.names, schema.items(), strict=True) if len(schema) == len(self.names) else ()
        return {name: own for name, (own, dtype) in pairs if not dtype.is_temporal()}

    @cached_property
    def _whole(self) -> dict[str, pl.Series]:
        return {}

    def _from_whole(self, names: Sequence[str], start: int, rows: int) -> dict[str, pl.Series]:
        if unread := [name for name in names if name not in self._whole]:
            self._whole.update(self._chunk(unread).cells)
        return {name: self._whole[name].slice(start, rows) for name in names}

    def parts(self, columns: Columns) -> Iterator[Part]:
        start, tags = 0, defaultdict[str, Counter[str]](Counter)
        for frame in self._frames([name for name in columns if name in self._own_names], len(columns)):
            cells = {name: self._restored(name, frame, tags) for name in columns if name in self._own_names}
            cells = {name: each for name, each in cells.items() if _is_plain(each)}
            cells |= self._from_whole([name for name in columns if name not in cells], start, frame.height)
            start += frame.height
            chunk = partial(Chunk, {name: cells[name] for name in columns}, frame.height)
            yield Part(chunk, min(start / self.rows, 1), frame.height)
        if not start:
            yield from super().parts(columns)
        elif start < (self._meta.number_rows or 0):
            raise self._cut_short()
        for name, counts in tags.items():
            self._declare_tags(name, counts)

    def _frames(self, names: Sequence[str], width: int) -> Iterator[pl.DataFrame]:
        if not names:
            return
        if self._program == "SPSS":
            coded = [name for name in names if name in self._meta.missing_ranges]
        else:  # any number may be a lettered code, and to count those would triple the size of a stream
            coded = [] if self.should_stream(width) else [name for name in names if not self._is_text(name)]
        own, coded = ([self._own_names[name] for name in each] for each in (names, coded))
        codes = {"columns": coded, "mode": "struct", "use_value_labels": False} if coded else None
        size = chunks.rows_per_chunk(2 * width)  # the library reads a few ahead
        with failures_as(self._unreadable):
            query = self._scan(preserve_order=True, batch_size=size, informative_nulls=codes)
            yield from query.select(pl.selectors.by_name(own)).collect_batches(chunk_size=size)

    def _restored(self, name: str, frame: pl.DataFrame, tags: Mapping[str, Counter[str]]) -> pl.Series:
        """With SPSS's missing codes back in their cells. Stata's and SAS's, which are letters, are only counted."""
        cells = frame.get_column(self._own_names[name])
        if cells.dtype == pl.Struct:
            cells, codes = cells.struct.unnest()
            if self._program == "SPSS":
                cells = cells.fill_null(codes.cast(cells.dtype))
            elif codes.count():
                tags[name].update(dict(codes.drop_nulls().alias("code").value_counts().rows()))
        return (cells if self._is_text(name) else self._stored(name, cells.cast(pl.Float64))).alias(name)


def _is_plain(cells: pl.Series) -> bool:
    return cells.dtype != pl.String or (cells.str.len_bytes() == cells.str.len_chars()).all()
