"""The cases that plots draw: all of a small sample, or a fair few thousand of a large one plus the flagged ones."""

from functools import partial

import numpy as np
import polars as pl

from betaweight.analysis.diagnostics.case_statistics import CaseWork, flagged_cases
from betaweight.analysis.frames import frame
from betaweight.caching import cached_property, remembered
from betaweight.core.arrays import Array
from betaweight.core.linear.rows import Rows
from betaweight.design.cases import Cases
from betaweight.design.design import Design
from betaweight.fitting.fit import Fit
from betaweight.fitting.least_squares import LeastSquares, least_squares
from betaweight.frozen import frozen

SHOWN_CASES = 2_000
SHOWN_FLAGGED = 40
STATISTICS = (
    "predicted", "z_predicted", "adjusted_predicted", "se_predicted", "residual", "z_residual", "studentized",
    "deleted_residual", "studentized_deleted", "leverage", "centered_leverage", "mahalanobis", "cook",
)  # fmt: skip


@frozen
class PlottedCases:
    """`cases` has `row`, `id`, the case statistics, `frequency`, `precision`, `flagged`, and `sampled`, which is false
    for a flagged case that was added to the fair sample. `values` has the same cases' variables, a factor by its
    level's name."""

    fit: LeastSquares
    cases: pl.DataFrame
    values: pl.DataFrame
    matrix: Array  # one row for each column of the design

    @property
    def thinned(self) -> bool:
        return self.fit.data.sample.analysed_rows > SHOWN_CASES

    @property
    def weight(self) -> Array:
        """Each case's say in the fit."""
        return (self.cases["frequency"] * self.cases["precision"]).to_numpy()

    @property
    def even_residual(self) -> Array:
        """The residual, scaled to have one variance. A survey weight says nothing of a case's variance."""
        scale = 1.0 if self.fit.spec.sampling_weights else self.cases["precision"].sqrt()
        return (self.cases["residual"] * scale).to_numpy()

    @property
    def spread(self) -> Array:
        """The root of the size of the studentized residual, which is not skewed as the size itself is."""
        return np.asarray(np.sqrt(np.abs(self.cases["studentized"].to_numpy())))

    def added_variable(self, name: str) -> tuple[Array, Array]:
        """What is left of this coefficient's column, and of the outcome, once the other columns are taken out."""
        solution, place = self.fit.solution, self.fit.names.index(name)
        own = solution.root[place]
        left = own @ self._whitened / (own @ own)
        return left, self.cases["residual"].to_numpy() + solution.b[place] * left

    @cached_property
    def _whitened(self) -> Array:
        solution = self.fit.solution
        return np.asarray(solution.whitener.T @ (self.matrix - solution.shift[:, None])[solution.columns])


@remembered
def plotted_cases(fit: Fit) -> PlottedCases:
    fit = least_squares(fit)
    data, flagged = fit.data, flagged_cases(fit)
    by_residual = flagged.sort(pl.col("studentized_deleted").abs(), descending=True)
    extra = pl.concat([each["row"].head(SHOWN_FLAGGED // 2) for each in (flagged, by_residual)]).to_numpy()
    share = SHOWN_CASES / data.sample.analysed_rows
    parts = list(data.map(partial(_pick, data.design, CaseWork.of(fit, STATISTICS), share, extra)))
    cases = pl.concat([part[0] for part in parts])
    cases = cases.with_columns(flagged=pl.col("row").is_in(flagged["row"].to_list()))
    return PlottedCases(fit, cases, pl.concat([part[1] for part in parts]), np.hstack([part[2] for part in parts]))


def _pick(
    design: Design, work: CaseWork, share: float, extra: Array, cases: Cases, _: Rows
) -> tuple[pl.DataFrame, pl.DataFrame, Array]:
    numbers = cases.row_numbers()
    # Multiples of the golden ratio spread evenly, follow no pattern in the file, and do not depend on its chunks.
    sampled = (numbers * 0.6180339887498949) % 1 < share
    index = np.flatnonzero(sampled | np.isin(numbers, extra))
    picked = cases.take(index)
    rows = design.rows(picked)
    frequency, precision = (np.ones(picked.count) if w is None else w for w in (picked.frequency, picked.precision))
    table = work(picked, rows).with_columns(frequency=frequency, precision=precision, sampled=sampled[index])
    values: dict[str, Array | pl.Series] = dict(picked.numbers)
    for name, (codes, positions) in picked.categories.items():
        level_of = dict(zip(design.factors[name].codes, design.factors[name].levels, strict=True))
        levels = pl.Series([level_of.get(code) for code in codes.tolist()], dtype=pl.String)
        values[name] = levels.gather(positions)
    return table, frame({name: values[name] for name in design.formula.nodes}), rows.matrix()
