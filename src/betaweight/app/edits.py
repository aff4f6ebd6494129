"""What each click does to the draft. The page names one of `EDITS` and gives its keyword arguments."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

from betaweight import limits
from betaweight.app.draft import TYPES, Block, Draft, as_tuples
from betaweight.app.terms import identity, products, split, tree_of, variable_of, variables_in
from betaweight.errors import InputError
from betaweight.expressions.grammar import quote
from betaweight.expressions.tree import Call, Name, Node
from betaweight.spec import OPTIONS, SECTIONS, Spec, with_entries
from betaweight.wording.messages import Remedy

EDITS: dict[str, Callable[..., Draft]] = {}
_TRANSFORMS = {"log": "log({})", "sqrt": "sqrt({})", "square": "{}^2"}


def edit(function: Callable[..., Draft]) -> Callable[..., Draft]:
    EDITS[function.__name__] = function
    return function


# The model


@edit
def choose(draft: Draft, names: Sequence[str], block: int) -> Draft:
    """The first variable chosen is the outcome, and later ones are predictors."""
    if not draft.outcome:
        draft, names = set_outcome(draft, names[:1]), names[1:]
    return add_variables(draft, names, block)


@edit
def set_outcome(draft: Draft, names: Sequence[str]) -> Draft:
    if not names:
        return replace(draft, outcome="")
    draft = without_terms(draft, lambda term: names[0] in variables_in(term))
    return replace(draft, outcome=quote(names[0]))


@edit
def transform_outcome(draft: Draft, value: str) -> Draft:
    (name,) = variables_in(draft.outcome)
    return replace(draft, outcome=_TRANSFORMS.get(value, "{}").format(quote(name)))


@edit
def add_variables(draft: Draft, names: Sequence[str], block: int) -> Draft:
    """One that another block has moves here, unless this block is meant to name it again."""
    terms = [quote(name) for name in _predictors(draft, names)]
    if draft.blocks[block].method != "remove" and not draft.get("reconsider"):
        moving = set(terms) - set(draft.blocks[block].terms)
        draft = without_terms(draft, moving.__contains__)
    return _with_terms(draft, block, [*draft.blocks[block].terms, *terms])


@edit
def add_interaction(draft: Draft, names: Sequence[str], block: int) -> Draft:
    """With every lower-order term that the model lacks."""
    quoted = [quote(name) for name in _predictors(draft, names)]
    if 2 ** len(quoted) > limits.DESIGN_COLUMNS:
        raise InputError(f"An interaction of {len(quoted)} variables has too many terms. Select fewer.")
    return with_new_terms(draft, block, products(quoted))


@edit
def add_transform(draft: Draft, names: Sequence[str], block: int, kind: str) -> Draft:
    """A square comes with the variable itself."""
    forms = ("{}", _TRANSFORMS[kind]) if kind == "square" else (_TRANSFORMS[kind],)
    return with_new_terms(
        draft, block, (form.format(quote(name)) for name in _predictors(draft, names) for form in forms)
    )


@edit
def add_typed(draft: Draft, value: str, block: int) -> Draft:
    """Terms, or a whole formula, which takes the place of the outcome and this block."""
    if len(sides := split(value, "~")) == 2:
        return _with_terms(replace(draft, outcome=sides[0]), block, split(sides[1], "+"))
    return _with_terms(draft, block, [*draft.blocks[block].terms, *split(value, "+")])


@edit
def remove_term(draft: Draft, term: str, block: int) -> Draft:
    """A variable that leaves the model takes its products and powers along."""
    draft = _with_terms(draft, block, [each for each in draft.blocks[block].terms if each != term])
    name = variable_of(term)
    if name is None or term in draft.terms:
        return draft
    return without_terms(draft, lambda each: _multiplies(tree_of(each), name))


@edit
def move_term(draft: Draft, term: str, block: int, to: int, before: str | None = None) -> Draft:
    if term not in draft.blocks[block].terms or term == before:
        return draft
    draft = _with_terms(draft, block, [each for each in draft.blocks[block].terms if each != term])
    terms = list(draft.blocks[to].terms)
    terms.insert(terms.index(before) if before in terms else len(terms), term)
    return _with_terms(draft, to, terms)


@edit
def nudge_term(draft: Draft, term: str, block: int, by: int) -> Draft:
    """One place up or down, and from either end of a block into the next."""
    terms = draft.blocks[block].terms
    place = terms.index(term) + by
    if 0 <= place < len(terms):
        others = [*(each for each in terms if each != term), None]
        return move_term(draft, term, block, block, others[place])
    if not 0 <= block + by < len(draft.blocks):
        return draft
    first = next(iter(draft.blocks[block + by].terms), None)
    return move_term(draft, term, block, block + by, first if by > 0 else None)


@edit
def add_block(draft: Draft) -> Draft:
    return replace(draft, blocks=(*draft.blocks, Block()))


@edit
def remove_block(draft: Draft, block: int) -> Draft:
    return replace(draft, blocks=draft.blocks[:block] + draft.blocks[block + 1 :] or (Block(),))


@edit
def set_method(draft: Draft, value: str, block: int) -> Draft:
    return _with_block(draft, block, replace(draft.blocks[block], method=value))


def _predictors(draft: Draft, names: Iterable[str]) -> list[str]:
    outcome = variables_in(draft.outcome)
    return [name for name in names if name not in outcome]


def _multiplies(tree: Node | None, name: str) -> bool:
    if isinstance(tree, Call) and tree.function in (":", "^"):
        return any(_multiplies(each, name) for each in tree.arguments)
    return tree == Name(name)


def _with_block(draft: Draft, place: int, block: Block) -> Draft:
    return replace(draft, blocks=(*draft.blocks[:place], block, *draft.blocks[place + 1 :]))


def _with_terms(draft: Draft, block: int, terms: Iterable[str]) -> Draft:
    return _with_block(draft, block, replace(draft.blocks[block], terms=tuple(dict.fromkeys(terms))))


def with_new_terms(draft: Draft, block: int, terms: Iterable[str]) -> Draft:
    present = set(map(identity, draft.terms))
    new = (term for term in terms if identity(term) not in present)
    return _with_terms(draft, block, [*draft.blocks[block].terms, *new])


def without_terms(draft: Draft, goes: Callable[[str], bool]) -> Draft:
    return draft.with_terms((term for term in block.terms if not goes(term)) for block in draft.blocks)


# The options


@edit
def set_option(draft: Draft, option: str, value: Any) -> Draft:
    return draft.with_options(**{option: value if option == "separator" or value in (True, False) else value.strip()})


@edit
def add_entry(draft: Draft, option: str, value: str, name: str | None = None) -> Draft:
    """Add to a repeatable option. `name` is the first half of a pair."""
    value = str(value).strip()
    if not value or name == "":
        return draft
    entries = draft.get(option)
    if option != "missing_code" and name is not None:  # only codes come several to a variable
        entries = tuple(each for each in entries if each[0] != name)
    if OPTIONS[option].kind == "integers":
        words = value.replace(",", " ").split()
        new: list[Any] = [int(word) if word.isdecimal() and len(word) < 19 else word for word in words]
    else:
        new = [value if name is None else (name, value)]
    return draft.with_options(**{option: tuple(dict.fromkeys([*entries, *new]))})


@edit
def set_entry(draft: Draft, option: str, name: str, value: str) -> Draft:
    """One variable's value of a NAME=VALUE option. An empty one goes back to the default."""
    others = tuple(each for each in draft.get(option) if each[0] != name)
    return draft.with_options(**{option: (*others, (name, value.strip())) if value.strip() else others})


@edit
def set_cr2(draft: Draft, value: bool) -> Draft:
    return draft.with_options(se="cr2" if value else None)


@edit
def add_codes(draft: Draft, name: str, codes: Sequence[str]) -> Draft:
    for code in codes:
        draft = add_entry(draft, "missing_code", code, name)
    return draft


@edit
def remove_entry(draft: Draft, option: str, entry: Any) -> Draft:
    return draft.with_options(**{option: tuple(each for each in draft.get(option) if each != entry)})


@edit
def settle_rows(draft: Draft, rows: Sequence[int], out: bool) -> Draft:
    """For cases that are not found again: leave out whoever is in these rows now, or no one."""
    draft = replace(draft, marks={row: mark for row, mark in draft.marks.items() if row not in rows})
    return draft.with_options(exclude_row=tuple(row for row in draft.get("exclude_row") if out or row not in rows))


@edit
def set_type(draft: Draft, name: str, value: str) -> Draft:
    """`value` is one of `TYPES`, or empty for the type that the file gives."""
    kept = {option: tuple(each for each in draft.get(option) if each != name) for option in TYPES}
    if value != "categorical":
        kept["reference"] = tuple(each for each in draft.get("reference") if each[0] != name)
    draft = draft.with_options(**kept)
    return add_entry(draft, value, name) if value else draft


@edit
def remove_new_cases(draft: Draft) -> Draft:
    return draft.with_options(predict=None, predict_reading=None)


@edit
def show_section(draft: Draft, section: str, value: bool) -> Draft:
    chosen = tuple(name for name in SECTIONS if (value if name == section else name in draft.sections))
    further = tuple(name for name in chosen if name != "checks")
    return draft.with_options(show=further if "checks" in chosen else ("none", *further))


@edit
def add_condition(draft: Draft, name: str, comparison: str, value: str) -> Draft:
    """Add a condition to the filter. `value` is already written as the filter wants it."""
    condition, before = f"{quote(name)} {comparison} {value}", draft.get("where")
    tree = tree_of(before or "")
    if isinstance(tree, Call) and tree.function == "or":
        before = f"({before})"
    return draft.with_options(where=f"{before} and {condition}" if before else condition)


@edit
def apply_remedy(draft: Draft, changes: Sequence[Any]) -> Draft:
    return remedied(draft, Remedy(as_tuples(changes)))


def remedied(draft: Draft, remedy: Remedy) -> Draft:
    """`Spec.remedied`, an option at a time: the draft may be no Spec until it is done, and holds choices that wait."""
    for option, value in remedy.changes:
        if option not in OPTIONS or option in ("scheduler", "compare"):
            raise InputError("The app has no such option.")
        draft = _with_value(draft, option, value)
    draft.check()
    return draft


def _with_value(draft: Draft, option: str, value: Any) -> Draft:
    if option == "method":
        used = [at for at, block in enumerate(draft.blocks) if block.terms] or [0]
        for at, method in zip(used[::-1], (value or "enter").split(",")[::-1], strict=False):
            draft = set_method(draft, method, at)
        return draft
    if option == "then":
        added = (Block(split(terms, "+")) for terms in Spec("", then=value).then)
        return replace(draft, blocks=(*draft.blocks, *added) if value else draft.blocks[:1])
    if value is None or getattr(Spec, option) != ():
        return draft.with_options(**{option: value})
    held = draft.get(option)
    entries = with_entries(option, held, value)
    for name in (each for each in entries if option in TYPES and each not in held):
        draft = set_type(draft, name, option)
    return draft if entries == held else draft.with_options(**{option: entries})
