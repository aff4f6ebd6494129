"""The groups of an analysis, side by side."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from betaweight.analysis.analysis import Analysis
from betaweight.report.context import Context
from betaweight.report.document import Block, Cell, Column, Number, Row, Table, Text, rich
from betaweight.report.numbers import STARS_NOTE, stars
from betaweight.report.sides import of_analyses
from betaweight.report.tables import notes, sides
from betaweight.report.tables.columns import Record, cells, headers, spanned
from betaweight.report.tables.notes import of_final
from betaweight.report.tables.room import cut_note
from betaweight.wording.messages import Words
from betaweight.wording.words import listing

Estimates = Mapping[str, Record]


def level(analysis: Analysis) -> str:
    return ", ".join((analysis.group or {}).values())


def side_by_side(context: Context, analyses: Sequence[Analysis]) -> Iterator[Block]:
    """`context` is that of the first group that could be fitted."""
    shown = analyses[: context.most(40, 100, 2_000)]
    cut = cut_note(context, len(shown), len(analyses), "groups")
    stub = ", ".join(map(context.short_labels.variable, context.analysis.group or ()))
    yield _fits(context, shown, stub, cut)
    fitted = [replace(context, analysis=each) for each in shown if not each.error]
    if len(fitted) > max(6, min(len(context.design.names) - 1, sides.MOST_SIDES)):
        yield _coefficients(context, fitted, stub, cut)
    elif len(fitted) > 1:
        yield sides.side_by_side(of_analyses(context, shown), "group_coefficients", [cut])


def _fits(context: Context, analyses: Sequence[Analysis], stub: str, cut: Text) -> Table:
    rows = []
    reasons: dict[Words, list[str]] = {}
    for each in analyses:
        values: list[Cell] = ["—"] if each.error else cells(vars(each.models[-1].fit), "r2 adj_r2 see f df1 df2 p")
        rows.append(Row([level(each), each.sample.n if each.sample else None, *values]))
        if each.error:
            reasons.setdefault(each.error.message, []).append(level(each))
    columns = headers(context, stub, "n r2 adj_r2 see f df1 df2 p")
    said: list[Text] = [
        rich("{} could not be fitted. {}", listing(levels), reason) for reason, levels in list(reasons.items())[:3]
    ]
    said += ["A dash marks each other group that could not be fitted."] if len(reasons) > 3 else []
    title = f"Fit{of_final(context)} in Each Group"
    return Table(title, columns, rows, [*said, notes.origin(context), cut], key="groups")


def _coefficients(context: Context, groups: Sequence[Context], stub: str, cut: Text) -> Table:
    """Too many groups for a column each get a row each."""
    estimates = [{each["name"]: each for each in group.model.coefficients.to_dicts()} for group in groups]
    # A level that the first group lacks is known only to the groups that have it.
    home = {name: group for group, own in zip(groups[::-1], estimates[::-1], strict=True) for name in own}
    order = {term.name: place for place, term in enumerate(context.formula.terms)}
    terms = {name: each["term"] for own in estimates for name, each in own.items()}
    names = sorted(terms, key=lambda name: order.get(terms[name], -1))
    labels = {name: home[name].short_labels.coefficient(name) for name in names}
    shown = names[: context.most(6, 10, 100)]
    columns = [Column(stub), *(each for name in shown for each in spanned(context, labels[name], "b se", name))]
    rows = [
        Row([level(group.analysis), *(cell for name in shown for cell in _estimate(own, name))])
        for group, own in zip(groups, estimates, strict=True)
    ]
    said = [
        _references(context, groups),
        "Each group is centred on its own values." if context.spec.center else "",
        notes.errors(context, counts=False),
        cut_note(context, len(shown), len(names), "coefficients"),
        cut,
        STARS_NOTE,
    ]
    return Table("Coefficients in Each Group", columns, rows, said, key="group_coefficients")


def _estimate(own: Estimates, name: str) -> list[Cell]:
    each = own.get(name)
    return [Number(each["b"], mark=stars(each["p"])), each["se"]] if each and each["b"] is not None else ["—", None]


def _references(context: Context, groups: Sequence[Context]) -> Text:
    names = [name for name in context.design.factors if len({notes.reference(group, name) for group in groups}) > 1]
    return notes.references_differ(context, names) or notes.coding(context, range(len(context.formula.terms)))
