"""Scatterplots of variables that are in no model."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from betaweight.core.arrays import Array
from betaweight.errors import Unavailable
from betaweight.report.document import Figure
from betaweight.report.plots.charts import Legend, chart
from betaweight.report.plots.cloud import dot_look
from betaweight.report.plots.grids import matrix_sheet
from betaweight.report.plots.panel import Panel
from betaweight.report.plots.readings import figure, only
from betaweight.report.plots.scales import spanning
from betaweight.report.plots.sheet import Sheet
from betaweight.report.plots.style import SERIES

_MOST_DOTS = 5_000  # past this, dots that would cover each other are drawn once
_MOST_IN_MATRIX = 12
_LOOKS = (SERIES[0], *SERIES[2:], SERIES[1])  # small black dots look like blue ones, so they come last


class Points(NamedTuple):
    """Cases that share a marker, with their values on each variable."""

    name: str
    values: Sequence[Array]


def scatterplot(across: str, up: str, groups: Sequence[Points], legend: str, line: Array | None = None) -> Figure:
    """`line` has the two ends of a fitted line: their places across, and then up."""

    def draw(groups: Sequence[Points], values: Array) -> Sheet:
        names = [each.name for each in groups if each.name]
        heights = values[1] if line is None else np.r_[values[1], line[1]]
        plot = chart(spanning(across, values[0]), spanning(up, heights), legend=Legend(legend, names))
        if line is not None:
            plot.panel.line("fit", *line)
        return plot.finish(draw_points(plot.panel, groups))

    note = "" if line is None else "The line is the least-squares fit to all the cases."
    return _figure(f"scatterplot:{up}:{across}", f"Scatterplot of {up} by {across}", note, groups, draw)


def matrix(labels: Sequence[str], groups: Sequence[Points], legend: str) -> Figure:
    def draw(groups: Sequence[Points], values: Array) -> Sheet:
        if len(labels) < 2:
            raise Unavailable("A scatterplot matrix needs two variables.")
        sheet, panels = matrix_sheet(labels[:_MOST_IN_MATRIX], values[:_MOST_IN_MATRIX])
        for (row, column), panel in panels.items():
            marks = draw_points(panel, [Points(each.name, [each.values[column], each.values[row]]) for each in groups])
        if len(groups) > 1:
            key = Legend(legend, [each.name for each in groups]).wrapped()
            sheet.legend(marks, key.names, key.title, sheet.width - key.room, sheet.height - 30)
        return sheet

    return _figure(
        "scatterplot_matrix", "Scatterplot Matrix", only(_MOST_IN_MATRIX, len(labels), "variables"), groups, draw
    )


def _figure(
    name: str, title: str, note: str, groups: Sequence[Points], draw: Callable[[Sequence[Points], Array], Sheet]
) -> Figure:
    too_many = len(groups) > len(SERIES)

    def drawn() -> Sheet:
        if not any(len(each.values[0]) for each in groups):
            raise Unavailable("There is nothing to draw: no case has all these variables.")
        values = np.hstack([each.values for each in groups])
        return draw([Points("", list(values))] if too_many else groups, values)

    unmarked = f"The {len(groups):,} groups are too many to tell apart, so all have one marker." if too_many else ""
    return figure(name, title, ["Each dot is a row of the data, whatever its weight.", note, unmarked], drawn)


def draw_points(panel: Panel, groups: Sequence[Points]) -> list[Any]:
    """Gives a mark of full size for each group, for the legend."""
    size, alpha = dot_look(panel, sum(len(each.values[0]) for each in groups))
    size, alpha, marks = max(size, 2.2), max(alpha, 0.55), []
    for each, look in zip(groups, _LOOKS, strict=False):
        x, y = visible(panel, each.values[0], each.values[1])
        panel.dots("cases", x, y, look.color, size, look.marker, alpha=alpha, mew=0)
        marks.append(panel.dots("key", [], [], look.color, 4.5, look.marker, mew=0))
    return marks


def visible(panel: Panel, x: Array, y: Array) -> tuple[Array, Array]:
    """Unlike a sample, this keeps every case that stands apart."""
    if len(x) <= _MOST_DOTS:
        return x, y
    across, up = np.round(panel.to_points(x, y))
    kept = np.unique(across * (panel.box.height + 2) + up, return_index=True)[1]
    return x[kept], y[kept]
