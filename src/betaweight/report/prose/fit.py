"""How the model came about, block by block or by a search, and how well it fitted."""

from collections import Counter
from collections.abc import Iterator, Sequence

from betaweight.analysis.models import Model
from betaweight.report.context import Context
from betaweight.report.document import Spans, Text, rich
from betaweight.report.numbers import format_ci, statement
from betaweight.report.prose.evidence import f_test, interval_text, r2_text
from betaweight.report.prose.facts import effects_of, findings_by_code, is_optimistic, terms_by_name
from betaweight.report.prose.phrases import model_name, term_list, variance_phrase, weighted_word
from betaweight.report.sentences import in_series, percent, sentence, series
from betaweight.spec import SEARCHES
from betaweight.wording.numbers import format_limit
from betaweight.wording.words import counted, plural, spelled

_MOST_MOVES = 8
PERFECT = (
    "With no error left, there are no standard errors or tests; the outcome may have been computed from the predictors."
)
OPTIMISTIC = rich("Because a search chose the predictors on these same cases, *R*² and the *p* values are optimistic.")


def fit_sentences(context: Context) -> Iterator[Text]:
    yield from (*_steps(context), *_overall(context), *_redundant(context))
    if is_optimistic(context) and not context.perfect:
        yield OPTIMISTIC


def why_no_predictors(context: Context) -> Spans:
    """For a model that is its intercept alone: by a search, by aliasing or by request."""
    outcome = context.names.outcome
    if context.model.terms:
        return sentence(f"no slope could be estimated for {outcome}, as no predictor varied in these cases")
    if context.selected and "remove" not in context.spec.methods:
        return nothing_kept(context)
    return sentence(f"the model of {outcome} had no predictors")


def nothing_kept(context: Context) -> Spans:
    count = context.analysis.path.screened
    kept = {1: "did not keep its one candidate", 2: "kept neither of its two candidates"}.get(count)
    kept = kept or f"kept none of its {spelled(count, 'candidate')}"
    return sentence(f"the search {kept} for predicting {context.names.outcome}, which does not rule out an association")


def mean_alone(context: Context) -> Spans:
    rows, name = context.model.coefficients.drop_nulls("b").to_dicts(), context.analysis.outcome
    cases = counted(context.data.sample.n, "case") + (context.group and f" with {context.group}")
    if not rows:
        return sentence(f"there was nothing to estimate from the {cases}")
    row = rows[0]
    limits = "" if context.names.is_date(name) else interval_text(context, row["ci_low"], row["ci_high"])
    mean = context.names.value(name, row["b"], row["se"])
    return sentence(f"the {weighted_word(context)}mean of the {cases} was {mean}", limits and f", {limits}")


def _overall(context: Context) -> Iterator[Text]:
    fit = context.model.fit
    if not effects_of(context):
        yield from (why_no_predictors(context) if terms_by_name(context) else "", mean_alone(context))
        return
    subject = "the final model" if context.spec.then or context.selected else "the model"
    subject = "the outcome's equation" if context.spec.mediator else model_name(context) or subject
    subject = f"in the original sample, {subject}" if context.analysis.new_cases and context.paper else subject
    if context.perfect:
        yield sentence(f"{subject} reproduced {context.names.outcome} exactly, ", r2_text(context, fit.r2))
        yield PERFECT
        return
    numbers: list[Text] = [f"accounted for {percent(fit.r2)} of {variance_phrase(context)}, ", r2_text(context, fit.r2)]
    # The interval assumes independent cases of equal variance and a model fixed beforehand.
    if context.full and not context.selected and context.spec.se_kind == "classical" and fit.r2_ci_high is not None:
        numbers += [", ", format_ci(fit.r2_ci_low, fit.r2_ci_high, context.spec.level, "r2")]
    numbers += [", adjusted ", statement("R²", fit.adj_r2, "r2"), f_test(vars(fit))]
    found = sum(effect.significant for effect in effects_of(context))
    if fit.p is None:
        yield sentence(f"{subject} ", numbers, "; these standard errors allow no overall test")
    elif not context.significant(fit.p):
        weak = f", so {plural(found, 'its significant term is', 'its significant terms are')} weak evidence"
        yield sentence(f"{subject} was not statistically significant{weak if found else ''}; it ", numbers)
    else:
        shared = "no_unique_contribution" in findings_by_code(context) and not found
        yield sentence(f"{subject} ", numbers, ", but no term was significant given the others" if shared else "")
    if not context.formula.intercept:
        yield rich("This *R*² is measured about zero and cannot be compared with that of a model with an intercept.")


def _steps(context: Context) -> Iterator[Text]:
    methods = context.spec.methods
    before: Model | None = None
    for number, method in enumerate(() if methods == ("enter",) else methods, 1):
        models = [model for model in context.analysis.models if model.block == number]
        opening = f"in Step {number}, " if len(methods) > 1 else ""
        if method in SEARCHES:
            yield from _search(context, opening, models, before)
        elif models:
            yield _block(context, opening, models[-1], before)
        else:
            yield sentence(f"Step {number} changed nothing, as its terms were already in the model")
        before = models[-1] if models else before


def _block(context: Context, opening: str, model: Model, before: Model | None) -> Spans:
    change, moved = model.change, model.entered or model.removed
    if not moved:
        return sentence(opening, "no term could be entered" if model.method == "enter" else "no term was removed")
    terms = named_terms(context, moved, 5)
    if not change.df1:
        return sentence(opening, f"{'removing' if model.removed else 'adding'} {terms} left the fit exactly as it was")
    is_doubtful = change.p is not None and not context.significant(change.p)
    if before is None or not before.terms:
        claim = f"{terms} accounted for {percent(change.r2)} of {variance_phrase(context)}"
        claim += ", which was not significant, " if is_doubtful else ", "
        return sentence(opening, claim, r2_text(context, change.r2), f_test(vars(change)))
    numbers = ", " + r2_text(context, change.r2, "Δ") + f_test(vars(change), "ΔF")
    if model.removed:
        verdict = "did not significantly worsen" if is_doubtful else "changed" if change.p is None else "worsened"
        return sentence(opening, f"removing {terms} {verdict} the fit", numbers)
    if is_doubtful:
        return sentence(opening, f"adding {terms} did not significantly improve the fit", numbers)
    share = percent(change.r2)
    gain = f"a further {share}" if share[0].isdigit() else f"a further share of {share}"
    return sentence(opening, f"adding {terms} accounted for {gain}", numbers)


def named_terms(context: Context, terms: Sequence[str], most: int, full: bool = False, noun: str = "term") -> str:
    """The terms by name, or only their number if they are many."""
    return term_list(context, terms, most, full) if len(terms) <= most else spelled(len(terms), noun)


def _search(context: Context, opening: str, models: list[Model], before: Model | None) -> Iterator[Text]:
    forced = before.terms if before else ()
    kept = [name for name in (models[-1].terms if models else ()) if name not in forced]
    gain = ", " + r2_text(context, models[-1].fit.r2 - before.fit.r2, "Δ") if before and kept else ""
    if effects_of(context):
        result = named_terms(context, kept, 8) if kept else "no further term"
        yield sentence(opening, f"the search kept {result}", gain)
    moves = [model for model in models if model.step.move]
    if context.spec.max_steps and len(moves) >= context.spec.max_steps:
        yield sentence(f"it was limited to {spelled(context.spec.max_steps, 'move')}")
    if context.full and moves:
        yield _moves(context, moves)


def _moves(context: Context, moves: list[Model]) -> Spans:
    if len(moves) > _MOST_MOVES:
        tally = Counter("addition" if model.entered else "removal" for model in moves)
        return sentence(f"the search made {in_series(spelled(count, move) for move, count in sorted(tally.items()))}")
    parts: list[Text] = []
    last = ""
    for model in moves:
        verb = "entered" if model.entered else "removed"
        term = term_list(context, model.entered or model.removed, 2)
        parts.append([f"{verb} " if verb != last else "", term, " (", r2_text(context, model.change.r2, "Δ"), ")"])
        last = verb
    return sentence("in order, the search " if len(parts) > 1 else "the search ", series(parts))


def _redundant(context: Context) -> Iterator[Text]:
    """Aliased columns, and terms that a tolerance limit kept out."""
    estimated = {effect.term.name for effect in effects_of(context)}
    if estimated and (whole := [name for name in context.model.terms if name not in estimated]):
        yield sentence(
            f"no coefficient could be estimated for {term_list(context, whole, 6)}, ",
            f"as {plural(len(whole), 'it', 'each')} was either constant or an exact combination of other terms",
        )
    aliased = [context.design.columns[column].term for column in context.fit.aliased]
    if partly := [term for term in aliased if term in estimated]:
        yield sentence(
            f"for {term_list(context, dict.fromkeys(partly), 6)}, {spelled(len(partly), 'coefficient')} could not be ",
            f"estimated, as {plural(len(partly), 'its column was', 'their columns were')} empty or redundant",
        )
    if kept_out := [context.formula.terms[index].name for index in context.analysis.path.kept_out]:
        limit = format_limit(context.spec.tolerance or 0)
        yield sentence(f"the tolerance limit of {limit} kept {term_list(context, kept_out, 6)} out of the model")
