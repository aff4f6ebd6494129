"""One regression analysis. The models are fitted at once, and each further section on first use."""

from collections.abc import Callable, Collection, Iterable, Mapping
from copy import copy
from dataclasses import field, replace
from functools import cache
from importlib import import_module
from itertools import chain, pairwise
from types import MappingProxyType
from typing import Any

import polars as pl

from betaweight.analysis.finding import Finding
from betaweight.analysis.models import Model
from betaweight.caching import cached_property, forget, remembered
from betaweight.data.source import Source
from betaweight.errors import InputError, Unavailable
from betaweight.fitting.analysed import AnalysedData
from betaweight.fitting.estimators import Estimation
from betaweight.fitting.fit import Capability, Fit
from betaweight.fitting.sample import Sample
from betaweight.fitting.selection import Path
from betaweight.fitting.settings import check_settings
from betaweight.frozen import frozen
from betaweight.sections import REGISTRY, Listing
from betaweight.spec import Spec

_SMALL = 2e6  # values


@frozen
class Section:
    """What a line of the registry computes. `keys` are those of the JSON result, and the attributes of a `Result`."""

    keys: Mapping[str, Callable[["Analysis"], Any]] = field(default_factory=dict)
    model_keys: tuple[str, ...] = ()  # attributes of each model that it adds to the JSON result
    needs: tuple[Capability, ...] = ()
    # Whether it has anything to say of this analysis. If not, it comes only when it is asked for by name.
    applies: Callable[["Analysis"], object] = lambda _: True
    # Whether it takes a few tenths of a second at most, so that a report file has it unasked.
    quick: Callable[["Analysis"], object] = lambda _: True
    findings: Callable[["Analysis"], Iterable[Finding]] = lambda _: ()
    # Cheaper results that tell as well as these keys whether they can be had.
    stand_ins: Mapping[str, Callable[["Analysis"], Any]] = field(default_factory=dict)
    eager: bool = False  # its options name coefficients or other data, so a fault in them stops the analysis


@cache
def section(listing: Listing) -> Section:
    found: Section = getattr(import_module(f"betaweight.analysis.{listing.module}"), listing.name.upper())
    return found


@frozen
class Failure:
    """Why a group could not be fitted, and the account of its rows if there is one."""

    error: InputError
    sample: Sample | None


@frozen
class Siblings:
    """Of one of several formulas or outcomes: the Spec that names them all, and their analyses in its group."""

    spec: Spec
    analyses: "list[Analysis]"


class Analysis:
    """A section that these data or options cannot give raises `Unavailable`, with the reason."""

    siblings: Siblings | None = None
    in_order: "Analysis | None" = None  # the same with its rows sorted as in SPSS syntax, for what depends on order
    group_codes: Mapping[str, float] = MappingProxyType({})  # the levels of `group`, as the study codes them
    command = "fit"  # or the command of SPSS syntax that asked for it, on its `line`
    line: int | None = None
    stated: Mapping[str, Any] = MappingProxyType({})  # results that a command of SPSS syntax defines in its own way

    def __init__(
        self,
        source: Source,
        spec: Spec,
        outcome: str,
        estimation: Estimation | Failure,
        new_cases: Source | None = None,
        group: dict[str, str] | None = None,
    ) -> None:
        self.source, self.spec, self.outcome, self.new_cases, self.group = source, spec, outcome, new_cases, group
        self._estimation = estimation
        self.error = estimation.error if isinstance(estimation, Failure) else None

    def asking(self, new_cases: Source | None, **options: Any) -> "Analysis":
        """With other options that only ask more of the models, such as `show`. It shares what was computed of those."""
        other = copy(self)
        forget(other)
        other.spec, other.new_cases = replace(self.spec, **options), new_cases
        vars(other)["models"] = self.models
        return other

    # The models

    @property
    def _estimated(self) -> Estimation:
        if isinstance(self._estimation, Failure):
            raise Unavailable("This group could not be fitted. " + self._estimation.error.message)
        return self._estimation

    @property
    def fit(self) -> Fit:
        """The final model, which the sections describe."""
        return self._estimated.final

    @property
    def path(self) -> Path:
        return self._estimated.path

    @property
    def data(self) -> AnalysedData:
        return self.fit.data

    @property
    def sample(self) -> Sample | None:
        return self._estimation.sample if isinstance(self._estimation, Failure) else self.data.sample

    @cached_property
    def models(self) -> list[Model]:
        if self.error:
            return []
        steps = self.path.steps
        earlier = [self.fit.refit(terms) for terms in ((), *(step.terms for step in steps[:-1]))]
        return [Model.of(step, *pair) for step, pair in zip(steps, pairwise([*earlier, self.fit]), strict=True)]

    # The sections

    def listings(self, shown: Collection[str]) -> list[Listing]:
        """The sections with these names, and those that the options or the data bring."""
        return [each for each in REGISTRY if (each.name in shown if each.title else self._brings(each))]

    def _brings(self, listing: Listing) -> bool:
        given = (self.new_cases if name == "predict" else self.spec.has(name) for name in listing.options)
        return (not listing.options or any(given)) and bool(section(listing).applies(self))

    @remembered
    def value(self, key: str) -> Any:
        """One key of the JSON result, whether or not its section was asked for. An unknown one is a KeyError."""
        if key in self.stated:
            return self.stated[key]
        for listing in chain(self.listings(self.spec.sections), REGISTRY):
            if key in (found := section(listing)).keys:
                self.fit.need(*found.needs)
                return found.keys[key](self)
        raise KeyError(key)

    def table(self, key: str) -> pl.DataFrame:
        table: pl.DataFrame = self.value(key)
        return table

    def attempt(self, found: Section, key: str) -> None:
        """Raises what the key would, at the least cost."""
        self.fit.need(*found.needs)
        if key in found.stand_ins:
            found.stand_ins[key](self)
        else:
            self.value(key)

    def check_requests(self) -> None:
        """Raise any fault in the options that name coefficients or other data now, rather than on first use."""
        check_settings(self.data)
        if (self.spec.strata or self.spec.cluster) and self.is_tested:
            self.fit.inference  # noqa: B018 - too few clusters would otherwise spoil each table in turn
        for listing in (each for each in REGISTRY if each.options and self._brings(each)):
            found = section(listing)
            for key in found.keys if found.eager else ():
                self.attempt(found, key)

    @property
    def pass_size(self) -> float:
        """The numbers that one pass goes over. Reading a file again counts as a great many."""
        data = self.data
        return 0 if not data.passes else 1e9 if data.streamed else data.sample.analysed_rows * len(data.design.names)

    @property
    def is_small(self) -> bool:
        """Whether one more pass over the cases costs next to nothing."""
        return self.pass_size <= _SMALL

    @property
    def is_tested(self) -> bool:
        """Whether the final model has a slope with a test."""
        return bool(self.fit.terms) and not self.fit.perfect
