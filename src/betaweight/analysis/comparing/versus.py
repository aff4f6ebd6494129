"""A model against the one before it, and the focus's p values over several outcomes."""

import numpy as np
import polars as pl

from betaweight.analysis.analysis import Analysis, Section
from betaweight.analysis.comparing.specs import CODING, for_a_test, terms_text
from betaweight.analysis.frames import numbers, records, texts
from betaweight.analysis.groups import analyses_of
from betaweight.caching import remembered
from betaweight.core.arrays import defined
from betaweight.core.distributions import tails
from betaweight.data.source import Source
from betaweight.errors import InputError
from betaweight.fitting.fit import Capability, Change, Fit
from betaweight.frozen import frozen
from betaweight.spec import Spec


@frozen
class Versus:
    """Differences are this model's less those of the other, which is model number `model` of this outcome."""

    model: int
    r2: float | None
    aic: float | None
    adds: Change | None  # its terms, added to the other
    lacks: Change | None  # the other's terms, added to it


def family(analysis: Analysis) -> list[Analysis]:
    """The models of its outcome and group, itself among them."""
    every = analysis.siblings.analyses if analysis.siblings else [analysis]
    return [each for each in every if each.outcome == analysis.outcome]


def number_of(analysis: Analysis) -> int:
    return family(analysis).index(analysis) + 1


@remembered
def versus(analysis: Analysis) -> Versus | None:
    number = number_of(analysis) - 1
    if not number or (before := family(analysis)[number - 1]).error:
        return None
    now, then = analysis.fit.statistics, before.fit.statistics
    alike = analysis.fit.intercept == before.fit.intercept
    same_cases = analysis.data.sample.n == before.data.sample.n
    return Versus(
        number,
        now.r2 - then.r2 if alike else None,
        now.aic - then.aic if same_cases and now.aic is not None and then.aic is not None else None,
        _added(analysis, before) if alike else None,
        _added(before, analysis) if alike else None,
    )


def is_fixed(analysis: Analysis) -> bool:
    """Whether it holds just the terms that were typed, so that a test between models means what it says."""
    return set(analysis.spec.methods) == {"enter"} and analysis.fit.has(Capability.TESTS)


def _added(new: Analysis, base: Analysis) -> Change | None:
    """None if it brings nothing, or if there can be no test."""
    if not is_fixed(new) or _within(new.fit, base.fit) is not None:
        return None
    if (terms := _within(base.fit, new.fit)) is not None:
        change = new.fit.change_from(new.fit.refit(terms))
    else:
        try:
            joined = next(each for each in _fitted(new.source, _joined(base, new)) if each.group == new.group)
            change = joined.fit.change_from(joined.models[0].fitted)
        except InputError:
            return None
    return change if change.df1 else None


def _within(small: Fit, large: Fit) -> tuple[int, ...] | None:
    """The terms of the larger model that are the smaller one's, column for column, if it has them all."""

    def columns(fit: Fit) -> dict[tuple[str, ...], int]:
        design = fit.design
        names = ((design.formula.terms[at].name, *(design.names[c] for c in design.groups[at])) for at in fit.terms)
        return dict(zip(names, fit.terms, strict=True))

    wanted, held = columns(small), columns(large)
    return tuple(sorted(held[key] for key in wanted)) if wanted.keys() <= held.keys() else None


def _joined(base: Analysis, new: Analysis) -> Spec:
    first, second = base.data.formula, new.data.formula
    coded = [{*each.factors, *each.splines} for each in (first, second)]
    options = {name: tuple(dict.fromkeys(getattr(base.spec, name) + getattr(new.spec, name))) for name in CODING}
    options["categorical"] += (*first.factors, *second.factors)
    blocks = terms_text(first, coded[1] - coded[0]) or "1", terms_text(second, coded[0] - coded[1])
    formula = f"{first.typed(first.outcome)} ~ {blocks[0]}" + ("" if first.intercept else " - 1")
    return for_a_test(new.spec, formula, then=blocks[1], **options)


@remembered
def _fitted(source: Source, spec: Spec) -> list[Analysis]:
    """Once for all the groups."""
    return analyses_of(source, spec)[0]


def focus_terms(fit: Fit) -> list[int]:
    terms, focus = fit.design.formula.terms, fit.data.focus
    return [term for term in fit.terms if focus in dict(terms[term].parts)]


@remembered
def focus_tests(fit: Fit) -> dict[str, float | None]:
    """For each term that holds the focus, the p value that all its coefficients are zero."""
    terms = (term for term in focus_terms(fit) if fit.kept(term) and fit.has(Capability.TESTS))
    return {fit.design.formula.terms[at].name: defined(fit.inference.test_zero(fit.kept(at))[1].p) for at in terms}


@remembered
def holm(analysis: Analysis) -> pl.DataFrame | None:
    """Each term's family is its tests for all the outcomes, in the same model and group."""
    every = analysis.siblings.analyses if analysis.siblings else ()
    peers = [each for each in every if number_of(each) == number_of(analysis) and not each.error]
    if len(peers) < 2 or not analysis.spec.focus:
        return None
    rows, tests = [], [focus_tests(each.fit) for each in peers]
    for term, p in focus_tests(analysis.fit).items():
        every_p = [found for each in tests if (found := each.get(term)) is not None]
        own = None if p is None else tails.holm(np.array(every_p))[every_p.index(p)]
        rows.append({"term": term, "p": p, "p_adjusted": own, "outcomes": len(every_p)})
    return records(rows, {**texts("term"), **numbers("p p_adjusted"), "outcomes": pl.Int64})


VERSUS = Section({"versus": versus, "holm": holm}, applies=lambda analysis: analysis.siblings)
