"""Chained equations. Each chain gives one imputation, in which every gap holds one of its variable's possible values.

A variable that the analysis model holds only as a straight line is drawn from its regression on everything else, which
agrees with that model. For any other, candidates are drawn without the outcomes, and one is chosen by the likelihood
that the outcomes then have (Bartlett, Seaman, White and Carpenter, 2015).
"""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from numpy.random import Generator

from betaweight import progress
from betaweight.core.arrays import Array, ratio
from betaweight.core.distributions.tails import t_p
from betaweight.core.imputation import draws
from betaweight.core.threads import one_blas_thread
from betaweight.frozen import frozen

ROUNDS, MOST_ROUNDS = 10, 40
CANDIDATES = 24
_STRAY_SPREAD = 1.5  # in SDs, of the half of them that stray from the donors
_STRAY_CASES, _STRAY_SHARE = 5, 0.01  # they weigh as much as this many donors, or this share if it is less
_BLOCK_VALUES = 2_000_000
_TOGETHER_VALUES = 600_000  # in the tables of the chains that run in step


@frozen
class Unknown:
    """A variable with gaps. Its values go by their places among its possible ones.

    The columns that are spoken of are those of `Problem.table`.
    """

    missing: Array  # rows
    observed: Array  # rows
    places: Array  # of each row's value; any, where it is missing
    own: Array  # its columns: one for a number, or one for each level but the first
    coding: Array  # of each place, in those columns. A number's is in order.
    categorical: bool
    predictors: Array  # columns, the constant first
    first_predictors: Array  # those of them that hold no guess yet when its turn first comes
    derived: Array  # the other columns that change with it
    outcomes: tuple[tuple[int, Array], ...] = ()  # each column whose likelihood weighs candidates, and its predictors


Derive = Callable[[int, Array, Mapping[int, Array]], Array]
"""The `derived` columns of one unknown in these rows, where the unknowns have these places."""


@frozen
class Problem:
    table: Array  # a row for each standardized column, the constant first. Gaps hold a start.
    unknowns: Sequence[Unknown]
    derive: Derive
    clusters: Array | None = None


@frozen
class Chains:
    places: list[list[Array]]  # for each imputation and unknown, in its missing rows
    means: Array  # of the imputed places' values, by chain, round and unknown. For levels, the first's share.
    sds: Array

    @property
    def rounds(self) -> int:
        return int(self.means.shape[1])

    @property
    def drift(self) -> Array:
        """For each unknown, the largest shift of its mean or SD in the second half, in SDs between the chains."""
        return np.asarray(np.abs(self._shifts()[0]).max(axis=0))

    @property
    def settled(self) -> Array:
        """For each unknown, whether any shift is small, or is what chance gives one time in a hundred."""
        shifts, p = self._shifts()
        return np.asarray(((np.abs(shifts) < 0.5) | (p * p.size > 0.01)).all(axis=0))

    def _shifts(self) -> tuple[Array, Array]:
        traces, m = np.array([self.means, self.sds]), len(self.means)
        moves = traces[:, :, -1] - traces[:, :, self.rounds // 2 - 1]
        shifts = ratio(moves.mean(axis=1), traces[:, :, -1].std(axis=1, ddof=1) - 1e-9)
        t = ratio(moves.mean(axis=1) * m**0.5, moves.std(axis=1, ddof=1))
        return np.nan_to_num(shifts), t_p(np.nan_to_num(t), m - 1)


def run_chains(problem: Problem, m: int, seed: Sequence[int]) -> Chains:
    """Chains that have not settled run as long again. Each has its own random numbers, and BLAS has one thread."""
    generators = np.random.default_rng(seed).spawn(m)
    size = max(1, _TOGETHER_VALUES // max(problem.table.size, len(problem.table) ** 2))
    teams = [generators[start : start + size] for start in range(0, m, size)]
    places: list[list[Array]] = [[] for _ in teams]
    traces: list[list[Array]] = [[] for _ in teams]
    more = ROUNDS
    with one_blas_thread():
        while True:
            for number, rngs in enumerate(teams):
                team = _Team(problem, places[number], rngs)
                for done in range(more):
                    progress.report("Imputing", (number + done / more) / len(teams))
                    traces[number].append(team.round(first=not traces[number]))
                places[number] = [team.places[at][:, each.missing] for at, each in enumerate(problem.unknowns)]
            by_chain = [list(chain) for own in places for chain in zip(*own, strict=True)]
            found = Chains(by_chain, *np.concatenate(traces, axis=-1).transpose(2, 3, 0, 1))
            if found.rounds >= MOST_ROUNDS or found.settled.all():
                progress.report("Imputing", 1)
                return found
            more = found.rounds


class _Team:
    """Chains that run in step, since with few cases a call of NumPy costs more than its arithmetic.

    Every array has a first axis for the chain. No chain's draws depend on which others are in its team.
    """

    def __init__(self, problem: Problem, resumed: Sequence[Array], rngs: Sequence[Generator]) -> None:
        self.problem, self.rngs, self.table = problem, rngs, np.tile(problem.table, (len(rngs), 1, 1))
        self.places = [np.tile(each.places, (len(rngs), 1)) for each in problem.unknowns]
        self.gram = np.tile(problem.table @ problem.table.T, (len(rngs), 1, 1))
        self.lots = draws.drawn_lots(problem.table.shape[1], rngs)
        self.starts = problem.table.shape[1] * np.arange(len(rngs))[:, None, None]  # of each chain's cases, end to end
        self.holders = (self.lots.argsort() + self.starts[:, 0]).ravel()  # of each lot
        self.logits: dict[tuple[int, int, int], Array] = {}  # the last coefficients, to start from
        self.held_weights: dict[int, Array] = {}  # what each present value had as a candidate
        for at, places in enumerate(resumed):
            self._fill(at, places, self._rows(at))

    def round(self, first: bool) -> Array:
        """Draws each unknown anew, and gives the mean and SD of each. Here the chain is the last axis."""
        trace = []
        for at, unknown in enumerate(self.problem.unknowns):
            rows = self._rows(at)
            places = self._weighed(at, rows) if unknown.outcomes and not first else self._direct(at, rows, first)
            self._fill(at, places, rows)
            values = (places == 0) * 1.0 if unknown.categorical else unknown.coding[0, places]
            mean, square = values.sum(axis=1) / values.shape[1], (values * values).sum(axis=1) / values.shape[1]
            trace.append((mean, np.sqrt(np.maximum(square - mean * mean, 0))))
        return np.array(trace)

    def _rows(self, at: int) -> Array:
        return self.table.take(self.problem.unknowns[at].missing, axis=2)

    def _fill(self, at: int, places: Array, rows: Array) -> None:
        """The cross-products are mended for the rows that change, and never formed again."""
        unknown = self.problem.unknowns[at]
        self.places[at][:, unknown.missing] = places
        changed = np.concatenate([unknown.own, unknown.derived])
        before = rows[:, changed] @ rows.swapaxes(1, 2)
        rows[:, changed] = new = self._columns(at, unknown.missing, places)
        self.table[:, changed[:, None], unknown.missing] = new
        self.gram[:, changed] += new @ rows.swapaxes(1, 2) - before
        self.gram[:, :, changed] = self.gram[:, changed].swapaxes(1, 2)

    def _columns(self, at: int, rows: Array, places: Array) -> Array:
        """Its own columns and then the derived ones, were these its places in these rows."""
        unknown = self.problem.unknowns[at]
        columns = unknown.coding.take(places.ravel(), axis=1)
        if len(unknown.derived):
            held = {other: each.take(rows, axis=1).ravel() for other, each in enumerate(self.places)}
            derived = self.problem.derive(at, np.tile(rows, len(places)), held | {at: places.ravel()})
            columns = np.vstack([columns, derived])
        return columns.reshape(-1, *places.shape).swapaxes(0, 1)

    def _direct(self, at: int, rows: Array, first: bool) -> Array:
        """From its regression on the other columns, among the cases that have it."""
        unknown = self.problem.unknowns[at]
        predictors = unknown.first_predictors if first else unknown.predictors
        if unknown.categorical:
            return draws.chosen(self._log_odds(at, predictors, unknown.observed), self.rngs)
        gram = self.gram - rows @ rows.swapaxes(1, 2)
        return self._numbers(unknown, rows, predictors, gram, unknown.observed, np.zeros(1))[..., 0]

    def _weighed(self, at: int, rows: Array) -> Array:
        """Every level is a candidate. A number's present value is one, which makes the draw right however few."""
        unknown = self.problem.unknowns[at]
        everyone = np.arange(self.table.shape[2])
        if unknown.categorical:
            weights = self._log_odds(at, unknown.predictors, everyone)
            candidates = np.broadcast_to(np.arange(weights.shape[2]), weights.shape)
        else:
            # An extreme outcome may call for a value that no like case has, so some candidates stray, at a low weight.
            strays = np.arange(CANDIDATES) % 2
            candidates = self._numbers(unknown, rows, unknown.predictors, self.gram, everyone, strays * _STRAY_SPREAD)
            weights = np.zeros(candidates.shape) + strays * np.log(min(_STRAY_CASES / len(everyone), _STRAY_SHARE))
            candidates[..., 0], weights[..., 0] = self.places[at][:, unknown.missing], self.held_weights.get(at, 0.0)
        prior = weights.copy()
        changed, (chains, gaps, count) = np.concatenate([unknown.own, unknown.derived]), weights.shape
        models = [self._errors(*each, changed, unknown.missing) for each in unknown.outcomes]
        size = max(1, _BLOCK_VALUES // (chains * count * len(changed)))
        for span in (slice(start, start + size) for start in range(0, gaps, size)):
            tried = candidates[:, span].reshape(chains, -1)
            columns = self._columns(at, np.repeat(unknown.missing[span], count), tried)
            for rest, slopes in models:
                errors = rest[:, span, None] + _combined(slopes, columns).reshape(chains, -1, count)
                weights[:, span] -= 0.5 * errors**2
        best = np.arange(chains)[:, None], np.arange(gaps), draws.chosen(weights, self.rngs)
        self.held_weights[at] = prior[best]
        picked: Array = candidates[best]
        return picked

    def _errors(self, outcome: int, predictors: Array, changed: Array, rows: Array) -> tuple[Array, Array]:
        """An outcome's standardized errors in these rows without the changed columns, and the weights on those."""
        _, drawn, sd = draws.regression(self.gram, predictors, outcome, self.rngs)
        drawn[:, outcome] = -1
        errors = _combined(drawn, self.table)
        if self.problem.clusters is not None:
            whole = (errors * errors).sum(axis=1)
            errors -= self._cluster_effects(errors, np.ones(errors.shape[1]))
            sd *= np.sqrt(np.maximum((errors * errors).sum(axis=1) / whole, 1e-12))
        rest = errors[:, rows] - _combined(drawn[:, changed], self.table[:, changed[:, None], rows])
        return rest / sd[:, None], drawn[:, changed] / sd[:, None]

    def _cluster_effects(self, residuals: Array, used: Array) -> Array:
        clusters = self.problem.clusters
        assert clusters is not None
        chains = zip(residuals, self.rngs, strict=True)
        return np.array([draws.linear_cluster_effects(clusters, own, used, rng) for own, rng in chains])

    def _numbers(
        self, unknown: Unknown, rows: Array, predictors: Array, gram: Array, donors: Array, spreads: Array
    ) -> Array:
        """A drawn prediction plus the residual of a like case, so skew and unequal spread carry over.

        Each missing row gets one for each of `spreads`, with normal noise of that size.
        """
        target, missing = unknown.own[0], unknown.missing
        fitted, drawn, sd = draws.regression(gram, predictors, target, self.rngs)
        predicted, values = _combined(fitted, self.table), self.table[:, target]
        if self.problem.clusters is not None:
            predicted += self._cluster_effects(values - predicted, np.bincount(donors, minlength=values.shape[1]))
        near = draws.neighbours(predicted, self.lots, donors, missing, len(spreads), self.rngs)
        centres = predicted.take(missing, axis=1) + _combined(drawn - fitted, rows)
        wanted = centres[..., None] + (values - predicted).take(self.holders.take(near + self.starts))
        if len(spreads) > 1:
            wanted += sd[:, None, None] * spreads * draws.normal(wanted.shape[1:], self.rngs)
        return draws.rounded(wanted, unknown.coding[0], self.rngs)

    def _log_odds(self, at: int, predictors: Array, cases: Array) -> Array:
        """Of each level against the first, in the missing rows: a multinomial model, fitted a level at a time."""
        return np.array([self._own_log_odds(chain, at, predictors, cases) for chain in range(len(self.rngs))])

    def _own_log_odds(self, chain: int, at: int, predictors: Array, cases: Array) -> Array:
        unknown, table = self.problem.unknowns[at], self.table[chain, predictors]
        places, rng = self.places[at][chain], self.rngs[chain]
        levels, found = places[cases], np.zeros((len(unknown.missing), unknown.coding.shape[1]))
        for level in range(1, found.shape[1]):
            rows = cases[(levels == level) | (levels == 0)]
            event, start = (
                places[rows] == level,
                self.logits.setdefault((chain, at, level), np.zeros(self.gram.shape[1])),
            )
            start[predictors], drawn = draws.logistic(table.take(rows, axis=1), event, start[predictors], rng)
            log_odds = drawn @ table
            if (clusters := self.problem.clusters) is not None:
                chance, (scores, information) = draws.logistic_chance(log_odds[rows]), np.zeros((2, len(log_odds)))
                scores[rows], information[rows] = event - chance, chance * (1 - chance)
                log_odds += draws.cluster_effects(clusters, scores, information, rng)[0]
            found[:, level] = log_odds[unknown.missing]
        return found


def _combined(weights: Array, columns: Array) -> Array:
    """Each chain's weighted sum of its own columns."""
    sums: Array = (weights[:, None] @ columns)[:, 0]
    return sums
