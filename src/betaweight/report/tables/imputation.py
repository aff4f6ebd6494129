"""What was missing, what was imputed, and the pooled result beside that of the complete cases."""

from collections.abc import Iterator

from betaweight.analysis.imputation.gaps import MOST_PATTERNS
from betaweight.report.context import Context
from betaweight.report.document import Block, Cell, Column, Number, Row, Table, Text, rich
from betaweight.report.entries import Chapter, Entry
from betaweight.report.tables.columns import Record, cells, column, spanned
from betaweight.report.tables.room import coefficient_rows, cut_note
from betaweight.wording.numbers import format_number
from betaweight.wording.words import listing


def patterns(context: Context) -> Iterator[Block]:
    found, label = context.records("missing_patterns"), context.short_labels.variable
    shown = found[: context.most(6, 15, MOST_PATTERNS)]
    lacks = (listing(map(label, each["lacks"]), most=context.most(4, 8)) or "Nothing" for each in shown)
    rows = [Row([names, *cells(each, "rows share")]) for names, each in zip(lacks, shown, strict=True)]
    if rows:
        left = 1 - sum(each["share"] for each in shown)
        said = f"Rarer patterns make up the other {format_number(left, 'percent')} of rows." if left > 1e-9 else ""
        columns = [Column("Missing"), Column("Rows", "count"), Column("Share", "percent")]
        yield Table("Patterns of Missing Values", columns, rows, [said], key="missing_patterns")


def values(context: Context) -> Iterator[Block]:
    found, rows, last = context.records("imputed_values"), [], None
    most = context.most(30, 100)
    for each in found[:most]:
        label, counts = context.short_labels.variable(each["name"]), [each["n_observed"], each["n_imputed"]]
        if each["level"] is None:
            rows.append(Row([label, *cells(each, "n_observed observed sd_observed n_imputed imputed sd_imputed")]))
            continue
        if each["name"] != last:
            rows.append(Row([label, counts[0], None, None, counts[1]]))
        observed, imputed = (Number(each[side], "percent") for side in ("observed", "imputed"))
        rows.append(Row([each["level"], None, observed, None, None, imputed], indent=1))
        last = each["name"]
    columns = [Column("Variable")]
    for side in ("Observed", "Imputed"):
        columns += [column("n", "count", spanner=side), *(column(each, spanner=side) for each in ("M", "SD"))]
    said: list[Text] = [
        "A level has its share in place of a mean." if last else "",
        "The two sides may well differ, as the cases with gaps do. Look for imputed values that are implausible.",
        _chains(context),
        cut_note(context, most, len(found), "rows"),
    ]
    if rows:
        yield Table("Observed and Imputed Values", columns, rows, said, key="imputed_values")


def _chains(context: Context) -> str:
    found = context.analysis.value("imputation")
    state = "settled" if found.settled else "not settled"
    return "" if found.settled is None else f"The chains had {state} after {found.rounds} rounds."


def pooling(context: Context) -> Iterator[Block]:
    complete = {each["name"]: each for each in context.records("complete_cases")}
    pooled = {each["name"]: each for each in context.model.coefficients.to_dicts()}

    def row(each: Record) -> list[Cell]:
        beside = cells(complete[each["name"]], "b se p") if each["name"] in complete else []
        return [*cells(pooled[each["name"]], "b se df p"), each["fmi"], each["mc_error"], *beside]

    columns = [Column("Predictor"), *spanned(context, "Pooled", "b se df p"), Column("FMI", "bounded", "Pooled")]
    columns += [Column("MC error", "number", "Pooled")]
    columns += spanned(context, "Complete cases", "b se p") if complete else []
    said = [
        rich(
            "FMI is the fraction of missing information. MC error is the Monte Carlo error: how much *B* would vary "
            "if the imputations were made again."
        ),
        rich("There are {} complete cases.", format_number(next(iter(complete.values()))["n"], "count"))
        if complete
        else "The complete cases are too few to fit, or are not in the file.",
    ]
    rows = coefficient_rows(context, context.records("pooling"), row)
    yield Table("Pooled and Complete-Case Coefficients", columns, rows, said, key="pooling")


IMPUTATION = (
    Entry("missing_patterns", "Missing values", Chapter.SAMPLE, patterns),
    Entry("imputed_values", "Imputed values", Chapter.SAMPLE, values, heading="Missing values"),
    Entry("pooling", "Imputed and complete cases", Chapter.TRUST, pooling),
)
