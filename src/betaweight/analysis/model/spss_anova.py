"""What SPSS's UNIANOVA reports beyond the sections of an analysis."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
from scipy import special

from betaweight.analysis.effects.margins import cells_of
from betaweight.analysis.term_tests import contrast_test, estimable_rows, every_dummy, type_three
from betaweight.core.arrays import Array, ratio
from betaweight.core.distributions.tails import f_p
from betaweight.design.design import Point
from betaweight.errors import Unavailable
from betaweight.fitting.fit import Fit

_MOST_CELLS = 5_000


def intercept_test(fit: Fit, kind: int) -> dict[str, float]:
    """To SPSS, every term that is made of factors alone contains the intercept."""
    design = fit.design
    wholes = [term for term in fit.terms if len(design.codings[term]) == len(design.formula.terms[term].parts)]
    if kind == 3:
        return type_three(fit, None, wholes)
    smaller = fit.refit(tuple(term for term in fit.terms if kind == 2 and term not in wholes))
    ss, statistics = contrast_test(smaller, smaller.selector([0]))["ss"], fit.statistics
    f = ratio(ss, statistics.see**2)
    return {"ss": ss, "df": 1, "f": f, "p": f_p(f, 1, statistics.df_residual)}


def sizes_of(fit: Fit, f: float | None, df: float) -> dict[str, Any]:
    """Partial η², the noncentrality and the observed power of an F test."""
    if f is None or not df:
        return {}
    df2 = fit.statistics.df_residual
    limit: Any = special.fdtri(df, df2, fit.spec.level)
    power = 1 - special.ncfdtr(df, df2, min(f * df, 1e3 + 1e2 * limit * df), limit)
    return {
        "eta2": f * df / (f * df + df2),
        "noncentrality": f * df,
        "power": 1.0 if np.isnan(power) and f > 0 else power,
    }


def parameters(fit: Fit) -> tuple[list[tuple[int | None, tuple[int, ...]]], list[int], Array]:
    """SPSS gives every level a column, and sets to zero each that adds nothing to those before it.

    Returns each column's term and levels, the places of those that are kept, and the weights of their estimates.
    """
    design, terms = fit.design, [*([None] if fit.intercept else []), *fit.terms]
    labels = [
        (term, cell)
        for term in terms
        for cell in product(
            *(range(len(design.factors[n].levels)) for n in (() if term is None else design.codings[term]))
        )
    ]
    estimable = estimable_rows(fit, fit.estimated)
    columns = estimable @ np.hstack([every_dummy(fit, term, exact=True) for term in terms])
    kept, basis = list[int](), np.zeros((len(columns), len(columns)))
    for place, column in enumerate(columns.T):
        left = column - basis.T @ (basis @ column)
        if (size := np.linalg.norm(left)) > 1e-7 * max(float(np.linalg.norm(column)), 1):
            basis[len(kept)] = left / size
            kept.append(place)
    if len(kept) < len(columns):
        raise Unavailable("The parameters of this design cannot be put in SPSS's form.")
    weights = np.linalg.solve(columns[:, kept], estimable)
    return labels, kept, np.where(np.abs(weights) < 1e-10, 0, weights)


def marginal_means(fit: Fit, names: Sequence[str], held: Point) -> tuple[list[tuple[str, ...]], Array, Array]:
    """The levels and the row of each mean, and whether it averages only the cells that have cases, as SPSS's do."""
    labels, rows = cells_of(fit, names, held)
    modified = np.isnan(fit.contrast(rows).b)
    crossed = (fit.design.codings[term] for term in fit.terms if len(fit.design.codings[term]) > 1)
    others = [name for name in dict.fromkeys(name for coding in crossed for name in coding) if name not in names]
    count = len(rows) * np.prod([float(len(fit.design.factors[name].levels)) for name in others])
    if modified.any() and others and count <= _MOST_CELLS:
        cells = cells_of(fit, [*names, *others], held)[1]
        known = ~np.isnan(fit.contrast(cells).b).reshape(len(rows), -1)
        modified &= known.any(axis=1)
        for at in np.flatnonzero(modified):
            rows[at] = cells.reshape(*known.shape, -1)[at, known[at]].mean(axis=0)
        return labels, rows, modified
    return labels, rows, np.zeros(len(rows), bool)
