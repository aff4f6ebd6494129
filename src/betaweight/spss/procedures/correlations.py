"""CORRELATIONS and PARTIAL CORR."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, combinations, product
from typing import NamedTuple

import numpy as np

from betaweight import limits
from betaweight.analysis.descriptives.group_means import Record
from betaweight.analysis.descriptives.plain_statistics import Correlations, correlate, describe_values
from betaweight.core.arrays import Array, defined
from betaweight.errors import InputError
from betaweight.report.document import Table
from betaweight.spss import lists
from betaweight.spss.procedure_data import Cases
from betaweight.spss.procedures.columns import about, by_variable
from betaweight.spss.procedures.running import Made, run_procedure
from betaweight.spss.reading import Reader, any_of, ignored, matrix_out, read_subcommands, whole
from betaweight.spss.session import Session
from betaweight.spss.table_cells import MEAN_SD_N, Line, Shown, figures, styled, table, three
from betaweight.spss.tokens import Cursor
from betaweight.spss.workspace import Column, Workspace
from betaweight.wording.words import listing

_OPTIONS = {
    "PRINT": any_of("TWOTAIL", "ONETAIL", "SIG", "NOSIG", "FULL", "LOWER", "LNODIAG"),
    "SIGNIFICANCE": any_of("TWOTAIL", "ONETAIL"),
    "MISSING": any_of("PAIRWISE", "LISTWISE", "ANALYSIS", "INCLUDE", "EXCLUDE"),
    "STATISTICS": any_of("DESCRIPTIVES", "XPROD", "CORR", "BADCORR", "NONE", ALL=("DESCRIPTIVES", "XPROD", "CORR")),
}
_MOST_SETS = 1_000


class _List(NamedTuple):
    rows: list[Column]
    columns: list[Column]
    controls: Sequence[Column] = ()
    orders: Sequence[int] = ()  # how many of the controls to take at a time

    @property
    def all(self) -> list[Column]:
        return lists.distinct([*self.rows, *self.columns, *self.controls])


def correlations(cursor: Cursor, session: Session) -> None:
    controlled, data = cursor.command == "PARTIAL CORR", session.workspace
    readers: dict[str, Reader] = {"VARIABLES": lambda cursor: [_list(cursor, data, controlled)], **_OPTIONS}
    readers |= {"MATRIX": partial(matrix_out, session), "FORMAT": ignored, "CI": ignored}
    asked = read_subcommands(cursor, readers, data)
    if "VARIABLES" not in asked:
        raise cursor.expected("variables to correlate")
    if "CI" in asked:
        session.skip(cursor, "gave no confidence intervals, because betaweight does not run /CI")
    options = {word for name in _OPTIONS for word in asked.get(name, ())}
    listwise = not options & {"ANALYSIS", "PAIRWISE"} if controlled else "LISTWISE" in options

    def make(cases: Cases) -> Made:
        for each in asked["VARIABLES"]:
            yield from _make(each, cases.complete(*each.all) if listwise else cases, options)

    columns = [column for each in asked["VARIABLES"] for column in each.all]
    run_procedure(cursor, session, "Partial Corr" if controlled else "Correlations", columns, options, make)


def _list(cursor: Cursor, data: Workspace, controlled: bool) -> _List:
    rows = lists.numbers(cursor, data)
    found = _List(rows, lists.numbers(cursor, data) if cursor.take("WITH") else rows)
    if controlled:
        cursor.need("BY")
        controls = lists.numbers(cursor, data)
        orders = list(dict.fromkeys(cursor.each_bracketed(whole(1, len(controls))))) or [len(controls)]
        if sum(math.comb(len(controls), order) for order in orders) > _MOST_SETS:
            raise InputError(f"These orders make more than {_MOST_SETS:,} sets of controls, which is the limit.")
        found = found._replace(controls=controls, orders=orders)
    if not 2 <= len(found.all) <= limits.DESIGN_COLUMNS:
        raise cursor.expected(f"from 2 to {limits.DESIGN_COLUMNS:,} numeric variables")
    return found


def _make(each: _List, cases: Cases, options: set[str]) -> Made:
    values, tails = cases.matrix(each.all), 1 if "ONETAIL" in options else 2
    if "DESCRIPTIVES" in options:
        found = zip(each.all, (describe_values(row, cases.frequencies) for row in values), strict=True)
        rows = [about(column) | {key: described[key] for key in MEAN_SD_N} for column, described in found]
        yield {"title": "Descriptive Statistics", "rows": rows}
        yield by_variable("Descriptive Statistics", "descriptives", MEAN_SD_N, rows)
    matrices = list(_matrices(each, correlate(values, cases.frequencies), options))
    yield {"title": "Correlations", "rows": [record for matrix in matrices for record in matrix.records(tails)]}
    yield from (matrix.partial_table(tails) if each.controls else matrix.table(tails, options) for matrix in matrices)


class _Matrix(NamedTuple):
    """The rows and columns are variables, by their places in `found`."""

    found: Correlations
    rows: dict[int, Column]
    columns: dict[int, Column]
    controls: Sequence[Column] | None  # None for CORRELATIONS

    def records(self, tails: int) -> Iterator[Record]:
        """Each pair once. `p` is two-sided, and `p_one_tailed` comes with it where that was asked for."""
        found, done = self.found, set[tuple[int, int]]()
        for (i, x), (j, y) in product(self.rows.items(), self.columns.items()):
            if i != j and (j, i) not in done:
                done.add((i, j))
                record = {"x": x.name, "y": y.name, **{key: defined(getattr(found, key)[i, j]) for key in "rpn"}}
                if self.controls is not None:
                    record |= {"df": defined(found.df[i, j]), "controls": [each.name for each in self.controls]}
                yield record | ({"p_one_tailed": defined(found.p[i, j] / 2)} if tails == 1 else {})

    def table(self, tails: int, options: set[str]) -> Table:
        found, lines, marks = self.found, list[Line](), set[str]()
        for i, column in self.rows.items():
            ps = self._line(found.p, i, diagonal=False) * tails / 2
            stars = ["" if "NOSIG" not in options else "**" if p < 0.01 else "*" if p < 0.05 else "" for p in ps]
            marks.update(stars)
            lines.append([column.label, "Pearson Correlation", map(three, self._line(found.r, i), stars)])
            lines.append([column.label, f"Sig. ({tails}-tailed)", styled(ps, "p")])
            if "XPROD" in options:
                lines.append([column.label, "Sum of Squares and Cross-products", self._line(found.cross_products, i)])
                lines.append([column.label, "Covariance", self._line(found.covariance, i)])
            lines.append([column.label, "N", styled(self._line(found.n, i), "count")])
        levels = [(mark, level) for mark, level in (("*", ".05"), ("**", ".01")) if mark in marks]
        notes = [f"{mark} Correlation is significant at the {level} level ({tails}-tailed)." for mark, level in levels]
        return table("Correlations", "correlations", ["", ""], self._headers, lines, *notes)

    def partial_table(self, tails: int) -> Table:
        lines: list[Line] = []
        for i, column in self.rows.items():
            ps, dfs = (self._line(each, i, diagonal=False) for each in (self.found.p, self.found.df))
            lines.append([column.label, "Correlation", self._line(self.found.r, i)])
            lines.append([column.label, f"Significance ({tails}-tailed)", styled(ps * tails / 2, "p")])
            lines.append([column.label, "df", styled(dfs, "df")])
        controls = listing((column.label for column in self.controls or ()), most=50) or "none"
        return table("Correlations", "partial", ["", ""], self._headers, lines, f"Control Variables: {controls}.")

    @property
    def _headers(self) -> Shown:
        return figures(column.label for column in self.columns.values())

    def _line(self, values: Array, row: int, diagonal: bool = True) -> Array:
        return np.array([values[row, j] if diagonal or j != row else np.nan for j in self.columns])


def _matrices(each: _List, simple: Correlations, options: set[str]) -> Iterator[_Matrix]:
    place, everything = {column.key: at for at, column in enumerate(each.all)}, dict(enumerate(each.all))
    rows, columns = ({place[column.key]: column for column in side} for side in (each.rows, each.columns))
    if not each.controls:
        yield _Matrix(simple, rows, columns, None)
    elif "CORR" in options:
        yield _Matrix(simple, everything, everything, [])
    for controls in chain.from_iterable(combinations(each.controls, order) for order in each.orders):
        yield _Matrix(simple.controlling([place[column.key] for column in controls]), rows, columns, controls)
