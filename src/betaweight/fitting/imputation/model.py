"""The imputation model: the columns that gaps are predicted from, and which of them each variable may use."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, product

import numpy as np
import polars as pl

from betaweight import limits
from betaweight.core.arrays import Array
from betaweight.core.imputation.chains import Problem, Unknown
from betaweight.core.linear.rows import Product
from betaweight.design.cases import Cases, Coded
from betaweight.design.design import Design
from betaweight.design.encodings import NumberEncoding
from betaweight.design.formula import Formula, Term, product_of
from betaweight.errors import InputError
from betaweight.fitting.analysed import learned_design
from betaweight.fitting.covariances import cluster_codes
from betaweight.fitting.imputation.sources import Source, rebuilt
from betaweight.fitting.passes import Passes
from betaweight.frozen import frozen
from betaweight.wording.words import counted


@frozen
class _Derived:
    """The columns of one term that are no straight line in its sources' own columns."""

    term: int
    sources: frozenset[str]
    kept: Array
    means: Array
    sds: Array


class ImputationModel:
    """`start` is the cases with a first guess in every gap, and `behind` the sources of each variable."""

    def __init__(self, start: Passes, sources: Sequence[Source], behind: Mapping[str, Sequence[str]]) -> None:
        self.start, self.behind = start, behind
        self.sources = {source.name: source for source in sources}
        self.unknown = [source for source in sources if source.gaps.any()]
        self._index = {source.name: at for at, source in enumerate(self.unknown)}
        self.cases = next(start.map(lambda cases: cases))
        formula = start.study.formula
        self.outcomes = [each.outcome for each in equations(formula)]
        self.design = _full_design(learned_design(start), self.cases)
        # The table: the constant, each source's own columns, and then the derived ones.
        self.blocks = [np.ones((1, self.cases.count)), *(each.coding.take(each.places, axis=1) for each in sources)]
        self.depends = [frozenset[str](), *(frozenset([each.name]) for each in sources for _ in range(each.width))]
        ends = list(accumulate(len(block) for block in self.blocks))
        self.own = {each.name: np.arange(ends[at], ends[at + 1]) for at, each in enumerate(sources)}
        self.derived: dict[range, _Derived] = {}
        self.curved = self._add_terms()
        self.outcome_columns = [self._outcome_column(name) for name in self.outcomes] if self.curved else []

    def problem(self) -> Problem:
        labels = self.cases.strata if self.cases.clusters is None else self.cases.clusters
        clusters = None if labels is None else cluster_codes(labels)[1]
        return Problem(np.vstack(self.blocks), list(map(self._unknown, self.unknown)), self._derive, clusters)

    # The columns

    def _add_terms(self) -> set[str]:
        """Returns the sources with gaps that the analysis model bends or multiplies."""
        curved, products = set[str](), self.design.rows(self.cases).products
        for at, term in enumerate(self.design.formula.terms):
            name = term.parts[0][0]
            if term.degree == 1 and name in self.sources and name not in self.design.knots:
                continue
            columns, sources = _written(products[at]), self._sources_of(term)
            if (bent := self._unexplained(columns, sources) > 1e-9).any():
                self._add(at, columns, np.flatnonzero(bent))
                curved |= sources & self._index.keys()
        return curved

    def _sources_of(self, term: Term) -> frozenset[str]:
        return frozenset(source for name, _ in term.parts for source in self.behind[name])

    def _unexplained(self, columns: Array, sources: Collection[str]) -> Array:
        """The share of each column's variance that the sources' own columns leave."""
        blocks = zip(self.sources, self.blocks[1:], strict=False)
        own = np.vstack([block for name, block in blocks if name in sources]).T
        centred = (columns - columns.mean(axis=1, keepdims=True)).T * (np.ptp(columns, axis=1) > 0)
        left = centred - own @ np.linalg.lstsq(own, centred)[0]
        shares: Array = (left**2).sum(axis=0) / np.maximum((centred**2).sum(axis=0), 1e-300)
        return shares

    def _add(self, term: int, columns: Array, kept: Array) -> None:
        columns, sources = columns[kept], self._sources_of(self.design.formula.terms[term])
        means, sds = columns.mean(axis=1, keepdims=True), np.maximum(columns.std(axis=1, keepdims=True), 1e-300)
        self.derived[range(len(self.depends), len(self.depends) + len(kept))] = _Derived(
            term, sources, kept, means, sds
        )
        self.blocks.append((columns - means) / sds)
        self.depends += [sources] * len(kept)

    def _outcome_column(self, name: str) -> int:
        if name in self.sources and len(self.own[name]):
            return int(self.own[name][0])
        term = [each.parts for each in self.design.formula.terms].index(((name, 1),))
        if not any(each.term == term for each in self.derived.values()):
            self._add(term, _written(self.design.rows(self.cases).products[term]), np.r_[0])
        return next(columns[0] for columns, each in self.derived.items() if each.term == term)

    # What each variable is drawn from

    def _free_of(self, sources: Collection[str], nor: Collection[int] = ()) -> Array:
        return np.array([at for at, own in enumerate(self.depends) if own.isdisjoint(sources) and at not in nor])

    def _later(self, stage: int) -> set[str]:
        """The sources of this outcome and those after it, unless a predictor has them too, as a baseline may."""
        names = self.outcomes[stage:]
        earlier = {source for name, own in self.behind.items() if name not in names for source in own}
        return {source for name in names for source in self.behind[name]} - earlier

    def _unknown(self, source: Source) -> Unknown:
        name, observed = source.name, np.flatnonzero(~source.gaps)
        stages = [at for at in range(len(self.outcomes)) if name in self.curved and name not in self._later(at)]
        outcomes = [
            (self.outcome_columns[at], self._free_of(self._later(at), self.outcome_columns[at:])) for at in stages
        ]
        predictors = self._free_of([name])
        if source.width and len(observed) <= len(predictors) + 1:
            raise InputError(
                f"{name} has {counted(len(observed), 'value')}, too few to impute it from "
                f"{counted(len(predictors) - 1, 'other column')}. Leave it out, or use fewer variables."
            )
        if stages:
            predictors = self._free_of({name, *self._later(stages[0])}, self.outcome_columns[stages[0] :])
        return Unknown(
            np.flatnonzero(source.gaps),
            observed,
            source.places,
            self.own[name],
            source.coding,
            source.values is None,
            predictors,
            self._free_of([each.name for each in self.unknown[self._index[name] :]]),
            np.array([at for columns, each in self.derived.items() if name in each.sources for at in columns], int),
            tuple(outcomes),
        )

    # The derived columns of other values

    def _derive(self, at: int, rows: Array, places: Mapping[int, Array]) -> Array:
        wanted = [each for each in self.derived.values() if self.unknown[at].name in each.sources]
        names = {name for each in wanted for name, _ in self.design.formula.terms[each.term].parts}
        taken = {
            source: self.sources[source].examples[places[self._index[source]]] if source in self._index else rows
            for name in names
            for source in self.behind[name]
        }
        cases = self._cases(names, rows, taken)
        widened = {
            source.name: source.values[places[place]]
            for place, source in enumerate(self.unknown)
            if source.widened and source.values is not None
        }
        products = self.design.rows(replace(cases, numbers={**cases.numbers, **widened})).products
        return np.vstack([(_written(products[each.term])[each.kept] - each.means) / each.sds for each in wanted])

    def _cases(self, names: Collection[str], rows: Array, taken: Mapping[str, Array]) -> Cases:
        """These variables, where each source has the values of the rows that are `taken` for it. Ignore the others."""
        known, single = self.cases, {name: taken[own[0]] for name in names if len(own := self.behind[name]) == 1}
        numbers = {name: known.numbers[name][at] for name, at in single.items() if name in known.numbers}
        categories = {
            name: Coded(values, codes[single[name]])
            for name, (values, codes) in known.categories.items()
            if name in single
        }
        if hows := {name: self.start.recipe.variables[name] for name in names if name not in single}:
            assert self.start.held is not None
            frame = self.start.held[0]
            frame = pl.DataFrame([column[taken.get(column.name, rows)] for column in frame.get_columns()])
            recipe = replace(self.start.recipe, variables=hows, listwise=False)
            made = recipe(rebuilt(self.start.study, frame, self.sources), known.row_numbers(rows))
            numbers, categories = {**numbers, **made.numbers}, {**categories, **made.categories}
        return Cases(len(rows), 0, {**known.numbers, **numbers}, {**known.categories, **categories})


def _written(term: Product) -> Array:
    return np.atleast_2d(term.columns(slice(None)))


def equations(formula: Formula) -> list[Formula]:
    """In causal order."""
    return [*formula.mediators, formula]


def _full_design(design: Design, cases: Cases) -> Design:
    """The terms of every equation, each outcome, and every part of a product. With those, centring changes no model."""
    terms = {}
    for equation in equations(design.formula):
        for parts in (((equation.outcome, 1),), *(term.parts for term in equation.terms)):
            for powers in product(*(range(power + 1) for _, power in parts)):
                term = product_of((name, power) for (name, _), power in zip(parts, powers, strict=True) if power)
                terms[term.key] = term
                refuse_many_columns(len(terms) - 1)
    del terms[frozenset()]
    formula = replace(design.formula, terms=tuple(terms.values()), blocks=(tuple(range(len(terms))),), intercept=True)
    plain = (name for name in cases.numbers if name not in design.knots)
    centred = {name: NumberEncoding(float(cases.numbers[name].mean())) for name in plain}
    full = Design(formula, {**design.encodings, **centred})
    refuse_many_columns(full.outcome - 1)
    return full


def refuse_many_columns(count: int) -> None:
    if count > limits.IMPUTATION_COLUMNS:
        raise InputError(
            f"Imputing would take at least {count:,} columns, and the limit is {limits.IMPUTATION_COLUMNS:,}. "
            "Use fewer variables, or merge levels.",
            "missing",
        )
