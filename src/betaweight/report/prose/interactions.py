"""Interactions: the test, and what it looks like in simple slopes, simple effects and Johnson-Neyman regions."""

from collections.abc import Iterator, Sequence
from math import prod

from betaweight.analysis.effects.means import comparisons_within
from betaweight.analysis.effects.moderation import effect_names, in_order, interactions, slope_stretches
from betaweight.report.context import Context
from betaweight.report.document import Spans, Text
from betaweight.report.prose.evidence import differences, evidence_of, f_test, size_of, term_evidence, verdict_of
from betaweight.report.prose.facts import Coefficient, Effect, Record, highest, of_kind
from betaweight.report.prose.phrases import adjusted_for, by_interest, held_typical, noun_of, partners_of, weighted_word
from betaweight.report.prose.predictors import between, clearest, joined, rising
from betaweight.report.prose.units import AS_IS, Step, moderators_of, observed_range, place, position, step_of, unlogged
from betaweight.report.sentences import clauses, in_series, percent, sentence
from betaweight.wording.words import how_many, spelled


def interaction_sentences(context: Context) -> Iterator[Text]:
    """Those with the focus first. A factorial design has every test told, as its ANOVA has."""
    tops = shown = highest(context, "interaction", "nested")
    if len(tops) > context.most(4, 8):
        shown, claim = clearest(tops, context.most(2, 4), "interaction")
        yield sentence(claim)
    for effect in sorted(shown, key=lambda each: (context.data.focus not in each.variables, -each.term.degree)):
        yield product_sentence(context, effect)
        if effect.significant and not context.full and (within := _within_levels(context, effect)):
            yield within
        elif effect.significant or effect.kind == "nested":
            ways = [each for each in interactions(context.fit) if set(each) == set(effect.variables)]
            yield from (said for roles in ways[: context.most(1, 2)] for said in _probe(context, roles))
    for effect in (each for each in of_kind(context, "interaction") if each not in tops):
        if any(top.term in effect.above for top in shown) and context.design.factors.keys() >= set(effect.variables):
            yield product_sentence(context, effect)


def _within_levels(context: Context, effect: Effect) -> Text:
    """Of a product of two factors, if one has two levels: its one difference at each level of the other."""
    factors, names = context.design.factors, context.names
    if len(effect.variables) != 2 or not factors.keys() >= set(effect.variables):
        return ""
    name, other = by_interest(context, effect.variables)
    if len(factors[name].levels) > 2 or len(factors[other].levels) > context.most(6, 12):
        return ""
    places: list[tuple[Coefficient, Text]] = []
    for level, table in comparisons_within(context.fit, name, other).items():
        pair = Coefficient.of(table.row(0, named=True), "difference", d=None)
        places.append((pair, names.among(other, level, named=not places)))
    groups = f"in {names.group(name, pair.level, named=True)}, relative to {names.group(name, pair.versus)}, "
    return sentence(held_typical(context, partners_of(context, name, [other])), groups, differences(context, places))


def product_sentence(context: Context, effect: Effect) -> Spans:
    evidence = term_evidence(context, effect, _step(context, effect))
    if effect.kind == "nested":
        slope, factor = map(context.names, sorted(effect.variables, key=lambda name: name in context.design.factors))
        claim = f"A slope of {slope} was fitted for each level of {factor}; their joint test, "
        return sentence(claim, "which does not compare them, ", verdict_of(context, effect.p), evidence)
    meaning = f": {dependence(context, effect)}" if effect.significant else ""
    return sentence(f"{noun_of(context, effect)} {verdict_of(context, effect.p)}", evidence, meaning)


def _step(context: Context, effect: Effect) -> Step:
    """A product's coefficient is for the same round numbers of units as its parts are."""
    steps = {name: step_of(context, name) for name in effect.variables if name not in context.design.factors}
    if effect.term.degree > len(effect.variables):
        return AS_IS
    per = " and per ".join(f"{step.per or 'unit'} of {rising(context, name)}" for name, step in steps.items())
    return Step("", prod(step.size for step in steps.values()), per)


def dependence(context: Context, effect: Effect) -> str:
    """What a significant interaction says."""
    names, is_factorial = context.names, context.design.factors.keys() >= {*effect.variables}
    first, *others = by_interest(context, effect.variables) if is_factorial else in_order(context.fit, effect.variables)
    what = f"the association between {names(first)} and {unlogged(context)}"
    if first in context.design.factors:
        what = f"the differences in {unlogged(context)} by {names(first)}"
    elif effect.term.degree > len(effect.variables) or first in context.design.knots:
        what = f"the shape of {what}"
    return f"{what} depended on {in_series(map(names, others), most=3)}{' in combination' if others[1:] else ''}"


def _probe(context: Context, roles: tuple[str, ...]) -> Iterator[Text]:
    """`roles` are the predictor and its moderators, as the engine casts them."""
    predictor = roles[0]
    names = effect_names(context.fit, predictor)
    held = held_typical(context, partners_of(context, predictor, roles[1:]))
    opening = joined(adjusted_for(context, [predictor]), held)
    slopes = [row for row in context.records("slopes") if _is_of(row, names, roles)]
    tests = [row for row in context.records("simple_effects") if _is_of(row, [predictor], roles)] if names[1:] else []
    most = context.most(6, 12)
    if len(rows := tests or slopes) > most:
        found = how_many(sum(context.significant(row["p"]) for row in rows))
        counted = f"{spelled(len(rows), 'simple effect')} of {context.names(predictor)}"
        yield sentence(opening, f"{found} of the {counted} reached significance")
        return
    for where, row in {row["where2"]: row for row in rows}.items():
        within: Text = [opening, [[place(context, *own), ", "] for own in moderators_of(row, ["2"])]]
        if own := [row for row in tests if row["where2"] == where]:
            parts = [_simple_effect(context, row, row is own[0]) for row in own]
            yield sentence(within, f"the overall difference by {context.names(predictor)} ", clauses(parts))
        for name in names if len(slopes) <= most else ():
            own = [row for row in slopes if (row["predictor"], row["where2"]) == (name, where)]
            if not tests or context.full or predictor == context.data.focus:
                start = f"{opening[:-2]} and " if held and not roles[2:] else within
                yield sentence(start, _simple_slopes(context, predictor, own))
                regions = (each for each in context.records("johnson_neyman") if _is_of(each, [name], roles))
                subject = f"the slope of {context.names(name)}" if name == predictor else "that difference"
                yield from (region_sentence(context, each, subject) for each in regions if each["where2"] == where)


def _is_of(row: Record, names: list[str], roles: tuple[str, ...]) -> bool:
    return row["predictor"] in names and (row["moderator"], row["moderator2"]) == (*roles[1:], None)[:2]


def _simple_effect(context: Context, row: Record, first: bool) -> Text:
    return [verdict_of(context, row["p"]), " ", place(context, *moderators_of(row)[0], first), f_test(row)]


def _simple_slopes(context: Context, predictor: str, rows: Sequence[Record]) -> Text:
    """The first of the clear ones says what it is a difference for, and so does a first that is not clear."""
    if predictor in context.design.factors:
        reference = context.reference(predictor)
        levels = [each for each in context.design.factors[predictor].levels if each != reference]
        level = levels[effect_names(context.fit, predictor).index(rows[0]["predictor"])]
        pair, noun = Coefficient(0, level=level, versus=reference), "difference"
        step, whose = Step(between(context, predictor, pair)), f" {between(context, predictor, pair, clear=False)}"
    else:
        step, noun, whose = step_of(context, predictor), "association", f" with {context.names(predictor)}"
    parts: list[Text] = []
    phrase = f" {step.phrase}"
    for row in rows:
        slope = Coefficient.of(row)
        claim = f"there was no {'test of the' if slope.p is None else 'clear'} {noun}{'' if parts else whose}"
        if size := size_of(context, slope, step):
            claim, phrase = f"{unlogged(context)} averaged {size}{phrase}", ""
        parts.append(
            [place(context, *moderators_of(row)[0], not parts), f", {claim}", evidence_of(context, slope, step)]
        )
    return clauses(parts)


def region_sentence(context: Context, row: Record, subject: Text) -> Text:
    """Only the part of the Johnson-Neyman solution that lies inside the data."""
    if row["significant"] is None:
        return ""
    fit, moderator = context.fit, row["moderator"]
    predictor = next(name for name, *_ in interactions(fit) if row["predictor"] in effect_names(fit, name))
    stretches = slope_stretches(fit, predictor, dict(row))
    found = [("positive" if b > 0 else "negative", ends) for ends, b, p in stretches if context.significant(p)]
    opening: Text = ["by the Johnson–Neyman technique, ", subject, " was "]
    noun, span = context.names(moderator), observed_range(context, moderator)
    if len(stretches) == 1:
        verdict = f"significantly {found[0][0]} throughout" if found else "not significant anywhere in"
        return sentence(opening, f"{verdict} the observed range of {noun} ({span})")
    parts = [f"{sign} with {noun} {_stretch(context, moderator, *ends)}" for sign, ends in found[:1]]
    parts += [f"{sign} {_stretch(context, moderator, *ends)}" for sign, ends in found[1:]]
    share = row["share_significant"]
    cases = f"{weighted_word(context)}cases{' in all' if len(parts) > 1 else ''}"
    covered = "" if share is None else f" ({percent(share)} of {cases})"
    rest = f", and not significant in the rest of the observed range of {span}"
    return sentence(opening, "significantly ", in_series(parts), covered, rest)


def _stretch(context: Context, name: str, low: float, high: float) -> str:
    profile, is_date = context.data.profile[name], context.names.is_date(name)
    if low == profile.low:
        return f"{'before' if is_date else 'below'} {position(context, name, high)}"
    if high == profile.high:
        return f"{'after' if is_date else 'above'} {position(context, name, low)}"
    return f"between {position(context, name, low)} and {position(context, name, high)}"
