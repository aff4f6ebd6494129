"""What findings and reports say of the predictions, however many there are."""

from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from operator import add, attrgetter

import numpy as np
import polars as pl

from betaweight.analysis.finding import Finding
from betaweight.analysis.prediction.score import Score
from betaweight.data.source import Note
from betaweight.design.new_cases import NewCases
from betaweight.frozen import frozen
from betaweight.wording.numbers import amount
from betaweight.wording.words import listing, plural

_OUTLINED = 100_000


@frozen
class Outline:
    first: pl.DataFrame
    count: int
    outside: pl.Series  # the first rows that extrapolate
    outside_count: int
    blank: pl.Series  # and that have no prediction
    blank_count: int
    notes: tuple[Note, ...] = ()  # on how the new cases were read
    beyond: tuple[str, ...] = ()  # in words, each predictor that leaves the study's range

    @staticmethod
    def of(chunk: pl.DataFrame) -> "Outline":
        outside, blank = (chunk["row"].filter(mask) for mask in (chunk["extrapolates"], chunk["predicted"].is_null()))
        return Outline(chunk.head(_OUTLINED), len(chunk), outside.head(), len(outside), blank.head(), len(blank))

    def __add__(self, other: "Outline") -> "Outline":
        return Outline(
            pl.concat([self.first, other.first.head(_OUTLINED - len(self.first))]),
            self.count + other.count,
            pl.concat([self.outside, other.outside]).head(),
            self.outside_count + other.outside_count,
            pl.concat([self.blank, other.blank]).head(),
            self.blank_count + other.blank_count,
        )


def outline(score: Score, cases: NewCases) -> Outline:
    whole = reduce(add, map(Outline.of, score.chunks(cases)))
    beyond = _beyond(score, cases) if whole.outside_count and whole.count <= _OUTLINED else ()
    return replace(whole, notes=tuple(score.fresh_notes(cases)), beyond=tuple(beyond))


def _beyond(score: Score, cases: NewCases) -> Iterator[str]:
    """This is what shows a wrong unit, or a missing code."""
    chunks = list(cases.map(attrgetter("numbers")))
    for name, (low, high) in score.ranges.items():
        values = np.concatenate([chunk[name] for chunk in chunks])
        if len(outside := values[(values < low) | (values > high)]):
            worst = outside[np.abs(outside - (low + high) / 2).argmax()]
            yield f"{name} reaches {amount(worst)}, and ran from {amount(low)} to {amount(high)} in the study"


def outline_findings(outline: Outline) -> Iterator[Finding]:
    for note in outline.notes:
        yield Finding(note.code or "reading", "note", tuple(note.about), "In the new cases: " + note.words)
    if outline.outside_count:
        which = f": {'; '.join(outline.beyond[:3])}" if outline.beyond else ""
        yield Finding(
            "extrapolation",
            "warning",
            (),
            f"Among the new cases, {_rows(outline.outside, outline.outside_count)} had a value, or a combination of "
            f"values, unlike any analysed case{which}. "
            "The model has not been tested there, and its intervals do not allow for that. Do not rely on them.",
            {"cases": outline.outside_count},
        )
    if outline.blank_count:
        yield Finding(
            "undefined",
            "note",
            (),
            f"There is no prediction for {_rows(outline.blank, outline.blank_count)} of the new cases. "
            "The predictions give the reason for each. Fill in or correct the values.",
            {"cases": outline.blank_count},
        )


def _rows(first: pl.Series, count: int) -> str:
    numbers = [*map(str, first.head(5)), *([f"{count - 5:,} more"] if count > 5 else [])]
    return f"{plural(count, 'row')} {listing(numbers)}"
