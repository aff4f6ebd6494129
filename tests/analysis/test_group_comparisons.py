"""The focus, chosen values, groups, a logged outcome and UNIANOVA, against R."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from pytest import approx

import betaweight as bw
from betaweight.core.distributions.largest_t import all_pairs
from betaweight.core.distributions.tails import t_p
from betaweight.report.document import Table

R = json.loads((Path(__file__).parents[1] / "oracles" / "group_comparisons.json").read_text())
DATA = pl.DataFrame(R["data"], strict=False)
GAP = DATA.filter(~(pl.col("a") + pl.col("b")).is_in(["ap", "cr"]))


def by_term(result, field):
    return dict(result.models[-1].term_tests.select("term", field).rows())


@pytest.mark.parametrize(
    ("key", "formula", "options"),
    [
        ("type1", "y ~ a + b + a:b + x", {"ss_type": 1}),
        ("type3", "y ~ a*b*x", {"ss_type": 3}),
        ("type3", "y ~ a*b*x", {"ss_type": 3, "reference": {"a": "c"}}),
        ("type3_robust", "y ~ x + a*b", {"ss_type": 3, "se": "hc3", "center": True}),
    ],
)
def test_types_of_sums_of_squares(key, formula, options):
    found, expected = (
        by_term(bw.regress(DATA, formula, **options), "f"),
        dict(zip(R[key]["term"], R[key]["f"], strict=True)),
    )
    assert found == approx({term: expected[term] for term in found}, rel=1e-8)


@pytest.mark.parametrize("options", [{}, {"reference": {"a": "c", "b": "r"}}, {"center": True}])
def test_type_three_with_empty_cells(options):
    result = bw.regress(GAP, "y ~ x + a*b", ss_type=3, **options)
    for field in ("ss", "df"):
        assert [by_term(result, field)[term] for term in "ab"] == approx([R["empty"][term][field] for term in "ab"])
    assert by_term(result, "df")["a:b"] == 4
    assert "Empty cells" in str(result)


def test_a_difference_is_given_where_its_means_cannot_be():
    result = bw.regress(
        GAP.with_columns(c=pl.when(pl.col("w") > 1).then(pl.lit("u")).otherwise(pl.lit("v"))), "y ~ a*b + c"
    )
    assert result.means.filter(term="c")["mean"].null_count() == 2
    assert result.comparisons.filter(term="c")["difference"][0] == approx(result.coefficients.filter(term="c")["b"][0])


@pytest.mark.parametrize("method", R["pairs"])
def test_adjusted_comparisons(method):
    found = bw.regress(DATA, "y ~ x + a*b", adjust=method).comparisons.filter(term="a").sort("level", "versus")
    expected = R["pairs"][method]
    assert (found["level"] + " - " + found["versus"]).to_list() == expected["pair"]
    for field, key in (("p_adjusted", "p"), ("ci_low", "low"), ("d", "d")):
        assert found[field].to_list() == approx(expected[key], rel=1e-6, abs=1e-8)


def test_dunnett_with_a_covariate():
    found = bw.regress(DATA, "y ~ x + a*b", adjust="dunnett").comparisons.filter(term="a")
    assert found["versus"].to_list() == ["a"] * 3
    assert found["p_adjusted"].to_list() == approx(R["dunnett"], abs=1e-6)


def test_the_studentized_range():
    for t, means, df, p in zip(*(R["range"][key] for key in ("t", "means", "df", "p")), strict=True):
        assert all_pairs(means).p(np.array([t]), df)[0] == approx(p, rel=1e-5)
    t = np.array([0, 1, 8, 30])
    for df in (1, 2.5, 50, 1e7):  # two means are one t test, however far out
        assert all_pairs(2).p(t, df) == approx(t_p(t, df), rel=1e-7, abs=0)


@pytest.mark.parametrize("options", [{}, {"center": True}])
def test_observed_margins(options):
    found = bw.regress(DATA, "y ~ a*x + a*b + x^2", weights="w", margins="observed", **options).means.filter(term="a")
    assert [found[key].to_list() for key in ("mean", "se")] == [approx(R["observed"][key]) for key in ("mean", "se")]


def test_sampling_weights_bring_observed_margins():
    found = bw.regress(DATA, "y ~ a*x + a*b + x^2", sampling_weights="w").means.filter(term="a")
    assert found["mean"].to_list() == approx(R["observed"]["mean"])


def test_levene_and_trend():
    assert bw.regress(DATA, "y ~ x + a*b").checks.filter(name="levene")["statistic"][0] == approx(R["levene"])
    assert bw.regress(DATA, "y ~ a + x", levels={"a": "a,b,c,d"}).trends.select("b", "se", "t", "p").row(0) == approx(
        R["trend"]
    )
    assert bw.regress(DATA, "y ~ a + x").trends.is_empty()


def test_arms_at_percentiles_and_their_regions():
    result = bw.regress(DATA, "y ~ a*x", focus="a", at={"x": "percentiles"})
    assert result.slopes["b"].to_list() == approx(R["arms"]["estimate"])
    assert result.slopes["se"].to_list() == approx(R["arms"]["SE"])
    region = result.johnson_neyman.drop_nulls("high").row(0, named=True)
    at_bound = bw.regress(DATA, "y ~ a*x", focus="a", at={"x": region["high"]}).slopes
    assert at_bound.filter(predictor=region["predictor"])["p"][0] == approx(0.05)


def test_two_groups_typed_first_are_probed_both_ways_with_or_without_labels():
    coded = DATA.with_columns(t=(pl.col("a") == "b").cast(int))
    plain, factor = (bw.regress(coded, "y ~ t*x", categorical=names) for names in ([], ["t"]))
    assert sorted(plain.slopes["b"]) == approx(sorted(factor.slopes["b"]))
    assert set(factor.slopes["moderator"]) == {"t", "x"}
    assert plain.johnson_neyman["high"].to_list() == approx(factor.johnson_neyman["high"].to_list())


def test_no_default_value_lies_outside_the_data():
    result = bw.regress(DATA.with_columns(z=pl.col("w") ** 9), "y ~ x*z", show="effects")
    assert result.slopes["at"][0] == approx(DATA["w"].min() ** 9)
    assert "Minimum (" in str(result)


def test_a_logged_focus_crude_and_adjusted():
    result = bw.regress(DATA, "log(y) ~ x + a", focus="a")
    crude, adjusted = (result.focus.drop_nulls("b").filter(model=model) for model in ("crude", "adjusted"))
    assert crude["b"].to_list() == approx(R["crude"])
    assert adjusted["ratio_ci_low"].to_list() == approx(R["ratios"][:3])
    assert sorted(result.ratios["ci_low"]) == approx(sorted(R["ratios"]))
    assert result.means["geometric_mean"].to_list() == approx(R["geometric"])
    assert result.predict(DATA.head(2))["geometric_pi_high"].to_list() == approx(R["predicted"])
    assert result.text.short.split(". ")[1].startswith("Adjusted for x, the overall difference by a")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"focus": "z"}, "z"),
        ({"focus": "y"}, "outcome"),
        ({"at": "x=high"}, "percentiles"),
        ({"at": "a=e"}, "level of a"),
        ({"ss_type": 4}, "1, 2 or 3"),
    ],
)
def test_bad_requests_are_refused_at_once(options, words):
    with pytest.raises(bw.InputError, match=words):
        bw.regress(DATA, "y ~ a*x", **options)


@pytest.mark.parametrize(
    "options",
    [
        {"frequency": "k"},
        {"cluster": "g"},
        {"cluster": "g", "se": "cr2"},
        {"sampling_weights": "w"},
        {"missing": "mean"},
        {"missing": "pairwise"},
        {"missing": "impute", "imputations": 3},
        {"method": "stepwise"},
        {"no_intercept": True},
    ],
    ids=str,
)
def test_the_focus_agrees_with_the_comparisons_under_other_options(options):
    row = pl.int_range(pl.len())
    data = DATA.with_columns(k=row % 3 + 1, g=row % 30, x=pl.when(row % 20 > 0).then("x"))
    asked = {"focus": "a", "adjust": "tukey", "ss_type": 3, "levels": {"a": "a,b,c,d"}}
    result = bw.regress(data, "y ~ a*b + x", **asked, **options)
    focus, pairs = result.focus.filter(model="adjusted"), result.comparisons.filter(term="a", versus="a")
    assert focus.select("b", "se", "df")[1:].to_numpy() == approx(pairs.select("difference", "se", "df").to_numpy())
    assert (pairs["p_adjusted"] >= pairs["p"]).all()
    if not {"no_intercept", "sampling_weights"} & options.keys():  # which test other hypotheses
        assert focus["f"][0] == approx(by_term(result, "f")["a"])
    assert "without any covariate" in result.text.long.lower()
    assert "Type III" in str(result)


def run(tmp_path, syntax, data=DATA):
    (path := tmp_path / "anova.sps").write_text(syntax)
    return bw.run(path, data)


def numbers_in(results, key, column):
    table = next(each for each in results.document().blocks if isinstance(each, Table) and each.key == key)
    cells = [row.cells[table.stub + column] for row in table.rows]
    return [getattr(cell, "value", cell) for cell in cells]


def test_unianova_tables(tmp_path):
    results = run(tmp_path, "UNIANOVA y BY a b WITH x /PRINT=PARAMETER HOMOGENEITY /CONTRAST(a)=HELMERT.")
    assert sorted(filter(None, numbers_in(results, "parameters", 0))) == approx(sorted(R["last_reference"]))
    assert numbers_in(results, "contrasts", 0) == approx(R["helmert"])
    assert numbers_in(results, "levene", 0) == approx([R["levene"]])
    assert (results[0].analysis.command, results[0].analysis.line) == ("UNIANOVA", 1)


def test_unianova_with_empty_cells(tmp_path):
    results = run(tmp_path, "GLM y BY a b WITH x /EMMEANS=TABLES(a) WITH(x=0) /EMMEANS=TABLES(a*b) WITH(x=0).", GAP)
    sums = numbers_in(results, "between_subjects", 0)
    assert [sums[1], *sums[3:5]] == approx([R["empty"][term]["ss"] for term in ("1", "a", "b")])
    means = dict(results[0].means.select("level", "mean").rows())
    assert means["a:p"] is None
    assert means["a"] == approx((means["a:q"] + means["a:r"]) / 2)


@pytest.mark.parametrize("method", ["SCHEFFE", "GABRIEL", "GT2", "T3", "SNK", "DUNCAN"])
def test_with_one_factor_post_hoc_tests_are_those_of_oneway(tmp_path, method):
    """ONEWAY's are checked against R, in the tests of the procedures."""
    row = run(tmp_path, f"ONEWAY y BY a /POSTHOC={method}.").tables[0]["rows"][0]
    results = run(tmp_path, f"UNIANOVA y BY a /POSTHOC=a({method}).")
    assert row["comparisons"] or row["subsets"]
    if row["comparisons"]:
        assert results[0].comparisons["p_adjusted"].to_list() == approx([each["p"] for each in row["comparisons"]])
    for at, subset in enumerate(row["subsets"], 1):
        *means, p = numbers_in(results, "subsets", at)
        assert (len(means) - means.count(None), p) == (len(subset["levels"]), approx(subset["p"]))


def test_post_hoc_tests_and_saved_columns(tmp_path):
    results = run(
        tmp_path,
        "UNIANOVA y BY a /POSTHOC=a(TUKEY).\nUNIANOVA y BY a /REGWGT=w /SAVE=COOK.\nSELECT IF $CASENUM <= 5.\n"
        "DESCRIPTIVES COO_1.\nUNIANOVA y BY a b /RANDOM=b.\nGLM y x BY a.",
    )
    assert results[0].comparisons["p_adjusted"].to_list() == approx(R["post_hoc"], rel=1e-5, abs=1e-8)
    assert results.tables[0]["rows"][0]["mean"] == approx(np.mean(R["cook"]))
    assert len(results) == 2
    assert sum(finding.code == "command_skipped" for finding in results.findings) == 2
