"""GRAPH's scatterplots and histograms. Its other charts are named as skipped."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np

from betaweight.analysis.descriptives.plain_statistics import correlate
from betaweight.core.arrays import Array
from betaweight.report.document import Block, Figure, Paragraph, plain
from betaweight.spss import lists
from betaweight.spss.procedure_data import Cases
from betaweight.spss.procedures.running import run_procedure
from betaweight.spss.reading import Asked, Reader, any_of, ignored, one_of, read_subcommands, settings, unbuilt
from betaweight.spss.session import Session
from betaweight.spss.tokens import Cursor
from betaweight.spss.workspace import Column

_OTHERS = ("BAR", "LINE", "PIE", "HILO", "ERRORBAR", "PARETO", "INTERVAL", "TEMPLATE")
_TEXTS = ("TITLE", "SUBTITLE", "FOOTNOTE")


class Chart(NamedTuple):
    kind: str
    variables: list[Column]
    pairs: Sequence[tuple[Column, Column]] = ()  # across, and up
    markers: Sequence[Column] = ()
    has_line: bool = False


def graph(cursor: Cursor, session: Session) -> None:
    operation, panel_variables = one_of("CROSS", "NEST"), partial(lists.before_option, workspace=session.workspace)
    readers: dict[str, Reader] = {
        "SCATTERPLOT": partial(_scatterplot, session),
        "HISTOGRAM": partial(_histogram, session),
        "PANEL": settings(COLVAR=panel_variables, ROWVAR=panel_variables, COLOP=operation, ROWOP=operation),
        "MISSING": any_of("LISTWISE", "VARIABLEWISE", "REPORT", "NOREPORT", "INCLUDE", "EXCLUDE"),
        **dict.fromkeys(_TEXTS, lambda cursor: cursor.until_break(Cursor.text)),
        **unbuilt(session, *_OTHERS),
    }
    asked = read_subcommands(cursor, readers)
    if not (charts := [*asked.get("SCATTERPLOT", ()), *asked.get("HISTOGRAM", ())]):
        if not asked.keys() & {"SCATTERPLOT", *_OTHERS}:
            raise cursor.expected("a chart, such as /SCATTERPLOT or /HISTOGRAM")
        with session.reading_cases():
            return
    draw(charts, asked, cursor, session)


def draw(charts: Sequence[Chart], asked: Asked, cursor: Cursor, session: Session) -> None:
    """`asked` holds the subcommands of GRAPH."""
    panels = [column for side in ("ROWVAR", "COLVAR") for column in asked.get("PANEL", {}).get(side, ())]
    columns = [*panels, *(column for chart in charts for column in (*chart.variables, *chart.markers))]
    missing, plots = asked.get("MISSING", ()), partial(_plots, charts, panels, asked)
    run_procedure(cursor, session, "Graph", columns, missing, lambda cases: iter([partial(plots, cases)]))


def _histogram(session: Session, cursor: Cursor) -> list[Chart]:
    kind = "NORMAL" if cursor.each_bracketed(one_of("NORMAL")) else "HISTOGRAM"
    cursor.take("=")
    return [Chart(kind, [column]) for column in lists.numbers(cursor, session.workspace)]


def _scatterplot(session: Session, cursor: Cursor) -> list[Chart]:
    kind = cursor.bracketed(one_of("BIVARIATE", "OVERLAY", "MATRIX", "XYZ")) if cursor.at("(") else "BIVARIATE"
    cursor.take("=")
    if kind == "XYZ":
        ignored(cursor)
        session.skip_part(cursor, "SCATTERPLOT(XYZ)")
        return []
    across, up, markers = lists.variables(cursor, session.workspace, "number"), [], []
    if kind != "MATRIX":
        cursor.need("WITH")
        up = lists.variables(cursor, session.workspace, "number")
    pairs = list(zip(across, up, strict=False) if cursor.each_bracketed(one_of("PAIRED")) else product(across, up))
    while cursor.take("BY"):
        column = lists.variable(cursor, session.workspace)
        if cursor.each_bracketed(one_of("NAME", "IDENTIFY")):
            session.skip_part(cursor, "the labels of cases")
        else:
            markers.append(column)
    return [Chart(kind, [*across, *up], pairs, markers)]


def _plots(charts: Sequence[Chart], panels: Sequence[Column], asked: Asked, cases: Cases) -> Iterator[Block]:
    title = ": ".join(" ".join(asked[word]) for word in _TEXTS[:2] if word in asked)
    for chart in charts:
        listwise = () if "VARIABLEWISE" in asked.get("MISSING", ()) else chart.variables
        grouping = () if "REPORT" in asked.get("MISSING", ()) else (*panels, *chart.markers)
        for cell in cases.complete(*listwise, *grouping).cells(panels):
            where = ", ".join(f"{column.label} = {level}" for column, level in zip(panels, cell.levels, strict=True))
            for figure in _figures(chart, cell):
                yield replace(figure, title=(title or plain(figure.title)) + (where and f" for {where}"))
    if "FOOTNOTE" in asked:
        yield Paragraph(" ".join(asked["FOOTNOTE"]), small=True)


def _figures(chart: Chart, cases: Cases) -> Iterator[Figure]:
    from betaweight.report.plots import scatterplots, variables

    def clouds(columns: Sequence[Column], name: str = "") -> list[scatterplots.Points]:
        cells = cases.complete(*columns).cells(chart.markers)
        names = (", ".join(filter(None, [name, *cell.levels])) for cell in cells)
        return list(map(scatterplots.Points, names, (list(cell.matrix(columns)) for cell in cells)))

    legend = ", ".join(column.label for column in chart.markers)
    if chart.kind == "BIVARIATE":
        for x, y in chart.pairs:
            line = _fit_line(cases.complete(x, y), x, y) if chart.has_line else None
            yield scatterplots.scatterplot(x.label, y.label, clouds([x, y]), legend, line)
    elif chart.kind == "OVERLAY":
        labels = (", ".join(dict.fromkeys(column.label for column in side)) for side in zip(*chart.pairs, strict=True))
        overlaid = [cloud for x, y in chart.pairs for cloud in clouds([x, y], f"{y.label} by {x.label}")]
        yield scatterplots.scatterplot(next(labels), next(labels), overlaid, legend)
    elif chart.kind == "MATRIX":
        yield scatterplots.matrix([column.label for column in chart.variables], clouds(chart.variables), legend)
    else:
        yield variables.histogram(chart.variables[0].label, cases.counted(chart.variables[0]), chart.kind == "NORMAL")


def _fit_line(cases: Cases, x: Column, y: Column) -> Array | None:
    values = cases.matrix([x, y])
    if not (cases.n and np.ptp(values[0])):
        return None
    ends, means = np.array([values[0].min(), values[0].max()]), np.average(values, 1, cases.weights)
    products = correlate(values, cases.frequencies).cross_products
    return np.array([ends, means[1] + products[0, 1] / products[0, 0] * (ends - means[0])])
