"""Which data a file's name in the syntax stands for: those it saved earlier, those given to the run, or a file."""

import codecs
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from betaweight import limits
from betaweight.data import Table, open_source
from betaweight.data.formats.text import encoding_of
from betaweight.data.source import Note, ReadOptions
from betaweight.errors import InputError
from betaweight.spss import file_paths
from betaweight.spss.conversion import notes_of, workspace_of
from betaweight.spss.file_paths import base_name, folder_name
from betaweight.spss.output import Output
from betaweight.spss.saved_files import NeverWritten, Saved, SavedFiles, Unwritten
from betaweight.spss.tokens import Cursor
from betaweight.spss.workspace import Workspace, fold
from betaweight.wording.messages import named

_GIVEN = "the data given with " + named("data")


def read_text(path: Path, code_page: str | None) -> str:
    """`code_page` is for a file that is not Unicode. Without one, SPSS's own first line may name it."""
    try:
        if path.stat().st_size > limits.SYNTAX_BYTES:
            raise InputError(f"{path.name} has more than {limits.SYNTAX_BYTES:,} bytes, which is the limit for syntax.")
        raw = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check its name and folder.") from None
    declared = re.match(rb"\* Encoding: (windows-\d+)", raw)
    code_page = code_page or (declared[1].decode() if declared else None)
    try:
        is_wide = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        is_unicode = is_wide or raw.isascii() or raw.decode(errors="ignore").encode() == raw
        encoding = code_page if code_page and not is_unicode else encoding_of(raw, path.name)
        return raw.decode(encoding).removeprefix("\ufeff")
    except (LookupError, UnicodeError):
        advice = "Name its encoding with " + named("encoding") + "."
        raise InputError(f"{path.name} cannot be read as {code_page}. " + advice, "encoding") from None


def read_code_page(cursor: Cursor) -> str | None:
    """The value of ENCODING. Unicode shows itself, and Locale names no code page."""
    token = cursor.next()
    if token.unquoted.upper().startswith(("UTF", "LOCALE", "SYSTEM", "DETECT", "AUTO")):
        return None
    try:
        "".encode(token.unquoted)  # some codecs are not of text
        return codecs.lookup(token.unquoted).name
    except (LookupError, ValueError):
        raise cursor.expected("an encoding in quotes, such as 'UTF8' or 'windows-1250'", token) from None


class DataFiles:
    """A path of None stands for the data given to the run. If there are `opened` files, no other is looked for."""

    def __init__(
        self, syntax: Path, data: object, options: ReadOptions, save_folder: Path | None, opened: Sequence[Path] | None
    ) -> None:
        self.output = Output(syntax.name)
        self.syntax, self.data, self.options, self.opened = syntax, data, options, opened
        self.data_path = Path(data).expanduser() if isinstance(data, str | os.PathLike) else None
        self.inputs = [syntax, *([self.data_path] if self.data_path else [])]
        self.saved = SavedFiles(syntax.parent, save_folder, self.output, offered=opened is None)
        self.folder = ""  # from CD
        self.handles: dict[str, str] = {}
        self.code_pages: dict[str, str | None] = {}  # of the files of FILE HANDLE
        self.notes: list[Note] = []  # from reading
        self._homes = [path.parent for path in self.inputs]
        self._replaced: str | None = None  # the name of the file that the given data stand for
        self._replaced_folder: str | None = None  # and its folder, if the syntax and the given path share one
        self._tables: dict[tuple[Path | None, ReadOptions], Table] = {}
        self._workspaces: dict[Table, Workspace] = {}
        self._typed: dict[Path | None, str] = {}  # how the syntax first named each file that it opened

    def expect(self, files: Iterable[str]) -> None:
        """The given data stand for the file of their own name if the syntax opens one, and else for the first."""
        if self.data_path:
            own = [file for file in files if base_name(file).rpartition(".")[0] == fold(self.data_path.stem)]
            folder = folder_name(str(self.data_path.absolute()))
            self._replaced = base_name(own[0]) if own else None
            self._replaced_folder = folder if folder in map(folder_name, own) else None

    def given_are_active(self) -> None:
        """Files are about to be joined to the active data. If those are the given data, no such file is."""
        self._replaced = self._replaced or "the data in use"

    def named(self, cursor: Cursor) -> str:
        """Read a file's name, which may be a handle or begin with one."""
        file = cursor.next().typed if cursor.at_name else cursor.text("a file's name in quotes").strip()
        first, *rest = re.split(r"[\\/]", file)
        return "/".join([self.handles[fold(first)], *rest]) if fold(first) in self.handles else file

    def full(self, file: str) -> str:
        return file if file_paths.is_absolute(file) or not self.folder else f"{self.folder}/{file}"

    def resolve(self, file: str) -> Saved | Path | None:
        full = self.full(file)
        saved = self.saved.at(full) or self._perhaps_saved(full)
        if isinstance(saved, Saved):
            return saved
        if saved and saved.lost:
            raise InputError(saved.lost)
        if saved is None and self._is_replaced(full):
            self._opening(full, None)
            return None
        found, name = self._find(full), file_paths.parts(full)[-1]
        # What SPSS wrote in the author's own run will do, but not the file as it was before that command.
        if saved and (found is None or found in self._typed or self._was_opened(full)):
            raise NeverWritten(f"{file} would have been written by {saved.cause}, which betaweight skips.")
        if found is None and self.opened is not None:
            raise InputError(f"The syntax reads {name}, which is not open. Use " + named("data") + ".")
        if found is None:
            hint = "or name it with " + named("data") if self.data is None else "as " + _GIVEN
            hint += f" stand for {self._replaced}." if self.data is not None else "."
            raise InputError(f"Cannot find {file}. Put {name} beside {self.syntax.name}, " + hint)
        self._opening(full, found)
        self.inputs.append(found)
        return found

    def given(self) -> Workspace:
        if self.data is None and self.opened:
            return self.workspace(self.table(self.opened[0]))
        if self.data is None:
            problem = "No data are open, as the syntax has no GET FILE above this."
            raise InputError(f"{problem} Name the data with " + named("data") + ".", "data")
        return self.workspace(self.table(None))

    def table(self, path: Path | None, **asked: Any) -> Table:
        """The run's reading options come before those that the syntax asks for. They describe only the given data."""
        own = self.options if path is None or self.data is None else ReadOptions()
        options = replace(own, **{name: value for name, value in asked.items() if getattr(own, name) is None})
        if (path, options) not in self._tables:
            self._tables[path, options] = table = open_source(path or self.data, options).read()
            self.inputs += table.paths
        return self._tables[path, options]

    def workspace(self, table: Table) -> Workspace:
        if table not in self._workspaces:
            self._workspaces[table] = workspace_of(table)
            self.notes += notes_of(table, self._workspaces[table])
        return self._workspaces[table].copy()

    def lines(self, path: Path, code_page: str | None) -> pl.Series:
        text = read_text(path, self.options.encoding or code_page).replace("\r\n", "\n").replace("\r", "\n")
        return pl.Series(text.rstrip("\n").split("\n"))

    def finish(self, outputs: Sequence[Path]) -> None:
        """Called last, so that a run which fails writes nothing, and every input is known."""
        self.saved.write(self._is_input, outputs)
        if self.data is not None and None not in self._typed and all(path for path, _ in self._tables):
            self.output.notify("data_unused", "warning", "No command in the syntax needed " + _GIVEN + ".")

    def _find(self, full: str) -> Path | None:
        if self.opened is None:
            return file_paths.find(full, self._homes)
        return next((path for path in self.opened if fold(path.name) == base_name(full)), None)

    def _is_input(self, path: Path) -> bool:
        is_namesake = fold(path.name) in map(base_name, self._typed.values())
        return is_namesake or any(each.exists() and path.samefile(each) for each in self.inputs)

    def _was_opened(self, full: str) -> bool:
        return any(self._is_same(full, other) for other in self._typed.values())

    def _is_same(self, one: str, other: str) -> bool:
        return file_paths.identity(one, self.syntax.parent) == file_paths.identity(other, self.syntax.parent)

    def _perhaps_saved(self, full: str) -> Saved | Unwritten | None:
        """clean.sav is C:\\study\\clean.sav only if SPSS was working in that folder, so there must be no rival."""
        first, *others = [*self.saved.perhaps_at(full), None]
        if isinstance(first, Saved) and (any(others) or self._was_opened(full) or self._find(full)):
            raise InputError(
                f"{full} could be {first.file}, which {first.cause} saves, or another file of that name. "
                "Type the same path in both commands, or give the two files different names."
            )
        return first

    def _is_replaced(self, full: str) -> bool:
        if self.data is None:
            return False
        self._replaced = self._replaced or base_name(full)
        if self._replaced != base_name(full):
            return False
        if self._replaced_folder:
            is_namesake = folder_name(full) != self._replaced_folder
        else:
            is_namesake = not self._is_same(full, self._typed.get(None, full))
        # A namesake is another file if it is found in a folder of the name that was typed.
        found = self._find(full) if is_namesake else None
        return not (found and folder_name(str(found.absolute())) == folder_name(full))

    def _opening(self, full: str, found: Path | None) -> None:
        first = self._typed.setdefault(found, full)
        if self._is_same(first, full) or file_paths.could_be_one(first, full):
            return
        taken = (found.name if self.opened else str(found)) if found else _GIVEN
        if file_paths.are_neighbours(first, full):
            raise InputError(
                f"{first} and {full} are different files, but both lead to "
                + taken
                + f". Put each in a folder of its own name beside {self.syntax.name}, or give them different names."
            )
        advice = ". If they are different files, give them different names."
        self.output.notify("same_file", "warning", f"{first} and {full} were both taken to be " + taken + advice)
