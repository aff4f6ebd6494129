"""Findings about how values are coded: codes for groups, and reference levels."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial

import numpy as np

from betaweight.analysis.analysis import Analysis
from betaweight.analysis.finding import Finding, level_of
from betaweight.data.source import Variable
from betaweight.design.cases import Cases
from betaweight.design.factors import Factor
from betaweight.errors import InputError
from betaweight.fitting.analysed import AnalysedData
from betaweight.prepare.answers import orderings
from betaweight.wording.messages import setting
from betaweight.wording.numbers import as_typed
from betaweight.wording.words import counted, listing

_CATCH_ALL = {"other", "others", "unknown", "misc", "miscellaneous", "na", "n/a", "missing", "refused", "don't know"}
_GROUP_NAME = re.compile(
    r"(site|region|race|ethnicity|group|condition|arm|country|state|county|cent(re|er)|clinic|hospital|school|religion"
    r"|marital([ _]?status)?|occupation|party|department|zip|postcode|category|id)([ _]?(id|code))?",
    re.IGNORECASE,
)
_GROUP_LABEL = re.compile(
    r"(race|ethnicity|ethnic group|marital status|religious affiliation|country of|region|occupation)\b", re.IGNORECASE
)
# Labels that place a level on a scale: amounts and ranges, and the words of degree that questionnaires use.
_DEGREE = re.compile(
    r"^\W*\d|\d ?(-|–|to) ?\W?\d|\b((dis)?agree|(dis|un)?(satisfied|likely|important|happy)|strongly|very|somewhat"
    r"|slightly|fairly|quite|extremely|moderate(ly)?|mild|severe|neutral|neither|never|rarely|seldom|sometimes|often"
    r"|usually|always|daily|weekly|monthly|at all|little|a lot|some|much|less|more|under|over|low(er|est)?|medium"
    r"|middle|high(er|est)?|upper|small|large|poor|fair|good|bad|excellent|better|worse|primary|secondary|tertiary"
    r"|college|degree|bachelor|graduate|(stage|grade) \w+)\b",
    re.IGNORECASE,
)


def coding(analysis: Analysis) -> Iterator[Finding]:
    data = analysis.fit.examined.data
    if not data.passes:
        return
    declared = {data.study.predictor(name, "numeric") for name in (*data.spec.numeric, *data.spec.ordinal)}
    for name in data.profile:
        if name in data.study.dataset.variables and data.variables[name].kind != "date" and name != analysis.outcome:
            yield from _nominal(data, name, name in declared)
    yield from _labelled(data)
    unordered = (data.variables[name] for name in data.design.factors if name in data.study.raw.variables)
    yield from answers_in_words(unordered, data.study.source.names)
    for factor in data.design.factors.values():
        yield from _reference(factor, data)


def answers_in_words(variables: Iterable[Variable], columns: Sequence[str]) -> Iterator[Finding]:
    for names, remedy in orderings(variables, columns):
        words = (
            f"The answers in {listing(names, most=5)} are those of a common scale, but as text they stand in "
            "alphabetical order. To order them, and to count them 1, 2, 3 where a number is needed, use "
        )
        closing = ". Add any answer that nobody gave."
        yield Finding("answers_in_words", "note", tuple(names), words + remedy + closing)


def _labelled(data: AnalysedData) -> Iterator[Finding]:
    chosen = {
        *data.formula.factors,
        *(name.casefold() for name in (*data.spec.categorical, *dict(data.spec.reference))),
    }
    labelled = [
        name
        for name, factor in data.design.factors.items()
        if data.variables[name].kind == "labelled"
        and not data.variables[name].ordered
        and len(factor.levels) > 2
        and not {name, name.casefold()} & chosen
        and _could_be_a_scale(factor, data.variables[name])
    ]
    if labelled:
        yield Finding(
            "labelled_as_categories",
            "note",
            tuple(labelled),
            f"Every value of {listing(labelled)} has a label, so each level gets its own coefficient. "
            "If the codes form a scale, " + setting(numeric=labelled[0]) + " gives one slope.",
        )


def _could_be_a_scale(factor: Factor, variable: Variable) -> bool:
    """Most of its labels are degrees, or the file calls it ordinal and its name does not say otherwise."""
    if 2 * sum(bool(_DEGREE.search(level)) for level in factor.levels) > len(factor.levels):
        return True
    return variable.measure == "ordinal" and not _GROUP_NAME.fullmatch(factor.name)


def _nominal(data: AnalysedData, name: str, declared: bool) -> Iterator[Finding]:
    """Real files call nearly everything nominal, so that alone is no evidence: it takes labels, or a telling name."""
    variable, profile = data.variables[name], data.profile[name]
    codes = [c for c in variable.value_labels if not isinstance(c, str) and profile.low <= c <= profile.high]
    ends_labelled = len(codes) > 2 and {profile.low, profile.high} <= set(codes)
    telling = _GROUP_NAME.fullmatch(name) or _GROUP_LABEL.match(variable.label or "")
    whole = profile.low % 1 == profile.high % 1 == 0 and profile.high - profile.low > 1
    if variable.ordered or (declared and not variable.nominal):
        return
    if ends_labelled and not data.need_cases().total(partial(_count_others, name, codes)):
        labels = listing((f"{as_typed(code)} = {variable.value_labels[code]}" for code in codes), most=4)
        evidence, serious = f"its values are labelled codes ({labels})", variable.nominal and not declared
    elif telling and whole and not declared:
        evidence, serious = (
            f"its {'name' if telling.string == name else 'label'} suggests that its values are codes",
            False,
        )
    else:
        return
    yield Finding(
        "nominal_as_number",
        level_of(serious),
        (name,),
        f"{name} is fitted as a number, but {evidence}. One slope makes sense only if they form a scale. "
        "If they are groups, use " + setting(categorical=name) + " or dummy variables.",
    )


def _count_others(name: str, codes: Sequence[float], cases: Cases) -> int:
    values = cases.numbers[name]
    return int(np.count_nonzero(~np.isin(values, codes) & ~np.isnan(values)))


def _reference(factor: Factor, data: AnalysedData) -> Iterator[Finding]:
    level, count = factor.levels[factor.reference], factor.counts[factor.reference]
    for name, wanted in data.spec.reference:
        if data.study.predictor(name, "reference") == factor.name:
            try:
                factor.find(wanted)
            except InputError:
                message = f"No case here has {factor.name} = {wanted}, so the reference is {level}."
                yield Finding("reference_group", "warning", (factor.name,), f"{message} Compare groups with care.")
    largest = factor.levels[max(range(len(factor.levels)), key=factor.counts.__getitem__)]
    tiny = count < min(20, 0.25 * sum(factor.counts) / len(factor.levels)) or count < min(5, max(factor.counts) / 3)
    if len(factor.levels) > 2 and largest != level and (tiny or level.casefold() in _CATCH_ALL):
        problem = f"has only {counted(count, 'case')}, so every comparison with it is imprecise"
        problem = problem if tiny else "is a catch-all, so comparisons with it are hard to read"
        yield Finding(
            "reference_group",
            "note",
            (factor.name,),
            f"The reference level of {factor.name}, {level}, {problem}. "
            "The fit is not affected. Try " + setting(reference={factor.name: largest}) + ".",
            {"level": level, "n": count},
        )
