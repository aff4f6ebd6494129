"""The model as paths: its focus, mediators and moderators, read from the draft's terms and written back to them.

The draft holds no roles of its own. So a saved analysis, a typed term and the Interaction button all give the same.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from betaweight.app.draft import Draft
from betaweight.app.terms import identity, joined, single_terms, split, subject, subjects
from betaweight.expressions.grammar import quote
from betaweight.frozen import frozen

OUTCOME = ""  # the end of a path, where that is not a mediator
Path = tuple[str, str]
Equations = Mapping[str, Sequence[str]]  # the terms that explain the outcome, and each mediator


@frozen
class Paths:
    focus: str | None
    equations: Equations

    @classmethod
    def of(cls, draft: Draft) -> "Paths":
        main = single_terms(draft.terms)
        typed = [split(text, "~") if "~" in text else (text,) for text in draft.get("mediator")]
        sides = {name if quote(name) in main else subject(name) or name: rest for name, *rest in filter(None, typed)}
        free = [term for term in main if subjects(term).isdisjoint(sides)]
        own = {name: single_terms(split(rest[0], "+")) if rest else free for name, rest in sides.items()}
        return cls(draft.get("focus"), {OUTCOME: main, **own})

    @property
    def mediators(self) -> list[str]:
        return [name for name in self.equations if name != OUTCOME]

    @property
    def variables(self) -> list[str]:
        """All that explain something, in the order of the model."""
        return list(dict.fromkeys([*filter(None, map(subject, self._parts)), *self.mediators]))

    @property
    def _parts(self) -> list[str]:
        return [part for terms in self.equations.values() for term in terms for part in split(term, ":")]

    @property
    def arrows(self) -> list[Path]:
        if not self.focus:
            return []
        ends = [*self.mediators, OUTCOME]
        pairs = ((start, end) for end in ends for start in (self.focus, *self.mediators) if start != end)
        return [(start, end) for start, end in pairs if (start != self.focus and not end) or self.has(end, start)]

    @property
    def chained(self) -> bool:
        return any(start != self.focus and end for start, end in self.arrows)

    @property
    def moderators(self) -> dict[str, list[Path]]:
        """The arrows that each one moderates."""
        found: dict[str, list[Path]] = {}
        for start, end in self.arrows:
            products = (subjects(term) for term in self.equations[end] if start in subjects(term))
            for name in {name for each in products for name in each} - {self.focus, *self.mediators}:
                found.setdefault(name, []).append((start, end))
        return dict(sorted(found.items()))

    @property
    def covariates(self) -> list[str]:
        cast = {self.focus, *self.mediators, *self.moderators}
        return [name for name in self.variables if name not in cast]

    def role(self, term: str) -> str:
        """Of a term that is one variable, where there is a focus."""
        if (name := subject(term)) == self.focus:
            return "focus"
        return "mediator" if name in self.mediators else "moderator" if name in self.moderators else ""

    def has(self, end: str, name: str) -> bool:
        return any(name in subjects(term) for term in self.equations[end])

    def written(self, name: str) -> str:
        """The variable as the terms spell it, since a spline must be one in all of them."""
        own = (part for part in self._parts if subject(part) == name and len(split(part, "^")) == 1)
        return next(own, quote(name))

    def adding(self, end: str, *terms: str) -> "Paths":
        return replace(self, equations={**self.equations, end: joined(self.equations.get(end, ()), terms)})

    def without(self, goes: Callable[[frozenset[str]], bool], ends: Iterable[str] | None = None) -> "Paths":
        """`goes` is asked about the variables of each term, in these equations or in all."""
        kept = {
            end: [term for term in self.equations[end] if not goes(subjects(term))]
            for end in (self.equations if ends is None else ends)
        }
        return replace(self, equations={**self.equations, **kept})

    def into(self, draft: Draft) -> Draft:
        """Terms stay in their blocks, and new ones go to the last that is in use."""
        main = self.equations[OUTCOME]
        if main != single_terms(draft.terms):
            new = [term for term in main if term not in single_terms(draft.terms)]
            used = (at for at, block in enumerate(draft.blocks) if block.terms and block.method != "remove")
            last = max(used, default=0)
            kept = ([term for term in single_terms(block.terms) if term in main] for block in draft.blocks)
            draft = draft.with_terms((*own, *(new if at == last else ())) for at, own in enumerate(kept))
        return draft.with_options(focus=self.focus, mediator=tuple(map(self._entry, self.mediators)))

    def _entry(self, name: str) -> str:
        """Its name alone, if that says as much as its equation."""
        free = {identity(term) for term in self.equations[OUTCOME] if subjects(term).isdisjoint(self.mediators)}
        own = self.equations[name]
        plain = set(map(identity, own)) == free and "~" not in name
        return self.written(name) + ("" if plain else f" ~ {' + '.join(own) or 1}")
