"""From the cases with their gaps to several completed copies of them."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from betaweight import limits
from betaweight.core.arrays import Array
from betaweight.core.imputation.chains import CANDIDATES, ROUNDS, run_chains
from betaweight.design.cases import Cases, Tally, as_numbers
from betaweight.design.design import Design
from betaweight.errors import InputError
from betaweight.fitting.analysed import AnalysedData, from_cases
from betaweight.fitting.imputation.imputed import Drawn, Origin, analysed_together, refuse_unpoolable
from betaweight.fitting.imputation.model import ImputationModel, equations, refuse_many_columns
from betaweight.fitting.imputation.sources import Source, columns_behind, rebuilt, source_of
from betaweight.fitting.imputation.stacked import held_rows
from betaweight.fitting.passes import Passes
from betaweight.fitting.sample import account, refuse_if_empty
from betaweight.fitting.study import Study
from betaweight.wording.messages import named, setting

LEAST_IMPUTATIONS = 20


def impute(passes: Passes, group: bool, like: Design | None = None) -> AnalysedData:
    """With nothing missing, there is nothing to pool."""
    study, spec = passes.study, passes.study.spec
    frame, rows = held_rows(passes)
    cases = next(Passes(study, passes.recipe, (frame, rows)).map(lambda cases: cases))
    refuse_if_empty(cases.tally, study)
    at = _one_row_each(np.searchsorted(rows, cases.row_numbers()), cases.frequency, frame.width, passes)
    frame, rows = frame[at], rows[at]
    behind = columns_behind(study, frame)
    # The outcomes go first, so that the first guess at each predictor already agrees with them.
    outcomes = [each.outcome for each in equations(study.formula)]
    needed = list(dict.fromkeys(column for name in (*outcomes, *behind) for column in behind[name]))
    incomplete = np.logical_or.reduce([np.isnan(as_numbers(frame[name])) for name in needed])
    if not incomplete.any():
        return from_cases(passes, group, like)
    if like is None:  # else the terms are already chosen
        refuse_unpoolable(spec)
    m = spec.imputations or max(LEAST_IMPUTATIONS, math.ceil(round(100 * incomplete.mean(), 9)))
    seed = (spec.seed, int(rows[0]))  # each group has random numbers of its own
    rng = np.random.default_rng(seed)
    helpers = [
        name for name in dict.fromkeys((passes.recipe.precision, *study.auxiliary)) if name and name not in needed
    ]
    sources = [source_of(study, frame, name, rng) for name in (*needed, *helpers)]
    _refuse_large(sources, m)
    bent = _bent(study, frame, behind)
    sources = [each.with_tails() if each.name in bent else each for each in sources]
    set_aside = _redundant(sources, helpers)
    sources = [each for each in sources if each.name not in set_aside]
    unknown = [each for each in sources if each.gaps.any()]
    recipe = replace(passes.recipe, where=None, excluded_rows=(), group={}, elsewhere=0, listwise=True, repeated=True)

    def completed(places: Iterable[Array]) -> Passes:
        filled = (each.filled(frame[each.name], own) for each, own in zip(unknown, places, strict=True))
        return Passes(study, recipe, (rebuilt(study, frame.with_columns(filled), [*needed, *helpers]), rows))

    model = ImputationModel(completed(each.places[each.gaps] for each in unknown), sources, behind)
    problem = model.problem()
    chains = run_chains(problem, m, seed)
    methods = {
        source.name: ("logistic" if each.categorical else "matching") + ("_weighted" if each.outcomes else "")
        for source, each in zip(unknown, problem.unknowns, strict=True)
    }
    drawn = Drawn(methods, chains, tuple(each.name for each in sources), set_aside)
    origin = Origin(tuple(range(1, m + 1)), Passes(study, replace(recipe, listwise=False), (frame, rows)), drawn=drawn)
    data = analysed_together(list(map(completed, chains.places)), origin, group, like)
    tally = passes.total(_tally) if passes.streaming else cases.tally
    return replace(data, sample=account(replace(tally, with_gaps=len(np.unique(rows[incomplete]))), data.summary.n))


def _bent(study: Study, frame: pl.DataFrame, behind: Mapping[str, Sequence[str]]) -> set[str]:
    """The measures that are in a product, a power or a spline, and that the model uses only as they stand."""
    terms = (term for each in equations(study.formula) for term in each.terms if term.degree > 1)
    names = {*study.formula.splines, *(name for term in terms for name, _ in term.parts)}
    inputs = {source for name, own in behind.items() for source in own if source != name}
    return {name for name in (names & set(frame.columns)) - inputs if frame[name].dtype == pl.Float64}


def _tally(cases: Cases) -> Tally:
    return cases.tally


def _one_row_each(rows: Array, frequency: Array | None, width: int, passes: Passes) -> Array:
    """The cases that a row stands for need not share their missing values."""
    if frequency is None:
        return rows
    name = passes.recipe.frequency
    if (frequency % 1).any() or frequency.sum() * width > limits.HELD_VALUES / LEAST_IMPUTATIONS:
        problem = "has fractions" if (frequency % 1).any() else "counts too many to hold"
        raise InputError(
            f"Each case is imputed on its own, and the frequency {name} {problem}. If it is a survey weight, use "
            + setting(sampling_weights=name, frequency=None)
            + ".",
            "frequency",
        )
    return np.repeat(rows, frequency.astype(np.intp))


def _refuse_large(sources: Sequence[Source], m: int) -> None:
    """The forecast is rough: a sort, a prediction and cross-products for each draw, on one core."""
    n, width = len(sources[0].gaps), 1 + sum(each.width for each in sources)
    refuse_many_columns(width - 1)
    unknown = [each for each in sources if each.gaps.any()]
    seconds = sum(
        each.width * (2e-4 + (n * 1e-9 * width * (1 + width / 10) if each.values is None else 0))
        + n * (2e-8 + 1e-9 * width)
        + each.gaps.sum() * (2e-8 * CANDIDATES + 1e-10 * width**2)
        for each in unknown
    )
    if m * ROUNDS * seconds > limits.IMPUTATION_SECONDS or n * (m * len(unknown) + 2 * width) > limits.HELD_VALUES:
        raise InputError(
            f"{m} imputations of {len(unknown):,} variables in {n:,} cases are past the limit of "
            f"{limits.IMPUTATION_SECONDS // 60} minutes and {limits.HELD_VALUES:,} values. "
            "Use fewer variables, or ask for fewer with " + named("imputations") + ".",
            "imputations",
        )


def _redundant(sources: Sequence[Source], helpers: Sequence[str]) -> tuple[str, ...]:
    """Auxiliaries that repeat other variables and are missing with them: each would hand back the other's guess."""
    if not any(each.name in helpers and each.gaps.any() for each in sources):
        return ()
    whole = np.flatnonzero(~np.logical_or.reduce([each.gaps for each in sources]))
    kept: list[Source] = []
    for source in sources:
        if not (source.name in helpers and source.gaps.any() and _repeats(source, kept, whole)):
            kept.append(source)
    return tuple(name for name in helpers if name not in {each.name for each in kept})


def _repeats(source: Source, others: Sequence[Source], rows: Array) -> bool:
    columns = np.vstack([*(each.coding[:, each.places[rows]] for each in others), np.ones((1, len(rows)))]).T
    if len(rows) < columns.shape[1] + 10:
        return False
    own = source.coding[:, source.places[rows]].T
    weights = np.linalg.lstsq(columns, own)[0]
    exact = (own - columns @ weights).var(axis=0) < 0.01 * own.var(axis=0)
    parts = np.split(np.abs(weights[:, exact]), np.cumsum([each.width for each in others]))
    return any(
        part.max(initial=0) > 0.1 and (each.gaps & source.gaps).sum() > 0.1 * each.gaps.sum()
        for each, part in zip(others, parts, strict=False)
    )
