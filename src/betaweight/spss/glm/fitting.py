"""From a UNIANOVA to a Spec, and to its results in each split group."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from betaweight.analysis.descriptives.post_hoc import ADJUSTMENTS
from betaweight.analysis.model.spss_extras import fitted_statistics
from betaweight.caching import cached_property
from betaweight.core.arrays import Array
from betaweight.errors import InputError
from betaweight.expressions.grammar import quote
from betaweight.fitting.fit import Fit
from betaweight.frozen import frozen
from betaweight.result import Result
from betaweight.spec import Spec
from betaweight.spss.analysing import case_options, case_table, group_results
from betaweight.spss.glm.request import SAVEABLE, Effect, Request
from betaweight.spss.procedure_data import Cases
from betaweight.spss.session import Session
from betaweight.spss.workspace import Column

_SYNTAX_ONLY = ("scheffe", "modulus")  # adjustments that a Spec cannot ask for


@frozen
class Anova:
    """One split group, with what is needed to show it."""

    request: Request
    cases: Cases  # those that were analysed
    result: Result

    @property
    def fit(self) -> Fit:
        return self.result.analysis.fit

    @cached_property
    def outcome(self) -> Array:
        return self.cases.values(self.request.outcome)

    @cached_property
    def frequencies(self) -> Array:
        return _rounded(self.cases.weights)

    @cached_property
    def precision(self) -> Array:
        return self.cases.values(self.request.weights) if self.request.weights else np.ones(len(self.cases.rows))

    def levels(self, factor: Column) -> tuple[list[float | str], Array]:
        """A factor's values in the model's order, and each case's place among them."""
        _, first, places = np.unique(self.cases.values(factor), return_index=True, return_inverse=True)
        values = [self.cases.data.value(factor, row) for row in self.cases.rows[first]]
        if factor.type == "text" and (known := self.fit.design.factors.get(factor.name)):
            return list(known.stored), np.array([known.find(each) for each in values])[places]
        return values, places

    def statistics(self, *fields: str) -> pl.DataFrame:
        """Of each analysed case."""
        return fitted_statistics(self.fit, fields, self.fit.spec.level)


def _rounded(frequencies: Array) -> Array:
    """Unlike REGRESSION, SPSS's GLM counts each case a whole number of times."""
    return np.floor(frequencies + 0.5)


def fit(request: Request, cases: Cases) -> list[Anova]:
    cases, counts = cases.complete(*request.columns), cases.data.weight
    for weight, least in ((request.weights, 5e-324), (counts, 0.5)):
        cases = cases.where(cases.values(weight) >= least) if weight else cases
    if not cases.n:
        raise InputError("No case has a value of every variable, and a weight above zero. Check the variables.")
    groups = cases.split_groups()
    table = case_table(cases, request.columns, {counts.name: _rounded(cases.data.array(counts))} if counts else {})
    results = group_results(table, replace(_spec(request), **case_options(cases)), groups)
    return [Anova(request, *each) for each in zip(groups, results, strict=True)]


def _spec(request: Request) -> Spec:
    asked, used = request.asked, [column for effect in request.effects for column in effect]
    methods = [each.method for each in asked.get("EMMEANS", ()) if each.compared]
    methods += [each.kind for each in asked.get("POSTHOC", ())]
    adjustments = (ADJUSTMENTS.get(method) for method in methods)
    return Spec(
        f"{quote(request.outcome.name)} ~ {' + '.join(map(_term, request.effects)) or '1'}",
        categorical=tuple(column.name for column in request.factors if column in used),
        no_intercept=not request.intercept,
        weights=request.weights.name if request.weights else None,
        level=round(1 - asked.get("CRITERIA", {}).get("ALPHA", 0.05), 15),
        ss_type=min(request.ss_type, 3),
        adjust=next((each for each in adjustments if each and each not in _SYNTAX_ONLY), "holm"),
        show=("checks", "terms", *(["effects"] if "EMMEANS" in asked or "POSTHOC" in asked else [])),
    )


def _term(effect: Effect) -> str:
    powers = Counter(quote(column.name) for column in effect)
    return ":".join(name if power == 1 else f"{name}^{power}" for name, power in powers.items())


def save_scores(groups: Sequence[Anova], session: Session) -> None:
    request, data = groups[0].request, groups[0].cases.data
    asked = request.asked.get("SAVE", {})
    for word in (word for word in SAVEABLE if word in asked):
        (field, label), values = SAVEABLE[word], np.full(data.height, np.nan)
        for each in (each for each in groups if not each.result.error):
            scale = np.sqrt(each.precision) if word[0] == "W" else 1
            values[each.cases.rows] = each.statistics(field)[field].to_numpy() * scale
        name = asked[word] or f"{word[:3]}_{session.permanent.free_suffix([word[:3]])}"
        data.save(session, name, f"{label} for {request.outcome.name}", values)
