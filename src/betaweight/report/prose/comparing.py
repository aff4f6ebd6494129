"""What is said of a model beside others, and of how sensitive the focus's result is."""

from collections.abc import Iterator, Sequence

import polars as pl

from betaweight.analysis.analysis import Analysis
from betaweight.analysis.comparing.slopes import groups_by_model, slope_differences, unequal_spreads
from betaweight.analysis.comparing.versus import holm, versus
from betaweight.report.context import Context
from betaweight.report.document import Spans, Text, rich
from betaweight.report.numbers import format_p, statement
from betaweight.report.prose.evidence import f_test
from betaweight.report.prose.facts import records_of, section_of
from betaweight.report.prose.focus import focus_sentence, has_focus
from betaweight.report.prose.phrases import term_list
from betaweight.report.sentences import paragraph, percent, sentence
from betaweight.report.sides import Side
from betaweight.wording.numbers import format_number
from betaweight.wording.words import spelled

_MOST_TOLD = 6


def across_models(sides: Sequence[Side]) -> Spans:
    """The focus's effect in each, and what each model adds."""
    openings = ((side, f"{'in' if side.step else 'for'} {side.heading}, ") for side in focused(sides))
    said: list[Text] = [focus_sentence(side.context, opening) for side, opening in openings]
    for side in sides[:_MOST_TOLD]:
        said += versus_sentences(side.context, side.heading)
    return paragraph(said)


def focused(sides: Sequence[Side]) -> list[Side]:
    return [side for side in sides if side.in_focus and has_focus(side.context)] if len(sides) <= _MOST_TOLD else []


def versus_sentences(context: Context, subject: str = "this model") -> Iterator[Text]:
    found = versus(context.analysis)
    if not found:
        return
    other = f"Model {found.model}"
    for test, new, base in ((found.adds, subject, other), (found.lacks, other, subject)):
        if test and test.p is not None:
            verb = "improved" if context.significant(test.p) else "did not significantly improve"
            claim = f"the terms that {new} adds to {base} {verb} the fit"
            yield sentence(claim, f_test(vars(test)))


def holm_sentences(context: Context) -> Iterator[Text]:
    table = holm(context.analysis)
    for row in [] if table is None else table.drop_nulls().to_dicts():
        opening = f"with Holm's adjustment for {spelled(row['outcomes'], 'outcome')}, the test of "
        yield sentence(opening, term_list(context, [row["term"]], 1), " gave ", format_p(row["p_adjusted"]))


def slope_sentences(context: Context, analyses: Sequence[Analysis]) -> Spans:
    """Of the focus or, without one, of all the slopes together."""
    tests, said = slope_differences(analyses), list[Text]()
    holding = [term.name for term in context.formula.terms if context.data.focus in dict(term.parts)]
    for row in (tests.filter(pl.col("term").is_in(holding)) if holding else tests.tail(1)).to_dicts():
        subject = f"the association with {term_list(context, [row['term']], 1)}" if row["term"] else "the slopes"
        verb = "differed significantly" if context.significant(row["p"]) else "did not differ significantly"
        if test := f_test(row):
            said.append(sentence(f"{subject} {verb} between the groups", test))
    if said and (spreads := unequal_spreads(groups_by_model(analyses)[0])):
        words = "HC3 standard errors were used for this, as the groups' residual *SD*s ranged from {} to {}."
        said.append(rich(words, *map(format_number, spreads)))
    return paragraph(said)


def sensitivity_sentences(context: Context) -> Iterator[Text]:
    table = section_of(context, "confounding") if "sensitivity" in context.spec.sections else None
    if table is None or len(table) > 3:
        return
    for row in table.to_dicts():
        label = context.names.coefficient(row["name"])
        yield sentence(
            f"to bring the coefficient of {label} to zero, unmeasured confounders would have to explain "
            f"{percent(row['robustness_value'])} of the remaining variance of both it and the outcome"
        )
        yield from _strongest_benchmark(context, row["name"])
        yield from _fragility(context, row["name"])


def _strongest_benchmark(context: Context, name: str) -> Iterator[Text]:
    b = context.fit.coefficients.b[context.fit.names.index(name)]
    bounds = context.analysis.table("benchmarks").filter(name=name, times=1).drop_nulls()
    for row in bounds.sort((pl.col("b") - b).abs()).tail(1).to_dicts():
        covariate = term_list(context, [row["covariate"]], 1)
        yield sentence(f"A confounder as strong as {covariate} would at worst leave ", statement("B", row["b"]))


def _fragility(context: Context, name: str) -> Iterator[Text]:
    for row in records_of(context, "fragility"):
        if row["count"] and (row["name"], row["target"]) == (name, "significance"):
            was_clear = not context.significant(row["p"])
            yield sentence(
                f"leaving out {spelled(row['count'], 'case')} chosen for influence ",
                f"({percent(row['share'])}) made the coefficient {'non' if was_clear else ''}significant",
                f"; a sound result of this size typically takes {row['typical']:,}"
                if was_clear and row["typical"]
                else "",
            )
