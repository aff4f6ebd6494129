"""The gaps in the original cases, and the values that fill them."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from betaweight.analysis.descriptives.plain_statistics import describe_values
from betaweight.analysis.frames import numbers, records, texts
from betaweight.caching import remembered
from betaweight.core.arrays import Array
from betaweight.design.cases import as_numbers
from betaweight.design.factors import level_names
from betaweight.fitting.imputation.imputed import ImputedData, analysed_rows
from betaweight.frozen import frozen

MOST_PATTERNS = 100


@frozen
class Filled:
    """One column's distinct values, with the cases that were seen to have each and, on average, were given it."""

    name: str
    values: Array
    observed: Array
    imputed: Array
    levels: tuple[str, ...]  # the values' names, if they are categories


@remembered
def gaps_of(data: ImputedData) -> dict[str, Array]:
    """Whether each analysed row lacked each column, for those with a gap. Empty if the original cases are unknown."""
    if data.origin.original is None:
        return {}
    frame, drawn = analysed_rows(data.origin.original)[0], data.origin.drawn
    gaps = {name: np.isnan(as_numbers(frame[name])) for name in (drawn.methods if drawn else data.formula.sources)}
    return {name: each for name, each in gaps.items() if each.any()}


def pattern_table(data: ImputedData) -> pl.DataFrame:
    """The commonest sets of columns that rows lack together."""
    gaps, rows = gaps_of(data), []
    if gaps:
        counts = pl.DataFrame(list(gaps.values()), orient="col").to_struct().value_counts().rows()
        found = sorted((-count, tuple(pattern.values())) for pattern, count in counts)
        total = -sum(count for count, _ in found)
        rows = [
            {"lacks": np.array(list(gaps))[list(pattern)].tolist(), "rows": -count, "share": -count / total}
            for count, pattern in found[:MOST_PATTERNS]
        ]
    return records(rows, {"lacks": pl.List(pl.String), "rows": pl.Int64, "share": pl.Float64})


@remembered
def filled_columns(data: ImputedData) -> list[Filled]:
    """What was imputed is what the completed copies have more of, so their rows need not be matched."""
    if data.origin.original is None:
        return []
    original, found = analysed_rows(data.origin.original)[0], []
    copies = [analysed_rows(each.need_cases())[0] for each in data.each]
    for name in gaps_of(data):
        seen = as_numbers(original[name])
        values, counts = np.unique(np.concatenate([as_numbers(each[name]) for each in copies]), return_counts=True)
        seen = np.sort(seen[~np.isnan(seen)])
        observed = np.searchsorted(seen, values, "right") - np.searchsorted(seen, values)
        imputed = counts / len(copies) - observed
        if len(seen) == observed.sum() > 0 and imputed.min() >= 0 and imputed.any():  # else they hold other cases
            levels = level_names(data.described[name], values.tolist()) if _has_levels(data, name) else ()
            found.append(Filled(name, values, observed, imputed, levels))
    return found


def _has_levels(data: ImputedData, name: str) -> bool:
    if name in data.variables:
        return name in data.design.factors
    drawn = data.origin.drawn
    return drawn.methods[name].startswith("logistic") if drawn else data.described[name].categorical


def value_table(data: ImputedData) -> pl.DataFrame:
    """The mean and SD of a number, or the share in each level, among the observed values and the imputed ones."""
    rows = (row for each in filled_columns(data) for row in _compared(each, len(data.each)))
    return records(
        rows, {**texts("name level"), **numbers("n_observed observed sd_observed n_imputed imputed sd_imputed")}
    )


def _compared(column: Filled, m: int) -> Iterator[dict[str, Any]]:
    sides = {"observed": column.observed, "imputed": column.imputed}
    row = {"name": column.name, **{f"n_{side}": round(counts.sum(), 6) for side, counts in sides.items()}}
    for at, level in enumerate(column.levels):
        yield row | {"level": level, **{side: counts[at] / counts.sum() for side, counts in sides.items()}}
    if not column.levels:
        for side, counts in sides.items():
            found = describe_values(column.values, counts * (m if side == "imputed" else 1))
            row |= {side: found["mean"], f"sd_{side}": found["sd"]}
        yield row
