"""Estimates with their intervals, one to a row: the coefficients and the adjusted means."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from betaweight.analysis.diagnostics import plot_lines
from betaweight.core.arrays import Array
from betaweight.report.context import Context
from betaweight.report.document import Figure, rich
from betaweight.report.numbers import shared_decimals
from betaweight.report.plots.charts import intervals
from betaweight.report.plots.readings import about_zero, confidence, ends_only, figure, largest, only
from betaweight.report.plots.sheet import Sheet
from betaweight.report.plots.style import END_ROWS, MOST_ROWS
from betaweight.report.tables.effects import held_note, means_word, ratio_fields, unlogged_label
from betaweight.wording.numbers import format_number


def coefficient_figures(context: Context) -> Iterator[Figure]:
    if not set(context.fit.names[context.fit.intercept :]) - _unread(context):
        return
    bars = rich(
        "Each bar is the {} interval of *B* on that scale. A dot is filled if its interval excludes zero.",
        confidence(context),
    )
    reading = [
        "Each dot is the difference in the outcome, in standard deviations, that goes with one standard deviation "
        "of the predictor when the others are held constant.",
        "A perfect fit has no intervals." if context.perfect else "" if context.spec.penalised else bars,
        "Curves and products are left out." if _unread(context) else "",
        "" if context.paper else about_zero(context, "coefficient"),
        only(MOST_ROWS, len(context.fit.slopes), "coefficients, those that add most to the fit"),
    ]
    yield figure("coefficients", "Standardized Coefficients", reading, _coefficients, context)


def _unread(context: Context) -> set[str]:
    """The coefficients that are no predictor's slope: a spline's and, in a paper, those of products and their parts."""
    design, requires = context.design, context.formula.requires
    terms = {each for term in context.fit.terms if requires[term] and context.paper for each in (term, *requires[term])}
    return {*design.spline_columns, *(design.names[column] for column in design.columns_in(terms))}


def mean_figures(context: Context) -> Iterator[Figure]:
    fit, design = context.fit, context.design
    names = dict.fromkeys(name for term in fit.terms if fit.kept(term) for name in design.codings[term])
    for name in sorted(names, key=lambda name: name != context.data.focus):
        reading = [
            f"Each dot is a level's predicted mean, with its {confidence(context)} interval.",
            held_note(context, [name]),
            "" if context.paper else "The overlap of two intervals is not a test of their difference.",
            ends_only(len(design.factors[name].levels), "levels, those with the highest and lowest means"),
        ]
        title = "{}s of {} by {}".format(*_plotted(context)[1:], context.labels.variable(name))
        yield figure(f"means:{name}", title, reading, _means, context, name)


def _plotted(context: Context) -> tuple[str, str, str]:
    """Which means: their fields' prefix, their name and the outcome. A paper's text has geometric means of a log."""
    if context.paper and ratio_fields(context):
        return "geometric_", means_word(context)[:-1].replace("Mean", "Geometric Mean"), unlogged_label(context)
    return "", means_word(context)[:-1], context.labels.outcome


def _columns(table: pl.DataFrame, *names: str) -> list[Array]:
    return [table[name].to_numpy() for name in names]


def _coefficients(context: Context) -> Sheet:
    table = plot_lines.standardized(context.fit).filter(~pl.col("name").is_in(list(_unread(context))))
    table = table[largest(table["part"].abs().to_numpy(), MOST_ROWS)]
    beta, low, high = _columns(table, "beta", "ci_low", "ci_high")
    names, texts = (
        list(map(context.labels.coefficient, table["name"])),
        [format_number(each, "statistic") for each in beta],
    )
    hollow = (low <= 0) & (high >= 0)
    return intervals(names, "Standardized coefficient (β)", (beta, low, high), hollow, texts=texts, header="β")


def _means(context: Context, name: str) -> Sheet:
    table = context.analysis.table("means").filter(pl.col("term") == name)
    if len(table) > MOST_ROWS:
        table = table.sort("mean", descending=True, nulls_last=True).head(max(table["mean"].count(), MOST_ROWS))
        table = pl.concat([table.head(END_ROWS), table.clear(1), table.tail(END_ROWS)])
    kind, word, outcome = _plotted(context)
    mean, low, high = _columns(table, f"{kind}mean", f"{kind}ci_low", f"{kind}ci_high")
    decimals = shared_decimals((high - low) / 2 if np.isfinite(high).any() else mean)
    texts = [
        format_number(value, "number", decimals) or ("not estimable" if level is not None else "")
        for level, value in table.select("level", f"{kind}mean").rows()
    ]
    names, axis = table["level"].fill_null("…").to_list(), f"{word.capitalize()} of {outcome}"
    return intervals(names, axis, (mean, low, high), texts=texts, header="Mean", title=context.labels.variable(name))
