"""The Method: the model, how it was estimated and judged, and the software."""

from collections.abc import Iterator, Sequence

from betaweight.analysis.effects.moderation import interactions
from betaweight.analysis.stability.bootstrap import bootstrap_of
from betaweight.report.context import Context
from betaweight.report.document import Spans, Text, join, rich, spans, stat
from betaweight.report.prose import mediation, shrinkage
from betaweight.report.prose.curves import curve_tests
from betaweight.report.prose.evidence import design_size
from betaweight.report.prose.facts import bootstrap_rows, effects_of, of_kind, predictors_of, sums_type
from betaweight.report.prose.fit import named_terms
from betaweight.report.prose.groups import METHODS
from betaweight.report.prose.measures import reliability_sentence
from betaweight.report.prose.phrases import model_name
from betaweight.report.prose.references import cite, uncited
from betaweight.report.prose.results import compared_factors
from betaweight.report.prose.sample import brief_sample
from betaweight.report.prose.units import is_spread, position
from betaweight.report.question import Question, is_anova, question_of
from betaweight.report.sentences import clauses, in_series, sentence, series, step_limits
from betaweight.wording.numbers import format_level, format_limit
from betaweight.wording.words import number_word, spelled

_SEARCHES = {
    "forward": "forward selection",
    "backward": "backward elimination",
    "stepwise": "stepwise selection",
    "subsets": "an exhaustive search of all subsets",
}
_CRITERIA: dict[str, Text] = {
    "aic": "the Akaike information criterion",
    "bic": "the Bayesian information criterion",
    "cp": ["Mallows's ", stat("C_p")],
    "adj-r2": stat("adjusted R²"),
}
_MOST_DESIGNS = 12
_ADJUSTMENTS = {"holm": "Holm, 1979", "tukey": "Kramer, 1956", "dunnett": "Dunnett, 1955"}
_LONE = {"center": "; lone clusters centred on the grand mean", "certain": "; lone clusters taken as certain"}


def design_sentences(contexts: Sequence[Context]) -> Iterator[Text]:
    """Of one analysis, or of several, which may share their design."""
    asides = (f" ({model_name(each)})" if contexts[1:] and model_name(each) else "" for each in contexts)
    designs = (said for each, aside in zip(contexts, asides, strict=True) for said in _design(each, 40, aside))
    yield from list(dict.fromkeys(map(spans, designs)))[:_MOST_DESIGNS]
    levels = {
        each.names(name): each.names.level(name, each.reference(name))
        for each in contexts
        for name in (effect.variable for effect in of_kind(each, "groups"))
        if not is_anova(each)
    }
    if len(levels) > 6:
        yield sentence(f"the {spelled(len(levels), 'categorical predictor')} were dummy coded")
    elif levels:
        references = in_series(f"{noun} (reference: {level})" for noun, level in levels.items())
        yield sentence(f"dummy coding was used for {references}")


def estimation_sentences(context: Context) -> list[Text]:
    return [*_coding(context), *_estimation(context)]


def brief_method(context: Context) -> Spans:
    """For the short text: the design, and whatever was not the default."""
    spec, data = context.spec, context.data
    used: list[tuple[object, Text]] = [
        (spec.matrix, "a correlation matrix"),
        (data.pairs, "pairwise deletion"),
        (spec.missing == "mean" and data.sample.with_gaps, "mean substitution for missing values"),
        (context.imputations, f"multiple imputation ({len(context.imputations)} imputations, pooled by Rubin's rules)"),
        (data.frequency, "frequency weights"),
        (spec.sampling_weights, "sampling weights"),
        (spec.center and effects_of(context), "centred predictors"),
        (spec.se_kind != "classical" and _has_tests(context), _errors(context)),
    ]
    said = list(_design(context, 8, [" (", brief_sample(context), ")"]))
    if options := [option for applies, option in used if applies]:
        said.append(sentence("the analysis used ", series(options)))
    if mediation.has_mediation(context):
        said += [mediation.basis(context), mediation.intervals_sentence(context)]
    said += [shrinkage.penalty_paragraph(context)] if spec.penalised else []
    return uncited(join(" ", [*said, *reliability_sentence(context)]))


def _design(context: Context, most: int, aside: Text = "") -> Iterator[Text]:
    if mediation.has_mediation(context):
        yield mediation.mediation_design(context, aside)
        return
    spec, formula = context.spec, context.formula
    outcome, variables = context.names.full(formula.outcome), {name for term in formula.terms for name, _ in term.parts}
    kind = "hierarchical multiple" if spec.then else "multiple linear" if len(variables) > 1 else "linear"
    method = f"A {'penalised linear' if spec.penalised else kind} regression"
    method += " by weighted least squares" if spec.weights else ""
    method += "" if formula.intercept else " without an intercept"
    noun = "candidate" if spec.searches else "predictor" if len(formula.terms) == len(variables) else "term"
    blocks = [named_terms(context, [formula.terms[at].name for at in own], most, True, noun) for own in formula.blocks]
    if not formula.terms:
        yield sentence(method, aside, f" was fitted to {outcome}, with no predictors")
    elif spec.then and not spec.penalised:
        yield sentence(method, aside, f" was used to predict {outcome} in {spelled(len(blocks), 'step')}")
        steps = enumerate(zip(spec.methods, blocks, strict=True), 1)
        said: list[Text] = [[f"Step {number} ", _step(context, *step)] for number, step in steps]
        yield sentence(clauses(said))
    else:
        search: Text = [", with terms chosen by ", _search(context, spec.methods[0])] if spec.searches else ""
        yield sentence(method, aside, f" was used to predict {outcome} from {', and from '.join(blocks)}", search)


def _step(context: Context, method: str, terms: str) -> Text:
    if method in _SEARCHES:
        return ["applied ", _search(context, method), f" to {terms}"]
    return f"{'removed' if method == 'remove' else 'entered'} {terms or 'nothing new'}"


def _search(context: Context, method: str) -> Text:
    criterion = context.spec.criterion_of(method)
    if criterion != "p":
        return [_SEARCHES[method], " on ", _CRITERIA[criterion]]
    enter, remove = step_limits(context.spec)
    rules: dict[str, Text] = {"forward": [enter, " to enter"], "backward": [remove, " to remove"]}
    tests = "" if context.spec.se_kind == "classical" else ", in conventional tests"
    return [_SEARCHES[method], " (", rules.get(method) or [enter, " to enter, ", remove, " to remove"], tests, ")"]


def _coding(context: Context) -> Iterator[Text]:
    design, names, used = context.design, context.names, predictors_of(context)
    if design.centred and used:
        ordinal = {context.data.study.predictor(name, "ordinal") for name in context.spec.ordinal}
        medians, factors = [names(name) for name in used if name in ordinal], design.factors.keys() & used
        parts = ["numeric predictors were centred on their means"] if len(medians) + len(factors) < len(used) else []
        parts += [f"the median was used as the centre of {in_series(medians, most=5)}"] if medians else []
        parts += ["dummy variables were centred so that each level counts equally"] if factors else []
        yield sentence("before higher-order terms were formed, " if context.has_products else "", in_series(parts))
    for name in (name for name in used if name in design.knots):
        knots = in_series(position(context, name, knot) for knot in design.knots[name])
        spline: Text = ["a restricted cubic spline with knots at ", knots, cite("Harrell, 2015")]
        yield sentence(f"{names(name)} was fitted as ", spline)
    if context.labels.logged(context.analysis.outcome) and _has_tests(context) and not context.spec.mediator:
        yield "As the outcome was logged, differences are given as percentages and ratios of its geometric mean."


def _has_tests(context: Context) -> bool:
    return bool(context.fit.estimated) and not context.perfect and not context.spec.penalised


def _estimation(context: Context) -> Iterator[Text]:
    spec = context.spec
    if spec.penalised:
        yield shrinkage.penalty_paragraph(context, cited=True)
    if question_of(context) is Question.SCORE:
        yield from shrinkage.validation_method(context)
    if not _has_tests(context):
        return
    if mediation.has_mediation(context):
        yield from mediation.mediation_method(context)
    tests = f"tests (two-sided, α = {format_limit(spec.alpha)}) and {format_level(spec.level)} confidence intervals"
    yield sentence(tests, " (CIs) of coefficients used " if spec.mediator else " (CIs) used ", _errors(context))
    yield from _products(context)
    compared = context.design.factors if question_of(context) is Question.GROUPS else compared_factors(context)
    if nouns := [context.names(name) for name in compared if len(context.design.factors[name].levels) > 2]:
        if method := METHODS.get(spec.adjust):
            what = "values, but not their intervals," if spec.adjust == "holm" else "values and intervals"
            whose = "the Tukey–Kramer" if spec.adjust == "tukey" else f"{method}'s"
            among = f"in each set of comparisons among the levels of {in_series(nouns, 'or')}, the "
            claim: Text = [among, stat("p"), f" {what} were adjusted by {whose} method"]
            yield sentence(claim, cite(_ADJUSTMENTS.get(spec.adjust)), "; no other test was adjusted")
    elif context.model.fit.df1 > 1 and not spec.mediator and not context.analysis.siblings:
        yield "No adjustment was made for multiple tests."
    if bootstrap_rows(context):
        yield _bootstrap(context)
    if "sensitivity" in spec.sections:
        yield sentence("unmeasured confounding was assessed by the robustness value", cite("Cinelli & Hazlett, 2020"))


def _errors(context: Context) -> Text:
    kind = context.spec.se_kind
    if kind == "classical" or not _has_tests(context):
        return "conventional standard errors"
    if kind == "survey":
        size = design_size(context) + _LONE.get(context.spec.lone_clusters or "", "")
        wald = ", with adjusted Wald tests"
        return [f"design-based standard errors ({size}) by Taylor linearisation", cite("Binder, 1983"), wald]
    if context.spec.cluster:
        clusters = f"{spelled(context.model.clusters, 'cluster')} defined by {context.data.cluster}"
        df = ", with Satterthwaite's degrees of freedom" if kind == "cr2" else ""
        source = cite("Pustejovsky & Tipton, 2018" if kind == "cr2" else "Cameron & Miller, 2015")
        return [f"cluster-robust ({'CR2' if df else 'CR1'}) standard errors for {clusters}{df}", source]
    source = cite("White, 1980" if kind == "hc0" else "MacKinnon & White, 1985")
    return [f"heteroscedasticity-consistent ({kind.upper()}) standard errors", source]


def _products(context: Context) -> Iterator[Text]:
    if any(each.above and each.has_anova_test for each in of_kind(context, "groups", "interaction")):
        yield sentence(f"lower-order terms were tested with Type {'I' * sums_type(context)} sums of squares")
    probed = [row["predictor"] for row in curve_tests(context)]
    if question_of(context) is Question.MODERATION and context.records("slopes"):
        probed += [name for _, *moderators in interactions(context.fit) for name in moderators]
        regions: Text = [" and the Johnson–Neyman technique", cite("Johnson & Neyman, 1936")]
        has_regions = bool(context.records("johnson_neyman"))
        yield sentence("interactions were probed by simple slopes", regions if has_regions else "")
    if nouns := [context.names(name) for name in dict.fromkeys(probed) if is_spread(context, name)]:
        yield rich("The values examined for {} were the mean and 1 *SD* below and above it.", in_series(nouns, most=6))


def _bootstrap(context: Context) -> Spans:
    drawn = bootstrap_of(context.analysis)
    return sentence(
        "bootstrap intervals of coefficients were ",
        "percentile intervals" if context.spec.percentile else "bias-corrected and accelerated",
        cite("Efron & Tibshirani, 1993"),
        f", from {spelled(drawn.resamples, 'resample')} of {'clusters' if context.spec.cluster else 'cases'}",
        f", of which {number_word(drawn.lost)} could not be fitted" if drawn.lost else "",
        "; the search was not repeated in them" if context.selected else "",
    )
