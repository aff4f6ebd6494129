"""Findings about the data and the sample."""

import re
from collections.abc import Iterator

import polars as pl

from betaweight.analysis.analysis import Analysis
from betaweight.analysis.finding import Finding, level_of
from betaweight.core.distributions.tails import holm
from betaweight.expressions.grammar import quote
from betaweight.expressions.tree import Name
from betaweight.fitting.analysed import AnalysedData
from betaweight.fitting.sample import MANY_LOST
from betaweight.wording.messages import Words, setting
from betaweight.wording.numbers import amount, format_number, whole_percent
from betaweight.wording.words import counted, listing

_HUGE_COUNT = 100  # a mean frequency from which whole numbers are more likely a survey's weights
_SURVEY_WEIGHT = re.compile(
    r"(sampling|survey|design|post.?strat\w*)[\W_]?w|^(p|d|an|psp|final|pers?|person|hh|pop)[\W_]?(wt|wgh?t|weight)$"
    r"|^pw$|^wt(mec|int|ss|fa)",  # as in R's survey, NHANES, the GSS and the NHIS
    re.IGNORECASE,
)


def reading(analysis: Analysis) -> Iterator[Finding]:
    data = analysis.data
    if data.lacking:
        effect = "so B is in SD units, like β" if "SDs" in data.lacking else "so the slopes stand"
        message = f"The table gives no {listing(data.lacking, 'or')}, {effect}, but there is no intercept."
        yield Finding("undefined", "note", (), f"{message} Add rows mean and sd to get them.")
    if data.passes:
        for note in data.study.dataset.notes:
            yield Finding(note.code or "reading", "note", tuple(note.about), note.words)
        yield from _file_weight(data)


def _file_weight(data: AnalysedData) -> Iterator[Finding]:
    if not (name := data.study.file_weight):
        return
    mean = data.sample.n / data.sample.analysed_rows
    words: Words = f"The file has WEIGHT BY {name} switched on"
    if data.precision:  # it then stands in the Spec as an option, which each remedy switches off
        words += ". It is not whole numbers, so it is used as a survey weight, with robust standard errors. "
        words += (
            "To count each row that many times, as SPSS does, use "
            + setting(frequency=name, sampling_weights=None)
            + "."
        )
    else:
        words += ", so each row counts that many times, as in SPSS."
        if mean >= _HUGE_COUNT:
            words += f" That makes {counted(data.sample.n, 'case')} of {counted(data.sample.analysed_rows, 'row')}."
            words += " If it is a survey weight, use " + setting(sampling_weights=name) + "."
    words += " To ignore it, add " + setting(unweighted=True, sampling_weights=None) + "."
    yield Finding("file_weight", level_of(mean >= _HUGE_COUNT), (name,), words, {"cases_per_row": mean})


def survey_weight_as_precision(analysis: Analysis) -> Iterator[Finding]:
    data, name = analysis.data, analysis.data.precision
    if not (name and analysis.spec.weights and analysis.fit.se_kind == "classical"):
        return
    if any(map(_SURVEY_WEIGHT.search, (name, data.study.dataset.variables[name].label or ""))):
        words = f"{name} is taken as each case's precision, but is named like a survey's weight. The slopes are the "
        words += "same either way, and the standard errors are not. If it is one, use "
        yield Finding("survey_weight", "warning", (name,), words + setting(sampling_weights=name, weights=None) + ".")


def missing_values(analysis: Analysis) -> Iterator[Finding]:
    data, sample = analysis.data, analysis.data.sample
    counts = listing((f"{name} ({count:,})" for name, count in sample.missing.items()), most=5)
    about, listwise = tuple(sample.missing), "Compare with " + setting(missing="listwise") + "."
    if analysis.spec.missing == "mean" and sample.with_gaps:
        yield Finding(
            "mean_substitution",
            "warning",
            about,
            f"Means stand in for missing values in {counted(sample.with_gaps, 'row')}: {counts}. They count as if "
            "measured, so standard errors are too small and relations are weakened. " + listwise,
            {"rows": sample.with_gaps},
        )
    if data.pairs:
        yield Finding(
            "pairwise_deletion",
            "note",
            about,
            "Each correlation uses the cases that have both of its variables, and the tests use the smallest such "
            f"count, {amount(sample.n)}. They are approximate. " + listwise,
            {"n": sample.n},
        )
    elif (share := sample.share_lost) >= 0.05:
        differing = _differing(analysis.table("attrition")) if share >= MANY_LOST else []
        meaning = "The result describes the complete cases, and is biased if being missing is tied to the outcome."
        if differing:
            meaning = f"Those lost differ in {listing(differing, most=4)}, so the result may not hold for them."
        yield Finding(
            "cases_lost",
            level_of(share >= 0.25 or differing),
            about,
            f"Missing values cost {sample.incomplete:,} of {sample.analysed_rows + sample.incomplete:,} rows "
            f"({whole_percent(share)}): {counts}. {meaning} "
            + _keeping(analysis)
            + "To judge whether it survives other rules, see "
            + setting(show="robustness")
            + ".",
            {"rows": sample.incomplete, "share": share, "differing": differing},
        )
    if sample.fractional and (name := data.frequency):
        yield Finding(
            "fractional_frequencies",
            "warning",
            (name,),
            f"{name} is used as a count of cases, but holds fractions, as survey weights do. Used as counts, those "
            "make standard errors too small. If they are survey weights, use "
            + setting(sampling_weights=name, frequency=None)
            + ".",
        )


def _keeping(analysis: Analysis) -> Words:
    """Imputation, where it can be had."""
    spec = analysis.spec
    barred = spec.searches or spec.penalised or spec.bootstrap or spec.reliability or spec.population_sd
    if barred or spec.missing != "listwise" or spec.se_kind == "cr2" or analysis.data.study.stacked_in:
        return ""
    return "To keep them, use " + setting(missing="impute") + ". "


def _differing(attrition: pl.DataFrame) -> list[str]:
    differs = (holm(attrition["p"].to_numpy()) < 0.05) & (attrition["difference"].abs().to_numpy() >= 0.2)
    return attrition.filter(differs)["name"].unique(maintain_order=True).to_list()


def outcome_shape(analysis: Analysis) -> Iterator[Finding]:
    name, profile = analysis.outcome, analysis.data.outcome_profile
    if profile.shape is None or profile.n < 10:
        return
    classical, hc3 = analysis.fit.se_kind == "classical", setting(se="hc3")
    if profile.binary:
        robust = "The robust ones used here hold, but logistic regression would suit it better."
        yield Finding(
            "binary_outcome",
            "warning",
            (name,),
            f"{name} takes only the values {amount(profile.low)} and {amount(profile.high)}. A linear model can "
            "predict beyond them, and its classical standard errors are wrong. "
            + ("Use logistic regression, or at least " + hc3 + "." if classical else robust),
            {"low": profile.low, "high": profile.high},
        )
        return
    ends = (("lowest", profile.low, profile.shape.at_low), ("highest", profile.high, profile.shape.at_high))
    for end, value, count in ends:
        # An end close to the mean is what tells a cut-off scale from one with few steps.
        if count >= max(0.15 * profile.n, 5) and abs(value - profile.mean) < 1.35 * profile.sd:
            yield Finding(
                "floor_ceiling",
                level_of(count >= 0.2 * profile.n),
                (name,),
                f"{whole_percent(count / profile.n)} of cases have the {end} value of {name}, {amount(value)}. "
                "If the scale cuts off real differences there, slopes are too flat. "
                "Consider a censored (tobit) or ordinal model"
                + (", and use " + hc3 + " meanwhile." if classical else "."),
                {"end": end, "value": value, "share": count / profile.n},
            )
    if abs(profile.skewness) > 1 + 5 / profile.n**0.5:
        remedy: Words = "Check the intervals with " + setting(bootstrap=5000) + "."
        plain = isinstance(analysis.data.formula.nodes[name], Name)
        logged = f"log({quote(name)})" if plain and profile.skewness > 0 and profile.low > 0 else None
        if logged:
            remedy = f"If effects are proportional, model {logged}."
        elif analysis.spec.bootstrap:
            remedy = "Trust the bootstrap intervals."
        yield Finding(
            "skewed_outcome",
            "note",
            (name,),
            f"{name} is skewed (skewness {format_number(profile.skewness, 'statistic')}), so a few extreme cases weigh "
            "heavily on the fit. " + remedy,
            {"skewness": profile.skewness},
            outcome=logged,
        )
