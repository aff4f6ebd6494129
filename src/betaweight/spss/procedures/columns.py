"""Columns and tables that several of these procedures show, by the field of the record."""

from collections.abc import Iterable, Mapping, Sequence

from betaweight.analysis.descriptives.counted import Counted
from betaweight.analysis.descriptives.group_means import Record, levene
from betaweight.report.document import Table
from betaweight.spss.table_cells import ANOVA, F_TEST, N, Shown, table
from betaweight.spss.workspace import Column

HEADERS = {
    "mean": "Mean", "se_mean": "Std. Error of Mean", "median": "Median", "mode": "Mode", "sd": "Std. Deviation",
    "variance": "Variance", "skewness": "Skewness", "se_skewness": "Std. Error of Skewness", "kurtosis": "Kurtosis",
    "se_kurtosis": "Std. Error of Kurtosis", "range": "Range", "min": "Minimum", "max": "Maximum", "sum": "Sum",
}  # fmt: skip
FIELDS = {
    "MEAN": "mean", "SEMEAN": "se_mean", "MEDIAN": "median", "STDDEV": "sd", "VARIANCE": "variance",
    "SKEWNESS": "skewness", "SESKEWNESS": "se_skewness", "KURTOSIS": "kurtosis", "SEKURTOSIS": "se_kurtosis",
    "RANGE": "range", "MINIMUM": "min", "MAXIMUM": "max", "SUM": "sum",
}  # fmt: skip
GROUP: Shown = {"n": N, "mean": "Mean", "sd": "Std. Deviation", "se_mean": "Std. Error"}
_LEVENE = {
    "Based on Mean": ("mean", False),
    "Based on Median": ("median", False),
    "Based on Median and with adjusted df": ("median", True),
    "Based on trimmed mean": ("trimmed_mean", False),
}


def about(column: Column) -> Record:
    return {"name": column.name, "label": column.label}


def levene_tests(groups: Sequence[Counted]) -> list[Record]:
    return [{"test": name, **levene(groups, *how)} for name, how in _LEVENE.items()]


def as_shares(record: Record) -> Record:
    """JSON has percentages, as SPSS does. A table's cells take fractions."""
    return {key: value and value / 100 if "percent" in key else value for key, value in record.items()}


def by_variable(title: str, key: str, shown: Shown, rows: Iterable[Record], *notes: str) -> Table:
    return table(title, key, [""], shown, ([row["label"], row] for row in rows), *notes)


def listed(title: str, rows: Iterable[Record], part: str, stubs: Mapping[str, str], shown: Shown, *notes: str) -> Table:
    """The records that each variable's row lists under `part`. `stubs` are the fields and headers of their labels."""
    lines = ([row["label"], *(each[key] for key in stubs), each] for row in rows for each in row.get(part, ()))
    return table(title, part, ["", *stubs.values()], shown, lines, *notes)


def anova_table(rows: Iterable[Record]) -> Table:
    return listed("ANOVA", rows, "anova", {"source": ""}, ANOVA)


def levene_table(rows: Iterable[Record]) -> Table:
    return listed("Levene's Tests of Homogeneity of Variances", rows, "homogeneity", {"test": ""}, F_TEST)
