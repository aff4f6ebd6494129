"""The small grammar of a sentence: lists and plurals."""

from collections.abc import Iterable

from betaweight.wording.numbers import format_number

_NUMBERS = ("no", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


def separators(count: int, last: str = "and", mark: str = ",") -> list[str]:
    """What stands before each item of a list, with APA's serial comma. Items that hold commas want ";" as `mark`."""
    if count < 2:
        return [""] * count
    if count == 2:
        return ["", f" {last} " if mark == "," else f", {last} "]
    return ["", *[f"{mark} "] * (count - 2), f"{mark} {last} "]


def listing(words: Iterable[str], last: str = "and", most: int = 8) -> str:
    """Join words as in a sentence: "a, b, and c". A long list is cut short."""
    items = list(words)
    if len(items) > most:
        items = [*items[: most - 1], f"{len(items) - most + 1:,} more"]
    return "".join(before + item for before, item in zip(separators(len(items), last), items, strict=True))


def plural(count: float, one: str, many: str | None = None) -> str:
    return one if count == 1 else many or f"{one}s"


def counted(count: float, one: str, many: str | None = None) -> str:
    """`1 case` or `1,200 cases`."""
    return f"{format_number(count, 'count')} {plural(count, one, many)}"


def number_word(count: float) -> str:
    """APA spells out the numbers below ten."""
    return _NUMBERS[int(count)] if count in range(10) else format_number(count, "count")


def how_many(count: int) -> str:
    return number_word(count) if count else "none"


def spelled(count: float, one: str) -> str:
    """As `counted`, for a paper: `three cases`."""
    return f"{number_word(count)} {plural(count, one)}"
