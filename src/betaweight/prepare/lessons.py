"""What a definition must learn from all rows before it can be applied: a mean and SD, quantiles, or a range."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from betaweight import limits
from betaweight.core.arrays import Array
from betaweight.errors import InputError
from betaweight.prepare.steps import Chunk, Step, numbers


class Lesson(NamedTuple):
    key: str
    look: Callable[[Chunk], Array]  # at one chunk. It pickles
    conclude: Callable[[Sequence[Array]], tuple[float, ...]]


class Unlearned(Exception):
    """Stops the making of one variable until its lesson has been learned."""

    def __init__(self, lesson: Lesson) -> None:
        self.lesson = lesson


def valid_values(value: Step, chunk: Chunk) -> Array:
    values = value(chunk).to_numpy()
    found: Array = values[np.isfinite(values)]
    return found


def moments(value: Step, chunk: Chunk) -> Array:
    values = valid_values(value, chunk)
    return np.array([len(values), values.mean(), values.var() * len(values)]) if len(values) else np.zeros(3)


def mean_and_sd(key: str, parts: Sequence[Array]) -> tuple[float, ...]:
    counts, means, squares = np.array(parts).T
    mean = counts @ means / max(counts.sum(), 1)
    sd = np.sqrt((squares.sum() + counts @ (means - mean) ** 2) / max(counts.sum() - 1, 1))
    if not sd > 1e-15 * abs(mean):
        raise InputError(f"{key} is undefined, as the values do not vary.", "compute")
    return float(mean), float(sd)


def cut_points(key: str, groups: int, single: bool, parts: Sequence[Array]) -> tuple[float, ...]:
    """Those of values in 32 bits are given as they would be typed, for new cases that have 64."""
    if sum(map(len, parts)) > limits.HELD_VALUES:
        raise InputError(f"{key} can sort at most {limits.HELD_VALUES:,} values. Use cut().", "compute")
    values = np.concatenate(parts)
    cuts = np.quantile(values, np.arange(1, groups) / groups) if len(values) else np.zeros(groups - 1)
    if not np.bincount(np.searchsorted(cuts, values, side="right"), minlength=groups).all():
        raise InputError(
            f"{key} would leave a group empty, as too many values are equal. Ask for fewer, or use cut().", "compute"
        )
    return tuple(float(str(np.float32(each)) if single else each) for each in cuts)


def ends_seen(items: Sequence[str], chunk: Chunk) -> Array:
    columns = (numbers(chunk.columns[item]) for item in items)
    return np.array([end for each in columns for end in (each.min(), each.max())], dtype=float)


def widest(name: str, parts: Sequence[Array]) -> tuple[float, ...]:
    ends = np.concatenate(parts)
    if not len(ends := ends[np.isfinite(ends)]):
        raise InputError(f"No item of {name} has any answer. Check the items, and their missing codes.", "scale")
    return float(ends.min()), float(ends.max())
