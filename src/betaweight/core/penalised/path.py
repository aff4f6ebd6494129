"""The exact minimum of b'Gb / 2 − c'b + λ Σ (α |b| + (1 − α) b² / 2), along falling values of λ.

Given which coefficients are not zero, and their signs, the minimum solves a linear system. Along the path that set
changes little, so one or two small solves settle each λ, in NumPy and with nothing to compile.
"""

from collections.abc import Iterable, Iterator

import numpy as np
from scipy.linalg.lapack import dposv

from betaweight.core.arrays import Array
from betaweight.core.penalised.problems import Problem
from betaweight.core.threads import one_blas_thread

_STEPS_IN_A_DECADE = 14
_DAMPING = 1e-11  # keeps a system solvable where columns repeat each other; the next solve makes up for it
_BOLD_ROUNDS = 4  # in these, all that would change sign leave at once, if the step is no leap
_NEAR = 2
_SLACK = 1 + 1e-9


def penalties(problem: Problem, mix: float) -> Array:
    """From one that leaves nothing of the coefficients down to one that hardly shrinks them."""
    if mix:
        top, decades = float(np.abs(problem.reach).max()) / mix, 4 + max(0.0, -np.log10(2 * mix))
    else:
        top, decades = 100 * float(problem.spectrum()[0].max(initial=1)), 7
    return np.asarray((top or 1) * 10 ** -(np.arange(decades * _STEPS_IN_A_DECADE + 1) / _STEPS_IN_A_DECADE))


def path(problem: Problem, mix: float, falling: Iterable[float]) -> Iterator[Array]:
    """The coefficients at each penalty, each worked out when it is asked for."""
    return _with_zeros(problem, mix, falling) if mix else _ridge(problem, falling)


@one_blas_thread()
def solution(problem: Problem, mix: float, penalty: float) -> Array:
    approach = penalties(problem, mix) if mix else np.empty(0)
    *_, b = path(problem, mix, [*approach[approach > penalty], penalty, penalty])
    return b


def effective_df(problem: Problem, mix: float, penalty: float, b: Array) -> float:
    """The trace of the hat matrix. For the lasso, that is the number of columns kept."""
    values = np.linalg.eigvalsh(problem.block(b.nonzero()[0])) if mix else problem.spectrum()[0]
    values = values[values > 1e-10]
    return float(np.sum(values / (values + penalty * (1 - mix))))


def _ridge(problem: Problem, falling: Iterable[float]) -> Iterator[Array]:
    values, vectors = problem.spectrum()
    along = problem.reach @ vectors
    return (vectors @ (along / (values + penalty)) for penalty in falling)


def _with_zeros(problem: Problem, mix: float, falling: Iterable[float]) -> Iterator[Array]:
    b, gradient, before = np.zeros(len(problem.reach)), problem.reach, problem.reach
    for penalty in falling:
        # Between changes of the set the gradient runs straight, so its trend tells which columns enter next.
        guess, before = gradient + 0.85 * (gradient - before), gradient
        b, gradient = _minimum(problem, penalty * mix, penalty * (1 - mix), b, gradient, guess)
        yield b


def _minimum(
    problem: Problem, lasso: float, ridge: float, b: Array, gradient: Array, guess: Array
) -> tuple[Array, Array]:
    """From `b`, whose gradient is given. Past the bold rounds each lowers the objective, so no set comes twice."""
    entering = (np.abs(guess) > lasso * _SLACK) & (b == 0)
    for round_ in range(100 + 10 * len(b)):
        signs = np.sign(np.where(entering, guess, b))
        b, whole_step = _descend(problem, lasso, ridge, b, gradient, signs, round_ < _BOLD_ROUNDS)
        guess = gradient = problem.gradient(b)
        entering = (np.abs(gradient) > lasso * _SLACK) & (b == 0) & whole_step
        if whole_step and not entering.any():
            break
    return b, gradient


def _descend(
    problem: Problem, lasso: float, ridge: float, b: Array, gradient: Array, signs: Array, bold: bool
) -> tuple[Array, bool]:
    """Towards the minimum under these signs, stopping where a coefficient reaches zero; and whether it got there."""
    active = signs.nonzero()[0]
    if not len(active):
        return b, True
    system, start, signs = problem.block(active), b[active], signs[active]
    system.flat[:: len(active) + 1] += ridge + _DAMPING
    pull = gradient[active] - ridge * start - lasso * signs
    end = start + dposv(system.T, pull)[1]
    while (wrong := (end * signs < 0) & (start == 0)).any():  # these were not to enter after all
        kept = (~wrong).nonzero()[0]
        if not len(kept):
            return b, True
        active, start, signs, pull, system = active[kept], start[kept], signs[kept], pull[kept], system[kept][:, kept]
        end = start + dposv(system.T, pull)[1]
    b, crossing = b.copy(), (end * signs < 0).nonzero()[0]
    if bold and len(crossing) and np.abs(end).sum() < _NEAR * np.abs(start).sum():
        end[crossing] = 0.0
    elif len(crossing):
        shares = start[crossing] / (start - end)[crossing]
        end = start + shares.min() * (end - start)
        end[crossing[shares.argmin()]] = 0.0
    b[active] = end
    return b, not len(crossing)
