"""Least squares from the summary: in doubles where they keep their digits, else in double-double."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from betaweight.caching import cached_property
from betaweight.core.arrays import Array, ratio
from betaweight.core.linear.double_double import Wide
from betaweight.core.linear.elimination import Eliminated, eliminate
from betaweight.core.linear.summary import Summary
from betaweight.frozen import frozen

DOUBLE_ROUNDING = 1e-14
SINGLE_ROUNDING = 2e-7
_MOMENT_ROUNDING = 1e-7  # cross-products known to 14 digits tell lengths to 7
_MILD_LOSS, _SEVERE_LOSS = 200, 1e6  # factors by which solving magnifies rounding in the cross-products
_SMALL_JOB = 2e6  # multiplications; below this, the most precise pass costs no more than the quicker one


@frozen
class Solution:
    """One fitted model. Vectors follow `columns`, which are the summary's columns that were kept."""

    columns: list[int]
    aliased: Mapping[int, Array]  # each dropped column as a sum of the kept ones
    intercept: bool
    n: float
    shift: Array
    b: Array
    shifted_b: Array  # for the shifted outcome on the shifted columns
    whitener: Array  # upper triangular; the shifted columns times this are orthonormal
    root: Array  # the same for the raw columns, so inv(X'X) = root @ root.T
    effects: Array  # the shifted outcome's coordinates in that orthonormal basis
    sse: float  # exactly 0 for a perfect fit
    loss: float
    precise: Wide | None  # the whitener and, last, the weights that give the residual, where doubles would not do

    @property
    def k(self) -> int:
        return len(self.columns) - self.intercept

    @property
    def outcome_shift(self) -> float:
        return float(self.shift[-1])

    @property
    def df(self) -> float:
        return self.n - len(self.columns)

    @cached_property
    def ssr(self) -> float:
        slopes = self.effects[self.intercept :]
        return float(slopes @ slopes)

    @property
    def sst(self) -> float:
        return self.ssr + self.sse

    @property
    def r2(self) -> float:
        return float(ratio(self.ssr, self.sst))

    @property
    def perfect(self) -> bool:
        return self.sse == 0

    @property
    def s(self) -> float:
        """The standard error of the estimate; NaN after a perfect fit, which leaves nothing to test against."""
        return np.nan if self.perfect else float(ratio(self.sse, self.df) ** 0.5)

    @cached_property
    def position(self) -> dict[int, int]:
        return {column: place for place, column in enumerate(self.columns)}

    def estimable(self, contrasts: Array) -> Array:
        """Whether each row, of weights on all the summary's columns, is free of the choice of what was dropped."""
        result = np.ones(len(contrasts), dtype=bool)
        kept = contrasts[:, self.columns]
        for column, parts in self.aliased.items():
            size = np.abs(kept) @ np.abs(parts) + np.abs(contrasts[:, column])
            result &= np.abs(contrasts[:, column] - kept @ parts) <= 1e-6 * size
        return result


@frozen
class Partial:
    """Every column of the summary regressed on a model's columns."""

    effects: Array  # kept columns x all columns
    coefficients: Array  # on the shifted columns
    residual: Array  # cross-products of what is left


class Solver:
    """Solves any model within one summary.

    `refine(shift, slices)` makes another pass for precise cross-products. Without it, the summary is all that is known.
    """

    def __init__(
        self,
        summary: Summary,
        intercept: bool = True,
        rounding: Array | float = DOUBLE_ROUNDING,
        refine: Callable[[Array, int], Wide] | None = None,
    ) -> None:
        self.summary = summary if intercept else summary.shifted_by(np.zeros_like(summary.shift))
        self.intercept = intercept
        self.outcome = len(summary.shift) - 1
        self.n = summary.n
        self.cross = summary.centred if intercept else self.summary.gram  # what R² and beta are measured against
        lengths = np.sqrt(np.abs(summary.centred.diagonal()) + summary.weight * summary.means**2)
        lengths[0] = summary.weight**0.5
        self.rounding = rounding * lengths
        if refine is None:
            self.rounding = np.maximum(self.rounding, _MOMENT_ROUNDING * np.sqrt(np.abs(self.summary.gram.diagonal())))
        self._refine = refine
        self._precise: Wide | None = None
        self._slices = 0
        self._recent: dict[tuple[int, ...], Solution] = {}

    def solve(self, columns: Sequence[int]) -> Solution:
        """The outcome on these design columns, after the constant if there is one."""
        key = tuple(columns)
        solution = self._recent.get(key) or self._solve(key)
        self._recent = dict([*self._recent.items(), (key, solution)][-8:])
        return solution

    @cached_property
    def worst_loss(self) -> float:
        """No model within the summary has a larger variance inflation, or a larger 1 / (1 - R²)."""
        return self._cholesky(list(range(1 - self.intercept, len(self.cross))))[1]

    def partial(self, solution: Solution) -> Partial:
        gram, kept = self.summary.gram, solution.columns
        if solution.loss <= _MILD_LOSS:
            effects = solution.whitener.T @ gram[kept]
            return Partial(effects, solution.whitener @ effects, gram - effects.T @ effects)
        count = len(kept)
        done = self._eliminate([*kept, *range(len(gram))], count, solution.loss)
        return Partial(done.cross[count:, :count].T, -done.shifted[:count, count:], done.cross[count:, count:])

    def _solve(self, predictors: tuple[int, ...]) -> Solution:
        index = [0, *predictors, self.outcome] if self.intercept else [*predictors, self.outcome]
        done, loss = self._cholesky(index)
        if done is None:
            done = self._eliminate(index, len(index) - 1, loss)
        kept, raw = done.kept, done.raw
        dropped = sorted(set(range(len(index) - 1)) - set(kept))
        rows, square = (kept, np.ix_(kept, kept)) if dropped else (np.s_[:-1], np.s_[:-1, :-1])
        rounding = self.rounding[index]
        sse = float(done.cross[-1, -1])
        sse = sse if sse > (np.abs(raw[:, -1]) @ rounding) ** 2 else 0.0
        return Solution(
            columns=[index[place] for place in kept],
            aliased={index[place]: _without_noise(-raw[:, place], rounding)[kept] for place in dropped},
            intercept=self.intercept,
            n=self.n,
            shift=self.summary.shift,
            b=0.0 - raw[rows, -1],
            shifted_b=-done.shifted[rows, -1],
            whitener=done.shifted[square],
            root=raw[square],
            effects=done.cross[-1, rows],
            sse=sse,
            loss=loss,
            precise=self._precise_weights(done, index, sse) if loss > _SEVERE_LOSS else None,
        )

    def _precise_weights(self, done: Eliminated, index: list[int], sse: float) -> Wide | None:
        """An aliased column makes the loss infinite, so it is measured again on the columns that were kept."""
        square = np.ix_([*done.kept, -1], [*done.kept, -1])
        unit = done.shifted[square] / np.r_[np.ones(len(done.kept)), np.sqrt(sse or np.inf)]
        loss = ((unit * unit).sum(axis=1) * self.summary.gram.diagonal()[index][[*done.kept, -1]]).max()
        if done.shifted_low is None or loss <= _SEVERE_LOSS:
            return None
        return Wide(done.shifted[square], done.shifted_low[square])

    def _cholesky(self, index: list[int]) -> tuple[Eliminated | None, float]:
        """The elimination by LAPACK, unless it would lose digits or a column may be aliased; and the loss."""
        at = np.array(index)
        gram = self.summary.gram.take(at, axis=0).take(at, axis=1)
        try:
            lower = np.linalg.cholesky(gram)
            shifted = np.linalg.inv(lower.T)
        except np.linalg.LinAlgError:
            return None, np.inf
        # The largest variance inflation, counting the outcome's 1 / (1 - R²) as one.
        loss = float(((shifted * shifted).sum(axis=1) * gram.diagonal())[self.intercept :].max())
        raw = shifted.copy()
        raw[0] -= self.summary.shift[at] @ shifted
        if not loss <= _MILD_LOSS:
            return None, loss if loss < np.inf else np.inf
        if (self.rounding[at] @ np.abs(raw)).max() >= 1:
            return None, np.inf
        length = lower[-1, -1]
        for matrix in (lower, shifted, raw):  # the outcome's remainder keeps its own length
            matrix[:, -1] *= length
        return Eliminated(list(range(len(index) - 1)), lower, shifted, raw), loss

    def _eliminate(self, index: list[int], count: int, loss: float) -> Eliminated:
        square = np.ix_(index, index)
        if (own := self.summary.precise) and not self._slices:
            done = eliminate(own.gram[square], self.summary.shift[index], self.rounding[index], count)
            if not self._refine or _is_sound(done, own.noise[:, index], index):
                return done
        slices = 2 if loss < _SEVERE_LOSS and self.n * len(self.cross) ** 2 > _SMALL_JOB else 4
        if self._refine and self._slices < slices:
            self._precise, self._slices = self._refine(self.summary.shift, slices), slices
        gram = Wide.of(self.summary.gram[square]) if self._precise is None else self._precise[square]
        return eliminate(gram, self.summary.shift[index], self.rounding[index], count)


def _is_sound(done: Eliminated, noise: Array, index: list[int]) -> bool:
    """Whether what is left of each column stands well above the summary's noise. A repeated one is left out."""
    left = done.cross.diagonal().copy()
    left[done.kept] = 1.0
    first = np.unique(index, return_index=True)[1]
    return bool((np.square(noise @ done.shifted).sum(axis=0) <= _MILD_LOSS * left)[first].all())


def _without_noise(weights: Array, rounding: Array) -> Array:
    """A dependency, less the columns whose part in it is no more than rounding."""
    parts = np.abs(weights) * rounding
    return np.where(parts > 1e-9 * parts.max(), weights, 0.0)
