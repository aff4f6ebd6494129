"""DESCRIPTIVES, and the z scores that it saves."""

from collections.abc import Collection
from functools import partial
from itertools import chain, count

import numpy as np

from betaweight.analysis.descriptives.group_means import Record
from betaweight.analysis.descriptives.plain_statistics import describe_values, z_scores
from betaweight.errors import InputError
from betaweight.spss import lists
from betaweight.spss.procedure_data import Cases
from betaweight.spss.procedures.columns import FIELDS, HEADERS, about, by_variable
from betaweight.spss.procedures.running import Made, run_procedure
from betaweight.spss.reading import Reader, any_of, ignored, one_of, read_subcommands
from betaweight.spss.session import Session
from betaweight.spss.table_cells import N, Shown, figure, spanned
from betaweight.spss.tokens import Cursor

# In the order of SPSS's table.
_STATISTICS = ("RANGE", "MINIMUM", "MAXIMUM", "SUM", "MEAN", "SEMEAN", "STDDEV", "VARIANCE", "SKEWNESS", "KURTOSIS")
_DEFAULT = ("MINIMUM", "MAXIMUM", "MEAN", "STDDEV")
_ASKED = any_of(*_STATISTICS, DEFAULTS=_DEFAULT, ALL=_STATISTICS, SESKEWNESS=["SKEWNESS"], SEKURTOSIS=["KURTOSIS"])


def descriptives(cursor: Cursor, session: Session) -> None:
    readers: dict[str, Reader] = {
        "VARIABLES": partial(_variables, session),
        "STATISTICS": _ASKED,
        "SAVE": ignored,
        "MISSING": any_of("VARIABLE", "LISTWISE", "INCLUDE"),
        "SORT": _order,
        "FORMAT": ignored,
    }
    asked = read_subcommands(cursor, readers, session.workspace)
    z_names, missing = asked.get("VARIABLES", {}), asked.get("MISSING", ())
    if not (columns := [session.workspace.columns[key] for key in z_names]):
        raise cursor.expected("numeric variables")
    saved = [column for column in columns if "SAVE" in asked or z_names[column.key]]
    scores = {column.key: np.full(session.workspace.height, np.nan) for column in saved}

    def make(cases: Cases) -> Made:
        complete, rows = cases.complete(*columns), []
        cases = complete if "LISTWISE" in missing else cases
        for column in columns:
            rows.append(about(column) | describe_values(cases.values(column), cases.frequencies))
            if column.key in scores:
                scores[column.key][cases.rows] = z_scores(cases.values(column), rows[-1])
        rows = _sorted(rows, *asked.get("SORT", ()))
        yield {"title": "Descriptive Statistics", "rows": rows, "n_listwise": complete.n}
        lines = [*rows, {"label": "Valid N (listwise)", "n": complete.n}]
        yield by_variable("Descriptive Statistics", "descriptives", _shown(asked.get("STATISTICS") or _DEFAULT), lines)

    data = run_procedure(cursor, session, "Descriptives", columns, missing, make)
    for column in saved:
        names = chain([f"Z{column.name}"[:64]], (f"ZSco{number:02}" for number in count(1)))
        name = z_names[column.key] or session.permanent.first_free(names)
        data.save(session, name, f"Zscore({column.name})", scores[column.key])


def _order(cursor: Cursor) -> tuple[str, bool]:
    """The field to sort by, and whether it descends."""
    word = cursor.keyword(*_STATISTICS, "NAME") or "MEAN"
    return FIELDS.get(word, "name"), cursor.at("(") and cursor.bracketed(one_of("A", "D")) == "D"


def _variables(session: Session, cursor: Cursor) -> dict[str, str | None]:
    """Each key, with any name for its z scores. Strings are passed over, unless they are numbers with a fault."""
    found: dict[str, str | None] = {}
    while not cursor.at_break:
        everything, columns = cursor.at("ALL"), lists.variables(cursor, session.workspace)
        name = cursor.bracketed(lists.new_name) if columns and cursor.at("(") else None
        for column in columns:
            if column.variable.problem and not everything:
                raise InputError(column.variable.problem)
            if column.type == "text":
                session.skip(cursor, f"left out {column.name}", column.why_text())
            else:
                found[column.key] = (column is columns[-1] and name) or found.get(column.key)
    return found


def _sorted(records: list[Record], key: str | None = None, descending: bool = False) -> list[Record]:
    if key is None:
        return records
    known = [record for record in records if record[key] is not None]
    known.sort(key=lambda record: record[key].casefold() if key == "name" else record[key], reverse=descending)
    return known + [record for record in records if record[key] is None]


def _shown(asked: Collection[str]) -> Shown:
    columns = {"n": N}
    for key in (FIELDS[word] for word in _STATISTICS if word in asked):
        with_error = spanned(HEADERS[key], False, **{key: "Statistic", f"se_{key}": "Std. Error"})
        columns |= with_error if key in ("skewness", "kurtosis") else {key: figure(HEADERS[key])}
    return columns
