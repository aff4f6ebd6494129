"""Adjusted means, the differences between them, and trends over ordered levels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from betaweight.analysis.effects.logs import with_geometric_means, with_ratios
from betaweight.analysis.effects.margins import cells_of, rows_at
from betaweight.analysis.frames import frame, numbers, records, rows_of, texts
from betaweight.core.arrays import Array, ratio
from betaweight.core.comparisons import Differences, pairs_of
from betaweight.core.distributions.tails import holm
from betaweight.core.linear.inference import Estimates
from betaweight.core.linear.summary import correlations
from betaweight.design.design import Point
from betaweight.fitting.fit import Fit
from betaweight.fitting.settings import chosen, level_point, settings

_MEANS = {**texts("term level"), **numbers("mean se ci_low ci_high df")}
_COMPARISONS = {**texts("term level versus"), **numbers("difference se t p p_holm ci_low ci_high df p_adjusted d")}
_MOST_RETRIED = 5_000  # pairs


def factor_sets(fit: Fit) -> list[tuple[str, ...]]:
    """Each factor of the model, the focus first, and then each product of factors."""
    codings, terms = fit.design.codings, fit.design.formula.terms
    alone = dict.fromkeys((name,) for term in fit.terms for name in codings[term])
    products = (tuple(codings[t]) for t in fit.terms if len(codings[t]) == len(terms[t].parts) > 1)
    return sorted([*alone, *products], key=lambda names: fit.data.focus not in names)


def means_table(fit: Fit, term: str, labels: Sequence[tuple[str, ...]], rows: Array) -> pl.DataFrame:
    found = fit.contrast(rows).columns()
    columns = {"term": [term] * len(labels), "level": list(map(":".join, labels)), "mean": found["b"], **found}
    return frame(columns).select(*_MEANS)


def adjusted_means(fit: Fit) -> pl.DataFrame:
    """Of each factor and product of factors, and of each number at the values chosen for it."""
    tables = [means_table(fit, ":".join(names), *cells_of(fit, names)) for names in factor_sets(fit)]
    for name in (name for name in chosen(fit.data) if name not in fit.design.factors):
        places = settings(fit.data, name)
        rows = rows_at(fit, [{name: each.value} for each in places])
        tables.append(means_table(fit, name, [(each.where,) for each in places], rows))
    return with_geometric_means(pl.concat([pl.DataFrame(schema=_MEANS), *tables]), fit.design.formula, "mean")


def comparisons(fit: Fit) -> pl.DataFrame:
    """`level` minus `versus` for the pairs of each factor's levels. Each factor is a family of tests."""
    tables = [_pairs_of(fit, names[0], {}) for names in factor_sets(fit) if len(names) == 1]
    return with_ratios(pl.concat([pl.DataFrame(schema=_COMPARISONS), *tables]), fit.design.formula, "difference")


def comparisons_within(fit: Fit, name: str, other: str) -> dict[str, pl.DataFrame]:
    """The pairs of one factor's levels at each level of another. Each of those is a family of tests."""
    levels = fit.design.factors[other].levels
    tables = {level: _pairs_of(fit, name, {other: level_point(len(levels), at)}) for at, level in enumerate(levels)}
    return {level: with_ratios(table, fit.design.formula, "difference") for level, table in tables.items()}


def _pairs_of(fit: Fit, name: str, held: Point) -> pl.DataFrame:
    factor = fit.design.factors[name]
    return compared(fit, name, factor.levels, cells_of(fit, [name], held)[1], fit.spec.adjust, factor.reference)


def compared(fit: Fit, term: str, levels: Sequence[str], rows: Array, method: str, control: int = 0) -> pl.DataFrame:
    """The differences between these means."""
    first, second = pairs_of(len(levels), method, control)
    found = _differences(fit, rows, first, second)

    def correlated(tested: Array) -> Array:
        roots = fit.inference.covariances(rows[first[tested]] - rows[second[tested]])[1]
        return correlations(roots @ roots.T)

    return pairs_table(term, levels, Differences(first, second, found, correlated), fit.statistics.see, method)


def pairs_table(term: str, levels: Sequence[str], pairs: Differences, sd: float, method: str) -> pl.DataFrame:
    """Only pairs that have a test are counted."""
    found, names = pairs.found, pl.Series(levels, dtype=pl.String)
    adjusted = pairs.adjusted(method, ~np.isnan(found.p))
    columns = {"term": [term] * len(found.b), "level": names.gather(pairs.first), "versus": names.gather(pairs.second)}
    columns |= {**found.columns(), "difference": found.b, "p_holm": holm(found.p), "d": ratio(found.b, sd)}
    columns |= {"p_adjusted": adjusted["p"], "ci_low": adjusted["ci_low"], "ci_high": adjusted["ci_high"]}
    return frame(columns).select(*_COMPARISONS)


def _differences(fit: Fit, rows: Array, first: Array, second: Array) -> Estimates:
    found = fit.inference.differences(rows, first, second, fit.spec.level)
    # An empty cell elsewhere can leave two means unknown, and yet their difference known.
    if 0 < len(lost := np.flatnonzero(np.isnan(found.b))) <= _MOST_RETRIED:
        again = fit.contrast(rows[first[lost]] - rows[second[lost]])
        b, se, df = (np.broadcast_to(each, len(first)).astype(float) for each in (found.b, found.se, found.df))
        b[lost], se[lost], df[lost] = again.b, again.se, again.df
        return replace(found, b=b, se=se, df=df)
    return found


def trends(fit: Fit) -> pl.DataFrame:
    """For each ordered factor, the slope of its rank when that takes its place in the model."""
    rows, formula = [], fit.design.formula
    for (name,) in (names for names in factor_sets(fit) if len(names) == 1 and not fit.data.pairs):
        if fit.data.variables[name].ordered and len(fit.design.factors[name].levels) > 2:
            ranked = fit.equation(replace(formula, ranked=frozenset([name]))).refit(fit.terms)
            low, high = rows_at(ranked, [{name: 1.0}, {name: 2.0}])
            rows += rows_of({"term": [name], **ranked.contrast(np.array([high - low])).columns()})
    return with_ratios(records(rows, {"term": pl.String, **numbers("b se t p ci_low ci_high df")}), formula)
