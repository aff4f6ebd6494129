"""UNIANOVA's tables of means and their differences: EMMEANS, CONTRAST and POSTHOC."""

from collections.abc import Iterator, Sequence
from itertools import product
from math import comb
from typing import Any

import numpy as np
import polars as pl

from betaweight.analysis.descriptives.post_hoc import (
    ADJUSTMENTS,
    WITH_SUBSETS,
    Observed,
    differences,
    homogeneous_subsets,
)
from betaweight.analysis.effects.means import adjusted_means, compared, comparisons, means_table, pairs_table
from betaweight.analysis.effects.moderation import independent_rows, level_differences
from betaweight.analysis.model.spss_anova import marginal_means
from betaweight.analysis.term_tests import contrast_test
from betaweight.core.arrays import Array
from betaweight.errors import InputError
from betaweight.report.document import Table
from betaweight.spss.glm.fitting import Anova
from betaweight.spss.glm.model_tables import about, anova_columns, bounds, error_source, observed, source
from betaweight.spss.glm.request import Choice, Means
from betaweight.spss.post_hoc import TITLES, control_place, subsets_table
from betaweight.spss.table_cells import SIG, Line, figure, table, three
from betaweight.spss.workspace import Column
from betaweight.wording.numbers import format_limit, format_number

_DEGREES = ("Linear", "Quadratic", "Cubic")
_MOST_PAIRS = 5_000


def _marginal(anova: Anova, means: Means) -> tuple[list[tuple[str, ...]], Array, Array]:
    return marginal_means(anova.fit, [each.name for each in means.factors], means.held)


def _slices(anova: Anova, means: Means) -> Iterator[tuple[tuple[str, ...], Array]]:
    """The rows of the compared factor's means, at each combination of the other factors' levels."""
    assert means.compared
    others = tuple(each for each in means.factors if each != means.compared)
    labels, rows, _ = _marginal(anova, means._replace(factors=(*others, means.compared)))
    count = len(anova.fit.design.factors[means.compared.name].levels)
    return ((labels[at][:-1], rows[at : at + count]) for at in range(0, len(rows), count))


def _pairs(anova: Anova, means: Means, rows: Array) -> pl.DataFrame:
    assert means.compared
    name = means.compared.name
    return compared(anova.fit, name, anova.fit.design.factors[name].levels, rows, ADJUSTMENTS[means.method])


def stated_results(anova: Anova) -> dict[str, pl.DataFrame]:
    """The keys `means` and `comparisons`, with the syntax's own numbers where it gives any for a term."""
    asked, means, pairs = anova.request.asked, {}, dict[str, pl.DataFrame]()
    for each in (each for each in asked.get("EMMEANS", ())[::-1] if each.factors):
        term, (labels, rows, _) = ":".join(column.name for column in each.factors), _marginal(anova, each)
        means[term] = means_table(anova.fit, term, labels, rows)
        pairs |= {term: _pairs(anova, each, rows)} if each.factors == (each.compared,) else {}
    for choice in (each for each in asked.get("POSTHOC", ()) if each.kind in ADJUSTMENTS):
        pairs.setdefault(choice.factor.name, _post_hoc_pairs(anova, choice))
    return {
        key: pl.concat([*reversed(own.values()), usual(anova.fit).filter(~pl.col("term").is_in(list(own)))])
        for key, own, usual in (("means", means, adjusted_means), ("comparisons", pairs, comparisons))
        if own
    }


def marginal_tables(anova: Anova, means: Means) -> Iterator[Table]:
    fit, (labels, rows, modified) = anova.fit, _marginal(anova, means)
    records = means_table(fit, "", labels, rows).to_dicts()
    for record, is_modified in zip(records, modified, strict=True):
        record["mean"] = "." if record["mean"] is None else three(record["mean"], "ᵃ" if is_modified else "")
    values = {
        c.label: means.held.get(c.name, fit.data.profile[c.name].mean)
        for c in anova.request.covariates
        if c.name in fit.data.profile
    }
    held = ", ".join(f"{label} = {format_number(value, decimals=4)}" for label, value in values.items())
    said = [
        about(anova),
        held and f"Covariates appearing in the model are evaluated at the following values: {held}.",
        "a. Based on modified population marginal mean: empty cells are left out." if modified.any() else "",
        "A dot marks a mean that cannot be estimated." if any(each["mean"] == "." for each in records) else "",
    ]
    shown = {"mean": figure("Mean"), "se": figure("Std. Error"), **bounds(anova)}
    stubs = [each.label for each in means.factors]
    lines = [[*(label or [""]), each] for label, each in zip(labels, records, strict=True)]
    title = f"Estimated Marginal Means: {' * '.join(stubs) or 'Grand Mean'}"
    yield table(title, "emmeans", stubs or [""], shown, lines, *said)
    if means.compared:
        yield from _comparison_tables(anova, means, means.compared)


def _comparison_tables(anova: Anova, means: Means, factor: Column) -> Iterator[Table]:
    stubs, pairs, tests = [each.label for each in means.factors if each != factor], [], []
    for within, rows in _slices(anova, means):
        pairs += [[*within, *line] for line in _both_ways(anova, factor, _pairs(anova, means, rows))]
        test = source(anova, contrast_test(anova.fit, level_differences(anova.fit, rows)))
        tests += [[*within, "Contrast", test], [*within, "Error", error_source(anova)]]
    method = "Least Significant Difference (none)" if means.method == "LSD" else TITLES[means.method]
    said = "Based on estimated marginal means.", f"Adjustment for multiple comparisons: {method}."
    yield _differences_table(anova, "Pairwise Comparisons", "pairwise", stubs, factor, pairs, *said)
    what = (
        f"Each F tests the effect of {factor.label}, from the pairwise comparisons among the estimated marginal means."
    )
    yield table("Univariate Tests", "univariate", [*stubs, ""], anova_columns(anova), tests, about(anova), what)


def _check_pairs(factor: Column, count: int) -> None:
    if count > _MOST_PAIRS:
        raise InputError(f"{factor.name} has {count:,} pairs of levels, which is too many to list.")


def _both_ways(anova: Anova, factor: Column, pairs: pl.DataFrame, mirrored: bool = True) -> Iterator[Line]:
    _check_pairs(factor, len(pairs))
    other_way = {"difference": -pl.col("difference"), "ci_low": -pl.col("ci_high"), "ci_high": -pl.col("ci_low")}
    both = pl.concat([pairs, pairs.with_columns(level="versus", versus="level", **other_way)]) if mirrored else pairs
    found: dict[tuple[str, ...], dict[str, Any]] = {(each["level"], each["versus"]): each for each in both.to_dicts()}
    for key in product(anova.fit.design.factors[factor.name].levels, repeat=2):
        if each := found.get(key):
            is_clear = each["p_adjusted"] is not None and each["p_adjusted"] < anova.fit.spec.alpha
            yield [*key, each | {"difference": three(each["difference"], "*" if is_clear else "") or "."}]


def _differences_table(
    anova: Anova, title: str, key: str, stubs: list[str], factor: Column, lines: Sequence[Line], *notes: str
) -> Table:
    shown = {"difference": figure("Mean Difference (I-J)"), "se": figure("Std. Error"), "p_adjusted": SIG}
    marked = f"* The mean difference is significant at the {format_limit(anova.fit.spec.alpha)} level."
    stubs = [*stubs, f"(I) {factor.label}", f"(J) {factor.label}"]
    return table(title, key, stubs, shown | bounds(anova), lines, about(anova), *notes, marked)


def _observed(anova: Anova, factor: Column) -> tuple[Sequence[str], Observed]:
    levels, statistics = anova.fit.design.factors[factor.name].levels, anova.fit.statistics
    groups = observed(anova, anova.levels(factor)[1], len(levels))
    return levels, Observed(*groups, statistics.see**2, statistics.df_residual)


def _post_hoc_pairs(anova: Anova, choice: Choice) -> pl.DataFrame:
    fit, (levels, groups) = anova.fit, _observed(anova, choice.factor)
    control = control_place(choice.kind, choice.numbers, choice.factor.name, len(levels))
    pairs = differences(groups, choice.kind, fit.spec.level, control)
    return pairs_table(choice.factor.name, levels, pairs, fit.statistics.see, ADJUSTMENTS[choice.kind])


def post_hoc(anova: Anova, factor: Column) -> Iterator[Table]:
    choices = [each for each in anova.request.asked["POSTHOC"] if each.factor == factor]
    lines = [
        [TITLES[choice.kind], *line]
        for choice in choices
        if choice.kind in ADJUSTMENTS
        for line in _both_ways(anova, factor, _post_hoc_pairs(anova, choice), mirrored=choice.kind != "DUNNETT")
    ]
    error = f"Based on observed means. The error term is Mean Square(Error) = {anova.fit.statistics.see**2:.3f}."
    if lines:
        yield _differences_table(anova, f"Multiple Comparisons: {factor.label}", "posthoc", [""], factor, lines, error)
    yield from (_subsets(anova, choice, error) for choice in choices if choice.kind in WITH_SUBSETS)


def _subsets(anova: Anova, choice: Choice, error: str) -> Table:
    levels, groups = _observed(anova, choice.factor)
    _check_pairs(choice.factor, comb(len(levels), 2))
    found = homogeneous_subsets(groups, choice.kind, anova.fit.spec.level)
    subsets = [([levels[at] for at in places], p) for places, p in found]
    said = about(anova), error, f"Uses Harmonic Mean Sample Size = {1 / np.mean(1 / groups.weight):.3f}."
    rows = zip(levels, groups.n, groups.mean, strict=True)
    return subsets_table(f"Homogeneous Subsets: {TITLES[choice.kind]}", choice.factor.label, rows, subsets, *said)


def _contrast_weights(choice: Choice, count: int) -> dict[str, Array]:
    unit, places, numbers = np.eye(count), range(1, count), np.array(choice.numbers)
    match choice.kind:
        case "DEVIATION" | "SIMPLE":
            base = control_place(choice.kind, choice.numbers, choice.factor.name, count)
            versus, other = ("Mean", unit.mean(0)) if choice.kind == "DEVIATION" else (f"Level {base + 1}", unit[base])
            return {f"Level {at + 1} vs. {versus}": unit[at] - other for at in range(count) if at != base}
        case "DIFFERENCE":
            names = (f"Level {at + 1} vs. {'Previous' if at > 1 else 'Level 1'}" for at in places)
            return {name: unit[at] - unit[:at].mean(0) for at, name in enumerate(names, 1)}
        case "HELMERT":
            names = (f"Level {at} vs. {'Later' if at < count - 1 else f'Level {count}'}" for at in places)
            return {name: unit[at - 1] - unit[at:].mean(0) for at, name in enumerate(names, 1)}
        case "REPEATED":
            return {f"Level {at} vs. Level {at + 1}": unit[at - 1] - unit[at] for at in places}
        case "SPECIAL" if len(numbers) and len(numbers) % count == 0:
            return {f"L{at}": row for at, row in enumerate(numbers.reshape(-1, count), 1)}
        case "POLYNOMIAL" if len(numbers) == len(set(choice.numbers)) and len(numbers) in (0, count):
            metric, basis = numbers if len(numbers) else np.arange(count), np.full((1, count), count**-0.5)
            for _ in places:
                row = (metric - metric.mean()) * basis[-1]
                for _ in range(2):  # twice, so that high orders stay orthogonal
                    row -= basis.T @ (basis @ row)
                basis = np.vstack([basis, row / np.linalg.norm(row)])
            return {_DEGREES[at - 1] if at < 4 else f"Order {at}": basis[at] for at in places}
    raise InputError(f"{choice.kind} needs one number for each of the {count} levels of {choice.factor.name}.")


def contrast_tables(anova: Anova, choice: Choice) -> Iterator[Table]:
    fit, rows = anova.fit, marginal_means(anova.fit, [choice.factor.name], {})[1]
    named = _contrast_weights(choice, len(rows))
    weights = np.reshape(list(named.values()), (-1, len(rows))) @ rows
    weights[np.abs(weights) < 1e-13 * np.abs(rows).max(axis=0)] = 0
    found = fit.contrast(weights).columns()
    lines = [[name, {key: values[at] for key, values in found.items()}] for at, name in enumerate(named)]
    shown = {"b": figure("Contrast Estimate"), "se": figure("Std. Error"), "p": SIG, **bounds(anova)}
    stub = f"{choice.factor.label} {choice.kind.capitalize()} Contrast"
    yield table("Contrast Results (K Matrix)", "contrasts", [stub], shown, lines, about(anova))
    test = source(anova, contrast_test(fit, independent_rows(fit, weights)))
    lines = [["Contrast", test], ["Error", error_source(anova)]]
    yield table("Test Results", "contrast_test", ["Source"], anova_columns(anova), lines, about(anova))
