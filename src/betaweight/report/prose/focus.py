"""The answer to a study's one question: the effect of its focus, adjusted and crude."""

from collections.abc import Iterator
from dataclasses import replace

from betaweight.design.formula import Term
from betaweight.fitting.fit import Capability
from betaweight.fitting.settings import settings
from betaweight.report.context import Context
from betaweight.report.document import Spans, Text
from betaweight.report.prose.evidence import differences, evidence_of, size_of, term_evidence, verdict_of
from betaweight.report.prose.facts import Effect, effects_of, predictors_of, with_rows
from betaweight.report.prose.phrases import adjusted_for, held_typical, partners_of
from betaweight.report.prose.predictors import claims, held_for, joined, step_for
from betaweight.report.prose.units import position, unlogged
from betaweight.report.sentences import sentence


def has_focus(context: Context) -> bool:
    """Whether the text leads with it. With a mediator, the paths do."""
    can_lead = context.data.focus and not context.spec.mediator and context.fit.has(Capability.TESTS)
    return bool(can_lead and not context.perfect and context.records("focus"))


def focus_sentence(context: Context, opening: str = "", paired: bool = False) -> Spans:
    """Of the final model."""
    focus, effect = context.data.focus or "", _effect(context, context.records("focus")[-1]["model"])
    moderators = partners_of(context, focus, [focus])
    held = held_typical(context, moderators) if effect.kind == "spline" else held_for(context, effect)
    opening += "" if focus in predictors_of(context) else "when added to the final model, "
    opening += joined(adjusted_for(context, [focus]), held)
    return sentence(opening, _along(context, effect) or list(claims(context, [effect], paired)))


def crude_sentence(context: Context) -> Iterator[Spans]:
    if len({row["model"] for row in context.records("focus")}) < 2:
        return
    effect = _effect(context, "crude")
    claim = _along(context, effect)
    if effect.omnibus:
        claim = [f"the overall difference {verdict_of(context, effect.p)}", term_evidence(context, effect)]
    elif not claim:
        step = step_for(context, effect)
        size = size_of(context, effect.first, step)
        gap = f"{unlogged(context)} averaged {size}" if size else "there was no clear association"
        claim = [gap, evidence_of(context, effect.first, step)]
    yield sentence("without any covariate, " if context.spec.has("adjust") else "without adjustment, ", claim)


def _effect(context: Context, model: str) -> Effect:
    """In the final model it is as any predictor's, with its effect sizes and its bootstrap interval."""
    focus, rows = context.data.focus or "", context.records("focus")
    own = [row for row in rows if row["model"] == model]
    is_factor, term = focus in context.design.factors, Term(focus, ((focus, 1),))
    if model == rows[-1]["model"] and (is_factor or own[0]["level"] is None):
        for effect in effects_of(context):
            if effect.term.parts == term.parts and effect.kind in ("slope", "groups"):
                return effect
    blank = Effect(term, "groups" if is_factor else "slope", (), None, (), context.spec.alpha)
    return replace(with_rows(blank, own), kind="spline") if own[0]["level"] and not is_factor else with_rows(blank, own)


def _along(context: Context, effect: Effect) -> Text:
    """Differences along a curve, or nothing if it is not one."""
    if effect.kind != "spline":
        return ""
    name = effect.variable
    values = {each.where: position(context, name, each.at or 0.0) for each in settings(context.data, name)}
    places = [(row, f"at {values[row.level]}") for row in effect.coefficients[:8]]
    return [f"relative to {context.names(name)} at {values[effect.first.versus]}, ", differences(context, places)]
