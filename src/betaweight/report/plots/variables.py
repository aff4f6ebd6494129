"""Plots of a variable that is in no model: its distribution, and its groups side by side."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from betaweight.analysis.descriptives.counted import Counted
from betaweight.analysis.diagnostics.distribution import distribution_of_values
from betaweight.core.arrays import Array
from betaweight.errors import Unavailable
from betaweight.report.document import Figure
from betaweight.report.plots import lettering
from betaweight.report.plots.charts import chart, intervals, rows
from betaweight.report.plots.normality import bars_sheet, histogram_sheet
from betaweight.report.plots.panel import Panel
from betaweight.report.plots.readings import figure, only
from betaweight.report.plots.scales import spanning
from betaweight.report.plots.scatterplots import Points, draw_points, visible
from betaweight.report.plots.sheet import Sheet
from betaweight.report.plots.style import BLUE, INK, MOST_ROWS, PALE, SMALL
from betaweight.wording.numbers import format_level

_OUTLYING, _EXTREME = 1.5, 3  # lengths of the box from its nearer end
_NAMED_CASES = 12  # for each box


class BoxOf(NamedTuple):
    name: str
    hinges: Array
    values: Array
    case_name: Callable[[int], str]


def histogram(label: str, counted: Counted, normal: bool, where: str = "") -> Figure:
    def draw() -> Sheet:
        _need_spread(label, counted)
        return histogram_sheet(label, distribution_of_values(counted.values, counted.counts), normal)

    curve = "The curve is the normal distribution with the same mean and standard deviation." if normal else ""
    return figure(
        f"histogram:{label}", f"Histogram of {label}{where}", ["Each bar counts the cases in its range.", curve], draw
    )


def bar_chart(label: str, levels: Sequence[str], counts: Array, percents: bool) -> Figure:
    def draw() -> Sheet:
        if not levels:
            raise _no_cases(label)
        return bars_sheet(label, levels, counts, percents)

    reading = [
        "Each bar stands for the valid cases with one value.",
        only(MOST_ROWS, len(levels), "values, the most frequent"),
    ]
    return figure(f"bars:{label}", f"Bar Chart of {label}", reading, draw)


def normal_plot(label: str, counted: Counted, detrended: bool, where: str = "") -> Figure:
    def draw() -> Sheet:
        _need_spread(label, counted)
        mean, sd, scores = counted.described["mean"], counted.described["sd"], counted.normal_scores
        up = (counted.values - mean) / sd - scores if detrended else scores
        x, y = (
            spanning(label, counted.values),
            spanning("Deviation from normal" if detrended else "Expected normal", up, 0),
        )
        plot, ends = chart(x, y), np.array([x.low, x.high])
        plot.panel.line("normal", ends, [0, 0] if detrended else (ends - mean) / sd, INK, 0.8)
        draw_points(plot.panel, [Points("", [counted.values, up])])
        return plot.finish()

    title = f"{'Detrended ' if detrended else ''}Normal Q-Q Plot of {label}{where}"
    return figure(f"qq:{label}", title, ["Each dot is one value. Normal values lie along the line."], draw)


def boxplot(label: str, factor: str, boxes: Sequence[BoxOf]) -> Figure:
    boxes = [box for box in boxes if len(box.values)]

    def draw() -> Sheet:
        if not (shown := boxes[:MOST_ROWS]):
            raise _no_cases(label)
        x = spanning(label, *(box.values for box in shown))
        plot = rows([box.name for box in shown], x, title=factor, least_pitch=40)
        for place, box in enumerate(shown):
            _draw_box(plot.panel, place, box)
        return plot.finish()

    reading = [
        "A box holds the middle half of the cases, with a line at the median. Circles are cases more than 1.5 box "
        "lengths beyond it, and stars more than 3. They are named where there is room.",
        only(MOST_ROWS, len(boxes), "boxes"),
    ]
    title = "Boxplot" + (label and f" of {label}") + (factor and f" by {factor}")
    return figure(f"boxplot:{label}", title, reading, draw)


def _draw_box(panel: Panel, place: int, box: BoxOf) -> None:
    (low, median, high), values = box.hinges, box.values
    beyond, sides = np.maximum(low - values, values - high), (place - 0.22, place + 0.22)
    outlying, extreme = (beyond > lengths * (high - low) for lengths in (_OUTLYING, _EXTREME))
    ends = [values[~outlying].min(initial=low), values[~outlying].max(initial=high)]
    panel.bars("box", ([low], [high]), sides, PALE)
    panel.segments("median", (median, median), sides, INK, 1.6)
    panel.segments("whiskers", (ends, [low, high]), (place, place), BLUE, 0.9)
    panel.segments("caps", (ends, ends), (place - 0.1, place + 0.1), BLUE, 0.9)
    for these, marker, size in ((outlying & ~extreme, "o", 3.5), (extreme, "*", 5.5)):
        across, up = visible(panel, values[these], np.full(these.sum(), place))
        panel.dots("outliers", across, up, BLUE, size, marker, mfc="none", mew=0.7)
    taken: list[tuple[float, float]] = []  # the middle and half the width of each name
    for at in np.flatnonzero(outlying)[np.argsort(-beyond[outlying], kind="stable")][:_NAMED_CASES].tolist():
        name = lettering.wrap(box.case_name(at), 70, 1)
        (middle, height), half = panel.to_points(values[at], place), lettering.width(name) / 2 + 1
        middle = min(max(middle, half), panel.box.width - half)
        if all(abs(middle - other) > half + room for other, room in taken):
            taken.append((middle, half))
            panel.text(name, middle, height + SMALL, "center")


def means_plot(label: str, factor: str, groups: Sequence[Mapping[str, Any]], level: float) -> Figure:
    def draw() -> Sheet:
        if not (shown := groups[:MOST_ROWS]):
            raise _no_cases(label)
        values = [np.array([group[key] for group in shown]) for key in ("mean", "ci_low", "ci_high")]
        return intervals([group["level"] for group in shown], f"Mean of {label}", values, title=factor)

    reading = [
        f"Each group's mean, with its {format_level(level)} confidence interval.",
        only(MOST_ROWS, len(groups), "groups"),
    ]
    return figure(f"means:{label}", f"Means of {label} by {factor}", reading, draw)


def _need_spread(label: str, counted: Counted) -> None:
    if not counted.described["sd"] > 0:
        raise (
            Unavailable(f"{label} does not vary, so it has no distribution to draw.") if counted.n else _no_cases(label)
        )


def _no_cases(label: str) -> Unavailable:
    return Unavailable(f"There is nothing to draw: no case has a value of {label or 'these variables'}.")
