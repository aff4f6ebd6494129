"""Putting the answers of many columns in order."""

import csv
import io
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Self

from betaweight.app.data import Info
from betaweight.app.draft import Draft
from betaweight.app.forms.form import Desk, Form, checked, toggled
from betaweight.errors import InputError
from betaweight.frozen import frozen
from betaweight.prepare.answers import folded, in_order, is_no_answer, orderings, patterns

_MOST_ANSWERS = 30


@frozen
class OrderForm(Form):
    template = "form_order"
    before: tuple[str, ...] = ()  # the columns that had this order when the form was opened
    order: tuple[str, ...] = ()  # as the user left it; until they move an answer, it is guessed
    turned: tuple[str, ...] = ()  # the answers for which the guess of whether they mean missing was wrong

    def opened(self, desk: Desk, name: str) -> Self:
        """For something new, it starts with the first columns that are still waiting and have a common scale."""
        levels = _levels(desk)
        if name in levels:
            group = tuple(each for each in levels if levels[each] == levels[name])
            kept = tuple(filter(is_no_answer, levels[name]))
            return replace(self, editing=True, ticked=group, before=group, order=levels[name], turned=kept)
        waiting = [info for info in self.found(desk) if info.stored == "text" and info.name not in levels]
        columns = (desk.data.raw(info.name, info.codes) for info in waiting if not info.problem)
        sets = orderings((each.variable for each in columns), desk.data.names)
        return replace(self, ticked=tuple(sets[0][0]) if sets else ())

    def offers(self, info: Info) -> bool:
        few = info.stored in ("text", "labelled") or info.kind == "categorical"
        return few and not info.defined and len(info.coding or info.levels) <= _MOST_ANSWERS

    def answers(self, desk: Desk) -> dict[str, int]:
        """In order, with how often each was given. Those that mean missing come last."""
        spellings, counts = {folded(each): each for each in self.order}, dict.fromkeys(self.order, 0)
        for name in self.ticked:
            for answer, count in desk.data.answers(desk.variables[name], raw=True).items():
                own = spellings.setdefault(folded(answer), answer)
                counts[own] = counts.get(own, 0) + count
        given = [each for each in counts if not self.is_missing(each)]
        ranked = given if self.order else in_order(given) or given
        return {each: counts[each] for each in (*ranked, *counts)}

    def is_missing(self, answer: str) -> bool:
        return is_no_answer(answer) != (answer in self.turned)

    def alike(self, desk: Desk) -> list[str]:
        """The columns not yet ticked that have these answers, or some of them, or more."""
        own = {folded(each) for each in self.answers(desk) if not self.is_missing(each)}
        others = (info for info in desk.variables.values() if self.offers(info) and info.name not in self.ticked)
        theirs = {info.name: {folded(each) for each in info.levels if not is_no_answer(each)} for info in others}
        return [name for name, each in theirs.items() if len(each & own) > 1 and (each <= own or own <= each)]

    def on_tick(self, desk: Desk, names: Iterable[str], value: bool = True) -> Self:
        """An answer goes when the last column that has it does."""
        form = super().on_tick(desk, names, value)
        now = replace(form, order=()).answers(desk)
        lost = {*map(folded, replace(self, order=()).answers(desk))} - {*map(folded, now)}
        return replace(form, order=tuple(each for each in self.order if now and folded(each) not in lost))

    def on_move(self, desk: Desk, answer: str, by: int) -> Self:
        order = list(self.answers(desk))
        if answer in order:
            at = order.index(answer)
            order.insert(max(at + by, 0), order.pop(at))
        return replace(self, order=tuple(order))

    def on_reverse(self, desk: Desk) -> Self:
        return replace(self, order=tuple(reversed(self.answers(desk))))

    def on_add(self, desk: Desk, value: str) -> Self:
        """An answer that nobody gave. It takes its place in a common scale, if it has one."""
        order = [*self.answers(desk)]
        if not value.strip() or folded(value) in map(folded, order):
            return self
        given = [each for each in order if not self.is_missing(each)]
        guess = in_order([*given, value.strip()]) if in_order(given) == given else None
        return replace(self, order=tuple(guess or (*given, value.strip())))

    def on_drop(self, desk: Desk, answer: str) -> Self:
        return replace(self, order=toggled(self.order, [answer], False))

    def on_missing(self, desk: Desk, answer: str, value: bool) -> Self:
        return replace(self, turned=toggled(self.turned, [answer], value != is_no_answer(answer)))

    def applied(self, desk: Desk) -> Draft:
        if not self.ticked and not self.editing:
            raise InputError("Tick the columns whose answers are to be put in order.")
        ranked = tuple(each for each in self.answers(desk) if not self.is_missing(each))
        levels = {name: each for name, each in _levels(desk).items() if name not in self.before}
        levels |= dict.fromkeys(self.ticked, ranked)
        kept, columns = set(map(folded, ranked)), [*desk.variables]
        given = ((name, each) for name in self.ticked for each in desk.data.answers(desk.variables[name], raw=True))
        codes = _entries(((name, answer) for name, answer in given if folded(answer) not in kept), columns)
        draft = desk.draft.with_options(
            levels=_entries(((name, _listed(own)) for name, own in levels.items()), columns),
            missing_code=(*desk.draft.get("missing_code"), *codes),
        )
        for name in self.ticked[:1]:  # they share the order, and to make them all is the run's work
            checked(desk, draft, name)
        return draft


def _levels(desk: Desk) -> dict[str, tuple[str, ...]]:
    """By column. If the plan has a fault, those that can be read are still kept."""
    with suppress(InputError):
        return dict(desk.data.workshop.plan(desk.draft).levels)
    return {name: tuple(next(csv.reader([text]))) for name, text in desk.draft.get("levels")}


def _listed(levels: Sequence[str]) -> str:
    csv.writer(line := io.StringIO(), lineterminator="").writerow(levels)
    return line.getvalue()


def _entries(pairs: Iterable[tuple[str, str]], columns: Sequence[str]) -> tuple[tuple[str, str], ...]:
    """Each value under as few patterns as cover its columns, which keeps the command short."""
    groups: dict[str, list[str]] = {}
    for name, value in pairs:
        groups.setdefault(value, []).append(name)
    return tuple((key, value) for value, names in groups.items() for key in patterns(names, columns))
