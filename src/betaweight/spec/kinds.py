"""The kinds of option, and how what a user gives for each becomes its stored value."""

import math
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate
from numbers import Real
from typing import Any, Literal

from betaweight.errors import InputError, match_name
from betaweight.wording.messages import named

Kind = Literal["text", "number", "integer", "flag", "list", "integers", "pairs", "number pairs"]
_THOUSANDS = re.compile(r"(?<![\d.,])[1-9]\d{0,2},\d{3}(?!\d)")


@dataclass(frozen=True)
class Option:
    """What a front end needs in order to offer a field of `Spec`."""

    group: str
    kind: Kind
    metavar: str
    help: str
    choices: tuple[str, ...] = ()
    words: tuple[str, ...] = ()  # that may stand in place of a pair's number


def declared(
    group: str,
    kind: Kind,
    metavar: str,
    help: str,
    default: Any = None,
    choices: tuple[str, ...] = (),
    words: tuple[str, ...] = (),
) -> Any:
    empty = {"flag": False, "list": (), "integers": (), "pairs": (), "number pairs": ()}.get(kind)
    option = Option(group, kind, metavar, help, choices, words)
    return field(default=empty if default is None else default, metadata={"option": option})


def _text(value: Any) -> str:
    if isinstance(value, str | os.PathLike):
        return str(os.fspath(value))
    if isinstance(value, Real):
        return str(value).removesuffix(".0")
    raise ValueError


def as_number(value: Any) -> float:
    """A comma is a decimal mark, unless it could be grouping thousands."""
    number = float(value.replace(",", ".") if isinstance(value, str) else value)
    if isinstance(value, bool) or not math.isfinite(number) or _THOUSANDS.search(str(value)):
        raise ValueError
    return number


def _number_or(words: Sequence[str], value: Any) -> float | str:
    return value.lower() if isinstance(value, str) and value.lower() in words else as_number(value)


def _integer(value: Any) -> int:
    if isinstance(value, bool) or int(value) != float(value):
        raise ValueError
    return int(value)


def _flag(value: Any) -> bool:
    if value not in (True, False):
        raise ValueError
    return bool(value)


def _items(value: Any) -> Iterable[Any]:
    return (value,) if isinstance(value, str) or not isinstance(value, Iterable) else value


def _pairs(value: Any, convert: Callable[[Any], Any]) -> tuple[tuple[str, Any], ...]:
    entries = value.items() if isinstance(value, Mapping) else _items(value)
    split = (_name_and_value(entry, convert is not _text) if isinstance(entry, str) else entry for entry in entries)
    return tuple((_text(name), convert(each)) for name, values in split for each in _items(values))


def _name_and_value(entry: str, number: bool) -> list[str]:
    """Split at the first = outside brackets, as in `Race (choice=Asian)=1`, or before a number at the last."""
    if quoted := re.fullmatch(r"\s*`((?:[^`]|``)+)`\s*=(.*)", entry, re.DOTALL):
        return [quoted[1].replace("``", "`"), quoted[2].strip()]
    depths = accumulate((mark in "([") - (mark in ")]") for mark in entry)
    outside = (at for at, (mark, depth) in enumerate(zip(entry, depths, strict=True)) if mark == "=" and depth <= 0)
    at = entry.rindex("=") if number else next(outside, entry.index("="))
    return [entry[:at].strip(), entry[at + 1 :].strip()]


def split_anew(name: str, value: str, columns: Sequence[str]) -> tuple[str, str]:
    """The pair with more of it in the name, if only that names a column."""
    typed, pieces = _pieces(name), value.split("=")
    whole = typed + _pieces(value)[:-1]
    fitting = [(len(own), column) for column in columns if (own := _pieces(column)) == whole[: len(own)]]
    size, column = min((each for each in fitting if each[0] >= len(typed)), default=(len(typed), name))
    return (name, value) if size == len(typed) else (column, "=".join(pieces[size - len(typed) :]).strip())


def _pieces(name: str) -> list[str]:
    """Splitting has dropped the spaces round an =, and case does not matter in a name."""
    return [piece.strip() for piece in name.casefold().split("=")]


_KINDS: dict[str, tuple[Callable[[Any], Any], str]] = {
    "text": (_text, "one piece of text"),
    "number": (as_number, "a number"),
    "integer": (_integer, "a whole number"),
    "flag": (_flag, "True or False"),
    "list": (lambda value: tuple(map(_text, _items(value))), "text, or a list of it"),
    "integers": (lambda value: tuple(map(_integer, _items(value))), "whole numbers"),
    "pairs": (lambda value: _pairs(value, _text), "NAME=VALUE"),
    "number pairs": (lambda value: _pairs(value, as_number), "NAME=NUMBER"),
}


def normalized(name: str, option: Option, value: Any) -> Any:
    convert, expected = _KINDS[option.kind]
    try:
        clean: Any = _pairs(value, partial(_number_or, option.words)) if option.words else convert(value)
    except (ValueError, TypeError, OverflowError):
        shown = value[0] if isinstance(value, list) and len(value) == 1 else value
        hint = (
            " Leave out any thousands separator, and write decimals with a point."
            if _THOUSANDS.search(str(shown))
            else ""
        )
        raise InputError(named(name) + f" takes {expected}, but got {shown!r:.80}.{hint}", name) from None
    return match_name(clean, option.choices, "choice of " + named(name), name) if option.choices else clean
