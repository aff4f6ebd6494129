"""Whether slopes differ between groups, tested in one model in which each group has coefficients of its own."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from betaweight import limits
from betaweight.analysis.analysis import Analysis
from betaweight.analysis.comparing.specs import for_a_test, terms_text
from betaweight.analysis.comparing.versus import is_fixed, number_of
from betaweight.analysis.frames import numbers, records, texts
from betaweight.analysis.groups import analyses_of
from betaweight.caching import remembered
from betaweight.errors import InputError, Unavailable
from betaweight.expressions.grammar import quote
from betaweight.fitting.fit import Fit
from betaweight.wording.messages import setting

_SCHEMA = {**texts("outcome"), "model": pl.Int64, **texts("term"), "df1": pl.Int64, **numbers("f df2 p")}
_SCHEMA |= texts("se_kind")
_UNEQUAL = 1.5  # the ratio of the largest residual SD to the smallest


def groups_by_model(analyses: Sequence[Analysis]) -> list[list[Analysis]]:
    """The fitted groups of each model that has two or more."""
    models: dict[str, list[Analysis]] = {}
    for each in analyses:
        if each.group and each.spec.by and not each.error:
            models.setdefault(each.spec.formula, []).append(each)
    return [groups for groups in models.values() if len(groups) > 1 and groups[0].fit.terms]


def unequal_spreads(groups: Sequence[Analysis]) -> tuple[float, float] | None:
    """The smallest and largest residual SD, where classical errors would pool ones that plainly differ."""
    if groups[0].spec.se_kind != "classical" or not is_fixed(groups[0]):
        return None
    spreads = [see for each in groups if (see := each.fit.statistics.see)]
    return (min(spreads), max(spreads)) if spreads and max(spreads) > _UNEQUAL * min(spreads) else None


def slope_differences(analyses: Sequence[Analysis]) -> pl.DataFrame:
    """A row for each term and, with no `term`, one for all of them. Raises `Unavailable` if there can be no test.

    Pooling unequal spreads can reverse the verdict, so the tests then use HC3, which leaves each group its own.
    """
    rows = (
        {"outcome": groups[0].outcome, "model": number_of(groups[0]), **row}
        for groups in groups_by_model(analyses)
        for row in _tests(groups[0], len(groups), bool(unequal_spreads(groups)))
    )
    return records(rows, _SCHEMA)


@remembered
def _tests(first: Analysis, groups: int, robust: bool) -> list[dict[str, Any]]:
    spec, formula = first.spec, first.data.formula
    if not is_fixed(first):
        raise Unavailable("The test needs the same terms, entered in full, in every group.")
    if spec.missing in ("pairwise", "mean"):
        raise Unavailable("The test needs whole cases. Use " + setting(missing="listwise") + ".")
    if groups * len(first.data.design.names) > (most := limits.SLOPE_TEST_COLUMNS):
        raise Unavailable(f"The test takes up to {most} coefficients over all the groups. Use fewer groups.")
    by = list(first.group or ())
    if any(len(term.parts) > 1 and name in by for term in formula.terms for name, _ in term.parts):
        raise Unavailable("The model has a product with the variable that forms the groups. Remove that term.")
    grouping, terms = " * ".join(map(quote, by)), terms_text(formula)
    text = f"({grouping}) * ({terms})" if formula.intercept else f"{terms} + ({grouping}):({terms}) - 1"
    coded = (*spec.categorical, *formula.factors, *by)
    try:
        whole = for_a_test(spec, f"{formula.typed(formula.outcome)} ~ {text}", by=(), categorical=coded)
        joined = analyses_of(first.source, replace(whole, se="hc3") if robust else whole)
        fit = joined[0][0].fit
        return [row | {"se_kind": fit.se_kind} for row in _rows(first, fit, set(by))]
    except InputError as error:
        raise Unavailable("One model of all the groups could not be fitted. " + error.message) from None


def _rows(first: Analysis, joined: Fit, by: set[str]) -> Iterator[dict[str, Any]]:
    """As in a type II test, a term's differences are tested without those of the terms that contain it."""
    formula = first.data.formula
    differences: dict[frozenset[tuple[str, int]], list[int]] = {term.key: [] for term in formula.terms}
    for at, term in enumerate(joined.design.formula.terms):
        own = frozenset(part for part in term.parts if part[0] not in by)
        if own and own != term.key:
            differences[own] += joined.kept(at)
    for term in formula.terms:
        after = [column for whole in formula.terms if whole.contains(term) for column in differences[whole.key]]
        if differences[term.key]:
            yield {"term": term.name, **joined.inference.test_zero(differences[term.key], after)[1]._asdict()}
    if len(formula.terms) > 1 and (every := [column for each in differences.values() for column in each]):
        yield joined.inference.test_zero(every)[1]._asdict()
