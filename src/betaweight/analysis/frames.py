"""Results as Polars tables and as JSON values. An undefined number is null in both."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, is_dataclass
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from betaweight.core.arrays import Array, defined


def frame(columns: Mapping[str, Any]) -> pl.DataFrame:
    """Columns are arrays, lists of text or Series."""
    return pl.DataFrame([series(name, values) for name, values in columns.items()])


def short_frame(text: Mapping[str, list[str]], floats: Mapping[str, Array]) -> pl.DataFrame:
    """As `frame`, text first. A slice costs a tenth of a new Series, which is a fifth of the time of a small fit."""
    length = len(next(iter(text.values())))
    cells = [each if math.isfinite(each) else None for each in np.concatenate(list(floats.values())).tolist()]
    words, values = pl.Series("", [*chain(*text.values())], pl.String), pl.Series("", cells, pl.Float64)
    slices = [words.slice(place * length, length) for place in range(len(text))]
    slices += [values.slice(place * length, length) for place in range(len(floats))]
    first, *rest = map(pl.Series.alias, slices, (*text, *floats))
    return first.to_frame().hstack(rest, in_place=True)


def series(name: str, values: Any) -> pl.Series:
    if isinstance(values, pl.Series):
        return values.alias(name)
    if not isinstance(values, np.ndarray):
        return pl.Series(name, values, dtype=pl.String)
    if values.dtype.kind == "f" and not np.isfinite(values).all():
        return pl.Series(name, np.where(np.isinf(values), np.nan, values), nan_to_null=True)
    return pl.Series(name, values)


def struct(names: Sequence[str], rows: Iterable[Any]) -> pl.Series:
    """A column that holds a named number for each of `names`."""
    return frame(dict(zip(names, rows, strict=True))).to_struct()


def records(rows: Iterable[Mapping[str, Any]], schema: Mapping[str, Any]) -> pl.DataFrame:
    """Every column of the schema is there, whatever the rows hold."""
    return pl.DataFrame([[plain(row.get(name)) for name in schema] for row in rows], schema=dict(schema), orient="row")


def rows_of(columns: Mapping[str, Iterable[Any]]) -> list[dict[str, Any]]:
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def numbers(names: str) -> dict[str, Any]:
    return dict.fromkeys(names.split(), pl.Float64)


def texts(names: str) -> dict[str, Any]:
    return dict.fromkeys(names.split(), pl.String)


def plain(value: Any) -> Any:
    """The same value in the types that JSON has."""
    if isinstance(value, float | np.floating):
        return defined(value)
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, pl.DataFrame):
        return value.to_dicts()
    if isinstance(value, Mapping):
        return {key: plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    if hasattr(value, "to_dict"):
        return plain(value.to_dict())
    if is_dataclass(value):
        return {each.name: plain(getattr(value, each.name)) for each in fields(value)}
    return value
