"""The columns that a formula stands for: coded, centred and named. It replays on new cases."""

from collections.abc import Iterable, Mapping
from dataclasses import field
from itertools import accumulate, product
from math import prod
from typing import NamedTuple

import numpy as np

from betaweight import limits
from betaweight.caching import cached_property
from betaweight.core.arrays import Array
from betaweight.core.linear.rows import Product, Rows
from betaweight.design.cases import Cases
from betaweight.design.encodings import Encoding, FactorEncoding, NumberEncoding, Part, SplineEncoding, Use
from betaweight.design.factors import Factor
from betaweight.design.formula import Formula
from betaweight.errors import InputError
from betaweight.frozen import frozen
from betaweight.wording.messages import setting

INTERCEPT = "(Intercept)"
Point = Mapping[str, float | Array]
"""A value for each number, in its own units, and for each factor a weight on each level."""
_AS_IT_IS = NumberEncoding()


class Column(NamedTuple):
    name: str
    term: str
    parts: tuple[Part, ...]


@frozen
class Design:
    """Columns are numbered as in the summary: the constant is 0, the terms' columns follow, and then `outcome`."""

    formula: Formula
    encodings: Mapping[str, Encoding] = field(default_factory=dict)  # a variable with none is a number, as it is
    centred: bool = False

    def __post_init__(self) -> None:
        for term in self.formula.terms if self.factors else ():
            for name, power in term.parts:
                if power > 1 and name in self.factors:
                    problem = f"{name} is categorical, so {term.name} has no meaning."
                    raise InputError(f"{problem} For one slope, use " + setting(numeric=name) + ".")
        count = self.outcome - 1
        if count > limits.DESIGN_COLUMNS:
            widest = max(zip((each.stop - each.start for each in self.groups), self.formula.terms, strict=True))
            raise InputError(
                f"The model has {count:,} columns, and the limit is {limits.DESIGN_COLUMNS:,}. "
                f"{widest[1].name} alone has {widest[0]:,}: drop it, or merge its levels."
            )

    @property
    def outcome(self) -> int:
        """The outcome's column."""
        return self.groups[-1].stop if self.groups else 1

    @property
    def outcome_name(self) -> str:
        return self.formula.outcome

    @cached_property
    def factors(self) -> dict[str, Factor]:
        return {name: each.factor for name, each in self.encodings.items() if isinstance(each, FactorEncoding)}

    @cached_property
    def centres(self) -> dict[str, float]:
        return {name: each.centre for name, each in self._numbers.items() if each.centre is not None}

    @cached_property
    def fills(self) -> dict[str, float]:
        """The means that stand in for missing numbers."""
        return {name: each.fill for name, each in self._numbers.items() if each.fill is not None}

    @cached_property
    def knots(self) -> dict[str, tuple[float, ...]]:
        """Of each number that is a spline."""
        return {name: each.knots for name, each in self._numbers.items() if isinstance(each, SplineEncoding)}

    @cached_property
    def spline_columns(self) -> set[str]:
        """By name. Alone, such a column has no β or correlation worth reading."""
        return {each.name for each in self.columns if any(part.knot for part in each.parts)} if self.knots else set()

    @cached_property
    def _numbers(self) -> dict[str, NumberEncoding]:
        return {name: each for name, each in self.encodings.items() if isinstance(each, NumberEncoding)}

    @property
    def _only_numbers(self) -> bool:
        """Each term is then one column, under its own name."""
        return len(self._numbers) == len(self.encodings) and not self.formula.splines

    def encoding(self, name: str) -> Encoding:
        return self.encodings.get(name, _AS_IT_IS)

    @cached_property
    def uses(self) -> list[list[tuple[Encoding, Use]]]:
        """For each term, its predictors."""
        return [
            [(self.encoding(name), Use(name, power, coding.get(name, ()))) for name, power in term.parts]
            for term, coding in zip(self.formula.terms, self.codings, strict=True)
        ]

    @cached_property
    def codings(self) -> list[dict[str, tuple[int, ...]]]:
        """For each term, the levels of each of its factors that get a column."""
        formula = self.formula
        codings: list[dict[str, tuple[int, ...]]] = [{} for _ in formula.terms]
        if not self.factors:
            return codings
        spanned: dict[frozenset[tuple[str, int]], list[set[str]]] = {frozenset(): [set()] if formula.intercept else []}
        done: set[int] = set()
        for block in formula.blocks:
            for index in sorted(set(block) - done, key=lambda each: (len(formula.terms[each].parts), each)):
                parts = formula.terms[index].parts
                names = {name for name, _ in parts if name in self.factors}
                earlier = spanned.setdefault(frozenset(part for part in parts if part[0] not in names), [])
                for name in (name for name, _ in parts if name in names):
                    # A level is dropped only where another term stands for it.
                    stood_for = any(names - {name} <= others for others in earlier)
                    factor = self.factors[name]
                    dropped = factor.reference if stood_for and len(factor.levels) > 1 else None
                    codings[index][name] = tuple(level for level in range(len(factor.levels)) if level != dropped)
                earlier.append(names)
            done.update(block)
        return codings

    @cached_property
    def groups(self) -> list[range]:
        """The columns of each term."""
        if self._only_numbers:
            return [range(place, place + 1) for place in range(1, len(self.formula.terms) + 1)]
        widths = [prod(encoding.width(use) for encoding, use in uses) for uses in self.uses]
        return [range(start, start + width) for start, width in zip(accumulate([1, *widths]), widths, strict=False)]

    @cached_property
    def columns(self) -> list[Column]:
        columns = [Column(INTERCEPT, INTERCEPT, ())]
        for term, uses in zip(self.formula.terms, self.uses, strict=True):
            plain = all(type(encoding) is NumberEncoding for encoding, _ in uses)
            # The first predictor's columns vary fastest, as in R.
            for backwards in product(*(encoding.parts(use) for encoding, use in uses[::-1])):
                parts = backwards[::-1]
                columns.append(Column(term.name if plain else ":".join(part.name for part in parts), term.name, parts))
        return [*columns, Column(self.outcome_name, self.outcome_name, (Part(self.outcome_name),))]

    @cached_property
    def names(self) -> list[str]:
        return self.term_names if self._only_numbers else [column.name for column in self.columns]

    @cached_property
    def term_names(self) -> list[str]:
        """Of each column."""
        names = [term.name for term, group in zip(self.formula.terms, self.groups, strict=True) for _ in group]
        return [INTERCEPT, *names, self.formula.outcome]

    def columns_in(self, terms: Iterable[int]) -> list[int]:
        return [column for term in terms for column in self.groups[term]]

    def rows(self, cases: Cases) -> Rows:
        products = [multiplied([encoding.rows(use, cases) for encoding, use in uses]) for uses in self.uses]
        products.append(self.encoding(self.outcome_name).rows(Use(self.outcome_name), cases))
        return Rows(cases.count, products, cases.precision, cases.frequency)

    def at(self, point: Point, slope_of: str | None = None) -> Array:
        """The row of the design at a point, or its derivative by one number. The outcome's entry is 0.

        A predictor that the point lacks counts as 1 in each of its columns.
        """
        pieces = [np.array([0.0 if slope_of else 1.0])]
        for uses in self.uses:
            piece = np.array([float(slope_of is None or any(use.predictor == slope_of for _, use in uses))])
            for encoding, use in uses:
                name = use.predictor
                own = encoding.at(use, point[name], name == slope_of) if name in point else np.ones(encoding.width(use))
                piece = np.outer(own, piece).ravel()
            pieces.append(piece)
        return np.concatenate([*pieces, [0.0]])

    def offset(self, name: str, levels: tuple[int, ...]) -> float:
        """What centring takes from each of a factor's dummies."""
        encoding = self.encoding(name)
        return encoding.offset(levels) if isinstance(encoding, FactorEncoding) else 0.0


def multiplied(products: list[Product]) -> Product:
    if len(products) == 1:
        return products[0]
    numbers = tuple(number for each in products for number in each.numbers)
    return Product(numbers, tuple(piece for each in products for piece in each.pieces))
