"""UNIANOVA's tables of the groups and of the model."""

from collections.abc import Mapping, Sequence
from itertools import product
from math import prod
from typing import Any

import numpy as np

from betaweight.analysis.diagnostics.checks import levene_test
from betaweight.analysis.model.spss_anova import intercept_test, parameters, sizes_of
from betaweight.core.arrays import Array, ratio
from betaweight.errors import Unavailable
from betaweight.report.document import Column, Table
from betaweight.spss import workspace
from betaweight.spss.glm.fitting import Anova
from betaweight.spss.table_cells import ANOVA, F_TEST, MEAN_SD_N, SIG, Line, N, figure, interval, table, three
from betaweight.wording.numbers import format_number

_MOST_CELLS = 5_000
_ROMAN = ("I", "II", "III", "IV")


def about(anova: Anova) -> str:
    """The note under every table."""
    weights = anova.request.weights
    weighted = f" Weighted Least Squares Regression - Weighted by {weights.label}." if weights else ""
    return f"Dependent Variable: {anova.request.outcome.label}.{weighted}"


def bounds(anova: Anova) -> dict[str, Column]:
    return interval(anova.fit.spec.level, end=" Bound")


def factors(anova: Anova) -> Table:
    lines = []
    for column in anova.request.factors:
        values, places = anova.levels(column)
        counts, labels = np.bincount(places, anova.frequencies), column.variable.value_labels
        for value, n in zip(values, counts, strict=True):
            lines.append([column.label, workspace.shown(value), [labels.get(value, ""), n]])
    return table("Between-Subjects Factors", "factors", ["", ""], {"label": Column("Value Label"), "n": N}, lines)


def observed(anova: Anova, cells: Array, count: int) -> tuple[Array, Array, Array, Array]:
    """For each cell: its cases, their weight, and the outcome's mean and variance."""
    weight = anova.frequencies * anova.precision
    n, total = np.bincount(cells, anova.frequencies, count), np.bincount(cells, weight, count)
    mean = ratio(np.bincount(cells, weight * anova.outcome, count), total)
    squares = np.bincount(cells, weight * (anova.outcome - mean[cells]) ** 2, count)
    return n, total, mean, ratio(squares, np.maximum(n - 1, 0))


def descriptives(anova: Anova) -> Table:
    """Every cell, and the totals over each set of factors."""
    columns = anova.request.factors
    levels = [anova.levels(column) for column in columns]
    names = [[*map(column.shown, values), "Total"] for column, (values, _) in zip(columns, levels, strict=True)]
    if (count := prod(map(len, names))) > _MOST_CELLS:
        raise Unavailable(f"The descriptive statistics would have {count:,} rows.")
    found: dict[int, dict[str, float]] = {}
    for totalled in product((False, True), repeat=len(columns)):
        cells = np.zeros(len(anova.cases.rows), int)
        for (values, places), is_total in zip(levels, totalled, strict=True):
            cells = cells * (len(values) + 1) + (len(values) if is_total else places)
        n, _, mean, variance = observed(anova, cells, count)
        found |= {at: {"mean": mean[at], "sd": np.sqrt(variance[at]), "n": n[at]} for at in np.flatnonzero(n).tolist()}
    lines = [[*(labels or [""]), found[at]] for at, labels in enumerate(product(*names)) if at in found]
    stubs = [column.label for column in columns] or [""]
    return table("Descriptive Statistics", "descriptives", stubs, MEAN_SD_N, lines, about(anova))


def levene(anova: Anova) -> Table:
    """Across the cells of all the factors, whether or not the design has them."""
    cells = anova.cases.cell_numbers(anova.request.factors)
    sizes = np.abs(anova.statistics("residual")["residual"].to_numpy()) * np.sqrt(anova.precision)
    test = levene_test(np.array([np.bincount(cells, anova.frequencies * sizes**power) for power in range(3)]))
    shown, lines = F_TEST | {"f": figure("F")}, [["Based on Mean", [test.statistic, test.df, test.df2, test.p]]]
    what = "Tests the null hypothesis that the error variance of the dependent variable is equal across groups."
    return table("Levene's Test of Equality of Error Variances", "levene", [""], shown, lines, about(anova), what)


def size_columns(anova: Anova) -> dict[str, Column]:
    shown = {"eta2": figure("Partial Eta Squared")} if anova.request.prints("ETASQ") else {}
    power = {"noncentrality": figure("Noncent. Parameter"), "power": figure("Observed Power")}
    return shown | (power if anova.request.prints("OPOWER") else {})


def anova_columns(anova: Anova, ss: str = "Sum of Squares") -> dict[str, Column]:
    return ANOVA | {"ss": figure(ss)} | size_columns(anova)


def source(anova: Anova, test: Mapping[str, Any]) -> dict[str, Any]:
    ss, df = test.get("ss"), test["df"]
    return {**test, "ms": ss / df if df and ss is not None else None, **sizes_of(anova.fit, test.get("f"), df)}


def error_source(anova: Anova) -> dict[str, Any]:
    return source(anova, {"ss": anova.fit.statistics.ss_residual, "df": anova.fit.statistics.df_residual})


def between_subjects(anova: Anova) -> Table:
    fit, request, statistics = anova.fit, anova.request, anova.fit.statistics
    if request.ss_type == 4 and fit.aliased:
        raise Unavailable("With an empty cell, betaweight has no Type IV sums of squares. Use SSTYPE(3).")
    model = {"ss": statistics.ss_regression, "df": statistics.df1, "f": statistics.f, "p": statistics.p}
    tests: dict[str, Mapping[str, Any]] = {"Corrected Model" if fit.intercept else "Model": model}
    tests |= {"Intercept": intercept_test(fit, min(request.ss_type, 3))} if fit.intercept else {}
    names = {term.name: _term_name(term.parts) for term in fit.design.formula.terms}
    rows = [*tests.items(), *((names[each["term"]], each) for each in anova.result.models[-1].term_tests.to_dicts())]
    lines: list[Line] = [[name, source(anova, test)] for name, test in rows]
    n, total = anova.frequencies.sum(), anova.frequencies * anova.precision @ anova.outcome**2
    lines += [["Error", error_source(anova)], ["Total", {"ss": total, "df": n}]]
    lines += [["Corrected Total", {"ss": statistics.ss_total, "df": n - 1}]] if fit.intercept else []
    r2, adjusted = (format_number(each, "r2") for each in (statistics.r2, statistics.adj_r2))
    shown = anova_columns(anova, f"Type {_ROMAN[request.ss_type - 1]} Sum of Squares")
    said = about(anova), f"R Squared = {r2} (Adjusted R Squared = {adjusted})."
    return table("Tests of Between-Subjects Effects", "between_subjects", ["Source"], shown, lines, *said)


def _term_name(parts: Sequence[tuple[str, int]], levels: Mapping[str, str] | None = None) -> str:
    names = (name for name, power in parts for _ in range(power))
    return " * ".join(f"[{name}={levels[name]}]" if levels and name in levels else name for name in names)


def parameter_estimates(anova: Anova) -> Table:
    fit = anova.fit
    labels, kept, weights = parameters(fit)
    found, lines = fit.contrast(weights).columns(), []
    estimates = {place: {key: values[at] for key, values in found.items()} for at, place in enumerate(kept)}
    for place, (term, cell) in enumerate(labels):
        name = "Intercept"
        if term is not None:
            own = zip(fit.design.codings[term], cell, strict=True)
            levels = {factor: fit.design.factors[factor].stored[at] for factor, at in own}
            name = _term_name(fit.design.formula.terms[term].parts, levels)
        if row := estimates.get(place):
            row |= sizes_of(fit, row["t"] ** 2, 1) | {"noncentrality": abs(row["t"])}
        lines.append([name, row or {"b": three(0, "ᵃ")}])
    shown = (
        {"b": figure("B"), "se": figure("Std. Error"), "t": figure("t"), "p": SIG} | bounds(anova) | size_columns(anova)
    )
    redundant = "a. This parameter is set to zero because it is redundant." if len(kept) < len(labels) else ""
    return table("Parameter Estimates", "parameters", ["Parameter"], shown, lines, about(anova), redundant)
