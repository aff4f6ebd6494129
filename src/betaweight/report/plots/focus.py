"""The effect of the focus, crude beside adjusted."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from betaweight.analysis.effects.margins import predicted_at
from betaweight.core.arrays import Array
from betaweight.report.context import Context
from betaweight.report.document import Figure
from betaweight.report.numbers import shared_decimals
from betaweight.report.plots.charts import intervals
from betaweight.report.plots.effects import curve_figure
from betaweight.report.plots.readings import confidence, figure, only
from betaweight.report.plots.sheet import Sheet
from betaweight.report.prose.facts import predictors_of
from betaweight.report.prose.focus import has_focus
from betaweight.report.tables.effects import held_note
from betaweight.report.tables.focus import focus_label
from betaweight.wording.numbers import format_number

_MOST = 12  # differences


def figures(context: Context) -> Iterator[Figure]:
    if not has_focus(context) or not len(table := context.analysis.table("focus").drop_nulls("b")):
        return
    name, label = context.data.focus or "", context.labels.variable(context.data.focus or "")
    levels = table["level"].unique(maintain_order=True)
    shown = pl.concat(table.filter(pl.col("level").eq_missing(level)) for level in levels[:_MOST])
    reading = [
        f"Each dot is an estimate, with its {confidence(context)} interval. An open dot is crude, with no other "
        "predictor in the model, and a filled one is adjusted.",
        only(_MOST, len(levels), "differences"),
    ]
    yield figure("focus", f"Association of {label} With {context.labels.outcome}", reading, _estimates, context, shown)
    if name not in context.design.factors and name in predictors_of(context) and context.has_cases:
        draw = _two_means_figure if context.data.profile[name].two_valued else curve_figure
        yield draw(context, name, f"focus:{name}")


def _two_means_figure(context: Context, name: str, key: str) -> Figure:
    """A number such as 0 or 1 has nothing between its values for a line to show."""
    reading = [f"Each dot is a predicted mean, with its {confidence(context)} interval.", held_note(context, [name])]
    title = f"Predicted Means of {context.labels.outcome} by {context.labels.variable(name)}"
    return figure(key, title, reading, _two_means, context, name)


def _two_means(context: Context, name: str) -> Sheet:
    labels, profile = context.labels, context.data.profile[name]
    values = (profile.low, profile.high)
    found = predicted_at(context.fit, ({name: value} for value in values)).columns()
    b, low, high = (found[key] for key in ("b", "ci_low", "ci_high"))
    names, axis = [labels.value(name, value) for value in values], f"Predicted mean of {labels.outcome}"
    return intervals(
        names, axis, (b, low, high), texts=_texts(b, low, high), header="Mean", title=labels.variable(name)
    )


def _texts(b: Array, low: Array, high: Array) -> list[str]:
    decimals = shared_decimals((high - low) / 2 if np.isfinite(high).any() else b)
    return [format_number(each, "number", decimals) for each in b]


def _estimates(context: Context, table: pl.DataFrame) -> Sheet:
    b, low, high = (table[key].to_numpy() for key in ("b", "ci_low", "ci_high"))
    label, outcome = context.labels.variable(context.data.focus or ""), context.labels.outcome
    is_slope = table["level"].is_null().all()
    names = [
        each["model"].capitalize() if is_slope else f"{focus_label(context, each)}, {each['model']}"
        for each in table.to_dicts()
    ]
    axis = f"Difference in {outcome}" + (f" per unit of {label}" if is_slope else "")
    texts, crude = _texts(b, low, high), (table["model"] == "crude").to_numpy()
    return intervals(names, axis, (b, low, high), crude, texts=texts, header="B", title="" if is_slope else label)
