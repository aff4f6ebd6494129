"""Predictions for new cases, coded and centred exactly as the analysed ones were."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import field, replace
from typing import Any

import numpy as np
import polars as pl

from betaweight.analysis.effects.logs import with_geometric_means
from betaweight.analysis.frames import frame
from betaweight.caching import remembered
from betaweight.core.arrays import Array
from betaweight.core.distributions.tails import chi2_quantile
from betaweight.core.linear.few_clusters import Cr2
from betaweight.core.linear.inference import Covariance, Inference
from betaweight.data.source import Note, ReadOptions
from betaweight.design.cases import Cases, Coded
from betaweight.design.design import Design
from betaweight.design.factors import Factor
from betaweight.design.known_columns import KnownColumn
from betaweight.design.new_cases import Learned, NewCases, open_new_cases
from betaweight.errors import Unavailable
from betaweight.expressions.tree import Node, names_in
from betaweight.fitting.fit import Fit
from betaweight.fitting.least_squares import LeastSquares
from betaweight.frozen import frozen
from betaweight.prepare.answers import folded
from betaweight.prepare.plan import Plan
from betaweight.wording.words import listing

_BLOCK_VALUES = 1_000_000
_NOT_ESTIMABLE = "The analysed cases give no estimate for this combination of values."


@frozen
class Score:
    """All that it takes to predict from a model. It holds no row of the study, and pickles."""

    design: Design
    inference: Inference
    predictors: Learned
    with_outcome: Learned
    reading: ReadOptions  # of the study's file
    level: float
    ranges: Mapping[str, tuple[float, float]]
    largest_reach: float
    mean_weight: float
    see: float
    outcome_mean: float
    missing_codes: Mapping[str, Sequence[str]] = field(default_factory=dict)  # as typed, for a saved copy to declare
    familiar: frozenset[str] = frozenset()  # the study's own reading notes, which need no repeating

    def open(self, data: Any) -> NewCases:
        return NewCases(open_new_cases(data, self.reading), self.predictors)

    def with_codes(self, codes: Mapping[str, Sequence[str]]) -> "Score":
        """With further missing codes, which only the new cases use."""

        def coded(columns: Sequence[KnownColumn]) -> tuple[KnownColumn, ...]:
            return tuple(replace(c, missing_codes=(*c.missing_codes, *codes.get(c.name, ()))) for c in columns)

        predictors, with_outcome = (
            replace(each, columns=coded(each.columns), inputs=coded(each.inputs))
            for each in (self.predictors, self.with_outcome)
        )
        return replace(self, predictors=predictors, with_outcome=with_outcome)

    def chunks(self, cases: NewCases) -> Iterator[pl.DataFrame]:
        """A row for each row of the new cases that counts."""
        chunks, only = cases.map(self.predicted), cases.only
        return chunks if only is None else (each.filter(only.gather(each["row"] - 1)) for each in chunks)

    def fresh_notes(self, cases: NewCases) -> list[Note]:
        return [note for note in cases.notes if note.message not in self.familiar]

    def predict(self, data: Any) -> pl.DataFrame:
        """A table has no room for notes on how the cases were read, so those become warnings."""
        table = pl.concat(self.chunks(cases := self.open(data)))
        for note in self.fresh_notes(cases):
            warnings.warn(f"In the new cases: {note.message}", stacklevel=3)
        return table

    def predicted(self, cases: Cases) -> pl.DataFrame:
        predicted, se, t, reach = self._estimates(self._padded(cases))
        outside = reach > self.largest_reach * (1 + 1e-9)
        for name, (low, high) in self.ranges.items():
            outside |= (cases.numbers[name] < low) | (cases.numbers[name] > high)
        weight = np.full(cases.count, self.mean_weight)
        if cases.precision is not None:
            weight = np.where(cases.precision > 0, cases.precision, weight)
        spread = np.sqrt(se * se + self.see**2 / weight)
        unknown = np.flatnonzero(cases.incomplete())
        reasons = pl.when(pl.Series(np.isnan(predicted))).then(pl.lit(cases.reasons).fill_null(_NOT_ESTIMABLE))
        table = frame(
            {
                "row": cases.row_numbers(),
                "predicted": predicted,
                "se": se,
                "ci_low": predicted - t * se,
                "ci_high": predicted + t * se,
                "pi_low": predicted - t * spread,
                "pi_high": predicted + t * spread,
                "extrapolates": pl.Series(outside | np.isnan(predicted)).scatter(unknown, None),
                "weight": weight,
                "reason": pl.select(reasons).to_series(),
            }
        )
        return with_geometric_means(table, self.design.formula, "predicted")

    def _padded(self, cases: Cases) -> Cases:
        """With a harmless value for whatever the model does not use."""
        zeros, factors = np.zeros(cases.count), self.design.factors
        numbers = {name: cases.numbers.get(name, zeros) for name in self.design.formula.nodes if name not in factors}
        categories = {name: Coded(np.array(each.codes[:1]), zeros.astype(int)) for name, each in factors.items()}
        return replace(cases, numbers=numbers, categories={**categories, **cases.categories})

    def _estimates(self, cases: Cases) -> Array:
        rows = self.design.rows(cases)
        found, size = np.empty((4, cases.count)), max(1, _BLOCK_VALUES // rows.width)
        for start in range(0, cases.count, size):
            span = slice(start, start + size)
            predicted, reach = self.inference.predictions(rows.matrix(span).T, self.level)
            found[:, span] = np.broadcast_arrays(predicted.b, predicted.se, predicted.multiple, reach)
        found[:, np.isnan(found[0]) | cases.incomplete()] = np.nan
        return found


@remembered
def score_of(fit: Fit) -> Score:
    data, nodes, used = fit.data, fit.design.formula.nodes, _used(fit)
    factors = {name: factor for name, factor in fit.design.factors.items() if name in used}
    return Score(
        design=fit.design,
        inference=_without_clusters(fit.inference),
        predictors=learned_of(fit, {name: nodes[name] for name in used}, factors),
        with_outcome=learned_of(fit, {name: nodes[name] for name in (*used, data.formula.outcome)}, factors),
        reading=data.study.source.options if data.passes else fit.spec.read_options,
        level=data.spec.level,
        ranges=_ranges(fit, used),
        largest_reach=_largest_reach(fit),
        mean_weight=data.summary.weight / data.summary.n,
        see=fit.statistics.see or np.nan,
        outcome_mean=float(data.summary.means[fit.design.outcome]),
        missing_codes=_missing_codes(fit),
        familiar=frozenset(note.message for note in data.study.dataset.notes) if data.passes else frozenset(),
    )


def _without_clusters(inference: Inference) -> Inference:
    """CR2 keeps sums for each cluster, which could give its cases away. The least df of a coefficient stand in."""
    if not isinstance(inference, Cr2):
        return inference
    df = np.nanmin(inference.coefficients(0.95).df, initial=inference.df)
    return Covariance(inference.solution, float(df), inference.spread, inference.blind)


def learned_of(fit: Fit, nodes: Mapping[str, Node], factors: Mapping[str, Factor]) -> Learned:
    """What it takes to read these variables of new cases."""
    data = fit.data
    if data.lacking:
        raise Unavailable(f"Prediction needs the {listing(data.lacking)}, which the table does not give.", "predict")
    sources = dict.fromkeys(name for node in nodes.values() for name in names_in(node))
    if not data.passes:
        return Learned(tuple(map(KnownColumn, sources)), nodes, {})
    study, recipe = data.passes.study, data.passes.recipe
    codes, plan = _missing_codes(fit), study.plan or Plan()
    sizes = {name: max(-low, high) for name, (low, high) in _ranges(fit, nodes.keys() - factors.keys()).items()}

    def known(name: str) -> KnownColumn:
        variable = study.raw.variables.get(name) or study.dataset.variables[name]
        if variable.kind == "text" and name in plan.levels:  # a new case may give an answer that nobody gave before
            unseen = [each for each in plan.levels[name] if folded(each) not in map(folded, variable.levels)]
            variable = replace(variable, levels=(*variable.levels, *([] if variable.value_labels else unseen)))
        own = study.dataset.variables.get(name, variable)
        label = ", ".join(filter(None, (own.label, own.unit and f"in {own.unit}")))
        return KnownColumn.of(variable, codes.get(name, ()), sizes.get(name), label or None)

    inputs = tuple(known(name) for name in plan.columns_behind(sources) if name not in sources)
    weight = known(recipe.precision) if recipe.precision and data.spec.weights else None
    marks = {each.convention.decimal for each in study.dataset.variables.values()}
    decimal = next(filter(None, marks)) if len(marks - {None}) == 1 else None
    needed = study.plan and plan.only([*sources, *([weight.name] if weight else [])])
    return Learned(tuple(map(known, sources)), nodes, factors, weight, decimal, bool(study.by), needed, inputs)


def _missing_codes(fit: Fit) -> Mapping[str, Sequence[str]]:
    return fit.data.study.missing_codes if fit.data.passes else {}


def _used(fit: Fit) -> list[str]:
    terms = fit.design.formula.terms
    return list(dict.fromkeys(name for term in fit.terms for name, _ in terms[term].parts))


def _ranges(fit: Fit, variables: Iterable[str]) -> dict[str, tuple[float, float]]:
    numbers = (name for name in variables if name not in fit.design.factors)
    return {name: (fit.data.profile[name].low, fit.data.profile[name].high) for name in numbers}


def _largest_reach(fit: Fit) -> float:
    """The sample's largest leverage or, where there are no cases to ask, what one normal case in n would exceed."""
    examined, n = fit.examined, fit.data.sample.n
    if fit.data.passes and isinstance(examined, LeastSquares) and examined.residual_sums:
        return float(max(examined.residual_sums.reaches))
    if not (fit.intercept and fit.slopes):
        return 1.0
    return min(1.0, 1 / n + chi2_quantile(1 / n, len(fit.slopes)) / (n - 1))
