"""Lists of variables and of values, which most commands share."""

import math
import re
from collections.abc import Sequence

from betaweight import limits
from betaweight.errors import InputError
from betaweight.frozen import frozen
from betaweight.spss.tokens import Cursor, Token, error_at
from betaweight.spss.workspace import Column, Type, Workspace

_NUMBERED = re.compile(r"(.*?)([0-9]{1,9})")


@frozen
class Range:
    low: float
    high: float


def column_named(token: Token, workspace: Workspace) -> Column:
    try:
        return workspace.require(token.typed)
    except InputError as error:
        raise error_at(token, error.message) from None


def variable(cursor: Cursor, workspace: Workspace, kind: Type | None = None) -> Column:
    token = cursor.name()
    return _checked(column_named(token, workspace), kind, token, cursor)


def variable_or_range(
    cursor: Cursor, workspace: Workspace, kind: Type | None = None, order: Sequence[Column] | None = None
) -> list[Column]:
    """One name, ALL, or `first TO last` in the order of the file or of `order`."""
    token = cursor.peek()
    if cursor.take("ALL"):
        # Strings are passed over, but not numbers that a stray word has turned into text.
        fitting = (each for each in order or workspace.all() if kind in (None, each.type) or each.variable.problem)
        return [_checked(column, kind, token, cursor) for column in fitting]
    first = variable(cursor, workspace, kind)
    if not cursor.take("TO"):
        return [first]
    last_token = cursor.peek()
    last = variable(cursor, workspace, kind)
    keys = [column.key for column in order or ()]
    if first.key not in keys or last.key not in keys:
        keys = list(workspace.columns)
    if keys.index(last.key) < keys.index(first.key):
        raise error_at(last_token, f"{last.name} comes before {first.name} in the data. Swap them, or list the names.")
    between = (workspace.columns[key] for key in keys[keys.index(first.key) : keys.index(last.key) + 1])
    return [_checked(column, kind, token, cursor) for column in between if column.scratch == first.scratch]


def variables(
    cursor: Cursor, workspace: Workspace, kind: Type | None = None, order: Sequence[Column] | None = None
) -> list[Column]:
    """At least one variable, with or without commas between them."""
    found = variable_or_range(cursor, workspace, kind, order)
    while cursor.at(",", "ALL") or cursor.at_name:
        if not cursor.take(","):
            found += variable_or_range(cursor, workspace, kind, order)
    return found


def numbers(cursor: Cursor, workspace: Workspace, order: Sequence[Column] | None = None) -> list[Column]:
    """Numeric variables, each once."""
    return distinct(variables(cursor, workspace, "number", order))


def after(word: str, cursor: Cursor, workspace: Workspace, kind: Type | None = None) -> list[Column]:
    """The variables after a word such as BY, if that is next."""
    return distinct(variables(cursor, workspace, kind)) if cursor.take(word) else []


def before_option(cursor: Cursor, workspace: Workspace) -> list[Column]:
    """Any variables up to the next `name=`, as in `TARGET=y INPUT=a b`."""
    found: list[Column] = []
    while not cursor.at_option:
        found += variable_or_range(cursor, workspace)
        cursor.take(",")
    return found


def distinct(columns: Sequence[Column]) -> list[Column]:
    return list({column.key: column for column in columns}.values())


def one_type(columns: Sequence[Column], cursor: Cursor) -> Type:
    if not columns:
        raise cursor.expected("at least one variable")
    refuse_spoiled(columns, cursor)
    for column in columns:
        if column.type != columns[0].type:
            problem = f"{columns[0].name} and {column.name} are not both numbers or both strings. List them apart."
            raise error_at(cursor.peek(), problem)
    return columns[0].type


def refuse_spoiled(columns: Sequence[Column], cursor: Cursor) -> None:
    """Before a bracket of numbers, name the stray word that made a column text."""
    spoiled = [column.variable.problem for column in columns if column.type == "text" and column.variable.problem]
    if spoiled and (cursor.peek(1).kind == "number" or cursor.peek(1).word in ("-", "LO", "LOWEST", "SYSMIS")):
        raise error_at(cursor.peek(), spoiled[0])


def _checked(column: Column, kind: Type | None, token: Token, cursor: Cursor) -> Column:
    if kind not in (None, column.type):
        raise error_at(token, f"{cursor.command} needs a number here. " + column.why_text())
    return column


def new_name(cursor: Cursor) -> str:
    token = cursor.name()
    if token.typed[0] in "$!":
        raise cursor.expected("a variable name, which cannot begin with $ or !", token)
    return token.typed


def names(cursor: Cursor, workspace: Workspace | None = None) -> list[str]:
    """Names that need not exist. `x1 TO x3` counts up, unless both ends are variables of `workspace`."""
    found: list[str] = []
    while not found or cursor.at_name:
        ends = (cursor.peek(), cursor.peek(2))
        if workspace and cursor.peek(1).word == "TO" and all(workspace.find(end.typed) for end in ends):
            found += [column.name for column in variable_or_range(cursor, workspace)]
        else:
            first = new_name(cursor)
            found += _counted(first, cursor) if cursor.take("TO") else [first]
        if len(found) > limits.SYNTAX_VARIABLES:
            raise error_at(ends[0], f"This names more than {limits.SYNTAX_VARIABLES:,} variables, which is the limit.")
        cursor.take(",")
    return found


def names_for(sources: Sequence[object], cursor: Cursor, workspace: Workspace | None = None) -> list[str]:
    """A name for each of `sources`, as after INTO."""
    first, found = cursor.peek(), names(cursor, workspace)
    if len(found) != len(sources):
        raise error_at(first, f"{cursor.command} expected {len(sources)} names here, but found {len(found)}.")
    return found


def _counted(first: str, cursor: Cursor) -> list[str]:
    token = cursor.name()
    start, end = _NUMBERED.fullmatch(first), _NUMBERED.fullmatch(token.typed)
    if not (start and end and start[1].lower() == end[1].lower() and int(start[2]) <= int(end[2])):
        raise cursor.expected(f"a name like {first} with a higher number at its end, as in item1 TO item9", token)
    numbers = range(int(start[2]), int(end[2]) + 1)[: limits.SYNTAX_VARIABLES + 1]
    return [f"{start[1]}{number:0{len(start[2])}}" for number in numbers]


def value_or_range(cursor: Cursor, kind: Type) -> float | str | Range:
    """A value, or `low THRU high`, where the ends may be LO and HI."""
    if kind == "text":
        return cursor.value(kind)
    lowest = cursor.take("LO") or cursor.keyword("LOWEST")
    low = -math.inf if lowest else float(cursor.value(kind))
    if not (cursor.keyword("THRU", "THROUGH") or (lowest and cursor.need("THRU"))):
        return low
    high = math.inf if cursor.take("HI") or cursor.keyword("HIGHEST") else cursor.number()
    return Range(min(low, high), max(low, high))
