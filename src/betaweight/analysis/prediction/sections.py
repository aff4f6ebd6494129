"""The sections that new cases bring."""

import numpy as np
import polars as pl

from betaweight.analysis.analysis import Analysis, Section
from betaweight.analysis.prediction.accuracy import accuracy, accuracy_findings, holds_outcome
from betaweight.analysis.prediction.outline import Outline, outline, outline_findings
from betaweight.analysis.prediction.score import learned_of, score_of
from betaweight.caching import remembered
from betaweight.data.source import Source
from betaweight.design.cases import Cases
from betaweight.design.factors import make_factor
from betaweight.design.new_cases import NewCases, has_columns
from betaweight.errors import Unavailable
from betaweight.expressions.tree import Name
from betaweight.wording.messages import named


def _source(analysis: Analysis) -> Source:
    if not analysis.new_cases:
        raise Unavailable("No new cases were given. Use " + named("predict") + ", or call predict(data).", "predict")
    return analysis.new_cases


@remembered
def members(analysis: Analysis) -> pl.Series | None:
    """For each new case, whether it is in this group. None if there is no split, or they lack its variables."""
    if not analysis.group_codes:
        return None
    variables = analysis.data.described
    levels = {name: make_factor(variables[name], {code: np.ones(2)}) for name, code in analysis.group_codes.items()}
    learned = learned_of(analysis.fit, {name: Name(name) for name in levels}, levels)
    if not has_columns(learned, _source(analysis)):
        return None
    # Read as factors with this group's level alone, so the cases of all other groups lack a value.
    cases = NewCases(_source(analysis), learned, strict=False)
    return pl.Series(~np.concatenate(list(cases.map(Cases.incomplete))))


def new_cases_of(analysis: Analysis) -> NewCases:
    return NewCases(_source(analysis), score_of(analysis.fit).predictors, members(analysis))


@remembered
def outline_of(analysis: Analysis) -> Outline:
    return outline(score_of(analysis.fit), new_cases_of(analysis))


PREDICTIONS = Section(
    {"predictions": lambda analysis: pl.concat(score_of(analysis.fit).chunks(new_cases_of(analysis)))},
    findings=lambda analysis: outline_findings(outline_of(analysis)),
    stand_ins={"predictions": outline_of},
    eager=True,
)
ACCURACY = Section(
    {"accuracy": lambda analysis: accuracy(score_of(analysis.fit), _source(analysis), members(analysis))},
    applies=lambda analysis: not analysis.data.lacking and holds_outcome(score_of(analysis.fit), _source(analysis)),
    findings=lambda analysis: accuracy_findings(analysis.value("accuracy")),
)
