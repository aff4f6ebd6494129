"""An APA table in HTML. Rules, alignment and italics are inline, so that they survive a paste into Word."""

from collections.abc import Iterator
from html import escape

from betaweight.frozen import frozen
from betaweight.report.document import Option, Span, Table, Text
from betaweight.report.writers.fonts import arial
from betaweight.report.writers.grid import Digits, Grid, make_grid
from betaweight.report.writers.layout import measure_columns, split
from betaweight.report.writers.text import TAG, line, runs, styled, table_notes

# Lengths are in ems.
_PAD = 0.6
_INDENT = 1.1
_PAGE = 64  # fills the report's column on a screen, and a printed page in the smallest type
_RULE = "1px solid"


@frozen
class Control(Span):
    """An option as the app's own HTML, such as a button."""

    html: str = ""


def inline(text: Text) -> str:
    """Text as HTML. Everything that a document says reaches the page through here."""
    return "".join(span.html if isinstance(span, Control) else _tagged(span) for span in runs(text))


def _tagged(span: Span) -> str:
    # The type style does what Python's voice has backticks for.
    text = escape(span.text.strip("`") if isinstance(span, Option) else span.text)
    return styled(text, span, TAG, code="code", sub="sub", sup="sup", italic="i", bold="b")


def caption(label: str, title: Text) -> str:
    number = f"<b>{label}</b><br>" if label else ""
    return f'<p class="bw-caption">{number}<i>{inline(title)}</i></p>'


def table_html(table: Table, label: str, paged: bool) -> str:
    """On a page, which may be printed, a wide table is split. Elsewhere it scrolls, and is copied in one piece."""
    grid = make_grid(table)
    parts = split(grid, measure_columns(grid, arial, _INDENT, 2 * _PAD), _PAGE) if paged else [grid]
    out = [f'<div class="bw-table" data-key="{escape(table.key)}">', caption(label, table.title)]
    for n, part in enumerate(parts):
        out += [f'<p class="bw-caption"><b>{label}</b> (continued)</p>'] if n else []
        out += _grid(part, table.title) if part.columns else []
    out += [f'<p class="bw-notes">{inline(note)}</p>' for note in table_notes(table)]
    return "\n".join([*out, "</div>"])


def _grid(grid: Grid, title: Text) -> Iterator[str]:
    rooms = measure_columns(grid, arial, _INDENT, 2 * _PAD)
    name = escape(line(title))
    kind = "bw-scroll bw-short" if len(grid.lines) <= 20 else "bw-scroll"
    yield f'<div class="{kind}" role="group" aria-label="{name}" tabindex="0">'
    yield f'<table style="border-collapse:collapse;--ems:{sum(room.easy for room in rooms):.0f}"><thead>'
    yield from _header(grid, [min(room.easy - 2 * _PAD, 11) for room in rooms])
    yield "</thead><tbody>"
    columns = [_column(grid, index) for index in range(len(grid.columns))]
    for n, (row, cells) in enumerate(zip(grid.lines, zip(*columns, strict=True), strict=True)):
        if row.banner:
            style = _style("left", row.indent * _INDENT, 0, _closing(grid, n)) + ";font-weight:normal"
            cells = (f'<th colspan="{len(cells)}" style="{style}">{inline(row.banner)}</th>',)
        yield ('<tr class="bw-heading">' if row.heading else "<tr>") + "".join(cells) + "</tr>"
    yield "</tbody></table></div>"


def _style(side: str, before: float = 0, after: float = 0, more: str = "") -> str:
    return f"text-align:{side};padding:.25em {_PAD + after:.3g}em .25em {_PAD + before:.3g}em{more}"


def _closing(grid: Grid, row: int) -> str:
    return f";border-bottom:{_RULE}" if row == len(grid.lines) - 1 else ""


def _header(grid: Grid, widths: list[float]) -> Iterator[str]:
    top = f";font-weight:normal;vertical-align:bottom;border-top:{_RULE}"
    if spanners := grid.spanners():
        yield "<tr>"
        for text, under in spanners:
            style = _style("center", more=top)
            # A rule inside the cell leaves a gap between neighbouring spanners.
            ruled = f'<div style="border-bottom:{_RULE};padding-bottom:.2em">{inline(text)}</div>'
            spanner = f'<th scope="colgroup" colspan="{len(under)}" style="{style}">{ruled}</th>'
            yield spanner if text else f'<td style="border-top:{_RULE}"></td>'
        yield "</tr>"
        top = ";font-weight:normal;vertical-align:bottom"
    yield "<tr>"
    for index, (column, width) in enumerate(zip(grid.columns, widths, strict=True)):
        # A short header is centred over its numbers.
        words = column.style == "text"
        after = 0 if words else max(0, grid.align(index, arial)[1] - arial(line(column.header))) / 2
        more = f"{top};border-bottom:{_RULE};min-width:{max(0, width - after):.3g}em"
        style = _style("left" if words else "right", 0, after, more)
        yield f'<th scope="col" style="{style}">{inline(column.header)}</th>'
    yield "</tr>"


def _column(grid: Grid, index: int) -> list[str]:
    entries = grid.entries(index)
    padding, _ = grid.align(index, arial)
    side = "left" if grid.columns[index].style == "text" else "right"
    cells = []
    for n, (entry, row) in enumerate(zip(entries, grid.lines, strict=True)):
        before, after, more = row.indent * _INDENT if index == 0 else 0, 0.0, _closing(grid, n)
        if isinstance(entry, Digits):
            inside, after = padding[entry] if side == "right" else (0, 0)
            space = f'<span style="margin-left:{inside:.3g}em"> </span>' if inside > 0.01 else " "
            content = (escape(entry.first) + space if entry.first else "") + escape(entry.last)
            more += ";white-space:nowrap"
        else:
            content = inline(entry or "")
        if index == 0:
            style = _style(side, before, after, more + ";font-weight:normal")
            cells.append(f'<th scope="row" style="{style}">{content}</th>')
        else:
            cells.append(f'<td style="{_style(side, before, after, more)}">{content}</td>')
    return cells
