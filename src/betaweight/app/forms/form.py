"""What the forms share: a list of variables to search and tick, and the name of what they make."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple, Self

from betaweight.app.data import Data, Info, searched
from betaweight.app.draft import Draft
from betaweight.app.edits import edit, set_entry, set_outcome, without_terms
from betaweight.app.made import Made
from betaweight.app.paths import Paths
from betaweight.app.roles import remove_mediator
from betaweight.app.terms import variables_in
from betaweight.errors import InputError
from betaweight.frozen import frozen
from betaweight.spec import OPTIONS, READING
from betaweight.wording.words import listing, plural


class Desk(NamedTuple):
    """What a form works on."""

    draft: Draft
    data: Data
    variables: Mapping[str, Info]


@frozen
class Form:
    """The page calls the methods that start with `on_`, and each gives the form as it then is.

    On its own it is the form of labels and units, whose fields edit the draft directly.
    """

    template: ClassVar[str] = "form_labels"
    name: str = ""
    editing: bool = False  # a variable that exists, whose name then stays
    search: str = ""
    ticked: tuple[str, ...] = ()

    def opened(self, desk: Desk, name: str) -> Self:
        """As it starts: for the variable with this name, or with none for something new."""
        return self

    def within(self, desk: Desk) -> Self:
        """Without what was ticked and has since gone, as by Undo."""
        return replace(self, ticked=tuple(name for name in self.ticked if name in desk.variables))

    def applied(self, desk: Desk) -> Draft:
        """Raises what keeps it from being done."""
        return desk.draft

    def offers(self, info: Info) -> bool:
        return True

    def found(self, desk: Desk) -> list[Info]:
        return searched(filter(self.offers, desk.variables.values()), self.search)

    def on_fill(self, desk: Desk, field: str, value: str) -> Self:
        changes: dict[str, Any] = {field: value}
        return replace(self, **changes)

    def on_tick(self, desk: Desk, names: Iterable[str], value: bool = True) -> Self:
        return replace(self, ticked=toggled(self.ticked, names, value)).within(desk)

    def on_tick_found(self, desk: Desk) -> Self:
        return self.on_tick(desk, [info.name for info in self.found(desk)])


def toggled(held: tuple[str, ...], names: Iterable[str], value: bool) -> tuple[str, ...]:
    given = dict.fromkeys(names)
    return tuple({**dict.fromkeys(held), **given}) if value else tuple(each for each in held if each not in given)


def defining(draft: Draft, option: str, name: str, text: str, editing: bool) -> Draft:
    """A new variable may not take the name of another."""
    if not editing and name in draft.new_variables:
        raise InputError(f"There is a variable {name} already. Give this one another name.")
    return set_entry(draft, option, name, text)


def checked(desk: Desk, draft: Draft, name: str) -> Made:
    made = desk.data.workshop.one(draft, name)
    if made.problem:
        raise InputError(made.problem)
    return made


def free_name(desk: Desk, stem: str) -> str:
    taken = {name.casefold() for name in desk.variables}
    tries = (stem + (str(number) if number > 1 else "") for number in range(1, len(taken) + 2))
    return next(name for name in tries if name.casefold() not in taken)


def refuse_if_used(variables: Mapping[str, Info], draft: Draft, name: str) -> None:
    users = [each.name for each in variables.values() if each.made and name in each.made.inputs]
    if name in variables_in(draft.get("where") or ""):
        users.append("the filter")
    if any(name in (*each.variables, *variables_in(each.get("where") or "")) for each in draft.kept):
        users.append("a kept model")
    if users:
        raise InputError(f"{name} is used by {listing(users)}. Change {plural(len(users), 'that', 'those')} first.")


@edit
def remove_variable(draft: Draft, name: str) -> Draft:
    """A new variable goes, and with it each term and option that names it."""
    draft = remove_mediator(draft, name)
    draft = Paths.of(draft).without(lambda names: name in names).into(draft)
    draft = without_terms(draft, lambda term: name in variables_in(term))
    draft = set_outcome(draft, []) if name in variables_in(draft.outcome) else draft
    changes: dict[str, Any] = {}
    for option, value in draft.options.items():
        if "pairs" in OPTIONS[option].kind:
            changes[option] = tuple(each for each in value if each[0] != name)
        elif OPTIONS[option].metavar == "NAME" and option not in (*READING, "mediator"):
            changes[option] = (
                tuple(e for e in value if e != name) if isinstance(value, tuple) else value != name and value
            )
    return draft.with_options(**changes)
