"""The same model again, under another rule for missing values or without some cases."""

from dataclasses import replace

import numpy as np

from betaweight.errors import InputError, Unavailable
from betaweight.fitting.analysed import AnalysedData
from betaweight.fitting.estimators import analysed, fit_of
from betaweight.fitting.fit import Fit
from betaweight.fitting.imputation.imputed import ImputedData, analysed_together
from betaweight.fitting.passes import Passes

_MANY_ROWS, _FEW_IMPUTATIONS = 20_000, 5  # more would take ten times as long as all the other variants


def under_rule(fit: Fit, missing: str) -> Fit:
    """Imputed data go back to the cases with their gaps."""
    passes = fit.data.origin.original if isinstance(fit.data, ImputedData) else fit.data.need_cases()
    if passes is None:
        raise Unavailable("The file does not hold the original cases, as imputation 0.")
    return _refitted(fit, _analysed(fit, passes, missing, ()))


def without_rows(fit: Fit, rows: tuple[int, ...]) -> Fit:
    """The rows are those of the fit that is examined."""
    data = fit.data
    if not isinstance(data, ImputedData):
        return _refitted(fit, _analysed(fit, data.need_cases(), fit.spec.missing, rows))
    each = [part.need_cases() for part in data.each]
    numbers = [next(passes.map(lambda cases: cases.row_numbers())) for passes in each]
    if len(set(map(len, numbers))) > 1:
        raise Unavailable("The imputations do not hold the same cases.")
    gone = np.isin(numbers[0], rows)
    each = [_without(passes, tuple(own[gone].tolist())) for passes, own in zip(each, numbers, strict=True)]
    return _refitted(fit, analysed_together(each, data.origin, True, fit.design))


def _without(passes: Passes, rows: tuple[int, ...]) -> Passes:
    return passes.changed(trusting=False, excluded_rows=(*passes.recipe.excluded_rows, *rows))


def _analysed(fit: Fit, passes: Passes, missing: str, without: tuple[int, ...]) -> AnalysedData:
    m = _FEW_IMPUTATIONS if missing == "impute" and fit.data.sample.rows > _MANY_ROWS else None
    spec = replace(
        passes.study.spec, missing=missing, bootstrap=None, percentile=False, require=(), imputations=m, auxiliary=()
    )
    recipe = replace(_without(passes, without).recipe, listwise=missing == "listwise")
    return analysed(Passes(replace(passes.study, spec=spec, stacked_in=None), recipe, passes.held), True, fit.design)


def _refitted(fit: Fit, data: AnalysedData) -> Fit:
    for name, factor in data.design.factors.items():
        if factor.codes[factor.reference] != fit.design.factors[name].codes[fit.design.factors[name].reference]:
            raise InputError(f"No case is left in the reference level of {name}.")
    refitted = fit_of(data, fit.terms)
    if data.summary.n <= len(refitted.estimated) or not data.summary.squares(fit.intercept)[data.design.outcome] > 0:
        raise InputError("Too few cases are left.")
    return refitted
