"""SPSS's active dataset: the dictionary of variables, their values, and the filter, weight and split in force."""

import copy
import math
import operator
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from functools import reduce
from itertools import count
from pathlib import Path
from typing import Any, Literal, TypeVar
from unicodedata import normalize

import numpy as np
import polars as pl

from betaweight import limits
from betaweight.core.arrays import Array
from betaweight.data.source import Variable
from betaweight.errors import InputError, match_name
from betaweight.frozen import frozen
from betaweight.spss.tokens import Lost, as_name
from betaweight.wording.messages import Message, Words
from betaweight.wording.words import listing

KEPT = "kept"  # SELECT IF only marks cases, so that the rest keep the row numbers of the source
ROW = "row"  # each case's row in the source, once SORT CASES has moved them

Type = Literal["number", "text"]
Values = TypeVar("Values", pl.Expr, pl.Series)
_FIRST_DAY = datetime(1582, 10, 14)  # SPSS counts seconds from it
_keys = count()


@frozen
class Column:
    """A variable. `key` names its values, and stays the same when the variable is renamed."""

    key: str
    variable: Variable
    width: int | None = None  # of a declared string, which cuts longer text short

    @property
    def name(self) -> str:
        return self.variable.name

    @property
    def label(self) -> str:
        return self.variable.label or self.name

    @property
    def type(self) -> Type:
        return "text" if self.variable.kind == "text" else "number"

    @property
    def scratch(self) -> bool:
        return self.name.startswith("#")

    @property
    def has_missing_codes(self) -> bool:
        return bool(self.variable.missing_values or self.variable.missing_ranges)

    def check_usable(self) -> None:
        """A faulty column stops a run only if it is used. Text with a fault can still be used as text."""
        problem = self.variable.problem
        if problem and (self.type == "number" or isinstance(problem, Lost)):
            raise InputError(problem)

    def why_text(self) -> Words:
        advice = f"{self.name} is a string. Give it numeric codes first, with RECODE ... INTO or AUTORECODE."
        return self.variable.problem or advice

    def shown(self, value: float | str | None) -> str:
        return "(missing)" if value is None else self.variable.value_labels.get(value) or shown(value)

    def level(self, value: float | str | None) -> str:
        """As the name of a group."""
        if self.variable.kind == "date" and isinstance(value, float) and value not in self.variable.value_labels:
            with suppress(OverflowError):
                return str(_FIRST_DAY + timedelta(seconds=round(value))).removesuffix(" 00:00:00")
        return self.shown(value) or "(blank)"

    def is_coded(self, values: Values) -> Values:
        """Which values are user-missing, for a variable that has such codes."""
        tests = [values == code for code in self.variable.missing_values]
        tests += [(values >= low) & (values <= high) for low, high in self.variable.missing_ranges]
        return reduce(operator.or_, tests)

    def valid(self) -> pl.Expr:
        """The values, with null for the user-missing ones."""
        values = pl.col(self.key)
        return pl.when(~self.is_coded(values)).then(values) if self.has_missing_codes else values


def fold(name: str) -> str:
    return normalize("NFC", name).casefold()


class Workspace:
    """Numbers are Float64 with null for system-missing. Strings are never null, and have no trailing spaces."""

    def __init__(self, name: str, height: int) -> None:
        self.name, self.height = name, height
        self.columns: dict[str, Column] = {}
        self.values: dict[str, pl.Series] = {KEPT: pl.repeat(True, height, eager=True).alias(KEPT)}
        self.filter: str | None = None
        self.weight: str | None = None
        self.split: tuple[str, ...] = ()
        self.unsaved: dict[str, str] = {}  # the names that skipped procedures would have used, and which would have
        self.skipped_saves: tuple[str, ...] = ()  # all such procedures, since not every name can be foreseen
        self.paths: Sequence[Path] = ()  # SAVE keeps the documents of the file that was opened
        self.fault: Message | None = None  # why none of it can be used; `Lost` if that was reported
        self.scratch: tuple[Column, ...] = ()  # these last until the transformations are carried out
        self._keys: dict[str, str] = {}

    def copy(self) -> "Workspace":
        """A snapshot. The values are shared, because a Series is never changed in place."""
        other = copy.copy(self)
        other.columns, other.values = dict(self.columns), dict(self.values)
        other.unsaved, other._keys = dict(self.unsaved), dict(self._keys)
        return other

    def part(self, columns: Iterable[Column]) -> "Workspace":
        """A snapshot of only these variables, to read values from."""
        other = copy.copy(self)
        other.columns = {column.key: self.columns[column.key] for column in columns}
        other.values = {key: self.stored(key) for key in (KEPT, *other.columns)}
        return other

    def all(self) -> list[Column]:
        return [column for column in self.columns.values() if not column.scratch]

    def find(self, name: str) -> Column | None:
        key = self._keys.get(name) or self._keys.get(fold(name))
        return self.columns[key] if key else None

    def require(self, name: str) -> Column:
        if column := self.find(name):
            return column
        if cause := self.unsaved.get(fold(name)):
            raise InputError(
                f"{name} would have been saved by {cause}, which was not run. "
                "Use a data file that already holds that column."
            )
        try:
            return self.require(match_name(name, [column.name for column in self.all()], "variable"))
        except InputError as error:
            if not self.skipped_saves:
                raise
            raise InputError(
                error.message + f" It may be a column saved by {listing(self.skipped_saves, 'or')}, which was not run. "
                "If so, use a data file that already holds it."
            ) from None

    def taken(self, name: str) -> bool:
        return fold(name) in self._keys or fold(name) in self.unsaved

    def first_free(self, names: Iterable[str]) -> str:
        return next(name for name in names if not self.taken(name))

    def free_suffix(self, roots: Sequence[str]) -> int:
        """The first number that gives unused names, as in COO_1 and then COO_2."""
        return next(n for n in count(1) if not any(self.taken(f"{root}_{n}") for root in roots))

    def add(self, variable: Variable, values: pl.Series | None = None, width: int | None = None) -> Column:
        if len(self.columns) >= limits.SYNTAX_VARIABLES:
            raise InputError(f"There are more than {limits.SYNTAX_VARIABLES:,} variables, which is the limit.")
        column = Column(f"v{next(_keys)}", variable, width)
        self.columns[column.key] = column
        self.scratch += (column,) if column.scratch else ()
        self._index(column)
        self.unsaved.pop(fold(variable.name), None)
        if values is not None:
            self._store(column.key, values)
        return column

    def add_new(self, variable: Variable, values: pl.Series, width: int | None = None) -> None:
        """In data that are being put together, where a name may not come twice."""
        if self.find(variable.name):
            raise InputError(f"There would be two variables named {variable.name}. Give one of them another name.")
        self.add(variable, values, width)

    def overwrite(self, column: Column, variable: Variable, values: pl.Series, width: int | None = None) -> None:
        """Another variable in this one's place, under its name."""
        self.columns[column.key] = Column(column.key, replace(variable, name=column.name), width)
        self._store(column.key, values)
        if variable.kind == "text":
            self.filter, self.weight = (None if key == column.key else key for key in (self.filter, self.weight))

    def take_settings(self, other: "Workspace") -> None:
        """The filter, weight and split of the data that these were made from, where their variables are still here."""

        def own(key: str | None) -> str | None:
            column = key and self.find(other.columns[key].name)
            return column.key if column and key and column.type == other.columns[key].type else None

        self.filter, self.weight = own(other.filter), own(other.weight)
        self.split = tuple(filter(None, map(own, other.split)))

    def change(self, column: Column, **changes: Any) -> None:
        current = self.columns[column.key]
        self.columns[column.key] = replace(current, variable=replace(current.variable, **changes))

    def rename(self, pairs: Sequence[tuple[Column, str]]) -> None:
        for column, _ in pairs:
            self._unindex(column)
        for column, name in pairs:
            if other := self.find(name):
                raise InputError(f"There is already a variable named {other.name}. Choose another name.")
            self.change(column, name=name)
            self._index(self.columns[column.key])

    def delete(self, columns: Iterable[Column]) -> None:
        for column in columns:
            if self.columns.pop(column.key, None):
                self._unindex(column)
                self.values.pop(column.key, None)
        self.filter = self.filter if self.filter in self.columns else None
        self.weight = self.weight if self.weight in self.columns else None
        self.split = tuple(key for key in self.split if key in self.columns)

    def keep(self, columns: Sequence[Column]) -> None:
        kept = {column.key: column for column in columns}
        self.delete([column for key, column in self.columns.items() if key not in kept])
        self.columns = kept

    def take(self, cases: slice) -> None:
        self.values = {key: values[cases] for key, values in self.values.items()}
        self.height = len(self.values[KEPT])

    def sort(self, keys: Sequence[tuple[Column, bool]]) -> None:
        self.values.setdefault(ROW, pl.int_range(1, self.height + 1, eager=True).alias(ROW))
        self.values = self.frame().sort(**ordering(keys)).to_dict()

    def frame(self) -> pl.DataFrame:
        """All the values, under their keys."""
        return pl.DataFrame(self.values | {key: self.stored(key) for key in self.columns})

    def without_dropped(self) -> "Workspace":
        """A copy that has only the cases that SELECT IF kept, numbered afresh."""
        other = self.copy()
        other.values.pop(ROW, None)
        if not (kept := other.values[KEPT]).all():
            other.values, other.height = pl.DataFrame(other.values).filter(kept).to_dict(), int(kept.sum())
        return other

    def stored(self, key: str) -> pl.Series:
        """The values as stored. A variable that nothing has been assigned to is missing or blank."""
        if key not in self.values:
            blank = pl.Series(key, [""]) if self.columns[key].type == "text" else pl.Series(key, [None], pl.Float64)
            self.values[key] = blank.new_from_index(0, self.height)
        return self.values[key]

    def valid(self, column: Column) -> pl.Series:
        column.check_usable()
        stored = self.stored(column.key)
        return stored.set(column.is_coded(stored), None) if column.has_missing_codes else stored

    def analysed(self) -> Array:
        """Which cases a procedure sees. A filter or weight that is zero or missing hides its case."""
        seen = self.unfiltered()
        return seen & (self.valid(self.columns[self.weight]).to_numpy() > 0) if self.weight else seen

    def unfiltered(self) -> Array:
        kept = self.values[KEPT].to_numpy()
        return kept & (np.abs(self.valid(self.columns[self.filter]).to_numpy()) > 0) if self.filter else kept

    def _store(self, key: str, values: pl.Series) -> None:
        self.values[key] = (values.fill_null("") if values.dtype == pl.String else values).alias(key)

    def _index(self, column: Column) -> None:
        # Other programs allow names that differ only in case, or that syntax cannot spell.
        self._keys[column.name] = column.key
        for spelling in (fold(column.name), fold(as_name(column.name))):
            self._keys.setdefault(spelling, column.key)

    def _unindex(self, column: Column) -> None:
        for spelling in (column.name, fold(column.name), fold(as_name(column.name))):
            if self._keys.get(spelling) == column.key:
                del self._keys[spelling]


def finite(values: pl.Series) -> pl.Series:
    """SPSS has no infinity and no NaN. Both are system-missing."""
    if math.isfinite(values.sum()):  # nearly always, and far quicker than a test of each
        return values
    return values.set(~values.is_finite().fill_null(True), None)


def in_order(column: Column) -> list[pl.Expr]:
    """Sort keys for SPSS's order. Strings go by letter whatever its case or accent, and then capitals first."""
    values = pl.col(column.key)
    if column.type == "number":
        return [values]
    return [values.str.normalize("NFD").str.replace_all(r"\p{M}", "").str.to_lowercase(), values]


def ordering(keys: Sequence[tuple[Column, bool]]) -> dict[str, Any]:
    """The arguments of a sort by each variable in turn, descending if so marked. Missing is lowest, and ties stay."""
    down = [descends for column, descends in keys for _ in in_order(column)]
    by = [key for column, _ in keys for key in in_order(column)]
    return {"by": by, "descending": down, "nulls_last": down, "maintain_order": True}


def check_size(cases: int, variables: int) -> None:
    if cases * variables > limits.HELD_VALUES or variables > limits.SYNTAX_VARIABLES:
        raise InputError(
            f"This would make {variables:,} variables for {cases:,} cases. The limits are "
            f"{limits.SYNTAX_VARIABLES:,} variables and {limits.HELD_VALUES:,} values."
        )


def shown(value: float | str) -> str:
    return value if isinstance(value, str) else f"{value:.15g}"
