"""Carrying out waiting transformations, each on whole columns."""

from collections.abc import Mapping, Sequence
from itertools import count
from typing import NamedTuple

import polars as pl

from betaweight import limits, progress
from betaweight.errors import InputError
from betaweight.expressions.tree import Node, names_in, to_polars
from betaweight.spss.functions import FUNCTIONS
from betaweight.spss.tokens import LocatedError
from betaweight.spss.workspace import KEPT, Workspace, finite

VALID = "?"  # after a variable's key, it makes the user-missing values null
HELD = "t"  # begins the key of a value that is no variable's


class Step(NamedTuple):
    target: str
    node: Node
    line: int
    back: int = 0  # at the end of a LOOP: the steps to go back by, while the value is true for any case
    only_at: tuple[str, float] | None = None  # of a vector's element: it is passed over unless this index is this


class Earlier(NamedTuple):
    """A column of values from earlier cases: a variable's, `back` cases ago, or the case number if it has no key."""

    key: str | None
    back: int
    line: int
    first: float | str | None = None  # where there is no such case


_Memory = dict[int, tuple[list[pl.Series], pl.Series]]  # what each step last read, and what it gave


class _Values:
    """The columns so far. A call of Polars costs more than a step does, so steps wait until one's result is read."""

    def __init__(self, workspace: Workspace, given: Mapping[str, pl.Series]) -> None:
        self.workspace, self.done = workspace, dict(given)
        self._waiting: dict[str, pl.Expr] = {}
        self._inputs: dict[str, pl.Series] = {}

    def __getitem__(self, key: str) -> pl.Series:
        if key in self._waiting:
            self.catch_up()
        return self.done[key] if key in self.done else self.workspace.stored(key)

    def add(self, step: Step, inputs: Sequence[pl.Series]) -> None:
        try:
            self._waiting[step.target] = to_polars(step.node, self.column, FUNCTIONS)
        except InputError as error:
            raise LocatedError(f"line {step.line}: " + error.message) from None
        self._inputs.update((each.name, each) for each in inputs)

    def column(self, name: str) -> pl.Expr:
        return self.workspace.columns[name[:-1]].valid() if name.endswith(VALID) else pl.col(name)

    def catch_up(self) -> None:
        if self._waiting:
            frame = pl.DataFrame([*self._inputs.values()] or [self.workspace.values[KEPT]])
            frame = frame.with_columns(**self._waiting)
            for values in map(frame.get_column, self._waiting):
                self.done[values.name] = finite(values) if values.dtype == pl.Float64 else values
            self._waiting, self._inputs = {}, {}


def carry_out(steps: Sequence[Step], earlier: Mapping[str, Earlier], workspace: Workspace) -> None:
    """Repeat the pass until what was assumed of earlier cases is what came out. Each pass settles at least one."""
    memory: _Memory | None = {} if any(each.key for each in earlier.values()) else None
    assumed = {key: _from_earlier(key, each, _Values(workspace, {})) for key, each in earlier.items()}
    most = min(limits.SYNTAX_LAG_CHAIN, max(20, limits.SYNTAX_LAG_WORK // max(workspace.height, 1)))
    for passes in count():
        _pass(steps, values := _Values(workspace, assumed), memory)
        found = {key: _from_earlier(key, each, values) for key, each in earlier.items()}
        changed = {key: each for key, each in found.items() if not each.equals(assumed[key])}
        if not changed:
            break
        if passes > most:
            raise LocatedError(
                f"line {earlier[next(iter(changed))].line}: each case here depends on the case before, for "
                f"more than {most:,} cases in a row, which is the limit. Add that column to the data file instead."
            )
        assumed |= changed
        memory = memory or {}
    workspace.values.update((key, each) for key, each in values.done.items() if key in workspace.columns or key == KEPT)


def _pass(steps: Sequence[Step], values: _Values, memory: _Memory | None) -> None:
    """Run every step. `memory` spares a later pass those whose inputs are the same."""
    reads = [sorted({name.removesuffix(VALID) for name in names_in(step.node)}) for step in steps]
    last_read = {} if any(step.back for step in steps) else {key: at for at, keys in enumerate(reads) for key in keys}
    at = rounds = 0
    places: dict[str, set[float]] = {}  # the values of each index into a vector
    while at < len(steps):
        progress.report("Transforming", at / len(steps))
        step = steps[at]
        if step.only_at and step.only_at[0] not in places:
            places[step.only_at[0]] = set(values[step.only_at[0]].unique())
        if not step.only_at or step.only_at[1] in places[step.only_at[0]]:
            inputs = [values[key] for key in reads[at]]
            if memory and at in memory and all(old is new for old, new in zip(memory[at][0], inputs, strict=True)):
                values.done[step.target] = memory[at][1]
            else:
                values.add(step, inputs)
            if memory is not None:
                memory[at] = (inputs, values[step.target])
            places.pop(step.target, None)
        for key in reads[at]:
            if key[0] == HELD and last_read.get(key) == at and key != step.target:
                values.done.pop(key, None)
        at += 1
        if step.back and values[step.target].any():
            at, rounds = at - step.back, rounds + 1
            check_rounds(rounds, step.line)
    values.catch_up()
    progress.report("Transforming", 1)


def check_rounds(rounds: float, line: int) -> None:
    if rounds > limits.SYNTAX_LOOP_ROUNDS:
        raise LocatedError(
            f"line {line}: the loops here go round more than {limits.SYNTAX_LOOP_ROUNDS:,} times in all, which is the "
            "limit. Add the columns that they make to the data file instead."
        )


def _from_earlier(key: str, earlier: Earlier, values: _Values) -> pl.Series:
    """Cases that SELECT IF drops do not count as earlier cases."""
    before = pl.col(KEPT).cum_sum().cast(pl.Int64) - pl.col(KEPT).cast(pl.Int64)
    if earlier.key is None:
        return values[KEPT].to_frame().select((before + 1.0).alias(key)).to_series()
    frame = pl.DataFrame([values[KEPT], values[earlier.key.removesuffix(VALID)]])
    place = pl.when(before >= earlier.back).then(before - earlier.back)
    found = values.column(earlier.key).filter(KEPT).gather(place)
    if earlier.first is not None:
        found = pl.when(place.is_null()).then(pl.lit(earlier.first)).otherwise(found)
    return frame.select(found.alias(key)).to_series()
