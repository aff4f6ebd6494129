"""Names for array types, and the one rule by which partial results combine."""

import math
from dataclasses import fields
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from betaweight.frozen import frozen

Array: TypeAlias = NDArray[Any]


def merge(first: Any, second: Any) -> Any:
    """Combine the results of two runs of rows: dicts key by key, and all else with `+`, so lists keep row order."""
    if first is None or second is None:
        return second if first is None else first
    if isinstance(first, dict):
        return {key: merge(first.get(key), second.get(key)) for key in first | second}
    return first + second


@frozen
class Sums:
    """What a pass returns for a run of rows. Two of a kind add up field by field, under `merge`."""

    def __add__(self, other: Self) -> Self:
        return type(self)(*(merge(getattr(self, each.name), getattr(other, each.name)) for each in fields(self)))


def ratio(top: Any, bottom: Any) -> Any:
    """`top / bottom`, and NaN where `bottom` is not above zero."""
    if isinstance(bottom, np.ndarray):
        return top / np.where(bottom > 0, bottom, np.nan)
    return top / (bottom if bottom > 0 else np.nan)


def defined(value: Any) -> Any:
    """A float, or None where it is NaN or infinite."""
    return float(value) if value is not None and math.isfinite(value) else None


def triangle(rows: Array) -> Array:
    """Upper triangular R with R'R = rows @ rows.T. Its diagonal is what is left of each row after those before."""
    upper: Any = np.linalg.qr(rows.T, mode="r")
    return np.asarray(upper)


def row_norms(matrix: Array) -> Array:
    norms: Array = np.sqrt(np.vecdot(matrix, matrix))
    return norms
