"""The section of mediation: its keys, the mediators' equations as analyses of their own, and its findings."""

from collections.abc import Callable, Iterator
from dataclasses import field, replace
from typing import Any

import polars as pl

from betaweight.analysis.analysis import Analysis, Section
from betaweight.analysis.diagnostics.judgements import CHECKS
from betaweight.analysis.finding import Finding, level_of
from betaweight.analysis.findings import data, model
from betaweight.analysis.mediation.draws import draws_of
from betaweight.analysis.mediation.effects import contrast_table, effect_table, index_table
from betaweight.analysis.mediation.system import System, system_of
from betaweight.caching import remembered
from betaweight.design.equations import equation_of
from betaweight.design.formula import product_of
from betaweight.fitting.estimators import Estimation
from betaweight.fitting.fit import Capability, FitStatistics
from betaweight.fitting.selection import Path, Step
from betaweight.frozen import frozen
from betaweight.wording.messages import Message, Remedy, setting
from betaweight.wording.numbers import p_text

_SMALL_P = 0.01
_OF_EACH_EQUATION = (model.degenerate, model.missing_parts, model.collinearity, data.outcome_shape)


@frozen
class Equation:
    """A mediator's equation. `checks` is None where they were not run."""

    outcome: str
    terms: tuple[str, ...]
    fit: FitStatistics
    coefficients: pl.DataFrame
    slopes: pl.DataFrame = field(repr=False)
    johnson_neyman: pl.DataFrame = field(repr=False)
    checks: pl.DataFrame | None = field(repr=False)


@remembered
def equation_analyses(analysis: Analysis) -> list[Analysis]:
    """One for each mediator, so that all which is said of an outcome's equation can be said of these."""
    system, found = system_of(analysis.fit), []
    for name in system.mediators:
        fit = system.fits[name]
        path = Path([Step(fit.terms, 0, "enter")], [], None, [], 0)
        spec = replace(fit.spec, show=analysis.spec.show)
        found.append(Analysis(analysis.source, spec, name, Estimation(path, fit), group=analysis.group))
    return found


def is_checked(analysis: Analysis) -> bool:
    return "checks" in analysis.spec.sections and analysis.fit.has(Capability.CASES)


def _equation(analysis: Analysis) -> Equation:
    last, checks = analysis.models[-1], analysis.table("checks") if is_checked(analysis) else None
    slopes, regions = analysis.table("slopes"), analysis.table("johnson_neyman")
    return Equation(analysis.outcome, last.terms, last.fit, last.coefficients, slopes, regions, checks)


@remembered
def equation_findings(analysis: Analysis) -> list[Finding]:
    looks = (*_OF_EACH_EQUATION, CHECKS.findings) if is_checked(analysis) else _OF_EACH_EQUATION
    every = ((each.outcome, found) for each in equation_analyses(analysis) for look in looks for found in look(each))
    return [_of(name, found) for name, found in every if found.code != "undefined"]  # the table of checks says that


def _of(mediator: str, finding: Finding) -> Finding:
    """The section of robustness refits only the outcome's equation, so a case is left out in its place."""
    evidence, parts = finding.evidence, Message.of(finding.words).parts
    if rows := evidence.get("rows") or [evidence[key] for key in evidence.keys() & {"row"}]:
        without = setting(exclude_row=rows[:1]).parts[0]
        parts = tuple(without if part == Remedy((("show", "robustness"),)) else part for part in parts)
    words = f"This concerns the equation of {mediator}. " + Message(parts)
    return replace(finding, words=words, evidence={**evidence, "equation": mediator})


def _interaction(system: System) -> Iterator[Finding]:
    """Whether a single mediator's slope differs with the focus, which the equations deny."""
    focus, mediator, formula = system.focus, system.mediators[0], system.data.formula
    if len(system.mediators) > 1 or system.natural or not system.direct or not system.data.passes:
        return
    term = product_of([(focus, 1), (mediator, 1)])
    wider = system.fit.equation(equation_of(formula, system.outcome, [*formula.terms, term]))
    columns = wider.kept(len(formula.terms))
    test = wider.inference.test_zero(columns)[1] if columns and not wider.perfect else None
    if test and test.p < system.fit.spec.alpha:
        typed = formula.spelled(term, formula.typed)
        yield Finding(
            "mediator_interaction",
            level_of(test.p < _SMALL_P),
            (focus, mediator),
            f"The slope of {system.outcome} on {mediator} differs with {focus} ({p_text(test.p)}). One indirect effect "
            f"is then only an average. Add {typed} to the formula, for the natural direct and indirect effects.",
            test._asdict(),
            (typed,),
        )


def _lost_resamples(system: System) -> Iterator[Finding]:
    count = draws_of(system).count
    usable = effect_table(system).drop_nulls("effect").get_column("draws").drop_nulls().to_list()
    if (lost := count - min(usable, default=count)) and draws_of(system).method == "bootstrap":
        yield Finding(
            "lost_resamples",
            level_of(lost > 0.05 * count),
            ("mediation",),
            f"An indirect effect could not be estimated in {lost:,} of {count:,} resamples, usually for want of a rare "
            "level. Its interval leaves them out, and may be too narrow. Merge rare levels.",
            {"lost": lost, "resamples": count},
        )


def _findings(analysis: Analysis) -> Iterator[Finding]:
    system = system_of(analysis.fit)
    yield from (*equation_findings(analysis), *_interaction(system), *_lost_resamples(system))
    if len(system.moderators([*system.paths, (system.focus, system.outcome)])) > 2:
        message = "The paths have more than two moderators between them, so a sum or a difference that would depend "
        yield Finding("undefined", "note", ("mediation",), message + "on more than two is left out.")
    elif len(system.paths) > 1 and contrast_table(system).is_empty():
        message = "There are too many indirect effects to compare in pairs, so their differences are left out."
        yield Finding("undefined", "note", ("indirect_contrasts",), message)


def _method(system: System) -> dict[str, Any]:
    draws = draws_of(system)
    return {"intervals": draws.method, "draws": draws.count, "natural": system.natural}


def _of_system(compute: Callable[[System], Any]) -> Callable[[Analysis], Any]:
    return lambda analysis: compute(system_of(analysis.fit))


MEDIATION = Section(
    {
        "mediation": _of_system(effect_table),
        "moderated_mediation": _of_system(index_table),
        "indirect_contrasts": _of_system(contrast_table),
        "mediation_method": _of_system(_method),
        "equations": lambda analysis: list(map(_equation, equation_analyses(analysis))),
    },
    findings=_findings,
    eager=True,
)
