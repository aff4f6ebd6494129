"""RANK: ranks, and the groups and scores that are made from them."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import count
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy import special

from betaweight.core.arrays import Array
from betaweight.data.source import Variable
from betaweight.errors import InputError
from betaweight.spss import lists
from betaweight.spss.commands.cases import sort_keys
from betaweight.spss.reading import Asked, Reader, one_of, read_subcommands, whole
from betaweight.spss.session import Session
from betaweight.spss.tokens import Cursor
from betaweight.spss.workspace import Column, Workspace, finite

_FUNCTIONS = ("RANK", "NORMAL", "PERCENT", "RFRACTION", "PROPORTION", "N", "NTILES", "SAVAGE")
_OFFSETS = {"BLOM": 3 / 8, "RANKIT": 1 / 2, "TUKEY": 1 / 3, "VW": 0.0}  # the a of (r - a) / (n + 1 - 2a)


class _Function(NamedTuple):
    name: str
    groups: int  # of NTILES
    into: list[str]


class _Ties(NamedTuple):
    """For each case, the weight of the cases below it, of its ties and of its group, and its value's place."""

    below: Array
    tied: Array
    total: Array
    place: Array


def rank(cursor: Cursor, session: Session) -> None:
    workspace = session.workspace
    readers: dict[str, Reader] = {
        "VARIABLES": lambda cursor: (sort_keys(cursor, workspace), lists.after("BY", cursor, workspace)),
        "TIES": one_of("MEAN", "LOW", "HIGH", "CONDENSE"),
        "FRACTION": one_of(*_OFFSETS),
        "PRINT": lambda cursor: cursor.take("YES", "NO"),
        "MISSING": one_of("EXCLUDE", "INCLUDE"),
        **{name: partial(_function, name) for name in _FUNCTIONS},
    }
    asked = read_subcommands(cursor, readers, workspace)
    if "VARIABLES" not in asked:
        raise cursor.expected("variables to rank")
    keys, by = asked["VARIABLES"]
    functions = [each for name in asked if name in _FUNCTIONS for each in asked[name]] or [_Function("RANK", 0, [])]
    if any(len(each.into) > len(keys) for each in functions):
        raise cursor.error("INTO names more variables than are ranked. Give one name for each.")
    within = f" by {' '.join(column.name for column in by)}" if by else ""
    with session.reading_cases():
        groups = [*(workspace.columns[key] for key in workspace.split), *by]
        for at, (column, descends) in enumerate(keys):
            ties = _ties(workspace, column, descends, groups, asked.get("MISSING") == "INCLUDE")
            for function in functions:
                typed = function.into[at : at + 1]
                variable = Variable(
                    typed[0] if typed else session.permanent.first_free(_names(function.name, column)),
                    label=f"{function.name.capitalize()} of {column.name}{within}",
                    measure="ordinal" if function.name in ("RANK", "NTILES") else "scale",
                )
                session.add_saved(variable, finite(pl.Series(_scores(function, ties, asked), dtype=pl.Float64)))


def _function(name: str, cursor: Cursor) -> list[_Function]:
    groups = cursor.bracketed(whole(1, 10**9)) if name == "NTILES" else 0
    return [_Function(name, groups, lists.names(cursor) if cursor.take("INTO") else [])]


def _names(function: str, column: Column) -> Iterator[str]:
    yield f"{function[0]}{column.name}"[:64]
    yield from (f"{function[:3]}{number:03}" for number in count(1))


def _ties(workspace: Workspace, column: Column, descends: bool, groups: Sequence[Column], include: bool) -> _Ties:
    if column.type == "text":
        raise InputError("RANK needs a number here. " + column.why_text())
    for each in (column, *groups):
        each.check_usable()
    by = [*dict.fromkeys(each.key for each in groups), "all"]
    value, weight = pl.col(column.key) if include else column.valid(), pl.col("tied")
    cases = workspace.frame().select(
        *by[:-1],
        all=0,
        value=pl.when(pl.Series(workspace.analysed())).then(value),
        tied=pl.col(workspace.weight) if workspace.weight else 1.0,
    )
    values = cases.drop_nulls("value").group_by(*by, "value").agg(weight.sum()).sort("value", descending=descends)
    values = values.with_columns(
        below=weight.cum_sum().shift(fill_value=0).over(by),
        total=weight.sum().over(by),
        place=weight.cum_count().over(by),
    )
    found = cases.drop("tied").join(values, [*by, "value"], "left", nulls_equal=True, maintain_order="left")
    return _Ties(*(found[name].cast(pl.Float64).to_numpy() for name in _Ties._fields))


def _scores(function: _Function, ties: _Ties, asked: Asked) -> Array:
    below, tied, total, place = ties
    first = below + (tied >= 1)  # ties that weigh less than one case begin where those below end
    ranks = {"LOW": first, "HIGH": below + tied, "MEAN": (first + below + tied) / 2, "CONDENSE": place}[
        asked.get("TIES", "MEAN")
    ]
    offset = _OFFSETS[asked.get("FRACTION", "BLOM")]
    proportion = np.where(ranks > offset, (ranks - offset) / (total + 1 - 2 * offset), np.nan)
    scores: dict[str, Callable[[], Array]] = {
        "RANK": lambda: ranks,
        "RFRACTION": lambda: ranks / total,
        "PERCENT": lambda: ranks * 100 / total,
        "PROPORTION": lambda: proportion,
        "NORMAL": lambda: special.ndtri(proportion),
        "N": lambda: total,
        "NTILES": lambda: np.floor(ranks * function.groups / (total + 1)) + 1,
        "SAVAGE": lambda: (_exponential_sum(below + tied, total) - _exponential_sum(below, total)) / tied - 1,
    }
    return scores[function.name]()


def _exponential_sum(upto: Array, total: Array) -> Array:
    """The sum of the first `upto` expected order statistics of an exponential sample, the last perhaps in part."""
    n = np.ceil(total)
    last = np.minimum(np.ceil(upto), n)
    expected = special.digamma(n + 1) - special.digamma(n + 1 - last)
    found: Array = last - (n - upto) * expected
    return found
