"""The commands in the order in which they run, with macros and DO REPEAT written out."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import prod
from pathlib import PureWindowsPath

from betaweight import limits
from betaweight.errors import InputError
from betaweight.spss.command_splitter import Command, Splitter
from betaweight.spss.commands import repeat
from betaweight.spss.session import Session
from betaweight.spss.tokens import LocatedError, located, numbered_lines


def read_commands(text: str, session: Session) -> tuple[list[Command], LocatedError | None]:
    """The commands as typed, up to any fault that leaves the rest unreadable. A block goes to its command."""
    splitter, commands, waiting, fault = Splitter(numbered_lines(text)), list[Command](), None, None
    try:
        for command in splitter:
            if command.name == "FINISH" and len(command.tokens) == 1:
                break
            if command.name == "DATA LIST":
                waiting = len(commands)
            elif command.name == "BEGIN DATA":
                if waiting is None:
                    raise command.cursor().error("BEGIN DATA expected a DATA LIST above it, but found none.")
                commands[waiting], waiting = replace(commands[waiting], block=command.block), None
            elif command.name == "BEGIN GPL" and commands and commands[-1].name == "GGRAPH":
                commands[-1] = replace(commands[-1], block=command.block)
            commands.append(command)
    except LocatedError as error:
        fault, commands = error, commands[:waiting]
    if not (commands or fault):
        raise InputError(f"{session.files.syntax.name} holds no commands. Check that it is a syntax file.")
    for line in splitter.swallowed:
        message = (
            f"Line {line.number} was not run, because the comment above it has no full stop and so takes it in, as "
            f"in SPSS: {line.text.strip():.60} If it is meant to run, end the comment with a full stop."
        )
        session.notify("comment_ran_on", "warning", message)
    return commands, fault


def written_out(commands: Sequence[Command], session: Session) -> Iterator[Command]:
    """One at a time, since a command may define the macro or the variables that the next is written out with."""
    streams, total = [repeat.Rounds(_with_macros(commands, session), 1, len(commands))], len(commands)
    while streams:
        if max(total, prod(each.times for each in streams)) > limits.SYNTAX_COMMANDS:
            raise LocatedError(
                f"line {session.program.line}: there are more than {limits.SYNTAX_COMMANDS:,} commands, counting each "
                "round of DO REPEAT, which is the limit. Split the syntax into several files."
            )
        command = next(streams[-1].commands, None)
        if command is None:
            streams.pop()
        elif command.name == "DO REPEAT" and not session.fault:
            with located(command.cursor()):
                streams.append(repeat.repeated(command, streams[-1].commands, session))
            total += streams[-1].times * streams[-1].length
        else:
            yield command


def _with_macros(commands: Sequence[Command], session: Session) -> Iterator[Command]:
    for command in commands:
        with located(command.cursor()):
            if command.name == "DEFINE":
                session.macros.define(command)
                continue
            found = session.macros.written_out(command)
        yield from (each for each in found if not _loads_process(each))


def _loads_process(command: Command) -> bool:
    """People load Hayes's macro from its own file before they call it. Here it needs no loading."""
    files = (PureWindowsPath(token.unquoted.lower()) for token in command.tokens if token.kind == "text")
    if command.name == "PROCESS":  # the last line of that file, which some paste whole
        return [token.word for token in command.tokens[1:2]] == ["ACTIVATE"]
    return command.name in ("INSERT", "INCLUDE") and any(file.name == "process.sps" for file in files)
