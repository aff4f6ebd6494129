"""Pieces of formula as text. A term is what stands between two plus signs, and its parts stand between colons."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import combinations

from betaweight.errors import InputError
from betaweight.expressions.grammar import parse, spell
from betaweight.expressions.tree import Call, Name, Node, names_in

KNOTS = "4"  # of a spline that does not say
_TOKEN = re.compile(r"""`[^`]*`|"[^"]*"|'[^']*'|“[^”]*”|‘[^’]*’|.""", re.DOTALL)
_CODINGS = ("spline()", "factor()", "^")
_MOST_CROSSED = 4
_remembered = lru_cache(maxsize=1 << 12)  # each click asks about each term many times


@_remembered
def split(text: str, separator: str) -> tuple[str, ...]:
    """The pieces between the separators that stand outside all brackets and quotes."""
    pieces: list[list[str]] = [[]]
    depth = 0
    for token in _TOKEN.findall(text):
        depth += (token in ("(", "[")) - (token in (")", "]"))
        if token == separator and depth == 0:
            pieces.append([])
        else:
            pieces[-1].append(token)
    return tuple(filter(None, ("".join(piece).strip() for piece in pieces)))


@_remembered
def tree_of(term: str) -> Node | None:
    try:
        return parse(term, "formula")
    except InputError:
        return None


def variable_of(term: str) -> str | None:
    """The column, if the term is one and no more."""
    tree = tree_of(term)
    return tree.name if isinstance(tree, Name) else None


def variables_in(term: str) -> set[str]:
    tree = tree_of(term)
    return set(names_in(tree)) if tree else set()


def subject(part: str) -> str | None:
    """What an option calls this part of a product: x for x, x^2 or spline(x), but log(x) for itself."""
    tree = tree_of(part)
    while isinstance(tree, Call) and tree.function in _CODINGS and tree.arguments:
        tree = tree.arguments[0]
    if isinstance(tree, Name):
        return tree.name
    return spell(tree) if isinstance(tree, Call) and tree.function.endswith("()") else None


@_remembered
def subjects(term: str) -> frozenset[str]:
    return frozenset(filter(None, map(subject, split(term, ":"))))


def identity(term: str) -> frozenset[str]:
    """a:b and b:a are one term."""
    return frozenset(split(term, ":"))


def joined(terms: Iterable[str], more: Iterable[str] = ()) -> list[str]:
    found: dict[frozenset[str], str] = {}
    for term in (*terms, *more):
        found.setdefault(identity(term), term)
    return list(found.values())


def products(parts: Iterable[str]) -> list[str]:
    """All that can be formed, the lowest orders first."""
    given = list(parts)
    return [":".join(each) for size in range(len(given)) for each in combinations(given, size + 1)]


def single_terms(terms: Iterable[str]) -> list[str]:
    """With a*b as a, b and a:b, so that each can be taken out."""
    return list(dict.fromkeys(each for term in terms for each in _crossed(term)))


def _crossed(term: str) -> list[str]:
    parts = split(term, "*")
    return products(parts) if 1 < len(parts) <= _MOST_CROSSED and all(map(subject, parts)) else [term]


def spline_of(term: str) -> tuple[str, str] | None:
    """What it bends and its knots, if the term is a spline."""
    if not term.startswith("spline(") or len(split(term, ":")) > 1 or not subject(term):
        return None
    inner, knots, *_ = (*split(term.removeprefix("spline(")[:-1], ","), KNOTS)
    return inner, knots


def as_written(term: str) -> str:
    """As a paper would write it: a × b, x²."""
    parts = ((part.removesuffix("^2"), "²" if part.endswith("^2") else "") for part in split(term, ":"))
    return " × ".join((variable_of(base) or base) + power for base, power in parts)
