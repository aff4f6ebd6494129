"""The parts of the report as sections of the page, with the buttons that a page can add."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from markupsafe import Markup

from betaweight.analysis.finding import Finding
from betaweight.app import comparing
from betaweight.app.draft import Draft
from betaweight.app.jobs import explained
from betaweight.app.paths import OUTCOME
from betaweight.app.roles import add_suggested
from betaweight.app.templating import element_id, render
from betaweight.app.terms import as_written, spline_of, subject, variable_of
from betaweight.app.voice import PageVoice
from betaweight.errors import InputError
from betaweight.report.build import Part, finding_blocks, parts
from betaweight.report.context import Context
from betaweight.report.document import Block, Callout, Figure, Spans, Table, Text, plain, spans
from betaweight.report.entries import Chapter
from betaweight.report.numbers import STARS_NOTE
from betaweight.report.parts import shared_parts
from betaweight.report.sides import Side
from betaweight.report.tables.sides import side_by_side
from betaweight.report.writers import html
from betaweight.report.writers.html_table import Control
from betaweight.result import Result, Results
from betaweight.wording.words import counted

# A report opens with the sample. Here the model comes first, since it is what each click changes.
_CHAPTERS = (Chapter.SUMMARY, Chapter.MODEL, Chapter.MATTERS, Chapter.TRUST, Chapter.SAMPLE, Chapter.VARIABLES)
_FIRST = ("coefficients", "fit", "change", "anova", "predictors", "groups")
_SLOW = ("bootstrap", "importance", "commonality", "validation", "robustness", "text")
_OPEN = {"warning": 3, "note": 0}  # of each, where there are too many
_FEW_MORE = {"warning": 1, "note": 2}  # are not worth a click
_CASES_NAMED = 5
_LAST = ("anova", "equation")  # in their chapter
_PASSAGES = ("summary", "equation", "text")
_OF_CASES = ("flagged", "cases")


class Section(NamedTuple):
    """`stale` means that it still shows an earlier analysis, or nothing yet."""

    id: str
    chapter: str = ""  # if it starts one
    title: str = ""
    html: str = ""
    stale: bool = True
    figure: tuple[str, Figure] | None = None  # with the key that the page asks for it by


def page_parts(results: Results, result: Result) -> list[Part]:
    """In the order of the page. `result` is the group on show."""
    sections = result.spec.sections
    found = [
        replace(part, chapter=Chapter.MODEL) if part.key == "equation" else part
        for part in parts(result.analysis, sections, figures=True, full=True)
        if part.chapter in _CHAPTERS and (part.key != "residual_statistics" or "cases" in sections)
    ]
    found.sort(key=lambda part: (_CHAPTERS.index(part.chapter), part.key in _LAST))
    if not (result.group or result.analysis.siblings):
        return found
    analyses = [each.analysis for each in results]
    chapter = "All models" if result.analysis.siblings else "All groups"

    def side_by_side() -> list[Block]:
        context = Context(next(each for each in analyses if not each.error), sections, full=True)
        tables = (block for part in shared_parts(context, analyses) if not part.is_plot for block in part.blocks())
        return [*finding_blocks(results.findings), *tables]

    return [Part("groups", chapter, chapter, side_by_side), *found]


def kept_part(draft: Draft, result: Result, fitted: Callable[[Draft], Results]) -> list[Part]:
    """The kept models that stand apart, beside the present one, in the group on show."""
    apart = comparing.apart(draft)

    def blocks() -> Iterator[Block]:
        shown: dict[str, Result] = {}
        for title, kept in apart.items():
            try:
                shown[title] = _in_group(fitted(kept), result.group)
            except InputError as error:
                yield Callout("note", error.message, f"{title} not shown")
        if shown:
            yield _beside(shown | {"Now": result}, {title: apart[title] for title in shown}, draft)

    return [Part("kept", "Kept models", "All models", lambda: list(blocks()))] if apart and not result.error else []


def _in_group(results: Results, group: Mapping[str, str] | None) -> Result:
    for result in (each for each in results if each.group == group):
        if error := result.analysis.error:
            raise error
        return result
    raise InputError("It has no cases in this group.")


def _beside(results: Mapping[str, Result], kept: Mapping[str, Draft], draft: Draft) -> Table:
    contexts = {title: Context(each.analysis, full=True) for title, each in results.items()}
    table = side_by_side([Side(title, each, each.model) for title, each in contexts.items()], key="kept")
    differing = {title: comparing.differences(each, draft) for title, each in kept.items()}
    notes: list[Text] = [
        *(f"{title} has other options ({options})." for title, options in differing.items() if options),
        "These kept models cannot be tested against the present one, and are in neither the report nor the saved "
        "analysis.",
        *(each for each in table.notes if each == STARS_NOTE),
    ]
    return replace(table, title=contexts["Now"].in_group("Coefficients as Kept and Now"), notes=notes)


def urgency(part: Part) -> tuple[bool, ...]:
    """The model's tables, the quick ones, the slow ones, the findings (which wait for them all), and last the plots."""
    return part.is_plot, part.key == "findings", part.key in _SLOW, part.key not in _FIRST


def section_id(part: Part) -> str:
    return element_id("part", part.key)


def fill(section: Section, part: Part, model: str, draft: Draft, result: Result) -> Section:
    """`model` sets this model's figures apart from those of any other."""
    try:
        blocks = part.blocks()
        if part.is_plot and isinstance(figure := blocks[0], Figure):
            key = element_id(model, figure.name)
            return section._replace(html=render("figure", key=key, figure=figure), stale=False, figure=(key, figure))
        if part.key == "findings" and not result.error:
            blocks = [_with_tools(block, result, draft) for block in blocks]
        content = _html(part, blocks, draft)
    except Exception as error:
        content = _html(part, [Callout("warning", explained(error).message, f"{part.title} not shown")], draft)
    return section._replace(html=content, stale=False, figure=None)


def _with_tools(block: Block, result: Result, draft: Draft) -> Block:
    """A finding leads to the cases that it is about, and has a button for each change of formula that it suggests."""
    if not isinstance(block, Callout):
        return block
    for finding in (each for each in result.findings if each.words == block.text):
        in_form = not result.analysis.siblings or result.spec.formula == draft.formula
        if tools := [*_case_tools(finding), *(_formula_tools(finding, draft) if in_form else ())]:
            buttons = render("finding_tools", tools=tools)
            return replace(block, text=Spans([*spans(block.text), Control(" ", html=buttons)]))
    return block


def _case_tools(finding: Finding) -> Iterator[tuple[str, dict[str, Any]]]:
    rows = finding.evidence.get("rows") or [finding.evidence.get("row")]
    offered = any("exclude_row" in dict(remedy.changes) for remedy in finding.remedies)
    for row in filter(None, rows[:_CASES_NAMED]) if isinstance(rows, list | tuple) else ():  # others count rows
        yield f"See row {row}", {"do": "see_case", "row": row}
        if not offered:
            yield "Leave it out", {"do": "add_entry", "option": "exclude_row", "value": row}


def _formula_tools(finding: Finding, draft: Draft) -> Iterator[tuple[str, dict[str, Any]]]:
    equation = finding.evidence.get("equation", OUTCOME)
    if finding.outcome and variable_of(draft.outcome) and equation == OUTCOME:
        yield f"Use {finding.outcome}", {"do": "transform_outcome", "value": "log"}
    for term in finding.terms:
        with suppress(InputError):
            if add_suggested(draft, term, equation) != draft:
                label = f"Use a spline of {subject(term)}" if spline_of(term) else f"Add {as_written(term)}"
                yield label, {"do": "add_suggested", "term": term, "equation": equation}


def _html(part: Part, blocks: Sequence[Block], draft: Draft) -> str:
    voice = PageVoice(draft)
    blocks = html.with_controls(blocks, voice, voice.control)

    def text(some: Iterable[Block]) -> Markup:
        return Markup(html.fragment(some, numbers=False))

    def folded(level: str) -> str:
        """Too many would push the model off the screen."""
        own = [block for block in blocks if isinstance(block, Callout) and block.level == level]
        if len(rest := own[_OPEN[level] :]) <= _FEW_MORE[level]:
            return text(own)
        titles, shown = list(dict.fromkeys(plain(each.title) for each in rest)), own[: _OPEN[level]]
        heading = counted(len(rest), f"more {level}" if shown else level)
        return str(text(shown)) + render("folded", level=level, heading=heading, titles=titles, content=text(rest))

    if part.key == "findings" and all(isinstance(block, Callout) and block.level in _OPEN for block in blocks):
        return "".join(map(folded, _OPEN))
    if part.key in _PASSAGES:
        return render("passage", title=part.title, content=text(blocks), headed=part.key == "text")
    return "".join(_table(block) if isinstance(block, Table) else text([block]) for block in blocks)


def _table(table: Table) -> str:
    content = html.fragment([table], numbers=False)
    if table.key in _OF_CASES:
        content = _with_cell_added(content, lambda at: render("case_tools", row=table.rows[at].cells[0]))
    return render("table", table=table, content=Markup(content))


def _with_cell_added(table: str, cell: Callable[[int], str]) -> str:
    head, start, body = table.partition("<tbody>")
    *rows, rest = body.split("</tr>")
    return head + start + "".join(f"{row}{cell(at)}</tr>" for at, row in enumerate(rows)) + rest
