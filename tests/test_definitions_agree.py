"""A variable gives one answer whether it is a column, a definition or a transform in the formula."""

import polars as pl
import pyreadstat
import pytest
from studies import STUDY, close

import betaweight as bw

A, C = pl.col("a_gaps"), pl.col("c_gaps")
IMPUTE = {"missing": "impute", "imputations": 3}
DESPITE_GAPS = {
    "mean(a_gaps, c_gaps)": pl.mean_horizontal(A, C),
    "count_missing(a_gaps, c_gaps)": A.is_null().cast(int) + C.is_null().cast(int),
    "if(missing(a_gaps), 0, a_gaps)": A.fill_null(0),
    "if(g == 'p', 0, a_gaps)": pl.when(pl.col("g") == "p").then(0).otherwise(A),
}


def same(one, other):
    assert one.sample.n == other.sample.n
    close(one.coefficients["b", "se"], other.coefficients["b", "se"])


@pytest.mark.parametrize("typed", DESPITE_GAPS)
def test_a_transform_that_has_a_value_keeps_its_case(typed):
    data = STUDY.with_columns(v=DESPITE_GAPS[typed])
    result = bw.regress(data, f"y ~ b + {typed}", focus="b")
    same(result, bw.regress(data, "y ~ b + v"))
    assert result.characteristics.filter(name="y")["n"].to_list() == [result.sample.n]
    for ours, theirs in zip(*(bw.compare(data, ["y ~ b", f"y ~ {each}"]) for each in (typed, "v")), strict=True):
        same(ours, theirs)


@pytest.mark.parametrize(
    ("typed", "column"),
    [("if(missing(a_gaps), 0, a_gaps)", A.fill_null(0)), ("recode(a_gaps, missing = 0, else = 1)", A.is_not_null())],
)
def test_imputation_leaves_a_gap_the_meaning_that_it_was_given(typed, column):
    same(
        bw.regress(STUDY, "y ~ v + c_gaps", compute={"v": typed}, **IMPUTE),
        bw.regress(STUDY.with_columns(v=column.cast(float)), "y ~ v + c_gaps", **IMPUTE),
    )


def test_a_formula_cannot_ask_for_gaps_that_are_imputed():
    with pytest.raises(bw.InputError, match="after imputation none is"):
        bw.regress(STUDY, "y ~ missing(a_gaps)", **IMPUTE)


@pytest.mark.parametrize(
    ("formula", "frequency"), [("y ~ a_gaps", "k"), ("y ~ a_gaps + f", "f"), ("y ~ a_gaps + k", "f")]
)
def test_an_imputed_row_counts_as_often_as_its_frequency(formula, frequency):
    repeated = STUDY.select(pl.all().repeat_by("f").explode()).drop_nulls("f")
    made = {"compute": "k = f + 0", **IMPUTE}
    same(bw.regress(STUDY, formula, frequency=frequency, **made), bw.regress(repeated, formula, **made))


@pytest.mark.parametrize("options", [{"frequency": "k", "compute": "k = f + 0"}, {"frequency": "f", "where": "f > 0"}])
def test_a_missing_code_for_every_variable_spares_the_weight(options):
    same(bw.regress(STUDY, "y ~ a", missing_code="*=2", **options), bw.regress(STUDY, "y ~ a", frequency="f"))


@pytest.mark.parametrize("outcome", ["y", "half"])
def test_a_dot_leaves_out_what_is_made_from_the_outcome(outcome):
    result = bw.regress(STUDY["y", "a"], f"{outcome} ~ .", compute=["half = y / 2", "zy = z(y)", "square = a^2"])
    assert result.coefficients["name"].to_list() == ["(Intercept)", "a", "square"]


def test_a_computed_product_is_no_covariate_of_a_mediation():
    made = {"compute": ["both = a * b", "isq = g == 'q'", "isr = g == 'r'"], "mediator": "c", "bootstrap": 100}
    with pytest.raises(bw.InputError, match="both is computed from the same column as a"):
        bw.regress(STUDY, "y ~ a + b + both", focus="a", **made)
    dummies, factor = (
        bw.regress(STUDY, "y ~ isq + isr", focus="isq", **made),
        bw.regress(STUDY, "y ~ g", focus="g", **made),
    )
    close(dummies.mediation["effect"], factor.mediation.filter(level="q")["effect"])


@pytest.mark.parametrize(
    ("codes", "options", "ends"),
    [
        ([1, 2, 3, 4, 5, 9], {}, (1, 5)),
        ([-2, -1, 0, 1, 2, 3, 4, 5], {}, (0, 5)),
        ([-2, 1, 5], {}, (1, 5)),
        ([-9, -3, -2, -1, 1, 2, 3], {}, (-3, 3)),
        ([1, 7, 97, 99], {"missing_code": "q*=97 to 99"}, (1, 7)),
    ],
)
def test_a_label_that_is_no_step_does_not_stretch_a_scale(tmp_path, codes, options, ends):
    data = pl.DataFrame({"y": [1.0, 3, 2, 5], "q1": [1.0, 1, 1, 3], "q2": [1.0, 3, 1, 1]})
    labels = {code: f"Word {at}" for at, code in enumerate(codes)}
    pyreadstat.write_sav(data, str(tmp_path / "items.sav"), variable_value_labels={"q1": labels, "q2": labels})
    result = bw.regress(tmp_path / "items.sav", "y ~ k", scale="k = q1, -q2", **options)
    assert result.scales["low", "high"].row(0) == ends


@pytest.mark.parametrize("code", ["made=60 to 200", "ma*=60 to 200"])
def test_a_new_variable_takes_missing_codes_as_a_column_does(code):
    result = bw.regress(STUDY, "y ~ made", compute="made = a + 0", missing_code=code)
    same(result, bw.regress(STUDY, "y ~ a", where="a < 60"))


@pytest.mark.parametrize("design", [{"cluster": "unit"}, {"cluster": "unit", "strata": "g"}, {"strata": "unit"}])
def test_nan_is_no_cluster_or_stratum(design):
    data = STUDY.with_columns(unit=pl.when(pl.col("a") < 60).then(pl.int_range(pl.len()) % 5.0))
    options = {"where": "unit >= 0 or a > 0", **design}
    same(bw.regress(data.fill_null(float("nan")), "y ~ b", **options), bw.regress(data, "y ~ b", **options))


def test_saved_imputations_keep_a_computed_design_and_an_odd_name(tmp_path):
    data, formula = STUDY.rename({"a_gaps": "^a$"}), "y ~ `^a$` * b"
    design = {"strata": "k", "where": "g != 'p'"}
    result = bw.regress(data, formula, compute="k = z1 > 0", **design, **IMPUTE)
    result.save_imputations(tmp_path / "stacked.csv")
    same(result, bw.regress(tmp_path / "stacked.csv", formula, **design))


@pytest.mark.parametrize("typed", ["min(a,55,000)", "cut(a, 45,500)", "recode(a, 0 to 45,000 = 0, else = 1)"])
def test_a_comma_that_may_group_thousands_is_refused(typed):
    with pytest.raises(bw.InputError, match="could be one number or several"):
        bw.regress(STUDY, "y ~ v", compute={"v": typed})


def test_commas_that_plainly_part_numbers_are_read():
    tight, spaced = "cut(4*a,180,220)", "cut(a, 45, 55, labels=('few', '1,000', 'more'))"
    same(*(bw.regress(STUDY, "y ~ v", compute={"v": typed}) for typed in (tight, spaced)))
