"""What ridge, lasso or elastic net did: the penalty, how it was chosen, and the path of the coefficients."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from betaweight.analysis.analysis import Analysis, Section
from betaweight.analysis.finding import Finding
from betaweight.analysis.frames import frame
from betaweight.caching import remembered
from betaweight.core.arrays import Array
from betaweight.core.penalised.path import path, penalties
from betaweight.errors import Unavailable
from betaweight.fitting.penalised import Penalised
from betaweight.frozen import frozen
from betaweight.wording.messages import setting
from betaweight.wording.words import listing


@frozen
class Shrinkage:
    method: str
    penalty: float
    mix: float
    rule: str  # min, 1se or given
    folds: int | None
    columns: int  # that were shrunk
    kept: int  # of those, the ones that are not zero
    df: float  # the effective df of those
    cv_rmse: float | None  # at the chosen penalty, so a little optimistic


def penalised_fit(analysis: Analysis) -> Penalised:
    if not isinstance(analysis.fit, Penalised):
        raise Unavailable("Nothing was shrunk. Use " + setting(method="lasso") + ".")
    return analysis.fit


def _shrinkage(analysis: Analysis) -> Shrinkage:
    fit = penalised_fit(analysis)
    curve, rule = fit.curve, (fit.spec.penalty or "min") if fit.curve else "given"
    return Shrinkage(
        method=fit.spec.methods[-1],
        penalty=fit.penalty,
        mix=fit.mix,
        rule=rule,
        folds=len(fit.folds.weights) if curve else None,
        columns=len(fit.roles.penalised),
        kept=int(np.count_nonzero(fit.inference.b[list(fit.roles.penalised)])),
        df=fit.effective_df,
        cv_rmse=float(curve.error[curve.chosen(rule)] ** 0.5) if curve else None,
    )


def _curve(analysis: Analysis) -> pl.DataFrame:
    """Empty if the penalty was given."""
    fit = penalised_fit(analysis)
    grid, error, se = vars(fit.curve).values() if fit.curve else np.empty((3, 0))
    return frame({"penalty": grid, "error": error, "se": se, "chosen": grid == fit.penalty})


@remembered
def coefficient_path(fit: Penalised) -> tuple[Array, Array]:
    """Penalties down to somewhat below the one in use, and at each a row of the shrunken columns' betas."""
    grid = fit.curve.penalties if fit.curve else penalties(fit.problem, fit.mix)
    grid = np.union1d(grid[grid >= min(fit.penalty, grid[0]) / (100 if fit.curve else 10)], [fit.penalty])[::-1]
    sd = np.sqrt(fit.statistics.ss_total / fit.data.summary.weight)
    return grid, np.array(list(path(fit.problem, fit.mix, grid))) / sd


def _findings(analysis: Analysis) -> Iterator[Finding]:
    fit, found = penalised_fit(analysis), analysis.value("shrinkage")
    chosen = " Which of several overlapping predictors is kept can be chance." if fit.mix else ""
    yield Finding(
        "shrunken",
        "note",
        (),
        "They are drawn towards zero on purpose, to predict better. So they have no standard errors or "
        f"tests, and do not estimate any one predictor's effect.{chosen} To judge the predictions, see "
        + setting(show="validation")
        + ".",
        {"penalty": found.penalty, "kept": found.kept, "columns": found.columns},
    )
    shrunk = {part for column in fit.roles.penalised for part in fit.design.columns[column].parts if part.level}
    factors = [name for name, each in fit.design.factors.items() if len(each.levels) > 2]
    if names := tuple(name for name in factors if any(part.predictor == name for part in shrunk)):
        references = (
            f"{name} ({each.levels[each.reference]})" for name in names for each in [fit.design.factors[name]]
        )
        yield Finding(
            "reference_group",
            "note",
            names,
            f"Each level is drawn towards the reference level of {listing(references)}, so another reference would "
            "give other predictions, as it would not without shrinkage. Choose a large and typical level, or put the "
            "variable in an earlier block, which is not shrunk.",
        )


SHRINKAGE = Section({"shrinkage": _shrinkage, "penalty_curve": _curve}, findings=_findings)
