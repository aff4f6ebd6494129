"""Messages as data: words, the options that they name, and remedies that are changes of `Spec`.

No layer below a front end spells an option. It adds the pieces up, and each front end's `Voice` words them:

    "If they are groups, use " + setting(categorical=name) + "."
"""

from collections.abc import Iterable, Mapping
from string import Formatter
from typing import Any, Protocol

from betaweight.frozen import frozen
from betaweight.wording.words import separators


@frozen
class Named:
    """An option that is mentioned without a value."""

    option: str


@frozen
class Remedy:
    """Values for fields of `Spec`. Those of a repeatable option add to what it has. None switches an option off."""

    changes: tuple[tuple[str, Any], ...]

    def to_dict(self) -> dict[str, Any]:
        """As keywords of `regress`."""
        return {option: _thawed(value) for option, value in self.changes}


class Voice(Protocol):
    def name(self, option: str) -> str: ...

    def remedy(self, remedy: Remedy) -> str: ...


@frozen
class Message:
    parts: tuple[str | Named | Remedy, ...] = ()

    @staticmethod
    def of(words: "Words") -> "Message":
        return words if isinstance(words, Message) else Message((words,) if words else ())

    def __add__(self, other: "Words") -> "Message":
        return Message(self.parts + Message.of(other).parts)

    def __radd__(self, other: str) -> "Message":
        return Message.of(other) + self

    def __bool__(self) -> bool:
        return bool(self.parts)

    def __format__(self, _: str) -> str:
        raise TypeError("A Message in an f-string would lose its options. Join it with +.")

    @property
    def remedies(self) -> list[Remedy]:
        return [part for part in self.parts if isinstance(part, Remedy)]

    def worded(self, voice: Voice) -> str:
        return "".join(_worded(part, voice) for part in self.parts)


Words = str | Message


def named(option: str) -> Message:
    return Message((Named(option),))


def setting(**changes: Any) -> Message:
    """Values are as Python takes them: `se="hc3"`, `center=True`, `numeric=["a", "b"]`, `missing_code={"a": 9}`."""
    return Message((Remedy(tuple((option, _frozen(value)) for option, value in changes.items())),))


def phrase(template: str, *values: object) -> Message:
    """For a sentence with several options. `{se}` names one, and each `{}` takes the next value, which stays text."""
    given, message = iter(values), Message()
    for text, option, style, _ in Formatter().parse(template):
        message += text
        if option is not None:
            value = named(option) if option else next(given)
            message += value if isinstance(value, Message) else format(value, style or "")
    return message


def listed(items: Iterable[Words], last: str = "and") -> Message:
    """As `listing`, for items that may name options."""
    kept = [Message.of(item) for item in items]
    return sum((before + item for before, item in zip(separators(len(kept), last), kept, strict=True)), Message())


def _worded(part: str | Named | Remedy, voice: Voice) -> str:
    if isinstance(part, Named):
        return voice.name(part.option)
    return part if isinstance(part, str) else voice.remedy(part)


def _frozen(value: Any) -> Any:
    """A list as a tuple, and a dict as a tuple of (name, value) pairs."""
    if not isinstance(value, Mapping):
        return tuple(value) if isinstance(value, list) else value
    lists = {name: each if isinstance(each, list | tuple) else [each] for name, each in value.items()}
    return tuple((name, each) for name, values in lists.items() for each in values)


def _thawed(value: Any) -> Any:
    if not (isinstance(value, tuple) and value and isinstance(value[0], tuple)):
        return value
    return {name: [each for other, each in value if other == name] for name, _ in value}
