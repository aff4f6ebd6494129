"""The paper: Method, Results, and the few tables and figures that its question calls for."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from betaweight.analysis.analysis import Analysis
from betaweight.report.contents import report_sections
from betaweight.report.context import Context, size_key
from betaweight.report.document import Block, Estimate, Figure, Heading, Interval, Paragraph, Table
from betaweight.report.parts import Part, parts_in, shared_parts
from betaweight.report.prose import paper_text
from betaweight.report.question import Question, question_of
from betaweight.report.writers.grid import column_decimals
from betaweight.sections import SECTIONS
from betaweight.wording.words import listing

# What the text cites each as showing, under the key of its part and, after a slash, of the table in it if they differ.
_SHOWS = {
    "descriptives": "the descriptive statistics and correlations",
    "characteristics": "the characteristics of the sample",
    "coefficients": "the coefficients",
    "coefficients/hierarchical": "the model at each step",
    "models": "the models side by side",
    "focus": "the crude and adjusted estimates",
    "curves/curve_contrasts": "the differences along the curve",
    "curves/linearity": "the tests of the curve",
    "change/steps": "the steps of the search",
    "ratios": "the ratios of geometric means",
    "bootstrap": "the bootstrap intervals",
    "tests": "the tests of the hypotheses",
    "means": "the means",
    "means/comparisons": "the comparisons of groups",
    "means/trends": "the test for trend",
    "terms": "the test of each effect",
    "interactions/slopes": "the simple slopes",
    "equations": "the equations",
    "mediation": "the direct and indirect effects",
    "mediation/moderated_mediation": "the index of moderated mediation",
    "mediation/indirect_contrasts": "the differences between the indirect effects",
    "validation/shrunken": "the equation",
    "validation": "the apparent and validated accuracy",
    "accuracy": "the accuracy in the new cases",
    "groups": "the fit",
    "groups/group_coefficients": "the coefficients in each group",
    "slope_differences": "the tests that the slopes differ",
    "versus": "the tests between the models",
    "plot:coefficients": "the standardized coefficients",
    "plot:curve": "the fitted curve",
    "plot:focus:{focus}": "the adjusted association",
    "plot:focus": "the estimates",
    "plot:means:{focus}": "the adjusted means",
    "plot:means": "the means with their intervals",
    "plot:interaction": "the predicted means",
    "plot:johnson_neyman": "the slope across the moderator",
    "plot:paths": "the paths",
    "plot:indirect_effect": "the indirect effect across the moderator",
    "plot:calibration": "the calibration",
    "plot:forest": "the estimates with their intervals",
}
# Commas part a paper's places. Each goes to the first of its keys that the analysis has.
_PLACES = {
    Question.PREDICTORS: "descriptives, models coefficients, curves/curve_contrasts ratios bootstrap tests "
    "change/steps, plot:coefficients, plot:curve plot:interaction",
    Question.EXPOSURE: "characteristics descriptives, focus, {pairs} models curves/linearity means/trends bootstrap "
    "tests coefficients, plot:focus:{focus} plot:means:{focus} plot:focus",
    Question.GROUPS: "means, terms, means/comparisons, plot:interaction plot:means",
    Question.MODERATION: "descriptives, coefficients/hierarchical coefficients, interactions/slopes "
    "curves/curve_contrasts, plot:interaction, plot:johnson_neyman",
    Question.MEDIATION: "equations coefficients, mediation, mediation/moderated_mediation "
    "mediation/indirect_contrasts, plot:paths, plot:indirect_effect",
    Question.SCORE: "validation/shrunken coefficients, validation, accuracy, plot:calibration plot:coefficients",
}
_OF_SEVERAL = "models groups/group_coefficients groups, slope_differences versus, plot:forest"


def paper_blocks(analyses: Sequence[Analysis], level: int = 1) -> list[Block]:
    """Of one analysis, its groups or several models, of which one at least was fitted. Headings are of `level`."""
    shown = exhibits(analyses)
    printed = dict(_printed([block for _, block in reversed(shown) if isinstance(block, Table)]))
    method, results, references = paper_text(analyses, printed)
    return [
        Heading("Method", level),
        *map(Paragraph, method),
        Heading("Results", level),
        *map(Paragraph, results),
        *([Paragraph(_citations(shown))] if shown else []),
        *(block for _, block in shown),
        *([Heading("References", level)] if references else []),
        *(Paragraph(each, small=True) for each in references),
    ]


def exhibits(analyses: Sequence[Analysis]) -> list[tuple[str, Table | Figure]]:
    """The tables and then the figures, each with what it shows."""
    fitted = [each for each in analyses if not each.error]
    first, last = (Context(each, _sections(each), full=True, paper=True) for each in (fitted[0], fitted[-1]))
    if len(analyses) == 1:
        pairs = "means/comparisons" if first.spec.has("adjust") else ""  # the text then tells those
        places, parts = _PLACES[question_of(first)].replace("{pairs}", pairs), parts_in(first, figures=True)
    else:
        places, parts = _OF_SEVERAL, shared_parts(first, analyses)
        if not last.analysis.group and len({each.outcome for each in analyses}) == 1:  # they share one sample
            places = f"{'characteristics' if last.data.focus else 'descriptives'}, {places}"
            parts += parts_in(last, figures=False)
    return [found for place in places.split(",") if (found := _filling(place, parts, first.data.focus or ""))]


def _printed(tables: Sequence[Table]) -> Iterator[tuple[str, int]]:
    """The decimals of each estimate in them, so that the text can give it the same."""
    for table in tables:
        formats = list(zip(table.columns, column_decimals(table), strict=True))
        for cell, (column, decimals) in (each for row in table.rows for each in zip(row.cells, formats, strict=False)):
            value = cell.low if isinstance(cell, Interval) else cell
            if isinstance(cell, Estimate):
                yield size_key(cell.value), cell.decimals
            elif isinstance(value, float) and column.style == "number":
                yield size_key(value), decimals


def _sections(analysis: Analysis) -> tuple[str, ...]:
    """Someone who asks for the paper waits for all of it. Otherwise, what is slow in large data is left out."""
    return SECTIONS if analysis.spec.report == "paper" else (*report_sections(analysis), "characteristics")


def _filling(place: str, parts: Sequence[Part], focus: str) -> tuple[str, Table | Figure] | None:
    for each in place.split():
        key, _, table = each.partition("/")
        key = key.format(focus=focus)
        # A kind of plot stands for the one that has the focus and the most variables, as a three-way product does.
        fitting = (part for part in parts if key in (part.key, ":".join(part.key.split(":")[:2])))
        part = max(
            fitting, key=lambda part: (focus in re.split(r"[:\[^]", part.key), part.key.count(":")), default=None
        )
        for block in part.blocks() if part else ():
            if isinstance(block, Figure):
                return _SHOWS[each], block
            if isinstance(block, Table) and block.key == (table or key) and block.rows:
                return _SHOWS[each], _without_advice(block)
    return None


def _without_advice(table: Table) -> Table:
    whole = table.whole
    return replace(table, advice=(), whole=whole and (lambda: replace(whole(), advice=())))


def _citations(shown: Sequence[tuple[str, Table | Figure]]) -> str:
    said = []
    for kind, verb in ((Table, "gives"), (Figure, "shows")):
        own = [what for what, block in shown if isinstance(block, kind)]
        cited = [f"{kind.__name__} {at + 1} {'' if at else verb + ' '}{what}" for at, what in enumerate(own)]
        said += [f"{listing(cited)}."] if cited else []
    return " ".join(said)
