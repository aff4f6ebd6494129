"""The answer in two to four plain sentences."""

from collections.abc import Iterator

from betaweight.report.context import Context
from betaweight.report.document import Spans, Text, join
from betaweight.report.numbers import format_p, statement
from betaweight.report.prose.curves import curve_tests
from betaweight.report.prose.evidence import f_test, r2_text
from betaweight.report.prose.facts import OPAQUE, effects_of, highest, is_optimistic, of_kind, predictors_of
from betaweight.report.prose.fit import OPTIMISTIC, PERFECT, mean_alone, nothing_kept, why_no_predictors
from betaweight.report.prose.focus import crude_sentence, focus_sentence, has_focus
from betaweight.report.prose.groups import comparison_sentences
from betaweight.report.prose.interactions import dependence
from betaweight.report.prose.phrases import cases_of, held_constant, noun_of, term_list, variance_phrase
from betaweight.report.prose.predictors import directions, readable, rising
from betaweight.report.sentences import in_series, paragraph, percent, predicates, sentence
from betaweight.wording.words import number_word, plural, spelled

_MOST_NAMED = 4
_MOST_SENTENCES = 4


def write_summary(context: Context) -> Spans:
    if not effects_of(context):
        return paragraph([why_no_predictors(context), mean_alone(context)])
    if context.perfect:
        return paragraph([_fit(context), PERFECT])
    shapes = predicates(_shapes(context))
    closing = [OPTIMISTIC] if is_optimistic(context) else [nothing_kept(context)] if context.selected else []
    if has_focus(context):
        is_paired = context.spec.has("adjust") and context.data.focus in context.design.factors
        pairs = list(comparison_sentences(context, [context.data.focus or ""])) if is_paired else []
        said = [focus_sentence(context, paired=bool(pairs)), *pairs, *crude_sentence(context)]
        said += [shapes and sentence(shapes), _fit(context)]
    else:
        rest = (sentence(each) for each in (shapes, _inconclusive(context)) if each)
        said = [_fit(context), _associations(context), *rest]
    return paragraph([*[each for each in said if each][: _MOST_SENTENCES - len(closing)], *closing])


def _fit(context: Context) -> Spans:
    fit, cases = context.model.fit, cases_of(context)
    noun = "selected predictor" if context.selected and not context.spec.then else "predictor"
    subject = f"the {spelled(len(predictors_of(context)), noun)} together"
    if len(predictors_of(context)) == 1:
        subject = context.names(predictors_of(context)[0])
    if context.perfect:
        return sentence(f"in {cases}, {subject} reproduced {context.names.outcome} exactly")
    verdict = "" if fit.p is None or context.significant(fit.p) else ", a share that could be due to chance"
    claim = f"in {cases}, {subject} accounted for {percent(fit.r2)} of {variance_phrase(context)}{verdict}, "
    return sentence(claim, r2_text(context, fit.r2), f_test(vars(fit)), _last_block(context))


def _last_block(context: Context) -> Text:
    model = context.model
    if len(context.analysis.models) < 2 or context.spec.methods[-1] != "enter" or not model.entered:
        return ""
    change = model.change
    if change.p is None:
        return ""
    verdict = "improved the fit" if context.significant(change.p) else "did not clearly improve the fit"
    block = term_list(context, model.entered, 2) if len(model.entered) <= 2 else "the last block"
    return [f"; adding {block} {verdict} (", statement("ΔR²", change.r2, "r2"), ", ", format_p(change.p), ")"]


def _associations(context: Context) -> Spans:
    effects, fit = readable(context), context.model.fit
    if not (found := directions(context, effects)):
        return found
    opening = "overall, " if any(each.above and each.significant for each in effects) else held_constant(context)
    is_weak = fit.p is not None and not context.significant(fit.p)
    ending = ", though this is weak evidence when the model as a whole is not significant" if is_weak else ""
    return sentence(f"{opening}{rising(context, context.analysis.outcome)} ", found, ending)


def _shapes(context: Context) -> Iterator[str]:
    """Curves, interactions, and whatever else has no single direction."""
    names, curves = context.names, curve_tests(context)
    if bent := [names(row["predictor"]) for row in curves if context.significant(row["p"])]:
        yield f"{names.outcome} followed a curve along {in_series(bent, most=4)}"
    splines = (row for row in curves if row["knots"] and context.significant(row["whole_p"]))
    if rest := [names(row["predictor"]) for row in splines if not context.significant(row["p"])]:
        yield f"{names.outcome} varied with {in_series(rest, most=4)}, with no clear departure from a straight line"
    found = [each for each in highest(context, "interaction") if each.significant]
    yield from (dependence(context, effect) for effect in sorted(found, key=lambda each: each.strength)[:2])
    if len(found) > 2:
        yield f"{spelled(len(found) - 2, 'more interaction')} reached significance"
    for effect in of_kind(context, "nested", "intercepts")[:2]:
        factor, *slope = sorted(effect.variables, key=lambda name: name not in context.design.factors)
        yield f"each level of {names(factor)} had its own {f'slope of {names(slope[0])}' if slope else 'intercept'}"
    if opaque := [noun_of(context, effect) for effect in of_kind(context, *OPAQUE)]:
        yield f"the {plural(len(opaque), 'coefficient')} of {in_series(opaque, most=3)} cannot be interpreted alone"


def _inconclusive(context: Context) -> Spans:
    """A predictor in a clear interaction has an association, whatever its average is."""
    clear = {name for each in of_kind(context, "interaction") if each.significant for name in each.variables}
    effects = [*readable(context), *(each for each in of_kind(context, "spline") if not each.above)]
    names = [rising(context, each.variable) for each in effects if each.inconclusive and each.variable not in clear]
    whom = in_series(names, "or")
    if len(names) > _MOST_NAMED:
        every = len(names) == len(predictors_of(context))
        whom = "any one of them" if every else f"{number_word(len(names))} of the predictors"
    tops = [each for each in of_kind(context, "curve", "interaction") if each.inconclusive and not each.above]
    doubts = [f"of an association with {whom}"] if names else []
    doubts += [f"for {spelled(len(tops), 'higher-order term')}"] if len(tops) > 2 else []
    doubts += [f"for {noun_of(context, effect)}" for effect in tops if len(tops) <= 2]
    parts = []
    if doubts:
        held = held_constant(context) if names and not any(each.significant for each in effects_of(context)) else ""
        parts.append(f"{held}there was no clear evidence {', or '.join(doubts)}")
    if untested := [noun_of(context, effect) for effect in effects_of(context) if effect.p is None]:
        parts.append(f"{in_series(untested, most=3)} could not be tested")
    return join("; ", parts)
