"""Each predictor's correlation set beside its coefficient, and the other predictors that make them differ."""

from collections.abc import Iterable, Sequence
from itertools import combinations
from math import comb

import numpy as np
import polars as pl

from betaweight.analysis.frames import numbers, records, texts
from betaweight.caching import remembered
from betaweight.core.arrays import Array, ratio
from betaweight.core.distributions.tails import r_p, t_quantile
from betaweight.errors import Unavailable
from betaweight.fitting.least_squares import LeastSquares
from betaweight.frozen import frozen

_SUPPRESSION = 0.1  # how far beta must lie from r
_TRIES = 6_000  # sets tried for all the predictors together, before the search turns greedy
_GREEDY_STEPS = 12


@frozen
class Pattern:
    name: str
    term: int
    column: int
    pattern: str
    r: float
    r_p: float
    beta: float
    p: float


@remembered
def classify(fit: LeastSquares) -> list[Pattern]:
    solution, alpha = fit.solution, fit.spec.alpha
    if solution.perfect:
        raise Unavailable("The fit is perfect, so no coefficient has a test.")
    sizes, patterns = fit.effect_sizes, []
    classical = r_p(sizes.r, solution.n - 1 - solution.intercept)
    for term in fit.terms:
        for column in fit.kept(term):
            if fit.design.names[column] in fit.design.spline_columns:
                continue
            place = solution.position[column]
            r, beta, p = (float(each[place]) for each in (sizes.r, sizes.beta, fit.coefficients.p))
            alone = float(classical[place]) if fit.se_kind == "classical" else _robust_p(fit, term, column)
            if not np.isnan(p + alone):
                name = _name(r, alone < alpha, beta, p < alpha)
                patterns.append(Pattern(fit.design.names[column], term, column, name, r, alone, beta, p))
    return patterns


def _robust_p(fit: LeastSquares, term: int, column: int) -> float:
    alone = LeastSquares(fit.data, (term,))
    alone.columns = [column]
    return float(alone.coefficients.p[alone.position[column]]) if column in alone.position else np.nan


def _name(r: float, r_significant: bool, beta: float, b_significant: bool) -> str:
    if not b_significant:
        return "redundant" if r_significant else "unrelated"
    if r_significant:
        return "consistent" if r * beta > 0 else "reversed"
    return "suppressor" if abs(beta - r) >= _SUPPRESSION else "sharpened"


@remembered
def pattern_table(fit: LeastSquares) -> pl.DataFrame:
    terms, causes = fit.design.formula.terms, Causes(fit)
    rows = (vars(each) | {"term": terms[each.term].name, "because": causes.of(each)} for each in classify(fit))
    return records(rows, {**texts("name term pattern"), "because": pl.List(pl.String), **numbers("r r_p beta p")})


class Causes:
    """Finds the smallest set of other terms that gives a predictor its pattern, by classical tests."""

    def __init__(self, fit: LeastSquares) -> None:
        self.fit, self.cross = fit, fit.solver.cross
        self.kept = {term: columns for term in fit.terms if (columns := fit.kept(term))}
        self.single = np.array([term for term, columns in self.kept.items() if len(columns) == 1], dtype=int)
        self.single_columns = np.array([self.kept[term][0] for term in self.single], dtype=int)
        self.wide = [term for term, columns in self.kept.items() if len(columns) > 1]

    def of(self, pattern: Pattern) -> list[str]:
        if pattern.pattern not in ("reversed", "suppressor", "redundant"):
            return []
        # A level's fellow dummies count as other predictors.
        others = [term for term, columns in self.kept.items() if columns != [pattern.column]]
        best: tuple[int, ...] = ()
        budget = max(1, _TRIES // self.fit.solution.k)
        for size in range(len(others)):
            budget -= comb(len(others), size)
            if budget < 0 and size > _GREEDY_STEPS:
                break
            produces, best = self._best(pattern, combinations(others, size) if budget >= 0 else [best])
            if produces:
                others = sorted(best)
                break
        return [self.fit.design.formula.terms[term].name for term in others]

    def _best(self, pattern: Pattern, starts: Iterable[tuple[int, ...]]) -> tuple[bool, tuple[int, ...]]:
        """Among all ways to add one term to one of `starts`, the one that gives the pattern most clearly."""
        starts = list(starts)
        widened = [(*start, term) for start in starts for term in self.wide if term not in start]
        moments = [self._moments(pattern, starts)[..., 1:], self._moments(pattern, widened)[..., :1]]
        produces, score = self._judged(pattern, *np.hstack([each.reshape(4, -1) for each in moments]))
        place, singles = int(np.lexsort((score, produces))[-1]), len(self.single)
        if place >= len(starts) * singles:
            return bool(produces[place]), widened[place - len(starts) * singles]
        return bool(produces[place]), (*starts[place // singles], int(self.single[place % singles]))

    def _moments(self, pattern: Pattern, sets: Sequence[tuple[int, ...]]) -> Array:
        """For each set of terms: the predictor's and the outcome's sums of squares and products, and the df, with that
        set taken out, and then with each one-column term taken out as well."""
        held = [[column for term in each for column in self.kept[term] if column != pattern.column] for each in sets]
        moments = np.empty((4, len(sets), 1 + len(self.single)))
        for size in set(map(len, held)):
            places = [place for place, columns in enumerate(held) if len(columns) == size]
            moments[:, places] = self._partialled(pattern, np.array([held[place] for place in places], dtype=int))
        return moments

    def _partialled(self, pattern: Pattern, held: Array) -> Array:
        """`held` has one row of columns for each set."""
        cross, solution, size = self.cross, self.fit.solution, held.shape[1]
        wanted = np.r_[pattern.column, self.fit.design.outcome, self.single_columns]
        scale = np.sqrt(cross.diagonal()[held])[..., None]
        reach = cross[held[..., None], wanted] / scale
        inner = cross[held[..., None], held[:, None]] / (scale * scale.mT)
        slopes = np.linalg.solve(inner + 1e-14 * np.eye(size), reach)
        x, y = (cross[wanted[:2]][:, wanted] - reach[..., :2].mT @ slopes).swapaxes(0, 1)
        own = cross.diagonal()[wanted]
        left = own - (reach * slopes).sum(axis=1)
        left[(left < 1e-10 * own) | (wanted == pattern.column)] = np.nan
        left[:, 1] = np.inf  # the outcome's place stands for adding nothing
        df = solution.n - solution.intercept - size - 1 - (left != np.inf)
        moments = np.array([x[:, :1] - x * x / left, x[:, 1:2] - x * y / left, y[:, 1:2] - y * y / left, df])
        return moments[..., 1:]

    def _judged(self, pattern: Pattern, xx: Array, xy: Array, yy: Array, df: Array) -> tuple[Array, Array]:
        t = xy * np.sqrt(ratio(df, xx * yy - xy * xy))
        sizes, places = np.unique(df, return_inverse=True)
        limit = np.array([t_quantile(self.fit.spec.level, size) for size in sizes])[places]
        if pattern.pattern == "redundant":
            return np.abs(t) <= limit, np.nan_to_num(-np.abs(t), nan=-np.inf)
        beta = ratio(xy, xx) * np.sqrt(self.cross[pattern.column, pattern.column] / self.fit.statistics.ss_total)
        produces = (np.abs(t) > limit) & (t * pattern.beta > 0)
        if pattern.pattern == "suppressor":
            produces &= np.abs(beta - pattern.r) >= _SUPPRESSION
        return produces, np.nan_to_num(t * np.sign(pattern.beta), nan=-np.inf)
