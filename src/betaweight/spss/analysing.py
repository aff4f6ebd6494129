"""A procedure's cases as the engine takes them, and its results for each split group."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from betaweight.analysis.groups import analyses_of
from betaweight.core.arrays import Array
from betaweight.data import Table
from betaweight.data.source import Variable
from betaweight.expressions.grammar import quote
from betaweight.result import Result
from betaweight.spec import Spec
from betaweight.spss.procedure_data import Cases
from betaweight.spss.workspace import Column

_CHOSEN, _GROUP = "(chosen by the syntax)", "(split group)"  # names that no SPSS variable can have


def case_options(chosen: Cases) -> dict[str, Any]:
    """The options of a Spec that pick, split and weight the rows of `case_table`."""
    data = chosen.data
    return {
        "where": None if len(chosen.rows) == data.height else f"{quote(_CHOSEN)} == 1",
        "by": (_GROUP,) if data.split else (),
        "frequency": data.weight and data.weight.name,
    }


def case_table(chosen: Cases, used: Iterable[Column | None], changed: Mapping[str, Array] | None = None) -> Table:
    """Every row of the source, with its group and whether it is chosen. `changed` values lose their codes."""
    data, values, variables = chosen.data, {}, {}
    for column in filter(None, (*used, data.weight)):
        column.check_usable()
        codes: dict[str, Any] = {"missing_values": (), "missing_ranges": ()} if data.include_user_missing else {}
        values[column.name] = data.stored(column)
        variables[column.name] = replace(column.variable, kind=column.type, problem=None, **codes)
    for name, array in (changed or {}).items():
        values[name], variables[name] = pl.Series(array, nan_to_null=True), Variable(name, label=variables[name].label)
    if len(chosen.rows) < data.height:
        values[_CHOSEN] = pl.Series(np.bincount(chosen.rows, minlength=data.height), dtype=pl.Float64)
    if data.split:
        values[_GROUP] = pl.Series(Cases(data, np.arange(data.height)).cell_numbers(data.split), dtype=pl.Float64)
    return Table(pl.DataFrame(values), variables, data.name, as_codes=True)


def group_results(table: Table, spec: Spec, groups: Sequence[Cases]) -> list[Result]:
    analyses, _ = analyses_of(table, spec)
    for analysis, cases in zip(analyses, groups, strict=True) if spec.by else ():
        analysis.group = cases.group
    return list(map(Result, analyses))
