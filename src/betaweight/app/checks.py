"""What an edit must know of the data: a click that makes no sense is refused, and none has an effect on the side."""

import re
from collections.abc import Mapping, Sequence

from betaweight.app.data import Data, Info
from betaweight.app.draft import Draft
from betaweight.app.edits import set_type
from betaweight.app.terms import variables_in
from betaweight.data.cleaning.typed_codes import may_be_two, ranges_of
from betaweight.errors import InputError
from betaweight.wording.messages import Message, listed, setting
from betaweight.wording.words import listing, plural


def refuse_categories(variables: Mapping[str, Info], names: Sequence[str]) -> None:
    """Arithmetic on their codes would run, and mean nothing."""
    for info in (variables[name] for name in names if name in variables and variables[name].kind == "categorical"):
        problem = f"{info.name} holds categories, which have no logarithm, square or spline."
        if info.stored in ("labelled", "number"):
            raise InputError(f"{problem} If its codes form a scale, first use " + setting(numeric=info.name) + ".")
        raise InputError(problem)


def codes_in(typed: str, name: str, data: Data | None) -> list[str]:
    """Each code of a list. Text that a cell holds, such as `-9,9` or `No, never`, is one code."""
    typed = typed.strip()
    if data and data.holds(name, typed):
        is_text = (info := data.variables(Draft()).get(name)) and info.stored == "text"
        return [typed.replace(",", ".") if may_be_two(typed) and not is_text else typed]
    pieces = [each.strip() for each in re.split(r";|,\s" if re.search(r";|,\s", typed) else ",", typed)]
    numbers = [each.split() if all(map(ranges_of, each.split())) else [each] for each in pieces]
    return [code for each in numbers for code in each]


def with_types_kept(before: Draft, after: Draft, data: Data) -> tuple[Draft, Message]:
    """A variable counts as categories if all its values have labels, so a missing code can change its type."""
    if before.get("missing_code") == after.get("missing_code"):
        return after, Message()
    old, new = data.variables(before), data.variables(after)
    used = set(after.variables) - variables_in(after.outcome)
    changed = [
        name
        for name in old
        if name in used and {old[name].stored, new[name].stored} == {"number", "labelled"} and not new[name].treated
    ]
    for name in changed:
        after = set_type(after, name, old[name].kind)
    if not (slopes := [name for name in changed if old[name].kind == "numeric"]):
        return after, Message()
    keeps = plural(len(slopes), "it keeps its slope", "they keep their slopes")
    words = f"Every value of {listing(slopes)} now has a label, but {keeps}."
    return after, f"{words} For groups, use " + listed(setting(categorical=name) for name in slopes) + "."
