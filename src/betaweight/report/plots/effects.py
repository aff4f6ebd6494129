"""Products and powers: interaction plots, fitted curves and Johnson-Neyman plots."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from betaweight.analysis.diagnostics.plotted_cases import plotted_cases
from betaweight.analysis.effects import moderation
from betaweight.analysis.effects.margins import predicted_at, spans_at
from betaweight.analysis.model.curves import curved
from betaweight.core.arrays import Array
from betaweight.design.design import Point
from betaweight.fitting.settings import settings
from betaweight.report.context import Context
from betaweight.report.document import Figure, plain
from betaweight.report.plots import lettering
from betaweight.report.plots.charts import Legend, chart
from betaweight.report.plots.panel import Panel
from betaweight.report.plots.quantities import cloud_of, statistic_of
from betaweight.report.plots.readings import about_cases, confidence, figure, largest, only
from betaweight.report.plots.scales import Scale, categories, spanning
from betaweight.report.plots.sheet import Sheet
from betaweight.report.plots.style import BLUE, DASHED, DOTTED, INK, SERIES, SMALL
from betaweight.report.prose.facts import records_of
from betaweight.report.tables.effects import held_note
from betaweight.wording.numbers import MINUS

MOST_LINES = len(SERIES)  # or panels
MOST_LEVELS = 8  # along the axis
_MOST_BANDS = 3
_POINTS = 33


class Condition(NamedTuple):
    """One setting of a moderator: a line, or a panel."""

    name: str
    point: Point
    where: str | None = None


def figures(context: Context) -> Iterator[Figure]:
    fit = context.fit
    drawn: dict[frozenset[str], tuple[str, ...]] = {}
    for names in moderation.interactions(fit):
        # Groups are best seen as lines along a number, whichever of the two is the predictor.
        along = _is_groups(context, names[0]) and not _is_groups(context, names[1])
        drawn.setdefault(frozenset(names), (names[1], names[0], *names[2:]) if along else names)
    yield from (interaction_figure(context, names) for names in drawn.values())
    powers: dict[str, str] = {}
    for term in sorted((fit.design.formula.terms[t] for t in fit.terms if fit.kept(t)), key=lambda term: term.degree):
        if len(term.parts) == 1 and term.degree > 1:
            powers.setdefault(term.parts[0][0], term.name)
    yield from (curve_figure(context, name, f"interaction:{term_name}") for name, term_name in powers.items())
    for names in moderation.straight_interactions(fit) if not fit.perfect else ():
        for name in moderation.effect_names(fit, names[0])[:MOST_LEVELS]:
            yield _johnson_neyman_figure(context, names, name)


def _is_groups(context: Context, name: str) -> bool:
    """A number with two values, such as 0 and 1, has nothing between them to draw."""
    return name in context.design.factors or context.data.profile[name].two_valued


def spline_figures(context: Context) -> Iterator[Figure]:
    splines = (name for name in curved(context.fit) if name in context.design.knots)
    return (curve_figure(context, name, f"curve:{name}") for name in splines)


def curve_figure(context: Context, name: str, key: str) -> Figure:
    shape = "curve" if moderation.is_curved(context.fit, name) else "line"
    has_turn = _turns(context, name) if context.paper else shape == "curve" and name not in context.design.knots
    reading = [
        f"The {shape} is the model's prediction, with its {confidence(context)} band.",
        "Any dotted line marks the turning point of a clearly curved quadratic." if has_turn else "",
        held_note(context, [name]),
        f"Each dot is the {shape} plus that case's residual (a partial residual).",
        about_cases(context),
        f"The dots are those of imputation {context.imputations[0]}." if context.imputations else "",
    ]
    title = f"Fitted {shape.capitalize()} of {context.labels.outcome} Along {context.labels.variable(name)}"
    return figure(key, title, reading, curve_sheet, context, name)


def _johnson_neyman_figure(context: Context, names: tuple[str, ...], name: str) -> Figure:
    effect = _effect(context, names[0], name)
    reading = [
        f"The line is the {effect[0].lower()}{effect[1:]} at each value of {context.labels.variable(names[1])}, with "
        f"its {confidence(context)} band. "
        "It is significant where the band excludes zero: there the line is solid and the band dark.",
        f"The panels hold {context.labels.variable(names[2])} fixed." if names[2:] else "",
        *_left_out(context, names),
    ]
    key, title = ":".join([name, *names[1:]]), f"Johnson–Neyman Plot of {_product(context, names)}"
    return figure(f"johnson_neyman:{key}", title, reading, _johnson_neyman, context, names, name)


def _effect(context: Context, predictor: str, name: str) -> str:
    if not (factor := context.design.factors.get(predictor)):
        return f"Slope of {context.labels.per_step(predictor)}"
    levels = list(factor.levels)
    reference = levels.pop(factor.reference)
    level = levels[moderation.effect_names(context.fit, predictor).index(name)]
    return f"Difference in {context.labels.outcome} ({level} {MINUS} {reference})"


def _product(context: Context, names: Sequence[str]) -> str:
    return " × ".join(map(context.labels.variable, names))


def interaction_figure(context: Context, names: tuple[str, ...]) -> Figure:
    perfect = context.perfect
    if _is_groups(context, names[0]):
        how = "Each mark is a predicted mean" + ("." if perfect else f", with its {confidence(context)} interval.")
    else:
        banded = not perfect and len(_conditions(context, names[1])) <= _MOST_BANDS
        how = f"Each line is the predicted outcome at one value of {context.labels.variable(names[1])}"
        how += ", over the range of that group's cases" if _is_groups(context, names[1]) else ""
        how += f", with its {confidence(context)} band." if banded else "."
    meaning = "The further the lines are from parallel, the stronger the interaction."
    if names[2:]:
        meaning = "A three-way interaction shows as a pattern that differs from panel to panel."
    reading = [how, "" if context.paper else meaning, held_note(context, names), *_left_out(context, names)]
    title = f"Interaction of {_product(context, names)}"
    return figure(f"interaction:{':'.join(names)}", title, reading, _interaction, context, names)


def _left_out(context: Context, names: Sequence[str]) -> list[str]:
    factors, label = context.design.factors, context.labels.variable
    return [
        only(most, len(factors[name].levels), f"levels of {label(name)}, those with the most cases")
        for name, most in zip(names, (MOST_LEVELS, MOST_LINES, MOST_LINES), strict=False)
        if name in factors
    ]


def _conditions(context: Context, name: str, most: int = MOST_LINES) -> list[Condition]:
    values = settings(context.data, name)
    if factor := context.design.factors.get(name):
        counts = dict(zip(factor.levels, factor.counts, strict=True))
        shown = (values[at] for at in largest([counts[each.where] for each in values], most))
        return [Condition(each.where, {name: each.value}, each.where) for each in shown]
    label = partial(context.labels.setting, name)
    return [Condition(plain(label(each.where, each.at)), {name: each.value}, each.where) for each in values[:most]]


def _panels(context: Context, names: Sequence[str]) -> list[Condition]:
    if len(names) < 3:
        return [Condition("", {})]
    label = context.labels.variable(names[2])
    return [each._replace(name=f"{label}: {each.name}") for each in _conditions(context, names[2])]


def _along(context: Context, name: str, count: int = _POINTS) -> Array:
    profile = context.data.profile[name]
    return np.linspace(profile.low, profile.high, count)


def _interaction(context: Context, names: tuple[str, ...]) -> Sheet:
    label = context.labels.variable
    lines, panels = _conditions(context, names[1]), _panels(context, names)
    held = [{**panel.point, **line.point} for panel in panels for line in lines]
    if _is_groups(context, names[0]):
        levels = _conditions(context, names[0], MOST_LEVELS)
        x, at = categories(label(names[0]), [each.name for each in levels]), np.indices((len(held), len(levels)))[1]
        every = [{**point, **level.point} for point in held for level in levels]
    else:
        at = np.array([np.linspace(low, high, _POINTS) for low, high in spans_at(context.data, names[0], held)])
        x = spanning(label(names[0]), at, pad=0.02)
        every = [{**point, names[0]: value} for point, own in zip(held, at, strict=True) for value in own]
    found = predicted_at(context.fit, every).columns() | {"at": at}
    at, b, low, high = (found[key].reshape(len(panels), len(lines), -1) for key in ("at", "b", "ci_low", "ci_high"))
    intervals = bool(x.names) or len(lines) <= _MOST_BANDS
    y = spanning(f"Predicted {context.labels.outcome}", b, *((low, high) if intervals else ()))
    legend = Legend(label(names[1]), [each.name for each in lines])
    note = "Where a mark or line is missing, the data cannot estimate it." if np.isnan(b).any() else ""
    plot = chart(x, y, [each.name for each in panels], legend, note=note)
    # Side by side, so that the intervals of one level do not hide each other.
    shifts = (np.arange(len(lines)) - (len(lines) - 1) / 2) * min(0.1, 0.5 / len(lines))
    for i, panel in enumerate(plot.panels):
        marks = []
        for j, (line, (color, dash, marker)) in enumerate(zip(lines, SERIES, strict=False)):
            if x.names:
                places = at[i, j] + shifts[j]
                panel.segments("intervals", (places, places), (low[i, j], high[i, j]), color, 0.9)
                marks.append(panel.line(line.name, places, b[i, j], color, 1.0, dash, marker=marker, ms=4.5))
            else:
                marks.append(panel.line(line.name, at[i, j], b[i, j], color, 1.5, dash))
                if intervals:
                    panel.band("band", at[i, j], low[i, j], high[i, j], color, 0.11)
    return plot.finish(marks)


def _turns(context: Context, name: str) -> list[dict[str, Any]]:
    """Within the data. A curve that may be a straight line is not shown to have one."""
    tests = (row["p"] for row in records_of(context, "linearity") if row["predictor"] == name and row["p"])
    turns = context.analysis.table("turning_points").filter("inside", predictor=name)
    return turns.to_dicts() if all(map(context.significant, tests)) else []


def curve_sheet(context: Context, name: str) -> Sheet:
    plotted, at = plotted_cases(context.fit), _along(context, name, 4 * _POINTS)
    found = predicted_at(context.fit, ({name: value} for value in at)).columns()
    x = plotted.values[name].to_numpy()
    y = np.interp(x, at, found["b"]) + statistic_of(context, "residual")
    turns = _turns(context, name)
    adjusted = ", adjusted" if held_note(context, [name]) else ""
    up = spanning(context.labels.outcome + adjusted, y, found["b"], found["ci_low"], found["ci_high"])
    across = spanning(context.labels.variable(name), at, pad=0.03)
    plot = chart(across, _with_headroom(up) if turns else up)
    plot.panel.band("band", at, found["ci_low"], found["ci_high"], INK, 0.12)
    plot.panel.line("curve", at, found["b"], INK, 1.5)
    texts = [f"{turn['kind'].capitalize()} at {context.labels.value(name, turn['at'])}" for turn in turns]
    cloud_of(context).draw(plot.panel, x, y, taken=_mark(plot.panel, [turn["at"] for turn in turns], texts))
    return plot.finish()


def _johnson_neyman(context: Context, names: tuple[str, ...], name: str) -> Sheet:
    predictor, moderator = names[:2]
    panels, even = _panels(context, names), _along(context, moderator)
    slopes = []
    for panel in panels:
        bounds = [each for each in _bounds(context, [name, *names[1:]], panel) if even[0] < each < even[-1]]
        at = np.union1d(even, bounds)
        points = ({**panel.point, moderator: value} for value in at)
        found = moderation.effect_along(context.fit, predictor, name, points).columns()
        step = context.labels.step(predictor).size
        slopes.append((at, bounds, {key: found[key] * step for key in ("b", "ci_low", "ci_high")}))
    limits = (found[key] for *_, found in slopes for key in ("b", "ci_low", "ci_high"))
    y = spanning(_effect(context, predictor, name), *limits, 0)
    x = spanning(context.labels.variable(moderator), even, pad=0.02)
    plot = chart(x, _with_headroom(y), [each.name for each in panels])
    for drawn, (at, bounds, found) in zip(plot.panels, slopes, strict=True):
        drawn.level("zero", 0)
        _regions(drawn, at, bounds, found)
        _mark(drawn, bounds, [context.labels.value(moderator, each) for each in bounds])
    return plot.finish()


def _bounds(context: Context, names: Sequence[str], panel: Condition) -> list[float]:
    wanted = (*names[:2], names[2] if names[2:] else None, panel.where)
    table = context.analysis.table("johnson_neyman").select(
        "predictor", "moderator", "moderator2", "where2", "low", "high"
    )
    return [bound for row in table.iter_rows() if row[:4] == wanted for bound in row[4:] if bound is not None]


def _regions(panel: Panel, at: Array, bounds: list[float], found: dict[str, Array]) -> None:
    for start, end in zip([at[0], *bounds], [*bounds, at[-1]], strict=True):
        part = (at >= start) & (at <= end)
        b, low, high = (found[name][part] for name in ("b", "ci_low", "ci_high"))
        # At a bound one limit is zero, so the others decide.
        significant = np.sum(low * high) > 0
        name = "significant" if significant else "not significant"
        panel.band(name, at[part], low, high, BLUE, 0.36 if significant else 0.1)
        panel.line(name, at[part], b, INK, 1.4, "-" if significant else DASHED)


def _with_headroom(y: Scale) -> Scale:
    return replace(y, high=y.high + 0.1 * (y.high - y.low))


def _mark(panel: Panel, bounds: list[float], texts: list[str]) -> Array | None:
    """One or two dotted lines, each under its text. Returns the texts' places."""
    if not bounds:
        return None
    top, halves = panel.box.height - SMALL - 3, np.array([lettering.width(text) / 2 + 2 for text in texts])
    panel.segments("bounds", (bounds, bounds), (panel.y.low, panel.from_points(0, top)[1]), INK, 0.7, DOTTED)
    places = panel.to_points(np.array(bounds), 0)[0]
    # Two that are close push each other apart, and both stay inside the panel.
    places[0] = max(min(places[0], places.mean() - halves[0] * (len(bounds) > 1)), halves[0])
    places[-1] = min(max(places[-1], places[0] + halves.sum() * (len(bounds) > 1)), panel.box.width - halves[-1])
    places[0] = min(places[0], places[-1] - halves.sum() * (len(bounds) > 1))
    for text, across in zip(texts, places, strict=True):
        panel.text(text, across, panel.box.height, "center", "top")
    return np.array([(across, panel.box.height, half, SMALL + 2) for across, half in zip(places, halves, strict=True)])
