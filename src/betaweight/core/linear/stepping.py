"""Forward, backward and stepwise selection, and SPSS's order of entry under a tolerance limit."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from betaweight import progress
from betaweight.core.arrays import Array, ratio
from betaweight.core.distributions.tails import f_log_p, f_p
from betaweight.core.linear.criteria import Criteria
from betaweight.core.linear.tableau import Tableau
from betaweight.frozen import frozen


@frozen
class Rule:
    enters: bool
    removes: bool
    criterion: str  # p, f, or a name that Criteria knows
    to_enter: float
    to_remove: float
    tolerance: float | None
    most_steps: int | None = None


class Move(NamedTuple):
    term: int
    f: float  # classical; NaN for an aliased term
    p: float


class Stepper:
    """Moves the `candidates` in and out of a tableau. `requires[t]` are the terms that t cannot stand without."""

    def __init__(
        self, tableau: Tableau, candidates: Sequence[int], requires: Sequence[Sequence[int]], criteria: Criteria
    ) -> None:
        self.tableau, self.criteria = tableau, criteria
        self.free = np.zeros(len(requires), dtype=bool)
        self.free[list(candidates)] = True
        # A part that no block so far has offered cannot be waited for.
        offered = self.free | tableau.inside
        pairs = [(term, part) for term, parts in enumerate(requires) for part in parts if offered[part]]
        self.wholes, self.parts = np.array(pairs, dtype=int).reshape(-1, 2).T

    def steps(self, rule: Rule) -> Iterator[Move]:
        """Each move, just after it is made."""
        seen = {self.tableau.inside.tobytes()}
        while rule.most_steps is None or len(seen) <= rule.most_steps:
            move = self._by_test(rule) if rule.criterion in ("p", "f") else self._by_criterion(rule)
            if move is None:
                break
            after = self.tableau.inside.copy()
            after[move.term] ^= True
            if after.tobytes() in seen:  # terms of unequal size can cycle, whatever the limits
                break
            seen.add(after.tobytes())
            self.tableau.move(move.term)
            progress.report("Stepping", None)
            yield move
        progress.report("Stepping", 1)

    def _options(self, leaving: bool) -> tuple[Array, Array, Array, Array]:
        """The terms that may move, and for each: the new SSE, the change in size, and F."""
        tableau, inside = self.tableau, self.tableau.inside
        allowed = self.free & (inside == leaving)
        if len(self.parts):
            allowed[self.parts[inside[self.wholes]] if leaving else self.wholes[~inside[self.parts]]] = False
        terms = allowed.nonzero()[0]
        ss, df = tableau.changes(terms)
        sse, left = tableau.sse, self.criteria.n - tableau.p
        if leaving:
            noise = 1e-26 * self.criteria.sst  # so that a perfect fit sheds the terms that it does not need
            ss = np.where(ss > noise, ss, 0.0)
            return terms, sse + ss, -df, ratio(ss, df) * left / max(sse, noise)
        usable = (df > 0) & (df <= left - 1) & (sse > 0)
        terms, ss, df = terms[usable], ss[usable], df[usable]
        rest = np.maximum(sse - ss, 1e-16 * sse)
        return terms, rest, df, ss / df * (left - df) / rest

    def _move(self, term: int, f: float, df: int) -> Move:
        return Move(int(term), float(f), float(f_p(f, abs(df), self.criteria.n - self.tableau.p - max(df, 0))))

    def _may_enter(self, term: int, rule: Rule) -> bool:
        return rule.tolerance is None or self.tableau.tolerates(term, rule.tolerance)

    def _by_test(self, rule: Rule) -> Move | None:
        by_f = rule.criterion == "f"
        if rule.removes:
            terms, _, df, f = self._options(leaving=True)
            for place in self._ranked(f, df, by_f)[-1:]:
                move = self._move(terms[place], f[place], df[place])
                if not (move.f >= rule.to_remove if by_f else move.p <= rule.to_remove):
                    return move
        if rule.enters:
            terms, _, df, f = self._options(leaving=False)
            for place in self._ranked(f, df, by_f):
                move = self._move(terms[place], f[place], df[place])
                if not (move.f > rule.to_enter if by_f else move.p < rule.to_enter):
                    break
                if self._may_enter(move.term, rule):
                    return move
        return None

    def _ranked(self, f: Array, df: Array, by_f: bool) -> Array:
        """Strongest first, and aliased terms last."""
        if by_f or (df == df[:1]).all():
            return (-f).argsort(kind="stable")
        left = self.criteria.n - self.tableau.p - np.maximum(df, 0)
        p = f_p(f, np.abs(df), left)
        order = np.log(np.maximum(p, 1e-300))
        for place in np.flatnonzero(p <= 1e-300):
            order[place] = f_log_p(f[place], abs(df[place]), left[place])
        return np.argsort(order, kind="stable")

    def _by_criterion(self, rule: Rule) -> Move | None:
        sides = [leaving for leaving, wanted in ((True, rule.removes), (False, rule.enters)) if wanted]
        terms, sse, df, f = map(np.concatenate, zip(*map(self._options, sides), strict=True))
        floor = 1e-26 * self.criteria.sst
        now = self.criteria.cost(rule.criterion, max(self.tableau.sse, floor), self.tableau.p)
        cost = self.criteria.cost(rule.criterion, np.maximum(sse, floor), self.tableau.p + df)
        cost[df == 0] = -np.inf
        for place in np.argsort(cost, kind="stable"):
            if not cost[place] < now - 1e-10:
                break
            if df[place] <= 0 or self._may_enter(terms[place], rule):
                return self._move(terms[place], f[place], df[place])
        return None


def enter_tolerant(tableau: Tableau, terms: Sequence[int], limit: float) -> None:
    """Enter all that the limit allows as SPSS does: the most tolerant first, and among equals the last listed."""
    waiting = [term for term in reversed(terms) if not tableau.inside[term]]
    while waiting:
        tolerance = np.nan_to_num(ratio(tableau.table.diagonal(), tableau.own)).round(10)
        term = max(waiting, key=lambda each: tolerance[tableau.groups[each][0]])
        waiting.remove(term)
        if tableau.tolerates(term, limit):
            tableau.move(term)
