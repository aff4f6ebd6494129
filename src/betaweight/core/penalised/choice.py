"""Choosing the penalty by cross-validation."""

from collections.abc import Collection, Iterator
from functools import cache
from typing import Protocol

import numpy as np

from betaweight.core.arrays import Array
from betaweight.core.penalised.path import path, penalties
from betaweight.core.penalised.problems import FromCases, FromSummary, Problem, Roles
from betaweight.core.threads import one_blas_thread
from betaweight.frozen import frozen

_STRIDE = 7  # penalties that are scored together
_PATIENCE = 10  # penalties past the best, after which a worse error is not going to recover


class Folds(Protocol):
    @property
    def weights(self) -> Array: ...

    def without(self, folds: Collection[int]) -> Problem: ...

    def errors(self, fold: int, residual_weights: Array) -> Array:
        """The sum of squares in one fold, for each row of weights on the summary's columns."""


@frozen
class SummaryFolds:
    """Each fold is a summary, and the rest of the sample is a difference of summaries."""

    grams: Array
    roles: Roles

    @property
    def weights(self) -> Array:
        return self.grams[:, 0, 0]

    def without(self, folds: Collection[int]) -> Problem:
        return FromSummary(np.delete(self.grams, list(folds), axis=0).sum(axis=0), self.roles)

    def errors(self, fold: int, residual_weights: Array) -> Array:
        return np.asarray(np.vecdot(residual_weights @ self.grams[fold], residual_weights))


@frozen
class CaseFolds:
    """For more columns than cases. Each fold is a count for each case."""

    matrix: Array
    counts: Array
    roles: Roles

    @property
    def weights(self) -> Array:
        return np.asarray(self.counts @ self.matrix[0] ** 2)

    def without(self, folds: Collection[int]) -> Problem:
        return FromCases(self._counted(np.delete(self.counts, list(folds), axis=0).sum(axis=0)), self.roles)

    def errors(self, fold: int, residual_weights: Array) -> Array:
        return np.asarray(np.square(residual_weights @ self._counted(self.counts[fold])).sum(axis=1))

    def _counted(self, counts: Array) -> Array:
        present = counts.nonzero()[0]
        part = self.matrix.take(present, axis=1)
        return part if (counts[present] == 1).all() else part * np.sqrt(counts[present])


@frozen
class Curve:
    """The mean squared error of held-out cases at each penalty, and its standard error over the folds."""

    penalties: Array
    error: Array
    se: Array

    def chosen(self, rule: str) -> int:
        """`min`, or `1se` for the largest penalty whose error is within a standard error of that."""
        best = int(self.error.argmin())
        return best if rule == "min" else int((self.error <= self.error[best] + self.se[best]).argmax())


@one_blas_thread()  # on so many small products, its threads only wait for each other
def cross_validate(folds: Folds, mix: float, aside: Collection[int] = ()) -> Curve:
    """The folds `aside` take no part."""
    used = [fold for fold in range(len(folds.weights)) if fold not in aside]
    grid, weights = penalties(folds.without(aside), mix), folds.weights[used]
    shares, errors = weights / weights.sum(), np.empty((len(used), 0))
    problems = {fold: folds.without([*aside, fold]) for fold in used}
    far_end = cache(lambda: np.array([_unshrunk_error(folds, *each) for each in problems.items()]))
    for more in zip(*(_errors(folds, *each, mix, grid) for each in problems.items()), strict=True):
        errors = np.c_[errors, np.array(more) / weights[:, None]]
        mean = shares @ errors
        settled = len(mean) - mean.argmin() > _PATIENCE and mean[-1] > mean[-_STRIDE] * (1 - 1e-4)
        # Predictors that help only together lower the error again later, which shows at the far end of the path.
        if settled and not shares @ (far_end() / weights) < mean.min():
            break
    se = np.sqrt(shares @ (errors - mean) ** 2 / (len(used) - 1))
    return Curve(grid[: len(mean)], mean, se)


def _unshrunk_error(folds: Folds, fold: int, problem: Problem) -> float:
    if not isinstance(problem, FromSummary):  # with more columns than cases there is no such fit
        return np.inf
    b = np.linalg.solve(problem.gram + 1e-9 * np.eye(len(problem.gram)), problem.reach)
    return float(folds.errors(fold, problem.residual_weights(b[None]))[0])


def _errors(folds: Folds, fold: int, problem: Problem, mix: float, grid: Array) -> Iterator[Array]:
    steps = path(problem, mix, grid)
    for start in range(0, len(grid), _STRIDE):
        b = np.array([next(steps) for _ in grid[start : start + _STRIDE]])
        yield folds.errors(fold, problem.residual_weights(b))
