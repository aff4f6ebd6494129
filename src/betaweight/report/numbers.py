"""Numbers that are read together, and statistics with their symbols in italics."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from betaweight.report.document import Interval, Spans, Text, rich, spans, stat
from betaweight.wording.numbers import (
    MOST_DECIMALS,
    Style,
    decimals_needed,
    fixed,
    format_level,
    format_number,
    relation,
    with_exponent,
)

STARS_NOTE = rich(r"\**p* < .05. \*\**p* < .01. \*\*\**p* < .001.")

_COLUMN_DECIMALS = 4  # as far as a small value may lengthen its ordinary neighbours


def shared_decimals(values: Iterable[float | Interval | None]) -> int:
    """The decimals for values of style "number" that are read together: a column, or B with its SE and interval.

    Two, or more where a value would lose its meaning. A value far smaller than the rest does not lengthen them all:
    it takes its own decimals or an exponent. An interval counts by its half-width, as a limit may be near zero by luck.
    """
    sizes = (_half_width(value) if isinstance(value, Interval) else value for value in values)
    needs = {decimals_needed(size) for size in sizes if size and math.isfinite(size)}
    most = min(max(_COLUMN_DECIMALS, min(needs, default=2) + 2), MOST_DECIMALS)
    return max((need for need in needs if need <= most), default=2)


def telling_sizes(row: Sequence[float | Interval | None]) -> list[float | Interval | None]:
    """One row's values for `shared_decimals`. An estimate far smaller than its interval is near zero by luck, so
    one digit of it is enough: it counts as the largest value that starts in the same decimal place."""
    reach = min((_half_width(each) or 0 for each in row if isinstance(each, Interval)), default=0)
    return [
        9 * 10.0 ** math.floor(math.log10(abs(each))) if isinstance(each, float) and 0 < abs(each) < reach / 4 else each
        for each in row
    ]


def interval_ends(interval: Interval, style: Style = "number", decimals: int | None = None) -> tuple[str, str]:
    """An interval's two limits, with enough digits to tell them apart."""
    low, high = interval.low, interval.high
    if style != "number":
        return format_number(low, style), format_number(high, style)
    decimals = shared_decimals([interval]) if decimals is None else decimals
    limits = _limit(low, decimals), _limit(high, decimals)
    if limits[0] == limits[1] and low and high and low < high:
        # Past about ten digits the gap is rounding noise.
        digits = 1 + math.ceil(math.log10(abs(high) / (high - low)))
        if digits <= 10 and "e" in limits[0]:
            return with_exponent(low, digits), with_exponent(high, digits)
        if digits <= 10:
            decimals = max(decimals, decimals_needed(high - low))
            return fixed(low, decimals), fixed(high, decimals)
    return limits


def _limit(value: float | None, decimals: int) -> str:
    """It is longer than the other limit only where it would otherwise print as zero."""
    is_small = value and 0.5 < abs(value) * 10**decimals < 1
    return fixed(value, decimals) if value and is_small else format_number(value, decimals=decimals)


def format_interval(low: float | None, high: float | None, style: Style = "number", decimals: int | None = None) -> str:
    """`[2.94, 4.40]`, or an empty string when neither limit is known."""
    limits = interval_ends(Interval(low, high), style, decimals)
    return f"[{limits[0] or '—'}, {limits[1] or '—'}]" if any(limits) else ""


def statement(symbol: Text, value: float | None, style: Style = "number", decimals: int | None = None) -> Spans:
    """`R² = .352` or `R² < .001`, for prose. A `str` symbol goes through `stat`."""
    return spans([stat(symbol) if isinstance(symbol, str) else symbol, f" {relation(value, style, decimals)}"])


def format_p(p: float | None) -> Spans:
    """`p = .032` or `p < .001`, for prose."""
    return statement("p", p, "p")


def format_ci(
    low: float | None, high: float | None, level: float = 0.95, style: Style = "number", decimals: int | None = None
) -> str:
    """`95% CI [2.94, 4.40]`, for prose."""
    return f"{format_level(level)} CI {format_interval(low, high, style, decimals) or 'not available'}"


def format_test(symbol: str, df: Iterable[float], value: float | None, p: float | None) -> Spans:
    """`F(2, 117) = 8.31, p < .001`, for prose."""
    name = stat(symbol) + f"({', '.join(format_number(one, 'df') for one in df)})"
    return statement(name, value, "statistic") + ", " + format_p(p)


def f_text(test: Mapping[str, Any], prefix: str = "", symbol: str = "F") -> Spans:
    """Of a record with `f`, `df1`, `df2` and `p`, each after the `prefix`. Nothing where the test is undefined."""
    f, df1, df2, p = (test[prefix + key] for key in ("f", "df1", "df2", "p"))
    return spans("") if f is None or p is None else format_test(symbol, (df1, df2), f, p)


def stars(p: float | None) -> str:
    """The mark that `STARS_NOTE` explains, from the unrounded p."""
    return "" if p is None else "*" * sum(p < alpha for alpha in (0.05, 0.01, 0.001))


def _half_width(interval: Interval) -> float | None:
    return None if interval.low is None or interval.high is None else interval.high / 2 - interval.low / 2
