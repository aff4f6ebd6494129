"""Data as an Excel workbook, with a second sheet for the labels."""

import io
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl
import xlsxwriter

from betaweight import progress
from betaweight.data.cleaning.dates import as_numbers
from betaweight.data.source import Variable
from betaweight.data.writing.contents import Contents, flattened, outgrows_double, spelled_out, without_codes
from betaweight.errors import InputError
from betaweight.wording.numbers import as_typed

_COLUMNS, _CHARACTERS, _DIGITS = 16_384, 32_767, 15
_EPOCH = 25_569  # 1970 in Excel's calendar, which is right from March 1900
_FORMATS = {pl.Date: "yyyy-mm-dd", pl.Datetime: "yyyy-mm-dd hh:mm:ss", pl.Time: "hh:mm:ss"}


class _AllDigits(float):
    """XlsxWriter formats a number to 16 digits, and a double may need 17."""

    def __format__(self, _: str) -> str:
        return repr(self)


def write(path: Path, contents: Contents) -> None:
    if len(contents.variables) > _COLUMNS:
        raise InputError(f"There are {len(contents.variables):,} columns, and Excel holds {_COLUMNS:,}. Save as .csv.")
    # XlsxWriter tidies up neither its archive nor its working files if the disk fills, so neither is left to it.
    packed = io.BytesIO()
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        book = xlsxwriter.Workbook(packed, {"constant_memory": True, "use_zip64": True, "tmpdir": folder})
        bold = book.add_format({"bold": True})
        _write_cases(book, contents, bold)
        _write_labels(book, [each for each in contents.variables.values() if each.label or each.value_labels], bold)
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None
    path.write_bytes(packed.getbuffer())


def _write_cases(book: Any, contents: Contents, bold: Any) -> None:
    sheet, variables = book.add_worksheet(contents.style.sheet), contents.variables
    formats = {dtype: book.add_format({"num_format": shown}) for dtype, shown in _FORMATS.items()}
    row = 0
    if contents.style.header:
        sheet.freeze_panes(1, 0)
        for column, name in enumerate(variables):
            if name not in contents.nameless:
                _write_text(sheet, 0, column, name, bold)
        row = 1
    for frame in contents.frames:
        columns = [without_codes(flattened(each), variables[each.name]) for each in frame.get_columns()]
        styles = [formats.get(type(values.dtype)) for values in columns]
        for column, (name, style) in enumerate(zip(variables, styles, strict=True)):
            sheet.set_column(column, column, min(max(len(name) + 2, 19 if style else 10), 40))
        writers, cells = zip(*(_prepared(sheet, values) for values in columns), strict=True)
        for values in zip(*cells, strict=True):
            for column, value in enumerate(values):
                if value is not None:
                    writers[column](row, column, value, styles[column])
            row += 1
            if row % 2000 == 0:
                progress.report("Writing the workbook", None)
    progress.report("Writing the workbook", 1)


def _prepared(sheet: Any, values: pl.Series) -> tuple[Callable[..., Any], pl.Series]:
    """How to write a column's cells. What Excel would round or cannot hold goes as text."""
    dtype = values.dtype
    if dtype == pl.Boolean:
        return sheet.write_boolean, values
    if (dtype.is_numeric() or dtype.is_temporal()) and not outgrows_double(values, _DIGITS):
        numbers = as_numbers(values)
        if dtype == pl.Time:
            return partial(_write_number, sheet), numbers / 24
        if dtype.is_temporal() and (numbers + _EPOCH > 60).all():
            return partial(_write_number, sheet), numbers + _EPOCH
        if dtype.is_numeric() and numbers.is_finite().all():
            return partial(_write_number, sheet), numbers
    return partial(_write_text, sheet), spelled_out(values)


def _write_number(sheet: Any, row: int, column: int, number: float, style: Any) -> None:
    sheet.write_number(row, column, number if number.is_integer() and abs(number) < 1e15 else _AllDigits(number), style)


def _write_text(sheet: Any, row: int, column: int, text: str, style: Any = None) -> None:
    if len(text) > _CHARACTERS:
        raise InputError(f"Row {row} has a text of over {_CHARACTERS:,} characters, too long for Excel. Save as .csv.")
    if text.startswith("<r>"):  # XlsxWriter would take it for its own markup
        sheet.write_rich_string(row, column, "<", "r", text[2:])
    elif text:
        sheet.write_string(row, column, text, style)


def _write_labels(book: Any, variables: list[Variable], bold: Any) -> None:
    if not variables:
        return
    sheet = book.add_worksheet("Labels" if book.worksheets()[0].name.lower() == "variables" else "Variables")
    sheet.set_column(0, 0, 20)
    sheet.set_column(1, 2, 60)
    sheet.write_row(0, 0, ["Variable", "Label", "Value labels"], bold)
    for row, variable in enumerate(variables, 1):
        labels = variable.value_labels.items()
        values = "; ".join(f"{as_typed(code)} = {label}" for code, label in labels)
        for column, text in enumerate((variable.name, variable.label or "", values)):
            _write_text(sheet, row, column, text[:_CHARACTERS])
