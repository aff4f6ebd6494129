"""RELIABILITY: Cronbach's α or McDonald's ω, with the statistics of the items."""

from collections.abc import Collection, Iterator, Sequence
from functools import partial

import numpy as np

from betaweight.analysis.descriptives.group_means import Record
from betaweight.analysis.descriptives.scales import ItemMoments, item_rows
from betaweight.analysis.frames import plain
from betaweight.core import reliability as formulas
from betaweight.core.arrays import Array, ratio
from betaweight.errors import InputError
from betaweight.report import document
from betaweight.report.document import Block, Heading
from betaweight.spss import lists
from betaweight.spss.procedure_data import Cases
from betaweight.spss.procedures.columns import about, by_variable
from betaweight.spss.procedures.running import Made, run_procedure
from betaweight.spss.reading import Asked, Reader, any_of, ignored, read_subcommands
from betaweight.spss.session import Session
from betaweight.spss.table_cells import MEAN_SD_N, Line, N, figures, table
from betaweight.spss.tokens import Cursor
from betaweight.spss.workspace import Column

_SHOWN = ("DESCRIPTIVES", "SCALE", "CORRELATIONS", "COVARIANCES")
_OTHER_TESTS = ("ANOVA", "FRIEDMAN", "COCHRAN", "HOTELLING", "TUKEY")
_SUMMARIES = ("TOTAL", "MEANS", "VARIANCE", "COVARIANCES", "CORRELATIONS")
_OTHER_MODELS = ("SPLIT", "GUTTMAN", "PARALLEL", "STRICTPARALLEL")
_ITEM_TOTAL = {
    "rest_mean": "Scale Mean if Item Deleted",
    "rest_variance": "Scale Variance if Item Deleted",
    "item_rest": "Corrected Item-Total Correlation",
    "smc": "Squared Multiple Correlation",
    "alpha_without": "Cronbach's Alpha if Item Deleted",
}


def reliability(cursor: Cursor, session: Session) -> None:
    readers: dict[str, Reader] = {
        "VARIABLES": partial(lists.variables, workspace=session.workspace),
        "SCALE": lambda cursor: [_scale(cursor, session)],
        "MODEL": lambda cursor: (cursor.need_keyword("ALPHA", "OMEGA", *_OTHER_MODELS), ignored(cursor))[0],
        "STATISTICS": any_of(*_SHOWN, *_OTHER_TESTS, ALL=_SHOWN),
        "SUMMARY": any_of(*_SUMMARIES, ALL=_SUMMARIES),
        "MISSING": any_of("EXCLUDE", "INCLUDE"),
        **dict.fromkeys(("FORMAT", "METHOD", "ICC"), ignored),
    }
    asked = read_subcommands(cursor, readers, session.workspace)
    columns = lists.distinct(asked.get("VARIABLES", []))
    scales = [(name, lists.distinct(own or columns)) for name, own in asked.get("SCALE", [("ALL VARIABLES", [])])]
    _check(columns, [items for _, items in scales])
    for word in [each for each in (*_OTHER_MODELS, *_OTHER_TESTS, "ICC") if _has(asked, each)]:
        session.skip(cursor, f"left out {word}", "Only α, ω and the statistics of the items are computed.")

    def make(cases: Cases) -> Made:
        complete = cases.complete(*columns)
        for name, items in scales:
            moments = ItemMoments.of(complete.matrix(items).T, complete.frequencies)
            yield (record := _record(items, moments) | {"scale": name, "excluded": cases.n - complete.n})
            yield Heading(f"Scale: {name}", 3 if cases.group else 2)
            yield from _tables(record, moments.covariance, asked)

    run_procedure(cursor, session, "Reliability", columns, asked.get("MISSING", ()), make)


def _scale(cursor: Cursor, session: Session) -> tuple[str, list[Column]]:
    """No items stands for all of VARIABLES."""
    name = cursor.bracketed(lambda cursor: cursor.next().typed.strip("'\"")) if cursor.at("(") else "ALL VARIABLES"
    cursor.take("=")
    return name, [] if cursor.take("ALL") else lists.variables(cursor, session.workspace)


def _has(asked: Asked, word: str) -> bool:
    return word in (asked.get("MODEL"), *asked.get("STATISTICS", ()), *asked)


def _check(columns: list[Column], scales: Sequence[list[Column]]) -> None:
    for column in (column for items in scales for column in items):
        if column.type == "text":
            raise InputError(f"{column.name} cannot be an item. " + column.why_text())
        if column.key not in {each.key for each in columns}:
            raise InputError(f"{column.name} is in a SCALE, but not among the VARIABLES. Add it there.")
    if min(map(len, scales)) < 2:
        raise InputError("A scale needs two or more items. List them after VARIABLES.")


def _correlations(covariance: Array) -> Array:
    r: Array = ratio(covariance, np.sqrt(np.outer(covariance.diagonal(), covariance.diagonal())))
    return r


def _record(items: list[Column], moments: ItemMoments) -> Record:
    covariance, mean = moments.covariance, moments.means.sum() if moments.n else np.nan
    r = _correlations(covariance)
    invertible = np.isfinite(r).all() and np.linalg.eigvalsh(r)[0] > 1e-12
    smc = 1 - 1 / np.linalg.inv(r).diagonal() if invertible else np.full(len(r), np.nan)
    rows = [
        {**about(item), **row, "rest_mean": mean - row["mean"], "smc": own}
        for item, row, own in zip(items, item_rows(moments), smc, strict=True)
    ]
    found = {"alpha": formulas.alpha(covariance), "alpha_standardized": formulas.alpha(r)}
    found |= {"omega": formulas.omega(covariance), "n": moments.n, "items": len(items), "mean": mean}
    found |= {"variance": covariance.sum(), "sd": np.sqrt(max(covariance.sum(), 0))}
    return {"title": "Reliability Statistics", **plain(found), "rows": plain(rows)}


def _tables(record: Record, covariance: Array, asked: Asked) -> Iterator[Block]:
    statistics, summaries = asked.get("STATISTICS", set()), asked.get("SUMMARY", set())
    with_matrix = bool({*statistics, *summaries} - {"DESCRIPTIVES", "SCALE", "TOTAL"})  # as SPSS decides
    items, rows = document.Column("N of Items", "count"), record["rows"]
    cases = {"Valid": record["n"], "Excluded": record["excluded"], "Total": record["n"] + record["excluded"]}
    lines = [[name, [n, n / cases["Total"]]] for name, n in cases.items()]
    listwise = "Listwise deletion based on all variables in the procedure."
    shown: dict[str, document.Column | str] = {"n": N, "share": document.Column("%", "percent")}
    yield table("Case Processing Summary", "cases", ["Cases"], shown, lines, listwise)
    shown = {"omega": "McDonald's Omega"} if _has(asked, "OMEGA") else {"alpha": "Cronbach's Alpha"}
    shown |= {"alpha_standardized": "Cronbach's Alpha Based on Standardized Items"} if with_matrix else {}
    yield table("Reliability Statistics", "reliability", [""], shown | {"items": items}, [[record["scale"], record]])
    if "DESCRIPTIVES" in statistics:
        yield by_variable("Item Statistics", "items", MEAN_SD_N, (row | {"n": record["n"]} for row in rows))
    for name, matrix in (("Correlation", _correlations(covariance)), ("Covariance", covariance)):
        if f"{name.upper()}S" in statistics:
            lines = [[row["label"], own] for row, own in zip(rows, matrix.tolist(), strict=True)]
            yield table(f"Inter-Item {name} Matrix", name.lower(), [""], figures(row["label"] for row in rows), lines)
    if lines := list(_summaries(rows, covariance, summaries)):
        shown_summary = figures(("Mean", "Minimum", "Maximum", "Range", "Maximum / Minimum", "Variance"))
        yield table("Summary Item Statistics", "item_summary", [""], shown_summary, lines)
    if "TOTAL" in summaries:
        shown = {key: column for key, column in _ITEM_TOTAL.items() if with_matrix or key != "smc"}
        yield by_variable("Item-Total Statistics", "item_total", shown, rows)
    if "SCALE" in statistics:
        shown = {"mean": "Mean", "variance": "Variance", "sd": "Std. Deviation", "items": items}
        yield table("Scale Statistics", "scale", [""], shown, [[record["scale"], record]])


def _summaries(rows: Sequence[Record], covariance: Array, asked: Collection[str]) -> Iterator[Line]:
    pairs = ~np.eye(len(rows), dtype=bool)
    kinds = {
        "MEANS": ("Item Means", np.array([row["mean"] for row in rows], dtype=float)),
        "VARIANCE": ("Item Variances", covariance.diagonal()),
        "COVARIANCES": ("Inter-Item Covariances", covariance[pairs]),
        "CORRELATIONS": ("Inter-Item Correlations", _correlations(covariance)[pairs]),
    }
    for label, values in (kind for word, kind in kinds.items() if word in asked):
        low, high = values.min(), values.max()
        yield [label, plain([values.mean(), low, high, high - low, high / low if low else None, values.var(ddof=1)])]
