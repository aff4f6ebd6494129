"""The document as CommonMark with pipe tables, as GitHub, Pandoc and Quarto read it."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from betaweight.errors import InputError
from betaweight.report import document as doc
from betaweight.report.document import Span, Text, join, plain
from betaweight.report.writers.figures import encode
from betaweight.report.writers.folder import store
from betaweight.report.writers.grid import Digits, Grid, make_grid
from betaweight.report.writers.text import (
    TAG,
    callout_text,
    clean_lines,
    columns,
    figure_note,
    line,
    numbered,
    runs,
    styled,
    table_notes,
)

# Only what could be read as markup is escaped, so that "p < .001" and "[2.94, 4.40]" stay legible in the source.
_MARKUP = re.compile(
    r"[\\`*|~^$#{}@]|<(?! )|&(?! )|(?<![^\W_])_|_(?![^\W_])|\[(?![\d.−])|(?<=\])[(:\[]|:(?=//)|(?<=-)-|!$"
)
_BLOCK_START = re.compile(r"\A(\d+(?=[.)](?: |$)))?((?(1)[.)]|[-+>=:]))")
_MOST_PADDING = 40


def write(document: doc.Document, file: Path, target: Path) -> None:
    chunks = [f"# {_inline(document.title)}" if plain(document.title) else "", _paragraph(document.subtitle)]
    chunks += [chunk for block, label in numbered(document.blocks) for chunk in _block(block, label, target)]
    file.write_text("\n\n".join(filter(None, chunks)) + "\n", encoding="utf-8")


def _escape(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text)


def _fence(text: str, least: int) -> str:
    return "`" * max(least, *(len(ticks) + 1 for ticks in re.findall("`*", text)))


def _inline(text: Text, in_table: bool = False) -> str:
    parts = runs(text)
    out = ""
    for n, span in enumerate(parts):
        shown = _code(span.text, in_table) if span.code else _escape(span.text)
        shown = styled(shown, span, TAG, sub="sub", sup="sup")
        following = parts[n + 1].text[0] if n + 1 < len(parts) else " "
        out += _emphasis(shown, span, out[-1:] or " ", following)
    return out.strip()


def _code(text: str, in_table: bool) -> str:
    fence, pad = _fence(text, 1), " " if "`" in text else ""
    return fence + pad + (text.replace("|", "\\|") if in_table else text) + pad + fence


def _emphasis(shown: str, span: Span, before: str, after: str) -> str:
    """Asterisks where CommonMark is sure to read them as emphasis, and tags elsewhere."""
    if not (span.italic or span.bold):
        return shown
    opens = shown[0].isalnum() or (before == " " and shown[0] != " ")
    closes = shown[-1].isalnum() or (after == " " and shown[-1] != " ")
    if opens and closes and before != "*":
        marks = "*" * (span.italic + 2 * span.bold)
        return marks + shown + marks
    return styled(shown, span, TAG, italic="i", bold="b")


def _paragraph(text: Text) -> str:
    return _BLOCK_START.sub(r"\1\\\2", _inline(text))


def _caption(label: str, title: Text) -> list[str]:
    return [f"**{label}**", _paragraph([replace(span, italic=True) for span in runs(title)])]


def _block(block: doc.Block, label: str, target: Path) -> list[str]:
    match block:
        case doc.Heading(text, level):
            return [f"{'#' * min(level + 1, 6)} {_inline(text)}"]
        case doc.Paragraph(text):
            return [_paragraph(text)]
        case doc.Bullets(items):
            return ["\n".join(f"- {_paragraph(item)}" for item in items)]
        case doc.Callout():
            return ["> " + _inline(callout_text(block))]
        case doc.Code(text, language):
            return ["\n".join([_fence(text, 3) + language, *clean_lines(text), _fence(text, 3)])]
        case doc.Table():
            rows = "\n".join(_table(make_grid(block))) if block.columns else ""
            return [*_caption(label, block.title), rows, *map(_paragraph, table_notes(block))]
        case doc.Figure():
            return [*_caption(label, block.title), *_figure(block, target)]


def _figure(figure: doc.Figure, target: Path) -> list[str]:
    try:
        picture = encode(figure, "png")
    except InputError as error:
        return ["> " + _paragraph(error.message)]
    alt = re.sub(r"[\\\[\]`*_<&$]", r"\\\g<0>", line(figure.reading))
    return [f"![{alt}]({store(picture, figure.name, target)})", _paragraph(figure_note(figure))]


def _table(grid: Grid) -> Iterator[str]:
    cells = [_column(grid, index) for index in range(len(grid.columns))]
    for row in zip(*cells, strict=True):
        yield f"| {' | '.join(row)} |"


def _column(grid: Grid, index: int) -> list[str]:
    """The header, the rule and the cells, padded so that the source reads as a table too."""
    column = grid.columns[index]
    entries = [row.entries[index] for row in grid.lines]
    padding, _ = grid.align(index, len)
    # Markdown has one header row, so a spanner is repeated in each of its columns.
    cells = [_inline(join(": ", [column.spanner or "", column.header]), in_table=True)]
    for entry, row in zip(entries, grid.lines, strict=True):
        if isinstance(entry, Digits):
            cell = _escape(str(entry)) + " " * int(padding[entry].after)
        else:
            cell = _inline([replace(span, bold=span.bold or row.heading) for span in entry or ()], in_table=True)
        cells.append(cell if index else "&emsp;" * row.indent + cell)
    width = min(max(3, *map(columns, cells)), _MOST_PADDING)
    left = column.style == "text"
    cells.insert(1, ":" + "-" * (width - 1) if left else "-" * (width - 1) + ":")
    gaps = [" " * (width - columns(cell)) for cell in cells]
    return [cell + gap if left else gap + cell for cell, gap in zip(cells, gaps, strict=True)]
