"""The `Fit` of least squares: one set of terms solved from the summary, and the later pass over its cases."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from betaweight.caching import cached_property, remembered
from betaweight.core.arrays import Array, defined, ratio, row_norms, triangle
from betaweight.core.distributions.r2 import r2_interval
from betaweight.core.distributions.tails import f_p, t_quantile
from betaweight.core.linear.double_double import Wide
from betaweight.core.linear.fitted import Projection
from betaweight.core.linear.inference import Covariance, Estimates, FTest
from betaweight.core.linear.influence import Scale
from betaweight.core.linear.rows import Rows
from betaweight.core.linear.solve import DOUBLE_ROUNDING, SINGLE_ROUNDING, Solution, Solver
from betaweight.core.linear.summary import precise_gram
from betaweight.design.cases import Cases
from betaweight.design.design import Design
from betaweight.design.formula import Formula
from betaweight.errors import Unavailable
from betaweight.fitting.analysed import AnalysedData
from betaweight.fitting.covariances import RobustSums, robust_covariance, robust_work
from betaweight.fitting.fit import Capability, Change, EffectSizes, Fit, FitStatistics, whole
from betaweight.fitting.other_equation import equation_data
from betaweight.fitting.passes import Passes, both
from betaweight.fitting.residual_sums import ResidualSums, residual_work
from betaweight.fitting.selection import criteria_of


class LeastSquares(Fit):
    """`final` marks the last model of an analysis, whose checks can share a pass with its standard errors."""

    def __init__(
        self, data: AnalysedData, terms: tuple[int, ...], se_kind: str | None = None, final: bool = False
    ) -> None:
        super().__init__(data, terms, se_kind)
        self.solver, self._final = solver_of(data), final

    def refit(self, terms: tuple[int, ...]) -> "LeastSquares":
        return LeastSquares(self.data, terms, self.se_kind)

    def equation(self, formula: Formula) -> "LeastSquares":
        return LeastSquares(equation_data(self.data, formula), tuple(range(len(formula.terms))), self.se_kind)

    @cached_property
    def solution(self) -> Solution:
        return self.solver.solve(self.columns)

    @property
    def estimated(self) -> list[int]:
        return self.solution.columns

    @cached_property
    def aliased(self) -> Mapping[int, Mapping[int, float]]:
        return {column: self.beyond_rounding(parts) for column, parts in self.solution.aliased.items()}

    def beyond_rounding(self, weights: Array) -> dict[int, float]:
        """Weights on the estimated columns, by column, less those whose part in the sum is only rounding."""
        sizes = np.abs(weights) * self.solver.rounding[self.estimated]
        return {self.estimated[at]: float(weights[at]) for at in np.flatnonzero(sizes > 1e-9 * sizes.max(initial=0))}

    @property
    def perfect(self) -> bool:
        return self.solution.perfect

    @cached_property
    def inference(self) -> Covariance:
        if not self._robust:
            return Covariance(self.solution, self.solution.df)
        return robust_covariance(self.data, self.projection, self.se_kind, self._robust_sums)

    @cached_property
    def coefficients(self) -> Estimates:
        found = self.inference.coefficients(self.spec.level)
        if self.data.lacking and self.intercept:
            return replace(found, b=np.r_[np.nan, found.b[1:]], se=np.r_[np.nan, found.se[1:]])
        return found

    @cached_property
    def effect_sizes(self) -> EffectSizes:
        solution, cross, columns = self.solution, self.solver.cross, np.array(self.estimated, dtype=int)
        own, with_outcome = cross.diagonal()[columns], cross[columns, self.design.outcome]
        own[: self.intercept] = np.nan
        lengths, spread, total = row_norms(solution.root), np.sqrt(own), solution.sst**0.5
        unique = solution.b / lengths + 0 * own  # the signed root of the sum of squares that is lost without it
        vif = np.maximum(own * lengths**2, 1.0)
        return EffectSizes(
            beta=solution.b * spread / total,
            r=np.minimum(np.maximum(with_outcome / (spread * total), -1.0), 1.0),
            partial=unique / np.sqrt(unique**2 + (solution.sse or np.nan)),
            part=unique / total,
            tolerance=1 / vif,
            vif=vif,
            b_unadjusted=self._unadjusted(with_outcome / own),
        )

    def _unadjusted(self, simple_slopes: Array) -> Array:
        """Each term's coefficients in the model that holds it alone, so a level is still set against the reference."""
        for term in self.terms:
            if len(self.design.groups[term]) > 1 and (kept := self.kept(term)):
                alone = self.solver.solve(kept)
                slopes = dict(zip(alone.columns, alone.b, strict=True))
                simple_slopes[[self.position[column] for column in kept]] = [slopes.get(column) for column in kept]
        return simple_slopes

    @cached_property
    def statistics(self) -> FitStatistics:
        solution, test, r2 = self.solution, self.model_test, self.solution.r2
        measures = criteria_of(self.solver).all(solution.sse, len(solution.columns))
        has_interval = solution.intercept and solution.k and not solution.perfect
        return FitStatistics(
            r=r2**0.5,
            r2=r2,
            adj_r2=1 - solution.sse / solution.sst * (solution.n - solution.intercept) / solution.df,
            see=0.0 if solution.perfect else solution.s,
            f=defined(test.f),
            df1=test.df1,
            df2=whole(test.df2),
            p=defined(test.p),
            ss_regression=solution.ssr,
            ss_residual=solution.sse,
            ss_total=solution.sst,
            df_residual=whole(solution.df),
            aic=defined(measures["aic"]),
            bic=defined(measures["bic"]),
            cp=defined(measures["cp"]),
            f2=defined(ratio(solution.ssr, solution.sse)),
            find_interval=partial(r2_interval, r2, solution.k, solution.n, self.spec.level) if has_interval else None,
        )

    def change_from(self, before: Fit) -> Change:
        """It is tested against the error of the larger of the two models."""
        assert isinstance(before, LeastSquares)
        sign, smaller, larger = (1, before, self) if set(before.terms) <= set(self.terms) else (-1, self, before)
        small, large = smaller.solution, larger.solution
        added = [column for column in large.columns if column not in small.position]
        if len(added) == large.k - small.k:
            ss, test = larger.inference.test_zero(added)
        else:  # another column took the place of an aliased one
            ss, df = max(small.sse - large.sse, 0.0), large.k - small.k
            f = ratio(ss, df) / large.s**2 if self.se_kind == "classical" else np.nan
            test = FTest(f, df, large.df, f_p(f, df, large.df))
        return Change(sign * ss / large.sst + 0.0, defined(test.f), test.df1, whole(test.df2), defined(test.p))

    def inflation(self, columns: Sequence[int]) -> float:
        """The columns' cross-products times their part of the inverse, as determinants."""
        alone = self.solver.solve(columns)
        upper = triangle(self.solution.whitener[[self.position[column] for column in columns]])
        growth = np.log(np.abs(upper.diagonal())).sum() - np.log(alone.whitener.diagonal()[alone.intercept :]).sum()
        return float(np.exp(min(2 * growth, 700)))

    # Its cases

    @cached_property
    def projection(self) -> Projection:
        return Projection(self.solution)

    @cached_property
    def scale(self) -> Scale:
        solution, summary, columns = self.solution, self.data.summary, self.slopes
        if self.intercept:
            mean, squares = summary.means[self.design.outcome], solution.ssr
        else:
            mean = summary.means[columns] @ solution.b
            squares = solution.b @ summary.centred[np.ix_(columns, columns)] @ solution.b
        sd = np.sqrt(max(squares, 0) / summary.weight * solution.n / (solution.n - 1))
        t = t_quantile(self.spec.level, solution.df)
        return Scale(solution, summary.weight, float(mean), float(sd), t, bool(self.spec.sampling_weights))

    @cached_property
    def residual_sums(self) -> ResidualSums | None:
        """What the checks and the flagged cases need from the rows. None if no case is complete."""
        if self._shares_pass:
            return self._both_sums[1]
        return self.data.total(residual_work(self.data, self.terms, self.projection, self.scale))

    @property
    def _robust(self) -> bool:
        return self.se_kind != "classical" and not self.perfect and bool(self.estimated)

    @property
    def _robust_work(self) -> Callable[[Cases, Rows], RobustSums | None]:
        return robust_work(self.data, self.projection, self.se_kind)

    @property
    def _robust_sums(self) -> RobustSums:
        sums = self._both_sums[0] if self._shares_pass else self.data.total(self._robust_work)
        assert sums is not None, "robust errors are refused where no case is complete"
        return sums

    @property
    def _shares_pass(self) -> bool:
        """Reading a file again costs more than sums that may not be wanted."""
        return self._final and self.data.streamed and self._robust and "checks" in self.spec.sections

    @cached_property
    def _both_sums(self) -> tuple[RobustSums | None, ResidualSums | None]:
        robust = self.data.step(self._robust_work)
        residuals = self.data.step(residual_work(self.data, self.terms, self.projection, self.scale))
        return both(self.data.need_cases(), robust, residuals)


def least_squares(fit: Fit) -> LeastSquares:
    """The solution behind a fit, for the diagnostics, which are defined for least squares alone."""
    if not isinstance(examined := fit.examined, LeastSquares):
        raise Unavailable(fit.lacks(Capability.SUMS_OF_SQUARES) or "It needs a least-squares fit.")
    return examined


@remembered
def solver_of(data: AnalysedData) -> Solver:
    """One for all the models of these cases, so that they share any precise pass."""
    rounding: Array | float = DOUBLE_ROUNDING
    if single := {name for name, each in data.variables.items() if each.single} - data.design.factors.keys():
        coarse = [any(part.predictor in single for part in column.parts) for column in data.design.columns]
        rounding = np.where(coarse, SINGLE_ROUNDING, DOUBLE_ROUNDING)
    refine = partial(_refine, data.passes, data.design) if data.passes and data.whole_cases else None
    return Solver(data.summary, data.formula.intercept, rounding, refine)


def _refine(passes: Passes, design: Design, shift: Array, slices: int) -> Wide:
    gram = passes.total(partial(_precise_sums, design, shift, slices))
    assert gram is not None
    return gram


def _precise_sums(design: Design, shift: Array, slices: int, cases: Cases) -> Wide | None:
    return precise_gram(design.rows(cases), shift, slices)
