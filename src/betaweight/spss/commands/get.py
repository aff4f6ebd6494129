"""GET, GET STATA, GET SAS and IMPORT, which open files that describe themselves."""

from betaweight.errors import InputError
from betaweight.spss import lists
from betaweight.spss.commands.dictionary import rename
from betaweight.spss.data_files import read_code_page
from betaweight.spss.file_paths import base_name
from betaweight.spss.reading import Reader, ignored, read_subcommands
from betaweight.spss.saved_files import NeverWritten, Saved
from betaweight.spss.session import Session
from betaweight.spss.tokens import Cursor
from betaweight.spss.workspace import Workspace, fold


def get(cursor: Cursor, session: Session) -> None:
    cursor.take("/")
    cursor.keyword("FILE", "DATA")
    cursor.take("=")
    file = session.files.named(cursor)
    session.put_aside()
    code_page = next(map(read_code_page, cursor.ahead("ENCODING")), None)  # it is needed first, wherever it stands
    try:
        workspace = opened(file, code_page, session)
    except NeverWritten as error:
        # Often only other skipped commands use it. So the fault waits for one that does need the data.
        session.lose_data(error.message)
        session.skip(cursor, "opened no data", error.message)
        cursor.pass_rest()
        return
    workspace.filter, workspace.split = None, ()
    others = dict.fromkeys(("MAP", "ENCODING", "TYPE", "FORMATS"), ignored)
    if "FORMATS" in read_subcommands(cursor, reshaping(workspace) | others):
        advice = "Value labels come from a .sas7bcat beside the data, with their name or named formats."
        session.skip(cursor, "did not follow /FORMATS", advice)
    session.open(workspace)


def reshaping(workspace: Workspace) -> dict[str, Reader]:
    """These act as they are read, since each sees the names that the one before has left."""
    return {
        "KEEP": lambda cursor: workspace.keep(lists.variables(cursor, workspace)),
        "DROP": lambda cursor: workspace.delete(lists.variables(cursor, workspace)),
        "RENAME": lambda cursor: rename(cursor, workspace),
    }


def opened(file: str, code_page: str | None, session: Session) -> Workspace:
    files, dataset = session.files, session.datasets.get(fold(file))
    if dataset and dataset.fault:
        raise InputError(dataset.fault)
    if dataset:
        return dataset.copy()
    found = files.resolve(file)
    if isinstance(found, Saved):
        return found.workspace.copy()
    path = found or files.data_path
    is_that_kind = path and base_name(file).endswith(fold(path.suffix))
    return files.workspace(files.table(found, encoding=code_page if is_that_kind else None))
