"""The open file: its variables as the form lists them, and its cells as the grid shows them."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import polars as pl

from betaweight import limits
from betaweight.app.draft import TYPES, Draft
from betaweight.app.made import Made, Workshop
from betaweight.app.state import File
from betaweight.data import Table, open_source
from betaweight.data.cleaning.numerals import spelled
from betaweight.data.cleaning.rules import as_text, trimmed
from betaweight.data.execution.stored import Stored
from betaweight.data.formats.matrix import read_matrix
from betaweight.data.marks import marks_of, moved, rows_now
from betaweight.data.source import Role, Source
from betaweight.data.table import Column
from betaweight.design.factors import level_names
from betaweight.errors import InputError
from betaweight.frozen import frozen
from betaweight.prepare.plan import matching
from betaweight.report.overview import values_of
from betaweight.spec import Spec
from betaweight.wording.messages import Words
from betaweight.wording.words import counted

_MOST_LEVELS = 300  # in a picker; others are typed
_LONGEST_CELL = 200
_ROLES = ("id", "cluster", "strata", "weights", "frequency", "sampling_weights")
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


@frozen
class Info:
    """One variable, with the user's corrections."""

    name: str
    label: str = ""
    stored: str = "number"  # the kind that the file gives it
    treated: str = ""  # one of TYPES, if the user chose
    codes: tuple[str, ...] = ()  # the missing codes that the user gave
    missing: int | None = None
    file_codes: Sequence[str] = ()
    levels: Sequence[str] = ()  # if it is categorical
    values: str = ""
    problem: Words = ""
    coding: Sequence[tuple[str, str]] = ()  # each code with its label, or each level with none
    unit: str = ""
    made: Made | None = None  # if the user defined it, or put it in order
    defined: bool = False  # it is a new variable, and no column of the file

    @property
    def kind(self) -> str:
        """One of TYPES, or date."""
        return self.treated or self.kind_in_file

    @property
    def kind_in_file(self) -> str:
        return {"number": "numeric", "date": "date"}.get(self.stored, "categorical")

    def _is_label(self, value: str) -> bool:
        return self.stored == "labelled" and value in self.levels

    def literal(self, value: str) -> str:
        """One of its values, as a filter must write it. Codes that share a label go by their number."""
        value = next((code for code, label in self.coding if value == f"{label} ({code})"), value)
        if (
            self.stored in ("number", "labelled")
            and re.fullmatch(r"[-−]?\d*\.?\d+(e[-+]?\d+)?", value)
            and not self._is_label(value)
        ):
            return value
        return value.join(next((pair for pair in ('""', "''", "“”") if pair[1] not in value), "‘’"))


def searched(variables: Iterable[Info], text: str) -> list[Info]:
    words = text.casefold().split()
    return [info for info in variables if all(word in f"{info.name} {info.label}".casefold() for word in words)]


class Cell(NamedTuple):
    text: str
    missing: bool = False
    number: bool = False
    code: str = ""  # if the text is its label


class Data:
    """The rows are read once and held. A file too large for that is streamed by each fit, and shows only its names."""

    def __init__(self, file: File, reading: Spec) -> None:
        self.file, self.reading = file, reading
        self.source: Source = open_source(file.path, reading.read_options)
        self.source.temporary = file.called != file.path
        self.names: Sequence[str] = self.source.names
        self.table: Table | None = None
        if reading.matrix:
            self.names = read_matrix(self.source).names
        elif not isinstance(self.source, Stored) or self.source.rows * len(self.names) <= limits.HELD_VALUES:
            self.source = self.table = self.source.read()
        self.rows = self.table.frame.height if self.table else 0
        self.notes = self.table.notes if self.table else ()
        self.sheets = sheets_of(file)
        self.workshop = Workshop(self.names, self.table)
        self._describe = lru_cache(maxsize=2 * len(self.names) + 64)(self._described)
        self._counted = lru_cache(maxsize=len(self.names) + 64)(self._raw_counts)

    @property
    def outdated(self) -> bool:
        """Whether the file has been saved again since it was read."""
        try:
            self.source.check_unchanged()
        except InputError:
            return True
        return False

    def marked(self, draft: Draft) -> Draft:
        """With a note of who is in each row that has just been left out."""
        if self.table is None:
            return draft
        rows = (row for row in draft.get("exclude_row") if type(row) is int and 1 <= row <= self.rows)
        new = marks_of(self.table.frame, [row for row in rows if row not in draft.marks], draft.get("id"))
        return replace(draft, marks={**draft.marks, **new})

    def following(self, draft: Draft) -> tuple[Draft, list[int]]:
        """The draft with the same cases left out of these data, or as it is with the rows whose cases are not found."""
        now = rows_now(self.table.frame, draft.marks) if self.table else {}
        if lost := sorted(row for row in now if now[row] is None):
            return draft, lost
        draft = replace(draft, kept=tuple(self.following(each)[0] for each in draft.kept))
        draft = draft.with_options(exclude_row=moved(draft.get("exclude_row"), now))
        return self.marked(replace(draft, marks={})) if self.table else draft, []

    def variables(self, draft: Draft) -> dict[str, Info]:
        treated = {name: "categorical" for name, _ in draft.get("reference")}
        treated |= {name: option for option in TYPES for name in draft.get(option)}
        codes, made = self._codes(draft), self.workshop.all(draft)
        found = {
            name: self._describe(name, treated.get(name, ""), tuple(codes.get(name, ())), made.get(name))
            for name in (*draft.new_variables, *self.names)
        }
        labels, units = (self.workshop.texts(draft, option) for option in ("label", "unit"))
        for name in found.keys() & {*labels, *units}:
            found[name] = replace(found[name], label=labels.get(name, found[name].label), unit=units.get(name, ""))
        return found

    def _codes(self, draft: Draft) -> dict[str, list[str]]:
        """As in a model, `*` leaves weights, groups and labels alone."""
        roles = {*draft.get("by"), *map(draft.get, _ROLES)}
        codes: dict[str, list[str]] = {}
        for typed, code in draft.get("missing_code"):
            if typed in draft.new_variables:
                codes.setdefault(typed, []).append(code)
            with suppress(InputError):  # the model will say so
                for name in matching(typed, self.names, "missing_code"):
                    codes.setdefault(name, []).extend([] if typed == "*" and name in roles else [code])
        return codes

    def holds(self, name: str, text: str) -> bool:
        """Whether a cell or a label of this variable, or of those that fit it as a pattern, is written so."""
        if self.table is None or not (name in self.names or "*" in name):
            return False
        spellings = list({text.lower(), text.replace(",", ".")})
        for each in matching(name, self.names, "missing_code") if "," in text or ";" in text else ():
            cells = self.table.frame[each].alias("cell")
            if text in self.table.variables[each].value_labels.values():
                return True
            if not cells.dtype.is_nested() and trimmed(as_text(cells)).str.to_lowercase().is_in(spellings).any():
                return True
        return False

    def _described(self, name: str, treated: str, codes: tuple[str, ...], made: Made | None) -> Info:
        defined = made is not None and name not in self.names
        if made and made.table:
            info = _described(made.table, name, treated, ())
            file_codes = () if defined else self._describe(name, "", codes, None).file_codes
            return replace(info, codes=codes, file_codes=file_codes, made=made, defined=defined)
        if self.table is None or defined:
            info = Info(name, treated=treated, codes=codes)
        else:
            info = _described(self.table, name, treated, codes)
        return replace(info, problem=made.problem or info.problem, made=made, defined=defined) if made else info

    def raw(self, name: str, codes: tuple[str, ...]) -> Column:
        """A column of the file as categories, before any order is given to them."""
        assert self.table
        is_text = self._describe(name, "", codes, None).stored == "text"  # and so has been read as categories already
        return self.table.column(name, "model" if is_text else "categorical", codes)

    def _raw_counts(self, name: str, codes: tuple[str, ...], most: int) -> dict[str, int]:
        return _counts(self.raw(name, codes), most)

    def answers(self, info: Info, most: int = _MOST_LEVELS, raw: bool = False) -> dict[str, int]:
        """How often each value occurs. Empty if there are more than `most`."""
        if info.made and info.made.table and not raw:
            return _counts(info.made.table.column(info.name), most)
        with suppress(InputError):
            return self._counted(info.name, info.codes, most) if self.table and not info.defined else {}
        return {}

    def cells(self, variables: Sequence[Info], start: int, count: int) -> list[tuple[Cell, ...]]:
        """Rows as they are stored, with labels for codes, and marked where a model would take a cell as missing."""
        return list(zip(*(self._column(info, start, count) for info in variables), strict=True))

    def _column(self, info: Info, start: int, count: int) -> list[Cell]:
        table, codes = (info.made.table, ()) if info.made and info.made.table else (self.table, info.codes)
        assert table
        if info.name not in table.names:  # its definition has a fault
            return [Cell("", True)] * min(count, self.rows - start)
        stored = table.frame.get_column(info.name).slice(start, count).to_list()
        labels = table.variables[info.name].value_labels
        used = stored
        if not info.problem:
            used = table.column(info.name, _role(info.treated), codes).values.slice(start, count).to_list()
        return [_cell(value, labels, kept is None or kept != kept) for value, kept in zip(stored, used, strict=True)]


def _described(table: Table, name: str, treated: str, codes: tuple[str, ...]) -> Info:
    row = table.describe_variable(name, _role(treated), codes)
    stored = _described(table, name, "", codes).stored if treated else "number" if row["problem"] else row["type"]
    categorical = treated == "categorical" or (not treated and stored not in ("number", "date"))
    labels = table.variables[name].value_labels
    if not row["problem"]:
        labels = {**table.column(name, _role(treated), codes).variable.value_labels, **labels}
    coding = [(_spelled(code), label) for code, label in labels.items() if _spelled(code) != label]
    values = "" if row["problem"] else values_of(row if categorical else row | {"levels": []})
    return Info(
        name,
        row["label"] or "",
        stored,
        treated,
        codes,
        row["missing"],
        [code for code in row["missing_codes"] if code not in codes],
        tuple(_counts(table.column(name, _role(treated), codes))) if categorical and not row["problem"] else (),
        counted(len(row["levels"]), "level") if categorical and row["levels"] else values,
        (_refusal(table, name, _role(treated), codes) or row["problem"]) if row["problem"] else "",
        coding or [("", level) for level in row["levels"][:_MOST_LEVELS]],
    )


def _refusal(table: Table, name: str, role: Role, codes: tuple[str, ...]) -> Words:
    """With its remedies, which a description has only as text."""
    try:
        table.column(name, role, codes)
    except InputError as error:
        return error.message
    return ""


def _counts(column: Column, most: int = _MOST_LEVELS) -> dict[str, int]:
    """By level, named as the model names them."""
    found = column.values.alias("cell").to_physical().cast(pl.Float64).drop_nulls().drop_nans().value_counts()
    if found.height > most:
        return {}
    found = found.sort("cell")
    return dict(zip(level_names(column.variable, found["cell"].to_list()), found["count"], strict=True))


def sheets_of(file: File) -> list[str]:
    """Empty unless it is a workbook."""
    if not file.name.lower().endswith(_WORKBOOKS):
        return []
    import fastexcel

    try:
        return fastexcel.read_excel(file.path).sheet_names
    except fastexcel.FastExcelError:
        return []


def _role(treated: str) -> Role:
    return "categorical" if treated == "categorical" else "model"


def _spelled(code: float | str) -> str:
    return code if isinstance(code, str) else spelled(float(code))


def _cell(value: Any, labels: Any, missing: bool) -> Cell:
    if value is None or value != value:
        return Cell("", True)
    if isinstance(value, float | int | str) and value in labels:
        return Cell(labels[value], missing, code="" if _spelled(value) == labels[value] else _spelled(value))
    if isinstance(value, float):
        return Cell(spelled(value) if value % 1 == 0 else f"{value:.7g}", missing, number=True)
    return Cell(str(value)[:_LONGEST_CELL], missing, number=type(value) is int)
