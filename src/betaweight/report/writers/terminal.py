"""The document as lines of text. It pads strings itself, as importing and drawing with Rich would outlast a fit."""

import os
import shutil
import sys
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import Literal, TextIO

from betaweight.report import document as doc
from betaweight.report.document import Span, Spans, Text, plain
from betaweight.report.writers.console import breaks, flat, stand_in
from betaweight.report.writers.grid import Digits, Grid, make_grid
from betaweight.report.writers.layout import Room, measure_columns, share_width, split
from betaweight.report.writers.text import callout_label, clean_lines, columns, numbered, runs, table_notes
from betaweight.report.writers.voicing import voiced
from betaweight.wording.messages import Voice
from betaweight.wording.voices import COMMAND_LINE

_PROSE_WIDTH = 100
_GAP = 2
_INDENT = 2
_BOLD, _DIM, _ITALIC, _YELLOW, _CYAN = "1", "2", "3", "33", "36"


def render(
    document: doc.Document,
    width: int | None = None,
    color: bool | None = None,
    encoding: str = "utf-8",
    voice: Voice = COMMAND_LINE,
) -> str:
    """The document as text, without its figures. `width` and `color` default to what standard output offers.

    Characters that `encoding` lacks are spelled out ("beta") before the columns are lined up.
    """
    page = _Page(max(width or _width(sys.stdout), 20), _has_color(sys.stdout) if color is None else color, encoding)
    blocks = numbered(_without_figures(voiced(document.blocks, voice)))
    chunks = [page.title(document), *(page.block(block, label) for block, label in blocks)]
    return "\n\n".join("\n".join(line.rstrip() for line in chunk) for chunk in chunks if chunk) + "\n"


def show(document: doc.Document, file: TextIO | None = None) -> None:
    """Print the document. A reader that stops early, as `head` does, is no error."""
    stream = file or sys.stdout
    if stream is None:
        return
    text = render(document, _width(stream), _has_color(stream), getattr(stream, "encoding", None) or "utf-8")
    try:
        stream.write(text)
        stream.flush()
    except OSError as error:
        # Windows reports a closed pipe as an invalid argument.
        if not isinstance(error, BrokenPipeError) and not (os.name == "nt" and error.errno == 22):
            raise
        # Python flushes again on exit, and would complain then.
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), stream.fileno())


def write(document: doc.Document, file: Path, target: Path) -> None:
    file.write_text(render(document, _PROSE_WIDTH, color=False), encoding="utf-8")


def _is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty()


def _width(stream: TextIO | None) -> int:
    return shutil.get_terminal_size().columns if _is_terminal(stream) or "COLUMNS" in os.environ else 80


def _has_color(stream: TextIO | None) -> bool:
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb" or not _is_terminal(stream):
        return False
    # The old Windows console prints escape codes as they are.
    return os.name != "nt" or any(name in os.environ for name in ("WT_SESSION", "TERM_PROGRAM", "TERM"))


def _without_figures(blocks: Sequence[doc.Block]) -> list[doc.Block]:
    """The blocks that text can show. A heading goes too, if it had only figures under it."""
    kept: list[doc.Block] = []
    dropped = False
    for block in reversed(blocks):
        if isinstance(block, doc.Figure):
            dropped = True
        elif not (dropped and isinstance(block, doc.Heading) and (not kept or _closes(kept[-1], block))):
            kept.append(block)
            dropped = False
    return kept[::-1]


def _closes(block: doc.Block, heading: doc.Heading) -> bool:
    return isinstance(block, doc.Heading) and block.level <= heading.level


class _Page:
    def __init__(self, width: int, color: bool, encoding: str) -> None:
        self.width, self.color, self.encoding = width, color, encoding
        self.is_unicode = encoding.lower().startswith("utf")
        # A report of many models or groups has the same headers and labels again and again.
        self.measure = cache(lambda text: columns(self.spell(text)))
        self.box = cache(self._box)

    def spell(self, text: str) -> str:
        return text if self.is_unicode or text.isascii() else "".join(stand_in(char, self.encoding) for char in text)

    def paint(self, text: str, *codes: str) -> str:
        return f"\x1b[{';'.join(codes)}m{text}\x1b[0m" if self.color and codes and text else text

    def wrap(self, text: Text, room: int, *codes: str, hang: int = 0) -> list[tuple[str, int]]:
        """Painted lines, each with its width. Lines after the first are indented by `hang`."""
        parts = [(self.spell(flat(span)), span) for span in runs(text)]
        whole = "".join([part for part, _ in parts])
        places: Iterable[tuple[int, int]] = [(0, len(whole))]
        if columns(whole) > room:
            # An option and its value stay on one line.
            glued = "".join(part.replace(" ", "~") if span.code and len(part) < room else part for part, span in parts)
            places = breaks(glued, room, max(room - hang, 1))
        lines: list[tuple[str, int]] = []
        for start, end in places:
            lead = hang if lines else 0
            painted = self.paint_between(parts, start, end, codes) if self.color else whole[start:end]
            lines.append((" " * lead + painted.replace("\xa0", " "), lead + columns(whole[start:end])))
        return lines

    def paint_between(self, parts: Sequence[tuple[str, Span]], start: int, end: int, codes: Sequence[str]) -> str:
        painted, at = "", 0
        for part, span in parts:
            painted += self.paint(part[max(start - at, 0) : max(end - at, 0)], *codes, *_codes(span))
            at += len(part)
        return painted

    def prose(self, text: Text, *codes: str, lead: int = 0) -> list[str]:
        return [line for line, _ in self.wrap(text, min(self.width, _PROSE_WIDTH) - lead, *codes)]

    def rule(self, length: int, char: str = "─") -> str:
        return self.paint(self.spell(char) * length, _DIM)

    def title(self, document: doc.Document) -> list[str]:
        lines = self.prose(document.title, _BOLD) if plain(document.title) else []
        return lines + (self.prose(document.subtitle, _DIM) if plain(document.subtitle) else [])

    def block(self, block: doc.Block, label: str) -> list[str]:
        match block:
            case doc.Heading(text, level):
                lines = self.wrap(text, self.width, _BOLD)
                under = [self.rule(max(size for _, size in lines), "═" if level == 1 else "─")] if level < 3 else []
                return [line for line, _ in lines] + under
            case doc.Paragraph(text, small):
                return self.prose(text, _DIM) if small else self.prose(text)
            case doc.Bullets(items):
                bullet = self.spell("• ")
                wrapped = (self.prose(item, lead=2) for item in items)
                return [("  " if n else bullet) + line for lines in wrapped for n, line in enumerate(lines)]
            case doc.Callout(level, text):
                bar = self.paint(self.spell("│ "), _YELLOW if level == "warning" else _CYAN)
                opening = Span(plain(callout_label(block)), bold=True)
                return [bar + line for line in self.prose([opening, " ", text], lead=2)]
            case doc.Code(text):
                # Never wrapped, so that it can be copied.
                return [self.paint(self.spell(line), _CYAN) for line in clean_lines(text)]
            case doc.Table():
                return self.table(block, label)
        return []

    def table(self, table: doc.Table, label: str) -> list[str]:
        grid = make_grid(table)
        lines = self.prose([f"{label}. ", table.title], _BOLD)
        rooms = measure_columns(grid, self.measure, _INDENT, _GAP)
        for n, part in enumerate(split(grid, rooms, self.width + _GAP)):
            lines += ["", *self.prose(f"{label} (continued)", _DIM)] if n else []
            own = rooms if part is grid else measure_columns(part, self.measure, _INDENT, _GAP)
            lines += self.grid(part, own) if part.columns else []
        return lines + [line for note in table_notes(table) for line in self.prose(note, _DIM)]

    def grid(self, grid: Grid, rooms: Sequence[Room]) -> list[str]:
        widths = [int(width + 1e-6) - _GAP for width in share_width(rooms, self.width + _GAP)]
        total = sum(widths) + _GAP * (len(widths) - 1)
        cells = [self.column(grid, index, width) for index, width in enumerate(widths)]
        lines = [self.rule(total), *self.header(grid, widths), self.rule(total)]
        for line, row in zip(grid.lines, zip(*cells, strict=True), strict=True):
            if line.banner:
                lead, codes = _INDENT * line.indent, (_BOLD,) if line.heading else ()
                lines += [" " * lead + text for text, _ in self.wrap(line.banner, max(total - lead, 8), *codes)]
            else:
                lines += _side_by_side(row, widths)
        return [*lines, self.rule(total)]

    def header(self, grid: Grid, widths: Sequence[int]) -> list[str]:
        lines = []
        if spanners := grid.spanners():
            spans = [sum(widths[under.start : under.stop]) + _GAP * (len(under) - 1) for _, under in spanners]
            boxes = [
                [*self.box(text, span, "centre", _BOLD), self.rule(span)] if text else []
                for (text, _), span in zip(spanners, spans, strict=True)
            ]
            lines += _side_by_side(boxes, spans, bottom=True)
        boxes = []
        for index, (column, width) in enumerate(zip(grid.columns, widths, strict=True)):
            # A header stands over the digits, not over the asterisks after them.
            stars = max([0, *[entry.last.count("*") for entry in grid.align(index, self.measure)[0]]])
            after = stars and max(0, min(stars, width - self.measure(plain(column.header))))
            box = self.box(runs(column.header), width - after, "left" if column.style == "text" else "right", _BOLD)
            boxes.append([text + " " * after for text in box] if after else box)
        return lines + _side_by_side(boxes, widths, bottom=True)

    def column(self, grid: Grid, index: int, width: int) -> list[list[str]]:
        """The lines of each cell of a column, padded to its width."""
        entries = grid.entries(index)
        padding, _ = grid.align(index, self.measure)
        words = grid.columns[index].style == "text"
        cells = []
        for entry, line in zip(entries, grid.lines, strict=True):
            lead = _INDENT * line.indent if index == 0 else 0
            if isinstance(entry, Digits) and words:
                cells.append([(" " * lead + self.spell(str(entry))).ljust(width)])
            elif isinstance(entry, Digits):
                inside, after = padding[entry]
                first = entry.first + " " * (1 + int(inside)) if entry.first else ""
                cells.append([self.spell(first + entry.last + " " * int(after)).rjust(width)])
            elif entry:
                codes = (_BOLD,) if line.heading else ()
                box = self.box(entry, width - lead, "left" if words else "right", *codes, hang=int(index == 0))
                cells.append([" " * lead + text for text in box] if lead else box)
            else:
                cells.append([])
        return cells

    def _box(
        self, text: Spans, width: int, side: Literal["left", "centre", "right"], *codes: str, hang: int = 0
    ) -> list[str]:
        lines = []
        for line, size in self.wrap(text, width, *codes, hang=hang):
            before = {"left": 0, "centre": (width - size) // 2, "right": width - size}[side]
            lines.append(" " * before + line + " " * (width - size - before))
        return lines


def _codes(span: Span) -> list[str]:
    return [code for code, on in ((_BOLD, span.bold), (_ITALIC, span.italic), (_CYAN, span.code)) if on]


def _side_by_side(boxes: Sequence[list[str]], widths: Sequence[int], bottom: bool = False) -> list[str]:
    height = max(1, *map(len, boxes))
    if height == 1:
        return [(" " * _GAP).join([box[0] if box else " " * width for box, width in zip(boxes, widths, strict=True)])]
    filled = []
    for box, width in zip(boxes, widths, strict=True):
        blank = [" " * width] * (height - len(box))
        filled.append(blank + box if bottom else box + blank)
    return [(" " * _GAP).join(row) for row in zip(*filled, strict=True)]
