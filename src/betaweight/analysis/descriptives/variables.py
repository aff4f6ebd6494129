"""Descriptives and correlations of the outcome and the design columns, and how lost cases differ from kept ones."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl

from betaweight.analysis.analysis import Analysis, Section
from betaweight.analysis.finding import Finding
from betaweight.analysis.frames import frame, numbers, records, texts
from betaweight.core.arrays import Array, Sums, ratio
from betaweight.core.distributions.tails import r_p, t_p
from betaweight.core.imputation.pooling import pooled_correlations
from betaweight.core.linear.summary import correlations
from betaweight.design.cases import Cases
from betaweight.design.design import Column, Design
from betaweight.design.factors import level_names
from betaweight.design.survey import survey
from betaweight.fitting.analysed import AnalysedData
from betaweight.fitting.imputation.imputed import ImputedData
from betaweight.fitting.profile import Profile, profile_sums
from betaweight.fitting.sample import MANY_LOST
from betaweight.frozen import frozen
from betaweight.wording.words import listing


def _order(data: AnalysedData) -> Array:
    """The outcome, then the columns as typed, numbered without the constant."""
    return np.roll(np.arange(len(data.design.names) - 1), 1)


def descriptive_table(data: AnalysedData) -> pl.DataFrame:
    """Means are in the variables' own units, whether or not they were centred."""
    order, summary, design = _order(data), data.summary, data.design
    columns = [design.columns[place + 1] for place in order]
    n = data.pairs.n.diagonal()[order] if data.pairs else np.full(len(order), float(summary.n))
    blank = {what: np.nan if what in data.lacking else 0.0 for what in ("means", "SDs")}
    return frame(
        {
            "name": [column.name for column in columns],
            "n": n,
            "mean": summary.means[1:][order] + [_centre(design, column) for column in columns] + blank["means"],
            "sd": np.sqrt(np.maximum(summary.covariance.diagonal()[1:][order], 0)) + blank["SDs"],
        }
    )


def _centre(design: Design, column: Column) -> float:
    if not design.centred or len(column.parts) > 1 or column.parts[0].power > 1 or column.parts[0].knot:
        return 0.0
    name = column.parts[0].predictor
    if name not in design.factors:
        return design.centres.get(name, 0.0)
    return design.offset(name, design.codings[[term.name for term in design.formula.terms].index(column.term)][name])


def correlation_table(data: AnalysedData) -> pl.DataFrame:
    """Each pair once, with a two-sided p."""
    order = _order(data)
    x, y = (order[each] for each in np.triu_indices(len(order), 1))
    r = correlations(data.summary.centred)[1:, 1:][x, y]
    n = data.pairs.n[x, y] if data.pairs else np.full(len(x), float(data.summary.n))
    names = pl.Series(data.design.names[1:], dtype=pl.String)
    p = r_p(r, n - 2)
    if isinstance(data, ImputedData):
        r, p = pooled_correlations(np.array([correlations(e.summary.centred)[1:, 1:][x, y] for e in data.each]), n)
    return frame({"x": names.gather(x), "y": names.gather(y), "r": r, "p": p, "n": n})


def attrition_table(data: AnalysedData) -> pl.DataFrame:
    """Each variable among the cases kept and among those lost that do have it: a mean, or the share in a level.

    `difference` is lost minus kept, in pooled standard deviations, and `p` is its two-sample t test.
    """
    passes = data.need_cases()
    sums = passes.changed(listwise=False, trusting=False).total(partial(_kept_and_lost, data.formula.outcome))
    rows = []
    for name, variable in data.variables.items():
        if name in data.design.factors:
            sides = [side.levels[name] for side in (sums.kept, sums.lost)]
            codes = sorted(sides[0].keys() | sides[1].keys())
            for code, level in zip(codes, level_names(variable, codes), strict=True) if sides[1] else ():
                rows.append({"name": name, "level": level, **_compared(*(_share(side, code) for side in sides))})
        elif name in sums.lost.numbers:
            profiles = (side.numbers[name] for side in (sums.kept, sums.lost))
            rows.append({"name": name, **_compared(*((p.n, p.mean, p.squares / p.weight) for p in profiles))})
    return records(rows, {**texts("name level"), **numbers("n_kept kept n_lost lost difference p")})


@frozen
class _Side(Sums):
    numbers: dict[str, Profile]
    levels: dict[str, dict[float, Array]]


@frozen
class _Sides(Sums):
    kept: _Side
    lost: _Side


def _kept_and_lost(outcome: str, cases: Cases) -> _Sides:
    lost = cases.incomplete()
    parts = (cases.take(np.flatnonzero(mask)) for mask in (~lost, lost))
    return _Sides(*(_Side(profile_sums(outcome, part), survey(part).levels) for part in parts))


def _share(levels: dict[float, Array], code: float) -> tuple[float, float, float]:
    n, weight = np.sum(list(levels.values()), axis=0)
    share = ratio(levels[code][1] if code in levels else 0.0, weight)
    return n, share, share * (1 - share)


def _compared(kept: tuple[float, float, float], lost: tuple[float, float, float]) -> dict[str, float]:
    """Each side is its n, mean and variance."""
    df = kept[0] + lost[0] - 2
    difference = ratio(lost[1] - kept[1], np.sqrt(ratio(kept[0] * kept[2] + lost[0] * lost[2], df)))
    p = t_p(difference * np.sqrt(kept[0] * lost[0] / (df + 2)), df)
    return {"n_kept": kept[0], "kept": kept[1], "n_lost": lost[0], "lost": lost[1], "difference": difference, "p": p}


def _constants(analysis: Analysis) -> Iterator[Finding]:
    if names := tuple(analysis.table("descriptives").filter(pl.col("sd") == 0)["name"]):
        message = f"There is no correlation with {listing(names, 'or')}, whose value is the same in all these cases."
        yield Finding("undefined", "note", names, message)


DESCRIPTIVES = Section(
    {
        "descriptives": lambda analysis: descriptive_table(analysis.data),
        "correlations": lambda analysis: correlation_table(analysis.data),
    },
    quick=lambda analysis: len(analysis.data.design.names) <= 600,
    findings=_constants,
)
ATTRITION = Section(
    {"attrition": lambda analysis: attrition_table(analysis.data)},
    applies=lambda analysis: analysis.data.sample.share_lost >= MANY_LOST and not analysis.data.pairs,
)
