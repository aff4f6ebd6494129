"""What else bears on the conclusions: overlap among the predictors, the outcome's shape, the size of the sample."""

from collections.abc import Iterator

from betaweight.analysis.diagnostics.collinearity import VIF_NOTE
from betaweight.report.context import Context
from betaweight.report.document import Text, rich
from betaweight.report.numbers import statement
from betaweight.report.prose.facts import effects_of, findings_by_code, predictors_of, records_of, terms_by_name
from betaweight.report.prose.phrases import noun_of, term_list
from betaweight.report.sentences import in_series, percent, sentence
from betaweight.wording.numbers import format_number
from betaweight.wording.words import plural, spelled

CODES = ("collinearity", "binary_outcome", "floor_ceiling", "suspicious_code", "small_sample", "few_clusters")
_VARIANTS = {
    "hc3": "HC3 standard errors",
    "bootstrap": "bootstrap intervals",
    "without_flagged": "any flagged cases removed",
    "listwise": "listwise deletion",
    "pairwise": "pairwise deletion",
    "mean": "mean substitution",
}


def collinearity(context: Context) -> Iterator[Text]:
    if len(predictors_of(context)) < 2 or not context.formula.intercept:
        return
    is_coded = context.has_products or any(effect.omnibus for effect in effects_of(context))
    opening = "once the coding of the terms is allowed for, " if is_coded else ""
    if "collinearity" in findings_by_code(context):
        finding = findings_by_code(context)["collinearity"][0]
        found = list(finding.evidence["vif"].items())
        parts = [f"{format_number(vif, 'statistic')} for {term_list(context, [term], 2)}" for term, vif in found[:4]]
        serious = finding.level == "warning"
        degree, result = ("strongly", "hard to tell apart") if serious else ("moderately", "less precisely estimated")
        noun = plural(len(parts), "a variance inflation factor", "variance inflation factors")
        yield sentence(
            f"{opening}the predictors overlapped {degree}, with {noun} of {in_series(parts)}",
            ", among others" if len(found) > len(parts) else "",
            f", so their separate associations are {result}",
        )
    elif factors := context.model.coefficients["vif"].drop_nulls().to_list():
        # A coefficient's own factor also counts its overlap with its term's other columns, and with its parts.
        coding = f", but once the coding of the terms is allowed for, none reached {VIF_NOTE:g}"
        claim = f"the largest variance inflation factor of a coefficient was {format_number(max(factors), 'statistic')}"
        yield sentence(claim, coding if max(factors) >= VIF_NOTE else "")


def suppression(context: Context) -> Iterator[Text]:
    """A reader who has the table of correlations would otherwise take this for a misprint."""
    effects = {effect.first.name: effect for effect in effects_of(context)}
    for finding in findings_by_code(context).get("suppression", ()):
        name, *because = finding.about
        if (effect := effects.get(name)) is None:  # under a product, its coefficient is not reported
            continue
        change = "changed sign" if finding.evidence["pattern"] == "reversed" else "reached significance only"
        others = term_list(context, filter(terms_by_name(context).get, because), 4) or "the other predictors"
        claim = f"the association with {noun_of(context, effect)} {change} after adjustment for {others}"
        yield sentence(claim, " (zero-order ", statement("r", finding.evidence["r"], "bounded"), ")")


def limitations(context: Context) -> Iterator[Text]:
    findings = findings_by_code(context)
    if "binary_outcome" in findings:
        claim = "as the outcome took only two values, this is in effect a linear probability model"
        yield sentence(claim, ", whose residuals cannot be normal or of equal variance")
    if "floor_ceiling" in findings:
        yield from _pile_up(context)
    if names := [context.names(name) for each in findings.get("suspicious_code", ()) for name in each.about]:
        yield sentence(
            f"some values of {in_series(names, most=5)} look like codes for missing data but were used as given"
        )
    if names := [context.names(name) for each in findings.get("nominal_as_number", ()) for name in each.about]:
        yield sentence(f"the labelled codes of {in_series(names, most=5)} were treated as an evenly spaced scale")
    if "lone_case" in findings:
        yield sentence("at least one coefficient rests on a single case, which the model fits exactly (leverage of 1)")
    if "small_sample" in findings and effects_of(context):
        sizes = f"{spelled(context.data.sample.n, 'case')} for {spelled(context.model.fit.df1, 'slope')}"
        yield rich("With {}, the sample was small for the model, so *R*² probably overstates its fit.", sizes)
    if "few_clusters" in findings:
        yield sentence(f"with only {spelled(context.model.clusters, 'cluster')}, the standard errors may be too small")


def _pile_up(context: Context) -> Iterator[Text]:
    ends = sorted((each.evidence for each in findings_by_code(context)["floor_ceiling"]), key=lambda end: -end["share"])
    shown = in_series([f"{percent(each['share'])} of cases at its {each['end']} value" for each in ends])
    yield sentence(f"the outcome had {shown}, which may flatten the slopes if the scale cuts off real differences")


def robustness(context: Context) -> Iterator[Text]:
    """Only where it was asked for, as it can be slow."""
    rows = records_of(context, "robustness") if "robustness" in context.spec.sections else []
    owners = {row.name: effect for effect in effects_of(context) for row in effect.coefficients}
    rows = [row for row in rows if row["holds"] is not None and row["name"] in owners and row["variant"] in _VARIANTS]
    if rows:
        tried = in_series(_VARIANTS[variant] for variant in dict.fromkeys(row["variant"] for row in rows))
        nouns = dict.fromkeys(noun_of(context, owners[row["name"]]) for row in rows if not row["holds"])
        changed = in_series(nouns, most=6)
        result = f"a conclusion changed for {changed}" if changed else "no coefficient's test changed its verdict"
        yield sentence(f"in sensitivity analyses with {tried}, {result}")
