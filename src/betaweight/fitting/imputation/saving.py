"""The imputations as a file in SPSS's layout: the original cases, numbered 0, and each completed copy below them."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from betaweight import limits
from betaweight.data.source import Variable
from betaweight.data.table import Table, frame_of
from betaweight.design.cases import as_numbers
from betaweight.errors import InputError
from betaweight.fitting.analysed import AnalysedData
from betaweight.fitting.imputation.imputed import ImputedData, analysed_rows
from betaweight.fitting.imputation.stacked import held_rows
from betaweight.fitting.passes import Passes
from betaweight.prepare.saving import as_saved, new_columns, new_variables
from betaweight.wording.messages import setting

NUMBER = Variable("Imputation_", label="Imputation Number", value_labels={0: "Original data"}, format="F8.0")
_ROW = "(row of the source)"


def stacked_table(groups: Sequence[AnalysedData], path: str | Path) -> Table:
    """Every column of the source and the new variables, for the rows that were analysed.

    A survey keeps its other rows too, as they are, since its design is counted from them all.
    """
    made = [len(data.each) for data in groups if isinstance(data, ImputedData) and data.origin.drawn]
    if not made:
        raise InputError("Nothing was imputed. That takes missing values, and " + setting(missing="impute") + ".")
    study, source = groups[0].study, groups[0].study.source.read()
    refuse_large_file((1 + max(made)) * sum(data.sample.n for data in groups) * len(source.names))
    old = [name for name in source.names if name == study.stacked_in or name.casefold() == NUMBER.name.casefold()]
    stored = frame_of([column for column in source.frame.get_columns() if column.name not in old])
    copies = [copy for data in groups for copy in _numbered(_copies(data, stored, max(made), path))]
    if study.recipe.strata:
        rows = stored.with_columns(pl.Series(_ROW, np.arange(1, stored.height + 1)))
        if study.plan:  # the design may be among the new variables
            rows = rows.with_columns(pl.concat(new_columns(study.plan, study.dataset, path)[0]))
        others = rows.filter(~rows[_ROW].is_in(pl.concat(copy[_ROW] for copy in copies).implode()))
        copies += _numbered([others] * (max(made) + 1))
    frame = pl.concat(copies, how="diagonal_relaxed").sort(NUMBER.name, _ROW, maintain_order=True).drop(_ROW)
    variables = {name: each for name, each in source.variables.items() if name not in old} | {NUMBER.name: NUMBER}
    variables |= new_variables(study.plan, study.dataset) if study.plan else {}
    return Table(frame, variables, source.name, source.weight, paths=source.paths)


def refuse_large_file(values: float) -> None:
    if values > limits.HELD_VALUES:
        problem = f"The stacked file would have over {limits.HELD_VALUES:,} values."
        raise InputError(problem + " Make fewer imputations, or start from a file with fewer columns.")


def _numbered(copies: Sequence[pl.DataFrame]) -> list[pl.DataFrame]:
    return [copy.select(pl.lit(number).alias(NUMBER.name), pl.all()) for number, copy in enumerate(copies)]


def _copies(data: AnalysedData, stored: pl.DataFrame, m: int, path: str | Path) -> list[pl.DataFrame]:
    """The original and each imputation. A group with nothing missing is repeated as it is."""
    imputed = data if isinstance(data, ImputedData) and data.origin.drawn else None
    passes = (imputed and imputed.origin.original) or data.need_cases()
    original, rows = analysed_rows(Passes(passes.study, passes.recipe, held_rows(passes)))
    cells = stored[rows - 1].with_columns(pl.Series(_ROW, rows))
    frames, names = [original] * (m + 1), []
    ones = [pl.lit(1.0).alias(data.frequency)] if imputed and data.frequency else []  # each case has a row of its own
    if imputed and imputed.origin.drawn:
        names = [name for name in imputed.origin.drawn.methods if name in cells.columns]
        frames = [original, *(analysed_rows(each.need_cases())[0] for each in imputed.each)]
    made = new_variables(data.study.plan, data.study.dataset) if data.study.plan else {}
    return [
        cells.with_columns(
            *(_as_stored(cells[name], original[name], frame[name]).alias(name) for name in names),
            *as_saved(made, path, frame),
        ).with_columns(ones)
        for frame in frames
    ]


def _as_stored(cells: pl.Series, before: pl.Series, after: pl.Series) -> pl.Series:
    """A gap gets the cell of a row that has its new value, so that it is spelt as the file spells it."""
    old, new, cells = as_numbers(before), as_numbers(after), cells.alias("cell")
    order, gaps = np.argsort(old), np.flatnonzero(np.isnan(old))
    rows = np.arange(len(old))
    rows[gaps] = order[np.minimum(np.searchsorted(old[order], new[gaps]), len(old) - 1)]
    unseen = pl.Series(old[rows] != new)  # a value past the observed ones, or one that is still missing
    if not unseen.any():
        return cells.gather(rows)
    numbers = pl.Series(new, nan_to_null=True).set(~unseen, None)
    if not numbers.count():
        return cells.gather(rows).scatter(unseen.arg_true(), None)
    return numbers.cast(cells.dtype).zip_with(unseen, cells.gather(rows))
