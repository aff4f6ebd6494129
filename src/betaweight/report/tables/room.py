"""As many rows as there is room for, and what is said of the rest."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from typing import TypeVar

from betaweight.analysis.models import Model
from betaweight.caching import remembered
from betaweight.report.context import Context
from betaweight.report.document import Cell, Row, Text, advice
from betaweight.report.tables.columns import Record, cells
from betaweight.wording.messages import named

T = TypeVar("T")


def _rest(context: Context) -> Text:
    """Where to find what a table leaves out."""
    return advice(
        "For all, use {}." if context.sheet else "A report saved as `.xlsx` has more, and {} has all.", named("json")
    )


def cut_note(context: Context, shown: int, total: int, what: str, rest: Text = "") -> Text:
    """Empty if nothing was cut."""
    if shown >= total:
        return ""
    return [f"{shown:,} of the {total:,} {what} are shown.", advice("{}", rest or _rest(context))]


@remembered
def detailed_models(context: Context) -> list[tuple[int, Model]]:
    """The models, with their numbers, whose coefficients there is room for: each step, each block or the last."""
    models = list(enumerate(context.analysis.models, 1))
    block_ends = list({model.block: (number, model) for number, model in models}.values())
    every_step = context.full or "excluded" in context.sections
    groups, most = context.design.groups, context.most(25, 60)

    def rows(chosen: list[tuple[int, Model]]) -> int:
        return sum(2 + sum(min(len(groups[term]), most) for term in model.fitted.terms) for _, model in chosen)

    if every_step and rows(models) <= context.most(70, 130):
        return models
    return block_ends if rows(block_ends) <= context.most(100, 400) else models[-1:]


def nested_rows(lines: Iterable[tuple[Text, Text, Sequence[Cell]]]) -> list[Row]:
    """From a heading, a label and cells for each. A line with no label stands in its heading's place."""
    rows = []
    for heading, own in groupby(lines, lambda line: line[0]):
        for at, (_, label, values) in enumerate(own):
            rows += [Row([heading])] if label and not at else []
            rows.append(Row([label or heading, *values], int(bool(label))))
    return rows


def term_rows(context: Context, records: Iterable[Record], fields: str, indent: int = 0) -> list[Row]:
    """A row for each record's `term`."""
    return [Row([context.short_labels.term(each["term"]), *cells(each, fields)], indent) for each in records]


def coefficient_rows(
    context: Context, records: Iterable[Record], values: Callable[[Record], Sequence[Cell]], indent: int = 0
) -> list[Row]:
    """A row for each record's `name`, with levels under their factor. A long list is cut, and a row says so."""
    term_of = _terms_of_columns(context)
    records = (context.per_step(dict(each), each["name"]) for each in records)
    terms = [(term, list(group)) for term, group in groupby(records, lambda each: term_of[each["name"]])]
    most = context.most(250, 400)
    rows = [row for term, group in terms[:most] for row in _level_rows(context, term, group, values, indent)]
    return rows + _more(context, len(terms) - most, "terms", indent)


def _level_rows(
    context: Context, term: str, records: Sequence[Record], values: Callable[[Record], Sequence[Cell]], indent: int
) -> Iterator[Row]:
    if context.short_labels.level(records[0]["name"]) is None:
        yield Row([context.short_labels.term(term), *values(records[0])], indent)
        return
    shown = records if len(records) <= context.most(25, 60) else records[: context.most(10, 20)]
    yield Row([context.short_labels.term(term)], indent)
    yield from (Row([context.short_labels.level(each["name"]), *values(each)], indent + 1) for each in shown)
    yield from _more(context, len(records) - len(shown), "levels", indent + 1)


def _more(context: Context, count: int, what: str, indent: int) -> list[Row]:
    return [Row([[f"… and {count:,} more {what}", _rest(context)]], indent)] if count > 0 else []


@remembered
def _terms_of_columns(context: Context) -> dict[str, str]:
    return {column.name: column.term for column in context.design.columns}


def ends(items: Sequence[T], most: int) -> list[T]:
    """All the items, or the first ones and the last three."""
    return list(items) if len(items) <= most else [*items[: most - 3], *items[-3:]]


def with_gap(rows: list[Row], total: int) -> list[Row]:
    """The rows of `ends`, with a mark where others were left out."""
    return rows if len(rows) == total else [*rows[:-3], Row(["…"]), *rows[-3:]]
