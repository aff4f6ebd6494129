"""An estimate in words, and the statistics that follow it. An undefined number is left out.

A `full` context gives every statistic. Any other gives the estimate, its interval and p.
"""

from collections.abc import Iterable
from math import isnan

from betaweight.report.context import Context
from betaweight.report.document import Interval, Spans, Text, join, spans
from betaweight.report.numbers import f_text, format_ci, format_p, format_test, statement
from betaweight.report.prose.facts import Coefficient, Effect, Record, bootstrap_rows
from betaweight.report.prose.units import AS_IS, Step, gap_of, ratio_of, unlogged
from betaweight.report.question import is_anova
from betaweight.report.sentences import series
from betaweight.wording.words import counted


def differences(context: Context, rows: Iterable[tuple[Coefficient, Text]], step: Step = AS_IS) -> Spans:
    """Such as "pay averaged 3.10 points higher in the North group (…) and did not clearly differ in the South group".

    An inconclusive difference gets no direction.
    """
    sized = [(size_of(context, row, step), row, place) for row, place in rows]
    parts: list[Text] = []
    for size, row, place in sized:
        verb = "" if parts and all(each[0] for each in sized) else "averaged "
        doubt = "could not be compared" if row.p is None else "did not clearly differ"
        parts.append([verb + size if size else doubt, " ", place, evidence_of(context, row, step)])
    return f"{unlogged(context)} " + listed(context, parts)


def size_of(context: Context, row: Coefficient, step: Step = AS_IS) -> str:
    """Such as "3.10 points higher", or nothing where the test leaves the direction open."""
    scaled = _scaled(row, step.size)
    return gap_of(context, scaled.b, decimals_of(context, scaled)) if context.significant(row.p) else ""


def listed(context: Context, parts: Iterable[Text], last: str = "and") -> Spans:
    """Of parts that end in `evidence_of`."""
    return series(parts, last, mark=";" if context.full else ",")


def evidence_of(context: Context, row: Coefficient, step: Step = AS_IS, tested: bool = True, of: str = "") -> Spans:
    """` (B = 0.31, 95% CI [0.11, 0.51], β = 0.24, p = .002)` or, after a comma, the same with SE and t."""
    if isnan(row.b):
        return spans("")
    row, level = _scaled(row, step.size), context.spec.level
    decimals, ratio = decimals_of(context, row), ratio_of(context, row.b)
    estimate = statement("B" if row.symbol == "B" else spans(row.symbol), row.b, decimals=decimals)
    parts: list[Text] = [of, [estimate, f" per {step.per}" if step.size != 1 else ""]]
    if row.p is not None and (context.full or row.ci_low is None):
        parts.append(statement("SE", row.se, decimals=decimals))
    if context.full or not ratio:
        parts.append(interval_text(context, row.ci_low, row.ci_high, decimals))
    if (drawn := bootstrap_rows(context).get(row.name)) and None not in (drawn["ci_low"], drawn["ci_high"]):
        limits = format_ci(drawn["ci_low"] * step.size, drawn["ci_high"] * step.size, level, decimals=decimals)
        parts.append(f"bootstrap {limits}")
    if ratio and row.ci_low is not None and row.ci_high is not None:
        low, high = ratio_of(context, row.ci_low), ratio_of(context, row.ci_high)
        digits = context.decimals(ratio, Interval(low, high))
        parts += [statement(spans("ratio"), ratio, decimals=digits), format_ci(low, high, level, decimals=digits)]
    is_beside = context.paper and context.is_one_of_several  # whose table has no β
    if row.beta is not None and not (row.level or step.pair or is_beside) and context.formula.intercept:
        parts.append(statement("β", row.beta, "statistic"))
    if row.d is not None:
        parts.append(statement("d", row.d, "statistic"))
    if row.p is not None and tested:
        has_t = context.full and row.t is not None
        parts.append(format_test("t", [row.df or context.model.fit.df2], row.t, row.p) if has_t else format_p(row.p))
    return ", " + join(", ", parts) if context.full else spans([" (", join(", ", parts), ")"])


def term_evidence(context: Context, effect: Effect, step: Step = AS_IS) -> Spans:
    """A term's F test, or its one coefficient."""
    if (test := effect.omnibus) is None:
        return evidence_of(context, effect.first if effect.kind == "slope" else effect.first._replace(beta=None), step)
    text = f_test(test._asdict())
    if text and test.partial_eta2 is not None and (context.full or is_anova(context)):
        text += [", ", statement(spans("partial η²"), test.partial_eta2, "r2")]
    return text


def verdict_of(context: Context, p: float | None) -> str:
    return "could not be tested" if p is None else f"was {'' if context.significant(p) else 'not '}significant"


def interval_text(context: Context, low: float | None, high: float | None, decimals: int | None = None) -> str:
    return "" if low is None or high is None else format_ci(low, high, context.spec.level, decimals=decimals)


def design_size(context: Context) -> str:
    model = context.model
    strata = counted(model.strata, "stratum", "strata")
    return f"{counted(model.clusters, 'cluster')} in {strata}" if context.spec.cluster else strata


def r2_text(context: Context, value: float, prefix: str = "") -> Spans:
    symbol = f"{prefix}R²"
    if prefix and -0.0005 < value < 0:  # a loss that would print as .000
        symbol, value = f"|{symbol}|", -value
    return ("" if context.formula.intercept else "uncentred ") + statement(symbol, value, "r2")


def f_test(test: Record, symbol: str = "F", prefix: str = "") -> Spans:
    """After a comma, or nothing where the test is undefined."""
    text = f_text(test, prefix, symbol)
    return ", " + text if text else text


def _scaled(row: Coefficient, size: float) -> Coefficient:
    known = (key for key in ("b", "se", "ci_low", "ci_high") if getattr(row, key) is not None)
    return row._replace(**{key: getattr(row, key) * size for key in known})


def decimals_of(context: Context, row: Coefficient) -> int:
    return context.decimals(row.b, row.se, Interval(row.ci_low, row.ci_high))
