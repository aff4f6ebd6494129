"""Descriptives and correlations of variables that are in no model. Missing values are NaN, and any may be constant."""

from collections.abc import Mapping, Sequence

import numpy as np

from betaweight.caching import cached_property
from betaweight.core.arrays import Array, defined, ratio
from betaweight.core.distributions.normality import sample_kurtosis, sample_skewness
from betaweight.core.distributions.tails import r_p
from betaweight.core.linear.pairwise import pair_sums, pairs
from betaweight.core.linear.rows import Number, Product, Rows
from betaweight.frozen import frozen

_EXPLAINED = 1e-12  # of a variable's variance; with less left, it has no partial correlation


def describe_values(values: Array, frequencies: Array | None = None) -> dict[str, float | None]:
    """Skewness and kurtosis are G1 and G2, which SPSS, SAS and Excel report."""
    valid = ~np.isnan(values)
    values = values[valid]
    weights = np.ones(len(values)) if frequencies is None else frequencies[valid]
    low, high = (values.min(), values.max()) if len(values) else (np.nan, np.nan)
    with np.errstate(all="ignore"):
        n, total = weights.sum(), (weights * values).sum()
        mean = low if low == high else total / n
        gaps = values - mean
        variance = np.dot(weights * gaps, gaps) / (n - 1) if n > 1 else np.nan
        z = gaps / np.sqrt(variance * (n - 1) / n)
        cubes = weights * z * z * z
        se_skewness = np.sqrt(6 * n * (n - 1) / ((n - 2) * (n + 1) * (n + 3))) if n > 2 else np.nan
        se_kurtosis = 2 * se_skewness * np.sqrt((n * n - 1) / ((n - 3) * (n + 5))) if n > 3 else np.nan
        found = {
            "n": n,
            "range": high - low,
            "min": low,
            "max": high,
            "sum": total if n else np.nan,
            "mean": mean,
            "se_mean": np.sqrt(variance / n),
            "sd": np.sqrt(variance),
            "variance": variance,
            "skewness": sample_skewness(n, cubes.sum() / n),
            "se_skewness": se_skewness,
            "kurtosis": sample_kurtosis(n, np.dot(cubes, z) / n - 3),
            "se_kurtosis": se_kurtosis,
        }
    return {name: defined(value) for name, value in found.items()}


def z_scores(values: Array, described: Mapping[str, float | None]) -> Array:
    mean, sd = described["mean"], described["sd"]
    return (values - mean) / sd if sd and mean is not None else np.full(len(values), np.nan)


@frozen
class Correlations:
    """Entry [i, j] of each matrix is for the cases that have both variables."""

    r: Array
    n: Array
    cross_products: Array
    controls: int = 0

    @cached_property
    def df(self) -> Array:
        df: Array = np.maximum(self.n - 2 - self.controls, 0)
        return df

    @cached_property
    def p(self) -> Array:
        """Two-sided."""
        return np.where(self.df > 0, r_p(self.r, self.df), np.nan)

    @cached_property
    def covariance(self) -> Array:
        covariance: Array = ratio(self.cross_products, self.n - 1)
        return covariance

    def controlling(self, controls: Sequence[int]) -> "Correlations":
        """Partial correlations. Each counts the fewest cases of any correlation that it is made from."""
        left, at = self.r.copy(), list(controls)
        for control in at:
            pivot = left[control, control] if left[control, control] > _EXPLAINED else np.nan
            left -= np.outer(left[control], left[control]) / pivot
        spread = np.sqrt(np.where(left.diagonal() > _EXPLAINED, left.diagonal(), np.nan))
        r = left / np.outer(spread, spread)
        r = np.where(np.abs(r) > 1 + 1e-9, np.nan, np.clip(r, -1, 1))  # pairs from different cases can be impossible
        with_controls = np.minimum(self.n[at].min(axis=0), self.n[np.ix_(at, at)].min())
        n = np.minimum(self.n, np.minimum.outer(with_controls, with_controls))
        return Correlations(r, n, np.full_like(r, np.nan), len(at))


def correlate(values: Array, frequencies: Array | None = None) -> Correlations:
    """`values` has a row for each variable."""
    present = ~np.isnan(values)
    rows = Rows(values.shape[1], [Product((Number(row),)) for row in values], None, frequencies)
    with np.errstate(over="ignore", invalid="ignore"):
        shift = np.r_[0.0, np.nansum(values, axis=1) / np.maximum(present.sum(axis=1), 1)]
        if not (sums := pair_sums(rows, shift) if rows.count else None):
            nothing = np.full((len(values), len(values)), np.nan)
            return Correlations(nothing, np.zeros_like(nothing), nothing)
        found = pairs(sums, shift)
        cross_products = sums.products - ratio(sums.totals * sums.totals.T, sums.weight)
    return Correlations(found.correlations, found.n, cross_products[1:, 1:])
