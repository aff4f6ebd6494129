"""A first pass over the cases, for what the encodings must learn: levels, means and medians."""

from collections.abc import Collection

import numpy as np

from betaweight.core.arrays import Array, Sums
from betaweight.design.cases import Cases, Tally
from betaweight.design.factors import refuse_many_levels
from betaweight.frozen import frozen


@frozen
class Total(Sums):
    """Of one number's valid values, weighted."""

    total: float
    weight: float

    @property
    def mean(self) -> float:
        return float(self.total / self.weight)


@frozen
class Spread(Sums):
    """The weight on each distinct value of one number."""

    weights: dict[float, float]

    @property
    def median(self) -> float:
        values = sorted(self.weights)
        reached = np.cumsum([self.weights[value] for value in values])
        half = reached[-1] / 2
        low, high = np.searchsorted(reached, [half * (1 - 1e-12), half * (1 + 1e-12)])
        return float(values[low] + values[high]) / 2

    def percentile(self, share: float, n: float) -> float:
        """The case at share · (n + 1), as in SPSS and PROCESS. The weights are scaled to add up to n."""
        values = sorted(self.weights)
        reached = np.cumsum([self.weights[value] for value in values])
        rank, part = divmod(share * (n + 1), 1)
        ranks = np.array([rank, rank + 1]) * reached[-1] / n * (1 - 1e-12)
        low, high = (values[min(at, len(values) - 1)] for at in np.searchsorted(reached, ranks))
        return low + part * (high - low)


@frozen
class Survey(Sums):
    tally: Tally
    levels: dict[str, dict[float, Array]]  # for each factor and code, the count of cases and their weight
    totals: dict[str, Total]
    spreads: dict[str, Spread]

    @property
    def means(self) -> dict[str, float]:
        return {name: each.mean for name, each in self.totals.items()}

    @property
    def medians(self) -> dict[str, float]:
        return {name: each.median for name, each in self.spreads.items()}


def survey(cases: Cases, means: Collection[str] = (), medians: Collection[str] = ()) -> Survey:
    """Of every factor, and of the numbers that are named."""
    return Survey(
        cases.tally,
        {name: _levels(name, cases) for name in cases.categories},
        {name: _total(*_valid(name, cases)) for name in means},
        {name: _spread(*_valid(name, cases)) for name in medians},
    )


def _levels(name: str, cases: Cases) -> dict[float, Array]:
    values, codes = cases.categories[name]
    refuse_many_levels(name, int(np.count_nonzero(~np.isnan(values))))
    counts = np.bincount(codes, cases.frequency, len(values))
    sums = np.c_[counts, counts if cases.precision is None else np.bincount(codes, cases.weight, len(values))]
    return {code: each for code, each in zip(values.tolist(), sums, strict=True) if code == code}


def _valid(name: str, cases: Cases) -> tuple[Array, Array | None]:
    values, weight = cases.numbers[name], cases.weight
    keep = ~np.isnan(values) if cases.gaps else slice(None)
    return values[keep], None if weight is None else weight[keep]


def _total(values: Array, weight: Array | None) -> Total:
    return Total(values.sum(), len(values)) if weight is None else Total((values * weight).sum(), weight.sum())


def _spread(values: Array, weight: Array | None) -> Spread:
    distinct, codes = np.unique(values, return_inverse=True)
    return Spread(dict(zip(distinct.tolist(), np.bincount(codes, weight).tolist(), strict=True)))
