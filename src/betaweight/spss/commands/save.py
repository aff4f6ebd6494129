"""SAVE and SAVE TRANSLATE. A later GET reads what was saved, whether or not it may be written to disk."""

import re
from dataclasses import replace

import polars as pl

from betaweight.data.source import Variable
from betaweight.data.writing.contents import Style
from betaweight.spss.commands.get import reshaping
from betaweight.spss.commands.settings import decimal_mark
from betaweight.spss.conversion import as_text
from betaweight.spss.data_files import read_code_page
from betaweight.spss.file_paths import base_name
from betaweight.spss.reading import Asked, Reader, ignored, one_of, present, read_subcommands, settings, yes_or_no
from betaweight.spss.saved_files import Saved
from betaweight.spss.session import Session
from betaweight.spss.tokens import Cursor, Lost
from betaweight.spss.workspace import KEPT, Column, Workspace

_SUFFIXES = {"SAV": ".sav", "ZSAV": ".zsav", "CSV": ".csv", "TAB": ".tsv", "XLS": ".xlsx", "XLSX": ".xlsx"}
# These change no value, or belong to a type that is not written.
_OF_STORAGE = ("COMPRESSED", "UNCOMPRESSED", "ZCOMPRESSED", "MAP", "NAMES", "VERSION", "EDITION", "PLATFORM", "VALFILE")


def save(cursor: Cursor, session: Session) -> None:
    with session.reading_cases() as active:
        workspace, translates = active.copy(), cursor.command == "SAVE TRANSLATE"
    file = session.files.named(cursor) if cursor.peek().kind == "text" else None
    readers: dict[str, Reader] = {
        "OUTFILE": session.files.named,
        **reshaping(workspace),
        "UNSELECTED": one_of("RETAIN", "DELETE"),
    }
    readers |= {"PERMISSIONS": one_of("READONLY", "WRITEABLE"), **dict.fromkeys(_OF_STORAGE, ignored)}
    asked = read_subcommands(cursor, readers | _TRANSLATING if translates else readers)
    if (file := asked.get("OUTFILE", file)) is None:
        raise cursor.expected("OUTFILE")
    if asked.get("UNSELECTED") == "DELETE":
        workspace.values[KEPT] = pl.Series(KEPT, active.unfiltered())
    if asked.get("PERMISSIONS") == "READONLY":
        session.skip(cursor, "did not make its file read-only")
    if translates:
        session.files.saved.add(_translated(session.files.full(file), workspace, asked, cursor, session))
    else:
        workspace.filter, workspace.split = None, ()
        session.save(file, workspace, cursor)


def _encoding(cursor: Cursor) -> str:
    is_wide = cursor.peek().unquoted.upper().replace("-", "").startswith("UTF16")
    return read_code_page(cursor) or ("utf-16" if is_wide else "utf-8")


def _heading(cursor: Cursor) -> str:
    return cursor.need_keyword("NAMES", "LABELS") if cursor.keyword("VALUE") and cursor.need("=") else "NAMES"


def _sheet_name(cursor: Cursor) -> str:
    token, name = cursor.peek(), cursor.text()
    if not re.fullmatch(r"(?!')[^\[\]:*?/\\]{1,31}(?<!')", name):
        raise cursor.expected("a sheet's name, of up to 31 characters and without []:*?/\\", token)
    return name


def _character(cursor: Cursor) -> str:
    token, text = cursor.peek(), cursor.text().replace("\\t", "\t")
    if len(text.encode()) != 1:
        raise cursor.expected("one plain character in quotes", token)
    return text


_TRANSLATING: dict[str, Reader] = {
    "TYPE": lambda cursor: cursor.name("a type of file, such as CSV").word,
    "FIELDNAMES": _heading,
    "CELLS": one_of("VALUES", "LABELS"),
    "MISSING": one_of("IGNORE", "RECODE"),
    "TEXTOPTIONS": settings(
        DELIMITER=_character, QUALIFIER=_character, DECIMAL=decimal_mark, FORMAT=one_of("PLAIN", "VARIABLE")
    ),
    "EXCELOPTIONS": settings(SHEET=_sheet_name),
    "ENCODING": _encoding,
    "BOM": yes_or_no,
    "REPLACE": present,
}


def _translated(file: str, workspace: Workspace, asked: Asked, cursor: Cursor, session: Session) -> Saved:
    kind, text = asked.get("TYPE") or base_name(file).rpartition(".")[2].upper(), asked.get("TEXTOPTIONS", {})
    if text.get("FORMAT") == "VARIABLE":
        session.skip(cursor, "kept every digit, because betaweight does not run FORMAT=VARIABLE")
    if (suffix := _SUFFIXES.get(kind)) is None:
        session.skip(cursor, f"was skipped, because betaweight does not write the type {kind}")
    if suffix in (None, ".sav", ".zsav"):
        return Saved(file, cursor, workspace, suffix, replaces="REPLACE" in asked)
    decimal = text.get("DECIMAL", session.decimal or ".")
    style = Style(
        separator="\t" if kind == "TAB" else text.get("DELIMITER", ";" if decimal == "," else ","),
        decimal=decimal,
        quote=text.get("QUALIFIER", '"'),
        header="FIELDNAMES" in asked,
        sheet=asked.get("EXCELOPTIONS", {}).get("SHEET", Style.sheet),
        encoding=asked.get("ENCODING", "utf-8"),
        bom=asked.get("BOM"),
    )
    if suffix != ".xlsx" and len({style.separator, decimal, style.quote}) < 3:
        raise cursor.error("DELIMITER, QUALIFIER and DECIMAL must all differ. Change one of them.")
    return Saved(file, cursor, _as_cells(workspace, asked, decimal), suffix, style, "REPLACE" in asked)


def _as_cells(workspace: Workspace, asked: Asked, decimal: str) -> Workspace:
    """A sheet or a text file has no dictionary, so labels and missing codes end here."""
    cells = Workspace(workspace.name, workspace.height)
    cells.values[KEPT] = workspace.values[KEPT]
    for column in workspace.all():
        if isinstance(column.variable.problem, Lost):
            column.check_usable()
        name = column.label if asked.get("FIELDNAMES") == "LABELS" else column.name
        name = f"{name} ({column.name})" if cells.taken(name) else name
        values = workspace.stored(column.key)
        if asked.get("MISSING") == "RECODE":
            values = values.to_frame().select(column.valid()).to_series()
        variable = Variable(name, column.variable.kind, problem=column.variable.problem)
        if asked.get("CELLS") == "LABELS" and column.variable.value_labels:
            values, variable = _labelled(column, values, decimal), replace(variable, kind="text")
        cells.add(variable, values.fill_null("") if variable.kind == "text" else values)
    return cells


def _labelled(column: Column, values: pl.Series, decimal: str) -> pl.Series:
    labels = column.variable.value_labels
    codes = pl.Series(list(labels), dtype=values.dtype)
    found = values.replace_strict(codes, list(labels.values()), default=None, return_dtype=pl.String)
    return found.cast(pl.String).fill_null(as_text(values, decimal))
