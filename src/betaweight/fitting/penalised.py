"""The `Fit` of ridge, lasso and elastic net. The last block is shrunk, and the earlier ones go free."""

from collections.abc import Mapping, Sequence

import numpy as np

from betaweight.caching import cached_property
from betaweight.core.arrays import Array, defined, ratio
from betaweight.core.linear.equation import Equation
from betaweight.core.linear.inference import Estimates
from betaweight.core.penalised.choice import Curve, Folds, cross_validate
from betaweight.core.penalised.path import effective_df, solution
from betaweight.core.penalised.problems import FromCases, FromSummary, Problem, Roles
from betaweight.errors import InputError
from betaweight.fitting.analysed import AnalysedData
from betaweight.fitting.fit import Capability, Change, EffectSizes, Fit, FitStatistics, whole
from betaweight.fitting.folds import folds_of
from betaweight.fitting.least_squares import LeastSquares
from betaweight.fitting.resampling import hold
from betaweight.fitting.selection import Path
from betaweight.wording.messages import Words, setting

_UNSHRUNK = "For that, fit without shrinkage: " + setting(method="enter", penalty=None, mix=None) + "."
_NO_TESTS = "It needs standard errors, which shrunken coefficients do not have. " + _UNSHRUNK
_NOT_LEAST_SQUARES = "It needs a least-squares fit, and these coefficients are shrunken. " + _UNSHRUNK


class Penalised(Fit):
    """`free` is the least-squares fit of the terms that are not shrunk."""

    def __init__(self, free: LeastSquares, terms: tuple[int, ...]) -> None:
        super().__init__(free.data, terms, "classical")
        self.free, self.mix = free, self.spec.lasso_share
        self.roles = Roles(free.estimated, sorted({*self.columns} - {*free.columns}), self.design.outcome)

    def lacks(self, capability: Capability) -> Words | None:
        if capability is Capability.TESTS:
            return _NO_TESTS
        if capability in (Capability.SUMS_OF_SQUARES, Capability.DIAGNOSTICS):
            return _NOT_LEAST_SQUARES
        return super().lacks(capability)

    def refit(self, terms: tuple[int, ...]) -> Fit:
        free = self.free.refit(tuple(term for term in terms if term in self.free.terms))
        return free if free.terms == terms else Penalised(free, terms)

    # The penalty

    @cached_property
    def folds(self) -> Folds:
        return folds_of(self.data, self.roles)

    @cached_property
    def curve(self) -> Curve | None:
        """None if the penalty was given."""
        return cross_validate(self.folds, self.mix) if self.spec.fixed_penalty is None else None

    @cached_property
    def penalty(self) -> float:
        return self.penalty_by(self.curve)

    def penalty_by(self, curve: Curve | None) -> float:
        if curve is None:
            return self.spec.fixed_penalty or 0.0
        return float(curve.penalties[curve.chosen(self.spec.penalty or "min")])

    @cached_property
    def problem(self) -> Problem:
        if self.curve:
            return self.folds.without(())
        if self.data.whole_cases and self.data.sample.analysed_rows < len(self.roles.penalised):
            matrix, units = hold(self.data)
            return FromCases(matrix * np.sqrt(units.whole), self.roles)
        return FromSummary(self.free.solver.summary.gram, self.roles)

    @cached_property
    def _scaled_b(self) -> Array:
        return solution(self.problem, self.mix, self.penalty)

    @cached_property
    def _residual_weights(self) -> Array:
        return np.asarray(self.problem.residual_weights(self._scaled_b[None])[0])

    @cached_property
    def effective_df(self) -> float:
        """Of the shrunken columns."""
        return effective_df(self.problem, self.mix, self.penalty, self._scaled_b)

    # The interface

    @cached_property
    def estimated(self) -> list[int]:
        return sorted([*self.roles.free, *self.roles.penalised])

    @property
    def aliased(self) -> Mapping[int, Mapping[int, float]]:
        return self.free.aliased

    @property
    def perfect(self) -> bool:
        return False

    @cached_property
    def inference(self) -> Equation:
        b = 0.0 - self._residual_weights
        b[0] += self._residual_weights @ self.free.solver.summary.shift
        b[self.design.outcome] = 0.0
        return Equation(b)

    @cached_property
    def coefficients(self) -> Estimates:
        b = self.inference.b[self.estimated]
        b[: bool(self.data.lacking)] = np.nan  # the intercept needs the means
        return Estimates(b, np.full(len(b), np.nan), np.nan, self.spec.level)

    @cached_property
    def effect_sizes(self) -> EffectSizes:
        cross, outcome = self.free.solver.cross, self.design.outcome
        own, with_outcome = cross.diagonal()[self.estimated], cross[outcome, self.estimated]
        own[: self.intercept] = np.nan
        scale, blank = np.sqrt(np.maximum(own, 0) / cross[outcome, outcome]), np.full(len(own), np.nan)
        # A level's coefficient alone would compare it with all the others, and not with the reference.
        alone = np.isin(self.estimated, [group[0] for group in self.design.groups if len(group) == 1])
        slopes = ratio(with_outcome, own)
        unadjusted = np.where(alone, slopes, np.nan)
        return EffectSizes(self.coefficients.b * scale, slopes * scale, blank, blank, blank, blank, unadjusted)

    @cached_property
    def statistics(self) -> FitStatistics:
        """The residual df allow for the shrinkage."""
        used, solver = self._residual_weights.nonzero()[0], self.free.solver
        weights = self._residual_weights[used]
        sse = max(float(weights @ solver.summary.gram[np.ix_(used, used)] @ weights), 0)
        sst = float(solver.cross[solver.outcome, solver.outcome])
        df = solver.n - len(self.roles.free) - self.effective_df
        r2 = max(1 - sse / sst, 0.0)
        return FitStatistics(
            r=r2**0.5,
            r2=r2,
            adj_r2=defined(1 - ratio(sse / sst * (solver.n - self.intercept), df)),
            see=defined(ratio(sse, df) ** 0.5),
            df1=int(np.count_nonzero(self.inference.b[self.slopes])),
            df2=whole(round(df, 9)),
            ss_regression=sst - sse,
            ss_residual=sse,
            ss_total=sst,
            df_residual=whole(round(df, 9)),
            **dict.fromkeys(("f", "p", "aic", "bic", "cp", "f2")),
        )

    def change_from(self, before: Fit) -> Change:
        now, then = self.statistics, before.statistics
        return Change(now.r2 - then.r2, None, now.df1 - then.df1, now.df2, None)

    def inflation(self, columns: Sequence[int]) -> float:
        return np.nan


def shrink(data: AnalysedData, path: Path) -> Penalised:
    free = LeastSquares(data, path.steps[-2].terms if len(path.steps) > 1 else ())
    fit = Penalised(free, path.steps[-1].terms)
    if not fit.roles.penalised:
        raise InputError("There is no predictor to shrink. Name some in the last block.", "method")
    fit.inference  # noqa: B018 - solved now, while the data are surely as they were
    return fit
