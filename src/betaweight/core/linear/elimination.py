"""Making columns orthogonal from their cross-products, in double-double, and finding those that are aliased."""

import numpy as np

from betaweight.core.arrays import Array
from betaweight.core.linear.double_double import Wide
from betaweight.frozen import frozen

_PANEL = 24  # columns eliminated one at a time; larger groups go through matrix products


@frozen
class Eliminated:
    """Column j describes what is left of the j-th column once the kept columns before it are taken out.

    For a kept column, that remainder has length 1.
    """

    kept: list[int]
    cross: Array  # of the remainder with each original column
    shifted: Array  # the remainder as a sum of shifted columns
    raw: Array  # and of raw ones; only the constant's row differs
    shifted_low: Array | None = None  # the further digits of `shifted`


def eliminate(gram: Wide, shift: Array, rounding: Array, count: int) -> Eliminated:
    """Take the first `count` columns out of all later ones. `rounding` is each column's rounding, as a length."""
    size = len(shift)
    scale = np.ldexp(1.0, -np.frexp(np.sqrt(np.abs(gram.high.diagonal())))[1])  # powers of two, so scaling is exact
    table = Wide.of(np.zeros((2 * size + 1, size)))
    table[:size] = gram * scale * scale[:, None]
    table[size:-1] = np.eye(size)
    table[-1] = np.diag(scale)[0] - shift * scale
    kept: list[int] = []

    def raw(columns: int | slice) -> Array:
        weights: Array = (table.high[size:-1, columns].T * scale).T
        weights[0] = table.high[-1, columns]
        return weights

    def take_out(done: list[int], later: slice) -> None:
        if done and later.start < later.stop:
            left, right = table[:, done], table[later, done].T
            table[:, later] -= left * right if len(done) == 1 else left @ right

    def run(first: int, last: int) -> None:
        if last - first > _PANEL and first < count:
            middle = min((first + last) // 2, count)
            run(first, middle)
            take_out([column for column in kept if column >= first], slice(middle, last))
            run(middle, last)
            return
        for column in range(first, min(last, count)):
            if table.high[column, column] > (np.abs(raw(column)) @ rounding) ** 2:
                table[:, column] *= table[column, column].inverse_root()
                kept.append(column)
                take_out([column], slice(column + 1, last))

    run(0, size)
    unscale = 1 / scale
    unscale[kept] = 1.0
    high, low = (part[size:-1] * scale[:, None] * unscale for part in (table.high, table.low))
    return Eliminated(kept, table.high[:size] / scale[:, None] * unscale, high, raw(slice(None)) * unscale, low)
