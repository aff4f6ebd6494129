"""What the checks found. The findings decide what counts as a problem; a check that finds nothing proves nothing."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from betaweight.analysis.diagnostics.case_statistics import flagging
from betaweight.analysis.diagnostics.checks import Check, check_results
from betaweight.analysis.finding import Finding
from betaweight.report.context import Context
from betaweight.report.document import Spans, Text, spans, stat
from betaweight.report.numbers import f_text, format_p, format_test, statement
from betaweight.report.prose import cautions
from betaweight.report.prose.facts import bootstrap_rows, effects_of, findings_by_code, terms_by_name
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
    "nonlinearity": "nonlinearity{}",
    "unequal_variance": "unequal variance",
    "non_normal": "non-normal residuals",
    "outlier": "an outlier",
    "autocorrelation": "serial correlation",
    "missed_interaction": "an interaction{} that the model lacks",
    "repeated_cases": "rows that may not be independent",
    "influential": "influential cases",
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
    found = _problems(context, [each for own in findings_by_code(context).values() for each in own])
    where = f"in the equation of {context.names.outcome}, " if context.spec.mediator else ""
    if not context.has_cases:
        yield sentence("the residuals could not be checked", found and f"; diagnostics pointed to {found}")
    else:
        claims = filter(None, (found and f"diagnostics pointed to {found}", _unflagged(context, found)))
        yield from (sentence("" if at else where, claim) for at, claim in enumerate(claims))
    yield from (*_mediators(context), *cautions.robustness(context))


def _unflagged(context: Context, found: str) -> str:
    """A test can be significant without raising a finding, and a reader must not take it to have passed."""
    tests = {_CHECKS[key]: check.p for key, check in _judged(context).items()}
    rest = {noun: p for (code, noun), p in tests.items() if code not in findings_by_code(context)}
    if slight := [noun for noun, p in rest.items() if context.significant(p)]:
        return f"the residuals {'also ' if found else ''}showed significant but minor signs of {in_series(slight)}"
    return f"the residuals showed no significant sign of {in_series(rest, 'or')}" if rest and not found else ""


def _is_checked(context: Context) -> bool:
    return not context.perfect and not context.spec.penalised and bool(effects_of(context))


def _problems(context: Context, findings: Sequence[Finding]) -> str:
    found = {each.code: each for each in findings if each.level == "warning" or each.code in dict(_CHECKS.values())}
    if not any(map(context.names.is_date, context.formula.sources)):
        found.pop("autocorrelation", None)  # the reader of a cross-section knows nothing of the file's order
    nouns = []
    for code in (code for code in _PROBLEM_NAMES if code in found):
        about = _about(context, found[code])
        about = about and (f" (in {about})" if code == "nonlinearity" else f" between {about}")
        noun = _PROBLEM_NAMES[code].format(about)
        allow = "do not allow" if context.spec.se_kind == "classical" else "allow"
        nouns.append(f"{noun} (which the standard errors {allow} for)" if code == "unequal_variance" else noun)
    return in_series(nouns) + ("; the flagged cases were retained" if found.keys() & {"outlier", "influential"} else "")


def _mediators(context: Context) -> Iterator[Text]:
    found = replace(context, sections=("checks",)).findings if context.spec.mediator else []
    for name in dict.fromkeys(each.evidence["equation"] for each in found if "equation" in each.evidence):
        if problems := _problems(context, [each for each in found if each.evidence.get("equation") == name]):
            yield sentence(f"in the equation of {context.names(name)}, diagnostics pointed to {problems}")
    for each in (each for each in found if each.code == "mediator_interaction"):
        focus, mediator = map(context.names, each.about)
        test = f_text(each.evidence)
        yield sentence(f"the model omits an interaction of {focus} and {mediator} that the data suggest, ", test)


def _failed(check: Check) -> bool:
    return check.reason is not None or check.p != check.p


def _judged(context: Context) -> dict[str, Check]:
    checks, found = check_results(context.analysis) if context.has_cases else {}, findings_by_code(context)
    unjudged = list(_NEED_SPREAD) if "binary_outcome" in found else []
    if "nonlinearity" not in found and any(each.level == "warning" for each in found.get("missed_interaction", ())):
        unjudged.append("reset")  # the product accounts for any curve
    return {key: checks[key] for key in _CHECKS if key in checks and key not in unjudged and not _failed(checks[key])}


def _residuals(context: Context) -> Iterator[Text]:
    if not context.has_cases:
        yield sentence("without the raw data, the residuals could not be checked")
        return
    checks, judged = check_results(context.analysis), _judged(context)
    yield from (*_missed_and_repeated(context), *_verdicts(context, judged))
    if "autocorrelation" in findings_by_code(context):
        yield _autocorrelation(context, checks["durbin_watson"])
    yield from _not_run(context, checks)
    yield from _influence(context) if judged else ()


def _missed_and_repeated(context: Context) -> Iterator[Text]:
    for finding in findings_by_code(context).get("missed_interaction", ()):
        pair, p = _about(context, finding), format_p(finding.evidence["p"])
        claim = f"an exploratory test pointed to an interaction between {pair} that the model lacks (Bonferroni "
        yield sentence(claim, p, "), so their coefficients are averages")
    for finding in findings_by_code(context).get("repeated_cases", ()):
        yield sentence(f"some rows shared a value of {finding.about[0]}, but were treated as independent")


def _verdicts(context: Context, checks: Mapping[str, Check]) -> Iterator[Text]:
    """The problems, then the tests that are significant without amounting to one, then the rest."""
    found = findings_by_code(context)
    flagged = [key for key in checks if _CHECKS[key][0] in found]
    yield from (_PROBLEMS[key](context, checks[key], found[_CHECKS[key][0]][0]) for key in flagged)
    rest = [(each.p, spans([_CHECKS[key][1], ", ", _test(each)])) for key, each in checks.items() if key not in flagged]
    if slight := [text for p, text in rest if context.significant(p)]:
        subject = "there were also" if flagged else "the residuals showed"
        yield sentence(f"{subject} weak signs of ", clauses(slight))
    if quiet := [text for p, text in rest if not context.significant(p)]:
        subject = "there was" if flagged or slight else "the residuals showed"
        yield sentence(f"{subject} no significant evidence of ", clauses(quiet, "or"))


def _test(check: Check) -> Text:
    match check.name:
        case "reset":
            return ["RESET ", format_test("F", (check.df, check.df2), check.statistic, check.p)]
        case "breusch_pagan":
            return ["Breusch–Pagan ", format_test("χ²", [check.df], check.statistic, check.p)]
        case "skewness_kurtosis":
            return ["skewness–kurtosis ", format_test("χ²", [check.df], check.statistic, check.p)]
        case "shapiro_wilk":
            return ["Shapiro–Wilk ", statement("W", check.statistic, "r2"), ", ", format_p(check.p)]
        case "durbin_watson":
            return ["Durbin–Watson ", statement("d", check.statistic, "statistic"), ", ", format_p(check.p)]
    size = format_number(check.statistic, "statistic") if abs(check.statistic) < float("inf") else ""
    return [f"most extreme studentized deleted residual = {size}, " if size else "", "Bonferroni ", format_p(check.p)]


def _about(context: Context, finding: Finding) -> str:
    return term_list(context, filter(terms_by_name(context).get, finding.about), 4)


def _nonlinearity(context: Context, check: Check, finding: Finding) -> Spans:
    square = "test of an added square, Bonferroni " + format_p(check.sizes["bend_p"])
    if about := _about(context, finding):
        claim = f"the relation with {about} appeared to bend"
        return sentence(claim, " (", square, "), so the model describes it only roughly")
    evidence = _test(check) if check.p <= check.sizes["bend_p"] else square
    return sentence("the residuals followed a curve, ", evidence, ", so the model may miss a bend or an interaction")


def _unequal_variance(context: Context, check: Check, finding: Finding) -> Spans:
    about, evidence = _about(context, finding) or "the predicted value", _test(check)
    if check.p >= 0.05:  # the finding rests on a more focused test
        focused = min(check.sizes["p_one"], check.sizes["p_predicted"])
        evidence = [format_p(focused), " in a test of that trend (overall ", evidence, ")"]
    is_robust = context.spec.se_kind != "classical"
    meaning = "which the robust standard errors allow for" if is_robust else "so the standard errors may be wrong"
    return sentence(f"the spread of the residuals changed with {about}, ", evidence, f", {meaning}")


def _non_normal(context: Context, check: Check, finding: Finding) -> Spans:
    shape = (format_number(check.sizes[key], "statistic") for key in ("skewness", "kurtosis"))
    meaning: Text = ["so the ", stat("p"), " values and intervals are approximate"]
    if finding.level == "note":
        meaning = (
            "which makes the bootstrap intervals the safer guide"
            if bootstrap_rows(context)
            else "which matters little for the tests in a sample of this size"
        )
    claim = "the residuals were not normally distributed (skewness = {}, excess kurtosis = {}), ".format(*shape)
    return sentence(claim, _test(check), ", ", meaning)


def _autocorrelation(context: Context, check: Check) -> Spans:
    meaning = (
        "the standard errors allow for that only within clusters"
        if context.spec.cluster
        else "if the rows run in time or in groups, the cases are not independent and the standard errors may be wrong"
    )
    return sentence("residuals of neighbouring rows were correlated, ", _test(check), f"; {meaning}")


def _outlier(context: Context, check: Check, _: Finding) -> Spans:
    claim = f"the case in {check.about} lay further from its prediction than chance would explain"
    return sentence(claim, " (", _test(check), ") and was retained")


_PROBLEMS = dict(zip(_CHECKS, (_nonlinearity, _unequal_variance, _non_normal, _outlier), strict=True))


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
