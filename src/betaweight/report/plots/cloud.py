"""Cases as dots. The flagged ones are diamonds, with their row or ID where it covers no other label."""

import numpy as np

from betaweight.analysis.diagnostics.plotted_cases import PlottedCases
from betaweight.core.arrays import Array
from betaweight.design.cases import id_text
from betaweight.frozen import frozen
from betaweight.report.plots import lettering
from betaweight.report.plots.panel import Panel
from betaweight.report.plots.style import AMBER, BLUE, GREY, INK, SMALL

MOST_LABELS = 12
_LONGEST_LABEL = 70.0
_DIAMOND = 5.0
_MOST_COVERED = 12  # dots under one label
# Where a label may go, in the order of choice: beside its case, above or below it, at a corner, and then further off.
_DIRECTIONS = np.array([(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1)], dtype=float)
_DISTANCES = (5.0, 13.0, 23.0, 35.0)
_WAYS = np.tile(_DIRECTIONS, (len(_DISTANCES), 1))
_STEPS = _WAYS / np.hypot(*_WAYS.T)[:, None] * np.repeat(_DISTANCES, len(_DIRECTIONS))[:, None]


@frozen
class Cloud:
    """What every plot of one analysis's cases has in common."""

    flagged: Array
    sizes: Array  # of each dot, against the usual
    names: dict[int, str]  # of the flagged cases, the most extreme first

    @staticmethod
    def of(plotted: PlottedCases) -> "Cloud":
        cases = plotted.cases
        flagged = cases["flagged"].to_numpy()
        extremes = (np.nan_to_num(np.abs(cases[name].to_numpy()[flagged])) for name in ("cook", "studentized_deleted"))
        by_cook, by_residual = (np.flatnonzero(flagged)[np.argsort(-each, kind="stable")] for each in extremes)
        order = list(dict.fromkeys(np.c_[by_cook, by_residual].ravel().tolist()))[:MOST_LABELS]
        texts = {at: id_text(cases["id"][at]) or str(cases["row"][at]) for at in order}
        names = {at: lettering.wrap(text, _LONGEST_LABEL, 1) for at, text in texts.items()}
        # A dot's area follows its weight in a few steps, as dots of one size are far quicker to draw.
        doublings = np.round(np.log2(plotted.weight / np.median(plotted.weight)))
        return Cloud(flagged, 2 ** (np.clip(doublings, -2, 3) / 2), names)

    def draw(self, panel: Panel, x: Array, y: Array, labels: int = MOST_LABELS, taken: Array | None = None) -> None:
        """`taken` holds places, as `label` describes them, that other text has."""
        known = ~np.isnan(x + y)
        size, alpha = dot_look(panel, known.sum())
        for scale in np.unique(self.sizes)[::-1]:
            these = known & ~self.flagged & (self.sizes == scale)
            panel.dots("cases", x[these], y[these], BLUE, size * scale, alpha=alpha, mew=0, zorder=2)
        if not (marked := known & self.flagged).any():
            return
        # Smaller where there are many, or they would hide the other cases.
        diamond = float(np.clip(0.12 * np.sqrt(panel.box.width * panel.box.height / marked.sum()), 1.6, _DIAMOND))
        panel.dots("flagged", x[marked], y[marked], AMBER, diamond, "D", mec=INK, mew=diamond / 8, zorder=2.5)
        names = dict([(at, name) for at, name in self.names.items() if known[at]][:labels])
        _label(panel, np.c_[panel.to_points(x, y)], marked, names, np.empty((0, 4)) if taken is None else taken)


def dot_look(panel: Panel, count: int) -> tuple[float, float]:
    """The size and opacity for so many dots."""
    room = np.sqrt(panel.box.width * panel.box.height / max(count, 1))  # between dots spread evenly
    return float(np.clip(0.75 * room**0.6, 1.2, 4.5)), float(np.clip(0.25 + room / 50, 0.3, 0.8))


def _label(panel: Panel, points: Array, marked: Array, names: dict[int, str], taken: Array) -> None:
    """A place is a centre and half a width and height, in points. A label that finds none is left out."""
    size = np.array([panel.box.width, panel.box.height])
    words = slice(len(taken) + marked.sum(), None)
    taken = np.r_[taken, np.c_[points[marked], np.full((marked.sum(), 2), _DIAMOND * 0.55)]]
    leaders = []
    for at, name in names.items():
        half = np.array([lettering.width(name) / 2 + 0.6, SMALL * 0.62])
        centres = points[at] + _STEPS + _WAYS * half
        free = ((centres >= half + 1) & (centres <= size - half + 3)).all(axis=1)
        paths = points[at] + _STEPS[:, None] * np.linspace(0.25, 1, 7)[:, None]  # of the leaders
        free &= ~_meets(centres, half, taken) & ~_meets(paths, 0, taken[words]).any(axis=1)
        near = points[(np.abs(points - points[at]) < 2 * half + _DISTANCES[-1]).all(axis=1)]
        covered = (np.abs(centres[:, None] - near) < half + 1).all(axis=2).sum(axis=1)
        free[len(_DIRECTIONS) :] &= covered[len(_DIRECTIONS) :] <= _MOST_COVERED
        if not free.any():
            continue
        best = int(np.argmin(np.where(free, 5 * covered + np.arange(len(centres)), np.inf)))
        panel.text(name, centres[best, 0], centres[best, 1], "center", label="case")
        taken = np.r_[taken, [[*centres[best], *half]]]
        if best >= len(_DIRECTIONS):
            leaders.append([*points[at], *(points[at] + _STEPS[best])])
            taken = np.r_[taken, np.c_[paths[best], np.zeros_like(paths[best])]]
    if leaders:
        ends = np.array(leaders).T
        (x0, y0), (x1, y1) = panel.from_points(*ends[:2]), panel.from_points(*ends[2:])
        panel.segments("leaders", (x0, x1), (y0, y1), GREY, 0.5)


def _meets(centres: Array, half: Array | float, places: Array) -> Array:
    return np.asarray((np.abs(centres[..., None, :] - places[:, :2]) < half + places[:, 2:]).all(axis=-1).any(axis=-1))
