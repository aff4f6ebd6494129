"""How well the numbers of a row agree with a statistic of some cases."""

import math
import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from betaweight.data.layout.header import Row
from betaweight.frozen import frozen

Floats = NDArray[np.float64]
_DECIMAL_COMMA = re.compile(r"\d,(?:\d\d?|\d{4,})(?![\d,.])|\b0,\d")
_SIGNS = {".": r"[^\w/:.+-]", ",": r"[^\w/:,+-]"}  # units and thousands separators


class Agreement(NamedTuple):
    most: bool  # of the row's numbers agree
    every: bool
    beyond: bool  # one of them lies far outside the cases, as a sum does
    digits: float  # to which they agree in all, not counting those that any case would share


@frozen
class Cases:
    """Each column of numbers in some rows."""

    n: Floats
    total: Floats
    squares: Floats
    low: Floats
    high: Floats

    @staticmethod
    def of(values: Floats) -> "Cases":
        valid = abs(values) < 1e100
        kept = np.where(valid, values, 0)
        ends = kept.min(0, initial=np.inf, where=valid), kept.max(0, initial=-np.inf, where=valid)
        return Cases(valid.sum(0), kept.sum(0), (kept * kept).sum(0), *ends)

    @staticmethod
    def none(columns: int) -> "Cases":
        return Cases.of(np.empty((0, columns)))

    def __add__(self, other: "Cases") -> "Cases":
        ends = np.minimum(self.low, other.low), np.maximum(self.high, other.high)
        return Cases(self.n + other.n, self.total + other.total, self.squares + other.squares, *ends)

    def outside(self, values: Floats) -> NDArray[np.bool_]:
        """Which values lie far outside these cases, as a sum does."""
        margin = np.where(self.n > 2, (self.high - self.low) / 2, np.nan)
        far: NDArray[np.bool_] = (values != 0) & ((values < self.low - margin) | (values > self.high + margin))
        return far

    def agreement(self, statistic: str, row: "Cases", cells: Row) -> Agreement:
        found = {at: self._digits(statistic, row, at, cell) for at, cell in enumerate(cells) if re.search(r"\d", cell)}
        agreed = {at: digits for at, digits in found.items() if digits is not None}
        most = bool(agreed) and 2 * len(agreed) >= len(found)
        beyond = most and any(self.outside(row.total)[at] for at, digits in agreed.items() if digits)
        return Agreement(most, most and len(agreed) == len(found), beyond, sum(agreed.values()))

    def _digits(self, statistic: str, row: "Cases", at: int, cell: str) -> float | None:
        n, total, low, high, value = (float(each[at]) for each in (self.n, self.total, self.low, self.high, row.total))
        if n < 2 or not row.n[at]:
            return None
        mean = total / n
        sd = math.sqrt(max(self.squares[at] - total * mean, 0) / (n - 1))
        if statistic in ("middle", "other"):  # a median is never more than an SD from the mean
            return 0 if statistic == "other" or abs(value - mean) <= sd else None
        targets = {
            "total": (total, mean, n), "mean": (mean,), "count": (n,), "min": (low,), "max": (high,),
            "sd": (sd, sd * math.sqrt(1 - 1 / n)), "variance": (sd**2, sd**2 * (1 - 1 / n)),
            "se": (sd / math.sqrt(n),), "range": (high - low,), "sum": (total,),
        }[statistic]  # fmt: skip
        target = min(targets, key=lambda each: abs(each - value))
        spread = sd if high - low < 20 * sd else min(sd, abs(mean))  # beside a wild value, any case is near the mean
        error, scale = abs(value - target), max(spread, min(abs(target - mean), abs(target)))
        decimals = re.search(r"[.,](\d+)\D*$", cell) if not value.is_integer() or abs(value) < 1000 else None
        unit = 10.0 ** -len(decimals[1]) if decimals else 1.0
        # A sheet adds up the numbers that it holds, and exports those that it shows.
        if error > max(0.51 * unit, scale / 100):
            return None
        if not scale or math.isclose(value, (low + high) / 2, abs_tol=1e-12):  # as the centre point of a design is
            return 0
        if statistic == "min" and not value:  # as many cases of a count have
            return 0
        step = unit if decimals else math.gcd(int(value), 10**6) if value else 1  # 3000 has one digit
        return max(math.log10(scale / max(step, 2 * error)), 1e-9)


def decimal_mark(cells: Iterable[str]) -> str:
    text = " ".join(cells)
    return "," if "," in text and _DECIMAL_COMMA.search(text) else "."


def numbers_of(cells: pl.Series, mark: str) -> Floats:
    found = (cells if mark == "." else cells.clear(len(cells))).cast(pl.Float64, strict=False)
    if not len(rows := (found.is_null() & (cells != "")).arg_true()):
        return found.to_numpy()
    bare = cells.gather(rows).str.replace("−", "-").str.replace_all(_SIGNS[mark], "").str.replace(",", ".")
    return found.scatter(rows, bare.cast(pl.Float64, strict=False)).to_numpy()


def stands_out(rows: Floats, cases: Floats) -> bool:
    """Whether one of these rows could hold the sums of data of which these cases are a few."""
    some = Cases.of(cases)
    return bool((abs(rows) > np.maximum(2 * np.maximum(some.high, -some.low), abs(some.total) / 4)).any())


def may_be_sums(rows: Floats) -> NDArray[np.bool_]:
    """Which rows reach the two above them together, or the two below, in every column that is never negative."""
    rows = rows[:, ~(rows < 0).any(axis=0)]
    padded = np.pad(np.nan_to_num(rows), ((2, 2), (0, 0)))
    pairs = 0.9 * (padded[1:] + padded[:-1])  # less what rounding may have taken
    return np.asarray(~(rows < pairs[:-3]).any(axis=1) | ~(rows < pairs[3:]).any(axis=1))


def is_central(rows: Floats, first: Floats, last: Floats) -> bool:
    """Whether one of these rows could hold the means of data that start and end with these cases."""
    near = Cases.of(last)
    some = Cases.of(first) + near
    with np.errstate(all="ignore"):
        centres = some.total / some.n, near.total / near.n  # sorted data have their mean between these
        slack = 4 * np.sqrt((some.squares / some.n - centres[0] ** 2) / some.n)
        off = (rows < np.fmin(*centres) - slack) | (rows > np.fmax(*centres) + slack)
    return not off.any(axis=1).all()
