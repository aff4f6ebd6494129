"""SPSS, Stata and SAS files, with their labels, missing codes and weight."""

import io
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import polars as pl
import pyreadstat

from betaweight import progress
from betaweight.data.cleaning.dates import DAY, as_numbers, from_days
from betaweight.data.cleaning.origin import HEAD_ROWS
from betaweight.data.execution import chunks
from betaweight.data.execution.chunks import Chunk, Columns, Part
from betaweight.data.execution.stored import Stored
from betaweight.data.formats.content import Content, failures_as, unreadable
from betaweight.data.formats.sav_layout import Dictionary
from betaweight.data.source import Convention, Note, ReadOptions, Variable
from betaweight.errors import InputError
from betaweight.wording.messages import setting

SPSS_EPOCH = 141_428  # days from 14 October 1582 to 1970
SPSS_DATES = "[AEJS]?DATE|QYR|MOYR|WKYR|YMDHMS"
_EPOCH_1960 = 3_653
_PROGRAMS = {"sav": "SPSS", "por": "SPSS", "dta": "Stata", "sas7bdat": "SAS", "xport": "SAS"}
# The display formats that mark a date, with its units in a day and the days from its epoch to 1970.
_DATE_FORMATS = {
    "SPSS": [(SPSS_DATES, DAY, SPSS_EPOCH)],
    "Stata": [(r"%-?t?d", 1, _EPOCH_1960), (r"%-?t[cC]", DAY * 1000, _EPOCH_1960)],
    "SAS": [
        (r"DATETIME|DATEAMPM|MDYAMPM|DTDATE|NLDATM|(IS|[EB])8601D[TNZ]", DAY, _EPOCH_1960),
        (r"DATE|DDMMYY|MMDDYY|YYMMDD|MONYY|YYMON|WEEKDAT|WORDDAT|NLDATE|JULIAN|(IS|[EB])8601DA", 1, _EPOCH_1960),
    ],
}
_CELLS_AT_ONCE = 12_000_000  # pyreadstat makes a Python object of each


class StatFile(Stored):
    streams = False
    remedy = "Save it as .sav, Parquet or CSV, which are read a part at a time."

    def __init__(self, content: Content, options: ReadOptions, kind: str) -> None:
        super().__init__(content.name, content.paths, options)
        self._kind, self._program = kind, _PROGRAMS[kind]
        self._data, self._size = content.whole(), content.size
        dictionary = self._checked_dictionary(content) if kind == "sav" else None
        self._meta = meta = self._read(metadataonly=True)[1]
        self.names = list(meta.column_names)
        if not all(self.names):
            raise self._unreadable(ValueError("a variable has no name"))
        self.variables: dict[str, Variable] = {name: self._describe(name) for name in self.names}
        timed = tuple(name for name in self.names if self._is_time(name))
        self.notes = [Note(f"Times are counted in seconds, as {self._program} stores them.", timed)] if timed else []
        with content.open() as stream:
            if self._is_cut(stream):
                raise self._cut_short()
        with content.open() as stream:
            self.weight = self._weight(stream, dictionary)

    def _checked_dictionary(self, content: Content) -> Dictionary:
        with content.open() as stream, failures_as(self._unreadable):
            dictionary = Dictionary(stream)
            dictionary.check_codes(self.options.encoding)
        return dictionary

    def _unreadable(self, error: BaseException) -> InputError:
        if isinstance(error, UnicodeError) or re.search("encoding|character set", str(error)):
            remedy = "Give the right one, as in " + setting(encoding="windows-1252") + "."
            return InputError(f"The text in {self.name} does not fit its encoding. " + remedy, "encoding")
        return unreadable(self.name, f"{self._program} data", error)

    def _read(self, **options: Any) -> tuple[dict[str, list[Any]], Any]:
        if self._kind in ("sav", "dta", "sas7bdat"):
            options["user_missing"] = True
        if self.options.encoding:
            options["encoding"] = self.options.encoding
        data = io.BytesIO(self._data) if isinstance(self._data, bytes) else self._data
        with failures_as(self._unreadable), warnings.catch_warnings(action="ignore"):
            read = getattr(pyreadstat, f"read_{self._kind}")
            columns, meta = read(data, output_format="dict", disable_datetime_conversion=True, **options)
            if options.get("metadataonly") and (catalog := self._catalog()):
                formats = pyreadstat.read_sas7bcat(catalog, output_format="dict")[1].value_labels
                used = meta.variable_to_label.items()
                meta.variable_value_labels = {name: formats[key] for name, key in used if key in formats}
        return columns, meta

    def _catalog(self) -> Path | None:
        """SAS keeps value labels in a file of their own."""
        if self._kind != "sas7bdat" or not isinstance(self._data, Path):
            return None
        catalogs = self._data.with_suffix(".sas7bcat"), self._data.with_name("formats.sas7bcat")
        return next(filter(Path.is_file, catalogs), None)

    def _cut_short(self) -> InputError:
        return InputError(f"{self.name} ends before its data do, so it was cut short. Save or copy it again.")

    def _is_cut(self, stream: IO[bytes]) -> bool:
        """pyreadstat reads what is left of a transport file, and of a Stata file that lost its labels."""
        start = stream.read(1 << 21) if self._kind in ("xport", "dta") else b""
        if start.startswith(b"<stata_dta>"):
            stream.seek(max(self._size - 64, 0))
            return b"</stata_dta>" not in stream.read()
        if self._kind != "xport":
            return False
        first = start.find(b"HEADER RECORD*******OBS") + 80
        stream.seek(self._size - (self._size - first) % sum(self._meta.variable_storage_width.values()))
        return self._size % 80 > 0 or bool(stream.read().strip(b" \0"))  # whole rows, padded to records of 80 bytes

    def _is_time(self, name: str) -> bool:
        return bool(re.match("[DM]?TIME|HHMM|TOD", self._meta.original_variable_types[name] or ""))

    def _is_text(self, name: str) -> bool:
        return bool(self._meta.readstat_variable_types[name] == "string")

    def _stored(self, name: str, numbers: pl.Series) -> pl.Series:
        """Numbers in the type that the file gives them."""
        display = self._meta.original_variable_types[name] or ""
        for pattern, per_day, epoch in _DATE_FORMATS[self._program]:
            if re.match(pattern, display):
                return from_days((numbers - float(epoch * per_day)) / float(per_day))
        return numbers.cast(pl.Float32) if self._meta.readstat_variable_types[name] == "float" else numbers

    def _describe(self, name: str) -> Variable:
        meta = self._meta
        codes = [(each["lo"], each["hi"]) for each in meta.missing_ranges.get(name, ())]
        labels = meta.variable_value_labels.get(name, {})
        if not self._is_text(name):
            labels = {key if isinstance(key, str) else float(key): label for key, label in labels.items()}
            labels = {key: label for key, label in labels.items() if not isinstance(key, str)}  # those are for .a to .z
            if (codes or labels) and self._stored(name, pl.Series([], dtype=pl.Float64)).dtype.is_temporal():
                codes, labels = [tuple(self._days(name, each) for each in pair) for pair in codes], {}
        spss, measure = self._program == "SPSS", meta.variable_measure.get(name)
        variable = Variable(
            name,
            label=meta.column_names_to_labels.get(name) or None,
            value_labels=labels,
            missing_values=tuple(low for low, high in codes if low == high),
            missing_ranges=tuple((low, high) for low, high in codes if low != high),
            nominal=measure == "nominal",
            format=meta.original_variable_types[name] if spss else None,
            measure=measure if spss and measure != "unknown" else None,
            width=meta.variable_display_width.get(name) or None if spss else None,
        )
        return replace(variable, convention=Convention(unit="s")) if self._is_time(name) else variable

    def _days(self, name: str, code: float) -> float:
        return code if abs(code) > 1e14 else float(as_numbers(self._stored(name, pl.Series([code])))[0])

    @property
    def rows(self) -> float:
        return float(self._meta.number_rows or self._size / len(self.names))

    def head(self, name: str) -> pl.Series:
        if not self._is_text(name):
            return self._stored(name, pl.Series([], dtype=pl.Float64))
        return pl.Series(name, self._read(usecols=[name], row_limit=HEAD_ROWS)[0][name], pl.String)

    def text_head(self) -> dict[str, pl.Series]:
        names = [name for name in self.names if self._is_text(name)]
        found = self._read(usecols=names, row_limit=HEAD_ROWS)[0] if names else {}
        return {name: pl.Series(name, cells, pl.String) for name, cells in found.items()}

    def parts(self, columns: Columns) -> Iterator[Part]:
        yield Part(lambda: self._chunk(list(columns)))

    def _chunk(self, names: Sequence[str]) -> Chunk:
        cells: dict[str, pl.Series] = {}
        step = max(int(_CELLS_AT_ONCE // max(self.rows, 1)), 1)
        for start in range(0, len(names), step):
            if self.rows > chunks.CHUNK_ROWS:
                progress.report(f"Reading {self.name}", start / len(names))
            found, meta = self._read(usecols=list(names[start : start + step]))
            for name in list(found):
                cells[name] = self._series(name, found.pop(name), meta.missing_user_values.get(name)).alias(name)
        return Chunk(cells, len(cells[names[0]]))

    def _series(self, name: str, cells: list[Any], tags: Sequence[str] | None) -> pl.Series:
        if self._is_text(name):
            return pl.Series(cells, dtype=pl.String)
        if tags:  # Stata's .a to .z, and SAS's .A to .Z
            self._declare_tags(name, {f".{tag}": cells.count(tag) for tag in tags})
            cells = [None if isinstance(cell, str) else cell for cell in cells]
        return self._stored(name, pl.Series(cells, dtype=pl.Float64))

    def _declare_tags(self, name: str, counts: Mapping[str, int]) -> None:
        codes, coded = tuple(sorted(counts)), sum(counts.values())
        self.variables[name] = replace(self.variables[name], missing_values=codes, coded_missing=coded)

    def _weight(self, stream: IO[bytes], dictionary: Dictionary | None) -> str | None:
        """pyreadstat does not say which variable is the weight."""
        if self._kind == "por":
            name = _portable_weight(stream.read(2048))
            return next((each for each in self.names if each.upper() == name), None)
        at = dictionary.weight_among_numbers() if dictionary else None
        return None if at is None else [name for name in self.names if not self._is_text(name)][at]


def _portable_weight(start: bytes) -> str | None:
    """After the signature come the date, the time and tagged fields, with lengths in base 30. Tag 6 is the weight."""
    text = "".join(line.ljust(80) for line in start.decode("latin-1").splitlines())
    at, tags = text.find("SPSSPORT") + 9, ["date", "time"]
    while field := re.compile(r"([0-9A-T]+)/").match(text, at + (not tags)):
        tag = tags.pop(0) if tags else text[at]
        at = field.end() + (0 if tag in ("4", "5") else int(field[1], 30))
        if tag in ("6", "7"):
            return text[field.end() : at].upper() if tag == "6" else None
    return None
