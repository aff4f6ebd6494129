"""Moments under pairwise deletion, where each pair of columns uses the cases that have both."""

import numpy as np

from betaweight.core.arrays import Array, Sums, ratio
from betaweight.core.linear.blocks import Block, Layout, fold
from betaweight.core.linear.rows import Rows
from betaweight.frozen import frozen


@frozen
class Pairs:
    """Entry [i, j] of a matrix is for the cases that have both columns. The constant is left out."""

    rows: Array
    n: Array
    means: Array
    sds: Array
    correlations: Array  # NaN where a column is constant within the pair
    mean_weight: float


@frozen
class PairSums(Sums):
    """Over the cases that have both columns. `totals` and `squares` are of the first of the two."""

    rows: Array
    n: Array
    weight: Array
    totals: Array
    squares: Array
    products: Array


def pair_sums(rows: Rows, shift: Array) -> PairSums | None:
    """Missing values are NaN."""

    def work(block: Block) -> PairSums:
        present = (~np.isnan(block.dense)).astype(float)
        values = np.nan_to_num(block.dense, copy=False)
        weight = rows.weight(block.span)
        counts = present @ present.T
        weighted = present if weight is None else present * weight
        return PairSums(
            rows=counts,
            n=counts if rows.frequency is None else (present * rows.frequency[block.span]) @ present.T,
            weight=counts if weight is None else weighted @ present.T,
            totals=values @ weighted.T,
            squares=(values * values) @ weighted.T,
            products=(values if weight is None else values * weight) @ values.T,
        )

    with np.errstate(all="ignore"):  # the caller looks for overflow in the sums
        return fold(Layout(rows, shift, sparse=False), work)


def pairs(sums: PairSums, shift: Array) -> Pairs:
    rows, n, weight, totals, squares, products = (each[1:, 1:] for each in vars(sums).values())
    means = ratio(totals, weight)
    spread = squares - totals * means
    spread = np.where(spread > 1e-13 * squares, spread, 0.0)
    correlations = ratio(products - totals * means.T, np.sqrt(spread) * np.sqrt(spread.T))
    variances = ratio(spread.diagonal() * n.diagonal(), weight.diagonal() * (n.diagonal() - 1))
    mean_weight = float(sums.weight[0, 0] / sums.n[0, 0])
    return Pairs(rows, n, shift[1:] + means.diagonal(), np.sqrt(variances), np.clip(correlations, -1, 1), mean_weight)
