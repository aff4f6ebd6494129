"""Building a scale from ticked items, with its reliability at each tick."""

from collections.abc import Iterable
from dataclasses import replace
from os.path import commonprefix
from string import digits
from typing import Any, NamedTuple, Self

from betaweight.analysis.descriptives.scales import Reliabilities, item_moments
from betaweight.analysis.finding import Finding
from betaweight.app.data import Info
from betaweight.app.draft import Draft
from betaweight.app.edits import set_entry
from betaweight.app.forms.form import Desk, Form, checked, defining, free_name, toggled
from betaweight.design.cases import Cases
from betaweight.errors import InputError
from betaweight.frozen import frozen
from betaweight.prepare.plan import Scale
from betaweight.wording.messages import Words


class Preview(NamedTuple):
    scale: dict[str, Any] | None = None  # a row of the result's `scales`
    items: dict[str, dict[str, Any]] | None = None  # and those of its `scale_items`
    finding: Finding | None = None
    scored: int = 0
    problem: Words = ""


@frozen
class ScaleForm(Form):
    template = "form_scale"
    reversed: tuple[str, ...] = ()
    low: str = ""
    high: str = ""

    def opened(self, desk: Desk, name: str) -> Self:
        if not name:
            return self
        scale = desk.data.workshop.plan(desk.draft).scales[name]
        low, high = (f"{end:.15g}" for end in scale.ends) if scale.ends else ("", "")
        return replace(self, name=name, editing=True, ticked=scale.items, reversed=scale.reversed, low=low, high=high)

    def offers(self, info: Info) -> bool:
        return info.stored != "date" and not (self.editing and info.name == self.name)

    def called(self, desk: Desk) -> str:
        """Until it is named, after its items: hope for hope1 and hope2."""
        stem = commonprefix(list(self.ticked)).rstrip(digits + " _.-[(") if self.ticked[1:] else ""  # noqa: RUF071
        return self.name.strip() or free_name(desk, stem if len(stem) > 2 else "scale")

    def on_reverse(self, desk: Desk, names: Iterable[str], value: bool) -> Self:
        return replace(self, reversed=toggled(self.reversed, names, value))

    def on_turn(self, desk: Desk, names: Iterable[str]) -> Self:
        return replace(self, reversed=tuple({*self.reversed} ^ {*names}))

    def applied(self, desk: Desk) -> Draft:
        if len(self.ticked) < 2:
            raise InputError("A scale needs two or more items. Tick them.")
        name, draft = self.called(desk), desk.draft
        draft = defining(draft, "scale", name, Scale(self.ticked, self.reversed, 1).typed(), self.editing)
        ends = [end.strip().replace(",", ".") for end in (self.low, self.high)]
        if any(ends) and not all(ends):
            raise InputError("Give both the lowest and the highest answer, or neither.")
        draft = set_entry(draft, "scale_range", name, ",".join(ends) if any(ends) else "")
        checked(desk, draft, name)
        return draft

    def preview(self, desk: Desk) -> Preview:
        """From all rows, unweighted. The results give the same for the cases analysed."""
        if len(self.ticked) < 2:
            return Preview()
        try:
            made = checked(desk, self.applied(desk), name := self.called(desk))
        except InputError as error:
            return Preview(problem=error.message)
        if made.table is None or made.scale is None:
            return Preview()
        frame, scales = made.table.frame, {name: made.scale}
        cases = Cases(frame.height, 0, {}, {}, carried=frame.to_dict())
        found = Reliabilities(scales, item_moments(scales, False, cases), 0.95)
        items = {row["name"]: row for row in found.items.to_dicts()}
        return Preview(found.scales.row(0, named=True), items, next(found.findings(), None), frame[name].count())
