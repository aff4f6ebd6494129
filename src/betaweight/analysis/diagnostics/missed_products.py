"""The finding that the model lacks a product, and whether a curve in the residuals has another source."""

from collections.abc import Sequence
from itertools import accumulate, combinations

import numpy as np

from betaweight.analysis.diagnostics.trial import Trial
from betaweight.analysis.finding import Finding, level_of
from betaweight.core.arrays import row_norms
from betaweight.expressions.tree import names_in
from betaweight.fitting.least_squares import LeastSquares
from betaweight.frozen import frozen
from betaweight.wording.numbers import p_text, whole_percent
from betaweight.wording.words import counted

_MOST_TERMS = 8  # the focus and the strongest others
_MOST_COLUMNS = 14  # of those terms
_WIDEST = 6  # columns in one of them
_NOTE_P, _WARNING_P, _LEAST_SHARE = 0.05, 0.01, 0.02
_BEND_P = 0.001  # strict, as it would be a second account of one pattern


@frozen
class Missed:
    terms: tuple[int, int]
    p: float  # allowing for the pairs tried
    pairs: int
    share: float  # of the residual variance
    bends: bool  # whether the residuals still curve once it is added


def missed_interaction(fit: LeastSquares, found: Missed, curved: bool) -> Finding:
    """If the residuals are `curved` and the product accounts for that, it is a warning at a note's p."""
    formula = fit.design.formula
    terms = sorted((formula.terms[term] for term in found.terms), key=lambda t: t.parts[0][0] in fit.design.factors)
    first, second = (term.parts[0][0] for term in terms)
    what = f"The differences by {first} depend" if first in fit.design.factors else f"The slope of {first} depends"
    typed = ":".join(formula.spelled(term, formula.typed) for term in terms)
    tried = f", allowing for {counted(found.pairs, 'pair')} tried" if found.pairs > 1 else ""
    return Finding(
        "missed_interaction",
        level_of(found.p < _WARNING_P or (curved and not found.bends)),
        tuple(term.name for term in terms),
        f"{what} on {second}: their product would explain {whole_percent(found.share)} of what is left "
        f"({p_text(found.p)}{tried}). "
        f"Without it, the coefficients of both are only averages. Add {typed}, and say that the data suggested it.",
        {"p": found.p, "pairs": found.pairs, "share": found.share},
        (typed,),
    )


def missed_product(fit: LeastSquares, influential: Sequence[int]) -> Missed | None:
    """The clearest one, unless a bend, uneven or clustered errors, or the `influential` rows account for it."""
    if not fit.data.whole_cases or not (fit.residual_sums and fit.residual_sums.sample):
        return None
    terms = _strongest(fit)
    if not (pairs := _absent_pairs(fit, terms)):
        return None
    trial = Trial(fit, terms, pairs)
    tests = np.array([trial.test(columns, least_f=1.3) for columns in trial.products])
    focal = np.array([fit.data.focus in [_variable(fit, term) for term in pair] for pair in pairs])
    usable = ~np.isnan(tests[:, 0])
    tried = np.where(focal, np.count_nonzero(focal & usable), np.count_nonzero(usable))
    for at in np.argsort(tests[:, 0] * tried)[:3]:
        (p, share), columns = tests[at], trial.products[at]
        if not (p * tried[at] < _NOTE_P and share >= _LEAST_SHARE):
            continue
        robust = trial.robust_p(columns)
        p = p if fit.se_kind == "classical" else max(p, robust)
        if p * tried[at] < _NOTE_P and robust < 0.05 and _beats_squares(trial, columns, tried[at]):
            if influential and not Trial(fit, terms, pairs, influential).test(columns)[0] < _NOTE_P:
                continue
            bends = [trial.test([each], columns)[0] * len(trial.squares) for each in trial.squares.values()]
            remains = any(each < _BEND_P for each in (*bends, trial.test(trial.powers, columns)[0]))
            return Missed(pairs[at], float(p * tried[at]), int(tried[at]), float(share), remains)
    return None


def bends_without(fit: LeastSquares, influential: Sequence[int], about: Sequence[str]) -> bool:
    """Whether the curve along that number, or else along the predictions, is more than the work of those rows."""
    terms = [term for term in fit.terms if fit.design.formula.terms[term].name in about]
    if not influential or not (fit.residual_sums and fit.residual_sums.sample):
        return True
    trial = Trial(fit, terms, [], influential)
    return not trial.test(list(trial.squares.values()) or trial.powers)[0] >= _WARNING_P


def _beats_squares(trial: Trial, columns: list[int], tried: int) -> bool:
    """A product of correlated numbers echoes their squares. It must be clearer than each, or hold beside them."""
    p = trial.test(columns)[0]
    rivals = [each for each in trial.squares.values() if trial.test([each])[0] < p]
    return not rivals or trial.test(columns, rivals)[0] * tried < _NOTE_P


def _variable(fit: LeastSquares, term: int) -> str:
    return fit.design.formula.terms[term].parts[0][0]


def _strongest(fit: LeastSquares) -> list[int]:
    design, solution, focus = fit.design, fit.solution, fit.data.focus
    sizes = dict(zip(solution.columns, np.abs(solution.b / row_norms(solution.root)).tolist(), strict=True))
    strength = {
        term: np.inf if _variable(fit, term) == focus else max(sizes[column] for column in kept)
        for term in fit.terms
        if design.formula.terms[term].degree == 1 and len(design.groups[term]) <= _WIDEST and (kept := fit.kept(term))
    }
    ranked = sorted(strength, key=lambda term: -strength[term])[:_MOST_TERMS]
    widths = accumulate(len(design.groups[term]) for term in ranked)
    return sorted(term for term, width in zip(ranked, widths, strict=True) if width <= _MOST_COLUMNS)


def _absent_pairs(fit: LeastSquares, terms: list[int]) -> list[tuple[int, int]]:
    """But for those that the formula names, which the user or a search has judged already."""
    formula, names = fit.design.formula, {term: _variable(fit, term) for term in terms}
    sources = {term: set(names_in(formula.nodes[name])) for term, name in names.items()}
    products = (sorted(name for name, _ in term.parts) for term in formula.terms if len(term.parts) > 1)
    present = {frozenset(pair) for parts in products for pair in combinations(parts, 2)}
    return [
        (first, second)
        for first, second in combinations(terms, 2)
        if sources[first].isdisjoint(sources[second]) and frozenset((names[first], names[second])) not in present
    ]
