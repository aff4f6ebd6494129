"""COMPUTE, IF, DO IF, SELECT IF, and the declarations NUMERIC and STRING."""

import re

from betaweight.data.source import Variable
from betaweight.errors import InputError
from betaweight.expressions.functions.formats import Format
from betaweight.expressions.tree import Node
from betaweight.spss import lists
from betaweight.spss.expressions import Parser, read_format
from betaweight.spss.program import Branch
from betaweight.spss.session import Session
from betaweight.spss.tokens import Cursor
from betaweight.spss.workspace import Column, Type, Workspace, fold


def target(name: str, workspace: Workspace, kind: Type = "number") -> Column:
    """The variable to assign to, which is created if need be."""
    if fold(name) in workspace.unsaved or (workspace.skipped_saves and re.fullmatch(r"FAC\d+_\d+", name.upper())):
        return workspace.require(name)
    return workspace.find(name) or workspace.add(Variable(name, kind, format="F8.2" if kind == "number" else None))


def compute(cursor: Cursor, session: Session, condition: Node | None = None) -> None:
    workspace, token, name = session.workspace, cursor.peek(), lists.new_name(cursor)
    parser = Parser(cursor, workspace, session.program)
    if columns := parser.vector(token):
        index = parser.index()
        cursor.need("=")
        session.program.assign_element(columns, index, parser.convert(parser.expression(), columns[0].type), condition)
        return
    is_new = workspace.find(name) is None
    column = target(name, workspace)  # first, since SUM(total, x) and LAG(total) may name it
    cursor.need("=")
    start, value = cursor.position, parser.expression()
    if not cursor.done:
        raise cursor.expected("an operator or the full stop that ends the command")
    named_again = any(workspace.find(token.typed) is column for token in cursor.tokens[start:])
    if is_new and value.type == "text" and not named_again:
        workspace.delete([column])
        column = target(name, workspace, "text")
    session.program.assign(column, parser.convert(value, column.type), condition)


def compute_if(cursor: Cursor, session: Session) -> None:
    compute(cursor, session, condition_of(cursor, session))


def select_if(cursor: Cursor, session: Session) -> None:
    session.program.select(condition_of(cursor, session))


def do_if(cursor: Cursor, session: Session) -> None:
    session.program.do_if(cursor.tokens[0], condition_of(cursor, session))


def else_if(cursor: Cursor, session: Session) -> None:
    if _open_branch(cursor, session).remaining is None:
        raise cursor.error(f"Expected END IF after ELSE, but found {cursor.command}.")
    session.program.else_if(condition_of(cursor, session) if cursor.command == "ELSE IF" else None)


def end_if(cursor: Cursor, session: Session) -> None:
    _open_branch(cursor, session)
    session.program.branches.pop()


def declare(cursor: Cursor, session: Session) -> None:
    """NUMERIC and STRING."""
    text, workspace = cursor.command == "STRING", session.workspace
    for _ in cursor.parts(needs_slash=False):
        names, form = lists.names(cursor), Format()
        if text or cursor.at("("):
            token, form = cursor.peek(1), cursor.bracketed(read_format)
            if form.is_text != text:
                raise cursor.expected("a string format, such as A20" if text else "a numeric format", token)
        for name in names:
            declared(name, form, workspace)


def declared(name: str, form: Format, workspace: Workspace) -> Column:
    """A variable that the data already have is left as it is, as when SPSS saved them."""
    column = workspace.find(name) or workspace.add(form.variable(name), width=form.width if form.is_text else None)
    if (column.type == "text") != form.is_text:
        raise InputError(f"There is already a variable {column.name}, of another type. Choose another name.")
    return column


def condition_of(cursor: Cursor, session: Session) -> Node:
    return Parser(cursor, session.workspace, session.program).condition()


def _open_branch(cursor: Cursor, session: Session) -> Branch:
    if not session.program.branches or session.program.branches[-1].loop:
        raise cursor.error(f"{cursor.command} expected a DO IF above it, but found none.")
    return session.program.branches[-1]
