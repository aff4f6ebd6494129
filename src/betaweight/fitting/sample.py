"""The account of every row: read, filtered, lost to which variable, analysed."""

from collections.abc import Mapping
from dataclasses import field

from betaweight.design.cases import Tally
from betaweight.errors import InputError
from betaweight.fitting.study import Study
from betaweight.frozen import frozen
from betaweight.wording.messages import named
from betaweight.wording.words import listing

MANY_LOST = 0.1  # from this share on, the lost cases are compared with the rest


@frozen
class Sample:
    """`rows` = `filtered` + `incomplete` + `analysed_rows`. `n` is the cases that those rows stand for."""

    rows: int
    n: float
    analysed_rows: int
    filtered: int = 0
    incomplete: int = 0
    other_groups: int = 0  # of the filtered
    zero_weight: int = 0  # of the filtered
    with_gaps: int = 0  # rows that lack a value and were used all the same, by pairs or with the mean
    missing: Mapping[str, int] = field(default_factory=dict)  # rows that passed the filter and lack this variable
    fractional: bool = False  # whether any frequency is not a whole number

    @property
    def share_lost(self) -> float:
        """Of the rows that passed the filter."""
        return self.incomplete / max(self.incomplete + self.analysed_rows, 1)


def account(tally: Tally, n: float) -> Sample:
    return Sample(
        rows=tally.rows,
        n=int(n) if n % 1 == 0 else n,
        analysed_rows=tally.analysed,
        filtered=tally.filtered + tally.other_groups + tally.zero_weight,
        incomplete=tally.incomplete,
        other_groups=tally.other_groups,
        zero_weight=tally.zero_weight,
        with_gaps=tally.with_gaps,
        missing=dict(sorted(tally.missing.items(), key=lambda item: -item[1])),
        fractional=bool(tally.fractional),
    )


def refuse_if_empty(tally: Tally, study: Study) -> None:
    """Say where the cases went, if there are none, or if some variable has no value in them."""
    offered = tally.analysed + tally.incomplete
    if empty := [name for name, count in tally.missing.items() if count == offered]:
        verb, them = ("is", "it") if len(empty) == 1 else ("are", "them")
        raise InputError(
            f"No cases are left: {listing(empty)} {verb} missing in all {offered:,} rows. Leave {them} out."
        )
    if tally.analysed:
        return
    if tally.incomplete:
        counts = (f"{name} ({count:,})" for name, count in account(tally, 0).missing.items())
        raise InputError(
            f"No cases are left: each of the {offered:,} rows lacks a value of {listing(counts, 'or')}. "
            "Leave out the variable with the most gaps."
        )
    if tally.zero_weight:
        raise InputError("No cases are left: every weight is zero. Check the weight variable.")
    if tally.filtered:
        condition = (
            "meets " + named("where") + f" {study.spec.where}"
            if study.spec.where
            else "is left by " + named("exclude_row" if study.spec.exclude_row else "exclude_id")
        )
        raise InputError(
            f"No cases are left: none of the {tally.filtered:,} rows " + condition + ". Loosen it.", "where"
        )
    raise InputError(f"There are no rows in {study.source.name}. Check that it is the right file.")
