"""AGGREGATE: statistics of groups of cases, as new variables or as new data."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from betaweight.data.source import Variable
from betaweight.spss import lists
from betaweight.spss.commands.cases import sort_keys
from betaweight.spss.reading import Reader, one_of, present, read_subcommands, yes_or_no
from betaweight.spss.session import Session
from betaweight.spss.tokens import Cursor
from betaweight.spss.workspace import KEPT, Column, Workspace, finite, ordering

_WEIGHT, _GROUP = pl.col("weight"), "group"


def _count(cases: pl.Expr) -> pl.Expr:
    return _WEIGHT.filter(cases).sum()


def _mean(x: pl.Expr) -> pl.Expr:
    """Measured from the least value, so that a constant's mean is exactly that constant."""
    return x.min() + ((x - x.min()) * _WEIGHT).sum() / _count(x.is_not_null())


def _sd(x: pl.Expr) -> pl.Expr:
    df = _count(x.is_not_null()) - 1
    return pl.when(df > 0).then((((x - _mean(x)) ** 2 * _WEIGHT).sum() / df).sqrt())


def _median(x: pl.Expr) -> pl.Expr:
    values, below = x.drop_nulls().sort(), _WEIGHT.filter(x.is_not_null()).sort_by(x.drop_nulls()).cum_sum()
    half = below.last() / 2
    return (values.filter(below >= half).first() + values.filter(below > half).first()) / 2


_OF_NUMBERS: Mapping[str, Callable[[pl.Expr], pl.Expr]] = {
    "SUM": lambda x: pl.when(x.count() > 0).then((x * _WEIGHT).sum()),
    "MEAN": _mean,
    "MEDIAN": _median,
    "SD": _sd,
}
# These give one of the values, so the new variable is of the same kind.
_PICKS: Mapping[str, Callable[[pl.Expr], pl.Expr]] = {
    "MIN": pl.Expr.min,
    "MAX": pl.Expr.max,
    "FIRST": lambda x: x.drop_nulls().first(),
    "LAST": lambda x: x.drop_nulls().last(),
}
_COUNTS: Mapping[str, Callable[[pl.Expr], pl.Expr]] = {
    "N": lambda x: _count(x.is_not_null()),
    "NU": pl.Expr.count,
    "NMISS": lambda x: _count(x.is_null()),
    "NUMISS": pl.Expr.null_count,
}
_PLAIN = {**_OF_NUMBERS, **_PICKS, **_COUNTS}
# A Percentage, Fraction or Count of the values that are greater, less, inside or outside.
_SHARES = [unit + test for unit in "PFC" for test in ("GT", "LT", "IN", "OUT")]


class _Summary(NamedTuple):
    variable: Variable
    width: int | None
    value: pl.Expr


def aggregate(cursor: Cursor, session: Session) -> None:
    workspace, files = session.workspace, session.files
    readers: dict[str, Reader] = {
        "OUTFILE": lambda cursor: cursor.take("*") or files.named(cursor),
        "MODE": one_of("REPLACE", "ADDVARIABLES"),
        "OVERWRITEVARS": yes_or_no,
        "MISSING": one_of("COLUMNWISE"),
        "BREAK": lambda cursor: [] if cursor.at_break else sort_keys(cursor, workspace),
        **dict.fromkeys(("DOCUMENT", "PRESORTED"), present),
    }
    asked = read_subcommands(cursor.part_before(_first_summary(cursor)), readers)
    summaries = [each for _ in cursor.parts() for each in _summaries(cursor, workspace, "MISSING" in asked)]
    cursor.finish()
    file, keys = asked.get("OUTFILE", "*"), asked.get("BREAK", [])
    adds = file == "*" and asked.get("MODE", "REPLACE" if "OUTFILE" in asked else "") != "REPLACE"
    with session.reading_cases():
        in_runs = "PRESORTED" in asked and not adds
        breaks = lists.distinct([column for column, _ in keys])
        cases = _grouped(workspace, breaks, in_runs)
        values = {str(at): each.value for at, each in enumerate(summaries)}
        groups = cases.filter(workspace.analysed()).group_by(_GROUP, maintain_order=True)
        found = groups.agg(*(pl.first(each.key) for each in breaks), **values)
        if adds:
            found = cases.select(_GROUP).join(found, _GROUP, "left", maintain_order="left")
            _add(summaries, found, session, asked.get("OVERWRITEVARS", False))
            return
    if keys and not in_runs:
        found = found.sort(**ordering(keys))
    result = Workspace(workspace.name, found.height)
    for column in breaks:
        result.add_new(column.variable, found[column.key], column.width)
    for at, each in enumerate(summaries):
        result.add_new(each.variable, _stored(found[str(at)]), each.width)
    if file == "*":
        session.replace(result)
    else:
        session.save(file, result, cursor)


def _first_summary(cursor: Cursor) -> int:
    """Where the new variables begin. Their names, such as `mis` or `doc`, may look like subcommands."""
    start = cursor.position
    for at, token in enumerate(cursor.tokens[:-2]):
        function, after = cursor.tokens[at + 1].word.rstrip("."), cursor.tokens[at + 2]
        is_call = function in (*_PLAIN, *_SHARES) and (after.word == "(" or function in ("N", "NU"))
        if token.word == "/":
            start = at
        elif token.word == "=" and is_call and cursor.tokens[at - 1].word != "BREAK":
            return start
    raise cursor.error("AGGREGATE expected a new variable, as in /mean_age=MEAN(age), but found none.")


def _summaries(cursor: Cursor, workspace: Workspace, columnwise: bool) -> Iterator[_Summary]:
    """`a 'label' b = MEAN(x y)`. A full stop after the function makes user-missing values count as valid."""
    targets: list[tuple[str, str | None]] = []
    while not (targets and cursor.take("=")):
        *others, last = lists.names(cursor)
        targets += [*((name, None) for name in others), (last, cursor.text() if cursor.peek().kind == "text" else None)]
    token = cursor.next()
    function = token.word.removesuffix(".")
    if function not in (*_PLAIN, *_SHARES):
        raise cursor.expected("a function such as MEAN, SUM, SD, MIN, MAX, N, FIRST or PGT", token)
    if function in ("N", "NU") and not cursor.at("("):
        yield from (_Summary(Variable(name, label=label), None, _PLAIN[function](_WEIGHT)) for name, label in targets)
        return
    cursor.need("(")
    sources = lists.variables(cursor, workspace, "number" if function in _OF_NUMBERS else None)
    ends = []
    for _ in range({"GT": 1, "LT": 1, "IN": 2, "OUT": 2}[function[1:]] if function in _SHARES else 0):
        ends.append(cursor.value(lists.one_type(sources, cursor)))
        cursor.take(",")
    cursor.need(")")
    if len(sources) != len(targets):
        raise cursor.expected(f"one variable for each of the {len(targets)} new names", token)
    for (name, label), source in zip(targets, sources, strict=True):
        source.check_usable()
        x = pl.col(source.key) if token.word.endswith(".") else source.valid()
        value = _share(function, x, sorted(ends)) if ends else _PLAIN[function](x)
        if columnwise and function not in _COUNTS:
            value = pl.when(x.null_count() == 0).then(value)
        if function in _PICKS:
            variable = replace(source.variable, name=name, label=label or source.variable.label)
            yield _Summary(variable, source.width, value)
        else:
            yield _Summary(Variable(name, label=label), None, value)


def _share(function: str, x: pl.Expr, ends: Sequence[float | str]) -> pl.Expr:
    inside = (x >= ends[0]) & (x <= ends[-1])
    count = _count({"GT": x > ends[0], "LT": x < ends[0], "IN": inside, "OUT": ~inside}[function[1:]])
    return count if function[0] == "C" else count * (100 if function[0] == "P" else 1) / _count(x.is_not_null())


def _grouped(workspace: Workspace, breaks: Sequence[Column], in_runs: bool) -> pl.DataFrame:
    """Every case with its weight and group. Under PRESORTED a group ends wherever the values change."""
    weight = pl.col(workspace.weight) if workspace.weight else pl.lit(1.0)
    keys = [pl.col(column.key) for column in breaks] or [pl.lit(0)]
    group = pl.when(KEPT).then(pl.struct(keys)).forward_fill().rle_id() if in_runs else pl.first("index").over(keys)
    return workspace.frame().with_row_index().with_columns(weight=weight, group=group)


def _add(summaries: Sequence[_Summary], found: pl.DataFrame, session: Session, overwrites: bool) -> None:
    """Every case gets the values of its group, even one that a filter kept out of them."""
    workspace = session.permanent
    for at, each in enumerate(summaries):
        old, values = workspace.find(each.variable.name), _stored(found[str(at)])
        if old and overwrites:
            workspace.overwrite(old, each.variable, values, each.width)
        elif old:
            session.add_saved(each.variable, values)
        else:
            workspace.add(each.variable, values, each.width)


def _stored(values: pl.Series) -> pl.Series:
    return values if values.dtype == pl.String else finite(values.cast(pl.Float64))
