"""The pass over a model's residuals: mergeable sums for the checks, and the few cases worth a look."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from math import ceil, prod

import numpy as np
import polars as pl

from betaweight.core.arrays import Array, Sums
from betaweight.core.linear.fitted import Fitted, Projection
from betaweight.core.linear.influence import Scale
from betaweight.core.linear.rows import Rows
from betaweight.core.linear.solve import Solution
from betaweight.design.cases import Cases
from betaweight.design.design import Design
from betaweight.design.factors import Factor
from betaweight.fitting.analysed import AnalysedData
from betaweight.fitting.kept_cases import SAMPLED_IDS, SAMPLED_ROWS, Suspects, sampled_ids, suspects_in, thinned
from betaweight.frozen import frozen

_MOST_CELLS = 20_000
SHAPIRO_CASES = 5_000
MOST_FLAGGED = 10_000
RESIDUAL_LIMIT = 3.0


def cook_limit(n: float, p: int) -> float:
    """p times Cook's D is the square of the most standard errors by which a case moves any estimate.

    The familiar limit of 1 misses too much in larger samples, where chance alone stays well below 30 / n.
    """
    return float(min(1.0, max(30 / n, min(0.5, 1.5 / max(p, 1)))))


@frozen
class Extremes:
    """The flagged cases, and those with the largest residual and influence. At most MOST_FLAGGED are kept."""

    table: pl.DataFrame

    def __add__(self, other: "Extremes") -> "Extremes":
        return Extremes(pl.concat([self.table, other.table], rechunk=True)).trimmed()

    def trimmed(self) -> "Extremes":
        if len(self.table) <= MOST_FLAGGED:
            return self
        ranks = [pl.col(name).rank("ordinal", descending=True) for name in ("deviance", "cook")]
        return Extremes(self.table.bottom_k(MOST_FLAGGED, by=pl.min_horizontal(ranks)).sort("row"))


@frozen
class ShapeSums(Sums):
    """For the auxiliary regressions: of z² on the predictors, and of the residual on powers of ŷ and of each number."""

    few: Array  # the cross-products of 1, ŷ, ŷ², z and z²
    squared_on_columns: Array
    powers_on_columns: Array
    powers_on_residual: Array
    powers_squared: Array
    reset_cross: float
    unweighted_gram: Array | None

    @property
    def n(self) -> float:
        return float(self.few[0, 0])


@frozen
class OrderSums(Sums):
    """Of each row against the one before."""

    squared_steps: float
    neighbours: float
    rises: int
    falls: int
    ends: list[tuple[float, float]]  # the first and last z of each block


@frozen
class EveryCase(Sums):
    """Of a small sample, in blocks."""

    z: list[Array]
    frequency: list[Array]
    whitened: list[Array]


@frozen
class ResidualSums(Sums):
    """A perfect fit has no `shape` or `order`."""

    reaches: list[float]  # each block's largest leverage for a weight of 1
    lone: int  # cases with leverage 1
    flagged: int
    press: float
    picked: list[dict[str, Array]]  # of blocks, until the chunk makes `extremes` of them
    extremes: Extremes | None = None
    shape: ShapeSums | None = None
    order: OrderSums | None = None
    every_case: EveryCase | None = None
    suspects: Suspects | None = None
    sample: list[Cases] | None = None  # all the cases, or about SAMPLED_ROWS of them
    ids: list[Array] | None = None
    by_cell: Array | None = None  # in each cell of the factors: the cases, and their sums of |z| and z²

    @property
    def extreme_cases(self) -> pl.DataFrame:
        assert self.extremes is not None
        return self.extremes.table


@frozen
class Plan:
    projection: Projection
    scale: Scale
    bends: Array  # the columns of plain numbers, whose squares are tried
    bend_scales: Array
    own_gram: bool  # whether Breusch-Pagan's regression differs from the model's in weights or constant
    rows: int
    factors: tuple[Factor, ...]  # whose cells Levene's test compares

    @property
    def keeps_all(self) -> bool:
        return self.scale.solution.n <= SHAPIRO_CASES


def bend_columns(design: Design, terms: tuple[int, ...], solution: Solution) -> Array:
    coded = design.factors.keys() | design.knots.keys()
    plain = (t for t in terms if (term := design.formula.terms[t]).degree == 1 and term.parts[0][0] not in coded)
    return np.array([column for column in design.columns_in(plain) if column in solution.position], dtype=int)


def cell_factors(design: Design, terms: tuple[int, ...]) -> tuple[Factor, ...]:
    """The model's factors, or none if they make more cells than any design has."""
    names = dict.fromkeys(name for term in terms for name in design.codings[term]) if design.factors else {}
    factors = tuple(design.factors[name] for name in names)
    return factors if _cell_count(factors) <= _MOST_CELLS else ()


def _cell_count(factors: tuple[Factor, ...]) -> int:
    return prod(len(factor.codes) + 1 for factor in factors)


def residual_work(
    data: AnalysedData, terms: tuple[int, ...], projection: Projection, scale: Scale
) -> Callable[[Cases, Rows], ResidualSums | None]:
    solution = scale.solution
    bends = bend_columns(data.design, terms, solution)
    squares = data.summary.squares(about_mean=solution.intercept)
    weighted = data.precision is not None
    plan = Plan(
        projection,
        scale,
        bends,
        scale.weight / squares[bends],
        weighted or not solution.intercept or not data.whole_cases,
        data.sample.analysed_rows,
        cell_factors(data.design, terms),
    )
    return partial(_chunk_sums, plan)


def _chunk_sums(plan: Plan, cases: Cases, rows: Rows) -> ResidualSums | None:
    sums = plan.projection.scan(
        rows, partial(_block_sums, plan, _cells(plan.factors, cases)), written_out=plan.keeps_all
    )
    if sums is None:
        return None
    picked = {name: np.concatenate([part[name] for part in sums.picked]) for name in sums.picked[0]}
    index = picked.pop("index")
    ids = pl.Series([None] * len(index), dtype=pl.String) if cases.ids is None else cases.ids.gather(index)
    table = pl.DataFrame({"row": cases.row_numbers(index), "id": ids, **picked})
    sums = replace(
        sums,
        suspects=sums.suspects and sums.suspects.placed(cases),
        sample=thinned(cases, ceil(plan.rows / SAMPLED_ROWS)),
        ids=sampled_ids(cases.ids, ceil(plan.rows / SAMPLED_IDS)),
    )
    return replace(sums, picked=[], extremes=Extremes(table).trimmed())


def _cells(factors: tuple[Factor, ...], cases: Cases) -> Array | None:
    """Each case's cell. A missing level, where it is filled in, counts as one more."""
    cells = None
    for factor in factors:
        values, codes = cases.categories[factor.name]
        levels = np.searchsorted(factor.codes, values).astype(np.int32)[codes]
        cells = levels if cells is None else cells * (len(factor.codes) + 1) + levels
    return cells


def _block_sums(plan: Plan, cells: Array | None, fitted: Fitted) -> ResidualSums:
    solution, leverage = plan.scale.solution, fitted.leverage
    z = fitted.residual * ((1 if plan.scale.survey else np.sqrt(fitted.precision)) / solution.s)
    room = np.where(leverage < 1, 1 - leverage, np.inf)
    frequency = np.broadcast_to(fitted.frequency, z.shape)
    picked, cook = _extremes(plan, fitted, np.nan_to_num(z), room)
    sums = ResidualSums(
        reaches=[fitted.reach.max(where=leverage < 1, initial=0)],
        lone=int(np.count_nonzero(leverage == 1)),
        flagged=int(np.count_nonzero(picked["flagged"])),
        press=float(np.sum((fitted.residual / room) ** 2 * (fitted.precision * fitted.frequency))),
        picked=[picked],
    )
    if solution.perfect:
        return sums
    shape, order = _shape_sums(plan, fitted, z, frequency), _order_sums(fitted, z)
    every_case = EveryCase([z], [frequency], [fitted.whitened * np.sqrt(fitted.precision)]) if plan.keeps_all else None
    if cells is not None:
        own, count = cells[fitted.span], _cell_count(plan.factors)
        sizes = np.abs(z) * frequency
        by_cell = [np.bincount(own, each, count) for each in (frequency, sizes, sizes * np.abs(z))]
        sums = replace(sums, by_cell=np.array(by_cell))
    return replace(sums, shape=shape, order=order, every_case=every_case, suspects=suspects_in(fitted, cook))


def _extremes(plan: Plan, fitted: Fitted, z: Array, room: Array) -> tuple[dict[str, Array], Array]:
    """The cases to keep, and every case's Cook's distance."""
    solution = plan.scale.solution
    p, squared_limit = len(solution.columns), RESIDUAL_LIMIT**2
    deviance = z * z / room  # the squared studentized residual
    pull = fitted.precision if plan.scale.survey else 1  # what z leaves out of the case's say in the fit
    cook = deviance * pull * fitted.leverage / (room * max(p, 1))
    # This limit on the studentized residual is RESIDUAL_LIMIT on the studentized deleted one.
    outlying = deviance > squared_limit * solution.df / (solution.df - 1 + squared_limit * pull)
    flagged = outlying | (cook > cook_limit(solution.n, p))
    index = np.union1d(np.flatnonzero(flagged | (fitted.leverage == 1)), [deviance.argmax(), cook.argmax()])
    picked = {"deviance": deviance, "cook": cook, "flagged": flagged, "leverage": fitted.leverage}
    picked |= {"predicted": fitted.predicted, "residual": fitted.residual}
    picked["precision"] = np.broadcast_to(fitted.precision, z.shape)
    return {"index": index + fitted.span.start, **{name: each[index] for name, each in picked.items()}}, cook


def _shape_sums(plan: Plan, fitted: Fitted, z: Array, frequency: Array) -> ShapeSums:
    block, solution, rows = fitted.block, plan.scale.solution, fitted.block.layout.rows
    spread = np.sqrt(solution.ssr / plan.scale.weight)
    centre = plan.scale.mean_predicted - solution.outcome_shift if solution.intercept else 0.0
    predicted = (fitted.shifted_predicted - centre) / (spread or np.inf)
    squared = z * z
    few = np.array([np.ones(len(z)), predicted, predicted * predicted, z, squared])
    powers = np.empty((2 + len(plan.bends), len(z)))
    powers[0], powers[1] = few[2], few[2] * predicted
    for power, place, scale in zip(
        powers[2:], np.searchsorted(block.layout.dense_at, plan.bends), plan.bend_scales, strict=True
    ):
        np.multiply(block.dense[place], block.dense[place] * scale, out=power)
    weight = rows.weight(fitted.span)
    weighted = powers if weight is None else powers * weight
    counted = block.scaled(np.sqrt(frequency)) if plan.own_gram else None
    return ShapeSums(
        few=(few if rows.frequency is None else few * frequency) @ few.T,
        squared_on_columns=block.dot((squared * frequency)[None])[:, 0],
        powers_on_columns=block.dot(weighted),
        powers_on_residual=weighted @ fitted.residual,
        powers_squared=np.einsum("ij,ij->i", weighted, powers),
        reset_cross=float(weighted[0] @ powers[1]),
        unweighted_gram=None if counted is None else counted.cross(counted),
    )


def _order_sums(fitted: Fitted, z: Array) -> OrderSums:
    steps, rises = np.diff(z), np.diff(fitted.outcome)
    neighbours = fitted.paired(slice(1, None), slice(None, -1))
    if np.ndim(fitted.precision):
        neighbours = neighbours * np.sqrt(fitted.precision[1:] * fitted.precision[:-1])
    return OrderSums(
        squared_steps=float(steps @ steps),
        neighbours=float(neighbours.sum()),
        rises=int(np.count_nonzero(rises > 0)),
        falls=int(np.count_nonzero(rises < 0)),
        ends=[(z[0], z[-1])],
    )
