"""Findings about the model: what could not be estimated, how it was chosen, and how much data it rests on."""

from collections.abc import Iterator, Mapping
from itertools import combinations

import numpy as np

from betaweight.analysis.analysis import Analysis
from betaweight.analysis.diagnostics.collinearity import VIF_WARNING, overlaps
from betaweight.analysis.finding import Finding, level_of
from betaweight.design.design import Design
from betaweight.design.formula import Term, product_of
from betaweight.fitting.fit import Capability
from betaweight.fitting.least_squares import least_squares
from betaweight.wording.messages import Words, named, setting
from betaweight.wording.numbers import amount, fixed, p_text
from betaweight.wording.words import counted, listing


def degenerate(analysis: Analysis) -> Iterator[Finding]:
    models, design = analysis.models, analysis.data.design
    aliased: dict[str, Mapping[int, float]] = {}
    for model in models if models[0].method == "enter" else models[-1:]:
        if model.method in ("enter", "remove") or model is models[-1]:
            for column, parts in model.fitted.aliased.items():
                aliased.setdefault(design.names[column], parts)
    if aliased:
        sums = listing((f"{name} {_dependency(design, parts)}" for name, parts in aliased.items()), most=5)
        loss = "It gets no coefficient" if len(aliased) == 1 else "They get no coefficients"
        if any(any(parts) for parts in aliased.values()):
            loss += ", and the other coefficients depend on which column went"
        message = f"In these cases, {sums}. {loss}. Remove the term that you need least, or merge sparse levels."
        yield Finding("aliased", "warning", tuple(aliased), message)
    if names := tuple(design.formula.terms[term].name for term in analysis.path.kept_out):
        yield Finding(
            "aliased",
            "warning",
            names,
            f"{listing(names)} did not enter, as a tolerance would fall below {analysis.spec.tolerance:g}: "
            "the other predictors hold almost all the same information. Remove one of the overlapping terms.",
            {"tolerance": analysis.spec.tolerance},
        )
    if perfect := next((model.fitted for model in (models[-1], models[0]) if model.fitted.perfect), None):
        equation = _dependency(design, least_squares(perfect).beyond_rounding(perfect.coefficients.b))
        yield Finding(
            "perfect_fit",
            "warning",
            (analysis.outcome,),
            f"{analysis.outcome} {equation} in every case. With no error left, "
            "standard errors and tests are undefined. Check whether the outcome was computed from these predictors.",
        )


def gaps_in_fit(analysis: Analysis) -> Iterator[Finding]:
    """Why a statistic of the final model's fit is undefined, where `perfect_fit` does not say."""
    fit = analysis.fit
    if not fit.slopes:
        cause = "The search kept no predictor" if fit.spec.searches else "The model has no slope"
        message = f"{cause}, so there is no F test and no interval for R², and all cases get the same prediction."
        yield Finding("undefined", "note", ("f",), message)
    elif not fit.intercept:
        yield Finding(
            "undefined",
            "note",
            ("r2",),
            "Without an intercept, R² is measured from zero rather than from the mean. It has no interval and no "
            "shrunken estimate, and cannot be compared with the R² of a model that has an intercept.",
        )
    if fit.has(Capability.SUMS_OF_SQUARES) and fit.statistics.cp is None and not fit.perfect:
        message = "Cp is undefined: it needs the error of the model with every candidate, and that model leaves none."
        yield Finding("undefined", "note", ("cp",), f"{message} Compare models by BIC.")


def _dependency(design: Design, weights: Mapping[int, float]) -> str:
    """Such as "= a + 2 × b". Column 0 is the constant."""
    if not any(weights):
        return f"is always {amount(weights.get(0, 0))}"
    text = "="
    for place, (column, weight) in enumerate(list(weights.items())[:8]):
        size, name = amount(abs(weight)), design.names[column]
        sign = (" − " if weight < 0 else " + ") if place else (" −" if weight < 0 else " ")
        text += sign + (size if column == 0 else name if size == "1" else f"{size} × {name}")
    return text + (" + …" if len(weights) > 8 else "")


def sample_size(analysis: Analysis) -> Iterator[Finding]:
    n, k, screened = analysis.data.sample.n, len(analysis.fit.slopes), analysis.path.screened
    validation = setting(show="validation")
    if n < 15 or (n < 10 * k and not analysis.spec.penalised):
        words: Words = f"There are only {counted(n, 'case')}, so estimates are imprecise. Treat them as rough."
        if k:
            words = (
                f"There are {counted(n, 'case')} for {counted(k, 'slope')}, where 10 to 15 for each is the "
                "usual minimum. Estimates are imprecise and R² overstates the fit. "
                f"Use {'fewer predictors' if k > 1 else 'more cases'}; " + validation + " tells how far R² shrinks."
            )
        serious = n < 5 * k or n - len(analysis.fit.estimated) < 10
        yield Finding("small_sample", level_of(serious), (), words, {"n": n, "slopes": k})
    if screened:
        yield Finding(
            "selection_optimism",
            "warning",
            (),
            f"The search screened {counted(screened, 'candidate')} on these same cases. It keeps whatever chance "
            "favoured, so p values are too small, and coefficients and R² too large. Treat the model as exploratory; "
            + validation
            + " repeats the search to show what it is worth.",
            {"candidates": screened},
        )
        if n < 40 * screened:
            yield Finding(
                "cases_per_candidate",
                level_of(n < 10 * screened),
                (),
                f"There are {amount(round(n / screened, 1))} cases for each candidate, and a stable search needs "
                "about 50. Another sample would often choose other terms. Narrow the candidates by theory first.",
                {"n": n, "candidates": screened},
            )


def _few_clusters(analysis: Analysis, clusters: int, df: float) -> Iterator[Finding]:
    fit, spec = analysis.fit, analysis.spec
    about, evidence = (spec.cluster or spec.strata or "",), {"clusters": clusters}
    if fit.se_kind == "cluster" and clusters < 30:
        words = (
            f"There are {clusters:g} clusters. With fewer than about 30, clustered standard errors tend to be "
            "too small. Correct them and their degrees of freedom with " + setting(se="cr2") + "."
        )
        if spec.sampling_weights:
            words += " If the survey numbers its clusters within strata, name those with " + named("strata") + "."
        yield Finding("few_clusters", level_of(clusters < 15), about, words, evidence)
    elif fit.se_kind == "survey" and df < 8:
        said = f"The design leaves {counted(df, 'degree')} of freedom for these cases, so the standard errors are "
        yield Finding("few_clusters", "note", about, said + "themselves uncertain. Widen the subpopulation.", evidence)
    elif fit.se_kind == "cr2":
        thin = np.array(fit.names)[np.asarray(fit.coefficients.df < 4)].tolist()
        if thin := [name for name in thin if name in fit.names[fit.intercept :]]:
            said = f"The test of {listing(thin)} rests on very few clusters, with under 4 degrees of freedom. "
            yield Finding("few_clusters", "note", about, said + "Trust it only if p is well under .01.", evidence)


def standard_errors(analysis: Analysis) -> Iterator[Finding]:
    fit = analysis.fit
    if fit.se_kind == "classical" or fit.perfect or not fit.estimated or not fit.has(Capability.TESTS):
        return
    covariance = least_squares(fit).inference
    yield from _few_clusters(analysis, covariance.clusters, covariance.df)
    names = tuple(np.array(fit.names)[np.isnan(fit.coefficients.se)].tolist())
    if covariance.blind is not None:
        yield Finding(
            "lone_case",
            "warning",
            names,
            f"The model fits {counted(len(covariance.blind), 'case')} exactly (leverage 1), as happens to the only "
            "case in a level, and that leaves no residual to tell a variance by. So there is no "
            f"{fit.se_kind.upper()} standard error or test for {listing(names)}. "
            "Merge that level with another, or leave the case out.",
            {"cases": len(covariance.blind)},
        )
    elif names:
        yield Finding(
            "undefined",
            "warning",
            names,
            f"There is no robust standard error for {listing(names)}: the residuals that matter are all zero, as "
            "when a level's cases share one value or form one cluster. "
            "Merge such levels, or use classical standard errors.",
        )
    elif fit.slopes and np.isnan(fit.model_test.f):
        yield Finding(
            "undefined",
            "note",
            (),
            "The model's F is undefined: these robust standard errors cannot test so many coefficients at once, as "
            "there are too few clusters or a level lies within one. Tests of fewer coefficients stand.",
        )


def missing_parts(analysis: Analysis) -> Iterator[Finding]:
    formula, factors = analysis.data.formula, analysis.data.design.factors
    terms = [formula.terms[term] for term in analysis.fit.terms]
    present = {term.key for term in terms}
    absent: dict[Term, str] = {}
    for term in (term for term in terms if term.degree > 1):
        lower = [product_of(parts) for parts in combinations(term.parts, len(term.parts) - 1) if parts]
        lower += [product_of([(name, power - 1)]) for name, power in term.parts if power > 1]
        for part in lower:
            # Without `age`, `site:age` gives a slope for every level, which loses nothing.
            dropped = {name for name, _ in term.parts} - {name for name, _ in part.parts}
            nested = dropped and dropped <= factors.keys() and len(part.parts) + 1 == len(term.parts)
            if part.key not in present and not nested:
                absent.setdefault(part, term.name)
    if absent:
        names, typed = tuple(map(formula.spelled, absent)), tuple(formula.spelled(t, formula.typed) for t in absent)
        yield Finding(
            "missing_main_effect",
            "warning",
            names,
            f"The model has {listing(dict.fromkeys(absent.values()))} without {listing(names)}. The result then "
            "depends on where each scale's zero lies, and may only echo the missing part. "
            f"Add {listing(typed)}.",
            terms=typed,
        )


def collinearity(analysis: Analysis) -> Iterator[Finding]:
    if analysis.fit.has(Capability.TESTS) and (found := overlaps(analysis.fit)):
        worst, serious = found[0], [each for each in found if each.vif > VIF_WARNING]
        listed = serious or found
        rest = [f"{each.term} ({fixed(each.vif, 1)})" for each in listed[1:]]
        yield Finding(
            "collinearity",
            level_of(serious),
            tuple(each.term for each in listed),
            f"{worst.term} overlaps with {listing(worst.others) or 'the others'} (VIF {fixed(worst.vif, 1)}), "
            f"which makes its standard error {fixed(worst.vif**0.5, 1)} times as large"
            + (f"; also high: {listing(rest, most=5)}. " if rest else ". ")
            + "Predictions are not harmed, but separate effects are hard to tell apart. "
            + ("Combine them or drop one. " if serious else "")
            + "For the details, see "
            + setting(show="collinearity")
            + ".",
            {"vif": {each.term: each.vif for each in listed}},
        )


def blocks(analysis: Analysis) -> Iterator[Finding]:
    for model in (model for model in analysis.models[1:] if model.method == "enter"):
        r2, p = model.change.r2, model.change.p
        if p is not None and p < analysis.spec.alpha and r2 < 0.01:
            yield Finding(
                "trivial_block",
                "note",
                model.entered,
                f"Block {model.block} is significant ({p_text(p)}) but explains only a further "
                f"{100 * r2:{'.2f' if r2 > 1e-4 else '.1g'}}% of the variance. "
                "It is reliable rather than large. Judge it by its coefficients in the outcome's own units.",
                {"block": model.block, "r2": r2, "p": p},
            )
