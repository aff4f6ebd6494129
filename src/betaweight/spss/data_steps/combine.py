"""MATCH FILES and ADD FILES. Both come down to the row that each file gives to each new case."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import polars as pl

from betaweight.data.source import Variable
from betaweight.errors import InputError
from betaweight.spss import lists
from betaweight.spss.commands.cases import sort_keys
from betaweight.spss.commands.dictionary import rename
from betaweight.spss.commands.get import opened, reshaping
from betaweight.spss.reading import Reader, present, read_subcommands
from betaweight.spss.session import Session
from betaweight.spss.tokens import Cursor, abbreviates
from betaweight.spss.workspace import Column, Workspace, check_size, fold, ordering

_Keys = Sequence[tuple[Column, bool]]


@dataclass
class _File:
    data: Workspace
    is_table: bool
    is_active: bool
    flag: str | None = None  # the name on IN


def combine(cursor: Cursor, session: Session) -> None:
    files, by = _read_files(cursor.part_before(_end_of_files(cursor)), session)
    if all(file.is_table for file in files) or (not by and any(file.is_table for file in files)):
        raise cursor.error(f"{cursor.command} needs a /FILE, and /BY if it has a /TABLE.")
    rows = _stacked(files, by) if cursor.command == "ADD FILES" else _matched(files, by, session)
    result = _gathered(files, rows)
    ends = {"FIRST": lists.new_name, "LAST": lists.new_name}
    asked = read_subcommands(cursor, {**reshaping(result), **ends, "MAP": present})
    flags = [(file.flag, pl.col(str(at)).is_not_null()) for at, file in enumerate(files)]
    if asked.keys() & ends:
        if not by:
            raise cursor.error("FIRST and LAST need /BY.")
        group = pl.struct(*dict.fromkeys(column.key for column, _ in by))
        flags += [(asked.get("FIRST"), group.is_first_distinct()), (asked.get("LAST"), group.is_last_distinct())]
    for name, flag in flags:
        if name:
            result.add_new(Variable(name, format="F1.0"), rows.select(flag.cast(pl.Float64)).to_series())
    if any(file.is_active for file in files):
        result.take_settings(session.permanent)
        session.replace(result)
    else:
        result.take_settings(files[0].data)
        session.open(result)


def _end_of_files(cursor: Cursor) -> int:
    """Where the subcommands begin that are about the result."""
    for at, (slash, token) in enumerate(pairwise(cursor.tokens), 1):
        if slash.word == "/" and any(abbreviates(token.word, word) for word in ("KEEP", "DROP", "FIRST", "LAST")):
            return at
    return len(cursor.tokens) - 1


def _read_files(cursor: Cursor, session: Session) -> tuple[list[_File], _Keys]:
    files: list[_File] = []
    if any(token.word == "*" for token in cursor.tokens):
        session.files.given_are_active()
        with session.reading_cases() as active:  # as in SPSS, what is temporary becomes lasting
            active = active.without_dropped()
    elif session.active_name:  # the active data may be named by that
        session.files.given_are_active()
        session.pass_cases()

    def add(is_table: bool, cursor: Cursor) -> None:
        is_active = bool(cursor.take("*"))
        data = active.copy() if is_active else _other(session.files.named(cursor), session)
        files.append(_File(data, is_table, is_active))

    def last(cursor: Cursor) -> _File:
        if not files:
            raise cursor.expected("/FILE first")
        return files[-1]

    def flag(cursor: Cursor) -> None:
        last(cursor).flag = lists.new_name(cursor)

    readers: dict[str, Reader] = {
        "FILE": partial(add, False),
        "RENAME": lambda cursor: rename(cursor, last(cursor).data),
        "IN": flag,
        "BY": lambda cursor: sort_keys(cursor, last(cursor).data),
        "MAP": present,
    }
    if cursor.command == "MATCH FILES":
        readers["TABLE"] = partial(add, True)
    return files, read_subcommands(cursor, readers).get("BY", [])


def _other(name: str, session: Session) -> Workspace:
    dataset = session.datasets.get(fold(name))
    if isinstance(dataset, Workspace) and sum(each is dataset for each in session.datasets.values()) > 1:
        raise InputError(
            f"The syntax activates datasets that it never opens, so {name} would be joined to itself. "
            "Open each with GET FILE and DATASET NAME."
        )
    data = opened(name, None, session).without_dropped()
    data.filter, data.split = None, ()
    return data


def _keyed(file: _File, by: _Keys, number: int) -> pl.DataFrame:
    """A file's keys, and its row numbers in a column named by its own number."""
    keys = {}
    for column, _ in by:
        if not (own := file.data.find(column.name)):
            raise InputError(f"{file.data.name} has no variable {column.name}, which BY names. Rename its key to that.")
        _check_alike([column, own])
        own.check_usable()
        keys[column.key] = file.data.stored(own.key)
    return pl.DataFrame({**keys, str(number): pl.int_range(file.data.height, eager=True)})


def _stacked(files: Sequence[_File], by: _Keys) -> pl.DataFrame:
    rows = pl.concat([_keyed(file, by, at) for at, file in enumerate(files)], how="diagonal")
    return rows.sort(**ordering(by)) if by else rows


def _matched(files: Sequence[_File], by: _Keys, session: Session) -> pl.DataFrame:
    """Cases with one key pair up in their order, the first with the first. Without BY, all have one key."""
    keys, rows = list(dict.fromkeys(column.key for column, _ in by)), None
    turn = pl.int_range(pl.len()).over(keys) if keys else pl.int_range(pl.len())
    for at, file in sorted(enumerate(files), key=lambda each: each[1].is_table):
        own = _keyed(file, by, at).with_columns(turn=turn)
        repeated = own.filter(pl.col("turn") > 0) if keys else own.clear()
        if repeated.height:
            key = ", ".join(f"{column.name} = {column.shown(repeated[column.key][0])}" for column, _ in by)
            if file.is_table:
                raise InputError(f"The table {file.data.name} has several cases with {key}. Keep one for each key.")
            if sum(not each.is_table for each in files) > 1:
                message = (
                    f"{file.data.name} has several cases with {key}. As in SPSS, MATCH FILES on line "
                    f"{session.program.line} pairs them off in order. If each should get the same values from another "
                    "file, name that file with /TABLE."
                )
                session.notify("repeated_key", "warning", message)
        if rows is None:
            rows = own
        elif file.is_table:
            rows = rows.join(own.drop("turn"), keys, "left", nulls_equal=True)
        else:
            rows = rows.join(own, [*keys, "turn"], "full", nulls_equal=True, coalesce=True)
    assert rows is not None
    return rows.sort("turn").sort(**ordering(by)) if by else rows.sort("turn")


def _gathered(files: Sequence[_File], rows: pl.DataFrame) -> Workspace:
    """A variable that several files have takes each value from the first of them that has the case."""
    sources: dict[str, list[tuple[int, Column]]] = {}
    for at, file in enumerate(files):
        for column in file.data.all():
            sources.setdefault(fold(column.name), []).append((at, column))
    check_size(rows.height, len(sources))
    result = Workspace(files[0].data.name, rows.height)
    result.paths = files[0].data.paths
    for file in files:
        result.unsaved |= file.data.unsaved
    for found in sources.values():
        columns = [column for _, column in found]
        _check_alike(columns)
        values = None
        for at, column in reversed(found):
            own = files[at].data.stored(column.key).gather(rows[str(at)])
            values = own if values is None else own.zip_with(rows[str(at)].is_not_null(), values)
        widths = [column.width for column in columns if column.width]
        result.add(_described(columns), values, max(widths) if len(widths) == len(columns) else None)
    return result


def _described(columns: Sequence[Column]) -> Variable:
    """Labels and missing values each come from the first file that has any."""
    variables = [column.variable for column in columns]
    coded = next((column.variable for column in columns if column.has_missing_codes), variables[0])
    first = {
        name: next(filter(None, (getattr(each, name) for each in variables)), getattr(variables[0], name))
        for name in ("label", "value_labels", "problem")
    }
    return replace(variables[0], missing_values=coded.missing_values, missing_ranges=coded.missing_ranges, **first)


def _check_alike(columns: Sequence[Column]) -> None:
    if len({column.type for column in columns}) > 1:
        cause = next(filter(None, (column.variable.problem for column in columns)), "Use ALTER TYPE on one of them.")
        raise InputError(f"{columns[0].name} is a number in one file and a string in another. " + cause)
