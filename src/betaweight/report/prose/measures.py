"""How the scales and the computed variables were made."""

from collections.abc import Iterator

from betaweight.report.context import Context
from betaweight.report.document import Span, Text
from betaweight.report.numbers import format_ci, statement
from betaweight.report.prose.facts import Record
from betaweight.report.prose.references import cite
from betaweight.report.sentences import sentence, series
from betaweight.wording.numbers import format_number
from betaweight.wording.words import number_word, spelled

_MOST = 8


def range_of(scale: Record) -> str:
    return " to ".join(format_number(scale[end], "count") for end in ("low", "high"))


def measures_sentences(context: Context) -> list[Text]:
    scales = _scales(context)
    said = [_scale(context, each) for each in scales] if len(scales) <= _MOST else [*reliability_sentence(context)]
    if any(each["alpha"] is not None for each in scales):
        has_omega = len(scales) <= _MOST and any(each["omega"] is not None for each in scales)
        omega: Text = [" and ω", cite("McDonald, 1999")] if has_omega else ""
        said.insert(0, sentence("internal consistency was estimated by α", cite("Cronbach, 1951"), omega))
    return [*said, *_computed(context), *_ranked(context)]


def reliability_sentence(context: Context) -> Iterator[Text]:
    scales = [each for each in _scales(context) if each["alpha"] is not None]
    alphas = [format_number(each["alpha"], "bounded") for each in scales]
    if len(scales) > _MOST:
        low, high = (format_number(end(each["alpha"] for each in scales), "bounded") for end in (min, max))
        yield sentence(f"Cronbach's α of the {spelled(len(scales), 'scale')} ranged from {low} to {high}")
    elif scales:
        parts = (f"{alpha} for {context.names(each['name'])}" for alpha, each in zip(alphas, scales, strict=True))
        yield sentence("Cronbach's α was ", series(parts))


def _used(context: Context) -> list[str]:
    plan = context.data.study.plan if context.spec.prepares and context.data.passes else None
    return plan.behind(context.formula.sources) if plan else []


def _scales(context: Context) -> list[Record]:
    used = _used(context)
    return [each for each in context.records("scales") if each["name"] in used] if context.spec.scale else []


def _scale(context: Context, scale: Record) -> Text:
    turned = sum(each["reversed"] for each in context.records("scale_items") if each["scale"] == scale["name"])
    needed = "all" if scale["fewest"] == scale["items"] else f"at least {number_word(scale['fewest'])}"
    is_filled = context.imputations and not context.analysis.value("imputation").stacked_in
    figures: list[Text] = []
    if scale["alpha"] is not None:
        limits = format_ci(scale["alpha_ci_low"], scale["alpha_ci_high"], context.spec.level, "bounded")
        figures = [" (", statement("α", scale["alpha"], "bounded"), f", {limits}"]
        figures += [")"] if scale["omega"] is None else ["; ", statement("ω", scale["omega"], "bounded"), ")"]
    return sentence(
        f"the score for {context.names(scale['name'])} was the mean of {spelled(scale['items'], 'item')} ",
        f"rated from {range_of(scale)}" + (f", {number_word(turned)} of them reverse-scored" if turned else ""),
        "" if is_filled else f", for cases that answered {needed} of them",
        figures,
    )


def _computed(context: Context) -> Iterator[Text]:
    typed = dict(context.spec.compute)
    names = [name for name in _used(context) if name in typed]
    if 0 < len(names) <= _MOST:
        parts: list[Text] = [[context.names(name), " as ", Span(typed[name], code=True)] for name in names]
        yield sentence("the analysis computed ", series(parts, mark=";"))


def _ranked(context: Context) -> Iterator[Text]:
    for name, variable in context.data.variables.items():
        if variable.ordered and name not in context.design.factors:
            first, *_, last = (context.names.level(name, label) for label in variable.value_labels.values())
            top = len(variable.value_labels)
            yield sentence(f"the categories of {context.names(name)} were scored from 1 ({first}) to {top} ({last})")
