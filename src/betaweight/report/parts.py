"""The pieces of a report, each of which can be made on its own: those of one analysis, and those that several share."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial

from betaweight.analysis.analysis import Analysis
from betaweight.errors import InputError
from betaweight.frozen import frozen
from betaweight.report.contents import entries
from betaweight.report.context import Context
from betaweight.report.document import Block, Callout, Figure, Paragraph, Table
from betaweight.report.entries import Build, Chapter
from betaweight.report.sides import of_analyses
from betaweight.report.tables import groups, sides
from betaweight.report.tables.columns import without_blank_columns
from betaweight.report.tables.summary import finding_blocks


@frozen
class Part:
    """Nothing is computed until `blocks` is called.

    `key` is stable: "coefficients", or "plot:" and a figure's name. A plot has the `title` of the tables before it.
    """

    key: str
    title: str
    chapter: str
    blocks: Callable[[], list[Block]]
    is_plot: bool = False
    heading: str = ""  # in a report file, where neighbours may share one


def parts(analysis: Analysis, sections: Iterable[str], *, figures: bool, full: bool) -> list[Part]:
    """The parts for these sections and the analysis's other options, in a report's order."""
    if analysis.error:
        return [Part("findings", "Findings", Chapter.SUMMARY, lambda: finding_blocks(Context(analysis).findings))]
    return parts_in(Context(analysis, tuple(sections), full), figures)


def parts_in(context: Context, figures: bool) -> list[Part]:
    wanted, found = entries(context), []
    plots = _plots(context) if figures else {}
    if "accuracy" not in (entry.key for entry in wanted):  # with no new cases, the calibration is the sample's own
        plots["coefficients"] = [*plots.get("coefficients", ()), *plots.get("accuracy", ())]
    for entry in wanted:
        heading = entry.title if entry.heading is None else entry.heading
        part = partial(Part, title=entry.title, chapter=entry.chapter, heading=heading)
        if entry.build:
            build = partial(_naming_group, entry.build)
            found.append(part(entry.key, blocks=partial(blocks_of, build, context, entry.title)))
        for figure in plots.get(entry.key, ()):
            found.append(part(f"plot:{figure.name}", blocks=partial(list, [figure]), is_plot=True))
    return found


def _naming_group(build: Build, context: Context) -> Iterator[Block]:
    for block in build(context):
        yield replace(block, title=context.in_group(block.title)) if isinstance(block, Table) else block


def _plots(context: Context) -> dict[str, list[Figure]]:
    """Under the key of the entry that they follow."""
    from betaweight.report.plots import KINDS, figures

    placed: dict[str, list[Figure]] = {}
    for name, figure in figures(context.analysis, context.paper).items():
        placed.setdefault(KINDS[name.partition(":")[0]].after, []).append(figure)
    return placed


def blocks_of(build: Build, context: Context, title: str) -> list[Block]:
    """A part that cannot be computed says why. Each table can be made again with a spreadsheet's room."""

    def attempt(context: Context) -> Iterator[Block]:
        try:
            yield from (without_blank_columns(each) if isinstance(each, Table) else each for each in build(context))
        except InputError as error:
            yield Callout("note", error.message, f"{title} not shown")

    @cache
    def uncut() -> dict[str, Table]:
        return {block.key: block for block in attempt(replace(context, sheet=True)) if isinstance(block, Table)}

    def whole(table: Table) -> Table:
        return uncut().get(table.key, table)

    return [replace(each, whole=partial(whole, each)) if isinstance(each, Table) else each for each in attempt(context)]


def shared_parts(context: Context, analyses: Sequence[Analysis]) -> list[Part]:
    """Several models or groups side by side, the tests between them, and in a file the forest plot.

    `context` is that of the first that could be fitted.
    """
    every = of_analyses(context, analyses[: 3 * sides.MOST_SIDES])

    def text(own: Context) -> Iterator[Block]:
        from betaweight.report.prose.comparing import across_models

        return map(Paragraph, filter(None, [across_models(of_analyses(own, analyses))]))

    def models(own: Context) -> Iterator[Block]:
        every = of_analyses(own, analyses)
        most = len(every) if own.sheet else sides.MOST_SIDES
        yield from (sides.side_by_side(every[at : at + most]) for at in range(0, len(every), most))

    def forest(_: Context) -> Iterator[Block]:
        from betaweight.report.plots import forest

        return forest.figures([replace(side, context=side.context.in_steps) for side in every])

    builds: dict[str, tuple[str, Build]] = (
        {"across": ("Models", text), "models": ("Models", models)}
        if context.analysis.siblings
        else {"groups": ("Groups", lambda own: groups.side_by_side(own, analyses))}
    )
    builds["versus"] = "Tests between the models", lambda _: sides.between_models(every)
    builds["slope_differences"] = "Tests between the groups", lambda own: sides.between_groups(own, analyses)
    builds |= {"plot:forest": ("The estimates", forest)} if context.full else {}
    return [
        Part(key, title, Chapter.MODEL, partial(blocks_of, build, context, title), key.startswith("plot:"))
        for key, (title, build) in builds.items()
    ]
