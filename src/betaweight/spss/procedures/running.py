"""The run over the split groups, which these procedures share."""

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial

import numpy as np

from betaweight.analysis.descriptives.group_means import Record
from betaweight.report.document import Block, Heading, Table
from betaweight.spss.commands.bootstrap import skip_bootstrap
from betaweight.spss.output import PLOTS_ELSEWHERE
from betaweight.spss.procedure_data import Cases, Snapshot, group_title
from betaweight.spss.session import Session
from betaweight.spss.tokens import Cursor
from betaweight.spss.workspace import Column

Plots = Callable[[], Iterable[Block]]
Made = Iterator[Record | Block | Plots]
"""What a procedure makes of one group: records for the JSON, blocks for the report, and plots for a file's report."""


def run_procedure(
    cursor: Cursor,
    session: Session,
    title: str,
    columns: Collection[Column],
    missing: Collection[str],
    make: Callable[[Cases], Made],
) -> Snapshot:
    """`missing` holds the keywords of the MISSING subcommand."""
    skip_bootstrap(cursor, session)
    records, parts = list[Record](), list[Block | Plots]()
    with session.reading_cases(), np.errstate(over="ignore", invalid="ignore"):  # what overflows is left blank
        for column in columns:
            column.check_usable()
        data = Snapshot(session, columns, "INCLUDE" in missing)
        for cases in data.cases.split_groups():
            about = {"command": cursor.command, "line": cursor.line, "title": title, "group": cases.group}
            parts += [Heading(group_title(cases.group), 2)] if data.split else []
            for made in make(cases):
                if isinstance(made, dict):
                    records.append(about | made)
                elif not isinstance(made, Table) or made.rows:
                    parts.append(made)
    session.output.tables += records
    session.output.sections.append(partial(_blocks, [*data.opening(title, cursor.line), *parts]))
    return data


def _blocks(parts: Collection[Block | Plots], full: bool) -> Iterator[Block]:
    for part in parts:
        if not callable(part):
            yield part
        elif full:
            yield from part()
    if not full and any(map(callable, parts)):
        yield PLOTS_ELSEWHERE
