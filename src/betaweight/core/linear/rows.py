"""The rows of a design, held as the variables that they are made of. The n x p matrix is never built."""

from collections.abc import Sequence
from math import prod
from typing import Any, NamedTuple

import numpy as np

from betaweight.caching import cached_property
from betaweight.core.arrays import Array
from betaweight.core.linear.double_double import Wide
from betaweight.core.splines import Spline
from betaweight.frozen import frozen

REFERENCE = -1
MISSING = -2


class Number(NamedTuple):
    values: Array
    centre: float = 0.0


class Dummies(NamedTuple):
    """A factor. Row i has its 1 in column `slots[codes[i]]`, unless that is REFERENCE or MISSING."""

    codes: Array
    slots: Array
    width: int
    offset: float = 0.0  # taken from every dummy, to centre it
    filler: Array | None = None  # the dummies of a MISSING row

    @property
    def one_hot(self) -> bool:
        return not self.offset and self.filler is None

    def columns(self, span: slice) -> Array:
        slot = self.slots[self.codes[span]]
        dummies: Array = (slot == np.arange(self.width)[:, None]).astype(float)
        if self.filler is not None:
            dummies[:, slot == MISSING] = self.filler[:, None]
        return dummies - self.offset if self.offset else dummies


class Curve(NamedTuple):
    """A number as the dense columns of a spline, which are worked out a block at a time."""

    values: Array
    spline: Spline
    offsets: Array  # taken from each column

    @property
    def width(self) -> int:
        return len(self.offsets)

    @property
    def one_hot(self) -> bool:
        return False

    def columns(self, span: slice) -> Array:
        columns: Array = self.spline.heights(self.values[span]) - self.offsets[:, None]
        return columns


class Product(NamedTuple):
    """The columns of one term: its numbers (repeated for a power) times each combination of its pieces' columns."""

    numbers: tuple[Number, ...]
    pieces: tuple[Dummies | Curve, ...] = ()

    @property
    def width(self) -> int:
        return prod(each.width for each in self.pieces) if self.pieces else 1

    @property
    def one_hot(self) -> bool:
        """Whether a row has at most one value that is not zero."""
        return all(each.one_hot for each in self.pieces)

    @property
    def exact(self) -> bool:
        """Whether its columns come out in doubles without rounding."""
        return self.one_hot and len(self.numbers) <= 1 and not any(each.centre for each in self.numbers)

    def columns(self, span: slice, wide: bool = False) -> Any:
        """One row of the result for each column. The first piece's columns vary fastest, as in R."""
        result = self._scalar(span, wide)
        pattern = None
        for piece in self.pieces:
            own = piece.columns(span)
            pattern = own if pattern is None else (own[:, None] * pattern).reshape(-1, own.shape[1])
        if pattern is None:
            return result
        return pattern if result is None else result * pattern

    def entries(self, span: slice, wide: bool = False) -> tuple[Array, Any]:
        """For a one-hot term: the column and the value of each row's one entry."""
        slots = [factor.slots[factor.codes[span]] for factor in self.pieces if isinstance(factor, Dummies)]
        present = np.all([slot >= 0 for slot in slots], axis=0)
        column = np.ravel_multi_index(slots, [factor.width for factor in self.pieces], mode="clip", order="F")
        scalar = self._scalar(span, wide)
        return column, present * 1.0 if scalar is None else scalar * (present * 1.0)

    def _scalar(self, span: slice, wide: bool) -> Any:
        result = None
        for values, centre in self.numbers:
            part: Any = Wide(values[span], 0.0) if wide else values[span]
            part = part - centre if centre else part
            result = part if result is None else result * part
        return result


@frozen
class Rows:
    """Column 0 is the constant. The products' columns follow, and the last of them is the outcome."""

    count: int
    products: Sequence[Product]
    precision: Array | None = None  # the weight of weighted least squares
    frequency: Array | None = None

    @cached_property
    def width(self) -> int:
        return 1 + sum(product.width for product in self.products)

    @property
    def n(self) -> float:
        return self.count if self.frequency is None else float(self.frequency.sum())

    def weight(self, span: slice) -> Array | None:
        weights = [each[span] for each in (self.precision, self.frequency) if each is not None]
        return None if not weights else weights[0] if len(weights) == 1 else weights[0] * weights[1]

    def matrix(self, span: slice = slice(None)) -> Array:
        """These rows written out, one row of the result for each column."""
        parts = [np.ones(len(range(self.count)[span])), *[each.columns(span).ravel() for each in self.products]]
        return np.concatenate(parts).reshape(self.width, -1)
