"""Tests that need only each group's count, mean and variance: t tests and the one-way analysis of variance.

Results are records of plain numbers, with NaN where the data do not define one.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy import special

from betaweight.analysis.descriptives.counted import Counted
from betaweight.core.arrays import Array, ratio
from betaweight.core.distributions.tails import f_p, t_p, t_quantile
from betaweight.frozen import frozen

Record = dict[str, Any]


def t_test(difference: float, se: float, df: float, level: float) -> Record:
    t, reach = ratio(difference, se), se * t_quantile(level, df)
    p = t_p(t, df)
    interval = {"ci_low": difference - reach, "ci_high": difference + reach}
    return {"difference": difference, "se": se, "t": t, "df": df, "p": p, "p_one_sided": p / 2, **interval}


def standardized(difference: float, sd: float, df: float, n: float, level: float, unbiased: bool = False) -> Record:
    """Cohen's d, or Hedges's g, with its interval from the noncentral t. The difference has a variance of sd² / n."""
    shrink = special.poch((df - 1) / 2, 0.5) / math.sqrt(df / 2) if unbiased and df > 1 else 1.0
    d, root = ratio(difference, sd), math.sqrt(n)
    low, high = special.nctdtrinc(df, [(1 + level) / 2, (1 - level) / 2], d * root) / root * shrink
    return {"standardizer": sd / shrink, "estimate": d * shrink, "ci_low": low, "ci_high": high}


def f_test(f: float, df1: float, df2: float) -> Record:
    return {"f": f, "df1": df1, "df2": df2, "p": f_p(f, df1, df2)}


@frozen
class GroupMeans:
    """`whole_df` drops the fraction of a case from the sum of weights, as SPSS's ONEWAY does."""

    n: Array
    mean: Array
    variance: Array
    whole_df: bool = False

    @staticmethod
    def of(groups: Sequence[Counted], whole_df: bool = False) -> "GroupMeans":
        n, mean, variance = (np.array([each.described[key] for each in groups]) for key in ("n", "mean", "variance"))
        return GroupMeans(n, mean, variance, whole_df)

    @property
    def df_between(self) -> int:
        return max(len(self.n) - 1, 0)

    @property
    def df_within(self) -> float:
        total = float(self.n.sum())
        return max((math.floor(total + 1e-9) if self.whole_df else total) - len(self.n), 0)

    @property
    def gaps(self) -> Array:
        """Of each mean from the mean of all cases."""
        gaps: Array = self.mean - ratio(self.n @ self.mean, self.n.sum())
        return gaps

    @property
    def ss_between(self) -> float:
        return float(self.n @ self.gaps**2)

    @property
    def ss_within(self) -> float:
        return float(np.nansum((self.n - 1) * self.variance))

    @property
    def ms_within(self) -> float:
        return float(ratio(self.ss_within, self.df_within))

    def source(self, name: str, ss: float, df: float) -> Record:
        """A line of the analysis of variance."""
        f = ratio(ratio(ss, df), self.ms_within)
        return {"source": name, "ss": ss, "df": df, "ms": ratio(ss, df), "f": f, "p": f_p(f, df, self.df_within)}

    def anova(self, codes: Array | None = None, degree: int = 0, unweighted: bool = False) -> list[Record]:
        """With the groups' `codes`, the sum of squares between them is also split into trends up to `degree`."""
        return [
            self.source("Between Groups", self.ss_between, self.df_between),
            *(() if codes is None else self._trends(codes, min(degree, self.df_between), unweighted)),
            {"source": "Within Groups", "ss": self.ss_within, "df": self.df_within, "ms": self.ms_within},
            {"source": "Total", "ss": self.ss_between + self.ss_within, "df": self.df_between + self.df_within},
        ]

    def f_test(self) -> Record:
        return f_test(ratio(ratio(self.ss_between, self.df_between), self.ms_within), self.df_between, self.df_within)

    def welch(self) -> Record:
        k, weight = len(self.n), ratio(self.n, self.variance)
        share = ratio(weight, weight.sum())
        spread = ratio(ratio((1 - share) ** 2, self.n - 1).sum(), k * k - 1)
        between = ratio(weight @ (self.mean - share @ self.mean) ** 2, k - 1)
        return f_test(between / (1 + 2 * (k - 2) * spread), self.df_between, ratio(1, 3 * spread))

    def brown_forsythe(self) -> Record:
        parts = (1 - ratio(self.n, self.n.sum())) * self.variance
        return f_test(ratio(self.ss_between, parts.sum()), self.df_between, self.satterthwaite(parts))

    def satterthwaite(self, parts: Array) -> float:
        """The df of a sum with one multiple of each group's variance."""
        return float(ratio(parts.sum() ** 2, ratio(parts**2, self.n - 1)[parts != 0].sum()))

    def contrast(self, coefficients: Array, level: float, pooled: bool = True) -> Record:
        shares = np.square(coefficients) / self.n
        parts = np.where(shares > 0, shares * (self.ms_within if pooled else self.variance), 0)
        df = self.df_within if pooled else self.satterthwaite(parts)
        return t_test(float(coefficients @ self.mean), math.sqrt(parts.sum()), df, level)

    def effect_sizes(self, level: float) -> dict[str, Array]:
        """Each estimate and its limits. All rise with F, so all take their limits from those of its noncentrality."""
        test = self.f_test()
        df1, df2, tails = test["df1"], test["df2"], np.array([(1 + level) / 2, (1 - level) / 2])
        n = df1 + df2 + 1
        limits = np.where(1 - test["p"] <= tails, 0, special.ncfdtrinc(df1, df2, tails, test["f"]))
        f = np.r_[test["f"], limits / n * ratio(df2, df1)]
        return {
            "eta_squared": ratio(f * df1, f * df1 + df2),
            "epsilon_squared": ratio((f - 1) * df1, f * df1 + df2),
            "omega_squared": ratio((f - 1) * df1, (f - 1) * df1 + n),
            "omega_squared_random": ratio(f - 1, f - 1 + n),
        }

    def _trends(self, codes: Array, degree: int, unweighted: bool) -> Iterator[Record]:
        if not degree:
            return
        powers, root = np.vander((codes - codes.mean()) / np.ptp(codes), degree + 1, increasing=True), np.sqrt(self.n)
        weighted = (np.linalg.qr(powers * root[:, None])[0].T @ (root * self.gaps)) ** 2
        plain = np.linalg.qr(powers)[0].T
        # The unweighted trends are defined for equal steps, and differ from the others only if the groups' sizes do.
        unweighted = unweighted and np.ptp(self.n) > 0 and np.allclose(np.diff(codes), codes[1] - codes[0])
        for power, name in enumerate(("Linear", "Quadratic", "Cubic", "4th-order", "5th-order")[:degree], 1):
            if unweighted:
                ss = (plain[power] @ self.mean) ** 2 / (plain[power] ** 2 / self.n).sum()
                yield self.source(f"{name} Term, Unweighted", ss, 1)
            yield self.source(f"{name} Term, Weighted" if unweighted else f"{name} Term", weighted[power], 1)
            if power < self.df_between:
                left = max(self.ss_between - weighted[1 : power + 1].sum(), 0)
                yield self.source(f"Deviation from {name}", left, self.df_between - power)


def levene(groups: Sequence[Counted], centre: str = "mean", adjusted: bool = False) -> Record:
    """The analysis of variance of distances from each group's mean, median or trimmed_mean."""
    centres = (each.described["mean"] if centre == "mean" else getattr(each, centre) for each in groups)
    distances = GroupMeans.of([each.distances(at) for each, at in zip(groups, centres, strict=True)])
    # In groups of two both cases lie equally far out, and all that is left within groups is rounding.
    test = distances.f_test() if distances.ss_within > 1e-24 * distances.ss_between else f_test(math.nan, 0, 0)
    if adjusted:
        return f_test(
            test["f"], test["df1"], distances.satterthwaite(np.nan_to_num((distances.n - 1) * distances.variance))
        )
    return test
