"""The type that a column of text can take in a file with types, such that nothing is lost.

Reading asks what a cell means, and `008.45` means 8.45. A copy asks whether the cell could be spelled again from the
number. `008.45`, `+41`, `2E10` and `1.10` beside `1.2` could not, so their columns stay text.
"""

from collections.abc import Callable, Iterable
from functools import partial

import polars as pl

from betaweight.data.cleaning.numerals import MARKERS
from betaweight.frozen import frozen

_WHOLE = "(?:0|[1-9][0-9]{0,14})"  # a double holds 15 digits
# In these patterns M is the decimal mark. Programs give an exponent a sign, and codes such as 2E10 have none.
_SHORTEST = rf"^-?(?:{_WHOLE}(?:M0)?|{_WHOLE}?M[0-9]*[1-9]|[0-9](?:M[0-9]+)?[eE][+-][0-2]?[0-9]{{1,2}})$"
_FIXED = rf"^-?{_WHOLE}?M[0-9]+$"
_TOO_LONG = r"^-?[0M]*[1-9](?:M?[0-9]){17,}$"  # 17 digits spell any double
_DATE, _CLOCK = "[12][0-9]{3}-[0-9]{2}-[0-9]{2}", r"[0-9]{1,2}:[0-9]{2}:[0-9]{2}(?:\.[0-9]{1,3})?"
_PROVES = r"^\D*(?:[0-9]*M(?:[0-9]{1,2}|[0-9]{4,})|0M[0-9]+|[0-9]+(?:G[0-9]{3})+M[0-9]+)\D*$"
_GLANCE = 50  # cells, which rule most types out cheaply


def _pattern(pattern: str, mark: str) -> str:
    return pattern.replace("M", f"[{mark}]").replace("G", "[,' ]" if mark == "." else "[.' ]")


def proves_mark(text: pl.Series, mark: str) -> bool:
    """Whether a number has this decimal mark where it cannot be grouping thousands."""
    return text.str.contains(_pattern(_PROVES, mark)).any()


def as_number(text: pl.Series, mark: str) -> pl.Series:
    text = text if mark == "." else text.str.replace(",", ".", literal=True)
    numbers = text.cast(pl.Float64, strict=False)
    if numbers.null_count() > text.null_count():
        numbers = text.str.strip_chars().cast(pl.Float64, strict=False)
    return numbers.fill_nan(None)


def as_moment(text: pl.Series) -> pl.Series:
    full = text.str.strip_chars().str.replace("T", " ", literal=True).str.replace(f"^({_DATE})$", "${1} 00:00:00")
    return full.str.to_datetime("%Y-%m-%d %H:%M:%S%.f", time_unit="us", strict=False)


def _as_time(text: pl.Series) -> pl.Series:
    return text.str.to_time("%H:%M:%S%.f", strict=False)


def _as_truth(text: pl.Series) -> pl.Series:
    return text.replace_strict({"TRUE": True, "FALSE": False}, default=None, return_dtype=pl.Boolean)


@frozen
class TextType:
    """A type, and the cells that it holds whole."""

    pattern: str
    convert: Callable[[pl.Series], pl.Series]
    format: str | None = None  # as SPSS spells it
    sure: bool = False  # the pattern is enough, which it is not for 2024-02-31

    def holds(self, text: pl.Series) -> bool:
        for cells in (text[:_GLANCE], text):
            like = cells.str.contains(self.pattern)
            if not like.all() and not _values(cells.filter(~like)).str.contains(self.pattern).all():
                return False
        return self.sure or not self.convert(_values(text)).has_nulls()


def _values(text: pl.Series) -> pl.Series:
    """Without padding, and without the cells that mark a missing value."""
    text = text.drop_nulls().str.strip_chars()
    return text.filter(~text.str.to_lowercase().is_in(list(MARKERS)))


class TypeSearch:
    """The types that hold all the cells of a column seen so far. A workbook's times and truth values were real ones."""

    def __init__(self, mark: str, *, workbook: bool) -> None:
        self._mark, self._workbook = mark, workbook
        self._left: list[TextType] | None = None

    def see(self, cells: pl.Series) -> None:
        text = cells.alias("cell")
        if self._left is None:
            first = _values(text[:_GLANCE])
            if not len(first) and not len(first := _values(text)):
                return
            self._left = list(self._candidates(first[0]))
        if self._left and text.filter(text.str.len_bytes() > 18).str.contains(_pattern(_TOO_LONG, self._mark)).any():
            self._left = []
        self._left = [each for each in self._left if each.holds(text)]

    @property
    def found(self) -> TextType | None:
        return self._left[0] if self._left else None

    def _candidates(self, first: str) -> Iterable[TextType]:
        mark = self._mark
        number = partial(as_number, mark=mark)
        yield TextType(f"^-?{_WHOLE}$", lambda text: number(text).cast(pl.Int64), sure=True)
        if 0 < (decimals := len(first.partition(mark)[2])) <= 16:  # 3.50, where all have two decimals
            fixed = _pattern(_FIXED, mark).replace("[0-9]+$", f"[0-9]{{{decimals}}}$")
            yield TextType(fixed, number, f"F{max(len(first) + 2, 8)}.{decimals}", sure=True)
        yield TextType(_pattern(_SHORTEST, mark), number, sure=True)
        midnight = "(?: 00:00:00)?" if self._workbook else ""
        yield TextType(f"^{_DATE}{midnight}$", lambda text: as_moment(text).cast(pl.Date))
        yield TextType(f"^{_DATE}[ T]{_CLOCK}$", as_moment)
        if self._workbook:
            yield TextType(f"^{_CLOCK}$", _as_time)
            yield TextType("^(?:TRUE|FALSE)$", _as_truth)
