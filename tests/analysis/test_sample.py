"""Which cases are analysed, the account of the rest, groups, and predictions for new ones."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from studies import close, codes, finding, same, simulated

import betaweight as bw

DATA = simulated().with_row_index("person", 101)
GAPS = DATA.with_columns(
    x1=pl.when(pl.col("y") < 4).then("x1"), x2=pl.when(pl.col("f") < 3).then("x2").otherwise(np.nan)
)


def test_every_row_is_accounted_for():
    data = GAPS.with_columns(w=pl.when(pl.col("school") == 3).then(0).otherwise("w"))
    sample = bw.regress(data, "y ~ x1", then="x2", where="g != 'east'", weights="w").sample
    offered = data.filter(pl.col("g") != "east", pl.col("w") > 0).fill_nan(None)
    assert (sample.rows, sample.filtered, sample.n) == (120, 120 - len(offered), len(offered.drop_nulls()))
    assert sample.incomplete == len(offered) - sample.n
    assert sample.missing == {name: offered[name].null_count() for name in ("x1", "x2")}


def test_cases_keep_their_source_rows_and_ids(tmp_path):
    result = bw.regress(GAPS, "y ~ x1 + x2", where="h == 'yes'", id="person", exclude_row=[1, 2])
    kept = GAPS[2:].fill_nan(None).drop_nulls().filter(h="yes")
    assert result.cases["id"].cast(int).to_list() == kept["person"].to_list() == (result.cases["row"] + 100).to_list()
    result.save_cases(tmp_path / "cases.parquet")
    saved = pl.read_parquet(tmp_path / "cases.parquet")
    assert len(saved) == 120
    assert saved.drop_nulls("cook")["person"].to_list() == kept["person"].to_list()
    close(saved["dfbetas_x1"].drop_nulls(), result.cases["dfbetas"].struct.field("x1"))


def test_lost_cases_are_compared_with_kept_ones():
    result = bw.regress(GAPS, "y ~ x1 + g")
    row = result.attrition.row(0, named=True)
    close(
        [row["kept"], row["lost"]], [GAPS.filter(pl.col("x1").is_null() == lost)["y"].mean() for lost in (False, True)]
    )
    assert finding(result, "cases_lost").level == "warning"
    assert "differ in y" in finding(result, "cases_lost").message


@pytest.mark.parametrize(
    ("change", "options", "words"),
    [
        ({"x1": pl.when(pl.col("person") == 107).then(np.inf).otherwise("x1")}, {}, "x1 is infinite in row 7"),
        ({"w": pl.when(pl.col("person") == 109).then(-1).otherwise("w")}, {"weights": "w"}, "negative .* row 9"),
        ({"x1": pl.lit(None, float)}, {}, "x1 is missing in all 120 rows"),
        ({"x1": pl.lit(None, float)}, {"missing": "mean"}, "x1 is missing in all 120 rows"),
        ({"y": pl.lit(0.3)}, {}, "nothing to explain"),
        ({"x1": pl.col("x1") * 1e200}, {}, "too large"),
        ({"x1": pl.col("x1") * 1e-200}, {}, "too small"),
        ({"x1": pl.format("case {}", "person")}, {}, "is it an ID"),
        ({}, {"where": "person < 103"}, "too few cases"),
        ({}, {"where": "person < 0"}, "person < 0"),
        ({}, {"exclude_row": 121}, "past the 120 rows"),
        ({}, {"weight": "w"}, "or `weights` for precision"),
        ({}, {"categorical": "w"}, "no variable of the model"),
        ({}, {"p_enter": 0.1}, "only to stepping"),
        ({}, {"then": "x1"}, "adds nothing"),
    ],
)
def test_refusals(change, options, words):
    with pytest.raises(bw.InputError, match=words):
        bw.regress(DATA.with_columns(**change), "y ~ x1", **options)


@pytest.mark.parametrize("rule", ["pairwise", "mean"])
def test_a_missing_level_is_treated_as_missing_dummies(rule):
    data = GAPS.with_columns(g=pl.when(pl.col("school") > 3).then("g"))
    dummies = data.with_columns(**{level: (pl.col("g") == level).cast(float) for level in ("north", "west")})
    ours, theirs = (
        bw.regress(data, "y ~ x2 + g", missing=rule),
        bw.regress(dummies, "y ~ x2 + north + west", missing=rule),
    )
    close(ours.coefficients["b", "se"], theirs.coefficients["b", "se"])


def test_one_missing_code_for_every_variable():
    coded = GAPS.fill_nan(None).fill_null(-99).with_columns(day=pl.date(2024, 1, pl.col("school") + 1))
    result = bw.regress(coded, "y ~ x1 + x2 + g + day", missing_code="*=-99", predict=coded)
    assert result.sample.incomplete == 120 - len(GAPS.fill_nan(None).drop_nulls())
    assert result.predictions["predicted"].null_count() == result.sample.incomplete


def test_groups_equal_filters_and_one_failure_stops_no_other(tmp_path):
    data = GAPS.with_columns(
        g=pl.when(pl.col("person") < 103).then(pl.lit("tiny")).when(pl.col("person") > 104).then("g")
    )
    groups = bw.regress_by(data, "y ~ x1 + h", by="g", se="hc3", show="cases")
    assert [each.group for each in groups] == [{"g": level} for level in ("east", "north", "tiny", "west")]
    assert [each.error is None for each in groups] == [True, True, False, True]
    alone = bw.regress(data, "y ~ x1 + h", where="g == 'west'", se="hc3", show="cases")
    same(groups["west"].to_dict(), alone.to_dict(), skip=("group", "other_groups"))
    assert "2 rows have no value of g" in groups.findings[0].message
    groups.save_cases(tmp_path / "cases.csv")
    close(pl.read_csv(tmp_path / "cases.csv").filter(g="west")["cook"].drop_nulls(), alone.cases["cook"])


def test_groups_of_two_variables():
    groups = bw.regress_by(DATA, "y ~ x1", by=["h", "f"], where="f != 2")
    assert [", ".join(each.group.values()) for each in groups] == ["no, 1", "no, 3", "yes, 1", "yes, 3"]
    close(groups["yes, 1"].coefficients["b"], bw.regress(DATA.filter(h="yes", f=1), "y ~ x1").coefficients["b"])


def test_prediction_replays_the_coding_by_name():
    result = bw.regress(DATA, "y ~ g * x1 + log(w) + x2^2", center=True, reference="g=west")
    new = DATA.filter(g="north").select("x2", pl.col("g").str.to_uppercase(), pl.col("x1").alias("X1"), "w")
    predicted = result.predict(new)
    close(predicted["predicted"], result.cases.filter(DATA["g"] == "north")["predicted"])
    assert not predicted["extrapolates"].any()
    with pytest.raises(bw.InputError, match="Row 1 of the new cases has g = south"):
        result.predict(new.with_columns(g=pl.lit("south")))
    with pytest.raises(bw.InputError, match="lack a predictor"):
        result.predict(new.drop("w"))


def test_hidden_extrapolation_and_missing_values():
    data = DATA.with_columns(twin=pl.col("x1") + 0.1 * pl.col("x2"))
    result = bw.regress(data, "y ~ x1 + twin", predict={"x1": [1, 1, None, 50], "twin": [1, -1, 0, 50]})
    assert result.predictions["extrapolates"].to_list() == [False, True, None, True]
    assert result.predictions["predicted"].null_count() == 1
    assert "extrapolation" in codes(result, "warning")


def test_hc3_with_a_level_of_one_case():
    data = DATA.with_columns(g=pl.when(pl.col("person") == 101).then(pl.lit("zed")).otherwise("g"))
    result = bw.regress(data, "y ~ x1 + g", se="hc3")
    close(result.coefficients["se"][:-1], bw.regress(data[1:], "y ~ x1 + g", se="hc3").coefficients["se"])
    assert result.coefficients["se"][-1] is None
    assert finding(result, "lone_case").about == ("g[zed]",)


def test_a_robust_error_that_is_only_rounding_is_undefined():
    result = bw.regress({"y": [1, 1, 1, 3, 3, 3, 5, 6.5, 4, 9, 8, 7], "g": list("aaabbbcccccc")}, "y ~ g", se="hc3")
    assert result.coefficients["p"].is_null().to_list() == [True, True, False]
    assert finding(result, "undefined").about == ("(Intercept)", "g[b]")


def test_later_sections_describe_the_data_as_they_were(tmp_path):
    expected = bw.regress(DATA, "y ~ x1").cases["cook"]
    arrays = {name: DATA[name].to_numpy(writable=True) for name in ("y", "x1")}
    table = pd.DataFrame(arrays)
    results = [bw.regress(each, "y ~ x1") for each in (arrays, table)]
    arrays["y"][:] = 0
    table.loc[:, "y"] = 0.0
    for result in results:
        close(result.cases["cook"], expected)
    DATA.write_csv(tmp_path / "data.csv")
    result = bw.regress(tmp_path / "data.csv", "y ~ x1")
    DATA[5:].write_csv(tmp_path / "data.csv")
    with pytest.raises(bw.InputError, match="changed"):
        _ = result.cases
