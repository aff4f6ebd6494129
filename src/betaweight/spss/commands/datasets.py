"""Keeping several datasets open, and naming the folders and files that later commands mean."""

from betaweight.spss.data_files import read_code_page
from betaweight.spss.file_paths import is_absolute
from betaweight.spss.reading import Reader, ignored, one_of, read_subcommands
from betaweight.spss.session import Session, unfilled
from betaweight.spss.tokens import Cursor
from betaweight.spss.workspace import Workspace, fold


def new_file(cursor: Cursor, session: Session) -> None:
    session.open(Workspace("an empty file", 0))


def change_folder(cursor: Cursor, session: Session) -> None:
    session.files.folder = session.files.full(session.files.named(cursor))


def file_handle(cursor: Cursor, session: Session) -> None:
    files, handle = session.files, cursor.name("a name for the file").typed
    readers: dict[str, Reader] = {"NAME": files.named, "ENCODING": read_code_page, "MODE": one_of("CHARACTER")}
    asked = read_subcommands(cursor, readers | {"LRECL": Cursor.number})  # lines may have any length
    if "NAME" not in asked:
        raise cursor.expected("/NAME")
    file = files.full(asked["NAME"])
    if files.folder and not is_absolute(file):  # or the folder of CD would be put in front again
        file = f"{files.syntax.parent.absolute()}/{file}"
    files.handles[fold(handle)], files.code_pages[file] = file, asked.get("ENCODING")


def dataset(cursor: Cursor, session: Session) -> None:
    """DATASET NAME, ACTIVATE, COPY, DECLARE and CLOSE."""
    action = cursor.command.removeprefix("DATASET ")
    typed = (action == "CLOSE" and cursor.take("ALL", "*")) or cursor.name("a dataset's name").typed
    name, datasets = fold(typed), session.datasets
    if cursor.keyword("WINDOW"):
        ignored(cursor)
    if action == "NAME":
        session.name_active(name)
    elif action == "COPY":
        session.pass_cases()  # which ends TEMPORARY, so the copy is without it
        session.close([name])
        datasets[name] = session.permanent.copy()
    elif action == "DECLARE":
        datasets.setdefault(name, unfilled(f"the command that fills {typed}, declared on line {cursor.line}"))
    elif action == "CLOSE":
        session.close(list(datasets) if name == "all" else [session.active_name if name == "*" else name])
    elif name in datasets:
        session.activate(name)
    elif session.active_name is None:
        session.name_active(name)  # pasted syntax begins so, with its data opened by hand
    else:
        message = (
            f"DATASET ACTIVATE on line {cursor.line} names {typed}, which the syntax never opens. As in SPSS, the data "
            "in use stay in use. If it is another file, put GET FILE and DATASET NAME before that line."
        )
        session.notify("unknown_dataset", "warning", message, typed)
        datasets[name] = datasets[session.active_name]
