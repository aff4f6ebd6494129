"""A paper's paragraphs, for one analysis or for several groups or models."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from betaweight.analysis.comparing.versus import family
from betaweight.errors import InputError
from betaweight.report.context import Context
from betaweight.report.document import Spans, Text, rich, spans
from betaweight.report.prose.checks import brief_checks, checks_method
from betaweight.report.prose.comparing import across_models, focused, slope_sentences
from betaweight.report.prose.measures import measures_sentences
from betaweight.report.prose.method import design_sentences, estimation_sentences
from betaweight.report.prose.results import result_sentences
from betaweight.report.prose.sample import sample_sentences
from betaweight.report.question import Question, question_of
from betaweight.report.sentences import in_series, paragraph, sentence
from betaweight.report.sides import Side, of_analyses
from betaweight.version import VERSION
from betaweight.wording.numbers import format_number
from betaweight.wording.words import number_word

_MOST_TOLD = 4


def method_paragraphs(contexts: Sequence[Context]) -> Iterator[Spans]:
    """Who and what was measured, and then the analysis."""
    sides = of_analyses(contexts[0], [each.analysis for each in contexts])
    common, own = _shared(sides, lambda each: [*sample_sentences(each), *measures_sentences(each)])
    yield from (paragraph([_overview(sides) if sides[1:] else "", *common]), *own)
    common, own = _shared(sides, estimation_sentences)
    if _between_groups(contexts):
        pools = ", which pools their residual variance" if contexts[0].spec.se_kind == "classical" else ""
        common.append(sentence(f"the groups' slopes were compared by interactions in one model of all cases{pools}"))
    software = f"The analysis was run in betaweight {VERSION}."
    yield paragraph([*design_sentences(contexts), *common, *checks_method(contexts[-1]), software])
    yield from own


def _shared(sides: Sequence[Side], write: Callable[[Context], list[Text]]) -> tuple[list[Spans], list[Spans]]:
    """The sentences that hold for every analysis, and a paragraph with the rest for each, or of many for the last."""
    is_many = len(sides) > _MOST_TOLD + 2
    every = [(side, list(map(spans, write(side.context)))) for side in ((sides[0], sides[-1]) if is_many else sides)]
    common = [said for said in every[-1][1] if all(said in own for _, own in every)]
    rest = ((side, [said for said in own if said not in common]) for side, own in every[is_many:])
    return common, [_headed(side, own) for side, own in rest if own]


def result_paragraphs(contexts: Sequence[Context]) -> Iterator[Spans]:
    """Of several models of one outcome, only the last is told in full."""
    if len(contexts) == 1:
        *first, last = (own for own in result_sentences(contexts[0]) if any(own))
        yield from map(paragraph, [*first, [*last, *brief_checks(contexts[0])]])
        return
    sides = of_analyses(contexts[0], [each.analysis for each in contexts])
    finals = [side for side in sides if family(side.context.analysis)[-1] is side.context.analysis]
    ahead = [] if len(sides) == len(finals) <= _MOST_TOLD else sides
    yield paragraph([across_models(ahead), _between_groups(contexts)])
    for side in finals if len(finals) <= _MOST_TOLD else ():
        is_told = side in focused(ahead) and question_of(side.context) is Question.EXPOSURE
        said = [*map(paragraph, result_sentences(side.context)[is_told:]), *brief_checks(side.context)]
        yield _headed(side, said) if side.context.group else paragraph(said)
    if len(finals) > _MOST_TOLD:
        ends = [end(finals, key=lambda side: side.model.fit.r2) for end in (min, max)]
        low, high = (f"{format_number(side.model.fit.r2, 'r2')} ({side.heading})" for side in ends)
        yield rich("*R*² ranged from {} to {}.", low, high)


def _headed(side: Side, sentences: Sequence[Text]) -> Spans:
    return paragraph([rich("**{}.**", side.heading), *sentences])


def _overview(sides: Sequence[Side]) -> Spans:
    by = in_series(map(sides[0].context.names, sides[0].context.analysis.group or ()))
    sizes = sorted({side.context.data.sample.n for side in sides})
    low, high = (format_number(each, "count") for each in (sizes[0], sizes[-1]))
    return sentence(
        f"in all, {number_word(len(sides))} models were fitted",
        by and f", separately for the groups of {by}",
        "" if low == high else f", with {low} to {high} cases each",
    )


def _between_groups(contexts: Sequence[Context]) -> Text:
    with suppress(InputError):
        if contexts[0].group and not contexts[0].analysis.siblings:
            return slope_sentences(contexts[0], [each.analysis for each in contexts])
    return ""
