"""The range and shape of each number among the analysed cases. Profiles of chunks add up."""

from dataclasses import field, replace

import numpy as np

from betaweight.core.arrays import Array, merge, ratio
from betaweight.core.distributions.normality import sample_skewness
from betaweight.design.cases import Cases
from betaweight.frozen import frozen

# Values that surveys use for "refused" and "don't know".
_RUNS = [sign * (digit * (10**length - 1) // 9) for sign in (1, -1) for digit in (7, 8, 9) for length in range(1, 10)]
_NEAR_NINES = [sign * (10**length - less) for sign in (1, -1) for less in (2, 3) for length in range(2, 10)]
CODES = frozenset([*_RUNS, *_NEAR_NINES, -1, -2, -3, 99.9, 99.99, 999.9, 999.99, -99.9, -999.9])


@frozen
class Shape:
    """What is asked only of the outcome."""

    at_low: float
    at_high: float
    third_moment: float  # weighted sum of cubed distances from the mean


@frozen
class Profile:
    n: float
    weight: float
    mean: float
    squares: float
    low: float = -np.inf
    high: float = np.inf
    inner_low: float = -np.inf  # the range without the code-like values at its ends
    inner_high: float = np.inf
    codes: dict[float, int] = field(default_factory=dict)  # those values, and their rows
    shape: Shape | None = None

    @staticmethod
    def from_moments(n: float, mean: float, sd: float) -> "Profile":
        return Profile(n, n, mean, sd * sd * (n - 1))

    @property
    def sd(self) -> float:
        return float(np.sqrt(ratio(self.squares / self.weight * self.n, self.n - 1)))

    @property
    def skewness(self) -> float:
        third = self.shape.third_moment if self.shape else np.nan
        return sample_skewness(self.n, float(ratio(third / self.weight, (self.squares / self.weight) ** 1.5)))

    @property
    def binary(self) -> bool:
        return self.shape is not None and self.shape.at_low + self.shape.at_high >= self.n * (1 - 1e-9)

    @property
    def two_valued(self) -> bool:
        """Whether it is only ever at its ends: no other values in that range have so large a variance."""
        most = (self.mean - self.low) * (self.high - self.mean) * self.weight
        return 0 < most < np.inf and abs(self.squares - most) <= 1e-9 * most

    def rescaled(self, factor: float) -> "Profile":
        """With every weight multiplied by this."""
        shape = self.shape and replace(self.shape, third_moment=self.shape.third_moment * factor)
        return replace(self, weight=self.weight * factor, squares=self.squares * factor, shape=shape)

    def __add__(self, other: "Profile") -> "Profile":
        weight, low, high = self.weight + other.weight, min(self.low, other.low), max(self.high, other.high)
        mean = self.mean + (other.mean - self.mean) * other.weight / weight
        both = [(each, each.mean - mean) for each in (self, other)]
        shapes = [(each, each.shape, gap) for each, gap in both if each.shape]
        shape = Shape(
            sum(own.at_low for each, own, _ in shapes if each.low == low),
            sum(own.at_high for each, own, _ in shapes if each.high == high),
            sum(own.third_moment + 3 * gap * each.squares + each.weight * gap**3 for each, own, gap in shapes),
        )
        return Profile(
            self.n + other.n,
            weight,
            mean,
            sum(each.squares + each.weight * gap**2 for each, gap in both),
            low,
            high,
            min(self.inner_low, other.inner_low),
            max(self.inner_high, other.inner_high),
            merge(self.codes, other.codes),
            shape if shapes else None,
        )


def profile_sums(outcome: str, cases: Cases) -> dict[str, Profile]:
    weight = cases.weight
    found = {
        name: profile_of(values, weight, cases.frequency, cases.gaps, shaped=name == outcome)
        for name, values in cases.numbers.items()
    }
    return {name: profile for name, profile in found.items() if profile}


def profile_of(
    values: Array, weight: Array | None, frequency: Array | None, gaps: bool, shaped: bool = False
) -> Profile | None:
    """`gaps` says whether to look for NaN."""
    if gaps and not (keep := ~np.isnan(values)).all():
        values = values[keep]
        weight, frequency = (None if each is None else each[keep] for each in (weight, frequency))
    with np.errstate(over="ignore", invalid="ignore"):
        return _profile(values, weight, frequency, shaped) if len(values) else None


def _profile(values: Array, weight: Array | None, frequency: Array | None, shaped: bool) -> Profile:
    def count(mask: Array) -> float:
        return float(np.count_nonzero(mask) if frequency is None else frequency[mask].sum())

    total = len(values) if weight is None else float(weight.sum())
    mean = float(values.sum() if weight is None else np.einsum("i,i->", values, weight)) / total
    gaps = values - mean
    weighted = gaps if weight is None else gaps * weight
    low, high = inner_low, inner_high = float(values.min()), float(values.max())
    codes, inner = {}, values
    while ends := {inner_low, inner_high} & CODES:
        for code in ends:
            others = inner[inner != code]
            codes[code], inner = len(inner) - len(others), others
        inner_low, inner_high = float(inner.min(initial=np.inf)), float(inner.max(initial=-np.inf))
    shape = None
    if shaped:
        shape = Shape(count(values == low), count(values == high), float(np.einsum("i,i,i->", weighted, gaps, gaps)))
    n = len(values) if frequency is None else float(frequency.sum())
    squares = float(np.einsum("i,i->", weighted, gaps))
    return Profile(n, total, mean, squares, low, high, inner_low, inner_high, codes, shape)
