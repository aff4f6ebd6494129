"""Mediation: the equations side by side, the effects, and the checks of the mediators' equations."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from betaweight.analysis.mediation.effects import name_of
from betaweight.analysis.mediation.section import is_checked
from betaweight.analysis.mediation.system import system_of
from betaweight.design.design import INTERCEPT
from betaweight.report.context import Context
from betaweight.report.document import Block, Cell, Column, Number, Row, Table, Text, join, rich
from betaweight.report.entries import Build, Chapter, Entry
from betaweight.report.prose.mediation import basis, draws_phrase, effect_records, equations_of, proportion_sentence
from betaweight.report.prose.units import moderators_of
from betaweight.report.tables import diagnostics, notes
from betaweight.report.tables.columns import Record, cells, column, headers, spanned, wanted
from betaweight.report.tables.effects import interactions
from betaweight.report.tables.room import cut_note, nested_rows
from betaweight.wording.numbers import format_number

_MOST_ROWS = (60, 200)
_TOTAL = rich("Each total is the direct plus the indirect effects at that value, with a *t* interval and test.")


def equations(context: Context) -> Iterator[Block]:
    every = [each.in_steps for each in equations_of(context)]
    labels: dict[object, str] = {}
    found: list[dict[object, Record]] = []
    for each in every:
        keys = {column.name: frozenset(column.parts) for column in each.design.columns}
        known = [row for row in each.model.coefficients.to_dicts() if row["name"] != INTERCEPT or not each.data.lacking]
        labels = {keys[row["name"]]: each.short_labels.coefficient(row["name"]) for row in known} | labels
        found.append({keys[row["name"]]: each.per_step(row, row["name"]) for row in known})
    order = list(dict.fromkeys(key for own in found for key in own))
    shown = order[: context.most(*_MOST_ROWS)]
    rows = [Row([labels[key], *(cell for own in found for cell in _estimate(own.get(key)))]) for key in shown]
    fits = [each.model.fit for each in every]
    for name, key in (("*R*²", "r2"), ("Adjusted *R*²", "adj_r2")):
        rows.append(Row([rich(name), *(cell for fit in fits for cell in (Number(vars(fit)[key], "r2"), None, None))]))
    rows.append(Row([rich("*F*"), *(cell for fit in fits for cell in (Number(fit.f, "statistic"), None, fit.p))]))
    sizes = (", ".join(format_number(df, "df") for df in (fit.df1, fit.df2)) for fit in fits)
    rows.append(Row([rich("*df*"), *(cell for df in sizes for cell in (df.replace(" ", "\xa0"), None, None))]))
    columns = [Column("Predictor")]
    for each in every:
        columns += spanned(context, each.short_labels.outcome, "b se p", each.analysis.outcome)
    said = [
        notes.cases(context),
        rich("Each set of columns is the equation of one outcome. *B* = unstandardized coefficient."),
        *dict.fromkeys(note(each, each.fit.terms) for note in (notes.coding, notes.conditional) for each in every),
        notes.centring(context),
        notes.errors(context, classical=context.paper),
        cut_note(context, len(shown), len(order), "coefficients"),
    ]
    yield Table("The Equations of the Mediation Model", columns, rows, said, key="equations")


def _estimate(record: Record | None) -> list[Cell]:
    return [None] * 3 if record is None else [*cells(record, "b se p", needs="b"), None, None][:3]


def _title(context: Context, name: str) -> str:
    system = system_of(context.fit)
    kind = "Natural {}" if system.natural else "{}"
    if name in ("total", "direct", "indirect"):
        return {"total": "Total", "direct": kind.format("direct").capitalize(), "indirect": "Total indirect"}[name]
    return f"{kind.format('indirect').capitalize()}, via {_via(context, name)}"


def _via(context: Context, name: str) -> str:
    route = next(route for route in system_of(context.fit).paths if name_of(route) == name)
    return " → ".join(map(context.short_labels.variable, route[1:-1]))


def _place(context: Context, record: Record, ends: Sequence[str] = ("", "2")) -> Text:
    """The level of the focus, and the values of the moderators."""
    labels = context.short_labels
    values = ([labels.variable(own[0]), " = ", labels.setting(*own)] for own in moderators_of(record, ends))
    return join(", ", [record["level"] or "", *values])


def _grouped(
    context: Context, records: Sequence[Record], names: Callable[[Record], tuple[str, Text]], fields: str
) -> tuple[list[Row], Text]:
    """`names` gives a record's title and its place, if it has one. The note says if some rows are cut."""
    shown = records[: context.most(*_MOST_ROWS)]
    rows = nested_rows((*names(each), cells(each, fields, needs=fields.split()[0])) for each in shown)
    return rows, cut_note(context, len(shown), len(records), "rows")


def effects(context: Context) -> Iterator[Block]:
    system = system_of(context.fit)
    records = [each for each in effect_records(context) if each["name"] != "indirect" or len(system.paths) > 1]
    fields = f"effect se ci p standardized {wanted(standardized_ci=context.sheet, rho=True)}"
    rows, cut = _grouped(context, records, lambda each: (_title(context, each["name"]), _place(context, each)), fields)
    last = "path's last " if any(route[3:] for route in system.paths) else ""
    own = {"effect": column("B", scale="b"), "standardized": column("β", "statistic"), "rho": column("ρ", "bounded")}
    columns = headers(context, "Effect", fields, standardized_ci=Column("CI of β", "statistic"), **own)
    said = [
        notes.brief(context),
        basis(context),
        f"Intervals of indirect effects are from {draws_phrase(context)}.",
        rich("β is *B* in *SD*s of the outcome" + ("." if system.has_groups else ", for one *SD* of the predictor.")),
        f"ρ is the correlation between the errors of the {last}mediator and the outcome that would explain the effect "
        "away.",
        _TOTAL if any(each["name"] == "total" and each["moderator"] for each in records) else "",
        *proportion_sentence(context),
        cut,
    ]
    labels = context.short_labels
    title = f"Effects of {notes.set_off(labels.variable(system.focus))} on {notes.outcome_label(context)}"
    yield Table(title, columns, rows, said, key="mediation")
    yield from _indices(context)
    yield from _contrasts(context)


def _indices(context: Context) -> Iterator[Table]:
    def names(record: Record) -> tuple[str, Text]:
        pairs = ((context.short_labels.variable(own[0]), own[1]) for own in moderators_of(record)[: record["order"]])
        by = " × ".join(f"{name}: {level}" if level else name for name, level in pairs)
        lead = f"{record['level']}, by {by}" if record["level"] else f"By {by}"
        rest = ["2"] if record["order"] == 1 else []
        return f"Via {_via(context, record['name'])}", _place(context, {**record, "level": lead}, rest)

    if records := effect_records(context, "moderated_mediation"):
        rows, cut = _grouped(context, records, names, "index se ci")
        columns = headers(context, "Indirect effect", "index se ci", index=Column("Index", "number", scale="b"))
        meaning = "The index is the effect's change for one unit of the moderator, or from its reference level."
        both = "That of a product is the change in one moderator's index with the other."
        said = [meaning, both if any(each["order"] > 1 for each in records) else "", cut]
        yield Table("Index of Moderated Mediation", columns, rows, said, key="moderated_mediation")


def _contrasts(context: Context) -> Iterator[Table]:
    def names(record: Record) -> tuple[str, Text]:
        return " minus ".join(_via(context, record[key]) for key in ("name", "versus")), _place(context, record)

    if records := effect_records(context, "indirect_contrasts"):
        fields = "difference se ci"
        rows, cut = _grouped(context, records, names, fields)
        columns = headers(context, "Indirect effects", fields)
        several = "They are not adjusted for the number of pairs." if len(records) > 1 else ""
        said = [f"Intervals are from {draws_phrase(context)}.", several, cut]
        yield Table("Differences Between Indirect Effects", columns, rows, said, key="indirect_contrasts")


def _of_mediators(build: Build, context: Context) -> Iterator[Block]:
    """What is shown of the outcome's equation, for each of the others."""
    for each in equations_of(context)[:-1]:
        for block in build(each):
            if isinstance(block, Table):
                title = [block.title, f" in the Equation of {notes.outcome_label(each)}"]
                yield replace(block, title=title, key=f"{block.key}:{each.analysis.outcome}")
            else:
                yield block


MEDIATION = (
    Entry("mediation", "Direct and indirect effects", Chapter.SUMMARY, effects),
    Entry("equations", "Mediation", Chapter.MODEL, equations),
    Entry(
        "equation_slopes", "Moderated paths", Chapter.MODEL, partial(_of_mediators, interactions), heading="Mediation"
    ),
    Entry(
        "equation_checks",
        "Mediators' equations",
        Chapter.TRUST,
        partial(_of_mediators, diagnostics.checks),
        lambda context: is_checked(context.analysis),
    ),
)
