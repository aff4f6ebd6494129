"""SPSS's tables, whose numbers people compare digit for digit with their old output."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from betaweight.report.document import Cell, Column, Number, Row, Table
from betaweight.wording.numbers import Style, format_level

Line = list[Any]
"""A row's labels, and last its values: a record, or a list in the order of the columns."""
Shown = Mapping[Any, Column | str]
"""A column for each key of the records. A bare header stands for a `figure`."""


def table(
    title: str, key: str, stubs: Sequence[str], shown: Shown, lines: Iterable[Line], *notes: str, repeats: bool = False
) -> Table:
    """`stubs` head the labels. Unless it `repeats`, a label that others follow is shown only where it changes."""
    columns = {name: figure(each) if isinstance(each, str) else each for name, each in shown.items()}
    rows, before = [], Line()
    for *labels, values in lines:
        same = 0
        while not repeats and same < len(before) - 1 and labels[same] == before[same]:
            same += 1
        record = values if isinstance(values, Mapping) else dict(zip(shown, values, strict=True))
        cells = (_cell(record.get(name), column) for name, column in columns.items())
        rows.append(Row([*[None] * same, *labels[same:], *cells]))
        before = labels
    return Table(title, [*map(Column, stubs), *columns.values()], rows, list(notes), key, len(stubs))


def three(value: float | None, mark: str = "") -> Cell:
    """Three decimals and no leading zero, as SPSS prints. More where three would say nothing of the value."""
    if value is None or math.isnan(value):
        return None
    return Number(float(value), "number" if 0 < abs(value) < 0.0005 else "r2", mark)


def _cell(value: Any, column: Column) -> Cell:
    if isinstance(value, Number | str) or value is None:
        return value
    return three(value) if column.style == "number" else value if math.isfinite(value) else None


def figure(header: str, spanner: str | None = None, optional: bool = False) -> Column:
    """A column whose plain numbers are shown by `three`."""
    return Column(header, "number", spanner, optional)


def figures(headers: Iterable[str]) -> dict[int, Column]:
    return dict(enumerate(map(figure, headers)))


def spanned(spanner: str, optional: bool = False, **headers: str) -> dict[str, Column]:
    return {key: figure(header, spanner, optional) for key, header in headers.items()}


def styled(values: Iterable[float | None], style: Style) -> list[Cell]:
    """A line that has a style of its own, as the Sig. in a table of correlations."""
    return [Number(None if value is None or math.isnan(value) else float(value), style) for value in values]


def interval(level: float, of: str = "", end: str = "") -> dict[str, Column]:
    return spanned(f"{format_level(level)} Confidence Interval{of}", ci_low=f"Lower{end}", ci_high=f"Upper{end}")


N, SIG, DF = Column("N", "count"), Column("Sig.", "p"), Column("df", "df")
MEAN_SD_N = {"mean": figure("Mean"), "sd": figure("Std. Deviation"), "n": N}
ANOVA = {"ss": figure("Sum of Squares"), "df": DF, "ms": figure("Mean Square"), "f": figure("F"), "p": SIG}
F_TEST = {"f": figure("Statistic"), "df1": Column("df1", "df"), "df2": Column("df2", "df"), "p": SIG}
