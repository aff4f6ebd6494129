"""The account of every row, the variables as they were used, and how the lost cases differ."""

from collections.abc import Iterator

from betaweight.fitting.sample import Sample
from betaweight.report.context import Context
from betaweight.report.document import Block, Cell, Column, Number, Paragraph, Row, Table, Text, join, rich
from betaweight.report.entries import Chapter, Entry
from betaweight.report.tables import notes
from betaweight.report.tables.columns import Record, column, headers
from betaweight.report.tables.room import cut_note, nested_rows
from betaweight.wording.numbers import format_number
from betaweight.wording.words import counted, listing, plural


def account(context: Context) -> Iterator[Block]:
    sample = context.data.sample
    if not context.has_cases:
        text: Text = rich("The data are a table of correlations among {}.", counted(sample.n, "case"))
    elif context.full and (sample.rows != sample.n or sample.missing):
        yield _account_table(context)
        return
    else:
        text = _account_sentence(context)
    yield Paragraph(text if context.full else rich("**Sample.** {}", text))


def _losses(context: Context) -> list[tuple[str, int]]:
    """Each reason for which rows were not analysed, with their count."""
    sample, spec = context.data.sample, context.spec
    filters = [f"where {spec.where}"] if spec.where else []
    if spec.exclude_row:
        filters.append(f"without {plural(len(spec.exclude_row), 'row')} {listing(map(str, spec.exclude_row))}")
    if spec.exclude_id:
        filters.append(f"without {spec.id} {listing(spec.exclude_id)}")
    reasons = [
        ("in other groups", sample.other_groups),
        (f"filtered out ({'; '.join(filters)})", sample.filtered - sample.other_groups - sample.zero_weight),
        ("with a weight of zero", sample.zero_weight),
        ("missing from the smallest pair" if context.data.pairs else "lost to missing values", sample.incomplete),
    ]
    return [(reason, rows) for reason, rows in reasons if rows]


def _account_sentence(context: Context) -> Text:
    sample = context.data.sample
    if losses := [f"{rows:,} {reason}" for reason, rows in _losses(context)]:
        rows = f"{counted(sample.rows, 'row')} read, {', '.join(losses)}, {sample.analysed_rows:,} analysed."
    else:
        rows = f"All {counted(sample.rows, 'row')} were analysed."
    stand_for = f"They stand for {counted(sample.n, 'case')}." if sample.n != sample.analysed_rows else ""
    return join(" ", [rows, stand_for, _gaps(context, sample), notes.weights(context)])


def _gaps(context: Context, sample: Sample) -> str:
    if not sample.with_gaps:
        return ""
    if context.imputations:
        return f"Rows that lack a value ({sample.with_gaps:,}) were imputed {len(context.imputations)} times."
    how = "used for the pairs that they have" if context.data.pairs else "given the mean for it"
    return f"Rows that lack a value ({sample.with_gaps:,}) were {how}."


def _account_table(context: Context) -> Table:
    sample = context.data.sample

    def row(name: str, rows: int, indent: int = 0) -> Row:
        return Row([name, rows, rows / sample.rows], indent)

    rows = [row("Read", sample.rows)]
    rows += [row(reason[0].upper() + reason[1:], lost) for reason, lost in _losses(context)]
    missing = list(sample.missing.items()) if sample.incomplete and not context.data.pairs else []
    label, most = context.short_labels.variable, context.most(20, 20)
    rows += [row(f"No value of {label(name)}", lost, 1) for name, lost in missing[:most]]
    rows.append(row("Analysed", sample.analysed_rows))
    said = [
        "A row can lack several values, so the counts by variable overlap." if len(missing) > 1 else "",
        cut_note(context, most, len(missing), "variables with missing values"),
        _gaps(context, sample),
        notes.cases(context) if sample.n != sample.analysed_rows else notes.weights(context),
    ]
    columns = [Column("Rows"), Column("Count", "count"), Column("Share", "percent")]
    return Table("Rows Read, Left Out and Analysed", columns, rows, said, key="sample")


def variables(context: Context) -> Iterator[Block]:
    """The names to type, beside the labels that the other tables use."""
    data, missing = context.data, context.data.sample.missing
    described = data.described
    sources = data.formula.sources
    names = list(dict.fromkeys([*data.formula.nodes, *sources, *missing]))
    labels = {name: described[name].label for name in names if name in described and described[name].label}
    names = [name for name in names if name in data.variables or name in labels or name in missing]
    uses = {name: _use(context, name, name in sources) for name in names}
    plain = [name for name in names[1:] if uses[name] == "Number" and name not in labels and name not in missing]
    if len(plain) == len(names) - 1 and not labels and not missing:
        if context.full:
            yield Paragraph("All the variables are numbers.")
        return
    most = context.most(30, 100)
    shown = (names if len(names) <= most else [name for name in names if name not in set(plain)])[:most]
    columns = [Column("Name"), Column("Label"), Column("Used as"), Column("Missing", "count")]  # a blank one is dropped
    rows = [Row([name, labels.get(name), uses[name], missing.get(name, 0) if missing else None]) for name in shown]
    said: Text = cut_note(context, len(shown), len(names), "variables")
    if len(shown) < len(names) == len(shown) + len(plain):
        said = f"The other {counted(len(plain), 'predictor')} are numbers with no missing value."
    yield Table("Variables", columns, rows, [said], key="variables")


def _use(context: Context, name: str, in_formula: bool) -> str:
    data = context.data
    if name not in data.variables:
        roles = {data.precision: "Weight", data.frequency: "Weight", data.cluster: "Cluster"}
        roles[data.study.recipe.strata] = "Stratum"
        return "Part of a transform" if in_formula else roles.get(name, "Required of each case")
    if factor := data.design.factors.get(name):
        reference = notes.reference(context, name)
        return counted(len(factor.levels), "level") + (f", reference {reference}" if reference else ", no reference")
    kind = {"date": "Date, in days", "boolean": "0 or 1", "labelled": "Number, from its codes"}.get(
        data.variables[name].kind, "Number"
    )
    if name == data.formula.outcome:
        return "Outcome" if kind == "Number" else f"Outcome: {kind.lower()}"
    if knots := data.design.knots.get(name):
        kind = f"Spline with {len(knots)} knots"
    centre = data.design.centres.get(name)
    return kind if centre is None else f"{kind}, centred at {format_number(centre)}"


def attrition(context: Context) -> Iterator[Block]:
    table, most = context.analysis.table("attrition"), context.most(30, 80)
    if table.is_empty():
        return
    label, shown = context.short_labels.variable, table.head(most).to_dicts()
    rows = nested_rows((label(each["name"]), each["level"] or "", _compared(each)) for each in shown)
    own = {"kept": column("Analysed", scale="m"), "lost": column("Lost", scale="m"), "n": column("n lost", "count")}
    columns = headers(context, "Variable", "kept lost n d p", **own)
    said = rich(
        "Means, or the share in each level, among the {} cases analysed and among the *n* lost cases that have that "
        "variable. *d* is lost minus analysed, in standard deviations: 0.2 is small and 0.5 medium.",
        format_number(context.data.sample.n, "count"),
    )
    cut = cut_note(context, most, len(table), "rows")
    yield Table("How the Lost Cases Differ", columns, rows, [said, cut], key="attrition")


def _compared(each: Record) -> list[Cell]:
    sides = [Number(each[side], None if each["level"] is None else "percent") for side in ("kept", "lost")]
    return [*sides, each["n_lost"], each["difference"], each["p"]]


ATTRITION = (Entry("attrition", "The lost cases", Chapter.SAMPLE, attrition, heading=""),)
