"""The sections of checks and cases, and their findings.

A warning needs both a small p and a departure large enough to matter.
The limits on p are strict because five checks run on every model. docs/findings.md gives the rates that result.
"""

from collections.abc import Callable, Iterator, Mapping

import numpy as np
import polars as pl

from betaweight.analysis.analysis import Analysis, Section
from betaweight.analysis.diagnostics.case_statistics import (
    USUAL,
    case_table,
    flagged_cases,
    residual_statistics,
    residual_sums_of,
)
from betaweight.analysis.diagnostics.checks import Check, check_results, check_table
from betaweight.analysis.diagnostics.influential import case_name, influence
from betaweight.analysis.diagnostics.missed_products import bends_without, missed_interaction, missed_product
from betaweight.analysis.diagnostics.repeats import repeated_cases
from betaweight.analysis.finding import Finding, level_of
from betaweight.fitting.fit import Capability
from betaweight.fitting.least_squares import LeastSquares, least_squares
from betaweight.wording.messages import named, setting
from betaweight.wording.numbers import amount, fixed, format_number, p_text, whole_percent
from betaweight.wording.words import listing

_SMALL_P = 0.005
_WITHOUT = setting(show="robustness") + " fits the model without it."
_CHECK_NAMES = {
    "breusch_pagan": "Breusch-Pagan",
    "reset": "RESET",
    "shapiro_wilk": "Shapiro-Wilk",
    "durbin_watson": "Durbin-Watson",
    "outlier": "the outlier test",
}


def _from_checks(analysis: Analysis) -> Iterator[Finding]:
    fit, checks = least_squares(analysis.fit), check_results(analysis)
    if fit.perfect:
        return
    yield from _not_run(checks)
    if not fit.residual_sums:
        return
    # Two values cannot have normal residuals of even spread, and `binary_outcome` has said so.
    binary = fit.data.outcome_profile.binary
    judges: dict[str, Callable[[LeastSquares, Check], Iterator[Finding]]] = {"durbin_watson": _autocorrelation}
    if not binary:
        judges |= {"breusch_pagan": _unequal_variance, "shapiro_wilk": _non_normal, "outlier": _outlier}
    for name, judge in judges.items():
        if checks[name].reason is None:
            yield from judge(fit, checks[name])
    yield from _shape(fit, checks["reset"])
    yield from repeated_cases(fit)
    yield from _lone_cases(fit)


def _shape(fit: LeastSquares, reset: Check) -> Iterator[Finding]:
    """A few cases can pass for a product or a bend, and a product for a bend. Each must hold beside those before."""
    moved = list(influence(fit))
    rows = [row for each in moved for row in each.evidence["rows"]]
    curves = (
        [each for each in _nonlinearity(fit, reset) if bends_without(fit, rows, each.about)]
        if reset.reason is None
        else []
    )
    yield from moved
    if product := missed_product(fit, rows):
        yield missed_interaction(fit, product, bool(curves))
    if not product or product.bends:
        yield from curves


def _not_run(checks: Mapping[str, Check]) -> Iterator[Finding]:
    skipped = {name: check.reason for name, check in checks.items() if check.reason}
    by_reason: dict[str, list[str]] = {}
    for name, reason in skipped.items():
        by_reason.setdefault(reason, []).append(_CHECK_NAMES[name])
    if skipped:
        message = " ".join(f"Not run: {listing(names)}. {reason}" for reason, names in by_reason.items())
        yield Finding("undefined", "note", tuple(skipped), message)


def _unequal_variance(fit: LeastSquares, check: Check) -> Iterator[Finding]:
    p = min(check.p, check.sizes["p_predicted"], check.sizes["p_one"])
    # In a small level, one large residual passes for a larger variance.
    factor = fit.design.factors.get(check.about or "")
    limit = _SMALL_P / 50 if factor and min(factor.counts) < 10 else 2 * _SMALL_P
    if (p < limit or check.sizes["p_predicted"] < 2 * _SMALL_P) and check.sizes["variation"] >= 0.25:
        by_predictor = check.sizes["p_one"] <= check.sizes["p_predicted"]
        evidence = f"Breusch-Pagan {p_text(check.p)}" if check.p < 0.05 else p_text(p)
        classical, along = fit.se_kind == "classical", check.about if by_predictor else "the predicted value"
        yield Finding(
            "unequal_variance",
            level_of(classical),
            (check.about or "",) if by_predictor else (),
            f"The spread of the residuals changes with {along} ({evidence}). "
            + (
                "Coefficients are not biased, but standard errors and p values can be wrong. Use "
                + setting(se="hc3")
                + "."
                if classical
                else "The robust standard errors allow for this, but prediction intervals do not."
            ),
            {"p": p, "variation": check.sizes["variation"]},
        )


def _design_effect(fit: LeastSquares) -> float:
    """Kish's: about how many times sampling weights inflate a classical F."""
    sample = fit.residual_sums.sample if fit.spec.sampling_weights and fit.residual_sums else None
    weights = np.concatenate([each.precision for each in sample or () if each.precision is not None] or [np.ones(1)])
    return float(np.mean(weights**2) / np.mean(weights) ** 2)


def _nonlinearity(fit: LeastSquares, check: Check) -> Iterator[Finding]:
    sizes, limit = check.sizes, _SMALL_P ** _design_effect(fit)
    bends = sizes["bend_p"] < limit and sizes["bend_share"] >= 0.02
    if bends and check.about and sizes["bend_share"] >= 0.5 * sizes["share"]:
        name = fit.design.formula.typed(check.about)
        yield Finding(
            "nonlinearity",
            "warning",
            (check.about,),
            f"The relation with {check.about} bends: its square would explain "
            f"{whole_percent(sizes['bend_share'])} of what is left ({p_text(sizes['bend_p'])}). "
            "One slope misdescribes it, and can bias the others. "
            f"Add {name}^2, write spline({name}) in its place, or transform it.",
            {"share": sizes["bend_share"], "p": sizes["bend_p"]},
            (f"{name}^2", f"spline({name})"),
        )
    elif bends or (check.p < limit and sizes["share"] >= 0.02):
        yield Finding(
            "nonlinearity",
            "warning",
            (),
            f"The residuals follow a curve along the predicted values (RESET {p_text(check.p)}), which holds "
            f"{whole_percent(sizes['share'])} of what is left. So the slopes are only averages. "
            "Try a spline of the strongest predictor, or transform the outcome.",
            {"share": sizes["share"], "p": check.p},
        )


def _non_normal(fit: LeastSquares, check: Check) -> Iterator[Finding]:
    skewness, kurtosis = check.sizes["skewness"], check.sizes["kurtosis"]
    if check.p < _SMALL_P and (abs(skewness) >= 0.7 or kurtosis >= 1.5):
        large, resampled = fit.solution.df >= 1000, fit.spec.bootstrap
        remedy = "Trust the bootstrap intervals" if resampled else "Check them with " + setting(bootstrap=5000)
        shape = (
            f"skewed (skewness {format_number(skewness, 'statistic')}"
            if abs(skewness) >= 0.7
            else f"heavy-tailed (kurtosis {format_number(kurtosis, 'statistic')}"
        )
        yield Finding(
            "non_normal",
            level_of(not large and not resampled),
            (fit.design.formula.outcome,),
            f"The residuals are {shape}, {p_text(check.p)}). "
            + (
                "With this many cases the tests still hold, but prediction intervals do not. "
                "Consider transforming the outcome."
                if large
                else "Prediction intervals are off, and p values may be. " + remedy + ", or transform the outcome."
            ),
            {"skewness": skewness, "kurtosis": kurtosis, "p": check.p},
        )


def _autocorrelation(fit: LeastSquares, check: Check) -> Iterator[Finding]:
    if check.p < _SMALL_P and abs(check.sizes["r"]) >= 0.15 and not check.sizes["sorted"]:
        clustered = bool(fit.spec.cluster)
        remedy = "The clustered ones allow for groups" if clustered else "For groups use " + named("cluster")
        yield Finding(
            "autocorrelation",
            level_of(not clustered),
            (),
            f"Each row's residual correlates {format_number(check.sizes['r'], 'bounded')} with the one before "
            f"(Durbin-Watson {fixed(check.statistic, 2)}, {p_text(check.p)}). If rows run in time or in groups, "
            "the cases are not independent and classical standard errors are wrong. "
            + remedy
            + "; for time, add a trend or use a time-series model.",
            {"r": check.sizes["r"], "d": check.statistic, "p": check.p},
        )


def _outlier(fit: LeastSquares, check: Check) -> Iterator[Finding]:
    if check.p < 0.05 and (case := check.case):
        yield Finding(
            "outlier",
            level_of(check.p < 0.01 and check.sizes["share"] >= 0.005),
            (f"row {case['row']}",),
            f"The case in {case_name(case)} has {fit.design.formula.outcome} = "
            f"{amount(case['predicted'] + case['residual'])} where the model predicts {amount(case['predicted'])}, "
            f"{fixed(abs(check.statistic), 1)} SDs away (Bonferroni {p_text(check.p)}). "
            "That is more than chance gives, and it widens every interval. Check it for an error; " + _WITHOUT,
            {"row": case["row"], "t": check.statistic, "p": check.p},
        )


def _lone_cases(fit: LeastSquares) -> Iterator[Finding]:
    if fit.residual_sums and fit.residual_sums.lone and fit.inference.blind is None:
        lone = fit.residual_sums.extreme_cases.filter(pl.col("leverage") == 1)
        yield Finding(
            "lone_case",
            level_of(fit.se_kind != "classical"),
            tuple(f"row {row}" for row in lone["row"].head(20)),
            f"The model fits {listing(map(case_name, lone.head(9).to_dicts()), most=5)} exactly (leverage 1), "
            "as happens to the only case in a level. It has no diagnostics, and a coefficient rests on it alone"
            + ("" if fit.se_kind == "classical" else ", with a robust standard error that is too small")
            + ". Merge the level with another.",
            {"rows": lone["row"].head(20).to_list()},
        )


def _from_cases(analysis: Analysis) -> Iterator[Finding]:
    fit = least_squares(analysis.fit)
    if not fit.perfect:
        yield from _lone_cases(fit)
        if fit.solution.df <= 1:
            message = "With one residual df, leaving out a case leaves no error, so what is scaled by it is undefined."
            yield Finding("undefined", "note", ("cases",), message)


def _flagged(analysis: Analysis) -> pl.DataFrame:
    return flagged_cases(analysis.fit)


CHECKS = Section(
    {"checks": lambda analysis: check_table(check_results(analysis)), "flagged": _flagged},
    needs=(Capability.CASES, Capability.DIAGNOSTICS),
    findings=_from_checks,
    stand_ins={"checks": check_results, "flagged": lambda analysis: residual_sums_of(analysis.fit)},
)
CASES = Section(
    {
        "cases": lambda analysis: case_table(analysis.fit, USUAL),
        "residual_statistics": lambda analysis: residual_statistics(analysis.fit),
        "flagged": _flagged,
    },
    needs=(Capability.CASES, Capability.DIAGNOSTICS),
    applies=lambda _: False,  # no report wants every case unasked
    findings=_from_cases,
    stand_ins={"cases": _flagged},
)
