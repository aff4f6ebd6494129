"""Table 1: each variable among the analysed cases, overall and in each group, with standardized differences."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
import polars as pl

from betaweight import limits
from betaweight.analysis.analysis import Analysis, Section
from betaweight.analysis.frames import numbers, records, texts
from betaweight.core.arrays import Array, Sums, ratio
from betaweight.core.distributions.normality import sample_skewness
from betaweight.data.source import Variable
from betaweight.design.cases import Cases, Coded, present, sources_of
from betaweight.design.factors import level_names
from betaweight.errors import Unavailable
from betaweight.expressions.compute import Computed
from betaweight.expressions.tree import Name, names_in
from betaweight.fitting.quantiles import type_7
from betaweight.frozen import frozen

_QUARTILES = np.array([0.25, 0.5, 0.75])
_SCHEMA = texts("name level where") | numbers("n percent mean sd median q1 q3 missing skewness difference")


@frozen
class Counts(Sums):
    """One variable in one group. Each part has the rows: distinct values, their cases, and their weight."""

    parts: list[Array]
    missing: float

    @property
    def merged(self) -> Array:
        return _distinct(*np.hstack(self.parts))


Counted = dict[float | None, dict[str, Counts]]
"""By the code of the group, or None for all."""


def _distinct(values: Array, cases: Array, weight: Array) -> Array:
    distinct, codes = np.unique(values, return_inverse=True)
    return np.array([distinct, np.bincount(codes, cases, len(distinct)), np.bincount(codes, weight, len(distinct))])


def count_values(group: str | None, needed: Sequence[Computed | str], sampled: bool, cases: Cases) -> Counted:
    """Cases that lack a `needed` variable, whose columns are carried, are counted only in `missing`."""
    columns = {**cases.numbers, **{name: values[codes] for name, (values, codes) in cases.categories.items()}}
    frequency = np.ones(cases.count) if cases.frequency is None else cases.frequency
    weight = cases.weight if sampled and cases.weight is not None else frequency
    kept = np.ones(cases.count, dtype=bool)
    for mask in present(needed, cases.carried, cases.count).values():
        kept &= mask.to_numpy()

    def counts(values: Array, rows: Array | slice) -> Counts:
        values, cases = values[rows], frequency[rows]
        missing = np.isnan(values)
        used = kept[rows] & ~missing
        return Counts([_distinct(values[used], cases[used], weight[rows][used])], float(cases[missing].sum()))

    groups: list[tuple[float | None, Array | slice]] = [(None, slice(None))]
    groups += _rows(cases.categories[group]) if group else ()
    return {code: {name: counts(each, rows) for name, each in columns.items()} for code, rows in groups}


def _rows(group: Coded) -> Iterator[tuple[float, Array]]:
    return ((code, np.flatnonzero(group.codes == at)) for at, code in enumerate(group.values.tolist()) if code == code)


def characteristics_table(
    counted: Counted, variables: Mapping[str, Variable], categorical: Sequence[str], group: str | None
) -> pl.DataFrame:
    """`difference` is in the rows for all cases. With two groups it is the second less the first."""
    codes = sorted(code for code in counted if code is not None and counted[code][group or ""].merged.size)
    wheres = dict(zip([None, *codes], ["all", *(level_names(variables[group], codes) if group else ())], strict=True))
    rows: list[dict[str, Any]] = []
    for name, variable in variables.items():
        shown = [counted[code][name] for code in ([None] if name == group else wheres)]
        merged = [each.merged for each in shown]
        if name in categorical:
            levels = level_names(variable, merged[0][0].tolist())
            found = [list(_levels(each, merged[0][0], levels)) for each in merged]
            difference = _between_shares([np.array([row["percent"] / 100 for row in each]) for each in found[1:]])
        else:
            found = [[_number(*each)] for each in merged]
            difference = _between_means([each[0] for each in found[1:]])
        for at, (where, counts, own) in enumerate(zip(wheres.values(), shown, found, strict=False)):
            shared = {"name": name, "where": where, "missing": counts.missing, "difference": None if at else difference}
            rows += [shared | row for row in own]
    return records(rows, _SCHEMA)


def _levels(merged: Array, codes: Array, levels: Sequence[str]) -> Iterator[dict[str, Any]]:
    sums = np.zeros((2, len(codes)))
    sums[:, np.searchsorted(codes, merged[0])] = merged[1:]
    for level, n, weight in zip(levels, *sums, strict=True):
        yield {"level": level, "n": n, "percent": 100 * ratio(weight, sums[1].sum())}


def _number(values: Array, cases: Array, weight: Array) -> dict[str, Any]:
    if not len(values):
        return {"n": 0, "mean": np.nan, "sd": np.nan}
    n, shares = cases.sum(), weight / weight.sum()
    mean = shares @ values
    variance = shares @ (values - mean) ** 2
    if np.allclose(shares * n, cases, rtol=1e-12):
        q1, median, q3 = type_7(values, np.cumsum(cases), _QUARTILES)
    else:
        q1, median, q3 = values[np.searchsorted(np.cumsum(shares), _QUARTILES - 1e-12)]
    skewness = sample_skewness(n, ratio(shares @ (values - mean) ** 3, variance**1.5))
    sd = np.sqrt(variance * ratio(n, n - 1))
    return {"n": n, "mean": mean, "sd": sd, "median": median, "q1": q1, "q3": q3, "skewness": skewness}


def _between_means(groups: Sequence[Mapping[str, float]]) -> float:
    pairs = combinations(groups, 2)
    return _largest([ratio(b["mean"] - a["mean"], np.sqrt((a["sd"] ** 2 + b["sd"] ** 2) / 2)) for a, b in pairs])


def _between_shares(groups: Sequence[Array]) -> float:
    """Yang and Dalton's distance. With two levels it is the difference in the share of the second, with its sign."""

    def distance(a: Array, b: Array) -> float:
        spread = (np.diag(a + b) - np.outer(a, a) - np.outer(b, b)) / 2
        if not (a * b > 0).any():  # the groups share no level, or one is empty
            return np.nan
        size = np.sqrt(max((b - a) @ np.linalg.lstsq(spread, b - a, rcond=1e-12)[0], 0))
        return float(size * np.sign(b[1] - a[1]) if len(a) == 2 else size)

    return _largest([distance(a, b) for a, b in combinations(groups, 2)])


def _largest(differences: Sequence[float]) -> float:
    return differences[0] if len(differences) == 1 else float(np.fmax.reduce(np.abs([np.nan, *differences])))


def refuse_too_many(groups: int, values: float) -> None:
    if groups > limits.DESCRIBED_GROUPS:
        raise Unavailable(f"The characteristics can be given for at most {limits.DESCRIBED_GROUPS} groups.")
    if values > limits.GROUPED_VALUES:
        raise Unavailable(f"The characteristics can be given for at most {limits.GROUPED_VALUES:,} values.")


def group_of(analysis: Analysis) -> str | None:
    return focus if (focus := analysis.data.focus) in _categories(analysis) else None


def _categories(analysis: Analysis) -> set[str]:
    """The factors, and the columns of numbers that have only two values."""
    data = analysis.data
    pairs = (name for name, each in data.profile.items() if each.two_valued and data.variables[name].kind != "date")
    return {*data.design.factors, *(name for name in pairs if isinstance(data.formula.nodes[name], Name))}


def _of_analysis(analysis: Analysis) -> pl.DataFrame:
    """A transform gives way to the columns in it: a reader wants income, and not its log. The outcome comes last."""
    data, group = analysis.data, group_of(analysis)
    passes, factors = data.need_cases(), data.design.factors
    hows: dict[str, Computed | str] = {}
    for name in sorted(data.variables, key=lambda name: name == analysis.outcome):
        how = passes.recipe.variables[name]
        hows |= {name: how} if name in factors else {each: each for each in names_in(data.formula.nodes[name])}
    variables = {name: data.described[name] for name in hows}
    categorical = list(_categories(analysis) | {name for name, each in variables.items() if each.levels})
    refuse_too_many(len(factors[group].levels) if group in factors else 1, data.sample.analysed_rows * len(hows))
    wide = passes.changed(variables=hows, categorical=frozenset(categorical), listwise=False, trusting=False)
    needed = list(passes.recipe.variables.values()) if data.spec.missing == "listwise" else []
    step = partial(count_values, group, needed, bool(data.spec.sampling_weights))
    return characteristics_table(
        wide.changed(carried=tuple(sources_of(needed))).total(step), variables, categorical, group
    )


CHARACTERISTICS = Section(
    {"characteristics": _of_analysis},
    applies=lambda analysis: analysis.data.passes and analysis.data.focus,
    quick=lambda analysis: analysis.is_small,
)
