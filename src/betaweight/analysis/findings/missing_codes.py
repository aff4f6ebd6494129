"""Findings about values that are used as scores, but look like codes for a missing answer."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from betaweight.analysis.analysis import Analysis
from betaweight.analysis.finding import Finding
from betaweight.core.arrays import Array
from betaweight.data.source import Variable
from betaweight.design.cases import Cases
from betaweight.fitting.analysed import AnalysedData
from betaweight.fitting.passes import Passes
from betaweight.fitting.profile import CODES, Profile, profile_sums
from betaweight.prepare.answers import is_no_answer
from betaweight.wording.messages import setting
from betaweight.wording.numbers import as_typed
from betaweight.wording.words import counted, listing

Count = Callable[[Sequence[float]], Array]
"""The rows that have each of these values."""


def suspicious_codes(analysis: Analysis) -> Iterator[Finding]:
    data = analysis.fit.examined.data
    if not data.passes:
        return
    read = data.study.dataset.variables
    made = data.study.plan.inputs if data.study.plan else {}
    for passes, profiles in (_before_transforms(data), _before_definitions(data)):
        for name, profile in profiles.items():
            if name in read and name not in made and read[name].kind != "date" and not read[name].ordered:
                yield from code_findings(read[name], profile, partial(_counted, passes, name))


def code_findings(variable: Variable, profile: Profile, count: Count) -> Iterator[Finding]:
    labelled = _without_answer(count, variable, profile)
    yield from _labelled_finding(variable, labelled)
    far = {code: rows for code, rows in _far_codes(profile).items() if code not in labelled}
    if any(0 < code < 10 for code in far) and not _is_a_full_scale(count, profile):
        far = {code: rows for code, rows in far.items() if not 0 < code < 10}
    yield from _far_finding(variable.name, far)


def _before_definitions(data: AnalysedData) -> tuple[Passes, dict[str, Profile]]:
    """The numbers that new variables were made from, but for those whose definition already deals with codes."""
    passes, plan, names = data.need_cases(), data.study.plan, list[str]()
    if plan:
        used = plan.behind(data.formula.sources)
        scales = (each for name, each in plan.scales.items() if name in used and each.ends_from == "answers")
        names += [item for each in scales if CODES.intersection(each.ends) for item in each.items]
        plain = (name for name in used if name in plan.computed and not plan.handles_codes(name))
        names += [each for name in plain for each in plan.inputs[name]]
    known = data.study.dataset.variables
    if not (names := [name for name in names if name not in data.formula.sources and not known[name].levels]):
        return passes, {}
    own = passes.changed(
        variables={name: name for name in names},
        categorical=frozenset(),
        listwise=False,
        trusting=False,
        made=frozenset(),
    )
    return own, own.total(partial(_profiles, names))


def _before_transforms(data: AnalysedData) -> tuple[Passes, dict[str, Profile]]:
    """With the numbers that the model has only inside a transform, which hides their codes. They take another pass."""
    passes, read = data.need_cases(), data.study.dataset.variables
    inside = (name for name in data.formula.sources if name not in data.variables)
    if not (names := [name for name in inside if read[name].kind in ("number", "labelled")]):
        return passes, data.profile
    widened = passes.changed(variables={**passes.recipe.variables, **{name: name for name in names}})
    return widened, data.profile | widened.total(partial(_profiles, names))


def _profiles(names: Sequence[str], cases: Cases) -> dict[str, Profile]:
    return profile_sums("", replace(cases, numbers={name: cases.numbers[name] for name in names}))


def _without_answer(count: Count, variable: Variable, profile: Profile) -> dict[float, int]:
    """The rows that have each code whose label says that there is no answer."""
    codes = [
        code
        for code, label in variable.value_labels.items()
        if not isinstance(code, str) and profile.low <= code <= profile.high and is_no_answer(label)
    ]
    counts = count(codes).tolist() if codes else []
    return {code: rows for code, rows in zip(codes, counts, strict=True) if rows}


def _is_a_full_scale(count: Count, profile: Profile) -> bool:
    """Whether every step between the ends is used, as it is not in doses of 1, 2, 4 and 8."""
    steps = np.arange(profile.inner_low, profile.inner_high + 1).tolist()
    return bool(count(steps).all())


def _counted(passes: Passes, name: str, codes: Sequence[float]) -> Array:
    return passes.total(partial(count_codes, name, codes))


def count_codes(name: str, codes: Sequence[float], cases: Cases) -> Array:
    return np.array([np.count_nonzero(cases.numbers[name] == code) for code in codes])


def _labelled_finding(variable: Variable, found: Mapping[float, int]) -> Iterator[Finding]:
    if found:
        labels = (f"{as_typed(c)} = {variable.value_labels[c]} ({counted(rows, 'row')})" for c, rows in found.items())
        problem = f"{variable.name} has the value {listing(labels)}. That is no answer, but it is used as a score"
        yield _finding(variable.name, found, f"{problem}, which distorts every result. To leave it out, add ")


def _far_finding(name: str, found: Mapping[float, int]) -> Iterator[Finding]:
    if found:
        values = listing(f"{as_typed(code)} ({counted(rows, 'row')})" for code, rows in found.items())
        problem = f"{name} has the value {values}, far from all its others. Such values usually mean refused or unknown"
        yield _finding(name, found, f"{problem}, and used as numbers they distort every result. If so, add ")


def _finding(name: str, found: Mapping[float, int], opening: str) -> Finding:
    remedy = setting(missing_code={name: [int(code) if code % 1 == 0 else code for code in found]})
    evidence = {"values": list(found), "rows": list(found.values())}
    return Finding("suspicious_code", "warning", (name,), opening + remedy + ".", evidence)


def _far_codes(profile: Profile) -> dict[float, int]:
    found = {}
    for sign, edge, other in ((1, profile.inner_high, profile.inner_low), (-1, profile.inner_low, profile.inner_high)):
        far = False
        for code in sorted((code for code in profile.codes if sign * code > sign * edge), key=lambda code: sign * code):
            far = far or _is_far(code, profile.codes, edge, other)
            if far:
                found[code] = profile.codes[code]
            else:
                edge = code
    return found


def _is_far(code: float, counts: Mapping[float, int], edge: float, other: float) -> bool:
    """`edge` is the nearest ordinary value, and `other` the farthest."""
    gap, span = abs(code - edge), abs(edge - other)
    if not span < np.inf:
        return False
    if code < 0 <= edge and counts[code] > 1 and gap > 1 and span > 0:
        return code < -9 or -code not in (edge, other)  # unless the values are contrasts, such as -3, -1, 1, 3
    if abs(code) < 10:
        # 7, 8 and 9 are codes only beside a short scale of whole numbers. A count, which starts at 0, has a long tail.
        if not (code > 0 and span > 0 and other in (0, 1) and edge in range(7)):
            return False
        return gap >= 3 and (other == 1 or counts[code] > 1)
    return gap >= (0.5 if abs(code) < 100 else 0.25) * span
