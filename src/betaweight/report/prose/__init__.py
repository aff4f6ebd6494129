"""The results in words: a plain summary, and APA paragraphs to paste into a paper."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from betaweight.analysis.analysis import Analysis
from betaweight.report.context import Context
from betaweight.report.document import Spans, Text, plain, rich
from betaweight.report.names import introduce
from betaweight.report.prose.answer import write_summary
from betaweight.report.sentences import paragraph


@dataclass(frozen=True, repr=False)
class WrittenResults:
    """`short` is one APA paragraph. `long` is a Method, Results with every statistic, the checks and references."""

    short_text: Text
    long_paragraphs: Sequence[Text]

    @property
    def short(self) -> str:
        return plain(self.short_text)

    @property
    def long(self) -> str:
        return "\n\n".join(map(plain, self.long_paragraphs))

    def __repr__(self) -> str:
        return self.long


def summary(analysis: Analysis) -> Text:
    """The answer in two to four plain sentences. It needs no checks."""
    if analysis.error:
        return _unfitted(analysis)
    context, write = Context(analysis, introduced=True), write_summary
    if analysis.spec.mediator or analysis.spec.penalised:
        from betaweight.report.prose import mediation, shrinkage

        write = mediation.mediation_summary if mediation.has_mediation(context) else write
        write = shrinkage.shrunken_summary if analysis.spec.penalised else write
    return introduce([write(context)])[0]


def written_results(analysis: Analysis) -> WrittenResults:
    if analysis.error:
        return WrittenResults(_unfitted(analysis), [_unfitted(analysis)])
    from betaweight.report.prose import checks, method, references, results, several

    brief, full = Context(analysis, introduced=True), Context(analysis, full=True, introduced=True)
    answer = map(paragraph, results.result_sentences(brief))
    short = paragraph([method.brief_method(brief), *answer, *checks.brief_checks(brief)])
    said = map(paragraph, [*results.result_sentences(full), *checks.checks_sentences(full)])
    long = introduce([*several.method_paragraphs([full]), *said])
    return WrittenResults(introduce([short])[0], [*long, *references.reference_list(long)])


def paper_text(analyses: Sequence[Analysis], printed: Mapping[str, int]) -> tuple[list[Spans], ...]:
    """The paragraphs of the Method, the Results and the references. One of the analyses at least was fitted."""
    from betaweight.report.prose import references, several

    contexts = [Context(each, introduced=True, paper=True, printed=printed) for each in analyses if not each.error]
    method = [each for each in several.method_paragraphs(contexts) if each]
    said = introduce([*method, *several.result_paragraphs(contexts), *(_unfitted(e) for e in analyses[:12] if e.error)])
    return said[: len(method)], said[len(method) :], references.reference_list(said)


def _unfitted(analysis: Analysis) -> Spans:
    reason = analysis.error.message if analysis.error else ""
    return rich("No model could be fitted for the cases with {}. {}", Context(analysis).group, reason)
