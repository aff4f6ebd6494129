"""Parquet and Arrow files, and Polars LazyFrames."""

import base64
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import polars as pl

from betaweight.data.cleaning.origin import HEAD_ROWS
from betaweight.data.execution import chunks
from betaweight.data.execution.chunks import Chunk, Columns, Part, chunk_of
from betaweight.data.execution.stored import Stored
from betaweight.data.formats.content import Content, failures_as, unreadable
from betaweight.data.formats.frames import FOREIGN_TYPES, declared_order, from_arrow, from_polars
from betaweight.data.layout.header import name_columns
from betaweight.data.source import ReadOptions, Variable
from betaweight.data.table import Table
from betaweight.errors import InputError

METADATA_KEY = "betaweight"  # where a Parquet file keeps labels and missing codes
_LEAST_WINDOW = 1 << 17  # rows; with many columns, a smaller one would decode each row group several times over
_KEPT = ("label", "missing_values", "missing_ranges", "nominal", "format", "measure", "width")


def _refusal(name: str, what: str | None, error: BaseException) -> InputError:
    detail = str(error).partition("\n")[0]
    return unreadable(name, what, error) if what else InputError(f"The LazyFrame cannot be collected: {detail}")


def _reading(name: str, what: str | None) -> AbstractContextManager[None]:
    return failures_as(partial(_refusal, name, what))


def _collect(query: pl.LazyFrame, names: Sequence[str], source: str, what: str | None) -> Chunk:
    with _reading(source, what):
        return chunk_of(query.collect(), names)


class Lazy(Stored):
    """A query, which gives its rows only in order from the start."""

    _what: str | None = None

    def __init__(self, query: pl.LazyFrame, options: ReadOptions, name: str = "the data", paths: Sequence[Path] = ()):
        super().__init__(name, paths, options)
        self._query = query
        with _reading(name, self._what):
            schema = query.collect_schema()
        keys, self.names, self.variables = name_columns(schema.names(), name)
        self._places = {key: index for index, key in enumerate(keys)}
        self._dtypes = dict(zip(keys, schema.dtypes(), strict=True))
        self.unnamed = sorted(set(keys).difference(self.names), key=self._places.__getitem__)

    @cached_property
    def repeatable(self) -> bool:  # type: ignore[override]
        """Grouping, joining and dropping duplicates give their rows in any order, unless told otherwise."""
        return bool(self._what) or not re.search(
            "AGGREGATE|JOIN|UNIQUE|shuffle|sample", self._query.explain(optimized=False)
        )

    def _select(self, names: Sequence[str]) -> pl.LazyFrame:
        return self._query.select(pl.nth(self._places[name]).alias(str(at)) for at, name in enumerate(names))

    def _count(self, query: pl.LazyFrame) -> int:
        return int(_collect(query.select(pl.len()), ["rows"], self.name, self._what).cells["rows"][0])

    @cached_property
    def rows(self) -> int:
        return self._count(self._query)

    def should_stream(self, columns: int) -> bool:
        most = chunks.HOLD_BYTES // (8 * columns)
        return (self.rows if self._what else self._count(self._query.head(most + 1))) > most

    def head(self, name: str) -> pl.Series:
        return self._text_head[name] if self._dtypes[name] == pl.String else pl.Series([], dtype=self._dtypes[name])

    @cached_property
    def _text_head(self) -> Mapping[str, pl.Series]:
        names = [name for name, dtype in self._dtypes.items() if dtype == pl.String]
        return _collect(self._select(names).head(HEAD_ROWS), names, self.name, self._what).cells

    def parts(self, columns: Columns) -> Iterator[Part]:
        return self._batches(self._select(list(columns)), list(columns))

    def _batches(self, query: pl.LazyFrame, names: Sequence[str]) -> Iterator[Part]:
        empty = True
        with _reading(self.name, self._what):
            for frame in query.collect_batches(chunk_size=chunks.rows_per_chunk(len(names))):
                empty = False
                yield Part(partial(chunk_of, frame, names), None, frame.height)
        if empty:
            yield Part(partial(_collect, query.clear(), names, self.name, self._what), None, 0)


def open_lazy(query: pl.LazyFrame, options: ReadOptions) -> Table | Lazy:
    source = Lazy(query, options)
    if source.repeatable or source.should_stream(max(len(source.names), 1)):
        return source
    with _reading(source.name, None):
        return from_polars(query.collect(), options)  # fix the order of the rows, once and for all columns


class Columnar(Lazy):
    """A file, whose rows can be read from anywhere."""

    def __init__(self, content: Content, options: ReadOptions, kind: str, *, hive: bool = False) -> None:
        self._what = "Parquet" if kind == "parquet" else "an Arrow file"
        data = content.whole()
        with _reading(content.name, self._what):
            stored = pl.read_parquet_metadata(data) if kind == "parquet" else {}
            query = _scan_parquet(data, stored, hive) if kind == "parquet" else _scan_arrow(data, content.start, hive)
        super().__init__(query, options, content.name, content.paths)
        if kept := stored.get(METADATA_KEY):
            self._restore(kept)

    def _restore(self, kept: str) -> None:
        with _reading(self.name, "Parquet with labels"):
            stored = json.loads(kept)
            variables = {name: _variable(name, stored["variables"][name]) for name in stored["variables"]}
        self.variables = {**variables, **self.variables}
        self.weight = stored.get("weight") if stored.get("weight") in self.names else None

    def parts(self, columns: Columns) -> Iterator[Part]:
        """Polars reads ahead of a slow reader without much limit, so it is shown one window of rows at a time.

        A window costs the row groups that it touches. Their size is most often a power of two, so its size is too.
        """
        names = list(columns)
        query, rows, chunk = self._select(names), self.rows, chunks.rows_per_chunk(len(names))
        streaming = self.should_stream(len(names)) or self.options.scheduler
        window = min(max(1 << (4 * chunk).bit_length(), _LEAST_WINDOW), 64 * chunk) if streaming else max(rows, 1)
        for start in range(0, max(rows, 1), window):
            count = min(window, rows - start)
            if count <= chunk or self.options.scheduler or not streaming:
                read = partial(_collect, query.slice(start, count), names, self.name, self._what)
                yield Part(read, (start + count) / max(rows, 1), count)
                continue
            done = start
            for part in self._batches(query.slice(start, count), names):
                done += part.rows or 0
                yield part._replace(done=done / rows)


def _scan_parquet(data: Path | bytes, stored: Mapping[str, str], hive: bool) -> pl.LazyFrame:
    """Polars panics at a type that it lacks, and prints that, so the usual one, a zone like +05:30, is looked for."""
    query = pl.scan_parquet(data, glob=False, hive_partitioning=hive)
    if not re.search(rb"\x06\0\0\0[+-]\d\d:\d\d\0", base64.b64decode(stored.get("ARROW:schema", ""))):
        with suppress(pl.exceptions.PanicException):
            query.collect_schema()
            return query
    from pyarrow import BufferReader, parquet

    table = parquet.read_table(BufferReader(data) if isinstance(data, bytes) else data)
    return from_arrow(table, ReadOptions()).cells.lazy()


def _scan_arrow(data: Path | bytes, start: bytes, hive: bool) -> pl.LazyFrame:
    import pyarrow as pa

    in_stream = start.startswith(b"\xff\xff\xff\xff")
    orders = []
    # Once pandas is loaded, pyarrow fails with a TypeError on the bands of pandas.cut.
    with suppress(TypeError), pa.BufferReader(data) if isinstance(data, bytes) else pa.OSFile(str(data)) as file:
        reader = pa.ipc.open_stream(file) if in_stream else pa.ipc.open_file(file)
        if in_stream or any(FOREIGN_TYPES.search(str(kind)) for kind in reader.schema.types):
            return from_arrow(reader.read_all(), ReadOptions()).cells.lazy()
        coded = reader.num_record_batches and any(map(pa.types.is_dictionary, reader.schema.types))
        arrays = reader.get_batch(0).columns if coded else []  # every batch has the same dictionaries
        orders = [declared_order(array, from_pandas=bool(reader.schema.pandas_metadata)) for array in arrays]
    query = pl.scan_ipc(data, glob=False, hive_partitioning=hive)
    return query.with_columns(pl.nth(at).cast(pl.String).cast(order) for at, order in enumerate(orders) if order)


def metadata(variables: Mapping[str, Variable], weight: str | None) -> dict[str, str]:
    """What `Columnar` restores. JSON's keys are text, so value labels are kept as pairs."""
    kept = {
        name: {key: getattr(variable, key) for key in _KEPT} | {"value_labels": list(variable.value_labels.items())}
        for name, variable in variables.items()
        if variable.value_labels or any(getattr(variable, key) for key in _KEPT)
    }
    return {METADATA_KEY: json.dumps({"format": 1, "variables": kept, "weight": weight})}


def _variable(name: str, kept: Mapping[str, Any]) -> Variable:
    return Variable(
        name,
        label=kept["label"],
        value_labels=dict(kept["value_labels"]),
        missing_values=tuple(kept["missing_values"]),
        missing_ranges=tuple((low, high) for low, high in kept["missing_ranges"]),
        **{key: kept[key] for key in _KEPT[3:] if key in kept},
    )
