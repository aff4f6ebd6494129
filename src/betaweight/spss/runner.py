"""Running a syntax file from its first command to its last."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from betaweight.errors import InputError
from betaweight.spss import command_names, faults
from betaweight.spss.command_splitter import Command
from betaweight.spss.command_stream import read_commands, written_out
from betaweight.spss.commands import (
    cases,
    compute,
    data_list,
    datasets,
    dictionary,
    get,
    loops,
    recode,
    save,
    settings,
    skipped,
)
from betaweight.spss.commands.apply_dictionary import apply_dictionary
from betaweight.spss.commands.bootstrap import bootstrap
from betaweight.spss.commands.get_data import get_data
from betaweight.spss.commands.multiple_imputation import multiple_imputation
from betaweight.spss.data_files import DataFiles, read_text
from betaweight.spss.data_steps import aggregate, alter_type, combine, dummies, rank, reshape
from betaweight.spss.glm.command import unianova
from betaweight.spss.glm.request import is_univariate
from betaweight.spss.procedures import chart_builder, examine, frequencies, graph, means, oneway, t_tests
from betaweight.spss.procedures.correlations import correlations
from betaweight.spss.procedures.descriptives import descriptives
from betaweight.spss.procedures.reliability import reliability
from betaweight.spss.process.command import process
from betaweight.spss.regression.command import regression
from betaweight.spss.session import Session
from betaweight.spss.tokens import Cursor, Lost, located, unclosed
from betaweight.spss.workspace import fold
from betaweight.wording.messages import Message

Handler = Callable[[Cursor, Session], None]


def _misplaced_end(cursor: Cursor, session: Session) -> None:
    raise cursor.error("END REPEAT expected a DO REPEAT above it, but found none.")


# Only these may come between DO IF and END IF, or in a LOOP.
_TRANSFORMATIONS: Mapping[str, Handler] = {
    "COMPUTE": compute.compute,
    "IF": compute.compute_if,
    "DO IF": compute.do_if,
    "ELSE IF": compute.else_if,
    "ELSE": compute.else_if,
    "END IF": compute.end_if,
    "SELECT IF": compute.select_if,
    "NUMERIC": compute.declare,
    "STRING": compute.declare,
    "RECODE": recode.recode,
    "COUNT": recode.count,
    "VARIABLE LABELS": dictionary.variable_labels,
    "VALUE LABELS": dictionary.value_labels,
    "ADD VALUE LABELS": dictionary.value_labels,
    "MISSING VALUES": dictionary.missing_values,
    "VARIABLE LEVEL": dictionary.variable_level,
    "FORMATS": dictionary.formats,
    "APPLY DICTIONARY": apply_dictionary,
    "RENAME VARIABLES": dictionary.rename_variables,
    "FILTER": cases.filter_by,
    "WEIGHT": cases.weight,
    "SPLIT FILE": cases.split_file,
    "SET": settings.set_options,
    "END REPEAT": _misplaced_end,
    "VECTOR": loops.vector,
    "LOOP": loops.loop,
    "END LOOP": loops.end_loop,
    "BREAK": loops.break_loop,
}
_HANDLERS: Mapping[str, Handler] = {
    **_TRANSFORMATIONS,
    "AUTORECODE": recode.autorecode,
    "DELETE VARIABLES": dictionary.delete_variables,
    "AGGREGATE": aggregate.aggregate,
    "RANK": rank.rank,
    **dict.fromkeys(command_names.COMBINING, combine.combine),
    "VARSTOCASES": reshape.variables_to_cases,
    "CASESTOVARS": reshape.cases_to_variables,
    "ALTER TYPE": alter_type.alter_type,
    "SPSSINC CREATE DUMMIES": dummies.create_dummies,
    "SORT CASES": cases.sort_cases,
    "EXECUTE": cases.execute,
    "BEGIN DATA": cases.execute,
    "USE": cases.use,
    "TEMPORARY": cases.temporary,
    **dict.fromkeys(("GET", "GET STATA", "GET SAS", "IMPORT"), get.get),
    "GET DATA": get_data,
    "DATA LIST": data_list.data_list,
    "NEW FILE": datasets.new_file,
    "CD": datasets.change_folder,
    "FILE HANDLE": datasets.file_handle,
    **{f"DATASET {action}": datasets.dataset for action in ("NAME", "ACTIVATE", "CLOSE", "COPY", "DECLARE")},
    "SAVE": save.save,
    "SAVE TRANSLATE": save.save,
    "REGRESSION": regression,
    "PROCESS": process,
    "MULTIPLE IMPUTATION": multiple_imputation,
    **dict.fromkeys(("UNIANOVA", "GLM"), unianova),
    "BOOTSTRAP": bootstrap,
    "DESCRIPTIVES": descriptives,
    "RELIABILITY": reliability,
    "CORRELATIONS": correlations,
    "PEARSON CORR": correlations,
    "PARTIAL CORR": correlations,
    "FREQUENCIES": frequencies.frequencies,
    "EXAMINE": examine.examine,
    "MEANS": means.means,
    "T-TEST": t_tests.t_tests,
    "ONEWAY": oneway.oneway,
    "GRAPH": graph.graph,
    "GGRAPH": chart_builder.ggraph,
    "CACHE": lambda cursor, session: None,
    "PRESERVE": settings.preserve,
    "RESTORE": settings.restore,
}
# Other forms of these are skipped.
_ONLY_IF = {"UNIANOVA": is_univariate, "GLM": is_univariate, "GGRAPH": chart_builder.is_drawn}
_NAMING_FILES = (*command_names.OPENING, *command_names.COMBINING, "FILE HANDLE", None)  # None: a call of a macro


def run_session(files: DataFiles, outputs: Sequence[Path] = ()) -> Session:
    """A fault does not end the run, but is left in the output's `faults`. Then SAVE writes nothing."""
    session, output = Session(files), files.output
    commands, unreadable = read_commands(read_text(files.syntax, files.options.encoding), session)
    session.files.expect(token.unquoted for each in commands if each.name in _NAMING_FILES for token in each.tokens)
    try:
        _run_all(commands, session)
    except faults.Stop:
        _withhold_rest(commands, session)
    except InputError as error:  # in writing out a macro or DO REPEAT, or in transformations that no procedure follows
        output.fail(error)
        _withhold_rest(commands, session)
    if unreadable:
        output.fail(unreadable)
    if not output.faults:
        session.files.finish(outputs)
    _note_reading(commands, session)
    return session


def _run_all(commands: Sequence[Command], session: Session) -> None:
    previous = None
    for command in written_out(commands, session):
        session.program.line, session.program.decimal = command.line, session.decimal or "."
        if faults.is_stray(command):
            faults.pass_over(command, previous, _HANDLERS, session)
        else:
            try:
                _run(command, session)
            except InputError as error:
                faults.recover(command, error, session)
        previous = command
    if session.program.branches:
        branch = session.program.branches[-1]
        raise unclosed(branch.opening, branch.name, branch.end)
    session.transform()


def _withhold_rest(commands: Sequence[Command], session: Session) -> None:
    line = session.program.line
    for command in commands:
        if command.line > line and command.name in command_names.PROCEDURES and command.name in _HANDLERS:
            session.output.withhold(command.cursor(), Message.of("It comes after a fault that may bear on any data."))


def _note_reading(commands: Sequence[Command], session: Session) -> None:
    """What was done in reading the file, and the columns that the syntax names. Spellings are never merged here."""
    named = {fold(token.typed) for command in commands for token in command.tokens}
    for note in session.files.notes:
        if note.code != "levels_merged" and (not note.about or named & {fold(name) for name in note.about}):
            session.notify(note.code or "reading", "note", note.words, *note.about)


def _run(command: Command, session: Session) -> None:
    name, cursor = command.name or "", command.cursor()
    if refusal := faults.refusal(command):
        raise refusal
    if session.fault and name in (*_TRANSFORMATIONS, "DO REPEAT") and name != "SET":
        return  # the data are lost already
    if session.program.branches and name not in _TRANSFORMATIONS and name not in command_names.SETTINGS:
        branch = session.program.branches[-1]
        opening = f"the {branch.name} on line {branch.opening.line.number}"
        session.lose_data(Lost((f"It depends on {opening}, which is not closed.",)))
        raise cursor.expected(f"{branch.end} first, to close {opening}", command.tokens[0])
    with located(cursor):
        if name in _HANDLERS and (name not in _ONLY_IF or _ONLY_IF[name](command.cursor(), session)):
            _HANDLERS[name](cursor, session)
            cursor.finish()
        else:
            skipped.skip(command, session)
