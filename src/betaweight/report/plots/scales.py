"""An axis before it is drawn: its title, its range and its few ticks."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from betaweight.analysis.diagnostics.distribution import round_step
from betaweight.errors import Unavailable
from betaweight.frozen import frozen
from betaweight.report.plots import lettering
from betaweight.wording.numbers import MINUS

_STEPS = (1, 2, 5, 10)


@frozen
class Scale:
    """`names` are categories, at 0, 1, 2 and so on. A range with `low` above `high` runs downwards."""

    label: str
    low: float
    high: float
    names: Sequence[str] = ()
    most: int = 7  # ticks
    whole: bool = False
    unit: str = ""
    bounded: bool = False  # cannot exceed 1, so APA drops the leading zero

    def ticks(self) -> list[float]:
        return list(map(float, range(len(self.names)))) or round_ticks(self.low, self.high, self.most, self.whole)

    def tick_labels(self) -> list[str]:
        return list(self.names) or self.spelled(self.ticks())

    def spelled(self, ticks: Sequence[float]) -> list[str]:
        labels = number_labels(ticks)
        return [(re.sub(r"\b0(?=\..*[1-9])", "", label) if self.bounded else label) + self.unit for label in labels]

    def widest(self) -> float:
        return max(map(lettering.width, self.tick_labels()), default=0.0)

    def share(self, value: Any) -> Any:
        """How far along the axis a value lies, from 0 to 1."""
        return (value - self.low) / (self.high - self.low)

    def across(self, length: float) -> "Scale":
        """The same with labels that fit side by side in this length."""
        if self.names:
            room = length / abs(self.high - self.low) - 5
            return replace(self, names=lettering.wrap_apart(self.names, room, 4))
        scale = self
        while scale.most > 1 and len(ticks := scale.ticks()) > 1:
            if (scale.share(ticks[1]) - scale.share(ticks[0])) * length >= scale.widest() + 7:
                break
            scale = replace(scale, most=scale.most - 1)
        return scale


def spanning(label: str, *values: Any, pad: float = 0.05, **options: Any) -> Scale:
    """A scale that holds all these values and arrays."""
    every = np.concatenate([np.ravel(np.asarray(each, dtype=float)) for each in values])
    every = every[np.isfinite(every)]
    if not len(every):
        raise Unavailable(f"There is nothing to draw: {label or 'the statistic'} is undefined in this model.")
    low, high = float(every.min()), float(every.max())
    flat = high - low <= 1e-12 * max(abs(low), abs(high))
    room = (abs(high) / 10 or 1.0) if flat else pad * (high - low)
    if (low, high) == (0, 1) and np.isin(every, (0, 1)).all() and options.get("whole") is None:
        options["whole"] = not options.get("bounded") and len(values) == 1  # a 0/1 variable, and not two limits
    return Scale(label, low - room, high + room, **options)


def categories(label: str, names: Sequence[str], downwards: bool = False) -> Scale:
    ends = (-0.6, len(names) - 0.4)
    low, high = ends[::-1] if downwards else ends
    return Scale(label, low, high, names)


def round_ticks(low: float, high: float, most: int, whole: bool = False) -> list[float]:
    """Up to `most` round values in the range."""
    low, high = sorted((low, high))
    step = round_step(max((high - low) / (4 * most), float(whole)), _STEPS)
    while len(counts := _multiples(low, high, step)) > most:
        wider = round_step(1.5 * step, _STEPS)
        if len(_multiples(low, high, wider)) < 2:  # a lone tick gives no scale
            return [counts[0] * step, counts[-1] * step][-most:]
        step = wider
    return [count * step for count in counts]


def _multiples(low: float, high: float, step: float) -> range:
    return range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)


def number_labels(values: Sequence[float]) -> list[str]:
    """Ticks with the fewest digits that are still exact, and no offset for the reader to add."""
    largest = max(map(abs, values), default=0.0)
    if not largest:
        return ["0"] * len(values)
    slack = 1e-3 * (min(np.abs(np.diff(values))) if len(values) > 1 else 1e-9 * largest)
    kind = "f" if 1e-4 <= largest < 1e12 else "e"
    for digits in range(17):
        labels = [f"{value:z.{digits}{kind}}" for value in values]
        if all(abs(float(label) - value) <= slack for label, value in zip(labels, values, strict=True)):
            break
    if kind == "e":
        labels = [label.replace("e-0", "e-").replace("e+", "e") if float(label) else "0" for label in labels]
    elif largest >= 10_000:
        labels = [f"{value:z,.{digits}f}" for value in values]
    return [label.replace("-", MINUS) for label in labels]
