"""From a source and a Spec to one analysis, or to one for each group."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial, reduce

import numpy as np
import polars as pl

from betaweight import limits, progress
from betaweight.analysis.analysis import Analysis, Failure
from betaweight.analysis.finding import Finding
from betaweight.core.arrays import Array
from betaweight.data.source import Source
from betaweight.design.cases import Recipe, encode
from betaweight.design.factors import level_names
from betaweight.errors import InputError
from betaweight.fitting.analysed import from_matrix
from betaweight.fitting.estimators import Estimation, analysed, estimate
from betaweight.fitting.imputation.imputed import ImputedData
from betaweight.fitting.passes import Passes
from betaweight.fitting.study import Study, open_study
from betaweight.spec import Spec
from betaweight.wording.messages import named
from betaweight.wording.words import counted, listing, plural

Key = tuple[float, ...]
_FEW_GROUPS = 4  # with more, it is quicker to hold the columns than to read the file for each group


def analyses_of(source: Source, spec: Spec, new_cases: Source | None = None) -> tuple[list[Analysis], list[Finding]]:
    """The analyses in level order, and what is to be said of any split itself."""
    if spec.matrix:
        data = from_matrix(source, spec)
    else:
        study = open_study(source, spec)
        if study.by:
            return _by_group(study, new_cases)
        data = analysed(Passes(study, study.recipe))
    analysis = Analysis(source, data.spec, data.formula.outcome, estimate(data), new_cases)
    if not (isinstance(data, ImputedData) and data.origin.stacked_in):  # whose sample counts one copy
        _refuse_absent_rows(spec, data.sample.rows)
    analysis.check_requests()
    return [analysis], []


def _by_group(study: Study, new_cases: Source | None) -> tuple[list[Analysis], list[Finding]]:
    counts, rows = Counter[Key](), 0
    for found, height in study.dataset.map(partial(_count_groups, study.recipe, study.by)):
        counts, rows = counts + found, rows + height
        _refuse_many(study, len(counts))
    _refuse_absent_rows(study.spec, rows)
    keys = sorted(key for key in counts if -np.inf not in key)
    if not keys:
        raise InputError(f"No row that passes the filter has a value of {listing(study.by)}.", "by")
    labels = [_labels(study, name, {key[place] for key in keys}) for place, name in enumerate(study.by)]
    analyses = []
    for done, (key, passes) in enumerate(zip(keys, _passes(study, keys, rows), strict=True)):
        group = {name: names[code] for name, names, code in zip(study.by, labels, key, strict=True)}
        with progress.part_of("Groups", done / len(keys)):
            estimation = _estimate_group(passes)
        analyses.append(Analysis(study.source, study.spec, study.formula.outcome, estimation, new_cases, group))
        analyses[-1].group_codes = dict(zip(study.by, key, strict=True))
    progress.report("Groups", 1)
    check_groups(analyses)
    findings = []
    if lost := sum(count for key, count in counts.items() if -np.inf in key):
        message = f"{counted(lost, 'row')} {plural(lost, 'has', 'have')} no value of {listing(study.by, 'or')}."
        findings.append(
            Finding("cases_lost", "note", study.by, f"{message} Such rows are in no group: fill it in to include them.")
        )
    return analyses, findings


def _estimate_group(passes: Passes) -> Estimation | Failure:
    try:
        estimation = estimate(analysed(passes, group=True))
        if passes.study.spec.cluster or passes.study.spec.strata:
            estimation.final.inference  # noqa: B018 - a group with too few clusters fails here, and alone
    except InputError as error:
        return Failure(error, passes.sample())
    return estimation


def _labels(study: Study, name: str, codes: set[float]) -> dict[float, str]:
    return dict(zip(codes, level_names(study.dataset.variables[name], codes), strict=True))


def _split(frame: pl.DataFrame, by: Sequence[str]) -> dict[Key, Array]:
    """The positions of each group's rows. A missing value's code is minus infinity."""
    coded = [encode(frame.get_column(name).to_physical().cast(pl.Float64).fill_nan(None)) for name in by]
    cell = reduce(
        lambda cells, each: np.unique(cells * len(each.values) + each.codes, return_inverse=True)[1],
        coded[1:],
        coded[0].codes,
    )
    order = np.argsort(cell.astype(np.uint16) if cell.max(initial=0) < 2**16 else cell, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(cell[order])) + 1) if len(order) else []
    values = [np.nan_to_num(each.values, nan=-np.inf, posinf=np.inf) for each in coded]
    return {tuple(float(v[c.codes[rows[0]]]) for v, c in zip(values, coded, strict=True)): rows for rows in groups}


def _count_groups(recipe: Recipe, by: Sequence[str], frame: pl.DataFrame, rows_before: int) -> tuple[Counter[Key], int]:
    columns = dict(zip(frame.columns, frame.get_columns(), strict=True))
    mask = recipe.passes_filter(columns, frame.height, rows_before)
    kept = pl.DataFrame([columns[name] if mask is None else columns[name].filter(mask) for name in by])
    return Counter({key: len(rows) for key, rows in _split(kept, by).items()}), frame.height


def _passes(study: Study, keys: list[Key], rows: int) -> Iterator[Passes]:
    frame = study.dataset.frame
    if frame is None and len(keys) > _FEW_GROUPS and rows * len(study.dataset.variables) <= limits.GROUPED_VALUES:
        frame = pl.concat(study.dataset.chunks())
    if frame is not None:
        positions = _split(frame, study.by)
        for key in keys:
            recipe = replace(study.recipe, elsewhere=rows - len(positions[key]))
            yield Passes(study, recipe, (frame[positions[key]], positions[key] + 1))
        return
    if len(keys) > limits.STREAMED_GROUPS:
        raise InputError(
            f"These data are too large to hold, so each of the {len(keys):,} groups would read them again. "
            f"Use at most {limits.STREAMED_GROUPS} groups, or split the file first.",
            "by",
        )
    yield from (Passes(study, replace(study.recipe, group=dict(zip(study.by, key, strict=True)))) for key in keys)


def _refuse_absent_rows(spec: Spec, rows: int) -> None:
    if (row := max(spec.exclude_row, default=0)) > rows:
        raise InputError(named("exclude_row") + f" {row} is past the {rows:,} rows.", "exclude_row")


def _refuse_many(study: Study, count: int) -> None:
    if count > limits.GROUPS:
        raise InputError(
            f"{listing(study.by)} makes at least {count:,} groups, and the limit is {limits.GROUPS:,}. "
            "Group by a variable with fewer values.",
            "by",
        )


def check_groups(analyses: Sequence[Analysis]) -> None:
    """One group's trouble is its own. Trouble that every group has is a fault in the request."""
    errors = []
    for analysis in analyses:
        try:
            if analysis.error:
                raise InputError("No group could be fitted. In the first: " + analysis.error.message)
            return analysis.check_requests()
        except InputError as error:
            errors.append((bool(analysis.error), error))
    raise min(errors, key=lambda each: each[0])[1]
