"""Rubin's rules: one inference from those of several imputations."""

from collections.abc import Sequence
from dataclasses import field, replace
from typing import Any

import numpy as np

from betaweight.core.arrays import Array, ratio, row_norms, triangle
from betaweight.core.distributions.tails import f_p, normal_quantile
from betaweight.core.linear.inference import Covariance, Estimates, FTest, Hotelling
from betaweight.core.linear.solve import Solution
from betaweight.frozen import frozen

_LEAST_SHARE = 1e-4  # of the variance that is put down to missing values, as in mice


@frozen
class PooledEstimates(Estimates):
    """`added` is the variance that the missing values add: 1 + 1/m times that between the `m` imputations."""

    added: Array = field(kw_only=True)
    m: int = field(kw_only=True)

    @staticmethod
    def of(b: Array, within: Array, added: Array, m: int, complete_df: float, level: float) -> "PooledEstimates":
        total = within + added
        return PooledEstimates(b, np.sqrt(total), _df(ratio(added, total), m, complete_df), level, added=added, m=m)

    @property
    def increase(self) -> Array:
        """In variance, relative to that with nothing missing."""
        return np.asarray(ratio(self.added, self.se**2 - self.added))

    @property
    def fmi(self) -> Array:
        """The fraction of missing information."""
        return np.asarray((self.increase + 2 / (self.df + 3)) / (self.increase + 1))

    @property
    def mc_error(self) -> Array:
        """How far `b` would vary with the seed."""
        return np.asarray(np.sqrt(self.added / (self.m + 1)))

    def columns(self) -> dict[str, Array]:
        return super().columns() | {"fmi": self.fmi}


def rubin(estimates: Array, variances: Array, level: float) -> PooledEstimates:
    """From one row for each imputation, with the df of a large sample."""
    m = len(estimates)
    added = (1 + 1 / m) * estimates.var(axis=0, ddof=1)
    return PooledEstimates.of(estimates.mean(axis=0), variances.mean(axis=0), added, m, np.inf, level)


def _df(share: Any, m: int, complete_df: float) -> Any:
    """Barnard and Rubin's, which is Rubin's where the sample is infinite."""
    share = np.maximum(share, _LEAST_SHARE)
    with np.errstate(divide="ignore"):
        return 1 / (share**2 / (m - 1) + (1 + 2 / (complete_df + 1)) / (complete_df * (1 - share)))


def _joint_df(increase: float, count: int, m: int, complete_df: float) -> float:
    """Reiter's. His expansion fails for very few imputations or df, and Barnard and Rubin's form then stands in."""
    t, most = count * (m - 1), complete_df / (1 + 2 / (complete_df + 1))
    a = increase * t / max(t - 2, 1)
    first, second = most - 2 * (1 + a), most - 4 * (1 + a)
    if t <= 4 or second <= 0:
        return float(_df(increase / (1 + increase), t + 1, complete_df))
    if complete_df == np.inf:
        return 4 + (t - 4) * (1 + 1 / max(a, _LEAST_SHARE)) ** 2
    terms = first / ((1 + a) ** 2 * second) + (8 * first / second + 4) / ((1 + a) * second)
    terms += 4 / (first * second) + 16 * first / second**3 + 8 / second**2
    return 4 + 1 / (1 / second + a * a * terms / (t - 4))


def pooled_r2(each: Array, n: float, level: float) -> tuple[float, float, float]:
    """By Fisher's z of R: the estimate, and the ends of its interval."""
    z = rubin(np.arctanh(np.sqrt(np.clip(each, 0, 1 - 1e-16))), np.full(len(each), ratio(1, n - 3)), level)
    reach = z.se * normal_quantile((1 + level) / 2)
    r2, low, high = np.tanh(np.maximum([z.b, z.b - reach, z.b + reach], 0)) ** 2
    return float(r2), float(low), float(high)


def pooled_correlations(each: Array, n: Any) -> tuple[Array, Array]:
    """By Fisher's z, from a row for each imputation: the correlations and their p values."""
    z = rubin(np.arctanh(np.clip(each, 1e-16 - 1, 1 - 1e-16)), ratio(1, n - 3) + 0 * each, 0.95)
    return np.tanh(z.b), z.p


@frozen
class PooledCovariance(Covariance):
    """The mean solution and the mean covariance, with each imputation's distance from them.

    `between` has a column for each imputation, and `between @ between.T` is the covariance that missing values add.
    `df` is that with nothing missing.
    """

    between: Array = field(kw_only=True)
    of_survey: bool = field(default=False, kw_only=True)  # its joint tests start from the adjusted Wald test

    @staticmethod
    def of(parts: Sequence[Covariance], basis: Solution) -> "PooledCovariance":
        """`basis` is a solution with the same columns, whose orthonormal basis they are all put in."""
        m, solutions, inverse = len(parts), [part.solution for part in parts], np.linalg.inv(basis.root)
        each = np.array([solution.b for solution in solutions])
        b = each.mean(axis=0)
        move = inverse @ (b - basis.b)
        sse = float(np.mean([solution.sse for solution in solutions]))
        moved = {"effects": basis.effects + move, "shifted_b": basis.shifted_b + basis.whitener @ move}
        mean = replace(basis, b=b, sse=sse, precise=None, **moved)
        between = inverse @ (each - b).T * np.sqrt((m + 1) / (m * (m - 1)))
        df, most = float(np.mean([part.df for part in parts])), min(part.most_tested for part in parts)
        if any(solution.perfect for solution in solutions):
            return PooledCovariance(replace(mean, sse=0.0), df, between=between)
        spreads, blind = [], []
        for part in parts:
            turn = inverse @ part.solution.root
            spreads.append(turn * part.solution.s if part.spread is None else turn @ part.spread)
            if part.blind is not None:
                blind.append(part.blind @ turn.T)
        spread = triangle(np.hstack(spreads)).T / np.sqrt(m)
        unknown, of_survey = np.vstack(blind) if blind else None, isinstance(parts[0], Hotelling)
        return PooledCovariance(mean, df, spread, unknown, most, between=between, of_survey=of_survey)

    @property
    def m(self) -> int:
        return int(self.between.shape[1])

    def differences(self, weights: Array, first: Array, second: Array, level: float) -> PooledEstimates:
        estimates, coordinates = self._contrasts(weights)
        within, added = (
            np.abs(shared[first, first] + shared[second, second] - 2 * shared[first, second])
            for roots in (self._roots(coordinates), coordinates @ self.between)
            for shared in [roots @ roots.T]
        )
        gaps = estimates[first] - estimates[second]
        return PooledEstimates.of(gaps, within + 0 * gaps, added, self.m, self.df, level)

    def covariances(self, weights: Array) -> tuple[Array, Array]:
        estimates, coordinates = self._contrasts(weights)
        return estimates, np.hstack([self._roots(coordinates), coordinates @ self.between])

    def coefficients(self, level: float) -> PooledEstimates:
        return self._tested(self.solution.b, self.solution.root, level)

    def _tested(self, estimates: Array, coordinates: Array, level: float) -> PooledEstimates:
        within, added = row_norms(self._roots(coordinates)) ** 2, row_norms(coordinates @ self.between) ** 2
        return PooledEstimates.of(estimates, within + 0 * estimates, added, self.m, self.df, level)

    def _joint_df(self, directions: Array) -> float | None:
        return self.df if self.of_survey else None

    def _wald(self, directions: Array, gaps: Array, skip: int = 0) -> FTest:
        """Li, Raghunathan and Rubin's D1. With one df it is the square of the pooled t."""
        complete = super()._wald(directions, gaps, skip)
        if np.isnan(complete.f):
            return complete
        count = complete.df1
        standardized = np.linalg.solve(triangle(self._roots(directions)).T, directions @ self.between)[skip:]
        increase = float((standardized**2).sum()) / count
        f, share = complete.f / (1 + increase), increase / (1 + increase)
        df = float(_df(share, self.m, self.df)) if count == 1 else _joint_df(increase, count, self.m, complete.df2)
        return FTest(f, count, df, float(f_p(f, count, df)))
