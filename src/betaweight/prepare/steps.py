"""Each way to make one column from the others of a chunk. They pickle, to run wherever the chunk is.

A missing value is null. NaN marks a value that is undefined, as log(0) is, which is refused if the case is analysed.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from betaweight.core.arrays import Array
from betaweight.errors import InputError
from betaweight.expressions.compute import Computed
from betaweight.frozen import frozen
from betaweight.prepare.plan import Scale
from betaweight.wording.messages import phrase, setting
from betaweight.wording.numbers import as_typed
from betaweight.wording.words import listing


@dataclass
class Chunk:
    columns: dict[str, pl.Series]
    height: int
    rows_before: int = 0

    def first(self, mask: pl.Series) -> tuple[int, int] | None:
        """The position and the source row of the first true value."""
        found = mask.arg_true()
        return (found[0], self.rows_before + found[0] + 1) if len(found) else None


Step = Callable[[Chunk], pl.Series]


def numbers(column: pl.Series) -> pl.Series:
    """With null for NaN. False and true are 0 and 1."""
    values = column.alias("cell").to_physical()
    return values.fill_nan(None) if values.dtype.is_float() and math.isnan(values.sum()) else values


@frozen
class Evaluated:
    how: Computed
    levels: tuple[str, ...] = ()  # if it gives text
    made: tuple[str, ...] = ()  # its inputs that are new variables, whose undefined values it inherits

    def __call__(self, chunk: Chunk) -> pl.Series:
        values = self.how(chunk.columns, chunk.height)
        if self.how.type == "text":
            return values.cast(pl.String).cast(pl.Enum(self.levels))
        values = values.cast(pl.Float64)
        if not math.isfinite(values.sum()):
            values = values.set(values.is_infinite(), math.nan)
        for name in self.made if values.has_nulls() else ():
            values = values.set(values.is_null() & chunk.columns[name].is_nan(), math.nan)
        return values


@frozen
class Standardized:
    value: Step
    mean: float
    sd: float

    def __call__(self, chunk: Chunk) -> pl.Series:
        return (self.value(chunk) - self.mean) / self.sd


@frozen
class Banded:
    """Bands count from 1, and each holds its lower end."""

    value: Step
    cuts: tuple[float, ...]

    def __call__(self, chunk: Chunk) -> pl.Series:
        values = self.value(chunk)
        bands = pl.Series(np.searchsorted(self.cuts, values.to_numpy(), side="right") + 1.0)
        return bands + values * 0  # a value that is missing or undefined stays so


@frozen
class Recoded:
    """The first rule that fits gives the value. Only a rule for `missing` fits a missing value."""

    subject: Evaluated
    typed: str
    rules: tuple[tuple[Computed, Evaluated], ...]

    def __call__(self, chunk: Chunk) -> pl.Series:
        tests = [test(chunk.columns, chunk.height).fill_null(False) for test, _ in self.rules]
        subject = self.subject(chunk)
        known = numbers(subject).is_not_null()
        if found := chunk.first(known & ~pl.select(pl.any_horizontal(map(pl.lit, tests))).to_series()):
            raise InputError(
                f"recode() has no rule for {self.typed} = {as_typed(subject[found[0]])}, in row {found[1]}. "
                "Add one, or end with else = missing.",
                "compute",
            )
        values = self.rules[0][1](chunk).clear(chunk.height)
        for test, (_, result) in zip(tests[::-1], self.rules[::-1], strict=True):
            values = result(chunk).zip_with(test, values)
        if subject.dtype.is_float() and values.dtype.is_float():
            values = values.set(subject.is_nan(), math.nan)
        return values


@frozen
class Ranked:
    """Each value's place among the levels that the user listed."""

    name: str
    levels: tuple[str, ...]
    places: Mapping[float, int]  # by code, or by position in an Enum
    labels: Mapping[float, str]  # of the codes, for a message

    def __call__(self, chunk: Chunk) -> pl.Series:
        codes = numbers(chunk.columns[self.name]).cast(pl.Float64)
        places = (
            codes.replace_strict(self.places, default=None, return_dtype=pl.Float64)
            if self.places
            else codes.clear(len(codes))
        )
        if places.null_count() > codes.null_count() and (found := chunk.first(places.is_null() & codes.is_not_null())):
            value = self.labels.get(codes[found[0]], as_typed(codes[found[0]]))
            levels = listing(self.levels, most=12)
            problem = f"{self.name} has '{value}' in row {found[1]}, which is not among its levels ({levels}). "
            remedy = "Add it to {levels}, or use {} if it means missing."
            raise InputError(problem + phrase(remedy, setting(missing_code={self.name: value})), "levels")
        return places


@frozen
class WithoutCodes:
    name: str
    ranges: tuple[tuple[float, float], ...]

    def __call__(self, chunk: Chunk) -> pl.Series:
        values = chunk.columns[self.name]
        codes = values.to_physical().cast(pl.Float64).to_numpy()
        for low, high in self.ranges:
            values = values.set(pl.Series((low <= codes) & (codes <= high)), None)
        return values


@frozen
class Scored:
    name: str
    scale: Scale

    def __call__(self, chunk: Chunk) -> pl.Series:
        items, (low, high) = keyed(self.scale, chunk.columns), self._allowed
        if np.fmin.reduce(items, None, initial=low) < low or np.fmax.reduce(items, None, initial=high) > high:
            self._refuse(chunk)
        gaps = np.isnan(items)
        items[gaps] = 0
        answered = len(items) - gaps.sum(axis=0, dtype=np.int32)
        return pl.Series(items.sum(axis=0) / np.where(answered < self.scale.fewest, np.nan, answered), nan_to_null=True)

    @property
    def _allowed(self) -> tuple[float, float]:
        """The range, with room for the rounding of reversed answers and of those stored in 32 bits."""
        low, high = self.scale.ends
        slack = 1e-7 * max(-low, high)
        return low - slack, high + slack

    def _refuse(self, chunk: Chunk) -> None:
        span = " to ".join(map(as_typed, self.scale.ends))
        for item in self.scale.items:
            values = numbers(chunk.columns[item])
            if found := chunk.first(~values.is_between(*self._allowed)):
                value = as_typed(values[found[0]])
                problem = f"{item} is {value} in row {found[1]}, outside the range of {self.name}, which is {span}. "
                remedy = "Correct it, use {} if it means missing, or give the true range with {scale_range}."
                raise InputError(problem + phrase(remedy, setting(missing_code={item: value})), "scale_range")


def keyed(scale: Scale, columns: Mapping[str, pl.Series]) -> Array:
    """A row for each item, turned round if it is reversed, with NaN for no answer."""
    items = np.empty((len(scale.items), len(columns[scale.items[0]])))
    for row, item in zip(items, scale.items, strict=True):
        row[:] = columns[item].to_physical().to_numpy()
        if item in scale.reversed:
            np.subtract(sum(scale.ends), row, out=row)
    return items
