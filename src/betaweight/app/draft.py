"""An analysis as the form holds it: perhaps unfinished, perhaps with a value that will be refused."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import field, replace
from typing import Any, Self

from betaweight.analysis.comparing.specs import formulas_of
from betaweight.app.terms import split, variables_in
from betaweight.data.marks import Mark
from betaweight.design.equations import read_equations
from betaweight.design.formula import Formula
from betaweight.errors import InputError
from betaweight.fitting.study import find_predictor
from betaweight.frozen import frozen
from betaweight.saved import ABOUT_PREDICTORS, Saved
from betaweight.spec import OPTIONS, READING, SEARCHES, Spec
from betaweight.spec.options import SHRINKAGE

TYPES = ("categorical", "numeric", "ordinal")
_QUALIFIES = {
    "scale_minimum": "scale",
    "scale_range": "scale",
    "mediator": "focus",
    "focus_coding": "mediator",
    "lone_clusters": "strata",
}
# The options that change a model's cases or its estimates. A kept model has its own.
FITTING = (
    "where", "exclude_row", "exclude_id", "missing", "imputations", "auxiliary", "require", "weights", "frequency",
    "sampling_weights", "unweighted", "cluster", "strata", "lone_clusters", "se", "center", "no_intercept", "mediator",
    *(name for name, option in OPTIONS.items() if option.group == "Selection" and name != "method"),
)  # fmt: skip


@frozen
class Block:
    """Each term is a piece of formula between two plus signs, so any formula has a place here: `a*b`, `. - id`."""

    terms: tuple[str, ...] = ()
    method: str = "enter"


@frozen
class Draft:
    outcome: str = ""
    blocks: tuple[Block, ...] = (Block(),)
    options: Mapping[str, Any] = field(default_factory=dict)  # those of Spec that the other fields do not hold
    marks: Mapping[int, Mark] = field(default_factory=dict)  # who is in each row that is left out
    kept: "tuple[Draft, ...]" = ()  # earlier models, to compare with

    @classmethod
    def of(cls, spec: Spec) -> Self:
        if spec.compare:  # the last model goes into the form
            *kept, last = (cls.of(replace(spec, formula=each, compare=())) for each in (spec.formula, *spec.compare))
            return replace(last, kept=tuple(kept))
        outcome, *rest = split(spec.formula, "~") or [""]
        typed = ("~".join(rest), *(block.strip().removeprefix("~") for block in spec.then))
        blocks = (Block(split(text, "+"), method) for text, method in zip(typed, spec.methods, strict=True))
        options = {name: value for name, value in spec.changed().items() if name not in ("then", "method")}
        return cls(outcome, tuple(blocks), options)

    @classmethod
    def reopened(cls, saved: Saved) -> Self:
        draft = cls.of(saved.spec)
        kept = tuple(replace(each, marks=saved.left_out) for each in draft.kept)
        draft = replace(draft, marks=saved.left_out, kept=kept)
        return draft.with_options(**{name: (*draft.get(name), *more) for name, more in saved.waiting.items()})

    def waiting(self, spec: Spec) -> dict[str, Any]:
        """The choices for variables that are outside the model, and so not in its Spec."""
        held = Spec("", **{name: self.get(name) for name in ABOUT_PREDICTORS}).changed()
        idle = {name: tuple(each for each in held[name] if each not in getattr(spec, name)) for name in held}
        return {name: entries for name, entries in idle.items() if entries}

    def get(self, name: str) -> Any:
        return self.options.get(name, getattr(Spec, name))

    def with_options(self, **changes: Any) -> Self:
        """An empty value goes back to the default."""
        merged = {**self.options, **changes}
        kept = {name: value for name, value in merged.items() if value not in (None, "", ()) and value is not False}
        marks = {row: self.marks[row] for row in kept.get("exclude_row", ()) if row in self.marks}
        return replace(self, options=kept, marks=marks)

    def with_terms(self, by_block: Iterable[Iterable[str]]) -> Self:
        pairs = zip(self.blocks, by_block, strict=True)
        return replace(self, blocks=tuple(replace(block, terms=tuple(terms)) for block, terms in pairs))

    @property
    def new_variables(self) -> list[str]:
        return [name for option in ("compute", "scale") for name, _ in self.get(option)]

    @property
    def terms(self) -> list[str]:
        return [term for block in self.blocks for term in block.terms]

    @property
    def variables(self) -> list[str]:
        """Those of the model, in its order."""
        return list(dict.fromkeys(name for term in (self.outcome, *self.terms) for name in sorted(variables_in(term))))

    @property
    def methods(self) -> list[str]:
        return [block.method for block in self.blocks if block.terms] or ["enter"]

    @property
    def formula(self) -> str:
        """With all the blocks in one."""
        return f"{self.outcome} ~ {' + '.join(self.terms) or '1'}"

    @property
    def finished(self) -> bool:
        return bool(self.outcome and self.terms)

    @property
    def sections(self) -> tuple[str, ...]:
        return Spec("", show=self.get("show")).sections

    @property
    def fitting(self) -> dict[str, Any]:
        """All but its terms that settles how the model is fitted."""
        methods = tuple(dict.fromkeys(self.methods))
        return {"method": methods} | {n: self.get(n) if self.applies(n) else getattr(Spec, n) for n in FITTING}

    def is_like(self, other: "Draft") -> bool:
        """Whether the two can be models of one Spec, with tests between them."""
        return set(self.methods) == {"enter"} and self.fitting == other.fitting

    @property
    def formulas(self) -> list[str]:
        """Those of the kept models that are like this one, and its own."""
        return list(dict.fromkeys(each.formula for each in (*filter(self.is_like, self.kept), self)))

    def reading(self) -> Spec:
        """Only the options that settle how the file is read."""
        return Spec("", **{name: self.get(name) for name in (*READING, "matrix")})

    def applies(self, name: str) -> bool:
        """An option waits, hidden and unused, while what it qualifies is off: a search, say, or imputation."""
        if name in _QUALIFIES:
            return bool(self.get(_QUALIFIES[name])) and self.applies(_QUALIFIES[name])
        if name in ("imputations", "auxiliary", "require"):
            return bool(self.get("missing") == ("listwise" if name == "require" else "impute"))
        if name in ("penalty", "mix"):
            return not set(self.methods).isdisjoint(SHRINKAGE if name == "penalty" else ["elastic-net"])
        if OPTIONS[name].group != "Selection" or name == "tolerance":
            return True
        searches = set(self.methods) & set(SEARCHES)
        if name == "criterion":
            return bool(searches)
        by_p = self.get("criterion") in (None, "p")
        return bool(searches - {"subsets"}) and (by_p or name in ("max_steps", "reconsider"))

    def spec(self, columns: Sequence[str]) -> Spec:
        model, options = self._model(), self._options()
        if about := options.keys() & ABOUT_PREDICTORS:
            reserved = [self.get(name) for name in ("id", "cluster", "weights", "frequency", "sampling_weights")]
            columns = [*columns, *self.new_variables]
            whole = Spec.of(model, **{name: options.get(name) for name in ("focus", "mediator")})
            models = (replace(whole, formula=each, compare=()) for each in formulas_of(whole))
            formulas = [read_equations(each, columns, [*reserved, *self.get("by")]) for each in models]
            for name in about:
                options[name] = tuple(
                    each for each in options[name] if not all(_is_idle(each, formula, columns) for formula in formulas)
                )
        return Spec.of(model, **options)

    def check(self) -> None:
        """Refuse options that no Spec could have together. The model may still be unfinished."""
        Spec.of(self._model(), **self._options())

    def _options(self) -> dict[str, Any]:
        return {name: value for name, value in self.options.items() if self.applies(name)}

    def _model(self) -> Spec:
        if len(formulas := self.formulas) > 1:
            return Spec(formulas[0], compare=tuple(formulas[1:]))
        first, *then = [" + ".join(block.terms) for block in self.blocks if block.terms] or ["1"]
        methods = self.methods
        method = ",".join(methods) if set(methods[:-1]) - {"enter"} else methods[-1]
        return Spec(f"{self.outcome} ~ {first}", then=tuple(then), method=method)


def _is_idle(entry: str | tuple[str, Any], formula: Formula, columns: Sequence[str]) -> bool:
    """A name that is not even a column is kept, so that it is refused and the user hears of it."""
    name = entry if isinstance(entry, str) else entry[0]
    try:
        find_predictor(name, formula, "formula")
    except InputError:
        return name in columns
    return False


def as_tuples(value: Any) -> Any:
    """An option's value, of which JSON has made lists."""
    return tuple(map(as_tuples, value)) if isinstance(value, list) else value
