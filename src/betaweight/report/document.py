"""What a report says, apart from how any format draws it.

A plain `str` is always literal text, so a user's label can go anywhere. Cells stay numbers until a writer draws them,
and the writers number the tables and figures. A `Message` is text too: its options stay data until `voiced` words them.

    Table(
        "Coefficients",
        [Column("Predictor"), Column(stat("B"), "number", scale="b"), Column(stat("p"), "p")],
        [Row(["Age", 0.31, 0.002]), Row(["Site"], heading=True), Row(["North", -1.2, 0.4], indent=1)],
        notes=[rich("*N* = {}.", "120")],
    )
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import field, replace
from functools import lru_cache
from typing import TYPE_CHECKING, Literal, TypeAlias

from betaweight.frozen import frozen
from betaweight.wording.messages import Message, Named, Remedy, Voice
from betaweight.wording.numbers import Style
from betaweight.wording.voices import COMMAND_LINE

if TYPE_CHECKING:
    import matplotlib.figure


@frozen
class Span:
    """A run of literal text in one type style."""

    text: str
    italic: bool = False
    bold: bool = False
    sub: bool = False
    sup: bool = False
    code: bool = False


@frozen
class Option(Span):
    """An option that the text names, or a remedy that it offers. It starts out in the command line's words."""

    part: Named | Remedy = field(kw_only=True)


@frozen
class Estimate(Span):
    """A cell that has an estimate written out with its interval."""

    value: float = field(kw_only=True)
    decimals: int = field(kw_only=True)


Text: TypeAlias = "str | Span | Message | Sequence[Text]"


class Spans(tuple[Span, ...]):
    """Text as a flat run of spans. `+` joins it to any other text."""

    __slots__ = ()

    def __add__(self, other: Text) -> "Spans":  # type: ignore[override]
        return spans([self, other])

    def __radd__(self, other: Text) -> "Spans":
        return spans([other, self])


class Advice(Spans):
    """Among a table's notes: words for the user, which must not go along when the table is pasted into a paper."""

    __slots__ = ()


def advice(template: str, *arguments: Text) -> Advice:
    return Advice(rich(template, *arguments))


def _apart(note: Text, moved: list[Text]) -> Text:
    """The note without its advice, which goes to `moved`. One that names an option is all advice."""
    if isinstance(note, list):
        moved += [each for each in note if isinstance(each, Advice)]
        note = [each for each in note if not isinstance(each, Advice)]
    if isinstance(note, Advice) or any(isinstance(span, Option) for span in _flatten(note)):
        moved.append(note)
        return ""
    return note


def option_span(part: Named | Remedy, voice: Voice) -> Option:
    return Option(Message((part,)).worded(voice), code=True, part=part)


def _flatten(text: Text) -> Iterator[Span]:
    if isinstance(text, str):
        yield Span(text)
    elif isinstance(text, Span):
        yield text
    elif isinstance(text, Message):
        for piece in text.parts:
            yield Span(piece) if isinstance(piece, str) else option_span(piece, COMMAND_LINE)
    else:
        for part in text:
            yield from _flatten(part)


def spans(text: Text) -> Spans:
    return Spans(span for span in _flatten(text) if span.text)


def plain(text: Text) -> str:
    """The text without its type styles."""
    return text if isinstance(text, str) else "".join(span.text for span in _flatten(text))


def join(separator: Text, parts: Iterable[Text]) -> Spans:
    """`str.join` for text with type styles. Empty parts are left out."""
    kept = [part for part in parts if plain(part)]
    return spans([kept[:1], [[separator, part] for part in kept[1:]]])


_MARKUP = re.compile(r"\\([*`])|\*\*(?=[^\s*])(.+?)(?<=[^\s*])\*\*|\*(?=[^\s*])([^*]+)(?<=\S)\*|`([^`]+)`")
_FIELD = re.compile(r"(\{\}|\{\{|\}\})")


@lru_cache(maxsize=1024)
def _parse(template: str) -> tuple[Span, ...]:
    styled, end = [], 0
    for match in _MARKUP.finditer(template):
        escaped, bold, italic, code = match.groups()
        styled.append(Span(template[end : match.start()]))
        styled.append(Span(escaped or bold or italic or code, italic=bool(italic), bold=bool(bold), code=bool(code)))
        end = match.end()
    styled.append(Span(template[end:]))
    return tuple(replace(span, text=piece) for span in styled for piece in _FIELD.split(span.text) if piece)


def rich(template: str, *arguments: Text) -> Spans:
    """Fill each `{}` of a template that may hold *italic*, **bold** and `code`.

    Only the template is parsed, so it must never hold a user's text: pass that as an argument. An argument takes on
    the style around its `{}`. Write `\\*` for an asterisk that could be read as markup, and `{{` or `}}` for a brace.
    """
    pieces = _parse(template)
    if sum(piece.text == "{}" for piece in pieces) != len(arguments):
        raise ValueError(f"{template!r} does not take {len(arguments)} arguments")
    waiting = iter(arguments)
    filled: list[Span] = []
    for piece in pieces:
        if piece.text == "{}":
            filled.extend(_styled_like(piece, span) for span in spans(next(waiting)))
        else:
            filled.append(replace(piece, text=piece.text[0]) if piece.text in ("{{", "}}") else piece)
    return Spans(filled)


def _styled_like(outer: Span, span: Span) -> Span:
    if not (outer.italic or outer.bold or outer.code):
        return span
    return replace(span, italic=span.italic or outer.italic, bold=span.bold or outer.bold, code=span.code or outer.code)


_SYMBOL = re.compile(r"_(\w+)|(?<![A-Za-z'’])(?!(?:CI|ID|of|to|in|if|or|by|vs)\b)([A-Za-z]{1,2}|Mdn|MSE)(?![A-Za-z])")


def stat(symbol: str) -> Spans:
    """Our own symbol or column header, with Latin symbols in italics as APA asks. `_` starts a subscript.

    `stat("ΔR²")`, `stat("Adjusted R²")`, `stat("Cook's D")`, `stat("df_1")`. Words, Greek, CI and VIF stay upright.
    """
    parts: list[Text] = []
    end = 0
    for match in _SYMBOL.finditer(symbol):
        parts += [symbol[end : match.start()], Span(match[1], sub=True) if match[1] else Span(match[2], italic=True)]
        end = match.end()
    return spans([parts, symbol[end:]])


@frozen
class Interval:
    """Two limits, drawn as `[low, high]` in the column's style."""

    low: float | None
    high: float | None


@frozen
class Number:
    """A cell with a style other than its column's, or with a mark such as `**` after it."""

    value: float | None
    style: Style | None = None
    mark: str = ""


# None and NaN are blank.
Cell: TypeAlias = "float | int | Text | Interval | Number | None"


@frozen
class Column:
    """Neighbours with the same `spanner` share a header above their own.

    `optional` columns are the first to move to a continuation table when the page is too narrow. Columns of style
    "number" with the same `scale` (any name) share their decimals, as B, its SE and its interval should.
    """

    header: Text
    style: Style = "text"
    spanner: "Text | None" = None
    optional: bool = False
    scale: str | None = None


@frozen
class Row:
    """Cells left off the end are blank. A `heading` names the rows below it, and may have values of its own.

    The text of a row that has just one cell, such as a factor's name, may run across the table.
    """

    cells: Sequence[Cell]
    indent: int = 0
    heading: bool = False


@frozen
class Table:
    """The writers put "Note." before the `notes` and run them together; one that starts with `*` gets its own line.

    `key` is a short, stable name, such as "coefficients". The first `stub` columns identify a row, and are repeated
    when a wide table is split. `whole` gives the table without the cuts that a page needs, for a spreadsheet.
    `Advice` in the notes, or in a row of one cell, moves to `advice`, which the writers put after the table.
    """

    title: Text
    columns: Sequence[Column]
    rows: Sequence[Row]
    notes: Sequence[Text] = ()
    key: str = ""
    stub: int = 1
    whole: "Callable[[], Table] | None" = field(default=None, repr=False, compare=False)
    advice: Sequence[Text] = ()

    def __post_init__(self) -> None:
        moved = list(self.advice)
        notes = (self.notes,) if isinstance(self.notes, str | Span | Spans | Message) else self.notes
        object.__setattr__(self, "notes", [_apart(note, moved) for note in notes])
        for at, row in enumerate(self.rows):
            if len(row.cells) == 1 and isinstance(text := row.cells[0], list) and text and type(text[-1]) is Advice:
                rows = [*self.rows[:at], replace(row, cells=[_apart(text, moved)]), *self.rows[at + 1 :]]
                object.__setattr__(self, "rows", rows)
        object.__setattr__(self, "advice", moved)
        if any(len(row.cells) > len(self.columns) for row in self.rows):
            raise ValueError(f"A row of the table {plain(self.title)!r} has more cells than there are columns")


@frozen
class Figure:
    """`draw` runs only when a writer needs the picture. If it raises `InputError`, the reason is shown instead.

    `name` is a short, stable name that also names the file. `reading` says how to read the plot, and is its alt text.
    """

    name: str
    title: Text
    reading: Text
    draw: Callable[[], "matplotlib.figure.Figure"]


@frozen
class Heading:
    """Level 1 is a part of the report. Levels below 3 look like 3.

    One with a `series` starts a page, and the tables and figures after it are numbered afresh, as in "Table S1".
    """

    text: Text
    level: int = 1
    series: str = ""


@frozen
class Paragraph:
    text: Text
    small: bool = False


@frozen
class Bullets:
    items: Sequence[Text]


@frozen
class Callout:
    """A finding, set off from the text. Writers put "Warning" or "Note" before the title."""

    level: Literal["warning", "note"]
    text: Text
    title: Text = ""


@frozen
class Code:
    """Text to be copied as it stands."""

    text: str
    language: str = ""


Block: TypeAlias = Heading | Paragraph | Bullets | Callout | Code | Table | Figure


@frozen
class Document:
    title: Text
    blocks: Sequence[Block]
    subtitle: Text = ""
