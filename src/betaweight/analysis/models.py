"""One model of an analysis, as users see it: its terms, its fit, and its change from the model before."""

from dataclasses import field

import polars as pl

from betaweight.analysis.coefficients import coefficient_table, excluded_terms
from betaweight.analysis.term_tests import term_tests
from betaweight.caching import cached_property
from betaweight.fitting.fit import Change, Fit, FitStatistics
from betaweight.fitting.least_squares import least_squares
from betaweight.fitting.selection import Step
from betaweight.frozen import frozen


@frozen
class Model:
    """`block` counts from 1. `method` is how this model came about: enter, remove, or the search that chose it."""

    terms: tuple[str, ...]
    entered: tuple[str, ...]
    removed: tuple[str, ...]
    block: int
    method: str
    fitted: Fit = field(repr=False, compare=False)
    before: Fit = field(repr=False, compare=False)
    step: Step = field(repr=False, compare=False)

    @staticmethod
    def of(step: Step, before: Fit, fitted: Fit) -> "Model":
        old, new, terms = set(before.terms), set(fitted.terms), fitted.design.formula.terms
        held, entered, removed = (
            tuple(terms[term].name for term in sorted(each)) for each in (new, new - old, old - new)
        )
        return Model(held, entered, removed, step.block + 1, step.method, fitted, before, step)

    @property
    def aliased(self) -> tuple[str, ...]:
        return tuple(self.fitted.design.names[column] for column in self.fitted.aliased)

    @property
    def fit(self) -> FitStatistics:
        return self.fitted.statistics

    @property
    def clusters(self) -> float:
        """Their number, where the standard errors are clustered. In a survey, that of the units that were drawn."""
        return least_squares(self.fitted).inference.clusters

    @property
    def strata(self) -> float:
        """Those of a survey that have an analysed case."""
        return self.clusters - least_squares(self.fitted).inference.df

    @property
    def anova(self) -> list[tuple[str | float | None, ...]]:
        """Each source of variance with its sum of squares, df, mean square, F and p, as far as it has them."""
        fit, slopes = self.fit, len(self.fitted.slopes)
        residual = 0.0 if self.fitted.perfect else fit.ss_residual
        return [
            ("Regression", fit.ss_regression, slopes, fit.ss_regression / slopes if slopes else None, fit.f, fit.p),
            ("Residual", residual, fit.df_residual, residual / fit.df_residual),
            ("Total", fit.ss_total, slopes + fit.df_residual),
        ]

    @cached_property
    def change(self) -> Change:
        return self.fitted.change_from(self.before)

    @property
    def coefficients(self) -> pl.DataFrame:
        return coefficient_table(self.fitted)

    @cached_property
    def term_tests(self) -> pl.DataFrame:
        return term_tests(self.fitted, self.fitted.spec.ss_type)

    @cached_property
    def excluded(self) -> pl.DataFrame:
        return excluded_terms(self.fitted)
