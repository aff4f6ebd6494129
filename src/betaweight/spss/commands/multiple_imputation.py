"""MULTIPLE IMPUTATION, by betaweight's own chained equations. Its random numbers are not SPSS's."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from betaweight import limits
from betaweight.analysis.imputation.given import completed_copies
from betaweight.data import Table
from betaweight.errors import InputError
from betaweight.expressions.grammar import quote
from betaweight.fitting.imputation.saving import NUMBER, refuse_large_file
from betaweight.fitting.imputed_files import imputation_column
from betaweight.report.document import Block, Paragraph
from betaweight.report.document import Column as Header
from betaweight.spec import Spec
from betaweight.spss import lists
from betaweight.spss.procedure_data import Snapshot
from betaweight.spss.reading import Asked, Reader, ignored, one_of, read_subcommands, settings, whole
from betaweight.spss.session import Session
from betaweight.spss.table_cells import table
from betaweight.spss.tokens import Cursor
from betaweight.spss.workspace import Column, Workspace
from betaweight.wording.words import counted

_NO_OUTCOME = "(no outcome)"  # a constant, as this command knows of no analysis model
_SPSS_IMPUTATIONS = 5


def multiple_imputation(cursor: Cursor, session: Session) -> None:
    asked = read_subcommands(cursor, _readers(session), session.workspace)
    how, rules = asked.get("IMPUTE", {}), asked.get("CONSTRAINTS", {})
    file = asked.get("OUTFILE", {}).get("IMPUTATIONS")
    if len(columns := lists.distinct(asked.get("VARIABLES", []))) < 2:
        raise cursor.expected("two or more variables")
    if file is None and how.get("METHOD") != "NONE":
        raise cursor.expected("/OUTFILE IMPUTATIONS")
    with session.reading_cases() as workspace:
        if file and (old := imputation_column([column.name for column in workspace.all()])):
            raise InputError(f"The data already hold imputations, numbered in {old}. Start from the original cases.")
        data = Snapshot(session, workspace.all())
        gaps = {column.key: _values(data, column).gather(data.cases.rows).null_count() for column in columns}
        most = (how.get("MAXPCTMISSING") or 100) / 100 * len(data.cases.rows)
        used = [column for column in columns if gaps[column.key] <= most] if file else []
        filled = [each for each in used if gaps[each.key] and rules.get(each.key, {}).get("ROLE") != "IND"]
        m = how.get("NIMPUTATIONS", _SPSS_IMPUTATIONS)
        if file:
            helpers = lists.distinct([*used, *filter(None, (asked.get("ANALYSISWEIGHT"), data.weight))])
            copies = _imputations(data, helpers, filled, rules, m, session.seed)
            stacked = _stacked(workspace, data, copies, m)
    if file:
        session.save(file, stacked, cursor)
    if how.get("INTERACTIONS") == "TWOWAY" or any(rule.get("ROLE") == "DEP" for rule in rules.values()):
        session.skip(cursor, "ran without INTERACTIONS and ROLE=DEP: each variable was imputed from all the others")
    blocks = [
        *data.opening("Multiple Imputation", cursor.line),
        *_summary(len(data.cases.rows), columns, gaps, filled, m),
    ]
    session.output.sections.append(lambda _: blocks)


def _readers(session: Session) -> dict[str, Reader]:
    def or_none(cursor: Cursor) -> float | None:
        return None if cursor.take("NONE") else cursor.number()

    def rule(cursor: Cursor) -> tuple[str, object]:
        word = cursor.need_keyword("ROLE", "MIN", "MAX", "RND")
        cursor.take("=")
        return word, cursor.need_keyword("BOTH", "IND", "DEP") if word == "ROLE" else or_none(cursor)

    def constraints(cursor: Cursor) -> Asked:
        columns = lists.variables(cursor, session.workspace)
        rules = cursor.each_bracketed(rule)
        return {column.key: dict(rules) for column in columns}

    return {
        "VARIABLES": lambda cursor: lists.variables(cursor, session.workspace),
        "IMPUTE": settings(
            METHOD=one_of("AUTO", "FCS", "MONOTONE", "NONE"),
            NIMPUTATIONS=whole(2, limits.IMPUTATIONS),
            MAXPCTMISSING=or_none,
            INTERACTIONS=one_of("NONE", "TWOWAY"),
            SCALEMODEL=lambda cursor: (cursor.need_keyword("LINEAR", "PMM"), cursor.number_in_brackets(0)),
            **dict.fromkeys(("MAXITER", "SINGULAR", "MAXCASEDRAWS", "MAXPARAMDRAWS", "MAXMODELPARAM"), Cursor.number),
        ),
        "CONSTRAINTS": constraints,
        "ANALYSISWEIGHT": lambda cursor: lists.variable(cursor, session.workspace, "number"),
        "MISSINGSUMMARIES": ignored,
        "IMPUTATIONSUMMARIES": ignored,
        "OUTFILE": settings(IMPUTATIONS=session.files.named, FCSITERATIONS=session.files.named),
    }


def _values(data: Snapshot, column: Column) -> pl.Series:
    values = data.valid(column)
    return values.replace("", None) if column.type == "text" else values


def _imputations(
    data: Snapshot, used: Sequence[Column], filled: Sequence[Column], rules: Asked, m: int, seed: int
) -> dict[str, list[pl.Series]]:
    """For each variable that is filled, its values in each imputation. Each split group is imputed alone."""
    copies = {column.key: [data.stored(column).clone() for _ in range(m)] for column in filled}
    if not filled:
        return copies
    frame = pl.DataFrame({column.key: _values(data, column) for column in used} | {_NO_OUTCOME: np.zeros(data.height)})
    frame.columns = [*(column.name for column in used), _NO_OUTCOME]
    formula = f"{quote(_NO_OUTCOME)} ~ " + " + ".join(quote(column.name) for column in used)
    levels = tuple(column.name for column in used if _has_levels(column, frame[column.name]))
    spec = Spec(formula, categorical=levels, missing="impute", imputations=m, seed=seed)
    groups = [group.rows for group in data.cases.split_groups()]
    for rows, made in zip(groups, completed_copies(Table(frame, as_codes=True), spec, groups), strict=True):
        for number, each in enumerate(made):
            for column in filled:
                gaps, own = frame[column.name].gather(rows).is_null(), copies[column.key][number]
                values = _constrained(each[column.name].filter(gaps).cast(own.dtype), rules.get(column.key, {}))
                own.scatter(rows[gaps.to_numpy()], values)
    return copies


def _has_levels(column: Column, values: pl.Series) -> bool:
    """The level of measurement decides, as in SPSS, unless there are far too many values for it to be right."""
    return column.variable.measure in ("nominal", "ordinal") and values.n_unique() <= limits.IMPUTED_LEVELS


def _constrained(values: pl.Series, rule: dict[str, Any]) -> pl.Series:
    if step := rule.get("RND"):
        values = (values / step).round() * step
    low, high = rule.get("MIN"), rule.get("MAX")
    return values if low is None and high is None else values.clip(low, high)


def _stacked(old: Workspace, data: Snapshot, copies: dict[str, list[pl.Series]], m: int) -> Workspace:
    """As in SPSS, it comes split by the imputation's number."""
    count = len(data.cases.rows)
    refuse_large_file((m + 1) * count * len(old.all()))
    new = Workspace("the imputed data", (m + 1) * count)
    number = new.add(replace(NUMBER, measure="nominal"), pl.Series(np.repeat(np.arange(m + 1.0), count)))
    for column in old.all():
        parts = [data.stored(column), *copies.get(column.key, [data.stored(column)] * m)]
        new.add(column.variable, pl.concat(part.gather(data.cases.rows) for part in parts), column.width)
    new.take_settings(old)
    new.split = (number.key, *new.split)
    return new


def _summary(count: int, columns: Sequence[Column], gaps: Asked, filled: Sequence[Column], m: int) -> Iterator[Block]:
    shown = {"missing": Header("Missing", "count"), "share": Header("Percent", "percent")}
    shown |= {"valid": Header("Valid N", "count"), "imputed": Header("Imputed Values", "count")}
    lines = [
        [each.label, [lost, lost / count, count - lost, m * lost if each in filled else 0]]
        for each in columns
        for lost in [gaps[each.key]]
    ]
    yield table("Missing and Imputed Values", "imputation", [""], shown, lines)
    if filled:
        yield Paragraph(
            f"{counted(m, 'imputation')} by chained equations, with values that were observed in other cases. They "
            "differ by chance from SPSS's. They know of no later model, so a product or a square is biased towards "
            "zero in them. To avoid that, impute with betaweight fit.",
            small=True,
        )
