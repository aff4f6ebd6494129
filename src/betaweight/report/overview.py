"""The documents of the commands that fit no model: `describe` and `power`."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from typing import TYPE_CHECKING, Any

from betaweight.report.document import (
    Block,
    Bullets,
    Callout,
    Column,
    Document,
    Heading,
    Paragraph,
    Row,
    Span,
    Table,
    Text,
    join,
    rich,
    stat,
)
from betaweight.report.labels import distinct_labels, in_unit, shortened
from betaweight.report.numbers import statement
from betaweight.wording.messages import named, setting
from betaweight.wording.numbers import MINUS, format_limit, format_number
from betaweight.wording.voices import COMMAND_LINE
from betaweight.wording.words import counted, listing

if TYPE_CHECKING:
    from betaweight.analysis.descriptives.overview import Overview
    from betaweight.analysis.power import Power

_TYPES = {"number": "Number", "date": "Date", "labelled": "Labelled", "text": "Text", "boolean": "Yes/no"}
_LEVELS_LISTED = 6
_CODES_LISTED = 12
_LONGEST_LEVEL = 40


def describe_document(overview: "Overview") -> Document:
    table, variables = overview.table, overview.variables(COMMAND_LINE).to_dicts()
    problems = {each["problem"]: None for each in variables if each["problem"]}
    blocks: list[Block] = [Callout("warning", problem, "A column cannot be used as it is") for problem in problems]
    if _is_correlations(variables):
        text = rich("To analyse it, fit it with {}. Below, it is read as cases.", setting(matrix=True))
        blocks.insert(0, Callout("note", text, "This looks like a table of correlations"))
    blocks += [Callout(each.level, each.words, each.title) for each in overview.findings]
    blocks += [_variable_table(variables), *_statistics(overview, variables)]
    notes: list[Text] = [note.words for note in table.notes if note.to_dict()["message"] not in problems]
    if table.weight:
        ignore = setting(unweighted=True)
        notes.append(rich("The file has the weight `{}` switched on. To ignore it, use {}.", table.weight, ignore))
    if notes:
        blocks += [Heading("How the file was read"), Bullets(notes)]
    size = f"{counted(table.frame.height, 'row')}, {counted(len(variables), 'variable')}"
    return Document(f"Variables of {table.name}", blocks, size)


def _statistics(overview: "Overview", variables: list[dict[str, Any]]) -> Iterator[Table]:
    from betaweight.report.tables import characteristics, scales

    labels = distinct_labels({each["name"]: each["label"] for each in variables}, 64)
    labels |= {each["name"]: in_unit(labels[each["name"]], each["unit"]) for each in variables}
    label = labels.__getitem__
    if overview.spec.scale:
        yield scales.reliability_table(overview.reliabilities.scales.to_dicts(), label, overview.spec.level)
        yield scales.item_table(overview.reliabilities.items.to_dicts(), label)
    if overview.characterises and (records := overview.characteristics.to_dicts()):
        notes = ["The figures are not weighted."] if overview.table.weight else []
        yield characteristics.characteristics_table(records, overview.by, label, notes)


def _is_correlations(variables: list[dict[str, Any]]) -> bool:
    """The first column names the others, or numbers them as APA does."""
    if not variables or len(levels := variables[0]["levels"]) != variables[0]["valid"]:
        return False
    rows = {*levels, *(level.partition(". ")[0] for level in levels)}
    named = sum(each["name"] in rows for each in variables[1:])
    return named > 1 and named >= len(variables) - 4


def _variable_table(variables: list[dict[str, Any]]) -> Table:
    columns = [Column("Name"), Column("Type"), Column("Valid", "count"), Column("Missing", "count"), Column("Contents")]
    rows = [
        Row([each["name"], _TYPES[each["type"]], each["valid"], each["missing"], _contents(each)]) for each in variables
    ]
    note = "As predictors, all but numbers and dates are categorical. To change that, use {} or {}."
    return Table("Variables", columns, rows, [rich(note, named("numeric"), named("categorical"))], key="variables")


def _contents(variable: dict[str, Any]) -> Text:
    label = Span(in_unit(variable["label"] or "", variable["unit"]).strip(), italic=True)
    codes = listing(variable["missing_codes"])
    labelled = {each["code"]: each["label"] for each in variable["codes"] if each["code"] != each["label"]}
    shown = [f"{code} = {shortened(text, _LONGEST_LEVEL)}" for code, text in labelled.items()]
    meanings = ", ".join(shown[:_CODES_LISTED]) + (", …" if len(shown) > _CODES_LISTED else "")
    plain = counted(len(variable["levels"]), "level") if shown and variable["levels"] else values_of(variable)
    values = join(
        "; ",
        [
            f"{plain}{': ' if variable['levels'] else '; '}{meanings}" if shown else plain,
            f"missing codes: {codes}" if codes else "",
        ],
    )
    return join(" — ", [label, values])


def values_of(variable: dict[str, Any]) -> str:
    if variable["problem"]:
        return "see the warning above"
    if levels := variable["levels"]:
        shown = [shortened(level, _LONGEST_LEVEL) for level in levels[:_LEVELS_LISTED]]
        return f"{counted(len(levels), 'level')}: {', '.join(shown)}" + (", …" if len(levels) > len(shown) else "")
    if variable["min"] is None:
        return "no values"
    low, high = (_value(variable[end], variable["type"]) for end in ("min", "max"))
    return f"always {low}" if variable["min"] == variable["max"] else f"{low} to {high}"


def _value(value: float, kind: str) -> str:
    if kind == "date":
        with suppress(OverflowError):
            return (date(1970, 1, 1) + timedelta(days=value // 1)).isoformat()
    return (f"{value:.0f}" if 1e6 <= abs(value) < 1e15 else f"{value:.6g}").replace("-", MINUS)


def power_document(power: "Power") -> Document:
    whole = power.tested == power.predictors
    predictors = counted(power.predictors, "predictor")
    test = rich("*R*² with {}", predictors) if whole else rich("Δ*R*² for {} of {}", f"{power.tested:,}", predictors)
    r2 = statement("R²" if whole else "partial R²", power.r2, "r2")
    effect = rich("{} ({})", statement("f²", power.f2, decimals=3), r2)
    cases, chance = counted(power.n, "case"), format_number(power.power, "percent")
    riley = rich("Riley's criteria, with this *R*² as the adjusted one. A model for prediction should meet them all.")
    tables = [_needs("Cases for a Prediction Model", "prediction", power, riley)] if power.prediction else []
    counting = "Count complete cases, and count a factor once for each level but its reference. "
    if power.solved == "prediction":
        need = rich("A prediction model with {} and {} needs **{}**.", predictors, r2, cases)
        return Document("Sample size", [Paragraph(need), *tables, Paragraph(counting.strip(), small=True)])
    answer = {
        "n": rich("You need **{}** to detect {}. They give a power of {}.", cases, effect, chance),
        "power": rich("With {}, the power to detect {} is **{}**.", cases, effect, chance),
        "f2": rich("With {}, the smallest effect detected with a power of {} is **{}**.", cases, chance, effect),
    }[power.solved]
    note = rich(
        "*k* = {}. These rules ignore the size of the effect, so prefer the answer above.", f"{power.predictors:,}"
    )
    rules = _needs("Rules of Thumb for the Number of Cases", "rules", power, note)
    method = rich(
        counting + "Cohen's small, medium and large *f*² are 0.02, 0.15 and 0.35. "
        "The noncentrality is *f*² × *N*, as in G\\*Power."
    )
    subtitle = rich("{} test of {}, at α = {}", stat("F"), test, format_limit(power.alpha))
    return Document("Power analysis", [Paragraph(answer), *tables, rules, Paragraph(method, small=True)], subtitle)


def _needs(title: str, key: str, power: "Power", note: Text) -> Table:
    rows = [Row([name, n, "Yes" if power.n >= n else "No"]) for name, n in getattr(power, key)]
    return Table(
        title, [Column("Rule"), Column("Cases", "count"), Column(f"Met by {power.n:,}")], rows, [note], key=key
    )
