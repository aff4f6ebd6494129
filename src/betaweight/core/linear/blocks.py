"""Walking over the rows of a design a few thousand at a time, on all cores."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from functools import reduce
from threading import Event
from typing import Any, TypeVar

import numpy as np

from betaweight.caching import cached_property
from betaweight.core.arrays import Array, merge
from betaweight.core.linear.double_double import Wide, slices
from betaweight.core.linear.rows import Product, Rows
from betaweight.core.threads import cores, cores_are_taken, one_blas_thread
from betaweight.frozen import frozen

T = TypeVar("T")

SPARSE_FROM = 16  # columns in a term
_BLOCK_VALUES = 350_000  # about what a core's cache holds
_THREADS_FROM = 1_500_000  # values in all
_THREADS_UP_TO = 500  # dense columns; on wider blocks BLAS uses the cores well by itself
_NARROW, _FEW_VALUES = 128, 30_000  # between these, BLAS would start threads that only wait for each other


def is_sparse(product: Product) -> bool:
    return bool(product.pieces) and product.width >= SPARSE_FROM and product.one_hot


class Layout:
    """Which columns are written out, less their shift, and which are kept as one entry for each row."""

    def __init__(self, rows: Rows, shift: Array, sparse: bool = True) -> None:
        self.rows = rows
        self.dense: list[tuple[Product, Any]] = []  # with the product's rows in a block
        self.sparse: list[tuple[Product, int]] = []  # with its first column in the design
        dense_at, at = [0], 1
        for product in rows.products:
            width = product.width
            if sparse and is_sparse(product) and not shift[at : at + width].any():
                self.sparse.append((product, at))
            else:
                first = len(dense_at)
                self.dense.append((product, slice(first, first + width) if product.pieces else first))
                dense_at.extend(range(at, at + width))
            at += width
        self.dense_at = np.array(dense_at)
        self.shift = shift[self.dense_at, None]

    @property
    def block_size(self) -> int:
        # The odd 8 keeps the rows of a block off the same cache lines.
        return 65_544 if self.sparse else max(2048, _BLOCK_VALUES // len(self.dense_at) // 16 * 16) + 8

    @cached_property
    def _exact(self) -> bool:
        return all(product.exact for product, _ in self.dense)

    def block(self, span: slice, buffer: Array) -> "Block":
        dense = buffer[: len(self.dense_at) * (span.stop - span.start)].reshape(len(self.dense_at), -1)
        dense[0] = 1.0
        for product, place in self.dense:
            np.subtract(product.columns(span), self.shift[place], out=dense[place])
        entries = [(at, *product.entries(span)) for product, at in self.sparse]
        return Block(self, span, dense, [at + column for at, column, _ in entries], [value for *_, value in entries])

    def unrounded(self, span: slice) -> Wide:
        """The dense part of a block, in double-double."""
        shape = (len(self.dense_at), span.stop - span.start)
        dense = Wide(np.empty(shape), 0.0 if self._exact else np.zeros(shape))
        dense.high[0] = 1.0
        for product, place in self.dense:
            if self._exact:
                dense.high[place] = product.columns(span)
            else:
                dense[place] = product.columns(span, wide=True)
        return dense - self.shift

    def sliced(self, span: slice, count: int) -> "list[Block]":
        """These rows, weighted and unrounded, as `count` blocks that add up to them and multiply exactly."""
        weight = self.rows.weight(span)

        def weighted(values: Wide) -> Wide:
            return values if weight is None else values * np.sqrt(weight)

        dense = weighted(self.unrounded(span))
        dense_parts = slices(dense, np.abs(dense.high).max(axis=1, keepdims=True), count)
        columns, value_parts = [], []
        for product, at in self.sparse:
            column, value = product.entries(span, wide=True)
            value = weighted(Wide.of(value))
            bound = np.zeros(product.width)
            np.maximum.at(bound, column, np.abs(value.high))
            columns.append(at + column)
            value_parts.append(slices(value, bound[column], count))
        return [Block(self, span, dense_parts[i], columns, [each[i] for each in value_parts]) for i in range(count)]


@frozen
class Block:
    """Consecutive rows Z of the shifted design. Arrays have one column for each case."""

    layout: Layout
    span: slice
    dense: Array
    columns: list[Array]  # of each sparse term's entries
    values: list[Array]

    @cached_property
    def _sparse(self) -> Any:
        from scipy.sparse import csr_array

        terms, size = len(self.columns), self.dense.shape[1]
        entries = np.stack(self.values, axis=1).ravel(), np.stack(self.columns, axis=1).ravel()
        return csr_array((*entries, np.arange(size + 1) * terms), shape=(size, self.layout.rows.width))

    def scaled(self, factor: Array, in_place: bool = False) -> "Block":
        dense = np.multiply(self.dense, factor, out=self.dense if in_place else None)
        return replace(self, dense=dense, values=[value * factor for value in self.values])

    def dot(self, extra: Array) -> Array:
        """Z'E, for further columns E."""
        if not self.columns:
            return self.dense @ extra.T
        product: Array = self._sparse.T @ extra.T
        product[self.layout.dense_at] = self.dense @ extra.T
        return product

    def cross(self, other: "Block") -> Array:
        """Z'Z, or Z' times another slice of the same rows."""
        if not self.columns:
            return self.dense @ other.dense.T
        product: Array = (self._sparse.T @ other._sparse).toarray()
        right = self.dot(other.dense)
        product[self.layout.dense_at] = (right if other is self else other.dot(self.dense)).T
        product[:, self.layout.dense_at] = right
        return product

    def times(self, matrix: Array) -> Array:
        """Z M, for a matrix or a vector."""
        if not self.columns:
            return matrix.T @ self.dense
        product: Array = matrix[self.layout.dense_at].T @ self.dense + (self._sparse @ matrix).T
        return product

    def paired(self, matrix: Array, left: slice, right: slice) -> Array:
        """z' M z* for each z among the `left` cases and z* among the `right`, without writing out sparse terms."""
        at = self.layout.dense_at
        mixed = np.ascontiguousarray(matrix[:, at])
        total: Array = np.einsum("ij,ij->j", mixed[at] @ self.dense[:, left], self.dense[:, right])
        for column, value in zip(self.columns, self.values, strict=True):
            for one, two in ((left, right), (right, left)):
                total += value[one] * np.einsum("ji,ij->j", mixed[column[one]], self.dense[:, two])
            for other_column, other_value in zip(self.columns, self.values, strict=True):
                total += value[left] * other_value[right] * matrix[column[left], other_column[right]]
        return total


def fold(layout: Layout, work: Callable[[Block], T], size: int | None = None) -> T | None:
    """`work` on each block, merged in row order. A block's memory is reused, so `work` must not keep it."""
    size = min(size or layout.block_size, layout.rows.count)

    def worker() -> Callable[[slice], T]:
        buffer = np.empty(len(layout.dense_at) * size)
        return lambda span: work(layout.block(span, buffer))

    return fold_spans(layout, worker, size)


def fold_spans(layout: Layout, worker: Callable[[], Callable[[slice], T]], size: int) -> T | None:
    count, width = layout.rows.count, len(layout.dense_at)
    spans = [slice(start, min(start + size, count)) for start in range(0, count, max(size, 1))]
    worth_it = count * width >= _THREADS_FROM and width <= _THREADS_UP_TO
    threads = min(cores(), len(spans)) if worth_it and not cores_are_taken() else 1
    if threads <= 1:
        with one_blas_thread() if width <= _NARROW and count * width > _FEW_VALUES else nullcontext():
            alone: T | None = reduce(merge, map(worker(), spans), None)
        return alone
    shares = [spans[len(spans) * i // threads : len(spans) * (i + 1) // threads] for i in range(threads)]
    stop, errors = Event(), np.geterr()

    def run(share: list[slice]) -> Any:
        work = worker()
        with np.errstate(**errors):
            return reduce(merge, (work(span) for span in share if not stop.is_set()), None)

    from concurrent.futures import ThreadPoolExecutor

    with one_blas_thread(), ThreadPoolExecutor(threads - 1) as pool:
        try:
            others = [pool.submit(run, share) for share in shares[1:]]
            merged: T = reduce(merge, (other.result() for other in others), run(shares[0]))
        finally:
            stop.set()
    return merged
