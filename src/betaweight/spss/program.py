"""Transformations that wait for the next procedure or EXECUTE, as in SPSS.

The wait matters. MISSING VALUES takes effect at once, even on transformations above it, and LAG reads the earlier
case as it was after all of them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import NamedTuple

from betaweight.expressions.functions.dates import DATES
from betaweight.expressions.functions.strings import NEED_DECIMAL
from betaweight.expressions.tree import Call, Constant, Name, Node
from betaweight.spss.steps import HELD, VALID, Earlier, Step, carry_out, check_rounds
from betaweight.spss.tokens import Token
from betaweight.spss.workspace import KEPT, Column, Workspace

# Missing-value rules repeat their operands, so Polars would be handed a tree that doubles with each level.
_DEEPEST = 3
_DEEPEST_SUM = 12  # +, - and * repeat nothing


class Counter(NamedTuple):
    variable: Column | None
    first: Node
    last: Node
    step: Node


class _Loop(NamedTuple):
    counter: Counter  # with the value of this round as `first`
    running: Name
    start: int


@dataclass
class Branch:
    """An open DO IF or LOOP: the cases in its present clause, and those for which every condition so far was false."""

    opening: Token
    active: Node
    remaining: Node | None  # None after ELSE
    loop: _Loop | None = None
    sure_rounds: float = 0  # of a LOOP with typed bounds and no other way out

    @property
    def name(self) -> str:
        return "LOOP" if self.loop else "DO IF"

    @property
    def end(self) -> str:
        return "END LOOP" if self.loop else "END IF"


@dataclass
class Program:
    line: int = 0  # of the command being read
    decimal: str = "."  # as SET DECIMAL has it for that command
    branches: list[Branch] = field(default_factory=list)
    vectors: dict[str, list[str]] = field(default_factory=dict)  # the keys of each one's variables
    _carried: list[Step] = field(default_factory=list)  # these come before all others
    _steps: list[Step] = field(default_factory=list)
    _earlier: dict[str, Earlier] = field(default_factory=dict)
    _assigned: set[str] = field(default_factory=set)

    @property
    def is_straight(self) -> bool:
        """Whether no waiting step can see what a later one assigns, through LAG or in the next round of a LOOP."""
        return not any(each.key for each in self._earlier.values()) and not any(each.loop for each in self.branches)

    def read(self, column: Column, valid: bool = False) -> Name:
        """A variable as stored, or with its user-missing values as null."""
        column.check_usable()
        if column.scratch and column.key not in self._assigned:
            # A scratch variable starts each case with the value that it had in the last.
            carried = self._look_back(Earlier(column.key, 1, self.line, "" if column.type == "text" else 0.0))
            self._carried.append(Step(column.key, carried, self.line))
            self._assigned.add(column.key)
        return Name(column.key + VALID * valid)

    def lag(self, column: Column, back: int) -> Name:
        column.check_usable()
        text = column.type == "text"
        return self._look_back(Earlier(column.key + VALID * (not text), back, self.line, "" if text else None))

    def case_number(self) -> Name:
        return self._look_back(Earlier(None, 0, self.line))

    def call(self, function: str, *arguments: Node) -> Node:
        if function in NEED_DECIMAL:
            arguments += (Constant(self.decimal),)
        alone = function in DATES or function == "number"  # these repeat their operands dozens of times
        deepest = 1 if alone else _DEEPEST_SUM if function in ("+", "-", "*") else _DEEPEST
        node = Call(function, tuple(self.hold(each) if _depth(each) >= deepest else each for each in arguments))
        return self.hold(node) if alone else node

    def hold(self, node: Node) -> Name:
        """The node's value as of now, whatever is assigned later."""
        key = f"{HELD}{len(self._steps)}"
        self._steps.append(Step(key, node, self.line))
        return Name(key)

    def assign(self, column: Column, value: Node, condition: Node | None = None) -> None:
        value = self._fitted(column, value)
        if (condition := self._within(condition)) is not None:
            value = self.call("first", condition, value, self.read(column))
        self._steps.append(Step(column.key, value, self.line))
        self._assigned.add(column.key)

    def element(self, columns: Sequence[Column], index: Node, valid: bool) -> Name:
        """Of a vector. It is missing where the index is out of range."""
        place = self.hold(self.call("trunc", index))
        found = self.hold(Constant("") if columns[0].type == "text" else Call("no value", ()))
        for at, column in enumerate(columns, 1):
            chosen = Call("first", (Call("==", (place, Constant(float(at)))), self.read(column, valid), found))
            self._steps.append(Step(found.name, chosen, self.line, only_at=(place.name, at)))
        return found

    def assign_element(self, columns: Sequence[Column], index: Node, value: Node, condition: Node | None) -> None:
        place, value = self.call("trunc", index), self.hold(value)
        if (condition := self._within(condition)) is not None:
            place = self.call("first", condition, place, Call("no value", ()))
        held = self.hold(place)
        for at, column in enumerate(columns, 1):
            chosen = (Call("==", (held, Constant(float(at)))), self._fitted(column, value), self.read(column))
            self._steps.append(Step(column.key, Call("first", chosen), self.line, only_at=(held.name, at)))

    def loop(self, opening: Token, counter: Counter) -> None:
        """All cases go round together, for as long as any is still running. Each has its own bounds."""
        bounds = [float(each.value) for each in counter[1:] if isinstance(each, Constant)]
        rounds = (bounds[1] - bounds[0]) / bounds[2] if len(bounds) == 3 and bounds[2] else 0
        counter = Counter(counter.variable, *map(self.hold, counter[1:]))
        if counter.variable:
            self.assign(counter.variable, counter.first)
        running = self.hold(self._in_range(counter))
        if self.branches:
            running = self.hold(self.call("and", running, self.call("is true", self.branches[-1].active)))
        self.branches.append(Branch(opening, running, None, _Loop(counter, running, len(self._steps)), rounds))

    def go_on_if(self, condition: Node) -> None:
        """In the innermost LOOP. A case whose condition is missing leaves it."""
        branch, running = next((each, each.loop.running) for each in reversed(self.branches) if each.loop)
        branch.sure_rounds = 0
        self._steps.append(Step(running.name, self.call("and", running, self.call("is true", condition)), self.line))

    def break_loop(self) -> None:
        self.go_on_if(self.call("not", self.call("is true", self.branches[-1].active)))
        clauses = list(takewhile(lambda each: not each.loop, reversed(self.branches)))
        for clause in clauses:
            clause.active = self.hold(self.call("and", clause.active, self.branches[-len(clauses) - 1].active))

    def end_loop(self) -> None:
        branch = self.branches[-1]
        assert branch.loop
        check_rounds(branch.sure_rounds, branch.opening.line.number)
        (index, now, _, step), running, start = branch.loop
        assert isinstance(now, Name)
        self._steps.append(Step(now.name, Call("+", (now, step)), self.line))
        if index:
            self.assign(index, now)
        again = self.call("and", running, self._in_range(branch.loop.counter))
        self._steps.append(Step(running.name, again, branch.opening.line.number, back=len(self._steps) - start + 1))
        self.branches.pop()

    def select(self, condition: Node) -> None:
        kept = self.call("and", Name(KEPT), self.call("is true", condition))
        if self.branches:
            kept = self.call("first", self.branches[-1].active, kept, Name(KEPT))
        self._steps.append(Step(KEPT, kept, self.line))

    def do_if(self, opening: Token, condition: Node) -> None:
        outer = self.branches[-1].active if self.branches else Call("always", ())
        self.branches.append(Branch(opening, outer, outer))
        self.else_if(condition)

    def else_if(self, condition: Node | None) -> None:
        """The next clause. A case whose condition is missing is in none of the clauses that follow."""
        branch = self.branches[-1]
        assert branch.remaining is not None
        if condition is None:
            branch.active, branch.remaining = branch.remaining, None
        else:
            branch.active = self.hold(self.call("and", branch.remaining, condition))
            branch.remaining = self.hold(self.call("and", branch.remaining, self.call("not", condition)))

    def run(self, workspace: Workspace) -> None:
        if self._steps:
            carry_out([*self._carried, *self._steps], self._earlier, workspace)
        self._carried, self._steps, self._earlier, self._assigned = [], [], {}, set()
        workspace.delete(workspace.scratch)
        workspace.scratch = ()

    def _fitted(self, column: Column, value: Node) -> Node:
        if column.width:
            value = self.call("cut to", value, Constant(float(column.width)))
        return self.call("rtrim", value) if column.type == "text" else value

    def _in_range(self, counter: Counter) -> Node:
        ahead = Call(">=", (Call("*", (Call("-", (counter.last, counter.first)), counter.step)), Constant(0.0)))
        return Call("is true", (Call("and", (ahead, Call("!=", (counter.step, Constant(0.0))))),))

    def _within(self, condition: Node | None) -> Node | None:
        if not self.branches:
            return condition
        active = self.branches[-1].active
        return active if condition is None else self.call("and", active, condition)

    def _look_back(self, earlier: Earlier) -> Name:
        key = f"e{earlier.key} {earlier.back}"
        self._earlier.setdefault(key, earlier)
        return Name(key)


def _depth(node: Node) -> int:
    return 1 + max(map(_depth, node.arguments), default=0) if isinstance(node, Call) else 0
