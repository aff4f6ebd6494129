"""Ordinary files and options that must not give a wrong number unasked."""

import numpy as np
import polars as pl
import pytest
from studies import as_typed, close, codes, finding, simulated

import betaweight as bw
from betaweight.data import Table
from betaweight.data.source import Variable

DATA = simulated(n=90)


def weighted_file(weights):
    return Table(DATA.with_columns(w=pl.Series(weights, dtype=pl.Float64)), weight="w")


def sandwich(x, y, w):
    """Weighted least squares with HC1 errors, from the definitions."""
    bread = np.linalg.inv(x.T @ (x * w[:, None]))
    b = bread @ x.T @ (w * y)
    scores = x * (w * (y - x @ b))[:, None]
    return b, np.sqrt(np.diag(bread @ scores.T @ scores @ bread) * len(y) / (len(y) - x.shape[1]))


def test_a_fractional_weight_in_the_file_is_a_survey_weight():
    w = DATA["w"].to_numpy() * 3000
    result = bw.regress(weighted_file(w), "y ~ x1")
    b, se = sandwich(np.c_[np.ones(90), DATA["x1"]], DATA["y"].to_numpy(), w)
    assert result.sample.n == 90
    close(result.coefficients["b", "se"], np.c_[b, se])
    assert "--frequency w" in as_typed(finding(result, "file_weight"))
    close(bw.regress(weighted_file(w), "y ~ x1", frequency="w").sample.n, w.sum())
    with pytest.raises(bw.InputError, match="survey weight w switched on"):
        bw.regress(weighted_file(w), "y ~ x1", se="classical")


def test_a_whole_weight_in_the_file_is_a_count_and_a_huge_one_is_a_warning():
    assert bw.regress(weighted_file(DATA["f"]), "y ~ x1").sample.n == DATA["f"].sum()
    assert "file_weight" not in codes(bw.regress(weighted_file(DATA["f"]), "y ~ x1"), "warning")
    assert "file_weight" in codes(bw.regress(weighted_file(DATA["f"] * 2000), "y ~ x1"), "warning")


def test_sampling_weights_keep_the_outcomes_units_and_give_one_residual_for_a_row():
    data = DATA.with_columns(pl.col("w") * 5000, y=pl.col("y") + 9 * (pl.int_range(90) == 4))
    result = bw.regress(data, "y ~ x1", sampling_weights="w")
    w, e = (data["w"] / data["w"].mean()).to_numpy(), result.cases["residual"].to_numpy()
    close(result.models[0].fit.see, np.sqrt(w @ e**2 / 88))
    close(result.cases["z_residual"], e / result.models[0].fit.see)
    in_check = result.checks.filter(name="outlier")["statistic"]
    close(result.flagged.filter(row=5)["studentized_deleted"], in_check)
    close(result.cases.filter(row=5)["studentized_deleted"], in_check)
    x, b = np.c_[np.ones(90), data["x1"]], result.coefficients["b"].to_numpy()
    move = b - sandwich(np.delete(x, 4, 0), np.delete(data["y"].to_numpy(), 4), np.delete(w, 4))[0]
    close(result.cases["cook"][4], w @ (x @ move) ** 2 / (2 * result.models[0].fit.see ** 2))


def test_show_adds_to_the_checks_and_none_says_that_they_were_dropped():
    data = DATA.with_columns(pl.col("x1") + 25 * (pl.int_range(90) == 4))
    warnings = codes(bw.regress(data, "y ~ x1 * x2"), "warning")
    assert "influential" in warnings
    assert codes(bw.regress(data, "y ~ x1 * x2", show="effects"), "warning") == warnings
    dropped = bw.regress(data, "y ~ x1 * x2", show="none,effects")
    assert "influential" not in codes(dropped)
    assert "were not checked" in repr(dropped)
    assert {"slopes", "checks"} & dropped.to_dict().keys() == {"slopes"}


@pytest.mark.parametrize("column", ["Imputation_", ".imp", "_mi_m"])
def test_stacked_imputations_are_not_one_sample(column):
    stacked = pl.concat(DATA.with_columns(pl.lit(copy).alias(column)) for copy in range(4))
    pooled, single = (bw.regress(each, "y ~ x1").coefficients["se"].to_list() for each in (stacked, DATA))
    assert pooled == pytest.approx(single)
    assert bw.regress(stacked, "y ~ x1", where=f"`{column}` == 0").sample.n == 90
    assert [each.sample.n for each in bw.regress_by(stacked, "y ~ x1", by=column)] == [90] * 4


def scored(values, labels=None):
    frame = DATA.with_columns(q=pl.Series(np.resize(values, 90), dtype=pl.Float64))
    return Table(frame, {"q": Variable("q", value_labels=labels or {})})


@pytest.mark.parametrize(
    "label", ["Don't know", "DON’T KNOW/NOT SURE", "Prefer not to say", "6. Refused", "weiß nicht"]
)
@pytest.mark.parametrize(("formula", "options"), [("q ~ x1", {}), ("y ~ q", {"numeric": "q"}), ("y ~ log(q)", {})])
def test_no_answer_is_no_score(label, formula, options):
    data = scored([1, 2, 3, 4, 5, 6], {1: "Never", 5: "Always", 6: label})
    result = bw.regress(data, formula, **options)
    found = finding(result, "suspicious_code")
    assert (found.level, found.evidence) == ("warning", {"values": [6], "rows": [15]})
    assert bw.regress(data, result.spec.remedied(found.remedies[0])).sample.n == 75


@pytest.mark.parametrize(
    ("values", "labels", "flagged"),
    [
        ([1, 2, 8, 3, 4], None, True),
        ([1, 2, 3, 4, 5] * 17 + [9], None, True),
        ([1, 2, 4, 8], None, False),  # doses
        ([0, 1, 2, 3] * 22 + [1, 7], None, False),  # a count's tail
        ([1, 2, 3, 4, 5], {1: "Never", 3: "Neither", 5: "I know it well"}, False),
    ],
)
def test_a_stray_code_beside_a_short_scale(values, labels, flagged):
    assert ("suspicious_code" in codes(bw.regress(scored(values, labels), "y ~ q"))) == flagged


@pytest.mark.parametrize("formula", ["y ~ x1 + g + twin", "y ~ twin + g + x1"])
def test_wholly_confounded_factors_have_no_test(formula):
    result = bw.regress(DATA.with_columns(twin="ward " + pl.col("g")), formula, show="terms,text")
    tests = result.models[0].term_tests.sort("term")
    assert tests["term", "df"].rows() == [("g", 0), ("twin", 0), ("x1", 1)]
    assert tests["f"].null_count() == 2
    assert result.text.long


def test_a_nested_factor_is_tested_on_what_it_adds():
    data = DATA.with_columns(cell=pl.col("g") + pl.col("h"))
    tests = bw.regress(data, "y ~ cell + g").models[0].term_tests
    assert tests["df"].to_list() == [3, 0]
    close(tests["f"][0], bw.regress(data, "y ~ g", then="cell").models[1].change.f)


def test_too_few_clusters_give_no_joint_test():
    result = bw.regress(DATA.with_columns(pl.col("school") % 6), "y ~ x1 + x2 + x3 + x4 + h", cluster="school")
    assert result.models[0].fit.f is None
    assert "F is undefined" in finding(result, "undefined").message
    assert result.coefficients["p"].null_count() == 0


def test_skewness_and_sds_are_those_of_a_sample_everywhere():
    data = {"y": [1.0, 2, 3, 4, 10, None, 6], "x": [2.0, 1, 4, 3, 9, 5, None]}
    # 1, 2, 3, 4, 10 have a variance of 12.5, and cubed distances from their mean that add up to 180.
    table = bw.regress(data, "y ~ x", show="characteristics").characteristics
    close(table.filter(name="y")["skewness"], [5 / (4 * 3) * 180 / 12.5**1.5])
    filled = bw.regress(DATA.with_columns(x1=pl.when(pl.col("x2") > -1).then("x1")), "y ~ x1 + x2", missing="impute")
    close(filled.imputed_values["sd_observed"], [DATA.filter(pl.col("x2") > -1)["x1"].std()])
