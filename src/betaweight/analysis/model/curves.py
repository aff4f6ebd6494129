"""Splines and polynomials: the test of each whole curve and of its bend, and contrasts between values along it."""

from itertools import combinations
from typing import Any

import numpy as np
import polars as pl

from betaweight.analysis.analysis import Section
from betaweight.analysis.effects.margins import probes, rows_at
from betaweight.analysis.frames import numbers, records, rows_of, texts
from betaweight.caching import remembered
from betaweight.core.linear.inference import FTest
from betaweight.design.design import Point
from betaweight.design.encodings import Part
from betaweight.fitting.fit import Capability, Fit
from betaweight.fitting.settings import settings

_ALL_PAIRS_UP_TO = 4  # values; more are each set against the first


@remembered
def curved(fit: Fit) -> dict[str, str]:
    """The numbers that the model lets bend, each with the name of its own term: `spline(x)`, or `x` beside `x^2`."""
    terms = [fit.design.formula.terms[term] for term in fit.terms]
    raised = {name for term in terms for name, power in term.parts if power > 1}
    if not raised and not fit.design.knots:
        return {}
    own = {term.parts[0][0]: term.name for term in terms if term.degree == 1}
    used = dict.fromkeys(name for term in terms for name, _ in term.parts)
    return {
        name: own.get(name, f"spline({name})")
        for name in used
        if name in fit.design.knots or (name in raised and name in own)
    }


def linearity(fit: Fit) -> pl.DataFrame:
    """Against the model with a line in place of the curve, in its products too; and against the model without it."""
    rows = []
    for name, term in curved(fit).items():
        parts = {c: part for c in fit.columns for part in fit.design.columns[c].parts if part.predictor == name}
        knots = fit.design.knots.get(name)
        bend = _spline_test(fit, parts, knots) if knots else _test(fit, [c for c in parts if parts[c].power > 1])
        row: dict[str, Any] = {"term": term, "predictor": name, "knots": knots, **(bend._asdict() if bend else {})}
        if whole := _test(fit, list(parts)):
            row |= {f"whole_{key}": value for key, value in whole._asdict().items()}
        rows.append(row)
    schema = {**texts("term predictor"), "f": pl.Float64, "df1": pl.Int64, **numbers("df2 p whole_f")}
    return records(rows, {**schema, "whole_df1": pl.Int64, **numbers("whole_df2 whole_p"), "knots": pl.List(float)})


def _test(fit: Fit, columns: list[int]) -> FTest | None:
    kept = [column for column in columns if column in fit.position]
    return fit.inference.test_zero(kept)[1] if kept else None


def _spline_test(fit: Fit, parts: dict[int, Part], knots: tuple[float, ...]) -> FTest | None:
    """On a line, the rise to each knot is in proportion to its distance. No test where a column is aliased."""
    curves: dict[tuple[str, frozenset[Part]], list[int]] = {}
    for place, part in parts.items():
        column = fit.design.columns[place]
        curves.setdefault((column.term, frozenset(column.parts) - {part}), []).append(place)
    shares = (np.array(knots[1:-1]) - knots[0]) / (knots[-1] - knots[0])
    weights = np.vstack([fit.selector(own[:-1]) - shares[:, None] * fit.selector(own[-1:]) for own in curves.values()])
    return None if np.isnan(fit.contrast(weights).b).any() else fit.joint_test(weights)


def curve_contrasts(fit: Fit) -> pl.DataFrame:
    """The prediction at one value less that at another, for each setting of each moderator."""
    rows = []
    for name in curved(fit):
        values = [each.value for each in settings(fit.data, name)]
        pairs = list(combinations(range(len(values)), 2))
        pairs = pairs if len(values) <= _ALL_PAIRS_UP_TO else pairs[: len(values) - 1]
        for place, point in _conditions(fit, name) if pairs else ():
            at = rows_at(fit, [{**point, name: value} for value in values])
            found = fit.contrast(np.array([at[second] - at[first] for first, second in pairs])).columns()
            for (first, second), row in zip(pairs, rows_of(found), strict=True):
                ends = {"predictor": name, "at": values[second], "versus": values[first]}
                rows.append(place | row | ends | {"moderator_at": place.get("at"), "difference": row["b"]})
    schema = {"predictor": pl.String, **numbers("at versus"), **texts("moderator where")}
    return records(rows, schema | numbers("moderator_at difference se t p ci_low ci_high df"))


def _conditions(fit: Fit, name: str) -> list[tuple[dict[str, Any], Point]]:
    terms = (dict(fit.design.formula.terms[term].parts) for term in fit.terms)
    moderators = dict.fromkeys(other for term in terms if name in term for other in term if other != name)
    return [each for other in moderators for each in probes(fit.data, {other: ""})] or [({}, {})]


CURVES = Section(
    {
        "linearity": lambda analysis: linearity(analysis.fit),
        "curve_contrasts": lambda analysis: curve_contrasts(analysis.fit),
    },
    needs=(Capability.TESTS,),
    applies=lambda analysis: curved(analysis.fit) and analysis.fit.has(Capability.TESTS),
)
