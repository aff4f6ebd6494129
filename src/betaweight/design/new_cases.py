"""New cases, read as the study was: with its options, conventions, missing codes and levels."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import numpy as np
import polars as pl

from betaweight.core.arrays import Array
from betaweight.data import Table, open_source
from betaweight.data.source import Dataset, Note, ReadOptions, Source, Variable
from betaweight.design.cases import Cases, Coded, as_numbers, encode
from betaweight.design.factors import Factor, level_names
from betaweight.design.known_columns import Code, KnownColumn
from betaweight.design.units import conversion
from betaweight.errors import InputError, match_name
from betaweight.expressions.compute import Computed, compute
from betaweight.expressions.tree import Name, Node
from betaweight.frozen import frozen
from betaweight.prepare.builder import Builder, Maker
from betaweight.prepare.plan import Plan
from betaweight.prepare.steps import Chunk
from betaweight.wording.numbers import as_typed
from betaweight.wording.words import listing

T = TypeVar("T")
_SHARED_OPTIONS = ("separator", "encoding", "decimal", "date_order")  # a sheet or a header's line is one file's own


@frozen
class Learned:
    """All of a study that reading needs. It has no rows, and a model file stores it."""

    columns: tuple[KnownColumn, ...]  # that the variables are made from
    variables: Mapping[str, Node]  # those that each case must have
    factors: Mapping[str, Factor]
    weight: KnownColumn | None = None  # used if the new cases have it
    decimal: str | None = None  # the mark that the study's file showed, for columns that had only whole numbers
    group: bool = False  # a level that one group lacks is no fault of the new cases
    plan: Plan | None = None  # by which any of the columns were computed or ranked
    inputs: tuple[KnownColumn, ...] = ()  # the further columns that those were computed from

    @property
    def raw_columns(self) -> list[KnownColumn]:
        """Those that the study's own file had."""
        made = self.plan.inputs if self.plan else ()
        return [each for each in (*self.columns, *self.inputs) if each.name not in made]

    def to_read(self, source: Source) -> Sequence[KnownColumn]:
        """A computed variable is made afresh, unless the new cases have it and lack what it is made from."""
        if not (plan := self.plan):
            return self.columns
        known = {each.name: each for each in (*self.columns, *self.inputs)}
        made = (name for name in known if name in plan.inputs and find_column(name, source))
        given = {name for name in made if not all(find_column(each, source) for each in plan.columns_behind([name]))}
        return [known[name] for name in plan.columns_behind((each.name for each in self.columns), given)]


def shared_options(*given: ReadOptions) -> ReadOptions:
    """Those that pass from a study to its new cases, each from the first that has it."""
    found = {name: next(filter(None, (getattr(each, name) for each in given)), None) for name in _SHARED_OPTIONS}
    return ReadOptions(**found)  # type: ignore[arg-type]


def open_new_cases(data: Any, study: ReadOptions, asked: ReadOptions = ReadOptions()) -> Source:  # noqa: B008
    """With every row kept, and those of the study's options that apply. A table keeps its own rows and options."""
    own = data.options if isinstance(data, Source) else asked
    every_row = own.every_row or not isinstance(data, Table)
    options = replace(shared_options(own, study), sheet=asked.sheet, header_row=asked.header_row, every_row=every_row)
    with _in_new_cases():
        source = open_source(data, options, strict=False)
        if options.separator and len(source.names) == 1 and set(source.names[0]) & set(",;\t|"):
            return open_source(data, replace(options, separator=own.separator), strict=False)  # it has another
    return source


class NewCases:
    """One case for each row, with its `reasons` where it lacks a value. Factors have the study's codes."""

    def __init__(self, source: Source, learned: Learned, only: pl.Series | None = None, strict: bool = True) -> None:
        """`only` is true for each row that counts, and the others are read as blank. So, unless `strict`, is a level
        that the study never saw."""
        self.source, self.only = source, only
        found = {_column_for(each, source): each for each in learned.to_read(source)}
        weight = learned.weight
        if weight and (name := find_column(weight.name, source)):
            found.setdefault(name, weight)
        else:
            weight = None
        with _in_new_cases():
            self.dataset = _load(source, found, learned.decimal)
            translations = [_translation(known, self.dataset, name, learned) for name, known in found.items()]
        columns = tuple(replace(each, strict=strict) for each in translations)
        # A cut point or a code in a definition is rounded to 32 bits only if these cases are.
        variables = {each.known.name: replace(each.known.variable, single=each.given.single) for each in columns}
        maker = Maker()
        if plan := learned.plan:
            levels = {
                name: each for name, each in plan.levels.items() if not (name in plan.inputs and name in variables)
            }
            wanted = [each.name for each in (*learned.columns, *([weight] if weight else []))]
            builder = Builder(replace(plan, levels=levels), variables, wanted)
            variables, maker = builder.variables, builder.maker
        hows = {
            name: node.name if isinstance(node, Name) else compute(node, variables, "number", "predict")
            for name, node in learned.variables.items()
        }
        self._reader = _Reader(
            columns, hows, learned.factors, weight.name if weight else None, learned.group, maker, variables
        )

    @property
    def notes(self) -> Sequence[Note]:
        """What reading skipped or converted. They are complete after one pass."""
        notes = [*self.dataset.notes, *(note for column in self._reader.columns for note in column.notes)]
        if self.only is not None and not self.only.all():
            notes.append(
                Note(f"This group has {self.only.sum():,} of the {len(self.only):,}, and predicts only those.")
            )
        return notes

    @property
    def number_columns(self) -> list[str]:
        """Those that `dataset` has as numbers or dates with no labels, which a saved copy can take from it."""
        return [each.given.name for each in self._reader.columns if not (each.known.labels or each.choices)]

    def map(self, step: Callable[[Cases], T]) -> Iterator[T]:
        """`step` of each chunk, in row order."""
        with _in_new_cases():
            yield from self.dataset.map(partial(_on_chunk, self._reader, self.only, step))


def has_columns(learned: Learned, source: Source) -> bool:
    return all(find_column(each.name, source) for each in learned.to_read(source))


@contextmanager
def _in_new_cases() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise (
            error if error.option == "predict" else InputError("In the new cases: " + error.message, "predict")
        ) from None


def find_column(name: str, source: Source) -> str | None:
    try:
        return match_name(name, source.names)
    except InputError:
        return None


def _column_for(known: KnownColumn, source: Source) -> str:
    try:
        return match_name(known.name, source.names)
    except InputError as error:
        rename = f" If they have it under another name, head that column {known.name}."
        raise InputError(
            f"The new cases in {source.name} lack a predictor. " + error.message + rename, "predict"
        ) from None


def _load(source: Source, found: Mapping[str, KnownColumn], decimal: str | None) -> Dataset:
    if not found:  # a model with no predictors still has a prediction for each row
        return source.load(source.names[:1], verbatim=source.names[:1])
    return source.load(
        list(found),
        categorical=[name for name, known in found.items() if known.labels and not known.is_text],
        verbatim=[name for name, known in found.items() if known.is_text],
        missing_codes={name: known.missing_codes for name, known in found.items() if known.missing_codes},
        like={
            name: replace(known.convention, decimal=known.convention.decimal or decimal)
            for name, known in found.items()
        },
    )


@frozen
class _Translation:
    """Gives one new column the type, the codes and the unit that it had in the study."""

    known: KnownColumn
    given: Variable
    choices: tuple[str, ...] = ()  # the study's levels, if each distinct value is looked up as a code or a label
    times: int = 1
    over: int = 1
    strict: bool = True

    @property
    def notes(self) -> list[Note]:
        name = self.given.name
        if self.times == self.over:
            return []
        return [Note(f"{name} was multiplied by {self.times / self.over:g}, to be in the study's unit.", (name,))]

    def __call__(self, chunk: pl.DataFrame, rows_before: int) -> pl.Series:
        cells = chunk.get_column(self.given.name).alias("cell")
        if self.choices:
            return self._looked_up(cells, rows_before)
        numbers = as_numbers(cells)
        for low, high in self.known.missing_ranges:
            numbers = np.where((numbers >= low) & (numbers <= high), np.nan, numbers)
        if self.times != self.over:
            numbers = numbers * self.times / self.over
        return pl.Series(numbers, nan_to_null=True)

    def _looked_up(self, cells: pl.Series, rows_before: int) -> pl.Series:
        if not cells.dtype.is_numeric():
            cells = cells.cast(pl.String)
        distinct = cells.drop_nulls().unique(maintain_order=True)
        distinct = distinct.drop_nans() if cells.dtype.is_float() else distinct
        values = []
        for cell in distinct.to_list():
            label = self._label(cell)
            meanings = self.known.meanings(cell, label) or ([] if self.strict else [None])
            if len(meanings) != 1:
                row = rows_before + (cells == cell).arg_true()[0] + 1
                raise self._refusal(row, label or cell, meanings)
            values += meanings
        dtype = pl.String if self.known.is_text else pl.Float64
        found = (
            cells.replace_strict(distinct, pl.Series(values, dtype=dtype), default=None)
            if values
            else cells.clear(len(cells))
        )
        return found.cast(pl.Enum(self.known.levels) if self.known.is_text else pl.Float64)

    def _label(self, cell: Code) -> str | None:
        """A column of names has its numbers as text."""
        labels = self.given.value_labels
        return labels.get(cell) or next(
            (text for code, text in labels.items() if str(code) in (cell, f"{cell}.0")), None
        )

    def _refusal(self, row: int, cell: Code, meanings: Sequence[Code | None]) -> InputError:
        known, shown = self.known, as_typed(cell)
        if not meanings:
            return _unknown_level(row, known.name, shown, self.choices)
        either = listing((f"'{known.shown(code)}'" for code in meanings if code is not None), "or")
        return InputError(
            f"Row {row} of the new cases has {known.name} = {shown}, which could be {either}. Write one of those.",
            "predict",
        )


def _unknown_level(row: int, name: str, value: str, levels: Sequence[str]) -> InputError:
    return InputError(
        f"Row {row} of the new cases has {name} = {value}, which none of the analysed cases has. "
        f"The model knows {listing(levels)}: correct the value, or leave that case out.",
        "predict",
    )


def _translation(known: KnownColumn, dataset: Dataset, name: str, learned: Learned) -> _Translation:
    given, factor = dataset.variables[name], learned.factors.get(known.name)
    in_words = given.kind == "text" and (factor or known.labels)
    labelled_factor = factor and (known.labels or given.value_labels) and given.kind != "boolean"
    if known.is_text or in_words or labelled_factor:
        return _Translation(known, given, factor.levels if factor else known.level_names)
    largest = partial(_largest, dataset, _Translation(known, given))
    kinds = {"text": "text", "date": "a date"}
    own, other = (kinds.get(each.kind, "a number") for each in (known, given))
    if own != other and (given.kind != "number" or largest()):  # a column that is all blank counts as numbers
        raise InputError(f"{known.name} is {own} in the model, but {other} here. Correct it.")
    _refuse_other_coding(known, given)
    return _Translation(known, given, (), *conversion(known, given.convention, largest))


def _refuse_other_coding(known: KnownColumn, given: Variable) -> None:
    """Levels can be matched by their labels, but a score that runs the other way cannot."""
    codes = {label: code for code, label in known.labels}
    for code, label in given.value_labels.items():
        if label in codes and (code, label) not in known.labels:
            raise InputError(
                f"'{label}' is {code:g} in {known.name}, but was {codes[label]:g} in the study. Code them alike."
            )


def _largest(dataset: Dataset, column: _Translation) -> float:
    return max(dataset.map(partial(_largest_in, column)))


def _largest_in(column: _Translation, chunk: pl.DataFrame, rows_before: int) -> float:
    return float(np.abs(column(chunk, rows_before).drop_nulls().to_numpy()).max(initial=0))


@frozen
class _Reader:
    """Makes the cases of one chunk. Unlike a study's recipe, it keeps a row that has no value."""

    columns: tuple[_Translation, ...]
    variables: Mapping[str, Computed | str]
    factors: Mapping[str, Factor]
    weight: str | None
    group: bool
    maker: Maker
    described: Mapping[str, Variable]

    def __call__(self, chunk: pl.DataFrame, rows_before: int) -> Cases:
        columns = {each.known.name: each(chunk, rows_before) for each in self.columns}
        columns = self.maker(Chunk(columns, chunk.height, rows_before)).columns
        reasons = _Reasons(chunk.height)
        numbers, categories = {}, {}
        for name, how in self.variables.items():
            values = self._evaluate(name, how, columns, reasons)
            if name in self.factors:
                categories[name] = self._as_levels(self.factors[name], values, rows_before, reasons)
            else:
                numbers[name] = as_numbers(values)
        if len(self._predictors) > 1 and all(columns[name].has_nulls() for name in self._predictors):
            blank = np.all([columns[name].is_null().to_numpy() for name in self._predictors], axis=0)
            reasons.sum_up("Every predictor is missing.", blank)
        precision = as_numbers(columns[self.weight]) if self.weight else None
        return Cases(chunk.height, rows_before, numbers, categories, precision, gaps=True, reasons=reasons.joined())

    def _evaluate(
        self, name: str, how: Computed | str, columns: Mapping[str, pl.Series], reasons: "_Reasons"
    ) -> pl.Series:
        values = columns[how] if isinstance(how, str) else how(columns, reasons.height)
        undefined = ~np.isfinite(as_numbers(values))
        if not undefined.any():
            return values
        unexplained = undefined
        for source in (how,) if isinstance(how, str) else how.sources:
            missing = undefined & columns[source].is_null().to_numpy()
            coded = (known := self._known.get(source)) and (known.missing_codes or known.missing_ranges)
            reasons.add(f"{source} is blank or has a missing code." if coded else f"{source} is missing.", missing)
            unexplained = unexplained & ~missing
        reasons.add(f"{name} is infinite." if name in self._known else f"{name} is not defined here.", unexplained)
        return values.set(pl.Series(undefined), None) if values.dtype.is_float() else values

    @property
    def _predictors(self) -> list[str]:
        return [name for name in self._known if name != self.weight]

    @property
    def _known(self) -> dict[str, KnownColumn]:
        return {each.known.name: each.known for each in self.columns}

    def _as_levels(self, factor: Factor, column: pl.Series, rows_before: int, reasons: "_Reasons") -> Coded:
        values, codes = encode(column)
        single = any(each.known.single or each.given.single for each in self.columns)
        own = {float(np.float32(code)): code for code in factor.codes if single and code % 1}
        own |= {code: code for code in factor.codes}
        if isinstance(column.dtype, pl.Enum):  # by name, as a model file lists fewer levels than its study had
            by_name = dict(zip(factor.stored, factor.codes, strict=True))
            own = {at: by_name[level] for at, level in enumerate(column.dtype.categories) if level in by_name}
        found = np.full(len(values), np.nan)
        for place, value in enumerate(values.tolist()):
            found[place] = own.get(value, own.get(float(np.float32(value)), np.nan) if value % 1 else np.nan)
            if np.isnan(found[place]) and not np.isnan(value):
                variable = self.described.get(factor.name, Variable(factor.name))
                level, rows = level_names(variable, [value])[0], codes == place
                if not self.group:
                    raise _unknown_level(rows_before + int(rows.argmax()) + 1, factor.name, level, factor.levels)
                reasons.add(f"No analysed case of this group has {factor.name} = {level}.", rows)
        return Coded(found, codes)


class _Reasons:
    """Why rows of a chunk can have no prediction."""

    def __init__(self, height: int) -> None:
        self.height = height
        self._rows: dict[str, Array] = {}

    def add(self, reason: str, rows: Array) -> None:
        if rows.any():
            self._rows[reason] = self._rows.get(reason, False) | rows

    def sum_up(self, reason: str, rows: Array) -> None:
        """One reason in place of all that these rows have."""
        had = [*self._rows.values(), np.zeros(self.height, dtype=bool)]
        self._rows = {earlier: given & ~rows for earlier, given in self._rows.items()}
        self.add(reason, rows & np.any(had, axis=0))

    def joined(self) -> pl.Series:
        """Null for a row that has none."""
        if not self._rows:
            return pl.Series(dtype=pl.String).clear(self.height)
        sentences = [pl.when(pl.Series(rows)).then(pl.lit(reason)) for reason, rows in self._rows.items()]
        return pl.select(pl.concat_str(sentences, separator=" ", ignore_nulls=True).replace("", None)).to_series()


def _on_chunk(
    reader: _Reader, only: pl.Series | None, step: Callable[[Cases], T], chunk: pl.DataFrame, rows_before: int
) -> T:
    if only is not None:
        places = pl.int_range(chunk.height, eager=True).set(~only.slice(rows_before, chunk.height), None)
        chunk = pl.DataFrame([column.gather(places) for column in chunk.get_columns()])
    return step(reader(chunk, rows_before))
