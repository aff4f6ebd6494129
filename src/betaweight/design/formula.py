"""From a formula and its further blocks to lists of terms."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import field
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from betaweight import limits
from betaweight.caching import cached_property
from betaweight.core.splines import KNOT_QUANTILES
from betaweight.errors import InputError
from betaweight.expressions.compute import resolve
from betaweight.expressions.grammar import DOT, parse, quote, spell
from betaweight.expressions.stretches import columns_between, one_column
from betaweight.expressions.tree import Call, Constant, Name, Node, names_in
from betaweight.frozen import frozen
from betaweight.spec import Spec
from betaweight.wording.messages import Words, named, phrase

_KNOTS = 4  # of a spline, by default


class Term(NamedTuple):
    """A product of powers of predictors. A predictor is a column or a transform, under its spelled name."""

    name: str
    parts: tuple[tuple[str, int], ...]

    @property
    def key(self) -> frozenset[tuple[str, int]]:
        return frozenset(self.parts)

    @property
    def degree(self) -> int:
        return sum(power for _, power in self.parts)

    def contains(self, other: "Term") -> bool:
        """`x^2` and `x:z` contain `x`."""
        powers = dict(self.parts)
        return self.degree > other.degree and all(powers.get(name, 0) >= power for name, power in other.parts)


def product_of(parts: Iterable[tuple[str, int]]) -> Term:
    parts = tuple(parts)
    return Term(":".join(name if power == 1 else f"{name}^{power}" for name, power in parts), parts)


@frozen
class Formula:
    outcome: str
    terms: tuple[Term, ...]
    blocks: tuple[tuple[int, ...], ...]  # the terms that each block names, which may include earlier ones
    nodes: dict[str, Node]  # the outcome and each predictor
    factors: frozenset[str]  # those written in factor()
    intercept: bool
    splines: Mapping[str, int] = field(default_factory=dict)  # the predictors written in spline(), and their knots
    mediators: tuple["Formula", ...] = ()  # their equations, in causal order. `nodes` then has their variables too.
    ranked: frozenset[str] = frozenset()  # ordered factors that enter as their rank, to test for trend

    @cached_property
    def sources(self) -> tuple[str, ...]:
        """The columns that it reads."""
        return tuple(dict.fromkeys(name for node in self.nodes.values() for name in names_in(node)))

    def typed(self, name: str) -> str:
        """What to type in a formula for one of its variables, with any backticks."""
        return typed(self.nodes[name])

    def spelled(self, term: Term, spelling: Callable[[str], str] = str) -> str:
        """A product of its predictors, showing their splines. With `typed` as the `spelling`, it can be read again."""

        def coded(name: str) -> str:
            count = self.splines.get(name)
            return f"spline({spelling(name)}{'' if count == _KNOTS else f', {count}'})" if count else spelling(name)

        return product_of((coded(name), power) for name, power in term.parts).name

    @cached_property
    def requires(self) -> list[list[int]]:
        """For each term, the terms that it contains."""
        by_predictor: dict[str, list[int]] = {}
        for index, term in enumerate(self.terms):
            by_predictor.setdefault(term.parts[0][0], []).append(index)
        return [
            [
                other
                for name, _ in (term.parts if term.degree > 1 else ())
                for other in by_predictor.get(name, ())
                if term.contains(self.terms[other])
            ]
            for term in self.terms
        ]


def typed(node: Node) -> str:
    """Unlike its name in a result, this can be parsed again."""

    def quoted(node: Node) -> Node:
        if isinstance(node, Call):
            return Call(node.function, tuple(map(quoted, node.arguments)))
        return Name(quote(node.name)) if isinstance(node, Name) else node

    return spell(quoted(node))


def read_formula(spec: Spec, columns: Sequence[str], reserved: Collection[str]) -> Formula:
    """`reserved` columns, such as weights, are left out of `.`."""
    try:
        return _read(spec.formula, spec.then, spec.no_intercept, tuple(columns), frozenset(reserved))
    except InputError as error:
        text = " ".join((spec.formula, *spec.then))
        awkward = (name for name in columns if quote(name) != name and not name.isidentifier())
        for name in sorted(awkward, key=len, reverse=True):
            if len(name) > 2 and name in text and quote(name) not in text:
                quotes = "In a Mac or Linux terminal, the formula then needs single quotes round it."
                raise InputError(f"Put the name {quote(name)} in backticks. {quotes}", error.option) from None
        raise


@lru_cache(16)  # a simulation, a loop over data sets and each click in the app read the same formula again
def _read(
    text: str, then: tuple[str, ...], no_intercept: bool, columns: tuple[str, ...], reserved: frozenset[str]
) -> Formula:
    return _Reader(columns, reserved).read(text, then, no_intercept)


class _Reader:
    def __init__(self, columns: Sequence[str], reserved: Collection[str]) -> None:
        self.columns, self.known = columns, set(columns)
        self.reserved = set(reserved)
        self.nodes: dict[str, Node] = {}
        self.factors: set[str] = set()
        self.splines: dict[str, tuple[str, int]] = {}  # by its spelling: the predictor, and the number of knots
        self.dotted: set[str] = set()
        self.option = "formula"
        self.intercept = True

    def read(self, text: str, then: Sequence[str], no_intercept: bool) -> Formula:
        tree = parse(text, "formula")
        if not isinstance(tree, Call) or tree.function != "~":
            raise self._error("The formula has no ~. Write the outcome, ~, then the predictors: recovery ~ age + site.")
        outcome = self._outcome(tree.arguments[0])
        blocks = [self._sum(tree.arguments[1], top=True)]
        self.option = "then"
        further = (self._sum(parse(block.strip().removeprefix("~"), "then")) for block in then)
        blocks += [distinct(map(_multiplied_out, block)) for block in further]
        splines = self._settle_splines(blocks) if self.splines else {}
        terms = distinct(chain(*blocks)) if then else blocks[0]
        self._check_count(len(terms))
        predictors = [name for term in terms for name, _ in term.parts]
        if outcome in predictors:
            raise InputError(f"{outcome} is both the outcome and a predictor. Remove it after the ~.", "formula")
        index = {term.key: place for place, term in enumerate(terms)}
        used = dict.fromkeys([outcome, *predictors])
        return Formula(
            outcome,
            tuple(terms),
            tuple(tuple(index[term.key] for term in block) for block in blocks),
            {name: self.nodes[name] for name in used},
            frozenset(self.factors & used.keys()),
            self.intercept and not no_intercept,
            splines,
        )

    def _settle_splines(self, blocks: list[list[Term]]) -> dict[str, int]:
        """A spline is a way to code its predictor, as a factor is. So terms keep its spelling, and parts lose it."""
        written = {part for term in chain(*blocks) for part, _ in term.parts if part in self.splines}
        spellings = {self.splines[each][0]: each for each in sorted(written)}
        for block in blocks:
            block[:] = [term for term in block if not (term.name in spellings and term.name in self.dotted)]
            for place, term in enumerate(block):
                parts = [(self.splines[part][0] if part in written else part, power) for part, power in term.parts]
                for (name, _), part in zip(parts, term.parts, strict=True):
                    if name in spellings and (part != (spellings[name], 1) or name in self.factors):
                        raise InputError(
                            f"The model has both {spellings[name]} and {product_of([part]).name}. A spline holds the "
                            "straight line, and comes with a test against it. Write it the same way in every term.",
                            "formula",
                        )
                block[place] = Term(term.name, tuple(parts))
        return dict(self.splines[each] for each in spellings.values())

    def _error(self, message: Words) -> InputError:
        return InputError(message, self.option)

    def _outcome(self, node: Node) -> str:
        if isinstance(node, Call) and not (node.function.endswith("()") or node.function == "^"):
            raise self._error(f"A model has one outcome, not {spell(node):.80}. For arithmetic, put it inside I( ).")
        name = self._predictor(node)
        self.reserved.update(names_in(self.nodes[name]))
        return name

    def _predictor(self, node: Node) -> str:
        if isinstance(node, Name):
            if node.name not in self.known:
                node = Name(one_column(node.name, self.columns, self.option))
        else:
            node = resolve(node, self.columns, self.option)
            if not any(names_in(node)):
                raise self._error(f"{spell(node):.80} names no column. Put a column's name in backticks, not quotes.")
        name = spell(node)
        if (earlier := self.nodes.setdefault(name, node)) is not node and earlier != node:
            raise self._error(f"{name} is both a column's name and a transform. Rename the column.")
        return name

    def _sum(self, node: Node, top: bool = False) -> list[Term]:
        terms: dict[frozenset[tuple[str, int]], Term] = {}
        for part in node.arguments if isinstance(node, Call) and node.function == "sum" else (node,):
            removed = isinstance(part, Call) and part.function == "negative"
            part = part.arguments[0] if isinstance(part, Call) and removed else part
            if top and isinstance(part, Constant) and part.value in (0, 1):
                self.intercept = bool(part.value) != removed
                continue
            for term in map(_multiplied_out, self._terms(part)) if top else self._terms(part):
                if not removed:
                    terms.setdefault(term.key, term)
                elif terms.pop(term.key, None) is None and term.name not in self.reserved:
                    raise self._error(
                        f"'- {term.name}' removes a term that is not there. For a difference, write I(a - b)."
                    )
            self._check_count(len(terms))
        return list(terms.values())

    def _terms(self, node: Node) -> list[Term]:
        if not isinstance(node, Call):
            return [self._single(node)]
        if node == DOT:
            self.dotted = self.known - self.reserved
            return [self._single(Name(name)) for name in self.columns if name not in self.reserved]
        function, arguments = node.function, node.arguments
        if function == "()":
            return self._sum(arguments[0])
        if function in (":", "*"):
            left, right = map(self._terms, arguments)
            products = self._crossed(left, right, multiply=len(left) == len(right) == 1)
            return products if function == ":" else _by_degree([*left, *right, *products])
        if function == "^":
            return self._power(*arguments)
        if function == "to":
            if not all(isinstance(end, Name) for end in arguments):
                raise self._error("Put a range of columns in brackets, as in y ~ age + (q1 to q5).")
            between = columns_between(spell(arguments[0]), spell(arguments[1]), self.columns, self.option)
            return [self._single(Name(name)) for name in between]
        if function == "or":
            problem = "betaweight fits no random effects, such as (1 | school). For groups of cases, use {cluster}. "
            raise self._error(phrase(problem + "Put a condition inside I( )."))
        if not function.endswith("()"):
            raise self._error(f"{spell(node):.80} is not a term. For arithmetic, write I({spell(node):.80}).")
        return [self._call(function[:-2].lower(), node)]

    def _single(self, node: Node) -> Term:
        name = self._predictor(node)
        return Term(name, ((name, 1),))

    def _call(self, function: str, node: Call) -> Term:
        inner = node.arguments[0]
        if function in ("factor", "c", "as.factor"):
            if len(node.arguments) > 1:
                raise self._error("factor() takes one variable. Choose its reference with " + named("reference") + ".")
            term = self._single(inner)
            self.factors.add(term.name)
            return term
        if function == "spline":
            return self._spline(*node.arguments)
        if function == "i" and isinstance(inner, Call) and inner.function == "^" and len(node.arguments) == 1:
            base, exponent = inner.arguments
            if isinstance(base, Name) and (power := _whole(exponent)):
                name = self._predictor(base)  # R's spelling of x^2 is the same term, and so contains x
                return Term(f"I({name}^{power})", ((name, power),))
        return self._single(node)

    def _spline(self, inner: Node, *rest: Node) -> Term:
        count = _KNOTS if not rest else _whole(rest[0]) if len(rest) == 1 else None
        if count is None or count not in KNOT_QUANTILES:
            span = f"{min(KNOT_QUANTILES)} to {max(KNOT_QUANTILES)}"
            raise self._error(f"spline() takes a variable and, if you wish, {span} knots: spline(age, 5).")
        name = self._predictor(inner)
        spelling = f"spline({name}, {count})" if rest else f"spline({name})"
        self.splines[spelling] = name, count
        return Term(spelling, ((spelling, 1),))

    def _power(self, base: Node, exponent: Node) -> list[Term]:
        power = _whole(exponent)
        if not power:
            raise self._error(
                f"A power must be a whole number from 1 to {limits.POWER}. "
                f"For another, write I({spell(base):.80}^{spell(exponent):.20})."
            )
        terms = result = self._terms(base)
        if len(terms) == 1 and base != DOT:
            return [self._checked(product_of((name, own * power) for name, own in terms[0].parts))]
        for _ in range(min(power, len(terms)) - 1):
            result = _by_degree([*result, *self._crossed(result, terms, multiply=False)])
        return result

    def _crossed(self, left: list[Term], right: list[Term], multiply: bool) -> list[Term]:
        """Typed out, `x:x` is x². In a crossing of sums, a part that meets itself stays as it is.

        As in R, `x` and `x^2` are different parts. So they stay apart until all crossings are done.
        """
        products: dict[frozenset[tuple[str, int]], Term] = {}
        for first in left:
            for second in right:
                parts = (*first.parts, *second.parts)
                repeats = multiply and first.key & second.key
                term = _multiplied_out(product_of(parts)) if repeats else product_of(dict.fromkeys(parts))
                products.setdefault(term.key, self._checked(term))
            self._check_count(len(products))
        return list(products.values())

    def _checked(self, term: Term) -> Term:
        if term.degree > limits.POWER:
            raise self._error(f"{term.name:.80} multiplies more than {limits.POWER} variables. Simplify it.")
        return term

    def _check_count(self, count: int) -> None:
        if count > limits.DESIGN_COLUMNS:
            raise self._error(f"The formula has more than {limits.DESIGN_COLUMNS:,} terms. Name fewer.")


def _multiplied_out(term: Term) -> Term:
    """`x:x^2` as `x^3`."""
    powers: dict[str, int] = {}
    for name, power in term.parts:
        powers[name] = powers.get(name, 0) + power
    return term if len(powers) == len(term.parts) else product_of(powers.items())


def _whole(node: Node) -> int | None:
    value = node.value if isinstance(node, Constant) else None
    return int(value) if value in range(1, limits.POWER + 1) and value is not None else None


def distinct(terms: Iterable[Term]) -> list[Term]:
    """Of terms that are the same, the first stays."""
    found: dict[object, Term] = {}
    for term in terms:
        found.setdefault(term.key, term)
    return list(found.values())


def _by_degree(terms: list[Term]) -> list[Term]:
    return sorted(distinct(terms), key=lambda term: len(term.parts))
