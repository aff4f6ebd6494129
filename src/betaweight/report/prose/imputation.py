"""How missing values were imputed, as a reviewer needs it, and what that changed."""

from collections.abc import Iterator

import polars as pl

from betaweight.analysis.imputation.section import Imputation
from betaweight.design.design import INTERCEPT
from betaweight.report.context import Context
from betaweight.report.document import Text
from betaweight.report.prose.references import cite
from betaweight.report.sentences import in_series, percent, sentence
from betaweight.wording.numbers import format_number
from betaweight.wording.words import plural, spelled


def imputation_method(context: Context) -> Iterator[Text]:
    found: Imputation = context.analysis.value("imputation")
    if found.incomplete:
        plan, parts = context.data.study.plan, dict[str, str]()
        scales = {item: name for name, scale in (plan.scales if plan else {}).items() for item in scale.items}
        for name, share in found.variables.sort("missing", descending=True, maintain_order=True)[
            "name", "share"
        ].rows():
            whose = f"any item of {context.names(scales[name])}" if name in scales else context.names(name)
            parts.setdefault(whose, f"{'at most ' if name in scales else ''}{percent(share)} for {whose}")
        shares = in_series(parts.values(), most=7)
        yield sentence(f"values were missing for {spelled(found.incomplete, 'case')}; the share missing was {shares}")
    if found.stacked_in:
        yield sentence(f"the data held {spelled(found.m, 'imputation')} of the missing values")
    else:
        yield from _drawing(context, found)
    yield sentence(
        ["estimates were pooled by Rubin's rules", cite("Rubin, 1987")],
        [" with small-sample degrees of freedom", cite("Barnard & Rubin, 1999")],
        [", joint tests by the D1 statistic", cite("Li et al., 1991")],
        ", and the multiple correlation by Fisher's transformation",
    )


def _drawing(context: Context, found: Imputation) -> Iterator[Text]:
    data, methods = context.data, found.variables["method"]
    yield sentence(
        f"on the assumption that they were missing at random, they were imputed {found.m} times by chained equations",
        cite("van Buuren, 2018"),
        f", with {found.rounds} iterations and seed {found.seed}",
        ", separately in each group" if context.analysis.group else "",
    )
    used = ["all variables of the analysis"]
    if found.auxiliary:
        nouns = in_series(map(context.names, found.auxiliary), most=10)
        used.append(f"the auxiliary {plural(len(found.auxiliary), 'variable')} {nouns}")
    used += ["the weights"] if data.precision else []
    if data.cluster or context.spec.strata:
        used.append(f"a random intercept for each {'cluster' if data.cluster else 'stratum'}")
    yield sentence(f"the imputation model held {in_series(used)}")
    ways = {
        "matching": "numeric variables were imputed by Bayesian linear regression with the residuals of matched cases",
        "logistic": "categorical variables were imputed by Bayesian logistic regression",
    }
    yield sentence(in_series(way for kind, way in ways.items() if methods.str.starts_with(kind).any()))
    if weighted := in_series(map(context.names, found.variables.filter(methods.str.ends_with("weighted"))["name"])):
        yield sentence(
            f"candidate values of {weighted} were weighted by the likelihood of the analysis model, "
            "so that the imputations were compatible with its nonlinear terms"
        )
    plan = data.study.plan
    if plan and any(name in found.predictors for scale in plan.scales.values() for name in scale.items):
        yield "Items were imputed, and the scales were then scored from them."
    yield sentence(
        "the means and standard deviations of the imputed values ",
        "showed no drift" if found.settled else "were still drifting",
        " in the second half of the iterations",
    )


def imputation_results(context: Context) -> Iterator[Text]:
    if not context.imputations:
        return
    slopes = context.analysis.table("pooling").filter(pl.col("name") != INTERCEPT)["fmi"].drop_nulls().to_list()
    if not slopes:
        return
    low, high = (format_number(each, "bounded") for each in (min(slopes), max(slopes)))
    where = f" in the equation of {context.names.outcome}" if context.spec.mediator else ""
    share = low if low == high else f"between {low} and {high}"
    yield sentence(f"the fraction of missing information of the slopes{where} was {share}")
    pooled = {each["name"]: each for each in context.model.coefficients.to_dicts()}
    complete = [row for row in context.records("complete_cases") if row["name"] != INTERCEPT and row["p"] is not None]
    differing = [
        context.names.coefficient(each["name"])
        for each in complete
        if (significant := context.significant(each["p"])) != context.significant(pooled[each["name"]]["p"])
        or (significant and each["b"] * pooled[each["name"]]["b"] < 0)
    ]
    if complete:
        verdict = f"the significance or sign differed for {in_series(differing, most=6)}"
        same = f"the same slopes{where} were significant, with the same signs"
        yield sentence(f"in the {spelled(complete[0]['n'], 'complete case')} alone, ", verdict if differing else same)
