"""Pages of a fixed size, for Word and LaTeX: a wide table takes smaller type, then a landscape page, then is split."""

from collections.abc import Iterable
from itertools import groupby

from betaweight.frozen import frozen
from betaweight.report.document import Block, Heading, Table
from betaweight.report.writers.grid import Grid, Measure, make_grid
from betaweight.report.writers.layout import Room, measure_columns, share_width, split
from betaweight.report.writers.text import numbered

# In points, between one-inch margins on US Letter.
PORTRAIT, LANDSCAPE = 468, 648
TYPE, SMALL_TYPE = 10, 9
# In ems.
INDENT, GAP = 1.0, 1.0
_LINES_KEPT_TOGETHER = 28


@frozen
class Part:
    """A table, or one piece of a split table. Widths are in ems, and include the gap."""

    grid: Grid
    rooms: list[Room]
    widths: list[float]
    short: bool  # it can be kept on one page


@frozen
class Placed:
    block: Block
    label: str
    parts: tuple[Part, ...] = ()
    size: int = TYPE
    landscape: bool = False


def sections(blocks: Iterable[Block], measure: Measure, em: float = 1) -> list[tuple[bool, list[Placed]]]:
    """Runs of blocks that share an orientation, each with whether it is landscape.

    `em` is the width of the font's em, as a multiple of its size.
    """
    placed = [
        _place(block, label, measure, em) if isinstance(block, Table) and block.columns else Placed(block, label)
        for block, label in numbered(blocks)
    ]
    # A heading turns with what follows it, or it would be left at the foot of the page before.
    for n in reversed(range(len(placed) - 1)):
        if isinstance(placed[n].block, Heading):
            placed[n] = Placed(placed[n].block, "", landscape=placed[n + 1].landscape)
    return [(landscape, list(group)) for landscape, group in groupby(placed, lambda one: one.landscape)]


def _place(table: Table, label: str, measure: Measure, em: float) -> Placed:
    grid = make_grid(table)
    rooms = measure_columns(grid, measure, INDENT, GAP)
    needed = sum(room.easy for room in rooms)
    choices = [(page, size) for page in (PORTRAIT, LANDSCAPE) for size in (TYPE, SMALL_TYPE)]
    page, size = next(((page, size) for page, size in choices if needed * size * em <= page), choices[-1])
    width = page / (size * em)
    parts = tuple(_part(part, measure, page, width) for part in split(grid, rooms, width))
    return Placed(table, label, parts, size, page == LANDSCAPE)


def _part(grid: Grid, measure: Measure, page: int, width: float) -> Part:
    rooms = measure_columns(grid, measure, INDENT, GAP)
    widths = share_width(rooms, width)
    tallest = max(-(-room.full // (given + 0.01)) for room, given in zip(rooms, widths, strict=True))
    most = _LINES_KEPT_TOGETHER * (1 if page == PORTRAIT else PORTRAIT / LANDSCAPE)
    return Part(grid, rooms, widths, short=len(grid.lines) * tallest <= most)
