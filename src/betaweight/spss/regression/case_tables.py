"""The tables about the variables and the cases, with SPSS's titles and columns."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from betaweight.analysis.descriptives.plain_statistics import describe_values
from betaweight.core.arrays import Array
from betaweight.report.document import Block, Cell, Column, Paragraph, Row, Table
from betaweight.spss.procedure_data import Cases
from betaweight.spss.regression.case_statistics import STATISTICS
from betaweight.spss.regression.fitting import Regression
from betaweight.spss.regression.model_tables import usual_notes
from betaweight.spss.regression.request import Request
from betaweight.spss.regression.scores import scores
from betaweight.spss.table_cells import N, figure, figures, styled, table, three
from betaweight.wording.numbers import Style
from betaweight.wording.words import counted

_UNITLESS = ("ZPRED", "ZRESID", "SRESID", "SDRESID", "MAHAL", "COOK")
_BASIC = ("PRED", "RESID", "ZPRED", "ZRESID")
_EXTENDED = (
    "PRED", "ZPRED", "SEPRED", "ADJPRED", "RESID", "ZRESID", "SRESID", "DRESID", "SDRESID", "MAHAL", "COOK", "LEVER",
)  # fmt: skip
_MATRICES = {
    "CORR": "Pearson Correlation", "COV": "Covariance", "XPROD": "Sum of Squares and Cross-products",
    "SIG": "Sig. (1-tailed)", "N": "N",
}  # fmt: skip
_MOST_LISTED = 2_000
_OUTLIERS_LISTED = 10


def descriptives(regression: Regression) -> Iterator[Table]:
    asked, result = regression.request.descriptives, regression.result
    records = {each["name"]: each for each in result.descriptives.iter_rows(named=True)}
    names, labels = list(records), [regression.label(name) for name in records]
    statistics = {"MEAN": ("mean", "Mean"), "STDDEV": ("sd", "Std. Deviation"), "VARIANCE": ("variance", "Variance")}
    if chosen := dict(each for word, each in statistics.items() if word in asked):
        lines = [[regression.label(name), each | {"variance": each["sd"] ** 2}] for name, each in records.items()]
        yield table("Descriptive Statistics", "descriptives", [""], {**chosen, "n": N}, lines)
    matrices, styles = _variable_matrices(regression, names), dict[str, Style](SIG="p", N="count")
    lines = [
        [title, label, styled(values, styles[word]) if word in styles else values]
        for word, title in _MATRICES.items()
        if word in asked
        for label, values in zip(labels, matrices[word], strict=True)
    ]
    notes = ["Sig. is one-tailed here, as in SPSS. Double it for the usual two-tailed test."] if "SIG" in asked else []
    yield table("Correlations", "correlations", ["", ""], figures(labels), lines, *notes)


def _variable_matrices(regression: Regression, names: Sequence[str]) -> dict[str, Array]:
    """The analysis lists each pair once, and SPSS lays them out as squares."""
    pairs, own, size = regression.result.correlations, regression.result.descriptives, len(names)
    upper = np.triu_indices(size, 1)

    def square(key: str, diagonal: Array | float) -> Array:
        matrix = np.diag(np.broadcast_to(diagonal, size)).astype(float)
        matrix[upper] = matrix.T[upper] = pairs[key].to_numpy()
        return matrix

    r, n, sds = square("r", 1.0), square("n", own["n"].to_numpy()), own["sd"].to_numpy()
    covariance = np.nan_to_num(r) * np.outer(sds, sds)
    return {"CORR": r, "COV": covariance, "XPROD": covariance * (n - 1), "SIG": square("p", np.nan) / 2, "N": n}


def _words_used(request: Request) -> set[str]:
    plotted = (each for pair in request.scatterplots for each in pair if isinstance(each, str))
    listed = request.casewise.shown if request.casewise else ()
    return {*request.save, *plotted, *listed, *(word for words in request.residuals.values() for word in words)}


def residuals_statistics(regression: Regression) -> Table:
    """Four rows, or all twelve once any further statistic is used, as in SPSS."""
    request = regression.request
    words = _BASIC if _words_used(request) <= {*_BASIC, "DEPENDENT"} else _EXTENDED
    cases = scores(regression, (STATISTICS[word].field for word in words))
    sides: dict[str | None, pl.DataFrame] = {None: cases.filter("fitted")}
    if request.select:
        unselected = cases.filter(~np.isin(cases["row"], regression.chosen.rows), pl.col("observed").is_not_null())
        sides = {"Selected": sides[None], "Unselected": unselected}
        if "POOLED" in request.residuals:
            sides = {None: pl.concat(sides.values())}
    headers = {"min": "Minimum", "max": "Maximum", "mean": "Mean", "sd": "Std. Deviation"}
    columns, rows = list[Column](), {word: list[Cell]() for word in words}
    for spanner, side in sides.items():
        columns += [*(figure(header, spanner) for header in headers.values()), Column("N", "count", spanner)]
        frequencies = Cases(regression.cases.data, side["row"].to_numpy()).frequencies
        for word, row in rows.items():
            found = describe_values(side[STATISTICS[word].field].to_numpy(), frequencies)
            if abs(found["mean"] or 0) < 1e-9 * (found["sd"] or 0):
                found["mean"] = 0.0  # rounding error, where the mean is zero by construction
            if word in _UNITLESS:  # so a tiny value is as good as zero, and needs no more digits
                found |= {key: 0.0 for key in headers if abs(found[key] or 1) < 0.0005}
            row += [found[key] for key in (*headers, "n")]
    lines = ([STATISTICS[word].heading, row] for word, row in rows.items())
    return table("Residuals Statistics", "residuals", [""], dict(enumerate(columns)), lines, *usual_notes(regression))


def _identified(regression: Regression, cases: pl.DataFrame) -> tuple[list[Column], list[list[Cell]]]:
    """Who each case is: SPSS's case number, the row of the file where that differs, and the ID."""
    data, column, rows = regression.cases.data, regression.request.id, cases["row"].to_numpy()
    parts: dict[str, list[int]] = {"Case Number": data.case_numbers[rows].tolist()}
    if not np.array_equal(data.case_numbers[rows], rows + 1):
        parts["Row in File"] = (rows + 1).tolist()
    columns = [Column(header, "df") for header in parts]
    lines: list[list[Cell]] = [list(line) for line in zip(*parts.values(), strict=True)]
    if column:
        columns.append(Column(column.label))
        for line, value in zip(lines, data.stored(column).gather(rows), strict=True):
            line.append(None if value is None else column.shown(value))
    if regression.request.select:
        columns.append(Column("Status"))
        for line, chosen in zip(lines, np.isin(rows, regression.chosen.rows), strict=True):
            line.append(None if chosen else "Unselected")
    return columns, lines


def casewise(regression: Regression) -> Block:
    asked = regression.request.casewise
    assert asked
    words = [word for word in asked.shown if word != "DEPENDENT"]
    # The limit is in standard deviations, so a raw residual is judged by its standardized form.
    judged = STATISTICS[{"RESID": "ZRESID", "DRESID": "SDRESID"}.get(asked.judged, asked.judged)]
    cases = scores(regression, [judged.field, *(STATISTICS[word].field for word in words)])
    if asked.limit is not None:
        cases = cases.filter(pl.col(judged.field).abs() > asked.limit)
        if cases.is_empty():
            return Paragraph(f"Casewise Diagnostics: no case has a {judged.label.lower()} beyond ±{asked.limit:g}.")
    notes = usual_notes(regression)
    if cases.height > _MOST_LISTED:
        notes.append(
            f"Of {counted(cases.height, 'case')}, the first {_MOST_LISTED:,} are listed. /SAVE keeps them all."
        )
    cases = cases.sort(pl.Series(regression.cases.data.case_numbers[cases["row"].to_numpy()])).head(_MOST_LISTED)
    known = {word: (each.field, each.heading) for word, each in STATISTICS.items()}
    headers = dict(known.get(word, ("observed", regression.outcome.label)) for word in asked.shown)
    columns, lines = _identified(regression, cases)
    values = cases.select(list(headers)).iter_rows()
    rows = [Row([*line, *map(three, case)]) for line, case in zip(lines, values, strict=True)]
    return Table("Casewise Diagnostics", [*columns, *map(figure, headers.values())], rows, notes, key="casewise")


def outlier_statistics(regression: Regression) -> Table:
    statistics = [STATISTICS[word] for word in regression.request.residuals["OUTLIERS"]]
    cases = scores(regression, (each.field for each in statistics)).filter("fitted")
    largest = [
        cases.select("row", statistic=pl.lit(each.heading), value=each.field)
        .drop_nulls()
        .sort(pl.col("value").abs(), descending=True, maintain_order=True)
        .head(_OUTLIERS_LISTED)
        .with_row_index("rank", 1)
        for each in statistics
    ]
    cases = pl.concat(largest)
    columns, lines = _identified(regression, cases)
    rows = [
        Row([case["statistic"] if case["rank"] == 1 else None, str(case["rank"]), *line, three(case["value"])])
        for line, case in zip(lines, cases.iter_rows(named=True), strict=True)
    ]
    columns = [Column(""), Column("Rank"), *columns, figure("Statistic")]
    return Table("Outlier Statistics", columns, rows, usual_notes(regression), key="outliers", stub=2)
