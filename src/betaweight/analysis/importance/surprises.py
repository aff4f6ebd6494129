"""The section of patterns, and the notes that explain where the correlations and the model seem to disagree."""

from collections.abc import Iterator, Sequence

import numpy as np

from betaweight.analysis.analysis import Analysis, Section
from betaweight.analysis.finding import Finding
from betaweight.analysis.importance.patterns import Causes, Pattern, classify, pattern_table
from betaweight.analysis.term_tests import term_tests
from betaweight.core.distributions.tails import holm
from betaweight.fitting.fit import Capability
from betaweight.fitting.least_squares import LeastSquares, least_squares
from betaweight.wording.messages import setting
from betaweight.wording.numbers import format_number, p_text, whole_percent
from betaweight.wording.words import listing

_MOST_SUPPRESSED = 3


def unasked_surprises(analysis: Analysis) -> Iterator[Finding]:
    """With robust errors each correlation's test takes a pass of its own, so those wait to be asked for."""
    fit = analysis.fit
    if fit.se_kind == "classical" and not fit.perfect and fit.has(Capability.SUMS_OF_SQUARES):
        yield from _surprises(analysis)


def _surprises(analysis: Analysis) -> Iterator[Finding]:
    fit = least_squares(analysis.fit)
    patterns = classify(fit)
    if len(fit.terms) < 2 or not patterns or not fit.intercept:
        return
    yield from _suppression(fit, patterns)
    alpha, p = fit.spec.alpha, fit.model_test.p
    related = [each for each in patterns if each.r_p < alpha]
    if p >= alpha and related:
        survives = holm(np.array([each.r_p for each in patterns])).min() < alpha
        yield Finding(
            "null_washout",
            "note",
            tuple(each.name for each in related),
            f"The outcome correlates significantly with {listing(each.name for each in related)}, but the model is "
            f"not significant ({p_text(p)}). "
            + (
                "The strongest correlation survives Holm's correction, so it is unlikely to be chance. "
                "Confirm it in a smaller model chosen beforehand."
                if survives
                else f"Among {len(patterns)} correlations that is probably chance: none survives Holm's correction. "
                "Do not report it as a finding without new data."
            ),
            {"p": p},
        )
    if p < alpha and not related and not _any_term_alone(fit) and not _any_term(fit, products_only=True):
        yield Finding(
            "multivariate_power",
            "note",
            (),
            f"Alone, no predictor is significantly related to the outcome, yet the model is significant "
            f"({p_text(p)}). Report them together, and do not screen them by correlation.",
            {"p": p},
        )
    if p < alpha and all(each.p >= alpha for each in patterns) and not _any_term(fit):
        unique = float(term_tests(fit)["ss"].sum()) / fit.solution.ssr
        shared = (
            f" Of what the predictors explain, {whole_percent(1 - unique)} is shared among them."
            if unique < 0.75
            else ""
        )
        yield Finding(
            "no_unique_contribution",
            "note",
            (),
            f"The model is significant ({p_text(p)}), but no single term is.{shared} "
            "They matter as a set; " + setting(show="importance") + " divides R² among them.",
            {"p": p, "shared": 1 - unique},
        )


def _any_term(fit: LeastSquares, products_only: bool = False) -> bool:
    """Whether a term is significant as a whole, which its coefficients need not show: a factor, or a product's part."""
    tests = zip(fit.terms, term_tests(fit)["p"].fill_null(1), strict=True)
    return any(p < fit.spec.alpha and (fit.design.formula.terms[t].degree > 1 or not products_only) for t, p in tests)


def _any_term_alone(fit: LeastSquares) -> bool:
    """Whether a term of several columns is significant in a model of its own."""
    wide = (term for term in fit.terms if len(fit.kept(term)) > 1)
    return any(LeastSquares(fit.data, (term,), "classical").model_test.p < fit.spec.alpha for term in wide)


def _suppression(fit: LeastSquares, patterns: Sequence[Pattern]) -> Iterator[Finding]:
    formula, design = fit.design.formula, fit.design
    # A level's coefficient, or one that a product makes conditional, does not answer the same question as its r.
    tangled = {each for term in fit.terms if formula.requires[term] for each in (term, *formula.requires[term])}
    found = [
        each
        for each in patterns
        if each.pattern in ("reversed", "suppressor")
        and each.term not in tangled
        and len(design.groups[each.term]) == 1
    ]
    for each in sorted(found, key=lambda each: -abs(each.beta - each.r))[:_MOST_SUPPRESSED]:
        r = format_number(each.r, "bounded")
        because = Causes(fit).of(each)
        held = f"{listing(because, most=5)} {'is' if len(because) == 1 else 'are'} held constant"
        if each.pattern == "reversed":
            story = f"goes one way with {formula.outcome} alone (r = {r}), but the other way once {held}"
        else:
            story = f"is not significantly related to {formula.outcome} alone (r = {r})"
            story += f", but matters once {held}"
        yield Finding(
            "suppression",
            "note",
            (each.name, *because),
            f"{each.name} {story} (β = {format_number(each.beta, 'statistic')} in the full model). "
            "Its coefficient compares cases that are alike on the rest, and says nothing of it alone. "
            "Report both numbers; " + setting(show="patterns") + " lists them.",
            {"pattern": each.pattern, "r": each.r, "beta": each.beta},
        )


def _is_quick(analysis: Analysis) -> bool:
    columns = len(analysis.fit.columns)
    return columns <= 100 and (analysis.fit.se_kind == "classical" or analysis.pass_size * columns <= 2e7)


PATTERNS = Section(
    {"patterns": lambda analysis: pattern_table(least_squares(analysis.fit))},
    needs=(Capability.SUMS_OF_SQUARES,),
    applies=lambda analysis: analysis.is_tested and len(analysis.fit.terms) > 1,
    quick=_is_quick,
    findings=_surprises,
)
