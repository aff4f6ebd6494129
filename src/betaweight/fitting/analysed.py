"""What every model of an analysis stands on: the sample, the design and the summary, from as few passes as can be."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np

from betaweight.caching import cached_property
from betaweight.core.arrays import Array, Sums
from betaweight.core.linear.conditioning import careful_summary
from betaweight.core.linear.pairwise import Pairs, PairSums, pair_sums, pairs
from betaweight.core.linear.rows import Rows
from betaweight.core.linear.summary import Summary
from betaweight.core.splines import KNOT_QUANTILES
from betaweight.data.source import Source, Variable
from betaweight.design.cases import Cases, Tally
from betaweight.design.design import Design
from betaweight.design.encodings import Encoding, FactorEncoding, NumberEncoding, SplineEncoding
from betaweight.design.equations import read_equations
from betaweight.design.factors import Factor, make_factor
from betaweight.design.formula import Formula
from betaweight.design.survey import Survey, survey
from betaweight.errors import InputError, Unavailable
from betaweight.fitting.passes import Passes
from betaweight.fitting.profile import Profile, profile_sums
from betaweight.fitting.quantiles import quantiles
from betaweight.fitting.sample import Sample, account, refuse_if_empty
from betaweight.fitting.study import Study, find_predictor
from betaweight.frozen import frozen
from betaweight.prepare.plan import texts_of
from betaweight.spec import Spec
from betaweight.wording.messages import Words, named, setting
from betaweight.wording.words import listing

T = TypeVar("T")
_TRUSTED_FROM = 1_000  # rows
NO_CASES = "It needs the cases, and there are only their correlations. Open the cases, without " + named("matrix") + "."
_LISTWISE = setting(missing="listwise") + "."
NO_WHOLE_CASES = "It needs whole cases, which pairwise deletion lacks. Use " + _LISTWISE


@frozen
class Moments:
    """What a table of correlations tells of the variables in use."""

    n: float
    names: list[str]
    means: Array
    covariance: Array

    def summary(self, design: Design) -> Summary:
        at = [self.names.index(name) for name in design.names[1:]]
        means = self.means[at] - [design.centres.get(name, 0) for name in design.names[1:]]
        return Summary.from_moments(self.n, means, self.covariance[np.ix_(at, at)])


@frozen
class AnalysedData:
    spec: Spec
    design: Design
    summary: Summary
    sample: Sample
    variables: Mapping[str, Variable]
    passes: Passes | None = None  # None where there are only correlations
    pairs: Pairs | None = None  # under pairwise deletion, if any value is missing
    early_profile: dict[str, Profile] | None = None  # if it rode along with the first pass
    lacking: tuple[str, ...] = ()  # "means" and "SDs", where a table of correlations does not give them
    table: Moments | None = None  # that table

    @property
    def formula(self) -> Formula:
        return self.design.formula

    @property
    def whole_cases(self) -> bool:
        """Whether the summary is that of actual rows."""
        return self.passes is not None and self.pairs is None

    @cached_property
    def focus(self) -> str | None:
        """The predictor that the study is about, under its name in the formula."""
        name = self.spec.focus and find_predictor(self.spec.focus, self.formula, "focus")
        if name == self.formula.outcome:
            raise InputError(f"{name} is the outcome. Name the predictor that the study is about.", "focus")
        if name and (factor := self.design.factors.get(name)) and len(factor.levels) < 2:
            problem = f"{name} is {factor.levels[0]} in all the analysed cases, so there is nothing to compare. "
            raise InputError(problem + "Check which cases are filtered out, or lack a value.", "focus")
        return name

    @property
    def streamed(self) -> bool:
        """Whether each pass reads the file again."""
        return self.passes is not None and self.passes.streaming

    @property
    def precision(self) -> str | None:
        """The column of precision or sampling weights."""
        return self.passes.recipe.precision if self.passes else None

    @property
    def frequency(self) -> str | None:
        return self.passes.recipe.frequency if self.passes else None

    @property
    def cluster(self) -> str | None:
        return self.passes.recipe.cluster if self.passes else None

    @property
    def study(self) -> Study:
        return self.need_cases().study

    @property
    def described(self) -> dict[str, Variable]:
        """The model's variables, and every column that was read for it."""
        return {**(self.study.dataset.variables if self.passes else {}), **self.variables}

    @property
    def outcome_profile(self) -> Profile:
        return self.profile[self.formula.outcome]

    @cached_property
    def profile(self) -> dict[str, Profile]:
        """The range and moments of each number."""
        if self.passes:
            return self.early_profile or self.passes.total(partial(profile_sums, self.formula.outcome))
        assert self.table
        moments = zip(self.table.names, self.table.means, np.sqrt(self.table.covariance.diagonal()), strict=True)
        return {name: Profile.from_moments(self.table.n, mean, sd) for name, mean, sd in moments}

    def need_cases(self, whole: bool = False) -> Passes:
        if self.passes is None:
            raise Unavailable(NO_CASES)
        if whole and self.pairs is not None:
            raise Unavailable(NO_WHOLE_CASES)
        return self.passes

    def step(self, work: Callable[[Cases, Rows], T]) -> Callable[[Cases], T]:
        """A step for a pass, from one that wants the design's rows too. Under pairwise deletion it gets whole cases."""
        return partial(_with_rows, self.design, work)

    def map(self, work: Callable[[Cases, Rows], T]) -> Iterator[T]:
        return self.need_cases().map(self.step(work))

    def total(self, work: Callable[[Cases, Rows], T]) -> T:
        return self.need_cases().total(self.step(work))


def from_cases(passes: Passes, group: bool = False, like: Design | None = None) -> AnalysedData:
    """`like` is a design whose centres, knots and reference levels to keep, so that coefficients can be compared."""
    study, spec = passes.study, passes.study.spec
    if passes.recipe.categorical or study.formula.splines or spec.center or spec.missing != "listwise":
        design, surveyed = _surveyed_design(passes, group, like)
        if spec.missing == "pairwise" and surveyed.tally.with_gaps:
            return _pairwise(passes, design, surveyed)
    else:
        design = Design(study.formula)
        if passes.held and len(passes.held[0]) > _TRUSTED_FROM:
            # Looking for NaN would cost a fifth of the whole fit, and the sums show whether there is any.
            trusting = passes.changed(trusting=True)
            sums = trusting.total(partial(_summary_sums, design))
            if sums.summary and np.isfinite(sums.summary.gram).all():
                return _analysed(trusting, design, sums)
    return summarised(passes, design)


def learned_design(passes: Passes, group: bool = True, like: Design | None = None) -> Design:
    return _surveyed_design(passes, group, like)[0]


def summarised(passes: Passes, design: Design) -> AnalysedData:
    """Under a design that is already settled."""
    return _analysed(passes, design, passes.total(partial(_summary_sums, design, with_profile=passes.streaming)))


def from_matrix(source: Source, spec: Spec) -> AnalysedData:
    from betaweight.data.formats.matrix import read_matrix

    matrix = read_matrix(source)
    formula = read_equations(spec, matrix.names, ())
    terms = dict.fromkeys(term.name for each in (formula, *formula.mediators) for term in each.terms)
    names = [*terms, formula.outcome]
    if unknown := [name for name in names if name not in matrix.names or name in formula.factors]:
        raise InputError(
            f"{unknown[0]} needs the cases. With "
            + named("matrix")
            + ", each term must be a plain variable of the table.",
            "formula",
        )
    for name in spec.numeric:
        find_predictor(name, formula, "numeric")
    if not formula.intercept and (matrix.means is None or matrix.sds is None):
        raise InputError("A model without an intercept needs the means and SDs. Add rows mean and sd.", "no_intercept")
    at = [matrix.names.index(name) for name in names]
    r = np.asarray(matrix.correlations)[np.ix_(at, at)]
    _refuse_impossible(r, names, "The table has a typing error, is rounded too far, or mixes different samples.")
    means = np.zeros(len(at)) if matrix.means is None else np.asarray(matrix.means)[at]
    sds = np.ones(len(at)) if matrix.sds is None else np.asarray(matrix.sds)[at]
    centres = dict(zip(names[:-1], means.tolist(), strict=False)) if spec.center else {}
    n = float(matrix.n_for(names))
    table = Moments(n, names, means, r * np.outer(sds, sds))
    sample = Sample(rows=round(n), n=n, analysed_rows=round(n))
    design = Design(formula, {name: NumberEncoding(centre) for name, centre in centres.items()}, spec.center)
    lacking = tuple(what for what, given in (("means", matrix.means), ("SDs", matrix.sds)) if given is None)
    variables = _described(spec, matrix.names, names)
    return AnalysedData(spec, design, table.summary(design), sample, variables, lacking=lacking, table=table)


def _described(spec: Spec, known: Sequence[str], names: Iterable[str]) -> dict[str, Variable]:
    labels, units = (texts_of(spec, option, known) for option in ("label", "unit"))
    return {name: Variable(name, label=labels.get(name), unit=units.get(name)) for name in names}


@frozen
class _FirstSums(Sums):
    tally: Tally
    summary: Summary | None
    profile: dict[str, Profile] | None


def _summary_sums(design: Design, cases: Cases, with_profile: bool = False) -> _FirstSums:
    profile = profile_sums(design.formula.outcome, cases) if with_profile else None
    return _FirstSums(cases.tally, careful_summary(design.rows(cases)), profile)


def _analysed(passes: Passes, design: Design, sums: _FirstSums) -> AnalysedData:
    study, summary = passes.study, sums.summary
    refuse_if_empty(sums.tally, study)
    assert summary is not None
    _refuse_extreme(design, summary.gram.diagonal(), summary.shift)
    profile = sums.profile
    if study.spec.sampling_weights:  # to a mean of 1, so that the SEE and sums of squares are in the outcome's units
        scale = summary.n / summary.weight
        summary, passes = summary.scaled(scale), passes.rescaled(scale)
        profile = profile and {name: each.rescaled(scale) for name, each in profile.items()}
    sample = account(sums.tally, summary.n)
    return AnalysedData(study.spec, design, summary, sample, study.variables, passes, early_profile=profile)


def _refuse_extreme(design: Design, sums_of_squares: Array, shifts: Array) -> None:
    for column, (squares, shift) in enumerate(zip(sums_of_squares.tolist(), map(abs, shifts.tolist()), strict=True)):
        if not (squares < 1e280 and shift < 1e135) or (squares < 1e-270 and 0 < squares + shift < 1e-135):
            size = "small" if squares < 1 and shift < 1 else "large"
            raise InputError(f"{design.names[column]} has values too {size} to square. Rescale it by a power of ten.")


def _surveyed_design(passes: Passes, group: bool, like: Design | None) -> tuple[Design, Survey]:
    """A first pass, for the levels that the cases have and for means and medians."""
    study, spec, categorical = passes.study, passes.study.spec, passes.recipe.categorical
    numbers = [name for name in study.variables if name not in categorical]
    ordinal = {study.predictor(name, "ordinal") for name in spec.ordinal} if spec.center else set()
    averaged = numbers if spec.center or spec.missing != "listwise" else []
    sums = passes.total(partial(survey, means=averaged, medians=ordinal))
    refuse_if_empty(sums.tally, study)
    factors = {name: make_factor(study.variables[name], levels) for name, levels in sums.levels.items()}
    kept = [(name, each.levels[each.reference]) for name, each in like.factors.items()] if like else ()
    for typed, level in kept or spec.reference:
        name = study.predictor(typed, "reference")
        factors[name] = _with_reference(factors[name], level, lenient=group)
    centres = sums.means | sums.medians
    centres = {name: centre for name, centre in centres.items() if spec.center and name != study.formula.outcome}
    centres, filled = like.centres if like else centres, spec.missing == "mean"
    encodings: dict[str, Encoding] = {name: FactorEncoding(each, spec.center, filled) for name, each in factors.items()}
    encodings |= {
        name: NumberEncoding(centres.get(name), mean if filled else None) for name, mean in sums.means.items()
    }
    for name, knots in (like.knots if like else spline_knots(passes)).items():
        encodings[name] = SplineEncoding(centres.get(name), sums.means[name] if filled else None, knots)
    return Design(study.formula, encodings, spec.center), sums


def spline_knots(passes: Passes) -> dict[str, tuple[float, ...]]:
    """Quantiles that fall on one value make one knot."""
    splines, knots = passes.study.formula.splines, {}
    if coded := sorted(splines.keys() & passes.recipe.categorical):
        words = f"{coded[0]} is categorical, so it can have no spline. If its codes are amounts, use "
        raise InputError(words + setting(numeric=coded[0]) + ".", "formula")
    shares = {name: KNOT_QUANTILES[count] for name, count in splines.items()}
    for name, found in quantiles(passes, shares).items() if splines else ():
        knots[name] = tuple(np.unique(found).tolist())
        if len(knots[name]) < min(KNOT_QUANTILES):
            problem = f"Most cases share one or two values of {name}, which leaves no room for a spline's knots."
            raise InputError(f"{problem} Fit it as a line, or as factor({name}).", "formula")
    return knots


def _with_reference(factor: Factor, level: str, lenient: bool) -> Factor:
    """A group that lacks the chosen level keeps its first, and a finding says so."""
    try:
        return replace(factor, reference=factor.find(level, "reference"))
    except InputError:
        if lenient:
            return factor
        raise


def _pairwise(passes: Passes, design: Design, surveyed: Survey) -> AnalysedData:
    study, names = passes.study, design.names[1:]
    point = surveyed.means | {name: np.array(factor.shares) for name, factor in design.factors.items()}
    shift = np.r_[0.0, design.at(point)[1:-1], point[design.formula.outcome]]
    sums = passes.total(partial(_pair_sums, design, shift))
    assert sums is not None
    _refuse_extreme(design, sums.products.diagonal(), shift)
    found = pairs(sums, shift)
    varies = found.sds > 0
    undefined = (found.n < 2) | (np.isnan(found.correlations) & np.outer(varies, varies))
    if undefined.any():
        first, second = np.argwhere(undefined)[0]
        raise InputError(
            f"{names[first]} and {names[second]} have no correlation: {found.n[first, second]:g} cases have both, "
            "and they do not vary on both. Drop one of them, or use " + _LISTWISE,
            "missing",
        )
    r = np.nan_to_num(found.correlations)
    _refuse_impossible(r, names, "Pairwise deletion took them from different cases. Use " + _LISTWISE)
    n, tally = float(found.n.min()), surveyed.tally
    summary = Summary.from_moments(n, found.means, r * np.outer(found.sds, found.sds), n * found.mean_weight)
    short = tally.analysed - int(found.rows.min())
    tally = replace(tally, incomplete=tally.incomplete + short, analysed=tally.analysed - short)
    return AnalysedData(study.spec, design, summary, account(tally, n), study.variables, passes, found)


def _refuse_impossible(correlations: Array, names: list[str], cause: Words) -> None:
    values, vectors = np.linalg.eigh(correlations)
    if values[0] < -1e-10:
        loadings = np.abs(vectors[:, 0])
        involved = [name for name, loading in zip(names, loadings, strict=True) if loading > 0.25 * loadings.max()]
        raise InputError(
            f"No set of cases could have these correlations among {listing(involved)}: "
            f"the matrix is not positive definite. " + cause
        )


def _pair_sums(design: Design, shift: Array, cases: Cases) -> PairSums | None:
    return pair_sums(design.rows(cases), shift)


def _with_rows(design: Design, work: Callable[[Cases, Rows], T], cases: Cases) -> T:
    cases = cases if design.fills else cases.complete()
    return work(cases, design.rows(cases))
