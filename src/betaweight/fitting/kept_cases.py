"""The few cases that the pass over the residuals keeps, so that the findings need no pass of their own.

Each selection is the same however the rows are cut into chunks, and none grows with the data.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from betaweight.core.arrays import Array
from betaweight.core.linear.fitted import Fitted
from betaweight.design.cases import Cases
from betaweight.frozen import frozen

SAMPLED_ROWS = 5_000
SAMPLED_IDS = 20_000  # rows
_SUSPECTS = 30
_LEAST_MOVE = 0.2  # standard errors


@frozen
class Suspects:
    """The cases that move the estimates most. Each array has a row for each."""

    columns: dict[str, Array]

    def __add__(self, other: "Suspects") -> "Suspects":
        both = {name: np.concatenate([own, other.columns[name]]) for name, own in self.columns.items()}
        kept = _largest(both["cook"], np.arange(len(both["cook"])))
        return Suspects({name: each[kept] for name, each in both.items()})

    def placed(self, cases: Cases) -> "Suspects":
        """With their rows and labels, in place of their places in the chunk."""
        index = self.columns["row"]
        ids: list[Any] = [None] * len(index) if cases.ids is None else cases.ids.gather(index).to_list()
        return Suspects(self.columns | {"row": cases.row_numbers(index), "id": np.array(ids, dtype=object)})


def suspects_in(fitted: Fitted, cook: Array) -> Suspects | None:
    """p times Cook's D is the square of the most standard errors by which a case moves any estimate."""
    count = len(fitted.projection.solution.columns)
    index = _largest(cook, np.flatnonzero(cook * count > _LEAST_MOVE**2))
    if not len(index):
        return None
    precision, frequency = (
        each[index] if np.ndim(each) else np.ones(len(index)) for each in (fitted.precision, fitted.frequency)
    )
    root = np.sqrt(precision)
    weighted = {"whitened": (fitted.whitened_at(index) * root).T, "residual": fitted.residual[index] * root}
    own = {"row": index + fitted.span.start, "cook": cook[index], "precision": precision, "frequency": frequency}
    return Suspects(own | weighted)


def _largest(sizes: Array, among: Array) -> Array:
    if len(among) <= _SUSPECTS:
        return among
    return np.sort(among[np.argpartition(sizes[among], -_SUSPECTS)[-_SUSPECTS:]])


def thinned(cases: Cases, stride: int) -> list[Cases]:
    """One row from each run of `stride`, at a scrambled place, so that no cycle in the file can line up with it."""
    if stride == 1 or not cases.count:
        return [cases] if cases.count else []
    first, last = cases.row_numbers(np.array([0, cases.count - 1])).tolist()
    runs = np.arange(first // stride, last // stride + 1)
    wanted = runs * stride + (runs * runs * 0.6180339887498949 % 1 * stride).astype(np.int64)
    wanted = wanted[(wanted >= first) & (wanted <= last)]
    if isinstance(cases.rows, int):
        index = wanted - first
    else:
        index = np.searchsorted(cases.rows, wanted)
        index = index[cases.rows[index] == wanted]
    return [replace(cases, ids=None).take(index)] if len(index) else []


def sampled_ids(ids: pl.Series | None, stride: int) -> list[Array]:
    """Hashes of one label in `stride`, with every row that has it."""
    if ids is None:
        return []
    known = ids.drop_nulls()
    hashes = (known if known.dtype.is_numeric() else known.cast(pl.String)).hash().to_numpy()
    return [hashes if stride == 1 else hashes[hashes < np.uint64(2**64 // stride)]]
