"""Table 1: the sample, overall and in each group."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from betaweight.analysis.descriptives.characteristics import group_of
from betaweight.report.context import Context
from betaweight.report.document import Block, Cell, Column, Row, Table, Text, rich
from betaweight.report.entries import Chapter, Entry
from betaweight.report.numbers import shared_decimals
from betaweight.report.tables.columns import Record
from betaweight.report.tables.notes import with_name
from betaweight.wording.numbers import format_number

_SKEWED = 1.0  # from this skewness on, the median and quartiles describe a number better
_MOST_LEVELS = 30


def characteristics_table(
    records: Sequence[Record], group: str | None, label: Callable[[str], str], notes: Sequence[Text] = ()
) -> Table:
    sizes = {each["level"]: each["n"] for each in records if each["name"] == group}
    total = max(sum(e["n"] for e in own if e["where"] == "all") for _, own in groupby(records, lambda e: e["name"]))
    columns = [Column("Characteristic"), Column(rich("All (*N* = {})", _count(total)))]
    columns += [
        Column(rich("{} (*n* = {})", level, _count(n)), spanner=label(group or "")) for level, n in sizes.items()
    ]
    columns += [Column("SMD", "statistic")] if len(sizes) > 1 else []
    rows: list[Row] = []
    for name, own in groupby(records, lambda each: each["name"]):
        rows += _rows(label(name), list(own), len(sizes) + 1) if name != group else []
    largest = " minus ".join(list(sizes)[::-1]) if len(sizes) == 2 else "the largest between any two groups"
    counts = Counter(e["name"] for e in records if e["level"] and e["where"] == "all" and e["name"] != group).values()
    smd = [
        f"SMD = standardized mean difference ({largest}).",
        "For a variable with two categories, it compares the proportions in the second." if 2 in counts else "",
        "For a variable with three or more categories, it has no sign." if max(counts, default=0) > 2 else "",
    ]
    said = [*(smd if sizes else ()), *notes]
    title = "Characteristics of the Sample" + (f", by {label(group)}" if group else "")
    rows = [Row(row.cells[: len(columns)], row.indent) for row in rows]
    return Table(title, columns, rows, said, key="characteristics")


def _rows(label: str, records: Sequence[Record], groups: int) -> Iterator[Row]:
    """The records come a group at a time, starting with all cases."""
    first, levels = records[0], len(records) // groups
    if first["level"] is None:
        skewed = abs(first["skewness"] or 0) >= _SKEWED and first["q1"] < first["q3"]
        decimals = shared_decimals([first["sd"] or first["mean"] or 0])
        shown: list[Cell] = [_spread(each, skewed, decimals) for each in records]
        yield Row([rich("{}, *Mdn* [IQR]" if skewed else "{}, *M* (*SD*)", label), *shown, first["difference"]])
    else:
        yield Row([rich("{}, *n* (%)", label), *[""] * groups, first["difference"]])
        for at in range(min(levels, _MOST_LEVELS)):
            yield Row([records[at]["level"], *map(_share, records[at::levels])], indent=1)
        if levels > _MOST_LEVELS:
            yield Row([f"… and {levels - _MOST_LEVELS:,} more"], indent=1)
    if first["missing"]:
        yield Row([rich("Missing, *n*"), *(_count(each["missing"]) for each in records[::levels])], indent=1)


def _spread(record: Record, skewed: bool, decimals: int) -> str:
    fields = ("median", "q1", "q3") if skewed else ("mean", "sd")
    shown = ["—" if record[each] is None else format_number(record[each], decimals=decimals) for each in fields]
    return ("{} [{}, {}]" if skewed else "{} ({})").format(*shown) if record["n"] else "—"


def _share(record: Record) -> str:
    return "—" if record["percent"] is None else f"{_count(record['n'])} ({record['percent']:.1f})"


def _count(n: float) -> str:
    return format_number(n, "count")


def _of_analysis(context: Context) -> Iterator[Block]:
    spec, records = context.spec, context.records("characteristics")
    notes = []
    if context.paper and spec.missing == "listwise":  # its Method counts the cases that were lost
        records = [each | {"missing": 0} for each in records]
    elif any(each["missing"] for each in records) and spec.missing == "listwise":
        notes.append(
            "The figures are of the analysed cases. "
            "Missing counts the cases excluded for lack of that value, who are not among them."
        )
    if spec.missing == "impute":
        notes.append("The figures include imputed values, and are averaged over the imputations.")
    if spec.sampling_weights:
        notes.append(f"All but the counts are weighted by {context.data.precision}.")
    notes += ["The figures are not weighted."] if spec.weights else []
    group, label = group_of(context.analysis), context.short_labels.variable
    yield characteristics_table(records, group, lambda name: with_name(context, name, label(name)), notes)


CHARACTERISTICS = (Entry("characteristics", "Characteristics", Chapter.VARIABLES, _of_analysis, heading=""),)
