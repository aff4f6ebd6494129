"""How each kind of predictor becomes columns. An encoding keeps what it learned from the study, and replays it."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from betaweight.caching import cached_property
from betaweight.core.arrays import Array
from betaweight.core.linear.rows import MISSING, REFERENCE, Curve, Dummies, Number, Product
from betaweight.core.splines import Spline
from betaweight.design.cases import Cases
from betaweight.design.factors import Factor
from betaweight.frozen import frozen


class Part(NamedTuple):
    """One predictor's share in one column."""

    predictor: str
    power: int = 1
    level: str | None = None
    knot: int | None = None  # of a spline, counted from 1

    @property
    def name(self) -> str:
        if self.knot:
            return f"spline({self.predictor})[{self.knot}]"
        if self.level is not None:
            return f"{self.predictor}[{self.level}]"
        return self.predictor if self.power == 1 else f"{self.predictor}^{self.power}"


class Use(NamedTuple):
    """A predictor as one term has it."""

    predictor: str
    power: int = 1
    levels: tuple[int, ...] = ()  # of a factor, those that get a column


class Encoding(ABC):
    """It may give any number of columns. Those of a term are the products of its predictors' columns."""

    @abstractmethod
    def width(self, use: Use) -> int: ...

    @abstractmethod
    def parts(self, use: Use) -> list[Part]:
        """One for each column."""

    @abstractmethod
    def rows(self, use: Use, cases: Cases) -> Product:
        """The columns for these cases, in the form that the summary takes."""

    @abstractmethod
    def at(self, use: Use, value: float | Array, slope: bool) -> Array:
        """The columns at one value, or their derivatives there."""


@frozen
class NumberEncoding(Encoding):
    centre: float | None = None
    fill: float | None = None  # the mean that stands in for a missing value

    def width(self, use: Use) -> int:
        return 1

    def parts(self, use: Use) -> list[Part]:
        return [Part(use.predictor, use.power)]

    def rows(self, use: Use, cases: Cases) -> Product:
        return Product((Number(self._values(use, cases), self.centre or 0.0),) * use.power)

    def _values(self, use: Use, cases: Cases) -> Array:
        values = cases.numbers[use.predictor]
        return np.where(np.isnan(values), self.fill, values) if cases.gaps and self.fill is not None else values

    def at(self, use: Use, value: float | Array, slope: bool) -> Array:
        value = value - (self.centre or 0.0)
        return np.atleast_1d(use.power * value ** (use.power - 1) if slope else value**use.power)


@frozen
class SplineEncoding(NumberEncoding):
    """A restricted cubic spline. Its columns are 0 where the number's own would be: at 0, or at its centre."""

    knots: tuple[float, ...] = ()

    @cached_property
    def _spline(self) -> Spline:
        return Spline(self.knots)

    @cached_property
    def _offsets(self) -> Array:
        return self._spline.heights(np.array([self.centre or 0.0]))[:, 0]

    def width(self, use: Use) -> int:
        return len(self.knots) - 1

    def parts(self, use: Use) -> list[Part]:
        return [Part(use.predictor, knot=knot) for knot in range(2, len(self.knots) + 1)]

    def rows(self, use: Use, cases: Cases) -> Product:
        return Product((), (Curve(self._values(use, cases), self._spline, self._offsets),))

    def at(self, use: Use, value: float | Array, slope: bool) -> Array:
        values = np.atleast_1d(value)
        return self._spline.slopes(values)[:, 0] if slope else self._spline.heights(values)[:, 0] - self._offsets


@frozen
class FactorEncoding(Encoding):
    """Dummies. Its value at a point is a weight on each level."""

    factor: Factor
    centred: bool = False
    filled: bool = False  # the shares of the levels stand in for a missing one

    def width(self, use: Use) -> int:
        return len(use.levels)

    def parts(self, use: Use) -> list[Part]:
        return [Part(use.predictor, 1, self.factor.levels[level]) for level in use.levels]

    def rows(self, use: Use, cases: Cases) -> Product:
        factor, levels, (values, codes) = self.factor, use.levels, cases.categories[use.predictor]
        slot_of = {factor.codes[level]: slot for slot, level in enumerate(levels)}
        slots = np.array([slot_of.get(value, REFERENCE) for value in values.tolist()], dtype=np.int16)
        filler = None
        if cases.gaps and np.isnan(values).any():
            slots[np.isnan(values)] = MISSING
            filler = np.array(factor.shares)[list(levels)] if self.filled else np.full(len(levels), np.nan)
        return Product((), (Dummies(codes, slots, len(levels), self.offset(levels), filler),))

    def at(self, use: Use, value: float | Array, slope: bool) -> Array:
        dummies: Array = np.asarray(value)[list(use.levels)] - self.offset(use.levels)
        return dummies

    def offset(self, levels: tuple[int, ...]) -> float:
        """What centring takes from each dummy. A full set is left alone, as it would then sum to zero."""
        count = len(self.factor.levels)
        return 1 / count if self.centred and len(levels) < count else 0.0


@frozen
class RankEncoding(NumberEncoding):
    """An ordered factor as one number. Its codes are its ranks."""

    def rows(self, use: Use, cases: Cases) -> Product:
        ranks, codes = cases.categories[use.predictor]
        return Product((Number((ranks if self.fill is None else np.nan_to_num(ranks, nan=self.fill))[codes]),))

    @staticmethod
    def of(factor: Factor, filled: bool) -> "RankEncoding":
        return RankEncoding(fill=float(np.dot(factor.codes, factor.shares)) if filled else None)
