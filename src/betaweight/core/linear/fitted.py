"""A solution laid over the rows: residuals, leverage, and the sums behind robust standard errors."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from betaweight.caching import cached_property
from betaweight.core.arrays import Array, Sums
from betaweight.core.linear.blocks import Block, Layout, fold
from betaweight.core.linear.double_double import Wide
from betaweight.core.linear.rows import Rows
from betaweight.core.linear.solve import Solution
from betaweight.frozen import frozen

T = TypeVar("T")

LEVERAGE_ONE = 1 - 1e-10
_PRECISE_COLUMNS = 100  # on wider designs, rows in double-double would take too long


@frozen
class Projection:
    """A solution's arrays, padded to all the columns of the summary."""

    solution: Solution

    @cached_property
    def whitener(self) -> Array:
        padded = np.zeros((len(self.solution.shift), len(self.solution.columns)))
        padded[self.solution.columns] = self.solution.whitener
        return padded

    @cached_property
    def b(self) -> Array:
        padded = np.zeros(len(self.solution.shift))
        padded[self.solution.columns] = self.solution.shifted_b
        return padded

    @cached_property
    def inverse(self) -> Array:
        return self.whitener @ self.whitener.T

    @property
    def precise(self) -> Wide | None:
        return self.solution.precise if len(self.solution.shift) <= _PRECISE_COLUMNS else None

    def scan(self, rows: Rows, work: "Callable[[Fitted], T]", written_out: bool = False) -> T | None:
        """`work` on each block, merged. Pass `written_out` if it asks for `whitened`, to keep the blocks small."""
        # Leverage from sparse terms goes through inv(X'X), which squares the condition number.
        layout = Layout(rows, self.solution.shift, sparse=self.solution.precise is None)
        size = 2056 if self.precise or (written_out and layout.sparse) else None
        return fold(layout, lambda block: work(Fitted(self, block)), size)


class Fitted:
    """One block of cases under one solution. With frequencies, a statistic is that of one of the row's cases."""

    def __init__(self, projection: Projection, block: Block) -> None:
        self.projection, self.block, self.span = projection, block, block.span
        rows = block.layout.rows
        self.precision: Any = 1.0 if rows.precision is None else rows.precision[block.span]
        self.frequency: Any = 1.0 if rows.frequency is None else rows.frequency[block.span]

    @property
    def outcome(self) -> Array:
        """Less its shift."""
        return np.asarray(self.block.dense[-1])

    @cached_property
    def _precise(self) -> Array | None:
        """The whitened rows and, last, the residual, where they are small differences of large numbers."""
        if (weights := self.projection.precise) is None:
            return None
        rows = self.block.layout.unrounded(self.span)[[*self.projection.solution.columns, -1]]
        scale = np.ldexp(1.0, np.frexp(np.abs(rows.high).max(axis=1, keepdims=True))[1])
        precise: Array = ((weights * scale).T @ (rows * (1 / scale))).high
        return precise

    @cached_property
    def shifted_predicted(self) -> Array:
        return self.block.times(self.projection.b) if self._precise is None else self.outcome - self._precise[-1]

    @property
    def predicted(self) -> Array:
        predicted: Array = self.shifted_predicted + self.projection.solution.outcome_shift
        return predicted

    @cached_property
    def residual(self) -> Array:
        residual: Array = self.outcome - self.shifted_predicted if self._precise is None else self._precise[-1]
        return residual * 0.0 if self.projection.solution.perfect else residual

    @cached_property
    def whitened(self) -> Array:
        return self.block.times(self.projection.whitener) if self._precise is None else self._precise[:-1]

    def whitened_at(self, cases: Array) -> Array:
        """Of a few cases, without writing out a sparse block."""
        block = self.block
        if not block.columns:
            return self.whitened[:, cases]
        columns, values = ([each[cases] for each in entries] for entries in (block.columns, block.values))
        return Block(block.layout, block.span, block.dense[:, cases], columns, values).times(self.projection.whitener)

    @cached_property
    def reach(self) -> Array:
        """x' inv(X'WX) x: the leverage that a case would have with weight 1."""
        return self.paired(slice(None), slice(None))

    @cached_property
    def leverage(self) -> Array:
        leverage: Array = self.reach * self.precision
        leverage[leverage > LEVERAGE_ONE] = 1.0
        return leverage

    def paired(self, left: slice, right: slice) -> Array:
        if self.block.columns:
            return self.block.paired(self.projection.inverse, left, right)
        products: Array = np.einsum("ij,ij->j", self.whitened[:, left], self.whitened[:, right])
        return products


@frozen
class Meat(Sums):
    """The middle of the sandwich. A block gives its part in the shifted columns or in the whitened ones."""

    lone: list[Array]  # the whitened row of each case with leverage 1
    shifted: Array | None = None
    whitened: Array | None = None

    def total(self, projection: Projection) -> Array:
        parts = [] if self.shifted is None else [projection.whitener.T @ self.shifted @ projection.whitener]
        return np.asarray(sum(parts, 0.0 if self.whitened is None else self.whitened))


def meat_sums(fitted: Fitted, power: int) -> Meat:
    """With each squared residual divided by (1 - h) to this power. Spends the block."""
    score = fitted.residual * (fitted.precision * np.sqrt(fitted.frequency))
    lone = np.flatnonzero(fitted.leverage == 1)
    if power:
        room = 1 - fitted.leverage
        room[lone] = np.inf
        score /= room if power == 2 else np.sqrt(room)
    block = fitted.block
    if block.columns:
        blind = list(fitted.whitened_at(lone).T) if len(lone) else []
        scaled = block.scaled(score)
        return Meat(blind, shifted=scaled.cross(scaled))
    whitened = fitted.whitened
    blind = list(whitened[:, lone].T)
    whitened *= score
    return Meat(blind, whitened=whitened @ whitened.T)


def cluster_scores(fitted: Fitted, codes: Array, clusters: int) -> Array:
    """Each cluster's sum of whitened scores, one row for each coefficient."""
    score = fitted.residual * (fitted.precision * fitted.frequency)
    own = codes[fitted.span]
    return np.array([np.bincount(own, row * score, clusters) for row in fitted.whitened]).reshape(-1, clusters)
