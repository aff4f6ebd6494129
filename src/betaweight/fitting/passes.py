"""Passes over the analysed cases, whether they are in memory, in a large file or on a cluster."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial, reduce
from typing import Any, TypeVar

import polars as pl

from betaweight.caching import cached_property
from betaweight.core.arrays import Sums, merge
from betaweight.core.threads import one_blas_thread
from betaweight.design.cases import Cases, Recipe, RowNumbers, Tally
from betaweight.errors import InputError
from betaweight.fitting.sample import Sample, account
from betaweight.fitting.study import Study
from betaweight.frozen import frozen

T = TypeVar("T")
U = TypeVar("U")


class Passes:
    """`held` is the rows to use, with their source row numbers, where they are already in memory.

    Each precision weight is multiplied by `weight_scale`.
    """

    def __init__(
        self, study: Study, recipe: Recipe, held: tuple[pl.DataFrame, RowNumbers] | None = None, weight_scale: float = 1
    ) -> None:
        self.study, self.recipe, self.weight_scale = study, recipe, weight_scale
        frame = study.dataset.frame
        self.held = held or (None if frame is None else (frame, 0))

    @property
    def streaming(self) -> bool:
        return self.held is None

    def changed(self, **changes: Any) -> "Passes":
        return Passes(self.study, replace(self.recipe, **changes), self.held, self.weight_scale)

    def rescaled(self, factor: float) -> "Passes":
        return Passes(self.study, self.recipe, self.held, self.weight_scale * factor)

    @cached_property
    def _cases(self) -> Cases:
        assert self.held is not None
        return _cases(self.recipe, self.weight_scale, *self.held)

    def map(self, step: Callable[[Cases], T]) -> Iterator[T]:
        """`step` of each chunk of cases, in row order. It must pickle: use a `partial` of a plain function."""
        self.study.source.check_unchanged()
        if self.streaming:
            return self._streamed(step)
        return iter([step(self._cases)])

    def _streamed(self, step: Callable[[Cases], T]) -> Iterator[T]:
        with one_blas_thread():  # the chunks are already spread over the cores
            yield from self.study.dataset.map(partial(_on_chunk, self.recipe, self.weight_scale, step))

    def total(self, step: Callable[[Cases], T]) -> T:
        total: T = reduce(merge, self.map(step))
        return total

    def sample(self) -> Sample | None:
        """The account of the rows alone, for a group that cannot be fitted. None if a bad value stops even that."""
        try:
            sums = self.total(_counts)
        except InputError:
            return None
        return account(sums.tally, sums.n)


@frozen
class _Counts(Sums):
    tally: Tally
    n: float


def _counts(cases: Cases) -> _Counts:
    return _Counts(cases.tally, cases.count if cases.frequency is None else cases.frequency.sum())


@frozen
class _Both(Sums):
    first: Any
    second: Any


def both(passes: Passes, first: Callable[[Cases], T], second: Callable[[Cases], U]) -> tuple[T, U]:
    """The totals of two steps, from one pass."""
    sums = passes.total(partial(_both, first, second))
    return sums.first, sums.second


def _both(first: Callable[[Cases], Any], second: Callable[[Cases], Any], cases: Cases) -> _Both:
    return _Both(first(cases), second(cases))


def _cases(recipe: Recipe, weight_scale: float, frame: pl.DataFrame, rows: RowNumbers) -> Cases:
    cases = recipe(frame, rows)
    return (
        cases
        if weight_scale == 1 or cases.precision is None
        else replace(cases, precision=cases.precision * weight_scale)
    )


def _on_chunk(
    recipe: Recipe, weight_scale: float, step: Callable[[Cases], T], frame: pl.DataFrame, rows_before: int
) -> T:
    return step(_cases(recipe, weight_scale, frame, rows_before))
