"""Syntax text into commands, by the rules of SPSS's syntax window."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from betaweight.frozen import frozen
from betaweight.spss import command_names
from betaweight.spss.tokens import QUOTED, Cursor, Line, Token, tokenize, unclosed

_COMMENT_OR_TEXT = re.compile(rf"{QUOTED}|(/\*.*?(?:\*/|$))")
_COMMENT_COMMAND = re.compile(r"\s*(\*|COMM(ENT?|E)?\b)", re.IGNORECASE)
# Titles and documents are free text, in which a quote or a command's name means nothing.
_FREE_TEXT = ("TITLE", "SUBTITLE", "DOCUMENT", "FILE LABEL")
# Lines that cannot be the rest of another command, so that they start a new one where a full stop was forgotten.
_UNMISTAKABLE = re.compile(
    r"""\s*(COMPUTE\s+\S+?\s*= | IF\s*\( | RECODE\s+\w[^(/]*\( | EXE(CUTE)?\s*\.\s*$ | EXECUTE\s*$ | TEMPORARY\s*\.?\s*$
    | REGRESSION\s*($|/|VAR|DEP) | (SELECT|DO|END|ELSE)\s+IF\b | ELSE\s*\.?\s*$ | (DO|END)\s+REPEAT\b | USE\s+ALL\b
    | (FILTER|WEIGHT)\s+OFF\b | FILTER\s+BY\b | SPLIT\s+FILE\b | SORT\s+CASES\b | MISSING\s+VALUES\b | GET\s+FILE\b
    | (VARIABLE|VALUE)\s+LABELS\b | (RENAME|DELETE)\s+VARIABLES\b | DATASET\s+(NAME|ACTIVATE|CLOSE|COPY)\b
    | BEGIN\s+(DATA|GPL|PROGRAM)\b | HOST\s+COMMAND\b)""",
    re.IGNORECASE | re.VERBOSE,
)
# Commands whose following lines are not syntax, and the line that ends them.
_BLOCKS = {
    "BEGIN DATA": ("END DATA", re.compile(r"^\s*END\s+DATA?\s*\.?\s*(/\*.*)?$", re.IGNORECASE)),
    "BEGIN GPL": ("END GPL", re.compile(r"^\s*END\s+GPL\b", re.IGNORECASE)),
    "BEGIN PROGRAM": ("END PROGRAM", re.compile(r"^\s*END\s+PROG", re.IGNORECASE)),
    "MATRIX": ("END MATRIX", re.compile(r"^\s*END\s+MAT", re.IGNORECASE)),
    "DEFINE": ("!ENDDEFINE", re.compile(r"!ENDDEF", re.IGNORECASE)),
}
BLOCK_ENDS = {name: closing for name, (closing, _) in _BLOCKS.items()}
# Prose such as "Matrix of correlations" or "Define the groups".
_NO_BLOCK = re.compile(r"\s*(MAT\w*\s+\w|DEF\w*(\s+\w+){2})", re.IGNORECASE)
_LIKELY = re.compile(r"\s*(WEIGHT\s+BY\s+\S+\s*$|(\S+\s+){1,2}(/|\w+\s*=))", re.IGNORECASE)


@frozen
class Command:
    name: str | None  # in full; None if SPSS has no such command
    tokens: Sequence[Token]
    name_length: int  # in tokens
    block: Sequence[Line] | None = None  # inline data, or the lines of another language

    @property
    def line(self) -> int:
        return self.tokens[0].line.number

    def cursor(self) -> Cursor:
        return Cursor(self.name or self.tokens[0].word, self.tokens, self.name_length, self.block)


class Splitter:
    """Iterate over it for the commands. `swallowed` then holds the commands that an unfinished comment ran over."""

    def __init__(self, lines: Sequence[Line]) -> None:
        self._lines = list(lines)
        self._at = 0
        self.swallowed: list[Line] = []

    def __iter__(self) -> Iterator[Command]:
        while self._at < len(self._lines):
            # Joined files have a byte-order mark in the middle. Batch syntax indents with a sign in the first column.
            number, text = self._lines[self._at]
            text = re.sub(r"^[-+.\x1a]", " ", text.lstrip("\ufeff"))
            self._lines[self._at] = Line(number, text)
            code = without_comments(text)
            if not code.strip().strip("."):
                self._skip_blank()
            elif _COMMENT_COMMAND.match(code):
                self._skip_comment()
            else:
                yield self._command(Line(number, code))

    def _skip_blank(self) -> None:
        """Pass a line with no command, and the rest of a /* comment that goes on in prose until its */."""
        text = self._lines[self._at].text
        self._at += 1
        if text.rfind("/*") <= text.rfind("*/"):
            return
        for at in range(self._at, len(self._lines)):
            text = self._lines[at].text
            if "/*" in text or _UNMISTAKABLE.match(text) or (_name_of(self._lines[at]) and text.rstrip()[-1] == "."):
                return
            if text.rstrip().rstrip(".").endswith("*/"):
                self._at = at + 1
                return

    def _skip_comment(self) -> None:
        first = self._at
        while self._at < len(self._lines):
            line = self._lines[self._at]
            self._at += 1
            if self._at > first + 1 and begins_command(line):
                self.swallowed.append(line)
            if not line.text.strip() or line.text.rstrip().endswith("."):
                return

    def _command(self, first: Line) -> Command:
        name = _name_of(first)
        if name in _BLOCKS and not _NO_BLOCK.match(first.text):
            return self._block(name, first)
        tokens = list(tokenize(self._command_lines(name)))
        name, length = command_names.identify(*(token.word for token in tokens[:3])) or (None, 1)
        return Command(None if name in _BLOCKS else name, tokens, length)

    def _command_lines(self, name: str | None) -> Iterator[Line]:
        while True:
            number, text = self._lines[self._at]
            code = (text if name in _FREE_TEXT else without_comments(text)).rstrip()
            self._at += 1
            if code.endswith("."):
                yield Line(number, code.rstrip("."))
                return
            yield Line(number, code)
            if not self._goes_on(code, stopped=text.rstrip().endswith(".")):
                return
            if name is None and code.lstrip()[:1] != "!" and begins_command(self._lines[self._at]):  # after prose
                return

    def _goes_on(self, code: str, stopped: bool) -> bool:
        """Move to the next line of an unfinished command, if it has one.

        A blank line ends a command, as does a full stop inside a closing comment, unless a subcommand comes next.
        """
        for at in range(self._at, len(self._lines)):
            text = self._lines[at].text
            following = without_comments(text).strip()
            if not following:
                stopped = stopped or not text.strip() or text.rstrip().endswith(".")
                continue
            starts_anew = _UNMISTAKABLE.match(following) and not re.search(r"(/|^\s*LOGISTIC)$", code, re.IGNORECASE)
            if following[0] != "/" and (stopped or starts_anew):
                return False
            self._at = at
            return True
        return False

    def _block(self, name: str, first: Line) -> Command:
        tokens = list(tokenize([Line(first.number, first.text.rstrip().rstrip("."))]))
        closing, pattern = _BLOCKS[name]
        for at in range(self._at, len(self._lines)):
            if end := pattern.search(self._lines[at].text):
                block = self._lines[self._at + 1 : at]
                if name == "DEFINE":  # its body may share the first and the last line
                    block = [*self._lines[self._at : at], Line(self._lines[at].number, end.string[: end.start()])]
                self._at = at + 1
                return Command(name, tokens, len(name.split()), block)
        if name == "BEGIN PROGRAM":  # refused in any case, which says more than its missing end
            self._at = len(self._lines)
            return Command(name, tokens, 2)
        raise unclosed(tokens[0], name, closing)


def without_comments(text: str) -> str:
    """Comments become spaces, so that the columns in messages stay true."""
    if "/*" not in text:
        return text
    return _COMMENT_OR_TEXT.sub(lambda match: " " * len(match[0]) if match[1] else match[0], text)


def begins_command(line: Line) -> str | None:
    """The command that the line begins, unless it reads like a sentence."""
    text = line.text.rstrip().rstrip(".")
    return _name_of(line) if _UNMISTAKABLE.match(line.text) or _LIKELY.match(text) else None


def _name_of(line: Line) -> str | None:
    words = [token.word.rstrip(".") for token in islice(tokenize([line]), 3)]
    if words[:1] == ["BEGIN"] and words[1:2] and words[1].startswith("PROGRAM"):
        return "BEGIN PROGRAM"
    found = command_names.identify(*words) if words else None
    return found[0] if found else None
