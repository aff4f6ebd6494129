"""The workbook of GET DATA, or whatever stands in its place."""

import polars as pl

from betaweight.data import Table
from betaweight.errors import InputError
from betaweight.expressions.functions.formats import Format
from betaweight.spss.importing.layout import Field, Layout
from betaweight.spss.importing.values import add_read, likeliest
from betaweight.spss.reading import Asked
from betaweight.spss.saved_files import Saved
from betaweight.spss.session import Session
from betaweight.spss.workspace import Workspace, fold

_SUFFIXES = (".xls", ".xlsx", ".xlsm", ".xlsb", ".ods")


def read_sheet(file: str, asked: Asked, layout: Layout, session: Session) -> Workspace:
    files, has_names, cells = session.files, asked.get("READNAMES") != "OFF", asked.get("CELLRANGE")
    found = files.resolve(file)
    if isinstance(found, Saved):
        if not (found.style.header and has_names):
            raise InputError(f"The sheet needs a row of names. Use READNAMES=ON, and FIELDNAMES in {found.cause}.")
        data = found.workspace.copy()
    elif found is None and not (files.data_path and fold(files.data_path.suffix) in _SUFFIXES):
        data = files.given()
    elif not has_names:
        raise InputError("betaweight needs the names in the sheet. Add a row of them, and use READNAMES=ON.")
    else:
        # SPSS reads the first sheet unless told otherwise. Given data may be another workbook, where that is no rule.
        sheet, top = asked.get("SHEET", {}), cells[0][0] if cells else None
        index = sheet.get("INDEX", 1 if found else None)
        name = sheet.get("NAME") or (f"00{index}" if index else None)  # the zeros tell it from a sheet that is named 2
        data = files.workspace(_chosen_cells(files.table(found, sheet=name, header_row=top), asked))
        return _with_types(data, asked.get("ASSUMEDSTRWIDTH"), layout, session)
    if cells:
        raise InputError(
            f"CELLRANGE names cells of {file}, but {data.name} stands in its place, so there is no telling which cases "
            "are meant. Use that workbook, or CELLRANGE=FULL."
        )
    return _with_types(data, asked.get("ASSUMEDSTRWIDTH"), layout, session)


def _chosen_cells(table: Table, asked: Asked) -> Table:
    """Cells outside the range, or hidden, have no say in a column's type. As in SPSS, a blank row is a case."""
    from betaweight.data.formats.workbook import Workbook

    book = table.origin
    if not isinstance(book, Workbook) or not book.sheet_rows:
        return table
    in_rows, in_columns = asked.get("CELLRANGE") or (None, None)  # counted from 1, with the row of names
    place = {row: at for at, row in enumerate(book.sheet_rows)}
    last = min(book.sheet_rows[-1], in_rows[-1]) if in_rows else book.sheet_rows[-1]
    hidden_rows, hidden_columns = (book.hidden_rows, book.hidden_columns) if asked.get("HIDDEN") else ((), ())
    rows = [place.get(row) for row in range(book.sheet_rows[0], last + 1) if row not in hidden_rows]
    names = [
        name
        for name, column in book.sheet_columns.items()
        if column not in hidden_columns and (in_columns is None or column in in_columns)
    ]
    if not (rows and names):
        raise InputError(f"No cells of {table.name} are left. Check CELLRANGE and HIDDEN.")
    cells = [table.cells.get_column(name) for name in names]
    is_indented = any(each.dtype == pl.String and each.str.starts_with(" ").any() for each in cells)
    if rows == list(range(table.cells.height)) and names == list(table.names) and not is_indented:
        return table  # as the reader understood it, which trims text
    index = pl.Series(rows, dtype=pl.UInt32)
    frame = pl.DataFrame([each.gather(index) for each in cells])
    variables = {name: book.variable(name) for name in names}
    # Of the notes on the whole sheet, those on blank and hidden rows no longer hold.
    notes = [note for note in table.notes if note.code and not note.about and note != book.hidden_note]
    return Table(frame, variables, table.name, notes=notes, paths=table.paths, options=book.options)


def _with_types(data: Workspace, text_width: int | None, layout: Layout, session: Session) -> Workspace:
    """DATATYPEMIN makes numbers of a column with a few stray words. The other subcommands trim text."""
    result, decimal = Workspace(data.name, data.height), session.decimal or "."
    for column in data.all():
        values, name = data.stored(column.key), column.name
        if column.type == "number":
            added = result.add(column.variable, values)
            result.weight = added.key if column.key == data.weight else result.weight
        elif layout.percent_fitting and column.variable.problem and likeliest(values, layout, decimal).type == "F":
            field = Field(name, Format())
            add_read(result, field, values, layout, decimal, lambda row: f"in case {row + 1}", session)
        else:
            values = values.str.strip_chars_start() if layout.strips_left else values
            result.add(column.variable, values.str.slice(0, text_width).str.strip_chars_end(" "), column.width)
    return result
