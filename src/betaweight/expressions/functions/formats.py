"""SPSS's formats, such as F8.2 and ADATE10, for reading text as numbers and for writing numbers as text."""

import re
from collections.abc import Callable
from decimal import ROUND_HALF_UP, Context, Decimal

import polars as pl

from betaweight import limits
from betaweight.data.source import Variable
from betaweight.errors import InputError
from betaweight.expressions.functions.arithmetic import divide
from betaweight.expressions.functions.dates import date_of
from betaweight.expressions.functions.signature import only_finite
from betaweight.frozen import frozen
from betaweight.wording.words import listing

_NUMBERS = ("F", "N", "E", "COMMA", "DOT", "DOLLAR", "PCT")
_DATE_ORDERS = {"DATE": "dmy", "EDATE": "dmy", "DATETIME": "dmy", "ADATE": "mdy", "SDATE": "ymd", "YMDHMS": "ymd"}
_READABLE = (*_NUMBERS, "A", *_DATE_ORDERS, "TIME")
_DISPLAY_ONLY = ("JDATE", "QYR", "MOYR", "WKYR", "DTIME", "MTIME", "WKDAY", "MONTH", "AHEX", "Z")
_CURRENCIES = ("CCA", "CCB", "CCC", "CCD", "CCE")
_MONTH_NAMES = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_CLOCK = r"(?P<hours>[0-9]+):(?P<minutes>[0-9]+)(?::(?P<seconds>[0-9.]+))?"


@frozen
class Format:
    type: str = "F"
    width: int = 8
    decimals: int = 0

    @classmethod
    def parse(cls, text: str) -> "Format":
        match = re.fullmatch(r"([A-Z]+)([0-9]{0,5})(?:\.([0-9]{0,2}))?", text.upper())
        if not match or match[1] not in (*_READABLE, *_DISPLAY_ONLY, *_CURRENCIES):
            raise InputError(f"'{text}' is not a format. Formats look like F8.2, A20 or ADATE10.")
        width = int(match[2] or (limits.SYNTAX_STRING_WIDTH if match[1] == "A" else 40))
        if not 1 <= width <= limits.SYNTAX_STRING_WIDTH:
            raise InputError(f"The width of {text} must be from 1 to {limits.SYNTAX_STRING_WIDTH:,}.")
        return cls(match[1], width, int(match[3] or 0))

    @property
    def is_text(self) -> bool:
        return self.type in ("A", "AHEX")

    @property
    def is_date(self) -> bool:
        return self.type in _DATE_ORDERS

    def variable(self, name: str) -> Variable:
        return Variable(name, "text" if self.is_text else "date" if self.is_date else "number")

    def read(self, text: pl.Expr, *, implied_decimals: bool = False, decimal: str = ".") -> pl.Expr:
        """Null where the text does not fit. With implied decimals, F4.2 reads 1234 as 12.34."""
        if self.type not in _READABLE:
            raise InputError(f"betaweight cannot read the format {self.type}. It reads {listing(_READABLE, most=20)}.")
        if self.is_text:
            return text.str.slice(0, self.width).str.strip_chars_end(" ")
        text = text.str.strip_chars()
        if self.is_date:
            return _date(text, _DATE_ORDERS[self.type])
        if self.type == "TIME":
            return _clock(text.str.extract_groups(f"^{_CLOCK}$"))
        point = {"DOT": ",", "COMMA": ".", "DOLLAR": "."}.get(self.type, decimal)
        if self.type in ("COMMA", "DOT", "DOLLAR", "PCT"):
            text = text.str.replace_all("[$%.]" if point == "," else "[$%,]", "")
        if point == ",":
            text = pl.when(~text.str.contains(".", literal=True)).then(text.str.replace(",", ".", literal=True))
        number = only_finite(text.cast(pl.Float64, strict=False))
        if implied_decimals and self.decimals:
            return pl.when(text.str.contains("[.eE]")).then(number).otherwise(divide(number, 10.0**self.decimals))
        return number

    def writer(self) -> Callable[[float], str]:
        if self.type not in ("F", "N"):
            raise InputError(f"STRING() writes the formats F and N, but not {self.type}.")
        return self._write

    def _write(self, number: float) -> str:
        for decimals in range(self.decimals, -1, -1):
            exact = Decimal(repr(number)).quantize(Decimal(10) ** -decimals, ROUND_HALF_UP, Context(prec=500))
            text = f"{abs(exact) if exact == 0 else exact:f}"
            if self.type == "N":
                text = text.replace(".", "").rjust(self.width, "0") if number >= 0 else "."
            elif decimals:
                text = re.sub(r"^(-?)0\.", r"\1.", text)
            if len(text) <= self.width:
                return text.rjust(self.width)
        return "*" * self.width


def _field(parts: pl.Expr, name: str) -> pl.Expr:
    return parts.struct.field(name).cast(pl.Float64, strict=False)


def _clock(parts: pl.Expr) -> pl.Expr:
    return _field(parts, "hours") * 3600 + _field(parts, "minutes") * 60 + _field(parts, "seconds").fill_null(0)


def _date(text: pl.Expr, order: str) -> pl.Expr:
    pattern = "[-/., ]+".join(f"(?P<{part}>{'[0-9A-Za-z]+' if part == 'm' else '[0-9]+'})" for part in order)
    parts = text.str.extract_groups(f"^{pattern}(?:[ T]+{_CLOCK})?$")
    named = parts.struct.field("m").str.slice(0, 3).str.to_lowercase()
    by_name = named.replace_strict(_MONTH_NAMES, range(1, 13), default=None, return_dtype=pl.Float64)
    month, day = _field(parts, "m").fill_null(by_name), _field(parts, "d")
    date = date_of(_field(parts, "y"), month, day)
    return pl.when(month.is_between(1, 12) & (day >= 1)).then(date + _clock(parts).fill_null(0))
