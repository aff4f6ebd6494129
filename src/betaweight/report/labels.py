"""What readers call the variables, terms and coefficients of an analysis."""

from collections import Counter
from collections.abc import Collection, Mapping
from datetime import date, timedelta
from math import floor, log, log10, prod
from typing import NamedTuple

from betaweight.analysis.analysis import Analysis
from betaweight.analysis.effects.logs import LOG_BASES
from betaweight.caching import cached_property
from betaweight.data.source import Variable
from betaweight.design.design import INTERCEPT, Column
from betaweight.design.encodings import Part
from betaweight.expressions.compute import EPOCH
from betaweight.expressions.grammar import spell
from betaweight.expressions.tree import Call, Name, Node
from betaweight.fitting.settings import place_of
from betaweight.report.document import Text, stat
from betaweight.report.numbers import shared_decimals
from betaweight.report.phrasing import sentence_case
from betaweight.wording.numbers import format_number

_STEM = 16
_PERIODS = ((365.25, "year"), (7.0, "week"))
_SPREAD = {"-1 SD": "M − 1 SD", "mean": "M", "+1 SD": "M + 1 SD"}
_RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


class Step(NamedTuple):
    """A difference in a predictor that is worth describing: its size on the coefficient's scale, and its name."""

    size: float = 1.0
    per: str = ""  # "1,000 dollars", "doubling", "year"; nothing for one unit


class Labels:
    """Each method takes a name as the results spell it. One that it does not know comes back as it is.

    A label that two variables share has the name added. So does one that is cut to `longest` characters.
    If `stepped`, terms and coefficients say that they are for a round number of units: "Income (per 1,000 dollars)".
    If `calm`, a label in capitals is put in sentence case.
    """

    def __init__(self, analysis: Analysis, longest: int | None = None, stepped: bool = False, calm: bool = False):
        self._data, self._longest, self._stepped, self._calm = analysis.data, longest, stepped, calm

    @property
    def outcome(self) -> str:
        return self.variable(self._data.formula.outcome)

    def variable(self, name: str) -> str:
        """The outcome or a predictor: "Age in years", "log(Income)"."""
        return in_unit(self.bare(name), self.unit(name))

    def bare(self, name: str) -> str:
        """Without the unit that the user gave."""
        return self._variables.get(name, name)

    def unit(self, name: str) -> str | None:
        return self._described[name].unit if name in self._described else None

    @cached_property
    def _described(self) -> dict[str, Variable]:
        return self._data.described

    @cached_property
    def columns(self) -> list[str]:
        """Those of the model, and those that it is made from, filtered by or split by."""
        data = self._data
        others = (
            [*(data.study.plan.inputs if data.study.plan else ()), *data.study.dataset.variables] if data.passes else []
        )
        return list(dict.fromkeys([*data.formula.sources, *others]))

    def term(self, name: str) -> str:
        """A term, with its products and powers: "Support × Stress", "Age²"."""
        if name not in self._terms:
            return "Intercept" if name == INTERCEPT else self.variable(name)
        splines = self._data.formula.splines
        return " × ".join(
            self._part(Part(*part)) + (" (spline)" if part[0] in splines else "") for part in self._terms[name]
        )

    def day(self, name: str, value: float) -> date | None:
        is_date = name in self._data.variables and self._data.variables[name].kind == "date"
        return EPOCH + timedelta(days=round(value)) if is_date and -700_000 < value < 2_900_000 else None

    def value(self, name: str, value: float, precision: float | None = None) -> str:
        """A point on a number's scale. Its decimals show the distance `precision`, or else the number's spread."""
        if day := self.day(name, value):
            return day.isoformat()
        precision = precision or (self._data.profile[name].sd if name in self._data.profile else value)
        decimals = 0 if value % 1 == 0 else shared_decimals([precision])
        shown = format_number(round(value, decimals + 6), decimals=decimals)  # a centred mean is not quite 0
        return shown.replace(",", "") if 1800 <= value < 2200 else shown  # it may be a year

    def setting(self, name: str, where: str | None, at: float | None) -> Text:
        """A level, or a value at which a number is probed: "North", "25" or "M + 1 SD (41.20)"."""
        if at is None or not (word := place_of(self._data, name, where or "", at)):
            return where or "" if at is None or at >= 0 else self.value(name, at)
        return [stat(_SPREAD[word]) if word in _SPREAD else word.capitalize(), f" ({self.value(name, at)})"]

    def applied(self, name: str, functions: Collection[str]) -> tuple[str, str] | None:
        """The function and the column, of a variable that is one of these functions of one column."""
        match self._data.formula.nodes.get(name):
            case Call(function, (Name(column), *_)) if function[:-2] in functions:
                return function[:-2], column
        return None

    def logged(self, name: str) -> tuple[float, str] | None:
        """The base and the column."""
        return (LOG_BASES[found[0]], found[1]) if (found := self.applied(name, LOG_BASES)) else None

    def step(self, name: str, unit: str | None = None) -> Step:
        """One unit, unless that is far too small or too large a part of the predictor's spread."""
        data = self._data
        if name in data.design.factors or name in data.design.knots or data.lacking:
            return Step()
        sd, span = data.profile[name].sd, data.profile[name].high - data.profile[name].low
        if logged := self.logged(name):
            rise = 100 if span >= log(4, logged[0]) else 10 if span >= log(1.25, logged[0]) else 1
            return Step(log(1 + rise / 100, logged[0]), "doubling" if rise == 100 else f"{rise}% increase")
        if data.variables[name].kind == "date":
            return Step(*next((period for period in _PERIODS if sd >= period[0]), (1.0, "day")))
        is_narrow = 0 < sd < 0.25 and not 1 <= span < float("inf")
        if not isinstance(data.formula.nodes[name], Name) or not (sd >= 100 or is_narrow):
            return Step()
        power = floor(log10(sd))
        return Step(10.0**power, f"{10.0**power:,.{max(0, -power)}f} {unit or self.unit(name) or 'units'}")

    def per_step(self, name: str) -> str:
        per, logged = self.step(name).per, self.logged(name)
        return f"{self.bare(logged[1] if logged else name)} (per {per})" if per else self.variable(name)

    def step_of(self, coefficient: str) -> float:
        """What turns a coefficient into that for a `step` of each of its parts."""
        parts = self._columns[coefficient].parts if coefficient in self._columns else ()
        return prod(self.step(part.predictor).size ** part.power for part in parts)

    def coefficient(self, name: str) -> str:
        """A coefficient, named so that it can stand alone: "Site: North × Age"."""
        column = self._columns.get(name)
        return " × ".join(map(self._part, column.parts)) if column and column.parts else self.term(name)

    def level(self, name: str) -> str | None:
        """A coefficient under its term's heading: "North", "North × Age". None if it has no factor or spline."""
        parts = self._columns[name].parts if name in self._columns else ()
        if all(part.level is None and part.knot is None for part in parts):
            return None
        return " × ".join(self._within(part) or self._part(part) for part in parts)

    def _within(self, part: Part) -> str | None:
        """A level, or the two knots that a spline's coefficient compares."""
        if part.knot is None:
            return part.level
        knots = self._data.design.knots[part.predictor]
        return " vs. ".join(self.value(part.predictor, knots[at]) for at in (part.knot - 1, 0))

    def _part(self, part: Part) -> str:
        label = self.per_step(part.predictor) if self._stepped else self.variable(part.predictor)
        if (within := self._within(part)) is not None:
            return f"{label}: {within}"
        if part.power == 1:
            return label
        # "Age in years²" would seem to square the unit.
        return (f"({label})" if " " in label else label) + str(part.power).translate(_RAISED)

    @cached_property
    def _terms(self) -> dict[str, tuple[tuple[str, int], ...]]:
        return {term.name: term.parts for term in self._data.formula.terms}

    @cached_property
    def _columns(self) -> dict[str, Column]:
        return {column.name: column for column in self._data.design.columns}

    @cached_property
    def _variables(self) -> dict[str, str]:
        formula, described = self._data.formula, self._described
        given = {name: described[name].label if name in described else None for name in self.columns}
        given |= {name: sentence_case(label) for name, label in given.items() if self._calm and label}
        labels = distinct_labels(given, self._longest)
        return labels | {name: _spelled(node, labels) for name, node in formula.nodes.items()}


def in_unit(label: str, unit: str | None) -> str:
    return f"{label} ({unit})" if unit and not label.endswith((f"({unit})", f" in {unit}")) else label


def distinct_labels(given: Mapping[str, str | None], longest: int | None = None) -> dict[str, str]:
    """A label on one line for each name, of which no two are alike."""
    labels = {name: " ".join((label or "").split()) or name for name, label in given.items()}
    if longest:
        labels |= _cut({name: label for name, label in labels.items() if label != name}, longest)
    uses = Counter(label.casefold() for label in labels.values())
    return {
        name: label if uses[label.casefold()] == 1 or label == name else f"{label} ({name})"
        for name, label in labels.items()
    }


def _cut(labels: Mapping[str, str], longest: int) -> dict[str, str]:
    """The items of a questionnaire often share a long opening. That goes first, as it does not tell them apart."""
    alike: dict[str, list[str]] = {}
    for label in labels.values():
        alike.setdefault(label[:_STEM], []).append(label)
    stems = {start: _shared_words(group) for start, group in alike.items() if len(set(group)) > 1}
    cut = {}
    for name, label in labels.items():
        if len(label) > longest:
            stem = stems.get(label[:_STEM], 0)
            own = f"…{label[stem:]}" if stem else label
            cut[name] = f"{short_label(own, max(longest - len(name) - 3, longest // 2))} ({name})"
    return cut


def _shared_words(labels: list[str]) -> int:
    """The length of the whole words that all of them start with."""
    first, last = min(labels), max(labels)
    shared = next((at for at, (one, other) in enumerate(zip(first, last, strict=False)) if one != other), len(first))
    return first.rfind(" ", 0, shared) + 1


def short_label(label: str, longest: int) -> str:
    """Survey programs label an item "The instruction - The item", so both parts keep their start."""
    opening, _, item = label.rpartition(" - ")
    item = shortened(item, longest * 2 // 3)
    if len(label) <= longest or len(opening) + len(item) < longest:
        return shortened(label, longest)
    return f"{shortened(opening, longest - len(item) - 1)} {item}"


def shortened(text: str, longest: int) -> str:
    """Cut after a whole word where that loses little."""
    if len(text) <= longest:
        return text
    words = text[:longest].rpartition(" ")[0]
    return (words if len(words) >= 0.6 * longest else text[: longest - 1]).rstrip(" ,;:-") + "…"


def _spelled(node: Node, labels: Mapping[str, str]) -> str:
    if isinstance(node, Call) and node.function.lower() == "i()":
        node = node.arguments[0]
    return spell(_relabelled(node, labels))


def _relabelled(node: Node, labels: Mapping[str, str]) -> Node:
    if isinstance(node, Call):
        return Call(node.function, tuple(_relabelled(argument, labels) for argument in node.arguments))
    return Name(labels.get(node.name, node.name)) if isinstance(node, Name) else node
