"""Gathers the findings of an analysis: those that are always looked for, and those of its sections."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import partial

from betaweight.analysis.analysis import Analysis, section
from betaweight.analysis.finding import Finding
from betaweight.analysis.findings import coding, data, missing_codes, model
from betaweight.analysis.findings.remedies import workable
from betaweight.analysis.importance.surprises import unasked_surprises
from betaweight.caching import remembered
from betaweight.design.formula import read_formula
from betaweight.design.graph import can_take
from betaweight.errors import InputError
from betaweight.fitting.fit import Capability
from betaweight.fitting.imputation.imputed import ImputedData, refuse_unpoolable
from betaweight.spec import Spec
from betaweight.wording.messages import Message, Remedy, named, setting

_ALWAYS = (
    data.reading,
    data.missing_values,
    missing_codes.suspicious_codes,
    coding.coding,
    data.survey_weight_as_precision,
    data.outcome_shape,
    model.degenerate,
    model.gaps_in_fit,
    model.sample_size,
    model.standard_errors,
    model.missing_parts,
    model.collinearity,
    model.blocks,
)


@remembered
def findings(analysis: Analysis, shown: tuple[str, ...]) -> list[Finding]:
    """With these sections on show. The most serious come first."""
    if analysis.error:
        return [Finding("group_failed", "warning", (), analysis.error.message)]
    found = [finding for look in _ALWAYS for finding in look(analysis)]
    found += [*_of_sections(analysis, shown), *unasked_surprises(analysis)]
    if "checks" not in shown and all(map(analysis.fit.has, (Capability.CASES, Capability.DIAGNOSTICS))):
        words = (
            "The residuals were not checked, so outliers, bends and unequal spread would go unnoticed. To check, add "
        )
        found.append(Finding("unchecked", "note", (), words + setting(show="checks") + "."))
    fitted = (_workable(analysis, _pointing_at(shown, each)) for each in dict.fromkeys(found))
    return in_order(fitted, analysis.data.focus)


def in_order(found: Iterable[Finding], focus: str | None = None) -> list[Finding]:
    """Warnings before notes, and in each those that name the focus, one of its levels or a product with it."""

    def names_focus(finding: Finding) -> bool:
        return any(part.partition("[")[0] == focus for name in finding.about for part in (name, *name.split(":")))

    return sorted(found, key=lambda finding: (finding.level != "warning", not names_focus(finding), finding.rank))


def unavailable(names: Collection[str], reason: Message) -> Finding:
    return Finding("unavailable", "note", tuple(names), f"Not shown: {', '.join(names)}. " + reason)


def _of_sections(analysis: Analysis, shown: Collection[str]) -> Iterator[Finding]:
    failed: dict[Message, list[str]] = {}
    for listing in analysis.listings(shown):
        found = section(listing)
        try:
            analysis.fit.need(*found.needs)
            for key in found.keys:
                analysis.attempt(found, key)
        except InputError as error:
            failed.setdefault(error.message, []).append(listing.name)
        else:
            yield from found.findings(analysis)
    yield from (unavailable(names, reason) for reason, names in failed.items())


def _workable(analysis: Analysis, finding: Finding) -> Finding:
    if finding.terms and analysis.spec.mediator and _tangles_paths(analysis, finding):
        caveat = " This mediation model cannot take that term, so try it with the mediators as plain predictors."
        finding = replace(finding, words=finding.words + caveat, terms=())
    if isinstance(finding.words, str):
        return finding
    return replace(finding, words=workable(finding.words, analysis.spec, partial(_refuse_for_data, analysis)))


def _tangles_paths(analysis: Analysis, finding: Finding) -> bool:
    """Whether a term that it suggests would leave an effect that does not split into paths."""
    formula, focus = analysis.data.formula, analysis.data.focus or ""
    outcome = formula.typed(finding.evidence.get("equation", formula.outcome))
    suggested = (read_formula(Spec(f"{outcome} ~ {term}"), formula.sources, ()) for term in finding.terms)
    return not all(can_take(formula, focus, each) for each in suggested)


def _refuse_for_data(analysis: Analysis, spec: Spec) -> None:
    """What imputing rules out is known only with the data."""
    if spec.missing == "impute" or (isinstance(analysis.data, ImputedData) and analysis.spec.missing != "impute"):
        refuse_unpoolable(spec)
    if spec.missing == "impute" and spec.frequency and analysis.data.sample.fractional:
        raise InputError(named("frequency") + " has fractions, and only whole cases can be imputed.")


def _pointing_at(shown: Collection[str], finding: Finding) -> Finding:
    """A remedy that would bring a section which is already there becomes its name."""
    if isinstance(finding.words, str):
        return finding
    there = {Remedy((("show", name),)): f"the {name} section" for name in shown}
    parts = (there.get(part, part) if isinstance(part, Remedy) else part for part in finding.words.parts)
    return replace(finding, words=Message(tuple(parts)))
