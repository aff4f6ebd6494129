"""The analysed cases in ten parts, for cross-validation. Clusters stay whole."""

from functools import partial

import numpy as np
import polars as pl

from betaweight.core.arrays import Array
from betaweight.core.linear.resample import Grams
from betaweight.core.linear.summary import Summary, summarize
from betaweight.core.penalised.choice import CaseFolds, Folds, SummaryFolds
from betaweight.core.penalised.problems import Roles
from betaweight.design.cases import Cases
from betaweight.design.design import Design
from betaweight.errors import InputError
from betaweight.fitting.analysed import AnalysedData
from betaweight.fitting.least_squares import solver_of
from betaweight.fitting.resampling import hold
from betaweight.frozen import frozen
from betaweight.wording.messages import named

FOLDS = 10
_HELD_ROWS = 20_000  # with more, a fold goes by each row's number, so that the data can stream
_FEWEST = 3


def folds_of(data: AnalysedData, roles: Roles) -> Folds:
    rng, rows = np.random.default_rng(data.spec.seed), data.sample.analysed_rows
    if rows > _HELD_ROWS:
        return SummaryFolds(_in_one_pass(data, rng), roles)
    matrix, units = hold(data)
    counts = np.array([each for each in units.folds(rng, _count(data, units.count)) if each.any()])
    if rows < len(roles.penalised):
        return CaseFolds(matrix, counts, roles)
    return SummaryFolds(np.array([Grams(matrix).one(each) for each in counts]), roles)


def _count(data: AnalysedData, units: int) -> int:
    if units < _FEWEST:
        problem = f"Cross-validation needs at least {_FEWEST} {'clusters' if data.cluster else 'cases'}."
        raise InputError(f"{problem} Give a number with " + named("penalty") + ".", "penalty")
    return min(FOLDS, units)


def _in_one_pass(data: AnalysedData, rng: np.random.Generator) -> Array:
    passes = data.need_cases(whole=True)
    if data.cluster:
        labels = pl.concat(passes.map(_labels)).unique().sort()
        deal = _Deal(rng.permutation(len(labels)) % _count(data, len(labels)), labels)
    else:
        deal = _Deal(rng.permutation(100_003) % FOLDS)
    parts = passes.total(partial(_summaries, data.design, deal))
    return np.array([parts[fold].shifted_by(solver_of(data).summary.shift).gram for fold in sorted(parts)])


@frozen
class _Deal:
    """The fold of each cluster in `labels` or, over and over, of a long run of rows."""

    folds: Array
    labels: pl.Series | None = None

    def __call__(self, cases: Cases) -> Array:
        if self.labels is None or cases.clusters is None:
            return self.folds.take(cases.row_numbers() % len(self.folds))
        return self.folds.take(self.labels.search_sorted(cases.clusters).to_numpy())


def _labels(cases: Cases) -> pl.Series:
    assert cases.clusters is not None
    return cases.clusters.unique()


def _summaries(design: Design, deal: _Deal, cases: Cases) -> dict[int, Summary]:
    fold_of = deal(cases)
    parts = {fold: summarize(design.rows(cases.take(np.flatnonzero(fold_of == fold)))) for fold in range(FOLDS)}
    return {fold: summary for fold, summary in parts.items() if summary}
