"""A rectangle with two scales, and the marks that go in it. A mark's `name` becomes its Matplotlib label."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from betaweight.core.arrays import Array
from betaweight.frozen import frozen
from betaweight.report.plots import lettering
from betaweight.report.plots.scales import Scale
from betaweight.report.plots.style import BLUE, FAINT, GREY, INK, TICK_ROOM

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.lines import Line2D
    from matplotlib.transforms import Transform


class Box(NamedTuple):
    """In points from the figure's lower left corner."""

    left: float
    bottom: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def top(self) -> float:
        return self.bottom + self.height


@frozen
class Panel:
    """Either an Axes of its own, or one cell of an Axes that a whole grid shares."""

    axes: "Axes"
    transform: "Transform"
    clip: Any
    box: Box
    x: Scale
    y: Scale

    def to_points(self, x: Any, y: Any) -> tuple[Any, Any]:
        """From the panel's lower left corner."""
        return self.x.share(x) * self.box.width, self.y.share(y) * self.box.height

    def from_points(self, across: Any, up: Any) -> tuple[Any, Any]:
        x, y = self.x, self.y
        return x.low + across / self.box.width * (x.high - x.low), y.low + up / self.box.height * (y.high - y.low)

    def line(
        self, name: str, x: Any, y: Any, color: str = INK, width: float = 1.2, dash: Any = "-", **more: Any
    ) -> "Line2D":
        from matplotlib.lines import Line2D

        look: dict[str, Any] = {"marker": "none", "solid_capstyle": "butt", "zorder": 3} | more
        line = Line2D(x, y, color=color, linewidth=width, linestyle=dash, label=name, **look)
        self.add(line)
        return line

    def dots(
        self, name: str, x: Any, y: Any, color: str = BLUE, size: float = 5, marker: str = "o", **more: Any
    ) -> "Line2D":
        look: dict[str, Any] = {"mew": 0.9, "mec": color, "mfc": color, "zorder": 4} | more
        return self.line(name, x, y, color, dash="none", marker=marker, ms=size, **look)

    def segments(self, name: str, x: tuple[Any, Any], y: tuple[Any, Any], *look: Any, **more: Any) -> "Line2D":
        """Many straight pieces as one artist. `x` and `y` each hold the starts and the ends."""
        x0, x1, y0, y1, gap = (np.ravel(each) for each in np.broadcast_arrays(*x, *y, np.nan))
        return self.line(name, np.c_[x0, x1, gap].ravel(), np.c_[y0, y1, gap].ravel(), *look, **more)

    def level(self, name: str, y: Any, dash: Any = "-") -> None:
        """Reference lines from side to side."""
        self.segments(name, (self.x.low, self.x.high), (y, y), GREY, 0.7, dash, zorder=1.5)

    def plumb(self, name: str, x: Any, dash: Any = "-") -> None:
        """Reference lines from top to bottom."""
        self.segments(name, (x, x), (self.y.low, self.y.high), GREY, 0.7, dash, zorder=1.5)

    def guides(self) -> None:
        """Faint lines that lead from each row's name, in place of the left axis."""
        self.axes.spines["left"].set_visible(False)
        self.axes.tick_params(axis="y", length=0, pad=TICK_ROOM)
        places = self.y.ticks()
        self.segments("guides", (self.x.low, self.x.high), (places, places), FAINT, 0.5, zorder=0.5)

    def band(self, name: str, x: Array, low: Array, high: Array, color: str = BLUE, alpha: float = 0.14) -> None:
        from matplotlib.patches import Polygon

        known = np.isfinite(low + high)
        if known.any():
            outline = np.r_[np.c_[x, low][known], np.c_[x, high][known][::-1]]
            self.add(Polygon(outline, facecolor=color, edgecolor="none", alpha=alpha, label=name, zorder=1))

    def bars(self, name: str, x: tuple[Any, Any], y: tuple[Any, Any], fill: str, edge: str = BLUE) -> Any:
        """Many rectangles as one artist. `x` and `y` each hold the two sides."""
        from matplotlib.collections import PolyCollection

        x0, x1, y0, y1 = np.broadcast_arrays(*x, *y)
        corners: Any = np.array([[x0, y0], [x1, y0], [x1, y1], [x0, y1]]).transpose(2, 0, 1)
        bars = PolyCollection(corners, facecolors=fill, edgecolors=edge, linewidths=0.6, label=name, zorder=2)
        self.add(bars)
        return bars

    def text(self, text: str, across: float, up: float, ha: str = "left", va: str = "center", **more: Any) -> None:
        """Placed in points from the panel's lower left corner, inside the panel or not."""
        from matplotlib.text import Text

        look: dict[str, Any] = {**lettering.literal(text), "ha": ha, "va": va, "zorder": 6, "clip_on": False} | more
        self.axes.add_artist(Text(*self.from_points(across, up), text, transform=self.transform, **look))

    def add(self, artist: Any) -> None:
        """Unlike add_line and its kin, this does not work out the limits of the data."""
        artist.set_transform(self.transform)
        self.axes.add_artist(artist)
        artist.set_clip_box(self.clip)
