"""Running a REGRESSION command."""

from collections.abc import Sequence
from functools import partial

import polars as pl

from betaweight.data import Table
from betaweight.spss.conversion import workspace_of
from betaweight.spss.procedure_data import Snapshot
from betaweight.spss.regression.fitting import Regression, fit
from betaweight.spss.regression.pooled import pooled
from betaweight.spss.regression.report import regression_blocks
from betaweight.spss.regression.scores import save_scores
from betaweight.spss.regression.subcommands import RequestReader
from betaweight.spss.session import Session
from betaweight.spss.tokens import Cursor
from betaweight.wording.numbers import format_level


def regression(cursor: Cursor, session: Session) -> None:
    request = RequestReader(cursor, session).read()
    if (waiting := session.bootstrap) and waiting.resamples and request.level not in (None, waiting.level):
        message = (
            f"The bootstrap intervals for line {request.line} are at the {format_level(request.level)} of CI, not the "
            f"{format_level(waiting.level)} of CILEVEL, because an analysis has one level. Give both the same level."
        )
        session.notify("criteria_adjusted", "warning", message)
    regressions: list[Regression] = []
    with session.reading_cases():
        split = Snapshot(session, request.columns, request.include_user_missing).cases.split_groups()
        for equation in request.equations:
            for outcome in equation.outcomes:
                groups = fit(request, equation, outcome, split, session)
                if request.save:
                    save_scores(groups, session)
                regressions += [*groups, *pooled(groups, session)]
    for kind, file in request.outfiles:
        fitted = [each for each in regressions if not (each.result.error or each.pooled)]
        session.save(file, workspace_of(_coefficient_file(kind, fitted)), cursor)
    session.output.add_analyses(cursor, (each.result for each in regressions))
    session.output.sections.append(partial(regression_blocks, regressions))


def _coefficient_file(kind: str, regressions: Sequence[Regression]) -> Table:
    """/OUTFILE: the coefficients' covariances or correlations, then their estimates, errors, p values and df."""
    rows = []
    for each in regressions:
        result, start = each.result, {**(each.result.group or {}), "DEPVAR_": each.outcome.name}
        names = ["CONST_" if name == "(Intercept)" else name for name in result.analysis.fit.names]
        matrix = result.covariance["covariance" if kind == "COVB" else "correlation"].to_list()
        lines = [(kind[:3], name, matrix[at * len(names) : (at + 1) * len(names)]) for at, name in enumerate(names)]
        table = result.coefficients.filter(pl.col("b").is_not_null())
        lines += [(tag, "", table[key].to_list()) for tag, key in (("EST", "b"), ("SE", "se"), ("SIG", "p"))]
        lines.append(("DFE", "", [float(result.models[-1].fit.df_residual)] * len(names)))
        rows += [
            start | {"ROWTYPE_": tag, "VARNAME_": name} | dict(zip(names, values, strict=True))
            for tag, name, values in lines
        ]
    return Table(pl.DataFrame(rows, infer_schema_length=None), as_codes=True)
