"""The pooled results that a split by Imputation_ adds to a REGRESSION."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from betaweight.analysis.imputation.given import pooled_analysis
from betaweight.errors import InputError
from betaweight.result import Result
from betaweight.spss.regression.fitting import Regression
from betaweight.spss.session import Session


def pooled(regressions: Sequence[Regression], session: Session) -> Iterator[Regression]:
    """Of one outcome's groups: one for each level of the other split variables."""
    data = regressions[0].cases.data
    if not (column := data.imputation):
        return
    sets: dict[tuple[str, ...], dict[int, Regression]] = {}
    for each in regressions:
        if number := data.value(column, each.cases.rows[0]):
            others = tuple(level for name, level in (each.result.group or {}).items() if name != column.name)
            sets.setdefault(others, {})[int(number)] = each
    for copies in (each for each in sets.values() if len(each) > 1):
        first = next(iter(copies.values()))
        try:
            analysis = pooled_analysis([each.result.analysis for each in copies.values()], tuple(copies), column.name)
        except InputError as error:
            words = f"The imputations on line {first.request.line} are not pooled. " + error.message
            session.notify("unavailable", "warning", words)
        else:
            analysis.group = {**(first.result.group or {}), column.name: "Pooled"}
            yield replace(first, result=Result(analysis), pooled=True)
