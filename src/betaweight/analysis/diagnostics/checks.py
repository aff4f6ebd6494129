"""Tests of the assumptions, from the sums of the pass over the residuals. Judging them is left to the findings."""

from collections.abc import Callable, Mapping
from dataclasses import field
from typing import Any

import numpy as np
import polars as pl

from betaweight.analysis.analysis import Analysis
from betaweight.analysis.diagnostics.case_statistics import influence_of
from betaweight.analysis.frames import numbers, records, texts
from betaweight.caching import remembered
from betaweight.core.arrays import Array, ratio
from betaweight.core.distributions import durbin_watson as dw
from betaweight.core.distributions.normality import moment_test, sample_kurtosis, sample_skewness, shapiro_wilk
from betaweight.core.distributions.tails import chi2_p, f_p, t_p
from betaweight.core.linear.solve import Solver
from betaweight.core.linear.summary import Summary
from betaweight.errors import Unavailable
from betaweight.fitting.least_squares import LeastSquares, least_squares
from betaweight.fitting.residual_sums import SHAPIRO_CASES, ResidualSums, ShapeSums, bend_columns
from betaweight.frozen import frozen


@frozen
class Check:
    """`about` is the predictor or the row that the check points to, and `reason` why it could not be run."""

    name: str
    statistic: float = np.nan
    df: float = np.nan
    p: float = np.nan
    df2: float = np.nan
    about: str | None = None
    reason: str | None = None
    sizes: Mapping[str, float] = field(default_factory=dict)  # how large the departure is
    case: Mapping[str, Any] | None = None  # the one that it points to


@remembered
def check_results(analysis: Analysis) -> dict[str, Check]:
    fit = least_squares(analysis.fit)
    checks = {name: _attempt(name, check, fit) for name, check in _CHECKS.items()}
    if (levene := _attempt("levene", _levene, fit)).reason is None:  # most models have no cells, and that is no news
        checks["levene"] = levene
    return (
        checks | {"durbin_watson": check_results(analysis.in_order)["durbin_watson"]} if analysis.in_order else checks
    )


def check_table(checks: Mapping[str, Check]) -> pl.DataFrame:
    schema = {"name": pl.String, **numbers("statistic df df2 p"), **texts("about reason")}
    return records(map(vars, checks.values()), schema)


def _attempt(name: str, check: Callable[[LeastSquares, ResidualSums, ShapeSums], Check], fit: LeastSquares) -> Check:
    sums = fit.residual_sums
    try:
        if fit.perfect:
            raise Unavailable("The fit is perfect, so there are no residuals.")
        if fit.solution.df < 2 or not sums or not sums.shape or sums.shape.n < 3:
            raise Unavailable("There are too few cases.")
        return check(fit, sums, sums.shape)
    except Unavailable as error:
        return Check(name, reason=str(error))


def _breusch_pagan(fit: LeastSquares, sums: ResidualSums, shape: ShapeSums) -> Check:
    """Koenker's form: n times the R² of the squared residuals on the predictors."""
    solution, few, on_columns = fit.solution, shape.few, shape.squared_on_columns
    n, total = few[0, 0], few[4, 4] - few[0, 4] ** 2 / few[0, 0]
    if not solution.k or not total > 1e-12 * few[4, 4]:
        raise Unavailable("The model has no predictor." if not solution.k else "All residuals have the same size.")
    columns, gram = fit.slopes, fit.solver.summary.gram
    if shape.unweighted_gram is not None:
        gram, outcome = shape.unweighted_gram.copy(), fit.design.outcome  # whose place the squared residuals take
        gram[outcome] = gram[:, outcome] = on_columns
        gram[outcome, outcome] = few[4, 4]
        auxiliary = Solver(Summary(n, np.zeros(len(gram)), gram)).solve(columns)
        explained, df = auxiliary.ssr, auxiliary.k
    else:
        effects = (solution.whitener.T @ on_columns[solution.columns])[1:]
        explained, df = effects @ effects, solution.k
    covariances = (on_columns - gram[0] * few[0, 4] / n)[columns]
    alone = np.nan_to_num(ratio(covariances**2, (gram.diagonal() - gram[0] ** 2 / n)[columns]))
    # The variance often follows ŷ, which a test on two df finds sooner than one on all the predictors.
    along = Solver(Summary(n, np.zeros(4), few[np.ix_([0, 1, 2, 4], [0, 1, 2, 4])])).solve([1, 2])
    beyond_chance = max(explained - df * total / n, along.ssr - along.k * total / n, 0)
    statistic = n * explained / total
    sizes = {
        "variation": np.sqrt(beyond_chance / n) / (few[0, 4] / n),  # of the variance, relative to its mean
        "p_predicted": chi2_p(n * along.ssr / total, max(along.k, 1)),
        "p_one": min(1.0, df * chi2_p(n * alone.max() / total, 1)),
    }
    about = fit.design.columns[columns[int(alone.argmax())]].term
    return Check("breusch_pagan", statistic, df, chi2_p(statistic, df), about=about, sizes=sizes)


def _levene(fit: LeastSquares, sums: ResidualSums, shape: ShapeSums) -> Check:
    """A one-way F test of the absolute residuals, across the cells of the factors."""
    if sums.by_cell is None:
        raise Unavailable("The model has no cells to compare.")
    return levene_test(sums.by_cell)


def levene_test(by_cell: Array) -> Check:
    """From each cell's count of cases, and its sums of absolute and of squared residuals."""
    counts, sizes, squares = by_cell[:, by_cell[0] > 0]
    means, df, df2 = sizes / counts, len(counts) - 1, counts.sum() - len(counts)
    between, within = counts @ (means - sizes.sum() / counts.sum()) ** 2, squares.sum() - sizes @ means
    if not df or df2 <= 0 or not within > 1e-12 * squares.sum():
        raise Unavailable("The cells have too few cases.")
    f = between / df / (within / df2)
    return Check("levene", f, df, f_p(f, df, df2), df2)


def _reset(fit: LeastSquares, sums: ResidualSums, shape: ShapeSums) -> Check:
    """Ramsey's test with ŷ² and ŷ³, and the one number whose square would add the most."""
    if not fit.data.whole_cases:
        raise Unavailable("It needs whole cases, which pairwise deletion lacks.")
    solution, design, own = fit.solution, fit.design, shape.powers_squared
    shared = solution.whitener.T @ shape.powers_on_columns[solution.columns]
    left, reach = own - (shared * shared).sum(axis=0), shape.powers_on_residual
    usable = left > 1e-9 * own
    gains = np.where(usable, reach**2 / np.where(usable, left, 1), 0.0)
    ss, df = gains[0], int(usable[0])
    overlap = (shape.reset_cross - shared[:, 0] @ shared[:, 1]) if df else 0.0
    slope = overlap / left[0] if df else 0.0
    if (rest := left[1] - slope * overlap) > 1e-9 * own[1]:
        ss, df = ss + (reach[1] - slope * reach[0]) ** 2 / rest, df + 1
    if not df or solution.df <= df:
        raise Unavailable("There are too few cases." if df else "The model already fits each predicted value freely.")

    def test(ss: float, df: int) -> tuple[float, float, float]:
        share = min(ss / solution.sse, 1 - 1e-15)
        f = share / df * (solution.df - df) / (1 - share)
        return f, float(f_p(f, df, solution.df - df)), share - df / solution.df

    f, p, share = test(ss, df)
    sizes, about = {"share": share, "bend_share": 0.0, "bend_p": 1.0}, None
    if usable[2:].any():
        _, bend_p, sizes["bend_share"] = test(gains[2:].max(), 1)
        sizes["bend_p"] = min(1.0, bend_p * usable[2:].sum())
        if sizes["bend_p"] < 0.05:
            about = design.names[bend_columns(design, fit.terms, solution)[gains[2:].argmax()]]
    return Check("reset", f, df, p, solution.df - df, about, sizes=sizes)


def _normality(fit: LeastSquares, sums: ResidualSums, shape: ShapeSums) -> Check:
    few = shape.few
    n = few[0, 0]
    mean, second, third, fourth = few[[0, 3, 3, 4], [3, 3, 4, 4]] / n
    variance = second - mean**2
    if not variance > 1e-12:
        raise Unavailable("All residuals are the same.")
    skewness = (third - 3 * mean * second + 2 * mean**3) / variance**1.5
    kurtosis = (fourth - 4 * mean * third + 6 * mean**2 * second - 3 * mean**4) / variance**2 - 3
    sizes = {"skewness": sample_skewness(n, skewness), "kurtosis": sample_kurtosis(n, kurtosis)}
    if sums.every_case and not fit.data.sample.fractional and n <= SHAPIRO_CASES:
        values = np.repeat(np.concatenate(sums.every_case.z), np.concatenate(sums.every_case.frequency).astype(int))
        w, p = shapiro_wilk(values)
        return Check("shapiro_wilk", w, p=p, sizes=sizes)
    statistic, p = moment_test(n, skewness, kurtosis)
    return Check("skewness_kurtosis", statistic, 2, p, sizes=sizes)


def _durbin_watson(fit: LeastSquares, sums: ResidualSums, shape: ShapeSums) -> Check:
    if fit.data.frequency:
        raise Unavailable("Rows with frequencies have no order of cases.")
    order = sums.order
    assert order
    firsts, lasts = np.array(order.ends).T
    n, p = shape.n, len(fit.solution.columns)
    d = (order.squared_steps + np.sum((firsts[1:] - lasts[:-1]) ** 2)) / shape.few[3, 3]
    if sums.every_case and fit.data.whole_cases:
        p_value = _order_p(d, np.concatenate(sums.every_case.whitened, axis=1).T)
    else:
        # The mean of d is nearly exact. The design's part in its variance is of order p/n, so a guess will do.
        trace = 2 * p - 2 * order.neighbours
        p_value = dw.approximate_p(d, n, p, trace, 3 * trace, trace**2 / max(p, 1))
    by_outcome = min(order.rises, order.falls) <= 0.02 * (order.rises + order.falls)
    return Check("durbin_watson", d, p=p_value, sizes={"r": 1 - d / 2, "sorted": by_outcome})


def _order_p(d: float, basis: Array) -> float:
    if len(basis) <= dw.EXACT_CASES:
        return dw.exact_p(d, basis)
    steps = np.diff(basis, axis=0)
    inner, twice = steps.T @ steps, np.diff(steps, axis=0, prepend=0, append=0)
    return dw.approximate_p(d, len(basis), len(inner), np.trace(inner), np.sum(twice**2), np.sum(inner**2))


def _outlier(fit: LeastSquares, sums: ResidualSums, shape: ShapeSums) -> Check:
    df, deleted = fit.solution.df, influence_of(fit, sums.extreme_cases).studentized_deleted
    place = int(np.nan_to_num(np.abs(deleted)).argmax())
    case, t = sums.extreme_cases.row(place, named=True), float(deleted[place])
    p = min(1.0, (shape.n - sums.lone) * t_p(t, df - 1))
    return Check("outlier", t, df - 1, p, about=f"row {case['row']}", sizes={"share": case["deviance"] / df}, case=case)


_CHECKS = {
    "breusch_pagan": _breusch_pagan,
    "reset": _reset,
    "shapiro_wilk": _normality,
    "durbin_watson": _durbin_watson,
    "outlier": _outlier,
}
