"""Mediation in words: the model, the effects with their intervals, and what a causal reading would assume."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, pairwise
from typing import Any

import polars as pl

from betaweight.analysis.mediation.effects import name_of
from betaweight.analysis.mediation.section import equation_analyses
from betaweight.analysis.mediation.system import system_of
from betaweight.design.graph import Route
from betaweight.report.context import Context
from betaweight.report.document import Interval, Spans, Text, join
from betaweight.report.numbers import format_p, format_test, statement
from betaweight.report.prose.evidence import interval_text
from betaweight.report.prose.facts import Effect, Record, of_kind, section_of
from betaweight.report.prose.interactions import product_sentence
from betaweight.report.prose.phrases import adjusted_for, cases_of, held_constant, term_list
from betaweight.report.prose.predictors import readable, sizes
from betaweight.report.prose.references import cite
from betaweight.report.prose.units import AS_IS, Step, moderators_of, place, step_of
from betaweight.report.sentences import clauses, in_series, paragraph, percent, sentence
from betaweight.wording.numbers import format_number
from betaweight.wording.words import plural, spelled

_MOST = 6  # effects of one kind in a sentence, and paths in a paragraph
_CODINGS = {
    "sequential": "between each group and the one before it",
    "helmert": "between the mean of the later groups and each group",
    "effect": "between each group and the mean of all groups",
}


def has_mediation(context: Context) -> bool:
    """In a group it may be lacking, and a finding then says why."""
    return bool(context.spec.mediator) and section_of(context, "mediation") is not None


def focus_step(context: Context) -> Step:
    """The effects of a number are for a round number of its units, except as syntax prints them."""
    system = system_of(context.fit)
    return step_of(context, system.focus) if context.analysis.command == "fit" and not system.shifts[0].size else AS_IS


def effect_records(context: Context, key: str = "mediation") -> list[dict[str, Any]]:
    sizes = pl.col("^(effect|index|difference|se|ci_low|ci_high)$")
    return context.analysis.table(key).with_columns(sizes * focus_step(context).size).to_dicts()


def draws_phrase(context: Context) -> str:
    method = context.analysis.value("mediation_method")
    if method["intervals"] != "bootstrap":
        return f"the percentiles of {method['draws']:,} Monte Carlo draws of the coefficients"
    units = "clusters" if context.spec.cluster else "cases"
    return f"the percentiles of {method['draws']:,} bootstrap resamples of the {units}"


def basis(context: Context) -> Spans:
    """What an effect is a difference in, and for."""
    system, names = system_of(context.fit), context.names
    focus, shift, unit = system.focus, system.shifts[0], names.unit(system.outcome)
    if focus in context.design.factors:
        reference = names.group(focus, context.reference(focus), named=True)
        change = _CODINGS.get(context.spec.focus_coding or "", f"from {reference}")
    else:
        one = "standard deviation" if "SDs" in context.data.lacking else "unit"
        change = focus_step(context).phrase or f"for each {one} of {names(focus)}"
        start, end = (names.value(focus, float(each)) for each in shift[:2])
        if shift.size == 1:
            change = f"as {names(focus)} goes from {start} to {end}"
        elif system.natural:
            change += f", from {start} to {end}" if shift.size else ", at its mean"
    return sentence(f"effects are differences in {names.outcome}{f', in {unit},' if unit else ''} {change}")


def mediation_summary(context: Context) -> Spans:
    """The indirect effects first, and of many the clear ones."""
    system = system_of(context.fit)
    clear = [route for route in system.paths if any(map(_is_clear, _rows(context, name_of(route))))]
    unclear = [route for route in system.paths if route not in clear]
    link = f"{context.names(system.focus)} and {context.names.outcome}"
    claim = f"there was no clear indirect association between {link} through {_routes(context, unclear, 'or')}"
    if clear:
        claim = f"there was an indirect association between {link} through {_routes(context, clear, 'and')}"
        if not all(_is_clear(row) for route in clear for row in _rows(context, name_of(route))):
            claim += ", though not in every condition"
        claim += f"; there was no clear one through {_routes(context, unclear, 'or')}" if unclear else ""
    size = _sizes(context) or paragraph(_through(context, (clear or unclear)[0]))
    caution = "These are associations: they are causal only if nothing left out of the model confounds a path."
    return paragraph([sentence(f"in {cases_of(context)}, {claim}"), size, basis(context) if size else "", caution])


def path_sentences(context: Context) -> Iterator[Text]:
    """The arrows that make up the indirect paths."""
    arrows = dict.fromkeys(pair for route in system_of(context.fit).paths for pair in pairwise(route))
    for own in equations_of(context) if len(arrows) <= context.most(_MOST, 2 * _MOST) else ():
        sources = {source for source, target in arrows if target == own.analysis.outcome}
        effects = [_as_tabled(own, effect) for effect in readable(own) if effect.variable in sources]
        yield from sizes(own, effects, held_constant(own) if len(sources) > 1 else adjusted_for(own, sources))
        products = (each for each in of_kind(own, "interaction") if sources.intersection(each.variables))
        yield from (product_sentence(own, _as_tabled(own, effect)) for effect in products if not effect.above)


def _as_tabled(context: Context, effect: Effect) -> Effect:
    """The table of equations has each coefficient's standard error, and no interval of any kind."""
    blank: dict[str, Any] = {} if context.full else dict.fromkeys(("ci_low", "ci_high", "beta"))
    return replace(effect, coefficients=tuple(row._replace(name="", **blank) for row in effect.coefficients))


def equations_of(context: Context) -> list[Context]:
    return [*(replace(context, analysis=each) for each in equation_analyses(context.analysis)), context]


def _sizes(context: Context) -> Text:
    """The indirect and the direct effect, where each is one number."""
    several = len(system_of(context.fit).paths) > 1
    indirect, direct = _rows(context, "indirect"), _rows(context, "direct")
    if len(indirect) != 1:
        return ""
    parts = [[f"the indirect {'effects summed to' if several else 'effect was'} ", _size(context, indirect[0])]]
    parts += [["the direct effect was ", _size(context, direct[0])]] if len(direct) == 1 else []
    return sentence(join(", and ", parts))


def mediation_design(context: Context, aside: Text = "") -> Spans:
    system, names = system_of(context.fit), context.names
    moderators = system.moderators([*system.paths, (system.focus, system.outcome)])
    own = {system.focus, system.outcome, *system.mediators, *moderators}
    covariates = [names.full(name) for name in context.formula.nodes if name not in own]
    serial = any(len(route) > 3 for route in system.paths)
    kind = "serial " if serial else "parallel " if len(system.mediators) > 1 else ""
    moderated = [names.full(name) for name in moderators if name != system.focus]
    return sentence(
        f"A {'moderated ' if moderated else ''}{kind}mediation model",
        aside,
        f" related {names.full(system.focus)} to {names.full(system.outcome)} ",
        f"through {in_series(map(names.full, system.mediators), most=8)}",
        f", with moderation by {in_series(moderated)}" if moderated else "",
        f", adjusting for {in_series(covariates, most=8)}" if covariates else "",
    )


def mediation_method(context: Context) -> Iterator[Text]:
    system = system_of(context.fit)
    terms = {own.names.outcome: term_list(own, own.model.terms, 10) for own in equations_of(context)}
    equations = clauses(f"{outcome} was regressed on {own}" for outcome, own in terms.items())
    yield sentence("on the same cases, ", equations) if len(terms) <= _MOST else ""
    if system.natural:
        yield sentence(
            f"as {context.names(system.focus)} and {context.names(system.mediators[0])} were allowed to interact, the "
            "effects are the pure natural direct and the total natural indirect effect, with covariates at their means",
            cite("Valeri & VanderWeele, 2013"),
        )
    yield from (basis(context), intervals_sentence(context))
    if context.records("moderated_mediation"):
        yield sentence("their moderation was judged by the index of moderated mediation", cite("Hayes, 2015"))
    if any(_sensitivity(context, route) for route in system.paths):
        claim = "their sensitivity to confounding was assessed by letting the equations' errors correlate"
        yield sentence(claim, cite("Imai et al., 2010"))


def intervals_sentence(context: Context) -> Spans:
    is_resampled = context.analysis.value("mediation_method")["intervals"] == "bootstrap"
    source = cite("Preacher & Hayes, 2008" if is_resampled else "Preacher & Selig, 2012")
    return sentence(
        "indirect effects are products of coefficients, with intervals from ", draws_phrase(context), source
    )


def mediation_results(context: Context) -> Iterator[Text]:
    system = system_of(context.fit)
    shown = sorted(system.paths, key=lambda route: not any(map(_is_clear, _rows(context, name_of(route)))))[:_MOST]
    for at, route in enumerate(route for route in system.paths if route in shown):
        yield from _through(context, route, named=not at)
    if len(shown) < len(system.paths):
        yield sentence(f"the model had {spelled(len(system.paths) - len(shown), 'more indirect path')}")
    if len(system.paths) > 1 and len(_rows(context, "indirect")) == len(system.shifts):
        yield _effect(context, "the sum of the indirect effects", "indirect")
    yield from _differences(context)
    yield _effect(context, "the direct effect", "direct") if system.direct else "No direct effect was modelled."
    if len(_rows(context, "total")) == len(system.shifts):
        yield _effect(context, "the total effect", "total")
    yield from proportion_sentence(context)


def mediation_assumptions(context: Context) -> Iterator[Text]:
    system, names = system_of(context.fit), context.names
    mediators = names(system.mediators[0]) if len(system.mediators) == 1 else "the mediators"
    yield sentence(
        "these effects are causal only if the variables act in the order modelled; no unmeasured variable confounds "
        f"any of their relations; no confounder of {mediators} and {names.outcome} is itself affected by "
        f"{names(system.focus)}; the equations have the right form; and measurement error is negligible"
    )
    yield from islice(filter(None, (_sensitivity(context, route) for route in system.paths)), _MOST)


def _sensitivity(context: Context, route: Route) -> Text:
    """Of a clear effect, where it is most easily explained away."""
    rows = [row for row in _rows(context, name_of(route)) if _is_clear(row) and row["rho"] is not None]
    if not rows or len(route) > 3:
        return ""
    least = min(rows, key=lambda row: abs(row["rho"]))
    varies = len({round(row["rho"], 9) for row in _rows(context, name_of(route)) if row["rho"]}) > 1
    return sentence(
        f"the indirect effect through {context.names(route[1])} would vanish",
        [" ", _where(context, least)] if varies else "",
        f" if unmeasured causes made the errors of {context.names(route[1])} and {context.names.outcome} correlate at ",
        statement("ρ", least["rho"], "bounded"),
    )


def _rows(context: Context, name: str, key: str = "mediation") -> list[dict[str, Any]]:
    return [row for row in effect_records(context, key) if row["name"] == name]


def _is_clear(row: Record) -> bool:
    return row["ci_low"] is not None and (row["ci_low"] > 0 or row["ci_high"] < 0)


def _route(context: Context, route: Route) -> str:
    return " and then ".join(map(context.names, route[1:-1]))


def _routes(context: Context, routes: Sequence[Route], last: str) -> str:
    named = [_route(context, route) for route in routes]
    serial = any(len(route) > 3 for route in routes)
    return in_series([*named[:1], *(f"through {each}" if serial else each for each in named[1:])], last, most=4)


def _size(context: Context, row: Record, field: str = "effect", symbol: str = "") -> Text:
    if row[field] is None:
        return "not estimable"
    decimals = context.decimals(row[field], row["se"], Interval(row["ci_low"], row["ci_high"]))
    size = statement(symbol, row[field], decimals=decimals) if symbol else format_number(row[field], decimals=decimals)
    return join(", ", [size, interval_text(context, row["ci_low"], row["ci_high"], decimals)])


def _verdict(context: Context, row: Record) -> Text:
    """An inconclusive effect gets no direction."""
    if row["effect"] is None:
        return "not estimable"
    word = "not significant" if not _is_clear(row) else "positive" if row["effect"] > 0 else "negative"
    numbers = [_size(context, row, symbol="B")]
    if context.full:
        kind = "partially standardized " if system_of(context.fit).has_groups else ""
        numbers.append(kind + statement("β", row["standardized"], "statistic"))
    if row["p"] is not None:
        numbers.append(format_test("t", [row["df"]], row["t"], row["p"]) if context.full else format_p(row["p"]))
    return [word, " (", join(", ", numbers), ")"]


def _where(context: Context, row: Record, ends: Sequence[str] = ("", "2"), named: bool = True) -> Spans:
    system = system_of(context.fit)
    level = f"for {context.names.group(system.focus, row['level'])}" if row["level"] and system.shifts[1:] else ""
    named = named or bool(level or row["moderator2"])
    return join(" ", [level, *(place(context, *own, named) for own in moderators_of(row, ends))])


def _effect(context: Context, subject: str, name: str) -> Text:
    rows = _rows(context, name)
    if len(rows) > _MOST:
        clear = sum(map(_is_clear, rows))
        return sentence(f"the interval of {subject} excluded zero in {clear or 'none'} of {len(rows)} conditions")
    parts: list[Text] = []
    for row in rows:
        claim: Text = ["it" if parts else subject, " was ", _verdict(context, row)]
        parts.append(join(", ", [_where(context, row, named=not parts), claim]))
    return sentence(clauses(parts)) if rows else ""


def _through(context: Context, route: Route, named: bool = False) -> Iterator[Text]:
    """A path's effect. Then a moderator's own index where it has one, and else that of the two together."""
    ends = f" of {context.names(route[0])} on {context.names.outcome}" if named else ""
    yield _effect(context, f"the indirect effect{ends} through {_route(context, route)}", name_of(route))
    rows = _rows(context, name_of(route), "moderated_mediation")
    rows = [row for row in rows if row["order"] == 2] or rows
    parts: list[Text] = []
    for row in rows if len(rows) <= _MOST // 2 else ():
        by = " and ".join(_moderator(context, name, level) for name, level, _ in moderators_of(row)[: row["order"]])
        where = _where(context, row, ["2"] if row["order"] == 1 else [])
        verb = "depended" if _is_clear(row) else "did not clearly depend"
        index = f"index of {'moderated ' * row['order']}mediation = "
        claim = join(" ", [f"{verb} on {by}", "jointly" if row["order"] == 2 else "", where])
        parts.append([claim, f", {index}", _size(context, row, "index")])
    if parts:
        yield sentence("this indirect effect ", clauses(parts))


def _moderator(context: Context, name: str, level: str) -> str:
    pair = " vs. ".join(context.names.level(name, each) for each in (level, context.reference(name))) if level else ""
    return context.names(name) + (pair and f" ({pair})")


def _differences(context: Context) -> Iterator[Text]:
    routes = {name_of(route): _route(context, route) for route in system_of(context.fit).paths}
    rows = effect_records(context, "indirect_contrasts")
    clear = [row for row in rows if _is_clear(row)]
    if rows and not clear:
        yield "The indirect effects did not clearly differ from each other."
    elif len(clear) > _MOST // 2:
        yield sentence(f"the intervals of {len(clear)} of the {len(rows)} differences between them excluded zero")
    for row in clear if len(clear) <= _MOST // 2 else ():
        claim = f"the effect through {routes[row['name']]} differed from that through {routes[row['versus']]}"
        yield sentence(join(" ", [claim, _where(context, row)]), " by ", _size(context, row, "difference"))


def proportion_sentence(context: Context) -> Iterator[Text]:
    """Only where the effects agree in sign, and are known well enough for their ratio to mean something."""
    indirect, total = _rows(context, "indirect"), _rows(context, "total")
    if len(indirect) == len(total) == 1 and indirect[0]["proportion"] and all(map(_is_clear, (*indirect, *total))):
        subject = plural(len(system_of(context.fit).paths), "path", "paths")
        yield sentence(f"the indirect {subject} made up {percent(indirect[0]['proportion'])} of the total effect")
