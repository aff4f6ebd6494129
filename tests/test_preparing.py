"""Scales, computed variables, levels, labels and Table 1. The expected values are R's, or worked by hand."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from pytest import approx

import betaweight as bw
from betaweight import example
from betaweight.core.reliability import omega
from betaweight.data.execution import chunks
from betaweight.prepare.answers import in_order

R = json.loads((Path(__file__).parent / "oracles" / "scales.json").read_text())
SURVEY = example.PATH.with_name("survey.csv")
WORDS = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
MADE = {
    "levels": {"o*": WORDS},
    "scale": "optimism = o1 to o6, -o3, -o5",
    "compute": ["third = quantiles(bmi, 3)", "bmi = weight / height^2", "zage = z(age)"],
    "where": "age >= 40",
}
FORMULA = "recovery ~ optimism + zage + third"
SMALL = {"y": [1, 3, 2, 5, 4, 7], "a": [1, 2, 3, 4, 5, None], "b": [2, 2, None, 5, 3, 0], "t": list("xyzxyz")}


def made(definition, **options):
    return bw.describe(SMALL, compute=f"new = {definition}", **options)._overview.data.frame["new"].to_list()


def assert_as_in_r(result):
    assert result.coefficients["b"].to_list() == approx(R["b"], rel=1e-10)
    found = result.scales.row(0, named=True)
    assert {key: found[key] for key in R["scale"]} == approx(R["scale"], rel=1e-10)
    assert found["omega"] == approx(R["omega"], rel=1e-5)
    for key, values in R["items"].items():
        assert result.scale_items[key].to_list() == approx(values, rel=1e-10)


def test_a_raw_export_gives_the_numbers_of_psych_and_lavaan():
    assert_as_in_r(bw.regress(SURVEY, FORMULA, **MADE))


@pytest.mark.parametrize(("held_bytes", "streamed"), [(100, True), (15_000, False)])
def test_a_stream_gives_the_same(held_bytes, streamed, monkeypatch, tmp_path):
    pl.read_csv(SURVEY).write_parquet(tmp_path / "survey.parquet", row_group_size=50)
    monkeypatch.setattr(chunks, "HOLD_BYTES", held_bytes)
    monkeypatch.setattr(chunks, "CHUNK_ROWS", 50)
    result = bw.regress(tmp_path / "survey.parquet", FORMULA, **MADE)
    assert result.analysis.data.streamed == streamed
    assert_as_in_r(result)


def test_dask_gives_the_same():
    frames = pytest.importorskip("dask.dataframe")
    assert_as_in_r(bw.regress(frames.read_csv(SURVEY, blocksize=10_000), FORMULA, **MADE))


def test_table_1():
    table = bw.regress(SURVEY, "recovery ~ sex + log(bmi) + site + optimism", focus="sex", **MADE).characteristics
    male = table.filter(pl.col("name") == "bmi", pl.col("where") == "Male")
    assert male.select("mean", "sd", "median", "q1", "q3").row(0) == approx(R["male_bmi"])
    overall = table.filter(pl.col("where") == "all")
    assert [overall.filter(name=name)["difference"][0] for name in ("bmi", "site")] == approx(R["smd"])
    described = bw.describe(SMALL, by="t").characteristics.filter(name="a")
    assert described.select("where", "n", "mean", "missing").rows() == [
        ("all", 5, 3, 1), ("x", 2, 2.5, 0), ("y", 2, 3.5, 0), ("z", 1, 3, 1),
    ]  # fmt: skip


def test_frequencies_equal_repeated_rows():
    data = pl.read_csv(SURVEY).with_columns(f=pl.col("patient") % 3)
    repeated = data[np.repeat(np.arange(data.height), data["f"])]
    options = {"levels": MADE["levels"], "scale": MADE["scale"], "focus": "sex"}
    one = bw.regress(data, "recovery ~ optimism + sex", frequency="f", **options)
    other = bw.regress(repeated, "recovery ~ optimism + sex", **options)
    for key in ("scales", "scale_items", "characteristics"):
        assert getattr(one, key).to_dicts() == [approx(row) for row in getattr(other, key).to_dicts()]


@pytest.mark.parametrize(
    "options",
    [
        {"se": "hc3"}, {"cluster": "third"}, {"weights": "bmi"}, {"sampling_weights": "bmi"}, {"center": True},
        {"missing": "pairwise"}, {"missing": "mean"}, {"bootstrap": 100}, {"method": "stepwise"}, {"method": "ridge"},
    ],
    ids=str,
)  # fmt: skip
def test_new_variables_cross_the_other_options(options, tmp_path):
    bw.regress(SURVEY, FORMULA, **MADE).save_cases(tmp_path / "saved.sav")
    result = bw.regress(SURVEY, "recovery ~ optimism + zage", show="characteristics,text", **MADE, **options)
    plain = bw.regress(tmp_path / "saved.sav", "recovery ~ optimism + zage", where=MADE["where"], **options)
    assert result.coefficients.to_dicts() == [approx(row) for row in plain.coefficients.to_dicts()]
    assert "Reliability of the Scales" in repr(result)


def test_each_group_has_its_own_reliability():
    groups = bw.regress_by(SURVEY, "recovery ~ optimism", by="third", **MADE)
    alone = bw.regress(SURVEY, "recovery ~ optimism", **MADE | {"where": "age >= 40 and third == 'Q2'"})
    assert groups["Q2"].scales.to_dicts() == [approx(alone.scales.row(0, named=True))]


def test_new_cases_use_what_the_study_learned(tmp_path):
    result = bw.regress(SURVEY, FORMULA, **MADE)
    result.save_cases(tmp_path / "saved.csv")
    result.save_model(tmp_path / "model.json")
    saved = pl.read_csv(tmp_path / "saved.csv").drop_nulls("predicted").head(3)
    for new in (saved.drop("optimism", "zage", "third", "bmi"), saved.select("optimism", "zage", "third")):
        for model in (result, bw.load(tmp_path / "model.json")):
            assert model.predict(new)["predicted"].to_list() == approx(saved["predicted"].to_list())


def test_a_scale_lends_its_own_reliability():
    own = bw.regress(SURVEY, FORMULA, reliability="optimism=alpha", show="text", **MADE)
    typed = bw.regress(SURVEY, FORMULA, reliability={"optimism": R["scale"]["alpha"]}, **MADE)
    assert own.corrected.r2 == approx(typed.corrected.r2)
    assert "Corrected for Measurement Error" in repr(own)


def test_the_remedy_for_an_item_that_runs_backwards_reverses_it():
    result = bw.regress(SURVEY, FORMULA, **MADE | {"scale": "optimism = o1 to o6"})
    (finding,) = [each for each in result.findings if each.code == "item_reversed"]
    assert_as_in_r(bw.regress(SURVEY, result.spec.remedied(finding.remedies[0])))


def test_the_refusal_of_words_offers_their_order():
    spec = bw.Spec(FORMULA, **MADE | {"levels": None})
    with pytest.raises(bw.InputError) as refusal:
        bw.regress(SURVEY, spec)
    assert_as_in_r(bw.regress(SURVEY, spec.remedied(refusal.value.message.remedies[0])))
    assert in_order(["Always", "never", "Often", "Don't know"]) == ["never", "Often", "Always"]
    assert in_order(["North", "South", "Often"]) is None


@pytest.mark.parametrize(
    ("definition", "values"),
    [
        ("mean(a to b)", [1.5, 2, 3, 4.5, 4, 0]),
        ("sum(a, b, min=2)", [3, 4, None, 9, 8, None]),
        ("max(a, b) - count_missing(a, b)", [2, 2, 2, 5, 5, -1]),
        ("round(a / 8, 2)", [0.13, 0.25, 0.38, 0.5, 0.63, None]),
        ("if(a > 2, t, missing)", [None, None, "z", "x", "y", None]),
        ("a >= 3", [0, 0, 1, 1, 1, None]),
        ("cut(a, 2, 4)", [1, 2, 2, 3, 3, None]),
        ("cut(a, 3, labels=('low', 'high')) == 'high'", [0, 0, 1, 1, 1, None]),
        ("recode(a, 1, 5 = 0, 4 to highest = b, else = -1)", [0, -1, -1, 5, 0, None]),
        ("recode(a, lowest to 2 = 'few', missing = 'none', else = missing)", ["few", "few", None, None, None, "none"]),
        ("recode(t, ('x', 'y') = 1, 'z' = 2) * 2", [2, 2, 4, 2, 2, 4]),
    ],
)
def test_functions(definition, values):
    assert made(definition) == values


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"compute": "new = a + bb"}, "new cannot be made.*'bb'"),
        ({"compute": "new = men(a, b)"}, "'men'. Did you mean 'mean'"),
        ({"compute": "new = a + * b"}, r"'\*' was not expected"),
        ({"compute": "A = b"}, "already a column"),
        ({"compute": "new = new + 1"}, "circle"),
        ({"compute": "new = log(b)"}, "undefined in row 6"),
        ({"compute": "new = cut(1 / b, 0.4)"}, "undefined in row 6"),
        ({"compute": "new = recode(a, 1 to 3 = 0)"}, "no rule for a = 4, in row 4"),
        ({"compute": "new = cut(a, 2, labels=('x', 'y', 'z'))"}, "2 bands"),
        ({"compute": "new = quantiles(a > 4, 3)"}, "group empty"),
        ({"compute": "new = t", "levels": "new=x,y"}, "'z' in row 3"),
        ({"scale": "new = a, b", "scale_range": "new=1,5"}, "b is 0 in row 6"),
        ({"scale": "new = a, a"}, "twice"),
        ({"compute": "new = a", "id": "t", "exclude_id": "w"}, "No case has t = w"),
    ],
)
def test_mistakes_are_named(options, words):
    with pytest.raises(bw.InputError, match=words):
        bw.regress(SMALL, "y ~ new", **options)


def test_a_filter_can_leave_out_what_is_undefined():
    assert bw.regress(SMALL, "y ~ new", compute="new = log(b)", where="b > 0").sample.n == 4


def test_numbers_in_an_order_are_known_as_typed_and_count_from_one():
    data = {"y": [1, 2, 4, 4, 7, 6], "dose": [0, 0, 10, 10, 50, 50]}
    result = bw.regress(data, "y ~ dose", levels="dose=0,10,50", numeric="dose", where="dose >= 10")
    assert result.coefficients["b"].to_list() == approx([-1, 2.5])
    assert result.predict({"dose": [50]})["predicted"][0] == approx(6.5)


def test_a_code_among_the_items_is_pointed_out():
    data = pl.DataFrame({"y": range(40), "a": [1, 2, 3, 5] * 10, "b": [2, 1, 4, 5, 3] * 7 + [-99] * 5})
    result = bw.regress(data, "y ~ s", scale="s = a, -b")
    for findings in (result.findings, bw.describe(data).findings):
        assert [each.about for each in findings if each.code == "suspicious_code"] == [("b",)]
    assert bw.regress(data, "y ~ .", scale="s = a, -b", missing_code="*=-99").scales["low"][0] == 1


def test_labels_and_units_reach_tables_and_sentences():
    result = bw.regress(SURVEY, "recovery ~ age", label="recovery=Pressure", unit={"recovery": "mmHg", "age": "year"})
    assert "Pressure (mmHg)" in repr(result)
    assert "mmHg" in result.text.long
    assert "each additional year of age" in result.text.long.lower()
    assert " units" not in result.text.long


def test_a_table_of_correlations_takes_labels_but_no_definitions():
    table = example.PATH.with_name("table.csv")
    outcome, predictor = bw.read(table).names[1:3]
    assert "Named anew" in repr(
        bw.regress(table, f"{outcome} ~ {predictor}", matrix=True, label={outcome: "Named anew"})
    )
    with pytest.raises(bw.InputError, match="no cases"):
        bw.regress(table, f"{outcome} ~ new", matrix=True, compute=f"new = {predictor}")


def test_omega_recovers_an_exact_factor():
    rng = np.random.default_rng(1)
    for items in (3, 4, 9, 30):
        loadings, unique = rng.uniform(0.2, 2, items), rng.uniform(0.1, 3, items)
        expected = loadings.sum() ** 2 / (loadings.sum() ** 2 + unique.sum())
        assert omega(np.outer(loadings, loadings) + np.diag(unique)) == approx(expected, rel=1e-6)


def test_reliability_in_syntax(tmp_path):
    ranks = {word: place for place, word in enumerate(WORDS, 1)}
    data = pl.read_csv(SURVEY).with_columns(pl.col(r"^o\d$").replace_strict(ranks))
    (tmp_path / "a.sps").write_text(
        "SELECT IF age >= 40.\nCOMPUTE o3 = 6 - o3.\nCOMPUTE o5 = 6 - o5.\n"
        "RELIABILITY /VARIABLES=o1 TO o6 /SCALE('All six') ALL /MODEL=ALPHA /STATISTICS=ALL /SUMMARY=ALL.\n"
    )
    results = bw.run(tmp_path / "a.sps", data)
    (table,) = results.tables
    assert (table["scale"], table["n"], table["alpha"]) == ("All six", R["scale"]["n"], approx(R["scale"]["alpha"]))
    assert [row["item_rest"] for row in table["rows"]] == approx(R["items"]["item_rest"])
    assert "Item-Total Statistics" in repr(results)


def test_a_value_stored_in_32_bits_equals_the_one_typed():
    share = pl.Series([0.6, 0.7, 0.8] * 2, dtype=pl.Float32)
    data = pl.DataFrame({"y": [1.0, 2, 4, 3, 5, 9], "a": share, "b": share})
    assert bw.regress(data, "y ~ band", compute="band = cut(a, 0.7)").coefficients["b"].to_list() == pytest.approx(
        [2, 3]
    )
    assert bw.regress(data, "y ~ s", scale="s = a, b", scale_range="s=0.6,0.8").sample.n == 6


def test_low_reliability_matters_only_in_the_model():
    data = {"y": [1.0, 2, 4, 3, 5, 9], "a": [1, 2, 3, 4, 5, 3], "b": [3, 1, 5, 2, 4, 2]}
    found = ({each.code for each in bw.regress(data, f"y ~ {name}", scale="s = a, b").findings} for name in "sa")
    assert ["low_reliability" in each for each in found] == [True, False]


@pytest.mark.parametrize(("extra", "made"), [("q_total", pl.sum_horizontal("^q.$")), ("q2r", 6 - pl.col("q2"))])
def test_a_total_or_a_copy_among_the_items_is_named(extra, made):
    answers = np.random.default_rng(1).integers(1, 6, (4, 60))
    data = pl.DataFrame(answers.T, ["q1", "q2", "q3", "q4"]).with_columns(made.alias(extra))
    found = {each.code: each for each in bw.describe(data, scale="all = q*").findings}
    assert found["item_repeated"].evidence["items"] == [extra]
    assert "item_repeated" not in [each.code for each in bw.describe(data, scale="all = q?").findings]


def test_a_scale_typed_as_a_sum_is_explained():
    with pytest.raises(bw.InputError, match="For a sum, multiply"):
        bw.describe(SMALL, scale="total = sum(a, b)")
