"""The columns that many tables share, and their cells."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from betaweight.report.context import Context
from betaweight.report.document import Cell, Column, Interval, Table, Text, stat
from betaweight.wording.numbers import Style, format_level

Record = Mapping[str, Any]


def column(symbol: str, style: Style = "number", scale: str | None = None, spanner: "Text | None" = None) -> Column:
    """A column of numbers under one of our own symbols."""
    return Column(stat(symbol), style, spanner, scale=scale)


# A field of the results has the same column wherever it stands.
_COLUMNS = {
    "n": column("n", "count"),
    "b": column("B", scale="b"),
    "estimate": column("Estimate", scale="b"),
    "difference": column("Difference", scale="b"),
    "d": column("d", "statistic"),
    "se": column("SE", scale="b"),
    "beta": column("β", "statistic"),
    "r": column("r", "bounded"),
    "t": column("t", "statistic"),
    "f": column("F", "statistic"),
    "df": column("df", "df"),
    "df1": column("df_1", "df"),
    "df2": column("df_2", "df"),
    "p": column("p", "p"),
    "r2": column("R²", "r2"),
    "adj_r2": column("Adj. R²", "r2"),
    "see": column("SEE"),
    "f2": column("f²", "fine"),
    "cp": column("Cp", "statistic"),
    "aic": column("AIC", "statistic"),
    "bic": column("BIC", "statistic"),
    "tolerance": column("Tolerance", "r2"),
}


def headers(context: Context, stub: str, fields: str, **own: Column) -> list[Column]:
    """A column of names under `stub`, and one for each field that `cells` is given: the usual one, or its `own`."""
    known = _COLUMNS | {"ci": interval_column(context)} | own
    return [Column(stub), *(known[field] for field in fields.split())]


def spanned(context: Context, spanner: Text, fields: str, scale: str = "b") -> list[Column]:
    """The usual columns of these fields, under a header that they share."""
    return [replace(each, spanner=spanner, scale=each.scale and scale) for each in headers(context, "", fields)[1:]]


def cells(record: Record, fields: str, needs: str = "") -> list[Cell]:
    """The record's values of these fields. `ci` stands for the interval from `ci_low` to `ci_high`, and so on.

    A record that has no value of the field that it `needs` gets a dash instead.
    """
    if needs and record[needs] is None:
        return ["—"]
    return [
        record[field] if field in record else Interval(record[f"{field}_low"], record[f"{field}_high"])
        for field in fields.split()
    ]


def wanted(**fields: object) -> str:
    """Those of the fields that apply."""
    return " ".join(field for field, applies in fields.items() if applies)


def without_blank_columns(table: Table) -> Table:
    """A statistic that is undefined in every row, as tests are after a perfect fit, needs no column."""
    blank = (None, "", Interval(None, None))
    used = {at for row in table.rows for at, cell in enumerate(row.cells) if at < table.stub or cell not in blank}
    if len(used) == len(table.columns) or not table.rows:
        return table
    rows = [replace(row, cells=[cell for at, cell in enumerate(row.cells) if at in used]) for row in table.rows]
    return replace(table, columns=[each for at, each in enumerate(table.columns) if at in used], rows=rows)


def interval_column(
    context: Context, style: Style = "number", scale: str | None = "b", spanner: "Text | None" = None
) -> Column:
    return Column(f"{format_level(context.spec.level)} CI", style, spanner, optional=spanner is None, scale=scale)
