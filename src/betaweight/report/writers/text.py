"""Text that every writer needs in the same form."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache, lru_cache
from itertools import count

from betaweight.report.document import (
    Block,
    Callout,
    Figure,
    Heading,
    Paragraph,
    Span,
    Spans,
    Table,
    Text,
    join,
    plain,
    spans,
)

# Control codes, the codes that reorder text, and what XML cannot hold.
_UNSAFE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_BREAKS = re.compile("[\t-\r\x85\u2028\u2029]+")
TAG = "<{name}>{text}</{name}>"


def clean(text: str) -> str:
    """One line of harmless text. A line break becomes a space, and any other control code a visible mark."""
    return text if text.isprintable() else _UNSAFE.sub("\ufffd", _BREAKS.sub(" ", text))


def clean_lines(text: str) -> list[str]:
    return [clean(line) for line in text.expandtabs(4).splitlines()]


def runs(text: Text) -> Spans:
    """Clean spans, with neighbours in the same style merged."""
    if isinstance(text, str):
        return _plain_run(text)
    merged: list[Span] = []
    for span in spans(text):
        if merged and type(merged[-1]) is type(span) is Span and _style(merged[-1]) == _style(span):
            merged[-1] = replace(span, text=merged[-1].text + clean(span.text))
        else:
            merged.append(span if span.text.isprintable() else replace(span, text=clean(span.text)))
    return Spans(merged)


@lru_cache(maxsize=4096)
def _plain_run(text: str) -> Spans:
    return Spans([Span(clean(text))] if text else [])


def _style(span: Span) -> tuple[bool, ...]:
    return span.italic, span.bold, span.sub, span.sup, span.code


def line(text: Text) -> str:
    return clean(plain(text))


def columns(text: str) -> int:
    """How many terminal columns the text takes: two for a Chinese character, none for a combining accent."""
    return len(text) if text.isascii() else sum(map(_columns_of, text))


@cache
def _columns_of(char: str) -> int:
    if unicodedata.category(char) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(char) in "WF" else 1


def styled(text: str, span: Span, form: str, **names: str) -> str:
    """The text inside `form` once for each of these styles that the span has, the first innermost."""
    for style, name in names.items():
        text = form.format(name=name, text=text) if getattr(span, style) else text
    return text


def table_notes(table: Table) -> list[Spans]:
    """The paragraphs under a table: the general note, then any that explain asterisks."""
    if not table.notes:
        return []
    starred = [note for note in table.notes if plain(note).startswith("*")]
    general = join(" ", (note for note in table.notes if not plain(note).startswith("*")))
    notes: list[Text] = [[Span("Note.", italic=True), " ", general]] if general else []
    return [runs(note) for note in (*notes, *starred)]


def figure_note(figure: Figure) -> Spans:
    return runs([Span("Note.", italic=True), " ", figure.reading] if plain(figure.reading) else "")


def callout_label(callout: Callout) -> Spans:
    """ "Warning: its title." The word carries the level, so that colour is never the only signal."""
    label = join(": ", [callout.level.capitalize(), callout.title])
    return runs(label if plain(label).endswith((".", "?", "!", ":")) else label + ".")


def callout_text(callout: Callout) -> Text:
    return [[replace(span, bold=True) for span in callout_label(callout)], " ", callout.text]


def numbered(blocks: Iterable[Block]) -> Iterator[tuple[Block, str]]:
    """Each block with its label: "Table 2", "Figure S1", or nothing. A table's advice follows it, if it is new."""
    said: set[str] = set()
    tables, figures, series = count(1), count(1), ""
    for block in blocks:
        if isinstance(block, Heading) and block.series:
            tables, figures, series = count(1), count(1), block.series
        if isinstance(block, Table):
            yield block, f"Table {series}{next(tables)}"
            if fresh := {plain(each): each for each in block.advice if plain(each) not in said}:
                yield Paragraph(join(" ", fresh.values()), small=True), ""
                said |= fresh.keys()
        else:
            yield block, f"Figure {series}{next(figures)}" if isinstance(block, Figure) else ""


def slug(text: str, fallback: str) -> str:
    """A name that is safe in a link, a LaTeX source and any file system."""
    letters = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()
    return "-".join(re.findall("[a-z0-9]+", letters))[:60] or fallback


def distinct(name: str, taken: set[str]) -> str:
    """The name, with a number after it if it is taken. It is then taken too."""
    chosen = next(one for n in count(1) if (one := name if n == 1 else f"{name}-{n}") not in taken)
    taken.add(chosen)
    return chosen
