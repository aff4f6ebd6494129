"""DO REPEAT, which is written out as the commands that it stands for."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from betaweight import limits
from betaweight.spss import lists
from betaweight.spss.command_splitter import Command
from betaweight.spss.session import Session
from betaweight.spss.tokens import Cursor, Token, error_at, unclosed
from betaweight.spss.workspace import fold, shown

Words = Sequence[tuple[str, str]]  # the kind and the text of each token that takes a stand-in's place


class Rounds(NamedTuple):
    commands: Iterator[Command]
    times: int  # that the body is gone through
    length: int  # of the body


def repeated(opening: Command, following: Iterator[Command], session: Session) -> Rounds:
    """Take the commands up to END REPEAT from `following`, and give them back once for each round."""
    stand_ins = _stand_ins(opening.cursor(), session)
    body = list(_body(opening, following))
    rounds = [dict(zip(stand_ins, each, strict=True)) for each in zip(*stand_ins.values(), strict=True)]
    return Rounds((_filled(command, values) for values in rounds for command in body), len(rounds), max(len(body), 1))


def _body(opening: Command, following: Iterator[Command]) -> Iterator[Command]:
    depth = 1
    for command in following:
        depth += {"DO REPEAT": 1, "END REPEAT": -1}.get(command.name or "", 0)
        if depth == 0:
            return
        if depth > limits.NESTING:
            raise command.cursor().error(f"DO REPEAT is nested more than {limits.NESTING} deep, which is the limit.")
        yield command
    raise unclosed(opening.tokens[0], "DO REPEAT", "END REPEAT")


def _stand_ins(cursor: Cursor, session: Session) -> dict[str, list[Words]]:
    stand_ins: dict[str, list[Words]] = {}
    for _ in cursor.parts():
        token = cursor.name("a name to stand in for the list")
        cursor.need("=")
        values = _replacements(cursor, session)
        wanted = len(next(iter(stand_ins.values()), values))
        if len(values) != wanted:
            raise error_at(token, f"DO REPEAT expected {wanted} values, as in the first list, but found {len(values)}.")
        stand_ins[fold(token.typed)] = values
    cursor.finish()
    return stand_ins


def _replacements(cursor: Cursor, session: Session) -> list[Words]:
    found: list[Words] = []
    while not found or not cursor.at_break:
        if cursor.take("ALL"):
            found += [[("name", column.name)] for column in session.workspace.all()]
        elif cursor.peek().kind == "text":
            found.append([("text", cursor.next().typed)])
        elif cursor.at_value:
            found += map(_as_words, _numbers(cursor))
        else:
            found += [[("name", name)] for name in lists.names(cursor, session.workspace)]
        if len(found) > limits.SYNTAX_COMMANDS:
            raise error_at(cursor.peek(), f"This list is longer than {limits.SYNTAX_COMMANDS:,}, which is the limit.")
        cursor.take(",")
    return found


def _as_words(value: float) -> Words:
    size = ("number", shown(abs(value)))
    return [("symbol", "-"), size] if value < 0 else [size]


def _numbers(cursor: Cursor) -> Sequence[float]:
    first = cursor.number()
    if not (first.is_integer() and cursor.take("TO")):
        return [first]
    last = cursor.integer(int(first) - limits.SYNTAX_VARIABLES, int(first) + limits.SYNTAX_VARIABLES)
    step = 1 if last >= first else -1
    return range(int(first), last + step, step)


def _filled(command: Command, values: dict[str, Words]) -> Command:
    tokens: list[Token] = list(command.tokens[: command.name_length])
    for token in command.tokens[command.name_length :]:
        words = values.get(fold(token.typed)) if token.kind == "name" else None
        tokens += [token.respelled(kind, typed) for kind, typed in words] if words else [token]
    return replace(command, tokens=tokens)
