"""Standard errors, intervals and tests of a solution, under any covariance."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from betaweight.caching import cached_property
from betaweight.core.arrays import Array, ratio, row_norms, triangle
from betaweight.core.distributions.tails import f_p, t_p, t_quantile
from betaweight.core.linear.solve import Solution
from betaweight.frozen import frozen


class FTest(NamedTuple):
    f: float
    df1: int
    df2: float
    p: float


@frozen
class Estimates:
    """Estimates with their t tests. `df` is one for each, or one number for all. What is undefined is NaN."""

    b: Array
    se: Array
    df: Any
    level: float

    @cached_property
    def t(self) -> Array:
        return np.asarray(ratio(self.b, self.se))

    @cached_property
    def p(self) -> Array:
        return np.asarray(t_p(self.t, self.df))

    @cached_property
    def multiple(self) -> Any:
        """The standard errors that an interval reaches to each side."""
        return t_quantile(self.level, self.df)

    @property
    def ci_low(self) -> Array:
        return np.asarray(self.b - self.se * self.multiple)

    @property
    def ci_high(self) -> Array:
        return np.asarray(self.b + self.se * self.multiple)

    def columns(self) -> dict[str, Array]:
        """Under their names in the results."""
        tests = {"t": self.t, "p": self.p, "ci_low": self.ci_low, "ci_high": self.ci_high}
        return {"b": self.b, "se": self.se, **tests, "df": self.df + 0 * self.se}


class Inference(Protocol):
    """Estimates and tests of sums of coefficients. It holds no cases, and pickles.

    A row of `weights` has a weight on each column of the design.
    """

    def estimates(self, weights: Array, level: float) -> Estimates: ...

    def differences(self, weights: Array, first: Array, second: Array, level: float) -> Estimates:
        """Of the rows `first` less the rows `second`, without writing those out."""

    def predictions(self, weights: Array, level: float) -> tuple[Estimates, Array]:
        """The estimates, and the leverage that a case of weight 1 would have at each row."""

    def covariances(self, weights: Array) -> tuple[Array, Array]:
        """The estimates, and rows whose cross-products are their covariances."""

    def test_values(self, weights: Array, values: Array) -> FTest:
        """Test that independent sums of coefficients have these values."""

    def test_zero(self, columns: Sequence[int], after: Sequence[int] = ()) -> tuple[float, FTest]:
        """The sum of squares and the test of these estimated columns, in the model without the columns `after`."""


@frozen
class Covariance:
    """The `Inference` of one solution, from the covariance of its `effects`.

    Working in that orthonormal basis keeps robust errors accurate.
    """

    solution: Solution
    df: float
    spread: Array | None = None  # the covariance is spread @ spread.T; None is the classical s² times identity
    blind: Array | None = None  # rows are directions in which the variance cannot be estimated
    most_tested: float = np.inf  # coefficients in one test
    clusters: int = 0  # that it was estimated from; in a survey, the units that were drawn

    @classmethod
    def from_meat(cls, solution: Solution, df: float, meat: Array, blind: Array | None = None) -> "Covariance":
        values, vectors = np.linalg.eigh(meat)
        return cls(solution, df, vectors * np.sqrt(np.maximum(values, 0)), blind)

    def coefficients(self, level: float) -> Estimates:
        return self._tested(self.solution.b, self.solution.root, level)

    def estimates(self, weights: Array, level: float) -> Estimates:
        return self._tested(*self._contrasts(weights), level)

    def differences(self, weights: Array, first: Array, second: Array, level: float) -> Estimates:
        estimates, roots = self.covariances(weights)
        shared, gaps = roots @ roots.T, estimates[first] - estimates[second]
        variances = shared[first, first] + shared[second, second] - 2 * shared[first, second]
        return Estimates(gaps, np.sqrt(np.abs(variances)) + 0 * gaps, self.df, level)

    def predictions(self, weights: Array, level: float) -> tuple[Estimates, Array]:
        estimates, coordinates = self._contrasts(weights)
        return self._tested(estimates, coordinates, level), row_norms(coordinates) ** 2

    def covariances(self, weights: Array) -> tuple[Array, Array]:
        estimates, coordinates = self._contrasts(weights)
        return estimates, self._roots(coordinates)

    def test_values(self, weights: Array, values: Array) -> FTest:
        estimates, coordinates = self._contrasts(weights)
        directions, upper = np.linalg.qr(coordinates.T)
        return self._wald(directions.T, np.linalg.solve(upper.T, estimates - values))

    def test_zero(self, columns: Sequence[int], after: Sequence[int] = ()) -> tuple[float, FTest]:
        solution = self.solution
        places = [solution.position[column] for column in (*after, *columns)]
        if places == list(range(len(solution.b) - len(places), len(solution.b))) and not after:
            directions = np.eye(len(solution.b))[places]
        else:
            directions = np.linalg.qr(solution.whitener[places].T)[0].T
        gaps = directions @ solution.effects
        return float(gaps[len(after) :] @ gaps[len(after) :]), self._wald(directions, gaps, len(after))

    def _contrasts(self, weights: Array) -> tuple[Array, Array]:
        """Estimates of sums of coefficients, and their coordinates in the orthonormal basis."""
        solution = self.solution
        constant = weights[:, 0] * solution.intercept
        shifted = (weights - constant[:, None] * solution.shift)[:, solution.columns]
        estimates = shifted @ solution.shifted_b + constant * solution.outcome_shift
        estimates[~solution.estimable(weights)] = np.nan
        return estimates, shifted @ solution.whitener

    def _tested(self, estimates: Array, coordinates: Array, level: float) -> Estimates:
        classical = self.spread is None
        se = row_norms(coordinates) * self.solution.s if classical else row_norms(self._roots(coordinates))
        return Estimates(estimates, se + 0 * estimates, self._df(coordinates), level)

    def _df(self, coordinates: Array) -> Any:
        """Of each of these estimates."""
        return self.df

    def _joint_df(self, directions: Array) -> float | None:
        """Those of the estimated covariance of these contrasts, where a test of them is referred to Hotelling's T²."""
        return None

    def _roots(self, coordinates: Array) -> Array:
        if self.spread is None:
            return coordinates * self.solution.s
        roots = coordinates @ self.spread
        lengths = row_norms(coordinates)
        # Where every residual behind an estimate is zero, its robust variance is only rounding.
        roots[row_norms(roots) < 1e-6 * self.solution.s * lengths] = np.nan
        if self.blind is not None:
            roots[row_norms(coordinates @ self.blind.T) > 1e-7 * lengths] = np.nan
        return roots

    def _wald(self, directions: Array, gaps: Array, skip: int = 0) -> FTest:
        count = len(gaps) - skip
        standardized, df = gaps / self.solution.s, self.df
        if self.spread is not None:
            whitener = _independent(self._roots(directions))
            standardized, directions = whitener @ gaps, whitener @ directions
        f = float(ratio(standardized[skip:] @ standardized[skip:], count)) if count <= self.most_tested else np.nan
        if np.isfinite(f) and (eta := self._joint_df(directions[skip:])) is not None:
            f, df = (f * (eta - count + 1) / eta, eta - count + 1) if eta > count - 1 else (np.nan, df)
        return FTest(f, count, df, float(f_p(f, count, df)))


class Hotelling(Covariance):
    """That of a survey's design, whose joint tests are the adjusted Wald tests of Korn and Graubard."""

    def _joint_df(self, directions: Array) -> float:
        return self.df


def _independent(roots: Array) -> Array:
    """What makes estimates independent, in order. NaN if their covariance is singular, as with too few clusters."""
    if len(roots) and not np.isnan(roots).any():
        upper = triangle(roots)
        sizes = np.linalg.svd(upper, compute_uv=False)
        if sizes[-1] > 1e-7 * sizes[0]:
            return np.linalg.inv(upper).T
    return np.full((len(roots),) * 2, np.nan)
