"""From one chunk of the data to the cases that are analysed, with an account of the rows left out."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import field, replace
from functools import reduce
from operator import and_
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from betaweight.core.arrays import Array, Sums
from betaweight.errors import InputError
from betaweight.expressions.compute import Computed
from betaweight.frozen import frozen
from betaweight.wording.messages import named
from betaweight.wording.numbers import as_typed

RowNumbers = int | Array
"""The source row of each row, counted from 1; or, where they run on without gaps, the count of rows before them."""


class Coded(NamedTuple):
    """A categorical variable: case i has the value `values[codes[i]]`, which is NaN if it is missing."""

    values: Array
    codes: Array


@frozen
class Tally(Sums):
    """What became of the rows. Each is counted under the first reason that left it out, or as analysed."""

    rows: int = 0
    other_groups: int = 0
    filtered: int = 0
    zero_weight: int = 0
    incomplete: int = 0
    analysed: int = 0
    missing: dict[str, int] = field(default_factory=dict)  # by column, among the incomplete and the analysed
    with_gaps: int = 0  # analysed, though they lack a value
    fractional: int = 0  # analysed, with a frequency that is not whole


@frozen
class Cases:
    count: int
    rows: RowNumbers
    numbers: Mapping[str, Array]
    categories: Mapping[str, Coded]
    precision: Array | None = None
    frequency: Array | None = None
    ids: pl.Series | None = None
    clusters: pl.Series | None = None
    gaps: bool = False  # whether any value is still missing
    reasons: pl.Series | None = None  # of new cases: why each lacks a value, or null
    tally: Tally = field(default_factory=Tally)
    carried: Mapping[str, pl.Series] = field(default_factory=dict, kw_only=True)  # see Recipe
    strata: pl.Series | None = None

    def row_numbers(self, index: Any = slice(None)) -> Array:
        return _row_numbers(self.rows, self.count, index)

    @property
    def weight(self) -> Array | None:
        if self.precision is None or self.frequency is None:
            return self.frequency if self.precision is None else self.precision
        weight: Array = self.precision * self.frequency
        return weight

    def take(self, index: Array) -> "Cases":
        return replace(
            self,
            count=len(index),
            rows=self.row_numbers(index),
            numbers={name: values[index] for name, values in self.numbers.items()},
            categories={name: Coded(values, codes[index]) for name, (values, codes) in self.categories.items()},
            precision=None if self.precision is None else self.precision[index],
            frequency=None if self.frequency is None else self.frequency[index],
            ids=None if self.ids is None else self.ids.gather(index),
            clusters=None if self.clusters is None else self.clusters.gather(index),
            strata=None if self.strata is None else self.strata.gather(index),
            reasons=None if self.reasons is None else self.reasons.gather(index),
            carried={name: values.gather(index) for name, values in self.carried.items()},
        )

    def incomplete(self) -> Array:
        missing = np.zeros(self.count, dtype=bool)
        for values in self.numbers.values():
            missing |= np.isnan(values)
        for values, codes in self.categories.values():
            missing |= np.isnan(values)[codes]
        return missing

    def complete(self) -> "Cases":
        return replace(self.take(np.flatnonzero(~self.incomplete())), gaps=False) if self.gaps else self


@frozen
class Recipe:
    """How cases are made from a chunk. It pickles, to run wherever the chunk is."""

    variables: Mapping[str, Computed | str]  # the outcome and predictors: each a transform or a column's name
    categorical: frozenset[str] = frozenset()
    where: Computed | None = None
    excluded_rows: tuple[int, ...] = ()
    group: Mapping[str, float] = field(default_factory=dict)  # the code that each grouping column must have
    elsewhere: int = 0  # rows of other groups, where they were split off beforehand
    precision: str | None = None
    frequency: str | None = None
    id: str | None = None
    dated_id: bool = False  # the model or the filter uses it too, so it was loaded as days
    cluster: str | None = None
    strata: str | None = None
    required: tuple[Computed | str, ...] = ()  # columns and transforms outside the model that a case must have
    listwise: bool = True  # otherwise missing values stay, as NaN
    trusting: bool = False  # skip the search for NaN and infinity, which the caller will notice in its sums
    idle: frozenset[str] = frozenset()  # columns that were read only to make others, such as a scale's items
    carried: tuple[str, ...] = ()  # columns that come with the cases as they are, and lose none by their gaps
    repeated: bool = False  # each row is there as often as its frequency says, and so counts once
    made: frozenset[str] = frozenset()  # computed columns, in which NaN is undefined rather than missing

    def __call__(self, frame: pl.DataFrame, rows: RowNumbers) -> Cases:
        # In a Series's own methods, Polars would read a name such as ^a$ as a pattern.
        columns = {each.name: each.alias("cell") if each.name[:1] in "^*" else each for each in frame.get_columns()}
        for name in self.idle and self.idle.difference(self.carried, sources_of(self.variables.values())):
            columns.pop(name, None)
        chunk = _Chunk(columns, frame.height, rows)
        other_groups = chunk.keep(self._in_group(chunk)) + self.elsewhere
        filtered = chunk.keep(self.passes_filter(chunk.columns, chunk.height, chunk.rows))
        weights = [name for name in (self.precision, self.frequency) if name]
        sources = sources_of(self.variables.values())
        required = [*weights, *filter(None, (self.cluster, self.strata)), *self.required]
        for name in (*sources, *sources_of(required)):
            if not self.trusting or name not in sources:
                chunk.find_nan(name, missing=name not in self.made)
        zero_weight = sum(chunk.drop_weightless(name) for name in weights)
        valid = present([*self.variables.values(), *required], chunk.columns, chunk.height)
        missing = {name: chunk.height - int(mask.sum()) for name, mask in valid.items()}
        needed = list((valid if self.listwise else present(required, chunk.columns, chunk.height)).values())
        incomplete = chunk.keep(reduce(and_, needed) if needed else None)
        gaps = not self.listwise and any(name not in required for name in valid)
        chunk.refuse_infinite(self.made)
        values = {name: chunk.evaluate(name, how) for name, how in self.variables.items()}
        cases = Cases(
            chunk.height,
            chunk.rows,
            {name: as_numbers(each) for name, each in values.items() if name not in self.categorical},
            {name: encode(each) for name, each in values.items() if name in self.categorical},
            as_numbers(chunk.columns[self.precision]) if self.precision else None,
            self._frequency(chunk),
            self.labels(chunk.columns[self.id]) if self.id else None,
            self._clusters(chunk),
            gaps,
            strata=chunk.columns[self.strata] if self.strata else None,
        )
        tally = Tally(
            rows=frame.height + self.elsewhere,
            other_groups=other_groups,
            filtered=filtered,
            zero_weight=zero_weight,
            incomplete=incomplete,
            analysed=chunk.height,
            missing=missing,
            with_gaps=int(cases.incomplete().sum()) if gaps else 0,
            fractional=0 if cases.frequency is None else int(np.count_nonzero(cases.frequency % 1)),
        )
        return replace(cases, tally=tally, carried={name: chunk.columns[name] for name in self.carried})

    def passes_filter(self, columns: Mapping[str, pl.Series], height: int, rows: RowNumbers) -> pl.Series | None:
        masks = [self.where(columns, height).fill_null(False)] if self.where else []
        if self.excluded_rows:
            masks.append(pl.Series(~np.isin(_row_numbers(rows, height), self.excluded_rows)))
        return reduce(and_, masks) if masks else None

    def _in_group(self, chunk: "_Chunk") -> pl.Series | None:
        masks = [(chunk.columns[name].to_physical() == code).fill_null(False) for name, code in self.group.items()]
        return reduce(and_, masks) if masks else None

    def _frequency(self, chunk: "_Chunk") -> Array | None:
        if not self.frequency:
            return None
        return np.ones(chunk.height) if self.repeated else as_numbers(chunk.columns[self.frequency])

    def _clusters(self, chunk: "_Chunk") -> pl.Series | None:
        """Surveys number the clusters afresh in each stratum."""
        if self.cluster and self.strata:
            return pl.DataFrame({"stratum": chunk.columns[self.strata], "own": chunk.columns[self.cluster]}).to_struct()
        return chunk.columns[self.cluster] if self.cluster else None

    def labels(self, ids: pl.Series) -> pl.Series:
        if not self.dated_id:
            return ids
        moments = (ids.cast(pl.Float64).fill_nan(None) * 86_400_000).round().cast(pl.Int64).cast(pl.Datetime("ms"))
        return moments.dt.to_string("%F %T%.f").str.strip_suffix(" 00:00:00")


def sources_of(hows: Iterable[Computed | str]) -> dict[str, None]:
    return dict.fromkeys(name for how in hows for name in ((how,) if isinstance(how, str) else how.sources))


def present(hows: Iterable[Computed | str], columns: Mapping[str, pl.Series], height: int) -> dict[str, pl.Series]:
    """For each column whose gaps leave a variable without a value, the rows in which they do not.

    A transform such as mean(a, b) or missing(a) has a value in spite of a gap.
    """
    found: dict[str, pl.Series] = {}
    for how in hows:
        if names := [name for name in sources_of([how]) if columns[name].null_count()]:
            known = None if isinstance(how, str) else how(columns, height).is_not_null()
            for name in names:
                mask = columns[name].is_not_null() if known is None else columns[name].is_not_null() | known
                found[name] = found[name] & mask if name in found else mask
    return {name: mask for name, mask in found.items() if not mask.all()}


class _Chunk:
    """Columns that shrink together as rows are left out."""

    def __init__(self, columns: dict[str, pl.Series], height: int, rows: RowNumbers) -> None:
        self.columns, self.height, self.rows = columns, height, rows
        self.suspect: list[str] = []

    def keep(self, mask: pl.Series | None) -> int:
        """Returns how many rows went."""
        lost = 0 if mask is None else self.height - int(mask.sum())
        if mask is not None and lost:
            kept = pl.DataFrame([each.alias(f"{i}") for i, each in enumerate(self.columns.values())]).filter(mask)
            self.columns = dict(zip(self.columns, kept.get_columns(), strict=True))
            self.rows = _row_numbers(self.rows, self.height, mask.arg_true().to_numpy())
            self.height -= lost
        return lost

    def first_row(self, mask: pl.Series) -> tuple[int, int] | None:
        """The position and the source row of the first true value."""
        found = mask.arg_true()
        return (found[0], int(_row_numbers(self.rows, self.height, found[:1].to_numpy())[0])) if len(found) else None

    def find_nan(self, name: str, missing: bool) -> None:
        column = self.columns[name]
        if column.dtype.is_float() and not math.isfinite(column.sum()):
            self.columns[name] = column.fill_nan(None) if missing else column
            self.suspect.append(name)

    def drop_weightless(self, name: str) -> int:
        column = self.columns[name].to_physical()
        if found := self.first_row(column < 0):
            raise InputError(
                f"The weight {name} is negative ({column[found[0]]:g}) in row {found[1]}. "
                "Weights must be zero or more: correct it, or leave the case out with " + named("where") + "."
            )
        return self.keep((column != 0).fill_null(True))

    def refuse_infinite(self, made: frozenset[str]) -> None:
        for name in self.suspect:
            if name in made and (found := self.first_row(self.columns[name].is_nan())):
                raise InputError(
                    f"{name} is undefined in row {found[1]}, as the log of 0 or a division by 0 is. Correct the data "
                    "or the definition, or leave such cases out with " + named("where") + ".",
                    "compute",
                )
            if found := self.first_row(self.columns[name].is_infinite()):
                raise InputError(
                    f"{name} is infinite in row {found[1]}. Correct the value, or empty the cell if it is missing."
                )

    def evaluate(self, name: str, how: Computed | str) -> pl.Series:
        if isinstance(how, str):
            return self.columns[how]
        values = how(self.columns, self.height)
        if not math.isfinite(values.sum()) and (found := self.first_row(~values.is_finite())):
            inputs = ", ".join(f"{source} is {self.columns[source][found[0]]}" for source in how.sources)
            raise InputError(
                f"{name} has no value in row {found[1]}, where {inputs}. "
                "Choose a transform that suits every value, or leave such cases out with " + named("where") + "."
            )
        return values


def _row_numbers(rows: RowNumbers, count: int, index: Any = slice(None)) -> Array:
    if not isinstance(rows, int):
        picked: Array = rows[index]
        return picked
    positions = np.arange(*index.indices(count)) if isinstance(index, slice) else index.astype(np.int64)
    return positions + (rows + 1)


def id_text(value: object) -> str | None:
    """A case's label as readers know it: 1031, not 1031.0."""
    return None if value is None else as_typed(value)


def as_numbers(column: pl.Series) -> Array:
    """Without a copy where the column is already doubles in one piece. A level becomes its position."""
    return (column if isinstance(column.dtype, pl.Float64) else column.to_physical().cast(pl.Float64)).to_numpy()


def encode(column: pl.Series) -> Coded:
    numbers = column.to_physical()
    low, high = (float(end or 0) for end in (numbers.min(), numbers.max()))  # type: ignore[arg-type]
    if high - low < 100_000 and (numbers.dtype.is_integer() or (numbers == numbers.floor()).all()):
        # Whole numbers in a short range are counted, which is far quicker than sorting.
        span = int(high - low) + 1
        steps = (numbers - low if low else numbers).cast(pl.Int64).fill_null(span).to_numpy()
        present = np.bincount(steps, minlength=span + 1) > 0
        values = np.r_[low + np.arange(span), np.nan][present]
        return Coded(values, steps if present[:span].all() else (np.cumsum(present) - 1)[steps])
    values, codes = np.unique(as_numbers(column), return_inverse=True)
    return Coded(values, codes)
