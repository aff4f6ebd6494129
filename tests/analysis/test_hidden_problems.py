"""Cases that mask each other, missed products, repeated cases, and findings that must not name a false cause."""

import numpy as np
import polars as pl
import pytest
from studies import as_typed, close, codes, finding, simulated

import betaweight as bw
from betaweight import example
from betaweight.data import Table
from betaweight.data.execution import chunks
from betaweight.data.source import Variable

ROW = pl.int_range(1, pl.len() + 1)
y, x1, x2, noise = map(pl.col, ("y", "x1", "x2", "noise"))


def study(n):
    return simulated(n=n, seed=5).with_columns(noise=np.random.default_rng(1).normal(size=n))


@pytest.mark.parametrize("options", [{}, {"weights": "w"}, {"focus": "x1"}])
def test_cases_that_mask_each_other_are_named_with_the_refitted_coefficient(options):
    data = study(80).with_columns(x1=pl.when(ROW <= 3).then(5).otherwise(x1), w=pl.col("w").sqrt())
    data = data.with_columns(y=pl.when(ROW <= 3).then(-1).otherwise(x1 + noise))
    found = finding(bw.regress(data, "y ~ x1 + x2", **options), "influential")
    assert sorted(found.evidence["rows"]) == [1, 2, 3]
    close(found.evidence["b_without"], bw.regress(data[3:], "y ~ x1 + x2", **options).coefficients["b"][1])
    assert "--exclude-row" in as_typed(found)


def test_one_wild_case_is_not_called_a_bend_or_a_product():
    data = study(150).with_columns(y=x1 + 0.3 * noise).with_columns(x1=pl.when(ROW == 9).then(15).otherwise(x1))
    found = codes(bw.regress(data, "y ~ x1 + h"))
    assert "influential" in found
    assert not {"nonlinearity", "missed_interaction"} & set(found)


@pytest.mark.parametrize("options", [{}, {"weights": "w"}, {"frequency": "f"}])
def test_a_missed_product_has_the_p_of_adding_it(options):
    data = study(150).with_columns(y=x1 * (1 + (pl.col("g") == pl.col("g").first())) + noise)
    found = finding(bw.regress(data, "y ~ x1 + x2 + g", **options), "missed_interaction")
    added = bw.regress(data, "y ~ x1 + x2 + g", then="x1:g", **options)
    assert found.about == ("x1", "g")
    close(found.evidence["p"], 3 * added.models[-1].change.p, rtol=1e-7, atol=0)
    assert "missed_interaction" not in codes(added)


def test_a_product_and_a_square_are_told_apart():
    found = bw.regress(example.PATH, "recovery ~ age + site + optimism + support + stress")
    assert codes(found, "warning") == ["missed_interaction"]
    assert "interaction between" in found.text.long
    bent = study(400).with_columns(x2=x1 + 0.7 * x2, y=x1**2 + noise)
    assert "missed_interaction" not in codes(bw.regress(bent, "y ~ x1 + x2"))


def test_a_stream_finds_what_memory_does(tmp_path, monkeypatch):
    data = study(24_000).with_columns(y=x1 + 0.3 * x1 * x2 + noise, person=ROW % 8000)
    data.write_parquet(tmp_path / "all.parquet")
    held = bw.regress(data, "y ~ x1 + x2", id="person", where="x3 < 2")
    for name, value in {"HOLD_BYTES": 0, "KEEP_BYTES": 0, "CHUNK_ROWS": 7000}.items():
        monkeypatch.setattr(chunks, name, value)
    streamed = bw.regress(tmp_path / "all.parquet", "y ~ x1 + x2", id="person", where="x3 < 2")
    for code in ("missed_interaction", "repeated_cases"):
        assert finding(streamed, code).message == finding(held, code).message


def test_repeated_cases_offer_clusters():
    data = study(120).with_columns(person=ROW % 40, own=ROW)
    result = bw.regress(data, "y ~ x1", id="person", se="hc3")
    found = finding(result, "repeated_cases")
    assert "120 rows share 40 values" in found.message
    assert result.analysis.spec.remedied(found.remedies[0]).cluster == "person"
    for options in ({"id": "own"}, {"id": "person", "cluster": "person"}):
        assert "repeated_cases" not in codes(bw.regress(data, "y ~ x1", **options))


def test_a_pure_interaction_is_not_put_down_to_the_predictors_together():
    cells = pl.DataFrame({"a": [-1.0, -1, 1, 1] * 10, "b": [-1.0, 1, -1, 1] * 10, "noise": study(40)["noise"]})
    data = cells.with_columns(pl.col("a") + 9, pl.col("b") + 9, y=pl.col("a") * pl.col("b") + noise)
    assert not {"multivariate_power", "no_unique_contribution"} & set(codes(bw.regress(data, "y ~ a * b")))


@pytest.mark.parametrize(
    ("labels", "measure", "noted"),
    [
        (("Never", "Sometimes", "Always"), "nominal", True),
        (("18-29", "30-49", "50+"), None, True),
        (("Bronze", "Silver", "Gold"), "ordinal", True),
        (("White", "Black", "Other"), "scale", False),
        (("Hospital 1", "Hospital 2", "Hospital 3"), "nominal", False),
    ],
)
def test_one_slope_is_offered_only_for_a_scale(labels, measure, noted):
    coded = Variable("f", value_labels=dict(zip((1.0, 2.0, 3.0), labels, strict=True)), measure=measure)
    table = Table(study(90).select("y", f=ROW % 3 + 1.0), {"y": Variable("y"), "f": coded})
    assert ("labelled_as_categories" in codes(bw.regress(table, "y ~ f"))) == noted


def test_a_focus_with_one_level_left_is_refused():
    data = study(60).with_columns(arm=pl.when(ROW > 30).then(pl.lit("a")).otherwise(pl.lit("b")))
    with pytest.raises(bw.InputError, match="arm is a in all the analysed cases"):
        bw.regress(data, "y ~ arm + x1", focus="arm", where="arm == 'a'")


@pytest.mark.parametrize(("name", "alike", "said"), [("Subject ID", 2, True), ("id", 0, False), ("dose", 2, False)])
def test_repeated_measures_are_noticed_with_no_id_given(name, alike, said):
    data = study(120).with_columns((ROW % 40).alias(name), y=x1 + noise + alike * noise.gather(ROW % 40))
    assert ("repeated_cases" in codes(bw.regress(data, "y ~ x1", where="x2 < 2"))) == said
    assert "repeated_cases" not in codes(bw.regress(data, "y ~ x1", cluster=name))


@pytest.mark.parametrize(("name", "said"), [("WTMEC2YR", True), ("sampling_weight", True), ("sample_size", False)])
def test_a_surveys_weight_as_a_precision_is_noticed(name, said):
    assert ("survey_weight" in codes(bw.regress(study(60).rename({"w": name}), "y ~ x1", weights=name))) == said


@pytest.mark.parametrize(("label", "said"), [("Race/Hispanic origin", True), ("Regional identity", False)])
def test_a_label_can_tell_of_codes(label, said):
    result = bw.regress(study(60).with_columns(v3=ROW % 5), "y ~ v3", label={"v3": label})
    assert ("nominal_as_number" in codes(result)) == said
