"""Computing or recoding a variable. The form writes the expression, and shows it for those who want to learn it."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import field, replace
from typing import NamedTuple, Self

from betaweight.app.data import Cell, Info
from betaweight.app.draft import Draft
from betaweight.app.forms.form import Desk, Form, checked, defining, free_name
from betaweight.errors import InputError
from betaweight.expressions.grammar import parse, quote, spell
from betaweight.expressions.tree import Call, Constant, Name, Node, names_in
from betaweight.frozen import frozen
from betaweight.wording.messages import Words

MOST_VALUES = 40  # to recode one by one
_ROWS, _INPUTS = 6, 5  # of the preview
_NUMBER = re.compile(r"[-−]?\d*[.,]?\d+")


class Recipe(NamedTuple):
    title: str
    suffix: str  # of the name that is offered
    fewest: int
    most: int | None
    form: str = "{}"
    between: str = ", "


COMPUTING = {
    "mean": Recipe("Mean of those answered", "mean", 2, None, "mean({})"),
    "sum": Recipe("Sum, if all are answered", "sum", 2, None, between=" + "),
    "difference": Recipe("Difference: the first less the second", "change", 2, 2, between=" - "),
    "ratio": Recipe("Ratio: the first over the second", "ratio", 2, 2, between=" / "),
    "product": Recipe("Product", "product", 2, None, between=" * "),
    "z": Recipe("Standard score (z)", "z", 1, 1, "z({})"),
    "log": Recipe("Natural logarithm", "log", 1, 1, "log({})"),
    "gaps": Recipe("Count of missing values", "missing", 2, None, "count_missing({})"),
}
RECODING = {
    "values": Recipe("Value by value", "recoded", 1, 1, "recode({})"),
    "bands": Recipe("Bands at cut points", "band", 1, 1, "cut({})"),
    "quantiles": Recipe("Groups of equal size", "group", 1, 1, "quantiles({})"),
}
RECIPES = {**COMPUTING, **RECODING, "formula": Recipe("A formula of my own", "new", 0, None)}


class Preview(NamedTuple):
    columns: Sequence[Info] = ()  # the new variable comes last
    rows: Sequence[Sequence[Cell]] = ()
    counts: Mapping[str, int] | None = None  # of its values, if they are few
    problem: Words = ""


@frozen
class ComputeForm(Form):
    template = "form_compute"
    how: str = "mean"
    formula: str = ""
    cuts: str = ""
    groups: str = "4"
    new_values: Mapping[str, str] = field(default_factory=dict)  # by old value; those left out stay as they are

    @property
    def recipes(self) -> dict[str, Mapping[str, Recipe]]:
        return {"Compute": COMPUTING, "Recode": RECODING, "Other": {"formula": RECIPES["formula"]}}

    @property
    def recipe(self) -> Recipe:
        return RECIPES[self.how]

    def opened(self, desk: Desk, name: str) -> Self:
        """A variable is edited in the form that writes its formula, if there is one, and else as a formula."""
        if not name:
            return self
        typed = replace(self, name=name, editing=True, how="formula", formula=dict(desk.draft.get("compute"))[name])
        with suppress(InputError):
            tree = parse(typed.formula, "compute")
            for form in typed._readings(desk, tree):
                with suppress(InputError):
                    if parse(form.expression(desk), "compute") == tree:
                        return form
        return typed

    def _readings(self, desk: Desk, tree: Node) -> Iterator[Self]:
        """The ways to fill in the form that might give this formula."""
        ticked = tuple(name for name in dict.fromkeys(names_in(tree)) if name in desk.variables)
        if not (ticked and isinstance(tree, Call)):
            return
        form, rest = replace(self, ticked=ticked), tree.arguments[1:]
        yield from (replace(form, how=how) for how in COMPUTING)
        yield replace(form, how="bands", cuts=", ".join(map(spell, rest)))
        yield replace(form, how="quantiles", groups="".join(map(spell, rest)))
        becomes, info = dict(_read_rules(rest)), desk.variables[ticked[0]]
        olds = form.old_values(desk) if becomes else {}
        new_values = {old: becomes.get(parse(info.literal(old), "compute"), old) for old in olds}
        yield replace(form, how="values", new_values=new_values)

    def offers(self, info: Info) -> bool:
        return not (self.editing and info.name == self.name)

    def called(self, desk: Desk) -> str:
        stem = f"{self.ticked[0]}_" if self.ticked and self.recipe.most else ""
        return self.name.strip() or free_name(desk, stem + self.recipe.suffix)

    def old_values(self, desk: Desk) -> dict[str, int]:
        return desk.data.answers(desk.variables[self.ticked[0]], MOST_VALUES) if self.ticked else {}

    def on_tick(self, desk: Desk, names: Iterable[str], value: bool = True) -> Self:
        """Where one variable is wanted, it takes the place of the last. A formula gains its name."""
        if self.how == "formula":
            return replace(self, formula=" ".join([self.formula, *map(quote, names)]).strip())
        if self.recipe.most != 1:
            return super().on_tick(desk, names, value)
        form = replace(self, ticked=tuple(names)[:1] if value else (), new_values={}).within(desk)
        too_many = form.how == "values" and form.ticked and not form.old_values(desk)
        return replace(form, how="bands") if too_many and desk.variables[form.ticked[0]].kind == "numeric" else form

    def on_how(self, desk: Desk, value: str) -> Self:
        try:
            formula = self.expression(desk)
        except InputError:
            formula = self.formula
        return replace(self, how=value, formula=formula, ticked=self.ticked[: RECIPES[value].most])

    def on_value(self, desk: Desk, old: str, value: str) -> Self:
        return replace(self, new_values={**self.new_values, old: value.strip()})

    def wants(self) -> str:
        """What is still to be done before there is anything to show."""
        fewest, most = self.recipe.fewest, self.recipe.most
        if self.how == "formula":
            return "" if self.formula.strip() else "Type the formula. Click a variable to add its name."
        if not fewest <= len(self.ticked) <= (most or len(self.ticked)):
            return f"Tick {'a variable' if most == 1 else 'two variables' if most else 'two or more variables'}."
        return "Type the cut points." if self.how == "bands" and not self.cuts.strip() else ""

    def expression(self, desk: Desk) -> str:
        if self.wants():
            raise InputError(self.wants())
        if self.how == "formula":
            return self.formula.strip()
        more = {"bands": self._cuts, "quantiles": lambda _: [self.groups], "values": self._rules}.get(self.how)
        return self.recipe.form.format(
            self.recipe.between.join([*map(quote, self.ticked), *(more(desk) if more else ())])
        )

    def _cuts(self, desk: Desk) -> list[str]:
        """With semicolons or spaces between them, a comma within one is a decimal mark."""
        words = re.split(r",?\s+|\s*;\s*" if re.search(r"[\s;]", self.cuts.strip()) else ",", self.cuts.strip(" ,;"))
        if not all(map(_NUMBER.fullmatch, words)):
            raise InputError("Give the cut points as numbers, from low to high: 18.5, 25, 30.")
        return [word.replace(",", ".") for word in words]

    def _rules(self, desk: Desk) -> list[str]:
        if not (olds := self.old_values(desk)):
            raise InputError(f"Recoding value by value takes a variable with 1 to {MOST_VALUES} values. Use bands.")
        info, shared = desk.variables[self.ticked[0]], dict[str, list[str]]()
        for old in olds:
            shared.setdefault(self.new_values.get(old, old), []).append(info.literal(old))
        numbers, text = all(_NUMBER.fullmatch(new) for new in shared if new), Info("", stored="text")
        news = {new: new.replace(",", ".") if numbers else text.literal(new) for new in shared} | {"": "missing"}
        return [f"{', '.join(own)} = {news[new]}" for new, own in shared.items()]

    def applied(self, desk: Desk) -> Draft:
        draft = defining(desk.draft, "compute", name := self.called(desk), self.expression(desk), self.editing)
        checked(desk, draft, name)
        return draft

    def preview(self, desk: Desk) -> Preview:
        if self.wants() or desk.data.table is None:
            return Preview()
        try:
            variables = desk.data.variables(self.applied(desk))
        except InputError as error:
            return Preview(problem=error.message)
        new = variables[self.called(desk)]
        columns = [*(variables[name] for name in (new.made.inputs[:_INPUTS] if new.made else ())), new]
        return Preview(columns, desk.data.cells(columns, 0, _ROWS), desk.data.answers(new, 12))


def _read_rules(arguments: Sequence[Node]) -> Iterator[tuple[Node, str]]:
    """Each old value with its new one. The parser reads `1, 2 = 3` as 1, and then 2 = 3."""
    olds: list[Node] = []
    for each in arguments:
        if not (isinstance(each, Call) and each.function == "=="):
            olds.append(each)
            continue
        last, new = each.arguments
        text = new.value if isinstance(new, Constant) and isinstance(new.value, str) else spell(new)
        yield from ((old, "" if new == Name("missing") else text) for old in (*olds, last))
        olds = []
