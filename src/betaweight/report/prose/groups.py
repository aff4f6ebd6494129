"""The means of groups, comparisons that allow for their number, and trends over ordered groups."""

from collections.abc import Iterator, Sequence

from betaweight.analysis.effects.means import factor_sets
from betaweight.report.context import Context
from betaweight.report.document import Text
from betaweight.report.prose.evidence import differences, evidence_of, verdict_of
from betaweight.report.prose.facts import Coefficient, predictors_of, records_of
from betaweight.report.prose.phrases import held_typical, partners_of
from betaweight.report.prose.predictors import between
from betaweight.report.prose.units import unlogged
from betaweight.report.sentences import in_series, sentence, series
from betaweight.wording.numbers import format_number
from betaweight.wording.words import how_many, spelled

METHODS = {"holm": "Holm", "tukey": "Tukey", "bonferroni": "Bonferroni", "sidak": "Šidák", "dunnett": "Dunnett"}
_MOST_CELLS, _MOST_PAIRS = 12, 6


def mean_sentences(context: Context, names: Sequence[str]) -> Iterator[Text]:
    """Of the cells of these factors where the model crosses two, and else of each."""
    sets = [each for each in factor_sets(context.fit) if len(each) < 3 and not set(each).isdisjoint(names)]
    sets = [each for each in sets if not any(set(each) < set(other) for other in sets)]
    for own in [*[each for each in sets if each[1:]][:1], *[each for each in sets if not each[1:]][:2]]:
        rows = [row for row in records_of(context, "means") if row["term"] == ":".join(own)]
        if not 0 < len(rows) <= _MOST_CELLS:
            continue
        field = "geometric_mean" if "geometric_mean" in rows[0] else "mean"
        decimals = min(context.decimals(row[field] or 0.0, row["se"] if field == "mean" else None) for row in rows)
        shown = [format_number(row[field], decimals=decimals) or "not estimable" for row in rows]
        kind = ("adjusted " if len(predictors_of(context)) > len(own) else "") + field.replace("_", " ")
        unit = context.names.unit(context.analysis.outcome)
        subject, last = f"the {kind} of {unlogged(context)}{f', in {unit},' if unit else ''} was ", own[-1]
        among, ends = context.names.among, context.design.factors[last].levels
        parts = [f"{in_series(shown[at :: len(ends)])} {among(last, each, not at)}" for at, each in enumerate(ends)]
        if len(own) == 2:
            levels = in_series(context.names.level(own[0], each) for each in context.design.factors[own[0]].levels)
            subject = f"for the {levels} groups of {context.names(own[0])}, in that order, {subject}"
        others = [name for name in predictors_of(context) if name in context.design.factors and name not in own]
        yield sentence(
            held_typical(context, others) if len(own) == 1 else "",
            subject,
            series(parts, mark=";" if len(own) == 2 else ","),
        )


def comparison_sentences(context: Context, names: Sequence[str]) -> Iterator[Text]:
    method = METHODS.get(context.spec.adjust)
    for name in (name for name in names if len(context.design.factors[name].levels) > 2):
        pairs = [row for row in records_of(context, "comparisons") if row["term"] == name and row["p"] is not None]
        every = [Coefficient.of(row, "difference", p=row["p_adjusted"], t=None) for row in pairs]
        found = [row for row in every if context.significant(row.p)]
        share = "all" if len(found) == len(pairs) else f"{how_many(len(found))} of the"
        of_two = {(0, 2): "neither comparison", (2, 2): "both comparisons"}
        counted = of_two.get((len(found), len(pairs)), f"{share} {spelled(len(pairs), 'comparison')}")
        how = f"after {method}'s adjustment" if method else "without adjustment for their number"
        claim = f"{counted} by {context.names(name)} reached significance {how}"
        told, opening = found if every[2:] else sorted(every, key=lambda row: row not in found), ": "
        if len(found) > _MOST_PAIRS:
            told, opening = [max(found, key=lambda row: abs(row.b))], "; in the largest, "
        places = [(row, between(context, name, row, row in found)) for row in told]
        sizes: Text = [opening, differences(context, places)] if places else ""
        yield sentence(held_typical(context, partners_of(context, name)), claim, sizes) if pairs else ""


def trend_sentences(context: Context, names: Sequence[str]) -> Iterator[Text]:
    """Under an interaction, no one trend holds."""
    ordered = [name for name in names if context.data.variables[name].ordered and not partners_of(context, name)]
    for row in (row for row in records_of(context, "trends") if row["term"] in ordered) if ordered else ():
        claim = f"the linear trend over the levels of {context.names(row['term'])} {verdict_of(context, row['p'])}"
        yield sentence(claim, evidence_of(context, Coefficient.of(row, symbol="difference per level")))
