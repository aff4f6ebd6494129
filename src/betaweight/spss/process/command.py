"""Running a PROCESS call, with PROCESS's defaults."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from betaweight.data import Table
from betaweight.design.formula import read_formula
from betaweight.errors import InputError
from betaweight.expressions.grammar import quote
from betaweight.report.document import Block, Code, Heading, Paragraph
from betaweight.result import Result
from betaweight.spec import Spec
from betaweight.spss.analysing import case_options, case_table, group_results
from betaweight.spss.procedure_data import Cases, Snapshot, group_title
from betaweight.spss.process.models import MODELS, equations
from betaweight.spss.process.request import columns_of, read_call, why_not_run
from betaweight.spss.reading import Asked
from betaweight.spss.session import Session
from betaweight.spss.tokens import Cursor
from betaweight.spss.workspace import Column
from betaweight.wording.words import listing

_RESAMPLES, _FEWEST_RESAMPLES = 5_000, 1_000


def process(cursor: Cursor, session: Session) -> None:
    asked = read_call(cursor, session.workspace)
    if "SAVE" in asked["other"]:
        raise cursor.error("PROCESS would replace the data with what save= asks for. Remove that part of the command.")
    with session.reading_cases():
        if reason := why_not_run(asked):
            session.skip(cursor, f"was skipped, because {reason}", "Type its equations in betaweight fit.")
            return
        data = Snapshot(session, columns_of(asked))
        complete = data.cases.complete(*columns_of(asked))
        two_valued = {each.name for each in columns_of(asked) if len(np.unique(complete.values(each))) == 2}
        if asked["Y"].name in two_valued:
            session.skip(cursor, f"was skipped, because {asked['Y'].name} has two values and needs a logistic model")
            return
        centred = _centred(asked, two_valued)
        spec = Spec.of(_spec(asked, two_valued, session.seed), **case_options(data.cases) | {"frequency": None})
        groups = data.cases.split_groups()
        results = group_results(_table(columns_of(asked), groups, centred), spec, groups)
    if asked["other"]:
        session.skip(cursor, f"was run without {listing(asked['other'].values(), most=30)}, which betaweight lacks")
    for message in _departures(asked, data):
        session.notify("option_not_run", "warning", f"{cursor.place}: {message}", "PROCESS")
    session.output.add_analyses(cursor, results)
    session.output.sections.append(partial(_blocks, asked["MODEL"], cursor.line, data, centred, results))


def _table(columns: Sequence[Column], groups: Sequence[Cases], centred: Sequence[str]) -> Table:
    """Each group is centred on the means of its own complete cases."""
    changed = {each.name: groups[0].data.array(each).copy() for each in columns if each.name in centred}
    for group in groups:
        rows = group.complete(*columns).rows
        for values in changed.values() if len(rows) else ():
            values[group.rows] -= values[rows].mean()
    return case_table(groups[0].data.cases, columns, changed)


def _categorical(asked: Asked) -> list[str]:
    return [asked[role].name for role in "XWZ" if asked.get(f"MC{role}")]


def _terms(asked: Asked) -> list[list[str]]:
    roles = {role.lower(): quote(asked[role].name) for role in "XWZ" if role in asked}
    mediators = [quote(each.name) for each in asked.get("M", ())]
    *own, last = equations(MODELS[asked["MODEL"]], roles, mediators)
    last = ["*".join(last)] if asked.get("XMINT") else last
    covariates, only = [quote(each.name) for each in asked.get("COV", ())], asked.get("COVMY", 0) if own else 0
    return [*(each + ([] if only == 2 else covariates) for each in own), last + ([] if only == 1 else covariates)]


def _centred(asked: Asked, two_valued: set[str]) -> list[str]:
    """Only what is in a product, and with center=2 only what has more than two values."""
    if not asked.get("CENTER"):
        return []
    names = [each.name for each in columns_of(asked)]
    formulas = (f"{quote(asked['Y'].name)} ~ {' + '.join(terms)}" for terms in _terms(asked))
    terms = (term for each in formulas for term in read_formula(Spec(each), names, ()).terms)
    multiplied = dict.fromkeys(name for term in terms if term.degree > 1 for name, _ in term.parts)
    return [
        name for name in multiplied if name not in (*_categorical(asked), *(two_valued if asked["CENTER"] == 2 else ()))
    ]


def _spec(asked: Asked, two_valued: set[str], seed: int) -> Spec:
    outcomes = [*asked.get("M", ()), asked["Y"]]
    *mediators, formula = (
        f"{quote(outcome.name)} ~ {' + '.join(terms)}" for outcome, terms in zip(outcomes, _terms(asked), strict=True)
    )
    resamples = max(asked.get("BOOT") or _RESAMPLES, _FEWEST_RESAMPLES)
    resampled = asked.get("MODELBT") or (mediators and resamples != _RESAMPLES)
    shown = {"effects": "*" in formula, "descriptives": asked.get("DESCRIBE"), "covariance": asked.get("COVCOEFF")}
    return Spec(
        formula,
        focus=asked["X"].name,
        mediator=tuple(mediators),
        focus_coding=_coding(asked),
        categorical=tuple(_categorical(asked)),
        at=tuple(_probed(asked, two_valued)),
        se=f"hc{min(asked['HC'], 3)}" if asked.get("HC", 5) < 5 else None,
        bootstrap=resamples if resampled else None,
        percentile=bool(resampled),
        seed=seed if asked.get("SEED") is None else asked["SEED"],
        level=asked.get("CONF", 0.95),
        show=tuple(name for name, wanted in shown.items() if wanted),
    )


def _coding(asked: Asked) -> str | None:
    return {2: "sequential", 3: "helmert", 4: "effect"}.get(asked.get("MCX", 0)) if "M" in asked else None


def _probed(asked: Asked, two_valued: set[str]) -> Iterator[tuple[str, str]]:
    for role in (each for each in "WZ" if each in asked):
        name = asked[role].name
        yield from ((name, f"{value:.15g}") for value in asked.get(f"{role}MODVAL", ()))
        if not (asked.get(f"{role}MODVAL") or asked.get("MOMENTS") or name in {*two_valued, *_categorical(asked)}):
            yield name, "percentiles"
    if values := asked.get("XREFVAL"):
        name = asked["X"].name
        if name in _categorical(asked) or (name in two_valued and len(values) == 1):
            raise InputError(f"betaweight takes the lowest value of {name} as its reference. Drop xrefval=, or recode.")
        yield from ((name, f"{value:.15g}") for value in (values if values[1:] else [values[0], values[0] + 1]))


def _departures(asked: Asked, data: Snapshot) -> Iterator[str]:
    for option in (each for each in ("MCX", "MCW", "MCZ") if asked.get(each, 0) > 1):
        effects = (
            "The effects follow it, but in the equations"
            if option == "MCX" and _coding(asked)
            else "The model is the same, but"
        )
        yield (
            f"the coding of {option.lower()}={asked[option]} was not used for the coefficients. {effects} each "
            f"category of {asked[option[-1]].name} is compared with the first."
        )
    if asked.get("HC") == 4:
        yield "hc=4 was not run. The standard errors are HC3."
    if asked.get("BOOT") == 0 and "M" in asked:
        yield f"boot=0 was not run. Indirect effects have their intervals, from {_RESAMPLES:,} resamples."
    if data.weight:
        yield f"PROCESS takes no notice of WEIGHT BY, so {data.weight.name} was not applied."


def _blocks(
    number: int, line: int, data: Snapshot, centred: Sequence[str], results: Sequence[Result], full: bool
) -> Iterator[Block]:
    from betaweight.report.build import analysis_blocks

    spec = results[0].spec
    yield from data.opening(f"PROCESS model {number}", line)
    yield Code("\n".join([*spec.mediator, spec.formula]))
    if centred:
        yield Paragraph(f"Centred on their means, also where values are shown: {listing(centred)}.", small=True)
    for result in results:
        yield from [Heading(group_title(result.group), 2)] if result.group else []
        yield from analysis_blocks(result.analysis, full, 2, ("reproduce", "omissions"))
