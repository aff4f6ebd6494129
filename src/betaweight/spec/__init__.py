"""The description of an analysis."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from betaweight.data.source import ReadOptions
from betaweight.errors import InputError, match_name
from betaweight.sections import SECTIONS
from betaweight.spec.conflicts import conflicts
from betaweight.spec.hints import refuse_foreign_option, refuse_foreign_value
from betaweight.spec.kinds import Option, normalized, split_anew
from betaweight.spec.options import DEFAULT_SEED, DEFAULTS, METHODS, OPTIONS, PREPARING, READING, SEARCHES, Options
from betaweight.wording.messages import Remedy, phrase

__all__ = [
    "DEFAULT_SEED",
    "DESCRIBING",
    "METHODS",
    "OPTIONS",
    "READING",
    "SEARCHES",
    "SECTIONS",
    "Option",
    "Spec",
    "reading_only",
    "with_entries",
]

DESCRIBING = (*PREPARING, "by", "categorical", "missing_code", "show", *READING)  # the options of describe
_TEXT_PAIRS = [name for name, option in OPTIONS.items() if option.kind == "pairs"]


@dataclass(frozen=True)
class Spec(Options):
    """One analysis, without its data. A repeatable option takes one value or a list, and NAME=VALUE pairs a dict."""

    def __post_init__(self) -> None:
        if not isinstance(self.formula, str):
            raise InputError("The formula must be text, such as 'recovery ~ age + site'.", "formula")
        values = vars(self)
        given = [name for name, default in DEFAULTS.items() if values[name] is not default]
        if not given:
            return
        for name in given:
            refuse_foreign_value(name, values[name])
            values[name] = DEFAULTS[name] if values[name] is None else normalized(name, OPTIONS[name], values[name])
        object.__setattr__(self, "show", _sections(self.show))
        object.__setattr__(self, "method", _methods(self.method, 1 + len(self.then)))
        for option, message in conflicts(self):
            raise InputError(message, option)

    @classmethod
    def of(cls, formula: "str | Spec", **options: Any) -> "Spec":
        """Like the constructor, but it can start from another Spec, and a mistyped option gets the closest match."""
        for name in options.keys() - OPTIONS.keys():
            refuse_foreign_option(name)
            options[match_name(name, list(OPTIONS), "option")] = options.pop(name)
        if not isinstance(formula, Spec):
            return cls(formula, **options)
        return replace(formula, **options) if options else formula

    @property
    def new_reading(self) -> ReadOptions:
        """What is said of how the new cases alone are read."""
        known, what = [name for name in READING if name != "scheduler"], "option for reading"
        given = {match_name(key.replace("-", "_"), known, what, "predict"): each for key, each in self.predict_reading}
        return Spec.of("", **given).read_options

    def for_columns(self, columns: Sequence[str]) -> "Spec":
        """With each NAME=VALUE split where the columns' names say, since a name and a value may both hold an =."""
        changes: dict[str, Any] = {
            option: [split_anew(name, value, columns) for name, value in pairs]
            for option in _TEXT_PAIRS
            if (pairs := getattr(self, option)) and any("=" in value for _, value in pairs)
        }
        return replace(self, **changes) if changes else self

    def remedied(self, remedy: Remedy) -> "Spec":
        """With the remedy's values. Those of a repeatable option add to what it has, or replace a name's own."""
        changes: dict[str, Any] = {
            name: with_entries(name, getattr(self, name), value)
            if value is not None and DEFAULTS[name] == ()
            else value
            for name, value in remedy.changes
        }
        return replace(self, **changes)


def with_entries(option: str, held: Any, value: Any) -> tuple[Any, ...]:
    old, new = (normalized(option, OPTIONS[option], each) for each in (held, value))
    if "pairs" in OPTIONS[option].kind and option != "missing_code":
        old = [pair for pair in old if pair[0] not in dict(new)]
    return tuple(dict.fromkeys((*old, *new)))


def reading_only(options: Mapping[str, Any]) -> dict[str, Any]:
    """Refuses any option but those that settle how a file is read."""
    return {match_name(name, list(READING), "option"): value for name, value in options.items()}


def _sections(show: tuple[str, ...]) -> tuple[str, ...]:
    words = [word for entry in show for word in entry.replace(",", " ").split()]
    for word in words:
        refuse_foreign_value("show", word)
    return tuple(
        dict.fromkeys(match_name(word, (*SECTIONS, "details", "all", "none"), "section", "show") for word in words)
    )


def _methods(method: str, blocks: int) -> str:
    given = [match_name(word.strip(), METHODS, "method", "method") for word in method.split(",")]
    if len(given) not in (1, blocks):
        raise InputError(
            phrase("{method} names {} methods for {} blocks. Give one, or one each.", len(given), blocks), "method"
        )
    return ",".join(given)
