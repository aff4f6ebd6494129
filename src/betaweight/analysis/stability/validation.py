"""How well the model will do on new cases, and how much of a search's R² is chance."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from betaweight import progress
from betaweight.analysis.analysis import Analysis, Section
from betaweight.analysis.finding import Finding
from betaweight.analysis.stability.bootstrap import is_quick_to_resample
from betaweight.caching import remembered
from betaweight.core.arrays import Array, defined, ratio
from betaweight.core.distributions.r2 import olkin_pratt, stein
from betaweight.core.linear.resample import Grams, Units
from betaweight.core.linear.solve import Solution, Solver
from betaweight.core.linear.summary import Summary
from betaweight.core.threads import one_blas_thread
from betaweight.errors import InputError
from betaweight.fitting.fit import Capability
from betaweight.fitting.least_squares import LeastSquares, least_squares
from betaweight.fitting.resampling import hold
from betaweight.fitting.selection import Walker
from betaweight.frozen import frozen
from betaweight.wording.messages import Message, Words
from betaweight.wording.voices import COMMAND_LINE

FOLDS = 10
RESAMPLES = 200
SHUFFLES = 100
_OUTCOME = -1  # its place among the columns that are held here, as in any `Summary`


@frozen
class Validation:
    """After a search, the formulas and PRESS take its terms as given. All the others repeat it."""

    r2: float
    stein_r2: float | None
    olkin_pratt_r2: float | None
    press: float | None = None
    predicted_r2: float | None = None
    cv_r2: float | None = None
    split_fit_r2: float | None = None  # in the half that the model was fitted to
    split_r2: float | None = None  # in the other half
    inclusion: Mapping[str, float] | None = None
    chance_r2: float | None = None
    reason: str | None = None  # why some of these are missing
    corrected_r2: float | None = None  # R² less the optimism that the bootstrap finds
    shrinkage_factor: float | None = None
    shrunken: Mapping[str, float] | None = None  # the coefficients, with the slopes times that factor


@remembered
def _validate(fit: LeastSquares) -> tuple[Validation, Words]:
    """With the reason why some of it is missing, if any is."""
    solution = fit.solution
    found: dict[str, Any] = {}
    by_stein, by_olkin_pratt = [
        defined(formula(solution.r2, solution.k, solution.n)) if solution.intercept else None
        for formula in (stein, olkin_pratt)
    ]
    reason: Words = ""
    try:
        fit.data.need_cases(whole=True)
        sums = fit.residual_sums
        if not sums or sums.lone:
            reason = "PRESS is undefined, as a case with leverage 1 cannot be predicted from the others."
        else:
            found |= {"press": sums.press, "predicted_r2": 1 - sums.press / solution.sst}
        with one_blas_thread():
            for part in _Repeater(fit).results():
                found |= part
    except InputError as error:
        reason = "Part of the validation could not be run. " + error.message
    finally:
        progress.report("Validation", 1)
    return Validation(
        solution.r2, by_stein, by_olkin_pratt, **found, reason=Message.of(reason).worded(COMMAND_LINE) or None
    ), reason


class _Repeater:
    """Fits the model again to other weightings of the cases, with its search if it had one."""

    def __init__(self, fit: LeastSquares) -> None:
        self.fit, self.data = fit, fit.data
        self.searches = self.data.spec.searches
        identity = np.eye(len(self.data.design.names))
        if self.searches:
            transform, self.shift = identity, fit.solution.shift
        else:  # the orthonormal columns give the same fits, and stay accurate however ill-conditioned the model is
            slopes = fit.projection.whitener[:, fit.solution.intercept :]
            transform = np.c_[identity[0], slopes, identity[_OUTCOME]]
            self.shift = np.zeros(transform.shape[1])
        matrix, self.units = hold(self.data, transform)
        self.grams = Grams(matrix)
        self.whole = self.grams.one(self.units.whole)
        self.rng = np.random.default_rng(self.data.spec.seed)
        self.runs, self.done = FOLDS + 1 + RESAMPLES + (SHUFFLES if self.searches else 0), 0
        self._trials: list[tuple[float, float]] = []  # each resample's optimism and calibration slope

    def results(self) -> Iterator[dict[str, object]]:
        sse = sum(self._held_out(counts)[1] for counts in self.units.folds(self.rng, min(FOLDS, self.units.count)))
        yield {"cv_r2": 1 - sse / self.fit.solution.sst}
        if self.searches:
            chosen = Counter(term for _ in range(RESAMPLES) for term in self._resample())
            inclusion = {term.name: chosen[at] / RESAMPLES for at, term in enumerate(self.data.formula.terms)}
            yield {"inclusion": inclusion, "chance_r2": self._chance_r2()}
        fitted, sse, sst = self._held_out(next(self.units.folds(self.rng, 2)))
        yield {"split_fit_r2": defined(fitted.r2), "split_r2": 1 - sse / sst if sst > 0 else None}
        for _ in range(0 if self.searches else RESAMPLES):
            self._resample()
        yield self._optimism()

    def _resample(self) -> tuple[int, ...]:
        """Fits one, notes how it does on the sample itself, and gives the terms that it chose."""
        counts = self.units.resamples(self.rng, 1)[0]
        terms, solution = self._fit(self.grams.one(counts), counts.sum())
        residual = _residual_weights(solution)
        predicted = np.eye(len(residual))[_OUTCOME] - residual
        about = (
            self.whole - np.outer(self.whole[0], self.whole[0]) / self.whole[0, 0] if solution.intercept else self.whole
        )
        optimism = solution.r2 - (1 - residual @ self.whole @ residual / self.fit.solution.sst)
        slope = ratio(predicted @ about[_OUTCOME], predicted @ about @ predicted) if solution.k else np.nan
        self._trials.append((optimism, slope))
        return terms

    def _optimism(self) -> dict[str, object]:
        """Harrell's: each resample's model is tried on the sample, which stands in for new cases."""
        fit, (optimism, slopes) = self.fit, np.array(self._trials).T
        found: dict[str, object] = {"corrected_r2": defined(fit.solution.r2 - np.nanmean(optimism))}
        if not fit.slopes or np.isnan(slopes).all():
            return found
        factor = float(np.nanmean(slopes))
        b, means = factor * fit.solution.b, self.data.summary.means
        if fit.intercept:
            b[0] = means[fit.design.outcome] - b[1:] @ means[fit.slopes]
        return found | {"shrinkage_factor": factor, "shrunken": dict(zip(fit.names, b.tolist(), strict=True))}

    def _fit(self, gram: Array, n: float) -> tuple[tuple[int, ...], Solution]:
        if n < (1 if self.searches else len(gram) - 1):
            raise InputError("A part of the sample has too few cases for the model.")
        solver = Solver(Summary(n, self.shift, gram), self.fit.solution.intercept)
        self.done += 1
        with progress.part_of("Validation", self.done / (self.runs + 1)):
            if self.searches and solver.cross[solver.outcome, solver.outcome] > 0:
                terms = Walker(self.data.spec, self.data.design, solver, runners_up=0).walk().steps[-1].terms
                return terms, solver.solve(self.data.design.columns_in(terms))
            return (), solver.solve(() if self.searches else range(1, len(gram) - 1))

    def _held_out(self, counts: Array) -> tuple[Solution, float, float]:
        """The fit to all but these cases, and its error and their total sum of squares."""
        gram = self.grams.one(counts)
        _, solution = self._fit(self.whole - gram, self.data.summary.n - counts.sum())
        weights = _residual_weights(solution)
        total = gram[_OUTCOME, _OUTCOME] - solution.intercept * gram[0, _OUTCOME] ** 2 / (gram[0, 0] or 1)
        return solution, float(weights @ gram @ weights), float(total)

    def _chance_r2(self) -> float:
        shuffled = _shuffler(self.grams.matrix, self.units, self.rng)
        total = 0.0
        for _ in range(SHUFFLES):
            gram = self.whole.copy()
            gram[_OUTCOME] = gram[:, _OUTCOME] = shuffled()
            total += self._fit(gram, self.data.summary.n)[1].r2
        return total / SHUFFLES


def _residual_weights(solution: Solution) -> Array:
    """On the shifted columns of its summary."""
    weights = np.eye(len(solution.shift))[_OUTCOME]
    weights[solution.columns] = -solution.shifted_b
    return np.asarray(weights)


def _shuffler(matrix: Array, units: Units, rng: np.random.Generator) -> Callable[[], Array]:
    """Each call gives the outcome's row of the cross-products, with the outcome dealt to the cases afresh.

    What is dealt is its weighted distance from the mean, so that precise cases stay the less variable ones.
    """
    root, whole = matrix[0], units.whole
    mean = (root * matrix[_OUTCOME]) @ whole / ((root * root) @ whole)
    gaps = matrix[_OUTCOME] - mean * root
    row_of = np.arange(units.rows) if units.row_of is None else units.row_of
    counts = whole if units.row_of is None else 1.0

    def shuffled() -> Array:
        outcome = rng.permutation(gaps[row_of]) + mean * root[row_of]
        row: Array = matrix @ np.bincount(row_of, outcome * counts, units.rows)
        row[_OUTCOME] = (outcome * counts) @ outcome
        return row

    return shuffled


def _of(analysis: Analysis) -> tuple[Validation, Words]:
    if analysis.spec.penalised:
        from betaweight.analysis.stability.shrunken import cross_validated_r2

        return Validation(analysis.fit.statistics.r2, None, None, cv_r2=cross_validated_r2(analysis.fit)), ""
    analysis.fit.need(Capability.SUMS_OF_SQUARES)
    return _validate(least_squares(analysis.fit))


def _applies(analysis: Analysis) -> bool:
    repeatable = analysis.spec.penalised or analysis.fit.has(Capability.SUMS_OF_SQUARES)
    return repeatable and analysis.is_tested and analysis.data.whole_cases


def _is_quick(analysis: Analysis) -> bool:
    """A search is repeated some 300 times."""
    spec, candidates = analysis.spec, len(analysis.data.formula.terms)
    quick_search = not spec.searches or candidates <= (12 if "subsets" in spec.methods else 25)
    return quick_search and is_quick_to_resample(analysis)


def _gaps(analysis: Analysis) -> Iterator[Finding]:
    if reason := _of(analysis)[1]:
        yield Finding("undefined", "note", ("validation",), reason)


VALIDATION = Section(
    {"validation": lambda analysis: _of(analysis)[0]},
    applies=_applies,
    quick=_is_quick,
    findings=_gaps,
)
