"""The covariance of a model's coefficients: classical, HC0 to HC3, clustered (CR1 or CR2), or of a survey's design."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from betaweight import limits
from betaweight.core.arrays import Array, Sums
from betaweight.core.linear.few_clusters import Cr2, cluster_grams
from betaweight.core.linear.fitted import Fitted, Meat, Projection, cluster_scores, meat_sums
from betaweight.core.linear.inference import Covariance, Hotelling
from betaweight.core.linear.rows import Rows
from betaweight.design.cases import Cases
from betaweight.errors import InputError
from betaweight.fitting.analysed import AnalysedData
from betaweight.fitting.strata import drawn_units, linearised, stretch, units_in
from betaweight.frozen import frozen
from betaweight.wording.messages import named, setting

_POWERS = {"hc0": 0, "hc1": 0, "hc2": 1, "hc3": 2}


@frozen
class ByCluster:
    """An array of sums for each label. A cluster may span chunks."""

    labels: pl.Series
    sums: Array

    def __add__(self, other: "ByCluster") -> "ByCluster":
        labels, codes = cluster_codes(pl.concat([self.labels, other.labels]))
        sums = np.zeros((len(labels), *self.sums.shape[1:]))
        sums[codes[: len(self.sums)]] = self.sums
        sums[codes[len(self.sums) :]] += other.sums
        if sums.ndim == 3:
            _refuse_large(sums.size)
        return ByCluster(labels, sums)


@frozen
class SinglyDrawn(Sums):
    """Of a survey with strata and no clusters."""

    totals: ByCluster
    squares: Array


RobustSums = Meat | ByCluster | SinglyDrawn


def robust_work(data: AnalysedData, projection: Projection, kind: str) -> Callable[[Cases, Rows], RobustSums | None]:
    if kind in _POWERS:
        return partial(_meat_sums, projection, _POWERS[kind])
    if kind == "survey" and not data.cluster:
        return partial(_stratum_sums, projection, drawn_units(data.study), data.spec.lone_clusters)
    return partial(_cr2_sums if kind == "cr2" else _cluster_sums, projection)


def robust_covariance(data: AnalysedData, projection: Projection, kind: str, sums: RobustSums) -> Covariance:
    solution = projection.solution
    if isinstance(sums, Meat):
        correction = solution.n / solution.df if kind == "hc1" else 1.0
        # A case with leverage 1 has no residual to tell its variance by, and HC2 and HC3 would divide 0 by 0.
        blind = np.array(sums.lone) if sums.lone and _POWERS[kind] else None
        blind = None if blind is None else blind / np.linalg.norm(blind, axis=1, keepdims=True)
        return Covariance.from_meat(solution, solution.df, correction * sums.total(projection), blind)
    if isinstance(sums, SinglyDrawn):
        design = linearised(data.study, sums.totals.labels, sums.totals.sums, sums.squares)
    elif kind == "survey":
        design = linearised(data.study, sums.labels.struct.field("stratum"), sums.sums, None)
    else:
        return _clustered(projection, kind, sums.sums)
    covariance = Hotelling.from_meat(solution, design.units - design.strata, design.meat)
    return replace(covariance, clusters=design.units)


def _clustered(projection: Projection, kind: str, sums: Array) -> Covariance:
    solution, count = projection.solution, len(sums)
    if count < 2:
        problem = "All the cases are in one cluster, and " + named("cluster") + " needs at least two."
        raise InputError(problem, "cluster")
    if kind == "cr2":
        return Cr2.of(solution, sums)
    correction = count / (count - 1) * (solution.n - 1) / solution.df
    covariance = Covariance.from_meat(solution, count - 1, correction * (sums.T @ sums))
    # The clusters are all that the covariance is estimated from. As a test nears their number, its F has no bound.
    return replace(covariance, clusters=count, most_tested=max(1, (count - 1) // 2))


def cluster_codes(clusters: pl.Series) -> tuple[pl.Series, Array]:
    """The distinct labels in order, and each case's position among them."""
    return clusters.unique().sort(), clusters.rank("dense").to_numpy().astype(np.intp) - 1


def _meat_sums(projection: Projection, power: int, cases: Cases, rows: Rows) -> Meat | None:
    return projection.scan(rows, partial(meat_sums, power=power))


def _cluster_sums(projection: Projection, cases: Cases, rows: Rows) -> ByCluster | None:
    assert cases.clusters is not None
    labels, codes = cluster_codes(cases.clusters)
    scores = projection.scan(rows, partial(cluster_scores, codes=codes, clusters=len(labels)), written_out=True)
    return None if scores is None else ByCluster(labels, scores.T)


def _stratum_sums(
    projection: Projection, design: pl.DataFrame, lone_clusters: str | None, cases: Cases, rows: Rows
) -> SinglyDrawn | None:
    assert cases.strata is not None
    labels, codes = cluster_codes(cases.strata)
    roots = np.sqrt(stretch(units_in(design, labels), lone_clusters))

    def work(fitted: Fitted) -> Array:
        scores = fitted.whitened * (fitted.residual * fitted.precision * roots[codes[fitted.span]])
        return np.hstack([scores @ scores.T, cluster_scores(fitted, codes, len(labels))])

    if (sums := projection.scan(rows, work, written_out=True)) is None:
        return None
    return SinglyDrawn(ByCluster(labels, sums[:, len(sums) :].T), sums[:, : len(sums)])


def _cr2_sums(projection: Projection, cases: Cases, rows: Rows) -> ByCluster | None:
    assert cases.clusters is not None
    labels, codes = cluster_codes(cases.clusters)
    copies = 1 if cases.precision is None else 2
    _refuse_large(len(labels) * (copies * len(projection.solution.columns) + 1) ** 2)

    def work(fitted: Fitted) -> list[Array]:
        columns = [fitted.whitened, fitted.whitened * fitted.precision][:copies]
        return [(np.vstack([*columns, fitted.residual]) * np.sqrt(fitted.frequency)).T]

    parts = projection.scan(rows, work, written_out=True)
    return None if parts is None else ByCluster(labels, cluster_grams(np.concatenate(parts), codes, len(labels)))


def _refuse_large(values: int) -> None:
    if values > limits.CR2_VALUES:
        raise InputError(
            "There are too many clusters and coefficients for CR2. With many clusters the ordinary clustered "
            "standard errors are sound: " + setting(se=None) + ".",
            "se",
        )
