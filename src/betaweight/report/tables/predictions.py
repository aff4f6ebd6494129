"""Predictions for new cases, and how good they are. The tables need no analysis, so a saved model has them too."""

from collections.abc import Iterator, Sequence
from typing import Any

from betaweight.analysis.prediction.accuracy import Accuracy
from betaweight.analysis.prediction.outline import Outline
from betaweight.analysis.prediction.sections import outline_of
from betaweight.data.source import Source
from betaweight.design.cases import id_text
from betaweight.errors import InputError, match_name
from betaweight.report.context import Context
from betaweight.report.document import Block, Cell, Column, Number, Row, Table, Text, rich
from betaweight.report.entries import Chapter, Entry
from betaweight.report.numbers import format_interval
from betaweight.report.tables import notes
from betaweight.report.tables.columns import cells, column
from betaweight.report.tables.notes import outcome_label
from betaweight.wording.messages import named
from betaweight.wording.numbers import Style, format_level, format_number
from betaweight.wording.words import counted, listing, plural

_MEASURES: dict[str, tuple[str, Style, str]] = {
    "r2": ("*R*²", "r2", "1"),
    "rmse": ("Root mean squared error", "number", "0"),
    "mae": ("Mean absolute error", "number", "0"),
    "mean_error": ("Mean error", "number", "0"),
    "calibration_intercept": ("Calibration intercept", "number", "0"),
    "calibration_slope": ("Calibration slope", "statistic", "1"),
    "coverage": ("Within the prediction interval", "percent", ""),
}


def predictions(context: Context) -> Iterator[Block]:
    outline, most, spec = outline_of(context.analysis), context.most(25, 100), context.spec
    ids = new_ids(context.analysis.new_cases, spec.id, most)
    said = [_prediction_weight(context), notes.errors(context)]
    yield prediction_table(outline, outcome_label(context), spec.level, most, ids, bool(spec.weights), said)


def _geometric_columns(level: float) -> dict[str, Column]:
    """For a logged outcome."""
    spanner, interval = "In its own units", f"{format_level(level)} PI"
    mean = Column("Geometric mean", "number", spanner, scale="own")
    return {"geometric_mean": mean, "geometric_pi": Column(interval, "number", spanner, scale="own")}


def prediction_table(
    outline: Outline,
    outcome: str,
    level: float,
    most: int,
    ids: dict[str, list[Cell]],
    weighted: bool,
    more: Sequence[Text] = (),
) -> Table:
    shown = [
        each | {"outside": "Yes" if each["extrapolates"] else "No"} for each in outline.first.head(most).to_dicts()
    ]
    columns = {
        "predicted": column("Predicted", scale="b"),
        "se": column("SE", scale="b"),
        "ci": Column(f"{format_level(level)} CI", "number", optional=True, scale="b"),
        "pi": Column(f"{format_level(level)} PI", "number", scale="b"),
        **(_geometric_columns(level) if "geometric_mean" in outline.first.columns else {}),
        **({"weight": column("Weight")} if weighted else {}),
        "outside": Column("Outside"),
    }
    rows = [
        Row([each["row"], *(own[at] for own in ids.values()), *cells(each, " ".join(columns), "predicted")])
        for at, each in enumerate(shown)
    ]
    cut = f"{most:,} of the {outline.count:,} new cases are shown."
    said: list[Text] = [
        "The CI is for the mean of such cases, and the prediction interval (PI) for one of them."
        if any(each["se"] is not None for each in shown)
        else "",
        "Outside marks a value, or a combination of values, unlike any analysed case.",
        *_reasons(shown),
        *more,
        [cut, rich(" For all, use {}.", named("save_predictions"))] if outline.count > most else "",
    ]
    heads = [Column("Row"), *map(Column, ids), *columns.values()]
    return Table(f"Predictions of {outcome}", heads, rows, said, key="predictions", stub=1 + len(ids))


def accuracy_table(found: Accuracy, outcome: str, level: float) -> Table:
    nominal = format_level(level)
    rows = [
        Row([rich(name), Number(each.value, style), format_interval(each.low, each.high, style), ideal or nominal])
        for key, (name, style, ideal) in _MEASURES.items()
        if (each := found.measures[key]).value is not None
    ]
    columns = [Column("Measure"), Column("Value", "number"), Column(f"{nominal} CI"), Column("Ideal")]
    said: list[Text] = [
        rich("*N* = {} new cases.", format_number(found.n, "count")),
        "Errors are observed less predicted values. The calibration line is that of observed on predicted values.",
        rich(
            "The interval of *R*² is by the delta method, that of a percentage is Wilson's, and the rest use the *t* "
            "distribution. The limits of the root mean squared error are the roots of those of the mean squared error."
        ),
    ]
    return Table(f"Accuracy of the Predictions of {outcome}", columns, rows, said, key="accuracy")


def accuracy(context: Context) -> Iterator[Block]:
    yield accuracy_table(context.analysis.value("accuracy"), outcome_label(context), context.spec.level)


def _reasons(shown: list[dict[str, Any]]) -> list[str]:
    """Why rows have no prediction, once for each reason."""
    rows: dict[str, list[str]] = {}
    for each in (each for each in shown if each["reason"]):
        rows.setdefault(each["reason"], []).append(str(each["row"]))
    return [f"{plural(len(numbers), 'Row')} {listing(numbers)}: {reason}" for reason, numbers in rows.items()]


def new_ids(new: Source | None, name: str | None, count: int) -> dict[str, list[Cell]]:
    """The labels of the first new cases, if they have the column of IDs and are few enough to be held."""
    if not new or not name:
        return {}
    try:
        own = match_name(name, new.names)
        frame = new.load([own], verbatim=[own]).frame
    except InputError:
        return {}
    return {} if frame is None else {name: [id_text(each) for each in frame.get_column(own).head(count)]}


def _prediction_weight(context: Context) -> str:
    precision, summary = context.data.precision, context.data.summary
    if not precision:
        return ""
    mean = f"the mean weight of the {counted(summary.n, 'analysed case')} ({format_number(summary.weight / summary.n)})"
    new = context.analysis.new_cases
    if context.spec.weights and new and precision.casefold() in map(str.casefold, new.names):
        return f"Each PI uses the new case's own {precision} or, where it has none, {mean}."
    return f"Each PI uses {mean}."


PREDICTIONS = (Entry("predictions", "Predictions", Chapter.MODEL, predictions),)
ACCURACY = (Entry("accuracy", "Accuracy in the new cases", Chapter.MODEL, accuracy),)
