"""Choosing the reader for a file or frame. Each reader is imported when it is needed."""

import glob
import os
import re
import sys
from collections.abc import Collection, Mapping
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import polars as pl

from betaweight.data.execution.stored import Stored
from betaweight.data.formats import frames
from betaweight.data.formats.content import Content
from betaweight.data.source import ReadOptions
from betaweight.data.table import Table
from betaweight.errors import InputError
from betaweight.wording.messages import named, setting
from betaweight.wording.words import listing

_DEFAULTS = ReadOptions()
_STARTS = {
    b"PAR1": "parquet", b"ARROW1": "arrow", b"\xff\xff\xff\xff": "arrow", b"$FL2": "sav", b"$FL3": "sav",
    b"<stata_dta>": "dta", b"PK\x03\x04": "workbook", b"\xd0\xcf\x11\xe0": "workbook",
    b"\0" * 12 + b"\xc2\xea\x81\x60": "sas7bdat", b"HEADER RECORD*******LIB": "xport",
}  # fmt: skip
_SUFFIXES = {
    ".parquet": "parquet", ".pq": "parquet", ".arrow": "arrow", ".feather": "arrow", ".ipc": "arrow", ".sav": "sav",
    ".zsav": "sav", ".por": "por", ".dta": "dta", ".sas7bdat": "sas7bdat", ".xpt": "xport", ".xlsx": "workbook",
    ".xlsm": "workbook", ".xlsb": "workbook", ".ods": "workbook",
}  # fmt: skip
_FOREIGN = {
    ".rds", ".rdata", ".rda", ".omv", ".jasp", ".spv", ".mat", ".pkl", ".json", ".jsonl", ".numbers", ".docx",
    ".doc", ".pdf", ".html", ".xml", ".zst", ".7z",
}  # fmt: skip
# What each kind is called, and its options besides decimal and date_order, which apply wherever there is text.
_KINDS = {
    "text": ("a text file", {"header_row", "separator", "encoding"}),
    "workbook": ("a workbook", {"sheet", "header_row"}),
    "parquet": ("a Parquet file", {"scheduler"}),
    "arrow": ("an Arrow file", set()),
    "sav": ("an SPSS file", {"encoding"}),
    "por": ("an SPSS portable file", set()),
    "dta": ("a Stata file", {"encoding"}),
    "sas7bdat": ("a SAS file", {"encoding"}),
    "xport": ("a SAS file", {"encoding"}),
    "frame": ("a table in memory", set()),
    "dask": ("a Dask DataFrame", {"scheduler"}),
}


def open_source(data: Any, options: ReadOptions = _DEFAULTS, *, strict: bool = True) -> Table | Stored:
    """Open a path, a pattern, "-" for standard input, or a table of Polars, pandas, Arrow, Dask or arrays.

    An option that does not apply to the data is refused or, if not `strict`, dropped.
    """
    if isinstance(data, Table | Stored):
        return data if options == _DEFAULTS else _with_options(data, options, strict)
    if isinstance(data, str | os.PathLike):
        source: Table | Stored = _open_path(os.fspath(data), options, strict)
    else:
        source = _open_frame(data, options, strict)
    if strict and (options.decimal or options.date_order):
        origin = source.origin if isinstance(source, Table) else source
        if origin.typed and not origin.text_head():
            option = "decimal" if options.decimal else "date_order"
            raise InputError(
                "The option " + named(option) + f" is for text, and {source.name} has none. Drop it.", option
            )
    return source


def _given(options: ReadOptions) -> dict[str, Any]:
    return {name: value for name, value in vars(options).items() if value is not getattr(_DEFAULTS, name)}


def _with_options(source: Table | Stored, options: ReadOptions, strict: bool) -> Table | Stored:
    """A source that was opened with other options is opened again, since no option is ignored."""
    origin = source.origin if isinstance(source, Table) else source
    merged = replace(source.options, **_given(options))
    if merged == source.options:
        return source
    if isinstance(origin, Stored) and len(origin.paths) == 1:
        origin.check_unchanged()
        return open_source(origin.paths[0], merged, strict=strict)
    merged = _applied(merged, "frame", source.name, strict)
    table = source.read()
    parts = table.frame, table.variables, table.name, table.weight, (), table.paths
    return Table(*parts, as_codes=table.as_codes, options=merged)


def _applied(options: ReadOptions, kind: str, name: str, strict: bool) -> ReadOptions:
    """The options that apply to this kind of data, checked."""
    if options == _DEFAULTS:
        return options
    called, allowed = _KINDS[kind]
    for option in _given(options):
        if option in (*allowed, "decimal", "date_order", "every_row"):
            continue
        if strict:
            remedy = "Drop it, or save the data as Parquet." if option == "scheduler" else "Drop it."
            raise InputError(
                "The option " + named(option) + f" does not apply to {name}, which is {called}. {remedy}", option
            )
        options = replace(options, **{option: getattr(_DEFAULTS, option)})
    if options.header_row is not None and options.header_row < 0:
        instead = "If there are no column names, use " + setting(header_row=0) + "."
        raise InputError("Lines are counted from 1. " + instead, "header_row")
    if options.scheduler:
        _need_dask()
    return options


def _need_dask() -> None:
    if not find_spec("distributed"):
        raise InputError("A cluster needs Dask. Install it with: pip install 'betaweight[cluster]'", "scheduler")


def _open_frame(data: Any, options: ReadOptions, strict: bool) -> Table | Stored:
    libraries = () if isinstance(data, pl.DataFrame) else {kind.__module__.split(".")[0] for kind in type(data).__mro__}
    is_table = bool(libraries) and hasattr(type(data), "columns")
    options = _applied(options, "dask" if "dask" in libraries else "frame", frames.NAME, strict)
    if isinstance(data, pl.DataFrame):
        return frames.from_polars(data, options)
    if isinstance(data, pl.LazyFrame):
        from betaweight.data.formats.columnar import open_lazy

        return open_lazy(data, options)
    if "pandas" in libraries and is_table:
        return frames.PandasFrame(data, options)
    if "dask" in libraries and is_table and data.ndim == 2:
        _need_dask()
        from betaweight.data.formats.dask_frames import DaskFrame

        return DaskFrame(data, options)
    if isinstance(data, list) and data and all(isinstance(row, Mapping) for row in data):
        data = {name: [row.get(name) for row in data] for name in dict.fromkeys(name for row in data for name in row)}
    if isinstance(data, Mapping):
        return frames.from_mapping(data, options)
    if "numpy" in libraries and getattr(data.dtype, "names", None):
        return frames.from_mapping({name: data[name] for name in data.dtype.names}, options)
    if hasattr(data, "__arrow_c_stream__") and not hasattr(data, "dtype"):
        return frames.from_arrow(data, options)
    raise InputError(
        f"The data are of type {type(data).__name__}. Give a file's path, a Polars, pandas, Arrow or Dask table, or a "
        "dict with a list or array for each column."
    )


def _open_path(text: str, options: ReadOptions, strict: bool) -> Stored:
    if text == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise InputError("'-' stands for data piped to standard input, and there are none. Name a file.")
        return _open_file(Content("standard input", sys.stdin.buffer.read()), options, strict)
    if re.match("[a-z][a-z0-9]+://", text):
        raise InputError(f"{text} is an address, and only files on this computer are read. Download it first.")
    try:
        path = Path(text).expanduser().absolute()
        if text and path.exists() and not path.is_dir():
            return _open_file(Content(path.name, path if path.is_file() else path.read_bytes()), options, strict)
        found = _matches(text, path)
    except (OSError, RuntimeError) as error:
        raise InputError(f"Cannot open {text[:200]}: {getattr(error, 'strerror', error)}. Check its name.") from error
    root = Path(os.path.commonpath([each.parent for each in found]))
    if path.is_dir():
        root = path
    names = [each.relative_to(root).as_posix() for each in found]
    hive = all(re.search("=.*/", name) for name in names)  # folders such as year=2024 are columns
    files = [
        _open_file(Content(name, each), options, strict, hive=hive, one_of_many=index > 0)
        for index, (name, each) in enumerate(zip(names, found, strict=True))
    ]
    if len({type(file) for file in files}) > 1:
        raise InputError(f"{text} matches files of several kinds: {listing(names)}. Narrow the pattern to one.")
    from betaweight.data.formats.joined import Joined

    return files[0] if len(files) == 1 else Joined(text, files, files[0].options)


def _matches(text: str, path: Path) -> list[Path]:
    """The files of a pattern, or of a folder of Parquet files, with part2 before part10."""
    if text and path.is_dir():
        found = list(path.rglob("*.parquet"))
        if not found:
            raise InputError(f"{text} is a folder. Name a file in it, or a pattern such as '{Path(text) / '*.csv'}'.")
    else:
        # A folder that exists is no pattern, whatever brackets its name has.
        folder = next(parent for parent in path.parents if parent.is_dir()) if text else path
        names = glob.glob(str(path.relative_to(folder)), root_dir=folder, recursive=True)  # noqa: PTH207
        found = [folder / name for name in names if (folder / name).is_file() and not Path(name).name.startswith("~$")]
    if not found:
        raise _no_such_file(text, path)
    return sorted(
        found, key=lambda each: [int(bit) if bit.isdecimal() else bit for bit in re.split(r"(\d+)", str(each))]
    )


def _no_such_file(text: str, path: Path) -> InputError:
    from difflib import get_close_matches

    if re.search(r"[*?]", text):
        return InputError(f"No file matches {text}. Check the pattern and the folder.")
    if re.search(r"\S\s*~\s", text):
        return InputError(f"There is no file {text}. If that is the formula, put the data first.")
    beside: Collection[str] = [each.name for each in path.parent.iterdir()] if path.parent.is_dir() else ()
    whole = sorted(name for name in beside if Path(name).stem == path.name)  # Windows and macOS hide extensions
    close = whole or get_close_matches(path.name, beside, 2, 0.75)
    hint = f"Did you mean {listing(close, 'or')}?" if close else f"Check its name, and that it is in {path.parent}."
    return InputError(f"There is no file {text}. {hint}")


def _kind(content: Content) -> str:
    """A file's first bytes are better evidence than its extension: many an .xls is text."""
    start = content.start
    if not start:
        raise InputError(f"{content.name} is empty. Check that it was saved whole.")
    if start[8:17] == b"ENCRYPTED":
        raise InputError(f"{content.name} is protected by a password. Save a copy without one.")
    kind = next((kind for magic, kind in _STARTS.items() if start.startswith(magic)), _SUFFIXES.get(content.suffix))
    wide = start.startswith((b"\xff\xfe", b"\xfe\xff")) or start[:8].count(0) in (4, 6)
    binary = not wide and len(re.findall(rb"[\x01-\x08\x0e-\x19]", start)) > len(start) / 50
    markup = re.match(rb"(?i)\W*(<\?xml|<!doctype|<html|<table|%PDF)", start)
    if content.suffix in (".sps", ".toml"):
        raise InputError(f"{content.name} holds an analysis, not data. Use `betaweight run`, or `bw.run` in Python.")
    if content.suffix in _FOREIGN or (kind is None and (binary or markup)):
        raise InputError(
            f"{content.name} is not in a format that betaweight reads. Open it in the program that made it, and save "
            "the data as CSV, Excel, SPSS, Stata, SAS or Parquet."
        )
    return kind or ("por" if b"SPSSPORT" in start else "text")


def _open_file(
    content: Content, options: ReadOptions, strict: bool, *, hive: bool = False, one_of_many: bool = False
) -> Stored:
    kind = _kind(content)
    options = _applied(options, kind, content.name, strict)
    if kind == "text":
        from betaweight.data.formats.delimited import Delimited

        return Delimited(content, options, one_of_many=one_of_many)
    if kind == "workbook":
        from betaweight.data.formats.workbook import Workbook

        return Workbook(content, options)
    if kind in ("parquet", "arrow"):
        from betaweight.data.formats.columnar import Columnar

        return Columnar(content, options, kind, hive=hive)
    if kind in ("sav", "dta", "sas7bdat"):
        from betaweight.data.formats.stat_rows import StreamedStatFile

        return StreamedStatFile(content, options, kind)
    from betaweight.data.formats.statfiles import StatFile

    return StatFile(content, options, kind)
