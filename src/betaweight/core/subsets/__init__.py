"""The exact best subsets of each size."""

from math import inf

import numpy as np

from betaweight.core.subsets import enumeration, rounding, schedule
from betaweight.core.subsets.problem import Floats, Lists, parents_first, standard_form
from betaweight.core.subsets.table import IN
from betaweight.frozen import frozen

__all__ = ["Subset", "best_subsets"]


@frozen
class Subset:
    terms: tuple[int, ...]  # Ascending.
    sse: float  # 0 for a fit that is perfect to within rounding.
    columns: int  # The rank that the terms add.


def best_subsets(
    cross: Floats,
    groups: Lists,
    requires: Lists,
    *,
    keep: int = 1,
    most_columns: int | None = None,
    own: Floats | None = None,
) -> list[list[Subset]]:
    """At index s, the `keep` admissible subsets of s terms with the least SSE, best first.

    `cross` holds the cross-products of the candidate columns and, last, the outcome, with the intercept and any forced
    terms partialled out. `own` gives the columns' sums of squares from before the forced terms were, with or without
    the outcome's. `groups[t]` lists term t's columns, and `requires[t]` the terms that any subset with t must hold.
    `most_columns` caps a subset's rank.

    Of two subsets with the same SSE, the one with the earliest term that differs comes first. Where rounding in `cross`
    could have decided a place, that runner-up and the later ones are left out; for a first place, and for a search that
    would take too long, an InputError is raised.
    """
    cross = np.asarray(cross, np.float64)
    squares = cross.diagonal().copy()
    if own is not None:
        squares[: len(own)] = own
    order = parents_first(requires)
    place_of = {term: place for place, term in enumerate(order)}
    parents = [[place_of[parent] for parent in requires[term]] for term in order]
    problem = standard_form(cross, [groups[term] for term in order], parents, np.maximum(squares, 0), most_columns)

    search = enumeration.enumerate_all if enumeration.suits(problem) else schedule.branch_and_bound
    table = search(problem, keep if problem.precise else keep + 1)
    if not problem.precise:
        rounding.drop_doubtful(problem, table)

    held = table.state[:, :keep, np.argsort(order)] == IN
    unit = max(float(cross[-1, -1]), 0.0)
    return [
        [
            Subset(tuple(terms.nonzero()[0].tolist()), sse * unit, rank)
            for terms, sse, rank in zip(held[size], table.sse[size].tolist(), table.rank[size].tolist(), strict=False)
            if sse < inf
        ]
        for size in range(len(order) + 1)
    ]
