"""From the cases to the path of models and the final `Fit`, by the estimator that the Spec asks for."""

from betaweight.design.design import Design
from betaweight.errors import InputError
from betaweight.fitting.analysed import AnalysedData, from_cases
from betaweight.fitting.fit import Fit
from betaweight.fitting.imputation.imputed import ImputedData
from betaweight.fitting.least_squares import LeastSquares, solver_of
from betaweight.fitting.passes import Passes
from betaweight.fitting.selection import Path, Walker
from betaweight.frozen import frozen


@frozen
class Estimation:
    """The models before the last are each a `refit` of it."""

    path: Path
    final: Fit


def analysed(passes: Passes, group: bool = False, like: Design | None = None) -> AnalysedData:
    """The cases as they are, or imputed: by the file, or now."""
    study = passes.study
    if study.stacked_in and study.stacked_in not in study.by:
        from betaweight.fitting.imputation.stacked import from_stacked

        if data := from_stacked(passes, group, like):
            return data
    if study.spec.missing == "impute":
        from betaweight.fitting.imputation.impute import impute

        return impute(passes, group, like)
    return from_cases(passes, group, like)


def fit_of(data: AnalysedData, terms: tuple[int, ...], se_kind: str | None = None, final: bool = False) -> Fit:
    """Least squares, pooled if there are imputations."""
    if isinstance(data, ImputedData):
        from betaweight.fitting.imputation.pooled import Pooled

        return Pooled(data, terms, se_kind)
    return LeastSquares(data, terms, se_kind, final)


def estimate(data: AnalysedData) -> Estimation:
    _refuse_if_nothing_to_explain(data)
    path = Walker(data.spec, data.design, solver_of(data)).walk()
    if data.spec.penalised:
        from betaweight.fitting.penalised import shrink

        return Estimation(path, shrink(data, path))
    final = fit_of(data, path.steps[-1].terms, final=True)
    final.estimated  # noqa: B018 - solved now, while the data are surely as they were
    return Estimation(path, final)


def _refuse_if_nothing_to_explain(data: AnalysedData) -> None:
    summary, outcome = data.summary, data.design.outcome
    if summary.n <= 1:
        raise InputError(
            f"There are too few cases: {summary.n:g}, and a model needs more cases than coefficients. "
            "Check the filter and the missing values."
        )
    if not summary.centred[outcome, outcome] > (2 * solver_of(data).rounding[outcome]) ** 2:
        raise InputError(
            f"The outcome {data.formula.outcome} is {summary.means[outcome]:.6g} in all {summary.n:,g} cases, so there "
            "is nothing to explain. Choose another outcome, or loosen the filter.",
            "formula",
        )
