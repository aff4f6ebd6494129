"""Splines and polynomials in words: their two tests, differences along them, and where they turn."""

from collections.abc import Iterator

from betaweight.report.context import Context
from betaweight.report.document import Spans, Text
from betaweight.report.numbers import statement
from betaweight.report.prose.evidence import differences, f_test, verdict_of
from betaweight.report.prose.facts import Coefficient, Record, of_kind, records_of
from betaweight.report.prose.focus import has_focus
from betaweight.report.prose.phrases import held_typical, partners_of
from betaweight.report.prose.units import observed_range, place, position
from betaweight.report.sentences import sentence


def curve_tests(context: Context) -> list[Record]:
    names = {each.variable for each in of_kind(context, "spline", "curve")}
    return [row for row in records_of(context, "linearity") if row["predictor"] in names] if names else []


def curve_sentences(context: Context, names: list[str]) -> Iterator[Text]:
    for row in [row for row in curve_tests(context) if row["predictor"] in names][: context.most(4, 20)]:
        name, is_bent = row["predictor"], context.significant(row["p"])
        yield _tests(context, row)
        if is_bent or ((row["knots"] or context.paper) and context.significant(row["whole_p"])):
            yield from _differences(context, name)
        if is_bent and not row["knots"]:
            turns = context.analysis.table("turning_points").filter(predictor=name).drop_nulls("at")
            yield from (turn_sentence(context, each) for each in turns.to_dicts())


def _tests(context: Context, row: Record) -> Spans:
    def verdict(prefix: str) -> Text:
        return [verdict_of(context, row[f"{prefix}p"]), f_test(row, prefix=prefix)]

    name = row["predictor"]
    products = ", its interactions included," if partners_of(context, name, [name]) else ""
    subject = f"the overall association with {context.names(name)}{products} "
    return sentence(subject, verdict("whole_"), "; its departure from a straight line ", verdict(""))


def _differences(context: Context, name: str) -> Iterator[Text]:
    """Those against the first value. The focus has had them, unless they depend on a moderator."""
    rows = [each for each in context.records("curve_contrasts") if each["predictor"] == name]
    rows = [each for each in rows if each["versus"] == rows[0]["versus"] and each["p"] is not None]
    if has_focus(context) and name == context.data.focus:
        rows = [each for each in rows if each["moderator"]]
    conditions = dict.fromkeys((each["moderator"], each["where"], each["moderator_at"]) for each in rows)
    for moderator, where, at in conditions if len(rows) <= context.most(6, 9) else ():
        opening = [place(context, moderator, where, at), ", "] if moderator else []
        own = (each for each in rows if (each["moderator"], each["where"]) == (moderator, where))
        places = [(Coefficient.of(row, "difference"), f"at {position(context, name, row['at'])}") for row in own]
        start = f"{context.names(name)} at {position(context, name, rows[0]['versus'])}"
        yield sentence(opening, f"relative to {start}, ", differences(context, places))


def turn_sentence(context: Context, row: Record) -> Spans:
    name = row["predictor"]
    noun, span = context.names(name), observed_range(context, name)
    opening = held_typical(context, partners_of(context, name, [name]))
    unit = " days" if context.names.is_date(name) else ""
    error: Text = "" if row["se"] is None else [" (", statement("SE", row["se"]), unit, ")"]
    turn: Text = [f"its {row['kind']} with {noun} at {position(context, name, row['at'])}", error]
    if row["inside"]:
        return sentence(opening, "the fitted curve reached ", turn, f", within the observed range of {span}")
    beyond: Text = "" if context.introduced else ["; it would reach ", turn]  # a text does not extrapolate
    return sentence(opening, f"the fitted curve did not turn within the observed range of {noun} ({span})", beyond)
