"""A small set of cases without which a conclusion changes, after Broderick, Giordano and Meager (2020).

The most influential cases are left out in rounds that grow by half, with a refit and a new ranking after each.
"""

from bisect import bisect_left
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from betaweight.analysis.analysis import Analysis, Section
from betaweight.analysis.coefficients import coefficient_table
from betaweight.analysis.finding import Finding
from betaweight.analysis.frames import numbers, records, texts
from betaweight.analysis.stability.confounding import benchmarks, confounding, examined
from betaweight.analysis.stability.refitting import without_rows
from betaweight.core.arrays import Array
from betaweight.core.distributions.tails import t_quantile
from betaweight.core.linear.fitted import Fitted, Projection
from betaweight.core.linear.rows import Rows
from betaweight.design.cases import Cases
from betaweight.errors import InputError, Unavailable
from betaweight.fitting.fit import Capability
from betaweight.fitting.least_squares import LeastSquares, least_squares
from betaweight.frozen import frozen
from betaweight.wording.messages import setting
from betaweight.wording.words import counted

MOST_REMOVED, LARGEST_SHARE = 10_000, 0.25
_SIMULATIONS, _SIMULATED_VALUES = 101, 500_000
_SCHEMA = {
    **texts("name target"),
    "rows": pl.List(pl.Int64),
    **dict.fromkeys(("count", "typical", "tried"), pl.Int64),
    **numbers("share b p ci_low ci_high"),
}


@frozen
class _Goal:
    """To carry `sign` times b to `multiple` standard errors: down if `downwards`, and else up."""

    sign: float
    multiple: float
    downwards: bool

    def gain(self, on_b: Array, on_se: Array) -> Array:
        """From leaving out each case, given what that takes from b and adds to its standard error."""
        return (self.sign * on_b + self.multiple * on_se) * (1 if self.downwards else -1)

    def met(self, t: Any, multiple: Any) -> Any:
        return self.sign * t < multiple if self.downwards else self.sign * t > multiple


def fragility(analysis: Analysis) -> pl.DataFrame:
    """`rows` is null if no set of up to `tried` was found. `typical` is the count for normal data with the same t."""
    fit, columns = examined(analysis)
    fit.data.need_cases(whole=True)
    rows, tests, n = [], fit.coefficients, fit.data.sample.analysed_rows
    most = int(min(MOST_REMOVED, max(1, LARGEST_SHARE * n)))
    for column in (each for each in columns if np.isfinite(tests.p[fit.position[each]])):
        at = fit.position[column]
        sign, multiple = np.sign(tests.b[at]) or 1.0, float(np.broadcast_to(tests.multiple, tests.b.shape)[at])
        goals = {"significance": _Goal(sign, multiple, tests.p[at] < fit.spec.alpha), "sign": _Goal(sign, 0, True)}
        for target, goal in goals.items():
            typical = None if fit.data.frequency else _typical(fit, abs(tests.t[at]), goal, most)
            found = _smallest(fit, column, goal, most)
            rows.append({**found, "name": fit.design.names[column], "target": target, "typical": typical})
    return records(rows, _SCHEMA)


def _smallest(fit: LeastSquares, column: int, goal: _Goal, most: int) -> dict[str, Any]:
    name, removed, rest = fit.design.names[column], list[int](), fit

    def without(count: int) -> tuple[LeastSquares, dict[str, Any]]:
        again = least_squares(without_rows(fit, tuple(removed[:count])))
        for row in coefficient_table(again).filter(pl.col("name") == name, pl.col("p").is_not_null()).to_dicts():
            return again, row
        raise Unavailable("The coefficient has no test without these cases.")

    def met(row: dict[str, Any]) -> bool:
        return bool(goal.met(row["t"], goal.multiple and t_quantile(fit.spec.level, row["df"])))

    try:
        while (before := len(removed)) < most:
            removed += _ranked(rest, name, goal, min(1 + before // 2, most - before))
            rest, row = without(len(removed))
            if met(row):
                counts = range(len(removed))
                count = bisect_left(counts, True, before + 1, key=lambda each: met(without(each)[1]))
                share = count / fit.data.sample.analysed_rows
                return {**without(count)[1], "rows": sorted(removed[:count]), "count": count, "share": share}
    except InputError:  # what was left could not be fitted
        return {"tried": before}
    return {"tried": most}


def _ranked(fit: LeastSquares, name: str, goal: _Goal, count: int) -> list[int]:
    at = fit.names.index(name)
    work = partial(_gains, fit.projection, at, fit.se_kind, float(fit.coefficients.se[at]), goal, count)
    gains, rows = np.hstack(list(fit.data.map(work)))
    return [int(row) for row in rows[np.argsort(-gains, kind="stable")[:count]]]


def _gains(
    projection: Projection, at: int, se_kind: str, se: float, goal: _Goal, most: int, cases: Cases, rows: Rows
) -> Array:
    """The largest in this chunk, above their row numbers."""
    solution, root = projection.solution, projection.solution.root[at]

    def work(fitted: Fitted) -> list[Array]:
        lever, weight = root @ fitted.whitened, fitted.precision * fitted.frequency
        room = 1 - fitted.leverage * fitted.frequency
        on_b = lever * fitted.residual * weight / np.where(room > 1e-9, room, np.inf)
        on_se = se / 2 * weight * (lever**2 / (root @ root) - fitted.residual**2 / solution.sse)
        if se_kind != "classical":
            on_se = se * weight * lever**2 / (root @ root) - on_b**2 / (2 * se * fitted.frequency)
        return [goal.gain(on_b, on_se)]

    gains = np.concatenate(projection.scan(rows, work, written_out=True) or [np.zeros(0)])
    best = np.argpartition(-gains, most)[:most] if len(gains) > most else np.arange(len(gains))
    return np.array([gains[best], cases.row_numbers(best)])


def _typical(fit: LeastSquares, t: float, goal: _Goal, most: int) -> int | None:
    """The median count in simulated samples of this size and t, in which predictor and error are both normal."""
    n, df = fit.data.sample.analysed_rows, fit.solution.df
    if n > _SIMULATED_VALUES or df <= most + 1:
        return None
    x, e = np.random.default_rng(fit.spec.seed).standard_normal((2, min(_SIMULATIONS, _SIMULATED_VALUES // n), n))
    x /= np.linalg.norm(x, axis=1, keepdims=True)
    e -= x * np.vecdot(x, e)[:, None]
    e /= np.linalg.norm(e, axis=1, keepdims=True)
    se, goal = df**-0.5, _Goal(1, goal.multiple, goal.downwards)
    order = np.argsort(-goal.gain(x * e, se / 2 * (x * x - e * e)), axis=1)[:, :most]
    x, e = (np.take_along_axis(each, order, axis=1) for each in (x, e))
    xx, xe, ee = 1 - np.cumsum(x * x, axis=1), -np.cumsum(x * e, axis=1), 1 - np.cumsum(e * e, axis=1)
    variance = np.maximum(ee - xe * xe / xx, 1e-300) / (df - np.arange(1, most + 1)) / xx
    met = goal.met((t * se + xe / xx) / np.sqrt(variance), goal.multiple)
    count = np.median(np.where(met.any(axis=1), met.argmax(axis=1) + 1, np.inf))
    return round(count) if np.isfinite(count) else None


def _findings(analysis: Analysis) -> Iterator[Finding]:
    for row in analysis.table("fragility").to_dicts() if analysis.fit.has(Capability.WHOLE_CASES) else ():
        lost = row["target"] == "significance" and row["count"] and row["p"] >= analysis.spec.alpha
        if lost and row["typical"] and 4 * row["count"] <= row["typical"]:
            see = " Look at them, and compare with " + setting(exclude_row=tuple(row["rows"])) + "."
            yield Finding(
                "fragile",
                "note",
                (row["name"],),
                f"{row['name']} is not significant without {counted(row['count'], 'case')}, where a sound result of "
                f"this size would take about {row['typical']:,}. So it leans on a few unusual cases."
                + (see if row["count"] <= 5 else " Look at them before you rely on it."),
                {key: row[key] for key in ("rows", "typical", "b", "p")},
            )


SENSITIVITY = Section(
    {"confounding": confounding, "benchmarks": benchmarks, "fragility": fragility},
    needs=(Capability.SUMS_OF_SQUARES,),
    applies=lambda analysis: analysis.is_tested and analysis.spec.focus,
    quick=lambda analysis: analysis.pass_size <= 50_000,
    findings=_findings,
)
