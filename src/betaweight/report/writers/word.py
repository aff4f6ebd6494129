"""The document as a Word file, with APA tables that can be copied into a manuscript."""

import io
from collections.abc import Iterator
from copy import deepcopy
from pathlib import Path
from string import digits
from typing import Any

from docx.document import Document as WordDocument
from docx.enum.section import WD_ORIENT
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from docx.shared import Inches

from betaweight.errors import InputError
from betaweight.report.document import Bullets, Callout, Code, Document, Figure, Heading, Paragraph, Table, Text, plain
from betaweight.report.writers.figures import encode
from betaweight.report.writers.fonts import times
from betaweight.report.writers.paper import Placed, sections
from betaweight.report.writers.text import callout_text, clean_lines, figure_note, line, table_notes
from betaweight.report.writers.word_styles import blank_document
from betaweight.report.writers.word_table import TableXml, inline, paragraph, run

# In inches. A figure leaves room on its page for the title and the note.
_PAGE = (8.5, 11)
_LARGEST_FIGURE = (6.5, 7.3)
_HALF_PAGE, _NEARLY_HALF = 3.15, 4.3  # a figure of about half a page shrinks a little, so that two share one
_PRINT_DPI = 300
_WARNING_BAR = '<w:pBdr><w:left w:val="single" w:sz="36" w:space="5" w:color="D08A1D"/></w:pBdr>'


def write(document: Document, file: Path, target: Path) -> None:
    word = blank_document(line(document.title))
    titles = ((document.title, "Title"), (document.subtitle, "Subtitle"))
    opening = "".join(paragraph(inline(text), style) for text, style in titles if plain(text))
    _append(word, opening)
    _turn(word, landscape=False)
    for n, (landscape, blocks) in enumerate(sections(document.blocks, times)):
        if n:
            _end_section(word)
        _turn(word, landscape)
        for placed in blocks:
            if isinstance(placed.block, Figure):
                _add_figure(word, placed.block, placed.label)
            else:
                _append(word, "".join(_block(placed)))
    packed = io.BytesIO()  # on a full disk, python-docx would leave its archive open
    word.save(packed)
    file.write_bytes(packed.getbuffer())


def _append(word: WordDocument, xml: str) -> None:
    end = word.element.body[-1]
    for element in list(parse_xml(f"<w:body {nsdecls('w')}>{xml}</w:body>")):
        # The time that lxml takes to move a tree grows with the square of its size, so a table moves row by row.
        holder = element.makeelement(element.tag)
        end.addprevious(holder)
        holder.extend(list(element))


def _turn(word: WordDocument, landscape: bool) -> None:
    section = word.sections[-1]
    section.orientation = WD_ORIENT.LANDSCAPE if landscape else WD_ORIENT.PORTRAIT
    section.page_width, section.page_height = map(Inches, _PAGE[::-1] if landscape else _PAGE)
    section.left_margin = section.right_margin = section.top_margin = section.bottom_margin = Inches(1)


def _end_section(word: WordDocument) -> None:
    """The break rides on the last paragraph. In an empty one of its own, it could spill onto a blank page."""
    body: Any = word.element.body
    body[-2].get_or_add_pPr().append(deepcopy(body[-1]))


def _block(placed: Placed) -> Iterator[str]:
    match placed.block:
        case Heading(text, level, series):
            yield paragraph(inline(text), f"Heading{min(max(level, 1), 3)}", "<w:pageBreakBefore/>" if series else "")
        case Paragraph(text, small):
            yield paragraph(inline(text), "Small" if small else "Normal")
        case Bullets(items):
            yield from (paragraph(inline(item), "ListBullet") for item in items)
        case Callout(level) as callout:
            yield paragraph(inline(callout_text(callout)), "Callout", _WARNING_BAR if level == "warning" else "")
        case Code(text):
            yield paragraph("<w:r><w:br/></w:r>".join(map(run, clean_lines(text))), "Code", "<w:keepLines/>")
        case Table() as table:
            yield _caption(placed.label, table.title)
            for n, part in enumerate(placed.parts):
                if n:
                    yield paragraph(run(f"{placed.label} (continued)"), "Caption")
                yield TableXml(part, placed).xml(table.title)
            notes = "<w:r><w:br/></w:r>".join(map(inline, table_notes(table)))
            yield paragraph(notes, "Note" if notes else "TableTextSmall")


def _caption(label: str, title: Text) -> str:
    """The number is a field, so that Word can renumber it in a manuscript and list it among the tables."""
    kind, number = label.split()
    series = number.rstrip(digits)
    field = f'<w:fldSimple w:instr="SEQ {kind}{series} \\* ARABIC">{run(number.removeprefix(series))}</w:fldSimple>'
    return paragraph(run(f"{kind} {series}") + field, "Caption") + paragraph(inline(title), "CaptionTitle")


def _add_figure(word: WordDocument, figure: Figure, label: str) -> None:
    _append(word, _caption(label, figure.title))
    try:
        picture = encode(figure, "png", _PRINT_DPI)
    except InputError as error:
        _append(word, paragraph(inline(error.message), "Callout"))
        return
    tallest = _HALF_PAGE if picture.height <= _NEARLY_HALF else _LARGEST_FIGURE[1]
    scale = min(1, _LARGEST_FIGURE[0] / picture.width, tallest / picture.height)
    holder = word.add_paragraph()
    holder.paragraph_format.keep_with_next, holder.paragraph_format.space_after = True, Inches(0)
    shape = holder.add_run().add_picture(io.BytesIO(picture.data), width=Inches(picture.width * scale))
    shape._inline.docPr.set("title", line(figure.title))
    shape._inline.docPr.set("descr", line(figure.reading))
    _append(word, paragraph(inline(figure_note(figure)), "Note"))
