"""How far the predictors overlap: Belsley's diagnostics, and inflation judged as if products had been centred."""

import numpy as np
import polars as pl

from betaweight.analysis.analysis import Section
from betaweight.analysis.frames import frame, struct
from betaweight.caching import remembered
from betaweight.core.arrays import Array, row_norms, triangle
from betaweight.core.linear.solve import Solution, Solver
from betaweight.errors import Unavailable
from betaweight.fitting.fit import Capability, Fit
from betaweight.fitting.least_squares import LeastSquares, least_squares
from betaweight.frozen import frozen

VIF_NOTE, VIF_WARNING = 2.5, 10.0
_MOST_OVERLAPS = 20


def collinearity_table(fit: Fit) -> pl.DataFrame:
    """Of the uncentred columns with the constant, each scaled to length 1."""
    fit = least_squares(fit)
    solution, summary = fit.solution, fit.solver.summary
    if not solution.columns or fit.data.lacking:
        raise Unavailable("It needs the means and SDs." if solution.columns else "The model has no coefficient.")
    lengths = np.sqrt(summary.shifted_by(np.zeros_like(summary.shift)).gram.diagonal()[solution.columns])
    # The root of the inverse has the same vectors, and keeps the digits of the small eigenvalues, which matter here.
    vectors, sizes, _ = np.linalg.svd(solution.root * lengths[:, None])
    vectors, sizes = vectors[:, ::-1], sizes[::-1]
    variances = (vectors * sizes) ** 2
    return frame(
        {
            "dimension": np.arange(1, len(sizes) + 1),
            "eigenvalue": sizes**-2.0,
            "condition_index": sizes / sizes[0],
            "proportions": struct(fit.names, variances / variances.sum(axis=1, keepdims=True)),
        }
    )


@frozen
class Overlap:
    term: str
    vif: float  # for a factor, GVIF to the power 1/df
    others: tuple[str, ...]  # the terms that it overlaps with most

    @property
    def error_ratio(self) -> float:
        """How many times as large the overlap makes its standard error."""
        return float(self.vif**0.5)


@remembered
def overlaps(fit: Fit) -> list[Overlap]:
    """The terms whose inflation is at least VIF_NOTE, worst first.

    A product or power overlaps with its parts only through where zero lies, so each term is judged without the terms
    that contain it, and by what is left of it after those that it contains. Centring could do no more.
    """
    fit = least_squares(fit)
    formula, solver = fit.design.formula, fit.solver
    found = _inflations(fit, solver, fit.solution)
    if found and not solver.intercept:  # columns that are far from zero overlap in that alone, which is no fault
        centring = Solver(fit.data.summary)
        centred = _inflations(fit, centring, centring.solve(fit.solution.columns))
        found = {term: min(vif, centred[term]) for term, vif in found.items() if term in centred}
    worst = sorted(((vif, term) for term, vif in found.items()), reverse=True)[:_MOST_OVERLAPS]
    kept = _kept(fit, fit.solution)
    return [Overlap(formula.terms[term].name, vif, _partners(fit, term, kept)) for vif, term in worst]


def _kept(fit: LeastSquares, solution: Solution) -> dict[int, list[int]]:
    groups = fit.design.groups
    return {term: columns for term in fit.terms if (columns := [c for c in groups[term] if c in solution.position])}


def _inflations(fit: LeastSquares, solver: Solver, solution: Solution) -> dict[int, float]:
    formula, kept = fit.design.formula, _kept(fit, solution)
    wholes: dict[int, list[int]] = {}
    for term in kept:
        for part in formula.requires[term]:
            wholes.setdefault(part, []).extend(kept[term])
    simple = solver.cross.diagonal()[solution.columns] * row_norms(solution.whitener) ** 2
    found = {}
    for term, columns in kept.items():
        if len(columns) == 1 and simple[solution.position[columns[0]]] < VIF_NOTE:
            continue
        rows = solution.whitener[[solution.position[column] for column in (*wholes.get(term, ()), *columns)]]
        below = [column for part in formula.requires[term] for column in kept.get(part, ())]
        if len(rows) == 1 and not below:
            vif = simple[solution.position[columns[0]]]
        else:
            alone = solver.solve([*below, *columns]).whitener.diagonal()[-len(columns) :]
            inside = np.abs(triangle(rows).diagonal()[-len(columns) :])
            vif = np.exp(2 * np.log(inside / alone).mean())
        if vif >= VIF_NOTE:
            found[term] = float(vif)
    return found


def _partners(fit: LeastSquares, term: int, kept: dict[int, list[int]]) -> tuple[str, ...]:
    """The terms with the largest partial correlations with this one, its own parts and wholes aside."""
    solution, formula = fit.solution, fit.design.formula
    units: Array = solution.whitener / row_norms(solution.whitener)[:, None]
    links = np.abs(units[[solution.position[column] for column in kept[term]]] @ units.T).max(axis=0)
    strength = {
        other: max(links[solution.position[column]] for column in columns)
        for other, columns in kept.items()
        if other != term and term not in formula.requires[other] and other not in formula.requires[term]
    }
    ranked = sorted(strength, key=lambda other: -strength[other])[:4]
    return tuple(formula.terms[other].name for other in ranked if strength[other] >= 0.5 * strength[ranked[0]])


COLLINEARITY = Section(
    {"collinearity": lambda analysis: collinearity_table(analysis.fit)},
    needs=(Capability.DIAGNOSTICS,),
    applies=lambda analysis: len(analysis.fit.columns) > 1 and not analysis.data.lacking,
    quick=lambda analysis: len(analysis.fit.columns) <= 300,
)
