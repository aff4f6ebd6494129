"""Who was analysed: the cases, those left out, missing values and weights."""

from collections.abc import Iterator

from betaweight.report.context import Context
from betaweight.report.document import Spans, Text
from betaweight.report.numbers import statement
from betaweight.report.prose.conditions import condition, may_be_unknown
from betaweight.report.prose.facts import effects_of
from betaweight.report.prose.imputation import imputation_method
from betaweight.report.prose.phrases import weighted_word
from betaweight.report.prose.units import unit_after
from betaweight.report.sentences import in_series, percent, sentence, series
from betaweight.wording.numbers import format_number
from betaweight.wording.words import counted, number_word, plural, spelled


def sample_sentences(context: Context) -> list[Text]:
    if context.spec.matrix:
        return list(_matrix(context))
    return [*_exclusions(context), *_missing(context), *_weights(context), *_outcome(context)]


def brief_sample(context: Context) -> Text:
    sample = context.data.sample
    filtered, incomplete = sample.filtered - sample.other_groups, 0 if context.data.pairs else sample.incomplete
    losses = [each for each in ((filtered, "filtered out"), (incomplete, "lost to missing values")) if each[0]]
    parts = [f"{spelled(count, row_noun(context))} {plural(count, 'was', 'were')} {fate}" for count, fate in losses[:1]]
    parts += [f"{number_word(count)} {fate}" for count, fate in losses[1:]]
    group = context.group
    return [group and f"{group}; ", sample_size(context), f" after {in_series(parts)}" if parts else ""]


def sample_size(context: Context) -> Spans:
    return statement("N", context.data.sample.n, "count")


def row_noun(context: Context) -> str:
    """With frequencies, a row is not a case."""
    return "record" if context.data.frequency else "case"


def _matrix(context: Context) -> Iterator[Text]:
    lacking = context.data.lacking
    yield sentence("the analysis was computed from a correlation matrix (", sample_size(context), ")")
    if "SDs" in lacking:
        yield sentence("no standard deviations were given, so all coefficients are in standard deviation units")
    elif lacking:
        yield sentence("no means were given, so the intercept is unknown")


def _exclusions(context: Context) -> Iterator[Text]:
    sample, spec, group = context.data.sample, context.spec, context.group
    whose = "in the data" if not group else "in this group" if context.paper else f"with {group}"
    start = f"{counted(sample.rows - sample.other_groups, row_noun(context))} {whose}"
    losses: list[tuple[int, Text]] = []
    if spec.where:
        yield sentence(f"cases were eligible if {condition(context, spec.where)}")
    if filtered := sample.filtered - sample.other_groups - sample.zero_weight:
        unknown = " (or of unknown eligibility)" if spec.where and may_be_unknown(context, spec.where) else ""
        causes: list[Text] = [f"as ineligible{unknown}"] if spec.where else []
        if rows := sorted(set(spec.exclude_row)):
            causes.append(f"individually ({plural(len(rows), 'row')} {in_series(map(str, rows), most=8)})")
        if spec.exclude_id:
            causes.append(f"individually ({spec.id} {in_series(spec.exclude_id, most=8)})")
        losses.append((filtered, series(causes, "or")))
    if sample.zero_weight:
        losses.append((sample.zero_weight, "for having a weight of zero"))
    if sample.incomplete and not context.data.pairs:
        share = percent(sample.share_lost) + (" of those eligible" if losses else "")
        rule = "listwise deletion; " if spec.missing == "listwise" else ""
        losses.append((sample.incomplete, f"for missing values ({rule}{share})"))
    if not losses:
        complete = ", none of which had a missing value on the variables used"
        yield sentence(
            f"the analysis included all {start}", "" if sample.with_gaps or context.imputations else complete
        )
        return
    parts = [
        [number_word(lost), f" {plural(lost, 'was', 'were')} excluded " if place == 0 else " ", cause]
        for place, (lost, cause) in enumerate(losses)
    ]
    left = sample.rows - sample.other_groups - sum(lost for lost, _ in losses)
    yield sentence(f"of the {start}, ", series(parts), f", leaving {format_number(left, 'count')} for analysis")


def _missing(context: Context) -> Iterator[Text]:
    if context.imputations:
        yield from imputation_method(context)
        return
    sample, pairs = context.data.sample, context.data.pairs
    gaps = f"{spelled(sample.with_gaps, row_noun(context))} with missing values"
    if pairs:
        low, high = (format_number(float(count), "count") for count in (pairs.n.min(), pairs.n.max()))
        counts = low if low == high else f"between {low} and {high}"
        claim = f"pairwise deletion kept {gaps}: each correlation rested on {counts} cases"
        yield sentence(
            claim, ", and the tests, which use the smallest count (", sample_size(context), "), are approximate"
        )
    elif sample.with_gaps:
        yield sentence(f"for {gaps}, the variable's mean was substituted, which makes the standard errors too small")
    missing = [(context.names(name), count) for name, count in sample.missing.items() if count]
    if len(missing) == 1:
        yield sentence(f"the missing values were all on {missing[0][0]}")
    elif missing:
        counts = in_series(f"{format_number(count, 'count')} on {noun}" for noun, count in missing[:4])
        yield sentence(
            f"missing values numbered {counts}", ", and no more on any other variable" if missing[4:] else ""
        )


def _weights(context: Context) -> Iterator[Text]:
    if frequency := context.data.frequency:
        source = ", the weight set in the data file" if context.data.study.file_weight else ""
        total: Text = "" if context.data.pairs else [", giving ", sample_size(context)]
        yield sentence(f"records were weighted as frequencies by {frequency}{source}", total)
        if context.data.sample.fractional:
            yield "These weights were not whole numbers, and the tests take their sum as the number of cases."
    if context.spec.sampling_weights:
        yield sentence(f"sampling weights ({context.data.precision}) were applied to all estimates")
    elif context.spec.weights:
        assumed = "on the assumption that the error variance is inversely proportional to it"
        yield sentence(f"cases were weighted by {context.data.precision}, {assumed}")


def _outcome(context: Context) -> Iterator[Text]:
    name = context.analysis.outcome
    if not effects_of(context) or context.names.is_date(name) or context.imputations:
        return
    row = context.analysis.table("descriptives").filter(name=name).row(0, named=True)
    unit, decimals = unit_after(context, name), context.decimals(row["mean"], row["sd"])
    mean = format_number(row["mean"], decimals=decimals)
    claim = f"the {weighted_word(context)}mean of {context.names.outcome} was {mean}{unit} ("
    yield sentence(claim, statement("SD", row["sd"], decimals=decimals), ")")
