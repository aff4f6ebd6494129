"""What a search did: the path of a stepping method, and the best subsets."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from betaweight.analysis.models import Model
from betaweight.report.context import Context
from betaweight.report.document import Figure, Text, rich
from betaweight.report.plots.charts import Legend, row_names, rows
from betaweight.report.plots.panel import Box
from betaweight.report.plots.readings import ends_only, figure, largest, only
from betaweight.report.plots.scales import Scale, spanning
from betaweight.report.plots.sheet import Sheet, bottom_room, left_room
from betaweight.report.plots.style import AMBER, BLUE, DASHED, END_ROWS, GREY, INK, MARGIN, MOST_ROWS, TALLEST, WIDE
from betaweight.wording.numbers import MINUS, format_number

MOST_SIZES = 40
_CRITERIA = {"p": "p", "f": "F", "aic": "AIC", "bic": "BIC", "cp": "Cp", "adj-r2": "Adjusted R²"}
_SCORES_HEIGHT = 125.0


def figures(context: Context) -> Iterator[Figure]:
    path = context.analysis.path
    if any(step.move for step in path.steps):
        reading: list[Text] = [
            rich(
                "Read downwards: each row is the model after a term entered (+) or left ({}). Once adjusted *R*² "
                "levels off, further terms add little. Both flatter the model, as the same cases chose its terms.",
                MINUS,
            ),
            ends_only(len(path.steps), "models, the first and the last"),
        ]
        yield figure("selection_path", "Path of the Selection", reading, _path, context)
    if best := [each for each in path.subsets if each.rank == 1]:
        better = "higher" if _criterion(context) == "adj-r2" else "lower"
        terms = {term for each in best for term in each.terms}
        reading = [
            f"Above, the best-fitting model of each size, where {better} is better; open dots are the "
            "runners-up, and the diamond is the choice. Below, the terms in each best model. Where several models "
            "score alike, the data do not single one out.",
            only(MOST_SIZES, len(best), "sizes, those nearest the choice"),
            only(MOST_ROWS, len(terms), "terms, those that are picked most often"),
        ]
        yield figure("subsets", "Best Subsets of Each Size", reading, _subsets, context)


def _criterion(context: Context) -> str:
    return context.spec.criterion_of("subsets")


def _step_name(context: Context, model: Model) -> str:
    changed = model.entered or model.removed
    what = context.labels.term(changed[0]) if len(changed) == 1 else f"{len(changed):,} terms"
    return f"{MINUS if model.removed else '+'} {what}" if changed else "No terms"


def _step_value(step: dict[str, Any] | None) -> str:
    if step is None:
        return ""
    if step["criterion"] in ("p", "f"):
        return format_number(step[step["criterion"]], "p" if step["criterion"] == "p" else "statistic")
    return format_number(step["after"], "r2" if step["criterion"] == "adj-r2" else "statistic")


def _path(context: Context) -> Sheet:
    models, steps = context.analysis.models, {row["model"]: row for row in context.records("steps")}
    numbers = list(range(1, len(models) + 1))
    if len(numbers) > MOST_ROWS:
        numbers[END_ROWS:-END_ROWS] = [0]  # the gap
    fits = [models[number - 1].fit if number else None for number in numbers]
    r2, adjusted = np.array([(fit.r2, fit.adj_r2) if fit else (np.nan, np.nan) for fit in fits]).T
    plot = rows(
        [_step_name(context, models[number - 1]) if number else "…" for number in numbers],
        spanning("Variance explained", r2, adjusted, pad=0.07, bounded=True),
        [_step_value(steps.get(number)) for number in numbers],
        ", ".join(dict.fromkeys(_CRITERIA[step["criterion"]] for step in steps.values())),
        Legend("", ["R²", "Adjusted R²"]),
    )
    places = np.arange(len(numbers))
    hollow = plot.panel.line("adj_r2", adjusted, places, INK, 0.9, DASHED, marker="s", ms=4, mfc="white", mew=0.8)
    return plot.finish([plot.panel.line("r2", r2, places, BLUE, marker="o", ms=4.5), hollow])


def _subsets(context: Context) -> Sheet:
    criterion, best = _criterion(context), context.analysis.table("subsets")
    score, chosen = criterion.replace("-", "_"), best.filter("chosen")
    # The choice can be the model before the search, which is not among the subsets.
    size = len(context.analysis.path.chosen or ())
    best = best[largest(-(best["size"] - size).abs(), MOST_SIZES)]
    others = context.analysis.table("runners_up").filter(pl.col("size").is_in(best["size"].to_list()))
    picked = Counter(term for terms in best["terms"] for term in terms).most_common(MOST_ROWS)
    row_of = {term: row for row, (term, _) in enumerate(picked)}
    names, pitch = row_names([context.labels.term(term) for term in row_of], 215, TALLEST - _SCORES_HEIGHT - 55)
    sizes, scores = best["size"].to_numpy(), best[score].to_numpy()
    y = spanning(_CRITERIA[criterion], scores, others[score], pad=0.08, most=5, bounded=score == "adj_r2")
    left = max(left_room(names), left_room(y))
    wide = min(WIDE - left - 2 * MARGIN, max(26 * len(best), 220))
    x = Scale("Number of terms", sizes[0] - 0.6, sizes[-1] + 0.6, most=15, whole=True).across(wide)
    lower = Box(left, bottom_room(x), wide, min(pitch, max(pitch - 5, 12)) * (len(row_of) + 0.2))
    upper = Box(left, lower.top + 10, wide, _SCORES_HEIGHT)
    sheet = Sheet(upper.right + 2 * MARGIN, upper.top + MARGIN + 3)
    above = sheet.panel(upper, replace(x, label=""), y, x_ticks=False)
    above.dots("runners-up", others["size"].to_numpy(), others[score].to_numpy(), GREY, 3.5, mfc="white", zorder=2)
    above.line("best", sizes, scores, BLUE, marker="o", ms=4)
    above.dots("chosen", chosen["size"].to_numpy(), chosen[score].to_numpy(), AMBER, 6, "D", mec=INK, mew=0.6)
    below = sheet.panel(lower, x, names)
    below.guides()
    held = [(each["size"], row_of[term]) for each in best.to_dicts() for term in each["terms"] if term in row_of]
    across, up = np.array(held).T
    side = min(7, 0.75 * wide / len(best))
    below.dots("held", across[across != size], up[across != size], BLUE, side, "s", mew=0)
    below.dots("chosen terms", across[across == size], up[across == size], AMBER, 0.85 * side, "D", mec=INK, mew=0.6)
    for panel in (above, below):
        panel.plumb("choice", size, DASHED)
    return sheet
