"""All that the user has chosen, and how opening a file changes it."""

from collections.abc import Iterable, Sequence
from dataclasses import field, replace
from itertools import takewhile
from pathlib import Path

from betaweight import example
from betaweight.app.draft import Draft
from betaweight.app.folder import base_name
from betaweight.data import open_source
from betaweight.errors import InputError
from betaweight.frozen import frozen
from betaweight.saved import located, read_analysis
from betaweight.wording.words import listing


@frozen
class File:
    """`called` is what reports and commands say: for an upload its own name, never the place of our copy."""

    path: str
    called: str
    written: str = ""  # the relative path by which a saved analysis named it

    @classmethod
    def on_disk(cls, path: str | Path) -> "File":
        whole = str(Path(path).expanduser().absolute())
        return cls(whole, whole)

    @classmethod
    def named_in(cls, analysis: Path, written: str) -> "File":
        file = cls.on_disk(located(written, analysis.parent))
        return replace(file, written=written) if file.path == str(analysis.parent / written) != written else file

    @classmethod
    def uploaded(cls, path: Path) -> "File":
        return cls(str(path), path.name)

    @property
    def name(self) -> str:
        return base_name(self.called)

    @property
    def saved_as(self) -> str:
        """Never a whole path, which would tie a copy of the project to the folder that it came from."""
        return self.called if self == EXAMPLE else self.written or self.name


@frozen
class State:
    """Only `file` and `new_cases` are ever read. A path in the draft or in `wanted` is no more than a name."""

    draft: Draft = field(default_factory=Draft)
    file: File | None = None
    new_cases: File | None = None
    wanted: str | None = None  # the data of a saved analysis, which the user has yet to choose; "" if it names none


EXAMPLE = File.on_disk(example.PATH)


def example_state() -> State:
    return State(Draft.of(example.SPEC), EXAMPLE)


def first_state(data: str | None) -> State:
    """The user named this path, so a saved analysis may bring its own files, as it does with `betaweight run`."""
    if data is None:
        return State()
    if data == "-":
        raise InputError("The app cannot read standard input. Name a file.")
    if not _is_saved(Path(data)):
        _refuse_syntax(Path(data))
        if not Path(data).expanduser().exists():
            open_source(data)  # a pattern, or else it says what is missing
        return State(file=File.on_disk(data))
    path = Path(data).expanduser().absolute()
    saved = read_analysis(path, str(path))
    file, new_cases = (File.named_in(path, each) if each else None for each in (saved.data, saved.spec.predict))
    draft = Draft.reopened(saved).with_options(predict=new_cases and new_cases.called)
    if file is None or not (Path(file.path).exists() or "*" in file.path):
        return State(draft, None, new_cases, wanted=file.name if file else "")
    return State(draft, file, new_cases)


def with_uploads(state: State, paths: Sequence[Path], past: Iterable[State] = ()) -> State:
    """A data file, a saved analysis, or a saved analysis together with the files that it names.

    Data that were open before, or awaited, get their analysis back from the `past`, which has the latest first.
    """
    files = [File.uploaded(path) for path in paths if not _is_saved(path)]
    saved = [path for path in paths if _is_saved(path)]
    if len(saved) == 1:
        state = _with_saved(state, saved[0], files)
        files = [file for file in files if file != state.new_cases]
    if len(files) > 1 or len(saved) > 1:
        raise InputError(f"You chose {listing(path.name for path in paths)}. Open one data file at a time.")
    if not files:
        return state
    if saved or state.wanted is not None:
        return replace(state, file=files[0], wanted=None)
    since_closing = takewhile(lambda each: each != State(), (state, *past))
    own = (each for each in since_closing if files[0].name == (each.wanted or (each.file and each.file.name)))
    return replace(next(own, State()), file=files[0], wanted=None)


def with_new_cases(state: State, path: Path) -> State:
    return replace(state, draft=state.draft.with_options(predict=path.name), new_cases=File.uploaded(path))


def _with_saved(state: State, path: Path, files: Sequence[File]) -> State:
    """It may come from anyone, so the files that it names are looked for only among those that the user chose."""
    saved = read_analysis(path, path.name)
    spec, named = saved.spec, saved.data
    chosen = {file.name: file for file in (state.new_cases, state.file, *files) if file}
    new_cases = chosen.get(base_name(spec.predict or ""))
    draft = Draft.reopened(saved).with_options(predict=new_cases.called if new_cases else base_name(spec.predict or ""))
    file = EXAMPLE if named == EXAMPLE.called else chosen.get(base_name(named or ""))
    return State(draft, file or state.file, new_cases, wanted=None if file else base_name(named or ""))


def _is_saved(path: Path) -> bool:
    return path.suffix.lower() == ".toml"


def _refuse_syntax(path: Path) -> None:
    if path.suffix.lower() == ".sps":
        raise InputError(f"{path.name} is SPSS syntax. Start the app with no file, and open it there.")
