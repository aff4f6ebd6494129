"""The values at which a variable is probed: those asked for, or defaults that lie within the data."""

import math
import re
from datetime import date
from functools import partial
from typing import NamedTuple

import numpy as np

from betaweight import limits
from betaweight.caching import remembered
from betaweight.core.arrays import Array
from betaweight.design.survey import survey
from betaweight.errors import InputError
from betaweight.expressions.compute import EPOCH
from betaweight.fitting.analysed import AnalysedData
from betaweight.fitting.study import find_predictor
from betaweight.wording.messages import named, phrase

SPREAD = {"-1 SD": -1, "mean": 0, "+1 SD": 1}
PERCENTILES = {"16th percentile": 0.16, "50th percentile": 0.5, "84th percentile": 0.84}


class Setting(NamedTuple):
    """One value of a variable. `value` goes into a `Point`."""

    where: str
    at: float | None  # None for a level
    value: float | Array


@remembered
def chosen(data: AnalysedData) -> dict[str, list[str]]:
    """What was typed for each variable that the `at` option names."""
    found: dict[str, list[str]] = {}
    for typed, values in data.spec.at:
        name = find_predictor(typed, data.formula, "at")
        if name == data.formula.outcome:
            raise InputError(phrase("{} is the outcome, and {at} takes a predictor.", name), "at")
        factor = data.design.factors.get(name)
        is_level = factor and values in (*factor.levels, *factor.stored)  # which may hold a comma
        if not factor:
            _refuse_thousands(name, values, data.profile[name].high)
        found.setdefault(name, []).extend([values] if is_level else map(str.strip, values.split(",")))
        if len(found[name]) > limits.PROBED_VALUES:
            raise InputError(phrase("{at} takes at most {} values of {}.", limits.PROBED_VALUES, name), "at")
    return found


def _refuse_thousands(name: str, values: str, highest: float) -> None:
    """25,000 is not the values 25 and 0."""
    for first, second in re.findall(r"(?<![\d.])([1-9]\d{0,2}),(?=(\d{3})(?!\d))", values):
        if second.startswith("0") or int(first + second) <= highest:
            advice = f"Write {first}{second} for one value, or {first}, {second} with a space for two."
            raise InputError(named("at") + f" has {first},{second} for {name}. {advice}", "at")


@remembered
def settings(data: AnalysedData, name: str) -> list[Setting]:
    typed = chosen(data).get(name, ())
    if factor := data.design.factors.get(name):
        levels = dict.fromkeys(factor.find(each, "at") for each in typed) or range(len(factor.levels))
        return [Setting(factor.levels[at], None, level_point(len(factor.levels), at)) for at in levels]
    places = {where: at for each in typed for where, at in _meant(data, name, each).items()} or _default(data, name)
    return [Setting(where, at, at) for where, at in places.items()]


def check_settings(data: AnalysedData) -> None:
    """Raises any fault in the focus, or in the values asked for."""
    data.focus  # noqa: B018
    for name in chosen(data):
        settings(data, name)


def place_of(data: AnalysedData, name: str, where: str, at: float | None) -> str | None:
    """What to call a setting of a number: "mean", or "minimum" where that stood in. None if it is only a value."""
    profile = data.profile[name]
    if SPREAD.get(where) and at in (profile.low, profile.high):
        return "minimum" if at == profile.low else "maximum"
    return where if where in SPREAD or where in PERCENTILES else None


def level_point(count: int, level: int) -> Array:
    return np.eye(1, count, level).ravel()


def _default(data: AnalysedData, name: str) -> dict[str, float]:
    profile = data.profile[name]
    if profile.two_valued:
        return {f"{at:.15g}": at for at in (profile.low, profile.high)}
    return {
        where: min(max(profile.mean + sds * profile.sd, profile.low), profile.high) for where, sds in SPREAD.items()
    }


def _meant(data: AnalysedData, name: str, typed: str) -> dict[str, float]:
    if typed.casefold() == "percentiles":
        if data.spec.matrix:
            raise InputError(phrase("A table of correlations has no percentiles. Give numbers with {at}."), "at")
        spread = data.need_cases().total(partial(survey, medians=[name])).spreads[name]
        return {where: spread.percentile(share, data.profile[name].n) for where, share in PERCENTILES.items()}
    dated = data.variables[name].kind == "date"
    try:
        value = float((date.fromisoformat(typed) - EPOCH).days if dated else typed)
    except ValueError:
        value = math.nan
    if not abs(value) < 1e135:
        kind = "dates, as 2024-01-31" if dated else "numbers, with commas between"
        raise InputError(named("at") + f" has {typed!r} for {name}. Give {kind}, or the word percentiles.", "at")
    return {typed: value}
