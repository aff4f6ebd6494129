"""A frozen dataclass that is quick to define and to make."""

from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import Any, TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def frozen(cls: type[T]) -> type[T]:
    """As `dataclass(frozen=True)`, but it is the type checker that refuses an assignment.

    That decorator compiles six methods for each class, which was a sixth of a small command. Here only `__init__` is.
    """
    made: Any = dataclass(repr=False, eq=False)(cls)
    key = attrgetter("__class__", *(each.name for each in fields(made) if each.compare))
    shared = {
        "__eq__": lambda self, other: key(self) == key(other) if type(other) is type(self) else NotImplemented,
        "__hash__": lambda self: hash(key(self)),
        "__repr__": _repr,
    }
    for name, method in shared.items():
        if not vars(made).get(name):
            setattr(made, name, method)
    return cls


def _repr(self: Any) -> str:
    values = ", ".join(f"{each.name}={getattr(self, each.name)!r}" for each in fields(self) if each.repr)
    return f"{type(self).__qualname__}({values})"
