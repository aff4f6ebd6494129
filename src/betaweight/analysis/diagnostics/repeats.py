"""Rows that belong to one case, which the standard errors take as independent."""

import re
from collections.abc import Iterator

import numpy as np
import polars as pl

from betaweight.analysis.finding import Finding, level_of
from betaweight.caching import remembered
from betaweight.core.arrays import Array
from betaweight.core.distributions.tails import f_p
from betaweight.errors import InputError
from betaweight.fitting.kept_cases import SAMPLED_IDS
from betaweight.fitting.least_squares import LeastSquares
from betaweight.fitting.study import Study
from betaweight.wording.messages import setting
from betaweight.wording.numbers import fixed
from betaweight.wording.words import counted

_PERSON = "subject|subj|participant|patient|pat|person|respondent|record|pp"
_CASE_LABEL = re.compile(rf"[\W_]*(({_PERSON})[\W_]*(id|no|nr|number|code)?|p?id|case[\W_]*id)", re.IGNORECASE)
_FEWEST_LABELS = 10


def repeated_cases(fit: LeastSquares) -> Iterator[Finding]:
    """Silent under clustered errors, and where the model has a term for each label."""
    name = fit.data.need_cases().recipe.id
    if fit.data.cluster or name in fit.design.factors:
        return
    if not name:
        yield from _unasked(fit)
    elif fit.residual_sums and fit.residual_sums.ids:
        counts = np.unique(np.concatenate(fit.residual_sums.ids), return_counts=True)[1]
        if counts.sum() > len(counts):
            yield _finding(fit, name, counts)


def _finding(fit: LeastSquares, name: str, counts: Array) -> Finding:
    each = float(counts.mean())
    found = f"{counted(int(counts.sum()), 'row')} share {counted(len(counts), 'value')} of {name}"
    if fit.data.sample.analysed_rows > SAMPLED_IDS:
        found = f"Values of {name} repeat, with about {fixed(each, 2)} rows for each"
    remedy = setting(cluster=name, se=None) if fit.spec.se else setting(cluster=name)
    return Finding(
        "repeated_cases",
        level_of(each >= 1.1),
        (name,),
        f"{found}. The standard errors take every row as independent, so they are wrong if rows with one "
        f"{name} are alike. If those are repeated measures or members of a group, use "
        + remedy
        + "; if they are duplicates, remove them.",
        {"rows_for_each": each},
    )


def _unasked(fit: LeastSquares) -> Iterator[Finding]:
    """A column that is named like a case's label, whose rows are alike in the outcome.

    An ID that starts afresh in each wave or site repeats too, but its rows are not alike.
    """
    passes, formula = fit.data.need_cases(), fit.data.formula
    if (frame := passes.study.dataset.frame) is None or frame.height > SAMPLED_IDS:  # it would cost another reading
        return
    for name in filter(_CASE_LABEL.fullmatch, passes.study.source.names):
        if name in formula.sources or (labels := _repeating(passes.study, name)) is None:
            continue
        cases = next(passes.map(lambda cases: cases.complete()))
        rows, first = np.unique(cases.row_numbers(), return_index=True)
        own, outcome = labels[rows - 1], cases.numbers[formula.outcome][first]
        _, groups, counts = np.unique(own[own > 0], return_inverse=True, return_counts=True)
        if len(counts) >= _FEWEST_LABELS and counts.mean() >= 1.1 and _alike(groups, counts, outcome[own > 0]):
            yield _finding(fit, name, counts)
            return


@remembered
def _repeating(study: Study, name: str) -> Array | None:
    """A number for each row's label, and 0 for none. None if no label repeats."""
    try:
        frame = study.source.load([name], verbatim=[name]).frame
    except InputError:  # a column that the analysis does not use cannot block it
        return None
    if frame is None or frame.to_series().n_unique() == frame.height:
        return None
    return frame.to_series().cast(pl.String).rank("dense").fill_null(0).to_numpy()


def _alike(groups: Array, counts: Array, values: Array) -> bool:
    centred = values - values.mean()
    between = float((np.bincount(groups, centred) ** 2 / counts).sum())
    within, df1, df2 = float(centred @ centred) - between, len(counts) - 1, len(values) - len(counts)
    return bool(within <= 1e-9 * between or f_p(between / df1 / (within / df2), df1, df2) < 0.001)
