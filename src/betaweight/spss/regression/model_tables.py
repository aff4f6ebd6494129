"""The tables about the models, with SPSS's titles and columns."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence

import polars as pl

from betaweight.analysis.coefficients import coefficient_covariance
from betaweight.analysis.diagnostics.checks import check_results
from betaweight.analysis.diagnostics.collinearity import collinearity_table
from betaweight.analysis.model.spss_extras import coefficient_extras, model_extras, press, subset_test
from betaweight.analysis.models import Model
from betaweight.analysis.stability.bootstrap import bootstrap_alone, bootstrap_of
from betaweight.core.imputation.pooling import PooledEstimates
from betaweight.report.document import Column, Table
from betaweight.spss.regression.fitting import Regression, selection_text
from betaweight.spss.regression.scores import unselected_correlation
from betaweight.spss.table_cells import ANOVA, SIG, Line, Shown, figure, figures, interval, spanned, table
from betaweight.wording.numbers import format_level
from betaweight.wording.words import counted, listing

_COLLINEARITY = "Collinearity Statistics"
_B = spanned("Unstandardized Coefficients", b="B", se="Std. Error")
_CRITERIA = {
    "aic": "Akaike Information Criterion", "amemiya": "Amemiya Prediction Criterion",
    "cp": "Mallows' Prediction Criterion", "bic": "Schwarz Bayesian Criterion",
}  # fmt: skip


def _numbered(regression: Regression) -> Iterator[tuple[str, Model]]:
    return ((str(number), model) for number, model in enumerate(regression.result.models, 1))


def _labels(regression: Regression, names: Sequence[str]) -> str:
    return ", ".join(map(regression.label, names))


def usual_notes(regression: Regression) -> list[str]:
    request = regression.request
    notes = [f"Dependent Variable: {regression.outcome.label}."]
    if request.origin:
        notes.append("Linear Regression through the Origin.")
    if request.weights:
        notes.append(f"Weighted Least Squares Regression, weighted by {request.weights.label}.")
    if request.select:
        notes.append(f"Selecting only cases for which {selection_text(request)}.")
    return notes


def _per_model(
    regression: Regression, title: str, key: str, shown: Shown, lines: Callable[[Model], Iterable[Line]], *stubs: str
) -> Table:
    """Each model's lines under its number. `stubs` head their own labels."""
    rows = ([number, *line] for number, model in _numbered(regression) for line in lines(model))
    # On a narrow page the optional columns move to a table without the constant's row, so each row needs the number.
    may_split = any(isinstance(column, Column) and column.optional for column in shown.values())
    return table(title, key, ["Model", *(stubs or [""])], shown, rows, *usual_notes(regression), repeats=may_split)


def _named(regression: Regression, found: pl.DataFrame) -> list[Line]:
    return [[regression.label(each["name"]), each] for each in found.iter_rows(named=True)]


def entered_removed(regression: Regression) -> Table:
    spec = regression.result.spec
    rows = []
    for number, model in _numbered(regression):
        method = "Test" if regression.equation.blocks[model.block - 1].subsets else model.method.capitalize()
        rows.append([number, [_labels(regression, model.entered), _labels(regression, model.removed), method]])
    notes = usual_notes(regression)
    if spec.searches:
        if by_f := spec.f_limits:
            enter, remove = f"F-to-enter ≥ {by_f[0]:g}", f"F-to-remove ≤ {by_f[1]:g}"
        else:
            enter, remove = (
                f"Probability-of-F-to-{rule} {p:g}".replace(" 0.", " .")
                for rule, p in (("enter ≤", spec.p_enter), ("remove ≥", spec.p_remove))
            )
        rules = [
            rule for rule, way in ((enter, "forward"), (remove, "backward")) if {way, "stepwise"} & {*spec.methods}
        ]
        notes.append(f"Criteria: {', '.join(rules)}.")
    if regression.result.analysis.path.kept_out:
        notes.append(f"Tolerance = {spec.tolerance:g} limit reached.")
    if not any(model.terms for model in regression.result.models):
        notes.append("No variables were entered.")
    shown = {header: Column(header) for header in ("Variables Entered", "Variables Removed", "Method")}
    return table("Variables Entered/Removed", "entered", ["Model"], shown, rows, *notes)


def model_summary(regression: Regression) -> Table:
    request, result = regression.request, regression.result
    shown = spanned("R", r="Selected", r_unselected="Unselected") if request.select else {"r": figure("R")}
    shown |= {
        "r2": figure("R Square"),
        "adj_r2": figure("Adjusted R Square"),
        "see": figure("Std. Error of the Estimate"),
    }
    if "CHANGE" in request.statistics:
        spanner = "Change Statistics"
        shown |= spanned(spanner, change="R Square Change", f="F Change")
        shown |= {df: Column(df, "df", spanner) for df in ("df1", "df2")} | {"p": Column("Sig. F Change", "p", spanner)}
    if "SELECTION" in request.statistics:
        shown |= spanned("Selection Criteria", True, **_CRITERIA)
    final: dict[str, float | None] = {}
    notes = usual_notes(regression)
    if "PRESS" in request.residuals:
        shown["press"], final["press"] = figure("PRESS"), press(result.analysis.fit)
    if "DURBIN" in request.residuals:
        check = check_results(result.analysis)["durbin_watson"]
        shown["durbin"], final["durbin"] = figure("Durbin-Watson"), None if check.reason else check.statistic
        if check.reason:
            notes.append(f"Durbin-Watson was not computed. {check.reason}")
    if request.origin:
        notes.append("R Square is then about zero, not about the mean, and cannot be compared with the usual one.")
    rows = []
    for number, model in _numbered(regression):
        record = {key: getattr(model.fit, key, None) for key in shown}
        record |= model_extras(model) if "SELECTION" in request.statistics else {}
        if "CHANGE" in request.statistics:
            record |= vars(model.change) | {"r2": model.fit.r2, "change": model.change.r2}
        record |= final if model is result.models[-1] else {}
        record["r_unselected"] = unselected_correlation(regression, model.fitted) if request.select else None
        rows.append([number, record])
    return table("Model Summary", "summary", ["Model"], shown, rows, *notes, *_predictors(regression))


def _predictors(regression: Regression) -> list[str]:
    """A long path is told by its steps, in Variables Entered/Removed."""
    constant, models = [] if regression.request.origin else ["(Intercept)"], list(_numbered(regression))
    return [
        f"Predictors{f' in model {number}' if len(models) > 1 else ''}: "
        f"{listing(map(regression.label, [*constant, *model.terms]), most=30) or 'none'}."
        for number, model in (models if len(models) <= 4 else models[-1:])
    ]


def anova(regression: Regression) -> Table:
    def lines(model: Model) -> Iterator[Line]:
        for subset in regression.equation.blocks[model.block - 1].subsets:
            names = [column.name for column in subset]
            yield [f"Subset Test: {_labels(regression, names)}", subset_test(model.fitted, names)]
        fit, extras = model.fit, model_extras(model)
        test = {"ss": fit.ss_regression, "df": fit.df1, "ms": extras["ms_regression"], "f": fit.f, "p": fit.p}
        yield ["Regression", test]
        yield ["Residual", {"ss": fit.ss_residual, "df": fit.df_residual, "ms": extras["ms_residual"]}]
        yield ["Total", {"ss": fit.ss_total, "df": fit.df1 + fit.df_residual}]

    shown = dict(ANOVA)
    if any(block.subsets for block in regression.equation.blocks):
        shown["r2"] = figure("R Square Change")
    return _per_model(regression, "ANOVA", "anova", shown, lines)


def _test_columns(regression: Regression) -> dict[str, Column]:
    return ({"f": figure("F")} if "F" in regression.request.statistics else {"t": figure("t")}) | {"p": SIG}


def _bounds(regression: Regression) -> dict[str, Column]:
    return interval(regression.result.spec.level, " for B", " Bound") if "CI" in regression.request.statistics else {}


def coefficients(regression: Regression) -> Table:
    asked, shown = regression.request.statistics, dict[str, Column]()
    if asked & {"COEFF", "CI", "SES", "F"}:
        error = {"se_beta": "Std. Error"} if "SES" in asked else {}
        shown = _B | spanned("Standardized Coefficients", False, beta="Beta", **error) | _test_columns(regression)
    shown |= _bounds(regression)
    if "ZPP" in asked:
        shown |= spanned("Correlations", True, r="Zero-order", partial="Partial", part="Part")
    if asked & {"TOL", "COLLIN"}:
        shown |= spanned(_COLLINEARITY, True, tolerance="Tolerance", vif="VIF")

    def lines(model: Model) -> list[Line]:
        return _named(regression, coefficient_extras(model) if asked & {"SES", "F"} else model.coefficients)

    return _per_model(regression, "Coefficients", "coefficients", shown, lines)


def pooled_coefficients(regression: Regression) -> Table:
    def lines(model: Model) -> list[Line]:
        found = model.fitted.coefficients
        assert isinstance(found, PooledEstimates)
        values = found.columns() | {"increase": found.increase, "efficiency": 1 / (1 + found.fmi / found.m)}
        return _named(regression, pl.DataFrame({"name": model.fitted.names, **values}))

    shown: Shown = {**_B, "t": "t", "p": SIG, **_bounds(regression), "fmi": "Fraction Missing Info."}
    shown = {**shown, "increase": "Relative Increase Variance", "efficiency": "Relative Efficiency"}
    return _per_model(regression, "Coefficients", "coefficients", shown, lines)


def excluded(regression: Regression) -> Table:
    shown = {"beta_in": figure("Beta In"), **_test_columns(regression), "partial": figure("Partial Correlation")}
    shown |= spanned(_COLLINEARITY, tolerance="Tolerance")
    if regression.request.statistics & {"TOL", "COLLIN"}:
        shown |= spanned(_COLLINEARITY, vif="VIF", min_tolerance="Minimum Tolerance")
    outcomes = [column.name for column in regression.equation.outcomes]

    def lines(model: Model) -> Iterator[Line]:
        for each in model.excluded.to_dicts() if len(model.terms) < len(model.fitted.design.formula.terms) else ():
            if each["term"] not in outcomes:
                yield [regression.label(each["term"]), each | {"vif": 1 / (each["tolerance"] or math.nan)}]

    return _per_model(regression, "Excluded Variables", "excluded", shown, lines)


def _coefficient_names(regression: Regression) -> list[str]:
    """Those of any model, in the order typed."""
    used = {name for model in regression.result.models for name in model.fitted.names}
    return [name for name in regression.result.analysis.fit.design.names if name in used]


def coefficient_correlations(regression: Regression) -> Table:
    def lines(model: Model) -> Iterator[Line]:
        found = {(each["x"], each["y"]): each for each in coefficient_covariance(model.fitted).iter_rows(named=True)}
        for title, key in (("Correlations", "correlation"), ("Covariances", "covariance")):
            for x in (x for x in names if (x, x) in found):
                yield [title, regression.label(x), [found.get((x, y), {}).get(key) for y in names]]

    names = [name for name in _coefficient_names(regression) if name != "(Intercept)"]
    shown = figures(map(regression.label, names))
    return _per_model(regression, "Coefficient Correlations", "covariance", shown, lines, "", "")


def collinearity(regression: Regression) -> Table:
    def lines(model: Model) -> Iterator[Line]:
        for each in collinearity_table(model.fitted).iter_rows(named=True) if model.terms else ():
            shares = map(each["proportions"].get, names)
            yield [str(each["dimension"]), [each["eigenvalue"], each["condition_index"], *shares]]

    names, columns = _coefficient_names(regression), [figure("Eigenvalue"), figure("Condition Index")]
    columns += [Column(regression.label(name), "bounded", "Variance Proportions") for name in names]
    shown = dict(enumerate(columns))
    return _per_model(regression, "Collinearity Diagnostics", "collinearity", shown, lines, "Dimension")


def bootstrapped(regression: Regression) -> Table:
    """For the last model of each block."""
    result, rows = regression.result, []
    kind = f"{format_level(result.spec.level)} Confidence Interval"
    spanner = kind if result.spec.percentile else f"BCa {kind}"
    shown = {"b": figure("B"), **spanned("Bootstrap", bias="Bias", se="Std. Error")}
    shown |= {"p": Column("Sig. (2-tailed)", "p", "Bootstrap"), **spanned(spanner, ci_low="Lower", ci_high="Upper")}
    for number, model in {model.block: (number, model) for number, model in _numbered(regression)}.values():
        found = bootstrap_of(result.analysis) if model is result.models[-1] else bootstrap_alone(model.fitted)
        rows += [[number, *line] for line in _named(regression, found.coefficients)]
    note = (
        f"Based on {counted(found.resamples, 'bootstrap sample')}. They are not the samples that SPSS "
        "would draw, so the last digits differ, as they do between two runs of SPSS."
    )
    return table("Bootstrap for Coefficients", "bootstrap", ["Model", ""], shown, rows, *usual_notes(regression), note)
