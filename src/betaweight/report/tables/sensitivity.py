"""How far the focus's result could be undone by a confounder that was not measured, or by a few cases."""

from collections.abc import Iterator

from betaweight.analysis.stability.confounding import MOST_EXAMINED
from betaweight.report.context import Context
from betaweight.report.document import Block, Cell, Column, Row, Table, Text, rich
from betaweight.report.entries import Chapter, Entry
from betaweight.report.tables import notes
from betaweight.report.tables.columns import cells, column
from betaweight.report.tables.room import cut_note
from betaweight.wording.numbers import format_limit
from betaweight.wording.words import listing

_MOST_LISTED = 6


def confounding(context: Context) -> Iterator[Block]:
    records, labels = context.records("confounding"), context.short_labels
    fields = "partial_r2 robustness_value robustness_value_alpha"
    columns = [
        Column("Predictor"),
        column("Partial R²", "percent"),
        Column("To reach zero", "percent", "Robustness value"),
        Column("To lose significance", "percent", "Robustness value"),
    ]
    said = [
        "A robustness value is the share of the remaining variance of both the predictor and the outcome that "
        "unmeasured confounders would have to explain (Cinelli & Hazlett, 2020).",
        f"α = {format_limit(context.spec.alpha)}.",
        "Significance is here that of the classical test." if context.fit.se_kind != "classical" else "",
        notes.conditional(context, context.fit.terms),
        f"At most {MOST_EXAMINED} coefficients are examined." if len(records) == MOST_EXAMINED else "",
    ]
    rows = [Row([labels.coefficient(each["name"]), *cells(each, fields)]) for each in records]
    yield Table("Sensitivity to Unmeasured Confounding", columns, rows, said, key="confounding")
    yield from _benchmarks(context)


def _benchmarks(context: Context) -> Iterator[Block]:
    rows, labels = [], context.short_labels
    cut: Text = ""
    for (name,), table in context.analysis.table("benchmarks").partition_by("name", as_dict=True).items():
        b = context.fit.coefficients.b[context.fit.names.index(name)]
        left = {(each["covariate"], each["times"]): each["b"] for each in table.to_dicts()}
        once = sorted(table.filter(times=1).to_dicts(), key=lambda each: -abs(each["b"] - b) if each["b"] else -1e300)
        shown = once[: context.most(5, 10)]
        cut = cut or cut_note(context, len(shown), len(once), "covariates")
        rows.append(Row([labels.coefficient(name), None, None, b], heading=True))
        for each in shown:
            values = [left[each["covariate"], times] or "—" for times in (1, 3)]
            rows.append(Row([labels.term(each["covariate"]), each["r2_focus"], each["r2_outcome"], *values], 1))
    columns = [
        Column("As strong as"),
        *(Column(name, "percent", "It would explain") for name in ("Predictor", "Outcome")),
        *(Column(name, "number", rich("*B* would be"), scale="b") for name in ("As strong", "3 times")),
    ]
    said: list[Text] = [
        "Each row is the worst that a confounder could do if it were as strong as that covariate, or three times as "
        "strong. The shares are of the remaining variance. A dash marks a strength that none can have.",
        cut,
    ]
    if rows:
        yield Table("Confounders as Strong as the Measured Covariates", columns, rows, said, key="benchmarks")


def fragility(context: Context) -> Iterator[Block]:
    records, rows = context.records("fragility"), []
    for each in records:
        if each["target"] == "significance":
            rows.append(Row([context.short_labels.coefficient(each["name"])], heading=True))
        typical: Cell = each["typical"] or "—"
        if each["count"]:
            named = listing(map(str, each["rows"]), most=context.most(_MOST_LISTED, _MOST_LISTED, 1_000))
            values: list[Cell] = [each["count"], each["share"], typical, each["b"], each["p"], named]
        else:
            values = [f"> {each['tried']:,}", None, typical]
        rows.append(Row([each["target"].capitalize(), *values], 1))
    columns = [Column("To change"), Column("Cases", "count"), Column("Share", "percent"), Column("Typical", "count")]
    columns += [column("B", scale="b"), column("p", "p"), Column("Rows", optional=True)]
    said: list[Text] = [
        rich("The cases were ranked by influence, and *B* and *p* are from refitting without them."),
        "A smaller set may exist.",
        rich("Typical = the median count in simulated normal samples with the same size and *t*."),
    ]
    yield Table("Cases Without Which the Conclusion Changes", columns, rows, said, key="fragility")


SENSITIVITY = (
    Entry("confounding", "Unmeasured confounding", Chapter.TRUST, confounding, heading="Sensitivity"),
    Entry("fragility", "Fragility", Chapter.TRUST, fragility, heading="Sensitivity"),
)
