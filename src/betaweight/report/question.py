"""What an analysis asks, as its model and options show. That chooses what its paper holds."""

from enum import StrEnum

from betaweight.analysis.effects.moderation import interactions
from betaweight.report.context import Context


class Question(StrEnum):
    PREDICTORS = "predictors"
    EXPOSURE = "exposure"
    GROUPS = "groups"
    MODERATION = "moderation"
    MEDIATION = "mediation"
    SCORE = "score"


def is_anova(context: Context) -> bool:
    """Whether this is a paper whose tables are of means and F tests, with no coefficient."""
    return context.paper and not context.is_one_of_several and question_of(context) is Question.GROUPS


def question_of(context: Context) -> Question:
    spec, focus, factors = context.spec, context.data.focus, context.design.factors.keys()
    if spec.mediator:
        return Question.MEDIATION
    if spec.penalised or (not focus and (context.analysis.new_cases or "validation" in spec.show)):
        return Question.SCORE
    # A product among the covariates is not what the study is about.
    if products := [names for names in interactions(context.fit) if not focus or focus in names]:
        return Question.GROUPS if all(factors >= set(names) for names in products) else Question.MODERATION
    predictors = set(context.predictors())
    if predictors and predictors <= factors and (predictors == {focus} or not (focus or spec.then or spec.searches)):
        return Question.GROUPS
    return Question.EXPOSURE if focus else Question.PREDICTORS
