"""The bootstrap: cases or clusters are drawn again with the coding fixed, and each model is solved afresh."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import TypeVar

import numpy as np
import polars as pl

from betaweight import progress
from betaweight.analysis.analysis import Analysis, Section
from betaweight.analysis.finding import Finding, level_of
from betaweight.analysis.frames import frame
from betaweight.caching import cached_property, remembered
from betaweight.core.arrays import Array, ratio
from betaweight.core.linear.fitted import Projection
from betaweight.core.linear.resample import Grams, Units, bca
from betaweight.core.linear.solve import Solution
from betaweight.core.threads import one_blas_thread
from betaweight.errors import Unavailable
from betaweight.fitting.fit import Capability, Fit
from betaweight.fitting.least_squares import LeastSquares, least_squares
from betaweight.fitting.resampling import hold
from betaweight.frozen import frozen

T = TypeVar("T")
DEFAULT_RESAMPLES = 2_000
_JACKKNIFE_UNITS, _JACKKNIFE_GROUPS = 2_000, 200  # past so many units, random groups are left out in turn
_BATCH_NUMBERS = 2_000_000
_LOST_RANK = 1e-9


@frozen
class Bootstrap:
    coefficients: pl.DataFrame
    fit: pl.DataFrame  # R² and ΔR² at the end of each block
    resamples: int
    lost: int  # resamples in which some coefficient could not be estimated; they are left out


def in_batches(work: Callable[[int], T], total: int, units: Units, width: int, task: str) -> list[T]:
    """`work` is given the size of each batch of resamples, whose cross-products have `width` columns."""
    size, done = max(1, min(units.batch, _BATCH_NUMBERS // width**2)), []
    with one_blas_thread():
        for start in range(0, total, size):
            with progress.part_of(task, start / total):
                done.append(work(min(size, total - start)))
    progress.report(task, 1)
    return done


class Resampler:
    """Works in an orthonormal basis of all the models' columns and their residual, where every resample is well
    conditioned however the columns are scaled."""

    def __init__(self, fits: Sequence[LeastSquares], resamples: int) -> None:
        self.fits, self.resamples, self.data = fits, resamples, fits[-1].data
        if fits[-1].perfect or not fits[-1].solution.columns:
            raise Unavailable("The model has no residuals to vary, or no coefficients.")
        solver = fits[-1].solver
        self.union = solver.solve(sorted({column for each in fits for column in each.columns}))
        projection = Projection(self.union)
        residual = np.eye(len(projection.b))[-1] - projection.b
        matrix, self.units = hold(self.data, np.c_[projection.whitener, residual])
        self.grams = Grams(matrix)
        # Each column of the summary, in that basis. Only the outcome has a part in the residual.
        self.columns = np.r_[solver.partial(self.union).effects, np.eye(len(residual))[-1:]]

    @cached_property
    def whole(self) -> Array:
        return self.grams.one(self.units.whole)

    def intervals(self, statistics: Callable[[Array], Array], task: str) -> tuple[Array, dict[str, Array], int]:
        """Estimates, BCa results and the count of lost resamples. `statistics` maps a stack of cross-products to one
        row each, which holds NaN where the resample is of no use."""
        rng, width = np.random.default_rng(self.data.spec.seed), len(self.columns)

        def resample(size: int) -> Array:
            return statistics(self.grams.many(self.units.resamples(rng, size)))

        resampled = _usable(in_batches(resample, self.resamples, self.units, width, task))
        if len(resampled) < 50:
            raise Unavailable(
                f"Only {len(resampled)} of {self.resamples:,} resamples could be fitted, as the others miss a rare "
                "level or have too few distinct cases. Merge rare levels, or use fewer predictors."
            )
        estimates = statistics(self.whole[None])[0]
        jackknifed = None if self.data.spec.percentile else self._jackknife(statistics, rng, task)
        return estimates, bca(estimates, resampled, jackknifed, self.data.spec.level), self.resamples - len(resampled)

    def _jackknife(self, statistics: Callable[[Array], Array], rng: np.random.Generator, task: str) -> Array:
        groups = self.units.count if self.units.count <= _JACKKNIFE_UNITS else _JACKKNIFE_GROUPS
        folds = self.units.folds(rng, groups)

        def leave_out(size: int) -> Array:
            return statistics(self.whole - self.grams.many(np.array(list(islice(folds, size)))))

        return _usable(in_batches(leave_out, groups, self.units, len(self.columns), f"{task}: jackknife"))

    def centred(self, grams: Array) -> Array:
        return grams - grams[:, :, :1] * (grams[:, :1] / grams[:, :1, :1]) if self.union.intercept else grams

    def refit(self, grams: Array, solution: Solution) -> tuple[Array, Array]:
        """Each resample's coefficients and SSE."""
        if solution.columns != self.union.columns:
            own = self.columns[:, solution.columns] @ solution.whitener
            change = np.c_[own, self.columns[:, self.data.design.outcome] - own @ solution.effects]
            grams = change.T @ grams @ change
        count = len(solution.columns)
        inner = grams[:, :count, :count] + 1e-13 * np.eye(count)  # so that a lost rank shows without failing
        lost = (np.linalg.cholesky(inner).diagonal(axis1=1, axis2=2) ** 2 < _LOST_RANK).any(axis=1)
        reach = grams[:, :count, count:]
        moves = np.linalg.solve(inner, reach)[:, :, 0]
        moves[lost] = np.nan
        return solution.b + moves @ solution.root.T, grams[:, count, count] - (moves * reach[:, :, 0]).sum(axis=1)


@remembered
def _bootstrap(resampler: Resampler, numbers: tuple[int, ...]) -> Bootstrap:
    """`numbers` are the positions of the resampler's models among all the models, counted from 1."""
    final = resampler.fits[-1]
    solution, count = final.solution, len(final.solution.columns)
    measured = resampler.columns[:, [*final.slopes, final.design.outcome]]

    def statistics(grams: Array) -> Array:
        squares = ((resampler.centred(grams) @ measured) * measured).sum(axis=1)
        total = np.where(squares[:, -1] > 1e-12 * solution.sst, squares[:, -1], np.nan)
        fits = [resampler.refit(grams, each.solution) for each in resampler.fits]
        b = fits[-1][0]
        beta = b[:, solution.intercept :] * np.sqrt(ratio(np.maximum(squares[:, :-1], 0), total[:, None]))
        r2 = np.array([1 - sse / total for _, sse in fits]).T
        result: Array = np.c_[b, beta, r2, np.diff(r2, axis=1)]
        return result

    estimates, found, lost = resampler.intervals(statistics, "Bootstrap")
    after_beta, blank = count + solution.k, np.full(int(solution.intercept), np.nan)
    beta = {"beta": estimates, **{f"beta_{name}": found[name] for name in ("se", "ci_low", "ci_high")}}
    coefficients = {
        "name": final.names,
        "b": solution.b,
        **{name: values[:count] for name, values in found.items()},
        **{name: np.r_[blank, values[count:after_beta]] for name, values in beta.items()},
    }
    fit = {
        "model": np.array([*numbers, *numbers[1:]]),
        "statistic": ["r2"] * len(numbers) + ["r2_change"] * (len(numbers) - 1),
        "estimate": estimates[after_beta:],
        **{name: found[name][after_beta:] for name in ("se", "ci_low", "ci_high")},
    }
    return Bootstrap(frame(coefficients), frame(fit), resampler.resamples, lost)


def _usable(batches: list[Array]) -> Array:
    rows = np.concatenate(batches)
    usable: Array = rows[~np.isnan(rows).any(axis=1)]
    return usable


def _block_ends(analysis: Analysis) -> dict[int, Fit]:
    """The last model of each block, by its number."""
    return dict({model.block: (number, model.fitted) for number, model in enumerate(analysis.models, 1)}.values())


@remembered
def _resampler(final: Fit, *earlier: Fit) -> Resampler:
    final.need(Capability.SUMS_OF_SQUARES)
    return Resampler([least_squares(fit) for fit in (*earlier, final)], final.spec.bootstrap or DEFAULT_RESAMPLES)


def resampler_of(analysis: Analysis) -> Resampler:
    *earlier, final = _block_ends(analysis).values()
    return _resampler(final, *earlier)


def bootstrap_of(analysis: Analysis) -> Bootstrap:
    return _bootstrap(resampler_of(analysis), tuple(_block_ends(analysis)))


def bootstrap_alone(fit: Fit) -> Bootstrap:
    """Of an earlier model, on the same resamples."""
    return _bootstrap(_resampler(fit), (1,))


def _lost_resamples(analysis: Analysis) -> Iterator[Finding]:
    found = bootstrap_of(analysis)
    if found.lost:
        yield Finding(
            "lost_resamples",
            level_of(found.lost > 0.05 * found.resamples),
            (),
            f"The intervals leave out {found.lost:,} of {found.resamples:,} resamples, in which a coefficient "
            "could not be estimated, usually for want of a rare level. They may be too narrow. Merge rare levels.",
            {"lost": found.lost, "resamples": found.resamples},
        )


def is_quick_to_resample(analysis: Analysis) -> bool:
    n = analysis.data.sample.n
    return n <= 5_000 and n * len(analysis.data.design.names) ** 2 <= 2e6


BOOTSTRAP = Section(
    {
        "bootstrap": lambda analysis: bootstrap_of(analysis).coefficients,
        "bootstrap_fit": lambda analysis: bootstrap_of(analysis).fit,
    },
    findings=_lost_resamples,
)
