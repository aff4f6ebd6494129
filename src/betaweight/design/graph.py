"""The equations of a mediation model as a graph: its arrows, its paths, and what each arrow's slope depends on."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import pairwise

from betaweight import limits
from betaweight.caching import cached_property
from betaweight.design.formula import Formula, Term
from betaweight.errors import InputError
from betaweight.wording.words import listing

Route = tuple[str, ...]
"""The variables along a path, from the focus to the outcome."""


class Graph:
    """`equations` has the terms under each outcome's name: the mediators in causal order, and then the outcome.

    `names` are all variables, in the formula's order. It refuses equations whose effect does not split into paths.
    """

    def __init__(
        self, focus: str, equations: Mapping[str, Sequence[Term]], names: Collection[str], splines: Collection[str]
    ) -> None:
        self.focus, self._equations, self._names, self._splines = focus, equations, names, splines
        *self.mediators, self.outcome = equations
        self.paths = self._paths()
        self._refuse_products()

    def terms(self, source: str, target: str) -> list[Term]:
        """Those that make up an arrow. None, if there is no such arrow."""
        return [term for term in self._equations[target] if source in dict(term.parts)]

    def degrees(self, source: str, target: str) -> dict[str, int]:
        """What an arrow's slope depends on, each with its highest power there. A spline counts as a cube."""
        found: dict[str, int] = {}
        for name, power in (part for term in self.terms(source, target) for part in term.parts):
            if degree := (3 * power if name in self._splines else power) - (name == source):
                found[name] = max(found.get(name, 0), degree)
        return found

    @cached_property
    def natural(self) -> bool:
        """Whether the focus and the mediator interact, so that the effects are the natural ones."""
        return self.mediators[0] in self.degrees(self.focus, self.outcome)

    @property
    def direct(self) -> Route | None:
        return (self.focus, self.outcome) if self.terms(self.focus, self.outcome) else None

    def moderators(self, routes: Iterable[Route]) -> list[str]:
        """Of these paths, in the formula's order. A focus with a curved effect is its own."""
        if self.natural:  # the direct effect holds at the mediator's expected value, so each depends on all
            routes = [*self.paths, (self.focus, self.outcome)]
        found = [name for route in routes for arrow in pairwise(route) for name in self.degrees(*arrow)]
        inner = self._own if self.natural else ()
        return [name for name in self._names if name in found and name not in inner]

    @property
    def _own(self) -> tuple[str, ...]:
        return (self.focus, *self.mediators)

    def _paths(self) -> list[Route]:
        into: dict[str, list[Route]] = {self.focus: [(self.focus,)]}
        for target in self._equations:
            into[target] = [(*route, target) for each in into if self.terms(each, target) for route in into[each]]
            if not into[target]:
                raise InputError(
                    f"No path leads from {self.focus} to the mediator {target}, so it can carry none of the effect. "
                    f"Add {self.focus} to its equation, or make {target} a covariate.",
                    "mediator",
                )
            if len(into[target]) > limits.PATHS:
                raise InputError(f"The equations make over {limits.PATHS} paths. Link fewer mediators.", "mediator")
        return sorted((route for route in into[self.outcome] if len(route) > 2), key=len)

    def _refuse_products(self) -> None:
        for route in (*self.paths, (self.focus, self.outcome)):
            for source, target in pairwise(route):
                inner = [name for name in self.degrees(source, target) if name in self._own]
                curved_focus = inner == [source] == [self.focus] and not self.natural
                natural = self.natural and len(self.mediators) == 1 and source not in inner
                if inner and not curved_focus and not natural:
                    terms = (term.name for term in self.terms(source, target) if term.degree > 1)
                    raise InputError(
                        f"In the equation of {target}, the slope of {source} depends on {listing(inner)}, so the "
                        f"effect does not split into paths. Drop {listing(terms) or 'that curve'}. A mediator may be "
                        "multiplied by moderators and, if it is the only one, by a focus whose effect is straight.",
                        "mediator",
                    )
            if len(names := self.moderators([route])) > 2:
                raise InputError(
                    f"The path {' > '.join(route)} has the moderators {listing(names)}, and may have two. Drop one.",
                    "mediator",
                )


def can_take(formula: Formula, focus: str, more: Formula) -> bool:
    """Whether the effect would still split into paths with the terms of `more` in its outcome's equation."""
    equations = {each.outcome: each.terms for each in (*formula.mediators, formula)}
    equations[more.outcome] += more.terms
    try:
        Graph(focus, equations, formula.nodes, {*formula.splines, *more.splines})
    except InputError:
        return False
    return True
