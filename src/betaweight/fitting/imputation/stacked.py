"""Files that hold several imputations of each case, one below the other, with 0 for the original."""

from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from betaweight import limits
from betaweight.core.arrays import Array
from betaweight.design.cases import Recipe, RowNumbers
from betaweight.design.design import Design
from betaweight.errors import InputError
from betaweight.expressions.grammar import quote
from betaweight.fitting.analysed import AnalysedData
from betaweight.fitting.imputation.imputed import Origin, analysed_together, refuse_unpoolable
from betaweight.fitting.imputed_files import STATA_INCOMPLETE
from betaweight.fitting.passes import Passes
from betaweight.wording.messages import named, phrase, setting


def from_stacked(passes: Passes, group: bool, like: Design | None = None) -> AnalysedData | None:
    """As one sample, the copies would give standard errors a fraction of their true size.

    None if the filter leaves only one of them.
    """
    study, name = passes.study, str(passes.study.stacked_in)
    frame, rows = held_rows(passes)
    numbers, kept = _numbers(frame[name]), _kept(passes.recipe, frame, rows)
    found = np.unique(numbers[kept]).tolist()
    if len(found) < 2 and not study.spec.imputed:
        return None
    imputations = [number for number in found if number]
    _refuse_unfit(passes, name, len(imputations))

    excluded = passes.recipe.excluded_rows
    if study.spec.exclude_row:  # a label has already found its case in every copy
        excluded = _in_every_copy(excluded, rows, numbers)

    def copy(mask: Array, listwise: bool = True) -> Passes:
        elsewhere = passes.recipe.elsewhere // len(found)
        recipe = replace(passes.recipe, listwise=listwise, elsewhere=elsewhere, excluded_rows=excluded)
        return Passes(study, recipe, (frame.filter(mask), rows[mask]))

    original = numbers == 0
    each = [copy((numbers == number) | _shared(frame, original, numbers == number)) for number in imputations]
    origin = Origin(tuple(imputations), copy(original, False) if 0 in found else None, name)
    data = analysed_together(each, origin, group, like)
    if origin.original and not data.sample.incomplete and (before := origin.original.sample()):
        return replace(data, sample=replace(data.sample, with_gaps=before.with_gaps, missing=before.missing))
    return data


def held_rows(passes: Passes) -> tuple[pl.DataFrame, Array]:
    """All the rows, and their numbers. Streamed data are read into memory, up to a limit."""
    if passes.held:
        return passes.held[0], _numbered(*passes.held)
    chunks, values = [], 0
    for chunk in passes.study.dataset.map(partial(_in_group, passes.recipe)):
        chunks.append(chunk)
        if (values := values + chunk[0].height * chunk[0].width) > limits.HELD_VALUES:
            problem = f"Imputations are held in memory, and these data have over {limits.HELD_VALUES:,} values."
            raise InputError(problem + " Use fewer variables or cases.")
    return pl.concat(frame for frame, _ in chunks), np.concatenate([rows for _, rows in chunks])


def _in_group(recipe: Recipe, frame: pl.DataFrame, rows: RowNumbers) -> tuple[pl.DataFrame, Array]:
    mask = np.ones(frame.height, dtype=bool)
    for name, code in recipe.group.items():
        mask &= (frame[name].to_physical() == code).fill_null(False).to_numpy()
    return frame.filter(mask), _numbered(frame, rows)[mask]


def _numbered(frame: pl.DataFrame, rows: RowNumbers) -> Array:
    return np.arange(rows + 1, rows + frame.height + 1) if isinstance(rows, int) else rows


def _kept(recipe: Recipe, frame: pl.DataFrame, rows: Array) -> Array:
    mask = recipe.passes_filter(frame.to_dict(), frame.height, rows)
    return np.ones(frame.height, dtype=bool) if mask is None else mask.to_numpy()


def _numbers(column: pl.Series) -> Array:
    """SPSS labels 0 as "Original data", and a sheet that it exports may hold that label."""
    if not column.dtype.is_numeric():
        column = column.cast(pl.String).str.strip_chars().str.replace("(?i)^original.*", "0")
    numbers = column.cast(pl.Float64, strict=False).to_numpy()
    if not ((numbers >= 0) & (numbers < 1e9) & (numbers % 1 == 0)).all():
        problem = f"{column.name} must number the imputations 1, 2, 3 in every row, with 0 for the original cases."
        raise InputError(problem + " Correct it, or rename it if it means something else.", "imputed")
    return numbers.astype(np.int64)


def _in_every_copy(excluded: tuple[int, ...], rows: Array, numbers: Array) -> tuple[int, ...]:
    """To leave out a row is to leave out its case, which has the same place in each imputation."""
    if not np.isin(excluded, rows).any():
        return ()
    copies = [rows[numbers == number] for number in np.unique(numbers)]
    if len(set(map(len, copies))) > 1:
        problem = "The imputations differ in length, so a row does not tell which case is meant. Leave it out with "
        raise InputError(problem + named("where") + ".", "exclude_row")
    table = np.array(copies)
    return tuple(table[:, np.isin(table, excluded).any(axis=0)].ravel().tolist())


def _shared(frame: pl.DataFrame, original: Array, own: Array) -> Array:
    """Stata's style mlong gives the complete cases once, among the original ones. Only those rows have the mark."""
    if STATA_INCOMPLETE in frame.columns:
        complete: Array = original & (frame[STATA_INCOMPLETE].cast(pl.Float64, strict=False).to_numpy() == 0)
        if own.sum() <= original.sum() - complete.sum():
            return complete
    return np.zeros(frame.height, dtype=bool)


def _refuse_unfit(passes: Passes, name: str, m: int) -> None:
    spec, original = passes.study.spec, setting(where=f"{quote(name)} == 0", imputed=None)
    if not 2 <= m <= limits.IMPUTATIONS:
        words = "Pooling takes from 2 to {:,} imputations, and {} numbers {:,}. To fit each alone, use {}."
        raise InputError(phrase(words, limits.IMPUTATIONS, name, m, setting(by=name, imputed=None)), "imputed")
    if spec.missing != "listwise":
        words = "The file already holds imputations, numbered in {}. Pool them with {}, or start afresh with {}."
        listwise = setting(missing="listwise", imputations=None, auxiliary=None)
        raise InputError(phrase(words, name, listwise, original), "missing")
    refuse_unpoolable(spec)
