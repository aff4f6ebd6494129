"""What is to be made of a file's columns, as plain data: read from a Spec, and completed by what the rows teach."""

import csv
import math
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import field, replace
from fnmatch import fnmatchcase
from graphlib import CycleError, TopologicalSorter
from typing import Any

from betaweight.errors import InputError, match_name, placed
from betaweight.expressions.compute import resolve
from betaweight.expressions.grammar import parse, quote, spell
from betaweight.expressions.stretches import columns_between
from betaweight.expressions.tree import Node, names_in
from betaweight.frozen import frozen
from betaweight.spec import Spec
from betaweight.wording.messages import named, phrase

Pairs = Iterable[tuple[str, str]]


@frozen
class Scale:
    items: tuple[str, ...]
    reversed: tuple[str, ...]
    fewest: int  # items that a case must answer
    ends: tuple[float, ...] = ()  # the lowest and the highest answer allowed, once they are known
    ends_from: str = "given"  # or "labels", or "answers"

    def typed(self) -> str:
        return ", ".join(f"-{quote(item)}" if item in self.reversed else quote(item) for item in self.items)


@frozen
class Plan:
    """It has no rows, and a model file stores it."""

    computed: Mapping[str, str] = field(default_factory=dict)  # each expression, as typed
    scales: Mapping[str, Scale] = field(default_factory=dict)
    inputs: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # of each new variable, in the file's order
    levels: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    missing_codes: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # of new variables
    labels: Mapping[str, str] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)
    learned: Mapping[str, tuple[float, ...]] = field(default_factory=dict)  # by call: z(age) has its mean and SD

    def node(self, name: str) -> Node:
        """A computed variable's tree. Its inputs are in the file's order, so `q1 to q5` needs no other columns."""
        return resolve(parse(self.computed[name], "compute"), self.inputs[name], "compute")

    def handles_codes(self, name: str) -> bool:
        """Whether a computed variable's definition recodes values, or makes some missing."""
        return re.search(r"\b(recode|missing)\b", self.computed[name], re.IGNORECASE) is not None

    def behind(self, names: Iterable[str], given: Collection[str] = ()) -> list[str]:
        """These variables and all that they are made from, each after its inputs. Those `given` are not made."""
        if not self.inputs:  # the sorter would be a tenth of a small fit
            return list(dict.fromkeys(names))
        graph: dict[str, Sequence[str]] = {}
        waiting = list(names)
        for name in waiting:
            if name not in graph:
                graph[name] = () if name in given else self.inputs.get(name, ())
                waiting += graph[name]
        try:
            return list(TopologicalSorter(graph).static_order())
        except CycleError as error:
            first, *rest = error.args[1][::-1]
            circle = f"{first} needs {', which needs '.join(rest)}"
            raise InputError(f"The definitions run in a circle: {circle}. Rewrite one of them.", "compute") from None

    def only(self, names: Iterable[str]) -> "Plan":
        """Without the definitions, levels, labels and lessons that these variables do not rest on."""
        kept = set(self.behind(names))
        parts: dict[str, Any] = {
            part: {name: each for name, each in entries.items() if name in kept}
            for part, entries in vars(self).items()
            if part != "learned"
        }
        spelled = [spell(self.node(name)) for name in parts["computed"]]
        learned = {key: each for key, each in self.learned.items() if any(key.strip() in text for text in spelled)}
        return replace(self, learned=learned, **parts)

    def columns_behind(self, names: Iterable[str], given: Collection[str] = ()) -> list[str]:
        """Those of `behind` that must be read."""
        return [name for name in self.behind(names, given) if name in given or name not in self.inputs]


def read_plan(spec: Spec, columns: Sequence[str]) -> Plan:
    typed_scales = _grouped(spec.scale)
    _check_new_names([*((name, "scale") for name in typed_scales), *((n, "compute") for n, _ in spec.compute)], columns)
    names = [*columns, *typed_scales, *dict(spec.compute)]
    ranges = dict(_ranges(spec, list(typed_scales)))
    scales, inputs, place = {}, {}, {name: at for at, name in enumerate(names)}
    for name, texts in typed_scales.items():
        with defining(name, "scale"):
            signs = _items(texts, [other for other in names if other != name], names[len(columns) :])
        fewest = max(1, math.ceil(spec.scale_minimum * len(signs) - 1e-9))
        scales[name] = Scale(tuple(signs), tuple(item for item in signs if signs[item]), fewest, ranges.get(name, ()))
        inputs[name] = tuple(signs)
    for name, text in spec.compute:
        with defining(name, "compute"):
            used = set(names_in(resolve(parse(text, "compute"), names, "compute")))
        inputs[name] = tuple(sorted(used, key=place.__getitem__))
    coded = (each for each in spec.missing_code if inputs and each[0] != "*")  # which stands for the file's columns
    codes = _grouped((name, code) for typed, code in coded for name in matching(typed, names, "missing_code", inputs))
    plan = Plan(
        dict(spec.compute),
        scales,
        inputs,
        {name: _levels(texts) for name, texts in by_variable(spec.levels, names, "levels", inputs).items()},
        {name: tuple(each) for name, each in codes.items() if name in inputs},
        texts_of(spec, "label", names),
        texts_of(spec, "unit", names),
    )
    plan.behind(inputs)
    return plan


def defining(name: str, option: str) -> AbstractContextManager[None]:
    return placed(f"{name} cannot be made. ", option)


def matching(typed: str, names: Sequence[str], option: str, new: Collection[str] = ()) -> list[str]:
    """The variable with this name, or those that fit it as a pattern, in which * is any text and ? one character.

    `hope*` means the items and not the scale hope, so a pattern takes `new` variables only if it fits no column.
    """
    found = [] if typed in names or not set(typed) & set("*?") else fitting(typed, names)
    return [name for name in found if name not in new] or found or [match_name(typed, names, option=option)]


def fitting(pattern: str, names: Sequence[str]) -> list[str]:
    return [name for name in names if fnmatchcase(name.casefold(), pattern.casefold().replace("[", "[[]"))]


def by_variable(pairs: Pairs, names: Sequence[str], option: str, new: Collection[str] = ()) -> dict[str, list[str]]:
    """The values for each variable. Its own name goes before any pattern, and a later pattern before an earlier."""
    entries = sorted(_grouped(pairs).items(), key=lambda entry: bool(_exactly(entry[0], names)))
    return {name: values for typed, values in entries for name in matching(typed, names, option, new)}


def texts_of(spec: Spec, option: str, names: Sequence[str]) -> dict[str, str]:
    """The labels or the units."""
    found = by_variable(getattr(spec, option), names, option)
    for name, texts in found.items():
        if len(set(texts)) > 1:
            raise InputError(f"{name} was given more than one {option}. Keep one.", option)
    return {name: texts[0] for name, texts in found.items()}


def _exactly(typed: str, names: Iterable[str]) -> list[str]:
    return [name for name in names if name.casefold() == typed.casefold()]


def _grouped(pairs: Pairs) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for name, value in pairs:
        found.setdefault(name, []).append(value)
    return found


def _check_new_names(new: Pairs, columns: Sequence[str]) -> None:
    """Whatever their case, as names are matched."""
    taken = {name.casefold(): "is already a column of the data" for name in columns}
    for name, option in new:
        if not name.strip():
            raise InputError(phrase("{} needs a name before its =.", named(option)), option)
        if name.casefold() in taken:
            raise InputError(
                f"{name} {taken[name.casefold()]}. Give the new variable another name, or drop its definition.", option
            )
        taken[name.casefold()] = "is defined twice"


def _levels(texts: Sequence[str]) -> tuple[str, ...]:
    """One text with commas, in which a level that has a comma is in double quotes, or one text for each level."""
    given = texts if len(texts) > 1 else next(csv.reader([" ".join(texts[0].splitlines())], skipinitialspace=True))
    levels = tuple(level.strip() for level in given)
    if len(levels) < 2 or "" in levels or len(set(levels)) < len(levels):
        raise InputError(
            phrase("{levels} takes two or more different levels, with commas, but got '{:.80}'.", ",".join(texts)),
            "levels",
        )
    return levels


def _ranges(spec: Spec, scales: Sequence[str]) -> Iterator[tuple[str, tuple[float, ...]]]:
    typed = [
        (name if "*" in name else match_name(name, scales, "scale", "scale_range"), v) for name, v in spec.scale_range
    ]
    for name, texts in by_variable(typed, scales, "scale_range").items():
        try:
            low, high = map(float, ",".join(texts).replace("−", "-").split(","))
        except ValueError:
            low = high = 0
        if not -math.inf < low < high < math.inf:
            problem = phrase("{scale_range} takes the lowest and then the highest answer, as in {}=1,7.", name)
            raise InputError(problem, "scale_range")
        yield name, (low, high)


def _items(texts: Sequence[str], names: Sequence[str], new: Collection[str]) -> dict[str, bool]:
    """Whether each item is reversed. In `q1 to q9, -q3`, the second mention reverses an item of the first."""
    if re.match(r"\s*(mean|sum)\s*\(", texts[0], re.IGNORECASE):
        words = "List its items alone, as in q1, -q2, q3 to q8. The score is their mean. For a sum, multiply it by "
        raise InputError(phrase(words + "their number with {compute}."))
    entries = texts if len(texts) > 1 else re.findall(r"(?:`[^`]*`|\[[^]]*]|[^,])+", texts[0])
    signs: dict[str, bool] = {}
    for entry in filter(None, map(str.strip, entries)):
        minus = entry[0] in "-−" and entry not in names
        found = _named_by(entry[1:].strip() if minus else entry, names, new)
        if len(texts) > 1 and len(found) > 1:
            raise InputError("It is defined twice. Give all its items at once, with commas.")
        for item in found:
            if item in signs and (signs[item] or not minus):
                raise InputError(f"It has the item {item} twice. List each once.")
            signs[item] = minus
    if len(signs) < 2:
        raise InputError("A scale needs two or more items, with commas between them: q1, -q2, q3 to q8.")
    return signs


def _named_by(entry: str, names: Sequence[str], new: Collection[str]) -> Sequence[str]:
    ends = re.fullmatch(r"(`(?:[^`]|``)+`|[^`]+?)\s+to\s+(.+)", entry, re.IGNORECASE)
    if ends and not _exactly(entry, names):
        return columns_between(_unquoted(ends[1]), _unquoted(ends[2]), names, "scale")
    parts = re.split(r"[\s:;+–-]+", entry)
    if len(parts) > 1 and not _exactly(entry, names) and all(_exactly(part, names) for part in parts):
        raise InputError(f"Put commas between its items, and write a range as {parts[0]} to {parts[-1]}.", "scale")
    return matching(_unquoted(entry), names, "scale", new)


def _unquoted(name: str) -> str:
    return name[1:-1].replace("``", "`") if name[0] == name[-1] == "`" else name
