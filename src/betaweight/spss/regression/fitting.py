"""From one outcome of a REGRESSION to a Spec, and to its results in each split group."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from betaweight.caching import cached_property
from betaweight.data import Table
from betaweight.errors import InputError
from betaweight.expressions.functions.arithmetic import ARITHMETIC
from betaweight.expressions.grammar import quote
from betaweight.frozen import frozen
from betaweight.result import Result
from betaweight.spec import DEFAULT_SEED, Spec
from betaweight.spss.analysing import case_options, case_table, group_results
from betaweight.spss.procedure_data import Cases
from betaweight.spss.regression.request import Equation, Request
from betaweight.spss.session import Session
from betaweight.spss.workspace import Column


@frozen
class Regression:
    """One outcome in one group, with what is needed to show it."""

    request: Request
    equation: Equation
    outcome: Column
    cases: Cases  # all those of the group
    chosen: Cases  # those that were offered to the fit
    result: Result
    pooled: bool = False  # over imputations

    def label(self, name: str) -> str:
        return self._labels.get(name, name)

    @cached_property
    def _labels(self) -> dict[str, str]:
        return {"(Intercept)": "(Constant)"} | {column.name: column.label for column in self.request.variables}


def fit(
    request: Request, equation: Equation, outcome: Column, groups: Sequence[Cases], session: Session
) -> list[Regression]:
    data = groups[0].data
    missing = "listwise" if session.bootstrap and request.missing == "pairwise" else request.missing
    # The other outcomes share the listwise sample, but are no candidates for this one's model.
    others = [each for each in equation.outcomes if each.key != outcome.key] if missing != "pairwise" else []
    everyone = _chosen(request, data.cases, others if missing == "listwise" else [])
    is_chosen = np.zeros(data.height, bool)
    is_chosen[everyone.rows] = True
    groups = [group for group in groups if is_chosen[group.rows].any()]
    chosen = [group.where(is_chosen[group.rows]) for group in groups]
    spec = replace(_spec(request, equation, outcome, others, session), missing=missing, **case_options(everyone))
    table = case_table(everyone, (*request.variables, request.weights, request.id))
    try:
        results = group_results(table, spec, groups)
    except InputError as error:
        if error.option != "test":  # or else a tested variable was kept out, or later removed
            raise
        results = group_results(table, replace(spec, test=()), groups)
    if data.places is not None and any((np.diff(data.places[group.rows]) < 0).any() for group in groups):
        in_order = Table(table.frame[np.argsort(data.places)], table.variables, table.name, as_codes=True)
        for result, other in zip(results, group_results(in_order, replace(spec, test=()), groups), strict=True):
            result.analysis.in_order = other.analysis
    return [Regression(request, equation, outcome, *each) for each in zip(groups, chosen, results, strict=True)]


def _chosen(request: Request, cases: Cases, complete: Sequence[Column]) -> Cases:
    if request.select:
        column, relation, value = request.select
        meets: pl.Series = ARITHMETIC[relation].build(cases.data.valid(column), value)  # type: ignore[assignment]
        if not (cases := cases.where(meets.fill_null(False).to_numpy()[cases.rows])).n:
            raise InputError(f"No case has {selection_text(request)}. Check /SELECT.")
    if request.weights and not (cases := cases.where(cases.values(request.weights) > 0)).n:
        raise InputError(f"No case has a weight above zero in {request.weights.name}. Check /REGWGT.")
    for column in complete:
        if not (cases := cases.complete(column)).n:
            raise InputError(f"No cases are left once those without {column.name} are dropped. Check the outcomes.")
    return cases


def selection_text(request: Request) -> str:
    assert request.select
    column, relation, value = request.select
    symbol = {"==": "=", "!=": "~="}.get(relation, relation)
    return f"{column.name} {symbol} {column.shown(value)}"


def _spec(request: Request, equation: Equation, outcome: Column, left_out: Sequence[Column], session: Session) -> Spec:
    blocks = [(block.method.lower().replace("test", "enter"), block.columns or []) for block in equation.blocks]
    named = {column.key for column in (outcome, *left_out, *(each for _, columns in blocks for each in columns))}
    if idle := [column for column in request.variables if column.key not in named]:
        blocks.append(("remove", idle))  # they count for missing values only
    first, *then = (" + ".join(quote(column.name) for column in columns) for _, columns in blocks)
    methods, last, waiting = [method for method, _ in blocks], equation.blocks[-1], session.bootstrap
    return Spec(
        f"{quote(outcome.name)} ~ {first}",
        then=tuple(then),
        method=",".join(methods),
        no_intercept=request.origin,
        tolerance=request.criterion("TOLERANCE"),
        weights=request.weights.name if request.weights else None,
        id=request.id.name if request.id else None,
        level=request.level or (waiting.level if waiting else 0.95),
        test=tuple(", ".join(f"{quote(column.name)} = 0" for column in subset) for subset in last.subsets),
        show=_sections(request),
        bootstrap=waiting.resamples if waiting else None,
        percentile=bool(waiting and waiting.percentile),
        seed=session.seed if waiting and waiting.resamples else DEFAULT_SEED,
        **_stepping(request, methods, session),
    )


def _sections(request: Request) -> tuple[str, ...]:
    """The keys that the subcommands add to the JSON result. The checks always come, for the findings."""
    asked = {
        "checks": True,
        "descriptives": request.descriptives,
        "covariance": "BCOV" in request.statistics,
        "excluded": "OUTS" in request.statistics,
        "collinearity": "COLLIN" in request.statistics,
        "cases": request.casewise,
    }
    return tuple(section for section, wanted in asked.items() if wanted)


def _stepping(request: Request, methods: Sequence[str], session: Session) -> dict[str, Any]:
    if not {"forward", "backward", "stepwise"} & set(methods):
        return {}
    kind = "F" if request.by_f else "P"
    enter, remove = request.criterion(f"{kind}IN"), request.criterion(f"{kind}OUT")
    if "stepwise" in methods and (enter < remove if request.by_f else enter > remove):
        remove = 0.9 * enter if request.by_f else min(1.1 * enter, 1.0)
        message = (
            f"On line {request.line}, {kind}IN is looser than {kind}OUT, so a variable could enter and leave for ever. "
            f"{kind}OUT was set to {remove:g}. To choose it yourself, give it on /CRITERIA."
        )
        session.notify("criteria_adjusted", "warning", message)
    steps = request.criteria.get("MAXSTEPS")
    limits = {f"{kind.lower()}_enter": enter, f"{kind.lower()}_remove": remove}
    return {**limits, "max_steps": steps and int(min(steps, 1e9)), "reconsider": True}
