"""The words that many sentences share."""

from collections.abc import Collection, Iterable

from betaweight.analysis.comparing.versus import family, number_of
from betaweight.analysis.effects.margins import is_observed
from betaweight.design.formula import Term
from betaweight.report.context import Context
from betaweight.report.prose.facts import Effect, effects_of, of_kind, predictors_of, terms_by_name
from betaweight.report.sentences import in_series
from betaweight.wording.words import counted


def comparative_of(context: Context, difference: float) -> str:
    words = ("later", "earlier") if context.names.is_date(context.analysis.outcome) else ("higher", "lower")
    return words[difference < 0]


def noun_of(context: Context, effect: Effect) -> str:
    return context.names.term(effect.term, "interaction" if effect.kind == "interaction" else "term")


def term_list(context: Context, terms: Iterable[str], most: int, full: bool = False) -> str:
    """Terms by their names in the results. A product goes by "interaction" only where its parts are there too."""
    improper = {effect.term.name for effect in of_kind(context, "bare", "nested")}
    products = ((name, "term" if name in improper else "interaction") for name in terms)
    return in_series(
        (context.names.term(terms_by_name(context)[name], product, full) for name, product in products), most=most
    )


def held_constant(context: Context) -> str:
    """An opening that says what is held constant, or nothing."""
    if len(predictors_of(context)) == 2:
        return "with each predictor adjusted for the other, "
    return "with the other predictors held constant, " if len(predictors_of(context)) > 2 else ""


def weighted_word(context: Context) -> str:
    """A word to go before "mean" or "cases", or nothing."""
    return "weighted " if context.spec.weights or context.spec.sampling_weights else ""


def model_name(context: Context) -> str:
    """Such as "Model 3", in a paper that has several of one outcome."""
    return f"Model {number_of(context.analysis)}" if context.paper and len(family(context.analysis)) > 1 else ""


def cases_of(context: Context) -> str:
    """Such as "45 cases", or "the 20 cases with sex = female"."""
    cases = counted(context.data.sample.n, "case")
    return f"the {cases} with {context.group}" if context.group else cases


def variance_phrase(context: Context) -> str:
    """What R² is a share of."""
    if context.formula.intercept:
        return f"the variance in {context.names.outcome}"
    return f"the variation of {context.names.outcome} about zero"


def partners_of(context: Context, name: str, besides: Iterable[str] = ()) -> list[str]:
    """What else a variable's slope depends on, which the engine holds at typical values when it probes."""
    terms: list[Term] = [effect.term for effect in effects_of(context) if name in effect.variables]
    bends = name in context.design.knots
    found = dict.fromkeys(other for term in terms for other, power in term.parts if other != name or power > 1 or bends)
    return [other for other in found if other not in set(besides)]


def adjusted_for(context: Context, names: Collection[str]) -> str:
    """An opening that names the predictors other than these and their moderators, or nothing."""
    varied = {*names, *(other for name in names for other in partners_of(context, name))}
    others = [context.names(name) for name in predictors_of(context) if name not in varied]
    return f"adjusted for {in_series(others, most=6)}, " if others else ""


def by_interest(context: Context, names: Iterable[str]) -> list[str]:
    """Factors: the focus, and then those with the fewest levels."""
    return sorted(names, key=lambda name: (name != context.data.focus, len(context.design.factors[name].levels)))


def held_typical(context: Context, names: list[str]) -> str:
    """An opening that says where the engine held the other variables that a slope depends on."""
    if names and is_observed(context.spec):
        return f"averaged over the cases' values of {in_series(map(context.names, names), most=4)}, "
    factors = [context.names(name) for name in names if name in context.design.factors]
    numbers = [context.names(name) for name in names if name not in context.design.factors]
    parts = [f"{in_series(numbers, most=4)} at {'their means' if numbers[1:] else 'its mean'}"] if numbers else []
    parts += [f"the levels of {in_series(factors, most=4)} weighted equally"] if factors else []
    return f"with {in_series(parts)}, " if parts else ""
