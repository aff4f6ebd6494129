"""Total, direct and indirect effects. Each is an array that holds its estimate, and then its value in each draw."""

from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise, product
from math import prod
from typing import Any

import numpy as np
import polars as pl

from betaweight import limits
from betaweight.analysis.effects.margins import PLACE, probes
from betaweight.analysis.frames import numbers, records, texts
from betaweight.analysis.mediation.draws import draws_of
from betaweight.analysis.mediation.system import Shift, System
from betaweight.caching import remembered
from betaweight.core.arrays import Array, ratio
from betaweight.core.linear.inference import Estimates
from betaweight.design.design import Point
from betaweight.design.graph import Route
from betaweight.errors import InputError
from betaweight.fitting.settings import settings

Record = dict[str, Any]
_PLACE = texts("level") | PLACE
_FEWEST_DRAWS = 50


def name_of(route: Route) -> str:
    return " > ".join(route)


def arrow(system: System, source: str, target: str, shift: Shift, point: Point) -> Array:
    """The slope of one arrow. Where the focus and the mediator interact, the focus's arrow holds the mediator at its
    expected value before the shift, and the mediator's arrow holds the focus at its value after it."""
    drawn = draws_of(system).equations[target]
    if source != system.focus:
        return drawn.values(system.weights(drawn.fit, source, {system.focus: shift.end, **point}))
    weights = system.weights(drawn.fit, source, point, shift)
    if not system.natural or target != system.outcome:
        return drawn.values(weights)
    growth, gap = _interplay(system, shift, point)
    return np.asarray(drawn.values(weights) + drawn.values(growth) * gap)


def _interplay(system: System, shift: Shift, point: Point) -> tuple[Array, Array]:
    """The contrast by which the direct effect grows with the mediator, and its expected distance from its mean."""
    mediator = system.mediators[0]
    profile, drawn = system.profile(mediator), draws_of(system).equations[mediator]
    low, high = (
        system.weights(system.fit, system.focus, {**point, mediator: profile.mean + step}, shift)
        for step in (0, profile.sd)
    )
    expected = drawn.values(drawn.fit.design.at({**system.typical, **point, system.focus: shift.start}))
    return (high - low) / profile.sd, expected - profile.mean


def along(system: System, routes: Sequence[Route], shift: Shift, point: Point) -> Array:
    """The sum over these paths of the product of their slopes."""
    slopes = {pair: arrow(system, *pair, shift, point) for pair in {p for route in routes for p in pairwise(route)}}
    return np.asarray(sum(prod(slopes[pair] for pair in pairwise(route)) for route in routes))


def interval(system: System, values: Array) -> Record:
    """The SD and the percentile limits of the draws that have a value."""
    kept = values[1:][~np.isnan(values[1:])]
    if len(kept) < _FEWEST_DRAWS:
        return {"draws": len(kept)}
    tail = (1 - system.fit.spec.level) / 2
    low, high = np.quantile(kept, [tail, 1 - tail], method="weibull")
    return {"se": kept.std(ddof=1), "ci_low": low, "ci_high": high, "draws": len(kept)}


def conditions(system: System, moderators: Sequence[str]) -> Iterator[tuple[Record, Point]]:
    return probes(system.data, dict(zip(moderators, ("", "2"), strict=False)))


def _places(system: System, routes: Sequence[Route]) -> Iterator[tuple[Record, Shift, Point]]:
    """Where a sum of paths is reported: nowhere, if between them they have more than two moderators."""
    moderators = system.moderators(routes)
    for shift in system.shifts if len(moderators) <= 2 else ():
        for record, point in conditions(system, moderators):
            yield {"level": shift.level, **record}, shift, point


def _count(system: System, sums: Sequence[Sequence[Route]]) -> int:
    sizes = ([len(settings(system.data, name)) for name in system.moderators(routes)] for routes in sums)
    return len(system.shifts) * sum(prod(each) for each in sizes if len(each) <= 2)


@remembered
def effect_table(system: System) -> pl.DataFrame:
    direct = [system.direct] if system.direct else []
    sums = {"total": [*direct, *system.paths], "direct": direct, "indirect": system.paths}
    sums |= {name_of(route): [route] for route in system.paths}
    if _count(system, list(sums.values())) > limits.MEDIATION_EFFECTS:
        raise InputError(
            f"The levels of the focus and the moderators make over {limits.MEDIATION_EFFECTS:,} effects. Merge levels."
        )
    rows = [
        {"name": name, **place, **_effect(system, name, routes, shift, point)}
        for name, routes in sums.items()
        for place, shift, point in (_places(system, routes) if routes else ())
    ]
    results = "effect se ci_low ci_high t df p standardized standardized_ci_low standardized_ci_high proportion rho"
    return records(rows, {"name": pl.String, **_PLACE, **numbers(results), "draws": pl.Int64})


def _effect(system: System, name: str, routes: Sequence[Route], shift: Shift, point: Point) -> Record:
    values = along(system, routes, shift, point)
    scale = (1 if system.has_groups else system.profile(system.focus).sd) / system.profile(system.outcome).sd
    record = {"effect": values[0], "standardized": values[0] * scale}
    if name in ("total", "direct"):
        tested = _direct(system, shift, point) if name == "direct" else _total(system, shift, point, values)
        return record | {key: np.ravel(each)[0] for key, each in tested.columns().items()}
    record |= interval(system, values) | {"proportion": _proportion(system, values[0], shift, point)}
    if len(routes) == 1:
        mediator = routes[0][-2]
        record["rho"] = _rho(system, mediator, arrow(system, mediator, system.outcome, shift, point)[0])
    found = interval(system, values * scale * _rescaling(system))
    return record | {f"standardized_{key}": found.get(key) for key in ("ci_low", "ci_high")}


def _rescaling(system: System) -> Array | float:
    """How the standardizing ratio differs in each resample. Simulated coefficients leave it unknown."""
    spreads = draws_of(system).spreads
    own = 1.0 if system.has_groups else spreads.get(system.focus)
    return np.r_[1.0, ratio(own, spreads[system.outcome])] if spreads and own is not None else np.nan


def _direct(system: System, shift: Shift, point: Point) -> Estimates:
    weights = system.weights(system.fit, system.focus, point, shift)
    if not system.natural:
        return system.fit.contrast(weights[None])
    growth, gap = _interplay(system, shift, point)
    found = system.fit.contrast(np.array([weights + growth * gap[0], growth]))
    first = system.fits[system.mediators[0]]
    expected = first.contrast(first.design.at({**system.typical, **point, system.focus: shift.start})[None])
    # By the delta method, since the mediator's expected value is an estimate too.
    return Estimates(found.b[:1], np.hypot(found.se[0], found.b[1] * expected.se), np.ravel(found.df)[:1], found.level)


def _total(system: System, shift: Shift, point: Point, values: Array) -> Estimates:
    if fit := system.total_fit:
        return fit.contrast(system.weights(fit, system.focus, point, shift)[None])
    se, df = interval(system, values).get("se", np.nan), np.nanmin(system.fit.coefficients.df)
    return Estimates(values[:1], np.array([se]), df, system.fit.spec.level)


def _proportion(system: System, effect: float, shift: Shift, point: Point) -> float | None:
    """Of the total. With parts of opposite sign it would be no share of anything."""
    parts = _parts(system, shift.level, tuple((name, tuple(np.ravel(at))) for name, at in point.items()))
    return effect / parts.sum() if len(parts) and ((parts > 0).all() or (parts < 0).all()) else None


@remembered
def _parts(system: System, level: str | None, held: tuple[tuple[str, tuple[float, ...]], ...]) -> Array:
    """The direct effect and each indirect one at a point, if that fixes them all."""
    routes = [system.direct, *system.paths] if system.direct else []
    if len(system.moderators(routes)) > len(held):
        return np.empty(0)
    shift = next(each for each in system.shifts if each.level == level)
    point = {name: np.array(at) for name, at in held}
    return np.array([along(system, [route], shift, point)[0] for route in routes])


def _rho(system: System, mediator: str, slope: float) -> float | None:
    """The correlation of the mediator's errors with the outcome's that would give this slope if the true one were 0.

    Imai, Keele and Yamamoto (2010). With the same covariates in both equations, it is the partial correlation.
    """
    own, errors = _own_squares(system, mediator), system.fits[mediator].statistics.ss_residual
    rho = slope * own / np.sqrt(errors * (system.fit.statistics.ss_residual + slope**2 * own))
    return float(rho) if abs(rho) < 1 else None


@remembered
def _own_squares(system: System, mediator: str) -> float:
    """The mediator's sum of squares apart from the outcome's terms, other than those that it helps to cause."""
    later = {name for route in system.paths if mediator in route for name in route[route.index(mediator) :]}
    terms = system.fit.design.formula.terms
    kept = (at for at in system.fit.terms if terms[at].name == mediator or later.isdisjoint(dict(terms[at].parts)))
    fit = system.fit.refit(tuple(kept))
    if mediator not in fit.names:
        return np.nan
    return float(fit.effect_sizes.tolerance[fit.names.index(mediator)] * system.profile(mediator).squares)


@remembered
def contrast_table(system: System) -> pl.DataFrame:
    """Each indirect effect less each later one. There are none if the pairs would be too many."""
    pairs = list(combinations(system.paths, 2)) if len(system.paths) <= limits.COMPARED_PATHS else []
    rows = []
    for first, second in pairs if _count(system, pairs) <= limits.MEDIATION_EFFECTS else ():
        for place, shift, point in _places(system, [first, second]):
            values = along(system, [first], shift, point) - along(system, [second], shift, point)
            names = {"name": name_of(first), "versus": name_of(second)}
            rows.append({**names, **place, "difference": values[0], **interval(system, values)})
    return records(rows, {**texts("name versus"), **_PLACE, **numbers("difference se ci_low ci_high")})


@remembered
def index_table(system: System) -> pl.DataFrame:
    """How much an indirect effect changes with a moderator: for each unit of it, or from its reference level."""
    rows = [
        {"name": name_of(route), "level": shift.level, **place, "index": values[0], **interval(system, values)}
        for route in system.paths
        for shift in system.shifts
        for place, values in _indices(system, route, shift)
    ]
    schema = {"name": pl.String, **_PLACE, "order": pl.Int64, **numbers("index se ci_low ci_high")}
    return records(rows, schema).drop("at")


def _indices(system: System, route: Route, shift: Shift) -> Iterator[tuple[Record, Array]]:
    def change(name: str, step: Shift, point: Point) -> Array:
        start, end = (along(system, [route], shift, {**point, name: at}) for at in (step.start, step.end))
        return np.asarray((end - start) / step.size)

    moderators = [name for name in system.moderators([route]) if _arrows_with(system, route, name)]
    joint = len(moderators) == 2 and _act_jointly(system, route, *moderators)
    for name in moderators:
        others = {other: "2" for other in moderators if other != name and joint}
        for step, (place, point) in product(_steps(system, route, name), probes(system.data, others)):
            yield {"moderator": name, "where": step.level, "order": 1, **place}, change(name, step, point)
    for step, other in product(*(_steps(system, route, name) for name in moderators)) if joint else ():
        start, end = (change(moderators[0], step, {moderators[1]: at}) for at in (other.start, other.end))
        place = {"moderator": moderators[0], "where": step.level, "moderator2": moderators[1], "where2": other.level}
        yield place | {"order": 2}, (end - start) / other.size


def _arrows_with(system: System, route: Route, name: str) -> dict[tuple[str, str], int]:
    return {pair: degree for pair in pairwise(route) if (degree := system.degrees(*pair).get(name))}


def _steps(system: System, route: Route, name: str) -> list[Shift]:
    """None for a number in which the indirect effect is not linear."""
    if (steps := system.steps(name)) or sum(_arrows_with(system, route, name).values()) > 1:
        return steps
    profile = system.profile(name)
    return [Shift(profile.mean, profile.mean + profile.sd, profile.sd)] if profile.sd > 0 else []


def _act_jointly(system: System, route: Route, first: str, second: str) -> bool:
    """Whether the index of one depends on the other: it does unless they only add up on one arrow."""
    arrows = _arrows_with(system, route, first) | _arrows_with(system, route, second)
    terms = (term for pair in arrows for term in system.terms(*pair))
    return len(arrows) > 1 or any({first, second} <= dict(term.parts).keys() for term in terms)
