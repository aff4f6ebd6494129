"""The state that lasts from one command to the next."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import polars as pl

from betaweight.data.source import Variable
from betaweight.errors import InputError
from betaweight.frozen import frozen
from betaweight.spec import DEFAULT_SEED
from betaweight.spss.data_files import DataFiles
from betaweight.spss.macros import Macros
from betaweight.spss.program import Program
from betaweight.spss.saved_files import Saved
from betaweight.spss.tokens import Cursor, Lost
from betaweight.spss.workspace import Workspace, fold
from betaweight.wording.messages import Message


@frozen
class Bootstrap:
    """A BOOTSTRAP command, waiting for its procedure."""

    line: int
    resamples: int | None  # None for a method that betaweight lacks
    level: float
    percentile: bool
    complete: tuple[str, ...]  # the keys of the variables on which a case must be valid
    include_user_missing: bool


class Session:
    def __init__(self, files: DataFiles) -> None:
        self.files, self.output = files, files.output
        self.notify, self.skip = self.output.notify, self.output.skip
        self.program = Program()
        self.datasets: dict[str, Workspace] = {}
        self.active_name: str | None = None
        self.macros = Macros()
        self.bootstrap: Bootstrap | None = None
        self.decimal: str | None = None  # from SET
        self.preserved: list[tuple[str | None, int, int, str]] = []  # the decimal mark, seed, MXLOOPS and folder
        self.seed = DEFAULT_SEED
        self.most_loops = 40  # SPSS's default for MXLOOPS
        self._active: Workspace | None = None
        self._temporary: Workspace | None = None

    @property
    def has_data(self) -> bool:
        return self._active is not None or self.files.data is not None or bool(self.files.opened)

    @property
    def permanent(self) -> Workspace:
        if self._active is None:
            with self._losing_data("the data, which could not be read"):
                self._active = self.files.given()
        return self._active

    @property
    def workspace(self) -> Workspace:
        """The data as the next procedure will see them."""
        workspace = self._temporary or self.permanent
        if workspace.fault:
            raise InputError(workspace.fault)
        return workspace

    @property
    def fault(self) -> Message | None:
        workspace = self._temporary or self._active
        return workspace.fault if workspace else None

    @property
    def temporary(self) -> bool:
        return self._temporary is not None

    def transform(self) -> None:
        if self.has_data and not self.fault:
            with self._losing_data("transformations that could not be carried out"):
                self.program.run(self.workspace)

    def begin_temporary(self) -> None:
        if not self.temporary:
            self.transform()
            self._temporary = self.permanent.copy()

    @contextmanager
    def reading_cases(self) -> Iterator[Workspace]:
        """A procedure: waiting transformations are carried out before it, and TEMPORARY and BOOTSTRAP end with it."""
        self.transform()
        yield self.workspace
        self._temporary = self.bootstrap = None

    def pass_cases(self) -> None:
        """As a procedure that has no use for the cases, so that it may pass over data that are lost."""
        self.transform()
        self._temporary = self.bootstrap = None

    def lose_data(self, lost: Message, lasting: bool = True) -> None:
        """The active data can no longer be trusted: for good, or for as long as TEMPORARY holds."""
        self._active = self._active or Workspace("no data", 0)
        for workspace in filter(None, [self._temporary, self._active if lasting or not self._temporary else None]):
            workspace.fault = workspace.fault or lost
        self.program = Program(self.program.line)

    def leave_unwritten(self, file: str, cause: str, lost: Lost | None = None) -> None:
        """A file or dataset that a skipped or `lost` command would have written must not be read as it was before."""
        if fold(file) not in self.datasets:
            self.files.saved.skip(self.files.full(file), cause, lost)
        elif fold(file) != self.active_name:
            self.datasets[fold(file)] = unfilled(cause, lost)

    @contextmanager
    def _losing_data(self, cause: str) -> Iterator[None]:
        try:
            yield
        except InputError:
            self.lose_data(Lost((f"It depends on {cause}.",)))
            raise

    def add_saved(self, variable: Variable, values: pl.Series) -> None:
        """A column that a procedure saves outlasts TEMPORARY."""
        if not self.permanent.find(variable.name):
            self.permanent.add(variable, values)
            return
        # Data that were saved after an earlier run already hold the column. SPSS complains, keeps it and goes on.
        message = (
            f"Line {self.program.line} saves {variable.name}, which the data already have. As in SPSS, the old column "
            f"stays. To replace it, put DELETE VARIABLES {variable.name} before that line."
        )
        self.notify("name_taken", "warning", message, variable.name)

    def put_aside(self) -> None:
        """Leave the active data. They stay open if they have a name."""
        if self.active_name:
            self.transform()
        self.program, self._temporary, self._active, self.active_name = Program(self.program.line), None, None, None

    def open(self, workspace: Workspace) -> None:
        self.put_aside()
        self._active = workspace

    def replace(self, workspace: Workspace) -> None:
        """Other cases in place of the active data, under the same name."""
        self.program, self._temporary, self._active = Program(self.program.line), None, workspace
        if self.active_name:
            self.datasets[self.active_name] = workspace

    def activate(self, name: str) -> None:
        if name != self.active_name:
            self.put_aside()
            self._active, self.active_name = self.datasets[name], name

    def name_active(self, name: str) -> None:
        if self.has_data:
            self.close([self.active_name])
            self.datasets[name], self.active_name = self.permanent, name

    def close(self, names: Iterable[str | None]) -> None:
        """Closing the active dataset only takes its name away."""
        for name in names:
            self.datasets.pop(name or "", None)
        if self.active_name not in self.datasets:
            self.active_name = None

    def save(self, file: str, workspace: Workspace, cursor: Cursor) -> None:
        """OUTFILE names a dataset or a file."""
        if fold(file) == self.active_name:
            self.replace(workspace)
        elif fold(file) in self.datasets:
            self.datasets[fold(file)] = workspace
        else:
            suffix = ".zsav" if fold(file).endswith(".zsav") else ".sav"
            self.files.saved.add(Saved(self.files.full(file), cursor, workspace, suffix))

    def skip_part(self, cursor: Cursor, part: str) -> None:
        self.skip(cursor, f"skipped {part}, which betaweight does not run")


def unfilled(cause: str, lost: Lost | None = None) -> Workspace:
    """A dataset that this command would have filled."""
    nothing = Workspace("no data", 0)
    nothing.fault = lost or Message.of(f"These data would have come from {cause}, which betaweight skips.")
    return nothing
