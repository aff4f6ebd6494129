"""Models that are set side by side: several formulas or outcomes, the blocks of one model, or its groups."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from betaweight.analysis.analysis import Analysis
from betaweight.analysis.comparing.versus import family, focus_terms, number_of
from betaweight.analysis.models import Model
from betaweight.caching import cached_property
from betaweight.frozen import frozen
from betaweight.report.context import Context
from betaweight.report.document import Interval
from betaweight.report.numbers import shared_decimals, telling_sizes


@frozen
class Side:
    """One column of the table. `step` names it among the models of its outcome and group, if there are several."""

    heading: str
    context: Context
    model: Model
    step: str = ""

    @cached_property
    def estimates(self) -> dict[str, dict[str, Any]]:
        return {row["name"]: self.context.per_step(row, row["name"]) for row in self.model.coefficients.to_dicts()}

    @cached_property
    def in_focus(self) -> list[str]:
        """The terms that hold the focus."""
        return [self.context.formula.terms[term].name for term in focus_terms(self.model.fitted)]


def of_blocks(context: Context) -> list[Side]:
    ends = list({model.block: model for model in context.analysis.models}.values()) if context.spec.then else []
    word = "Step" if context.paper else "Model"  # as the paper's text has it
    return [Side(f"{word} {model.block}", context, model, f"{word} {model.block}") for model in ends]


def of_analyses(context: Context, analyses: Sequence[Analysis]) -> list[Side]:
    sides, outcomes = [], dict.fromkeys(each.outcome for each in analyses)
    for analysis in (each for outcome in outcomes for each in analyses if each.outcome == outcome and not each.error):
        own = replace(context, analysis=analysis)
        step = f"Model {number_of(analysis)}" if len(family(analysis)) > 1 else ""
        parts = [own.short_labels.outcome if len(outcomes) > 1 else "", step, *(analysis.group or {}).values()]
        sides.append(Side(", ".join(filter(None, parts)), own, own.model, step))
    return sides


def decimals_of(sides: Sequence[Side], term: str) -> int:
    """For a term's coefficients, in the table and in the text."""
    rows = (row for side in sides for row in side.estimates.values() if row["term"] == term)
    sizes = (telling_sizes([row["b"], Interval(row["ci_low"], row["ci_high"])]) for row in rows)
    return shared_decimals(size for each in sizes for size in each)


def shown_coefficients(sides: Sequence[Side]) -> dict[str, dict[str, Side]]:
    """By term, each coefficient with the first side that has it. With a focus, only the terms that hold it."""
    focus = {term for side in sides for term in side.in_focus}
    terms: dict[str, dict[str, Side]] = {}
    for side in sides:
        for name, row in side.estimates.items():
            if not focus or row["term"] in focus:
                terms.setdefault(row["term"], {}).setdefault(name, side)
    return terms
