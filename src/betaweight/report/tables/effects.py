"""Adjusted means and their differences, and what products and squares mean."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import permutations, product
from math import comb
from typing import Any

import polars as pl

from betaweight.analysis.cells import observed_means
from betaweight.analysis.effects import moderation
from betaweight.analysis.effects.logs import outcome_base
from betaweight.analysis.effects.margins import is_observed
from betaweight.analysis.effects.means import comparisons_within, factor_sets
from betaweight.expressions.grammar import spell
from betaweight.expressions.tree import Call, Name
from betaweight.fitting.settings import settings
from betaweight.report.context import Context
from betaweight.report.document import Block, Bullets, Cell, Column, Paragraph, Row, Table, Text, join, rich
from betaweight.report.entries import Chapter, Entry
from betaweight.report.numbers import f_text
from betaweight.report.prose.curves import turn_sentence
from betaweight.report.prose.groups import METHODS
from betaweight.report.prose.interactions import region_sentence
from betaweight.report.prose.phrases import by_interest
from betaweight.report.prose.units import moderators_of, place
from betaweight.report.question import Question, question_of
from betaweight.report.tables import notes
from betaweight.report.tables.columns import Record, cells, column, headers, interval_column
from betaweight.report.tables.notes import outcome_label
from betaweight.report.tables.room import cut_note, nested_rows, term_rows
from betaweight.wording.words import listing

_MOST_WITHIN = 30  # rows
_UNEQUAL = rich("With unequal cells, a *p* here can differ from that of the Type II test of the factor.")


def held_note(context: Context, shown: Collection[str]) -> str:
    """What is done with the predictors other than those `shown`, if there are any."""
    others = {*context.predictors()} - {*shown}
    if others and is_observed(context.spec):
        return "Predictions are averaged over the cases' own values of the other predictors."
    factors = context.design.factors.keys()
    said = ["other numeric predictors are held at their means"] if others - factors else []
    said += ["the levels of other factors are weighted equally"] if others & factors else []
    return f"{', and '.join(said).capitalize()}." if said else ""


def unlogged_label(context: Context) -> str:
    """Of a logged outcome: what is inside the logarithm."""
    node = context.formula.nodes[context.formula.outcome]
    inside = node.arguments[0] if isinstance(node, Call) else node
    return notes.set_off(context.labels.variable(inside.name if isinstance(inside, Name) else spell(inside)))


def ratio_fields(context: Context) -> str:
    return "ratio ratio_ci" if outcome_base(context.formula) else ""


def ratio_columns(context: Context) -> dict[str, Column]:
    interval = replace(interval_column(context, scale="ratio"), optional=False)
    return {"ratio": column("Ratio", scale="ratio"), "ratio_ci": interval}


def ratio_note(context: Context) -> str:
    return f"Each ratio is of geometric means of {unlogged_label(context)}." if ratio_fields(context) else ""


def geometric_columns(context: Context) -> dict[str, Column]:
    mean = Column("Geometric mean", "number", scale="own")
    return {"geometric_mean": mean, "geometric_ci": interval_column(context, scale="own")}


def _empty_note(table: pl.DataFrame, field: str) -> str:
    unknown = "A dash marks what cannot be estimated, as it needs a combination of values that no case has."
    return unknown if table[field].null_count() else ""


def means(context: Context) -> Iterator[Block]:
    rows, most, shown, every = [], context.most(25, 60), 0, context.analysis.table("means")
    parts = {term.name: [name for name, _ in term.parts] for term in context.formula.terms}
    is_plain = len(context.predictors()) == 1
    fields = "mean se ci" + (" geometric_mean geometric_ci" if ratio_fields(context) else "")
    if context.paper:  # it has no other table of the groups
        fields = fields.replace("mean", "n mean sd", 1) if is_plain else f"n observed sd {fields}"
    for (term,), table in every.group_by("term", maintain_order=True):
        names = parts.get(term, [term])
        own = observed_means(context.fit, names) if context.paper and names[0] in context.design.factors else None
        table = table.with_columns(n=None, observed=None, sd=None) if own is None else table.hstack(own)
        records = zip(_cell_names(context, names), table.head(most).to_dicts(), strict=False)
        heading = context.short_labels.term(term)
        rows += nested_rows((heading, cell, cells(each, fields, "mean")) for cell, each in records)
        shown += min(len(table), most)
    if not rows:
        yield Paragraph(rich("There are no effects to show: they need a factor, a product (`a*b`) or a square."))
        return
    mean, sd = column("M", scale="b"), column("SD", scale="b")
    columns = headers(context, "Group", fields, mean=mean, observed=mean, sd=sd, **geometric_columns(context))
    if has_both := "observed" in fields:
        columns[1:] = [replace(own, spanner="Adjusted" if at > 2 else "Observed") for at, own in enumerate(columns[1:])]
    geometric = f"The geometric mean is in the units of {unlogged_label(context)}, and lies below its arithmetic mean."
    said = [
        rich("Adjusted means are the model's predictions.") if has_both else "",
        held_note(context, parts.get(every["term"][0], ()) if every["term"].n_unique() == 1 else ()),
        rich("*SE*s and intervals rest on the pooled *SD*.") if context.paper and not notes.errors(context) else "",
        geometric if ratio_fields(context) else "",
        _empty_note(every, "mean"),
        notes.brief(context),
        cut_note(context, shown, len(every), "groups"),
    ]
    title = f"{'Observed and ' if has_both else ''}{means_word(context)} of {outcome_label(context)}"
    yield Table(title, columns, rows, said, key="means")
    yield from _comparisons(context)
    yield from _trends(context)


def means_word(context: Context) -> str:
    return "Means" if len(context.predictors()) == 1 else "Adjusted Means"


def _cell_names(context: Context, names: list[str]) -> Iterator[Text]:
    if names[0] in context.design.factors:
        return map(" × ".join, product(*(context.design.factors[name].levels for name in names)))
    return (context.labels.setting(names[0], each.where, each.at) for each in settings(context.data, names[0]))


def _comparisons(context: Context) -> Iterator[Table]:
    rows, most, shown, every = list[Row](), context.most(21, 45, 2_000), 0, context.analysis.table("comparisons")
    if context.paper and question_of(context) is Question.EXPOSURE:
        every = every.filter(term=context.data.focus)
    is_one_each = context.paper and every["term"].is_unique().all()  # a family of one needs no adjustment
    method = None if is_one_each else METHODS.get(context.spec.adjust)
    size = "ratio ratio_ci" if ratio_fields(context) else "ci"
    fields = f"difference se {size} d p {'p_adjusted' if method else ''}"
    for (term,), table in every.group_by("term", maintain_order=True):
        chosen = table if len(table) <= most else table.sort("p", nulls_last=True, maintain_order=True).head(most)
        rows += _pairs(context.short_labels.term(term), chosen, fields)
        shown += len(chosen)
    within = _within_levels(context, fields) if context.paper and rows else []
    rows += within
    columns = headers(context, "Comparison", fields, p_adjusted=column(f"{method} p", "p"), **ratio_columns(context))
    family = "comparisons with the reference level" if method == "Dunnett" else "pairs of that factor"
    intervals = "The intervals do not" if method == "Holm" else "So do the intervals"
    said = [
        rich("{}'s *p* allows for all the {}. {}.", method, family, intervals) if method else "",
        "Each set of pairs under one heading is a family of its own." if within and method else "",
        held_note(context, ()) if within else "",
        _UNEQUAL if within and context.spec.ss_type == 2 else "",
        rich("Cohen's *d* is the difference over the residual *SD*."),
        ratio_note(context),
        _empty_note(every, "difference"),
        notes.brief(context),
        cut_note(context, shown, len(every), "pairs, the clearest first,"),
    ]
    if rows:
        yield Table(f"Differences Between {means_word(context)}", columns, rows, said, key="comparisons")


def _within_levels(context: Context, fields: str) -> list[Row]:
    """What explains a product of two factors: each one's pairs at the other's levels, as far as there is room."""
    factors, label, rows = context.design.factors, context.short_labels.variable, list[Row]()
    for pair in (names for names in factor_sets(context.fit) if len(names) == 2):
        for name, other in permutations(by_interest(context, pair)):
            if len(rows) + (comb(len(factors[name].levels), 2) + 1) * len(factors[other].levels) > _MOST_WITHIN:
                continue
            for level, table in comparisons_within(context.fit, name, other).items():
                rows += _pairs(f"{label(name)}, where {label(other)} is {level}", table, fields)
    return rows


def _pairs(heading: str, table: pl.DataFrame, fields: str) -> list[Row]:
    pairs = ((f"{each['level']} − {each['versus']}", cells(each, fields, "difference")) for each in table.to_dicts())
    return nested_rows((heading, *pair) for pair in pairs)


def _trends(context: Context) -> Iterator[Table]:
    fields = f"b se ci {ratio_fields(context)} t p"
    if rows := term_rows(context, context.records("trends"), fields):
        what = rich("*B* is for one step up the levels, in the model with the level's rank in place of the factor.")
        columns = headers(context, "Factor", fields, **ratio_columns(context))
        yield Table("Tests for Trend", columns, rows, [what, ratio_note(context), notes.brief(context)], key="trends")


def interactions(context: Context) -> Iterator[Block]:
    slopes, effects = context.analysis.table("slopes"), context.analysis.table("simple_effects")
    fields = f"b se t p ci {ratio_fields(context)}" if context.full else f"b se t p {ratio_fields(context) or 'ci'}"
    columns = headers(context, "Slope", fields, **ratio_columns(context))
    said: list[Text]
    main, of_main = _main_effects(context.in_steps, fields)
    ending = [ratio_note(context), _empty_note(slopes, "b"), notes.brief(context)]
    if len(slopes):
        rows, cut = _by_moderator(context.in_steps, slopes, fields, "b")
        varied = [name for roles in moderation.interactions(context.fit) for name in roles]
        levels = rich("A level's *B* is its difference from the reference.") if len(effects) else ""
        title, said = "Simple Slopes", [held_note(context, varied), levels]
        if context.paper and main:  # it has room for only one table of them
            rows += [Row(["Main effects"]), *(replace(row, indent=1) for row in main)]
            title, said = "Simple Slopes and Main Effects", of_main
        yield Table(title, columns, rows, [*said, *ending, cut], key="slopes")
    if len(effects):
        rows, cut = _by_moderator(context, effects, "f df1 df2 p", "f")
        said = ["Whether the factor's levels differ at all, at each value of the moderator.", notes.brief(context), cut]
        yield Table("Simple Effects", headers(context, "Effect", "f df1 df2 p"), rows, said, key="simple_effects")
    if main:
        yield Table("Main Effects", [Column("Predictor"), *columns[1:]], main, [*of_main, *ending], key="main_effects")
    regions, most = [each for each in context.records("johnson_neyman") if each["significant"]], context.most(12, 30)
    points = [region_sentence(context, each, _slope_of(context, each)) for each in regions[:most]]
    points += [cut_note(context, most, len(regions), "regions")]
    points += [turn_sentence(context, each) for each in context.records("turning_points") if each["at"] is not None]
    if any(points):
        yield Bullets(list(filter(None, points)))


def _main_effects(context: Context, fields: str) -> tuple[list[Row], list[Text]]:
    every, most = context.records("main_effects"), context.most(25, 60)
    rows, tests = [], list[Text]()
    for each in every[:most]:
        label = context.short_labels.coefficient(each["name"])
        if each["f"] is None:
            rows.append(Row([label, *cells(context.per_step(each, each["name"]), fields, "b")]))
        else:
            tests.append(rich("Main effect of {}: {}.", label, f_text(each)))
    what = rich("*B* is a slope{}.", ", or a level's difference from the reference" if context.design.factors else "")
    return rows, [what, held_note(context, ()), *tests, cut_note(context, most, len(every), "rows")]


def _by_moderator(context: Context, table: pl.DataFrame, fields: str, needs: str) -> tuple[list[Row], Text]:
    labels, groups = context.short_labels, table.partition_by("predictor", "moderator", "moderator2")
    shown = [each for group in groups for each in group.head(context.most(20, 60)).to_dicts()][: context.most(40, 120)]

    def line(each: dict[str, Any]) -> tuple[Text, Text, list[Cell]]:
        name, places = each["predictor"], moderators_of(each)
        heading = f"{labels.coefficient(name)}, by {listing(labels.variable(own[0]) for own in places)}"
        where = join(", ", (labels.setting(*own) for own in places))
        return heading, where, cells(context.per_step(each, name), fields, needs)

    return nested_rows(map(line, shown)), cut_note(context, len(shown), len(table), "rows")


def _slope_of(context: Context, each: Record) -> Text:
    name = notes.set_off(context.short_labels.coefficient(each["predictor"]))
    is_number = each["predictor"] in context.formula.nodes
    what = f"the slope of {name}" if is_number else f"the difference of {name} from the reference"
    return [what, [[" ", place(context, *own)] for own in moderators_of(each, ["2"])]]


def _wants_means(context: Context) -> bool:
    """If effects were asked for by name and there are none, this part says so."""
    has_factors = any(context.design.codings[term] for term in context.fit.terms)
    is_asked = "effects" in context.spec.sections and not context.has_products
    return has_factors or is_asked or bool(context.spec.at and len(context.analysis.table("means")))


EFFECTS = (
    Entry("means", "Group means", Chapter.MATTERS, means, _wants_means),
    Entry("interactions", "Interactions and curves", Chapter.MATTERS, interactions, lambda each: each.has_products),
)
