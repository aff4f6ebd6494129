"""The plots that RESIDUALS, SCATTERPLOT and PARTIALPLOT ask for."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import polars as pl

from betaweight.analysis.diagnostics import plotted_cases
from betaweight.errors import Unavailable
from betaweight.report.context import Context
from betaweight.report.document import Figure
from betaweight.report.plots import grids, normality, residuals
from betaweight.report.plots.quantities import Quantity, quantity_named
from betaweight.spss.regression.case_statistics import STATISTICS
from betaweight.spss.regression.fitting import Regression
from betaweight.spss.regression.request import Plotted
from betaweight.spss.regression.scores import scores
from betaweight.spss.workspace import Column


def _quantity(regression: Regression, what: Plotted) -> Quantity:
    """A scatterplot may also show a variable that is not in the model, or a statistic that others never plot."""
    quantity = Quantity(STATISTICS[what].field) if isinstance(what, str) else Quantity(what.name, False)
    usual = plotted_cases.STATISTICS if quantity.statistic else regression.result.analysis.data.formula.nodes
    if quantity.name in usual:
        return quantity
    label = None if isinstance(what, str) else what.label
    return quantity._replace(label=label, values=partial(_values, regression, what))


def _values(regression: Regression, what: Plotted) -> pl.Series:
    rows = plotted_cases.plotted_cases(regression.result.analysis.fit).cases["row"] - 1
    if not isinstance(what, str):
        return regression.cases.data.valid(what).gather(rows)
    name = STATISTICS[what].field
    table = scores(regression, [name])
    return table[name].gather(table["row"].search_sorted(rows))


def plots(regression: Regression) -> Iterator[Callable[[], Figure]]:
    """Each is made apart, so that one which cannot be drawn leaves the others."""
    request, context = regression.request, Context(regression.result.analysis)
    if not context.has_residuals:
        raise Unavailable("The fit is perfect, so there are no residuals to plot.")
    for word, draw in (("HISTOGRAM", normality.histogram), ("NORMPROB", normality.pp)):
        for statistic in request.residuals.get(word, ()):
            yield partial(_of_one, draw, context, statistic)
    for vertical, horizontal in request.scatterplots:
        yield partial(residuals.scatter, context, _quantity(regression, vertical), _quantity(regression, horizontal))
    if request.partial_plots is not None:
        for column in request.partial_plots or request.variables:
            if column.name in context.fit.names:
                yield partial(_partial_plot, context, column)


def _partial_plot(context: Context, column: Column) -> Figure:
    return replace(grids.added_variable(context, column.name), title=f"Partial Regression Plot: {column.label}")


def _of_one(draw: Callable[[Context, Quantity], Figure], context: Context, statistic: str) -> Figure:
    return draw(context, quantity_named(context, f"*{STATISTICS[statistic].field}"))
