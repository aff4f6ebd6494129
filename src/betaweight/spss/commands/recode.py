"""RECODE, COUNT and AUTORECODE. Unlike expressions, they see user-missing values as they are stored."""

from collections.abc import Sequence
from enum import Enum, auto
from functools import partial

import polars as pl

from betaweight.data.source import Variable
from betaweight.expressions.tree import Call, Constant, Node
from betaweight.frozen import frozen
from betaweight.spss import lists
from betaweight.spss.commands.compute import target
from betaweight.spss.program import Program
from betaweight.spss.reading import Asked, one_of, present, read_subcommands
from betaweight.spss.session import Session
from betaweight.spss.tokens import Cursor, error_at
from betaweight.spss.workspace import KEPT, Column, Type, in_order

_RULES_AT_ONCE = 50  # Polars recurses once for each


class Word(Enum):
    MISSING = auto()
    SYSMIS = auto()
    ELSE = auto()
    COPY = auto()
    CONVERT = auto()


Item = float | str | lists.Range | Word


@frozen
class Rule:
    old: Sequence[Item]
    new: Item

    def gives(self, source: Type) -> Type:
        if self.new is Word.COPY:
            return source
        return "text" if isinstance(self.new, str) else "number"


def recode(cursor: Cursor, session: Session) -> None:
    workspace = session.workspace
    for _ in cursor.parts():
        sources = lists.variables(cursor, workspace)
        kind, first = lists.one_type(sources, cursor), cursor.peek()
        rules = [_rule(cursor, kind)]
        while cursor.at("(", ","):
            if not cursor.take(","):
                rules.append(_rule(cursor, kind))
        gives = rules[0].gives(kind)
        if any(rule.gives(kind) != gives for rule in rules):
            raise error_at(first, "RECODE expected new values that are all numbers or all strings, but found both.")
        targets = sources
        if cursor.take("INTO"):
            first = cursor.peek()
            targets = [target(name, workspace, gives) for name in lists.names_for(sources, cursor, workspace)]
        for source, column in zip(sources, targets, strict=True):
            if column.type != gives:
                problem = f"{column.name} cannot hold {'text' if gives == 'text' else 'numbers'}."
                raise error_at(first, f"{problem} Recode INTO a new variable.")
            session.program.assign(column, _recoded(source, column, rules, session.program))


def _rule(cursor: Cursor, kind: Type) -> Rule:
    cursor.need("(")
    if kind == "text" and cursor.keyword("CONVERT"):
        cursor.need(")")
        return Rule([Word.CONVERT], Word.CONVERT)
    old = _items(cursor, kind, "=", "ELSE")
    if word := cursor.keyword("COPY", "SYSMIS"):
        new: Item = Word[word]
    elif cursor.at_value:
        new = cursor.value("text" if cursor.peek().kind == "text" else "number")
    else:
        raise cursor.expected("a new value, COPY or SYSMIS")
    cursor.need(")")
    return Rule(old, new)


def _items(cursor: Cursor, kind: Type, closing: str, *words: str) -> list[Item]:
    items: list[Item] = []
    while not (items and cursor.take(closing)):
        if items and not (cursor.at_value or cursor.at_name):
            raise cursor.expected(f"another value or '{closing}'")
        word = cursor.keyword("MISSING", *words, *(["SYSMIS"] if kind == "number" else []))
        items.append(Word[word] if word else lists.value_or_range(cursor, kind))
        cursor.take(",")
    return items


def _matches(column: Column, items: Sequence[Item], program: Program) -> Call:
    stored = program.read(column)
    tests: list[Node] = []
    for item in items:
        if isinstance(item, lists.Range):
            tests.append(Call("between", (stored, Constant(item.low), Constant(item.high))))
        elif not isinstance(item, Word):
            tests.append(Call("==", (stored, Constant(item))))
        elif item is Word.ELSE:
            tests.append(Call("always", ()))
        elif item is Word.CONVERT:
            tests.append(program.call("is convertible", stored))
        else:
            tests.append(Call("missing", (program.read(column, valid=item is Word.MISSING),)))
    return Call("or", tuple(tests))


def _recoded(source: Column, column: Column, rules: Sequence[Rule], program: Program) -> Node:
    """The first rule that fits a case decides. With none, the target stays as it is."""
    result: Node = program.read(column)
    for start in reversed(range(0, len(rules), _RULES_AT_ONCE)):
        parts: list[Node] = []
        for rule in rules[start : start + _RULES_AT_ONCE]:
            parts += [_matches(source, rule.old, program), _new_value(rule.new, program.read(source), program)]
        result = program.call("first", *parts, result)
    return result


def _new_value(new: Item, stored: Node, program: Program) -> Node:
    if isinstance(new, float | str):
        return Constant(new)
    if new is Word.CONVERT:
        return program.call("number", stored, Constant("F40"))
    return stored if new is Word.COPY else Call("no value", ())


def count(cursor: Cursor, session: Session) -> None:
    workspace, program = session.workspace, session.program
    for _ in cursor.parts():
        token, name, tests = cursor.peek(), lists.new_name(cursor), list[Call]()
        cursor.need("=")
        while not tests or not cursor.at_break:
            columns = lists.variables(cursor, workspace)
            cursor.need("(")
            items = _items(cursor, lists.one_type(columns, cursor), ")")
            tests += [_matches(column, items, program) for column in columns]
            cursor.take(",")
        column = target(name, workspace)
        if column.type == "text":
            raise cursor.expected("a numeric variable to hold the count", token)
        program.assign(column, program.call("count true", *tests))


def autorecode(cursor: Cursor, session: Session) -> None:
    workspace = session.workspace
    into = next((at for at, token in enumerate(cursor.tokens) if token.word == "INTO"), -1)  # it may lack its slash
    readers = {"VARIABLES": partial(lists.variables, workspace=workspace)}
    if into < 0 or not (sources := read_subcommands(cursor.part_before(into), readers, workspace).get("VARIABLES")):
        raise cursor.error("AUTORECODE expected variables, and then INTO and a new name for each.")
    cursor.next()
    cursor.take("=")
    names = lists.names_for(sources, cursor)
    flags = dict.fromkeys(("DESCENDING", "PRINT", "GROUP"), present)
    options = read_subcommands(cursor, {**flags, "BLANK": one_of("VALID", "MISSING")})
    if "GROUP" in options:
        lists.one_type(sources, cursor)
    with session.reading_cases():
        for source, name in zip(sources, names, strict=True):
            source.check_usable()
            pool = sources if "GROUP" in options else [source]
            values = pl.concat([workspace.stored(each.key).filter(workspace.values[KEPT]) for each in pool])
            variable, codes = _numbered(name, source, pool, values, options)
            stored = workspace.stored(source.key)
            recoded = stored.replace_strict(
                pl.Series(list(codes), dtype=stored.dtype), list(codes.values()), default=None, return_dtype=pl.Float64
            )
            session.add_saved(variable, recoded.cast(pl.Float64))


def _numbered(
    name: str, source: Column, pool: Sequence[Column], values: pl.Series, options: Asked
) -> tuple[Variable, dict[float | str, float]]:
    """Codes from 1 in the order of the values, and after them codes for the user-missing ones.

    Variables that share their codes go by the missing values of the first that has any.
    """
    found = values.drop_nulls().unique().alias(source.key).to_frame()
    missing = next((each.is_coded(pl.col(source.key)) for each in pool if each.has_missing_codes), pl.lit(False))
    if options.get("BLANK") == "MISSING" and source.type == "text":
        missing |= pl.col(source.key) == ""
    found = (
        found.with_columns(missing=missing)
        .sort(in_order(source), descending="DESCENDING" in options)
        .sort("missing", maintain_order=True)
    )
    codes = {value: float(code) for code, value in enumerate(found.get_column(source.key), 1)}
    valid = found.height - int(found.get_column("missing").sum())
    variable = Variable(
        name,
        label=source.variable.label,
        value_labels={code: source.shown(value) for value, code in codes.items()},
        missing_ranges=((valid + 1.0, float(found.height)),) if valid < found.height else (),
        nominal=source.type == "text" or source.variable.nominal,
    )
    return variable, codes
