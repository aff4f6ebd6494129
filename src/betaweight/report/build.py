"""From analyses to a document: short for the terminal and Jupyter, and in three parts for a report file."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from betaweight import progress
from betaweight.analysis.analysis import Analysis
from betaweight.analysis.comparing.versus import family, number_of
from betaweight.analysis.finding import TITLES, Finding
from betaweight.errors import InputError
from betaweight.report.contents import report_sections, reproduce
from betaweight.report.context import Context
from betaweight.report.document import Block, Callout, Document, Figure, Heading, Paragraph, Table, join, plain, rich
from betaweight.report.entries import Chapter
from betaweight.report.parts import Part, blocks_of, parts, shared_parts
from betaweight.report.phrasing import titled
from betaweight.report.prose.facts import section_of
from betaweight.report.tables.notes import outcome_label
from betaweight.report.tables.summary import finding_blocks
from betaweight.wording.messages import named, setting
from betaweight.wording.words import listing

__all__ = ["Part", "analysis_blocks", "build_document", "finding_blocks", "paper_document", "parts", "report_sections"]

_KINDS = {
    "forward": "Forward regression",
    "backward": "Backward regression",
    "stepwise": "Stepwise regression",
    "subsets": "Best-subsets regression",
    "ridge": "Ridge regression",
    "lasso": "Lasso regression",
    "elastic-net": "Elastic-net regression",
}
_IN_FULL = 20  # groups or outcomes, each of which has all its sections and plots in a file
_IN_THE_TABLE = (
    "summary", "focus", "equation", "sample", "variables", "fit", "change", "anova", "models", "coefficients",
    "predictors",
)  # fmt: skip
_DETAILS = (
    "equation", "variables", "attrition", "anova", "predictors", "missing_patterns", "imputed_values", "pooling",
)  # fmt: skip
_CHECKS = ("checks", "flagged", "equation_checks")
_ONCE = ("reproduce", "omissions")  # for all the groups or models


def build_document(analyses: Sequence[Analysis], findings: Sequence[Finding] = (), full: bool = False) -> Document:
    """`analyses` is one analysis, its groups, or several models. `findings` are those that belong to no one group."""
    first = _first(analyses)
    if first.error:
        return Document(Context(first).group, finding_blocks([*findings, *Context(first).findings]))
    if full and first.spec.report == "paper":
        return paper_document(analyses)
    context, level = Context(first, (), full), 2 if full else 1
    if first.siblings:
        blocks = [*finding_blocks(findings), *_compared(context, analyses, level)]
    elif len(analyses) > 1:
        blocks = [*finding_blocks(findings), *_grouped(context, analyses, level)]
    else:
        blocks = [*finding_blocks(findings), *analysis_blocks(first, full, level)]
    if full:
        return _in_title_case(Document(_title(analyses), _in_three_parts(analyses, blocks), _subtitle(first)))
    return Document(_title(analyses), [*blocks, *_more(first)], _subtitle(first))


def paper_document(analyses: Sequence[Analysis]) -> Document:
    """The paper alone, whatever `report` says. One of the analyses at least must have been fitted."""
    from betaweight.report.paper import paper_blocks

    return _in_title_case(Document(_title(analyses), paper_blocks(analyses)))


def _in_title_case(document: Document) -> Document:
    """In a file, titles are in title case throughout, labels included."""
    blocks = [replace(b, title=titled(b.title)) if isinstance(b, Table | Figure) else b for b in document.blocks]
    return replace(document, title=titled(document.title), blocks=blocks)


def _first(analyses: Sequence[Analysis]) -> Analysis:
    return next((each for each in analyses if not each.error), analyses[0])


def _title(analyses: Sequence[Analysis]) -> str:
    context = Context(first := _first(analyses), (), True)
    if first.siblings:
        outcomes = dict.fromkeys(outcome_label(Context(each)) for each in analyses if not each.error)
        return f"Regressions of {listing(outcomes, most=4)}"
    kind = "Mediation analysis" if first.spec.mediator else None
    kind = kind or next((_KINDS[method] for method in first.spec.methods[::-1] if method in _KINDS), None)
    title = f"{kind or ('Hierarchical regression' if first.spec.then else 'Regression')} of {outcome_label(context)}"
    if len(analyses) > 1:
        return f"{title}, by {listing(map(context.labels.variable, first.group or ()))}"
    return f"{title} ({context.group})" if first.group else title


def _subtitle(first: Analysis) -> str:
    spec = first.siblings.spec if first.siblings else first.spec
    formula = ", then ".join(("; ".join((spec.formula, *spec.compare)), *spec.then))
    formula = formula if len(formula) <= 240 else formula[:200].rpartition(" ")[0] + " …"
    return f"{first.source.name}: {formula}" if first.source.paths else formula


def _in_three_parts(analyses: Sequence[Analysis], blocks: Sequence[Block]) -> list[Block]:
    """The warnings and what the paper holds move forward, and the rest of `blocks` is the supplement."""
    from betaweight.report.paper import paper_blocks

    try:
        paper = paper_blocks(analyses, 2)
    except InputError as error:
        paper = [Callout("note", error.message, "The paper could not be written")]
    warnings = list(_warnings(blocks, len(analyses) > 1))
    figures = [(each.name, plain(each.title).casefold()) for each in paper if isinstance(each, Figure)]

    def stays(block: Block) -> bool:
        if isinstance(block, Figure):
            return (block.name, plain(block.title).casefold()) not in figures
        return not _is_warning(block) and (isinstance(block, Heading) or block not in paper)

    return [
        *([Heading("Before you submit"), *warnings] if warnings else []),
        Heading("For the paper"),
        *paper,
        Heading("Supplement", series="S"),
        *_without_empty_headings(list(filter(stays, blocks))),
    ]


def _is_warning(block: Block) -> bool:
    return isinstance(block, Callout) and block.level == "warning"


def _warnings(blocks: Sequence[Block], several: bool) -> Iterator[Block]:
    """Each once. Of several analyses, each names those under whose headings it stood."""
    places: dict[Callout, dict[str, None]] = {}
    heading = ""
    for block in blocks:
        if several and isinstance(block, Heading) and block.level == 2:
            heading = str(block.text)
        elif isinstance(block, Callout) and _is_warning(block):
            places.setdefault(replace(block, text=rich("{}", block.text)), {})[heading] = None
    for warning, headings in places.items():
        where = listing(filter(None, headings), most=6)
        yield replace(warning, title=[warning.title, f" ({where})"]) if where else warning


def _without_empty_headings(blocks: Sequence[Block]) -> list[Block]:
    kept: list[Block] = []
    for block in reversed(blocks):
        is_empty = isinstance(block, Heading) and (
            not kept or (isinstance(kept[-1], Heading) and kept[-1].level <= block.level)
        )
        kept += [] if is_empty else [block]
    return kept[::-1]


def analysis_blocks(analysis: Analysis, full: bool, level: int = 1, without: Sequence[str] = ()) -> list[Block]:
    """One analysis, with its headings from `level` down, and `without` the parts that have those keys."""
    sections = report_sections(analysis) if full and not analysis.error else analysis.spec.sections
    without = [*without, *(() if full else _held_back(analysis))]
    wanted = [part for part in parts(analysis, sections, figures=full, full=full) if part.key not in without]
    built = [(part, blocks) for part in wanted if (blocks := part.blocks())]
    return list(_chapters(built, level) if full else _at_a_glance(built, level + 1, _is_brief(analysis)))


def _is_brief(analysis: Analysis) -> bool:
    """SPSS syntax asks for its own tables, and has no way to ask for more."""
    return analysis.command == "fit" and not {"details", "all"} & {*analysis.spec.show}


def _held_back(analysis: Analysis) -> list[str]:
    """The parts that the terminal has only on request."""
    if not _is_brief(analysis):
        return []
    shown = analysis.spec.show
    asked = _CHECKS if "checks" in shown else ("flagged",) if "cases" in shown else ()
    # The equations of a mediation include the outcome's.
    is_single = analysis.spec.mediator and not analysis.error and len(analysis.models) == 1
    twice = ["coefficients"] if is_single and section_of(Context(analysis), "mediation") is not None else []
    return [*_DETAILS, *twice, *(key for key in _CHECKS if key not in asked)]


def _chapters(built: Sequence[tuple[Part, list[Block]]], level: int) -> Iterator[Block]:
    for chapter in Chapter:
        own = [(part, blocks) for part, blocks in built if part.chapter == chapter]
        if own:
            yield Heading(chapter.value, level)
        for heading, under in groupby(own, lambda each: each[0].heading):
            if heading:
                yield Heading(heading, level + 1)
            yield from (block for _, blocks in under for block in blocks)


def _at_a_glance(built: Sequence[tuple[Part, list[Block]]], level: int, brief: bool) -> Iterator[Block]:
    """The answer and the warnings come first. The notes come last: if `brief`, only by name."""
    keys = [part.key for part, _ in built]
    findings = [block for part, blocks in built if part.key == "findings" for block in blocks]
    after = next((keys.index(key) for key in ("predictors", "coefficients") if key in keys), len(keys))
    moved = {"findings": keys.index("summary") + 0.5 if "summary" in keys else 0, "equation": after + 0.5}
    moved["text"] = len(keys)
    for part, blocks in sorted(built, key=lambda each: moved.get(each[0].key, keys.index(each[0].key))):
        if part.key == "text":
            yield Heading(part.title, level)
        yield from (each for each in blocks if part.key != "findings" or _is_warning(each))
    notes = [each for each in findings if isinstance(each, Callout) and not _is_warning(each)]
    if brief:
        # How a file was read can change every number, and its title tells nothing.
        yield from (each for each in notes if each.title == TITLES["reading"])
        if titles := dict.fromkeys(each.title for each in notes if each.title != TITLES["reading"]):
            yield Paragraph(rich("**Notes.** {}.", join(". ", titles)))
    elif notes:
        yield Heading("Notes", level)
        yield from notes


def _more(analysis: Analysis) -> list[Block]:
    said = "For the checks, the equation, VIFs and any notes in full, add {}."
    return [Paragraph(rich(said, setting(show="details")), small=True)] if _is_brief(analysis) else []


def _side_by_side(context: Context, analyses: Sequence[Analysis], what: str, level: int) -> Iterator[Block]:
    if context.full:
        yield Heading(f"The {what} side by side", level)
    yield from (block for part in shared_parts(context, analyses) for block in part.blocks())


def _to_reproduce(context: Context, level: int) -> list[Block]:
    return [Heading("To reproduce", level), *blocks_of(reproduce, context, "To reproduce")] if context.full else []


def _compared(context: Context, analyses: Sequence[Analysis], level: int) -> Iterator[Block]:
    """The models side by side. A report file then has the last of each outcome in full, and the others in brief."""
    yield from _side_by_side(context, analyses, "models", level)
    finals = [each for each in analyses if family(each)[-1] is each]
    seen: list[Block] = []
    for analysis in analyses:
        if context.full and analysis in finals and len(finals) <= _IN_FULL and not analysis.error:
            blocks = analysis_blocks(analysis, True, level + 1, _ONCE)
        else:
            blocks = [each for each in _beyond_the_table(analysis, context.full) if each not in seen]
            seen += [each for each in blocks if isinstance(each, Callout) and not (context.full and _is_warning(each))]
        if blocks:
            name = f"Model {number_of(analysis)}: " if len(family(analysis)) > 1 else ""
            yield Heading(name + "; ".join(filter(None, (analysis.spec.formula, Context(analysis).group))), level)
            yield from blocks
    yield from _to_reproduce(context, level)


def _beyond_the_table(analysis: Analysis, in_file: bool) -> Iterator[Block]:
    """What was asked for by name or by an option, and the findings."""
    told = {*_IN_THE_TABLE, *(() if {"checks", "details"} & {*analysis.spec.show} else _CHECKS)}
    told -= {"coefficients"} if in_file else set()
    every = parts(analysis, analysis.spec.sections, figures=False, full=False)
    for part in sorted(every, key=lambda part: part.key == "findings"):
        yield from () if part.key in told else part.blocks()


def _grouped(context: Context, analyses: Sequence[Analysis], level: int) -> Iterator[Block]:
    """The groups side by side, then each one. Of very many, a file has the later ones without plots."""
    yield from _side_by_side(context, analyses, "groups", level)
    shown = analyses[: context.most(12, 100)]
    for done, analysis in enumerate(shown):
        with progress.part_of("Groups", done / len(shown)):
            yield Heading(Context(analysis).group, level)
            whole = context.full and done < _IN_FULL and not analysis.error
            shown_too = (*analysis.spec.show, "details")
            own = analysis.asking(analysis.new_cases, show=shown_too) if context.full and not whole else analysis
            yield from analysis_blocks(own, whole, level + whole, (*_ONCE, *(["variables"] if done else [])))
    progress.report("Groups", 1)
    if len(analyses) > min(len(shown), _IN_FULL):
        yield Heading("The other groups", level)
        cut = f"Only the first {len(shown)} of the {len(analyses):,} groups are shown and checked one by one."
        said = [cut if len(analyses) > len(shown) else "", f"The first {_IN_FULL} have plots." if context.full else ""]
        rest = "For a whole report on one group, choose it with {}. For every group, use {}."
        yield Paragraph(join(" ", [*said, rich(rest, named("where"), named("json"))]))
    yield from _to_reproduce(context, level)
