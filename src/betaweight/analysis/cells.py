"""The outcome as it was observed in each cell of some factors."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import polars as pl

from betaweight.analysis.frames import frame
from betaweight.core.arrays import Array, ratio
from betaweight.core.linear.rows import Rows
from betaweight.design.cases import Cases
from betaweight.design.design import Design
from betaweight.fitting.fit import Fit


def observed_means(fit: Fit, names: Sequence[str]) -> pl.DataFrame:
    """The cases, and the outcome's own mean and SD, by cell. The last factor varies fastest."""
    origin = float(fit.data.summary.means[fit.design.outcome])
    n, weight, total, squares = fit.data.total(partial(_cell_sums, fit.design, names, origin))
    variance = np.maximum(ratio(squares - ratio(total**2, weight), weight), 0) * ratio(n, n - 1)
    return frame({"n": n, "observed": origin + ratio(total, weight), "sd": np.sqrt(variance)})


def _cell_sums(design: Design, names: Sequence[str], origin: float, cases: Cases, _: Rows) -> Array:
    cells, count = np.zeros(cases.count, int), 1
    for factor in (design.factors[name] for name in names):
        places, (values, codes) = {code: at for at, code in enumerate(factor.codes)}, cases.categories[factor.name]
        cells = cells * len(places) + np.array([places.get(each, 0) for each in values.tolist()], int)[codes]
        count *= len(places)
    weight = np.ones(cases.count) if cases.weight is None else cases.weight
    y = cases.numbers[design.outcome_name] - origin
    return np.array([np.bincount(cells, each, count) for each in (cases.frequency, weight, weight * y, weight * y * y)])
