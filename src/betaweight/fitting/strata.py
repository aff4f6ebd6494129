"""A survey's design, and the variance that Taylor linearisation gives under it."""

from functools import partial

import numpy as np
import polars as pl

from betaweight.caching import remembered
from betaweight.core.arrays import Array
from betaweight.design.cases import id_text
from betaweight.errors import InputError
from betaweight.fitting.study import Study
from betaweight.frozen import frozen
from betaweight.wording.messages import named, phrase, setting
from betaweight.wording.words import listing, plural


@remembered
def drawn_units(study: Study) -> pl.DataFrame:
    """The `units` drawn in each `stratum`, from every row of the data: a filter does not change how they were drawn."""
    recipe = study.recipe
    names = {"stratum": recipe.strata, "cluster": recipe.cluster, "copy": None if recipe.cluster else study.stacked_in}
    cells = pl.concat(study.dataset.map(partial(_cells, {role: name for role, name in names.items() if name})))
    cells = cells.group_by(pl.exclude("len")).sum()
    units = pl.len() if recipe.cluster else pl.col("len").max()
    return cells.group_by("stratum").agg(units=units.cast(pl.Float64))


def _cells(names: dict[str, str], chunk: pl.DataFrame, _: int) -> pl.DataFrame:
    columns = pl.DataFrame([chunk.get_column(name).alias(role) for role, name in names.items()])
    return columns.fill_nan(None).drop_nulls().group_by(list(names)).len().cast({"len": pl.Int64})


def units_in(design: pl.DataFrame, strata: pl.Series) -> Array:
    return strata.to_frame("stratum").join(design, on="stratum", how="left", maintain_order="left")["units"].to_numpy()


@frozen
class Linearised:
    """Of the strata that have an analysed case."""

    meat: Array
    units: int
    strata: int


def linearised(study: Study, strata: pl.Series, scores: Array, squares: Array | None) -> Linearised:
    """`scores` has the total of each cluster. Where cases were drawn singly it has that of each stratum, and `squares`
    the cases' cross-products, each times its stratum's `stretch`. A unit with no analysed case scores zero."""
    labels, codes = strata.unique().sort(), strata.rank("dense").to_numpy().astype(np.intp) - 1
    units = units_in(drawn_units(study), labels)
    _refuse_lone(study, labels, units)
    totals = np.array([np.bincount(codes, each) for each in scores.T])
    if squares is None:
        squares = (scores.T * stretch(units, study.spec.lone_clusters)[codes]) @ scores
    between = totals / np.where(units > 1, units - 1, np.inf) @ totals.T
    return Linearised(squares - between, int(units.sum()), len(units))


def stretch(units: Array, lone_clusters: str | None) -> Array:
    """n / (n - 1) for a stratum of n units. One on its own is set against the grand mean, which is zero, or is void."""
    return np.where(units > 1, units / np.maximum(units - 1, 1), float(lone_clusters == "center"))


def _refuse_lone(study: Study, labels: pl.Series, units: Array) -> None:
    recipe, lone = study.recipe, labels.filter(units == 1)
    unit = "cluster" if recipe.cluster else "case"
    if len(lone) == len(labels):
        problem = f"Each stratum of {recipe.strata} has only one {unit}, so no variance can be estimated. "
        raise InputError(problem + "Check that " + named("strata") + " names the larger units.", "strata")
    if len(lone) and not study.spec.lone_clusters:
        which = f"{plural(len(lone), 'Stratum', 'Strata')} {listing(str(id_text(each)) for each in lone)}"
        raise InputError(
            f"{which} of {recipe.strata} {plural(len(lone), 'has', 'have')} only one {unit}, which shows no variance. "
            + phrase(
                "If the file was cut from a larger one, open that and choose the cases with {where}. Otherwise merge "
                "such a stratum with a like one, or use {}, which errs on the safe side. For a unit that was sure "
                "to be drawn, use {}.",
                setting(lone_clusters="center"),
                setting(lone_clusters="certain"),
            ),
            "strata",
        )
