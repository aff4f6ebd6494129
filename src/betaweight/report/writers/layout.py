"""Fitting a table to a page: how wide each column is, and where a table that is too wide is split."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from betaweight.report.document import Spans, plain
from betaweight.report.writers.grid import Grid, Measure
from betaweight.report.writers.text import line

# In letters: a longer word may be cut, and a label wraps to about three lines within these bounds.
_LONGEST_WORD = 24
_TIGHT_LABEL = 14
_EASY_LABEL = (18, 28)


class Room(NamedTuple):
    """A column's widths: the least that it can bear, the least that reads easily, and that at which nothing wraps."""

    tight: float
    easy: float
    full: float


def measure_columns(grid: Grid, measure: Measure, indent: float, gap: float) -> list[Room]:
    """What each column needs, its gap included. `indent` is the width of one level of indentation."""
    rooms = [_room(grid, index, measure, indent, gap) for index in range(len(grid.columns))]
    for text, under in (each for each in grid.spanners() if each[0]):
        word = _longest_word([(plain(text), 0)], measure)
        have = [sum(widths) - gap for widths in zip(*(rooms[i] for i in under), strict=True)]
        tight = max(0, word - have[0])
        easy = max(0, word - have[1])
        full = max(0, measure(plain(text)) - have[2])
        first = rooms[under[0]]
        widths = first.tight + tight, first.easy + easy, first.full + full
        rooms[under[0]] = Room(widths[0], max(widths[:2]), max(widths))
    return rooms


def _room(grid: Grid, index: int, measure: Measure, indent: float, gap: float) -> Room:
    texts = {
        (plain(entry), row.indent * indent if index == 0 else 0)
        for entry, row in zip(grid.entries(index), grid.lines, strict=True)
        if isinstance(entry, Spans)
    }
    return _room_for(line(grid.columns[index].header), frozenset(texts), grid.align(index, measure)[1], measure, gap)


@lru_cache(maxsize=256)  # a report of many models or groups has the same columns again and again
def _room_for(header: str, texts: frozenset[tuple[str, float]], numbers: float, measure: Measure, gap: float) -> Room:
    """`texts` come with their indents, and `numbers` is the width of the widest."""
    letter = measure("n")
    body = max((measure(text) + lead for text, lead in texts), default=0)
    unbroken = max(numbers, _longest_word([*texts, (header, 0)], measure), letter)
    tight = max(unbroken, min(body, _TIGHT_LABEL * letter), min(measure(header) / 3, _TIGHT_LABEL * letter))
    easy = max(tight, min(body, max(_EASY_LABEL[0] * letter, min(body / 3, _EASY_LABEL[1] * letter))))
    return Room(tight + gap, easy + gap, max(easy, body, measure(header)) + gap)


def _longest_word(texts: Sequence[tuple[str, float]], measure: Measure) -> float:
    longest = max([measure(word) + lead for text, lead in texts for word in text.split()], default=0)
    return min(longest, _LONGEST_WORD * measure("n"))


def share_width(rooms: Sequence[Room], width: float) -> list[float]:
    """Column widths that add up to no more than `width`, if the tight widths allow it."""
    tight, easy, full = zip(*rooms, strict=True)
    least, most = (easy, full) if sum(easy) <= width else (tight, easy)
    widths, spare = list(least), max(0, width - sum(least))
    # Those that lack the least come first, so that a header is not wrapped for want of one letter.
    order = sorted(range(len(rooms)), key=lambda index: most[index] - least[index])
    for done, index in enumerate(order):
        more = min(most[index] - least[index], spare / (len(order) - done))
        widths[index], spare = widths[index] + more, spare - more
    return widths


def split(grid: Grid, rooms: Sequence[Room], width: float) -> list[Grid]:
    """The table in parts that each fit `width`, optional columns last. Each part repeats the stub."""
    stub, rest = list(range(grid.stub)), range(grid.stub, len(grid.columns))

    def squeezes_in(indices: Sequence[int]) -> bool:
        return sum(rooms[i].tight for i in (*stub, *indices)) <= width

    required = [i for i in rest if not grid.columns[i].optional]
    optional = [i for i in rest if grid.columns[i].optional]
    if len(rest) <= 1 or squeezes_in(rest):
        return [grid]
    parts: list[list[int]] = []
    for group in filter(None, (required, optional)):
        parts += [group] if squeezes_in(group) else _pack_evenly(grid, group, rooms, width)
    return [grid.part([*stub, *part], continued=n > 0) for n, part in enumerate(parts)]


def _pack_evenly(grid: Grid, indices: Sequence[int], rooms: Sequence[Room], width: float) -> list[list[int]]:
    """As few parts as fit, and of those the narrowest, so that the last is not left with one column."""
    spare = width - sum(room.easy for room in rooms[: grid.stub])
    packings = [
        list(_pack(grid, indices, [room.easy for room in rooms], spare, share * spare))
        for share in (0.6, 0.7, 0.8, 0.9, 1)
    ]
    return min(packings, key=len)


def _pack(grid: Grid, indices: Sequence[int], widths: Sequence[float], most: float, aim: float) -> Iterator[list[int]]:
    """Fill parts from the left, keeping a spanner's columns together where they fit."""
    part: list[int] = []
    for _, group in groupby(indices, lambda i: plain(grid.columns[i].spanner or "") or i):
        together = list(group)
        for unit in [together] if sum(widths[i] for i in together) <= most else [[i] for i in together]:
            if part and sum(widths[i] for i in part + unit) > aim:
                yield part
                part = []
            part += unit
    if part:
        yield part
