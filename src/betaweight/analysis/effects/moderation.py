"""Probing products and squares: simple slopes and effects, Johnson-Neyman regions, turning points."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import pairwise, product
from typing import Any

import numpy as np
import polars as pl

from betaweight.analysis.effects.logs import with_ratios
from betaweight.analysis.effects.margins import PLACE, cells_of, probes, rows_at
from betaweight.analysis.frames import numbers, records, rows_of, texts
from betaweight.core.arrays import Array, row_norms
from betaweight.core.linear.inference import Estimates
from betaweight.design.cases import Cases
from betaweight.design.design import Point
from betaweight.fitting.fit import Fit
from betaweight.fitting.settings import chosen, level_point, settings

_PLACES = texts("predictor") | PLACE


def interactions(fit: Fit) -> list[tuple[str, ...]]:
    """The predictor and its one or two moderators, for each way of looking at each product. The focus leads."""
    found: dict[frozenset[str], list[tuple[str, ...]]] = {}
    for term in fit.terms:
        names = [name for name, _ in fit.design.formula.terms[term].parts]
        if len(names) in (2, 3):
            found.setdefault(frozenset(names), _roles(fit, names))
    every = (roles for ways in found.values() for roles in ways)
    return sorted(every, key=lambda roles: (roles[0] != fit.data.focus, len(roles)))


def in_order(fit: Fit, names: Sequence[str], predictor: str | None = None) -> tuple[str, ...]:
    """The predictor, then its moderators. By default it is the focus, or the first number with no values chosen."""
    factors, probed = fit.design.factors, chosen(fit.data)
    first = predictor or min(names, key=lambda name: (name != fit.data.focus, name in probed, name in factors))
    return first, *sorted((name for name in names if name != first), key=lambda name: name in factors)


def _roles(fit: Fit, names: list[str]) -> list[tuple[str, ...]]:
    """Two groups that are typed first may well be a treatment, and may well be a moderator."""
    usual, probed = in_order(fit, names), chosen(fit.data)
    if fit.data.focus in names or names[0] in probed or not _has_two_values(fit, names[0]):
        return [usual]
    others = [name for name in (names[0], usual[1]) if name != usual[0] and name not in probed]
    return [usual, *(in_order(fit, names, name) for name in others[:1])]


def _has_two_values(fit: Fit, name: str) -> bool:
    factor = fit.design.factors.get(name)
    return len(factor.levels) == 2 if factor else fit.data.profile[name].two_valued


def is_curved(fit: Fit, name: str) -> bool:
    return name in fit.design.knots or _highest_power(fit, name, name) > 1


def _conditions(fit: Fit, first: str, *second: str) -> Iterator[tuple[dict[str, Any], Point]]:
    return probes(fit.data, dict.fromkeys(second, "2") | {first: ""})


def effect_names(fit: Fit, predictor: str) -> list[str]:
    """What `effect_rows` calls its rows: the number's name, or such as `site[North]`."""
    if factor := fit.design.factors.get(predictor):
        return [f"{predictor}[{level}]" for at, level in enumerate(factor.levels) if at != factor.reference]
    return [predictor]


def effect_rows(fit: Fit, predictor: str, point: Point) -> tuple[list[str], Array]:
    """The predictor's slope at a point or, for a factor, each level's difference from the reference."""
    factor = fit.design.factors.get(predictor)
    if factor is None:
        return [predictor], rows_at(fit, [point], slope_of=predictor)
    rows = cells_of(fit, [predictor], point)[1]
    return effect_names(fit, predictor), np.delete(rows, factor.reference, axis=0) - rows[factor.reference]


def _rows_along(fit: Fit, predictor: str, name: str, points: Iterable[Point]) -> Array:
    """The one of `effect_rows` that has this name, at each point."""
    factor = fit.design.factors.get(predictor)
    if factor is None:
        return rows_at(fit, points, slope_of=predictor)
    level = effect_names(fit, predictor).index(name)
    ends = [level_point(len(factor.levels), at) for at in (level + (level >= factor.reference), factor.reference)]
    rows = rows_at(fit, [{**point, predictor: end} for point in points for end in ends])
    return np.asarray(rows[::2] - rows[1::2])


def effect_along(fit: Fit, predictor: str, name: str, points: Iterable[Point]) -> Estimates:
    return fit.contrast(_rows_along(fit, predictor, name, points))


def independent_rows(fit: Fit, weights: Array) -> Array:
    """Those that can be estimated, or none if they repeat each other."""
    weights = weights[~np.isnan(fit.contrast(weights).b)]
    return weights if len(weights) and np.linalg.matrix_rank(weights[:, fit.estimated]) == len(weights) else weights[:0]


def level_differences(fit: Fit, rows: Array) -> Array:
    """Enough differences between these means to test them all. Those of empty cells are left out."""
    known = int(np.argmax(~np.isnan(fit.contrast(rows).b)))
    return independent_rows(fit, np.delete(rows, known, axis=0) - rows[known])


def levels_test(fit: Fit, name: str, point: Point) -> dict[str, Any]:
    """Whether a factor's levels differ at all, at this point."""
    weights = level_differences(fit, cells_of(fit, [name], point)[1])
    return fit.joint_test(weights)._asdict() if len(weights) else {}


def simple_slopes(fit: Fit) -> pl.DataFrame:
    """A spline has no one slope, so it has none here."""
    rows = []
    for predictor, *moderators in interactions(fit):
        for record, point in _conditions(fit, *moderators) if predictor not in fit.design.knots else ():
            names, weights = effect_rows(fit, predictor, point)
            rows += [record | row for row in rows_of({"predictor": names, **fit.contrast(weights).columns()})]
    return with_ratios(records(rows, {**_PLACES, **numbers("b se t p ci_low ci_high df")}), fit.design.formula)


def simple_effects(fit: Fit) -> pl.DataFrame:
    """For a factor as the predictor: whether its levels differ at all, at each setting of the moderators."""
    rows = [
        {"predictor": predictor, **record, **levels_test(fit, predictor, point)}
        for predictor, *moderators in interactions(fit)
        if predictor in fit.design.factors
        for record, point in _conditions(fit, *moderators)
    ]
    return records(rows, {**_PLACES, "f": pl.Float64, "df1": pl.Int64, **numbers("df2 p")})


def _slope_line(fit: Fit, predictor: str, name: str, along: str, point: Point) -> tuple[Array, Array]:
    """The effect at the mean of `along` and its change for one SD of it; and roots of their covariance."""
    profile = fit.data.profile[along]
    points = [{**point, along: profile.mean + sds * profile.sd} for sds in (0, 1)]
    first, second = _rows_along(fit, predictor, name, points)
    return fit.inference.covariances(np.array([first, second - first]))


def _highest_power(fit: Fit, name: str, beside: str) -> int:
    terms = (dict(fit.design.formula.terms[term].parts) for term in fit.terms)
    return max((powers.get(name, 0) for powers in terms if beside in powers), default=0)


def straight_interactions(fit: Fit) -> list[tuple[str, ...]]:
    """The products in which the predictor's effect is a straight line along a moderator with many values."""
    return [
        names
        for names in interactions(fit)
        if names[1] not in fit.design.factors and not _has_two_values(fit, names[1])
        if fit.design.knots.keys().isdisjoint(names[:2]) and _highest_power(fit, names[1], names[0]) <= 1
    ]


def johnson_neyman(fit: Fit) -> pl.DataFrame:
    """Where along a numeric moderator the effect is significant, and the share of cases in the three regions."""
    rows = []
    for predictor, moderator, *third in straight_interactions(fit):
        for name, (place, point) in product(effect_names(fit, predictor), probes(fit.data, dict.fromkeys(third, "2"))):
            region = _region(fit, predictor, name, moderator, point)
            rows.append({"predictor": name, "moderator": moderator, **place, **region})
    if rows and fit.data.passes:
        cuts = [(row["moderator"], row.get("low", -np.inf), row.get("high", np.inf)) for row in rows]
        for row, counts in zip(rows, fit.data.passes.total(partial(_region_counts, cuts)), strict=True):
            below, between, above = counts / counts.sum()
            share = {"inside": between, "outside": below + above, "everywhere": 1.0, "nowhere": 0.0}
            row["share_significant"] = share.get(row.get("significant", ""))
            row |= {"share_below": below, "share_between": between, "share_above": above} if "low" in row else {}
    schema = {**texts("predictor moderator moderator2 where2"), **numbers("at2 low high"), "significant": pl.String}
    return records(rows, schema | numbers("share_below share_between share_above share_significant"))


def slope_stretches(fit: Fit, predictor: str, region: dict[str, Any]) -> list[tuple[tuple[float, float], float, float]]:
    """The moderator's range, cut at the bounds in a row of `johnson_neyman`: each part's ends, and b and p midway."""
    moderator, third = region["moderator"], region["moderator2"]
    profile = fit.data.profile[moderator]
    cuts = [cut for cut in (region["low"], region["high"]) if cut is not None and profile.low < cut < profile.high]
    ends = list(pairwise([profile.low, *cuts, profile.high]))
    thirds = settings(fit.data, third) if third else []
    held = next(({third: each.value} for each in thirds if each.where == region["where2"]), {})
    middles = [{**held, moderator: (low + high) / 2} for low, high in ends]
    slopes = effect_along(fit, predictor, region["predictor"], middles)
    return list(zip(ends, slopes.b, slopes.p, strict=True))


def _region(fit: Fit, predictor: str, name: str, moderator: str, point: Point) -> dict[str, Any]:
    profile, (line, roots) = fit.data.profile[moderator], _slope_line(fit, predictor, name, moderator, point)

    def multiple(at: float) -> float:
        return float(np.max(effect_along(fit, predictor, name, [{**point, moderator: at}]).multiple))

    def solved(t: float) -> dict[str, Any]:
        # With the moderator u SDs from its mean, the slope is significant where a u² + 2 b u + c > 0.
        (c, b), (_, a) = np.outer(line, line) - t * t * (roots @ roots.T)
        if np.isnan(a + b + c):
            return {}
        if b * b <= a * c or a == 0:
            return {"significant": "everywhere" if c > 0 else "nowhere"}
        far = -(b + np.copysign(np.sqrt(b * b - a * c), b))
        low, high = sorted(profile.mean + profile.sd * u for u in (far / a, c / far))
        return {"low": low, "high": high, "significant": "outside" if a > 0 else "inside"}

    region = solved(multiple(profile.mean))
    # Where each estimate has its own df, a bound in the data is solved again with the df that it has.
    for end in ("low", "high") * 4 if "low" in region else ():
        if profile.low < region[end] < profile.high:
            again = solved(multiple(region[end]))
            region[end] = again[end] if again.get("significant") == region["significant"] else region[end]
    return region


def _region_counts(cuts: list[tuple[str, float, float]], cases: Cases) -> Array:
    weight = np.ones(cases.count) if cases.weight is None else cases.weight
    regions = (
        (values < low, (values >= low) & (values <= high), values > high)
        for name, low, high in cuts
        for values in [cases.numbers[name]]
    )
    return np.array([[weight @ mask for mask in masks] for masks in regions])


def turning_points(fit: Fit) -> pl.DataFrame:
    """Where a squared predictor's curve is flat, with the others held as typical. The SE is by the delta method."""
    rows = []
    for term in fit.terms:
        (name, power), *others = fit.design.formula.terms[term].parts
        if power != 2 or others or _highest_power(fit, name, name) > 2 or not fit.kept(term):
            continue
        profile, ((slope, bend), roots) = fit.data.profile[name], _slope_line(fit, name, name, name, {})
        if abs(bend) > 0:
            at = profile.mean - profile.sd * slope / bend
            se = profile.sd * row_norms(np.array([[-1 / bend, slope / bend**2]]) @ roots)[0]
            row = {"predictor": name, "kind": "minimum" if bend > 0 else "maximum", "at": at, "se": se}
            rows.append(row | {"low": profile.low, "high": profile.high, "inside": profile.low < at < profile.high})
    return records(rows, {**texts("predictor kind"), **numbers("at se low high"), "inside": pl.Boolean})
