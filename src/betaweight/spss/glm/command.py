"""Running a UNIANOVA or GLM command, and its part of the report: SPSS's tables, then betaweight's findings."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from betaweight.analysis.term_tests import term_tests
from betaweight.report.context import Context
from betaweight.report.document import Block, Heading
from betaweight.spss import lists
from betaweight.spss.commands.bootstrap import skip_bootstrap
from betaweight.spss.glm import mean_tables, model_tables
from betaweight.spss.glm.fitting import Anova, fit, save_scores
from betaweight.spss.glm.request import Effect, RequestReader
from betaweight.spss.output import PLOTS_ELSEWHERE, attempt, callouts
from betaweight.spss.procedure_data import Snapshot, group_title
from betaweight.spss.session import Session
from betaweight.spss.tokens import Cursor


def unianova(cursor: Cursor, session: Session) -> None:
    request = RequestReader(cursor, session).read()
    skip_bootstrap(cursor, session)
    with session.reading_cases():
        groups = fit(request, Snapshot(session, request.columns, request.asked.get("MISSING") == "INCLUDE").cases)
        for each in (each for each in groups if not each.result.error):
            # Where SPSS has a definition of its own, the results hold what its tables show.
            vars(each.result.models[-1])["term_tests"] = term_tests(each.fit, each.fit.spec.ss_type, True)
            each.result.analysis.stated = mean_tables.stated_results(each)
        save_scores(groups, session)
    session.output.add_analyses(cursor, (each.result for each in groups))
    session.output.sections.append(partial(_blocks, groups))


def _blocks(groups: Sequence[Anova], full: bool) -> Iterator[Block]:
    request = groups[0].request
    yield from groups[0].cases.data.opening(f"Univariate Analysis of Variance: {request.outcome.label}", request.line)
    for anova in groups:
        if anova.result.group:
            yield Heading(group_title(anova.result.group), 2)
        if not anova.result.error:
            yield from (block for part in _parts(anova) for block in attempt(part))
            if profiles := request.asked.get("PLOT"):
                yield from (_profile(anova, each) for each in profiles) if full else [PLOTS_ELSEWHERE]
        yield from callouts(anova.result.findings)


def _parts(anova: Anova) -> Iterator[Callable[[], Block | Iterable[Block]]]:
    request, asked = anova.request, anova.request.asked
    wanted: list[tuple[Callable[[Anova], Block | Iterable[Block]], object]] = [
        (model_tables.factors, True),
        (model_tables.descriptives, request.prints("DESCRIPTIVE")),
        (model_tables.levene, request.prints("HOMOGENEITY") and request.factors),
        (model_tables.between_subjects, True),
        (model_tables.parameter_estimates, request.prints("PARAMETER")),
    ]
    yield from (partial(part, anova) for part, condition in wanted if condition)
    yield from (partial(mean_tables.contrast_tables, anova, each) for each in asked.get("CONTRAST", ()))
    yield from (partial(mean_tables.marginal_tables, anova, each) for each in asked.get("EMMEANS", ()))
    compared = lists.distinct([each.factor for each in asked.get("POSTHOC", ())])
    yield from (partial(mean_tables.post_hoc, anova, each) for each in compared)


def _profile(anova: Anova, factors: Effect) -> Block:
    from betaweight.report.plots import effects, figure

    names, analysis = tuple(each.name for each in factors), anova.result.analysis
    return effects.interaction_figure(Context(analysis), names) if names[1:] else figure(analysis, f"means:{names[0]}")
