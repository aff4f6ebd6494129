"""The fitted equations of a mediation model, and the changes in the focus whose effects are wanted."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from betaweight.caching import cached_property, remembered
from betaweight.core.arrays import Array
from betaweight.design.design import Point
from betaweight.design.graph import Graph
from betaweight.errors import InputError, Unavailable
from betaweight.expressions.tree import names_in
from betaweight.fitting.fit import Fit
from betaweight.fitting.profile import Profile
from betaweight.fitting.settings import chosen, level_point, settings
from betaweight.prepare.plan import Plan
from betaweight.wording.messages import Words, named, phrase, setting


class Shift(NamedTuple):
    """A change in a variable, whose effect is counted for each `size`. With no size, it is the slope at `start`."""

    start: float | Array
    end: float | Array
    size: float = 0.0
    level: str | None = None


class System(Graph):
    """`fits` has each equation under its outcome's name: the mediators in causal order, and then the outcome."""

    def __init__(self, fit: Fit) -> None:
        self.fit, self.data, self.outcome = fit, fit.data, fit.design.formula.outcome
        equations = fit.design.formula.mediators
        if not equations or self.data.focus is None:
            raise Unavailable(phrase("It needs a mediator. Name one with {mediator}, and the predictor with {focus}."))
        self.focus, self.mediators = self.data.focus, [each.outcome for each in equations]
        self._refuse_roles()
        self.fits = {each.outcome: fit.equation(each) for each in equations} | {self.outcome: fit}
        self._refuse_equations()
        terms = {name: each.design.formula.terms for name, each in self.fits.items()}
        super().__init__(self.focus, terms, self.data.formula.nodes, self.data.design.knots)

    def profile(self, name: str) -> Profile:
        return next(fit.data.profile[name] for fit in reversed(self.fits.values()) if name in fit.data.variables)

    @cached_property
    def typical(self) -> Point:
        """Each number at its mean, and each factor at its levels' shares."""
        factors = self.data.design.factors
        return {
            name: np.array(factors[name].shares) if name in factors else self.profile(name).mean
            for name in self.data.formula.nodes
        }

    @property
    def has_groups(self) -> bool:
        """Whether the focus has categories or two values, so that its SD means little."""
        return self.focus in self.data.design.factors or self.profile(self.focus).two_valued

    def steps(self, name: str) -> list[Shift]:
        """From a factor's reference to each other level, or between a number's only two values."""
        if factor := self.data.design.factors.get(name):
            count, start = len(factor.levels), factor.reference
            others = (at for at in range(count) if at != start)
            return [Shift(level_point(count, start), level_point(count, at), 1.0, factor.levels[at]) for at in others]
        profile = self.profile(name)
        return [Shift(profile.low, profile.high, profile.high - profile.low)] if profile.two_valued else []

    @cached_property
    def shifts(self) -> list[Shift]:
        """The changes in the focus whose effects are wanted."""
        if self.natural and self.focus in chosen(self.data) and self.focus not in self.data.design.factors:
            values = [each.at or 0.0 for each in settings(self.data, self.focus)]
            if len(values) != 2 or values[0] == values[1]:
                problem = f"Natural effects compare two values of {self.focus}. Give "
                raise InputError(problem + named("at") + " the reference value, and then the other.", "at")
            return [Shift(values[0], values[1], values[1] - values[0])]
        if coding := self.fit.spec.focus_coding:
            return self._coded(coding)
        return self.steps(self.focus) or [Shift(self.typical[self.focus], self.typical[self.focus])]

    def _coded(self, coding: str) -> list[Shift]:
        """Each is named after the one level that it sets apart."""
        if self.focus not in self.data.design.factors:
            problem = f"{self.focus} is a number, so it has no levels to compare. Drop "
            raise InputError(problem + named("focus_coding") + ".", "focus_coding")
        levels = self.data.design.factors[self.focus].levels
        each, places = np.eye(len(levels)), range(1, len(levels))
        if coding == "helmert":
            return [Shift(each[at - 1], each[at:].mean(axis=0), 1.0, levels[at - 1]) for at in places]
        return [
            Shift(each.mean(axis=0) if coding == "effect" else each[at - 1], each[at], 1.0, levels[at]) for at in places
        ]

    def weights(self, fit: Fit, source: str, point: Point, shift: Shift | None = None) -> Array:
        """The contrast that is a variable's slope at a point, or the effect of a shift in it."""
        point = {**self.typical, **point}
        if not shift or not shift.size:
            return fit.design.at(point, source)
        start, end = (fit.design.at({**point, source: value}) for value in (shift.start, shift.end))
        return np.asarray((end - start) / shift.size)

    @cached_property
    def total_fit(self) -> Fit | None:
        """The outcome without the mediators, where that gives just the sum of the direct and indirect effects."""
        mediators = set(self.mediators)
        own = [
            {term.key for term in fit.design.formula.terms if term.degree > 1 or term.name not in mediators}
            for fit in self.fits.values()
        ]
        if any(each != own[0] for each in own):
            return None
        terms = self.fit.design.formula.terms
        return self.fit.refit(tuple(place for place in self.fit.terms if terms[place].name not in mediators))

    def _refuse_roles(self) -> None:
        data = self.data
        if self.focus in self.mediators:
            raise InputError(f"{self.focus} is the focus, so it cannot be a mediator too.", "mediator")
        for name in self.mediators:
            if name in data.design.factors or (data.passes and data.profile[name].two_valued):
                raise InputError(self._has_categories(name), "mediator")
        if not all(self.steps(name) for name in {self.focus} & data.design.factors.keys()):
            raise InputError(f"{self.focus} has only one level in these cases, so it has no effect.", "focus")
        for name, other in self._overlaps():
            raise InputError(
                f"{other} is computed from the same column as {name}, so one cannot change without the other. Use one "
                "form of it in all equations, and write a product as a:b.",
                "mediator",
            )

    def _has_categories(self, name: str) -> Words:
        factor = self.data.design.factors.get(name)
        count = len(factor.levels) if factor else 2
        problem = (
            f"The mediator {name} has {'categories' if factor else 'only two values'}, and an indirect effect is a "
            "product of slopes only if the mediator is an amount. "
        )
        if count > 2 and self.data.variables[name].kind != "text":
            return problem + "If its values are the steps of a scale, use " + setting(numeric=name) + "."
        return problem + "It needs a logistic model, as in R's mediation package."

    def _overlaps(self) -> Iterator[tuple[str, str]]:
        plan = (self.data.study.plan if self.data.passes else None) or Plan()
        sources = {name: set(plan.columns_behind(names_in(node))) for name, node in self.data.formula.nodes.items()}
        del sources[self.outcome]  # a change score may be computed from the baseline
        dummies = {
            name for name, each in self.data.profile.items() if each.two_valued
        }  # of one column, they may differ
        for name in (self.focus, *self.mediators):
            alike = (other for other in sources if other != name and sources[other] == sources[name])
            yield from ((name, other) for other in alike if not {name, other} <= dummies)
            yield from ((name, other) for other in sources if sources[other] > sources[name] and other not in self._own)

    def _refuse_equations(self) -> None:
        for name, fit in self.fits.items():
            if self.data.sample.n <= len(fit.estimated):
                raise InputError(f"There are too few cases for the equation of {name}. Give it fewer terms.")
            if fit.perfect:
                raise InputError(
                    f"The terms of its equation give {name} exactly, so the paths cannot be told apart. "
                    "Check whether it varies in these cases, and whether it was computed from those terms.",
                    "mediator",
                )


@remembered
def system_of(fit: Fit) -> System:
    return System(fit)
