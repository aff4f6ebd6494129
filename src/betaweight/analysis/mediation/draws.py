"""The coefficients of all equations, drawn together: from resamples of the cases, or from their covariances."""

from dataclasses import field

import numpy as np

from betaweight import limits
from betaweight.analysis.mediation.system import System
from betaweight.analysis.stability.bootstrap import Resampler, in_batches
from betaweight.caching import remembered
from betaweight.core.arrays import Array, ratio
from betaweight.design.equations import equation_of
from betaweight.errors import Unavailable
from betaweight.fitting.fit import Capability, Fit
from betaweight.fitting.least_squares import least_squares
from betaweight.frozen import frozen

RESAMPLES = 5_000
SIMULATIONS = 20_000
_RIDGE = 1e-13  # so that a resample which has lost a rank can still be solved


@frozen
class Drawn:
    """One equation. In draw i, its estimated coefficients have moved by `root @ moves[i]`."""

    fit: Fit
    root: Array
    moves: Array
    blind: Array | None = None  # of each resample, a direction in which it says nothing; or 0

    def values(self, weights: Array) -> Array:
        """A contrast's estimate, and then its value in each draw, or NaN where that draw cannot tell."""
        found, reach = self.fit.contrast(weights[None]), weights[self.fit.estimated] @ self.root
        moved = self.moves @ reach
        if self.blind is None:
            moved += 0 * found.se
        else:
            moved[np.abs(self.blind @ reach) > 1e-6 * np.linalg.norm(reach)] = np.nan
        return np.asarray(found.b + np.r_[0.0, moved])


@frozen
class Draws:
    method: str  # bootstrap or monte_carlo
    count: int
    equations: dict[str, Drawn]
    spreads: dict[str, Array] = field(default_factory=dict)  # each resample's SD of a variable, over the sample's


def can_resample(system: System) -> bool:
    fit = system.fit
    affordable = bool(fit.spec.bootstrap) or system.data.sample.analysed_rows <= limits.RESAMPLED_ROWS
    return (
        affordable and not fit.spec.strata and fit.has(Capability.WHOLE_CASES) and fit.has(Capability.SUMS_OF_SQUARES)
    )


@remembered
def draws_of(system: System) -> Draws:
    rng, resampled = np.random.default_rng(system.fit.spec.seed), can_resample(system)
    count = (system.fit.spec.bootstrap or RESAMPLES) if resampled else SIMULATIONS
    if 2 * count * sum(len(fit.estimated) for fit in system.fits.values()) > limits.HELD_VALUES:
        raise Unavailable(f"The equations have too many coefficients to keep {count:,} draws of each. Use fewer.")
    return _resampled(system, count, rng) if resampled else _simulated(system, count, rng)


def _resampled(system: System, count: int, rng: np.random.Generator) -> Draws:
    fits = {name: least_squares(fit) for name, fit in system.fits.items()}
    resamplers = {name: Resampler([fit], count) for name, fit in fits.items()}
    units, widest = resamplers[system.outcome].units, max(len(fit.estimated) for fit in fits.values())
    places = {name: place for name in (system.focus, system.outcome) if (place := _place_of(system, name))}
    solved: dict[str, list[Array]] = {name: [] for name in fits}
    variances: dict[str, list[Array]] = {name: [] for name in places}

    def resample(size: int) -> None:
        counts = units.resamples(rng, size)
        grams = {name: each.grams.many(counts) for name, each in resamplers.items()}
        for name in fits:
            solved[name].append(_solved(grams[name]))
        for name, (equation, column) in places.items():
            whole, own = resamplers[equation].whole[None], resamplers[equation].columns[:, column]
            variances[name].append(ratio(_variance(grams[equation], own), _variance(whole, own)))

    in_batches(resample, count, units, widest, "Indirect effects")
    equations = {
        name: Drawn(system.fits[name], fit.solution.root, *np.concatenate(solved[name]).transpose(2, 0, 1).copy())
        for name, fit in fits.items()
    }
    return Draws("bootstrap", count, equations, {name: np.sqrt(np.concatenate(v)) for name, v in variances.items()})


def _place_of(system: System, name: str) -> tuple[str, int] | None:
    """An equation that has the variable as a column, and which column."""
    names = {outcome: fit.design.names for outcome, fit in system.fits.items()}
    return next(((outcome, each.index(name)) for outcome, each in names.items() if name in each), None)


def _solved(grams: Array) -> Array:
    """Each resample's move in the orthonormal basis, and what it cannot see of a fixed direction.

    So a resample that misses a covariate's rare level still serves for the effects that do not rest on that level.
    """
    count = grams.shape[1] - 1
    probe = np.broadcast_to(_RIDGE * np.sin(np.arange(1.0, count + 1)), (len(grams), count))
    sides = np.stack([grams[:, :count, count], probe], axis=2)
    return np.linalg.solve(grams[:, :count, :count] + _RIDGE * np.eye(count), sides)


def _variance(grams: Array, column: Array) -> Array:
    """The first vector of the basis is the constant."""
    reach, weight = grams @ column, grams[:, 0, 0]
    return np.asarray(np.maximum((reach @ column) / weight - (reach[:, 0] / weight) ** 2, 0))


def _simulated(system: System, count: int, rng: np.random.Generator) -> Draws:
    """Normal draws with each equation's own covariance. Across equations they correlate as the residuals do."""
    bases = _bases(system)
    residuals = np.array([basis[:, -1] for basis in bases.values()])
    errors = _upper(residuals.T)  # its cross-products are the residuals' correlations
    moves = {name: np.zeros((count, basis.shape[1] - 1)) for name, basis in bases.items()}
    for shares in errors:
        deviates = rng.standard_normal((count, residuals.shape[1]))
        for (name, basis), share in zip(bases.items(), shares, strict=True):
            moves[name] += share * (deviates @ basis[:, :-1])
    equations = {name: Drawn(fit, _root(fit), moves[name]) for name, fit in system.fits.items()}
    return Draws("monte_carlo", count, equations)


def _bases(system: System) -> dict[str, Array]:
    """Each equation's orthonormal columns and then its residual, all in one space."""
    terms = (term for fit in system.fits.values() for term in fit.design.formula.terms)
    union = system.fit.examined.equation(equation_of(system.data.formula, system.outcome, terms))
    gram = union.data.summary.gram
    lengths = np.sqrt(gram.diagonal()) + (gram.diagonal() == 0)
    values, vectors = np.linalg.eigh(gram / np.outer(lengths, lengths))
    space = _upper((vectors * np.sqrt(np.maximum(values, 0))).T)
    places = {frozenset(column.parts): at for at, column in enumerate(union.design.columns)}
    bases = {}
    for name, fit in system.fits.items():
        own = [frozenset(fit.design.columns[column].parts) for column in (*fit.estimated, fit.design.outcome)]
        if not places.keys() >= set(own):
            raise Unavailable(f"The equation of {name} has a product without its parts. Add them.")
        basis, upper = np.linalg.qr(space[:, [places[each] for each in own]])
        bases[name] = basis * np.sign(upper.diagonal())
    return bases


def _upper(columns: Array) -> Array:
    """The one triangle with their cross-products, so that a seed's draws do not depend on rounding or on chunks."""
    upper = np.linalg.qr(columns)[1]
    return np.asarray(upper * np.copysign(1, upper.diagonal())[:, None])


def _root(fit: Fit) -> Array:
    """The root of the coefficients' covariance that stays closest to the orthonormal basis."""
    plain = least_squares(fit).solution.root
    roots = np.nan_to_num(fit.inference.covariances(fit.selector(fit.estimated))[1])
    directions, sizes, _ = np.linalg.svd(np.linalg.solve(plain, roots), full_matrices=False)
    return np.asarray(plain @ (directions * sizes) @ directions.T)
