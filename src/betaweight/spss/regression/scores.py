"""Case statistics as SPSS gives them: also for cases that were not selected, or that lack only the outcome."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import polars as pl

from betaweight.analysis.descriptives.plain_statistics import correlate
from betaweight.analysis.model.spss_extras import fitted_statistics, outside_statistics
from betaweight.core.arrays import Array
from betaweight.fitting.fit import Fit
from betaweight.spss.procedure_data import Cases
from betaweight.spss.regression.case_statistics import INTERVALS, PER_COEFFICIENT, SAVEABLE, STATISTICS
from betaweight.spss.regression.fitting import Regression
from betaweight.spss.session import Session
from betaweight.spss.workspace import Workspace
from betaweight.wording.numbers import format_level


def scores(regression: Regression, fields: Iterable[str]) -> pl.DataFrame:
    """`row` counts from 0, and `fitted` says whether the fit used the case. The outcome's value is `observed`."""
    fit, level = regression.result.analysis.fit, regression.request.criterion("CIN") / 100
    fields = list(dict.fromkeys(["predicted", *fields]))
    table = fitted_statistics(fit, fields, level).drop("id").with_columns(pl.col("row") - 1, fitted=True)
    left = np.ones(regression.cases.data.height, bool)
    left[table["row"].to_numpy()] = False
    if len((others := regression.cases.where(left[regression.cases.rows])).rows):
        outside = _outside(regression, fit, others)
        outside = outside.select(*(name for name in fields if name in outside.columns), row=others.rows, fitted=False)
        table = pl.concat([table, outside.drop_nulls("predicted")], how="diagonal_relaxed").sort("row")
    return table.with_columns(observed=regression.cases.data.valid(regression.outcome).gather(table["row"]))


def _outside(regression: Regression, fit: Fit, cases: Cases) -> pl.DataFrame:
    request, fills = regression.request, fit.design.fills or {}
    columns = [regression.outcome, *(each for each in request.variables if each.name in fit.names)]
    values = {each.name: np.nan_to_num(cases.values(each), nan=fills.get(each.name, np.nan)) for each in columns}
    weights = cases.values(request.weights) if request.weights else np.ones(len(cases.rows))
    return outside_statistics(fit, values, np.where(weights > 0, weights, np.nan), request.criterion("CIN") / 100)


def unselected_correlation(regression: Regression, fit: Fit) -> float:
    """Between the outcome and a model's predictions, in the cases that /SELECT left out."""
    cases = regression.cases.where(~np.isin(regression.cases.rows, regression.chosen.rows))
    values = np.array([cases.values(regression.outcome), _outside(regression, fit, cases)["predicted"].to_numpy()])
    return float(correlate(values, cases.frequencies).r[0, 1])


def save_scores(regressions: Sequence[Regression], session: Session) -> None:
    """The columns of /SAVE for one outcome. Each case gets the values of its own group's model."""
    request, data = regressions[0].request, regressions[0].cases.data
    words = [word for word in SAVEABLE if word in request.save]
    fitted = [each for each in regressions if not each.result.error]
    tables = [scores(each, (field for word in words for field in _fields(word))) for each in fitted]
    rows = np.concatenate([table["row"].to_numpy() for table in tables])
    used = {name for each in fitted for name in each.result.analysis.fit.names}
    coefficients = [name for name in fitted[0].result.analysis.fit.design.names if name in used]
    for word in words:
        parts = list(_parts(word, coefficients, regressions[0]))
        names = _names(word, request.save[word], [tag for tag, _, _ in parts], session.permanent)
        for name, (_, label, path) in zip(names, parts, strict=True):
            values = np.full(data.height, np.nan)
            values[rows] = np.concatenate([_column(table, *path) for table in tables])
            data.save(session, name, label, values)


def _fields(word: str) -> list[str]:
    field = SAVEABLE[word].field
    return [f"{field}_low", f"{field}_high"] if word in INTERVALS else [field]


def _parts(word: str, coefficients: Sequence[str], regression: Regression) -> Iterator[tuple[str, str, list[str]]]:
    """Each column's tag (the L of LMCI_1, the 0 of DFB0_1), its label, and where its values are."""
    statistic = SAVEABLE[word]
    if word in STATISTICS:
        yield "", statistic.label, [statistic.field]
    elif word in INTERVALS:
        level, outcome = format_level(regression.request.criterion("CIN") / 100), regression.outcome.name
        for tag, field in zip("LU", _fields(word), strict=True):
            yield tag, f"{level} {tag} CI for {outcome} {statistic.label}", [field]
    else:
        for number, name in enumerate(coefficients, int(regression.request.origin)):
            yield str(number), f"{statistic.label} {name.strip('()') if number == 0 else name}", [statistic.field, name]


def _names(word: str, typed: str | None, tags: Sequence[str], workspace: Workspace) -> list[str]:
    root = typed or SAVEABLE[word].root
    roots = [root + tag if word in PER_COEFFICIENT else tag + root for tag in tags]
    return roots if typed else [f"{root}_{workspace.free_suffix(roots)}" for root in roots]


def _column(table: pl.DataFrame, field: str, coefficient: str | None = None) -> Array:
    if coefficient is None:
        return table[field].to_numpy()
    columns = table[field].struct.unnest().to_dict() if field in table.columns else {}
    return columns[coefficient].to_numpy() if coefficient in columns else np.full(table.height, np.nan)
