"""The answer, the equation, the findings and the written results."""

import math
from collections.abc import Iterable, Iterator, Sequence

from betaweight.analysis.finding import Finding
from betaweight.analysis.findings.review import in_order
from betaweight.design.design import INTERCEPT
from betaweight.report.context import Context
from betaweight.report.document import Block, Callout, Paragraph, Text, rich
from betaweight.report.entries import Chapter, Entry
from betaweight.report.prose import summary, written_results
from betaweight.report.tables import notes
from betaweight.report.tables.columns import Record
from betaweight.wording.numbers import MINUS, format_number, format_precise
from betaweight.wording.words import counted, listing

_GLUE = "\xa0"


def answer(context: Context) -> Iterator[Block]:
    yield Paragraph(summary(context.analysis))


def written(context: Context) -> Iterator[Block]:
    text = written_results(context.analysis)
    yield Paragraph(rich("**In short.** {}", text.short_text))
    for place, paragraph in enumerate(text.long_paragraphs):
        yield Paragraph(paragraph if place else rich("**In full.** {}", paragraph))


def findings(context: Context) -> list[Block]:
    return finding_blocks(context.findings, None if context.analysis.error else context.data.focus)


def finding_blocks(findings: Iterable[Finding], focus: str | None = None) -> list[Block]:
    """The most serious first. A section that could not be computed says why in its own place, and so not here."""
    kept = in_order((each for each in findings if each.code != "unavailable"), focus)
    return [Callout(each.level, each.words, each.title) for each in kept]


def equation(context: Context) -> Iterator[Block]:
    """Under the names that the user typed, which are short enough to keep it readable."""
    known = [each for each in context.model.coefficients.to_dicts() if each["b"] is not None]
    known = [each for each in known if each["b"] or not context.spec.penalised]
    most, outcome = len(known) if len(known) <= context.most(25, 41) else context.most(10, 15), context.analysis.outcome
    digits = _digits(context, known)
    raw = [_addend(each["b"], format_precise(abs(each["b"]), digits), _times(each["name"])) for each in known]
    standardized = [
        _addend(each["beta"], format_number(abs(each["beta"]), "statistic"), [_GLUE, rich("*z*({})", each["name"])])
        for each in known
        if each["beta"] is not None
    ]
    if raw and not context.data.lacking:
        yield Paragraph(rich("**Equation.** Predicted {} = {}", outcome, _sum(raw, most)))
    if standardized and context.formula.intercept and not context.design.knots:
        yield Paragraph(rich("**Standardized.** Predicted *z*({}) = {}", outcome, _sum(standardized, most)))
    if legend := _legend(context):
        yield Paragraph(legend, small=True)


def _digits(context: Context, records: Sequence[Record]) -> int:
    """Four, or more where large terms nearly cancel, as those of a year and its square do."""
    summary = context.data.summary
    means = dict(zip(context.design.names, summary.means, strict=True))
    largest = max((abs(each["b"] * means[each["name"]]) for each in records if each["name"] != INTERCEPT), default=0)
    spread = summary.covariance[context.design.outcome, context.design.outcome] ** 0.5
    return min(15, 3 + math.ceil(math.log10(largest / spread))) if largest > 10 * spread else 4


def _times(name: str) -> str:
    return "" if name == INTERCEPT else f"{_GLUE}×{_GLUE}{name}"


def _addend(value: float, size: str, name: Text) -> tuple[str, Text]:
    return MINUS if value < 0 and size.strip("0.") else "+", [size, name]


def _sum(addends: list[tuple[str, Text]], most: int) -> Text:
    (sign, first), *rest = addends[:most]
    more = f" + … ({counted(len(addends) - most, 'more coefficient')})" if len(addends) > most else ""
    return [sign.replace("+", ""), first, [[f" {sign}{_GLUE}", text] for sign, text in rest], more]


def _legend(context: Context) -> Text:
    """What must be done to the values before they go into the equation."""
    design, used = context.design, context.predictors()
    said = []
    dummies = (design.columns[place] for place in context.fit.columns)
    if part := next((part for each in dummies for part in each.parts if part.level is not None), None):
        less = ", less 1/(the number of levels)" if design.centred and notes.reference(context, part.predictor) else ""
        said.append(f"A level, such as {part.predictor}[{part.level}], is 1 for its cases and 0 for the rest{less}.")
    if knots := notes.knots(context, context.fit.terms):
        origin = "at its centre" if design.centred else "at 0"
        said.append(f"{knots} Column [j] is the natural cubic spline that is 1 at knot j and 0 at the others,")
        said.append(f"less its value {origin}.")
    lines = [name for name in used if name in design.centres and name not in design.knots]
    if centres := [f"{format_precise(design.centres[name])} from {name}" for name in lines]:
        said.append(f"First subtract {listing(centres, most=30)}.")
    return " ".join(said)


TEXT = (Entry("text", "Written results", Chapter.MODEL, written),)
