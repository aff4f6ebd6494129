"""The Results: the answer to the question first, and then the rest."""

from betaweight.report.context import Context
from betaweight.report.document import Text
from betaweight.report.prose import further, groups, mediation, shrinkage
from betaweight.report.prose.curves import curve_sentences, curve_tests
from betaweight.report.prose.facts import effects_of, of_kind, predictors_of
from betaweight.report.prose.fit import fit_sentences
from betaweight.report.prose.focus import crude_sentence, focus_sentence, has_focus
from betaweight.report.prose.imputation import imputation_results
from betaweight.report.prose.interactions import interaction_sentences
from betaweight.report.prose.phrases import held_constant, model_name, partners_of
from betaweight.report.prose.predictors import covariates_sentence, exact_equation, readable, sizes, unreadable
from betaweight.report.question import Question, question_of


def compared_factors(context: Context) -> list[str]:
    """Those whose groups are compared pair by pair: because that is the question, or a method was named."""
    names = [name for name in predictors_of(context) if name in context.design.factors]
    names = [name for name in names if name == context.data.focus] or names
    if context.spec.has("adjust"):
        return names
    clear = {each.variable for each in readable(context) if each.significant}
    return [name for name in names if name in clear] if question_of(context) is Question.GROUPS else []


def result_sentences(context: Context) -> list[list[Text]]:
    """By paragraph."""
    question = question_of(context)
    new, score = list(shrinkage.new_case_sentences(context)), list(shrinkage.score_sentences(context))
    if context.spec.penalised:
        return [[*new, *score]]
    fit = list(fit_sentences(context))
    if context.perfect or not effects_of(context):
        return [[*fit, *(exact_equation(context) if effects_of(context) else ())]]
    rest = [*further.further_sentences(context), *imputation_results(context)]
    if mediation.has_mediation(context):
        effects, paths = mediation.mediation_results(context), mediation.path_sentences(context)
        return [list(effects), [*paths, *fit, *rest], list(mediation.mediation_assumptions(context))]
    if question is Question.SCORE and not context.full:
        return [[*new, *fit, *score, *rest]]
    (answer, others), score = _effects(context, question), [*score, *new]
    if question in (Question.PREDICTORS, Question.SCORE) and (context.spec.then or context.selected or score):
        return [[*fit, *score], [*answer, *others], rest]
    return [answer, [*others, *fit, *score, *rest]]


def _effects(context: Context, question: Question) -> tuple[list[Text], list[Text]]:
    """What answers the question, and what else the model holds."""
    focus, is_groups = context.data.focus if has_focus(context) else None, question is Question.GROUPS
    effects, curved = readable(context), [row["predictor"] for row in curve_tests(context)]
    if context.paper and question is Question.PREDICTORS:  # its table has differences along a curve, and no one slope
        effects = [each for each in effects if each.variable not in curved]
    asked = effects
    if focus or question is Question.MODERATION:
        moderators = partners_of(context, focus) if focus else [each.variable for each in effects if each.above]
        asked = [each for each in effects if each.variable in moderators and each.variable != focus]
    elif is_groups:
        asked = [each for each in effects if each.kind == "groups"]
    covariates = [each for each in effects if each not in asked and each.variable != focus]
    described = [focus] if focus else [each.variable for each in asked] if is_groups else []
    factors = [name for name in described if name in context.design.factors]
    final = model_name(context) or ("the final model" if len(context.analysis.models) > 1 else "")
    final = f"in {final}, " if final and not focus else ""
    is_crossed = asked and {asked[0].variable, *partners_of(context, asked[0].variable)} == {*predictors_of(context)}
    means = list(groups.mean_sentences(context, factors))
    pairs = list(groups.comparison_sentences(context, compared_factors(context)))
    opening = final if is_crossed else final + held_constant(context)
    sized = list(sizes(context, asked, opening, is_groups or bool(pairs)))
    crude = crude_sentence(context) if focus and (context.full or question is Question.EXPOSURE) else ()
    main: list[Text] = [
        *([focus_sentence(context, paired=bool(pairs)), *pairs, *crude] if focus else []),
        *curve_sentences(context, [focus] if focus else []),
        *sized,
        *([] if focus else pairs),
        *([] if is_groups else means),
        *groups.trend_sentences(context, predictors_of(context) if "effects" in context.spec.sections else factors),
    ]
    products = list(interaction_sentences(context))
    if question is Question.PREDICTORS or (context.full and not focus):
        others = [*sizes(context, covariates, held_constant(context)), *curve_sentences(context, curved)]
    else:
        bent = [each for each in of_kind(context, "spline", "curve") if each.kind == "spline" or each.significant]
        others = [covariates_sentence(context, [*covariates, *(each for each in bent if each.variable != focus)])]
        others += curve_sentences(context, [name for name in curved if name != focus and context.full])
    others += unreadable(context)
    if question is Question.MODERATION:
        is_probed = any(each.significant and focus in each.variables for each in of_kind(context, "interaction"))
        return [*products, *(main if context.full or not is_probed else sized)], others
    if is_groups:
        leads = any(each.significant for each in of_kind(context, "interaction"))
        return [*products, *main, *means] if leads else [*main, *products, *means], others
    return main, [*products, *others]
