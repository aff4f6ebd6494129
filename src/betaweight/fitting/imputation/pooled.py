"""The `Fit` that pools the least-squares fits of several imputations."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace

import numpy as np

from betaweight.caching import cached_property
from betaweight.core.arrays import defined, ratio
from betaweight.core.imputation.pooling import PooledCovariance, PooledEstimates, pooled_r2
from betaweight.core.linear.inference import FTest
from betaweight.design.formula import Formula
from betaweight.errors import InputError
from betaweight.fitting.fit import Capability, Change, EffectSizes, Fit, FitStatistics, whole
from betaweight.fitting.imputation.imputed import ImputedData, refuse_unpoolable_errors, together
from betaweight.fitting.least_squares import LeastSquares
from betaweight.fitting.other_equation import equation_data
from betaweight.wording.messages import Words
from betaweight.wording.words import listing

_NO_SINGLE_FIT = "It needs one set of cases, and has no accepted rule for pooling over imputations."


class Pooled(Fit):
    data: ImputedData

    def __init__(self, data: ImputedData, terms: tuple[int, ...], se_kind: str | None = None) -> None:
        super().__init__(data, terms, se_kind)
        refuse_unpoolable_errors(self.se_kind)
        self.parts = [LeastSquares(each, terms, se_kind) for each in data.each]

    def lacks(self, capability: Capability) -> Words | None:
        return _NO_SINGLE_FIT if capability is Capability.SUMS_OF_SQUARES else super().lacks(capability)

    @property
    def examined(self) -> LeastSquares:
        return self.parts[0]

    def refit(self, terms: tuple[int, ...]) -> "Pooled":
        return Pooled(self.data, terms, self.se_kind)

    def equation(self, formula: Formula) -> "Pooled":
        data = together([equation_data(each, formula) for each in self.data.each], self.data.origin)
        return Pooled(replace(data, sample=self.data.sample), tuple(range(len(formula.terms))), self.se_kind)

    @cached_property
    def _mean(self) -> LeastSquares:
        """The fit to all the imputations at once. It gives the basis that they are pooled in."""
        mean = LeastSquares(self.data, self.terms, "classical")
        if uneven := {column for part in self.parts for column in set(mean.estimated) ^ set(part.estimated)}:
            raise InputError(
                f"{listing((self.design.names[column] for column in sorted(uneven)), most=4)} cannot be estimated in "
                "every imputation, as almost no case has that level or combination of levels. "
                "Merge rare levels, or drop the term.",
                "formula",
            )
        return mean

    @property
    def estimated(self) -> list[int]:
        return self._mean.estimated

    @property
    def aliased(self) -> Mapping[int, Mapping[int, float]]:
        return self._mean.aliased

    @property
    def perfect(self) -> bool:
        return any(part.perfect for part in self.parts)

    @cached_property
    def inference(self) -> PooledCovariance:
        pooled = PooledCovariance.of([part.inference for part in self.parts], self._mean.solution)
        return replace(pooled, df=np.inf) if self.data.origin.large_sample else pooled

    @cached_property
    def coefficients(self) -> PooledEstimates:
        return self.inference.coefficients(self.spec.level)

    @cached_property
    def effect_sizes(self) -> EffectSizes:
        sizes = {
            each.name: np.mean([getattr(part.effect_sizes, each.name) for part in self.parts], axis=0)
            for each in fields(EffectSizes)
        }
        return EffectSizes(**(sizes | {"tolerance": 1 / sizes["vif"]}))

    @cached_property
    def statistics(self) -> FitStatistics:
        solutions, test, n = [part.solution for part in self.parts], self.model_test, self.data.summary.n
        each, df = np.array([solution.r2 for solution in solutions]), self._mean.solution.df
        r2, *interval = pooled_r2(each, n, self.spec.level)
        has_interval, growth = self.intercept and self.slopes and not self.perfect, (n - self.intercept) / df
        adjusted = 1 - (1 - each) * growth
        ssr, sse = np.mean([(solution.ssr, solution.sse) for solution in solutions], axis=0).tolist()
        return FitStatistics(
            r=r2**0.5,
            r2=r2,
            # An adjusted R² below zero has no root for Fisher's z.
            adj_r2=pooled_r2(adjusted, n, self.spec.level)[0] if adjusted.min() > 0 else 1 - (1 - r2) * growth,
            see=(sse / df) ** 0.5,
            f=defined(test.f),
            df1=test.df1,
            df2=whole(test.df2),
            p=defined(test.p),
            ss_regression=ssr,
            ss_residual=sse,
            ss_total=ssr + sse,
            df_residual=whole(df),
            aic=None,
            bic=None,
            cp=None,
            f2=None if self.perfect else defined(ratio(r2, 1 - r2)),
            find_interval=interval.copy if has_interval else None,
        )

    def change_from(self, before: Fit) -> Change:
        smaller, larger = (before, self) if set(before.terms) <= set(self.terms) else (self, before)
        added = [column for column in larger.estimated if column not in smaller.position]
        count = len(larger.estimated) - len(smaller.estimated)
        untested = FTest(np.nan, count, larger.statistics.df2, np.nan)  # another column replaced an aliased one
        test = larger.inference.test_zero(added)[1] if len(added) == count else untested
        r2 = self.statistics.r2 - (before.statistics.r2 if before.slopes else 0.0)
        return Change(r2, defined(test.f), test.df1, whole(test.df2), defined(test.p))

    def inflation(self, columns: Sequence[int]) -> float:
        return float(np.mean([part.inflation(columns) for part in self.parts]))
