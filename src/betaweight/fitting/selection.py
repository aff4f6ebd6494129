"""The models that the blocks give, one after another: entered, removed, stepped through or searched for."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from betaweight.caching import remembered
from betaweight.core.linear.criteria import Criteria
from betaweight.core.linear.solve import Solver
from betaweight.core.linear.stepping import Move, Rule, Stepper, enter_tolerant
from betaweight.core.linear.tableau import Tableau
from betaweight.design.design import Design
from betaweight.errors import InputError
from betaweight.frozen import frozen
from betaweight.spec import Spec
from betaweight.spec.options import SHRINKAGE
from betaweight.wording.messages import Words, named, setting
from betaweight.wording.words import listing

STEPPING_TOLERANCE = 0.0001
RUNNERS_UP = 2


class Step(NamedTuple):
    terms: tuple[int, ...]
    block: int
    method: str
    move: Move | None = None  # of a stepping method


class Candidate(NamedTuple):
    """A subset that the search found."""

    terms: tuple[int, ...]
    rank: int  # 1 for the best of its size
    sse: float
    p: int


@frozen
class Path:
    steps: list[Step]
    subsets: list[Candidate]
    chosen: tuple[int, ...] | None  # among the subsets
    kept_out: list[int]  # terms to be entered that failed the tolerance limit
    screened: int  # terms that a search chose among


@remembered
def criteria_of(solver: Solver, with_cp: bool = True) -> Criteria:
    """Cp needs s² of the model that holds every candidate."""
    columns, outcome = range(1, solver.outcome), solver.outcome
    variance = solver.solve(columns).s ** 2 if with_cp and len(columns) + solver.intercept < solver.n else np.nan
    return Criteria(solver.n, float(solver.cross[outcome, outcome]), solver.intercept, variance)


class Walker:
    """Follows a Spec's blocks through one summary. Validation repeats this on resamples, with no runners-up."""

    def __init__(self, spec: Spec, design: Design, solver: Solver, runners_up: int = RUNNERS_UP) -> None:
        self.spec, self.design, self.solver, self.runners_up = spec, design, solver, runners_up
        self.subsets: list[Candidate] = []
        self.kept_out: list[int] = []
        self.screened: set[int] = set()

    def walk(self) -> Path:
        steps: list[Step] = []
        for block, (terms, method) in enumerate(zip(self.design.formula.blocks, self.spec.methods, strict=True)):
            steps += self._block(steps[-1].terms if steps else (), terms, block, method)
        last = len(self.spec.then)
        if self._last_block_is_idle():
            steps, last = steps[:-1], last - 1
        steps = steps or [Step((), last, self.spec.methods[last])]
        chosen = next((step.terms for step in reversed(steps) if step.method == "subsets"), None)
        return Path(steps, self.subsets, chosen, self.kept_out, len(self.screened))

    def _last_block_is_idle(self) -> bool:
        """It removes what no block entered: in SPSS syntax, variables that count for missing values only."""
        *earlier, last = self.design.formula.blocks
        return self.spec.methods[-1] == "remove" and not any(set(last).intersection(each) for each in earlier)

    def _block(self, inside: tuple[int, ...], given: tuple[int, ...], block: int, method: str) -> Iterator[Step]:
        new = [term for term in given if term not in inside]
        if method == "remove":
            if new and not self.spec.searches and not self.spec.tolerance:
                raise InputError(f"{self._names(new)} cannot be removed, as no earlier block has it.", "then")
            yield Step(tuple(term for term in inside if term not in given), block, method)
            return
        candidates = list(given) if self.spec.reconsider and method != "subsets" else new
        if not new and block and not self.spec.searches and not self.spec.tolerance:
            raise InputError(f"Block {block + 1} adds nothing: {self._names(given)} is already in the model.", "then")
        if method in SHRINKAGE:
            yield Step(tuple(sorted((*inside, *new))), block, method)
            return
        if method in ("enter", "backward") and (new or not block):
            inside = self._entered(inside, new)
            yield Step(inside, block, "enter")
        if method != "enter":
            self._refuse_if_reference_can_go(candidates)
            self.screened.update(candidates)
            if method == "subsets":
                yield Step(self._best_subset(inside, candidates), block, method)
            else:
                yield from self._stepped(inside, candidates, block, method)

    def _names(self, terms: Sequence[int]) -> str:
        return listing(self.design.formula.terms[term].name for term in terms) or "it"

    def _entered(self, inside: tuple[int, ...], new: list[int]) -> tuple[int, ...]:
        terms = tuple(sorted((*inside, *new)))
        columns = self.design.columns_in(terms)
        self._refuse_if_too_few(terms, len(columns) + self.solver.intercept)
        limit = self.spec.tolerance
        if limit and self.solver.solve(columns).loss * limit > 1:  # the loss is at least the largest VIF
            tableau = Tableau(self.solver, self.design.groups, inside)
            enter_tolerant(tableau, new, limit)
            self.kept_out += [term for term in new if not tableau.inside[term]]
            return tableau.terms
        return terms

    def _refuse_if_too_few(self, terms: tuple[int, ...], p: int) -> None:
        if self.solver.n > p:
            return
        remedy: Words = (
            "Use fewer predictors, or let "
            + setting(method="lasso")
            + " or "
            + setting(method="forward")
            + " choose among them."
        )
        if (
            terms
            and len(self.design.groups[widest := max(terms, key=lambda t: len(self.design.groups[t]))]) > p / 2 > 2
        ):
            remedy = (
                f"{self._names([widest])} alone has {len(self.design.groups[widest]):,}: is it an ID? Leave it out."
            )
        raise InputError(
            f"There are too few cases: {self.solver.n:,g} for {p:,} coefficients, "
            f"and a model needs more cases than coefficients. " + remedy
        )

    def _refuse_if_reference_can_go(self, candidates: list[int]) -> None:
        """Without an intercept, the first factor stands for the others' references, which would be 0 if it left."""
        if self.solver.intercept:
            return
        terms, codings = self.design.formula.terms, self.design.codings
        factors = [term for term, coding in enumerate(codings) if coding and len(terms[term].parts) == 1]
        if len(factors) > 1 and factors[0] in candidates:
            raise InputError(
                f"Without an intercept, {self._names(factors[:1])} stands for the reference level of "
                f"{self._names(factors[1:])}, so a search cannot leave it out. Keep the intercept, or put it alone in "
                "the formula and the candidates after " + named("then") + ".",
                "method",
            )

    def _search_criteria(self, criterion: str) -> Criteria:
        criteria = criteria_of(self.solver, criterion == "cp")
        if criterion == "cp" and np.isnan(criteria.variance):
            raise InputError(
                "Cp needs the error of the model with every candidate, which these cases cannot give. "
                "Use " + setting(criterion="bic") + ".",
                "criterion",
            )
        return criteria

    def _stepped(self, inside: tuple[int, ...], candidates: list[int], block: int, method: str) -> Iterator[Step]:
        spec, criterion = self.spec, self.spec.criterion_of(method)
        by_f = spec.f_limits
        rule = Rule(
            method != "backward",
            method != "forward",
            "f" if by_f else criterion,
            *(by_f or (spec.p_enter, spec.p_remove)),
            tolerance=spec.tolerance or (STEPPING_TOLERANCE if criterion == "p" else None),
            most_steps=spec.max_steps,
        )
        tableau = Tableau(self.solver, self.design.groups, inside)
        candidates = [term for term in candidates if term not in self.kept_out or method != "backward"]
        stepper = Stepper(tableau, candidates, self.design.formula.requires, self._search_criteria(criterion))
        for move in stepper.steps(rule):
            yield Step(tableau.terms, block, method, move)

    def _refuse_if_blurred(self, largest: Candidate) -> None:
        """The search works in doubles, which can take a nearly aliased column for an aliased one."""
        if len(self.solver.solve(self.design.columns_in(largest.terms)).columns) > largest.p:
            raise InputError(
                "Some candidates are too close to each other for an exact search, as high powers of a large number "
                "are. Add " + setting(center=True) + ", or use " + setting(method="backward") + ".",
                "method",
            )

    def _best_subset(self, inside: tuple[int, ...], candidates: list[int]) -> tuple[int, ...]:
        from betaweight.core.subsets import best_subsets

        design, solver, criterion = self.design, self.solver, self.spec.criterion_of("subsets")
        criteria = self._search_criteria(criterion)
        forced = solver.solve(design.columns_in(inside))
        columns = [*design.columns_in(candidates), solver.outcome]
        place = {term: index for index, term in enumerate(candidates)}
        local = {column: index for index, column in enumerate(columns)}
        found = best_subsets(
            solver.partial(forced).residual[np.ix_(columns, columns)],
            [[local[column] for column in design.groups[term]] for term in candidates],
            [[place[part] for part in design.formula.requires[term] if part in place] for term in candidates],
            keep=1 + self.runners_up,
            most_columns=max(0, int(forced.df - 1)),
            own=solver.cross.diagonal()[columns],
        )
        listed = [
            Candidate(
                tuple(sorted((*inside, *(candidates[term] for term in subset.terms)))),
                rank,
                max(subset.sse, 0.0),
                len(forced.columns) + subset.columns,
            )
            for of_size in found
            for rank, subset in enumerate(of_size, 1)
        ]
        self.subsets = listed[1:]
        self._refuse_if_blurred(listed[-1])
        best = [each for each in listed if each.rank == 1]
        sse = np.maximum([each.sse for each in best], 1e-13 * forced.sse)  # below this, all fits are equally perfect
        return best[int(np.argmin(criteria.cost(criterion, sse, np.array([each.p for each in best]))))].terms
