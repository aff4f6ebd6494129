"""The document as a LaTeX article with booktabs tables, which can be copied into a manuscript."""

import re
from collections.abc import Iterator
from pathlib import Path

from betaweight.errors import InputError
from betaweight.report.document import Bullets, Callout, Code, Document, Figure, Heading, Paragraph, Table, Text
from betaweight.report.writers.figures import encode
from betaweight.report.writers.folder import store
from betaweight.report.writers.grid import Digits
from betaweight.report.writers.latex_text import declarations, escape, inline, measure
from betaweight.report.writers.paper import GAP, INDENT, Part, Placed, sections
from betaweight.report.writers.text import callout_label, clean_lines, figure_note, line, table_notes

_PREAMBLE = r"""\documentclass[11pt]{article}
\usepackage[letterpaper,margin=1in]{geometry}
\usepackage{amssymb,array,booktabs,caption,float,graphicx,iftex,longtable,pdflscape}
\ifPDFTeX
\usepackage[T1]{fontenc}
\usepackage{lmodern}
\else
\usepackage{fontspec}
\fi
\captionsetup{labelfont=bf,textfont=it,labelsep=newline,justification=raggedright,singlelinecheck=false,
  position=top,skip=6pt}
\setlength{\parindent}{0pt}
\setlength{\parskip}{6pt}
\setlength{\emergencystretch}{4em}
\setlength{\LTleft}{0pt}
\renewcommand{\arraystretch}{1.1}
\raggedbottom"""
_FONT_ADVICE = (
    "% pdflatex has no letters for some labels, and prints these stand-ins. To see the labels themselves,\n"
    "% compile with lualatex or xelatex, and name a font that has them with \\setmainfont."
)
_HEADINGS = ("section", "subsection", "subsubsection")
# Latin Modern's em is 3% wider than its size at 9 points, and `measure` knows words only roughly.
_EM = 1.05
# In inches. A figure leaves room on its page for the title and the note.
_LARGEST_FIGURE = (6.5, 7.0)


def write(document: Document, file: Path, target: Path) -> None:
    chunks = [rf"{{\raggedright\LARGE\bfseries {inline(document.title)}\par}}", inline(document.subtitle)]
    for n, (landscape, blocks) in enumerate(sections(document.blocks, measure, _EM)):
        inner = ["\n".join(_block(placed, target)) for placed in blocks]
        if n == 0:  # the title turns with the first page
            chunks, inner = [], chunks + inner
        chunks += [r"\begin{landscape}", *inner, r"\end{landscape}"] if landscape else inner
    body = "\n\n".join(filter(None, chunks))
    lacking = declarations(body)
    stand_ins = [_FONT_ADVICE, r"\ifPDFTeX", *lacking, r"\fi"] if lacking else []
    source = "\n".join([_PREAMBLE, *stand_ins, r"\begin{document}", "", body, "", r"\end{document}", ""])
    # TeX reads a line into a buffer of fixed size.
    file.write_text(re.sub(r"(?m)^.{2000,}", _fold, source), encoding="utf-8")


def _fold(long_line: re.Match[str]) -> str:
    return re.sub(r"(.{200,}?) (?=\S)", "\\1\n", long_line[0])


def _block(placed: Placed, target: Path) -> Iterator[str]:
    match placed.block:
        case Heading(text, level, series):
            if series:
                yield r"\clearpage"
                for kind in ("table", "figure"):
                    yield rf"\setcounter{{{kind}}}{{0}}\renewcommand{{\the{kind}}}{{{series}\arabic{{{kind}}}}}"
            yield rf"\{_HEADINGS[min(max(level, 1), 3) - 1]}*{{\raggedright {inline(text)}}}"
        case Paragraph(text, small):
            yield rf"{{\small {inline(text)}\par}}" if small else inline(text)
        case Bullets(items) if items:
            yield from (r"\begin{itemize}", *(rf"\item {inline(item)}" for item in items), r"\end{itemize}")
        case Callout(_, text) as callout:
            yield rf"\begin{{quote}}\textbf{{{inline(callout_label(callout))}}} {inline(text)}\end{{quote}}"
        case Code(text):
            yield r"{\small\ttfamily\raggedright\frenchspacing\exhyphenpenalty=10000\setlength{\parskip}{0pt}\medskip"
            for one in clean_lines(text):
                lead = "~" * (len(one) - len(one.lstrip(" ")))
                yield rf"\hangindent=2em\mbox{{}}{lead}{escape(one.lstrip(' '), code=True)}\par"
            yield "}"
        case Table() as table:
            yield from _table(table, placed)
        case Figure() as figure:
            yield from _figure(figure, target)


def _note(text: Text) -> str:
    return rf"{{\raggedright\footnotesize {inline(text)}\par}}"


def _figure(figure: Figure, target: Path) -> Iterator[str]:
    yield from (r"\begin{figure}[H]", rf"\caption[]{{{inline(figure.title)}}}")
    try:
        picture = encode(figure, "pdf")
    except InputError as error:
        yield inline(error.message)
    else:
        scale = min(1, _LARGEST_FIGURE[0] / picture.width, _LARGEST_FIGURE[1] / picture.height)
        path = store(picture, figure.name, target)
        yield rf"\includegraphics[width={picture.width * scale - 0.005:.2f}in]{{{path}}}\par"
        yield _note(figure_note(figure))
    yield r"\end{figure}"


def _table(table: Table, placed: Placed) -> Iterator[str]:
    size = rf"\fontsize{{{placed.size}}}{{{placed.size * 1.25:g}}}\selectfont\setlength{{\tabcolsep}}{{{GAP / 2:g}em}}"
    continued = r"\caption*{\normalfont\textbf{\tablename~\thetable} (continued)}"
    for n, part in enumerate(placed.parts):
        caption = continued if n else rf"\caption[]{{{inline(table.title)}}}"
        notes = [_note(note) for note in table_notes(table)] if n == len(placed.parts) - 1 else []
        columns = "".join(_column_type(part, index) for index in range(len(part.widths)))
        header = [r"\toprule", *_header(part), r"\midrule"]
        if part.short:
            yield from (r"\begin{table}[H]", caption, size, rf"\begin{{tabular}}{{{columns}}}", *header, *_body(part))
            yield from (r"\bottomrule", r"\end{tabular}\par\smallskip", *notes, r"\end{table}")
        else:
            # Every longtable takes a new number, even without a caption.
            yield r"{\setlength{\LTcapwidth}{\linewidth}" + size + (r"\addtocounter{table}{-1}" if n else "")
            yield from (rf"\begin{{longtable}}{{{columns}}}", caption + r"\\", *header, r"\endfirsthead")
            yield from (continued + r"\\", *header, r"\endhead", r"\bottomrule", r"\endfoot", *_body(part))
            yield from (r"\end{longtable}}", *([r"\vspace{-\bigskipamount}", *notes, r"\bigskip"] if notes else []))


def _wraps(part: Part, index: int) -> bool:
    return part.widths[index] < part.rooms[index].full - 0.01


def _column_type(part: Part, index: int) -> str:
    words = part.grid.columns[index].style == "text"
    if not _wraps(part, index):
        return "l" if words else "r"
    side = "raggedright" if words else "raggedleft"
    return rf">{{\{side}\arraybackslash}}p{{{part.widths[index] - GAP:.2f}em}}"


def _boxed(text: Text, width: float, centred: bool) -> str:
    """Text that wraps if it is wider than `width`."""
    if measure(line(text)) <= width + 0.01:
        return inline(text)
    return rf"\parbox[b]{{{width:.2f}em}}{{\{'centering' if centred else 'raggedright'}\strut {inline(text)}\strut}}"


def _header(part: Part) -> Iterator[str]:
    if spanners := part.grid.spanners():
        cells = []
        for text, under in spanners:
            box = _boxed(text, sum(part.widths[i] for i in under) - GAP, centred=True)
            cells.append(rf"\multicolumn{{{len(under)}}}{{c}}{{{box}}}" if text else "")
        yield " & ".join(cells) + r" \\"
        yield "".join(rf"\cmidrule(lr){{{under[0] + 1}-{under[-1] + 1}}}" for text, under in spanners if text)
    cells = []
    for column, width in zip(part.grid.columns, part.widths, strict=True):
        centred = column.style != "text"
        cells.append(
            rf"\multicolumn{{1}}{{{'c' if centred else 'l'}}}{{{_boxed(column.header, width - GAP, centred)}}}"
        )
    yield " & ".join(cells) + r" \\"


def _body(part: Part) -> Iterator[str]:
    columns = [list(_column(part, index)) for index in range(len(part.widths))]
    for row, cells in zip(part.grid.lines, zip(*columns, strict=True), strict=True):
        if row.banner:
            box = _boxed(row.banner, sum(part.widths) - GAP - row.indent * INDENT, centred=False)
            cells = (rf"\multicolumn{{{len(cells)}}}{{l}}{{{_space(row.indent * INDENT)}{box}}}",)
        yield " & ".join(cells) + (r" \\*" if (row.heading or row.banner) and not part.short else r" \\")


def _space(ems: float) -> str:
    return rf"\hspace*{{{ems:.3g}em}}" if ems > 0.01 else ""


def _column(part: Part, index: int) -> Iterator[str]:
    entries = part.grid.entries(index)
    padding, _ = part.grid.align(index, measure)
    for entry, row in zip(entries, part.grid.lines, strict=True):
        indent = row.indent * INDENT if index == 0 else 0
        if isinstance(entry, Digits):
            inside, after = padding[entry] if part.grid.columns[index].style != "text" else (0, 0)
            first = f"{inline(entry.first)}~{_space(inside)}" if entry.first else ""
            yield _space(indent) + first + escape(entry.last).replace(" ", "~") + _space(after)
        else:
            hang = rf"\hangindent={indent:g}em" if indent and _wraps(part, index) else ""
            yield hang + _space(indent) + inline(entry or "")
