"""Several completed copies of the cases, under one design."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import field, replace
from functools import partial, reduce
from operator import add
from typing import TYPE_CHECKING, TypeVar

import numpy as np
import polars as pl

from betaweight.core.arrays import Array
from betaweight.design.cases import Cases, Tally
from betaweight.design.design import Design
from betaweight.design.encodings import FactorEncoding
from betaweight.errors import InputError
from betaweight.fitting.analysed import AnalysedData, learned_design, summarised
from betaweight.fitting.passes import Passes
from betaweight.frozen import frozen
from betaweight.spec import Spec
from betaweight.wording.messages import named, phrase, setting

if TYPE_CHECKING:
    from betaweight.core.imputation.chains import Chains

T = TypeVar("T")


@frozen
class Drawn:
    """How betaweight made the imputations."""

    methods: dict[str, str]  # of each column with gaps, in the order of the chains
    chains: "Chains"
    predictors: tuple[str, ...]  # every column that was used
    set_aside: tuple[str, ...]  # auxiliaries that only repeat other variables


@frozen
class Origin:
    """Where the imputations came from."""

    numbers: tuple[int, ...]  # that each goes by
    original: Passes | None  # the cases with their gaps, which a stacked file may lack
    stacked_in: str | None = None
    drawn: Drawn | None = None
    large_sample: bool = False  # pool with Rubin's df, which ignore the sample's size, as SPSS does


@frozen
class ImputedData(AnalysedData):
    """Its summary, and the total of any pass over its cases, is the mean of those of `each` imputation."""

    each: tuple[AnalysedData, ...] = field(kw_only=True)
    origin: Origin = field(kw_only=True)


class _Together(Passes):
    """The cases of every imputation in turn, each counting as `share` of a case."""

    def __init__(self, each: Sequence[Passes], share: float) -> None:
        super().__init__(each[0].study, each[0].recipe, each[0].held, each[0].weight_scale)
        self._each, self._share = each, share

    def map(self, step: Callable[[Cases], T]) -> Iterator[T]:
        for place, passes in enumerate(self._each):
            yield from passes.map(partial(self._shared, step, place == 0))

    def _shared(self, step: Callable[[Cases], T], first: bool, cases: Cases) -> T:
        frequency = cases.frequency
        if self._share != 1:
            frequency = np.full(cases.count, self._share) if frequency is None else frequency * self._share
        return step(replace(cases, frequency=frequency, tally=cases.tally if first else Tally()))


def analysed_together(each: Sequence[Passes], origin: Origin, group: bool, like: Design | None = None) -> ImputedData:
    """Levels, centres and knots are learned from all the imputations, stacked."""
    design = learned_design(_Together(each, 1), group, like)
    factors = {
        name: FactorEncoding(
            replace(factor, counts=tuple(np.divide(factor.counts, len(each)).tolist())), design.centred
        )
        for name, factor in design.factors.items()
    }
    design = replace(design, encodings={**design.encodings, **factors})
    return together([summarised(passes, design) for passes in each], origin)


def together(each: Sequence[AnalysedData], origin: Origin) -> ImputedData:
    first, m = each[0], len(each)
    total = reduce(add, (data.summary for data in each))
    same_size = all(data.summary.n == first.summary.n for data in each)
    summary = replace(total, n=first.summary.n if same_size else total.n / m, gram=total.gram / m)
    sample = first.sample if same_size else replace(first.sample, n=round(summary.n))
    passes = _Together([data.need_cases() for data in each], 1 / m)
    return ImputedData(
        first.spec, first.design, summary, sample, first.variables, passes, first.pairs, each=tuple(each), origin=origin
    )


def analysed_rows(passes: Passes) -> tuple[pl.DataFrame, Array]:
    """The held rows that are analysed, and their numbers."""
    assert passes.held is not None
    frame, rows = passes.held[0], np.asarray(passes.held[1])
    kept = np.isin(rows, next(passes.map(Cases.row_numbers)))
    return (frame, rows) if kept.all() else (frame.filter(kept), rows[kept])


def refuse_unpoolable_errors(se_kind: str) -> None:
    if se_kind == "cr2":
        raise InputError(phrase("CR2 gives each test its own df, and no rule pools those. Drop {se}."), "se")


def refuse_unpoolable(spec: Spec) -> None:
    refuse_unpoolable_errors(spec.se_kind)
    entered = setting(method="enter", criterion=None, penalty=None, mix=None)
    if spec.searches or spec.penalised:
        raise InputError(
            "A search or a penalty would choose another model in each imputation, and those cannot be pooled. "
            "Choose the terms beforehand, and use " + entered + ".",
            "method",
        )
    if spec.bootstrap:
        problem = "Bootstrap intervals cannot be pooled: each resample would need imputations of its own."
        robust = setting(se="hc3", bootstrap=None, percentile=False)
        advice = "" if spec.cluster or spec.sampling_weights else " For robust errors, use " + robust + "."
        raise InputError(phrase("{} Drop {bootstrap}.", problem) + advice, "bootstrap")
    for option in filter(spec.has, ("reliability", "population_sd")):
        problem = "A corrected model has no standard errors to pool imputations by. Drop "
        raise InputError(problem + named(option) + ".", option)
