"""The job that makes a whole document, such as the paper or a syntax file's output, and shows it."""

import secrets
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from markupsafe import Markup

from betaweight.app.jobs import Job
from betaweight.app.templating import render
from betaweight.app.voice import PageVoice
from betaweight.errors import InputError
from betaweight.frozen import frozen
from betaweight.report.document import Block, Document, Figure, Heading, Paragraph, Table, plain
from betaweight.report.writers import html
from betaweight.report.writers.html_table import table_html
from betaweight.report.writers.text import numbered


@frozen
class Output:
    name: str  # what its downloads are named after
    document: Document
    numbered: bool = False  # "Table 1", for a text that cites its tables
    save_predictions: Callable[[Path], None] | None = None
    columns: Sequence[str] = ()  # of the new cases, or else those that they must have
    read: frozenset[Path] = frozenset()  # by the syntax
    warning: InputError | None = None  # it is incomplete


class DocumentJob(Job):
    """`asked` is all that it depends on, so that it is made again only when that changes."""

    def __init__(
        self, make: Callable[[Job], Output | None], asked: object, voice: PageVoice, changed: Callable[[], None]
    ) -> None:
        super().__init__(changed)
        self._make, self.asked, self.voice = make, asked, voice
        self.made: Output | None = None  # None while its form is unfinished
        self.before: DocumentJob | None = None
        self.html = Markup()
        self.contents: list[tuple[str, str]] = []  # the id and title of each main heading
        self.figures: dict[str, Figure] = {}
        self.pictures: dict[str, str] = {}  # the HTML of those that have been drawn

    def follow(self, before: "DocumentJob") -> None:
        """Its document stays on show until this one is made."""
        self.before = before.before if before.running else before
        before.before = None
        before.cancel()

    def work(self) -> None:
        if made := self._make(self):
            self.html = Markup().join(self._blocks(made))
            self.made = made

    def _blocks(self, made: Output) -> Iterator[Markup]:
        document = made.document
        yield Markup("<h1>{}</h1>").format(plain(document.title))
        blocks: list[Block] = [*([Paragraph(document.subtitle, small=True)] if document.subtitle else [])]
        for block, label in numbered([*blocks, *document.blocks]):
            self.check()
            yield Markup(self._block(block, label if made.numbered else ""))

    def _block(self, block: Block, label: str) -> str:
        if isinstance(block, Figure):
            self.figures[key := secrets.token_hex(8)] = block
            heading = Markup('<p class="figure-number">{}</p>').format(label) if label else ""
            return str(heading) + render("figure", key=key, figure=block)
        (block,) = html.with_controls([block], self.voice, self.voice.control)
        if isinstance(block, Table):
            return render("table", table=block, content=Markup(table_html(block, label, paged=False)))
        content = Markup(html.fragment([block]))
        if isinstance(block, Heading) and block.level == 1:
            self.contents = [*self.contents, (key := f"heading-{len(self.contents)}", plain(block.text))]
            return Markup('<div id="{}">{}</div>').format(key, content)
        return content
