"""What single options ask for: hypotheses, the bootstrap and corrections."""

from collections.abc import Iterator

from betaweight.analysis.model.corrections import reliabilities
from betaweight.analysis.stability.bootstrap import bootstrap_of
from betaweight.report.context import Context
from betaweight.report.document import Block, Column, Row, Table, Text, advice, rich, stat
from betaweight.report.entries import Chapter, Entry
from betaweight.report.numbers import statement
from betaweight.report.tables import notes
from betaweight.report.tables.columns import cells, column, headers, interval_column, spanned
from betaweight.report.tables.notes import is_stepped, of_final
from betaweight.report.tables.room import coefficient_rows
from betaweight.wording.numbers import format_level
from betaweight.wording.words import listing


def hypotheses(context: Context) -> Iterator[Block]:
    tests = context.records("tests")
    single = any(each["estimate"] is not None for each in tests)
    fields = ("estimate se ci " if single else "") + "f df1 df2 p"
    rows = [Row([each["hypothesis"], *cells(each, fields)]) for each in tests]
    said = [
        notes.brief(context),
        "The estimate is the left side minus the right." if single else "",
        advice("A small *p* is evidence against the hypothesis. A large one does not show that it is true."),
    ]
    yield Table("Tests of Hypotheses", headers(context, "Hypothesis", fields), rows, said, key="tests")


def bootstrap(context: Context) -> Iterator[Block]:
    found = bootstrap_of(context.analysis)
    fields = "b se ci beta beta_ci"
    rows = coefficient_rows(context.in_steps, found.coefficients.to_dicts(), lambda each: cells(each, fields))
    level = format_level(context.spec.level)
    of_b, of_beta = column(f"{level} CI of B", scale="b"), column(f"{level} CI of β", "statistic")
    columns = headers(context, "Predictor", fields, ci=of_b, beta_ci=of_beta)
    kind = "Percentile" if context.spec.percentile else "Bias-corrected and accelerated (BCa)"
    said = [
        f"{kind} intervals from {found.resamples - found.lost:,} resamples of "
        f"{'clusters' if context.spec.cluster else 'cases'}, with seed {context.spec.seed}.",
        "The terms that the search chose were kept fixed." if context.selected else "",
        notes.cases(context) if context.full else "",
    ]
    yield Table(f"Bootstrap Intervals{of_final(context)}", columns, rows, said, key="bootstrap")
    rows = [
        Row([str(each["model"]), stat("R²" if each["statistic"] == "r2" else "ΔR²"), *cells(each, "estimate se ci")])
        for each in found.fit.sort("model", maintain_order=True).to_dicts()
    ]
    columns = [Column("Model"), Column("Statistic"), Column("Estimate", "r2"), column("SE", "r2")]
    columns.append(interval_column(context, "r2"))
    said = [
        "From the same resamples.",
        "A change is that of the whole block." if is_stepped(context) and len(rows) > 1 else "",
    ]
    yield Table("Bootstrap Intervals of the Fit", columns, rows, said, key="bootstrap_fit", stub=2)


def corrected(context: Context) -> Iterator[Block]:
    found, spec = context.analysis.value("corrected"), context.spec
    fields = "plain_b plain_beta b beta" + (" reliability" if spec.reliability else "")
    rows = coefficient_rows(context, found.coefficients.to_dicts(), lambda each: cells(each, fields))
    columns = [
        Column("Predictor"),
        *spanned(context, "As observed", "b beta"),
        *spanned(context, "Corrected", "b beta"),
    ]
    columns += [Column("Reliability", "bounded")] if spec.reliability else []
    used = [(name, round(value, 3)) for name, value in reliabilities(context.analysis)]
    given = (("Reliabilities", used), ("Population SDs", spec.population_sd))
    said: list[Text] = [
        *(
            f"{what}: {listing((f'{name} {value:g}' for name, value in pairs), most=30)}."
            for what, pairs in given
            if pairs
        ),
        rich(
            "As observed, {}; corrected, {}.", *(statement("R²", r2, "r2") for r2 in (context.model.fit.r2, found.r2))
        ),
        "The corrected values are only as good as those figures, and have no standard errors.",
    ]
    causes = (["Measurement Error"] if spec.reliability else []) + (["Restricted Range"] if spec.population_sd else [])
    yield Table(f"Coefficients Corrected for {listing(causes)}", columns, rows, said, key="corrected")


TESTS = (Entry("tests", "Hypotheses", Chapter.MODEL, hypotheses),)
BOOTSTRAP = (Entry("bootstrap", "Bootstrap", Chapter.MODEL, bootstrap),)
CORRECTED = (Entry("corrected", "Corrected coefficients", Chapter.MODEL, corrected),)
