"""What new cases must hold, for whoever is given a saved model and has never seen its study."""

from collections.abc import Iterator

from betaweight.analysis.prediction.score import Score
from betaweight.design.known_columns import KnownColumn
from betaweight.prepare.plan import Plan
from betaweight.report.document import Column, Row, Table
from betaweight.report.tables.columns import without_blank_columns
from betaweight.wording.numbers import amount
from betaweight.wording.words import listing


def needs_table(score: Score) -> Table:
    needed = score.predictors.raw_columns
    rows = [Row([each.name, each.label, _values(score, each)]) for each in needed]
    outcome = [each.name for each in score.with_outcome.raw_columns if each.name not in {own.name for own in needed}]
    notes = list(_definitions(score, score.predictors.plan or Plan()))
    if outcome:
        notes.append(f"With {listing(outcome)} as well, the predictions are compared with the outcome.")
    columns = [Column("Column"), Column("Label"), Column("Values in the study")]
    return without_blank_columns(Table("What New Cases Must Hold", columns, rows, notes, "needs"))


def _values(score: Score, column: KnownColumn) -> str:
    plan, factor = score.predictors.plan or Plan(), score.predictors.factors.get(column.name)
    levels = plan.levels.get(column.name) or (
        factor.levels if factor else column.kind != "number" and column.level_names
    )
    if levels:
        return listing(levels, "or", 30)
    if column.kind == "date":
        return "A date"
    ends = next((each.ends for each in plan.scales.values() if column.name in each.items), None)
    return _range(score.ranges.get(column.name) or ends) or "A number"


def _definitions(score: Score, plan: Plan) -> Iterator[str]:
    for name in plan.inputs:
        how = plan.computed.get(name) or f"the mean of {plan.scales[name].typed()}"
        values = _range(score.ranges.get(name))
        yield f"{name} is made as {how}" + (f", and ran from {values}." if values else ".")


def _range(ends: tuple[float, ...] | None) -> str:
    return " to ".join(map(amount, ends or ()))
