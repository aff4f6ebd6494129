"""The path diagram, an indirect effect across its moderator, and the residuals of the mediators' equations."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, pairwise, product
from typing import Any

import numpy as np

from betaweight.analysis.mediation.effects import along, conditions, interval
from betaweight.analysis.mediation.system import Shift, System, system_of
from betaweight.core.arrays import Array
from betaweight.design.design import Point
from betaweight.design.graph import Route
from betaweight.fitting.settings import settings
from betaweight.report.context import Context
from betaweight.report.document import Figure, Text, plain, rich
from betaweight.report.numbers import STARS_NOTE, shared_decimals, stars
from betaweight.report.plots import lettering, residuals
from betaweight.report.plots.charts import chart
from betaweight.report.plots.diagram import Arrow, Diagram
from betaweight.report.plots.readings import confidence, figure, only
from betaweight.report.plots.scales import categories, spanning
from betaweight.report.plots.sheet import Sheet
from betaweight.report.plots.style import BLUE, INK, MARGIN, TEXT, WIDE
from betaweight.report.prose.mediation import (
    basis,
    draws_phrase,
    effect_records,
    equations_of,
    focus_step,
    has_mediation,
)
from betaweight.report.prose.phrases import held_typical
from betaweight.report.sentences import sentence
from betaweight.wording.numbers import format_number

_MOST_ARROWS, _MOST_LINES, _MOST_PANELS, _MOST_LEVELS = 28, 4, 6, 12
_MOST_DASHED = 3
_BOX = 96.0
_LEVEL_ROOM = 60.0


def figures(context: Context) -> Iterator[Figure]:
    if not has_mediation(context):
        return
    system = system_of(context.fit)
    if len(_arrows(system)) <= _MOST_ARROWS:
        yield figure("paths", "Path Diagram", _reading(context), _diagram, context)
    for route in system.paths:
        for name in system.moderators([route]):
            yield _across_figure(context, route, name)
    for each in equations_of(context)[:-1]:
        for found in islice(residuals.figures(each), 1):
            title = f"Residuals of the Equation of {each.labels.outcome}"
            yield replace(found, name=f"mediator_residuals:{each.analysis.outcome}", title=title)


def _arrows(system: System) -> list[tuple[str, str]]:
    routes = [*system.paths, *([system.direct] if system.direct else [])]
    return list(dict.fromkeys(pair for route in routes for pair in pairwise(route)))


def _reading(context: Context) -> list[Text]:
    system = system_of(context.fit)
    varied = list(dict.fromkeys(name for pair in _arrows(system) for name in system.degrees(*pair)))
    moderators = _moderators(system)
    stepped = [name for name in (system.focus, *system.mediators, *moderators) if _step(context, name) != 1]
    covariates = context.formula.nodes.keys() - {*system.fits, system.focus, *moderators}
    return [
        "Numbers are unstandardized coefficients.",
        *(f"An arrow that leaves {context.names(name)} is per {context.labels.step(name).per}." for name in stepped),
        rich("*c*′ is the direct effect{}.", rich(", and *c* the total") if _totals(context) else "")
        if system.direct
        else "",
        basis(context) if system.focus in context.design.factors else "",
        sentence(held_typical(context, varied), "each solid arrow gives the slope of its path") if varied else "",
        "A dashed arrow gives the interaction of its moderator with the path that it meets." if _boxed(system) else "",
        "A line that starts with × has the coefficient of a product."
        if system.natural or moderators != _boxed(system)
        else "",
        "Covariates are not drawn." if covariates else "",
        only(_MOST_LINES, len(system.shifts), "levels"),
        STARS_NOTE,
    ]


def _moderators(system: System) -> list[str]:
    return [name for name in system.moderators(_arrows(system)) if name != system.focus]


def _boxed(system: System) -> list[str]:
    """The moderators, unless their arrows would be too many to follow."""
    pointers = sum(name in system.degrees(*pair) for name in _moderators(system) for pair in _arrows(system))
    return _moderators(system) if pointers <= _MOST_DASHED else []


def _totals(context: Context) -> list[dict[str, Any]]:
    return [row for row in effect_records(context) if row["name"] == "total" and not row["moderator"]]


def _places(system: System, height: float) -> tuple[dict[str, tuple[float, float]], float]:
    """The centre of each box, and the width. Mediators go from left to right by their depth, above and below."""
    depths = {name: max(route.index(name) for route in system.paths if name in route) for name in system.mediators}
    deepest = max(depths.values())
    width = max(WIDE - 2 * MARGIN, 1.55 * _BOX * deepest)
    places = {system.focus: (_BOX / 2, 0.0), system.outcome: (width - _BOX / 2, 0.0)}
    for name, depth in depths.items():
        rank = [other for other in depths if depths[other] == depth].index(name)
        angle = math.pi * (depth - 0.3) / (deepest + 0.4)
        rise = (height + 42 + 34 * deepest) * math.sin(angle) + rank // 2 * (height + 34)
        places[name] = (width / 2 - (width - _BOX) / 2 * math.cos(angle), rise * (-1) ** rank)
    return places, width


def _diagram(context: Context) -> Sheet:
    system, diagram = system_of(context.fit), Diagram()
    names = [system.focus, *system.fits, *_moderators(system)]
    wrapped = lettering.wrap_apart([context.labels.variable(name) for name in names], _BOX - 8, 4, TEXT)
    texts = dict(zip(names, wrapped, strict=True))
    height = max(lettering.height(text, TEXT) for text in wrapped) + 18
    places, width = _places(system, height + 8 * (min(len(system.shifts), _MOST_LINES) - 1))
    for name, place in places.items():
        diagram.box(name, texts[name], place, (_BOX / 2, height / 2))
    arrows = {pair: diagram.join(*pair, _slopes(context, *pair)) for pair in _arrows(system)}
    for at, name in enumerate(moderators := _boxed(system)):
        own: dict[tuple[str, str], Arrow] = {
            pair: each for pair, each in arrows.items() if name in system.degrees(*pair)
        }
        diagram.box_near(name, texts[name], (_BOX / 2, height / 2), list(own.values()), width)
        for pair, arrow in own.items():
            text = "\n".join(_products(context, *pair, name, moderators[at + 1 :]))
            diagram.join(name, arrow.at(0.3 if at % 2 else 0.7), text, dashed=True)
    return diagram.sheet()


def _step(context: Context, name: str) -> float:
    return context.labels.step(name).size if context.analysis.command == "fit" else 1.0


def _shown(b: float | None, se: float | None, p: float | None, step: float = 1.0) -> str:
    b, se = (None if each is None else each * step for each in (b, se))
    return format_number(b, decimals=shared_decimals([b, se])) + stars(p) or "—"


def _effect(row: dict[str, Any]) -> str:
    return _shown(row["effect"], row["se"], row["p"])


def _slopes(context: Context, source: str, target: str) -> str:
    system, lines = system_of(context.fit), []
    fit, is_direct = system.fits[target], (source, target) == system.direct
    totals = {row["level"]: row for row in _totals(context)}
    directs = {row["level"]: row for row in effect_records(context) if row["name"] == "direct" and not row["moderator"]}
    for shift in system.shifts[:_MOST_LINES] if source == system.focus else [None]:
        found, level = fit.contrast(system.weights(fit, source, {}, shift)[None]), shift and shift.level
        text = _shown(found.b[0], found.se[0], found.p[0], _step(context, source))
        if is_direct:
            text = f"c′ = {_effect(directs[level]) if level in directs else text}"
            text += f"  (c = {_effect(totals[level])})" if level in totals else ""
        lines.append(f"{lettering.wrap(level, _LEVEL_ROOM, 1)}: {text}" if level else text)
    inline = [*([system.focus] if system.natural else []), *([] if _boxed(system) else _moderators(system))]
    for at, name in enumerate(inline):
        lines += _products(context, source, target, name, inline[at + 1 :], named=True) if name != source else []
    return "\n".join(lines)


def _products(
    context: Context, source: str, target: str, moderator: str, later: Sequence[str], named: bool = False
) -> list[str]:
    """A line for each coefficient by which a moderator changes an arrow. One that needs a `later` one is left to it."""
    fit, lines = system_of(context.fit).fits[target], []
    for column, *found in zip(fit.estimated, fit.coefficients.b, fit.coefficients.se, fit.coefficients.p, strict=True):
        parts = {part.predictor: part for part in fit.design.columns[column].parts}
        if {source, moderator} <= parts.keys() and parts.keys().isdisjoint(later):
            bare = {source} if named else {source, moderator}
            words = [
                part.level or (context.labels.variable(name) if part.name == name else part.name)
                for name, part in parts.items()
                if part.name not in bare
            ]
            prefix = lettering.wrap(" × ".join(words), _LEVEL_ROOM, 1)
            step = math.prod(_step(context, name) for name in parts)
            shown = _shown(found[0], found[1], found[2], step)
            lines.append(f"{'× ' if named or len(parts) > 2 else ''}{prefix}: {shown}" if words else shown)
    return lines if len(lines) <= _MOST_LINES else [*lines[: _MOST_LINES - 1], "…"]


def _panels(context: Context, route: Route, name: str) -> list[tuple[str, Shift, Point]]:
    """One for each level of the focus and each setting of the path's other moderator."""
    system, panels = system_of(context.fit), []
    others = [other for other in system.moderators([route]) if other != name]
    for shift, (record, point) in product(system.shifts, conditions(system, others)):
        values = (
            f"{context.labels.variable(each)} = {plain(context.labels.setting(each, record['where'], record['at']))}"
            for each in others
        )
        panels.append((", ".join(filter(None, [shift.level, *values])), shift, point))
    return panels


def _across_figure(context: Context, route: Route, name: str) -> Figure:
    labels = context.labels
    reading: list[Text] = [
        f"The indirect effect with its {confidence(context)} interval at each value, from {draws_phrase(context)}.",
        basis(context),
        only(_MOST_PANELS, len(_panels(context, route, name)), "conditions"),
        only(_MOST_LEVELS, len(settings(context.data, name)) if name in context.design.factors else 0, "levels"),
    ]
    title = f"Indirect Effect Through {' → '.join(map(labels.variable, route[1:-1]))}, by {labels.variable(name)}"
    return figure(":".join(["indirect_effect", *route[1:-1], name]), title, reading, _across, context, route, name)


def _across(context: Context, route: Route, name: str) -> Sheet:
    system, label = system_of(context.fit), context.labels.variable(name)
    if discrete := bool(system.steps(name)):
        chosen = settings(context.data, name)[:_MOST_LEVELS]
        values, places = [each.value for each in chosen], np.arange(float(len(chosen)))
        x = categories(label, [each.where for each in chosen])
    else:
        places = np.linspace(system.profile(name).low, system.profile(name).high, 61)
        values, x = list(places), spanning(label, places, pad=0.02)
    panels = _panels(context, route, name)[:_MOST_PANELS]
    curves = [
        np.array([_limits(system, along(system, [route], shift, {**point, name: value})) for value in values]).T
        * focus_step(context).size
        for _, shift, point in panels
    ]
    y = spanning(f"Indirect effect of {context.labels.variable(system.focus)}", *curves, 0)
    plot = chart(x, y, [title for title, *_ in panels])
    for panel, (effect, low, high) in zip(plot.panels, curves, strict=True):
        panel.level("zero", 0)
        if discrete:
            panel.segments("intervals", (places, places), (low, high), BLUE, 1.3)
            panel.dots("effects", places, effect)
        else:
            panel.band("interval", places, low, high, BLUE, 0.2)
            panel.line("effect", places, effect, INK, 1.4)
    return plot.finish()


def _limits(system: System, values: Array) -> list[float]:
    found = interval(system, values)
    return [values[0], found.get("ci_low", np.nan), found.get("ci_high", np.nan)]
