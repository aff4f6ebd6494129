"""Rows of totals, means and the like, wherever they stand.

A row is a summary if its label says so and its numbers bear that out, or if it has no label and its numbers leave no
doubt. It is compared with the cases above it and with those below it: all of them, and those up to the next summary.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, groupby, pairwise, zip_longest
from typing import NamedTuple

import numpy as np
import polars as pl

from betaweight import limits
from betaweight.data.cleaning.levels import quoted
from betaweight.data.cleaning.numerals import PADDING
from betaweight.data.layout.agreement import (
    Cases,
    Floats,
    decimal_mark,
    is_central,
    may_be_sums,
    numbers_of,
    stands_out,
)
from betaweight.data.layout.header import Layout, Row, cell_at, filled, sort_of
from betaweight.data.source import Note
from betaweight.errors import InputError
from betaweight.wording.words import counted

# These may have other words beside them, as in "North Total".
_WORDS = {
    "total": "total|totals|totale|totalt|totaal|sum|summe|gesamt|ergebnis|overall",
    "mean": "mean|means|average|avg|mittelwert|durchschnitt|moyenne|promedio|gemiddelde",
    "count": "count|anzahl",
}
# These stand alone, since they are also parts of names.
_NAMES = {
    "total": "all|σ|∑", "mean": "m|mw", "count": "n|valid n", "min": "min|minimum", "max": "max|maximum",
    "sd": r"s\.?d|st(?:andar)?d?\.? ?dev(?:iation|\.?[sp])?|std|standardabweichung|stabw", "variance": "var|variance",
    "se": r"sem?|st(?:andar)?d\.? ?err(?:or)?", "range": "range",
    "middle": "median|mdn", "other": r"mode|skew(?:ness)?|kurtosis|iqr|q[13]|(?:25|50|75)%|cv|missing",
}  # fmt: skip
_PREFIX = "sub-?|grand |zwischen|ins|gesamt"
_PREFIXED = {name: f"(?:{_PREFIX})?(?:{words})" for name, words in _WORDS.items()}
_LABELS = [
    *((name, rf"(?:{words})[.:]?") for name, words in (*_PREFIXED.items(), *_NAMES.items())),
    *((name, rf".{{1,60}} {words}[.:]?|{words}:? .{{1,30}}") for name, words in _PREFIXED.items()),
]
_LABEL = "(?i)^(?:" + "|".join(f"({pattern})" for _, pattern in _LABELS) + ")$"
# Polars finds these spellings three times as fast as it would ignore case.
_WORD = "(?-u:(?:" + "|".join(f"{each}|{each.title()}|{each.upper()}" for each in _WORDS.values()) + r")\b)"
_NEVER_A_CASE = re.compile("(?i)sub|grand|zwischen")
_END = 6  # rows at either end of the table, where a summary may have no label
_SOME = 50  # rows, which show what a case looks like
_COLUMNS = 8  # of words and of numbers, which are evidence enough
_VOTERS = 25  # the first rows with a label decide for all that have it
_LABELLED, _UNLABELLED, _MISLABELLED = 2, 4, 6  # the digits of agreement that a row needs

Frames = Callable[[Sequence[int]], Iterable[tuple[int, pl.DataFrame]]]
"""The text at these places in all rows below the header, blank ones too, in pieces that each have a number."""


class Label(NamedTuple):
    statistic: str
    kind: int  # its place in _LABELS

    @property
    def is_word(self) -> bool:
        return self.kind < len(_WORDS)


class Summaries(NamedTuple):
    rows: Mapping[int, Sequence[int]]  # within each piece
    notes: tuple[Note, ...] = ()


@dataclass
class _Suspect:
    piece: int
    row: int
    rank: int  # among the rows that are not blank
    word: str  # its label, or else its first word
    label: Label | None
    column: int  # of that word
    leads: bool  # nothing stands before that word
    cells: Row  # in the columns of numbers
    own: Cases
    judged: bool
    proven: bool = False
    digits: float = 0
    beyond: bool = False  # it agrees in a number that no case could have

    @property
    def may_be_name(self) -> bool:
        """Its label may be a team, a day or a person, and it has every number that a case would."""
        return bool(self.label and not self.label.is_word and all(self.cells))


def label_of(cell: str) -> Label | None:
    found = re.match(_LABEL, cell)
    return Label(_LABELS[found.lastindex - 1][0], found.lastindex - 1) if found and found.lastindex else None


def _transposed(rows: Sequence[Row]) -> Mapping[int, Sequence[str]]:
    return defaultdict(lambda: [""] * len(rows), enumerate(zip_longest(*rows, fillvalue="")))


class Search:
    """A look at some rows tells whether all are worth a pass, so that a clean file is read only once."""

    def __init__(self, layout: Layout, name: str) -> None:
        sample, places = layout.sample, list(layout.columns.values())
        self._name = name
        self._head = [sample.rows[index] for index in sample.present if index >= layout.start]
        self._numeric = [at for at in places if at in sample.numeric] if sample.used > 1 else []
        self._wordy = sorted({*(places[:2] or [0]), *[at for at in places if at not in sample.numeric][:_COLUMNS]})
        self._cells = _transposed(self._head)
        self._columns = {at: [cell.strip(PADDING) for cell in self._cells[at]] for at in self._wordy}
        named = [cell for cell in self._columns[self._wordy[0]] if cell in layout.columns]
        if len(set(named)) == len(named) > 1:  # if they recur, they are categories that have dummies
            self._numeric = []  # a table of correlations, whose means are those of its variables
        # A word that often follows itself is a category, whatever it says.
        repeats = Counter(one for cells in self._columns.values() for one, other in pairwise(cells) if one == other)
        self._levels = {word for word, count in repeats.items() if count > 1}
        self._start_seen = False

    def is_suggested(self, text: bytes, separator: str, tail: Sequence[Row] | None) -> bool:
        """Whether a piece of a text file hints at summaries. The last piece comes with its last rows."""
        if not self._numeric:
            return False
        is_first, self._start_seen = not self._start_seen, True
        hinted = (is_first and self._starts_with_hint()) or self._ends_with_hint(tail or ())
        return hinted or self._has_word(text, separator)

    def _has_word(self, text: bytes, separator: str) -> bool:
        if np.frombuffer(text, np.uint8).max(initial=0) < ord("F"):  # only numbers, which is quick to see
            return False
        whole = pl.Series("text", [text]).cast(pl.String)
        if not whole.str.contains(_WORD)[0]:
            return False
        # Finding the cells takes longer, but spares a search of all rows where a comment merely has such a word.
        rest = rf'[^\x{{{ord(separator):x}}}\n"]*'
        cells = whole.str.extract_all(rest + _WORD + rest)[0].unique().str.strip_chars(PADDING)
        return bool(pl.select(self._is_label(pl.lit(cells)).any()).item())

    def _is_label(self, cell: pl.Expr) -> pl.Expr:
        return cell.str.contains(_LABEL) & ~cell.is_in(list(self._levels))

    def _starts_with_hint(self) -> bool:
        """A label, sums on top, or sums with a gap in the first column, where their label would be."""
        gaps = np.array([not cell for cell in self._columns[self._wordy[0]]], bool)
        sparse = 0 < 4 * gaps.sum() < len(gaps)
        values = self._numbers(self._head if sparse else self._head[:_SOME], self._head[:1])
        unlabelled = sparse and (gaps & may_be_sums(values)).any()
        return bool(unlabelled) or self._has_label(self._cells) or stands_out(values[:1], values[1:_SOME])

    def _ends_with_hint(self, rows: Sequence[Row]) -> bool:
        if not (tail := [row for row in rows if "".join(row).strip(PADDING)]):
            return False
        head = self._head[_END : -len(tail) : 2]
        values = self._numbers(head + tail, tail)
        return (
            self._has_label(_transposed(tail))
            or stands_out(values[-_END:], values[:-_END])
            or is_central(values[-3:], values[: len(head)], values[len(head) : -_END])
        )

    def _has_label(self, columns: Mapping[int, Sequence[str]]) -> bool:
        words = {word.strip(PADDING) for at in self._wordy for word in set(columns[at]) if not word[-1:].isdigit()}
        return any(map(label_of, words - self._levels))

    def _numbers(self, rows: Sequence[Row], tail: Sequence[Row]) -> Floats:
        places, columns = self._evidence(tail), _transposed(rows)
        cells = list(chain.from_iterable(columns[at] for at in places))
        return numbers_of(pl.Series(cells, dtype=pl.String), decimal_mark(cells)).reshape(len(places), -1).T

    def _evidence(self, tail: Sequence[Row]) -> list[int]:
        """Often only some columns are added up, so those come first."""
        last = next(filter(filled, reversed(tail)), ())
        return sorted(self._numeric, key=lambda at: not cell_at(last, at))[:_COLUMNS]

    def run(self, frames: Frames, tail: Sequence[Row]) -> Summaries:
        if not self._numeric:
            return Summaries({})
        suspects, between, total = self._gather(frames, self._evidence(tail))
        cases = sum(between[1:], between[0])
        # A labelled row may be a case after all, so the others are compared both without it and with it.
        for trust_labels in (True, False) if any(each.label for each in suspects) else (False,):
            for way in (1, -1):
                self._sweep(suspects[::way], between[::way], total, trust_labels)
        alike = defaultdict(list)
        for each in suspects:
            if each.label:
                alike[each.label, each.column].append(each)
            elif each.word and each.digits >= _MISLABELLED:
                start = f"In {self._name}, the row {quoted(each.word)} holds the totals or means of the others."
                raise InputError(start + " Delete it, or label it Total or Mean.")
        for rows in alike.values():
            self._vote(rows, total)
            self._refuse_doubt([each for each in rows if not each.proven and any(each.cells)], cases, total)
        found = [each for each in suspects if each.proven]
        notes = []
        if found:
            first = quoted(found[0].word or next(filter(None, found[0].cells)))
            notes.append(f"Skipped {counted(len(found), 'row')} of totals or other summaries, from {first} on.")
        if suspects and not (last := suspects[-1]).proven and not last.word and last.digits > 1:
            notes.append("The last row is close to the totals or means of those above, and was read as a case.")
        pieces = {piece: [each.row for each in rows] for piece, rows in groupby(found, lambda each: each.piece)}
        return Summaries(pieces, tuple(map(Note, notes)))

    def _gather(self, frames: Frames, numeric: list[int]) -> tuple[list[_Suspect], list[Cases], int]:
        """The rows that may be summaries, the cases before, between and after them, and the count of all."""
        places = sorted({*self._wordy, *numeric})
        marks = [decimal_mark(self._cells[at]) for at in numeric]
        suspects, between, seen, rank = [], [Cases.none(len(numeric))], Counter[Label | None](), 0
        for piece, frame in frames(places):
            frame.columns = list(map(str, places))
            frame = frame.select(pl.all().str.strip_chars(PADDING).fill_null("")).with_row_index("row")
            frame = frame.filter(pl.any_horizontal(pl.exclude("row") != ""))
            values = np.array([numbers_of(frame[str(at)], each) for at, each in zip(numeric, marks, strict=True)]).T
            start = 0
            for index in self._worth_judging(frame, values):
                row, *cells = frame.row(index)
                by_place = dict(zip(places, cells, strict=True))
                word, label, column = self._naming(by_place)
                seen[label] += 1
                at_end = index < _END or index >= frame.height - _END
                if at_end or seen[label] <= limits.SUMMARY_ROWS + 1:
                    between[-1] += Cases.of(values[start:index])
                    own, start = Cases.of(values[index : index + 1]), index + 1
                    figures = [by_place[at] if at != column else "" for at in numeric]
                    judged = at_end or not label or seen[label] <= _VOTERS
                    leads = word == next(filter(None, cells))
                    suspects.append(
                        _Suspect(piece, row, rank + index, word, label, column, leads, figures, own, judged)
                    )
                    between.append(Cases.none(len(numeric)))
            between[-1] += Cases.of(values[start:])
            rank += frame.height
        return suspects, between, rank

    def _worth_judging(self, frame: pl.DataFrame, values: Floats) -> list[int]:
        """Rows with a label or at an end, and those that lack their first cell and may be sums, or are near one."""
        cells = [pl.col(str(at)) for at in self._wordy]
        marks = frame.select(label=pl.any_horizontal(map(self._is_label, cells)), gap=cells[0] == "")
        labelled, gaps = (each.to_numpy() for each in marks)
        likely = np.flatnonzero(labelled | (gaps & may_be_sums(values)))
        worth = labelled | (gaps & np.isin(np.arange(len(gaps)), np.add.outer(likely, range(-_END, _END + 1))))
        worth[:1] = worth[-_END:] = True
        found = np.flatnonzero(worth).tolist()
        return [*found[:-_END][: 4 * limits.SUMMARY_ROWS], *found[-_END:]]

    def _naming(self, cells: dict[int, str]) -> tuple[str, Label | None, int]:
        words = [(cell, at) for at, cell in cells.items() if sort_of(cell) == "word" or label_of(cell)]
        for word, at in words:
            if word not in self._levels and (label := label_of(word)):
                return word, label, at
        return (words[0][0], None, words[0][1]) if words else ("", None, -1)

    def _sweep(self, suspects: list[_Suspect], between: list[Cases], total: int, trust_labels: bool) -> None:
        """Compare each row with the cases that come before it in this order."""
        group = whole = Cases.none(len(between[0].n))
        closed = False
        for index, (each, cases) in enumerate(zip(suspects, between, strict=False)):
            if cases.n.any():
                group, whole, closed = cases if closed else group + cases, whole + cases, False
            if each.judged and not each.proven:
                beside = [one for one in suspects[max(index - 1, 0) : index + 2] if abs(one.rank - each.rank) == 1]
                for scope in (whole,) if (whole.n == group.n).all() else (whole, group):
                    self._judge(each, scope, beside, total)
            if each.proven or (trust_labels and each.label):
                closed = True
            else:
                group, whole, closed = each.own if closed else group + each.own, whole + each.own, False

    def _judge(self, row: _Suspect, cases: Cases, beside: list[_Suspect], total: int) -> None:
        at_end = row.rank == 0 or row.rank >= total - _END
        beside = [other for other in beside if not row.label or other.label != row.label]
        in_company = any(other.proven for other in beside)
        if row.label:
            found = cases.agreement(row.label.statistic, row.own, row.cells)
            if row.label.statistic in ("middle", "other"):  # which a few sums can only bound
                row.proven |= found.most and (in_company or (at_end and row.label.statistic == "middle"))
            else:
                no_case = row.column in self._numeric or in_company or (at_end and any(one.label for one in beside))
                agrees = found.every if row.may_be_name else found.most
                row.digits, row.beyond = max(row.digits, found.digits if agrees else 0), row.beyond or found.beyond
                # The means of a balanced design, or the largest ratings, have few digits to show.
                no_case = no_case or (row.rank == total - 1 and found.every and row.own.n.sum() > 1)
                row.proven |= found.most and (no_case or found.beyond or (agrees and found.digits >= _LABELLED))
            return
        for statistic in ("sum", "mean") if at_end else ("sum",):
            found = cases.agreement(statistic, row.own, row.cells)
            if found.every and cases.n.max() >= (_END if at_end else 3):
                row.digits = max(row.digits, found.digits)
                row.proven |= not row.word and found.digits >= (_LABELLED if found.beyond and at_end else _UNLABELLED)
        if in_company and not row.word:
            others = "sd", "se", "count", "min", "max"
            row.proven |= any(cases.agreement(name, row.own, row.cells).every for name in others)

    def _vote(self, rows: list[_Suspect], total: int) -> None:
        """A label that recurs marks summaries in all its rows, or is a category in all."""
        judged = [each.proven for each in rows if each.judged]
        mostly, counts = 3 * sum(judged) >= 2 * len(judged), Counter(each.word for each in rows)
        for each in rows:  # a Grand Total may stand below cases of Total knee
            apart = (each.beyond or each.rank == total - 1) and each.digits >= _UNLABELLED
            each.proven = mostly or (each.proven and (counts[each.word] == 1 or apart))
        if rows[0].proven and len(rows) > limits.SUMMARY_ROWS:
            raise InputError(
                f"{self._name} has over {limits.SUMMARY_ROWS:,} rows of summaries such as {quoted(rows[0].word)} "
                "among its cases. Save it without them."
            )

    def _refuse_doubt(self, rows: list[_Suspect], cases: Cases, total: int) -> None:
        """Rows with one label that their numbers do not bear out are in doubt, unless they pass for a category."""
        if not rows or not (label := rows[0].label):
            return
        if sum(one.rank + 1 == other.rank and one.word == other.word for one, other in pairwise(rows)) > 1:
            return
        first, recurs = rows[0], len(rows) > 1
        others = [cell for cell in self._columns.get(first.column, ()) if cell and cell != first.word]
        among_names = first.column in self._numeric or 4 * len(set(others)) > 3 * len(others)
        at_end = first.rank == 0 or first.rank >= total - _END
        heads_row = label.is_word and first.leads
        if label.statistic == "total":
            far, numbers = sum(cases.outside(each.own.total).sum() for each in rows), sum(r.own.n.sum() for r in rows)
            doubted = 2 * far >= numbers > 0 or (heads_row and (among_names or not recurs))
            doubted = doubted or any(label.is_word and _NEVER_A_CASE.match(each.word) for each in rows)
        else:  # Average may be one of a few ratings
            doubted = heads_row and among_names and (recurs or at_end)
        if doubted:
            raise InputError(
                f"In {self._name}, the row {quoted(first.word)} is labelled as a summary, but its numbers are not "
                "those of the other rows. If it is a summary, delete it. If it is a case, give it another name."
            )
