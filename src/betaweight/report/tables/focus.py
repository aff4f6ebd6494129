"""The effect of the focus, crude and adjusted; and the ratios of a logged outcome."""

from collections.abc import Iterator

from betaweight.analysis.effects.focus import focus_fits
from betaweight.fitting.settings import settings
from betaweight.report.context import Context
from betaweight.report.document import Block, Row, Table, Text, rich
from betaweight.report.entries import Chapter, Entry
from betaweight.report.numbers import f_text
from betaweight.report.prose.units import is_spread
from betaweight.report.tables import notes
from betaweight.report.tables.columns import Record, cells, headers
from betaweight.report.tables.effects import held_note, ratio_columns, ratio_fields, ratio_note, unlogged_label
from betaweight.report.tables.notes import outcome_label
from betaweight.report.tables.room import coefficient_rows, cut_note
from betaweight.wording.words import listing


def focus_label(context: Context, each: Record) -> str:
    """Of one row of the results."""
    name = context.data.focus or ""
    if each["level"] is None:
        return context.short_labels.coefficient(name) if context.stepped else context.short_labels.variable(name)
    shown = {s.where: context.labels.value(name, s.at) for s in settings(context.data, name) if s.at is not None}
    return " vs. ".join(shown.get(each[key]) or each[key] for key in ("level", "versus"))


def focus(context: Context) -> Iterator[Block]:
    name, fits, most = context.data.focus or "", focus_fits(context.analysis), context.most(12, 30, 2_000)
    fields, rows, tests, own = f"b se ci {ratio_fields(context)} p", [], list[Text](), []
    stepped = context.in_steps
    for model in fits:
        own = [each for each in context.records("focus") if each["model"] == model]
        if own[0]["level"] is None and len(own) > 1 and (test := own.pop(0))["f"] is not None:
            tests.append(rich("{} test of all the levels: {}.", model.capitalize(), f_text(test)))
        rows.append(Row([model.capitalize()]))
        scaled = (stepped.per_step(each, name if each["level"] is None else "") for each in own[:most])
        rows += [Row([focus_label(stepped, each), *cells(each, fields, "b")], indent=1) for each in scaled]
    adjusted = fits.get("adjusted", context.fit)
    others = [each for each in context.predictors(adjusted.terms) if each != name]
    products = (context.formula.terms[term].parts for term in adjusted.terms)
    is_moderated = any(len(parts) > 1 and name in dict(parts) for parts in products)
    said = [
        f"The adjusted model holds {listing(map(context.names, others), most=20)} constant." if others else "",
        held_note(context, [name]) if is_moderated else "",
        *tests,
        rich("The values compared are *M* − 1 *SD*, *M* and *M* + 1 *SD*.")
        if own[0]["level"] and is_spread(context, name)
        else "",
        rich("Intervals and *p* values here do not allow for the number of comparisons.") if tests else "",
        ratio_note(context),
        notes.brief(context),
        notes.searched(context),
        cut_note(context, most, len(own), "levels"),
    ]
    title = f"Association of {notes.set_off(context.short_labels.variable(name))} With {outcome_label(context)}"
    yield Table(title, headers(context, "Model", fields, **ratio_columns(context)), rows, said, key="focus")


def ratios(context: Context) -> Iterator[Block]:
    fields = "ratio ratio_ci p"
    records = context.analysis.table("ratios").rename({"ci_low": "ratio_ci_low", "ci_high": "ratio_ci_high"}).to_dicts()
    rows = coefficient_rows(context.in_steps, records, lambda each: cells(each, fields, needs="ratio"))
    columns = headers(context, "Predictor", fields, **ratio_columns(context))
    said = [
        "Each ratio multiplies the geometric mean: for one unit of a number, or for a level against its reference.",
        notes.conditional(context, context.fit.terms),
        notes.brief(context),
    ]
    yield Table(f"Ratios of Geometric Means for {unlogged_label(context)}", columns, rows, said, key="ratios")


FOCUS = (Entry("focus", "The question in focus", Chapter.SUMMARY, focus),)
RATIOS = (Entry("ratios", "Ratios", Chapter.MODEL, ratios, heading="Coefficients"),)
