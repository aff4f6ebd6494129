"""Statistics for each case: all of them, the flagged ones, their summary, and rows for a saved file."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from betaweight import limits
from betaweight.analysis.frames import frame, numbers, records, struct
from betaweight.caching import remembered
from betaweight.core.arrays import row_norms
from betaweight.core.linear.fitted import Fitted, Projection
from betaweight.core.linear.influence import Influence, Scale
from betaweight.core.linear.rows import Rows
from betaweight.design.cases import Cases
from betaweight.errors import Unavailable, match_name
from betaweight.fitting import residual_sums
from betaweight.fitting.fit import Capability, Fit
from betaweight.fitting.least_squares import LeastSquares, least_squares
from betaweight.fitting.profile import Profile, profile_of
from betaweight.fitting.residual_sums import ResidualSums, cook_limit
from betaweight.frozen import frozen
from betaweight.wording.messages import named

RESIDUAL_LIMIT = residual_sums.RESIDUAL_LIMIT
LABELS = {
    "predicted": "Predicted value",
    "se_predicted": "Standard error of the predicted value",
    "z_predicted": "Standardized predicted value",
    "adjusted_predicted": "Adjusted predicted value",
    "residual": "Residual",
    "z_residual": "Standardized residual",
    "studentized": "Studentized residual",
    "deleted_residual": "Deleted residual",
    "studentized_deleted": "Studentized deleted residual",
    "leverage": "Leverage",
    "centered_leverage": "Centered leverage",
    "mahalanobis": "Mahalanobis distance",
    "cook": "Cook's distance",
    "dffits": "Standardized change in the predicted value",
    "covratio": "Covariance ratio",
    "dfbetas": "Standardized change in the coefficient",
    "dffit": "Change in the predicted value",
    "dfbeta": "Change in the coefficient",
    "ci_low": "Lower confidence limit of the mean",
    "ci_high": "Upper confidence limit of the mean",
    "pi_low": "Lower prediction limit",
    "pi_high": "Upper prediction limit",
}
ALL = tuple(LABELS)
USUAL = ALL[: ALL.index("dfbetas") + 1]
_BY_COEFFICIENT = ("dfbetas", "dfbeta")
_SUMMARIZED = tuple(name for name in USUAL[: USUAL.index("dffits")] if name != "leverage")


@frozen
class CaseWork:
    """Makes the table of these statistics for a chunk of cases."""

    projection: Projection
    scale: Scale
    coefficients: Sequence[str]
    names: Sequence[str]

    @staticmethod
    def of(fit: LeastSquares, names: Iterable[str]) -> "CaseWork":
        known = [match_name(name, ALL, "case statistic") for name in names]
        known = [name for name in known if fit.names or name not in _BY_COEFFICIENT]
        return CaseWork(fit.projection, fit.scale, fit.names, list(dict.fromkeys(known)))

    def __call__(self, cases: Cases, rows: Rows) -> pl.DataFrame:
        count = len(self.coefficients)
        out = {name: np.empty((count, rows.count) if name in _BY_COEFFICIENT else rows.count) for name in self.names}
        self.projection.scan(rows, partial(self._fill, out), written_out=any(name in out for name in _BY_COEFFICIENT))
        ids = pl.Series(dtype=pl.String).clear(rows.count) if cases.ids is None else cases.ids
        columns = {name: struct(self.coefficients, each) if each.ndim == 2 else each for name, each in out.items()}
        return frame({"row": cases.row_numbers(), "id": ids, **columns})

    def _fill(self, out: dict[str, Any], fitted: Fitted) -> None:
        influence = Influence(self.scale, fitted.predicted, fitted.residual, fitted.leverage, fitted.precision)
        root = self.scale.solution.root
        for name, values in out.items():
            if name in _BY_COEFFICIENT:
                rows = root / row_norms(root)[:, None] if name == "dfbetas" else root
                np.multiply(rows @ fitted.whitened, getattr(influence, f"{name}_factor"), out=values[:, fitted.span])
            else:
                values[fitted.span] = getattr(influence, name)


def case_chunks(fit: Fit, names: Iterable[str]) -> Iterator[pl.DataFrame]:
    fit = least_squares(fit)
    return fit.data.map(CaseWork.of(fit, names))


def case_table(fit: Fit, names: Sequence[str]) -> pl.DataFrame:
    values = fit.data.sample.analysed_rows * (len(names) + (len(fit.columns) if "dfbetas" in names else 0))
    if values > limits.HELD_VALUES and fit.data.streamed:
        size = f"The table would take {values * 8 / 1e9:.0f} GB."
        raise Unavailable(f"{size} Write it to a file with " + named("save_cases") + ".")
    return pl.concat(case_chunks(fit, names))


class Flagging(NamedTuple):
    """What makes a case flagged, how many are, and the largest Cook's distance."""

    cook_limit: float
    flagged: int
    lone: int  # cases with leverage 1
    largest_cook: float


def flagging(fit: Fit) -> Flagging:
    fit = least_squares(fit)
    sums, limit = residual_sums_of(fit), cook_limit(fit.solution.n, len(fit.estimated))
    return Flagging(limit, sums.flagged, sums.lone, float(np.nanmax(sums.extreme_cases["cook"].to_numpy())))


def residual_sums_of(fit: Fit) -> ResidualSums:
    if not (sums := least_squares(fit).residual_sums):
        raise Unavailable("No case has a value of every variable.")
    return sums


def influence_of(fit: LeastSquares, extremes: pl.DataFrame) -> Influence:
    """Of some rows of the residual sums' `extreme_cases`."""
    return Influence(
        fit.scale, *(extremes[name].to_numpy() for name in ("predicted", "residual", "leverage", "precision"))
    )


@remembered
def flagged_cases(fit: Fit) -> pl.DataFrame:
    """Cases with a studentized deleted residual beyond 3 or a large Cook's distance, the most influential first."""
    fit = least_squares(fit)
    found = residual_sums_of(fit).extreme_cases.filter("flagged").sort("cook", descending=True)
    influence = influence_of(fit, found)
    shown = ("predicted", "residual", "z_residual", "studentized_deleted", "leverage", "cook")
    statistics = {name: getattr(influence, name) for name in shown}
    return frame(
        {"row": found["row"], "id": found["id"], "observed": influence.predicted + influence.residual, **statistics}
    )


def residual_statistics(fit: Fit) -> pl.DataFrame:
    fit = least_squares(fit)
    profiles = fit.data.total(partial(_profiles, CaseWork.of(fit, _SUMMARIZED)))
    rows = (
        {"name": name, "min": each.low, "max": each.high, "mean": each.mean, "sd": each.sd, "n": each.n}
        for name, each in profiles.items()
    )
    return records(rows, {"name": pl.String, **numbers("min max mean sd n")})


def _profiles(work: CaseWork, cases: Cases, rows: Rows) -> dict[str, Profile]:
    table = work(cases, rows)
    found = {name: profile_of(table[name].to_numpy(), cases.frequency, cases.frequency, True) for name in work.names}
    return {name: profile for name, profile in found.items() if profile}


def saved_columns(fits: Sequence[Fit]) -> Iterator[pl.DataFrame]:
    """Every statistic for a data file, in chunks, with a row for each of the source's. Several fits are its groups."""
    if reason := fits[0].lacks(Capability.CASES) or fits[0].lacks(Capability.DIAGNOSTICS):
        raise Unavailable("The file of case statistics cannot be made. " + reason)
    rows, study = fits[0].data.sample.rows, fits[0].data.study
    if study.stacked_in:  # the sample counts one copy
        rows = sum(study.dataset.map(_height))
    if len(fits) == 1:
        return map(_flattened, _for_every_row(case_chunks(fits[0], ALL), rows))
    # Groups can differ in their levels, and so in their coefficients.
    merged = pl.concat([_flattened(case_table(fit, ALL)) for fit in fits], how="diagonal").sort("row")
    return _for_every_row([merged], rows)


def _height(chunk: pl.DataFrame, _: int) -> int:
    return chunk.height


def _for_every_row(chunks: Iterable[pl.DataFrame], rows: int) -> Iterator[pl.DataFrame]:
    """The same chunks with one row for each of the source's, empty where the row was not analysed."""
    done, chunk = 0, None
    for chunk in chunks:
        if len(chunk):
            yield from _spread(chunk, done, chunk["row"][-1])
            done = chunk["row"][-1]
    if chunk is not None:
        yield from _spread(chunk.clear(), done, rows)


def _spread(chunk: pl.DataFrame, after: int, last: int) -> Iterator[pl.DataFrame]:
    if len(chunk) == last - after > 0:
        yield chunk
        return
    for start in range(after, last, 500_000):
        wanted = pl.DataFrame({"row": np.arange(start, min(start + 500_000, last)) + 1})
        yield wanted.join(chunk, on="row", how="left", maintain_order="left")


def _flattened(chunk: pl.DataFrame) -> pl.DataFrame:
    """`row` and the statistics, as plain columns for a data file."""
    columns = []
    for column in chunk.drop("id").get_columns():
        if column.name in _BY_COEFFICIENT:
            columns += [part.alias(f"{column.name}_{part.name}") for part in column.struct.unnest().get_columns()]
        else:
            columns.append(column)
    return pl.DataFrame(columns)


def label(name: str) -> str:
    """Of a flattened column."""
    statistic, _, coefficient = name.partition("_")
    return LABELS.get(name) or f"{LABELS[statistic]} of {coefficient}"
