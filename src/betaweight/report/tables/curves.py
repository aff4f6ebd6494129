"""The tests of each spline or polynomial, and differences along it."""

from collections.abc import Iterator
from functools import partial

from betaweight.report.context import Context
from betaweight.report.document import Block, Row, Table, Text, rich
from betaweight.report.entries import Chapter, Entry
from betaweight.report.numbers import f_text
from betaweight.report.tables import notes
from betaweight.report.tables.columns import Record, cells, headers
from betaweight.report.tables.room import cut_note, nested_rows


def _tests(context: Context) -> Table:
    rows = []
    for each in context.records("linearity"):
        rows += [
            Row([context.short_labels.variable(each["predictor"])]),
            Row(["Whole curve", *cells(each, "whole_f whole_df1 whole_df2 whole_p", "whole_f")], indent=1),
            Row(["Departure from a line", *cells(each, "f df1 df2 p", "f")], indent=1),
        ]
    moderated = context.analysis.table("curve_contrasts")["moderator"].count()
    said = [
        "Each test takes in the predictor's products too." if moderated else "",
        notes.knots(context, context.fit.terms),
        notes.brief(context),
    ]
    return Table("Tests of Curves", headers(context, "Predictor", "f df1 df2 p"), rows, said, key="linearity")


def _contrasts(context: Context) -> Table:
    table, most = context.analysis.table("curve_contrasts"), context.most(36, 120)
    labels, fields, lines = context.short_labels, "difference se t p ci", []
    for each in table.head(most).to_dicts():
        name, moderator, at = each["predictor"], each["moderator"], each["moderator_at"]
        place = each["where"] if at is None else labels.value(moderator, at)
        heading = labels.variable(name) + (f", with {labels.variable(moderator)} {place}" if place else "")
        ends = " vs. ".join(labels.value(name, each[end]) for end in ("at", "versus"))
        lines.append((heading, ends, cells(each, fields, "difference")))
    said = [
        "Each is the prediction at the first value less that at the second, with the other predictors held constant.",
        *(map(partial(_test_note, context), context.records("linearity")) if context.paper else ()),
        notes.brief(context),
        cut_note(context, most, len(table), "differences"),
    ]
    columns = headers(context, "Values", fields)
    title = f"Differences in {notes.outcome_label(context)} Along Curves"
    return Table(title, columns, nested_rows(lines), said, key="curve_contrasts")


def _test_note(context: Context, row: Record) -> Text:
    name, tests = context.short_labels.variable(row["predictor"]), (f_text(row, "whole_"), f_text(row))
    return rich("Test of the curve of {}: {}; of its departure from a line: {}.", name, *tests) if all(tests) else ""


def curves(context: Context) -> Iterator[Block]:
    if not context.perfect:
        yield _tests(context)
    if len(context.analysis.table("curve_contrasts")):
        yield _contrasts(context)


CURVES = (Entry("curves", "Curves", Chapter.MODEL, curves),)
