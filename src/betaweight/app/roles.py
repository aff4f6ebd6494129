"""The edits that give variables their roles or make them splines, and what must follow from any edit of the terms."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from betaweight.app.draft import Draft
from betaweight.app.edits import edit, show_section, with_new_terms, without_terms
from betaweight.app.paths import OUTCOME, Paths
from betaweight.app.terms import (
    KNOTS,
    identity,
    joined,
    single_terms,
    spline_of,
    split,
    subject,
    subjects,
    variables_in,
)
from betaweight.errors import InputError
from betaweight.expressions.grammar import quote


@edit
def set_focus(draft: Draft, value: str) -> Draft:
    """The earlier focus stays as a predictor. With no focus, the mediators wait."""
    if not value:
        return draft.with_options(focus=None)
    paths = _without_mediator(Paths.of(draft), value)
    return replace(_everywhere(paths, value), focus=value).into(draft)


@edit
def add_mediator(draft: Draft, value: str) -> Draft:
    """It is explained as the first mediator is, or else by the outcome's predictors, and joins any chain."""
    paths = Paths.of(draft)
    if not value or value in (paths.focus, *paths.mediators):
        return draft
    chained, written = paths.chained, paths.written(value)
    paths = paths.without(lambda names: value in names, paths.mediators)
    paths = paths.without(lambda names: value in names and len(names) > 1).adding(OUTCOME, written)
    cast = {value, *paths.mediators}
    like = paths.equations[paths.mediators[0] if paths.mediators else OUTCOME]
    paths = paths.adding(value, *(term for term in like if subjects(term).isdisjoint(cast)))
    return set_chain(paths.into(draft), True) if chained else paths.into(draft)


@edit
def remove_mediator(draft: Draft, name: str) -> Draft:
    """It leaves the model, since adjusting for a mediator would hide part of the focus's effect."""
    return _without_mediator(Paths.of(draft), name).into(draft)


@edit
def set_chain(draft: Draft, value: bool) -> Draft:
    """In a chain, each mediator explains all the later ones."""
    paths = Paths.of(draft)
    mediators = paths.mediators
    paths = paths.without(lambda names: not names.isdisjoint(mediators), mediators)
    for at, name in enumerate(mediators) if value else ():
        paths = paths.adding(name, *map(paths.written, mediators[:at]))
    return paths.into(draft)


@edit
def add_moderator(draft: Draft, value: str) -> Draft:
    """At first it moderates the first path: from the focus to the first mediator, or else to the outcome."""
    paths = Paths.of(draft)
    if not value or not paths.arrows or value in (paths.focus, *paths.mediators):
        return draft
    return moderate(draft, value, *paths.arrows[0], True)


@edit
def moderate(draft: Draft, name: str, start: str, end: str, value: bool) -> Draft:
    """Put a moderator on one path, or take it off. As in PROCESS, it enters only the equations that it moderates."""
    paths = Paths.of(draft)
    if (start, end) not in paths.arrows:
        return draft
    written = paths.written(name)
    if value:
        paths = paths.adding(end, written, f"{paths.written(start)}:{written}")
    else:
        paths = paths.without(lambda names: {name, start} <= names, [end])
    if name not in paths.moderators:
        return _everywhere(paths, name).into(draft)
    moderated = {end for _, end in paths.moderators[name]}
    return paths.without(lambda names: names == {name}, paths.equations.keys() - moderated).into(draft)


@edit
def remove_moderator(draft: Draft, name: str) -> Draft:
    """It stays as a covariate."""
    for start, end in Paths.of(draft).moderators.get(name, ()):
        draft = moderate(draft, name, start, end, False)
    return draft


def _everywhere(paths: Paths, name: str, written: str = "") -> Paths:
    written = written or paths.written(name)
    for end in paths.equations:
        paths = paths if paths.has(end, name) else paths.adding(end, written)
    return paths


def _without_mediator(paths: Paths, name: str) -> Paths:
    """A moderator of its paths alone stays as a covariate."""
    if name not in paths.mediators:
        return paths
    before, paths = paths, paths.without(lambda names: name in names)
    paths = replace(paths, equations={end: terms for end, terms in paths.equations.items() if end != name})
    for moderator in (each for each in before.moderators if each not in paths.moderators):
        paths = _everywhere(paths, moderator, before.written(moderator))
    return paths


# Splines, and the terms that findings suggest


@edit
def add_spline(draft: Draft, names: Iterable[str], block: int) -> Draft:
    for name in (name for name in names if name not in variables_in(draft.outcome)):
        if not Paths.of(draft).has(OUTCOME, name):
            draft = with_new_terms(draft, block, [quote(name)])
        draft = set_knots(draft, name, KNOTS)
    return draft


@edit
def set_knots(draft: Draft, name: str, value: str) -> Draft:
    """With no knots it is a straight line again. A spline takes the place of the variable's powers."""
    paths = Paths.of(draft)
    if value and name in paths.mediators:
        raise InputError(f"{name} is a mediator, which cannot be a spline.")
    inner, _ = spline_of(written := paths.written(name)) or (written, "")
    spelling = inner if not value else f"spline({inner})" if value == KNOTS else f"spline({inner}, {value})"
    return _respelled(draft, name, spelling)


@edit
def add_suggested(draft: Draft, term: str, equation: str = OUTCOME) -> Draft:
    """A term that a finding suggests, for the outcome's equation or a mediator's."""
    paths = Paths.of(draft)
    if equation not in paths.equations:
        return draft
    if (spline := spline_of(term)) and paths.has(equation, name := str(subject(term))):
        return set_knots(draft, name, spline[1])
    return paths.adding(equation, term).into(draft)


def _respelled(draft: Draft, name: str, spelling: str) -> Draft:
    def changed(terms: Iterable[str]) -> tuple[str, ...]:
        parts = (split(term, ":") for term in single_terms(terms))
        return tuple(joined(":".join(spelling if subject(p) == name else p for p in each) for each in parts))

    paths = Paths.of(draft)
    blocks: list[tuple[str, ...]] = []
    for block in draft.blocks:  # a square in a later block would only repeat the spline
        earlier = [term for terms in blocks for term in terms if name in subjects(term) and block.method != "remove"]
        blocks.append(tuple(term for term in changed(block.terms) if term not in earlier))
    draft = draft.with_terms(blocks)
    equations = {end: changed(terms) for end, terms in paths.equations.items()}
    return replace(paths, equations=equations | {OUTCOME: single_terms(draft.terms)}).into(draft)


# What follows from any edit


def following(before: Draft, draft: Draft) -> Draft:
    """`draft` was made from `before` by one edit. Roles, equations and splines are brought into line with it."""
    if (draft.outcome, draft.terms, draft.get("mediator")) == (before.outcome, before.terms, before.get("mediator")):
        return draft
    old = Paths.of(before)
    draft = _keep_splines(old, draft)
    draft = _keep_equations(old, draft)
    new = Paths.of(draft)
    gone = set(old.variables) - set(new.variables)
    draft = draft.with_options(at=tuple(each for each in draft.get("at") if each[0] not in gone))
    return show_section(draft, "effects", True) if _products(new) > _products(old) else draft


def _products(paths: Paths) -> int:
    return sum(len(subjects(term)) > 1 for term in paths.equations[OUTCOME])


def _keep_splines(old: Paths, draft: Draft) -> Draft:
    """A variable that is a spline is one in each new term, and its products leave the model with it."""
    terms = single_terms(draft.terms)
    for spline in filter(spline_of, old.equations[OUTCOME]):
        name = str(subject(spline))
        if spline not in terms:
            draft = without_terms(draft, partial(_has_part, spline))
        elif any(_has_part(quote(name), term) for term in terms):
            draft = _respelled(draft, name, spline)
    return draft


def _has_part(part: str, term: str) -> bool:
    return part in identity(term)


def _keep_equations(old: Paths, draft: Draft) -> Draft:
    """A role ends when its variable leaves the predictors. Covariates are the same in every equation."""
    paths = start = Paths.of(draft)
    left = {name for name in old.variables if old.has(OUTCOME, name) and not paths.has(OUTCOME, name)}
    left = (left - paths.moderators.keys()) | {name for name in paths.variables if name == subject(draft.outcome)}
    for name in left:
        paths = _without_mediator(paths, name)
    paths = paths.without(lambda names: not names.isdisjoint(left))
    cast = {paths.focus, *paths.mediators, *paths.moderators}
    was, now = ({t for t in each.equations[OUTCOME] if subjects(t).isdisjoint(cast)} for each in (old, paths))
    for name in paths.mediators:
        own = [term for term in paths.equations[name] if term not in was - now]
        added = [term for term in paths.equations[OUTCOME] if term in now - was]
        paths = replace(paths, equations={**paths.equations, name: joined(own, added)})
    paths = replace(paths, focus=None) if paths.focus in left else paths
    return draft if paths == start else paths.into(draft)
