"""MEANS."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product

import numpy as np

from betaweight import limits
from betaweight.analysis.descriptives.counted import Counted
from betaweight.analysis.descriptives.group_means import GroupMeans, Record
from betaweight.core.arrays import ratio
from betaweight.report import document
from betaweight.spss import lists
from betaweight.spss.procedure_data import Cases
from betaweight.spss.procedures.columns import FIELDS, HEADERS, about, anova_table, as_shares, by_variable
from betaweight.spss.procedures.running import Made, run_procedure
from betaweight.spss.reading import Asked, Reader, any_of, keywords, read_subcommands
from betaweight.spss.session import Session
from betaweight.spss.table_cells import N, Shown, table
from betaweight.spss.tokens import Cursor
from betaweight.spss.workspace import Column

_FIELDS = FIELDS | {
    "COUNT": "n",
    "NPCT": "percent_of_n",
    "SPCT": "percent_of_sum",
    "GEOMETRIC": "geometric_mean",
    "HARMONIC": "harmonic_mean",
}
_SHOWN: Shown = {
    **HEADERS,
    "n": N,
    "percent_of_n": document.Column("% of Total N", "percent"),
    "percent_of_sum": document.Column("% of Total Sum", "percent"),
    "geometric_mean": "Geometric Mean",
    "harmonic_mean": "Harmonic Mean",
}
_DEFAULT, _SKIPPED = ("MEAN", "COUNT", "STDDEV"), ("GMEDIAN", "FIRST", "LAST")
_Design = tuple[list[Column], tuple[Column, ...]]  # the variables, and a factor from each layer


def means(cursor: Cursor, session: Session) -> None:
    readers: dict[str, Reader] = {
        "TABLES": partial(_designs, session),
        "CELLS": keywords(session, (*_FIELDS, "NONE"), _SKIPPED, DEFAULTS=_DEFAULT, ALL=(*_FIELDS, *_SKIPPED)),
        "STATISTICS": any_of("ANOVA", "LINEARITY", "NONE", ALL=("ANOVA", "LINEARITY")),
        "MISSING": any_of("TABLE", "INCLUDE", "DEPENDENT"),
    }
    # The word TABLES may be left out of any list, so a list that lacks it is read as VARIABLES.
    asked = read_subcommands(cursor, readers | {"VARIABLES": readers["TABLES"]}, session.workspace)
    if not (designs := [*asked.get("TABLES", ()), *asked.get("VARIABLES", ())]):
        raise cursor.expected("numeric variables")
    columns = [column for variables, factors in designs for column in (*variables, *factors)]
    run_procedure(cursor, session, "Means", columns, asked.get("MISSING", ()), partial(_make, designs, asked))


def _designs(session: Session, cursor: Cursor) -> list[_Design]:
    variables, layers = lists.numbers(cursor, session.workspace), []
    while cursor.take("BY"):
        layers.append(lists.variables(cursor, session.workspace))
    if math.prod(2 * len(layer) for layer in layers) > limits.GROUPS:
        raise cursor.error(f"These layers make more than {limits.GROUPS:,} tables and totals, which is the limit.")
    return [(variables, factors) for factors in product(*layers)]


def _make(designs: Sequence[_Design], asked: Asked, cases: Cases) -> Made:
    columns = {_FIELDS[word]: _SHOWN[_FIELDS[word]] for word in asked.get("CELLS") or _DEFAULT if word in _FIELDS}
    wanted, record = asked.get("STATISTICS", {"NONE"}) - {"NONE"}, dict[str, list[Record]](rows=[], tests=[])
    for variables, factors in designs:
        rows, tests = list[Record](), []
        grouped = cases.complete(*factors, as_stored="DEPENDENT" in asked.get("MISSING", ()))
        for column in variables:
            valid, start = grouped.complete(column), about(column) | {"by": [factor.name for factor in factors]}
            total = valid.counted(column)
            for levels, cell in _with_totals(valid, factors):
                rows.append(start | {"levels": levels} | _described(cell.counted(column), total))
            if wanted and factors:
                tests.append(start | _tests(valid, column, factors[0], "LINEARITY" in wanted))
        lines = ([row["label"], *(level or "Total" for level in row["levels"]), as_shares(row)] for row in rows)
        if columns:
            yield table("Report", "means", ["", *(factor.label for factor in factors)], columns, lines)
        yield anova_table(tests)
        linear = {"r": "R", "r2": "R Squared"} if "LINEARITY" in wanted else {}
        measures = linear | {"eta": "Eta", "eta_squared": "Eta Squared"}
        yield by_variable("Measures of Association", "association", measures, tests)
        record["rows"] += rows
        record["tests"] += tests
    yield record


def _with_totals(cases: Cases, factors: Sequence[Column]) -> Iterator[tuple[list[str | None], Cases]]:
    """Each cell and each total, in the order of SPSS's table. None stands for all of a factor's levels."""
    if not factors:
        yield [], cases
        return
    for level, part in [*((cell.levels[0], cell) for cell in cases.cells(factors[:1])), (None, cases)]:
        for levels, cell in _with_totals(part, factors[1:]):
            yield [level, *levels], cell


def _described(counted: Counted, total: Counted) -> Record:
    record = counted.described | {"median": counted.median, "percent_of_n": 100 * ratio(counted.n, total.n)}
    record["percent_of_sum"] = 100 * counted.described["sum"] / (total.described["sum"] or math.nan)
    values = counted.values if counted.described["min"] > 0 else np.full(len(counted.values), np.nan)
    record["geometric_mean"] = np.exp(ratio(counted.counts @ np.log(values), counted.n))
    return record | {"harmonic_mean": ratio(counted.n, (counted.counts / values).sum())}


def _tests(cases: Cases, column: Column, factor: Column, linearity: bool) -> Record:
    cells = cases.cells([factor])
    groups = GroupMeans.of([cell.counted(column) for cell in cells])
    has_line = linearity and factor.type == "number" and len(cells) > 2
    codes = np.array([cell.codes[0] for cell in cells]) if has_line else None
    anova, total = groups.anova(codes, 1), groups.ss_between + groups.ss_within
    share = ratio(groups.ss_between, total)
    record: Record = {"anova": anova, "eta": math.sqrt(share), "eta_squared": share, "r": None, "r2": None}
    if codes is not None:
        record["r2"] = ratio(anova[1]["ss"], total)
        record["r"] = math.copysign(math.sqrt(record["r2"]), (groups.n * groups.gaps) @ codes)
    return record
