"""What was asked for beyond the model: hypothesis tests, the bootstrap and corrections."""

from collections.abc import Iterator

from betaweight.analysis.model.corrections import reliabilities
from betaweight.analysis.stability.bootstrap import bootstrap_of
from betaweight.fitting.study import find_predictor
from betaweight.report.context import Context
from betaweight.report.document import Interval, Text, rich
from betaweight.report.numbers import format_interval, shared_decimals, statement
from betaweight.report.prose import comparing
from betaweight.report.prose.evidence import f_test, interval_text, r2_text
from betaweight.report.prose.facts import bootstrap_rows, effects_of, records_of, section_of
from betaweight.report.prose.phrases import noun_of
from betaweight.report.sentences import in_series, in_words, quoted, sentence, series
from betaweight.wording.numbers import Style, format_level, format_number
from betaweight.wording.words import plural

_MOST_LISTED = 6
_CORRECTIONS: dict[str, tuple[str, str, Style]] = {
    "reliability": ("measurement error", "reliability", "bounded"),
    "population_sd": ("restriction of range", "population SD", "number"),
}


def further_sentences(context: Context) -> Iterator[Text]:
    yield from (*hypotheses(context), *_bootstrap(context), *_corrections(context))
    yield from () if context.paper else comparing.versus_sentences(context)
    yield from (*comparing.holm_sentences(context), *comparing.sensitivity_sentences(context))


def hypotheses(context: Context) -> Iterator[Text]:
    for row in records_of(context, "tests") if context.spec.test else ():
        hypothesis = f"the {'joint ' if row['df1'] > 1 else ''}hypothesis {quoted(' '.join(row['hypothesis'].split()))}"
        if row["p"] is None:
            yield sentence(f"{hypothesis} could not be tested")
            continue
        gap = ""
        if row["estimate"] is not None and row["ci_low"] is not None:
            decimals = context.decimals(row["estimate"], Interval(row["ci_low"], row["ci_high"]))
            what = "its left side minus its right" if "=" in row["hypothesis"] else "its value"
            estimate = format_number(row["estimate"], decimals=decimals)
            interval = interval_text(context, row["ci_low"], row["ci_high"], decimals)
            gap = f"; {what} was estimated at {estimate}, {interval}"
        verb = "rejected" if context.significant(row["p"]) else "did not reject"
        test = f_test(row)
        yield sentence(f"A test of the coefficients {verb} {hypothesis}", test, gap)


def _bootstrap(context: Context) -> Iterator[Text]:
    if not context.spec.bootstrap or not effects_of(context):
        return
    drawn = bootstrap_of(context.analysis) if bootstrap_rows(context) else None
    if drawn is None:
        yield sentence("bootstrap intervals could not be computed for this model")
        return
    yield from _agreement(context)
    for row in drawn.fit.drop_nulls(["ci_low", "ci_high"]).to_dicts():
        if (row["statistic"], row["model"]) == ("r2", len(context.analysis.models)):
            level, limits = format_level(context.spec.level), format_interval(row["ci_low"], row["ci_high"], "r2")
            uncentred = "" if context.formula.intercept else "the uncentred "
            yield rich("The bootstrap {} CI for {}*R*² was {}.", level, uncentred, limits)


def _agreement(context: Context) -> Iterator[Text]:
    compared, differing = 0, []
    for effect in effects_of(context):
        for row in effect.coefficients:
            drawn = bootstrap_rows(context).get(row.name)
            if row.p is not None and drawn and drawn["ci_low"] is not None and drawn["ci_high"] is not None:
                compared += 1
                if context.significant(row.p) == (drawn["ci_low"] <= 0 <= drawn["ci_high"]):
                    named = row.level if effect.omnibus and effect.term.degree == 1 else None
                    level = f" ({context.names.level(effect.variable, named)})" if named else ""
                    differing.append(noun_of(context, effect) + level)
    if differing:
        results = plural(len(set(differing)), "that result is", "those results are")
        nouns = in_series(dict.fromkeys(differing), most=_MOST_LISTED)
        yield rich("The bootstrap interval and the *t* test disagreed for {}, so {} uncertain.", nouns, results)
    elif compared:
        which = plural(compared, "the", "each reported")
        yield rich("The bootstrap interval agreed with the *t* test for {} coefficient.", which)


def _corrections(context: Context) -> Iterator[Text]:
    corrected = section_of(context, "corrected") if context.spec.reliability or context.spec.population_sd else None
    if corrected is None:
        return
    faults: list[Text] = []
    named: set[str] = set()
    for option, (fault, symbol, style) in _CORRECTIONS.items():
        typed = reliabilities(context.analysis) if option == "reliability" else context.spec.population_sd
        given = {find_predictor(name, context.formula, option): value for name, value in typed}
        parts = [f"{context.names(name)} (" + statement(symbol, value, style) + ")" for name, value in given.items()]
        faults += [f"{fault} in " + series(parts, most=_MOST_LISTED)] if parts else []
        named |= given.keys()
    before = f", against {in_words(format_number(context.model.fit.r2, 'r2'))} without the correction"
    yield sentence("correcting for ", series(faults), " gave ", r2_text(context, corrected.r2), before)
    yield from _corrected_coefficients(context, dict(corrected.coefficients.select("name", "b").rows()), named)
    yield sentence("these values rest on the figures assumed for the correction and have no standard errors or tests")


def _corrected_coefficients(context: Context, corrected: dict[str, float], named: set[str]) -> Iterator[Text]:
    effects = [each for each in effects_of(context) if not each.omnibus and corrected.get(each.first.name) is not None]
    if len(effects) > _MOST_LISTED:
        effects = [effect for effect in effects if named.intersection(effect.variables)][:_MOST_LISTED]
    changes = []
    for effect in effects:
        values = corrected[effect.first.name], effect.first.b
        after, before = (format_number(value, decimals=shared_decimals(values)) for value in values)
        changes.append(f"{after} for {noun_of(context, effect)} (uncorrected: {before})")
    if changes:
        subject = plural(len(changes), "coefficient was", "coefficients were")
        yield sentence(f"the corrected {subject} {in_series(changes)}")
