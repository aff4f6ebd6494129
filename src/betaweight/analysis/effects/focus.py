"""The effect of the predictor in focus, alone and with the covariates; and of each predictor under a product."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from betaweight.analysis.analysis import Analysis, Section
from betaweight.analysis.effects.logs import with_ratios
from betaweight.analysis.effects.margins import rows_at
from betaweight.analysis.effects.moderation import effect_rows, is_curved, levels_test
from betaweight.analysis.frames import numbers, records, rows_of, texts
from betaweight.fitting.fit import Capability, Fit
from betaweight.fitting.settings import settings

_SCHEMA = {**texts("name level versus"), **numbers("b se t p ci_low ci_high df f df1 df2")}


def focus_table(analysis: Analysis) -> pl.DataFrame:
    """A row with an `f` tests all the differences that follow it."""
    name, fits = analysis.data.focus or "", focus_fits(analysis)
    rows = [{"model": model, **row} for model, fit in fits.items() for row in _effects(fit, name, along=True)]
    return with_ratios(records(rows, texts("model") | _SCHEMA), analysis.data.formula)


def main_effects(fit: Fit) -> pl.DataFrame:
    """With the moderators as typical, since such a predictor's coefficients hold only where they are 0."""
    formula = fit.design.formula
    below = {part for whole in fit.terms for part in formula.requires[whole]}
    names = [formula.terms[term].parts[0][0] for term in fit.terms if term in below and formula.terms[term].degree == 1]
    rows = [{"predictor": name, **row} for name in names if name not in fit.design.knots for row in _effects(fit, name)]
    return with_ratios(records(rows, texts("predictor") | _SCHEMA), formula)


def focus_fits(analysis: Analysis) -> dict[str, Fit]:
    """The focus is put back into a final model that lacks it, since that is still the question."""
    final, focus, formula = analysis.fit, analysis.data.focus, analysis.data.formula
    variables = [{name for name, _ in term.parts} for term in formula.terms]
    own = [term for term, names in enumerate(variables) if names == {focus}]
    kept = tuple(term for term in own if term in final.terms)
    is_in = any(focus in variables[term] for term in final.terms)
    fits = {"crude": final.refit(kept or tuple(own))} if own else {}
    adjusted = final if is_in else final.refit((*final.terms, *own))
    has_others = any(variables[term] != {focus} for term in adjusted.terms)
    return fits | ({"adjusted": adjusted} if has_others and (is_in or own) else {})


def _effects(fit: Fit, name: str, along: bool = False) -> Iterator[dict[str, Any]]:
    """For a curve, `along` gives differences along it in place of its slope at the mean."""
    factor = fit.design.factors.get(name)
    if factor:
        names, weights = effect_rows(fit, name, {})
        versus = factor.levels[factor.reference]
        levels: list[str | None] = [level for level in factor.levels if level != versus]
        if len(names) > 1:
            yield {"name": name, **levels_test(fit, name, {})}
        labels = [{"name": each, "level": level, "versus": versus} for each, level in zip(names, levels, strict=True)]
    elif along and is_curved(fit, name) and len(places := settings(fit.data, name)) > 1:
        rows = rows_at(fit, [{name: each.value} for each in places])
        weights = rows[1:] - rows[0]
        labels = [{"name": name, "level": each.where, "versus": places[0].where} for each in places[1:]]
    else:
        weights, labels = effect_rows(fit, name, {})[1], [{"name": name}]
    yield from (label | row for label, row in zip(labels, rows_of(fit.contrast(weights).columns()), strict=True))


# A mediator is no covariate to adjust for: the total and the direct effect take the place of these.
FOCUS = Section({"focus": focus_table}, needs=(Capability.TESTS,), applies=lambda analysis: not analysis.spec.mediator)
