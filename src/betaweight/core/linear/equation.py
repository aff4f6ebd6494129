"""The `Inference` of coefficients that have no standard errors."""

from collections.abc import Sequence

import numpy as np

from betaweight.core.arrays import Array
from betaweight.core.linear.inference import Estimates, FTest
from betaweight.frozen import frozen


@frozen
class Equation:
    """Every estimate has a value, and every error and test is undefined."""

    b: Array  # on each column of the design

    def estimates(self, weights: Array, level: float) -> Estimates:
        return Estimates(weights @ self.b, np.full(len(weights), np.nan), np.nan, level)

    def differences(self, weights: Array, first: Array, second: Array, level: float) -> Estimates:
        values = weights @ self.b
        return Estimates(values[first] - values[second], np.full(len(first), np.nan), np.nan, level)

    def predictions(self, weights: Array, level: float) -> tuple[Estimates, Array]:
        return self.estimates(weights, level), np.zeros(len(weights))

    def covariances(self, weights: Array) -> tuple[Array, Array]:
        return weights @ self.b, np.full((len(weights), 1), np.nan)

    def test_values(self, weights: Array, values: Array) -> FTest:
        return FTest(np.nan, len(values), np.nan, np.nan)

    def test_zero(self, columns: Sequence[int], after: Sequence[int] = ()) -> tuple[float, FTest]:
        return np.nan, FTest(np.nan, len(columns), np.nan, np.nan)
