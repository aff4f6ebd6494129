"""GET DATA, as SPSS's import dialogs paste it for text files and workbooks."""

import re
from dataclasses import replace

from betaweight.expressions.functions.formats import Format
from betaweight.spss import lists
from betaweight.spss.data_files import read_code_page
from betaweight.spss.expressions import read_format
from betaweight.spss.importing.layout import Field, Layout
from betaweight.spss.importing.sheets import read_sheet
from betaweight.spss.importing.text_files import read_text_file
from betaweight.spss.reading import Asked, Reader, one_of, present, read_subcommands, settings, whole, yes_or_no
from betaweight.spss.session import Session
from betaweight.spss.tokens import Cursor


def get_data(cursor: Cursor, session: Session) -> None:
    asked = read_subcommands(cursor, {"FILE": session.files.named, **_READERS})
    is_text = asked.get("TYPE") == "TXT"
    for needed in ("TYPE", "FILE", *(["VARIABLES"] if is_text else [])):
        if not asked.get(needed):
            raise cursor.expected(f"/{needed}")
    file, layout = asked["FILE"], _layout(asked, cursor)
    session.put_aside()
    session.open(read_text_file(file, layout, session) if is_text else read_sheet(file, asked, layout, session))


def _layout(asked: Asked, cursor: Cursor) -> Layout:
    fields, in_case = asked.get("VARIABLES", []), asked.get("DELCASE")
    if in_case not in (None, len(fields)):
        raise cursor.error(
            f"DELCASE gives each case {in_case} values, and VARIABLES names {len(fields)}. Make them agree."
        )
    if any(each.record >= asked.get("FIXCASE", 1) for each in fields):
        raise cursor.error("VARIABLES names a line that FIXCASE does not give each case. Make them agree.")
    fixed = asked.get("ARRANGEMENT") == "FIXED"
    if any((each.start is not None) != fixed for each in fields):
        raise cursor.error(
            "Columns, as in age 0-1 F2.0, go with every variable if ARRANGEMENT is FIXED, and else with none."
        )
    return Layout(
        "FIXED" if fixed else "FREE" if in_case else "LIST",
        fields,
        records=asked.get("FIXCASE", 1),
        # With no delimiter, only the end of a line ends a value.
        delimiters=asked.get("DELIMITERS", " ").replace("\\t", "\t").replace("\\\\", "\\") or "\n",
        quotes=asked.get("QUALIFIER", ""),
        merge_spaces=asked.get("MULTIPLESPACES", False),
        strips_left=asked.get("LEADINGSPACES", False),
        percent_fitting=asked.get("DATATYPEMIN"),
        skip=asked.get("FIRSTCASE", 1) - 1,
        most=asked.get("IMPORTCASES"),
        code_page=asked.get("ENCODING"),
    )


def _unless(usual: str, other: str, read: Reader) -> Reader:
    """`ALL` gives None, and `FIRST 100` what follows the keyword."""
    return lambda cursor: None if cursor.need_keyword(usual, other) == usual else read(cursor)


def _ignores(cursor: Cursor) -> bool:
    cursor.need_keyword("IGNORE")
    cursor.take("=")
    return yes_or_no(cursor)


def _percentage(cursor: Cursor) -> float:
    cursor.need_keyword("PERCENTAGE")
    cursor.take("=")
    token, percent = cursor.peek(), cursor.number()
    if not 50 <= percent <= 100:
        raise cursor.expected("a percentage from 50 to 100", token)
    return percent


def _cell_range(cursor: Cursor) -> tuple[range, range]:
    from xlsxwriter.utility import xl_cell_to_rowcol

    token, cells = cursor.peek(), cursor.text().replace("$", "").replace(" ", "").upper()
    if re.fullmatch(r"[A-Z]{1,3}[1-9][0-9]{0,8}:[A-Z]{1,3}[1-9][0-9]{0,8}", cells):
        (top, left), (bottom, right) = map(xl_cell_to_rowcol, cells.split(":"))
        if top < bottom and left <= right:
            return range(top + 1, bottom + 2), range(left + 1, right + 2)
    raise cursor.expected("cells such as 'A1:F200'", token)


def _fields(cursor: Cursor) -> list[Field]:
    """`age F2.0`, or in a fixed layout `/1 age 0-1 F2.0`, where columns count from 0."""
    fields, record = [], 0
    while not cursor.at_break or (cursor.peek(1).kind == "number"):
        if cursor.take("/"):
            record = cursor.integer(1, 10_000) - 1
        name: str | None = lists.new_name(cursor)
        start = end = None
        if cursor.peek(1).word == "-":
            start, _ = cursor.integer(0, 10**6), cursor.next()
            end = cursor.integer(start, 10**6)
        if cursor.at_value or cursor.at("X"):  # as in 1X, a column to pass over
            cursor.position += 1 + cursor.at_value
            name, form = None, Format()
        else:
            form = Format("AUTO") if cursor.take("AUTO") else read_format(cursor)
        if start is not None and end is not None:
            form = replace(form, width=end - start + 1, decimals=0)
        fields.append(Field(name, form, record, start))
    return fields


_READERS: dict[str, Reader] = {
    "TYPE": one_of("TXT", "XLS", "XLSX", "XLSM", "ODS"),
    "SHEET": settings(NAME=Cursor.text, INDEX=whole(1, 10**6)),
    "CELLRANGE": _unless("FULL", "RANGE", _cell_range),
    "READNAMES": one_of("ON", "OFF"),
    "HIDDEN": _ignores,
    "ASSUMEDSTRWIDTH": whole(1, 10**6),
    "ARRANGEMENT": one_of("DELIMITED", "FIXED"),
    "DELCASE": _unless("LINE", "VARIABLES", whole(1, 10**6)),
    "DELIMITERS": Cursor.text,
    "QUALIFIER": Cursor.text,
    "FIRSTCASE": whole(1, 10**9),
    "FIXCASE": whole(1, 10_000),
    "IMPORTCASES": _unless("ALL", "FIRST", whole(1, 10**12)),
    "ENCODING": read_code_page,
    "VARIABLES": _fields,
    "DATATYPEMIN": _percentage,
    "LEADINGSPACES": _ignores,
    "TRAILINGSPACES": _ignores,  # they never count in SPSS's strings
    "MULTIPLESPACES": _ignores,
    "MAP": present,
}
