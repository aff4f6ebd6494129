"""The equations of a mediation model: the outcome's, and one for each mediator."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

from betaweight import limits
from betaweight.design.formula import Formula, Term, distinct, product_of, read_formula
from betaweight.errors import InputError
from betaweight.expressions.grammar import quote
from betaweight.expressions.tree import names_in
from betaweight.spec import Spec
from betaweight.wording.words import listing


def read_equations(spec: Spec, columns: Sequence[str], reserved: Collection[str]) -> Formula:
    """The outcome's formula. With mediators it holds their equations too, and the variables of all."""
    main = read_formula(spec, columns, reserved)
    if not spec.mediator:
        return main
    given = [each for text in spec.mediator for each in _listed(text, columns)]
    if len(given) > limits.MEDIATORS:
        raise InputError(f"A model may have {limits.MEDIATORS} mediators. Name fewer.", "mediator")
    kept_out = [*reserved, *names_in(main.nodes[main.outcome])]
    typed = [_typed(text, columns, kept_out) for text in given]
    names = [each.outcome for each, _ in typed]
    _refuse_roles(main, [each for each, _ in typed])
    whole = replace(
        main,
        nodes={name: node for each in (main, *(each for each, _ in typed)) for name, node in each.nodes.items()},
        factors=main.factors.union(*(each.factors for each, _ in typed)),
        splines=_shared_splines([main, *(each for each, _ in typed)]),
    )
    free = [term for term in main.terms if not any(name in names for name, _ in term.parts)]
    equations = [equation_of(whole, each.outcome, free if bare else each.terms) for each, bare in typed]
    present = {term.key for term in main.terms}
    added = [term for name in names if (term := product_of([(name, 1)])).key not in present]
    terms, (*earlier, last) = (*main.terms, *added), main.blocks
    blocks = (*earlier, (*last, *range(len(main.terms), len(terms))))
    return replace(whole, terms=terms, blocks=blocks, mediators=_in_order(equations))


def equation_of(whole: Formula, outcome: str, terms: Iterable[Term]) -> Formula:
    """One block of terms over the variables of `whole`."""
    terms = distinct(terms)
    used = [outcome, *(name for term in terms for name, _ in term.parts)]
    return replace(
        whole,
        outcome=outcome,
        terms=tuple(terms),
        blocks=(tuple(range(len(terms))),),
        nodes={name: whole.nodes[name] for name in used},
        factors=whole.factors.intersection(used),
        splines={name: knots for name, knots in whole.splines.items() if name in used},
        mediators=(),
    )


def _listed(text: str, columns: Sequence[str]) -> list[str]:
    """Names with commas or pluses between them are several mediators."""
    names = [each.strip() for each in re.split("[,+]", text)]
    return [text] if text in columns or not all(names) or any(mark in text for mark in "~`(") else names


def _typed(text: str, columns: Sequence[str], reserved: Collection[str]) -> tuple[Formula, bool]:
    """What was typed for one mediator, and whether it was only a name."""
    is_name = text in columns or not any(mark in text for mark in "~`(")
    bare = is_name or "~" not in text
    formula = f"{quote(text.strip()) if is_name else text} ~ 1" if bare else text
    try:
        return read_formula(Spec(formula), columns, reserved), bare
    except InputError as error:
        raise InputError(f"In the mediator {text:.80}: " + error.message, "mediator") from None


def _refuse_roles(main: Formula, mediators: Sequence[Formula]) -> None:
    names = [each.outcome for each in mediators]
    if not all(each.intercept for each in (main, *mediators)):
        raise InputError("Each equation of a mediation model needs its intercept. Put it back.", "mediator")
    for each in mediators:
        name = each.outcome
        if name == main.outcome:
            raise InputError(f"{name} is the outcome, so it cannot be a mediator too.", "mediator")
        if names.count(name) > 1:
            raise InputError(f"{name} is given as a mediator twice. Give it one equation.", "mediator")
        if main.outcome in each.nodes:
            raise _loop([name, main.outcome, name])


def _shared_splines(formulas: Sequence[Formula]) -> dict[str, int]:
    splines = {name: knots for each in formulas for name, knots in each.splines.items()}
    for name, knots in splines.items():
        if any(name in each.nodes and each.splines.get(name) != knots for each in formulas):
            problem = f"{name} is a spline in one equation and not the same one in another, and all share one coding."
            raise InputError(f"{problem} Write it the same way in each. A mediator cannot be a spline.", "mediator")
    return splines


def _in_order(equations: Sequence[Formula]) -> tuple[Formula, ...]:
    """Each after the mediators that it depends on, and otherwise as typed."""
    by_name = {each.outcome: each for each in equations}
    needs = {name: [other for other in by_name if other in by_name[name].nodes and other != name] for name in by_name}
    try:
        return tuple(by_name[name] for name in TopologicalSorter(needs).static_order())
    except CycleError as error:
        raise _loop(error.args[1]) from None


def _loop(names: Sequence[str]) -> InputError:
    return InputError(
        f"The equations form a loop, {' > '.join(names)}, so {listing(names[1:])} would each cause itself. "
        "Regression cannot tell the directions apart. Decide which comes first, and take the later one out of its "
        "equation.",
        "mediator",
    )
