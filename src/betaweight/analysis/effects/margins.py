"""Rows of the design at chosen values, with the other variables held at typical values or averaged over the cases."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import product
from math import prod
from typing import Any

import numpy as np
import polars as pl

from betaweight.analysis.frames import texts
from betaweight.caching import remembered
from betaweight.core.arrays import Array
from betaweight.core.linear.inference import Estimates
from betaweight.core.linear.rows import Product, Rows
from betaweight.core.linear.summary import Summary, summarize
from betaweight.design.cases import Cases
from betaweight.design.design import Design, Point, multiplied
from betaweight.fitting.analysed import AnalysedData
from betaweight.fitting.fit import Fit
from betaweight.fitting.settings import level_point, settings
from betaweight.spec import Spec

PLACE = {**texts("moderator where"), "at": pl.Float64, **texts("moderator2 where2"), "at2": pl.Float64}  # of `probes`


def is_observed(spec: Spec) -> bool:
    """Whether what a point does not name is averaged over the cases."""
    return spec.margins == "observed" or (spec.margins is None and bool(spec.sampling_weights))


def typical(fit: Fit) -> dict[str, float | Array]:
    """Each number at its mean, and each factor's levels weighted equally."""
    factors = fit.design.factors
    point: dict[str, float | Array] = {name: each.mean for name, each in fit.data.profile.items()}
    return point | {name: np.full(len(each.levels), 1 / len(each.levels)) for name, each in factors.items()}


def rows_at(fit: Fit, points: Iterable[Point], slope_of: str | None = None) -> Array:
    """The design's row at each point, or its derivative by one number."""
    base = typical(fit)
    if not is_observed(fit.spec):
        return np.array([fit.design.at({**base, **point}, slope_of) for point in points])
    held = {slope_of: base[slope_of]} if slope_of else {}
    full = ({**held, **point} for point in points)
    return np.array([fit.design.at(point, slope_of) * _averages(fit.data, frozenset(point)) for point in full])


def predicted_at(fit: Fit, points: Iterable[Point]) -> Estimates:
    return fit.contrast(rows_at(fit, points))


def cells_of(fit: Fit, names: Sequence[str], held: Point | None = None) -> tuple[list[tuple[str, ...]], Array]:
    """Each combination of these factors' levels, and the design's row for its mean."""
    levels = [fit.design.factors[name].levels for name in names]
    points = (
        {**(held or {}), **{name: level_point(len(own), at) for name, own, at in zip(names, levels, cell, strict=True)}}
        for cell in product(*(range(len(each)) for each in levels))
    )
    return list(product(*levels)), rows_at(fit, points)


def probes(data: AnalysedData, moderators: Mapping[str, str]) -> Iterator[tuple[dict[str, Any], Point]]:
    """Each combination of the moderators' settings, the last changing fastest, as fields of a record and as a point.

    Each moderator comes with the suffix of its fields: "" or "2".
    """
    for chosen in product(*(settings(data, name) for name in moderators)):
        record: dict[str, Any] = {}
        for (name, suffix), each in zip(moderators.items(), chosen, strict=True):
            record |= {f"moderator{suffix}": name, f"where{suffix}": each.where, f"at{suffix}": each.at}
        yield record, {name: each.value for name, each in zip(moderators, chosen, strict=True)}


def spans_at(data: AnalysedData, name: str, points: Sequence[Point]) -> Array:
    """For each point, the least and the greatest value of a number in its groups, or else in all cases."""
    whole, groups = np.array([data.profile[name].low, data.profile[name].high]), [_groups(data, at) for at in points]
    if not any(groups):
        return np.tile(whole, (len(points), 1))
    ends = np.array(list(data.need_cases().map(partial(_ends, name, groups))))
    spans = np.stack([ends[..., 0].min(axis=0), ends[..., 1].max(axis=0)], axis=1)
    return np.where(spans[:, :1] < spans[:, 1:], spans, whole)


def _groups(data: AnalysedData, point: Point) -> dict[str, float]:
    """The code of each level that it names, and each value of a number that has only two."""
    factors, profile = data.design.factors, data.profile
    return {
        name: factors[name].codes[int(np.argmax(value))] if name in factors else float(value)
        for name, value in point.items()
        if name in factors or profile[name].two_valued
    }


def _ends(name: str, groups: Sequence[Mapping[str, float]], cases: Cases) -> Array:
    coded = {each: own.values[own.codes] for each, own in cases.categories.items() if each in groups[0]}
    columns = {**cases.numbers, **coded}
    known = ~np.isnan(columns[name])
    inside = (np.all([known, *(columns[each] == code for each, code in group.items())], axis=0) for group in groups)
    values = (columns[name][mask] for mask in inside)
    return np.array([(each.min(initial=np.inf), each.max(initial=-np.inf)) for each in values])


@remembered
def _averages(data: AnalysedData, fixed: frozenset[str]) -> Array:
    """Each column's mean over the cases, with 1 in place of its fixed predictors."""
    design, means, mixed = data.design, data.summary.means.copy(), []
    means[0] = 1
    for term, uses in enumerate(design.uses):
        named = [use.predictor in fixed for _, use in uses]
        if all(named):
            means[design.groups[term]] = 1
        elif any(named):
            mixed.append(term)
    if mixed:
        summary = data.need_cases(whole=True).total(partial(_free_parts, design, mixed, fixed))
        assert summary is not None
        left = summary.means[1:]
        for term in mixed:
            uses = design.uses[term][::-1]  # the first predictor's columns vary fastest
            shape = [1 if use.predictor in fixed else encoding.width(use) for encoding, use in uses]
            own, left = np.split(left, [prod(shape)])
            whole = [encoding.width(use) for encoding, use in uses]
            means[design.groups[term]] = np.broadcast_to(own.reshape(shape), whole).ravel()
    return means


def _free_parts(design: Design, terms: list[int], fixed: frozenset[str], cases: Cases) -> Summary | None:
    products: list[Product] = [
        multiplied([encoding.rows(use, cases) for encoding, use in design.uses[term] if use.predictor not in fixed])
        for term in terms
    ]
    return summarize(Rows(cases.count, [*products, design.rows(cases).products[-1]], cases.precision, cases.frequency))
