"""What a data file is to hold, and the conversions that its writers share."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, count
from pathlib import Path

import polars as pl

from betaweight.data.cleaning.dates import as_numbers
from betaweight.data.cleaning.rules import Request
from betaweight.data.source import Variable
from betaweight.frozen import frozen


@frozen
class Style:
    """Choices for a text file. A workbook takes `header` and `sheet`."""

    separator: str | None = None  # by default a tab for .tsv, a semicolon beside decimal commas, and else a comma
    decimal: str = "."
    quote: str = '"'
    header: bool = True
    encoding: str = "utf-8"
    bom: bool | None = None  # by default, if there are accents
    sheet: str = "Data"


@frozen
class Contents:
    frames: Iterator[pl.DataFrame]  # at least one, all of the same types
    variables: Mapping[str, Variable]
    weight: str | None = None
    style: Style = Style()
    nameless: frozenset[str] = frozenset()  # columns whose heading was empty
    original: Path | None = None  # the file that they came from


def flattened(values: pl.Series) -> pl.Series:
    """The column under a plain name, in a type that a format of numbers, dates and text can hold."""
    values, dtype = values.alias("cell"), values.dtype
    if dtype.is_nested() or dtype in (pl.Object, pl.Binary):
        return pl.Series("cell", [None if cell is None else str(cell) for cell in values.to_list()], pl.String)
    if dtype in (pl.Duration, pl.Null):
        return as_numbers(values)
    return values.fill_nan(None) if dtype.is_float() else values


def outgrows_double(values: pl.Series, digits: int) -> bool:
    """Whether a double would lose some of the values: a long ID, a time zone, or less than a millisecond."""
    dtype = values.dtype
    if isinstance(dtype, pl.Datetime) and dtype.time_zone:
        return True
    if dtype in (pl.Datetime, pl.Time):
        return (values.dt.nanosecond() % 1_000_000 != 0).any()
    if dtype.is_integer() or dtype.is_decimal():
        return (values.to_physical().cast(pl.Float64).abs() >= 10.0**digits).any()
    return False


def spelled_out(values: pl.Series) -> pl.Series:
    """As text, with nothing lost."""
    if isinstance(values.dtype, pl.Datetime):
        return values.dt.to_string("%Y-%m-%d %H:%M:%S%.f%:z" if values.dtype.time_zone else "%Y-%m-%d %H:%M:%S%.f")
    return values.dt.to_string("%H:%M:%S%.f") if values.dtype == pl.Time else values.cast(pl.String)


def without_codes(values: pl.Series, variable: Variable) -> pl.Series:
    """Where a format cannot declare that 999 is missing, the cell is left empty, or it would be read as a value."""
    if not (variable.missing_values or variable.missing_ranges):
        return values
    comparable = values.cast(pl.String) if is_text(values.dtype) else as_numbers(values)
    return values.set(Request(variable, values.dtype).without_codes(comparable)[0].is_null(), None)


def is_text(dtype: pl.DataType) -> bool:
    return dtype in (pl.String, pl.Categorical, pl.Enum)


def free_name(name: str, taken: set[str], stem: str | None = None) -> str:
    """Take the name, or else `stem_2`, `stem_3` and so on. SPSS ignores case, so `taken` is in folded case."""
    tries = chain([name], (f"{stem or name}_{number}" for number in count(2)))
    name = next(each for each in tries if each.casefold() not in taken)
    taken.add(name.casefold())
    return name


def aligned(
    frames: Iterable[pl.DataFrame], others: Iterable[pl.DataFrame]
) -> Iterator[tuple[pl.DataFrame, pl.DataFrame]]:
    """Each frame with the same rows of the others, which come in at least one chunk of any size."""
    others = iter(others)
    held = next(others)
    for frame in frames:
        pieces, rows = [held], held.height
        while rows < frame.height:
            if (piece := next(others, None)) is None:
                raise ValueError("The new columns have fewer rows than the source.")
            pieces.append(piece)
            rows += piece.height
        held = pl.concat(pieces)
        yield frame, held[: frame.height]
        held = held[frame.height :] if rows > frame.height else held.clear()
    if held.height or any(piece.height for piece in others):
        raise ValueError("The new columns have more rows than the source.")
