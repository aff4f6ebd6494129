"""How well a model predicts new cases that hold the outcome. It takes one pass, and keeps only sums."""

from collections.abc import Iterator
from dataclasses import field
from functools import partial, reduce

import numpy as np
import polars as pl

from betaweight.analysis.finding import Finding
from betaweight.analysis.prediction.score import Score, score_of
from betaweight.core.arrays import Array, Sums, defined, merge, ratio
from betaweight.core.distributions.tails import normal_quantile, t_quantile
from betaweight.core.linear.inference import Covariance
from betaweight.core.linear.rows import Number, Product, Rows
from betaweight.core.linear.solve import Solver
from betaweight.core.linear.summary import Summary, summarize
from betaweight.data.source import Source
from betaweight.design.cases import Cases
from betaweight.design.new_cases import NewCases, has_columns
from betaweight.errors import Unavailable
from betaweight.fitting.fit import Fit
from betaweight.frozen import frozen
from betaweight.wording.numbers import format_number

DRAWN = 2_000
_PREDICTED, _ERROR, _SQUARED_ERROR, _SIZE, _SQUARED_OUTCOME, _COVERED, _OBSERVED = range(1, 8)  # a summary's columns


@frozen
class Measure:
    value: float | None
    low: float | None = None
    high: float | None = None


@frozen
class Accuracy:
    """Errors are observed less predicted. `pairs` are those of a fair sample of the cases, for the plot."""

    n: int
    measures: dict[str, Measure]
    pairs: pl.DataFrame = field(repr=False, compare=False)

    def to_dict(self) -> dict[str, float | None]:
        values = {name: each.value for name, each in self.measures.items()}
        limits = {
            f"{name}_ci_{end}": getattr(each, end) for name, each in self.measures.items() for end in ("low", "high")
        }
        return {"n": self.n, **values, **limits}

    def __getattr__(self, name: str) -> float | None:
        if name.startswith("_") or name == "measures" or name not in (record := self.to_dict()):
            raise AttributeError(name)
        return record[name]


@frozen
class _Sample:
    """The cases with the lowest draws, which is the same sample whatever the chunks."""

    table: pl.DataFrame

    def __add__(self, other: "_Sample") -> "_Sample":
        return _Sample(pl.concat([self.table, other.table]).bottom_k(DRAWN, by="draw"))


@frozen
class _Errors(Sums):
    summary: Summary | None
    sample: _Sample


def holds_outcome(score: Score, new: Source) -> bool:
    return has_columns(score.with_outcome, new)


def accuracy(score: Score, new: Source, only: pl.Series | None = None) -> Accuracy:
    if not holds_outcome(score, new):
        raise Unavailable(f"The new cases do not hold the outcome, {score.design.outcome_name}.")
    return _measured(score, reduce(merge, NewCases(new, score.with_outcome, only).map(partial(_errors, score))))


def apparent_accuracy(fit: Fit) -> Accuracy:
    """In the cases that the model was fitted to, each row counting once."""
    score = score_of(fit)
    return _measured(score, fit.data.need_cases(whole=True).total(partial(_errors, score)))


def _measured(score: Score, sums: _Errors) -> Accuracy:
    if sums.summary is None or sums.summary.n < 3:
        raise Unavailable("Fewer than three of the new cases have both the outcome and a prediction.")
    summary, level = sums.summary, score.level
    squared = _mean(summary, _SQUARED_ERROR, level)
    measures = {
        "r2": _r2(summary, level, score.outcome_mean),
        "rmse": Measure(*(max(each or 0, 0) ** 0.5 for each in vars(squared).values())),
        "mae": _mean(summary, _SIZE, level),
        "mean_error": _mean(summary, _ERROR, level),
        **_calibration(summary, level),
        "coverage": _share(summary.means[_COVERED], summary.n, level),
    }
    return Accuracy(int(summary.n), measures, sums.sample.table.sort("draw").drop("draw"))


def _errors(score: Score, cases: Cases) -> _Errors:
    table = (
        score.predicted(cases).with_columns(observed=cases.numbers[score.design.outcome_name]).drop_nulls("predicted")
    )
    predicted, observed, low, high = (table[name].to_numpy() for name in ("predicted", "observed", "pi_low", "pi_high"))
    error, covered = observed - predicted, ((low <= observed) & (observed <= high)) + 0 * low
    columns = (predicted, error, error**2, np.abs(error), (observed - score.outcome_mean) ** 2, covered, observed)
    pairs = table.select("predicted", "observed", draw=pl.col("row") * 0.6180339887498949 % 1)
    summary = summarize(Rows(len(table), [Product((Number(each),)) for each in columns]))
    return _Errors(summary, _Sample(pairs.bottom_k(DRAWN, by="draw")))


def _around(value: float, se: float, multiple: float) -> Measure:
    return Measure(defined(value), defined(value - multiple * se), defined(value + multiple * se))


def _mean(summary: Summary, column: int, level: float) -> Measure:
    se = (max(summary.covariance[column, column], 0) / summary.n) ** 0.5
    return _around(summary.means[column], se, t_quantile(level, summary.n - 1))


def _r2(summary: Summary, level: float, origin: float) -> Measure:
    """The interval is by the delta method, on the log of the share that is left."""
    error, total = summary.means[_SQUARED_ERROR], summary.centred[_OBSERVED, _OBSERVED] / summary.n
    at = [_SQUARED_ERROR, _SQUARED_OUTCOME, _OBSERVED]
    slopes: Array = np.array([ratio(1, error), -ratio(1, total), 2 * ratio(summary.means[_OBSERVED] - origin, total)])
    se = np.sqrt(np.abs(slopes @ summary.covariance[np.ix_(at, at)] @ slopes) / summary.n)
    spread = np.exp(t_quantile(level, summary.n - 1) * se * np.array([0, 1, -1]))
    return Measure(*map(defined, 1 - ratio(error, total) * np.r_[1, spread[1:]]))


def _calibration(summary: Summary, level: float) -> dict[str, Measure]:
    """The line of the observed on the predicted values."""
    at = [0, _PREDICTED, _OBSERVED]
    solution = Solver(Summary(summary.n, summary.shift[at], summary.gram[np.ix_(at, at)])).solve([1])
    line = Covariance(solution, solution.df).coefficients(level)
    found = [_around(b, se, line.multiple) for b, se in zip(line.b, line.se, strict=True)]
    intercept, slope = found if solution.k else (Measure(None), Measure(None))
    return {"calibration_intercept": intercept, "calibration_slope": slope}


def _share(share: float, n: float, level: float) -> Measure:
    """With Wilson's interval."""
    z = normal_quantile((1 + level) / 2)
    half = z * np.sqrt(np.abs(share * (1 - share)) / n + (z / (2 * n)) ** 2)
    return Measure(
        defined(share), *(defined((share + z * z / (2 * n) + side * half) / (1 + z * z / n)) for side in (-1, 1))
    )


def accuracy_findings(found: Accuracy) -> Iterator[Finding]:
    slope, error, rmse = (found.measures[name] for name in ("calibration_slope", "mean_error", "rmse"))
    said = []
    if _misses(error, 0) and abs(error.value or 0) >= 0.2 * (rmse.value or 0):
        side = "low" if (error.value or 0) > 0 else "high"
        said.append(f"on average {format_number(abs(error.value or 0))} too {side}")
    if _misses(slope, 1) and abs((slope.value or 0) - 1) >= 0.1:
        spread = "too extreme" if (slope.value or 0) < 1 else "too cautious"
        said.append(f"{spread} (calibration slope {format_number(slope.value, 'statistic')}, where 1 is ideal)")
    if said:
        yield Finding(
            "miscalibrated",
            "warning",
            (),
            f"Against the observed outcome, the predictions are {', and '.join(said)}. "
            "Before you use them for such cases, "
            "correct them by the calibration line, or fit the model again.",
            {"mean_error": error.value, "calibration_slope": slope.value},
        )


def _misses(measure: Measure, ideal: float) -> bool:
    return measure.low is not None and measure.high is not None and not measure.low <= ideal <= measure.high
