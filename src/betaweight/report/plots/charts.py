"""The two usual layouts: panels side by side on shared scales, and one named row for each thing."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from betaweight.core.arrays import Array
from betaweight.frozen import frozen
from betaweight.report.plots import lettering
from betaweight.report.plots.panel import Box, Panel
from betaweight.report.plots.scales import Scale, categories, spanning
from betaweight.report.plots.sheet import LEGEND_MARK, Sheet, bottom_room, left_room
from betaweight.report.plots.style import BLUE, GREY, MARGIN, MOST_ROWS, NARROW, SMALL, TEXT, TICK_ROOM, TITLE_GAP, WIDE

_GAP = 12.0
_LEGEND_TEXT = 96.0
_ROWS_HEIGHT = 22.0 * MOST_ROWS  # two lines each


@frozen
class Legend:
    title: str = ""
    names: Sequence[str] = ()

    def wrapped(self) -> "Legend":
        names = lettering.wrap_apart(self.names, _LEGEND_TEXT, 3 if len(self.names) < 5 else 2)
        return Legend(lettering.wrap(self.title, _LEGEND_TEXT + LEGEND_MARK, 4), names)

    @property
    def room(self) -> float:
        if not self.names:
            return 0.0
        return _GAP + max(lettering.width(self.title), LEGEND_MARK + max(map(lettering.width, self.names)))


@frozen
class Chart:
    sheet: Sheet
    panels: list[Panel]
    legend: Legend

    @property
    def panel(self) -> Panel:
        return self.panels[0]

    def finish(self, marks: Sequence[Any] = ()) -> Sheet:
        """`marks` are the artists that the legend's names stand for."""
        if self.legend.names:
            left = self.sheet.width - MARGIN - self.legend.room + _GAP
            self.sheet.legend(marks, self.legend.names, self.legend.title, left, self.panel.box.top)
        return self.sheet


def chart(
    x: Scale,
    y: Scale,
    titles: Sequence[str] = ("",),
    legend: Legend | None = None,
    square: bool = False,
    note: str = "",
) -> Chart:
    """One panel for each title, up to three in a line. The note goes underneath."""
    legend = (legend or Legend()).wrapped()
    count = len(titles)
    columns = min(count, 1 if len(x.names) > 4 and count < 4 else 2 if count == 4 or len(x.names) > 2 else 3)
    lines = -(-count // columns)
    width = WIDE if count > 1 else min(NARROW - 90 * square + legend.room, WIDE)
    tall = (220.0 if square else 200.0) if count == 1 else 175.0 if lines == 1 else 280.0 / lines
    y = replace(y, label=lettering.wrap(y.label, tall * lines, 3, TEXT))
    left = left_room(y)
    inner = width - left - MARGIN - max(legend.room, 0 if x.names else x.widest() / 2)
    each = (inner - _GAP * (columns - 1)) / columns
    tall = each if square else tall
    x = replace(x.across(each - _GAP * (count > 1)), label=lettering.wrap(x.label, inner, 3, TEXT))
    titles = lettering.wrap_apart(titles, each, 4)
    note = lettering.wrap(note, width - 2 * MARGIN, 3)
    head = max(map(lettering.height, titles)) + 5
    foot = lettering.height(note) + TITLE_GAP * bool(note)
    ticks = bottom_room(replace(x, label=""))
    pitch, bottom = tall + head + ticks, bottom_room(x) + foot
    sheet = Sheet(width, bottom + lines * pitch - ticks + MARGIN)
    panels = []
    for place, title in enumerate(titles):
        line, column = divmod(place, columns)
        box = Box(left + column * (each + _GAP), bottom + (lines - 1 - line) * pitch, each, tall)
        across, up = (scale if count == 1 else replace(scale, label="") for scale in (x, y))
        panels.append(sheet.panel(box, across, up, y_ticks=not column))
        if title:
            panels[-1].axes.set_title(title, y=1.0, pad=5, **lettering.literal(title))
    if count > 1:
        middle = (bottom + panels[0].box.top) / 2
        sheet.text(x.label, left + inner / 2, MARGIN + foot, TEXT, ha="center", va="bottom")
        sheet.text(y.label, MARGIN, middle, TEXT, ha="center", va="top", rotation=90, rotation_mode="anchor")
    if note:
        sheet.text(note, MARGIN, MARGIN, va="bottom", color=GREY)
    return Chart(sheet, panels, legend)


def intervals(
    names: Sequence[str], axis: str, values: Sequence[Array], hollow: Array | None = None, **layout: Any
) -> Sheet:
    """A row for each estimate. `values` holds them and their two limits. With `hollow` dots, zero is marked too."""
    (b, low, high), places = values, np.arange(len(names))
    plot = rows(
        names, spanning(axis, b, low, high, [] if hollow is None else 0, pad=0.07), layout.pop("texts", ()), **layout
    )
    plot.panel.segments("intervals", (low, high), (places, places), BLUE, 1.3)
    filled = np.ones(len(b), bool) if hollow is None else ~hollow
    plot.panel.dots("filled", b[filled], places[filled])
    if hollow is not None:
        plot.panel.plumb("zero", 0)
        plot.panel.dots("hollow", b[hollow], places[hollow], mfc="white")
    return plot.finish()


def row_names(names: Sequence[str], room: float, height: float) -> tuple[Scale, float]:
    """A scale with a row for each name, and the height of a row. Names take as many lines as the height allows."""
    lines = int(np.clip((height / len(names) - 1) // lettering.height("x"), 1, 4))
    names = lettering.wrap_apart(names, room, lines)
    pitch = min(max(map(lettering.height, names)) + 8, height / len(names))
    return categories("", names, downwards=True), pitch


def rows(
    names: Sequence[str],
    x: Scale,
    values: Sequence[str] = (),
    header: str = "",
    legend: Legend | None = None,
    title: str = "",
    least_pitch: float = 0,
) -> Chart:
    """Names down the left under their `title`, and `values` in a column on the right under their `header`."""
    legend = (legend or Legend()).wrapped()
    column = max(map(lettering.width, (header, *values))) + _GAP if values else x.widest() / 2
    right = MARGIN + column + legend.room
    y, pitch = row_names(names, WIDE - right - MARGIN - TICK_ROOM - 150, _ROWS_HEIGHT)
    pitch = max(pitch, min(least_pitch, _ROWS_HEIGHT / len(names)))
    left = left_room(y)
    width = min(WIDE, left + 280 + right)
    inner = width - left - right
    x = replace(x.across(inner), label=lettering.wrap(x.label, inner + 2 * min(left, right) - 2 * MARGIN, 3, TEXT))
    title = lettering.wrap(title, left + inner - MARGIN)
    box = Box(left, bottom_room(x), inner, max(pitch * (len(names) + 0.2), 40))
    sheet = Sheet(width, box.top + max(lettering.height(header), lettering.height(title)) + 2 + MARGIN)
    panel = sheet.panel(box, x, y)
    panel.guides()
    for place, value in enumerate(values):
        panel.text(value, inner + column, y.share(place) * box.height, "right")
    if header:
        panel.text(header, inner + column, box.height + 2, "right", "bottom", color=GREY)
    if title:
        sheet.text(title, MARGIN, box.top + 2, SMALL, va="bottom", color=GREY)
    return Chart(sheet, [panel], legend)
