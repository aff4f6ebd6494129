"""A variable as its different values and their counts, from which come SPSS's percentiles and tests of normality."""

import math
from typing import Any

import numpy as np

from betaweight.analysis.descriptives.plain_statistics import describe_values
from betaweight.caching import cached_property
from betaweight.core.arrays import Array
from betaweight.core.distributions.normality import SHAPIRO_WILK_CASES, shapiro_wilk
from betaweight.core.distributions.tails import normal_cdf, normal_quantile
from betaweight.frozen import frozen

PERCENTILE_METHODS = ("HAVERAGE", "WAVERAGE", "ROUND", "EMPIRICAL", "AEMPIRICAL")
LILLIEFORS_HIGHEST = 0.2  # the approximation is for small p, so a larger one is given as this bound
_TRIMMED = 0.05  # at each end


@frozen
class Counted:
    """`values` ascend. `counts` are sums of frequency weights, and need not be whole. What is undefined is NaN."""

    values: Array
    counts: Array

    @staticmethod
    def of(values: Array, weights: Array) -> "Counted":
        distinct, codes = np.unique(values, return_inverse=True)
        return Counted(distinct, np.bincount(codes, weights).astype(float))

    @cached_property
    def reached(self) -> Array:
        """The cases below each value, and last all of them."""
        reached: Array = np.r_[0, np.cumsum(self.counts)]
        return reached

    @cached_property
    def described(self) -> dict[str, float]:
        found = describe_values(self.values, self.counts)
        return {name: math.nan if value is None else value for name, value in found.items()}

    @property
    def n(self) -> float:
        return float(self.reached[-1])

    @property
    def median(self) -> float:
        return float(self.percentiles([50])[0])

    @property
    def modes(self) -> Array:
        modes: Array = self.values[self.counts >= self.counts.max(initial=0) * (1 - 1e-12)]
        return modes

    @property
    def trimmed_mean(self) -> float:
        kept = np.diff(np.clip(self.reached, _TRIMMED * self.n, (1 - _TRIMMED) * self.n))
        return float(np.average(self.values, weights=kept)) if self.n else math.nan

    @property
    def hinges(self) -> Array:
        """Tukey's, with the median between them. A count below 1 sets the size of a case."""
        unit = self.counts.min(initial=1)
        depth = unit * np.floor((self.n / unit + 3) / 2 + 1e-9) / 2
        return self._at(np.array([depth, (self.n + unit) / 2, self.n + unit - depth]), "HAVERAGE")

    @property
    def normal_scores(self) -> Array:
        """Of each value's mean rank, over n + 1."""
        scores: Array = normal_quantile((self.reached[1:] - (self.counts - 1) / 2) / (self.n + 1))
        return scores

    def percentiles(self, percents: Any, method: str = "HAVERAGE") -> Array:
        """HAVERAGE is R's type 6, WAVERAGE type 4, EMPIRICAL type 1 and AEMPIRICAL type 2."""
        return self._at(np.asarray(percents, dtype=float) / 100 * (self.n + (method == "HAVERAGE")), method)

    def distances(self, centre: float) -> "Counted":
        return Counted.of(np.abs(self.values - centre), self.counts)

    def lilliefors(self) -> tuple[float, float]:
        """The Kolmogorov-Smirnov distance from the fitted normal, and its p by Dallal and Wilkinson (1986)."""
        n, mean, sd = self.n, self.described["mean"], self.described["sd"]
        if not sd > 0:
            return math.nan, math.nan
        expected, observed = normal_cdf((self.values - mean) / sd), self.reached / n
        distance = float(max((observed[1:] - expected).max(), (expected - observed[:-1]).max()))
        if n < 4:
            return distance, math.nan
        size = min(n, 100)
        z = distance * (n / size) ** 0.49 * math.sqrt(size + 2.78019)
        log_p = -7.01256 * z * z + 2.99587 * z - 0.122119 + 0.974598 / math.sqrt(size) + 1.67997 / size
        return distance, min(math.exp(log_p), LILLIEFORS_HIGHEST)

    def shapiro_wilk(self) -> tuple[float, float]:
        """It needs whole cases."""
        if self.n > SHAPIRO_WILK_CASES or (self.counts % 1).any():
            return math.nan, math.nan
        return shapiro_wilk(np.repeat(self.values, self.counts.astype(int)))

    def _at(self, ranks: Array, method: str) -> Array:
        if not self.n:
            return np.full(len(ranks), np.nan)
        slack, last = 1e-12 * self.n, len(self.values) - 1  # 0.7 * 10 must count as a whole rank
        passed = np.searchsorted(self.reached[1:], ranks + slack, "right")
        low, high = np.maximum(passed - 1, 0), np.minimum(passed, last)
        over = ranks - self.reached[passed]
        part = np.where(over > slack, np.minimum(over / np.minimum(self.counts[high], 1), 1), 0)
        rounded = {"ROUND": part >= 0.5 - slack, "EMPIRICAL": part > 0, "AEMPIRICAL": np.where(part > 0, 1, 0.5)}
        part = rounded.get(method, part)
        return np.where(part == 1, self.values[high], self.values[low] + part * (self.values[high] - self.values[low]))
