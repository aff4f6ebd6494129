"""What the written results say about each kind of model. The data are simulated.

Numbers are compared with the result's own tables, which other tests check against R: the job here is to attach them to
the right words.
"""

import datetime as dt
import math
import re

import numpy as np
import polars as pl
import pytest

import betaweight as bw
from betaweight.analysis.effects.means import comparisons_within
from betaweight.fitting.passes import Passes
from betaweight.report.document import plain, spans
from betaweight.report.prose import paper_text, summary

N = 200
DIRECTION = re.compile(r"\b(higher|lower|positive|negative|increase|decrease|upward|downward)\b(?!-order)")
FORBIDDEN = re.compile(
    r"\b(None(?! of)|nan|inf|not available|assumptions? (was|were) met|no effect|caus(e|es|ed)|impact)\b"
    r"|p = \.000|−0\.00\b|  |\.\.| [,;.](?!\d)|\(\)|--\w|[{}∞]|^[a-z]{2,} "
)


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(7)
    age, support, stress = rng.normal(50, 10, N), rng.normal(5, 1, N), rng.normal(30, 6, N)
    site, sex = rng.choice(["East", "North", "South"], N), rng.choice(["female", "male"], N)
    day, income, error = rng.integers(0, 2500, N), np.exp(rng.normal(10, 0.6, N)), rng.normal(size=N)
    recovery = 60 - 0.3 * age + 3 * support + 4 * (site == "North") + 3 * (sex == "male") + 3 * error
    frame = {
        "age": age,
        "support": support,
        "stress": stress,
        "site": site,
        "sex": sex,
        "income": income,
        "visit": [dt.date(2015, 1, 1) + dt.timedelta(int(each)) for each in day],
        "treated": rng.integers(0, 2, N),
        "clinic": rng.integers(0, 12, N),
        "w": rng.uniform(0.5, 2, N),
        "count": rng.integers(1, 4, N),
        "noise": rng.normal(size=N),
        "static": rng.normal(size=N),
        "ward": ["one"] + ["many", "more"] * (N // 2 - 1) + ["many"],
        "gappy": np.where(np.arange(N) % 10 == 0, np.nan, stress),
        "total": age + support,
        "recovery": recovery,
        "moderated": 0.3 * (support - 5) * (stress - 22) + 2 * error,
        "crossed": 2 * support * (site == "North") + 4 * (site == "South") * (sex == "male") + error,
        "arched": 100 - 0.05 * (age - 55) ** 2 + 2 * error,
        "cost": np.exp(0.2 * support + 0.5 * np.log(income) + 0.2 * error),
        "trend": day / 365.25 * 2 + income / 10_000 + error,
        "fanned": support + np.exp(stress / 6 - 5) * error,
    }
    return pl.DataFrame(frame)


def row(result, name):
    return result.coefficients.row(by_predicate=pl.col("name") == name, named=True)


def texts(result):
    return plain(summary(result.analysis)), result.text.short, result.text.long


def sentences(text):
    return re.split(r"(?<!vs)\.\s+", text)


def saying(text, words):
    found = [each for each in sentences(text) if words in each]
    assert len(found) == 1, text
    return found[0]


MODELS = [
    ("recovery ~ age + support + site + sex + noise", {}),
    ("recovery ~ age", {"then": ["support + site", "noise", "support:site"]}),
    ("recovery ~ age + support + noise", {"then": ["static + site", "age"], "method": "enter,backward,remove"}),
    ("recovery ~ age + support + site + noise", {"method": "stepwise", "bootstrap": 200, "show": "all"}),
    ("recovery ~ age + support + noise", {"method": "forward", "f_enter": 4, "max_steps": 1, "se": "hc3"}),
    ("recovery ~ age * support + noise", {"method": "subsets", "criterion": "cp"}),
    ("recovery ~ noise + static", {"method": "backward", "p_remove": 0.001}),
    ("recovery ~ age", {"then": ["noise + static"], "method": "forward", "p_enter": 0.001}),
    ("recovery ~ age + support", {"weights": "w", "frequency": "count", "exclude_row": [2, 3]}),
    ("recovery ~ age + site", {"sampling_weights": "w", "cluster": "clinic", "level": 0.9}),
    ("recovery ~ age + gappy", {"missing": "pairwise"}),
    ("recovery ~ age + gappy + site", {"missing": "mean", "where": "age > 35"}),
    ("recovery ~ age + support", {"reliability": {"support": 0.8}, "population_sd": {"age": 15}}),
    ("recovery ~ age + support", {"test": ["age = support", "age = 0, support = 0", "age + support"]}),
    ("moderated ~ support * stress * sex", {"center": True, "ordinal": "stress"}),
    ("moderated ~ support * stress * age * sex", {}),
    ("moderated ~ support * stress + support^2 + support:age", {}),
    ("moderated ~ (support + stress + age + sex + site)^2", {}),
    ("crossed ~ support * site + site * sex", {}),
    ("crossed ~ sex * site", {"se": "hc1"}),
    ("crossed ~ site:sex", {}),
    ("crossed ~ 0 + site + site:support", {}),
    ("arched ~ age + age^2 + age^3", {}),
    ("log(cost) ~ log(income) + sqrt(support) + I(age / stress) + factor(clinic)", {}),
    ("trend ~ visit * support + income + treated", {}),
    ("visit ~ trend + sex", {}),
    ("treated ~ age + support", {}),
    ("recovery ~ age + support + total", {"tolerance": 0.01}),
    ("recovery ~ age + support", {"then": ["total"]}),
    ("recovery ~ age * ward", {"se": "hc3"}),
    ("total ~ age + support + site", {"test": "age = support", "bootstrap": 100}),
    ("recovery ~ 1", {}),
    ("recovery ~ 0", {}),
    ("recovery ~ age", {"exclude_row": list(range(4, N + 1))}),
]


@pytest.mark.parametrize(("formula", "options"), MODELS)
def test_every_model_gets_whole_sentences_that_claim_nothing_forbidden(data, formula, options):
    brief, short, long = texts(bw.regress(data, formula, **options))
    assert 2 <= len(sentences(brief)) <= 4
    assert "\n" not in short
    for text in (brief, short, *long.split("\n\n")):
        assert text.endswith(".") and text.count("(") == text.count(")")
        assert "\ufdd0" not in text and not any(FORBIDDEN.search(each) for each in sentences(text)), text


def test_the_forms_of_the_result(data):
    text = bw.regress(data, "recovery ~ age + support").text
    assert str(text) == repr(text) == text.long == "\n\n".join(map(plain, text.long_paragraphs))
    italic = {span.text for span in spans([text.short_text, text.long_paragraphs]) if span.italic}
    assert {"B", "SE", "t", "p", "F", "R", "N"} <= italic
    assert not any("β" in each or "CI" in each or "age" in each for each in italic)


def test_a_standard_model(data):
    result = bw.regress(data, "recovery ~ age + support + site + sex + noise")
    brief, short, long = texts(result)
    assert "higher at higher values of support but lower at higher values of age" in brief
    assert "sex (higher for male than for female)" in brief
    assert "no clear evidence of an association with noise" in brief
    assert f"recovery averaged {-row(result, 'age')['b']:.3f} units lower" in saying(long, "increase in age")
    assert f"{row(result, 'site[North]')['b']:.2f} units higher in the North group" in saying(
        long, "relative to the East"
    )
    assert f"F(2, {N - 7}) = {result.models[0].term_tests['f'][2]:.2f}" in saying(long, "difference by site")
    assert not DIRECTION.search(saying(long, "with noise")) and "did not clearly differ in the South" in long
    assert all("held constant" in text for text in (brief, short, long))


def test_the_reference_group_is_the_one_chosen(data):
    long = bw.regress(data, "recovery ~ age + support + site", reference={"site": "North"}).text.long
    assert re.search(r"relative to the North group \(the reference\).* lower in the East group", long)


def test_significance_follows_the_level_and_the_unrounded_p(data):
    p = row(bw.regress(data, "recovery ~ age + noise"), "noise")["p"]
    for alpha, is_significant in ((p * (1 + 1e-9), True), (p * (1 - 1e-9), False)):
        long = bw.regress(data, "recovery ~ age + noise", level=1 - alpha).text.long
        assert ("increase in noise" in long) == is_significant
        assert ("no clear association with noise" in long) != is_significant


def test_a_model_that_is_not_significant_has_no_direction(data):
    brief, short, long = texts(bw.regress(data, "recovery ~ noise + static"))
    assert "could be due to chance" in brief and "was not statistically significant" in short
    assert not DIRECTION.search(brief + short + long)


def test_each_block_has_its_own_change(data):
    result = bw.regress(data, "recovery ~ age", then=["support + site", "noise"])
    second = result.models[1].change
    for text in texts(result)[1:]:
        assert f"ΔR² = {second.r2:.3f}, ΔF(3, {N - 5}) = {second.f:.2f}".replace("0.", ".", 1) in saying(
            text, "In Step 2"
        )
        assert "adding noise did not significantly improve the fit" in saying(text, "In Step 3")


def test_a_search_is_called_optimistic(data):
    result = bw.regress(data, "recovery ~ age + support + noise", method="stepwise")
    assert all("optimistic" in text for text in texts(result))
    first, second = (model.entered[0] for model in result.models)
    assert re.search(rf"entered {first} \(.*\) and {second} \(", result.text.long)


@pytest.mark.parametrize(
    ("formula", "then"), [("recovery ~ noise + static", []), ("recovery ~ age", ["noise + static"])]
)
def test_a_search_that_keeps_nothing(data, formula, then):
    brief = plain(summary(bw.regress(data, formula, then=then, method="forward", p_enter=0.001).analysis))
    assert "kept neither of its two candidates" in brief and "does not rule out" in brief


@pytest.mark.parametrize(
    ("where", "words"),
    [
        ("30 <= age < 70 and sex == 'male'", "age was at least 30 and below 70, and sex was male"),
        ("site in ('East', 'North')", "site was East or North"),
        ("site not in ('East', 'South')", "site was not East and not South"),
        ("not (age > 60 or missing(gappy))", "age was at most 60, and gappy was recorded"),
        ("age > 40 and (sex == 'male' or stress > 0)", "age was above 40, and (sex was male, or stress was above 0)"),
        ("age / 2 > stress", "age / 2 was above stress"),
        ("'2016-01-01' <= visit < '2021-01-01'", "visit was on or after 2016-01-01 and before 2021-01-01"),
    ],
)
def test_a_filter_is_said_in_words(data, where, words):
    assert bw.regress(data, "recovery ~ support", where=where).text.long.startswith(f"Cases were eligible if {words}.")


def test_every_row_is_accounted_for(data):
    young, lost = (data["age"] <= 40).sum(), data.filter(pl.col("age") > 40)["gappy"].is_nan().sum()
    _, short, long = texts(bw.regress(data, "recovery ~ gappy", where="age > 40"))
    assert f"was above 40. Of the {N} cases in the data, {young} were excluded as ineligible and {lost} " in long
    assert f"leaving {N - young - lost} for analysis" in long and f"N = {N - young - lost} after {young} cases" in short


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"weights": "w"}, "weighted least squares"),
        ({"sampling_weights": "w"}, "(HC1) standard errors"),
        ({"se": "hc3"}, "(HC3) standard errors"),
        ({"cluster": "clinic"}, "12 clusters defined by clinic"),
        ({"missing": "pairwise"}, "airwise deletion"),
    ],
)
def test_both_texts_state_the_method(data, options, words):
    assert all(words in text for text in texts(bw.regress(data, "recovery ~ age + gappy", **options))[1:])


def test_clusters_set_the_degrees_of_freedom(data):
    long = bw.regress(data, "recovery ~ age + site", cluster="clinic").text.long
    assert set(re.findall(r"\bt\((\d+)\)", long)) == {"11"} and "only 12 clusters" in long


def test_frequencies_tell_records_from_cases(data):
    long = bw.regress(data, "recovery ~ age", frequency="count").text.long
    assert f"all {N} records" in long and f"giving N = {data['count'].sum()}" in long


def test_logs_become_percentages_and_doublings(data):
    result = bw.regress(data, "log(cost) ~ support + log2(income)")
    per_unit, per_doubling = (100 * math.expm1(row(result, name)["b"]) for name in ("support", "log2(income)"))
    assert f"cost averaged {per_unit:.1f}% higher" in saying(result.text.long, "increase in support")
    assert f"{per_doubling:.1f}% higher for each doubling of income" in result.text.long
    natural = bw.regress(data, "log10(cost) ~ support + log(income)").text.long
    assert f"{per_unit:.1f}%" in natural and f"{per_doubling:.1f}% higher for each doubling" in natural


def test_steps_suit_the_scale(data):
    result = bw.regress(data, "trend ~ visit + income")
    assert f"{365.25 * row(result, 'visit')['b']:.2f} units higher for each year" in result.text.long
    assert f"{1e4 * row(result, 'income')['b']:.2f} units higher for each increase of 10,000 units" in result.text.long


def test_a_turning_point_is_given_only_inside_the_data(data):
    result = bw.regress(data, "arched ~ age + age^2")
    top = -row(result, "age")["b"] / (2 * row(result, "age^2")["b"])
    assert f"its maximum with age at {top:.2f}" in result.text.long
    assert "increase in age" not in result.text.long and "followed a curve along age" in texts(result)[0]
    assert not DIRECTION.search(plain(summary(result.analysis)))
    rising = bw.regress(data, "arched ~ age + age^2", where="age < 50").text.long
    assert "did not turn within the observed range" in rising and "maximum" not in rising


def test_an_interaction_is_probed_inside_the_data(data):
    result = bw.regress(data, "moderated ~ support * stress", where="stress > 23")
    long, region = result.text.long, result.johnson_neyman.row(0, named=True)
    assert region["low"] < 23 < region["high"]
    assert f"significantly positive with stress above {region['high']:.2f}" in saying(long, "By the Johnson")
    assert "negative" not in saying(long, "By the Johnson") and f"{region['low']:.2f}" not in long
    for clause, slope in zip(saying(long, "below its mean").split(";"), result.slopes.to_dicts(), strict=True):
        assert f"at {slope['at']:.2f} (" in clause and f"B = {slope['b']:.2f}" in clause
        assert ("higher" in clause) == (slope["p"] < 0.05)


@pytest.mark.parametrize("center", [False, True])
def test_a_term_under_a_product_gets_its_slope_at_the_moderators_mean(data, center):
    support, stress = (data[name] - data[name].mean() for name in ("support", "stress"))
    columns = np.c_[np.ones(N), support, stress, support * stress]
    slope = np.linalg.lstsq(columns, data["moderated"].to_numpy(), rcond=None)[0][1]
    result = bw.regress(data, "moderated ~ support * stress", center=center)
    assert result.main_effects["b"][0] == pytest.approx(slope)
    for text in texts(result)[1:]:
        assert f"With stress at its mean, moderated averaged {slope:.2f} units higher for each one-unit" in text
        assert " at 0" not in text


def test_an_inconclusive_product_does_not_hide_the_answer(data):
    brief, short, _ = texts(bw.regress(data, "recovery ~ age * support + sex * site"))
    assert "higher at higher values of support but lower at higher values of age" in brief
    assert "units lower for each one-unit increase in age" in short
    for text in texts(bw.regress(data, "moderated ~ support * stress * sex")):
        assert "the association between support and moderated depended on stress" in text.lower()


@pytest.mark.parametrize("ss_type", [2, 3])
def test_a_two_way_design_has_its_cell_means_and_main_effects(data, ss_type):
    result = bw.regress(data, "crossed ~ site * sex", ss_type=ss_type)
    cells = data.group_by("sex", "site").agg(pl.col("crossed").mean()).sort("sex", "site")["crossed"]
    female, male = cells.to_numpy().reshape(2, 3)
    test = result.models[0].term_tests.row(by_predicate=pl.col("term") == "sex", named=True)
    for text in texts(result)[1:]:
        assert "{:.2f}, and {:.2f} in the male group".format(*male[1:]) in saying(text, "in that order")
        main = saying(text, "main effect of sex")
        assert f"F(1, {N - 6}) = {test['f']:.2f}" in main
        assert f"{male.mean() - female.mean():.2f} units higher in the male group" in main
    assert f"Type {'I' * ss_type} sums" in result.text.long
    assert f"{male[2] - female[2]:.2f} units higher in the South group" in saying(
        result.text.short, "relative to the female"
    )


def test_the_inflation_factor_is_the_one_in_the_table(data):
    result = bw.regress(data, "moderated ~ support * stress")
    assert f"of a coefficient was {result.coefficients['vif'].max():.2f}, but" in result.text.long


def test_a_significant_check_is_never_passed_over(data):
    for formula in ("recovery ~ age + support", "trend ~ visit + income", "fanned ~ support", "cost ~ support"):
        result = bw.regress(data, formula)
        is_clean = "no significant sign" in result.text.short
        tests = {each["name"]: each["p"] for each in result.to_dict()["checks"]}
        assert not is_clean or min(tests[name] for name in ("reset", "breusch_pagan", "shapiro_wilk")) >= 0.05
        assert is_clean or re.search("Diagnostics pointed|tests? for .* significant", result.text.short)


def test_the_order_of_rows_is_told_only_where_it_is_time(data):
    drifting = data.sort("visit").with_columns(y=pl.col("age") + 9 * (pl.int_range(N) / 9).sin() + pl.col("noise"))
    assert "serial correlation" in bw.regress(drifting, "y ~ age + visit").text.short
    text = bw.regress(drifting, "y ~ age").text
    assert "serial" not in text.short + text.long
    assert "neighbouring rows, Durbin–Watson" in text.long
    assert "Durbin" not in bw.regress(data, "recovery ~ age").text.long


def test_a_second_moderator_is_said_to_be_held(data):
    long = bw.regress(data, "moderated ~ support * stress + support * age").text.long
    assert "With age at its mean and with stress at" in long


def test_slopes_within_levels_are_not_called_an_interaction(data):
    brief, short, long = texts(bw.regress(data, "recovery ~ site + site:support"))
    assert not re.search("interaction(?!\\.)|depended", brief + short) and "does not compare them" in long


def test_without_an_intercept(data):
    brief, short, long = texts(bw.regress(data, "recovery ~ 0 + site + age"))
    assert all("uncentred R²" in text and "variance in" not in text for text in (brief, short, long))
    assert "its own intercept" in long and "differed by site" not in brief + short + long


@pytest.mark.parametrize("formula", ["arched ~ age + log(age)", "moderated ~ support:stress"])
def test_terms_that_cannot_be_read_alone_get_no_direction(data, formula):
    brief, _, long = texts(bw.regress(data, formula))
    assert "cannot be interpreted" in brief and not DIRECTION.search(brief + saying(long, "cannot be interpreted"))


def test_aliasing(data):
    long = bw.regress(data, "recovery ~ age + support + total").text.long
    assert "No coefficient could be estimated for total" in long and "increase in age" in long
    northern = data.with_columns(north=(pl.col("site") == "North") * 1.0 + (pl.col("site") == "South") * 3.0)
    long = bw.regress(northern, "recovery ~ age + north + site").text.long
    assert "redundant column" in long and "increase in age" in long and "in the North group" not in long


def test_a_perfect_fit_has_no_tests(data):
    for text in texts(bw.regress(data, "total ~ age + support + noise")):
        assert "exactly" in text and not re.search(r"\bp [=<]|CI|e−", text)


def test_a_lone_level_under_hc3_is_not_called_insignificant(data):
    result = bw.regress(data, "recovery ~ age + ward", se="hc3", reference={"ward": "many"})
    assert "ward could not be tested" in plain(summary(result.analysis)).lower()
    assert "could not be compared in the one group" in result.text.long and "allow no overall test" in result.text.short


def test_groups_are_named_and_a_failed_one_says_so(data):
    many, _, one = bw.regress_by(data, "recovery ~ age", by="ward")
    assert all("ward = many" in text for text in texts(many)) and "all 100 cases" in many.text.long
    assert all(text.startswith("No model could be fitted for the cases with ward = one") for text in texts(one))


def test_a_matrix_has_no_residuals_or_units(tmp_path):
    path = tmp_path / "matrix.csv"
    path.write_text("variable,score,hope,worry\nscore,1,,\nhope,.5,1,\nworry,-.4,-.2,1\nn,150,150,150\n")
    _, short, long = texts(bw.regress(path, "score ~ hope + worry", matrix=True))
    assert "could not be checked" in short and "no significant sign" not in long and "mean of" not in long
    assert "0.44 standard deviations higher for each additional standard deviation of hope" in long


def test_the_checks_agree_with_the_findings(data):
    result = bw.regress(data, "fanned ~ support + stress")
    assert {"unequal_variance", "non_normal"} <= {finding.code for finding in result.findings}
    assert "unequal variance" in saying(result.text.short, "Diagnostics pointed to")
    assert "errors do not allow for" in result.text.long and "no significant sign" not in result.text.long
    spread = next(each for each in result.to_dict()["checks"] if each["name"] == "breusch_pagan")
    assert f"Breusch–Pagan χ²(2) = {spread['statistic']:.2f}" in saying(result.text.long, "The tests gave")
    assert "standard errors allow for" in bw.regress(data, "fanned ~ support + stress", se="hc3").text.long


def test_bootstrap_hypotheses_and_corrections(data):
    options = {"bootstrap": 300, "test": "age = support", "reliability": {"support": 0.8}}
    result = bw.regress(data, "recovery ~ age + support", **options)
    long, drawn = result.text.long, result.bootstrap.row(2, named=True)
    assert f"bootstrap 95% CI [{drawn['ci_low']:.2f}, {drawn['ci_high']:.2f}]" in saying(long, "increase in support")
    assert f"rejected the hypothesis “age = support”, F(1, {N - 3}) = {result.tests['f'][0]:.2f}" in long
    assert f"{result.corrected.coefficients['b'][2]:.2f} for support" in long and "300 resamples" in long


def test_the_summary_of_a_model_without_products_reads_no_data(data, monkeypatch):
    result = bw.regress(data, "recovery ~ support + site + log(income) + age", center=True)
    monkeypatch.setattr(Passes, "map", lambda *_: pytest.fail("a pass over the data"))
    assert "differed by site" in plain(summary(result.analysis))


def test_many_predictors_keep_the_texts_short():
    rng = np.random.default_rng(3)
    x = rng.normal(size=(900, 300))
    columns = {f"x{i}": x[:, i] for i in range(300)} | {"y": x[:, :100].sum(axis=1) + rng.normal(size=900)}
    brief, short, long = texts(bw.regress(columns, "y ~ ."))
    assert len(brief) < 500 and len(short) < 1500 and len(long) < 7000


PAPERS = [
    ("recovery ~ age", {"then": ["support + site"], "se": "hc3"}, ["MacKinnon"]),
    ("recovery ~ sex + age + gappy", {"focus": "sex", "missing": "impute", "imputations": 3}, ["Rubin", "van Buuren"]),
    ("recovery ~ site + age", {"focus": "site", "sampling_weights": "w", "strata": "sex"}, ["Binder"]),
    ("crossed ~ site * sex", {"adjust": "tukey"}, ["Kramer"]),
    ("moderated ~ support * stress + age", {"cluster": "clinic", "se": "cr2"}, ["Johnson", "Pustejovsky"]),
    ("recovery ~ total + sex", {"focus": "total", "mediator": "age", "bootstrap": 200}, ["Preacher", "Imai"]),
    ("arched ~ spline(age) + support", {"focus": "age"}, ["Harrell"]),
    ("recovery ~ age + support + noise", {"method": "lasso"}, ["Tibshirani"]),
    ("recovery ~ age + support + site", {"show": "validation"}, ["Harrell"]),
]


def values_in(found):
    if isinstance(found, dict | list):
        for each in found.values() if isinstance(found, dict) else found:
            yield from values_in(each)
    elif isinstance(found, int | float):
        yield abs(found)


@pytest.mark.parametrize(("formula", "options", "authors"), PAPERS)
def test_a_paper_cites_what_it_used_and_takes_its_numbers_from_the_result(data, formula, options, authors):
    result = bw.regress(data, formula, **options)
    method, results, references = (list(map(plain, each)) for each in paper_text([result.analysis], {}))
    cited = set(re.findall(r"[(;] ?([\w ]+?)(?: & \w+| et al\.)?, (\d{4})(?=[;)])", " ".join(method)))
    assert cited == {re.match(r"([\w ]+),.*?\((\d{4})\)", each).groups() for each in references}
    assert set(authors) <= {author for author, _ in cited} and f"betaweight {bw.__version__}" in method[-1]
    assert not re.search(r", \d{4}[;)]", result.text.short + " ".join(results))

    show = "effects,terms,descriptives" + (",validation" if "ross-validation" in " ".join(results) else "")
    stored = bw.regress(data, formula, **options | {"show": show}).to_dict()
    ends = [end(data[name]) for name in ("stress", "age") for end in (min, max)]
    within = comparisons_within(result.analysis.fit, "sex", "site").values() if "site * sex" in formula else ()
    known = np.array([*values_in(stored), *values_in([each.to_dicts() for each in within]), *ends])
    for whole, decimals, share in re.findall(r"(?<!< )(?<![\d.])([\d,]*)\.(\d+)(%?)", " ".join(results)):
        gaps = abs(known * (100 if share else 1) - float(f"{whole.replace(',', '')}.{decimals}"))
        assert gaps.min() <= 0.5001 * 10.0 ** -len(decimals), (whole, decimals, results)


def test_a_paper_of_several_says_once_what_they_share(data):
    groups = bw.regress_by(data, "recovery ~ age + support", by="sex")
    method, results, _ = (plain(each) for each in paper_text([each.analysis for each in groups], {}))
    assert method.count("was used to predict") == 1 and "female. The analysis" in method and "pools" in method
    assert results.count("for each one-unit increase in support") == 2 and "between the groups" in results
    models = bw.compare(data, ["recovery ~ support", "recovery ~ support + age"], focus="support")
    method, results, _ = (plain(each) for each in paper_text([each.analysis for each in models], {}))
    assert method.count("was used to predict") == 2 and method.count("The analysis included") == 1
    assert f"In Model 2, adjusted for age, recovery averaged {row(models[1], 'support')['b']:.2f} units" in results
