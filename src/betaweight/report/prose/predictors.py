"""The sentences on numbers and factors: the size of each association, or only its direction."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from betaweight.report.context import Context
from betaweight.report.document import Spans, Text
from betaweight.report.prose.evidence import differences, evidence_of, listed, size_of, term_evidence, verdict_of
from betaweight.report.prose.facts import OPAQUE, Coefficient, Effect, effects_of, of_kind
from betaweight.report.prose.phrases import comparative_of, held_typical, model_name, noun_of, partners_of
from betaweight.report.prose.units import AS_IS, Step, step_of, unlogged
from betaweight.report.sentences import clauses, in_series, predicates, sentence, series
from betaweight.wording.words import how_many, number_word, plural, spelled

_IN_A_SENTENCE = 3
_MOST_NAMED = 6
_REASONS = {
    "bare": "the model lacks some lower-order terms",
    "shared": "the same measurements enter more than one term",
    "confounded": "another choice of which redundant column to drop would give other values",
}


def readable(context: Context) -> list[Effect]:
    """The slopes and differences. Along a clear curve, no one slope stands for the rest."""
    bent = {each.variable for each in of_kind(context, "curve") if each.significant}
    return [each for each in of_kind(context, "slope", "groups") if each.variable not in bent]


def sizes(context: Context, effects: Sequence[Effect], opening: str = "", paired: bool = False) -> Iterator[Text]:
    """`opening` starts the first sentence. With `paired`, all pairs of groups are compared elsewhere."""
    if len(effects) > context.most(8, 40):
        effects, count = clearest(effects, context.most(6, 20), "predictor")
        yield sentence(opening, count)
        opening = ""
    in_order = sorted(effects, key=lambda each: not each.above)
    for held, own in groupby(in_order, lambda each: held_for(context, each)):
        for claim in claims(context, list(own), paired):
            yield sentence(joined(opening, held), claim)
            opening = ""


def clearest(effects: Sequence[Effect], most: int, noun: str) -> tuple[list[Effect], str]:
    """Of too many to tell: the significant ones with the smallest p, in the order typed, and a count of them all."""
    found = [effect for effect in effects if effect.significant]
    kept = sorted(found, key=lambda effect: effect.strength)[:most]
    claim = f"{how_many(len(found))} of the {spelled(len(effects), noun)} reached significance"
    claim += f"; the {number_word(most)} clearest follow" if len(found) > most else ""
    return [effect for effect in found if effect in kept], claim


def held_for(context: Context, effect: Effect) -> str:
    """Where the moderators stand. A factorial design's test of a main effect holds them nowhere."""
    return "" if effect.has_anova_test else held_typical(context, partners_of(context, effect.variable))


def joined(first: str, second: str) -> str:
    """Two openings as one."""
    if first.startswith("with ") and second.startswith("with "):
        return f"{first[:-2]} and {second[5:]}"
    return f"{first}and {second}" if first and second and not first.startswith("in ") else first + second


def claims(context: Context, effects: Sequence[Effect], paired: bool = False) -> Iterator[Text]:
    """Each is a sentence that lacks only its opening."""
    single = [effect for effect in effects if effect.omnibus is None]
    found = [_single(context, effect) for effect in single if effect.significant]
    count = -(-len(found) // _IN_A_SENTENCE)
    for place in range(count):
        own = found[place * len(found) // count : (place + 1) * len(found) // count]
        yield [f"{unlogged(context)} averaged ", listed(context, own)]
    yield from (_factor(context, effect, paired) for effect in effects if effect.omnibus)
    if doubtful := [_named(context, effect) for effect in single if effect.inconclusive]:
        yield [f"{unlogged(context)} showed no clear association with ", listed(context, doubtful, "or")]
    if untested := [_named(context, effect) for effect in single if effect.p is None]:
        yield ["no test was possible for ", listed(context, untested, "or")]


def step_for(context: Context, effect: Effect) -> Step:
    return step_of(context, effect.variable) if effect.kind == "slope" else AS_IS


def between(context: Context, name: str, row: Coefficient, clear: bool = True) -> str:
    """Where a difference lies. One that its own test leaves open has no direction."""
    way = context.names.among if clear else context.names.group
    return ("{} than {}" if clear else "between {} and {}").format(way(name, row.level, clear), way(name, row.versus))


def _single(context: Context, effect: Effect) -> Text:
    step, row = step_for(context, effect), effect.first
    place = step.phrase or between(context, effect.variable, row)
    return [f"{size_of(context, row, step)} {place}", evidence_of(context, row, step)]


def _named(context: Context, effect: Effect) -> Text:
    row, names = effect.first, context.names
    pair = " vs. ".join(names.level(effect.variable, each) for each in (row.level, row.versus) if each)
    step = step_for(context, effect)
    return [names(effect.variable), evidence_of(context, row, step, of=pair or step.pair)]


def _factor(context: Context, effect: Effect, paired: bool) -> Text:
    """Its test, and then its differences from the reference."""
    name, rows, noun = effect.variable, effect.coefficients, context.names(effect.variable)
    subject = f"the main effect of {noun}" if effect.above else f"the overall difference by {noun}"
    test: Text = [f"{subject} {verdict_of(context, effect.p)}", term_evidence(context, effect)]
    held = "" if held_for(context, effect) else held_typical(context, partners_of(context, name))
    if len(rows) == 1:  # its p is that of the test
        gap = size_of(context, rows[0]) if effect.significant else ""
        size = f": {held}{unlogged(context)} averaged {gap} {between(context, name, rows[0])}"
        return [test, [size, evidence_of(context, rows[0], tested=False)] if gap else ""]
    if paired or (effect.inconclusive and not context.full and name != context.data.focus):
        return test
    reference, most = context.names.group(name, rows[0].versus), context.most(4, 8)
    if len(rows) > most:
        found = sorted((row for row in rows if context.significant(row.p)), key=lambda row: -abs(row.t or 0))
        others = f"{how_many(len(found))} of the other {spelled(len(rows), 'group')}"
        test, rows = [test, f", and {others} differed significantly from {reference}"], tuple(found[: most // 2])
        opening = "; most clearly, " if len(rows) < len(found) else ": "
    else:
        opening = f"; {held}relative to {reference} (the reference), "
    places = [(row, f"in {context.names.group(name, row.level)}") for row in rows]
    return [test, [opening, differences(context, places)] if places else ""]


def unreadable(context: Context) -> Iterator[Text]:
    """Terms whose numbers can be reported, but not put into words."""
    for effect in of_kind(context, "intercepts"):
        noun = context.names(effect.variable)
        yield sentence(f"each level of {noun} had its own intercept, which is not a difference between groups")
    for kind in OPAQUE:
        if own := of_kind(context, kind):
            parts = [noun_of(context, each) + term_evidence(context, each) for each in own[: context.most(4, 40)]]
            subject = plural(len(own), "one term cannot be interpreted alone", "some terms cannot be interpreted alone")
            yield sentence(f"because {_REASONS[kind]}, {subject}: ", clauses(parts))


def exact_equation(context: Context) -> Iterator[Text]:
    effects = effects_of(context)
    if len(effects) <= 8 and not context.design.factors and not context.has_products:
        needed = [each for each in effects if abs(each.first.beta or 0) > 1e-9]  # the rest are rounding
        parts = [noun_of(context, each) + evidence_of(context, Coefficient(each.first.b)) for each in needed]
        idle = in_series((noun_of(context, effect) for effect in effects if effect not in needed), "or")
        yield sentence("the exact equation involved ", series(parts), idle and f", but not {idle}")


def rising(context: Context, name: str) -> str:
    """A log or a root rises with its variable, so the variable's own name will do for a direction."""
    transform = context.names.transform(name)
    is_rising = transform and transform[0] != "abs" and name not in context.design.factors
    return context.names(transform[1] if transform and is_rising else name)


def directions(context: Context, effects: Sequence[Effect]) -> Spans:
    """What the outcome did, without numbers: "tended to be higher at higher values of age, and differed by site"."""
    found = sorted((effect for effect in effects if effect.significant), key=lambda each: each.strength)
    named = found if len(found) <= _MOST_NAMED else found[: _MOST_NAMED - 2]
    slopes, trends = [each for each in named if each.kind == "slope"], []
    for sign in (1, -1):
        if own := [effect.variable for effect in slopes if sign * effect.first.b > 0]:
            dates = list(map(context.names.is_date, own))
            values = "later" if all(dates) else "higher or later" if any(dates) else "higher"
            nouns = in_series(rising(context, name) for name in own)
            trends.append(f"{comparative_of(context, sign)} at {values} values of {nouns}")
    parts = ["tended to be " + (", but " if len(slopes) > 2 else " but ").join(trends)] if trends else []
    if factors := [f"by {_grouping(context, each)}" for each in named if each.kind == "groups"]:
        parts.append(f"differed {in_series(factors)}")
    if curves := dict.fromkeys(rising(context, each.variable) for each in named if each.kind in ("curve", "spline")):
        parts.append(f"varied with {in_series(curves)}")
    more = len(found) - len(named)
    return predicates(parts) + (f", and was associated with {spelled(more, 'more predictor')}" if more else "")


def _grouping(context: Context, effect: Effect) -> str:
    name, row = effect.variable, effect.first
    if len(context.design.factors[name].levels) > 2 or not context.significant(row.p):
        return rising(context, name)
    level, reference = (context.names.level(name, each) for each in (row.level, row.versus))
    return f"{context.names(name)} ({comparative_of(context, row.b)} for {level} than for {reference})"


def covariates_sentence(context: Context, effects: Sequence[Effect]) -> Text:
    """Their coefficients are not the question, and may not mean what they seem to."""
    found = directions(context, effects)
    rest = in_series((rising(context, each.variable) for each in effects if each.inconclusive), "or", 8)
    doubt = rest and f"{', but ' if found else ''}showed no clear association with {rest}"
    opening = f"in {model_name(context) or 'the full model'}, {rising(context, context.analysis.outcome)} "
    return sentence(opening, found, doubt) if found or rest else ""
