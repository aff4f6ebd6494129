"""The analyses of several formulas or outcomes."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np

from betaweight.analysis.analysis import Analysis, Siblings
from betaweight.analysis.comparing.specs import for_a_test, formulas_of, model_specs
from betaweight.analysis.finding import Finding
from betaweight.analysis.groups import analyses_of, check_groups
from betaweight.analysis.model.hypotheses import hypothesis_tests
from betaweight.core.linear.summary import Summary
from betaweight.data.source import Source
from betaweight.design.formula import Formula
from betaweight.errors import InputError, placed
from betaweight.expressions.tree import names_in
from betaweight.fitting.analysed import AnalysedData, from_cases
from betaweight.fitting.estimators import estimate
from betaweight.fitting.passes import Passes
from betaweight.fitting.study import Study, open_study
from betaweight.spec import Spec


def every_analysis(source: Source, spec: Spec, new_cases: Source | None) -> tuple[list[Analysis], list[Finding]]:
    """In the order of the formulas, and within each in that of any groups."""
    if len(formulas_of(spec)) == 1:
        return analyses_of(source, spec, new_cases)
    models = model_specs(source, replace(spec, test=()))
    shared = dict(_in_shared_passes(source, models))
    every, findings = [], list[Finding]()
    for own, _ in models:
        with _naming(own):
            if data := shared.get(own):
                analyses = [Analysis(source, data.spec, data.formula.outcome, estimate(data), new_cases)]
                analyses[0].check_requests()
            else:
                analyses, findings = analyses_of(source, own, new_cases)
        every += analyses
    _relate(every, spec)
    return asking(every, new_cases, spec.test) if spec.test else every, findings


def asking(
    analyses: Sequence[Analysis], new_cases: Source | None, test: Sequence[str], **options: Any
) -> list[Analysis]:
    """The same fitted models with options that only ask more of them, refused as they would be from the start.

    Of several models, each takes the hypotheses that it can test. One that none can test is a fault.
    """
    siblings = analyses[0].siblings
    models = [list(groups) for _, groups in groupby(analyses, lambda each: each.spec.formula)]
    able = {text: [groups for groups in models if siblings and _can_test(groups, text)] or models for text in test}
    every = []
    for groups in models:
        own = tuple(text for text in test if groups in able[text])
        every += (copies := [each.asking(new_cases, test=own, **options) for each in groups])
        with _naming(groups[0].spec if siblings else None):
            check_groups(copies)
    if siblings:
        _relate(every, replace(siblings.spec, test=tuple(test), **options))
    return every


def _can_test(groups: Sequence[Analysis], hypothesis: str) -> bool:
    for each in groups:
        with suppress(InputError):
            hypothesis_tests(each.fit, [hypothesis])
            return True
    return False


def _relate(every: Sequence[Analysis], spec: Spec) -> None:
    for each in every:
        each.siblings = Siblings(spec, [other for other in every if other.group == each.group])


def _naming(model: Spec | None) -> AbstractContextManager[None]:
    return placed(f"In {model.formula:.100}: " if model else "")


def _in_shared_passes(source: Source, models: Sequence[tuple[Spec, Formula]]) -> Iterator[tuple[Spec, AnalysedData]]:
    """Those that differ in the outcome alone, and have the same cases, are cut from one summary."""
    families: dict[object, list[tuple[Spec, Formula]]] = {}
    for spec, formula in models:
        if spec.missing == "listwise" and formula.terms and not (spec.by or spec.matrix or spec.exclude_row):
            key = replace(spec, formula=""), formula.terms, formula.blocks, formula.intercept, formula.factors
            families.setdefault(key, []).append((spec, formula))
    for family in (each for each in families.values() if len(each) > 1):
        try:
            yield from _cut_from_one(source, family)
        except InputError:
            continue  # each is fitted alone, which says whose fault it is


def _cut_from_one(source: Source, family: Sequence[tuple[Spec, Formula]]) -> Iterator[tuple[Spec, AnalysedData]]:
    (spec, first), outcomes = family[0], [formula.outcome for _, formula in family]
    others = " + ".join(formula.typed(formula.outcome) for _, formula in family[1:])
    joined = for_a_test(spec, spec.formula, then=(*spec.then, others), numeric=(*spec.numeric, *outcomes))
    study = open_study(source, joined)
    columns = [name for _, formula in family for name in names_in(formula.nodes[formula.outcome])]
    if study.stacked_in or spec.has("mediator") or _has_gaps(study, columns):
        return
    whole = from_cases(Passes(study, study.recipe))
    design, summary = whole.design, whole.summary
    if any(whole.sample.missing.get(name) for name in columns):
        return
    for own, formula in family:
        alone = open_study(source, own)
        at = design.outcome if formula is first else design.names.index(formula.outcome)
        kept = [0, *design.columns_in(range(len(first.terms))), at]
        shift = summary.shift[kept]
        shift[kept.index(at)] += design.centres.get(formula.outcome, 0)
        encodings = {name: each for name, each in design.encodings.items() if name not in outcomes}
        yield (
            own,
            AnalysedData(
                alone.spec,
                replace(design, formula=alone.formula, encodings=encodings),
                Summary(summary.n, shift, summary.gram[np.ix_(kept, kept)]),
                whole.sample,
                alone.variables,
                Passes(alone, alone.recipe, weight_scale=whole.need_cases().weight_scale),
            ),
        )


def _has_gaps(study: Study, names: Sequence[str]) -> bool:
    """As far as can be told without a pass."""
    frame = study.dataset.frame
    return frame is not None and any(name in frame.columns and frame[name].null_count() for name in names)
