"""Going on after a command that could not be run, without ever giving numbers from the wrong data.

What the command might have changed is marked as lost: some variables, the active data, or a file. A later command
that needs what is lost fails in turn, and loses what it would have changed.
"""

from collections.abc import Collection, Sequence
from contextlib import suppress
from itertools import pairwise

from betaweight.data.source import Variable
from betaweight.errors import InputError
from betaweight.spss import command_names, stray_lines
from betaweight.spss.command_splitter import Command, begins_command
from betaweight.spss.commands import skipped
from betaweight.spss.session import Session
from betaweight.spss.tokens import Cursor, LocatedError, Lost, Token, error_at
from betaweight.spss.workspace import Workspace, fold

# These change no number.
_COSMETIC = ("VARIABLE LABELS", "VALUE LABELS", "ADD VALUE LABELS", "VARIABLE LEVEL", "FORMATS", "CACHE", "FINISH")
_READ_ONLY = (*command_names.PROCEDURES, "SAVE", "SAVE TRANSLATE", "EXECUTE")
# After a fault in one of these there is no telling which data a later name stands for, or how they would be read.
_FAR_REACHING = (
    "HOST", "BEGIN PROGRAM", "SCRIPT", "INSERT", "INCLUDE", "CD", "FILE HANDLE", "SET", "RESTORE", "PRESERVE",
    "DATASET NAME", "DATASET ACTIVATE", "DATASET CLOSE", "DATASET COPY", "DATASET DECLARE", "INPUT PROGRAM",
    "FILE TYPE",
)  # fmt: skip


class Stop(Exception):
    """Nothing after this command can be trusted."""


def refusal(command: Command) -> LocatedError | None:
    name, first = command.name, command.tokens[0]
    if name in command_names.PROGRAMS:
        return error_at(
            first,
            f"{name} is refused, because a syntax file may not run other programs or files, or change files. "
            "Remove it, or put the commands that it stands for in its place.",
        )
    if name in command_names.CHANGES_DATA:
        return error_at(
            first,
            f"{name} changes the data, and betaweight does not run it. Skipping it would give wrong numbers. "
            "Remove it, and use a data file in which that change is already made.",
        )
    return None


def is_stray(command: Command) -> bool:
    return command.name is None or (stray_lines.is_prose(command) and not _swallows(command))


def pass_over(command: Command, previous: Command | None, runs: Collection[str], session: Session) -> None:
    """A line that is no command. `runs` are the commands that betaweight runs."""
    first = command.tokens[0]
    if first.typed == "/" and previous:
        meant, advice = previous.name, "A full stop has ended the command above. Remove that full stop."
    else:
        meant = None if command.name or command_names.is_extension(first.word) else stray_lines.misspelt(command)
        advice = f"Did you mean {meant}? If the line is a comment, begin it with *."
    harmless = (None, "EXECUTE", *_COSMETIC, *command_names.SETTINGS)
    if meant not in harmless and (meant in runs or meant not in command_names.PROCEDURES):
        error = error_at(first, f"Expected a command, but found '{first.typed:.60}'. {advice}")
        recover(Command(meant, command.tokens, 1), error, session, place=f"line {command.line}")
        return
    has_argument = not meant and [token.word for token in command.tokens[2:3]] == ["="]
    is_call = first.typed[0] == "!" or command_names.is_extension(first.word) or has_argument
    if is_call or meant in command_names.PROCEDURES:
        _leave_traces(command, session)
    if is_call:
        advice = "It looks like a macro or an extension that this file does not define. Check that it changes no data."
    elif not meant:
        advice = "If it is a comment, begin it with *."
    message = f"Line {command.line} is no command, and was passed over as in SPSS: '{first.line.text.strip():.60}'."
    session.output.report("not_a_command", f"{message} {advice}")


def recover(command: Command, error: InputError, session: Session, place: str | None = None) -> None:
    """Report the fault in its place, and mark what is lost with it. `place` is given where the name is a guess."""
    name, cursor = command.name or "", command.cursor()
    lost = error.message
    if not isinstance(lost, Lost):
        lost = Lost((f"It depends on {place or cursor.place}, which could not be run.",))
        session.output.fail(error, counts=name not in _COSMETIC or _swallows(command))
    elif name in command_names.PROCEDURES:
        session.output.withhold(cursor, lost)
    if name in _FAR_REACHING:
        raise Stop
    for file in skipped.outfiles(command, session):
        session.leave_unwritten(file, cursor.place, lost)
    if _swallows(command):
        session.lose_data(lost)
    elif name in _READ_ONLY:
        _leave_traces(command, session, lost)
    elif name == "BOOTSTRAP":
        with suppress(InputError):
            session.begin_temporary()
        session.lose_data(lost, lasting=False)
    elif name in command_names.OPENING or (name in command_names.COMBINING and not _has(command.tokens, "*")):
        with suppress(InputError):
            session.put_aside()
        session.lose_data(lost)
    elif not place and (targets := _targets(cursor)) and session.has_data and session.program.is_straight:
        _lose_variables(targets, lost, session)
    elif name not in (*_COSMETIC, "ERASE", "PERMISSIONS"):
        session.lose_data(lost, lasting=name not in command_names.TEMPORARY)


def _leave_traces(command: Command, session: Session, lost: Lost | None = None) -> None:
    if session.program.branches:  # the cases cannot be passed over in the middle of a DO IF or LOOP
        return
    try:
        skipped.leave_traces(command, session)
    except InputError as error:
        if lost is None:
            recover(command, error, session)
        session.lose_data(lost or Lost((f"It depends on line {command.line}, which could not be run.",)))


def _has(tokens: Sequence[Token], *words: str) -> bool:
    return any(token.word in words for token in tokens)


def _swallows(command: Command) -> bool:
    """Whether a forgotten full stop has joined it to a command that changes the data."""
    lines = {token.line for token in command.tokens} - {command.tokens[0].line}
    return any(begins_command(line) not in (None, *_READ_ONLY, *_COSMETIC, *command_names.SETTINGS) for line in lines)


def _targets(cursor: Cursor) -> list[str]:
    """The only variables that a faulty transformation can have meant to change, if that is plain to see."""
    tokens, found = cursor.tokens[cursor.position : -1], []
    if cursor.command == "RECODE" and not _has(tokens, "/", "TO", "ALL"):
        words = [token.word for token in tokens]
        found = tokens[words.index("INTO") + 1 :] if "INTO" in words else tokens
        found = [token for token in found if token.kind == "name"]
    elif cursor.command in ("COMPUTE", "COUNT", "IF"):
        depth = 0
        for token, following in pairwise(tokens):
            depth += (token.word == "(") - (token.word == ")")
            found += [token] if following.word == "=" and depth <= 0 else []
    return [token.typed for token in found] if all(token.kind == "name" for token in found) else []


def _lose_variables(names: Sequence[str], lost: Lost, session: Session) -> None:
    with suppress(InputError):  # then the data are lost already
        workspace: Workspace = session.workspace
        for name in {fold(name): name for name in names}.values():
            workspace.change(workspace.find(name) or workspace.add(Variable(name)), problem=lost)
