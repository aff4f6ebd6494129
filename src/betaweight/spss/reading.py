"""The one way to read a command: a table of its subcommands, each with a reader of what follows its name.

    asked = read_subcommands(cursor, {"MISSING": any_of("LISTWISE", "INCLUDE"), "SAVE": present}, workspace)

A reader is any function of the cursor, such as `Cursor.text` or `session.files.named`.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from betaweight.spss.session import Session
from betaweight.spss.tokens import Cursor, error_at
from betaweight.spss.workspace import Workspace
from betaweight.wording.messages import named

Reader = Callable[[Cursor], Any]
Asked = dict[str, Any]
"""What each reader gave, under the full name. If a name is typed again, lists, sets and dicts add up."""


def read_subcommands(cursor: Cursor, readers: Mapping[str, Reader], workspace: Workspace | None = None) -> Asked:
    """Slashes and equals signs may be left out. With `workspace`, so may the word VARIABLES before its variables."""
    asked: Asked = {}
    while not cursor.done:
        if not cursor.take("/"):
            unnamed = workspace and _at_variables(cursor, readers, workspace, is_first=not asked)
            _read(cursor, "VARIABLES" if unnamed else cursor.need_keyword(*readers), readers, asked)
    return asked


def settings(**readers: Reader) -> Reader:
    """Keywords that each have their own reader, as in `/CRITERIA CILEVEL=95 NSAMPLES=1000`."""

    def read(cursor: Cursor) -> Asked:
        asked: Asked = {}
        for word in cursor.keywords(*readers):
            _read(cursor, word, readers, asked)
        return asked

    return read


def one_of(*keywords: str) -> Reader:
    return lambda cursor: cursor.need_keyword(*keywords)


def any_of(*keywords: str, **groups: Iterable[str]) -> Reader:
    """A set of keywords. Each of `groups`, such as ALL, stands for others."""
    return lambda cursor: {each for word in cursor.keywords(*keywords, *groups) for each in groups.get(word, [word])}


def keywords(session: Session, built: Iterable[str], skipped: Sequence[str] = (), **groups: Iterable[str]) -> Reader:
    """Keywords, each with the list of numbers or words in its brackets. Each of `groups` stands for others."""
    known = [*built, *groups, *skipped]

    def read(cursor: Cursor) -> Asked:
        found = {}
        for word in cursor.keywords(*known):
            cursor.take("=")
            arguments = [cursor.number()] if cursor.at_value else cursor.each_bracketed(number_or_word)
            for each in groups.get(word, [word]):
                if each in skipped:
                    session.skip_part(cursor, each)
                else:
                    found[each] = arguments
        return found

    return read


def number_or_word(cursor: Cursor) -> float | str:
    return cursor.next().word if cursor.at_name else cursor.number()


def number_after(asked: Asked, word: str, default: float, cursor: Cursor) -> float:
    """The number in the brackets of one of the `keywords`."""
    value = (asked.get(word) or [default])[0]
    if isinstance(value, str):
        raise cursor.error(f"{cursor.command} expected a number after {word}, but found '{value:.80}'.")
    return float(value)


def unbuilt(session: Session, *names: str) -> dict[str, Reader]:
    """Readers for subcommands that SPSS has, and that are only named as skipped."""

    def read(name: str, cursor: Cursor) -> None:
        ignored(cursor)
        session.skip_part(cursor, name)

    return {name: partial(read, name) for name in names}


def matrix_out(session: Session, cursor: Cursor) -> None:
    """/MATRIX=OUT(file) only writes a file. Reading a matrix, or putting one in place of the data, is refused."""
    token = cursor.peek()
    cursor.need_keyword("IN", "OUT")
    cursor.need("(")
    if token.word == "IN" or cursor.at("*"):
        raise error_at(
            token,
            "betaweight does not run MATRIX IN or MATRIX OUT(*), and skipping it would give wrong numbers. "
            "Analyse the cases, or fit the correlations with " + named("matrix") + ".",
        )
    file = session.files.named(cursor)
    cursor.need(")")
    session.leave_unwritten(file, cursor.place)
    session.skip(cursor, f"did not write {file}, because betaweight does not write matrix files")


def whole(least: int, most: int) -> Reader:
    return lambda cursor: cursor.integer(least, most)


def yes_or_no(cursor: Cursor) -> bool:
    return cursor.need("YES", "NO") == "YES"


def present(cursor: Cursor) -> bool:
    return True


def ignored(cursor: Cursor) -> bool:
    while not cursor.at_break:
        cursor.next()
    return True


def _read(cursor: Cursor, name: str, readers: Mapping[str, Reader], asked: Asked) -> None:
    cursor.take("=")
    value, earlier = readers[name](cursor), asked.get(name)
    if isinstance(earlier, list):
        value = earlier + value
    elif isinstance(earlier, set | dict):
        value = earlier | value
    asked[name] = value


def _at_variables(cursor: Cursor, readers: Mapping[str, Reader], workspace: Workspace, is_first: bool) -> bool:
    """A variable may be named like the start of a subcommand, as `sta`. An unknown first word is meant as one."""
    token = cursor.peek()
    if cursor.peek(1).word == "=" or (token.word in readers and not is_first):
        return False
    return bool(workspace.find(token.typed)) or (
        (is_first or token.word == "ALL") and not cursor.keyword_ahead(readers)
    )
