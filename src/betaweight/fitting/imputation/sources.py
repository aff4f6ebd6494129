"""The columns of the data that imputation reads and fills, each coded by the values that it was seen to have."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import polars as pl

from betaweight import limits
from betaweight.caching import cached_property
from betaweight.core.arrays import Array
from betaweight.design.cases import as_numbers
from betaweight.errors import InputError
from betaweight.expressions.grammar import NO_VALUE
from betaweight.expressions.tree import Call, Node, names_in
from betaweight.fitting.study import Study
from betaweight.frozen import frozen
from betaweight.prepare.plan import Plan
from betaweight.wording.messages import named, setting

_TAIL_VALUES = 100


@frozen
class Source:
    """A value goes by its place among the distinct ones: numbers in order, and levels from the commonest down."""

    name: str
    gaps: Array  # whether each row lacks it
    places: Array  # of each row. A gap starts with that of a random case.
    examples: Array  # for each place, a row that has it
    values: Array | None  # of each place, on the scale that the model uses. None for categories.
    widened: bool = False  # it has values that no row has, so they cannot be taken from the `examples`

    @property
    def width(self) -> int:
        return len(self.examples) - 1 if self.values is None else 1

    @cached_property
    def coding(self) -> Array:
        """The standardized columns of each place."""
        raw = np.eye(len(self.examples))[1:] if self.values is None else self.values[None]
        shares = np.bincount(self.places, minlength=len(self.examples)) / len(self.places)
        centred = raw - (raw @ shares)[:, None]
        coding: Array = centred / np.sqrt(centred**2 @ shares)[:, None]
        return coding

    def filled(self, column: pl.Series, places: Array) -> pl.Series:
        """Its column, where the gaps have these places."""
        if self.widened and self.values is not None:
            return column.clone().scatter(np.flatnonzero(self.gaps), self.values[places])
        rows = np.arange(len(self.gaps))
        rows[self.gaps] = self.examples[places]
        return column[rows]  # gather would take a name such as ^a$ for a pattern

    def with_tails(self) -> "Source":
        """With values past the observed ends, in the same decimals and never across zero, if it is a fine measure.

        A square or a product makes the extreme cases the likeliest to be missing, and only the outcome tells of them.
        Kept to the observed range, they would bias its coefficient.
        """
        values, counts = self.values, np.bincount(self.places[~self.gaps])
        if values is None or len(values) < max(counts.sum() / 2, 20) or max(counts[0], counts[-1]) > 1:
            return self
        decimals = next((at for at in range(-6, 9) if np.allclose(values, values.round(at), 1e-7, 0)), 15)
        steps = np.linspace(0, (values[-1] - values[0]) / 2, _TAIL_VALUES)
        wider = np.unique(np.r_[values[0] - steps, values[-1] + steps].round(decimals))
        wider = wider[(values[0] < 0 or wider > 0) & (values[-1] > 0 or wider < 0)]
        below, above = wider[wider < values[0]], wider[wider > values[-1]]
        examples = np.pad(self.examples, (len(below), len(above)), "edge")
        return Source(self.name, self.gaps, self.places + len(below), examples, np.r_[below, values, above], True)


def columns_behind(study: Study, frame: pl.DataFrame) -> dict[str, tuple[str, ...]]:
    """For each variable of the analysis, the columns that are filled in order to fill it."""
    plan, whole = study.plan or Plan(), _imputed_whole(study, frame)
    for name, node in study.formula.nodes.items():
        if _asks_for_gaps(node) and any(np.isnan(as_numbers(frame[each])).any() for each in names_in(node)):
            problem = f"{name} asks which values are missing, and after imputation none is. Define it with "
            raise InputError(problem + named("compute") + ", which asks beforehand, and use its name.", "formula")
    return {name: tuple(plan.columns_behind(names_in(node), whole)) for name, node in study.formula.nodes.items()}


def _imputed_whole(study: Study, frame: pl.DataFrame) -> list[str]:
    """The computed variables that their inputs would not fill, as after recode(..., else = missing), and those
    that give a gap a meaning of its own, as recode(x, missing = 0) does."""
    plan = study.plan or Plan()
    inputs, asking = plan.inputs, [name for name in plan.computed if _asks_for_gaps(plan.node(name))]
    gaps = {name: np.isnan(as_numbers(frame[name])) for made, own in inputs.items() for name in (made, *own)}
    return asking + [
        name for name, own in inputs.items() if (gaps[name] & ~np.any([gaps[each] for each in own], axis=0)).any()
    ]


def _asks_for_gaps(node: Node) -> bool:
    if not isinstance(node, Call):
        return False
    olds = (
        node.arguments[:1] if node.function == "==" else node.arguments if node.function in ("recode()", "list") else ()
    )
    return (
        node.function in ("missing()", "count_missing()")
        or NO_VALUE in olds
        or any(map(_asks_for_gaps, node.arguments))
    )


def rebuilt(study: Study, frame: pl.DataFrame, sources: Collection[str]) -> pl.DataFrame:
    """With the scales and computed variables made afresh, but for those that are sources themselves."""
    if not (plan := study.plan) or not plan.inputs:
        return frame
    from betaweight.prepare import builder

    inputs = {name: own for name, own in plan.inputs.items() if name not in sources}
    computed = {name: text for name, text in plan.computed.items() if name in inputs}
    return builder.rebuilt(replace(plan, inputs=inputs, computed=computed), study.dataset.variables, frame)


def source_of(study: Study, frame: pl.DataFrame, name: str, rng: np.random.Generator) -> Source:
    numbers = as_numbers(frame[name])
    gaps = np.isnan(numbers)
    observed = np.flatnonzero(~gaps)
    if not len(observed) or np.isinf(numbers).any():
        problem = "has an infinite value" if len(observed) else "has no value in these cases"
        raise InputError(f"{name} {problem}, so it can neither be imputed nor help to impute. Leave it out.")
    values, first, found, counts = np.unique(
        numbers[observed], return_index=True, return_inverse=True, return_counts=True
    )
    scale = None
    if len(values) <= 2 or _is_categorical(study, name):
        _refuse_many_levels(name, len(values), name in study.auxiliary, bool(gaps.any()))
        order = np.argsort(-counts, kind="stable")
    else:
        scale = _as_modelled(study, name, frame[name][observed[first]], values)
        order = np.argsort(scale)
    places = np.empty(len(numbers), dtype=np.intp)
    places[observed] = np.argsort(order)[found]
    places[gaps] = rng.choice(places[observed], len(numbers) - len(observed))
    return Source(name, gaps, places, observed[first][order], None if scale is None else scale[order])


def _is_categorical(study: Study, name: str) -> bool:
    if uses := [variable for variable, how in study.recipe.variables.items() if how == name]:
        return uses[0] in study.recipe.categorical
    kind = study.dataset.variables[name].kind
    return kind == "text" or (kind == "labelled" and name in study.auxiliary)


def _as_modelled(study: Study, name: str, distinct: pl.Series, values: Array) -> Array:
    """Where the model has only log(x), or the like, x is imputed on that scale."""
    hows = study.recipe.variables.values()
    for how in () if name in hows else hows:
        if not isinstance(how, str) and set(how.sources) == {name}:
            scale = as_numbers(how({name: distinct}, len(distinct)))
            if np.isfinite(scale).all() and len(np.unique(scale)) == len(scale):
                return scale
    return values


def _refuse_many_levels(name: str, count: int, auxiliary: bool, gaps: bool) -> None:
    if count > limits.IMPUTED_LEVELS and (auxiliary or gaps):
        raise InputError(
            f"{name} has {count:,} levels, and imputation takes {limits.IMPUTED_LEVELS} at most. "
            "Merge levels or leave it out. If it names clusters of cases, use " + setting(cluster=name) + "."
        )
