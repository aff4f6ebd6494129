"""The shape of one variable or case statistic over all the cases, for histograms and normal plots."""

from functools import partial

import numpy as np
from scipy import special

from betaweight.analysis.diagnostics.case_statistics import CaseWork
from betaweight.analysis.diagnostics.plotted_cases import PlottedCases
from betaweight.core.arrays import Array, Sums
from betaweight.core.linear.rows import Rows
from betaweight.design.cases import Cases
from betaweight.errors import Unavailable
from betaweight.fitting.profile import Profile, profile_of
from betaweight.frozen import frozen

STANDARDIZED = ("z_predicted", "z_residual", "studentized", "studentized_deleted")
_MOST_BINS = 60


@frozen
class Distribution:
    """`values` and `observed` belong to the plotted cases. The rest counts every case, by its frequency."""

    values: Array
    observed: Array  # Blom's position, (rank - 3/8) / (n + 1/4)
    profile: Profile
    standardized: bool
    width: float
    centres: Array  # of the bins that hold a case
    counts: Array

    @property
    def expected(self) -> Array:
        """The share of a normal distribution that lies below each value."""
        scores = self.values if self.standardized else (self.values - self.profile.mean) / self.profile.sd
        return np.asarray(special.ndtr(scores))

    @property
    def normal_scores(self) -> Array:
        return np.asarray(special.ndtri(self.observed))

    def normal_counts(self, at: Array) -> Array:
        """The height of the normal curve with this mean and SD, on the scale of the counts."""
        n, sd = self.profile.n, self.profile.sd
        return np.asarray(
            n * self.width / (sd * np.sqrt(2 * np.pi)) * np.exp(-(((at - self.profile.mean) / sd) ** 2) / 2)
        )


def distribution(plotted: PlottedCases, name: str, statistic: bool) -> Distribution:
    """Thinned cases take one more pass, so that each case drawn stands at its place among all."""
    values = (plotted.cases if statistic else plotted.values)[name].to_numpy().astype(float)
    fit = plotted.fit
    frequency, known = plotted.cases["frequency"].to_numpy(), ~np.isnan(values)
    if not known.any() or np.ptp(values[known]) <= 1e-13 * np.abs(values[known]).max():
        raise Unavailable(f"{name} does not vary, so it has no distribution to draw.")
    width = _bin_width(values[known], frequency[known], fit.solution.n)
    if plotted.thinned:
        work = CaseWork.of(fit, [name]) if statistic else None
        sums = fit.data.total(partial(_chunk_tally, name, work, values, width))
    else:
        sums = _tally(values, frequency, None, width)
    assert sums and sums.profile
    # A row that stands for several cases, or shares its value with rows that are not drawn, takes their mean rank.
    before = _before(np.where(known, frequency, 0), np.argsort(values)) if sums.before is None else sums.before
    return _distribution(values, before, sums.profile, sums.bins, width, statistic and name in STANDARDIZED)


def distribution_of_values(values: Array, frequency: Array) -> Distribution:
    """Of a variable that is in no model."""
    sums = _tally(values, frequency, None, width := _bin_width(values, frequency, frequency.sum()))
    assert sums and sums.profile
    return _distribution(values, _before(frequency, np.argsort(values)), sums.profile, sums.bins, width, False)


def _distribution(
    values: Array, before: Array, profile: Profile, tally: dict[float, float], width: float, standardized: bool
) -> Distribution:
    observed = np.where(np.isnan(values), np.nan, (before + 0.5 - 3 / 8) / (profile.n + 1 / 4))
    bins, counts = np.array(sorted(tally.items())).T
    return Distribution(values, observed, profile, standardized, width, bins * width, counts)


def round_step(size: float, steps: tuple[float, ...] = (1, 2, 2.5, 5, 10)) -> float:
    """The least round number that is at least this large."""
    power = 10.0 ** np.floor(np.log10(size))
    return float(next(step * power for step in steps if step * power >= size * (1 - 1e-9)))


def _bin_width(values: Array, frequency: Array, n: float) -> float:
    """Scott's rule, rounded. Whole numbers get whole widths, or some bars would hold more values than others."""
    sd = np.sqrt(np.average((values - np.average(values, weights=frequency)) ** 2, weights=frequency))
    size = max(2.5 * sd / n ** (1 / 3), np.ptp(values) / _MOST_BINS)
    return round_step(max(size, 1), (1, 2, 5, 10)) if (values % 1 == 0).all() else round_step(size)


def _before(frequency: Array, order: Array) -> Array:
    """The cases below the middle of each row's own."""
    before = np.empty(len(order))
    before[order] = np.cumsum(frequency[order]) - frequency[order] / 2
    return before


@frozen
class _Tally(Sums):
    profile: Profile | None
    bins: dict[float, float]
    before: Array | None  # the cases below each of the cuts


def _chunk_tally(
    name: str, work: CaseWork | None, cuts: Array, width: float, cases: Cases, rows: Rows
) -> _Tally | None:
    values = work(cases, rows)[name].to_numpy() if work else cases.numbers[name]
    return _tally(values, cases.frequency, cuts, width)


def _tally(values: Array, frequency: Array | None, cuts: Array | None, width: float) -> _Tally | None:
    known = ~np.isnan(values)
    if not known.any():
        return None
    if frequency is None:
        values = np.sort(values[known])
    else:
        order = np.argsort(values)[: known.sum()]
        values, frequency = values[order], frequency[order]
    running = np.arange(len(values) + 1.0) if frequency is None else np.r_[0, np.cumsum(frequency)]
    bins = np.floor(values / width + 0.5)
    starts = np.r_[0, np.flatnonzero(np.diff(bins)) + 1]
    counts = np.diff(running[np.r_[starts, len(values)]])
    before = None
    if cuts is not None:
        slack = 1e-9 * width  # a statistic that is worked out again can differ in its last digit
        below, through = np.searchsorted(values, cuts - slack), np.searchsorted(values, cuts + slack, "right")
        before = (running[below] + running[through]) / 2
    profile = profile_of(values, frequency, frequency, False)
    return _Tally(profile, dict(zip(bins[starts].tolist(), counts.tolist(), strict=True)), before)
