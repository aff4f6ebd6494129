"""Random draws from a model fitted to the cases: coefficients, effects of clusters, donors, and levels.

A function that takes `rngs` draws for several chains at once. Its arrays then have a first axis for the chain.
"""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from scipy.linalg import lapack

from betaweight.core.arrays import Array

_RIDGE = 1e-6  # of the cases, on standardized columns: it lets columns be collinear
_LOGIT_PRIOR = 1 / 2.5**2  # the precision of a normal prior on each slope, so that perfect prediction has an answer
_NEWTON_STEPS = 25


def regression(gram: Array, predictors: Array, target: int, rngs: Sequence[Generator]) -> tuple[Array, Array, Array]:
    """The coefficients, a draw from their posterior, and one of the error's SD.

    Column 0 of `gram` is the constant. The coefficients have a place for every column, and 0 for those not used.
    """
    at, n, count = np.append(predictors, target), gram[0, 0, 0], len(predictors)
    cross = gram.take(at, axis=1).take(at, axis=2) + _RIDGE * n * np.eye(len(at))
    upper = np.array([lapack.dpotrf(each)[0] for each in cross])
    sd = upper[:, -1, -1] / np.sqrt([rng.chisquare(max(n - count, 1)) for rng in rngs])
    effects = upper[:, :-1, -1]
    sides = np.stack([effects, effects + sd[:, None] * normal((count,), rngs)], axis=1)
    both = np.zeros((len(rngs), 2, gram.shape[1]))
    both[:, :, predictors] = [
        lapack.dtrtrs(*each)[0].T for each in zip(upper[:, :-1, :-1], sides.swapaxes(1, 2), strict=True)
    ]
    return both[:, 0], both[:, 1], sd


def normal(shape: tuple[int, ...], rngs: Sequence[Generator]) -> Array:
    return np.array([rng.standard_normal(shape) for rng in rngs])


def _uniform(shape: tuple[int, ...], rngs: Sequence[Generator]) -> Array:
    return np.array([rng.random(shape) for rng in rngs])


def cluster_effects(clusters: Array, scores: Array, information: Array, rng: Generator) -> tuple[Array, float]:
    """A draw of each case's random intercept, and the intercepts' variance, which is estimated by moments.

    A case's score is its residual times its information. Both are 0 for a case that has no value.
    """
    score, known = np.bincount(clusters, scores), np.bincount(clusters, information)
    variance = max(float(score @ score - scores @ scores) / max(known @ known - information @ information, 1e-300), 0)
    posterior = variance / (1 + variance * known)
    effects: Array = posterior * score + np.sqrt(posterior) * rng.standard_normal(len(score))
    return effects[clusters], variance


def linear_cluster_effects(clusters: Array, residuals: Array, used: Array, rng: Generator) -> Array:
    """The same for the residuals of a linear model, in the cases that are `used`."""
    residuals, sizes = residuals * used, np.bincount(clusters, used)
    explained = float((np.bincount(clusters, residuals) ** 2 / np.maximum(sizes, 1)).sum())
    squares, df = float(residuals @ residuals), used.sum() - np.count_nonzero(sizes)
    if df < 1:
        return np.zeros(len(clusters))
    within = max(squares - explained, 1e-12 * squares, 1e-100) / df
    return cluster_effects(clusters, residuals / within, used / within, rng)[0]


def neighbours(
    predicted: Array, lots: Array, donors: Array, takers: Array, count: int, rngs: Sequence[Generator]
) -> Array:
    """The lots of `count` random donors for each taker, from the √n on each side of it in the order of predictions.

    Each case has a whole number as its lot, which orders the cases that have one prediction.
    """
    # Sorting whole numbers that end in the lot is several times as quick as argsort.
    bits, above = lots.shape[1].bit_length(), predicted - predicted.min(axis=1, keepdims=True)
    above *= 2.0 ** (8 * lots.itemsize - 2 - bits) / np.maximum(above.max(axis=1, keepdims=True), 1e-30)
    keys = above.astype(lots.dtype)
    keys <<= bits
    keys |= lots
    ordered = keys.take(donors, axis=1)
    ordered.sort()
    width = min(2 * int(len(donors) ** 0.5), len(donors))
    first = np.array(list(map(_places_among, ordered, keys.take(takers, axis=1)))) - width // 2
    first = np.minimum(np.maximum(first, 0), len(donors) - width) + len(donors) * np.arange(len(rngs))[:, None]
    places = first[..., None] + (width * _uniform((len(takers), count), rngs)).astype(np.intp)
    found: Array = ordered.take(places) & ((1 << bits) - 1)
    return found


def drawn_lots(cases: int, rngs: Sequence[Generator]) -> Array:
    """The numbers below `cases` in a random order. Narrow ones sort twice as fast, but leave predictions fewer bits."""
    return np.array([rng.permutation(cases) for rng in rngs], np.int32 if cases < 2**13 else np.int64)


def _places_among(ordered: Array, values: Array) -> Array:
    """`searchsorted`, whose branches the processor can foresee if the values come in order."""
    order, places = values.argsort(), np.empty(len(values), np.intp)
    places[order] = ordered.searchsorted(values.take(order))
    return places


def rounded(wanted: Array, values: Array, rngs: Sequence[Generator]) -> Array:
    """The place among the ordered `values` of the one below or above, by chances that keep the mean."""
    above = 1 + _places_among(values[1:-1], wanted.ravel()).reshape(wanted.shape)
    high = values.take(above)
    places: Array = above - (_uniform(wanted.shape[1:], rngs) * (high - values.take(above - 1)) < high - wanted)
    return places


def chosen(log_weights: Array, rngs: Sequence[Generator]) -> Array:
    """One place in each row, by those odds."""
    reached = np.exp(log_weights - log_weights.max(axis=-1, keepdims=True)).cumsum(axis=-1)
    places: Array = (reached < _uniform((reached.shape[1], 1), rngs) * reached[..., -1:]).sum(axis=-1)
    return places


def logistic(columns: Array, event: Array, start: Array, rng: Generator) -> tuple[Array, Array]:
    """The coefficients of a logistic regression on these rows of `columns`, and a draw from their posterior."""
    prior = np.r_[_LOGIT_PRIOR / 16, np.full(len(start) - 1, _LOGIT_PRIOR)]
    b = start
    for _ in range(_NEWTON_STEPS):
        chance = logistic_chance(b @ columns)
        information = (columns * (chance * (1 - chance))) @ columns.T
        information.flat[:: len(b) + 1] += prior
        upper = lapack.dpotrf(information)[0]
        slope = columns @ (event - chance) - prior * b
        step = lapack.dpotrs(upper, slope)[0]
        b = b + step / max(1, np.abs(step).max() / 2)  # a long step can overshoot for ever
        if step @ slope < 1:  # within a standard error, so this step landed far nearer than the draw will
            break
    return b, b + lapack.dtrtrs(upper, rng.standard_normal(len(b)))[0]


def logistic_chance(log_odds: Array) -> Array:
    chance: Array = 0.5 + 0.5 * np.tanh(0.5 * log_odds)
    return chance
