"""The document as one self-contained page, or as a fragment for a notebook or the app. Neither needs a script."""

from base64 import b64encode
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from html import escape
from pathlib import Path

from betaweight.errors import InputError
from betaweight.report import document as doc
from betaweight.report.document import option_span
from betaweight.report.writers.figures import encode
from betaweight.report.writers.html_table import Control, caption, inline, table_html
from betaweight.report.writers.text import callout_label, clean_lines, distinct, figure_note, line, numbered, slug
from betaweight.report.writers.voicing import reworded, voiced
from betaweight.wording.messages import Named, Remedy, Voice
from betaweight.wording.voices import COMMAND_LINE

_ASSETS = Path(__file__).with_name("assets")
_PIXELS_PER_INCH = 105

# What a fragment needs. It touches nothing outside the fragment, and takes its colours from the page around it.
CSS = (_ASSETS / "blocks.css").read_text(encoding="utf-8")


@dataclass
class _Section:
    anchor: str
    title: str
    parts: list["_Section"] = field(default_factory=list)


def fragment(blocks: Iterable[doc.Block], numbers: bool = True, css: bool = False, voice: Voice = COMMAND_LINE) -> str:
    """Blocks to place in another page. `numbers=False` leaves out "Table 1", and `css=True` includes `CSS`.

    The outer HTML of each `.bw-table` element pastes into Word as an APA table.
    """
    body = "\n".join(_block(block, label if numbers else "") for block, label in numbered(voiced(list(blocks), voice)))
    style = f"<style>{CSS}</style>" if css else ""
    # The last two classes keep a notebook from reading "$" in a label as mathematics.
    return f'{style}<div class="bw tex2jax_ignore mathjax_ignore">\n{body}\n</div>'


def with_controls(
    blocks: Iterable[doc.Block], voice: Voice, control: Callable[[Named | Remedy], str]
) -> list[doc.Block]:
    """Blocks for `fragment` in which each option is the HTML that `control` gives, which must escape its own text."""
    return reworded(list(blocks), lambda part: Control(option_span(part, voice).text, html=control(part)))


def render(document: doc.Document) -> str:
    from jinja2 import Environment, FileSystemLoader

    body, taken = [], {"contents"}
    contents: list[_Section] = []
    for block, label in numbered(document.blocks):
        anchor = ""
        if isinstance(block, doc.Heading) and block.level <= 2:
            anchor = distinct(slug(line(block.text), "section"), taken)
            siblings = contents[-1].parts if block.level == 2 and contents else contents
            siblings.append(_Section(anchor, line(block.text)))
        body.append(_block(block, label, anchor, paged=True))
    environment = Environment(loader=FileSystemLoader(_ASSETS), autoescape=True, trim_blocks=True)
    environment.filters["inline"] = inline
    page = environment.get_template("page.html")
    return page.render(document=document, title=line(document.title), contents=contents, body="\n".join(body))


def write(document: doc.Document, file: Path, target: Path) -> None:
    file.write_text(render(document), encoding="utf-8")


def _block(block: doc.Block, label: str, anchor: str = "", paged: bool = False) -> str:
    match block:
        case doc.Heading(text, level):
            tag, link = f"h{min(level + 1, 6)}", f' id="{anchor}"' if anchor else ""
            return f"<{tag}{link}>{inline(text)}</{tag}>"
        case doc.Paragraph(text, small):
            return f'<p class="bw-small">{inline(text)}</p>' if small else f"<p>{inline(text)}</p>"
        case doc.Bullets(items):
            return f"<ul>{''.join(f'<li>{inline(item)}</li>' for item in items)}</ul>"
        case doc.Callout(level, text):
            return f'<p class="bw-callout bw-{level}"><b>{inline(callout_label(block))}</b> {inline(text)}</p>'
        case doc.Code(text):
            source = "\n".join(clean_lines(text))
            return f"<pre><code>{escape(source)}</code></pre>"
        case doc.Table():
            return table_html(block, label, paged)
        case doc.Figure():
            return _figure(block, label)


def _figure(figure: doc.Figure, label: str) -> str:
    try:
        picture = encode(figure, "web")
    except InputError as error:
        content = f'<p class="bw-callout">{inline(error.message)}</p>'
    else:
        kind = "svg+xml" if picture.format == "svg" else picture.format
        size = f'width="{picture.width * _PIXELS_PER_INCH:.0f}" height="{picture.height * _PIXELS_PER_INCH:.0f}"'
        source = f"data:image/{kind};base64,{b64encode(picture.data).decode()}"
        content = f'<img alt="{escape(line(figure.reading))}" {size} src="{source}">'
        content += f'\n<p class="bw-notes">{inline(figure_note(figure))}</p>'
    return f'<figure data-name="{escape(figure.name)}">\n{caption(label, figure.title)}\n{content}\n</figure>'
