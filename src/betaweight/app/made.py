"""The variables that the draft defines or puts in order, made one at a time so that a fault in one spoils no other."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any

import polars as pl

from betaweight.app.draft import Draft
from betaweight.data import Table
from betaweight.data.source import Wishes
from betaweight.errors import InputError
from betaweight.fitting.study import missing_codes
from betaweight.prepare.plan import Plan, Scale, read_plan, texts_of
from betaweight.prepare.source import Prepared
from betaweight.spec import Spec
from betaweight.wording.messages import Words

_DEFINING = ("compute", "scale", "scale_minimum", "scale_range", "levels", "missing_code")
_KEPT = 1024


@dataclass(frozen=True, eq=False)
class Made:
    """`table` has the variable and all that it is made from, with their missing codes already taken out."""

    table: Table | None = None
    scale: Scale | None = None  # with its ends
    inputs: Sequence[str] = ()
    problem: Words = ""


class Workshop:
    """It remembers what it made, by all that went into it."""

    def __init__(self, names: Sequence[str], table: Table | None) -> None:
        self._names, self._table = names, table
        self._kept: dict[str, Made] = {}
        self._plan = lru_cache(maxsize=4)(self._read_plan)

    def plan(self, draft: Draft) -> Plan:
        return self._planned(draft)[0]

    def all(self, draft: Draft) -> dict[str, Made]:
        try:
            plan = self.plan(draft)
        except InputError as error:
            return dict.fromkeys(draft.new_variables, Made(problem=error.message))
        return {name: self.one(draft, name) for name in (*plan.inputs, *plan.levels)}

    def one(self, draft: Draft, name: str) -> Made:
        try:
            whole, codes = self._planned(draft)
        except InputError as error:
            return Made(problem=error.message)
        only = partial(_only, whole.behind([name]))
        plan = Plan(*map(only, (whole.computed, whole.scales, whole.inputs, whole.levels, whole.missing_codes)))
        if (made := self._kept.get(key := repr((name, plan, only(codes))))) is None:
            made = self._make(name, plan, only(codes))
            self._kept = dict([*self._kept.items(), (key, made)][-self._room() :])
        return made

    def texts(self, draft: Draft, option: str) -> dict[str, str]:
        """The labels or the units. A fault in them is the model's to report."""
        try:
            return texts_of(Spec("", **{option: draft.get(option)}), option, [*self._names, *draft.new_variables])
        except InputError:
            return dict(draft.get(option))

    def _room(self) -> int:
        """Each holds columns, so a long file keeps few."""
        return max(16, min(_KEPT, 20_000_000 // (1 + (self._table.frame.height if self._table else 0))))

    def _planned(self, draft: Draft) -> tuple[Plan, dict[str, list[str]]]:
        """With the missing codes, by column."""
        return self._plan(tuple((name, draft.get(name)) for name in _DEFINING if draft.applies(name)))

    def _read_plan(self, options: tuple[tuple[str, Any], ...]) -> tuple[Plan, dict[str, list[str]]]:
        spec = Spec("", **dict(options)).for_columns(self._names)
        plan = read_plan(spec, self._names)
        return plan, missing_codes(spec, [*self._names, *plan.inputs], self._names) if spec.prepares else {}

    def _make(self, name: str, plan: Plan, codes: dict[str, list[str]]) -> Made:
        inputs = plan.inputs.get(name, ())
        if self._table is None:
            return Made(None, plan.scales.get(name), inputs)
        try:
            data = Prepared(self._table, plan).load_as([name], Wishes((), (), codes, {}))
        except InputError as error:
            return Made(inputs=inputs, problem=error.message)
        assert data.frame is not None
        frame = data.frame.with_columns(pl.col(pl.Float64).fill_nan(None))
        variables = {n: replace(each, missing_values=(), missing_ranges=()) for n, each in data.variables.items()}
        return Made(Table(frame, variables), data.plan.scales.get(name), inputs)


def _only(names: Sequence[str], entries: Mapping[str, Any]) -> dict[str, Any]:
    return {name: entries[name] for name in names if name in entries}
