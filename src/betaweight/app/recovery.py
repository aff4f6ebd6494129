"""The last analysis of each of a few data files, written at every change, so that a crash loses no work."""

import json
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

from betaweight.app.draft import Draft, as_tuples
from betaweight.app.home import private_file
from betaweight.app.state import File, State, example_state
from betaweight.errors import InputError
from betaweight.files import replacing
from betaweight.frozen import frozen
from betaweight.spec import OPTIONS

_KEPT = 3  # so that a look at another file does not cost the work on this one


@frozen
class Recent:
    """The whole draft, since a saved analysis can hold neither an unfinished model nor a value that is refused."""

    name: str  # of the data
    time: datetime
    draft: Draft
    file: File | None = None  # only one that the user named by its path; the copy of an upload is gone
    new_cases: File | None = None

    def resumed(self, state: State) -> State:
        file = state.file if state.file and state.file.name == self.name else _still_there(self.file)
        return State(self.draft, file or state.file, _still_there(self.new_cases), None if file else self.name)


class Recovery:
    """With no folder, nothing is kept beyond this run."""

    def __init__(self, folder: Path | None = None) -> None:
        self._folder, self._warned = folder, False
        self.recent = sorted(self._read(), key=lambda each: each.time, reverse=True)

    def keep(self, state: State) -> None:
        if state.file is None or state.wanted is not None or state.draft == Draft() or state == example_state():
            return
        files = (file if file and file.path == file.called else None for file in (state.file, state.new_cases))
        latest = Recent(state.file.name, datetime.now().astimezone(), state.draft, *files)
        self.recent = [latest, *(each for each in self.recent if each.name != latest.name)]
        for each in self.recent[_KEPT:]:
            self.forget(each.name)
        if self._folder:
            self._write(self._folder, latest)

    def offered(self, state: State) -> list[Recent]:
        """For a file that has just been opened afresh."""
        return [each for each in self.recent if state.file and each.name == state.file.name and state.draft == Draft()]

    def forget(self, name: str) -> None:
        self.recent = [each for each in self.recent if each.name != name]
        if self._folder:
            with suppress(OSError):
                (self._folder / _file_name(name)).unlink()

    def _write(self, folder: Path, recent: Recent) -> None:
        try:
            with replacing(private_file(folder / _file_name(recent.name))) as file:
                private_file(file).write_text(_converter().dumps(recent), encoding="utf-8")
        except (OSError, InputError) as error:
            if not self._warned:
                print(f"betaweight: the analysis is not being kept for the next start. {error}", file=sys.stderr)
            self._warned = True

    def _read(self) -> Iterator[Recent]:
        for path in self._folder.glob("analysis-*.json") if self._folder else ():
            with suppress(Exception):  # one that is damaged, or from another release, must not stop the app
                recent = _converter().structure(json.loads(path.read_text(encoding="utf-8")), Recent)
                yield replace(recent, draft=_restored(recent.draft))


@cache
def _converter() -> Any:
    from cattrs.preconf.json import make_converter

    return make_converter()


def _file_name(name: str) -> str:
    return f"analysis-{sha256(name.encode(errors='replace')).hexdigest()[:12]}.json"


def _still_there(file: File | None) -> File | None:
    return file if file and ("*" in file.path or Path(file.path).exists()) else None


def _restored(draft: Draft) -> Draft:
    if unknown := draft.options.keys() - OPTIONS.keys():
        raise KeyError(unknown)
    options = {name: as_tuples(value) for name, value in draft.options.items()}
    return replace(draft, options=options, kept=tuple(map(_restored, draft.kept)))
