"""Expressions as trees, and their translation to Polars. Formulas, filters and SPSS syntax all come through here."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import field

import polars as pl

from betaweight.expressions.functions.signature import Function
from betaweight.frozen import frozen


@frozen
class Name:
    name: str


@frozen
class Constant:
    value: float | str
    typed: str = field(default="", compare=False)  # a number's digits: as codes, 1.10 is not 1.1


@frozen
class Call:
    """A function, or an operator under its symbol."""

    function: str
    arguments: tuple["Node", ...]


Node = Name | Constant | Call


def names_in(node: Node) -> Iterator[str]:
    if isinstance(node, Name):
        yield node.name
    elif isinstance(node, Call):
        for argument in node.arguments:
            yield from names_in(argument)


def names_matched_only(node: Node) -> set[str]:
    """The names that are matched with constants, as categories are, and never used as amounts."""
    uses = set(_uses(node))
    return {name for name, matched in uses if matched and (name, False) not in uses}


def _uses(node: Node) -> Iterator[tuple[str, bool]]:
    """Each name, and whether it is matched there. To ask whether it is missing is no use of its value."""
    if isinstance(node, Name):
        yield node.name, False
    elif isinstance(node, Call):
        is_match = node.function in ("==", "!=") and len(list(names_in(node))) == 1
        for argument in node.arguments:
            if isinstance(argument, Name) and is_match:
                yield argument.name, True
            elif not (isinstance(argument, Name) and node.function == "missing()"):
                yield from _uses(argument)


def to_polars(node: Node, column: Callable[[str], pl.Expr], functions: Mapping[str, Function]) -> pl.Expr:
    """Translate a tree that has been checked. `column` gives the expression for a name."""
    if isinstance(node, Name):
        return column(node.name)
    if isinstance(node, Constant):
        return pl.lit(node.value)
    return functions[node.function].build(*(to_polars(argument, column, functions) for argument in node.arguments))
