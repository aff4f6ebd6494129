"""What the checks found. The findings decide what counts as a problem; a check that finds nothing proves nothing."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from betaweight.analysis.diagnostics.case_statistics import flagging
from betaweight.analysis.diagnostics.checks import Check, check_results
from betaweight.analysis.finding import Finding
from betaweight.report.context import Context
from betaweight.report.document import Text
from betaweight.report.numbers import f_text, format_p, format_test, statement
from betaweight.report.prose import cautions
from betaweight.report.prose.facts import effects_of, findings_by_code, findings_of, terms_by_name
from betaweight.report.prose.mediation import equations_of, has_mediation
from betaweight.report.prose.phrases import term_list
from betaweight.report.prose.references import cite
from betaweight.report.sentences import clauses, in_series, sentence, series
from betaweight.wording.numbers import format_number
from betaweight.wording.words import plural, spelled

# Each check's finding, and what it looks for. The order of rows seldom means anything, so Durbin-Watson's test is
# told only where it raised a finding.
_CHECKS = {
    "reset": ("nonlinearity", "nonlinearity"),
    "breusch_pagan": ("unequal_variance", "unequal variance"),
    "shapiro_wilk": ("non_normal", "non-normality"),
    "outlier": ("outlier", "outliers"),
}
_METHODS = {
    "reset": ("the RESET test", "Ramsey, 1969"),
    "breusch_pagan": ("the studentized Breusch–Pagan test", "Koenker, 1981"),
    "shapiro_wilk": ("the Shapiro–Wilk test", "Shapiro & Wilk, 1965"),
    "skewness_kurtosis": ("a test of skewness and kurtosis", None),
    "outlier": ("a Bonferroni test for outliers", None),
}
_PROBLEM_NAMES = {
    "nonlinearity": "{curve}{}",
    "unequal_variance": "unequal variance",
    "non_normal": "non-normal residuals",
    "outlier": "at least one outlier",
    "autocorrelation": "serial correlation",
    "missed_interaction": "an interaction{} that the model lacks",
    "repeated_cases": "rows that may not be independent",
    "influential": "{cases} with a large influence on a coefficient",
    "collinearity": "strong collinearity",
    "binary_outcome": "an outcome with only two values",
    "floor_ceiling": "many cases at one end of the scale",
    "suspicious_code": "values that may be codes for missing data",
    "small_sample": "a small sample for the size of the model",
    "few_clusters": "a small number of clusters",
}
_NEED_SPREAD = ("breusch_pagan", "shapiro_wilk", "outlier")  # not judged for an outcome with two values


def checks_method(context: Context) -> Iterator[Text]:
    checks = check_results(context.analysis) if _is_checked(context) and context.has_cases else {}
    if ran := [checks[key] for key in _CHECKS if checks and not _failed(checks[key])]:
        tests: list[Text] = [[_METHODS[each.name][0], cite(_METHODS[each.name][1])] for each in ran]
        screen = ["a screen for omitted interactions"] if "missed_interaction" in findings_by_code(context) else []
        where = f" of imputation {context.imputations[0]}" if context.imputations else ""
        where = " of the complete cases" if context.data.pairs else where
        yield sentence(f"the residuals{where} were checked with ", series([*tests, "Cook's distance", *screen]))


def checks_sentences(context: Context) -> list[list[Text]]:
    """In full, by paragraph."""
    if not _is_checked(context):
        return [] if context.perfect or context.spec.penalised else [list(cautions.limitations(context))]
    checks = [*_residuals(context), *cautions.collinearity(context), *_mediators(context)]
    rest = [*cautions.suppression(context), *cautions.limitations(context), *cautions.robustness(context)]
    return [checks, rest] if len(rest) > 1 else [[*checks, *rest]]


def brief_checks(context: Context) -> Iterator[Text]:
    """One sentence for each equation, which names every problem that bears on the numbers."""
    if not _is_checked(context):
        return
    yield from _diagnosis(context, findings_of(context), named=bool(context.spec.mediator))
    yield from (*_mediators(context), *cautions.robustness(context))


def _diagnosis(context: Context, findings: Sequence[Finding], named: bool) -> Iterator[Text]:
    """A test can be significant without raising a finding, and a reader must not take it to have passed."""
    problems, codes = _problems(context, findings), {each.code for each in findings}
    judged = _judged(context, findings)
    rest = {_sought(context, key): check.p for key, check in judged.items() if _CHECKS[key][0] not in codes}
    claims = [] if context.has_cases else ["the residuals could not be checked"]
    claims += [f"diagnostics pointed to {problems}"] if problems else []
    if slight := [noun for noun, p in rest.items() if context.significant(p)]:
        subject = f"the {plural(len(slight), 'test')} for {in_series(slight)} {plural(len(slight), 'was', 'were')}"
        claims.append(f"{subject} {'also ' if problems else ''}significant")
    elif rest and not problems:
        claims.append(f"the residuals showed no significant sign of {in_series(rest, 'or')}")
    where = f"in the equation of {context.names.outcome}, " if named else ""
    yield from (sentence("" if at else where, claim) for at, claim in enumerate(claims))


def _sought(context: Context, key: str) -> str:
    """With no number in the model, nothing can bend."""
    is_additive = key == "reset" and context.design.factors.keys() >= {*context.predictors()}
    return "interactions beyond the model (RESET)" if is_additive else _CHECKS[key][1]


def _is_checked(context: Context) -> bool:
    return not context.perfect and not context.spec.penalised and bool(effects_of(context))


def _problems(context: Context, findings: Sequence[Finding]) -> str:
    found = {each.code: each for each in findings if each.level == "warning" or each.code in dict(_CHECKS.values())}
    if not any(map(context.names.is_date, context.formula.sources)):
        found.pop("autocorrelation", None)  # the reader of a cross-section knows nothing of the file's order
    nouns = []
    for code in (code for code in _PROBLEM_NAMES if code in found):
        about = term_list(context, filter(terms_by_name(context).get, found[code].about), 4)
        about = about and (f" (in {about})" if code == "nonlinearity" else f" between {about}")
        cases = spelled(found[code].evidence["cases"], "case") if code == "influential" else ""
        noun = _PROBLEM_NAMES[code].format(about, curve=_sought(context, "reset"), cases=cases)
        allow = "do not allow" if context.spec.se_kind == "classical" else "allow"
        nouns.append(f"{noun} (which the standard errors {allow} for)" if code == "unequal_variance" else noun)
    return in_series(nouns) + ("; no flagged case was removed" if found.keys() & {"outlier", "influential"} else "")


def _mediators(context: Context) -> Iterator[Text]:
    found = replace(context, sections=("checks",)).findings if context.spec.mediator else []
    for own in equations_of(context)[:-1] if has_mediation(context) else ():
        its = [each for each in found if each.evidence.get("equation") == own.analysis.outcome]
        yield from _diagnosis(own, its, named=True)
    for each in (each for each in found if each.code == "mediator_interaction"):
        focus, mediator = map(context.names, each.about)
        test = f_text(each.evidence)
        yield sentence(f"the model omits an interaction of {focus} and {mediator} that the data suggest, ", test)


def _failed(check: Check) -> bool:
    return check.reason is not None or check.p != check.p


def _judged(context: Context, findings: Sequence[Finding]) -> dict[str, Check]:
    checks, levels = check_results(context.analysis) if context.has_cases else {}, {e.code: e.level for e in findings}
    unjudged = list(_NEED_SPREAD) if "binary_outcome" in levels else []
    if "nonlinearity" not in levels and levels.get("missed_interaction") == "warning":
        unjudged.append("reset")  # the product accounts for any curve
    return {key: checks[key] for key in _CHECKS if key in checks and key not in unjudged and not _failed(checks[key])}


def _residuals(context: Context) -> Iterator[Text]:
    """The verdict, and then each test. What is not about the residuals is told among the cautions."""
    found = [each for each in findings_of(context) if each.code not in cautions.CODES]
    yield from _diagnosis(context, found, named=False)
    if not context.has_cases:
        return
    checks, judged = check_results(context.analysis), _judged(context, findings_of(context))
    tests: list[Text] = [[f"for {_sought(context, key)}, ", _test(check)] for key, check in judged.items()]
    if "autocorrelation" in findings_by_code(context):
        tests.append(["for correlated residuals in neighbouring rows, ", _test(checks["durbin_watson"])])
    yield sentence("the tests gave, ", clauses(tests)) if tests else ""
    yield from (*_not_run(context, checks), *(_influence(context) if judged else ()))


def _test(check: Check) -> Text:
    match check.name:
        case "reset":
            return ["RESET ", format_test("F", (check.df, check.df2), check.statistic, check.p)]
        case "breusch_pagan" | "skewness_kurtosis":
            name = "Breusch–Pagan " if check.name == "breusch_pagan" else "skewness–kurtosis "
            return [name, format_test("χ²", [check.df], check.statistic, check.p)]
        case "shapiro_wilk":
            return ["Shapiro–Wilk ", statement("W", check.statistic, "r2"), ", ", format_p(check.p)]
        case "durbin_watson":
            return ["Durbin–Watson ", statement("d", check.statistic, "statistic"), ", ", format_p(check.p)]
    size = format_number(check.statistic, "statistic") if abs(check.statistic) < float("inf") else ""
    residual = size and f"most extreme studentized deleted residual = {size} ({check.about}), "
    return [residual, "Bonferroni ", format_p(check.p)]


def _not_run(context: Context, checks: Mapping[str, Check]) -> Iterator[Text]:
    by_reason: dict[str, list[str]] = {}
    for key, (_, problem) in _CHECKS.items():
        if _failed(checks[key]):
            reason = (checks[key].reason or "The test is undefined here.").removesuffix(".")
            by_reason.setdefault(reason[0].lower() + reason[1:], []).append(problem)
    for reason, problems in by_reason.items():
        yield sentence(f"no test of {in_series(problems, 'or')} could be run, as {reason}")


def _influence(context: Context) -> Iterator[Text]:
    flagged = flagging(context.fit)
    for finding in findings_by_code(context).get("influential", ()):
        found = finding.evidence
        rows = f"{plural(len(found['rows']), 'row')} {in_series(map(str, found['rows']))}"
        before, after = (format_number(found[key]) for key in ("b", "b_without"))
        yield sentence(
            f"leaving out {spelled(found['cases'], 'influential case')} ({rows}) would move the coefficient of ",
            f"{context.names.coefficient(found['name'])} from {before} to {after}",
        )
    if "influential" not in findings_by_code(context):
        defined = " that could be computed" if "lone_case" in findings_by_code(context) else ""
        yield sentence(f"the largest Cook's distance{defined} was {format_number(flagged.largest_cook)}")
