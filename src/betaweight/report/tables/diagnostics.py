"""The checks of the assumptions, the cases, and collinearity."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from betaweight.analysis.diagnostics import case_statistics
from betaweight.analysis.diagnostics.collinearity import VIF_NOTE, overlaps
from betaweight.analysis.diagnostics.plot_lines import leverage_limit
from betaweight.design.cases import id_text
from betaweight.report.context import Context
from betaweight.report.document import Block, Bullets, Column, Number, Paragraph, Row, Table, Text, advice, rich
from betaweight.report.entries import Build, Chapter, Entry
from betaweight.report.tables import notes
from betaweight.report.tables.columns import Record, cells, column, headers
from betaweight.report.tables.notes import term_labels
from betaweight.report.tables.room import coefficient_rows, cut_note
from betaweight.wording.messages import named, setting
from betaweight.wording.numbers import Style, format_number
from betaweight.wording.words import counted, listing

# What each check looks for, its name and its statistic.
_CHECKS = {
    "breusch_pagan": ("Unequal spread", "Breusch-Pagan χ²"),
    "levene": ("Unequal spread in groups", "Levene *F*"),
    "reset": ("A curve", "RESET *F*"),
    "shapiro_wilk": ("Non-normal residuals", "Shapiro-Wilk *W*"),
    "skewness_kurtosis": ("Non-normal residuals", "Skewness, kurtosis χ²"),
    "durbin_watson": ("Similar neighbours", "Durbin-Watson *d*"),
    "outlier": ("An outlier", "Bonferroni *t*"),
}
_CASE_COLUMNS = {
    "observed": Column("Observed", "number", scale="y"),
    "predicted": Column("Predicted", "number", scale="y"),
    "residual": Column("Residual", "number", scale="y"),
    "z_residual": column("z", "statistic"),
    "studentized_deleted": column("t", "statistic"),
    "leverage": Column("Leverage", "r2"),
    "mahalanobis": Column("Mahalanobis", "statistic"),
    "cook": column("Cook's D", "fine"),
    "dffits": Column("DFFITS", "statistic"),
    "covratio": Column("COVRATIO", "statistic"),
}
_IN_UNITS = ("predicted", "se_predicted", "adjusted_predicted", "residual", "deleted_residual")
_ABOUT_CASES = ("outlier", "influential", "lone_case", "binary_outcome")
_RESIDUALS = rich("*z* is the standardized residual, and *t* the studentized deleted one.")
_SAVE = rich("For a file with every statistic of every case, use {}.", named("save_cases"))
_SHOW = setting(show="cases")


def checks(context: Context) -> Iterator[Block]:
    records = context.records("checks")
    skipped: dict[str, list[str]] = {}
    for each in (each for each in records if each["reason"]):
        skipped.setdefault(each["reason"], []).append(_CHECKS[each["name"]][1].rpartition(" ")[0])
    rows = [_check_row(context, each) for each in records if not each["reason"]]
    if not rows:
        yield Paragraph(f"The assumptions could not be checked. {' '.join(skipped)}")
        return
    columns = [Column("Looks for"), *headers(context, "Test", "value df p", value=Column("Value", "statistic"))]
    said = [
        advice("A large *p* does not show that an assumption holds, and in a large sample a small one can be trivial."),
        advice("The findings weigh the size of each departure too."),
        rich("*d* is near 2 when neighbouring rows are unrelated.") if context.full else "",
        *(advice("{} could not be run. {}", listing(names), reason) for reason, names in skipped.items()),
    ]
    yield Table("Checks of the Assumptions", columns, rows, said, key="checks", stub=2)


def _check_row(context: Context, each: Record) -> Row:
    what, test = _CHECKS[each["name"]]
    if each["name"] == "outlier":
        what += f" ({each['about']})"
    elif each["about"] and context.significant(each["p"]):
        what += f" (most with {context.short_labels.term(each['about']) if context.full else each['about']})"
    value = Number(each["statistic"], "r2" if each["name"] == "shapiro_wilk" else None)
    df = ", ".join(format_number(each[name], "df") for name in ("df", "df2") if each[name] is not None)
    return Row([what, rich(test), value, df.replace(" ", "\xa0"), each["p"]])


def flagged(context: Context) -> Iterator[Block]:
    table, flagging = context.analysis.table("flagged"), case_statistics.flagging(context.fit)
    limit, cook = f"{case_statistics.RESIDUAL_LIMIT:g}", format_number(flagging.cook_limit)
    if table.is_empty():
        text = "No case has a studentized deleted residual beyond ±{} or a Cook's *D* above {}."
        yield Paragraph(rich(text, limit, cook))
        return
    asked, total = context.full or "cases" in context.sections, flagging.flagged
    if not asked and not any(each.code in _ABOUT_CASES for each in context.findings):
        text = "Studentized deleted residuals beyond ±{}: {}. Chance gives about 3 in 1,000. To list them, use {}."
        yield Paragraph(rich(text, limit, counted(total, "row"), _SHOW))
        return
    shown = table.head(context.most(25 if asked else 5, 25)).to_dicts()
    rest = _SAVE if asked else rich("To list more, use {}.", _SHOW)
    leverage = format_number(leverage_limit(context.fit), "r2")
    said = [
        _RESIDUALS,
        rich("A case is flagged if *t* is beyond ±{}, as about 3 in 1,000 are by chance,", limit),
        rich("or if Cook's *D* is above {}. The most influential come first.", cook),
        rich("The usual limits are 1 for *D*, and {} (twice the mean) for leverage.", leverage),
        cut_note(context, len(shown), total, "flagged cases", rest),
    ]
    fields = "observed predicted z_residual studentized_deleted leverage cook"
    yield _case_table(context, "Flagged Cases", "flagged", shown, fields, said)


def _case_table(
    context: Context, title: str, key: str, records: Sequence[Record], fields: str, said: list[Text]
) -> Table:
    stub = [Column("Row"), Column(context.spec.id)] if context.spec.id else [Column("Row")]
    columns = [*stub, *(_CASE_COLUMNS[name] for name in fields.split())]
    rows = [
        Row([each["row"], *([id_text(each["id"])] if context.spec.id else []), *cells(each, fields)])
        for each in records
    ]
    return Table(title, columns, rows, said, key=key, stub=len(stub))


def residual_statistics(context: Context) -> Iterator[Block]:
    rows = []
    for each in context.records("residual_statistics"):
        # A mean that is zero by construction would otherwise print its rounding error.
        mean = 0.0 if each["sd"] and abs(each["mean"]) < 1e-9 * each["sd"] else each["mean"]
        style: Style = "number" if 0 < context.model.fit.see < 0.1 and each["name"] in _IN_UNITS else "fine"
        values = [Number(value, style) for value in (each["min"], each["max"], mean, each["sd"])]
        rows.append(Row([case_statistics.LABELS[each["name"]], *values]))
    columns = [Column("Statistic"), *(column(name, scale="r") for name in ("Minimum", "Maximum", "M", "SD"))]
    yield Table("Residual Statistics", columns, rows, key="residual_statistics")


def cases(context: Context) -> Iterator[Block]:
    fields = "predicted residual z_residual studentized_deleted leverage cook"
    fields += " mahalanobis dffits covratio" if context.full else ""
    most = context.most(30, 200)
    records: list[Record] = []
    for chunk in case_statistics.case_chunks(context.fit, fields.split()):
        records += chunk.head(most - len(records)).to_dicts()
        if len(records) == most:
            break
    cut = cut_note(context, len(records), context.data.sample.analysed_rows, "rows", _SAVE)
    yield _case_table(context, "Statistics of Each Case", "cases", records, fields, [_RESIDUALS, cut or _SAVE])


def collinearity(context: Context) -> Iterator[Block]:
    yield from _overlaps(context)
    dimensions = context.analysis.table("collinearity")
    shown = dimensions.tail(context.most(6, 8, 50)).to_dicts()
    rows = [
        Row(["Eigenvalue", *(Number(each["eigenvalue"], "number") for each in shown)]),
        Row(["Condition index", *(Number(each["condition_index"], "statistic") for each in shown)]),
        Row(["Variance proportions"], heading=True),
        *coefficient_rows(
            context,
            ({"name": name} for name in context.fit.names),
            lambda record: [each["proportions"][record["name"]] for each in shown],
            indent=1,
        ),
    ]
    columns = [Column(""), *(Column(str(each["dimension"]), "bounded", "Dimension", scale="e") for each in shown)]
    said = [
        "A condition index above 30, with two or more proportions above .50 under it, marks columns that nearly "
        "determine one another.",
        ""
        if context.spec.center
        else "A predictor whose values lie far from zero pairs harmlessly with the intercept.",
        cut_note(context, len(shown), len(dimensions), "dimensions, the weakest ones,"),
    ]
    yield Table("Collinearity Diagnostics", columns, rows, said, key="collinearity")


def _overlaps(context: Context) -> Iterator[Block]:
    fit = context.fit
    if not fit.intercept or len(fit.terms) < 2:
        return
    sentences = [
        f"{term_labels(context, [each.term])} overlaps with "
        f"{term_labels(context, each.others) or 'the other predictors'} "
        f"(VIF = {format_number(each.vif, 'statistic')}), which makes its standard error "
        f"{each.error_ratio:,.1f} times as large."
        for each in overlaps(fit)
    ]
    aside = ", apart from the overlap of a product with its own parts" if notes.conditional(context, fit.terms) else ""
    yield Bullets(sentences) if sentences else Paragraph(f"No term has a VIF of {VIF_NOTE:g} or more{aside}.")


def _summary_is_quick(context: Context) -> bool:
    return context.full and context.has_residuals and context.analysis.is_small


def _of_one(build: Build) -> Build:
    """Its tables say which imputation they show."""

    def noted(context: Context) -> Iterator[Block]:
        for block in build(context):
            yield replace(block, notes=[*block.notes, context.examined_note]) if isinstance(block, Table) else block

    return noted


_FLAGGED = Entry("flagged", "Influence", Chapter.TRUST, _of_one(flagged), lambda context: context.has_residuals)
_SUMMARY = Entry("residual_statistics", "Residuals", Chapter.TRUST, _of_one(residual_statistics), heading="Influence")
CHECKS = (
    Entry("checks", "Checks", Chapter.TRUST, _of_one(checks)),
    _FLAGGED,
    _SUMMARY._replace(wanted=_summary_is_quick),
)
CASES = (_FLAGGED, _SUMMARY, Entry("cases", "Each case", Chapter.TRUST, _of_one(cases), lambda each: each.has_cases))
COLLINEARITY = (Entry("collinearity", "Collinearity", Chapter.TRUST, _of_one(collinearity)),)
