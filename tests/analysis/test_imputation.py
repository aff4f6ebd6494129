import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import betaweight as bw

R = json.loads((Path(__file__).parents[1] / "oracles" / "pooling.json").read_text())
STACKED = pl.DataFrame(R["data"], strict=False).drop(".id")
MODEL = "y ~ x + w + g + x:w"
FEW = {"missing": "impute", "imputations": 3}


def simulated(n=200, seed=1):
    rng = np.random.default_rng(seed)
    w, school = rng.normal(size=n), np.arange(n) % 20
    x, g = 0.5 * w + rng.normal(size=n), rng.choice(list("abc"), n)
    y = x + 0.6 * x * w + (g == "b") + rng.normal(size=n)
    items = {f"q{i}": np.clip(np.round(3 + w + rng.normal(size=n)), 1, 5) for i in (1, 2, 3)}
    data = pl.DataFrame({"y": y, "x": x, "w": w, "g": g, "m": x + rng.normal(size=n), "pos": np.exp(x), **items})
    data = data.with_columns(data[name].scatter(rng.choice(n, n // 6), None) for name in data.columns if name != "w")
    return data.with_columns(school=school, half=school // 10, f=1 + school % 2, sw=rng.uniform(1, 3, n))


DATA = simulated()


def close(found, expected):
    assert list(found) == pytest.approx(list(expected), rel=1e-8)


def test_pooling_is_that_of_mice_and_mitml():
    result = bw.regress(STACKED, MODEL, at={"w": 6})
    for key in ("b", "se", "df", "fmi"):
        close(result.coefficients[key], R[key])
    fit = result.models[-1].fit
    close([fit.r2, fit.adj_r2, fit.f, fit.df1, fit.df2, fit.p], [R["r2"][0], *R["adj_r2"], *R["model"]])
    assert [fit.r2_ci_low, fit.r2_ci_high] == pytest.approx(R["r2"][1:], rel=1e-4)  # mice rounds z to 1.96
    close(result.test("g[b] = 0, g[c] = 0").select("f", "df1", "df2", "p").row(0), R["g"])
    close(result.models[-1].term_tests.filter(term="g").select("f", "df", "df2", "p").row(0), R["g"])
    close(result.slopes.select("b", "se", "df").row(0), R["slope"])
    close(bw.regress(STACKED, MODEL, se="hc3").coefficients.select("b", "se", "df").row(1), R["hc3"])
    assert (result.sample.n, result.imputation.m) == (60, 5)


def stata(style):
    """Stata marks only the original rows as complete or not."""
    gaps = np.tile(STACKED[:60].select(pl.any_horizontal(pl.all().is_null())).to_series(), 6)
    long = STACKED.rename({".imp": "_mi_m"}).with_columns(_mi_miss=pl.Series(gaps * 1).scatter(range(60, 360), None))
    if style != "wide":
        return long if style == "flong" else long.filter(gaps | (np.arange(360) < 60))
    copies = (long[60 * m : 60 * m + 60][name].alias(f"_{m}_{name}") for m in range(1, 6) for name in "yxwg")
    return long[:60].drop("_mi_m").with_columns(copies)


@pytest.mark.parametrize("style", ["flong", "mlong", "wide"])
def test_statas_styles_are_pooled(style):
    close(bw.regress(stata(style), MODEL).coefficients["se"], R["se"])
    assert set(bw.regress(stata(style), "y ~ .").models[-1].terms) == set("xwg")


@pytest.mark.parametrize("name", ["_Imputation_", "_mj", "X_mi_m", "imp", "Imputation", "imp_number"])
@pytest.mark.parametrize("start", [0, 60])
def test_other_programs_imputations_are_pooled(name, start):
    data = STACKED[start:].rename({".imp": name})
    close(bw.regress(data, MODEL).coefficients["se"], R["se"])
    assert name not in bw.regress(data, "y ~ .").models[-1].terms


@pytest.mark.parametrize("outcome", ["y", "q1"])
def test_a_balanced_factor_named_imp_is_no_imputation(outcome):
    result = bw.regress(DATA.with_columns(imp=1 + pl.col("school") % 4), f"{outcome} ~ w")
    assert result.sample.n == DATA[outcome].count()


def test_a_row_that_is_left_out_takes_its_case_from_every_imputation():
    without = bw.regress(STACKED.filter(np.arange(360) % 60 != 4), MODEL)
    close(bw.regress(STACKED, MODEL, exclude_row=65).coefficients["se"], without.coefficients["se"])


@pytest.mark.parametrize("split", ["SPLIT FILE LAYERED BY Imputation_.", ""])
def test_syntax_pools_with_the_df_of_a_large_sample(tmp_path, split):
    (tmp_path / "a.sps").write_text(f"{split}\nREGRESSION /DEPENDENT y /METHOD=ENTER x w.")
    results = bw.run(tmp_path / "a.sps", STACKED.rename({".imp": "Imputation_"}))
    close(results["Pooled"].coefficients["df"], R["large_sample_df"])
    assert len(results) == 7
    assert "Fraction" in repr(results)
    assert ("stacked_unsplit" in [each.code for each in results.findings]) == (not split)


@pytest.mark.parametrize(("formula", "name"), [("y ~ x*w", "x:w"), ("y ~ x + x^2 + w", "x^2")])
def test_products_and_squares_are_recovered(formula, name):
    rng = np.random.default_rng(2)
    w, x = rng.normal(size=(2, 4000))
    y = x + w + 0.6 * x * (w if ":" in name else x) + rng.normal(size=4000)
    lost = np.flatnonzero(rng.random(4000) < np.where(y > 1, 0.6, 0.15))
    found = bw.regress({"y": y, "x": pl.Series(x).scatter(lost, None), "w": w}, formula, **FEW).coefficients
    assert found.filter(name=name)["b"][0] == pytest.approx(0.6, abs=0.04)


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        (MODEL, {"center": True, "auxiliary": "m"}),
        ("y ~ spline(x) + g*w", {"se": "hc3", "focus": "g"}),
        ("I(y - m) ~ log(pos) + I(x * m)", {"weights": "sw"}),
        ("y ~ x + g", {"cluster": "school", "sampling_weights": "sw", "then": "w"}),
        ("y ~ x + g", {"strata": "half", "cluster": "school", "where": "w > -1"}),
        ("y ~ x + g", {"frequency": "f"}),
        ("y ~ x*w", {"mediator": "m", "focus": "x"}),
        ("y ~ s*w", {"scale": "s = q1, q2, -q3"}),
        ("y ~ x + k", {"compute": 'k = recode(q1, 1 to 2 = "low", 4 to 5 = "high", else = missing)'}),
    ],
)
def test_it_crosses_other_options_and_its_saved_file_gives_the_same(tmp_path, formula, options):
    result = bw.regress(DATA, formula, **FEW, **options, show="all", save_imputations=tmp_path / "i.parquet")
    assert result.to_dict()["imputation"]["m"] == 3
    assert result.sample.incomplete == 0
    assert "imputed 3 times" in result.text.long
    assert "mean was substituted" not in repr(result)
    kept = {name: value for name, value in options.items() if name not in ("auxiliary", "scale", "compute")}
    close(bw.regress(tmp_path / "i.parquet", formula, **kept).coefficients["b"], result.coefficients["b"])


def test_gaps_get_observed_values_and_the_seed_decides_which(tmp_path):
    result = bw.regress_by(DATA, "y ~ x + g + q1", by="half", **FEW, save_imputations=tmp_path / "i.sav")
    saved = bw.read(tmp_path / "i.sav").frame.filter(pl.col("Imputation_") > 0)
    for name in ("y", "x", "g", "q1"):
        assert set(saved[name]) == set(DATA[name].drop_nulls())
    alone = [bw.regress(DATA, "y ~ x + g + q1", where="half == 1", **FEW, **seed) for seed in ({}, {"seed": 3})]
    assert [each.coefficients.equals(result[1].coefficients) for each in alone] == [True, False]


def test_multiple_imputation_fills_a_dataset_that_comes_split(tmp_path):
    (tmp_path / "a.sps").write_text(
        "DATASET DECLARE i.\nMULTIPLE IMPUTATION y x g /IMPUTE NIMPUTATIONS=2 /CONSTRAINTS x (RND=1)\n"
        " /OUTFILE IMPUTATIONS=i.\nDATASET ACTIVATE i.\nREGRESSION /DEPENDENT y /METHOD=ENTER x."
    )
    results = bw.run(tmp_path / "a.sps", DATA)
    assert [each.sample.n for each in results] == [len(DATA.drop_nulls(["y", "x"])), 200, 200, 200]


def test_awkward_columns_get_a_result():
    level = np.where(np.arange(200) == 9, "rare", np.where(DATA["w"] > 0, "high", "low"))
    data = DATA.with_columns(k=pl.Series(level).scatter(range(10, 40), None), copy=2 * DATA["x"], twin=DATA["w"])
    data = data.with_columns(data[name].scatter(0, None) for name in ("y", "x", "k", "w"))
    result = bw.regress(data, "y ~ x + w + k", **FEW, auxiliary=["copy", "twin"])
    assert (result.sample.n, result.coefficients["se"].null_count()) == (200, 0)
    assert [each.about for each in result.findings if each.code == "auxiliary_unused"] == [("copy",)]


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"method": "stepwise"}, "cannot be pooled"),
        ({"method": "lasso"}, "cannot be pooled"),
        ({"bootstrap": 200}, "cannot be pooled"),
        ({"cluster": "school", "se": "cr2"}, "no rule pools"),
        ({"frequency": "sw"}, "has fractions"),
        ({"auxiliary": "empty"}, "empty has no value"),
        ({"where": "school == 1 and w > 0"}, "too few to impute"),
        ({"missing": "listwise"}, "applies only to imputing"),
    ],
)
def test_refusals_give_the_reason(options, reason):
    with pytest.raises(bw.InputError, match=reason):
        bw.regress(DATA.with_columns(empty=pl.lit(None, pl.Float64)), "y ~ x + w + m + q1", **(FEW | options))


def test_listwise_deletion_points_to_imputation():
    result = bw.regress(DATA, "y ~ x + w")
    lost = next(each for each in result.findings if each.code == "cases_lost")
    imputed = bw.regress(DATA, result.spec.remedied(lost.remedies[0]))
    close(result.robustness.filter(variant="impute")["b"], imputed.coefficients["b"])
    close(imputed.complete_cases["se"], result.coefficients["se"])


def test_a_p_near_the_limit_asks_for_more_imputations():
    p = bw.regress(DATA, "y ~ x + g", **FEW).coefficients["p"][3]
    found = bw.regress(DATA, "y ~ x + g", **FEW, level=1 - 0.9 * p).findings
    assert "g[c]" in next(each for each in found if each.code == "few_imputations").about


def test_equal_imputations_of_a_survey_give_its_adjusted_wald_test():
    whole, design = DATA.drop_nulls(["y", "x", "g"]), {"strata": "half", "cluster": "school"}
    copies = pl.concat(whole.with_columns(Imputation_=number) for number in range(1, 6))
    plain, pooled = (bw.regress(data, MODEL, **design).models[-1].fit for data in (whole, copies))
    assert pooled.f == pytest.approx(plain.f)
    assert pooled.df2 == pytest.approx(plain.df2 * (plain.df2 + 1) / (plain.df2 + 3))  # Reiter's limit


@pytest.mark.parametrize("suffix", [".csv", ".sav"])
def test_saved_imputations_hold_the_new_variables_and_a_surveys_whole_design(tmp_path, suffix):
    made = {"scale": "hope = q1, -q2, q3", "compute": ["band = cut(x, -0.5, 0.5)", "kind = if(m > 0, 'up', 'down')"]}
    design = {"strata": "half", "cluster": "school", "sampling_weights": "sw", "where": "school != 3"}
    path, formula = tmp_path / f"stacked{suffix}", "y ~ hope + band + kind"
    first = bw.regress(DATA, formula, **made, **design, **FEW, save_imputations=path).coefficients
    again = bw.regress(path, formula, **design).coefficients
    close(
        again.filter(name="hope").select("b", "se", "df").row(0),
        first.filter(name="hope").select("b", "se", "df").row(0),
    )
    assert len(again) == len(first)


def test_a_description_counts_each_case_of_a_stacked_file_once():
    described = bw.describe(STACKED, show="characteristics")
    assert described.variables.filter(name="x")["valid"].item() == STACKED[:60]["x"].count()
    assert "only the original cases" in described.notes[-1].message
    assert bw.describe(STACKED, by=".imp").to_dict()["rows"] == 360


@pytest.mark.parametrize("style", ["flong", "mlong", "wide"])
def test_case_statistics_of_a_stacked_file_are_its_first_imputations(tmp_path, style):
    bw.regress(stata(style), MODEL, compute="twice = 2 * x", save_cases=tmp_path / "cases.parquet")
    saved, first = pl.read_parquet(tmp_path / "cases.parquet"), bw.regress(STACKED[60:120], MODEL)
    close(saved["residual"].drop_nulls().sort(), first.cases["residual"].sort())
    close((saved["y"] - saved["predicted"]).drop_nulls(), saved["residual"].drop_nulls())


def test_a_label_leaves_its_case_out_of_copies_that_differ_in_length():
    whole = stata("flong").with_columns(person=np.arange(360) % 60)
    gaps = whole[:60].filter(_mi_miss=1)["person"].to_list()
    short = whole.filter((pl.col("_mi_m") == 0) | pl.col("person").is_in(gaps))
    one, other = (bw.regress(each, MODEL, id="person", exclude_id=gaps[0]) for each in (whole, short))
    close(one.coefficients["se"], other.coefficients["se"])
    assert other.sample.n == 59
