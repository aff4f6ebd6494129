"""Measures of fit that allow for the size of a model. Arguments may be arrays."""

from typing import Any

import numpy as np

from betaweight.core.arrays import ratio
from betaweight.frozen import frozen


@frozen
class Criteria:
    n: float
    sst: float
    intercept: bool
    variance: float = np.nan  # of the model with every candidate, for Cp

    def all(self, sse: Any, p: Any) -> dict[str, Any]:
        measures = {name.replace("-", "_"): self.value(name, sse, p) for name in ("adj-r2", "cp", "aic", "bic")}
        return {"r2": 1 - sse / self.sst, **measures}

    def value(self, name: str, sse: Any, p: Any) -> Any:
        """`p` counts the intercept. AIC and BIC are minus infinity for a perfect fit."""
        if name == "adj-r2":
            return 1 - ratio(sse, self.n - p) * (self.n - self.intercept) / self.sst
        if name == "cp":
            return ratio(sse, self.variance) + 2 * p - self.n
        with np.errstate(divide="ignore"):
            return self.n * np.log(sse / self.n) + p * (2 if name == "aic" else np.log(self.n))

    def cost(self, name: str, sse: Any, p: Any) -> Any:
        """The same, turned so that less is better."""
        return -self.value(name, sse, p) if name == "adj-r2" else self.value(name, sse, p)
