"""What titles and notes call things, and the sentences under tables. One that does not apply is empty."""

from collections.abc import Iterable, Sequence

from betaweight.fitting.fit import Capability
from betaweight.report.context import Context
from betaweight.report.document import Text, join, rich
from betaweight.report.numbers import f_text, statement
from betaweight.report.prose.evidence import design_size
from betaweight.report.prose.facts import effects_of
from betaweight.report.sentences import predicates, sentence
from betaweight.wording.numbers import format_number
from betaweight.wording.words import counted, listing, plural


def cases(context: Context) -> Text:
    """N, the weights and the rule for missing values."""
    n = format_number(context.data.sample.n, "count")
    return join(" ", [rich("*N* = {}{}.", n, _missing_rule(context)), weights(context)])


def _missing_rule(context: Context) -> str:
    sample = context.data.sample
    if context.data.pairs:
        return ", the smallest count of any pair (pairwise deletion)"
    if context.imputations:
        return f", pooled over {len(context.imputations)} imputations"
    if context.spec.missing == "mean" and sample.with_gaps:
        return ", with means in place of missing values"
    return ", after listwise deletion" if sample.incomplete else ""


def weights(context: Context) -> Text:
    data, said = context.data, []
    if data.precision:
        kind = "Sampling weights: {}." if context.spec.sampling_weights else "Weighted least squares, by {}."
        said.append(rich(kind, data.precision))
    if data.frequency:
        said.append(rich("Frequency weights: {}.", data.frequency))
    return join(" ", said)


def errors(context: Context, classical: bool = False, counts: bool = True) -> Text:
    """The kind of standard errors. The classical kind is named only on request, and `counts` are of the clusters."""
    fit = context.fit
    if not fit.has(Capability.TESTS):
        return "Shrunken coefficients have no standard errors or tests."
    if fit.perfect:
        return "The fit is perfect, so standard errors and tests are undefined."
    if fit.se_kind == "survey":
        size = f" ({design_size(context)})" if counts else ""
        return f"Standard errors and tests allow for the survey's design{size}."
    if context.spec.cluster:
        asides = [counted(context.model.clusters, "cluster")] if counts else []
        asides += ["CR2, with Satterthwaite's degrees of freedom"] if fit.se_kind == "cr2" else []
        aside = f" ({'; '.join(asides)})" if asides else ""
        return f"Standard errors and tests are clustered by {context.spec.cluster}{aside}."
    if fit.se_kind != "classical":
        return rich("Standard errors and tests are robust ({}).", fit.se_kind.upper())
    return "Standard errors are conventional." if classical else ""


def reference(context: Context, name: str) -> str | None:
    """A factor's reference level. None if every level has a column of its own."""
    count, codings = len(context.design.factors[name].levels), context.design.codings
    return context.reference(name) if any(len(each[name]) < count for each in codings if name in each) else None


def coding(context: Context, terms: Iterable[int]) -> Text:
    factors = [name for name in context.predictors(terms) if name in context.design.factors]
    levels = [f"{level} for {term_labels(context, [name])}" for name in factors if (level := reference(context, name))]
    return f"Reference {plural(len(levels), 'level')}: {listing(levels, most=40)}." if levels else ""


def references_differ(context: Context, names: list[str]) -> Text:
    text = "**The reference level of {} differs between groups**, so its coefficients cannot be compared."
    return rich(text, term_labels(context, names)) if names else ""


def knots(context: Context, terms: Iterable[int]) -> str:
    found, value = context.design.knots, context.labels.value
    return " ".join(
        f"The spline of {term_labels(context, [name])} has knots at {listing(value(name, at) for at in found[name])}."
        for name in context.predictors(terms)
        if name in found
    )


def centring(context: Context) -> Text:
    design = context.design
    if not design.centred:
        return ""
    ordinal = " (ordinal ones on their medians)" if context.spec.ordinal else ""
    said = [f"numeric predictors are centred on their means{ordinal}"] if design.centres else []
    said += ["levels are weighted equally"] if design.factors else []
    return sentence(predicates(said)) if said else ""


def conditional(context: Context, terms: Iterable[int]) -> Text:
    if not (above := [term for term in terms if context.formula.requires[term]]):
        return ""
    levels = ", or at their reference levels" if any(context.design.codings[term] for term in above) else ""
    where = "at their centres" if context.design.centred else f"at 0{levels}"
    return f"Lower-order coefficients are conditional: they hold with the variables of the higher-order terms {where}."


def fit(context: Context) -> Text:
    found = context.model.fit
    adjusted = "" if context.spec.penalised else statement("adjusted R²", found.adj_r2, "r2")
    return join(", ", [statement("R²", found.r2, "r2"), adjusted, f_text(vars(found))]) + "."


def joint_tests(context: Context) -> Sequence[Text]:
    """A paper's text tests a term with several coefficients as a whole, and it has no other table of that."""
    effects = effects_of(context) if context.paper and not context.spec.penalised else ()
    tests = {each.term.name: f_text(each.omnibus._asdict()) for each in effects if each.omnibus and not each.above}
    return [rich("Test of {}: {}.", term_labels(context, [name]), test) for name, test in tests.items() if test][:12]


def origin(context: Context) -> Text:
    if context.formula.intercept:
        return ""
    return rich("There is no intercept, so *R*² and β are measured about zero.")


def searched(context: Context) -> Text:
    return rich("A search chose the terms, so *p* values and *R*² are optimistic.") if context.selected else ""


def brief(context: Context) -> Text:
    """What a table of the final model needs in order to stand alone, as it may in a paper."""
    return join(" ", [cases(context) if context.full else "", errors(context)])


def with_name(context: Context, name: str, label: str) -> str:
    """For a paper's first table, where its text calls the variable by name."""
    is_wanted = context.paper and context.names.goes_by_name(name) and f"({name})" not in label
    return f"{label} ({name})" if is_wanted else label


def outcome_label(context: Context) -> str:
    return set_off(context.short_labels.outcome)


def term_labels(context: Context, names: Iterable[str], most: int = 8) -> str:
    """Terms as in a sentence."""
    return listing((set_off(context.short_labels.term(name)) for name in names), most=most)


def is_stepped(context: Context) -> bool:
    return any(model.step.move for model in context.analysis.models)


def of_final(context: Context, word: str = "of") -> str:
    """For a title, where there are several models."""
    return f" {word} the Final Model" if len(context.analysis.models) > 1 else ""


def set_off(label: str) -> str:
    """A label for use in a sentence, in quotes if it could be taken for a part of the sentence."""
    return f"“{label}”" if ", " in label or "?" in label or "…" in label else label
