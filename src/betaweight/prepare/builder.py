"""From a plan and the columns' descriptions to the steps that make each new variable, and its description."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import count, pairwise, takewhile

import polars as pl

from betaweight import limits
from betaweight.data.cleaning.numerals import spelled
from betaweight.data.cleaning.typed_codes import ranges_of
from betaweight.data.source import Variable
from betaweight.errors import InputError
from betaweight.expressions.compute import DEFINING, compute
from betaweight.expressions.grammar import NO_VALUE, spell
from betaweight.expressions.tree import Call, Constant, Name, Node, names_in
from betaweight.frozen import frozen
from betaweight.prepare import lessons, steps
from betaweight.prepare.answers import folded, is_no_answer, orderings
from betaweight.prepare.lessons import Lesson, Unlearned
from betaweight.prepare.plan import Plan, Scale, defining
from betaweight.prepare.steps import Chunk, Evaluated, Step
from betaweight.wording.messages import Message, named
from betaweight.wording.words import counted, listing


@frozen
class Maker:
    """Adds the new variables to a chunk's columns, and ranks those that have levels. It pickles."""

    steps: tuple[tuple[str, Step], ...] = ()

    def __call__(self, chunk: Chunk) -> Chunk:
        for name, step in self.steps:
            chunk.columns[name] = step(chunk).alias(name)
        return chunk


class Builder:
    """Builds the `wanted` variables from those that were `read`. What must first be learned is left in `lessons`.

    `columns` are all the names of the file, for remedies.
    """

    def __init__(
        self, plan: Plan, read: Mapping[str, Variable], wanted: Iterable[str], columns: Sequence[str] = ()
    ) -> None:
        self.plan, self._read, self._columns = plan, read, columns or list(read)
        self.variables: dict[str, Variable] = {}
        self.scales: dict[str, Scale] = {}  # with their ends
        self.lessons: dict[str, Lesson] = {}
        self._steps: list[tuple[str, Step]] = []
        for name in plan.behind(wanted, read):
            if name in read or all(each in self.variables for each in plan.inputs[name]):
                try:
                    self._build(name)
                except Unlearned as unlearned:
                    self.lessons[unlearned.lesson.key] = unlearned.lesson

    @property
    def maker(self) -> Maker:
        return Maker(tuple(self._steps))

    def _build(self, name: str) -> None:
        plan = self.plan
        if name in self._read:
            variable = self._read[name]
        else:
            with defining(name, "scale" if name in plan.scales else "compute"):
                step, variable = self._scale(name) if name in plan.scales else self._expression(plan.node(name))
            self._steps.append((name, step))
            variable = replace(variable, name=name)
            if codes := plan.missing_codes.get(name):
                ranges = [(code, code) for code in _places(variable, codes)]
                ranges += [] if variable.levels else [each for code in codes for each in ranges_of(code)]
                self._steps.append((name, steps.WithoutCodes(name, tuple(ranges))))
        if levels := plan.levels.get(name):
            labels = {code: names[0] for code, names in _spellings(variable).items()}
            self._steps.append((name, steps.Ranked(name, levels, _places(variable, levels), labels)))
            variable = replace(_ordered(levels), name=name, label=variable.label, coded_missing=variable.coded_missing)
        if name in plan.labels or name in plan.units:
            variable = replace(variable, label=plan.labels.get(name, variable.label), unit=plan.units.get(name))
        self.variables[name] = variable

    def _learned(self, lesson: Lesson) -> tuple[float, ...]:
        if lesson.key not in self.plan.learned:
            raise Unlearned(lesson)
        return self.plan.learned[lesson.key]

    # Scales

    def _scale(self, name: str) -> tuple[Step, Variable]:
        scale = self.plan.scales[name]
        items = [self.variables[item] for item in scale.items]
        for item in items:
            if item.kind in ("text", "date"):
                found = f"text ({listing(item.levels, most=5)})" if item.kind == "text" else "a date"
                raise InputError(
                    f"Its item {item.name} is {found}, but must be a number. " + self._ordering(), "levels"
                )
        if not scale.ends:
            codes = [code for item in items if len(own := _answer_codes(item)) > 1 for code in own]
            lesson = Lesson(f"range of {name}", partial(lessons.ends_seen, scale.items), partial(lessons.widest, name))
            ends = (min(codes), max(codes)) if codes else self._learned(lesson)
            scale = replace(scale, ends=ends, ends_from="labels" if codes else "answers")
        self.scales[name] = scale
        return steps.Scored(name, scale), Variable(name)

    def _ordering(self) -> Message:
        """The remedy for all the items in words at once."""
        items = {item for scale in self.plan.scales.values() for item in scale.items} - self.plan.levels.keys()
        return how_to_order([each for name, each in self._read.items() if name in items], self._columns)

    # Expressions

    def _expression(self, node: Node) -> tuple[Step, Variable]:
        step = self._evaluated(node := self._lowered(node))
        if isinstance(node, Name) and (own := self.variables[node.name]).kind != "boolean":
            copy = Variable("", own.kind, None, own.value_labels, own.levels, single=own.single, ordered=own.ordered)
            return step, copy
        return step, Variable("", "text", levels=step.levels) if step.how.type == "text" else Variable("")

    def _lowered(self, node: Node) -> Node:
        """With each call that learns or makes levels turned into a variable of its own, under its spelling."""
        if not isinstance(node, Call):
            return node
        node = Call(node.function, tuple(map(self._lowered, node.arguments)))
        if node.function[:-2] not in DEFINING:
            return node
        name = spell(node) + " " if spell(node) in self._columns else spell(node)
        if name not in self.variables:
            makers = {"z()": self._z, "cut()": self._cut, "quantiles()": self._quantiles, "recode()": self._recode}
            step, variable = makers[node.function](name, *node.arguments)
            self._steps.append((name, step))
            self.variables[name] = replace(variable, name=name)
        return Name(name)

    def _evaluated(self, node: Node, number: bool = False) -> Evaluated:
        how = compute(node, self.variables, "number" if number else "any", "compute")
        made = [name for name in how.sources if name not in self._read and not self.variables[name].levels]
        return Evaluated(how, self._texts(node), () if _holds(node, NO_VALUE) else tuple(made))

    def _texts(self, node: Node) -> tuple[str, ...]:
        """The levels that an expression can give, in the order typed."""
        if isinstance(node, Name):
            return self.variables[node.name].levels if self.variables[node.name].kind == "text" else ()
        if isinstance(node, Constant):
            return (node.value,) if isinstance(node.value, str) else ()
        results = {"if()": node.arguments[1:], "()": node.arguments, "I()": node.arguments}.get(node.function, ())
        return tuple(dict.fromkeys(text for each in results for text in self._texts(each)))

    def _z(self, key: str, subject: Node, *rest: Node) -> tuple[Step, Variable]:
        if rest:
            raise InputError(f"In {key}: z() takes one value.")
        value = self._evaluated(subject, number=True)
        mean, sd = self._learned(Lesson(key, partial(lessons.moments, value), partial(lessons.mean_and_sd, key)))
        return steps.Standardized(value, mean, sd), Variable("")

    def _cut(self, key: str, subject: Node, *rest: Node) -> tuple[Step, Variable]:
        cuts = [_constant(each) for each in rest if not _is(each, "list")]
        if not cuts or any(low >= high for low, high in pairwise(cuts)):
            raise InputError(f"In {key}: give the cut points from low to high, as in cut(bmi, 18.5, 25, 30).")
        ends = list(map(spelled, cuts))
        names = [f"under {ends[0]}", *(f"{low} to under {high}" for low, high in pairwise(ends)), f"{ends[-1]} or more"]
        return self._banded(subject, cuts), _ordered(_band_names(key, rest, names))

    def _banded(self, subject: Node, cuts: Sequence[float]) -> Step:
        if isinstance(subject, Name):
            cuts = [_as_stored(each, self.variables[subject.name]) for each in cuts]
        return steps.Banded(self._evaluated(subject, number=True), tuple(cuts))

    def _quantiles(self, key: str, subject: Node, *rest: Node) -> tuple[Step, Variable]:
        counts = [_constant(each) for each in rest if not _is(each, "list")]
        if len(counts) != 1 or counts[0] not in range(2, limits.FACTOR_LEVELS + 1):
            raise InputError(f"In {key}: give the number of groups, as in quantiles(income, 4).")
        value, groups = self._evaluated(subject, number=True), int(counts[0])
        variable = _ordered(_band_names(key, rest, [f"Q{group + 1}" for group in range(groups)]))
        single = isinstance(subject, Name) and self.variables[subject.name].single
        lesson = Lesson(key, partial(lessons.valid_values, value), partial(lessons.cut_points, key, groups, single))
        return self._banded(subject, self._learned(lesson)), variable

    def _recode(self, key: str, subject: Node, *parts: Node) -> tuple[Step, Variable]:
        tests, results = zip(*_rules(key, subject, parts), strict=True)
        values = [self._evaluated(each) for each in results]
        levels = tuple(dict.fromkeys(level for each in values for level in each.levels))
        if levels and any(v.how.type != "text" and each != NO_VALUE for v, each in zip(values, results, strict=True)):
            raise InputError(f"In {key:.200}: the new values mix text and numbers. Put all in quotes, or none.")
        if levels:
            values = [Evaluated(replace(each.how, type="text"), levels) for each in values]
        rules = zip((compute(test, self.variables, "logical", "compute") for test in tests), values, strict=True)
        step = steps.Recoded(self._evaluated(subject), spell(subject), tuple(rules))
        return step, Variable("", "text", levels=levels) if levels else Variable("")


def how_to_order(variables: Sequence[Variable], columns: Sequence[str]) -> Message:
    """For text that was wanted as a number."""
    if remedies := [remedy for _, remedy in orderings(variables, columns)]:
        offered = sum((" " + remedy for remedy in remedies), Message())
        return "If this list is whole, count the answers 1, 2, 3 with" + offered + "."
    return "If its values have an order, list them from low to high with " + named("levels") + "."


def _rules(key: str, subject: Node, parts: Sequence[Node]) -> list[tuple[Node, Node]]:
    """Each test with its result. In `1, 2 = "low"` the values before the = share it."""
    rules: list[tuple[Node, Node]] = []
    waiting: list[Node] = []
    for part in parts:
        if isinstance(part, Call) and part.function == "==":
            old, new = part.arguments
            olds = [*waiting, *(old.arguments if isinstance(old, Call) and old.function == "list" else [old])]
            rules.append((Call("or", tuple(_fits(subject, each) for each in olds)), new))
            waiting = []
        elif not _is(part, "else"):
            waiting.append(part)
    others = [part.arguments[0] for part in parts if isinstance(part, Call) and part.function == "else"]
    if waiting or not rules or len(others) > 1:
        raise InputError(
            f'In {key:.200}: write each rule as old = new, as in 1 to 2 = "low", 3 = "high", else = missing.'
        )
    return rules + [(Call("not", (_fits(subject, NO_VALUE),)), new) for new in others]


def _fits(subject: Node, old: Node) -> Node:
    if old == NO_VALUE:
        return Call("missing()", (subject,))
    if not isinstance(old, Call) or old.function != "to":
        return Call("==", (subject, old))
    low, high = old.arguments
    if not any(names_in(old)) and not _is_text(low) and not _is_text(high) and _constant(low) > _constant(high):
        raise InputError(f"{spell(old)} runs backwards. Put the lower end first.")
    return Call("and", (Call(">=", (subject, low)), Call("<=", (subject, high))))


def _is(node: Node, function: str) -> bool:
    return isinstance(node, Call) and node.function == function


def _is_text(node: Node) -> bool:
    return isinstance(node, Constant) and isinstance(node.value, str)


def _holds(node: Node, part: Node) -> bool:
    return node == part or (isinstance(node, Call) and any(_holds(each, part) for each in node.arguments))


def _constant(node: Node) -> float:
    if any(names_in(node)) or (value := compute(node, {}, "number", "compute")({}, 1)[0]) is None:
        raise InputError(f"{spell(node)} stands where a plain number is needed.")
    return float(value)


def _band_names(key: str, arguments: Sequence[Node], default: Sequence[str]) -> Sequence[str]:
    given = [
        label for each in arguments if isinstance(each, Call) and each.function == "list" for label in each.arguments
    ]
    names = [str(each.value) if isinstance(each, Constant) and _is_text(each) else spell(each) for each in given]
    if names and not len(names) == len(set(names)) == len(default):
        raise InputError(f"In {key}: there are {counted(len(default), 'band')}. Give each one label of its own.")
    return names or default


def _ordered(levels: Sequence[str]) -> Variable:
    labels: dict[float | str, str] = {float(code): level for code, level in enumerate(levels, 1)}
    return Variable("", "labelled", value_labels=labels, measure="ordinal", ordered=True)


def _spellings(variable: Variable) -> dict[float, list[str]]:
    """What each labelled code, or each position in an Enum, may be called."""
    labels = variable.value_labels
    if variable.levels:
        return {float(at): [labels.get(level, level), level] for at, level in enumerate(variable.levels)}
    return {float(code): [label] for code, label in labels.items()}


def _places(variable: Variable, typed: Sequence[str]) -> dict[float, int]:
    """The place in the list, from 1, of each code that it names: as written, or in another case, or as a number."""
    exact = {level: place for place, level in enumerate(typed, 1)}
    loose = {folded(level): place for level, place in exact.items()}
    places = {}
    for code, names in _spellings(variable).items():
        if found := [place for name in names if (place := exact.get(name) or loose.get(folded(name)))]:
            places[code] = found[0]
    for level, place in () if variable.levels else exact.items():
        with suppress(ValueError):
            if place not in places.values():
                places.setdefault(_as_stored(float(level.replace("−", "-")), variable), place)
    return places


def _as_stored(number: float, variable: Variable) -> float:
    """In 32 bits, as Stata keeps most numbers, 0.7 lies a little below the 0.7 that is typed."""
    return float(pl.Series([number]).cast(pl.Float32).item()) if variable.single else number


def _answer_codes(item: Variable) -> list[float]:
    """The labelled codes that are answers. One such as 9 = Refused must not stretch a scale's range."""
    codes = (float(code) for code, label in item.value_labels.items() if item.ordered or not is_no_answer(label))
    valid = (code for code in codes if code not in item.missing_values)
    answers = [code for code in valid if not any(low <= code <= high for low, high in item.missing_ranges)]
    # Whatever their labels say, neither 9 nor -1 is a step of 1, 2, 3, 4, 5. A scale that goes below 0 is symmetric.
    steps = list(takewhile(answers.__contains__, count(1)))
    high = steps[-1] if len(steps) > 2 else max(answers, default=0)
    low = -high if -high in answers and -high - 1 not in answers else 0
    return [code for code in answers if low <= code <= high]


def rebuilt(plan: Plan, variables: Mapping[str, Variable], frame: pl.DataFrame) -> pl.DataFrame:
    """A prepared frame with its new variables made afresh, as after its items' gaps have been filled."""
    plan = replace(plan, levels={name: levels for name, levels in plan.levels.items() if name in plan.inputs})
    read = {name: variables[name] for name in plan.columns_behind(plan.inputs)}
    columns = Builder(plan, read, plan.inputs).maker(Chunk(frame.to_dict(), frame.height)).columns
    return pl.DataFrame([columns[name] for name in frame.columns])
