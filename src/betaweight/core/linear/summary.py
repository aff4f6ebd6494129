"""The one-pass summary of the cases, from which every model is solved."""

from collections.abc import Callable
from dataclasses import field
from itertools import combinations

import numpy as np

from betaweight.caching import cached_property
from betaweight.core.arrays import Array, ratio, triangle
from betaweight.core.linear.blocks import Block, Layout, fold, fold_spans, is_sparse
from betaweight.core.linear.double_double import EXACT_TERMS, Wide
from betaweight.core.linear.rows import Rows
from betaweight.frozen import frozen

_FEW_VALUES = 30_000


@frozen
class Precise:
    """Cross-products in double-double that were summed in doubles, in a basis where that loses nothing.

    Their error in the direction w is about |noise @ w|² times a double's rounding.
    """

    gram: Wide
    noise: Array

    @staticmethod
    def of(gram: Array) -> "Precise":
        return Precise(Wide.of(gram), np.diag(np.sqrt(np.abs(gram.diagonal()))))

    def __add__(self, other: "Precise") -> "Precise":
        return Precise(self.gram + other.gram, triangle(np.r_[self.noise, other.noise].T))

    def moved(self, gap: Wide) -> "Precise":
        """With `gap` added to the columns."""
        half = gap[:, None] * (self.gram[0] + gap * self.gram[0, 0] * 0.5)
        return Precise(self.gram + half + half.T, self.noise + self.noise[:, :1] * gap.high)


@frozen
class Summary:
    """Weighted cross-products of the constant (first), the design columns and the outcome (last), each less a shift.

    The shift is a rough mean, which keeps the digits that raw cross-products lose. Summaries of chunks add up.
    """

    n: float
    shift: Array
    gram: Array
    precise: Precise | None = field(default=None, init=False)  # so that a copy with another gram goes without it

    @staticmethod
    def from_precise(n: float, shift: Array, precise: Precise) -> "Summary":
        summary = Summary(n, shift, (precise.gram.high + precise.gram.high.T) / 2)
        object.__setattr__(summary, "precise", precise)
        return summary

    @staticmethod
    def from_moments(n: float, means: Array, covariance: Array, weight: float | None = None) -> "Summary":
        """The summary that `n` cases with these moments would have. `means` and `covariance` omit the constant."""
        weight = weight or n
        gram = np.zeros((len(means) + 1,) * 2)
        gram[0, 0], gram[1:, 1:] = weight, covariance * (weight * (n - 1) / n)
        return Summary(n, np.r_[0.0, means], gram)

    def __add__(self, other: "Summary") -> "Summary":
        if self.precise or other.precise:
            return Summary.from_precise(self.n + other.n, self.shift, self._at(self.shift) + other._at(self.shift))
        return Summary(self.n + other.n, self.shift, self.gram + other.shifted_by(self.shift).gram)

    def _at(self, shift: Array) -> Precise:
        return (self.precise or Precise.of(self.gram)).moved(Wide.of(self.shift) - shift)

    def scaled(self, factor: float) -> "Summary":
        """With every weight multiplied."""
        if not self.precise:
            return Summary(self.n, self.shift, self.gram * factor)
        precise = Precise(self.precise.gram * factor, self.precise.noise * factor**0.5)
        return Summary.from_precise(self.n, self.shift, precise)

    def shifted_by(self, shift: Array) -> "Summary":
        if self.precise:
            return Summary.from_precise(self.n, shift, self._at(shift))
        gap = self.shift - shift
        half = np.outer(gap, self.gram[0] + 0.5 * self.weight * gap)
        return Summary(self.n, shift, self.gram + (half + half.T))

    @property
    def weight(self) -> float:
        return float(self.gram[0, 0])

    @cached_property
    def means(self) -> Array:
        result: Array = self.shift + self.gram[0] / self.weight
        return result

    @cached_property
    def centred(self) -> Array:
        result: Array = self.gram - self.gram[:, :1] * (self.gram[0] / self.weight)
        return result

    def squares(self, about_mean: bool) -> Array:
        """Each column's sum of squares, about its mean or about zero."""
        return np.asarray(self.centred.diagonal() + (0 if about_mean else self.weight * self.means**2))

    @property
    def covariance(self) -> Array:
        """Weights count as relative, so that multiplying them all by a constant changes nothing."""
        covariance: Array = self.centred * ratio(self.n / self.weight, self.n - 1)
        return covariance


def correlations(cross: Array) -> Array:
    scale = np.sqrt(np.maximum(cross.diagonal(), 0))
    scaled: Array = np.clip(ratio(cross, np.outer(scale, scale)), -1, 1)
    return scaled


def summarize(rows: Rows, change: Callable[[Array], None] | None = None) -> Summary | None:
    """None if there are no rows. Values that are not finite spread to the result, where the caller looks for them.

    `change` alters the dense columns of each block before they are summed.
    """

    def work(block: Block) -> Array:
        if change:
            change(block.dense)
        weight = rows.weight(block.span)
        block = block if weight is None else block.scaled(np.sqrt(weight), in_place=True)
        return block.cross(block)

    if not rows.count:
        return None
    stride = 1 if rows.count * rows.width < _FEW_VALUES else max(1, rows.count // 127)
    with np.errstate(all="ignore"):
        sample = rows.matrix(slice(None, None, stride))
        shift = rough_means(rows, sample)
        if (
            stride == 1 and rows.precision is None and rows.frequency is None and not change
        ):  # the sample is all there is
            sample -= shift[:, None]
            return Summary(rows.n, shift, sample @ sample.T)
        gram = fold(Layout(rows, shift), work)
    assert gram is not None
    return Summary(rows.n, shift, gram)


def rough_means(rows: Rows, sample: Array) -> Array:
    shift: Array = sample[:, 0] + (sample - sample[:, :1]).sum(axis=1) / sample.shape[1]  # exact if it is constant
    shift[0], at = 0.0, 1
    for product in rows.products:
        if is_sparse(product):
            shift[at : at + product.width] = 0.0
        at += product.width
    return shift


def precise_gram(rows: Rows, shift: Array, slices: int) -> Wide | None:
    """The cross-products again, with 6 more digits for each slice past the first."""
    layout = Layout(rows, shift)

    def work(span: slice) -> Wide:
        parts = layout.sliced(span, slices)
        total = Wide.of(np.zeros((rows.width,) * 2))
        for first, second in combinations(parts, 2):
            total += first.cross(second)
        total += total.T
        for part in parts:
            total += part.cross(part)
        return total

    # Small blocks, as each makes a dozen temporary arrays of its size.
    return fold_spans(layout, lambda: work, min(EXACT_TERMS, max(1032, layout.block_size // 8)))
