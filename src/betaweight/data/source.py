"""What the rest of the program sees of any data: described variables, and their rows in chunks."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import field
from pathlib import Path
from typing import Literal, NamedTuple, TypeVar

import polars as pl

from betaweight.frozen import frozen
from betaweight.wording.messages import Message, Words
from betaweight.wording.voices import COMMAND_LINE, PYTHON

T = TypeVar("T")
Kind = Literal["number", "date", "labelled", "text", "boolean"]
Role = Literal["model", "categorical", "verbatim", "cluster"]  # a cluster is verbatim, with spellings merged as levels
Step = Callable[[pl.DataFrame, int], T]
"""Work on one chunk, given with the count of data rows before it. It must pickle, to run on a cluster."""


@frozen
class Convention:
    """How a column's values were written. None is for what the column did not show."""

    decimal: str | None = None  # "." or ","
    date_order: str | None = None  # "dmy" or "mdy"
    unit: str | None = None  # a sign that was dropped, such as "%" or "$", or for a time "s", "h" or "d"
    clock: str | None = None  # what 59:30 is: "h:m" or "m:s"
    century: int | None = None  # the first of the hundred years that two digits stand for
    words: tuple[str, ...] = ()  # such as NA, that are levels here though they often mean missing

    @property
    def seconds(self) -> int | None:
        """In one unit of a time or a duration."""
        return {"s": 1, "h": 3_600, "d": 86_400}.get(self.unit or "")


@frozen
class Variable:
    """One column, and its type in a chunk.

    `number`, `date` (days since 1970) and `labelled` (codes that all have labels) are Float64, where null or NaN is
    missing. `text` is an Enum of its levels in order, and `boolean` an Enum of its false and true spellings.
    """

    name: str
    kind: Kind = "number"
    label: str | None = None
    value_labels: Mapping[float | str, str] = field(default_factory=dict)
    levels: tuple[str, ...] = ()  # of the Enum
    missing_values: tuple[float | str, ...] = ()
    missing_ranges: tuple[tuple[float, float], ...] = ()
    coded_missing: int = 0  # cells that held one of those codes
    nominal: bool = False  # the file calls it nominal, which real files get wrong
    single: bool = False  # stored in 32 bits, so rounding is coarser
    problem: Words | None = None  # why it cannot be used whatever it holds, such as a name that occurs twice
    format: str | None = None  # as SPSS shows it: "A8", "F8.2"
    measure: str | None = None  # SPSS's "nominal", "ordinal" or "scale"
    width: int | None = None  # of its column in SPSS's Data View
    convention: Convention = field(default=Convention(), compare=False)
    unit: str | None = None  # as the user gave it: "mmHg"
    ordered: bool = False  # the user put its levels in order. It is then labelled, with the codes 1, 2, 3

    @property
    def categorical(self) -> bool:
        return self.kind in ("labelled", "text", "boolean")


@frozen
class Note:
    """Something that reading skipped, converted or merged. `code` is a finding code, where it deserves a finding."""

    words: Words
    about: tuple[str, ...] = ()
    code: str | None = None

    @property
    def message(self) -> str:
        return Message.of(self.words).worded(PYTHON)

    def to_dict(self) -> dict[str, object]:
        """As `describe --json` gives it."""
        return {"message": Message.of(self.words).worded(COMMAND_LINE), "about": self.about, "code": self.code}

    def __repr__(self) -> str:
        return f"Note(message={self.message!r}, about={self.about!r}, code={self.code!r})"


@frozen
class ReadOptions:
    sheet: str | None = None
    header_row: int | None = None
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    date_order: str | None = None
    scheduler: str | None = None
    every_row: bool = False  # each row below the names is a case, even a blank one or one that looks like totals


class Wishes(NamedTuple):
    """The options of `Source.load`."""

    categorical: Collection[str]
    verbatim: Collection[str]
    missing_codes: Mapping[str, Sequence[str]]
    like: Mapping[str, Convention]

    def of(self, name: str) -> tuple[Role, tuple[str, ...], Convention | None]:
        role: Role = "categorical" if name in self.categorical else "model"
        if name in self.verbatim:
            role = "cluster" if name in self.categorical else "verbatim"
        return role, tuple(self.missing_codes.get(name, ())), self.like.get(name)


class Dataset(ABC):
    """Chosen columns of a source. Their meaning is settled on all rows, before any filter or group."""

    variables: Mapping[str, Variable]
    notes: Sequence[Note]

    @property
    @abstractmethod
    def frame(self) -> pl.DataFrame | None:
        """All rows, if they are held in memory."""

    @abstractmethod
    def map(self, step: Step[T]) -> Iterator[T]:
        """One pass: `step` of each chunk, in row order. There is always a chunk, and a chunk may be empty."""

    def chunks(self) -> Iterator[pl.DataFrame]:
        return self.map(_itself)


def _itself(chunk: pl.DataFrame, _rows_before: int) -> pl.DataFrame:
    return chunk


class Source(ABC):
    """An opened file or frame. Its column names are known, and its rows may not have been read."""

    name: str  # for messages
    names: Sequence[str]
    paths: Sequence[Path] = ()
    options = ReadOptions()
    temporary = False  # a working copy, as of an upload, so reports give its name and not its path
    weight: str | None = None  # the frequency weight that the file has switched on

    def load(
        self,
        names: Sequence[str],
        *,
        categorical: Collection[str] = (),
        verbatim: Collection[str] = (),
        missing_codes: Mapping[str, Sequence[str]] | None = None,
        like: Mapping[str, Convention] | None = None,
    ) -> Dataset:
        """Read these columns, with missing codes turned to null.

        A column in `categorical` is compared as written: it is text if it has words, or codes that floats would merge.
        One in `verbatim` only names cases: it comes as String or in a whole-number type, and has no levels. One in
        both names clusters: it is verbatim, but spellings that would be one level are one name.
        `like` settles what a column leaves in doubt, as another file settled it.
        """
        return self.load_as(names, Wishes(categorical, verbatim, missing_codes or {}, like or {}))

    @abstractmethod
    def load_as(self, names: Sequence[str], wishes: Wishes) -> Dataset: ...

    @abstractmethod
    def read(self) -> "InMemory":
        """Every column as stored. One that `load` would refuse stays text."""

    def check_unchanged(self) -> None:  # noqa: B027
        """Raise an InputError if a file was modified after it was opened."""


class InMemory(Source):
    """A source whose rows have all been read. `Table` provides it."""

    cells: pl.DataFrame  # as they were stored

    @property
    @abstractmethod
    def frame(self) -> pl.DataFrame:
        """The same, with the numbers and dates of a text file as such."""

    @property
    @abstractmethod
    def variables(self) -> Mapping[str, Variable]: ...
