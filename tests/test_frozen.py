"""`frozen` classes compare, hash and print as frozen dataclasses do."""

import pickle
from dataclasses import dataclass, field, replace

import pytest

from betaweight.frozen import frozen


@frozen
class Point:
    x: int
    note: str = field(default="", compare=False, repr=False)


@frozen
class Labelled(Point):
    label: str = "a"


@pytest.mark.parametrize("decorator", [frozen, dataclass(frozen=True)])
def test_both_decorators_agree(decorator):
    @decorator
    class Pair:
        first: int
        second: tuple = ()

    assert Pair(1, (2,)) == replace(Pair(1), second=(2,)) != Pair(1)
    assert Pair(1) != (1, ())
    assert len({Pair(1), Pair(1), Pair(2)}) == 2
    assert repr(Pair(1)).endswith("Pair(first=1, second=())")


def test_fields_and_subclasses_are_respected():
    assert Point(1, "one") == Point(1, "other") != Labelled(1)
    assert Labelled(1, label="b") != Labelled(1) == pickle.loads(pickle.dumps(Labelled(1)))
    assert repr(Labelled(1, "hidden")) == "Labelled(x=1, label='a')"
