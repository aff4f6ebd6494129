"""A REGRESSION's part of the report: SPSS's tables in SPSS's order, the plots, and then betaweight's findings."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial

from betaweight.report.document import Block, Heading, Paragraph, rich
from betaweight.spss.output import PLOTS_ELSEWHERE, attempt, callouts
from betaweight.spss.procedure_data import group_title
from betaweight.spss.regression import case_tables, model_tables
from betaweight.spss.regression.fitting import Regression
from betaweight.wording.messages import named

Part = Callable[[Regression], Block | Iterable[Block]]
_MOST_GROUPS, _FIRST_GROUPS = 100, 12  # on a screen, where a hundred groups are some 6,000 lines


def regression_blocks(regressions: Sequence[Regression], full: bool) -> Iterator[Block]:
    first = regressions[0]
    outcomes = list(dict.fromkeys(each.outcome.label for each in regressions))
    yield from first.cases.data.opening(f"Regression: {', '.join(outcomes)}", first.request.line)
    groups = list(dict.fromkeys(id(each.cases) for each in regressions))
    if not full and len(groups) > _MOST_GROUPS:
        text = (
            f"Only the first {_FIRST_GROUPS} of the {len(groups):,} groups are shown here, and any that could not be "
            "fitted. For every group, write a report with {}, or use {}."
        )
        yield Paragraph(rich(text, named("output"), named("json")))
        shown = groups[:_FIRST_GROUPS]
        regressions = [each for each in regressions if id(each.cases) in shown or each.result.error or each.pooled]
    any_pooled = any(each.pooled for each in regressions)
    for regression in regressions:
        titles = [regression.outcome.label if len(outcomes) > 1 else "", group_title(regression.result.group)]
        if title := ", ".join(filter(None, titles)):
            yield Heading(title, 2)
        if regression.pooled:
            yield from attempt(partial(model_tables.pooled_coefficients, regression))
        elif not regression.result.error:
            for part in _parts(regression):
                yield from attempt(partial(part, regression))
            if regression.request.has_plots:
                yield from attempt(partial(_plots, regression)) if full else [PLOTS_ELSEWHERE]
        if regression.pooled or not any_pooled:  # or each imputation would repeat them
            yield from callouts(regression.result.findings)


def _parts(regression: Regression) -> Iterator[Part]:
    request, asked = regression.request, regression.request.statistics
    wanted: list[tuple[Part, object]] = [
        (case_tables.descriptives, request.descriptives),
        (model_tables.entered_removed, True),
        (model_tables.model_summary, {*asked, *request.residuals} & {"R", "CHANGE", "SELECTION", "DURBIN", "PRESS"}),
        (model_tables.anova, "ANOVA" in asked or any(block.subsets for block in regression.equation.blocks)),
        (model_tables.coefficients, asked & {"COEFF", "CI", "SES", "F", "ZPP", "TOL", "COLLIN"}),
        (model_tables.bootstrapped, regression.result.spec.bootstrap),
        (model_tables.excluded, "OUTS" in asked),
        (model_tables.coefficient_correlations, "BCOV" in asked),
        (model_tables.collinearity, "COLLIN" in asked),
        (case_tables.casewise, request.casewise),
        (case_tables.residuals_statistics, request.examines_cases),
        (case_tables.outlier_statistics, "OUTLIERS" in request.residuals),
    ]
    return (part for part, condition in wanted if condition)


def _plots(regression: Regression) -> Iterator[Block]:
    from betaweight.spss.regression.plots import plots

    return (block for plot in plots(regression) for block in attempt(plot))
