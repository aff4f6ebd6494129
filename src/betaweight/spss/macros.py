"""Macros: what DEFINE says, and the commands that a call stands for.

A call is written out in two steps. The body's arguments, functions, !IF, !DO and !LET are worked out first, and the
result is then searched for further calls.
"""

import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import groupby

from betaweight import limits
from betaweight.caching import cached_property
from betaweight.errors import InputError
from betaweight.frozen import frozen
from betaweight.spss.command_splitter import BLOCK_ENDS, Command, Splitter, without_comments
from betaweight.spss.tokens import Cursor, Line, Token, error_at, tokenize
from betaweight.spss.workspace import fold, shown

_STOP = "stop"  # the kind of the token that ends a command
Words = list[Token]


@frozen
class _Argument:
    name: str  # as the body spells it: !1 or !name
    read: Callable[[Cursor], Words]
    default: Words


class _Macro:
    """It is read when first called, since files carry long macros that they never use."""

    def __init__(self, lines: Sequence[Line]) -> None:
        self._lines = lines

    @cached_property
    def parts(self) -> tuple[list[_Argument], Words]:
        tokens = tokenize(Line(number, without_comments(text)) for number, text in self._lines)
        cursor = Cursor("DEFINE", list(tokens), 2)
        cursor.need("(")
        arguments: list[_Argument] = []
        while not cursor.take(")"):
            if not cursor.take("/"):
                arguments.append(_argument(cursor, len(arguments) + 1))
        last = cursor.tokens[cursor.position - 1]
        rest = Line(last.line.number, " " * (last.column + 1) + last.line.text[last.column + 1 :])
        return arguments, _body([rest, *(line for line in self._lines if line.number > rest.number)])


def _argument(cursor: Cursor, place: int) -> _Argument:
    name = f"!{place}" if cursor.keyword("!POSITIONAL") else "!" + fold(cursor.name("an argument's name, or ')'").typed)
    cursor.take("=")
    default: Words = []
    read: Callable[[Cursor], Words] = partial(_marked, [])
    while not cursor.at("/", ")"):
        kind = cursor.need_keyword("!TOKENS", "!CHAREND", "!ENCLOSE", "!CMDEND", "!DEFAULT", "!NOEXPAND")
        if kind == "!DEFAULT":
            default = _in_brackets(cursor)
        elif kind == "!TOKENS":
            read = partial(_counted, cursor.bracketed(lambda cursor: cursor.integer(1, 10**6)))
        elif kind in ("!CHAREND", "!ENCLOSE"):
            marks = [mark.strip().upper() for mark in cursor.each_bracketed(Cursor.text)]
            if len(marks) != (2 if kind == "!ENCLOSE" else 1):
                raise cursor.expected(f"the marks of {kind} in quotes and brackets")
            read = partial(_marked, marks)
    return _Argument(name, read, default)


def _at_stop(cursor: Cursor) -> bool:
    return cursor.peek().kind in (_STOP, "end")


def _counted(count: int, cursor: Cursor) -> Words:
    found = []
    for _ in range(count):
        if _at_stop(cursor):
            raise cursor.expected("more words for its argument")
        found += [cursor.next()] if cursor.at("-") and cursor.at_value else []
        found.append(cursor.next())
    return found


def _marked(marks: Sequence[str], cursor: Cursor) -> Words:
    """Up to the last of the marks, or to the end of the command. Of two marks, the first opens the argument."""
    if len(marks) == 2:
        cursor.need(marks[0])
    found = []
    while not (_at_stop(cursor) or cursor.take(*marks[-1:])):
        found.append(cursor.next())
    return found


def _in_brackets(cursor: Cursor) -> Words:
    cursor.need("(")
    return _up_to(cursor, "(", ")")[0]


def _up_to(cursor: Cursor, opening: str, closing: str, middle: str = "") -> list[Words]:
    """The words before `closing`, in two parts if `middle` divides them. Inner pairs are passed over."""
    parts: list[Words] = [[]]
    depth = 0
    while depth or not cursor.take(closing):
        if cursor.done:
            raise cursor.expected(closing)
        token = cursor.next()
        depth += (token.word == opening) - (token.word == closing)
        if token.word == middle and not depth:
            parts.append([])
        else:
            parts[-1].append(token)
    return parts


def _body(lines: Sequence[Line]) -> Words:
    """The words without comments, and a stop after each command. A body may also be only part of a command."""
    words: Words = []
    for command in Splitter(lines):
        words += [*command.tokens, command.tokens[-1].followed_by(_STOP, ".")]
        if command.name and command.block is not None:
            inside = (Line(number, without_comments(text).rstrip().rstrip(".")) for number, text in command.block)
            words += [*tokenize(inside), words[-1], *_words(BLOCK_ENDS[command.name], words[-1].line), words[-1]]
    code = "".join(without_comments(line.text) for line in lines).rstrip()
    return words if code.endswith(".") else words[:-1]


def _words(text: str, line: Line | None = None) -> Words:
    return list(tokenize([Line(line.number if line else 0, text)]))


def _text(words: Words) -> str:
    """Words that touched still touch, as in -1 or a path."""
    pieces = []
    for before, word in zip([None, *words], words, strict=False):
        touches = before is None or (before.line == word.line and before.column + len(before.typed) == word.column)
        pieces.append(word.typed if touches else f" {word.typed}")
    return "".join(pieces)


def _unquoted(text: str) -> str:
    words = _words(text)
    return words[0].unquoted if len(words) == 1 and words[0].kind == "text" else text


def _quoted(text: str) -> str:
    return text if _unquoted(text) != text else "'" + text.replace("'", "''") + "'"


def _part(text: str, start: str, length: str | None = None) -> str:
    return text[max(int(start), 1) - 1 :][: None if length is None else max(int(length), 0)]


_FUNCTIONS: Mapping[str, Callable[..., str]] = {
    "!QUOTE": _quoted,
    "!UNQUOTE": _unquoted,
    "!HEAD": lambda text: _text(_words(_unquoted(text))[:1]),
    "!TAIL": lambda text: _text(_words(_unquoted(text))[1:]),
    "!LENGTH": lambda text: str(len(text)),
    "!UPCASE": lambda text: _unquoted(text).upper(),
    "!BLANKS": lambda count: " " * min(int(count), limits.SYNTAX_MACRO_WORDS),
    "!CONCAT": lambda *texts: "".join(map(_unquoted, texts)),
    "!INDEX": lambda text, wanted: str(text.find(wanted) + 1),
    "!SUBSTR": _part,
}
_RELATIONS = {
    "=": operator.eq, "!EQ": operator.eq, "~=": operator.ne, "<>": operator.ne, "!NE": operator.ne,
    "<": operator.lt, "!LT": operator.lt, ">": operator.gt, "!GT": operator.gt,
    "<=": operator.le, "!LE": operator.le, ">=": operator.ge, "!GE": operator.ge,
}  # fmt: skip


class Macros:
    def __init__(self) -> None:
        self._defined: dict[str, _Macro] = {}
        self._depth = self._work = 0

    def define(self, command: Command) -> None:
        name = command.cursor().name("the macro's name")
        if name.word != "PROCESS":  # a well-known macro, which is treated as a command
            self._defined[fold(name.typed)] = _Macro(command.block or ())

    def define_as(self, name: str, text: str, line: int) -> None:
        self._defined[fold(name)] = _Macro([Line(line, f"DEFINE !_ () {text}")])

    def written_out(self, command: Command) -> list[Command]:
        """The commands that this one stands for. All get its line, which tells one call from another."""
        if not self._defined or not any(fold(token.typed) in self._defined for token in command.tokens):
            return [command]
        parts = groupby(self._with_calls(list(command.tokens)), lambda word: word.kind == _STOP)
        lines = [Line(command.line, f" {_text(list(words))} .") for is_stop, words in parts if not is_stop]
        return [replace(each, block=each.block or command.block) for each in Splitter(lines)]

    def spend(self, work: int) -> None:
        self._work += work
        if self._work > limits.SYNTAX_MACRO_WORDS:
            raise InputError(f"The macros make more than {limits.SYNTAX_MACRO_WORDS:,} words, which is the limit.")

    @contextmanager
    def deeper(self, token: Token) -> Iterator[None]:
        if self._depth >= limits.NESTING:
            raise error_at(token, f"Macros are nested more than {limits.NESTING} deep here, which is the limit.")
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1

    def evaluated(self, text: str, line: Line) -> str:
        return _text(self._with_calls(_words(text, line)))

    def _with_calls(self, words: Words) -> Words:
        if not words:
            return []
        cursor, found, expands = Cursor("The macro", words), [], True
        while not cursor.done:
            token = cursor.next()
            if token.word in ("!OFFEXPAND", "!ONEXPAND"):
                expands = token.word == "!ONEXPAND"
            elif expands and (macro := self._defined.get(fold(token.typed))):
                arguments, body = macro.parts
                with self.deeper(token):
                    found += self._with_calls(_Call(self, token.typed, _values(arguments, cursor)).filled(body))
            else:
                found.append(token)
        return found


def _values(arguments: Sequence[_Argument], cursor: Cursor) -> dict[str, str]:
    """The arguments that go by position, and then those that are named, in any order."""
    values = {argument.name: argument.default for argument in arguments}
    placed = [argument for argument in arguments if argument.name[1:].isdigit()]
    named = {argument.name: argument for argument in arguments if argument not in placed}
    for argument in placed:
        if not _at_stop(cursor):
            values[argument.name] = argument.read(cursor)
    while cursor.peek(1).word == "=" and (keyword := named.pop("!" + fold(cursor.peek().typed), None)):
        cursor.position += 2
        values[keyword.name] = keyword.read(cursor)
    texts = {name: _text(words) for name, words in values.items()}
    return texts | {"!*": " ".join(texts[argument.name] for argument in placed)}


class _Call:
    """One call of a macro, with the text of its arguments and of the variables that !LET and !DO set."""

    def __init__(self, macros: Macros, name: str, values: dict[str, str]) -> None:
        self._macros, self._name, self._values = macros, name, values

    def filled(self, body: Words) -> Words:
        self._macros.spend(len(body) + 1)
        if not body:
            return []
        cursor, found = Cursor(f"The macro {self._name}", body), []
        with self._macros.deeper(body[0]):
            while not cursor.done:
                token = cursor.peek()
                if not token.typed.startswith("!"):
                    found.append(cursor.next())
                elif cursor.take("!IF"):
                    found += self._if(cursor)
                elif cursor.take("!DO"):
                    found += self._do(cursor)
                elif cursor.take("!LET"):
                    name = fold(cursor.name("a macro variable, such as !n").typed)
                    cursor.need("=")
                    self._values[name] = _unquoted(self._operand(cursor))
                elif cursor.take("!BREAK"):
                    self._values["!break"] = ""
                else:
                    found += _words(self._operand(cursor), token.line)
                if "!break" in self._values:
                    break
        return found

    def _if(self, cursor: Cursor) -> Words:
        holds = self._either(cursor) != "0"
        while cursor.peek().kind == _STOP:
            cursor.next()
        cursor.need("!THEN")
        parts = [*_up_to(cursor, "!IF", "!IFEND", "!ELSE"), []]
        return self.filled(parts[0 if holds else 1])

    def _do(self, cursor: Cursor) -> Words:
        name = fold(cursor.name("a macro variable, such as !i").typed)
        if cursor.need("=", "!IN") == "!IN":
            values = [word.typed for word in _words(_unquoted(self._listed(cursor)), cursor.peek().line)]
        else:
            first = self._number(cursor)
            cursor.need("!TO")
            last, token = self._number(cursor), cursor.peek(1)
            if not (step := self._number(cursor) if cursor.take("!BY") else 1.0):
                raise cursor.expected("a step other than 0", token)
            rounds = int(max(min((last - first) / step + 1 + 1e-9, limits.SYNTAX_MACRO_WORDS + 1), 0))
            self._macros.spend(rounds)
            values = [shown(first + step * at) for at in range(rounds)]
        body, found = _up_to(cursor, "!DO", "!DOEND")[0], []
        for value in values:
            self._values[name] = value
            found += self.filled(body)
            if self._values.pop("!break", None) is not None:
                break
        return found

    def _listed(self, cursor: Cursor) -> str:
        return _text(self.filled(_in_brackets(cursor))) if cursor.at("(") else self._operand(cursor)

    def _number(self, cursor: Cursor) -> float:
        token, text = cursor.peek(), _unquoted(self._operand(cursor))
        words = _words(text, token.line)
        if not (words and (number := Cursor(cursor.command, words)).at_value):
            raise cursor.expected("a number", token)
        return number.number()

    def _either(self, cursor: Cursor) -> str:
        """A condition. All values are text, and as in SPSS only 0 is false."""
        choices = [[self._relation(cursor)]]  # any may hold, each by all of its parts
        while link := cursor.take("!OR", "|", "!AND", "&"):
            choices += [[]] if link in ("!OR", "|") else []
            choices[-1].append(self._relation(cursor))
        return choices[0][0] if sum(map(len, choices)) == 1 else str(int(any("0" not in each for each in choices)))

    def _relation(self, cursor: Cursor) -> str:
        negations = 0
        while cursor.take("!NOT", "~"):
            negations += 1
        value = _unquoted(self._operand(cursor))
        if relation := cursor.take(*_RELATIONS):
            value = str(int(_RELATIONS[relation](value, _unquoted(self._operand(cursor)))))
        return str(int(value == "0")) if negations % 2 else value

    def _operand(self, cursor: Cursor) -> str:
        if _at_stop(cursor):
            raise cursor.expected("a value")
        token = cursor.peek()
        with self._macros.deeper(token):
            if cursor.at("("):
                return cursor.bracketed(self._either)
            is_call = fold(token.typed) not in self._values and cursor.peek(1).word == "("
            if is_call and cursor.keyword_ahead([*_FUNCTIONS, "!EVAL"]):
                text = self._function(cursor)
            else:
                is_pair = (token.word, cursor.peek(1).word) == ("!", "*") or (token.word == "-" and cursor.at_value)
                typed = cursor.next().typed + (cursor.next().typed if is_pair else "")
                text = "" if token.word == "!NULL" else self._values.get(fold(typed), typed)
        self._macros.spend(len(text) // 4)  # or text could double on each round of a short loop
        return text

    def _function(self, cursor: Cursor) -> str:
        token, name = cursor.peek(), cursor.need_keyword(*_FUNCTIONS, "!EVAL")
        cursor.need("(")
        values = [""]
        while not cursor.take(")"):
            if cursor.take(","):
                values.append("")
            else:
                values[-1] += self._operand(cursor)
        if name == "!EVAL":
            return self._macros.evaluated(" ".join(values), token.line)
        try:
            return _FUNCTIONS[name](*values)
        except (TypeError, ValueError):
            raise error_at(token, f"{name} cannot take the values ({', '.join(values):.60}). Check them.") from None
