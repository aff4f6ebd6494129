"""Descriptives and correlations."""

from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from betaweight.design.encodings import Part
from betaweight.report.context import Context
from betaweight.report.document import Block, Cell, Column, Number, Row, Table, Text, advice, rich
from betaweight.report.entries import Chapter, Entry
from betaweight.report.numbers import STARS_NOTE, stars
from betaweight.report.tables import notes
from betaweight.report.tables.columns import Record, cells, column, headers, wanted
from betaweight.report.tables.room import coefficient_rows, cut_note

_MOMENTS = {"mean": column("M", scale="m"), "sd": column("SD", scale="m"), "alpha": Column("α", "bounded")}


def descriptives(context: Context) -> Iterator[Block]:
    described = context.records("descriptives")
    if context.paper:
        made = {each.name for each in context.design.columns if _is_made(each.parts)}
        described = [each for each in described if each["name"] not in made]
    described = _with_alpha(context, described)
    if len(described) <= context.most(12, 16, 150):
        yield _matrix(context, described)
    else:
        yield _with_outcome(context, described)
    if len(described) > context.most(12, 16, 12):
        yield from _strongest(context)
    yield from _levels(context)


def _is_made(parts: Sequence[Part]) -> bool:
    """Whether a column is a product, a power or a piece of a spline, whose mean tells a reader nothing."""
    return len(parts) > 1 or any(part.power > 1 or part.knot is not None for part in parts)


def _with_alpha(context: Context, described: Sequence[Record]) -> list[dict[str, Any]]:
    alphas = {each["name"]: each["alpha"] for each in context.records("scales")} if context.spec.scale else {}
    return [{**each, "alpha": alphas.get(each["name"])} for each in described]


def _moments(context: Context) -> str:
    """The fields that these data have."""
    lacking = context.data.lacking
    return wanted(n=context.data.pairs, mean="means" not in lacking, sd="SDs" not in lacking, alpha=context.spec.scale)


def _notes(context: Context) -> list[Text]:
    design = context.design
    products = design.centred and any(term.degree > 1 for term in design.formula.terms)
    return [
        notes.cases(context),
        rich("A category is coded 1 for its cases and 0 otherwise, so its *M* is a proportion.")
        if design.factors
        else "",
        "Products and powers are of centred values." if products and not context.paper else "",
        "α = Cronbach's alpha." if context.spec.scale else "",
        "The tests are two-sided" + (", and classical." if context.spec.se_kind != "classical" else "."),
    ]


def _matrix(context: Context, described: Sequence[Record]) -> Table:
    # Their tests are classical, which a paper with other errors would contradict.
    tested = not context.paper or context.spec.se_kind == "classical"
    correlations = context.analysis.table("correlations").rows()
    pairs = {(x, y): Number(r, mark=stars(p) if tested else "") for x, y, r, p, _ in correlations}
    fields = _moments(context)
    columns = headers(context, "Variable", fields, **_MOMENTS)
    columns += [Column(str(number), "bounded") for number in range(1, len(described))]
    rows = []
    for place, each in enumerate(described):
        below: list[Cell] = [pairs[other["name"], each["name"]] for other in described[:place]]
        diagonal = ["—"] if place < len(described) - 1 else []
        label = notes.with_name(context, each["name"], context.short_labels.coefficient(each["name"]))
        rows.append(Row([f"{place + 1}. {label}", *cells(each, fields), *below, *diagonal]))
    title = "Descriptive Statistics and Correlations"
    said = [*_notes(context), STARS_NOTE] if tested else _notes(context)[:-1]
    said = said if pairs else [notes.cases(context)]
    return Table(title, columns, rows, said, key="descriptives")


def _with_outcome(context: Context, described: Sequence[Record]) -> Table:
    """For more variables than a page could hold a matrix of."""
    own = context.analysis.table("correlations").filter(pl.col("x") == context.analysis.outcome)
    pairs = {name: {"r": r, "p": p} for name, r, p in own.select("y", "r", "p").rows()}
    first = [pairs[each["name"]] for each in described[1:]]
    records = [{**each, **pair} for each, pair in zip(described, [{"r": "—", "p": None}, *first], strict=True)]
    fields = f"{_moments(context)} r p"
    columns = headers(context, "Variable", fields, **_MOMENTS)
    rows = coefficient_rows(context, records, lambda each: cells(each, fields))
    said = [rich("*r* is the correlation with the outcome, which is in the first row."), *_notes(context)]
    return Table("Descriptive Statistics and Correlations With the Outcome", columns, rows, said, key="descriptives")


def _strongest(context: Context) -> Iterator[Table]:
    among = context.analysis.table("correlations").filter(pl.col("x") != context.analysis.outcome).drop_nulls("r")
    size = pl.col("r").abs()
    top = among.top_k(context.most(15, 15, 1_000), by=size).sort(size, descending=True)
    label = context.short_labels.coefficient
    rows = [Row([label(each["x"]), label(each["y"]), *cells(each, "r p")]) for each in top.to_dicts()]
    columns = [Column("Predictor"), *headers(context, "With", "r p")]
    said = [cut_note(context, len(top), len(among), "pairs")]
    yield Table("The Strongest Correlations Among the Predictors", columns, rows, said, key="correlations", stub=2)


def _levels(context: Context) -> Iterator[Table]:
    rows, most, cut = [], context.most(12, 30), False
    for name, factor in context.design.factors.items():
        rows.append(Row([context.short_labels.variable(name)]))
        reference = notes.reference(context, name)
        for level, n, share in list(zip(factor.levels, factor.counts, factor.shares, strict=True))[:most]:
            rows.append(Row([level + (" (reference)" if level == reference else ""), n, share], indent=1))
        if len(factor.levels) > most:
            rows.append(Row([f"… and {len(factor.levels) - most:,} more"], indent=1))
            cut = True
    if rows:
        weighted = context.data.precision
        said = [
            "The shares are weighted." if weighted else "",
            advice("A report saved as `.xlsx` has all.") if cut else "",
        ]
        columns = [Column("Level"), column("n", "count"), Column("Share", "percent")]
        yield Table("Cases in Each Level", columns, rows, said, key="levels")


DESCRIPTIVES = (Entry("descriptives", "Descriptives", Chapter.VARIABLES, descriptives, heading=""),)
