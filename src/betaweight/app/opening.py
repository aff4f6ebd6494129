"""The job that reads a chosen file. The analysis changes only once that has worked."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from betaweight.app.data import Data
from betaweight.app.jobs import Job
from betaweight.app.state import State
from betaweight.app.terms import variables_in
from betaweight.data import open_source
from betaweight.data.source import ReadOptions
from betaweight.errors import InputError
from betaweight.spec import READING
from betaweight.wording.words import listing


@contextmanager
def _doubts_allowed() -> Iterator[None]:
    """The page asks about those once the file is open."""
    try:
        yield
    except InputError as error:
        if error.option not in READING:
            raise


class Opening(Job):
    """`change` is made again when the job ends, so that a click in the meantime is not lost."""

    def __init__(self, change: Callable[[State], State], before: State, changed: Callable[[], None]) -> None:
        self.change, self._before, self._state = change, before, change(before)
        super().__init__(changed, "Reading the file")
        self.data: Data | None = None

    def work(self) -> None:
        file, draft = self._state.file, self._state.draft
        if (new := self._state.new_cases) and new != self._before.new_cases:
            with _doubts_allowed():
                open_source(new.path, ReadOptions(every_row=True), strict=False)
        if file is None or self._state.wanted is not None or file == self._before.file:
            return
        with _doubts_allowed():
            self.data = Data(file, draft.reading())
        if self.data is None:
            return
        known = {name.casefold() for name in (*self.data.names, *draft.new_variables)}
        lacking = sorted(name for name in variables_in(draft.outcome) if name.casefold() not in known)
        if self._before.wanted not in (None, "", file.name) and lacking:
            raise InputError(f"{file.name} has no {listing(lacking)}, so it is not the data of this analysis.")
