"""FREQUENCIES."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from betaweight import limits
from betaweight.analysis.descriptives.counted import Counted
from betaweight.analysis.descriptives.group_means import Record
from betaweight.core.arrays import Array, defined, ratio
from betaweight.report import document
from betaweight.report.document import Block, Table
from betaweight.spss import lists
from betaweight.spss.procedure_data import Cases
from betaweight.spss.procedures.columns import FIELDS, HEADERS, about, as_shares
from betaweight.spss.procedures.running import Made, run_procedure
from betaweight.spss.reading import (
    Asked,
    Reader,
    any_of,
    keywords,
    number_after,
    one_of,
    read_subcommands,
    unbuilt,
    whole,
)
from betaweight.spss.session import Session
from betaweight.spss.table_cells import Line, figures, styled, table
from betaweight.spss.tokens import Cursor
from betaweight.spss.workspace import Column

_FIELDS = FIELDS | {"MODE": "mode"}
_DEFAULT = ("MEAN", "STDDEV", "MINIMUM", "MAXIMUM")
_WITH_ERROR = {"SKEWNESS": "SESKEWNESS", "KURTOSIS": "SEKURTOSIS"}
_FORMATS = ("AVALUE", "DVALUE", "AFREQ", "DFREQ", "NOTABLE", "LIMIT", "TABLE", "LABELS")
_OLD_FORMATS = ("NOLABELS", "CONDENSE", "ONEPAGE", "NEWPAGE", "DOUBLE", "INDEX", "WRITE")
_CHARTS = ("HISTOGRAM", "BARCHART", "PIECHART")
_COLUMNS_ACROSS = 5  # variables in one table of statistics
_SHOWN = {
    "n": document.Column("Frequency", "count"),
    "percent": document.Column("Percent", "percent"),
    "valid_percent": document.Column("Valid Percent", "percent"),
    "cumulative_percent": document.Column("Cumulative Percent", "percent"),
}


def frequencies(cursor: Cursor, session: Session) -> None:
    scales = ("MINIMUM", "MAXIMUM", "INCREMENT")
    readers: dict[str, Reader] = {
        "VARIABLES": partial(_variables, session),
        "FORMAT": keywords(session, _FORMATS, _OLD_FORMATS),
        "STATISTICS": any_of(*_FIELDS, "NONE", DEFAULTS=_DEFAULT, ALL=_FIELDS),
        "PERCENTILES": lambda cursor: cursor.until_break(percent),
        "NTILES": _ntiles,
        "MISSING": any_of("INCLUDE", "EXCLUDE"),
        "HISTOGRAM": keywords(session, ("NORMAL", "NONORMAL", "FREQUENCY"), (*scales, "PERCENT")),
        "BARCHART": keywords(session, ("FREQUENCY", "PERCENT"), scales),
        "PIECHART": keywords(session, ("FREQUENCY", "PERCENT", "NOMISSING"), (*scales, "MISSING")),
        "ORDER": one_of("ANALYSIS", "VARIABLES"),
        **unbuilt(session, "GROUPED", "HBAR"),
    }
    asked = read_subcommands(cursor, readers, session.workspace)
    if not (columns := lists.distinct(asked.get("VARIABLES", []))):
        raise cursor.expected("variables")
    if "PIECHART" in asked:
        session.skip(cursor, "drew bars in place of PIECHART")
    make = partial(_make, cursor, session, columns, asked)
    run_procedure(cursor, session, "Frequencies", columns, asked.get("MISSING", ()), make)


def percent(cursor: Cursor) -> float:
    token = cursor.peek()
    if not 0 <= (value := cursor.number()) <= 100:
        raise cursor.expected("a percentage from 0 to 100", token)
    return value


def _ntiles(cursor: Cursor) -> list[float]:
    return [100 * at / parts for parts in cursor.until_break(whole(1, 100)) for at in range(1, parts)]


def _variables(session: Session, cursor: Cursor) -> list[Column]:
    columns: list[Column] = []
    while not cursor.at_break:
        columns += lists.variables(cursor, session.workspace)
        if cursor.each_bracketed(Cursor.number):
            session.skip_part(cursor, "the range of values after a variable")
    return columns


def _make(cursor: Cursor, session: Session, columns: Sequence[Column], asked: Asked, cases: Cases) -> Made:
    layout, percents = asked.get("FORMAT", {}), sorted({*asked.get("PERCENTILES", ()), *asked.get("NTILES", ())})
    words = {*(asked.get("STATISTICS", ["NONE"]) or _DEFAULT)}
    words |= {_WITH_ERROR[word] for word in words & _WITH_ERROR.keys()}
    fields = [field for field in HEADERS if any(_FIELDS.get(word) == field for word in words)]
    statistics = [_statistics(cases, column, bool(fields), percents) for column in columns]
    for start in range(0, len(columns), _COLUMNS_ACROSS):
        yield _statistics_table(statistics[start : start + _COLUMNS_ACROSS], fields, percents)
    rows: list[Record] = []
    for column in () if "NOTABLE" in layout else columns:
        counts = _counts(cases, column, layout)
        if len(counts.n) > number_after(layout, "LIMIT", math.inf, cursor):
            continue
        if len(counts.n) > limits.GROUPS:
            session.skip(cursor, f"left out the table of {column.name}, which has more than {limits.GROUPS:,} values")
        else:
            rows += (own := list(_rows(column, counts)))
            yield _frequency_table(column, own)
    yield {"rows": rows, "statistics": statistics}
    if asked.keys() & _CHARTS:
        yield partial(_plots, cases, columns, asked)


def _statistics(cases: Cases, column: Column, described: bool, percents: Sequence[float]) -> Record:
    valid = cases.complete(column)
    record = about(column) | {"n": valid.n, "missing": max(cases.n - valid.n, 0)}
    if column.type == "number" and valid.n and (described or percents):
        counted = valid.counted(column)
        record |= counted.described | {"median": counted.median, "mode": counted.modes[0], "modes": len(counted.modes)}
        record["percentiles"] = named_percentiles(counted, percents)
    return record


def named_percentiles(counted: Counted, percents: Sequence[float], method: str = "HAVERAGE") -> dict[str, float]:
    return dict(zip(map(percent_name, percents), counted.percentiles(percents, method).tolist(), strict=True))


def percent_name(value: float) -> str:
    return f"{value:.8g}"


class _Counts(NamedTuple):
    values: list[Any]
    n: Array
    missing: Array


def _counts(cases: Cases, column: Column, layout: Asked) -> _Counts:
    """The valid values in the order asked for, then the user-missing ones, and last system-missing."""
    codes, first, places = np.unique(cases.values(column, as_stored=True), return_index=True, return_inverse=True)
    n, missing = np.bincount(places, cases.weights), np.isnan(cases.values(column)[first])
    by_count = -n if "DFREQ" in layout else n if "AFREQ" in layout else np.zeros(len(n))
    order = np.lexsort((-codes if "DVALUE" in layout else codes, by_count, np.isnan(codes), missing))
    return _Counts(cases.data.stored(column).gather(cases.rows[first[order]]).to_list(), n[order], missing[order])


def _rows(column: Column, counts: _Counts) -> Iterator[Record]:
    valid = np.where(counts.missing, np.nan, counts.n)
    shares = {"percent": counts.n / counts.n.sum(), "valid_percent": ratio(valid, np.nansum(valid))}
    shares["cumulative_percent"] = ratio(valid.cumsum(), np.nansum(valid))
    for at, value in enumerate(counts.values):
        record = {
            "name": column.name,
            "level": column.level(value),
            "value": value,
            "missing": bool(counts.missing[at]),
        }
        yield record | {"n": float(counts.n[at])} | {key: defined(100 * each[at]) for key, each in shares.items()}


def _statistics_table(records: Sequence[Record], fields: Sequence[str], percents: Sequence[float]) -> Table:
    counts = {"n": "N valid", "missing": "N missing"}
    lines: list[Line] = [[header, styled((each[key] for each in records), "count")] for key, header in counts.items()]
    lines += [[HEADERS[field], [each.get(field) for each in records]] for field in fields]
    for name in map(percent_name, percents):
        lines.append([f"Percentile {name}", [each.get("percentiles", {}).get(name) for each in records]])
    several = "mode" in fields and any(each.get("modes", 0) > 1 for each in records)
    notes = ["Where several values are the most frequent, the mode shown is the smallest."] if several else []
    return table("Statistics", "statistics", [""], figures(each["label"] for each in records), lines, *notes)


def _frequency_table(column: Column, rows: Sequence[Record]) -> Table:
    def total(these: Sequence[Record]) -> Record:
        return {key: sum(row[key] or 0 for row in these) or None for key in ("n", "percent", "valid_percent")}

    valid, missing = ([row for row in rows if row["missing"] == kind] for kind in (False, True))
    lines: list[Line] = [["Valid", row["level"], row] for row in valid]
    lines += [["Valid", "Total", total(valid)]] if len(valid) > 1 else []
    lines += [["Missing", "System" if row["value"] is None else row["level"], row] for row in missing]
    lines += [["Missing", "Total", total(missing)]] if len(missing) > 1 else []
    lines += [["Total", None, total(rows) | {"valid_percent": None}]] if valid and missing else []
    return table(column.label, "frequencies", ["", ""], _SHOWN, ([*line[:2], as_shares(line[2])] for line in lines))


def _plots(cases: Cases, columns: Sequence[Column], asked: Asked) -> Iterator[Block]:
    from betaweight.report.plots import variables

    for column in columns:
        if "HISTOGRAM" in asked and column.type == "number":
            yield variables.histogram(column.label, cases.counted(column), "NORMAL" in asked["HISTOGRAM"])
        if asked.keys() & {"BARCHART", "PIECHART"}:
            counts = _counts(cases.complete(column), column, asked.get("FORMAT", {}))
            percents = any("PERCENT" in asked.get(chart, ()) for chart in _CHARTS)
            yield variables.bar_chart(column.label, list(map(column.level, counts.values)), counts.n, percents)
