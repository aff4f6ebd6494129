"""The files that the syntax saves: kept for a later GET, and written once the whole run has succeeded."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, count
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from betaweight.data.writing.contents import Style
from betaweight.errors import InputError
from betaweight.files import check_outputs
from betaweight.spss import file_paths
from betaweight.spss.conversion import table_of
from betaweight.spss.output import Output
from betaweight.spss.tokens import Cursor, Lost
from betaweight.spss.workspace import Workspace, fold
from betaweight.wording.messages import Message, named


class NeverWritten(InputError):
    """A file would have come from a command that is skipped."""


class Saved(NamedTuple):
    file: str  # with the folder of CD
    cursor: Cursor
    workspace: Workspace
    suffix: str | None  # None if betaweight does not write this type
    style: Style = Style()
    replaces: bool = True

    @property
    def cause(self) -> str:
        return self.cursor.place


class Unwritten(NamedTuple):
    """A file that a skipped command would have written."""

    file: str
    cause: str
    lost: Lost | None = None  # if the command was not skipped, but failed


class SavedFiles:
    def __init__(self, home: Path, folder: Path | None, output: Output, offered: bool = True) -> None:
        """`offered` says whether the user could have named a folder."""
        self._offered = offered
        self._home, self._folder, self._output = home, folder, output
        self._files: dict[tuple[str, ...], Saved | Unwritten] = {}

    def add(self, saved: Saved) -> None:
        name, key = file_paths.parts(saved.file)[-1], file_paths.identity(saved.file, self._home)
        earlier = self._files.pop(key, None)
        if self._folder is None and saved.suffix:
            remedy = "name a folder with " + named("save_folder") if self._offered else "use the command line"
            advice = "To have it written, " + remedy + "."
            self._output.skip(saved.cursor, f"did not write {name}", advice)
        elif self._folder and isinstance(earlier, Saved) and earlier.suffix:
            self._output.skip(earlier.cursor, f"was skipped, because line {saved.cursor.line} saves {name} again")
        workspace = saved.workspace.without_dropped()
        workspace.name, self._files[key] = name, saved._replace(workspace=workspace)

    def skip(self, file: str, cause: str, lost: Lost | None = None) -> None:
        self._files[file_paths.identity(file, self._home)] = Unwritten(file, cause, lost)

    def at(self, file: str) -> Saved | Unwritten | None:
        return self._files.get(file_paths.identity(file, self._home))

    def perhaps_at(self, file: str) -> list[Saved | Unwritten]:
        return [saved for saved in self._files.values() if file_paths.could_be_one(file, saved.file)]

    def write(self, is_input: Callable[[Path], bool], outputs: Sequence[Path]) -> None:
        """`outputs` are the run's other files, such as its report."""
        if self._folder is None or not (named_files := list(self._named())):
            return
        from betaweight.data.writing.write import write_table

        folder = self._folder.expanduser().resolve()
        if not folder.is_dir():
            raise InputError(f"Cannot save in {self._folder}, which is not a folder. Create it first.", "save_folder")
        paths = {folder / name: saved for name, saved in named_files if self._may_write(folder / name, saved, is_input)}
        check_outputs([*outputs, *paths])
        for path, saved in paths.items():
            write_table(path, table_of(saved.workspace), saved.style)
            self._output.notify("file_saved", "note", f"{saved.cause} wrote {path}.")

    def _may_write(self, path: Path, saved: Saved, is_input: Callable[[Path], bool]) -> bool:
        advice = "Name another folder with " + named("save_folder") + "."
        if path.is_symlink():
            reason = "is a link to another file"
        elif path.exists() and is_input(path):
            reason = "is an input, and inputs are never written to"
        elif path.exists() and not saved.replaces:
            reason, advice = "exists", Message.of("To write over it, add /REPLACE.")
        else:
            return True
        self._output.skip(saved.cursor, f"did not write {path}, because that {reason}", advice)
        return False

    def _named(self) -> Iterator[tuple[str, Saved]]:
        """All go into one folder, where a second part.sav becomes part-2.sav."""
        taken = set()
        for saved in self._files.values():
            if isinstance(saved, Saved) and saved.suffix:
                stem = re.sub(r'[<>:"|?*\x00-\x1f]', "_", PureWindowsPath(saved.workspace.name).stem).lstrip(".")
                tries = (f"{stem or 'data'}{tag}{saved.suffix}" for tag in chain([""], (f"-{n}" for n in count(2))))
                name = next(each for each in tries if fold(each) not in taken)
                taken.add(fold(name))
                yield name, saved
