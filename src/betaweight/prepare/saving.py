"""The new variables as columns of a saved data file."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

import polars as pl

from betaweight.data.source import Dataset, Variable
from betaweight.data.table import frame_of
from betaweight.prepare.plan import Plan


def new_columns(plan: Plan, dataset: Dataset, path: str | Path) -> tuple[Iterator[pl.DataFrame], dict[str, Variable]]:
    variables = new_variables(plan, dataset)
    return dataset.map(partial(_chunk, variables, path)), variables


def new_variables(plan: Plan, dataset: Dataset) -> dict[str, Variable]:
    """One with no label is labelled with its definition."""
    variables = {}
    for name in plan.inputs:
        own = dataset.variables[name]
        label = own.label or plan.computed.get(name) or f"Mean of {plan.scales[name].typed()}"
        variables[name] = replace(own, label=f"{label} ({own.unit})" if own.unit else label)
    return variables


def as_saved(variables: Mapping[str, Variable], path: str | Path, frame: pl.DataFrame) -> list[pl.Series]:
    """A format that has no labels gets levels in words."""
    in_words = Path(path).suffix.lower() not in (".sav", ".zsav", ".parquet")

    def column(name: str) -> pl.Series:
        values, variable = frame.get_column(name).alias("cell"), variables[name]
        values = values.fill_nan(None) if values.dtype.is_float() else values
        if in_words and variable.kind == "labelled":
            values = values.replace_strict(variable.value_labels, default=None, return_dtype=pl.String)
        return values.alias(name)

    return list(map(column, variables))


def _chunk(variables: Mapping[str, Variable], path: str | Path, chunk: pl.DataFrame, _: int) -> pl.DataFrame:
    return frame_of(as_saved(variables, path, chunk))
