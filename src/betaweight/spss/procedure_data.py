"""The data as one procedure sees them: filtered, weighted and split."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from betaweight import limits
from betaweight.analysis.descriptives.counted import Counted
from betaweight.caching import cached_property
from betaweight.core.arrays import Array
from betaweight.data.source import Variable
from betaweight.errors import InputError
from betaweight.fitting.imputed_files import IMPUTATION_COLUMNS
from betaweight.frozen import frozen
from betaweight.report.document import Block, Heading, Paragraph
from betaweight.spss.session import Session
from betaweight.spss.workspace import KEPT, ROW, Column, finite, in_order
from betaweight.wording.words import listing


class Snapshot:
    """Columns come in the order of the source, whatever SORT CASES did, so that a row number points into the file."""

    def __init__(self, session: Session, columns: Iterable[Column | None], include_user_missing: bool = False) -> None:
        workspace, waiting = session.workspace, session.bootstrap
        required = [workspace.columns[key] for key in waiting.complete if key in workspace.columns] if waiting else []
        used, split = list(filter(None, columns)), workspace.split
        self.imputation = _imputation(session, used)  # the split variable that numbers stacked imputations
        if self.imputation and self.imputation.key not in split:
            split = (self.imputation.key, *split)
        settings = [workspace.columns[key] for key in (workspace.filter, workspace.weight, *split) if key]
        # Only what is needed is held on to, so that the columns which later commands replace can be freed.
        self._workspace = workspace.part([*used, *settings])
        self._arrays: dict[tuple[str, bool], Array] = {}
        self.include_user_missing = include_user_missing
        self.name, self.height = workspace.name, workspace.height
        self.weight = workspace.columns[workspace.weight] if workspace.weight else None
        self.split = [workspace.columns[key] for key in split]
        self.source_rows = workspace.values[ROW].to_numpy() - 1 if ROW in workspace.values else None  # of each case
        self.places = None if self.source_rows is None else np.argsort(self.source_rows)  # of each row, once sorted
        seen = workspace.analysed()
        for column in required:
            codes_count = waiting and waiting.include_user_missing
            values = workspace.stored(column.key) if codes_count else workspace.valid(column)
            seen = seen & values.is_not_null().to_numpy()
        self._rows = np.flatnonzero(seen if self.places is None else seen[self.places])
        if not len(self._rows):
            raise InputError(f"No cases are left{self._selection_text(' after ')}. Check the commands above.")

    @property
    def cases(self) -> "Cases":
        return Cases(self, self._rows)

    def stored(self, column: Column) -> pl.Series:
        return self._in_source_order(self._workspace.stored(column.key))

    def valid(self, column: Column) -> pl.Series:
        """Null where missing."""
        column.check_usable()
        values = self._workspace.stored(column.key) if self.include_user_missing else self._workspace.valid(column)
        return self._in_source_order(values)

    def array(self, column: Column, as_stored: bool = False) -> Array:
        """NaN where missing. A string gives its place among the variable's strings, so that it sorts as they do."""
        if (key := (column.key, as_stored)) not in self._arrays:
            column.check_usable()
            values = self.stored(column) if as_stored else self.valid(column)
            if column.type == "text":
                strings = self.stored(column).unique().to_frame().sort(in_order(column)).to_series()
                values = values.cast(pl.Enum(strings)).to_physical().cast(pl.Float64)
            self._arrays[key] = values.to_numpy()
        return self._arrays[key]

    def value(self, column: Column, row: int) -> Any:
        return self._workspace.stored(column.key)[int(row if self.places is None else self.places[row])]

    @cached_property
    def case_numbers(self) -> Array:
        """What SPSS calls each row: its place among the cases that are left, in their present order."""
        return np.cumsum(self._workspace.values[KEPT].to_numpy())[slice(None) if self.places is None else self.places]

    def save(self, session: Session, name: str, label: str, values: Array) -> None:
        ordered = values if self.source_rows is None else values[self.source_rows]
        session.add_saved(Variable(name, label=label), finite(pl.Series(ordered, dtype=pl.Float64)))

    def opening(self, title: str, line: int) -> list[Block]:
        """A procedure's heading, and what was in force when it ran."""
        parts = [f"Data: {self.name}{self._selection_text(', after ')}."]
        if self.split:
            parts.append(f"Split by {listing(column.name for column in self.split)}.")
        return [Heading(f"{title} (line {line})"), Paragraph(" ".join(parts), small=True)]

    def _selection_text(self, lead: str) -> str:
        workspace = self._workspace
        parts = [] if workspace.values[KEPT].all() else ["SELECT IF"]
        parts += [f"FILTER BY {workspace.columns[workspace.filter].name}"] if workspace.filter else []
        parts += [f"WEIGHT BY {self.weight.name}"] if self.weight else []
        return lead + listing(parts) if parts else ""

    def _in_source_order(self, values: pl.Series) -> pl.Series:
        return values if self.places is None else values.gather(self.places)


@frozen
class Cases:
    """Some of a snapshot's rows, counted from 0. Those of one cell or split group know its factors and their values."""

    data: Snapshot
    rows: Array
    factors: Sequence[Column] = ()
    codes: Sequence[Any] = ()

    @property
    def levels(self) -> list[str]:
        return list(map(Column.level, self.factors, self.codes))

    @property
    def group(self) -> dict[str, str] | None:
        """As a split group, where a blank string counts as missing. None without SPLIT FILE."""
        pairs = zip(self.factors, self.codes, strict=True)
        return {column.name: column.level(None if code == "" else code) for column, code in pairs} or None

    @property
    def frequencies(self) -> Array | None:
        return self.values(self.data.weight) if self.data.weight else None

    @property
    def weights(self) -> Array:
        return self.values(self.data.weight) if self.data.weight else np.ones(len(self.rows))

    @property
    def n(self) -> float:
        return float(self.weights.sum() if self.data.weight else len(self.rows))

    def values(self, column: Column, as_stored: bool = False) -> Array:
        return np.take(self.data.array(column, as_stored), self.rows)

    def matrix(self, columns: Sequence[Column]) -> Array:
        """One row for each variable."""
        return np.array([self.values(column) for column in columns]).reshape(len(columns), len(self.rows))

    def where(self, kept: Array) -> "Cases":
        return self if kept.all() else replace(self, rows=self.rows[kept])

    def complete(self, *columns: Column, as_stored: bool = False) -> "Cases":
        """Those that have a value of each of these variables."""
        lacking = np.zeros(len(self.rows), bool)
        for column in columns:
            lacking |= np.isnan(self.values(column, as_stored))
        return self.where(~lacking)

    def counted(self, column: Column) -> Counted:
        valid = self.complete(column)
        return Counted.of(valid.values(column), valid.weights)

    def cell_numbers(self, factors: Sequence[Column]) -> Array:
        """The place of each case's stored values among the combinations that occur. System-missing comes first."""
        numbers = np.zeros(len(self.rows), np.int64)
        for at, column in enumerate(factors):
            stored = np.nan_to_num(self.values(column, as_stored=True), nan=-np.inf)
            codes, places = np.unique(stored, return_inverse=True)
            numbers = np.unique(numbers * len(codes) + places, return_inverse=True)[1] if at else places
        return numbers

    def cells(self, factors: Sequence[Column]) -> list["Cases"]:
        """In order. With no factor, all the cases are one cell."""
        if not factors:
            return [Cases(self.data, self.rows)]
        sizes = np.bincount(numbers := self.cell_numbers(factors))
        if (count := len(sizes)) > limits.GROUPS:
            names = listing(column.name for column in factors)
            raise InputError(f"There are {count:,} groups of {names}, and the limit is {limits.GROUPS:,}.")
        parts = np.split(self.rows[np.argsort(numbers, kind="stable")], sizes.cumsum())[:-1]
        return [Cases(self.data, rows, factors, [self.data.value(each, rows[0]) for each in factors]) for rows in parts]

    def split_groups(self) -> list["Cases"]:
        return self.cells(self.data.split)


def group_title(group: dict[str, str] | None) -> str:
    return ", ".join(f"{name} = {level}" for name, level in (group or {}).items())


def _imputation(session: Session, used: Sequence[Column]) -> Column | None:
    """As one sample, the copies would give standard errors a fraction of their size, so they are split unasked."""
    workspace = session.workspace
    column = next(filter(None, map(workspace.find, IMPUTATION_COLUMNS)), None)
    if not column or column.type != "number" or column.key in workspace.split:
        return column if column and column.type == "number" else None
    if column in used or workspace.stored(column.key).filter(workspace.analysed()).n_unique() < 2:
        return None
    message = (
        f"The data hold stacked imputations, and no SPLIT FILE by {column.name} is in force. SPSS would count each "
        f"case once for every copy. They are analysed here as if split. Add SPLIT FILE LAYERED BY {column.name}."
    )
    session.notify("stacked_unsplit", "warning", message, column.name)
    return column
