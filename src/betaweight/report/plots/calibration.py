"""Observed against predicted values: of new cases, or for want of those, of a score's own sample."""

from collections.abc import Iterator

import numpy as np

from betaweight.analysis.prediction.accuracy import Accuracy, apparent_accuracy, holds_outcome
from betaweight.analysis.prediction.score import score_of
from betaweight.report.context import Context
from betaweight.report.document import Figure
from betaweight.report.plots.charts import Legend, chart
from betaweight.report.plots.readings import figure
from betaweight.report.plots.scales import spanning
from betaweight.report.plots.sheet import Sheet
from betaweight.report.plots.style import AMBER, BLUE, DASHED, GREY, INK
from betaweight.report.question import Question, question_of

_TITLE = "Calibration in the New Cases"
_READING = (
    "The dashed line marks perfect predictions. The solid line is the calibration line, and the diamonds are the "
    "means of up to ten groups of equal size, formed by predicted value."
)


def figures(context: Context) -> Iterator[Figure]:
    new, outcome = context.analysis.new_cases, context.labels.outcome
    if new and not context.data.lacking and holds_outcome(score_of(context.fit), new):
        yield figure("calibration", _TITLE, [_READING], lambda: _draw(context.analysis.value("accuracy"), outcome))
    elif question_of(context) is Question.SCORE and _is_plain_sample(context):
        apparent = "These are the cases that the model was fitted to, so the agreement is optimistic."
        yield figure(
            "calibration",
            "Apparent Calibration",
            [_READING, apparent],
            lambda: _draw(apparent_accuracy(context.fit), outcome),
        )


def _is_plain_sample(context: Context) -> bool:
    """Whether each row is one whole case, with an equal say."""
    data = context.data
    return bool(
        context.fit.terms and data.whole_cases and not (data.precision or data.frequency or context.imputations)
    )


def calibration_figure(found: Accuracy, outcome: str) -> Figure:
    return figure("calibration", _TITLE, [_READING], _draw, found, outcome)


def _draw(found: Accuracy, outcome: str) -> Sheet:
    x, y = (each.to_numpy() for each in found.pairs.sort("predicted"))
    across, up = (spanning(f"{kind} {outcome}", x, y) for kind in ("Predicted", "Observed"))
    note = f"{len(x):,} of the {found.n:,} cases are drawn." if len(x) < found.n else ""
    plot = chart(across, up, legend=Legend("", ["Ideal", "Calibration line", "Group means"]), square=True, note=note)
    ends, own = np.array([across.low, across.high]), x[[0, -1]]
    intercept, slope = (found.measures[f"calibration_{name}"].value for name in ("intercept", "slope"))
    groups = np.array_split(np.c_[x, y], np.clip(len(x) // 10, 1, 10))
    means = np.array([group.mean(axis=0) for group in groups]).T
    plot.panel.dots("cases", x, y, BLUE, 3, alpha=0.45 if len(x) < 500 else 0.2, mew=0)
    marks = [
        plot.panel.line("ideal", ends, ends, GREY, 1.0, DASHED),
        plot.panel.line(
            "calibration", own, own * np.nan if slope is None else (intercept or 0) + slope * own, INK, 1.4
        ),
        plot.panel.dots("means", means[0], means[1], AMBER, 5, "D", mec=INK, mew=0.6),
    ]
    return plot.finish(marks)
