"""Commands that change what is known of variables, and not their values. They take effect at once."""

from collections.abc import Iterator
from functools import partial

from betaweight.spss import lists
from betaweight.spss.expressions import read_format
from betaweight.spss.reading import one_of
from betaweight.spss.session import Session
from betaweight.spss.tokens import Cursor
from betaweight.spss.workspace import Column, Type, Workspace, fold, shown
from betaweight.wording.words import listing


def _lists(cursor: Cursor, session: Session) -> Iterator[list[Column]]:
    """Each list of variables, for the caller to read what follows it.

    As in SPSS, an unknown name does not stop the run, since a label or format changes no number.
    """
    workspace, unknown = session.workspace, []
    for _ in cursor.parts(needs_slash=False):
        columns: list[Column] = []
        while True:
            ends = [cursor.peek(), *([cursor.peek(2)] if cursor.peek(1).word == "TO" else [])]
            if cursor.at_name and (absent := [end.typed for end in ends if not workspace.find(end.typed)]):
                unknown += absent
                cursor.position += 2 * len(ends) - 1
            else:
                columns += lists.variable_or_range(cursor, workspace)
            cursor.take(",")
            if not (cursor.at_name or cursor.at("ALL")):
                break
        yield columns
    if unknown:
        session.skip(cursor, f"was skipped for {listing(unknown)}, which the data do not have")


def variable_labels(cursor: Cursor, session: Session) -> None:
    words = cursor.tokens[cursor.position + 1 : -1]
    if words and not any(word.typed[0] in "'\"‘“" for word in words):  # SPSS still takes one label without quotes
        label = words[0].line.text[words[0].column :].strip()
        session.workspace.change(lists.variable(cursor, session.workspace), label=label)
        cursor.position += len(words)
        return
    for columns in _lists(cursor, session):
        label = cursor.text("a label in quotes")
        for column in columns:
            session.workspace.change(column, label=label.strip() or None)


def value_labels(cursor: Cursor, session: Session) -> None:
    for columns in _lists(cursor, session):
        labels: list[tuple[float | str, str]] = []
        while not (cursor.at_break or cursor.at_name):
            value = cursor.next().unquoted.rstrip(" ") if cursor.peek().kind == "text" else cursor.number("a value")
            cursor.take(",", "=")
            labels.append((value, cursor.text("a label in quotes")))
            cursor.take(",")
        for column in columns:
            kept = column.variable.value_labels if cursor.command == "ADD VALUE LABELS" else {}
            typed = {_as_type(value, column.type): label for value, label in labels}
            session.workspace.change(column, value_labels={**kept, **{v: t for v, t in typed.items() if v is not None}})


def _as_type(value: float | str, kind: Type) -> float | str | None:
    """People put quotes round numeric codes, and leave them off string codes."""
    if kind == "text":
        return shown(value)
    try:
        return float(value)
    except ValueError:
        return None


def variable_level(cursor: Cursor, session: Session) -> None:
    for columns in _lists(cursor, session):
        level = cursor.bracketed(one_of("SCALE", "ORDINAL", "NOMINAL"))
        for column in columns:
            session.workspace.change(column, nominal=level == "NOMINAL", measure=level.lower())


def formats(cursor: Cursor, session: Session) -> None:
    """Formats are kept for SAVE. Reports choose their own decimals."""
    for columns in _lists(cursor, session):
        typed, form = cursor.peek(1).word, cursor.bracketed(read_format)
        is_valid = typed[-1].isdigit() and form.decimals < form.width <= 40
        for column in columns:
            if column.type == "number" and not form.is_text:
                kind = "date" if form.is_date else "number"
                session.workspace.change(column, kind=kind, format=typed if is_valid else None)


def missing_values(cursor: Cursor, session: Session) -> None:
    for _ in cursor.parts(needs_slash=False):
        columns = lists.variables(cursor, session.workspace)
        lists.refuse_spoiled(columns, cursor)
        if not cursor.at("("):
            raise cursor.expected("'('")
        kind: Type = "text" if cursor.peek(1).kind == "text" else "number"
        if columns and all(column.type != kind for column in columns):
            kind = columns[0].type
        items = cursor.each_bracketed(partial(lists.value_or_range, kind=kind))
        values = tuple(item for item in items if not isinstance(item, lists.Range))
        ranges = tuple((item.low, item.high) for item in items if isinstance(item, lists.Range))
        for column in columns:
            if column.type == kind or not items:  # ALL and TO may take in strings along with the numbers
                session.workspace.change(column, missing_values=values, missing_ranges=ranges)


def rename_variables(cursor: Cursor, session: Session) -> None:
    rename(cursor, session.workspace)


def rename(cursor: Cursor, workspace: Workspace) -> None:
    """`(a b = c d) (e = f)`, all at once so that names can be swapped. The brackets may be left out."""
    pairs: list[tuple[Column, str]] = []
    while not pairs or not cursor.at_break:
        bracketed = cursor.take("(")
        columns = lists.variables(cursor, workspace)
        cursor.need("=")
        names = lists.names_for(columns, cursor) if bracketed or len(columns) != 1 else [lists.new_name(cursor)]
        pairs += zip(columns, names, strict=True)
        if bracketed:
            cursor.need(")")
        cursor.take(",")
    workspace.rename(pairs)


def delete_variables(cursor: Cursor, session: Session) -> None:
    session.transform()
    workspace, columns = session.workspace, []
    while True:
        if cursor.peek(1).word != "TO" and fold(cursor.peek().typed) in workspace.unsaved:
            del workspace.unsaved[fold(cursor.next().typed)]
        else:
            columns += lists.variable_or_range(cursor, workspace)
        cursor.take(",")
        if cursor.at_break:
            return workspace.delete(columns)
