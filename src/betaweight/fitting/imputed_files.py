"""How other programs lay out the imputations of a file, and how to tell such a file from an ordinary one."""

import re
from collections.abc import Collection, Sequence

import numpy as np
import polars as pl

from betaweight.data.source import Note, Source
from betaweight.data.table import Table
from betaweight.errors import InputError

STATA_NUMBER, STATA_INCOMPLETE = "_mi_m", "_mi_miss"
# Of SPSS, mice, Stata, SAS and ice; then as R's read.csv and its writers for Stata rename them.
IMPUTATION_COLUMNS = ("imputation_", ".imp", STATA_NUMBER, "_imputation_", "_mj", "x_mi_m", "x_imputation_", "_imp")
_CASE_NUMBERS = (".id", "_mi_id", "_mi", STATA_INCOMPLETE)  # what they add beside those
_DOUBTFUL = re.compile(r"x?[\W_]*imp(utation)?[\W_]*(n|no|nr|num|number|id)?", re.IGNORECASE)  # Amelia has imp
_WIDE = re.compile(r"_([1-9]\d*)_(.+)")


def imputation_column(names: Sequence[str]) -> str | None:
    return next((name for name in names if name.casefold() in IMPUTATION_COLUMNS), None)


def bookkeeping(names: Sequence[str]) -> list[str]:
    """The columns that such a program added, which are no predictors."""
    wide = _WIDE.fullmatch if STATA_INCOMPLETE in names else lambda _: None
    return [name for name in names if name.casefold() in (*IMPUTATION_COLUMNS, *_CASE_NUMBERS) or wide(name)]


def doubtful_columns(names: Sequence[str]) -> list[str]:
    """Those whose name may mean an imputation's number, but also importance, say."""
    return list(filter(_DOUBTFUL.fullmatch, names))


def shown_to_number_copies(source: Source, candidates: Collection[str], outcome: str) -> str | None:
    """The candidate that cuts the rows into parts of one length, which repeat the outcome in the same order."""
    for name in candidates:
        try:
            frame = pl.concat(source.load([name, outcome]).map(_chunk))
        except InputError:  # then it is no number
            continue
        if not frame[name].dtype.is_numeric():
            continue
        numbers, values = frame[name].to_numpy(), frame[outcome].to_physical().to_numpy()
        found, sizes = np.unique(numbers, return_counts=True)
        counted = len(found) > 1 and found[0] in (0, 1) and (np.diff(found) == 1).all() and found[-1] > 1
        if counted and np.ptp(sizes) == 0 and _repeats(values[numbers == 1], values[numbers == 2]):
            return name
    return None


def _chunk(frame: pl.DataFrame, _: int) -> pl.DataFrame:
    return frame


def _repeats(one: np.ndarray, other: np.ndarray) -> bool:
    """Far more often than by chance. They differ where the outcome was imputed."""
    chance = float(((np.unique(one, return_counts=True)[1] / len(one)) ** 2).sum())
    excess = float((one == other).mean()) - chance
    return excess > max(0.4 * (1 - chance), 4 * np.sqrt(chance * (1 - chance) / len(one)))


def stacked_if_wide(file: Source) -> Source:
    """Stata's style wide has each imputation of x in a column of its own, as _3_x."""
    if STATA_INCOMPLETE not in file.names or imputation_column(file.names):
        return file
    copies: dict[int, list[pl.Expr]] = {0: []}
    for found in filter(None, map(_WIDE.fullmatch, file.names)):
        if found[2] in file.names:
            copies.setdefault(int(found[1]), []).append(pl.col(found[0]).alias(found[2]))
    if len(copies) < 3:
        return file
    read = file.read()
    order = [*sorted(copies)[1:], 0]  # checks name rows of the first imputation, which are then the file's own
    each = [read.frame.with_columns(*copies[m], pl.lit(float(m)).alias(STATA_NUMBER)) for m in order]
    frame = pl.concat(each, how="vertical_relaxed", rechunk=False)
    return Table(frame, read.variables, file.name, file.weight, paths=file.paths, options=file.options)


def each_case_once(table: Table) -> Table:
    """For a description: the original cases of a stacked file, or else its first imputation."""
    name = imputation_column(table.names)
    if not name or not (numbers := table.frame[name]).dtype.is_numeric() or numbers.n_unique() < 2:
        return table
    first = numbers.sort(nulls_last=True)[0]
    which = f"imputation {first:g}" if first else "the original cases"
    note = Note(f"The file holds stacked imputations, numbered in {name}. This describes only {which}.")
    frame = table.frame.filter(numbers == first)
    return Table(
        frame, table.variables, table.name, table.weight, [*table.notes, note], table.paths, options=table.options
    )
