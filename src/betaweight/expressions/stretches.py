"""Which columns a shortened name, or `q1 to q5`, stands for."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from betaweight.errors import InputError, match_name
from betaweight.expressions.grammar import quote
from betaweight.wording.words import listing


def one_column(typed: str, columns: Sequence[str], option: str) -> str:
    """A * stands for any text, since a form's export has whole questions for names."""
    if "*" in typed and typed.casefold() not in map(str.casefold, columns):
        pattern = re.sub(r"[?[]", r"[\g<0>]", typed.casefold())
        found = [name for name in columns if fnmatchcase(name.casefold(), pattern)]
        if len(found) > 1:
            raise InputError(f"{typed} fits {listing(found, most=3)}. Type enough of it to tell one column.", option)
        typed = found[0] if found else typed
    return match_name(typed, columns, option=option)


def columns_between(first: str, last: str, columns: Sequence[str], option: str) -> Sequence[str]:
    """In the order of the file, as in SPSS. Surveys often shuffle their items, so their numbers must agree."""
    first, last = (one_column(name, columns, option) for name in (first, last))
    in_file = columns[columns.index(first) : columns.index(last) + 1]
    numbers = _numbers(first, last, columns)
    low, high = sorted((numbers.get(first, 0), numbers.get(last, 0)))
    numbered = sorted((name for name in numbers if low <= numbers[name] <= high), key=numbers.__getitem__)
    if not in_file:
        if numbered and numbers[first] < numbers[last]:
            return numbered
        raise InputError(f"{first} comes after {last} in the data. Write {last} to {first}.", option)
    # Where a number is lacking, another column may stand for it, as q3r does for q3.
    whole = len(numbered) > high - low
    by_place, by_number = set(in_file), set(numbered)
    left_out = [name for name in numbered if name not in by_place]
    taken_in = [name for name in in_file if name not in by_number and (whole or name in numbers)]
    if numbered and (left_out or taken_in):
        found = [
            f"{verb} {listing(names, most=5)}"
            for verb, names in (("leaves out", left_out), ("takes in", taken_in))
            if names
        ]
        raise InputError(
            f"In the order of the file, {first} to {last} {', and '.join(found)}. List the columns that you mean. "
            f"By their numbers, they are: {', '.join(map(quote, numbered[:200]))}",
            option,
        )
    return in_file


def _numbers(first: str, last: str, columns: Sequence[str]) -> dict[str, int]:
    """If two names differ in just one number, that of each column which is named as they are."""
    one, other = (re.split(r"([0-9]{1,9})", name) for name in (first, last))
    differing = [at for at, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1]]
    if len(one) != len(other) or len(differing) != 1 or differing[0] % 2 == 0:
        return {}
    before, after = (re.escape("".join(parts)) for parts in (one[: differing[0]], one[differing[0] + 1 :]))
    pattern = re.compile(f"{before}([0-9]{{1,9}}){after}")
    return {name: int(found[1]) for name in columns if (found := pattern.fullmatch(name))}
