"""Differences between pairs of means, with p values and intervals that allow for their number."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from scipy.special import fdtri

from betaweight.core.arrays import Array, ratio
from betaweight.core.distributions import largest_t
from betaweight.core.distributions.tails import f_p, holm, normal_cdf, t_p, t_quantile
from betaweight.core.linear.inference import Estimates
from betaweight.frozen import frozen

_all_pairs = lru_cache(64)(largest_t.all_pairs)


class Rule(NamedTuple):
    p: Callable[[Array, Any], Any]  # of t and df
    multiple: Callable[[float, Array], Any]  # of a standard error, for a confidence level and each df


@frozen
class Differences:
    """The means at the places `first`, less those at `second`."""

    first: Array
    second: Array
    found: Estimates
    correlated: Callable[[Array], Array]  # the correlations of the differences that a mask picks
    unit: Array | None = None  # what stands in for the standard errors, in Gabriel's test

    def adjusted(self, method: str, counted: Array) -> dict[str, Array]:
        """The p values and the limits. `counted` marks the pairs that make up the family."""
        found, pairs = self.found, int(counted.sum())
        unit, df = found.se if self.unit is None else self.unit, np.broadcast_to(found.df, len(counted))
        if method == "dunnett" and pairs > 1:
            chosen = _rule_of(largest_t.with_control(self.correlated(counted)))
        else:
            chosen = rule(method, len(np.union1d(self.first[counted], self.second[counted])), pairs)
        if method in ("tukey", "dunnett") and pairs > 1:
            df = np.where(counted, df, np.nan)
        reach = unit * chosen.multiple(found.level, df)
        return {"p": chosen.p(ratio(found.b, unit), df), "ci_low": found.b - reach, "ci_high": found.b + reach}


def pairs_of(count: int, method: str, control: int) -> tuple[Array, Array]:
    """The places of the later and the earlier mean of each pair. Dunnett's compares each with the `control` alone."""
    if method == "dunnett":
        return np.delete(np.arange(count), control), np.full(count - 1, control)
    second, first = np.triu_indices(count, 1)
    return first, second


def rule(method: str, means: int, pairs: int) -> Rule:
    """Of each method but Dunnett's, which needs the correlations. Holm's has no intervals of its own."""
    match method if pairs > 1 else "none":
        case "none":
            return Rule(t_p, t_quantile)
        case "holm":
            return Rule(lambda t, df: holm(t_p(t, df)), t_quantile)
        case "bonferroni":
            return Rule(
                lambda t, df: np.minimum(pairs * t_p(t, df), 1),
                lambda level, df: t_quantile(1 - (1 - level) / pairs, df),
            )
        case "sidak":
            return Rule(
                lambda t, df: _any_of(t_p(t, df), pairs), lambda level, df: t_quantile(level ** (1 / pairs), df)
            )
        case "scheffe":
            return Rule(
                lambda t, df: f_p(t * t / (means - 1), means - 1, df),
                lambda level, df: np.sqrt((means - 1) * fdtri(means - 1, df, level)),
            )
        case "tukey":
            return _rule_of(_all_pairs(means))
        case "modulus":  # the studentized maximum modulus
            return _rule_of(largest_t.LargestT(lambda bound: _any_of(2 * normal_cdf(-bound[:, 0]), pairs)))
    raise ValueError(method)


def _rule_of(largest: largest_t.LargestT) -> Rule:
    def multiple(level: float, df: Array) -> Array:
        distinct, places = np.unique(df, return_inverse=True)  # each is a search for a root
        return np.array([largest.multiple(level, each) if each > 0 else np.nan for each in distinct])[places]

    return Rule(largest.p, multiple)


def _any_of(p: Array, count: int) -> Array:
    """The chance of at least one of so many independent events."""
    return np.asarray(-np.expm1(count * np.log1p(-np.minimum(p, 1 - 1e-16))))
