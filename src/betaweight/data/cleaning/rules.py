"""Rules that turn a column's cells into clean values. They pickle, and treat each chunk alike.

Polars reads a name such as `^a$` as a pattern, even in a Series method, so cells are handled under a plain name.
"""

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import field
from datetime import UTC, datetime
from functools import cached_property, reduce
from operator import or_

import polars as pl

from betaweight.data.cleaning import dates, numerals
from betaweight.data.cleaning.typed_codes import ranges_of
from betaweight.data.source import Convention, Note, Role, Variable
from betaweight.frozen import frozen

_WIDE_TYPES = (pl.Int64, pl.UInt64, pl.Int128, pl.Decimal)  # with more digits than a float
_CELL = pl.col("cell")


class Surprise(Exception):
    """The column named holds a cell that its rule, made from the first rows, does not cover."""


@frozen
class Request:
    """A stored column, and how it is wanted."""

    variable: Variable
    dtype: pl.DataType
    role: Role = "model"
    codes: tuple[str, ...] = ()  # the missing codes that the user gave
    as_codes: bool = False
    like: Convention | None = None  # of the study, where these are new cases

    @property
    def habit(self) -> Convention:
        """What settles the doubts that the column's own file leaves."""
        return self.like or Convention()

    @property
    def names_only(self) -> bool:
        return self.role in ("verbatim", "cluster")

    @property
    def long_codes(self) -> bool:
        """Whether it is stored as numbers that a float might not tell apart, and wanted as categories."""
        return self.role == "categorical" and self.dtype in _WIDE_TYPES and not self.variable.value_labels

    @cached_property
    def ranges(self) -> list[tuple[float, float]]:
        """The numbers that stand for missing. A code that the user typed may also be a date or a value label."""
        numbers = [code for code in self.variable.missing_values if not isinstance(code, str)]
        typed = [each for code in self.codes for each in ranges_of(code)]
        numbers += [low for low, high in typed if low == high]
        for code in self.codes:
            with suppress(ValueError):
                numbers.append(datetime.fromisoformat(code).replace(tzinfo=UTC).timestamp() / dates.DAY)
            numbers += [key for key in self._labelled(code) if not isinstance(key, str)]
        if self.dtype == pl.Float32:
            numbers += pl.Series(numbers, dtype=pl.Float64).cast(pl.Float32).to_list()
        spans = [*self.variable.missing_ranges, *(each for each in typed if each[0] < each[1])]
        return [*spans, *((code, code) for code in numbers if not math.isnan(code))]

    def _labelled(self, word: str) -> list[float | str]:
        return [key for key, label in self.variable.value_labels.items() if label.casefold() == word.casefold()]

    @property
    def has_codes(self) -> bool:
        """Whether some text could spell a missing code."""
        return bool(self.codes or self.variable.missing_values)

    def without_codes(self, values: pl.Series) -> tuple[pl.Series, int]:
        """Numbers or text with the missing codes turned to null, and how many there were."""
        is_text = values.dtype == pl.String
        if not (self.has_codes if is_text else self.ranges):
            return values, 0
        coded = (self._coded_text(trimmed(values)) if is_text else self._coded_numbers(values)).fill_null(False)
        count = int(coded.sum())
        return (values.set(coded, None) if count else values), count

    def _coded_text(self, text: pl.Series) -> pl.Series:
        declared = [*self.variable.missing_values, *(key for code in self.codes for key in self._labelled(code))]
        exact = [code.strip() for code in declared if isinstance(code, str)]
        return text.is_in(exact) | text.str.to_lowercase().is_in([code.lower() for code in self.codes])

    def _coded_numbers(self, values: pl.Series) -> pl.Series:
        numbers = values.cast(pl.Float64)
        return reduce(or_, ((numbers >= low) & (numbers <= high) for low, high in self.ranges))


def trimmed(text: pl.Series) -> pl.Series:
    return text.str.strip_chars(numerals.PADDING)


def as_text(values: pl.Series) -> pl.Series:
    text = values.cast(pl.String)
    return text.str.strip_suffix(".0").replace("NaN", None) if values.dtype.is_float() else text


def has_infinity(numbers: pl.Series) -> bool:
    return numbers.dtype.is_float() and not math.isfinite(numbers.sum()) and numbers.is_infinite().any()


@frozen
class Rule:
    """The rule for stored numbers, and the base of the others."""

    request: Request
    variable: Variable
    notes: tuple[Note, ...] = ()

    def apply(self, cells: pl.Series) -> tuple[pl.Series, int]:
        """The clean values under the column's name, and how many cells held a missing code."""
        values, coded = self.convert(cells.alias("cell"))
        return values.alias(self.variable.name), coded

    def convert(self, cells: pl.Series) -> tuple[pl.Series, int]:
        coded = 0
        if cells.dtype == pl.String:
            text, coded = self.request.without_codes(trimmed(cells))
            cells = self.parse(text)
        numbers, more = self.request.without_codes(dates.as_numbers(cells))
        return numbers, coded + more

    def parse(self, text: pl.Series) -> pl.Series:
        raise Surprise(self.variable.name)


@frozen
class NumberRule(Rule):
    """Numbers written as text."""

    mark: str | None = "."  # None while nothing has shown which it is
    settled: bool = False  # by all rows, so any units and brackets have been looked at
    plain: bool = False  # the first rows need no tidying, so a reader may try to parse the column itself
    assumed: bool = False  # nothing proves the mark, so a later 818 would put 1.228 in doubt
    marker: str | None = None  # how those rows write a missing value
    renamed: Mapping[str, str] = field(default_factory=dict)  # "1 - Not at all" as "1"

    def convert(self, cells: pl.Series) -> tuple[pl.Series, int]:
        if cells.dtype == pl.String and self.assumed and cells.str.contains(rf"^\s*{numerals.HUNDREDS}\s*$").any():
            raise Surprise(self.variable.name)
        if cells.dtype == pl.String and not self.request.has_codes:
            numbers = numerals.plain_value(cells, self.mark)  # most columns need no tidying
            if numbers.null_count() == cells.null_count() and not has_infinity(numbers):
                cells = numbers
        return super().convert(cells)

    def parse(self, text: pl.Series) -> pl.Series:
        text = text.replace(self.renamed) if self.renamed else text
        numbers = numerals.plain_value(text, self.mark)
        if numbers.null_count() > text.null_count():
            rows = (numbers.is_null() & text.is_not_null()).arg_true()
            rows = rows.filter(~text.gather(rows).str.to_lowercase().is_in(list(numerals.MARKERS)))
            if len(rows):
                numbers = numbers.scatter(rows, self._tidied(text.gather(rows)))
        if has_infinity(numbers):
            raise Surprise(self.variable.name)
        return numbers

    def _tidied(self, text: pl.Series) -> pl.Series:
        cells = text.to_frame()
        numbers = cells.select(numerals.bare(_CELL)).select(numerals.value(_CELL, self.mark)).to_series()
        marked = numerals.unit(_CELL).is_not_null() | (numerals.sign(_CELL) == "brackets")
        if numbers.has_nulls() or (not self.settled and cells.select(marked.any()).item()):
            raise Surprise(self.variable.name)
        return numbers


@frozen
class DateRule(Rule):
    """Dates written as text."""

    order: str = "dmy"

    def parse(self, text: pl.Series) -> pl.Series:
        return dates.read_dates(text, self.variable.convention.century or dates.CENTURY_STARTS)[self.order]


@frozen
class TimeRule(Rule):
    """Times written as text."""

    def parse(self, text: pl.Series) -> pl.Series:
        hours, form = dates.read_times(text)
        in_minutes = self.variable.convention.clock == "m:s"
        return (hours / 60).zip_with(form == "two-part time", hours) if in_minutes else hours


@frozen
class LevelRule(Rule):
    """Categories. A spelling that is neither a level nor in `renamed` is missing."""

    renamed: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def dtype(self) -> pl.Enum:
        return pl.Enum(self.variable.levels)

    def convert(self, cells: pl.Series) -> tuple[pl.Series, int]:
        if cells.dtype == self.dtype and not self.request.codes:
            return cells, 0
        text, coded = self.request.without_codes(as_text(cells))
        if self.renamed:
            text = text.replace(self.renamed)
        return text.cast(self.dtype, strict=False), coded


@frozen
class NameRule(Rule):
    """A column that only names cases or clusters."""

    whole: bool = False
    markers: tuple[str, ...] = ()
    renamed: Mapping[str, str] = field(default_factory=dict)

    def convert(self, cells: pl.Series) -> tuple[pl.Series, int]:
        if cells.dtype.is_numeric():
            numbers, coded = self.request.without_codes(cells)
            if not self.whole:
                return as_text(numbers), coded
            return (
                numbers if cells.dtype == self.request.dtype and cells.dtype.is_integer() else _whole(numbers)
            ), coded
        if self.whole and cells.dtype == pl.String and not self.request.has_codes:
            numbers = _whole(cells)
            if numbers.null_count() == cells.null_count():
                return numbers, 0
        if cells.dtype.is_nested() or cells.dtype in (pl.Object, pl.Binary, pl.Duration):
            cells = pl.Series("cell", [None if cell is None else str(cell) for cell in cells], pl.String)
        text, coded = self.request.without_codes(trimmed(cells.cast(pl.String)))
        text = text.set(text.is_in(["", *self.markers]).fill_null(False), None)
        if not self.whole:
            return (text.replace(self.renamed) if self.renamed else text), coded
        numbers, more = self.request.without_codes(_whole(text.str.replace(r"[.,]0+$", "")))
        return numbers, coded + more


def _whole(values: pl.Series) -> pl.Series:
    return values.cast(pl.Int64, strict=False)
