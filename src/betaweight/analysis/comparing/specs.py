"""From a Spec with several formulas or outcomes to one Spec for each model, and to those that join two models."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any

from betaweight import limits
from betaweight.data.source import Source
from betaweight.design.formula import Formula, typed
from betaweight.errors import InputError
from betaweight.expressions.grammar import parse, quote
from betaweight.expressions.tree import Call, Name, names_in
from betaweight.fitting.analysed import from_matrix
from betaweight.fitting.study import find_predictor, formula_of
from betaweight.prepare.plan import Plan, read_plan
from betaweight.spec import OPTIONS, Spec
from betaweight.spec.options import DEFAULTS
from betaweight.wording.messages import setting

CODING = ("categorical", "numeric", "reference", "ordinal")
_NAMING = (*CODING, "reliability", "population_sd", "at")  # each entry names a variable of the model
_ASKING = ("focus", "at", "test", "bootstrap", "percentile", "reliability", "population_sd", "mediator")
_SIDES = re.compile(r"((?:`[^`]*`|[^~`])*)~(.*)", re.DOTALL)


def formulas_of(spec: Spec, plan: Plan | None = None) -> list[str]:
    """With one outcome each. `plan` tells what computed outcomes are made from."""
    return [each for text in (spec.formula, *spec.compare) for each in _by_outcome(text, plan)]


def _by_outcome(text: str, plan: Plan | None) -> Iterator[str]:
    sides = _SIDES.match(text)
    tree = parse(text, "formula") if sides and "+" in sides[1] else None
    left = tree.arguments[0] if isinstance(tree, Call) else None
    if not (sides and isinstance(left, Call) and left.function == "sum"):
        yield text
        return
    dotted = re.search(r"(^|[\s+(])\.($|[\s+)^-])", sides[2])  # which must not stand for the other outcomes
    behind = (plan or Plan()).behind
    for outcome in left.arguments:
        own = behind(names_in(outcome))
        others = (f" - {quote(name)}" for name in behind(names_in(left)) if dotted and name not in own)
        yield f"{typed(outcome)} ~ {sides[2].strip()}{''.join(others)}"


def model_specs(source: Source, spec: Spec) -> list[tuple[Spec, Formula]]:
    """Each keeps the options that name its own variables, and requires those of the other models of its outcome."""
    texts = formulas_of(spec, read_plan(spec.for_columns(source.names), source.names) if spec.prepares else None)
    if len(texts) > limits.MODELS:
        raise InputError(f"There are {len(texts):,} models, and the limit is {limits.MODELS}.", "formula")
    singles = [replace(spec, formula=text, compare=()) for text in texts]
    formulas = [_formula(source, each) for each in singles]
    found = []
    for single, formula in zip(singles, formulas, strict=True):
        changes: dict[str, Any] = {
            option: [each for each in getattr(spec, option) if _belongs(each, option, formula, formulas)]
            for option in _NAMING
        }
        changes["focus"] = spec.focus if spec.focus and _belongs(spec.focus, "focus", formula, formulas) else None
        family = [each for each in formulas if each.outcome == formula.outcome]
        nodes = (node for each in family for name, node in each.nodes.items() if name not in formula.nodes)
        others = [node.name if isinstance(node, Name) else typed(node) for node in nodes]
        if spec.missing == "pairwise" and any({*each.sources} - {*formula.sources} for each in family):
            problem = "Models of one outcome share one sample, which pairwise deletion does not give. Use "
            raise InputError(problem + setting(missing="listwise") + ".", "missing")
        if spec.missing == "listwise" and not spec.matrix:
            changes["require"] = tuple(dict.fromkeys([*spec.require, *others]))
        found.append((replace(single, **changes), formula))
    return found


def _formula(source: Source, spec: Spec) -> Formula:
    return from_matrix(source, replace(spec, numeric=())).formula if spec.matrix else formula_of(source, spec)


def _belongs(entry: str | tuple[str, Any], option: str, own: Formula, formulas: Sequence[Formula]) -> bool:
    """A name that no model has stays, so that the usual message tells of it."""

    def has(formula: Formula) -> bool:
        try:
            return bool(find_predictor(entry if isinstance(entry, str) else entry[0], formula, option))
        except InputError:
            return False

    return has(own) or not any(map(has, formulas))


def for_a_test(spec: Spec, formula: str, **changes: Any) -> Spec:
    """With the same cases and standard errors, and nothing else asked."""
    unasked = (name for name, each in OPTIONS.items() if each.group in ("Selection", "Output") or name in _ASKING)
    changes = {name: DEFAULTS[name] for name in (*unasked, "then")} | changes
    return replace(spec, formula=formula, **changes)


def terms_text(formula: Formula, plain: Collection[str] = ()) -> str:
    """The `plain` numbers are wrapped, so that they can stand beside a factor or spline of the same variable."""

    def spelling(name: str) -> str:
        return f"I({formula.typed(name)})" if name in plain else formula.typed(name)

    return " + ".join(formula.spelled(term, spelling) for term in formula.terms)
