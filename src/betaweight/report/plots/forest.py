"""The estimates of several models, outcomes or groups, one to a row."""

from collections.abc import Iterator, Sequence

import numpy as np

from betaweight.design.design import INTERCEPT
from betaweight.report.context import Context
from betaweight.report.document import Figure, Interval
from betaweight.report.numbers import format_interval, shared_decimals
from betaweight.report.plots.charts import rows
from betaweight.report.plots.readings import confidence, figure, only
from betaweight.report.plots.scales import spanning
from betaweight.report.plots.sheet import Sheet
from betaweight.report.plots.style import SERIES
from betaweight.report.sides import Side, of_blocks, shown_coefficients
from betaweight.wording.numbers import format_level, format_number

_MOST_ROWS = 36
_SCALED = "On the axis, a coefficient is multiplied by its predictor's SD over the outcome's, averaged over its rows."

Line = tuple[str, Side]


def block_figures(context: Context) -> Iterator[Figure]:
    return figures(of_blocks(context))


def figures(sides: Sequence[Side]) -> Iterator[Figure]:
    names = [name for term in shown_coefficients(sides).values() for name in term if name != INTERCEPT]
    lines = [(name, side) for name in names for side in sides if side.estimates.get(name, {}).get("b") is not None]
    if len(sides) < 2 or not lines:
        return
    # Coefficients can share an axis in their own units only if those are the same.
    units = {(side.estimates[name]["term"], side.context.analysis.outcome) for name, side in lines}
    reading = [
        f"Each mark is a coefficient, with its {confidence(sides[0].context)} interval. A filled mark's interval "
        "excludes zero. Intervals can overlap although two coefficients differ.",
        "" if len(units) == 1 else _SCALED,
        only(_MOST_ROWS, len(lines), "estimates"),
    ]
    title = f"Coefficients in Each {'Group' if sides[0].context.analysis.group else 'Model'}"
    yield figure("forest", title, reading, _forest, lines[:_MOST_ROWS], len(units) == 1)


def _forest(lines: Sequence[Line], raw: bool) -> Sheet:
    records, context = [side.estimates[name] for name, side in lines], lines[0][1].context
    b, low, high, beta = (
        np.array([each[key] for each in records], float) for key in ("b", "ci_low", "ci_high", "beta")
    )
    told = b, low, high
    in_units = raw or bool(context.analysis.group)  # a shared scale gives no group's own β, so the figures stay B
    if not raw:
        # One scale for a coefficient in all groups, or a difference in their spread would pass for one in the slope.
        own, keys = beta / np.where(b == 0, np.nan, b), [(name, side.context.analysis.outcome) for name, side in lines]
        shared = {key: own[[each == key for each in keys] & np.isfinite(own)] for key in keys}
        scale = np.array([shared[key].mean() if len(shared[key]) else np.nan for key in keys])
        b, low, high = b * scale, low * scale, high * scale
    told = told if in_units else (b, low, high)
    intervals = [Interval(*ends) for ends in zip(told[1].tolist(), told[2].tolist(), strict=True)]
    decimals = shared_decimals(intervals) if in_units else 2
    limits = (format_interval(each.low, each.high, decimals=decimals) for each in intervals)
    values = [f"{format_number(b, decimals=decimals)} {ends}".strip() for b, ends in zip(told[0], limits, strict=True)]
    one_name, one_term = (len({each[key] for each in records}) == 1 for key in ("name", "term"))
    labels = [_label(name, side, one_name, one_term) for name, side in lines]
    axis = f"Difference in {context.labels.outcome} (B)" if raw else "Standardized coefficient (β)"
    axis = "B, on a standardized scale that the groups share" if in_units and not raw else axis
    title = context.short_labels.coefficient(lines[0][0]) if one_name else context.labels.term(records[0]["term"])
    header = f"{'B' if in_units else 'β'} [{format_level(context.spec.level)} CI]"
    plot = rows(labels, spanning(axis, b, low, high, 0), values, header, title=title if one_term else "")
    plot.panel.plumb("zero", 0)
    headings = list(dict.fromkeys(side.heading for _, side in lines))
    for place, (_, side) in enumerate(lines):
        color, _, marker = SERIES[0 if one_name else headings.index(side.heading) % len(SERIES)]
        fill = "white" if low[place] <= 0 <= high[place] else color
        plot.panel.segments("interval", (low[place], high[place]), (place, place), color, 1.3)
        plot.panel.dots(labels[place], [b[place]], [place], color, marker=marker, mfc=fill)
    return plot.finish()


def _label(name: str, side: Side, one_name: bool, one_term: bool) -> str:
    labels = side.context.short_labels
    own = (labels.level(name) if one_term else None) or labels.coefficient(name)
    return side.heading if one_name else f"{own}, {side.heading}"
