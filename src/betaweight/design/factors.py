"""Categorical variables: their levels, and what these are called."""

from collections import Counter
from collections.abc import Collection, Mapping
from datetime import timedelta

import numpy as np

from betaweight import limits
from betaweight.core.arrays import Array
from betaweight.data.source import Variable
from betaweight.errors import InputError, match_name
from betaweight.expressions.compute import EPOCH
from betaweight.frozen import frozen
from betaweight.wording.messages import setting


@frozen
class Factor:
    """The levels that the analysed cases have, in order."""

    name: str
    codes: tuple[float, ...]
    levels: tuple[str, ...]
    stored: tuple[str, ...]  # each level as the data hold it, without its label
    counts: tuple[float, ...]
    shares: tuple[float, ...]  # weighted
    reference: int = 0

    def find(self, text: str, option: str | None = None) -> int:
        """The level that the user means, by its label or its code."""
        for names in (self.levels, self.stored):
            if text in names:
                return names.index(text)
        numbers = [_as_number(name) for name in self.stored]
        if (number := _as_number(text)) is not None and numbers.count(number) == 1:
            return numbers.index(number)
        return self.levels.index(match_name(text, self.levels, f"level of {self.name} in these cases", option))


def _as_number(text: str) -> float | None:
    """So that 3.0 finds 3, and 1 finds True."""
    try:
        return float({"false": "0", "true": "1"}.get(text.casefold(), text))
    except ValueError:
        return None


def stored_name(variable: Variable, code: float) -> str:
    if variable.levels:
        return variable.levels[int(code)]
    if variable.kind == "date" and code % 1 == 0:
        return (EPOCH + timedelta(days=code)).isoformat()
    return str(np.float32(code) if variable.single else code + 0.0).removesuffix(".0")


def level_names(variable: Variable, codes: Collection[float]) -> tuple[str, ...]:
    """Labels where there are any. Levels are told apart by code, so a shared label has the code added."""
    stored = [stored_name(variable, code) for code in codes]
    keys: Collection[float | str] = stored if variable.levels else codes
    names = [variable.value_labels.get(key) or plain for key, plain in zip(keys, stored, strict=True)]
    uses = Counter(names)
    return tuple(name if uses[name] == 1 else f"{name} ({plain})" for name, plain in zip(names, stored, strict=True))


def make_factor(variable: Variable, sums: Mapping[float, Array]) -> Factor:
    refuse_many_levels(variable.name, len(sums))
    codes = sorted(sums)
    counts, weights = np.array([sums[code] for code in codes]).T
    return Factor(
        variable.name,
        tuple(codes),
        level_names(variable, codes),
        tuple(stored_name(variable, code) for code in codes),
        tuple(counts.tolist()),
        tuple((weights / weights.sum()).tolist()),
    )


def refuse_many_levels(name: str, count: int) -> None:
    if count > limits.FACTOR_LEVELS:
        raise InputError(
            f"{name} has at least {count:,} different values, and a categorical predictor may have "
            f"{limits.FACTOR_LEVELS:,}. If it identifies cases, take it out of the formula (y ~ . - {name}) "
            "or use " + setting(id=name) + "."
        )
