"""What a report holds: the entries that every one has, and those of its sections."""

from collections.abc import Callable, Iterable
from importlib import import_module

from betaweight.analysis.analysis import Analysis, section
from betaweight.fitting.fit import Capability
from betaweight.report.context import Context
from betaweight.report.document import Block, Paragraph, rich
from betaweight.report.entries import Chapter, Entry, has_slopes
from betaweight.report.sides import of_blocks
from betaweight.report.tables import coefficients, fit, sample, sides, summary
from betaweight.sections import REGISTRY, SECTIONS, Listing
from betaweight.wording.messages import setting
from betaweight.wording.words import listing


def entries(context: Context) -> list[Entry]:
    """Those that are wanted, in order. Two sections may share one."""
    found: dict[str, Entry] = {}
    of_sections = (entry for each in context.analysis.listings(context.sections) for entry in _entries_of(each))
    for entry in (*_ALWAYS, *of_sections):
        if entry.key not in found and entry.wanted(context):
            found[entry.key] = entry
    return sorted(found.values(), key=lambda entry: list(Chapter).index(entry.chapter))


def _entries_of(listing: Listing) -> tuple[Entry, ...]:
    module = import_module(f"betaweight.report.tables.{listing.tables}")
    found: tuple[Entry, ...] = getattr(module, listing.name.upper())
    return found


def report_sections(analysis: Analysis) -> tuple[str, ...]:
    """Of a report file: those asked for, and the others that apply and are quick."""
    quick = _unasked(analysis)
    return tuple(name for name in SECTIONS if name in analysis.spec.sections or quick.get(name))


def _unasked(analysis: Analysis) -> dict[str, object]:
    """Whether each section that applies is quick."""
    sections = {each.name: section(each) for each in REGISTRY if each.title}
    possible = {name: each for name, each in sections.items() if all(map(analysis.fit.has, each.needs))}
    return {name: each.quick(analysis) for name, each in possible.items() if each.applies(analysis)}


def _left_out(context: Context) -> list[str]:
    slow = (name for name, quick in _unasked(context.analysis).items() if not quick) if context.full else ()
    return [name for name in slow if name not in context.sections]


def _omissions(context: Context) -> Iterable[Block]:
    names = _left_out(context)
    text = rich(
        "Left out as slow or long: {}. For the whole report, add {}.", listing(names, most=12), setting(show=names)
    )
    return [Paragraph(text, small=True)]


def reproduce(context: Context) -> Iterable[Block]:
    from betaweight.report.reproduce import reproduction

    return reproduction(context.analysis)


def _has(capability: Capability) -> Callable[[Context], bool]:
    return lambda context: has_slopes(context) and context.fit.has(capability)


def _has_blocks(context: Context) -> bool:
    return len(of_blocks(context)) > 1 and bool(context.full or context.spec.focus)


_ALWAYS = (
    Entry("summary", "The result", Chapter.SUMMARY, summary.answer, heading=""),
    Entry("equation", "The equation", Chapter.SUMMARY, summary.equation, heading=""),
    Entry("findings", "Findings", Chapter.SUMMARY, summary.findings),
    Entry("sample", "Cases", Chapter.SAMPLE, sample.account, heading=""),
    Entry("variables", "Variables", Chapter.SAMPLE, sample.variables, heading=""),
    Entry("fit", "Fit", Chapter.MODEL, fit.summary, lambda each: any(model.terms for model in each.analysis.models)),
    Entry(
        "change", "Change", Chapter.MODEL, fit.change, lambda each: each.analysis.models[1:] or each.spec.steps, "Fit"
    ),
    Entry("anova", "Analysis of variance", Chapter.MODEL, fit.anova, _has(Capability.SUMS_OF_SQUARES), heading="Fit"),
    Entry("models", "Side by side", Chapter.MODEL, sides.blocks, _has_blocks, heading="Coefficients"),
    Entry("coefficients", "Coefficients", Chapter.MODEL, coefficients.coefficients),
    Entry(
        "predictors",
        "Alone and adjusted",
        Chapter.MODEL,
        coefficients.correlations,
        _has(Capability.TESTS),
        heading="Coefficients",
    ),
    Entry("reproduce", "To reproduce", Chapter.REPRODUCE, reproduce, lambda context: context.full, heading=""),
    Entry("omissions", "Left out", Chapter.REPRODUCE, _omissions, _left_out, heading=""),
)
