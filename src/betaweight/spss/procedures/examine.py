"""EXAMINE, which the menus call Explore."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from betaweight.analysis.descriptives.counted import LILLIEFORS_HIGHEST, PERCENTILE_METHODS, Counted
from betaweight.analysis.descriptives.group_means import Record, t_test
from betaweight.report import document
from betaweight.report.document import Block, Number, Table
from betaweight.spss import lists
from betaweight.spss.procedure_data import Cases
from betaweight.spss.procedures.columns import HEADERS, about, levene_table, levene_tests
from betaweight.spss.procedures.frequencies import named_percentiles, percent, percent_name
from betaweight.spss.procedures.running import Made, run_procedure
from betaweight.spss.reading import (
    Asked,
    Reader,
    any_of,
    keywords,
    number_after,
    one_of,
    present,
    read_subcommands,
    unbuilt,
)
from betaweight.spss.session import Session
from betaweight.spss.table_cells import SIG, Line, Shown, figure, figures, table
from betaweight.spss.tokens import Cursor
from betaweight.spss.workspace import Column
from betaweight.wording.numbers import format_level

_PERCENTS = (5.0, 10.0, 25.0, 50.0, 75.0, 90.0, 95.0)
_PLOTS = ("BOXPLOT", "HISTOGRAM", "NPPLOT", "STEMLEAF", "SPREADLEVEL")
_STATISTICS = ("DESCRIPTIVES", "EXTREME")
_GROUPS_ACROSS = 5


def examine(cursor: Cursor, session: Session) -> None:
    readers: dict[str, Reader] = {
        "VARIABLES": partial(_variables, session),
        "STATISTICS": keywords(session, (*_STATISTICS, "NONE"), ALL=_STATISTICS),
        "PLOT": keywords(session, (*_PLOTS, "NONE"), ALL=_PLOTS),
        "PERCENTILES": _percentiles,
        "CINTERVAL": Cursor.level,
        "COMPARE": one_of("GROUPS", "VARIABLES"),
        "ID": lambda cursor: lists.variable(cursor, session.workspace),
        "MISSING": any_of("LISTWISE", "PAIRWISE", "EXCLUDE", "INCLUDE", "REPORT", "NOREPORT"),
        "TOTAL": present,
        "NOTOTAL": present,
        **unbuilt(session, "MESTIMATORS", "SCALE", "FREQUENCIES"),
    }
    asked = read_subcommands(cursor, readers, session.workspace)
    if "VARIABLES" not in asked:
        raise cursor.expected("numeric variables")
    request = _Examine(asked, cursor)
    if "STEMLEAF" in request.plots:
        session.skip(cursor, "drew a histogram in place of STEMLEAF")
    if "SPREADLEVEL" in request.plots:
        session.skip(cursor, "skipped the plot of SPREADLEVEL, and tested the untransformed values")
    columns = [*request.variables, *chain(*request.designs), *filter(None, [request.identifier])]
    run_procedure(cursor, session, "Explore", columns, request.missing, request.make)


def _variables(session: Session, cursor: Cursor) -> tuple[list[Column], list[list[Column]]]:
    """In `y BY a b BY c`, only the neighbours of the second BY are crossed."""
    variables, designs = lists.numbers(cursor, session.workspace), list[list[Column]]()
    while cursor.take("BY"):
        factors = lists.variables(cursor, session.workspace)
        if designs:
            designs[-1].append(factors.pop(0))
        designs += [[factor] for factor in factors]
    return variables, designs


def _percentiles(cursor: Cursor) -> tuple[Sequence[float], str]:
    percents = cursor.each_bracketed(percent) or _PERCENTS
    cursor.take("=")
    method = cursor.keyword(*PERCENTILE_METHODS, "NONE") or "HAVERAGE"
    return () if method == "NONE" else percents, method


class _Explored(NamedTuple):
    """One variable in one cell."""

    cases: Cases
    counted: Counted
    row: Record


class _Examine:
    def __init__(self, asked: Asked, cursor: Cursor) -> None:
        self.variables, designs = asked["VARIABLES"]
        # The factors of each set of tables. The total has none.
        self.designs = designs if designs and "NOTOTAL" in asked else [[], *designs]
        self.identifier: Column | None = asked.get("ID")
        self.statistics = asked.get("STATISTICS") or {"DESCRIPTIVES": []}
        self.extremes = max(int(number_after(self.statistics, "EXTREME", 5, cursor)), 1)
        self.percents, self.method = asked.get("PERCENTILES", ((), "NONE"))
        self.plots = {*(asked.get("PLOT") or ("BOXPLOT", "STEMLEAF"))} - {"NONE"}
        self.level, self.missing = asked.get("CINTERVAL", 0.95), asked.get("MISSING", ())
        self.side_by_side = asked.get("COMPARE") == "VARIABLES"

    def make(self, cases: Cases) -> Made:
        factors = () if "REPORT" in self.missing else chain(*self.designs)
        listwise = [] if "PAIRWISE" in self.missing else [*self.variables, *factors]
        rows, homogeneity, plots = [], [], []
        for design in self.designs:
            cells = (cases if "REPORT" in self.missing else cases.complete(*design)).cells(design)
            explored = [list(self._explore(cells, column, listwise)) for column in self.variables]
            by = [factor.name for factor in design]
            tests = [
                {**about(column), "by": by, "homogeneity": levene_tests([each.counted for each in own])}
                for column, own in zip(self.variables, explored, strict=True)
                if design and "SPREADLEVEL" in self.plots
            ]
            yield from self._tables(design, own_rows := [each.row for each in chain(*explored)])
            yield levene_table(tests)
            rows += own_rows
            homogeneity += tests
            plots += [partial(self._plots, design, explored)] if self.plots - {"SPREADLEVEL"} else []
        yield {"rows": rows, "spread": homogeneity}
        yield from plots

    def _explore(self, cells: Sequence[Cases], column: Column, listwise: Sequence[Column]) -> Iterator[_Explored]:
        for cell in cells:
            valid = cell.complete(column, *listwise)
            if valid.n or not cell.factors:
                row = about(column) | {"by": [factor.name for factor in cell.factors]}
                row |= {"level": ", ".join(cell.levels) or None, "missing": max(cell.n - valid.n, 0)}
                row |= self._described(counted := valid.counted(column))
                row |= {"extremes": list(self._extremes(valid, column))} if "EXTREME" in self.statistics else {}
                yield _Explored(valid, counted, row)

    def _described(self, counted: Counted) -> Record:
        row: Record = dict(counted.described)
        test = t_test(row["mean"], row["se_mean"], counted.n - 1, self.level)
        low, high = counted.percentiles([25, 75])
        row |= {"ci_low": test["ci_low"], "ci_high": test["ci_high"], "trimmed_mean": counted.trimmed_mean}
        row |= {"median": counted.median, "iqr": high - low, "hinges": counted.hinges.tolist()}
        row["lilliefors"], row["lilliefors_p"] = counted.lilliefors()
        row["shapiro_wilk"], row["shapiro_wilk_p"] = counted.shapiro_wilk()
        return row | {"percentiles": named_percentiles(counted, self.percents, self.method)}

    def _extremes(self, cases: Cases, column: Column) -> Iterator[Record]:
        """As in SPSS, ties go to the first case among the highest and to the last among the lowest."""
        values, numbers = cases.values(column), cases.data.case_numbers[cases.rows]
        order = np.lexsort((numbers, -values))
        for end, places in (("Highest", order), ("Lowest", order[::-1])):
            for rank, at in enumerate(places[: min(self.extremes, len(order) // 2)], 1):
                name = self._name(cases, at) if self.identifier else None
                yield {"end": end, "rank": rank, "case": int(numbers[at]), "id": name, "value": float(values[at])}

    def _name(self, cases: Cases, at: int) -> str:
        data, row, column = cases.data, cases.rows[at], self.identifier
        return column.level(data.value(column, row)) if column else str(data.case_numbers[row])

    def _tables(self, design: Sequence[Column], rows: Sequence[Record]) -> Iterator[Table]:
        stubs = ["", ", ".join(factor.label for factor in design)] if design else [""]

        def labels(row: Record) -> Line:
            return [row["label"], row["level"]][: len(stubs)]

        def by_row(title: str, key: str, columns: Shown, records: Sequence[Any], *notes: str) -> Table:
            lines = ([*labels(row), record] for row, record in zip(rows, records, strict=True))
            return table(title, key, stubs, columns, lines, *notes)

        columns = {"n": document.Column("Valid", "count"), "missing": document.Column("Missing", "count")}
        yield by_row("Case Processing Summary", "cases", columns, rows)
        for start in range(0, len(rows), _GROUPS_ACROSS) if "DESCRIPTIVES" in self.statistics else ():
            yield _descriptives(rows[start : start + _GROUPS_ACROSS], self.level)
        if self.percents:
            columns = {name: figure(name, f"Percentiles ({self.method})") for name in map(percent_name, self.percents)}
            yield by_row("Percentiles", "percentiles", columns, [row["percentiles"] for row in rows])
            yield by_row("Tukey's Hinges", "hinges", figures(["25", "50", "75"]), [row["hinges"] for row in rows])
        columns = {"case": document.Column("Case Number", "count")}
        columns |= {"id": document.Column(self.identifier.label)} if self.identifier else {}
        lines = (
            [*labels(row), each["end"], str(each["rank"]), each] for row in rows for each in row.get("extremes", ())
        )
        yield table("Extreme Values", "extremes", [*stubs, "", ""], columns | {"value": figure("Value")}, lines)
        if "NPPLOT" in self.plots:
            columns = {"n": document.Column("df", "count")}
            for test, name in (("lilliefors", "Kolmogorov-Smirnov"), ("shapiro_wilk", "Shapiro-Wilk")):
                columns |= {test: figure("Statistic", name), f"{test}_p": document.Column(SIG.header, "p", name)}
            bounded = {"lilliefors_p": Number(LILLIEFORS_HIGHEST, mark="*")}
            records = [row | bounded if row["lilliefors_p"] == LILLIEFORS_HIGHEST else row for row in rows]
            notes = ["Kolmogorov-Smirnov has Lilliefors's correction. Shapiro-Wilk needs 3 to 5,000 whole cases."]
            notes += ["* The true significance is at least this."] if records != list(rows) else []
            yield by_row("Tests of Normality", "normality", columns, records, *notes)

    def _plots(self, design: Sequence[Column], explored: Sequence[Sequence[_Explored]]) -> Iterator[Block]:
        from betaweight.report.plots import variables

        factors, together = ", ".join(factor.label for factor in design), list[variables.BoxOf]()
        for column, cells in zip(self.variables, explored, strict=True):
            label, boxes = column.label, []
            for cases, counted, row in cells:
                where = f" for {factors} = {row['level']}" if design else ""
                if self.plots & {"HISTOGRAM", "STEMLEAF"}:
                    yield variables.histogram(label, counted, False, where)
                if "NPPLOT" in self.plots:
                    yield from (variables.normal_plot(label, counted, detrended, where) for detrended in (False, True))
                name = ", ".join([label, *cases.levels] if self.side_by_side else cases.levels or [label])
                boxes.append(variables.BoxOf(name, counted.hinges, cases.values(column), partial(self._name, cases)))
            together += boxes
            if "BOXPLOT" in self.plots and not self.side_by_side:
                yield variables.boxplot(label, factors, boxes)
        if "BOXPLOT" in self.plots and self.side_by_side:
            yield variables.boxplot("", factors, together)


def _descriptives(rows: Sequence[Record], level: float) -> Table:
    limit = f"{format_level(level)} Confidence Interval for Mean"
    headers = HEADERS | {"ci_low": f"{limit}, Lower", "ci_high": f"{limit}, Upper"}
    headers |= {"trimmed_mean": "5% Trimmed Mean", "iqr": "Interquartile Range"}
    fields = (
        "mean", "se_mean", "ci_low", "ci_high", "trimmed_mean", "median", "variance", "sd", "min", "max", "range",
        "iqr", "skewness", "se_skewness", "kurtosis", "se_kurtosis",
    )  # fmt: skip
    columns = [figure(row["level"], row["label"]) if row["by"] else figure(row["label"]) for row in rows]
    lines = ([headers[key], [row[key] for row in rows]] for key in fields)
    return table("Descriptives", "descriptives", [""], dict(enumerate(columns)), lines)
