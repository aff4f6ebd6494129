"""A saved model predicts as the original did, holds no case, and is refused when it is damaged."""

import json
import shutil
from pathlib import Path

import polars as pl
import pytest
from studies import ORACLES, STUDY, close

import betaweight as bw
from betaweight.cli import execute

R = json.loads((ORACLES / "shrinkage.json").read_text(encoding="utf-8"))
SAVED = Path(__file__).with_name("saved")
FIRST, NEW = STUDY.head(40), STUDY.slice(40)
MODELS = [
    ("y ~ a + b + g", {}),
    ("log(y + 50) ~ a * g + b^2 + I(c / a)", {"center": True, "se": "hc3", "level": 0.9}),
    ("y ~ spline(a) + h", {"weights": "w", "frequency": "f"}),
    ("y ~ a + z1 + I(a + z1) + g:h", {"cluster": "school"}),
    ("y ~ a + g", {"cluster": "school", "se": "cr2"}),
    ("y ~ a + b", {"strata": "g", "sampling_weights": "w"}),
    ("y ~ a_gaps + c_gaps + b", {"missing": "mean"}),
    ("y ~ a_gaps + c_gaps + b", {"missing": "impute", "imputations": 3}),
    ("y ~ 0 + a + b", {"missing_code": {"a": 52}}),
    ("y ~ 1", {}),
    ("y ~ a + b + g + z1 + z2 + z3", {"method": "stepwise"}),
    ("y ~ a + b + g + z1 + z2 + z3", {"method": "lasso"}),
]


@pytest.fixture
def model(tmp_path):
    bw.regress(FIRST, "y ~ a + b + g", save_model=tmp_path / "model.json")
    return tmp_path / "model.json"


@pytest.mark.parametrize(("formula", "options"), MODELS)
def test_it_predicts_as_the_original(tmp_path, formula, options):
    result = bw.regress(STUDY, formula, **options)
    result.save_model(tmp_path / "model.json")
    loaded, new = bw.load(tmp_path / "model.json"), pl.concat([STUDY, STUDY.with_columns(pl.col("a") * 2)])
    ours, original = loaded.predict(new), result.predict(new)
    close(ours.select(pl.col(pl.Float64)), original.select(pl.col(pl.Float64)), rtol=1e-12)
    assert ours.select("extrapolates", "reason").equals(original.select("extrapolates", "reason"))
    assert loaded.coefficients.equals(result.coefficients.select("name", "b"))


def test_predictions_and_accuracy_are_rs(model):
    loaded = bw.load(model)
    close(loaded.predict(NEW)["predicted", "pi_low", "pi_high"], R["predicted"])
    found = loaded.accuracy(NEW).to_dict()
    close([found[name] for name in R["accuracy"]], list(R["accuracy"].values()))


def test_a_file_of_format_1_opens():
    """It was written by: betaweight fit (the first 40 rows of regression.csv) "y ~ a + b + g" --save-model."""
    loaded = bw.load(SAVED / "model-format-1.json")
    close(loaded.predict(NEW)["predicted", "pi_low", "pi_high"], R["predicted"])


def test_its_size_does_not_depend_on_the_cases(tmp_path):
    for name, data in (("few", STUDY), ("many", pl.concat([STUDY] * 50))):
        bw.regress(data, "y ~ a + b + g", id="z1", cluster="school", save_model=tmp_path / f"{name}.json")
    few, many = ((tmp_path / f"{name}.json").stat().st_size for name in ("few", "many"))
    assert many < 1.05 * few < 20_000


def test_it_scores_a_workbook_in_another_folder(model, tmp_path, monkeypatch, capsys):
    (there := tmp_path / "colleague").mkdir()
    shutil.move(model, there)
    monkeypatch.chdir(there)
    NEW.with_row_index("patient", 100).write_excel("patients.xlsx")
    files = ["--save-predictions", "scored.csv", "-o", "report.docx", "--id", "patient"]
    assert execute(["predict", "model.json", "patients.xlsx", "--json", *files]) == 0
    (answer,) = json.loads(capsys.readouterr().out)["analyses"]
    close(answer["accuracy"]["rmse"], R["accuracy"]["rmse"])
    close(pl.read_csv("scored.csv")["predicted", "pi_low", "pi_high"], R["predicted"])


def test_another_layout_is_no_damage(model):
    model.write_text(json.dumps(json.loads(model.read_bytes()), indent=4, sort_keys=False), "utf-8-sig", newline="\r\n")
    assert bw.load(model).columns == ["a", "b", "g"]


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda text: text[: len(text) // 2], "damaged: it is not whole JSON"),
        (lambda text: "[" * 100_000, "damaged: it is not whole JSON"),
        (lambda text: text.replace('"level": 0.95', '"level": 0.59'), "damaged: it has been changed"),
        (lambda text: text.replace('"format": 1', '"format": 2'), "later betaweight"),
        (lambda text: '{"format": 1, "analyses": []}', "not a model file"),
    ],
)
def test_a_bad_file_is_refused(model, change, said):
    model.write_text(change(model.read_text(encoding="utf-8")), encoding="utf-8")
    with pytest.raises(bw.InputError, match=said):
        bw.load(model)


def test_groups_and_other_formats_are_refused_before_the_work(tmp_path):
    with pytest.raises(bw.InputError, match="holds one model"):
        bw.regress_by(STUDY, "y ~ a", by="g", save_model=tmp_path / "model.json")
    with pytest.raises(bw.InputError, match="is JSON"):
        bw.regress(STUDY, "y ~ a", save_model=tmp_path / "model.pkl")
    assert not list(tmp_path.iterdir())


def test_it_holds_no_definition_that_the_model_does_not_use(tmp_path):
    data = {"y": [1.0, 2, 4, 3, 6], "x": [1, 2, 3, 4, 5], "name": ["Ash", "Birch", "Cedar", "Elm", "Fir"]}
    definitions = ["twice = 2 * x", 'odd = name == "Cedar"']
    bw.regress(data, "y ~ twice", compute=definitions, where="odd == 0").save_model(tmp_path / "model.json")
    assert "Cedar" not in (tmp_path / "model.json").read_text(encoding="utf-8")
    assert bw.load(tmp_path / "model.json").predict({"x": [3]})["predicted"][0] == pytest.approx(3)


@pytest.fixture
def score(tmp_path):
    made = {"compute": "ratio = a / 10", "label": "a=Height", "unit": "a=cm"}
    bw.regress(FIRST, "y ~ ratio + b + g", save_model=tmp_path / "score.json", **made)
    return tmp_path / "score.json"


def test_a_model_says_what_new_cases_must_hold(score, capsys):
    assert sorted(bw.load(score).columns) == ["a", "b", "g"]
    assert execute(["predict", str(score)]) == 0
    shown = capsys.readouterr().out
    assert all(words in shown for words in ("Height, in cm", "a / 10", FIRST["g"][0]))
    assert execute(["predict", str(score), "--id", "a"]) == 2
    NEW.write_csv(new := score.with_name("new.csv"))
    assert execute(["predict", str(score), "--id", "a", str(new)]) == 0


def test_new_cases_have_missing_codes_of_their_own(score):
    cases = [{"a": 999, "b": 1, "g": FIRST["g"][0]}, FIRST.select("a", "b", "g").row(0, named=True)]
    (found,) = bw.load(score).scored(cases).to_dict()["analyses"][0]["findings"]
    assert "ratio reaches 99.9, and ran from" in found["message"]
    assert bw.load(score).predict(cases, missing_code="*=999")["predicted"].is_null().to_list() == [True, False]


PEOPLE = STUDY.with_columns(
    name=pl.format("Person {}!", pl.int_range(pl.len())),
    dx=pl.when(pl.int_range(pl.len()) == 3).then(pl.lit("Amyloid")).otherwise("g"),
    income=pl.col("a").replace(STUDY["a"].max(), 987_654.0),
)
COMMON = PEOPLE.filter(pl.col("dx") != "Amyloid")


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("y ~ a * dx", {}),
        ("y ~ a + I(dx == 'q')", {}),
        ("y ~ a + copy", {"compute": "copy = if(a > 50, dx, 'young')"}),
        ("y ~ a + I(dx == g) + odd", {"compute": "odd = name == 'person 7!'"}),
        ("y ~ a + band", {"compute": "band = recode(dx, 'p' = 'first', else = 'rest')"}),
        ("y ~ za", {"compute": ["za = z(a / 2)", "unused = z(name == 'Person 8!')"]}),
        ("y ~ a + pair", {"compute": "pair = if(name == 'Person 7!', 'Person 8!', 'x')", "method": "stepwise"}),
        ("y ~ income", {"missing_code": {"dx": "Person 8!"}}),
        ("income ~ a", {}),
    ],
)
def test_it_tells_nothing_of_single_cases(tmp_path, formula, options):
    result = bw.regress(PEOPLE, formula, where="dx != 'Amyloid'", **options)
    result.save_model(tmp_path / "model.json")
    text = (tmp_path / "model.json").read_text(encoding="utf-8")
    assert not [secret for secret in ("Amyloid", "Person 8!", "987654.0") if secret in text]
    close(bw.load(tmp_path / "model.json").predict(COMMON)["predicted"], result.predict(COMMON)["predicted"])


def test_a_value_that_no_analysed_case_has_is_refused(tmp_path):
    for formula in ("y ~ dx", "y ~ I(dx == 'q')"):
        bw.regress(PEOPLE, formula, where="dx != 'Amyloid'").save_model(tmp_path / "model.json")
        with pytest.raises(bw.InputError, match="dx = Amyloid, which none"):
            bw.load(tmp_path / "model.json").predict(PEOPLE)


@pytest.mark.parametrize(("study", "new"), [(pl.Float32, pl.Float64), (pl.Float64, pl.Float32)])
@pytest.mark.parametrize("bands", ["cut(x, 0.1, 0.7)", "quantiles(x, 3)"])
def test_a_cut_point_holds_however_the_new_cases_are_stored(study, new, bands):
    data = pl.DataFrame({"y": [1.0, 2, 11, 12, 20, 21, 22], "x": [0.0, 0.05, 0.1, 0.3, 0.7, 0.8, 0.9]})
    result = bw.regress(data.cast({"x": study}), "y ~ band", compute={"band": bands})
    close(result.predict(data.cast({"x": new}))["predicted"], [1.5, 1.5, 11.5, 11.5, 21, 21, 21])
