"""A score for prediction, shrunken or not: how it was made, and how accurate it is."""

from collections.abc import Iterator
from typing import Any

from betaweight.analysis.stability.validation import FOLDS, RESAMPLES
from betaweight.design.design import INTERCEPT
from betaweight.report.context import Context
from betaweight.report.document import Spans, Text, rich
from betaweight.report.numbers import format_ci, statement
from betaweight.report.prose.evidence import r2_text
from betaweight.report.prose.facts import effects_of, section_of
from betaweight.report.prose.phrases import cases_of, term_list, variance_phrase
from betaweight.report.prose.references import cite
from betaweight.report.question import Question, question_of
from betaweight.report.sentences import in_words, paragraph, percent, sentence, series
from betaweight.wording.numbers import Style, amount, format_limit, format_number
from betaweight.wording.words import counted, number_word, spelled

METHODS = {"ridge": "ridge regression", "lasso": "the lasso", "elastic-net": "the elastic net"}
_SOURCES = {"ridge": "Hoerl & Kennard, 1970", "lasso": "Tibshirani, 1996", "elastic-net": "Zou & Hastie, 2005"}
_MEASURES: dict[str, tuple[Text, Style]] = {
    "r2": (rich("*R*²"), "r2"),
    "rmse": ("the root mean squared error", "number"),
    "calibration_slope": ("the calibration slope", "number"),
}
_RULES = {
    "min": "as the value with the least error",
    "1se": "as the largest value whose error was within one standard error of the least",
}


def shrunken_summary(context: Context) -> Spans:
    return paragraph([_fit(context), *_largest(context), *_held_out(context)])


def score_sentences(context: Context) -> Iterator[Text]:
    yield from [shrunken_summary(context)] if context.spec.penalised else _held_out(context)


def penalty_paragraph(context: Context, cited: bool = False) -> Spans:
    found, models = context.analysis.value("shrinkage"), context.analysis.models
    mix = f" (mixing parameter α = {format_limit(found.mix)})" if found.method == "elastic-net" else ""
    free = term_list(context, models[-2].terms, 6) if len(models) > 1 else ""
    shrunk = sentence(
        f"{METHODS[found.method]}{mix}",
        cite(_SOURCES[found.method]) if cited else "",
        f" shrank {spelled(found.columns, 'coefficient')} of standardized predictors",
        free and f", leaving those of {free} free",
    )
    how = "set beforehand"
    if found.folds:
        whole = f", with the clusters of {context.data.cluster} kept whole," if context.data.cluster else ""
        how = f"chosen by {found.folds}-fold cross-validation{whole} {_RULES[found.rule]}"
    return paragraph([shrunk, sentence(f"the penalty, λ = {amount(found.penalty)}, was {how}")])


def _fit(context: Context) -> Spans:
    found, fit = context.analysis.value("shrinkage"), context.model.fit
    kept = "all" if found.kept == found.columns else f"{number_word(found.kept) if found.kept else 'none'} of"
    did = f"kept {kept} {spelled(found.columns, 'coefficient')}" if found.mix else "shrank the coefficients"
    return sentence(
        f"in {cases_of(context)}, {METHODS[found.method]} {did}, and its predictions ",
        f"accounted for {percent(fit.r2)} of {variance_phrase(context)}, apparent ",
        statement("R²", fit.r2, "r2"),
    )


def _largest(context: Context) -> Iterator[Text]:
    records = (each for each in context.model.coefficients.to_dicts() if each["name"] != INTERCEPT and each["beta"])
    terms = list(dict.fromkeys(each["term"] for each in sorted(records, key=lambda each: -abs(each["beta"]))))
    if len(terms) > 1:
        yield sentence(f"its largest standardized coefficients were those of {term_list(context, terms[:3], 3)}")


def _validation(context: Context) -> Any:
    """It can be slow, so it must have been asked for, unless this is a score's paper."""
    is_wanted = "validation" in context.spec.sections or (context.paper and question_of(context) is Question.SCORE)
    found = section_of(context, "validation") if is_wanted and effects_of(context) and not context.perfect else None
    return found if found and found.cv_r2 is not None else None


def validation_method(context: Context) -> Iterator[Text]:
    if tried := section_of(context, "accuracy") if context.analysis.new_cases else None:
        claim = f"its predictions were compared with the outcomes of a second set of {counted(tried.n, 'case')}"
        how = rich(", with intervals by the delta method for *R*² and from the *t* distribution for the errors")
        yield sentence(claim, how, " and the calibration line")
    if found := _validation(context):
        chosen = context.spec.penalised and context.spec.fixed_penalty is None
        repeated = "the choice of penalty" if chosen else "the search" if context.selected else ""
        optimism = f" and by correcting for optimism with {RESAMPLES} bootstrap resamples"
        folds = "" if context.spec.penalised else f"{FOLDS}-fold "
        yield sentence(
            f"within the sample, accuracy was validated by {folds}cross-validation",
            "" if found.corrected_r2 is None else [optimism, cite("Harrell, 2015")],
            repeated and f", with {repeated} repeated each time",
        )


def _held_out(context: Context) -> Iterator[Text]:
    if found := _validation(context):
        parts: list[Text] = [["cross-validation gave ", r2_text(context, found.cv_r2)]]
        if found.corrected_r2 is not None:
            parts.append(["correcting for optimism gave ", r2_text(context, found.corrected_r2)])
        slope = format_number(found.shrinkage_factor, "fine")
        yield sentence(series(parts), slope and f"; the bootstrap estimate of the calibration slope was {slope}")
        if found.chance_r2 is not None:
            chance = in_words(format_number(found.chance_r2, "r2"))
            yield rich("With the outcome shuffled, the same search reached a mean *R*² of {}.", chance)
    elif context.spec.penalised:
        error = context.analysis.value("shrinkage").cv_rmse
        held = f"In the folds that chose the penalty, the root mean squared error was {format_number(error)}."
        yield held if error else rich("That *R*² is of the cases that the model was fitted to.")


def new_case_sentences(context: Context) -> Iterator[Text]:
    if not (found := section_of(context, "accuracy") if context.analysis.new_cases else None):
        return
    parts: list[Text] = []
    for key, (noun, style) in _MEASURES.items():
        if (each := found.measures.get(key)) and each.value is not None:
            limits = "" if each.low is None else f" ({format_ci(each.low, each.high, context.spec.level, style)})"
            parts.append([noun, f" was {format_number(each.value, style)}{limits}"])
    yield sentence(
        f"when the model predicted {context.names.outcome} in {counted(found.n, 'new case')}, ", series(parts)
    )
