"""Boxes joined by labelled arrows. An arrow bends round the boxes in its way, and a label takes the freest place."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import product

import numpy as np

from betaweight.core.arrays import Array
from betaweight.frozen import frozen
from betaweight.report.plots import lettering
from betaweight.report.plots.sheet import Sheet
from betaweight.report.plots.style import DASHED, INK, MARGIN, TEXT

_ALONG = np.linspace(0, 1, 201)[:, None]
_BENDS = (0, *(sign * size for size in (0.1, 0.2, 0.3, 0.45, 0.6, 0.8) for sign in (1, -1)))
_HEAD = 6.0


@frozen
class Area:
    """A rectangle of text, by its centre and half its width and height."""

    text: str
    centre: Array
    half: Array

    def holds(self, points: Array, room: Array | float = 0.0) -> Array:
        return np.asarray((np.abs(points - self.centre) < self.half + room).all(axis=-1))


@frozen
class Arrow:
    points: Array
    text: str
    dashed: bool = False

    def at(self, share: float) -> Array:
        return np.asarray(self.points[round(share * (len(self.points) - 1))])


@dataclass
class Diagram:
    """Places are in points, from any origin."""

    boxes: dict[str, Area] = field(default_factory=dict)
    arrows: list[Arrow] = field(default_factory=list)

    def box(self, name: str, text: str, centre: Sequence[float], half: Sequence[float]) -> None:
        self.boxes[name] = Area(text, np.array(centre, dtype=float), np.array(half, dtype=float))

    def box_near(self, name: str, text: str, half: Sequence[float], targets: Sequence[Arrow], width: float) -> None:
        """At the free place from which the arrows are easiest to reach, within the diagram's `width`."""
        heights, ends = [each.centre[1] for each in self.boxes.values()], np.array([each.at(0.5) for each in targets])
        grid = product(np.linspace(half[0], width - half[0], 21), np.arange(min(heights) - 180, max(heights) + 180, 6))
        taken = np.concatenate([each.points[::4] for each in self.arrows])

        def cost(centre: Array) -> float:
            area, reach = Area("", centre, np.array(half)), np.linalg.norm(ends - centre, axis=1)
            if area.holds(taken, 26).any() or any(each.holds(centre, area.half + 14) for each in self.boxes.values()):
                return np.inf
            blocked = sum(self._blocked(centre + _ALONG[::8] * (end - centre)) for end in ends)
            return float(reach.mean() + 60 * blocked + 200 * area.holds(ends, 52).sum())

        self.box(name, text, min(map(np.array, grid), key=cost).tolist(), half)

    def join(self, source: str, target: str | Array, text: str, dashed: bool = False) -> Arrow:
        """From a box to another, or to a point."""
        first = self.boxes[source]
        last = self.boxes[target] if isinstance(target, str) else Area("", target, np.ones(2))
        start, end = first.centre, last.centre
        across = np.array([start[1] - end[1], end[0] - start[0]])
        pulls = ((start + end) / 2 + bend * across for bend in _BENDS)
        curves = ((1 - _ALONG) ** 2 * start + 2 * _ALONG * (1 - _ALONG) * pull + _ALONG**2 * end for pull in pulls)
        outside = (each[~first.holds(each) & ~last.holds(each)] for each in curves)
        self.arrows.append(Arrow(min(outside, key=lambda each: self._blocked(each, (first, last))), text, dashed))
        return self.arrows[-1]

    def _blocked(self, points: Array, ends: Iterable[Area] = ()) -> int:
        own = {id(each) for each in ends}
        return sum(bool(each.holds(points, 3).any()) for each in self.boxes.values() if id(each) not in own)

    def _labels(self) -> list[Area]:
        """Each lies on its arrow, as near the middle as it can without hiding anything else."""
        placed: list[Area] = []
        for arrow in sorted(self.arrows, key=lambda each: np.linalg.norm(each.at(1) - each.at(0))):
            half = np.array([lettering.width(arrow.text) / 2 + 1, lettering.height(arrow.text) / 2 + 1])
            options = [(share, Area(arrow.text, arrow.at(share), half)) for share in np.linspace(0.1, 0.9, 33)]
            placed.append(min(options, key=lambda each: abs(each[0] - 0.5) + self._hidden(each[1], arrow, placed))[1])
        return placed

    def _hidden(self, label: Area, own: Arrow, placed: Sequence[Area]) -> float:
        areas = sum(bool(each.holds(label.centre, label.half + 1)) for each in (*self.boxes.values(), *placed))
        lines = sum(
            label.holds(each.points, room).any() / 2 for each in self.arrows if each is not own for room in (2, 8)
        )
        return 5.0 * areas + float(lines) + 2 * bool(label.holds(own.at(1), _HEAD))

    def sheet(self) -> Sheet:
        from matplotlib.patches import Polygon

        labels = self._labels()
        areas = (*self.boxes.values(), *labels)
        corners = [each.centre + sign * each.half for each in areas for sign in (1, -1)]
        every = np.concatenate([corners, *(each.points for each in self.arrows)])
        origin = every.min(axis=0) - MARGIN
        sheet = Sheet(*(every.max(axis=0) - origin + MARGIN))
        page = sheet.page
        for arrow in self.arrows:
            points = arrow.points - origin
            tip, back = points[-1], points[-2] - points[-1]
            back = back * _HEAD / np.linalg.norm(back)
            wing = 0.38 * np.array([-back[1], back[0]])
            shaft = np.r_[points[np.linalg.norm(points - tip, axis=1) > _HEAD], [tip + back]]
            page.line("arrow", shaft[:, 0], shaft[:, 1], INK, 0.8, DASHED if arrow.dashed else "-")
            page.add(Polygon([tip, tip + back + wing, tip + back - wing], facecolor=INK, edgecolor="none", zorder=7))
        for box in self.boxes.values():
            (left, bottom), (right, top) = (box.centre - origin + sign * box.half for sign in (-1, 1))
            page.bars("box", ([left], [right]), ([bottom], [top]), "white", INK).set(zorder=4, linewidth=0.9)
            page.text(box.text, (left + right) / 2, (bottom + top) / 2, "center", size=TEXT)
        for label in labels:
            backing = {"facecolor": "white", "edgecolor": "none", "pad": 1.2}
            across, up = label.centre - origin
            page.text(label.text, across, up, "center", bbox=backing)
        return sheet
