"""The coefficients, their correlations with the outcome, the tests by term and the covariances."""

from collections.abc import Iterator, Sequence

from betaweight.analysis.models import Model
from betaweight.design.design import INTERCEPT
from betaweight.report.context import Context
from betaweight.report.document import Block, Column, Number, Row, Table, Text, advice, rich
from betaweight.report.entries import Chapter, Entry, has_slopes
from betaweight.report.numbers import STARS_NOTE, stars
from betaweight.report.tables import notes
from betaweight.report.tables.columns import cells, column, headers
from betaweight.report.tables.notes import is_stepped, of_final, outcome_label
from betaweight.report.tables.room import coefficient_rows, cut_note, detailed_models, term_rows
from betaweight.wording.messages import setting
from betaweight.wording.numbers import Style

_SS_TYPES = {
    1: "Type I tests: each term after those above it.",
    2: "Type II tests: each term after all the terms that do not contain it.",
    3: "Type III tests: each term after all the others, with levels weighted equally.",
}


def coefficients(context: Context) -> Iterator[Block]:
    """A report has the steps in a table of their own, as a paper would. The terminal has one table for all."""
    context = context.in_steps
    stacked = detailed_models(context) if not context.full else detailed_models(context)[-1:]
    several, rows = len(stacked) > 1, []
    for number, model in stacked:
        rows += [Row([f"Model {number}"], heading=True)] if several else []
        rows += _rows(context, model, "b se beta t p ci", int(several))
    columns = headers(context, "Predictor", "b se beta t p ci")
    title = f"Coefficients{'' if several else of_final(context)} for {outcome_label(context)}"
    fit = notes.fit(context) if context.full else ""
    if context.full and len(detailed_models(context)) > 1:
        yield _hierarchical(context)
    if rows:
        yield Table(title, columns, rows, _notes(context, [model for _, model in stacked], fit), key="coefficients")


def _rows(context: Context, model: Model, fields: str, indent: int = 0) -> list[Row]:
    splines = context.design.spline_columns
    records = [each | {"beta": None} if each["name"] in splines else each for each in model.coefficients.to_dicts()]
    known = (each for each in records if each["name"] != INTERCEPT or not context.data.lacking)
    return coefficient_rows(context, known, lambda each: cells(each, fields, needs="b"), indent)


def _notes(context: Context, models: Sequence[Model], fit: Text = "") -> list[Text]:
    terms = sorted({term for model in models for term in model.fitted.terms})
    interval = "" if context.spec.penalised else "CI = confidence interval of *B*; "
    return [
        notes.cases(context),
        fit,
        *notes.joint_tests(context),
        rich(f"{interval}β = standardized *B*.") if context.full else "",
        notes.coding(context, terms),
        notes.knots(context, terms)
        and rich("A spline's *B* is the difference in the outcome between two of its knots."),
        notes.centring(context),
        notes.conditional(context, terms),
        notes.errors(context, classical=context.full),
        "A dash marks a column that adds nothing to the others." if any(model.aliased for model in models) else "",
        notes.origin(context) if context.paper else "",
        notes.searched(context) if context.full else "",
    ]


def _hierarchical(context: Context) -> Table:
    rows, last = [], 0
    for number, model in detailed_models(context):
        # Where steps were skipped, this model's own change would not be that from the model above it.
        change = Number(model.change.r2, mark=stars(model.change.p)) if number == last + 1 else None
        rows.append(Row([f"Step {number}", *[None] * 5, model.fit.r2, change], heading=True))
        rows += _rows(context, model, "b se beta p ci", 1)
        last = number
    columns = headers(context, "Predictor", "b se beta p ci r2 change", change=column("ΔR²", "r2"))
    title = f"{'Stepwise' if is_stepped(context) else 'Hierarchical'} Regression Results for {outcome_label(context)}"
    said = [*_notes(context, [model for _, model in detailed_models(context)]), STARS_NOTE]
    return Table(title, columns, rows, said, key="hierarchical")


def correlations(context: Context) -> Iterator[Block]:
    skipped = {INTERCEPT, *context.design.spline_columns}
    records = [each for each in context.model.coefficients.to_dicts() if each["name"] not in skipped]
    if not records:
        return
    fields = "b_unadjusted r partial part tolerance vif"
    rows = coefficient_rows(context, records, lambda each: cells(each, fields, needs="b"))
    kinds = {"r": "Zero-order", "partial": "Partial", "part": "Part"}
    own = {field: Column(name, "bounded", "Correlation") for field, name in kinds.items()}
    columns = headers(
        context, "Predictor", fields, b_unadjusted=column("B alone"), vif=column("VIF", "statistic"), **own
    )
    centre = rich("Products and powers raise VIF harmlessly. To remove that, use {}.", setting(center=True))
    said = [
        notes.cases(context) if context.full else "",
        rich("*B* alone is the unadjusted slope, with no other term in the model."),
        rich("Part² is the *R*² that only this predictor adds."),
        advice("A VIF above 10 (tolerance below .10) is high."),
        centre if notes.conditional(context, context.fit.terms) and not context.spec.center else "",
    ]
    title = "Each Predictor Alone and With the Others" + of_final(context, "in")
    yield Table(title, columns, rows, said, key="predictors")


def term_tests(context: Context) -> Iterator[Block]:
    table, most = context.model.term_tests, context.most(100, 400)
    fit, is_classical = context.fit.statistics, context.fit.se_kind == "classical" and not context.imputations
    fields = "ss df f p partial_eta2 f2 gvif"
    if context.paper:
        fields = "ss df f p partial_eta2" if is_classical else "f df df2 p partial_eta2"
    rows = term_rows(context, table.head(most).to_dicts(), fields)
    rows += [Row(["Residual", fit.ss_residual, fit.df_residual])] if context.paper and is_classical else []
    ss = column("SS", "statistic" if fit.ss_residual >= 10 else "number")
    eta2, gvif = Column("Partial η²", "r2"), Column("GVIF", "statistic")
    columns = headers(context, "Term", fields, ss=ss, partial_eta2=eta2, gvif=gvif)
    said = [
        notes.brief(context),
        ["For the whole model, ", notes.fit(context)] if context.paper else "",
        _SS_TYPES[context.spec.ss_type] if len(table) > 1 else "",
        "" if context.paper else "A factor is tested as a whole.",
        *_limits_of_tests(context),
        rich("Partial η² = the term's *SS* / (its *SS* + the residual *SS*)."),
        "" if context.paper else "GVIF is the VIF of all its columns together.",
        cut_note(context, most, len(table), "terms"),
    ]
    title = f"Analysis of Variance for {outcome_label(context)}" if context.paper and is_classical else ""
    yield Table(title or f"Tests of Each Term{of_final(context)}", columns, rows, said, key="terms")


def _limits_of_tests(context: Context) -> Iterator[str]:
    fit, terms = context.fit, [context.formula.terms[term] for term in context.fit.terms]
    crossed = (term for term in fit.terms if len(context.design.codings[term]) > 1)
    if short := [context.formula.terms[t].name for t in crossed if len(fit.kept(t)) < len(context.design.groups[t])]:
        yield f"Empty cells leave part of {notes.term_labels(context, short)} untested, so it has fewer df."
        if context.spec.ss_type == 3:
            yield "The terms within it are tested on the cells that have cases, and not on marginal means."
    is_number = [name not in context.design.factors for term in terms if term.degree > 1 for name, _ in term.parts]
    if context.spec.ss_type == 3 and any(is_number):
        where = "at its centre" if context.design.centred else "0"
        yield f"A term that a number multiplies is tested where that number is {where}."


def covariance(context: Context) -> Iterator[Block]:
    table, names = context.analysis.table("covariance"), context.fit.names
    shown = names[: context.most(12, 16, 150)]
    labels = [f"{number}. {context.short_labels.coefficient(name)}" for number, name in enumerate(shown, 1)]
    for field, title in (("covariance", "Covariances"), ("correlation", "Correlations")):
        rows = [Row([label, *table[field].slice(at * len(names), at + 1)]) for at, label in enumerate(labels)]
        style: Style = "number" if field == "covariance" else "bounded"
        numbered = [Column(str(at + 1), style, scale="v") for at in range(len(shown))]
        said = [notes.errors(context), cut_note(context, len(shown), len(names), "coefficients")]
        yield Table(f"{title} of the Coefficients", [Column("Coefficient"), *numbered], rows, said, key=f"b_{field}")


TERMS = (Entry("terms", "Tests of terms", Chapter.MODEL, term_tests, has_slopes, heading="Coefficients"),)
COVARIANCE = (Entry("covariance", "Covariances", Chapter.MODEL, covariance, heading="Coefficients"),)
