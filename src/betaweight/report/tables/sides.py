"""One table with a column for each model, and the tests between the models."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from betaweight.analysis.analysis import Analysis
from betaweight.analysis.comparing.slopes import slope_differences
from betaweight.analysis.comparing.versus import focus_tests, holm, versus
from betaweight.fitting.fit import Change, FitStatistics
from betaweight.report.context import Context
from betaweight.report.document import (
    Block,
    Cell,
    Column,
    Estimate,
    Interval,
    Number,
    Paragraph,
    Row,
    Table,
    Text,
    rich,
)
from betaweight.report.numbers import STARS_NOTE, interval_ends, stars
from betaweight.report.prose.comparing import slope_sentences
from betaweight.report.sides import Side, decimals_of, of_blocks, shown_coefficients
from betaweight.report.tables import notes
from betaweight.report.tables.columns import Record, cells, column, headers, spanned
from betaweight.report.tables.room import cut_note
from betaweight.wording.numbers import Style, format_level, format_number
from betaweight.wording.words import listing

MOST_SIDES = 12
_MOST_WITH_INTERVALS = 3  # with more, and no focus, there is room for standard errors only


def blocks(context: Context) -> Iterator[Block]:
    sides = of_blocks(context)
    table = side_by_side(sides)
    yield _with_tests(table, sides) if context.paper and not context.sheet else table


def _with_tests(table: Table, sides: Sequence[Side]) -> Table:
    """A paper has no other table of the blocks, so this one gains the tests of each."""
    changes = {now.heading: now.model.fitted.change_from(before.model.fitted) for before, now in pairwise(sides)}
    rows = [
        *table.rows,
        _across(sides, rich("Δ*R*²"), lambda side: Number(getattr(changes.get(side.heading), "r2", None), "r2")),
        _across(sides, rich("Δ*F* (*df*)"), lambda side: _test(changes.get(side.heading))),
    ]
    return replace(table, rows=rows, notes=[*table.notes, *notes.joint_tests(sides[-1].context)])


def _test(found: FitStatistics | Change | None) -> Cell:
    if found is None or found.f is None:
        return None
    df = ", ".join(format_number(each, "df") for each in (found.df1, found.df2))
    return f"{format_number(found.f, 'statistic')}{stars(found.p)} ({df})"


def side_by_side(sides: Sequence[Side], key: str = "models", more: Sequence[Text] = ()) -> Table:
    sides = [replace(side, context=side.context.in_steps) for side in sides]
    context, focused = sides[0].context, any(side.in_focus for side in sides)
    intervals, terms = focused or len(sides) <= _MOST_WITH_INTERVALS, shown_coefficients(sides)
    rows = [row for term, names in terms.items() for row in _term_rows(sides, term, names, intervals, focused)]
    shown = rows[: context.most(80, 200)]
    interval = ("[{} CI]" if context.paper else "({} CI)").format(format_level(context.spec.level))
    spread = rich("*B* {}", interval) if intervals else rich("*B* (*SE*)")
    tested = any(row["se"] is not None for side in sides for row in side.estimates.values())
    columns = [Column(spread if tested else rich("*B*"), "number", s.heading) for s in sides]
    if _ends_in_detail(sides):
        columns += spanned(context, sides[-1].heading, "beta p")
    if context.sheet:
        columns = [Column(name, "number", side.heading) for side in sides for name in ("B", "SE", "Lower", "Upper")]
    said = [
        *(_adjustments(sides) if focused else ()),
        *_shared_notes(sides, focused),
        *more,
        cut_note(context, len(shown), len(rows), "rows"),
        STARS_NOTE if tested and (context.paper or not focused) and not context.sheet else "",
    ]
    return Table(_title(sides), [Column("Predictor"), *columns], [*shown, *_fit_rows(sides)], said, key=key)


def _ends_in_detail(sides: Sequence[Side]) -> bool:
    """Whether the last model has its β and p too, as the last block has in a paper."""
    first, last = sides[0].context, sides[-1].context
    return last.paper and not (last.sheet or sides[-1].in_focus) and last.analysis is first.analysis


def _title(sides: Sequence[Side]) -> str:
    outcomes = dict.fromkeys(notes.outcome_label(side.context) for side in sides)
    subject = listing(outcomes) if len(outcomes) < 3 else f"{len(outcomes)} Outcomes"
    for context in (side.context for side in sides if side.in_focus):
        return f"Association of {notes.set_off(context.short_labels.variable(context.data.focus or ''))} With {subject}"
    each = " at Each Step" if sides[0].step.startswith("Step") else " in Each Model"
    return f"Coefficients for {subject}" + (" in Each Group" if sides[0].context.analysis.group else each)


def _across(sides: Sequence[Side], label: Text, value: Callable[[Side], Cell], indent: int = 0) -> Row:
    """One value for each side, which in a spreadsheet has four columns."""
    values = [value(side) for side in sides]
    if sides[0].context.sheet:
        return Row([label, *(cell for each in values for cell in (each, None, None, None))], indent)
    # As text, a number lines up with the estimates above it.
    texts = (format_number(each.value, each.style or "number") if isinstance(each, Number) else each for each in values)
    return Row([label, *texts], indent)


def _term_rows(
    sides: Sequence[Side], term: str, names: dict[str, Side], intervals: bool, focused: bool
) -> Iterator[Row]:
    context = next(iter(names.values())).context
    decimals = decimals_of(sides, term)
    levels = {name: home.context.short_labels.level(name) for name, home in names.items()}
    if any(levels.values()):
        yield Row([context.short_labels.term(term)])
        if len(references := _references(sides, term)) == 1 and (reference := references.pop()):
            yield _across(sides, reference, lambda side: "Ref." if _references([side], term) - {None} else None, 1)
    for name, level in levels.items():
        values = [_cells(context, side.estimates.get(name), intervals, focused, decimals) for side in sides]
        if _ends_in_detail(sides) and (last := sides[-1].estimates.get(name)):
            values.append([None if name in context.design.spline_columns else last["beta"], last["p"]])
        label = level or names[name].context.short_labels.term(term)
        yield Row([label, *(cell for each in values for cell in each)], int(bool(level)))
    if focused:
        yield from _p_rows(sides, term, len(names) > 1)


def _references(sides: Sequence[Side], name: str) -> set[str | None]:
    holding = (side for side in sides if name in side.model.terms and name in side.context.design.factors)
    return {notes.reference(side.context, name) for side in holding}


def _cells(context: Context, row: Record | None, intervals: bool, focused: bool, decimals: int) -> list[Cell]:
    if context.sheet:
        return cells(row, "b se ci_low ci_high") if row else [None] * 4
    if row is None or row["b"] is None:
        return ["—" if row else None]
    b = format_number(row["b"], decimals=decimals) + ("" if focused else stars(row["p"]))
    if row["se"] is None:
        return [b]
    low, high = interval_ends(Interval(row["ci_low"], row["ci_high"]), decimals=decimals)
    limits = f"[{low},\xa0{high}]" if context.paper else f"({low}, {high})"  # a paper's cell wraps before its interval
    text = f"{b} {limits}" if intervals else f"{b} ({format_number(row['se'], decimals=decimals)})"
    return [Estimate(text, value=row["b"], decimals=decimals) if context.paper else text]


def _p_rows(sides: Sequence[Side], term: str, joint: bool) -> Iterator[Row]:
    def adjusted(side: Side) -> Cell:
        table = holm(side.context.analysis)
        return None if table is None else Number(dict(table.select("term", "p_adjusted").rows()).get(term), "p")

    label = rich("*p*, overall" if joint else "*p*")
    yield _across(sides, label, lambda side: Number(focus_tests(side.model.fitted).get(term), "p"), 1)
    if any(map(adjusted, sides)):
        yield _across(sides, rich("*p*, Holm-adjusted"), adjusted, 1)


def _fit_rows(sides: Sequence[Side]) -> Iterator[Row]:
    def row(symbol: str, field: str, style: Style) -> Row:
        return _across(sides, rich(symbol), lambda side: Number(getattr(side.model.fit, field), style))

    yield _across(sides, rich("*n*"), lambda side: Number(side.context.data.sample.n, "count"))
    yield row("*R*²", "r2", "r2")
    yield row("Adjusted *R*²", "adj_r2", "r2")
    if (context := sides[0].context).paper:
        yield _across(sides, rich("*F* (*df*)"), lambda side: _test(side.model.fit))
    # A likelihood takes the cases to be independent and equally likely to be drawn.

    is_independent = not (context.spec.sampling_weights or context.spec.cluster)
    has_tests = context.paper and context.analysis is sides[-1].context.analysis  # `_with_tests` adds those instead
    if any(side.step and side.model.fit.aic for side in sides) and is_independent and not has_tests:
        yield row("AIC", "aic", "statistic")


def _adjustments(sides: Sequence[Side]) -> Iterator[str]:
    """What each model holds constant, as an addition to the model before it where it is one."""
    said: dict[str, list[str]] = {}
    before: tuple[str, list[str]] = ("", [])
    for side in (each for each in sides if each.in_focus):
        covariates = [term for term in side.model.terms if term not in side.in_focus]
        words = f"adjusted for {notes.term_labels(side.context, covariates, 40)}" if covariates else "unadjusted"
        if before[1] and side.step and set(before[1]) < set(covariates):
            further = notes.term_labels(side.context, [term for term in covariates if term not in before[1]], 40)
            words = f"adjusted as {before[0]}, and for {further}"
        if (side.step, covariates) != before:
            said.setdefault(words, []).append(side.step or side.heading)
        before = side.step, covariates
    for words, steps in said.items():
        who = listing(dict.fromkeys(steps)) if len(said) > 1 else "Each model"
        yield f"{who} {'are' if len(said) > 1 and len(set(steps)) > 1 else 'is'} {words}."


def _shared_notes(sides: Sequence[Side], focused: bool) -> Iterator[Text]:
    """Each is said once, or for each side where they differ."""
    context, spec = sides[-1].context, sides[-1].context.spec
    yield rich("*B* = unstandardized coefficient" + ("; β = standardized." if _ends_in_detail(sides) else "."))
    names = {name for side in sides for name in side.context.design.factors}
    yield notes.references_differ(context, sorted(name for name in names if len(_references(sides, name)) > 1))
    shown = shown_coefficients(sides)
    terms = [at for at, term in enumerate(context.formula.terms) if term.name in shown]
    yield "Each group is centred on its own values." if spec.center and spec.by else notes.centring(context)
    yield notes.conditional(context, terms)
    if focused and any(holm(side.context.analysis) is not None for side in sides):
        yield "Holm's adjustment allows for the number of outcomes."
    yield notes.weights(context)
    yield notes.errors(context, counts=len({notes.errors(side.context) for side in sides}) == 1)
    yield notes.origin(context)
    yield notes.searched(context)


def between_models(sides: Sequence[Side]) -> Iterator[Block]:
    rows, context = [], sides[0].context
    for side in sides:
        if found := versus(side.context.analysis):
            aic = None if context.spec.sampling_weights or context.spec.cluster else found.aic
            rows.append(Row([f"{side.heading} against Model {found.model}", found.r2, aic]))
            tests = {"Terms added": found.adds, "Terms dropped": found.lacks}
            for label, test in ((label, test) for label, test in tests.items() if test):
                rows.append(Row([label, None, None, *cells(vars(test), "f df1 df2 p")], 1))
    own = {"r2": column("ΔR²", "r2"), "aic": column("ΔAIC", "statistic")}
    said = [
        "Each test is of the terms that one model has and the other lacks. The models share their cases.",
        notes.errors(context, counts=False),
    ]
    if rows:
        columns = headers(context, "Comparison", "r2 aic f df1 df2 p", **own)
        yield Table("Each Model Against the One Before", columns, rows, said, key="versus")


def between_groups(context: Context, analyses: Sequence[Analysis]) -> Iterator[Block]:
    tests, rows = slope_differences(analyses), []
    models = tests.partition_by("outcome", "model", as_dict=True)
    for (outcome, number), table in models.items():
        heading = f"{context.short_labels.variable(outcome)}, Model {number}"
        rows += [Row([heading], heading=True)] if len(models) > 1 else []
        for each in table.to_dicts():
            label = context.short_labels.term(each["term"]) if each["term"] else "All slopes"
            rows.append(Row([label, *cells(each, "f df1 df2 p")], int(len(models) > 1)))
    variances = "It takes the groups to have one residual variance"
    variances += ", or uses HC3 standard errors where they plainly do not." if "hc3" in tests["se_kind"] else "."
    if set(tests["se_kind"]) == {"hc3"}:
        variances = "It uses HC3 standard errors, as the groups' residual variances differ."
    said = [
        "Each test is of a term's interaction with the groups, in one model of all the cases.",
        notes.errors(context, counts=False) or variances,
    ]
    if len(models) == 1 and (told := slope_sentences(context, analyses)):
        yield Paragraph(told)
    if rows:
        columns = headers(context, "Term", "f df1 df2 p")
        yield Table("Tests That the Slopes Differ Between Groups", columns, rows, said, key="slope_differences")


VERSUS = ()  # its tables are of several analyses at once, so the document adds them
