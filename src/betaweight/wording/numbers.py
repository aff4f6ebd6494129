"""The one number formatter, after APA 7. Tables, prose, findings and messages all use it, so they always agree."""

import math
from typing import Literal, TypeAlias

Style: TypeAlias = Literal["text", "count", "df", "number", "statistic", "fine", "bounded", "r2", "p", "percent"]
MINUS = "−"

_HUGE = 1e10  # from here up, and past MOST_DECIMALS, a value is written with an exponent
MOST_DECIMALS = 6
_ALPHAS = (0.01, 0.05, 0.10)
# Halves round away from zero, as in SPSS and by hand, even when binary holds 2.675 a hair short, or a fit
# leaves a mean of 10.605 a few bits short.
_NUDGE = 1 + 2**-51


def format_number(value: float | None, style: Style = "number", decimals: int | None = None) -> str:
    """A value as it is printed. None and NaN give an empty string.

    number     1,234.57  0.004  3.80e−15   in the data's units: B, SE, M, SS
    statistic  12.35  0.00                 always two decimals: t, F, β, VIF
    fine       0.017  0.000                always three decimals: Cook's D, f²
    bounded    .35  −.07  .996             cannot exceed 1: r, reliability
    r2         .352  < .001  > .999
    p          .032  < .001  > .999  .0496
    percent    25.3%                       from the fraction 0.253
    count      1,234  1,234.50
    df         1234  17.25                 no separator, as APA asks; also for row numbers and years

    `decimals`, from `shared_decimals`, applies to "number". In prose use `statement`, as some styles print `<` or `>`.
    """
    if value is None or value != value:
        return ""
    if math.isinf(value):
        return "∞" if value > 0 else MINUS + "∞"
    match style:
        case "number":
            return _number(value, decimals)
        case "statistic":
            return fixed(value, 2)
        case "fine":
            return fixed(value, 3)
        case "bounded":
            return _bounded(value)
        case "r2":
            return "< .001" if 0 < value < 0.0005 else _below_one(value)
        case "p":
            return _p(value)
        case "percent":
            return _percent(100 * value)
        case "count":
            return _count(value)
        case "df":
            return _count(value).replace(",", "")
        case "text":
            return as_typed(value)
    raise ValueError(f"There is no number style {style!r}")


def as_typed(value: object) -> str:
    """A code, a label or an option's value as users would type it: 1031, not 1031.0 or 1,031."""
    return f"{value:.15g}" if isinstance(value, float) else str(value)


def format_precise(value: float, digits: int = 4) -> str:
    """A value to calculate with, as in an equation: so many significant digits, and at least two decimals."""
    power = int(f"{value:.{digits - 1}e}".partition("e")[2])
    return fixed(value, max(2, digits - 1 - power)) if -4 <= power < 10 else with_exponent(value, digits - 1)


def format_level(level: float) -> str:
    """`95%` or `97.5%`, from a confidence level."""
    return f"{100 * level:.10g}%"


def format_limit(value: float) -> str:
    """A limit that the user chose, such as α: .05, .10, .001."""
    digits = f"{value:.12f}".rstrip("0")
    return digits.ljust(4, "0").removeprefix("0") if value >= 1e-9 else f"{value:g}"


def relation(value: float | None, style: Style = "number", decimals: int | None = None) -> str:
    """What follows a symbol: `= .352`, `< .001` or `not available`."""
    shown = format_number(value, style, decimals)
    return shown if shown.startswith(("<", ">")) else f"= {shown}" if shown else "not available"


def p_text(p: float | None) -> str:
    return f"p {relation(p, 'p')}"


def whole_percent(share: float) -> str:
    """A rough share in a sentence. It never rounds to none or to all."""
    return format_number(share, "percent") if 0 < share < 0.005 or 0.995 <= share < 1 else fixed(100 * share, 0) + "%"


def amount(value: float) -> str:
    """A value in the data's own units, to four digits and with no trailing zeros."""
    return format(value, "z,.0f" if 1000 <= abs(value) < 1e15 else "z.4g").replace("-", MINUS)


def decimals_needed(value: float) -> int:
    """Enough that rounding moves a value by a fifth at most: 0.03, but 0.014 and 0.003."""
    size = abs(value)
    return 2 if size >= 0.025 else math.ceil(math.log10(2.5) - math.log10(size) - 1e-9)


def _number(value: float, decimals: int | None) -> str:
    if value == 0:
        return fixed(value, 2 if decimals is None else decimals)
    if decimals is None or abs(value) < 10.0**-decimals:
        decimals = decimals_needed(value)
    return fixed(value, decimals) if decimals <= MOST_DECIMALS else with_exponent(value)


def fixed(value: float, decimals: int) -> str:
    if abs(value) >= _HUGE:
        return with_exponent(value)
    value = value * _NUDGE + math.copysign(10.0 ** (-decimals - 9), value)
    return f"{value:z,.{decimals}f}".replace("-", MINUS)


def with_exponent(value: float, decimals: int = 2) -> str:
    digits, power = f"{value:.{decimals}e}".split("e")
    return f"{digits}e{int(power):+}".replace("-", MINUS)


def _no_zero(value: float, decimals: int) -> str:
    shown = fixed(value, decimals)
    return shown.replace("0.", ".", 1) if shown.startswith(("0.", MINUS + "0.")) else shown


def _is_one(value: float) -> bool:
    return abs(value) >= 1 - 1e-14


def _below_one(value: float) -> str:
    if abs(value) >= 0.9995 and not _is_one(value):
        return "> .999" if value > 0 else f"< {MINUS}.999"
    return _no_zero(value, 3)


def _bounded(value: float) -> str:
    # 1.00 would claim a perfect relation.
    return _below_one(value) if abs(value) >= 0.995 and not _is_one(value) else _no_zero(value, 2)


def _p(p: float) -> str:
    if p < 0.001:
        return "< .001"
    if p > 0.999:
        return "> .999"
    for alpha in _ALPHAS:
        # A significant p must not round up to the limit that it is under.
        if alpha - 0.00051 < p < alpha and _no_zero(p, 3) == _no_zero(alpha, 3):
            longer = _no_zero(p, 4)
            return longer if float(longer) < alpha else f"< {_no_zero(alpha, 3)}"
    return _no_zero(p, 3)


def _percent(percent: float) -> str:
    if 1e-12 < percent < 0.05:
        return "< 0.1%"
    if 99.95 <= percent < 100 - 1e-12:
        return "> 99.9%"
    return fixed(percent, 1) + "%"


def _count(value: float) -> str:
    whole = round(value)
    if abs(value - whole) <= 1e-12 * abs(value) and abs(value) < 1e15:
        return f"{whole:,}".replace("-", MINUS)
    return _number(value, 2)
