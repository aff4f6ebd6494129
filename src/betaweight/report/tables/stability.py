"""Whether the result would hold in new cases, and under other reasonable analyses."""

from collections.abc import Iterator, Mapping

from betaweight.analysis.stability import validation as settings
from betaweight.analysis.stability.robustness import reasons_not_run
from betaweight.design.design import INTERCEPT
from betaweight.report.context import Context
from betaweight.report.document import Block, Cell, Column, Number, Row, Table, Text, advice, rich
from betaweight.report.entries import Chapter, Entry
from betaweight.report.numbers import STARS_NOTE, stars
from betaweight.report.tables import notes
from betaweight.report.tables.columns import Record, cells, column, headers
from betaweight.report.tables.room import coefficient_rows, cut_note
from betaweight.wording.numbers import format_limit, format_number, format_precise

_VARIANTS = {
    "reported": "Reported",
    "hc3": "HC3",
    "bootstrap": "Bootstrap",
    "without_flagged": "Without flagged",
    "listwise": "Listwise",
    "pairwise": "Pairwise",
    "mean": "Means filled",
    "impute": "Imputed",
}


def validation(context: Context) -> Iterator[Block]:
    found, searched = context.analysis.value("validation"), context.spec.searches
    chose_penalty = context.spec.penalised and context.spec.fixed_penalty is None
    repeated = ", search repeated" if searched else ", penalty chosen afresh" if chose_penalty else ""
    measures = [
        ("In this sample", found.r2),
        ("In the population (Olkin-Pratt)", found.olkin_pratt_r2),
        ("Expected in a new sample (Stein)", found.stein_r2),
        ("Predicting each case from the others (PRESS)", found.predicted_r2),
        (f"{settings.FOLDS}-fold cross-validation{repeated}", found.cv_r2),
        (f"Optimism-corrected ({settings.RESAMPLES} bootstrap resamples){repeated}", found.corrected_r2),
        (f"Fitted to a random half{repeated}", found.split_fit_r2),
        ("That fit, tried on the other half", found.split_r2),
        ("The same search on a shuffled outcome", found.chance_r2),
    ]
    if context.paper:
        measures = [measures[0], *measures[4:6], measures[-1]]
    rows = [Row([name, value]) for name, value in measures if value is not None]
    said: list[Text] = [
        notes.cases(context) if context.paper else "",
        "" if found.press is None or context.paper else f"PRESS = {format_number(found.press)}.",
        advice(
            "A value far below the sample's *R*² means overfitting, and one below 0 is worse than guessing the mean."
        ),
        rich(
            "Olkin-Pratt, Stein and PRESS take the chosen terms as given, so they are still optimistic. "
            "The shuffled outcome shows the *R*² that the search reaches by chance alone."
        )
        if searched and not context.paper
        else "",
    ]
    title = "Apparent and Validated Accuracy" if context.paper else "Validation"
    yield Table(title, [Column("Estimate"), column("R²", "r2")], rows, said, key="validation")
    if found.shrunken:
        yield _shrunken(context, found.shrinkage_factor, found.shrunken)
    if found.inclusion:
        ranked, final = sorted(found.inclusion.items(), key=lambda each: -each[1]), context.model.terms
        shown = [each for place, each in enumerate(ranked) if place < context.most(20, 40) or each[0] in final]
        rows = [
            Row([context.short_labels.term(term), share, "Yes" if term in final else "No"]) for term, share in shown
        ]
        columns = [Column("Term"), Column("Chosen", "percent"), Column("In the final model")]
        said = [
            f"The share of {settings.RESAMPLES} bootstrap resamples in which the same search chose the term.",
            cut_note(context, len(shown), len(ranked), "terms"),
        ]
        yield Table("How Often Each Term Is Chosen", columns, rows, said, key="inclusion")


def _shrunken(context: Context, factor: float, shrunken: Mapping[str, float]) -> Table:
    records = (each for each in context.model.coefficients.to_dicts() if each["name"] in shrunken)
    fields = "b ci p" if context.paper else "b"

    def values(each: Record) -> list[Cell]:
        if context.paper and not context.sheet:  # readers will predict from these digits
            return [format_precise(each["b"]), *cells(each, "ci p"), format_precise(shrunken[each["name"]])]
        return [*cells(each, fields), shrunken[each["name"]]]

    rows = coefficient_rows(context, records, values)
    columns = [*headers(context, "Predictor", fields), Column(rich("Shrunken *B*"), "number", scale="b")]
    basis = notes.brief(context), notes.fit(context), notes.coding(context, context.fit.terms), notes.centring(context)
    said = [
        *(basis if context.paper else ()),
        f"A shrunken slope is the fitted one times {format_number(factor, 'fine')}, the mean calibration slope "
        f"of the models of {settings.RESAMPLES} bootstrap resamples.",
        "The intercept is re-estimated to keep the mean prediction." if context.fit.intercept else "",
        "The tables of accuracy are of the equation as fitted." if context.paper else "",
        advice("The shrunken equation should predict new cases better."),
    ]
    return Table("The Equation, as Fitted and Shrunken for New Cases", columns, rows, said, key="shrunken")


def robustness(context: Context) -> Iterator[Block]:
    """Each analysis has a row, with its interval. A terminal has room for that only for the focus."""
    records, formula = context.records("robustness"), context.formula
    reasons = reasons_not_run(context.analysis)
    variants = list(dict.fromkeys(each["variant"] for each in records if not each["reason"]))
    focus = [term.name for term in formula.terms if context.data.focus in dict(term.parts)]
    terms = {column.name: column.term for column in context.design.columns}
    names = [name for name in context.fit.names if name != INTERCEPT] or [INTERCEPT]
    names = [name for name in names if terms[name] in focus and not context.sheet] or names
    found = {(each["name"], each["variant"]): each for each in records if each["name"] in names}
    layout = _with_intervals if context.full or focus else _at_a_glance
    columns, rows, said = layout(context, {name: [found[name, each] for each in variants] for name in names})
    said += [
        f"A conclusion holds if an analysis agrees on its significance at α = {format_limit(context.spec.alpha)}, and "
        "then on its sign, and does not move the estimate by both a standard error and a tenth of its size.",
        "A dash stands where there is no test."
        if any(each["p"] is None and not each["reason"] for each in found.values())
        else "",
        "The terms that the search chose were kept fixed." if context.selected else "",
        *(advice("{}: not run. {}", _VARIANTS[variant], reason) for variant, reason in reasons.items()),
    ]
    yield Table("The Coefficients Under Other Analyses", [*columns, Column("Holds")], rows, said, key="robustness")


Layout = tuple[list[Column], list[Row], list[Text]]


def _with_intervals(context: Context, by_name: Mapping[str, list[Record]]) -> Layout:
    rows, shown = [], list(by_name)[: context.most(12, 40)]
    for name in shown:
        rows.append(Row([context.short_labels.coefficient(name)], heading=True))
        for each in by_name[name]:
            verdict = [] if each["variant"] == "reported" else [each["shift"], _verdict([each])]
            rows.append(Row([_VARIANTS[each["variant"]], *cells(each, "b se ci p", needs="p"), *verdict], 1))
    columns = headers(context, "Analysis", "b se ci p shift", shift=Column("Shift", "statistic"))
    said = "Shift = the distance from the reported estimate, in its standard errors."
    return columns, rows, [said, cut_note(context, len(shown), len(by_name), "coefficients")]


def _at_a_glance(context: Context, by_name: Mapping[str, list[Record]]) -> Layout:
    def cell(each: Record) -> Cell:
        mark = stars(each["p"]) + ("†" if each["holds"] is False else "")
        return "—" if each["p"] is None else Number(each["b"], mark=mark)

    def values(record: Record) -> list[Cell]:
        return [*map(cell, by_name[record["name"]]), _verdict(by_name[record["name"]][1:])]

    columns = [Column(_VARIANTS[each["variant"]], "number", scale="b") for each in next(iter(by_name.values()))]
    said = rich("Each cell is *B*, with the significance that it has there. † marks one that does not hold.")
    rows = coefficient_rows(context, ({"name": name} for name in by_name), values)
    return [Column("Predictor"), *columns], rows, [said, STARS_NOTE]


def _verdict(variants: list[Record]) -> str:
    judged = [each["holds"] for each in variants if each["holds"] is not None]
    return "" if not judged else "Yes" if all(judged) else "No"


VALIDATION = (Entry("validation", "Validation", Chapter.TRUST, validation),)
ROBUSTNESS = (Entry("robustness", "Robustness", Chapter.TRUST, robustness),)
