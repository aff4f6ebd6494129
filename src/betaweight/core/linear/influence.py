"""Case statistics in closed form. Nothing is refitted."""

from typing import Any

import numpy as np

from betaweight.caching import cached_property
from betaweight.core.arrays import Array, ratio
from betaweight.core.linear.solve import Solution
from betaweight.frozen import frozen


@frozen
class Scale:
    """What case statistics need to know of the whole fit."""

    solution: Solution
    weight: float  # of all cases
    mean_predicted: float
    sd_predicted: float
    t: float  # for intervals
    survey: bool = False  # the weights are sampling weights, which say nothing of a case's variance


@frozen
class Influence:
    """Each property is a statistic for every case. Those that divide by 1 - h are NaN where h is 1."""

    scale: Scale
    predicted: Array
    residual: Array
    leverage: Array
    precision: Any

    @property
    def _s(self) -> float:
        return self.scale.solution.s

    @cached_property
    def _room(self) -> Array:
        return np.where(self.leverage < 1, 1 - self.leverage, np.nan)

    @property
    def _own_precision(self) -> Any:
        """How many times more precise each case is than one of weight 1."""
        return 1.0 if self.scale.survey else self.precision

    @cached_property
    def _pull(self) -> Any:
        """The studentized residual as the fit weighs it, which is what moves the estimates."""
        return self.studentized * np.sqrt(self.precision) if self.scale.survey else self.studentized

    @cached_property
    def _variance_without(self) -> Any:
        """s² of the fit without the case, over s². It is held above zero where the other cases fit perfectly."""
        df = self.scale.solution.df
        return ratio(np.maximum(df - self._pull**2, 1e-15 * df), df - 1)

    @cached_property
    def se_predicted(self) -> Any:
        return self._s * np.sqrt(self.leverage / self.precision)

    @property
    def z_predicted(self) -> Any:
        return ratio(self.predicted - self.scale.mean_predicted, self.scale.sd_predicted)

    @property
    def adjusted_predicted(self) -> Any:
        return self.predicted - self.dffit

    @cached_property
    def z_residual(self) -> Any:
        return self.residual * (np.sqrt(self._own_precision) / self._s)

    @cached_property
    def studentized(self) -> Any:
        return self.z_residual / np.sqrt(self._room)

    @cached_property
    def deleted_residual(self) -> Any:
        return self.residual / self._room

    @cached_property
    def studentized_deleted(self) -> Any:
        return self.studentized / np.sqrt(self._variance_without)

    @cached_property
    def centered_leverage(self) -> Any:
        return np.maximum(self.leverage - self.scale.solution.intercept * self.precision / self.scale.weight, 0)

    @property
    def mahalanobis(self) -> Any:
        return (self.scale.solution.n - self.scale.solution.intercept) * self.centered_leverage

    @cached_property
    def cook(self) -> Any:
        return ratio(self._pull**2 * self.leverage / self._room, len(self.scale.solution.columns))

    @cached_property
    def dffit(self) -> Any:
        return self.deleted_residual * self.leverage

    @property
    def dffits(self) -> Any:
        return self._pull * np.sqrt(self.leverage / (self._room * self._variance_without))

    @property
    def covratio(self) -> Any:
        return np.exp(np.log(self._variance_without) * len(self.scale.solution.columns)) / self._room

    @property
    def ci_low(self) -> Any:
        return self.predicted - self.scale.t * self.se_predicted

    @property
    def ci_high(self) -> Any:
        return self.predicted + self.scale.t * self.se_predicted

    @cached_property
    def _prediction_reach(self) -> Any:
        return self.scale.t * self._s * np.sqrt(1 / self._own_precision + self.leverage / self.precision)

    @property
    def pi_low(self) -> Any:
        return self.predicted - self._prediction_reach

    @property
    def pi_high(self) -> Any:
        return self.predicted + self._prediction_reach

    @property
    def dfbeta_factor(self) -> Any:
        """Times inv(X'WX) x, this is the change in the coefficients that the case makes."""
        return self.deleted_residual * self.precision

    @property
    def dfbetas_factor(self) -> Any:
        """The same for the change in standard errors, once each coefficient's row is scaled to length 1."""
        return self.dfbeta_factor / (self._s * np.sqrt(self._variance_without))
