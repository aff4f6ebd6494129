"""The words of one command, and a cursor over them whose errors show the line, the token and what was expected."""

import math
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from textwrap import indent
from typing import Literal, NamedTuple, TypeVar

from betaweight.errors import InputError
from betaweight.wording.messages import Message, Words
from betaweight.wording.words import listing

RESERVED = frozenset(("ALL", "AND", "BY", "EQ", "GE", "GT", "LE", "LT", "NE", "NOT", "OR", "TO", "WITH"))
QUOTED = r"""'(?:[^']|'')*+'|"(?:[^"]|"")*+\""""
# Any character beyond ASCII may be part of a name, but for the spaces, dashes and quotes that word processors put in.
_LETTER = r"A-Za-z@#$_\u00ad-\u167f\u1681-\u1fff\u2070-\u2211\u2213-\u2fff\u3001-\U0010ffff"
_TOKEN = re.compile(
    rf"(?P<name>[{_LETTER}!][{_LETTER}0-9.]*)"
    r"|(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)"
    rf"|(?P<text>{QUOTED})"
    r"|(?P<symbol>\*\*|<=|>=|<>|~=|¬=|\S)"
)
_NOT_IN_NAME = re.compile(rf"[^{_LETTER}0-9.]")
_SHOWN_AROUND = 60  # characters of a long line, on each side of the token
T = TypeVar("T")


class Line(NamedTuple):
    number: int
    text: str


class Token(NamedTuple):
    kind: str  # name, number, text, symbol or end
    typed: str
    line: Line
    column: int
    word: str  # as typed, in capitals

    def respelled(self, kind: str, typed: str) -> "Token":
        return Token(kind, typed, self.line, self.column, typed.upper())

    def followed_by(self, kind: str, typed: str) -> "Token":
        return Token(kind, typed, self.line, self.column + len(self.typed), typed)

    @property
    def unquoted(self) -> str:
        quote = self.typed[0]
        return self.typed[1:-1].replace(quote * 2, quote) if self.kind == "text" else self.typed


class LocatedError(InputError):
    """An error that already says where in the syntax it lies. `excerpt` is the line, with a mark under the place."""

    def __init__(self, problem: Words, excerpt: str | None = None) -> None:
        super().__init__(problem + "\n" + indent(excerpt, "    ") if excerpt else problem)
        self.problem, self.excerpt = problem, excerpt


class Lost(Message):
    """Why values cannot be used: a command that may have changed them could not be run."""


def numbered_lines(text: str) -> list[Line]:
    """Only CR and LF end a line, as in an editor. `str.splitlines` would count more."""
    return [Line(number, line) for number, line in enumerate(re.split(r"\r\n?|\n", text.rstrip("\r\n")), 1)]


def tokenize(lines: Iterable[Line]) -> Iterator[Token]:
    for line in lines:
        for match in _TOKEN.finditer(line.text):
            yield Token(match.lastgroup or "symbol", match[0], line, match.start(), match[0].upper())


def as_name(heading: str) -> str:
    """The name that SPSS gives to a spreadsheet's column: "Age (years)" becomes Ageyears."""
    name = _NOT_IN_NAME.sub("", heading)
    return "@" + name if name[:1].isdigit() else name


def abbreviates(word: str, keyword: str) -> bool:
    """SPSS takes a keyword's first three letters or more, and overlooks a plural."""
    stem = word.removesuffix("S") if len(word) > 3 else word
    return word == keyword or (len(stem) >= 3 and keyword.startswith(stem))


def error_at(token: Token, problem: Words) -> LocatedError:
    start = max(0, token.column - _SHOWN_AROUND)
    shown = token.line.text[start : token.column + _SHOWN_AROUND].rstrip()
    shown = "".join(character if character.isprintable() else " " for character in shown)
    marks = " " * (token.column - start) + "^" * min(max(len(token.typed), 1), _SHOWN_AROUND)
    return LocatedError(f"line {token.line.number}: " + problem, f"{shown}\n{marks}")


def unclosed(opening: Token, name: str, closing: str) -> LocatedError:
    return error_at(opening, f"{name} expected {closing} on a later line, but found the end of the file.")


class Cursor:
    """`block` holds the lines that go with the command and are not syntax, as inline data."""

    def __init__(
        self, command: str, tokens: Sequence[Token], start: int = 0, block: Sequence[Line] | None = None
    ) -> None:
        self.command, self.block = command, block
        self.tokens = [*tokens, tokens[-1].followed_by("end", "")]
        self.position = start

    @property
    def line(self) -> int:
        return self.tokens[0].line.number

    @property
    def place(self) -> str:
        return f"{self.command} on line {self.line}"

    @property
    def done(self) -> bool:
        return self.peek().kind == "end"

    @property
    def at_break(self) -> bool:
        """At the end of a subcommand."""
        return self.done or self.at("/")

    @property
    def at_option(self) -> bool:
        """At the end of a subcommand, or at the next `name=` within it."""
        return self.at_break or self.peek(1).word == "="

    @property
    def at_name(self) -> bool:
        token = self.peek()
        return token.kind == "name" and token.word not in RESERVED

    @property
    def at_value(self) -> bool:
        return self.peek().kind in ("number", "text") or (self.at("-", "+") and self.peek(1).kind == "number")

    def peek(self, ahead: int = 0) -> Token:
        try:
            return self.tokens[self.position + ahead]
        except IndexError:
            return self.tokens[-1]

    def next(self) -> Token:
        token = self.peek()
        self.position += token.kind != "end"
        return token

    def at(self, *words: str) -> bool:
        """Is one of these symbols or words next, spelled in full?"""
        return self.peek().word in words

    def take(self, *words: str) -> str | None:
        return self.next().word if self.peek().word in words else None

    def need(self, *words: str) -> str:
        if not self.at(*words):
            raise self.expected(listing((word if word.isalpha() else f"'{word}'" for word in words), "or"))
        return self.next().word

    def keyword_ahead(self, keywords: Collection[str]) -> str | None:
        """The keyword that the next token abbreviates. Of several, the first listed wins."""
        word = self.peek().word
        if word in keywords:
            return word
        return next((each for each in keywords if abbreviates(word, each)), None) if len(word) >= 3 else None

    def keyword(self, *keywords: str) -> str | None:
        if found := self.keyword_ahead(keywords):
            self.next()
        return found

    def need_keyword(self, *keywords: str) -> str:
        if found := self.keyword(*keywords):
            return found
        raise self.expected(listing(keywords, "or", 30))

    def keywords(self, *keywords: str) -> Iterator[str]:
        """Each keyword up to the end of the subcommand or bracket. The caller may read its arguments in between."""
        while not (self.at_break or self.at(")")):
            if not self.take(","):
                yield self.need_keyword(*keywords)

    def parts(self, needs_slash: bool = True) -> Iterator[None]:
        """Once for each part of a command whose parts a slash divides, as in RECODE. The caller reads the part."""
        self.take("/")
        yield
        while not self.done and (self.at("/") or not needs_slash):
            if not self.take("/", ",") or not (self.at_break or self.at(",")):
                yield

    def ahead(self, *subcommands: str) -> Iterator["Cursor"]:
        """For each later one of these subcommands, a cursor at what follows its name. This cursor does not move."""
        other = Cursor(self.command, self.tokens[:-1], self.position)
        while not other.done:
            if other.next().word == "/" and other.keyword(*subcommands):
                other.take("=")
                yield other

    def part_before(self, end: int) -> "Cursor":
        """A cursor that ends at this position, from which this one goes on."""
        start, self.position = self.position, end
        return Cursor(self.command, self.tokens[:end], start)

    def pass_rest(self) -> None:
        self.position = len(self.tokens) - 1

    def until_break(self, read: Callable[["Cursor"], T]) -> list[T]:
        """One or more items, with or without commas, to the end of the subcommand."""
        found: list[T] = []
        while not found or not self.at_break:
            found.append(read(self))
            self.take(",")
        return found

    def bracketed(self, read: Callable[["Cursor"], T]) -> T:
        self.need("(")
        found = read(self)
        self.need(")")
        return found

    def each_bracketed(self, read: Callable[["Cursor"], T]) -> list[T]:
        """The items of a list in brackets, if one is next."""
        found = []
        if self.take("("):
            while not self.take(")"):
                found.append(read(self))
                self.take(",")
        return found

    def name(self, what: str = "a variable name") -> Token:
        if not self.at_name:
            raise self.expected(what)
        return self.next()

    def number(self, what: str = "a number") -> float:
        sign = -1.0 if self.take("-", "+") == "-" else 1.0
        if self.peek().kind != "number" or math.isinf(float(self.peek().typed)):
            raise self.expected(what)
        return sign * float(self.next().typed)

    def integer(self, least: int, most: int) -> int:
        what, token = f"a whole number from {least:,} to {most:,}", self.peek()
        value = self.number(what)
        if not (value.is_integer() and least <= value <= most):
            raise self.expected(what, token)
        return int(value)

    def text(self, what: str = "text in quotes") -> str:
        """Quoted text, which a plus sign may continue."""
        if self.peek().kind != "text":
            raise self.expected(what)
        pieces = [self.next().unquoted]
        while self.at("+") and self.peek(1).kind == "text":
            self.next()
            pieces.append(self.next().unquoted)
        return "".join(pieces)

    def value(self, kind: Literal["number", "text"]) -> float | str:
        """A value of a variable of this kind. Trailing spaces never count in SPSS's strings."""
        if kind == "text":
            return self.text("a value in quotes, as the variable is a string").rstrip(" ")
        return self.number("a number, as the variable is numeric")

    def number_in_brackets(self, default: float) -> float:
        return self.bracketed(Cursor.number) if self.at("(") else default

    def level(self, value: float | None = None) -> float:
        """A confidence level as a proportion: the next number, or one that was just read. People also type .95."""
        value = self.number() if value is None else value
        level = value if value < 1 else value / 100
        if not 0 < level < 1:
            token = next(token for token in reversed(self.tokens[: self.position]) if token.kind == "number")
            raise self.expected("a confidence level between 0 and 100, such as 95", token)
        return level

    def finish(self) -> None:
        while self.take("/"):
            pass
        if not self.done:
            raise self.expected("the full stop that ends the command")

    def error(self, problem: Words) -> LocatedError:
        """A fault of the command as a whole."""
        return error_at(self.tokens[0], problem)

    def expected(self, what: str, token: Token | None = None) -> LocatedError:
        token = token or self.peek()
        if token.kind == "end":
            found = "the end of the command"
        elif token.typed in ("'", '"'):
            found = f"a quote ({token.typed}) that is not closed on its line"
        elif token.typed in "‘’“”":
            found = f"a curly quote ({token.typed}). Type a straight one"
        else:
            found = token.typed[:80] if token.kind == "text" else f"'{token.typed[:80]}'"
        return error_at(token, f"{self.command} expected {what}, but found {found}.")


@contextmanager
def located(cursor: Cursor) -> Iterator[None]:
    """Give the command's line to an error that has none."""
    try:
        yield
    except InputError as error:
        if isinstance(error, LocatedError) or isinstance(error.message, Lost):
            raise
        raise LocatedError(f"line {cursor.line}, {cursor.command}: " + error.message) from None
