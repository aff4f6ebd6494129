"""Keeping a model to set beside the next.

A kept model that is fitted as the present one is joins its Spec, and is tested against it. One that has other cases,
errors or methods stands apart: it is fitted as it was kept, and shown in one table with the present model.
"""

from dataclasses import replace
from string import ascii_uppercase

from betaweight.app import controls
from betaweight.app.draft import FITTING, TYPES, Draft
from betaweight.app.edits import edit
from betaweight.app.terms import as_written, split
from betaweight.errors import InputError
from betaweight.spec import READING
from betaweight.spec.options import PREPARING
from betaweight.wording.words import listing

# These describe the data or the page, so all models have them as they now are.
_SHARED = (
    *READING, *PREPARING, *TYPES, "matrix", "missing_code", "reference", "imputed", "id", "by", "level", "show",
    "predict", "predict_reading",
)  # fmt: skip


def is_kept(draft: Draft) -> bool:
    return any(key(each) == key(draft) for each in draft.kept)


def key(draft: Draft) -> str:
    """What a kept model is held by."""
    return repr((draft.formula, draft.fitting))


@edit
def keep_model(draft: Draft) -> Draft:
    if not draft.finished or is_kept(draft):
        return draft
    if len(draft.kept) >= len(ascii_uppercase):
        raise InputError(f"{len(draft.kept)} models are kept already. Drop one first.")
    return replace(draft, kept=(*draft.kept, replace(draft, kept=())))


@edit
def drop_model(draft: Draft, model: str) -> Draft:
    return replace(draft, kept=tuple(each for each in draft.kept if key(each) != model))


@edit
def return_to_model(draft: Draft, model: str) -> Draft:
    """The model that it replaces is kept in turn."""
    earlier = next((each for each in draft.kept if key(each) == model), None)
    return replace(on_data_of(earlier, draft), kept=keep_model(draft).kept) if earlier else draft


@edit
def refit_model(draft: Draft, model: str) -> Draft:
    return _with_kept(draft, [_fitted_as(each, draft) if key(each) == model else each for each in draft.kept])


def can_refit(kept: Draft, draft: Draft) -> bool:
    return kept.formula != draft.formula and not draft.is_like(kept) and draft.is_like(_fitted_as(kept, draft))


def following(before: Draft, draft: Draft) -> Draft:
    """Models that are being tested against the present one follow its options, so that the tests stay."""
    if not draft.kept or before.fitting == draft.fitting:
        return draft
    follows = (before.is_like(each) and can_refit(each, draft) for each in draft.kept)
    return _with_kept(draft, [_fitted_as(k, draft) if it else k for k, it in zip(draft.kept, follows, strict=True)])


def _with_kept(draft: Draft, kept: list[Draft]) -> Draft:
    return replace(draft, kept=tuple({key(each): each for each in kept}.values()))


def _fitted_as(kept: Draft, draft: Draft) -> Draft:
    """A mediator is part of the model, so each keeps its own."""
    options = {name: draft.options.get(name) for name in FITTING if name != "mediator"}
    return replace(kept, marks=draft.marks).with_options(**options)


def on_data_of(kept: Draft, draft: Draft) -> Draft:
    return kept.with_options(**{name: draft.options.get(name) for name in _SHARED})


def apart(draft: Draft) -> dict[str, Draft]:
    """The kept models that cannot join the Spec, by their titles."""
    lettered = zip(ascii_uppercase, (each for each in draft.kept if not draft.is_like(each)), strict=False)
    return {f"Kept {letter}": each for letter, each in lettered if key(each) != key(draft)}


def titles(draft: Draft) -> dict[str, str]:
    """Of the formulas in the Spec, as its tables have them."""
    families: dict[str, list[str]] = {}
    for formula in draft.formulas:
        families.setdefault(as_written(split(formula, "~")[0]), []).append(formula)
    return {
        formula: f"{outcome}, Model {number}" if len(families) > 1 else f"Model {number}"
        for outcome, formulas in families.items()
        for number, formula in enumerate(formulas, 1)
    }


def differences(kept: Draft, draft: Draft) -> str:
    """The kept model's own value of each option that differs."""
    now = draft.fitting
    return "; ".join(controls.setting_title(name, value) for name, value in kept.fitting.items() if value != now[name])


def description(draft: Draft) -> str:
    return f"{as_written(draft.outcome)} from {listing(map(as_written, draft.terms))}"
