"""A coefficient in its variables' own units (per year, per doubling, as a percentage)."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from betaweight.fitting.settings import SPREAD, place_of, settings
from betaweight.report.context import Context
from betaweight.report.document import Text, rich
from betaweight.report.phrasing import is_word
from betaweight.report.prose.facts import Record
from betaweight.report.prose.phrases import comparative_of
from betaweight.wording.numbers import format_number

_PLACES: dict[str, Text] = {"-1 SD": rich("1 *SD* below its mean"), "+1 SD": rich("1 *SD* above its mean")}


class Step(NamedTuple):
    """A predictor's step, with its words."""

    phrase: str = ""  # "for each additional year of age"
    size: float = 1.0  # on the scale of its coefficient
    per: str = ""  # "1,000 dollars", to follow a coefficient that is multiplied by a size other than 1
    pair: str = ""  # "1 vs. 0", of a number with two values, for which a standardized slope means little


AS_IS = Step()


def step_of(context: Context, name: str) -> Step:
    names, profile = context.names, context.data.profile[name]
    noun, unit = names(name), names.unit(name)
    size, per = context.labels.step(name, unit)
    if per and (logged := context.labels.logged(name)):
        return Step(f"for each {per} {'of' if per == 'doubling' else 'in'} {names(logged[1])}", size, per)
    if names.is_date(name):
        return Step(f"for each {per or 'day'} by which {noun} fell later", size, per)
    if profile.high - profile.low == 1 and profile.two_valued:
        high, low = (names.value(name, end) for end in (profile.high, profile.low))
        return Step(f"for cases coded {high} on {noun} than for those coded {low}", pair=f"{high} vs. {low}")
    if per or (unit and not is_word(unit)):
        return Step(f"for each increase of {per or f'1 {unit}'} in {noun}", size, per)
    if unit:
        return Step(f"for each additional {unit[:-1]} of {noun}", per=unit[:-1])
    return Step(f"for each one-unit increase in {noun}")


def unlogged(context: Context) -> str:
    """The outcome, of which a difference is given as a percentage if its log was modelled."""
    logged = context.labels.logged(context.analysis.outcome)
    return context.names(logged[1]) if logged else context.names.outcome


def ratio_of(context: Context, difference: float) -> float | None:
    """Of geometric means, for a logged outcome."""
    logged = context.labels.logged(context.analysis.outcome)
    return math.exp(max(min(difference * math.log(logged[0]), 700), -700)) if logged else None


def gap_of(context: Context, difference: float, decimals: int) -> str:
    """Such as "0.31 points higher" or "4.2% lower". `difference` is on the scale that was modelled."""
    comparative = comparative_of(context, difference)
    if ratio := ratio_of(context, difference):
        share = 100 * abs(ratio - 1)
        return f"{format_number(share, decimals=1 if share >= 1 else None)}% {comparative}"
    unit = context.names.unit(context.analysis.outcome) or "units"
    return f"{format_number(abs(difference), decimals=decimals)} {unit} {comparative}"


def position(context: Context, name: str, value: float) -> str:
    """A point on a predictor's scale. On a log or root scale, it is also given in the variable's own units."""
    names = context.names
    shown, transform = names.value(name, value), names.transform(name)
    base = logged[0] if (logged := context.labels.logged(name)) else None
    if transform and ((base and abs(value) < 300) or (transform[0] == "sqrt" and value >= 0)):
        own = base**value if base else value**2
        return f"{shown}, or {names.value(transform[1], round(own) if own >= 1000 else own)} untransformed"
    return shown


def unit_after(context: Context, name: str) -> str:
    """What follows a value of the variable: " years", "%" or nothing."""
    unit = "" if context.names.is_date(name) else context.names.unit(name) or ""
    return "%" if unit == "percentage points" else unit and f" {unit}"


def moderators_of(row: Record, ends: Sequence[str] = ("", "2")) -> list[tuple[str, str, float | None]]:
    """The name, the setting and any value of each moderator that a row of results has."""
    return [(name, row[f"where{end}"], row.get(f"at{end}")) for end in ends if (name := row[f"moderator{end}"])]


def place(context: Context, name: str, where: str, at: float | None, named: bool = True) -> Text:
    """Where a moderator stands: "in the North group", or "with age at 41 (its mean)"."""
    if at is None:
        return context.names.among(name, where, named)
    profile, word = context.data.profile[name], place_of(context.data, name, where, at)
    aside = _PLACES.get(word, f"its {word}") if word else ""
    aside = aside if profile.low <= at <= profile.high else "outside the observed range"
    value = position(context, name, at) + (unit_after(context, name) if named else "")
    return [f"with {context.names(name)} " if named else "", f"at {value}", [" (", aside, ")"] if aside else ""]


def is_spread(context: Context, name: str) -> bool:
    """Whether a number is probed at its mean and one SD to either side."""
    values = () if name in context.design.factors else settings(context.data, name)
    return [place_of(context.data, name, each.where, each.at) for each in values] == list(SPREAD)


def observed_range(context: Context, name: str) -> str:
    profile = context.data.profile[name]
    return " to ".join(context.names.value(name, end) for end in (profile.low, profile.high))
