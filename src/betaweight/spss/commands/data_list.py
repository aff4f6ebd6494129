"""DATA LIST, with its cases between BEGIN DATA and END DATA or in a file."""

import re
from dataclasses import replace

import polars as pl

from betaweight import limits
from betaweight.expressions.functions.formats import Format
from betaweight.spss import lists
from betaweight.spss.data_files import read_code_page
from betaweight.spss.expressions import read_format
from betaweight.spss.importing.layout import Field, Layout
from betaweight.spss.importing.text_cases import read_cases
from betaweight.spss.importing.text_files import read_text_file
from betaweight.spss.reading import Reader, present, settings, whole
from betaweight.spss.session import Session
from betaweight.spss.tokens import Cursor, error_at

_LAST_COLUMN = 10**6


def data_list(cursor: Cursor, session: Session) -> None:
    def arranged(word: str) -> Reader:
        return lambda cursor: (word, "".join(cursor.each_bracketed(_delimiter)))

    arrangements = {word: arranged(word) for word in ("FREE", "LIST", "FIXED")}
    asked = settings(
        **arrangements,
        FILE=lambda cursor: None if cursor.take("INLINE") else session.files.named(cursor),
        RECORDS=whole(1, 10_000),
        SKIP=whole(0, 10**9),
        ENCODING=read_code_page,
        **dict.fromkeys(("TABLE", "NOTABLE"), present),
    )(cursor)
    cursor.need("/")
    layout = Layout(records=asked.get("RECORDS", 1), skip=asked.get("SKIP", 0), code_page=asked.get("ENCODING"))
    layout.arrangement, layout.delimiters = next((asked[word] for word in arrangements if word in asked), ("FIXED", ""))
    (_fixed_fields if layout.arrangement == "FIXED" else _free_fields)(cursor, layout)
    if file := asked.get("FILE"):
        session.open(read_text_file(file, layout, session))
    elif (inline := cursor.block) is None:
        raise cursor.error("DATA LIST expected FILE, or BEGIN DATA on a later line, but found neither.")
    else:
        lines, first = pl.Series([line.text for line in inline], dtype=pl.String), inline[0].number if inline else 1
        session.open(read_cases(lines, layout, session.files.syntax.name, session, first))


def _delimiter(cursor: Cursor) -> str:
    return "\t" if cursor.take("TAB") else cursor.text("a delimiter in quotes, TAB or ')'")


def _free_fields(cursor: Cursor, layout: Layout) -> None:
    """A format goes for every name since the last format or asterisk."""
    while not layout.fields or not cursor.done:
        names = lists.names(cursor)
        form = cursor.bracketed(read_format) if cursor.at("(") else Format()
        cursor.take("*", ",", "/")
        layout.fields += [Field(name, form) for name in names]


def _fixed_fields(cursor: Cursor, layout: Layout) -> None:
    record = -1
    while True:
        record = cursor.integer(record + 2, 10_000) - 1 if cursor.at_value else record + 1
        column = 0
        while not cursor.at_break:
            first, names = cursor.peek(), lists.names(cursor)
            places = _fortran_places(cursor, column) if cursor.take("(") else _column_places(cursor, len(names))
            if len(places) != len(names):
                raise error_at(first, f"DATA LIST expected {len(names)} formats here, but found {len(places)}.")
            for name, (start, form) in zip(names, places, strict=True):
                layout.fields.append(Field(name, form, record, start))
            column = places[-1][0] + places[-1][1].width
            cursor.take(",")
        if not cursor.take("/"):
            break
    if not layout.fields:
        raise cursor.expected("a variable name")
    layout.records = max(layout.records, record + 1)


def _column_places(cursor: Cursor, count: int) -> list[tuple[int, Format]]:
    """`1-6 (2)`: the columns, shared equally among the names, then perhaps a type and implied decimals."""
    token = cursor.peek()
    if not cursor.at_value:
        raise cursor.expected("its columns, such as 1-3 (for values set apart by spaces, type DATA LIST LIST)")
    first = cursor.integer(1, _LAST_COLUMN)
    last = cursor.integer(first, _LAST_COLUMN) if cursor.take("-") else first
    width, spare = divmod(last - first + 1, count)
    if spare:
        raise error_at(token, f"Columns {first}-{last} cannot be shared equally among {count} variables.")
    form = Format()
    if cursor.take("("):
        form = read_format(cursor) if cursor.at_name else form
        cursor.take(",")
        form = replace(form, decimals=cursor.integer(0, 16)) if cursor.at_value else form
        cursor.need(")")
    return [(first - 1 + at * width, replace(form, width=width)) for at in range(count)]


def _fortran_places(cursor: Cursor, column: int) -> list[tuple[int, Format]]:
    """`(3F2.0, 1X, T20, A8)`: formats with repeat counts, columns to pass over, and a column to go to."""
    places: list[tuple[int, Format]] = []
    while not cursor.take(")"):
        times = cursor.integer(1, limits.SYNTAX_VARIABLES) if cursor.at_value else 1
        if cursor.take("X"):
            column += times
        elif tab := re.fullmatch(r"T([1-9][0-9]{0,5})", cursor.peek().word):
            cursor.next()
            column = int(tab[1]) - 1
        else:
            form = read_format(cursor)
            places += [(column + at * form.width, form) for at in range(times)]
            column += times * form.width
        cursor.take(",")
    return places
