"""A filter in words: "age was at least 25 and language was English or French"."""

import numpy as np

from betaweight.design.cases import as_numbers
from betaweight.expressions.grammar import parse, spell
from betaweight.expressions.tree import Call, Constant, Name, Node, names_in
from betaweight.report.context import Context
from betaweight.report.document import plain
from betaweight.report.sentences import predicates

_RELATIONS = {"==": "", "!=": "not ", "<": "below ", "<=": "at most ", ">": "above ", ">=": "at least "}
_OF_DATES = _RELATIONS | {"<": "before ", "<=": "on or before ", ">": "after ", ">=": "on or after "}
_MIRRORED = str.maketrans("<>", "><")
_OPPOSITES = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">", "and": "or", "or": "and"}


def condition(context: Context, typed: str) -> str:
    return _clause(*_claim(context, parse(typed, "where"), False))


def may_be_unknown(context: Context, typed: str) -> bool:
    """Whether some case may lack a value that the filter needs, and be left out for that."""
    frame, used = context.data.study.dataset.frame, {name.casefold() for name in names_in(parse(typed, "where"))}
    if frame is None or not used <= {name.casefold() for name in frame.columns}:
        return True
    columns = (each for each in frame if each.name.casefold() in used)
    return any(np.isnan(as_numbers(each)).any() for each in columns)


def _clause(subject: str, predicate: str) -> str:
    return f"{subject} was {predicate}" if subject else predicate


def _claim(context: Context, node: Node, negated: bool, inside: bool = False) -> tuple[str, str]:
    """What it is about, and what that was. One about several variables has no subject, and is a whole clause."""
    function, parts = (node.function, node.arguments) if isinstance(node, Call) else ("", ())
    if function in ("()", "not"):
        return _claim(context, parts[0], negated != (function == "not"), inside)
    if function == "missing()" and len(parts) == 1:
        return _noun(context, parts[0]), "recorded" if negated else "missing"
    if function not in _OPPOSITES:
        return _noun(context, node), "false" if negated else "true"
    function = _OPPOSITES[function] if negated else function
    if function in _RELATIONS:
        left, right = parts[::-1] if isinstance(parts[0], Constant) else parts
        variable = context.data.study.dataset.variables.get(left.name) if isinstance(left, Name) else None
        words = _OF_DATES if variable and variable.kind == "date" else _RELATIONS
        relation = words[function if left is parts[0] else function.translate(_MIRRORED)]
        return _noun(context, left), relation + _value(context, left, right)
    claims: list[tuple[str, str]] = []
    for subject, predicate in (_claim(context, part, negated, inside=True) for part in parts):
        if subject and claims and claims[-1][0] == subject:
            predicate = f"{claims.pop()[1]} {function} {predicate}"
        claims.append((subject, predicate))
    if len(claims) == 1:
        return claims[0]
    whole = plain(predicates((_clause(*each) for each in claims), function))
    return "", f"({whole})" if inside else whole


def _noun(context: Context, node: Node) -> str:
    """Arithmetic stays as it was typed."""
    return context.names(node.name) if isinstance(node, Name) else spell(node)


def _value(context: Context, of: Node, node: Node) -> str:
    """A code goes by its label."""
    if not (isinstance(of, Name) and isinstance(node, Constant)):
        return _noun(context, node)
    variable = context.data.study.dataset.variables.get(of.name)
    label = variable.value_labels.get(node.value) if variable and variable.categorical else None
    label = label or (node.value if isinstance(node.value, str) else None)
    return spell(node) if label is None else context.names.level(of.name, label)
