"""The reliability of each scale, its items, and the definitions of computed variables."""

from collections.abc import Callable, Iterator, Sequence

from betaweight.report.context import Context
from betaweight.report.document import Block, Column, Row, Span, Table, rich
from betaweight.report.entries import Chapter, Entry
from betaweight.report.prose.measures import range_of
from betaweight.report.tables.columns import Record, cells, column
from betaweight.report.tables.room import nested_rows
from betaweight.wording.numbers import format_level, format_number
from betaweight.wording.words import listing

Label = Callable[[str], str]
_RANGES = {
    "given": "was given",
    "labels": "is that of the items' levels or labels",
    "answers": "is that of the answers",
}


def reliability_table(scales: Sequence[Record], label: Label, level: float) -> Table:
    columns = [Column("Scale"), Column("Items", "count"), Column("Needed", "count"), Column("Range")]
    columns += [column("n", "count"), Column("α", "bounded"), Column(f"{format_level(level)} CI", "bounded")]
    records = ({**each, "label": label(each["name"]), "range": range_of(each)} for each in scales)
    rows = [Row(cells(each, "label items fewest range n alpha alpha_ci omega")) for each in records]
    sources = {kind: [label(each["name"]) for each in scales if each["range_from"] == kind] for kind in _RANGES}
    said = [
        rich(
            "A score is the mean of the items answered, if at least the needed number were. Cronbach's α, with "
            "Feldt's interval, and McDonald's ω are of the *n* cases that answered every item."
        ),
        *(
            f"The range{'' if len(names) == len(scales) else f' of {listing(names)}'} {_RANGES[kind]}."
            for kind, names in sources.items()
            if names
        ),
        "ω needs at least three items." if any(each["items"] < 3 for each in scales) else "",
    ]
    return Table("Reliability of the Scales", [*columns, Column("ω", "bounded")], rows, said, key="scales")


def item_table(items: Sequence[Record], label: Label) -> Table:
    columns = [Column("Item"), column("M", scale="m"), column("SD", scale="m")]
    columns += [Column(rich("Item–rest *r*"), "bounded"), Column("α without", "bounded")]
    names = (label(each["name"]) + (" (R)" if each["reversed"] else "") for each in items)
    fields, named = "mean sd item_rest alpha_without", zip(names, items, strict=True)
    rows = nested_rows((label(each["scale"]), name, cells(each, fields)) for name, each in named)
    said = [
        "(R) marks a reversed item, whose figures are after reversing." if any(e["reversed"] for e in items) else "",
        rich("Item–rest *r* is an item's correlation with the sum of the others."),
    ]
    return Table("Items of the Scales", columns, rows, said, key="scale_items")


def _scales(context: Context) -> Iterator[Block]:
    items = context.records("scale_items")
    yield reliability_table(context.records("scales"), context.short_labels.variable, context.spec.level)
    if len(items) <= context.most(60, 1_000):
        yield item_table(items, context.short_labels.variable)


def _definitions(context: Context) -> Iterator[Block]:
    plan = context.data.study.plan
    assert plan
    rows = [Row([name, Span(text, code=True)]) for name, text in plan.computed.items()]
    learned = {"z": "mean and SD", "quantiles": "cut points"}
    said = [
        f"{call} has the {learned[function]} {listing(map(format_number, values), most=20)}."
        for call, values in plan.learned.items()
        if (function := call.partition("(")[0]) in learned
    ]
    yield Table("Computed Variables", [Column("Name"), Column("Definition")], rows, said, key="computed")


SCALES = (Entry("scales", "Scales", Chapter.VARIABLES, _scales),)
COMPUTED = (Entry("computed", "Computed variables", Chapter.SAMPLE, _definitions, lambda context: context.full, ""),)
