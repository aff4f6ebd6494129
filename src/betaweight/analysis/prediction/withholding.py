"""What a model file leaves out. It is handed to others, so it holds only what predicting needs."""

import math
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace
from decimal import ROUND_CEILING, Decimal
from functools import partial

from betaweight.analysis.prediction.score import Score
from betaweight.design.cases import Cases
from betaweight.design.encodings import FactorEncoding
from betaweight.design.known_columns import KnownColumn
from betaweight.design.new_cases import Learned, shared_options
from betaweight.expressions.tree import Call, Constant, Name, Node, names_matched_only
from betaweight.fitting.fit import Fit
from betaweight.prepare.plan import Plan
from betaweight.prepare.source import as_matches

_COMMON = 5  # rows. A value that so many share is kept though no definition names it, to catch mistyped new cases


def for_sharing(score: Score, fit: Fit) -> Score:
    kept = {each.name: each for each in _columns(score.with_outcome, fit)}

    def learned(own: Learned) -> Learned:
        columns, inputs = (tuple(kept[each.name] for each in part) for part in (own.columns, own.inputs))
        return replace(own, columns=columns, inputs=inputs)

    encodings = {
        name: _nameless(each) if isinstance(each, FactorEncoding) and name not in score.predictors.factors else each
        for name, each in score.design.encodings.items()
    }
    return replace(
        score,
        design=replace(score.design, encodings=encodings),
        predictors=learned(score.predictors),
        with_outcome=learned(score.with_outcome),
        ranges={
            name: (-_above(-low, high - low), _above(high, high - low)) for name, (low, high) in score.ranges.items()
        },
        largest_reach=_above(score.largest_reach, score.largest_reach),
        missing_codes={name: codes for name, codes in score.missing_codes.items() if name in kept},
        # The study's notes can quote its cells, and its other options can name a sheet or a server.
        familiar=frozenset(),
        reading=shared_options(score.reading),
    )


def _above(value: float, span: float) -> float:
    """An extreme is one case's own value. It is rounded up at the third digit of the span."""
    if not 0 < span < math.inf:
        return value
    step = Decimal(10) ** (math.floor(math.log10(span)) - 2)
    return float((Decimal(repr(float(value))) / step).to_integral_value(ROUND_CEILING) * step)


def _nameless(encoding: FactorEncoding) -> FactorEncoding:
    """Of a factor that a search dropped, or that only a mediator's equation has."""
    numbers = tuple(map(str, range(len(encoding.factor.levels))))
    return replace(encoding, factor=replace(encoding.factor, levels=numbers, stored=numbers))


def _columns(learned: Learned, fit: Fit) -> Iterator[KnownColumn]:
    """Each without the levels and labels that no prediction rests on."""
    plan = learned.plan or Plan()
    transforms = (node for node in learned.variables.values() if not isinstance(node, Name))
    items = (Name(item) for scale in plan.scales.values() for item in scale.items)
    uses = Call("list", (*transforms, *items, *(as_matches(plan.node(name)) for name in plan.computed)))
    amounts = {name for name, node in learned.variables.items() if node == Name(name) and name not in learned.factors}
    matched, named = names_matched_only(uses), set(_constants(uses))
    amounts |= {each.name for each in _leaves(uses) if isinstance(each, Name)} - matched

    for column in (*learned.columns, *learned.inputs):
        column = replace(column, size=column.size and _above(column.size, column.size))
        name, factor = column.name, learned.factors.get(column.name)
        if name in plan.levels or column.kind == "boolean" or not (column.levels or column.labels):
            yield column  # the user listed its levels, or it has none
        elif factor and name not in amounts:
            yield column.only({*(factor.stored if column.is_text else factor.codes), *_named(column, named)})
        elif column.is_text:
            counts = fit.data.need_cases().changed(carried=(name,)).total(partial(_counts, name))
            own = {level for level, count in counts.items() if count >= _COMMON or name in amounts}
            own |= _named(column, named)
            yield column.only(own, others=not own >= counts.keys())
        elif name not in amounts:  # any code can be compared, with or without its label
            counts = fit.data.need_cases().changed(carried=(name,)).total(partial(_counts, name))
            yield column.only({code for code, count in counts.items() if count >= _COMMON} | _named(column, named))
        else:
            yield column


def _counts(name: str, cases: Cases) -> Counter[float | str]:
    return Counter(dict(cases.carried[name].alias("value").drop_nulls().value_counts().iter_rows()))


def _named(column: KnownColumn, constants: Collection[float | str]) -> set[float | str]:
    return {code for each in constants for code in column.meanings(each) if code is not None}


def _constants(node: Node) -> Iterator[float | str]:
    for each in _leaves(node):
        if isinstance(each, Constant):
            yield from (each.value,) if isinstance(each.value, str) else (each.value, -each.value, each.typed)


def _leaves(node: Node) -> Iterator[Node]:
    if not isinstance(node, Call):
        yield node
    elif node.function != "missing()":  # which is no use of a value
        for argument in node.arguments:
            yield from _leaves(argument)
