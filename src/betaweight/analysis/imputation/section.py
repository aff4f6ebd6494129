"""The section that comes with imputed data: how they were imputed, and what that did to each coefficient."""

import math
from collections.abc import Iterator

import numpy as np
import polars as pl

from betaweight import limits
from betaweight.analysis.analysis import Analysis, Section
from betaweight.analysis.coefficients import coefficient_table
from betaweight.analysis.finding import Finding, level_of
from betaweight.analysis.frames import frame, numbers, records, texts
from betaweight.analysis.imputation.gaps import gaps_of, pattern_table, value_table
from betaweight.analysis.stability.refitting import under_rule
from betaweight.core.distributions.tails import t_p
from betaweight.core.imputation.pooling import PooledEstimates
from betaweight.design.design import INTERCEPT
from betaweight.errors import InputError, Unavailable
from betaweight.fitting.imputation.imputed import ImputedData
from betaweight.frozen import frozen
from betaweight.wording.messages import Words, named, setting
from betaweight.wording.numbers import format_number, whole_percent
from betaweight.wording.words import counted, listing, plural

_MUCH_MISSING = 0.5  # of the information


@frozen
class Imputation:
    """`incomplete` is the rows that had a gap, if that is known. A stacked file has no chains, rounds or seed."""

    m: int
    stacked_in: str | None
    examined: int  # the one that checks and plots show
    incomplete: int | None
    rounds: int | None
    seed: int | None
    settled: bool | None
    predictors: tuple[str, ...]
    auxiliary: tuple[str, ...]
    variables: pl.DataFrame


def is_imputed(analysis: Analysis) -> bool:
    return isinstance(analysis.data, ImputedData)


def imputed_data(analysis: Analysis) -> ImputedData:
    if not isinstance(analysis.data, ImputedData):
        raise Unavailable("Nothing was imputed. That takes missing values, and " + setting(missing="impute") + ".")
    return analysis.data


def _imputation(analysis: Analysis) -> Imputation:
    data = imputed_data(analysis)
    drawn, gaps = data.origin.drawn, gaps_of(data)
    rows = [{"name": name, "missing": each.sum(), "share": each.mean()} for name, each in gaps.items()]
    if drawn:
        judged = zip(rows, drawn.methods.values(), drawn.chains.drift, drawn.chains.settled, strict=True)
        rows = [row | {"method": method, "drift": drift, "settled": settled} for row, method, drift, settled in judged]
    schema = {"name": pl.String, "missing": pl.Int64, "share": pl.Float64, "method": pl.String, "drift": pl.Float64}
    auxiliary = tuple(name for name in data.study.auxiliary if drawn and name in drawn.predictors)
    own = [each for name, each in gaps.items() if name not in auxiliary or name in data.formula.sources]
    return Imputation(
        len(data.each),
        data.origin.stacked_in,
        data.origin.numbers[0],
        None if data.origin.original is None else int(np.any(own, axis=0).sum()),
        drawn.chains.rounds if drawn else None,
        data.spec.seed if drawn else None,
        bool(drawn.chains.settled.all()) if drawn else None,
        drawn.predictors if drawn else (),
        auxiliary,
        records(rows, schema | {"settled": pl.Boolean}),
    )


def _pooling(analysis: Analysis) -> pl.DataFrame:
    """`p_low` to `p_high` is where p could lie with endless imputations: t, give or take two Monte Carlo errors."""
    m, found = len(imputed_data(analysis).each), analysis.fit.coefficients
    assert isinstance(found, PooledEstimates)
    size, share = np.abs(found.t), found.added / found.se**2
    reach = 2 * np.sqrt(share / (m + 1) + (size * share) ** 2 / (2 * (m - 1)))  # from b's error, and from the SE's
    with np.errstate(divide="ignore", invalid="ignore"):
        enough = np.ceil(m * (reach / (size - found.multiple)) ** 2)
    columns = {
        "name": analysis.fit.names,
        "fmi": found.fmi,
        "mc_error": found.mc_error,
        "p_low": t_p(size + reach, found.df),
        "p_high": t_p(np.maximum(size - reach, 0), found.df),
        "m_needed": enough,
    }
    return frame(columns)


def _complete_cases(analysis: Analysis) -> pl.DataFrame:
    """Empty if they are too few, or unknown."""
    imputed_data(analysis)
    try:
        fit = under_rule(analysis.fit, "listwise")
        rows = [row | {"n": fit.data.sample.n} for row in coefficient_table(fit).to_dicts()]
    except InputError:
        rows = []
    return records(rows, {**texts("name"), **numbers("b se p ci_low ci_high n")})


def _findings(analysis: Analysis) -> Iterator[Finding]:
    data, slopes = imputed_data(analysis), analysis.table("pooling").filter(pl.col("name") != INTERCEPT)
    yield from _monte_carlo(data, slopes.filter(pl.lit(data.spec.alpha).is_between("p_low", "p_high")))
    if len(much := slopes.filter(pl.col("fmi") > _MUCH_MISSING)):
        shares = listing((f"{name} ({whole_percent(fmi)})" for name, fmi in much.select("name", "fmi").rows()), most=5)
        words: Words = (
            f"More than half of the information is missing for {shares}. Such a result rests heavily on the "
            "assumption that the observed values explain why the others are missing. Say so."
        )
        if data.origin.drawn:
            words += " Variables that predict the missing values would help: name them with " + named("auxiliary") + "."
        yield Finding("much_imputed", "note", tuple(much["name"]), words, {"fmi": much["fmi"].to_list()})
    if drawn := data.origin.drawn:
        if names := tuple(np.array(list(drawn.methods))[~drawn.chains.settled].tolist()):
            yield Finding(
                "chains_unsettled",
                "warning",
                names,
                f"The imputed values of {listing(names, most=5)} were still drifting after {drawn.chains.rounds} "
                "rounds, so the result may depend on where they started. That happens when most of a variable is "
                "missing, or variables nearly repeat each other. Leave such a variable out.",
                {"rounds": drawn.chains.rounds},
            )
        if names := drawn.set_aside:
            words = f"{listing(names)} {plural(len(names), 'was', 'were')} not used to impute, being all but a copy of "
            yield Finding("auxiliary_unused", "note", names, words + "other variables, and missing when they are.")


def _monte_carlo(data: ImputedData, doubtful: pl.DataFrame) -> Iterator[Finding]:
    if doubtful.is_empty():
        return
    m, within_reach = len(data.each), doubtful.filter(pl.col("m_needed") <= limits.IMPUTATIONS)["m_needed"].to_list()
    needed = min(50 * math.ceil(max(2 * m, *within_reach) / 50), limits.IMPUTATIONS) if within_reach else None
    spans = [
        f"{name} ({format_number(low, 'p')} to {format_number(high, 'p')})"
        for name, low, high in doubtful.select("name", "p_low", "p_high").rows()
    ]
    words: Words = (
        f"With {counted(m, 'imputation')}, chance in imputing could carry p across the limit for "
        f"{listing(spans, most=5)}. "
    )
    if needed is None:
        words += "It lies too near the limit for more imputations to settle it. Report it as borderline."
    elif data.origin.drawn:
        words += "Use " + setting(imputations=needed) + "."
    else:
        words += f"Make the file again with {needed} imputations."
    yield Finding("few_imputations", level_of(needed), tuple(doubtful["name"]), words, {"m": m, "needed": needed})


IMPUTATION = Section(
    {
        "imputation": _imputation,
        "missing_patterns": lambda analysis: pattern_table(imputed_data(analysis)),
        "imputed_values": lambda analysis: value_table(imputed_data(analysis)),
        "pooling": _pooling,
        "complete_cases": _complete_cases,
    },
    applies=is_imputed,
    findings=_findings,
)
