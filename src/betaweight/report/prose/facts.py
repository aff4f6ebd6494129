"""What every part of the text asks: the final model's terms, what may be said of each, and the other sections."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import nan
from typing import Any, Literal, NamedTuple

from betaweight.analysis.analysis import Analysis
from betaweight.analysis.finding import Finding
from betaweight.analysis.findings.review import findings
from betaweight.analysis.term_tests import term_tests
from betaweight.caching import remembered
from betaweight.design.formula import Term
from betaweight.errors import InputError
from betaweight.expressions.tree import names_in
from betaweight.fitting.fit import Capability
from betaweight.frozen import frozen
from betaweight.report import question
from betaweight.report.context import Context

Kind = Literal[
    "slope",  # a number
    "spline",  # a number that may bend
    "groups",  # a factor, with each level compared with the reference
    "curve",  # a power, beside the power below it
    "interaction",  # a product, beside its parts
    "intercepts",  # a factor with a column for every level, so that its test is not one of differences
    "nested",  # `site:age` without `age`: a slope in every level, and again no test of differences
    "bare",  # a product or power without its parts
    "shared",  # made from a column that another predictor is made from, so the rest cannot be held constant
    "confounded",  # its value depends on which level of an aliased factor was dropped
]
OPAQUE = ("bare", "shared", "confounded")
Record = Mapping[str, Any]


class Coefficient(NamedTuple):
    """Any estimate: a coefficient, a simple slope or a difference. `b` is NaN where there is none."""

    b: float
    se: float | None = None
    t: float | None = None
    p: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    df: float | None = None
    beta: float | None = None
    d: float | None = None
    name: str = ""  # only if it is a coefficient of the final model
    level: str = ""
    versus: str = ""
    symbol: str = "B"

    @staticmethod
    def of(row: Record, field: str = "b", **own: Any) -> "Coefficient":
        """From a row of any table of results, by the names of its fields."""
        given = {key: row[key] for key in Coefficient._fields if row.get(key) is not None and key != "name"}
        given |= {"b": nan if row[field] is None else row[field], "symbol": "B" if field == "b" else field}
        return Coefficient(**given | own)


class Omnibus(NamedTuple):
    f: float | None
    df1: int
    df2: float
    p: float | None
    partial_eta2: float | None = None


@frozen
class Effect:
    """A predictor under a product has its main effect here, and not its coefficients, which hold only at 0."""

    term: Term
    kind: Kind
    coefficients: tuple[Coefficient, ...]  # at least one
    omnibus: Omnibus | None  # for several coefficients, or where they hold only at 0
    above: tuple[Term, ...]  # the terms that contain it
    alpha: float

    @property
    def p(self) -> float | None:
        return (self.omnibus or self.first).p

    @property
    def significant(self) -> bool:
        return self.p is not None and self.p < self.alpha

    @property
    def variable(self) -> str:
        return self.term.parts[0][0]

    @property
    def variables(self) -> list[str]:
        return [name for name, _ in self.term.parts]

    @property
    def first(self) -> Coefficient:
        return self.coefficients[0]

    @property
    def has_anova_test(self) -> bool:
        return self.omnibus is not None and self.omnibus.partial_eta2 is not None

    @property
    def inconclusive(self) -> bool:
        return self.p is not None and not self.significant

    @property
    def strength(self) -> tuple[float, float]:
        """Sorts the clearest first, also among p values that underflow to 0."""
        return 2.0 if self.p is None else self.p, -abs(self.first.t or 0.0)


@remembered
def effects_of(context: Context) -> list[Effect]:
    """In the order typed. A term whose columns are all aliased has no effect."""
    analysis, fit = context.analysis, context.fit
    formula, coefficients = fit.design.formula, _coefficients(context)
    estimated = [index for index in fit.terms if formula.terms[index].name in coefficients]
    above: dict[int, list[Term]] = {}
    for whole in estimated:
        for part in formula.requires[whole]:
            above.setdefault(part, []).append(formula.terms[whole])
    tests, is_anova = {}, question.is_anova(context)
    if is_anova or above or any(len(own) > 1 for own in coefficients.values()):
        rows = term_tests(fit, sums_type(context)).select("term", "f", "df", *Omnibus._fields[2:]).rows()
        tests = {term: Omnibus(*numbers) for term, *numbers in rows}
    kinds, effects = _Kinds(analysis, estimated), []
    for index in estimated:
        term = formula.terms[index]
        own = tuple(each._replace(symbol="difference") if is_anova else each for each in coefficients[term.name])
        wholes = tuple(above.get(index, ()))
        omnibus = tests[term.name] if len(own) > 1 or wholes or (is_anova and fit.design.codings[index]) else None
        kind = kinds.of(index)
        if kind == "confounded" and is_anova and wholes:  # an empty cell leaves the test of a main effect sound
            kind = "groups"
        effect = Effect(term, kind, own, omnibus, wholes, context.spec.alpha)
        is_main = wholes and effect.kind in ("slope", "groups") and fit.has(Capability.TESTS)
        effects.append(_main_effect(context, effect) if is_main else effect)
    return effects


def sums_type(context: Context) -> int:
    """Type I does not hold the other predictors constant, and Type III holds a number in a product at 0."""
    products = (context.formula.terms[index] for index in context.fit.terms if context.formula.terms[index].degree > 1)
    is_factorial = all(name in context.design.factors for term in products for name, _ in term.parts)
    return 3 if context.spec.ss_type == 3 and (is_factorial or context.design.centred) else 2


def _main_effect(context: Context, effect: Effect) -> Effect:
    rows = context.analysis.table("main_effects").filter(predictor=effect.variable).to_dicts()
    averaged = with_rows(effect, rows, "slope" if effect.kind == "slope" else "difference")
    is_factorial = all(name in context.design.factors for term in effect.above for name, _ in term.parts)
    return replace(averaged, omnibus=effect.omnibus) if is_factorial else averaged


def with_rows(effect: Effect, rows: Sequence[Record], symbol: str = "B") -> Effect:
    """As a table of the focus or of main effects has it: differences, after any test of them all."""
    test = None
    if len(rows) > 1 and rows[0]["level"] is None:
        test, rows = Omnibus(*(rows[0][key] for key in ("f", "df1", "df2", "p"))), rows[1:]
    return replace(effect, coefficients=tuple(Coefficient.of(row, symbol=symbol) for row in rows), omnibus=test)


def of_kind(context: Context, *kinds: str) -> list[Effect]:
    return [effect for effect in effects_of(context) if effect.kind in kinds]


def highest(context: Context, *kinds: str) -> list[Effect]:
    """Those that no significant term contains."""
    clear = {effect.term for effect in effects_of(context) if effect.significant}
    return [effect for effect in of_kind(context, *kinds) if clear.isdisjoint(effect.above)]


@remembered
def predictors_of(context: Context) -> list[str]:
    return list(dict.fromkeys(name for effect in effects_of(context) for name in effect.variables))


def _coefficients(context: Context) -> dict[str, list[Coefficient]]:
    design, table = context.fit.design, context.model.coefficients
    columns = {column.name: column for column in design.columns[1 : design.outcome]}
    found: dict[str, list[Coefficient]] = {}
    for row in table.drop_nulls("b").iter_rows(named=True):
        if column := columns.get(row["name"]):
            part = next((part for part in column.parts if part.level is not None), None)
            pair: dict[str, Any] = {"level": part.level, "versus": context.reference(part.predictor)} if part else {}
            found.setdefault(column.term, []).append(Coefficient.of(row, name=row["name"], **pair))
    return found


class _Kinds:
    def __init__(self, analysis: Analysis, estimated: list[int]) -> None:
        self.fit, self.design = analysis.fit, analysis.fit.design
        formula = self.design.formula
        self.present = {formula.terms[index].key for index in self.fit.terms}
        predictors = {name for index in estimated for name, _ in formula.terms[index].parts}
        self.sources = {name: set(names_in(formula.nodes[name])) for name in predictors}
        self.uses = Counter(source for sources in self.sources.values() for source in sources)
        self.confounded = self._confounded(estimated) if self.fit.aliased else set()

    def of(self, index: int) -> Kind:
        term, coding = self.design.formula.terms[index], self.design.codings[index]
        complete = [name for name, levels in coding.items() if len(levels) == len(self.design.factors[name].levels)]
        if term.degree > 1:
            if not complete and all(lower in self.present for lower in _one_below(term)):
                return "curve" if len(term.parts) == 1 else "interaction"
            return "nested" if term.degree == 2 and len(complete) == len(coding) == 1 else "bare"
        if self.confounded.intersection(self.design.groups[index]):
            return "confounded"
        if all(self.uses[source] > 1 for source in self.sources[term.parts[0][0]]):
            return "shared"
        if term.parts[0][0] in self.design.knots:
            return "spline"
        return "intercepts" if complete else "groups" if coding else "slope"

    def _confounded(self, estimated: list[int]) -> set[int]:
        """The columns that stand in for one that a factor or a product needs. Other losses only shrink the model."""
        parts = (part for index in estimated for part in self.design.formula.requires[index])
        needed = self.design.columns_in({*estimated, *parts})
        return {other for column in needed for other in self.fit.aliased.get(column, ())}


def _one_below(term: Term) -> list[frozenset[tuple[str, int]]]:
    return [term.key - {(name, power)} | ({(name, power - 1)} if power > 1 else set()) for name, power in term.parts]


@remembered
def terms_by_name(context: Context) -> dict[str, Term]:
    return {term.name: term for term in context.formula.terms}


def is_optimistic(context: Context) -> bool:
    """Whether a search shaped the final model. One that added nothing to the entered blocks did not."""
    blocks = zip(context.formula.blocks, context.spec.methods, strict=True)
    entered = {index for block, method in blocks if method == "enter" for index in block}
    return context.selected and bool(effects_of(context)) and set(context.fit.terms) != entered


def findings_of(context: Context) -> list[Finding]:
    """Without those of a mediator's equation."""
    return [each for each in findings(context.analysis, ("checks",)) if "equation" not in each.evidence]


@remembered
def findings_by_code(context: Context) -> dict[str, list[Finding]]:
    found = findings_of(context)
    return {each.code: [other for other in found if other.code == each.code] for each in found}


def section_of(context: Context, name: str) -> Any:
    """A section of the analysis, or None where these data cannot give it."""
    try:
        return context.analysis.value(name)
    except InputError:
        return None


def records_of(context: Context, name: str) -> list[dict[str, Any]]:
    """The rows of a table, or none where these data cannot give it."""
    table = section_of(context, name)
    return [] if table is None else table.to_dicts()


@remembered
def bootstrap_rows(context: Context) -> dict[str, Record]:
    return {row["name"]: row for row in records_of(context, "bootstrap")} if context.spec.bootstrap else {}
