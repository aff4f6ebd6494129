"""New cases are read as the study was. Expected values are NumPy's least squares on the clean, simulated numbers."""

import json
from dataclasses import asdict
from datetime import date, timedelta

import numpy as np
import polars as pl
import pyreadstat
import pytest
import xlsxwriter

import betaweight as bw
from betaweight.data import open_source
from betaweight.data.execution import chunks
from betaweight.data.source import Variable
from betaweight.design.known_columns import KnownColumn
from betaweight.design.new_cases import Learned, NewCases
from betaweight.expressions.tree import Name

RANDOM = np.random.default_rng(7)
X = RANDOM.integers(13, 60, 30)
G = np.tile([1, 2, 3], 10)
Y = np.round(X / 2 + 5 * G + RANDOM.normal(size=30))
SITES = {1: "North", 2: "South", 3: "West"}


def on_line(*xs, x=X):
    return pytest.approx(np.polyval(np.polyfit(x, Y, 1), xs))


def means(*codes):
    return pytest.approx([Y[code == G].mean() for code in codes])


@pytest.fixture
def text(tmp_path):
    def write(name, lines, encoding="utf-8"):
        (tmp_path / name).write_text("\n".join(lines) + "\n", encoding=encoding)
        return tmp_path / name

    return write


@pytest.fixture
def study(text):
    return lambda cells, mark=",": text(
        "study.csv", [f"y{mark}x", *(f"{y:g}{mark}{x}" for y, x in zip(Y, cells, strict=True))]
    )


@pytest.fixture
def sav(tmp_path):
    def write(name, columns, labels=None, missing=None):
        frame = pl.DataFrame(columns).cast(pl.Float64)
        pyreadstat.write_sav(frame, str(tmp_path / name), variable_value_labels=labels, missing_ranges=missing)
        return tmp_path / name

    return write


@pytest.fixture
def workbook(tmp_path):
    def write(name, columns, percent=None):
        with xlsxwriter.Workbook(tmp_path / name) as book:
            sheet = book.add_worksheet("cases")
            for at, (column, values) in enumerate(columns.items()):
                sheet.write(0, at, column)
                sheet.write_column(1, at, values, book.add_format({"num_format": "0%"} if column == percent else {}))
        return tmp_path / name

    return write


def predicted(data, formula, new, **options):
    """The same through the option and through the method."""
    result = bw.regress(data, formula, predict=new, **options)
    assert result.predict(new).equals(result.predictions)
    return result.predictions["predicted"].to_list()


pytestmark = pytest.mark.filterwarnings("ignore:In the new cases")


def test_the_decimal_mark_that_was_given_or_proved(study, text):
    new = text("new.tsv", ["id\tx", "1\t1.250", "2\t1.500"])
    assert predicted(study([f"1.{x}0" for x in X], "\t"), "y ~ x", new, decimal=",") == on_line(
        1250, 1500, x=1000 + 10 * X
    )
    assert predicted(study([f"1.{x}0,0" for x in X], "\t"), "y ~ x", new) == on_line(1250, 1500, x=1000 + 10 * X)
    assert predicted(study([f"{x}.5" for x in X]), "y ~ x", text("new.csv", ["id,x", '1,"1,250"'])) == on_line(
        1250, x=X + 0.5
    )


def test_a_column_of_whole_numbers_has_its_files_mark(text):
    data = text("study.csv", ["y;x", *(f"{y:.0f},00;{x}" for y, x in zip(Y, X, strict=True))])
    assert predicted(data, "y ~ x", text("new.csv", ["x", "1.250"])) == on_line(1250)


def test_a_mark_that_the_new_file_proves_goes_first(study, text):
    new = text("new.tsv", ["z\tx", "20,57\t1.250", "3,141\t1.250", "1.000,5\t1.250"])
    assert predicted(study([f"{x}.5" for x in X]), "y ~ x", new) == on_line(1250, 1250, 1250, x=X + 0.5)


def test_the_order_of_dates(study, text):
    cells = [f"{date(2024, 1, 1) + timedelta(int(x)):%d/%m/%Y}" for x in X]
    assert predicted(study(cells), "y ~ x", text("new.csv", ["x", "03/02/2024"])) == on_line(33)
    assert predicted(study(cells), "y ~ x", text("new.csv", ["x", "03/02/2024", "01/20/2024"])) == on_line(61, 19)
    with pytest.raises(bw.InputError, match="x is a date in the model, but a number"):
        predicted(study(cells), "y ~ x", {"x": 45_325})


def test_clock_times_and_their_units(study, text):
    data = study([f"{x // 60}:{x % 60:02}:00" for x in X + 30])
    assert predicted(data, "y ~ x", {"x": [timedelta(minutes=45)]}) == on_line(15)
    assert predicted(data, "y ~ x", text("new.csv", ["x", "0:45:00"])) == on_line(15)
    assert predicted(data, "y ~ x", {"x": "1:15"}) == on_line(45)
    with pytest.raises(bw.InputError, match="minutes and seconds"):
        predicted(data, "y ~ x", {"x": "45:00"})
    stopwatch = study([f"{x}:00" if x < 60 else f"1:{x - 60:02}:00" for x in X + 30])
    assert predicted(stopwatch, "y ~ x", {"x": "12:30"}) == on_line(-17.5)
    with pytest.raises(bw.InputError, match="holds times"):
        predicted(study(X), "y ~ x", {"x": "0:45:00"})


def test_options_for_any_file_apply_and_those_for_one_do_not(text, workbook):
    rows = [f"{y:g}#{x}" for y, x in zip(Y, X, strict=True)]
    data = text("study.txt", ["Опрос", "y#рост", *rows], "cp1251")
    options = {"header_row": 2, "separator": "#", "encoding": "cp1251"}
    for lines in (["id#рост", "1#20"], ["id,рост", "1,20"]):
        assert predicted(data, "y ~ рост", text("new.txt", lines, "cp1251"), **options) == on_line(20)
    assert predicted(data, "y ~ рост", workbook("new.xlsx", {"рост": [20]}), **options) == on_line(20)
    book = workbook("study.xlsx", {"y": Y, "x": X})
    assert predicted(book, "y ~ x", text("new.csv", ["x", "20"]), sheet="cases") == on_line(20)


def same_or_refused(data, new, expected):
    try:
        found = predicted(data, "y ~ x", new)
    except bw.InputError as error:
        found = str(error)
    assert "%" in found if isinstance(found, str) else found == expected


def test_a_percentage_never_changes_scale_in_silence(study, workbook):
    signed = study([f"{x}%" for x in X])
    assert predicted(signed, "y ~ x", workbook("new.xlsx", {"x": [0.25, 3]}, "x")) == on_line(25, 300)
    same_or_refused(signed, {"x": 0.25}, on_line(25))
    assert predicted(signed, "y ~ x", {"x": [25, 5]}) == on_line(25, 5)
    assert predicted(signed, "y ~ x", {"x": "0.5%"}) == on_line(0.5)
    stored = workbook("study.xlsx", {"y": Y, "x": X / 100}, "x")
    assert predicted(stored, "y ~ x", {"x": ["25%", "3%"]}) == on_line(25, 3)
    same_or_refused(stored, {"x": 25}, on_line(25))
    same_or_refused({"y": Y, "x": X / 100}, {"x": "25%"}, on_line(25))
    assert predicted(stored, "y ~ x", {"x": 0.25}) == on_line(25)
    same_or_refused({"y": Y, "x": X}, workbook("new.xlsx", {"x": [0.25]}, "x"), on_line(25))


def test_another_currency_is_refused(study):
    data = study([f"${x}" for x in X])
    assert predicted(data, "y ~ x", {"x": ["$20", "30"]}) == on_line(20, 30)
    with pytest.raises(bw.InputError, match=r"x is in €, but in the study it was in \$"):
        predicted(data, "y ~ x", {"x": "20 €"})


def test_missing_codes_are_never_predicted_from(sav, text):
    missing = {"x": [99.0, {"lo": -9.0, "hi": -1.0}]}
    data = sav("study.sav", {"y": Y, "x": X}, {"x": {99: "Refused", -8: "Skipped"}}, missing)
    new = text("new.csv", ["id,x", "1,20", "2,99", "3,-3", "4,Refused", "5,skipped", "6,77", "7,99.0"])
    result = bw.regress(data, "y ~ x", predict=new, missing_code={"x": [77, 88]})
    assert result.predictions["predicted"][:1].to_list() == on_line(20)
    assert result.predictions["reason"].to_list() == [None, *["x is blank or has a missing code."] * 6]
    assert not any("88" in finding.message and "new cases" in finding.message for finding in result.findings)


def test_a_level_is_its_code_or_its_label_in_either_file(sav, text):
    labelled = sav("study.sav", {"y": Y, "g": G}, {"g": SITES})
    in_words = {"y": Y, "g": [SITES[code] for code in G]}
    recoded = sav("recoded.sav", {"g": [1, 3]}, {"g": {1: "West", 3: "North"}})
    for new in ({"g": [3, 1]}, {"g": ["West", "north "]}, text("new.csv", ["g", "West", "1"]), recoded):
        assert predicted(labelled, "y ~ g", new) == means(3, 1)
    assert predicted(labelled, "y ~ g", {"g": ["3", "3", "1", "1"]}) == means(3, 3, 1, 1)
    assert predicted(labelled, "y ~ g", text("new.csv", ["g", "3 - West", "1 - North"])) == means(3, 1)
    assert predicted(in_words, "y ~ g", recoded) == means(3, 1)
    assert predicted({"y": Y, "g": G}, "y ~ factor(g)", recoded) == means(1, 3)
    assert predicted(labelled, "y ~ g", {"g": ["South", "3"]}, numeric="g") == on_line(2, 3, x=G)
    with pytest.raises(bw.InputError, match="'West' is 1 in g, but was 3"):
        predicted(labelled, "y ~ g", recoded, numeric="g")
    with pytest.raises(bw.InputError, match="has g = East, which none"):
        predicted(labelled, "y ~ g", sav("other.sav", {"g": [1]}, {"g": {1: "East"}}))


def test_a_label_that_is_another_code_must_be_spelled_out(sav):
    data = sav("study.sav", {"y": Y, "g": G}, {"g": {1: "0", 2: "1", 3: "2 or more"}})
    with pytest.raises(bw.InputError, match=r"could be '0 \(1\)' or '1 \(2\)'"):
        predicted(data, "y ~ g", {"g": 1})
    assert predicted(data, "y ~ g", {"g": ["0", "1 (2)", "3"]}) == means(1, 2, 3)


def test_levels_are_compared_as_written(text):
    data = {"y": Y, "g": [{1: "1.1", 2: "1.10", 3: "2"}[code] for code in G]}
    assert predicted(data, "y ~ g", text("new.csv", ["g", "1.10"]), categorical="g") == means(2)
    regions = {"y": Y, "g": [{1: "EU", 2: "SA", 3: "NA"}[code] for code in G]}
    assert predicted(regions, "y ~ g", text("new.csv", ["g", "NA"])) == means(3)
    assert predicted(regions, "y ~ g", {"g": "NA"}) == means(3)


def test_one_column_of_levels_with_spaces(text):
    data = {"y": Y, "g": [f"Group {code}" for code in G]}
    for codes in ((2,), (2, 1, 3, 3)):
        assert predicted(data, "y ~ g", text("new.csv", ["g", *(f"Group {code}" for code in codes)])) == means(*codes)


def test_a_condition_on_a_level_that_the_new_cases_lack(sav):
    data = sav("study.sav", {"y": Y, "g": G}, {"g": SITES})
    assert predicted(data, "y ~ I(g == 'West')", {"g": ["North"]}) == pytest.approx([Y[G < 3].mean()])


def test_no_row_is_lost(text, tmp_path):
    new = text("new.csv", ["id,x", "a,10", "b,", ",", "c,20", "d,15", "Total,45"])
    saved = tmp_path / "saved.csv"
    found = bw.regress({"y": Y, "x": X}, "y ~ x", predict=new, save_predictions=saved).predictions
    assert found["predicted"].drop_nulls().to_list() == on_line(10, 20, 15, 45)
    assert found["reason"].is_null().to_list() == [True, False, False, True, True, True]
    copy = pl.read_csv(saved)
    assert copy["id"].to_list() == ["a", "b", None, "c", "d", "Total"]
    assert copy["reason"].equals(found["reason"])
    one_column = text("one.csv", ["x", "10", "", "20"])
    assert [each is None for each in predicted({"y": Y, "x": X}, "y ~ x", one_column)] == [False, True, False]


@pytest.mark.parametrize("suffix", [".parquet", ".sav", ".xlsx"])
def test_a_saved_copy_has_the_numbers_that_were_predicted_from(study, text, tmp_path, suffix):
    saved, new = tmp_path / f"saved{suffix}", text("new.csv", ["x", "1.250", "", "99", "1.500"])
    bw.regress(study([f"{x},5" for x in X], ";"), "y ~ x", missing_code={"x": 99}, predict=new, save_predictions=saved)
    assert bw.read(saved).frame["x"].gather([0, -1]).to_list() == [1250, 1500]


def test_each_row_has_a_prediction_or_a_reason():
    data = {"y": Y, "Q1. age": X, "g": [SITES[code] for code in G], "twin": 2 * X}
    new = {"Q1. age": [20, -1, None, np.inf], "g": ["West", "West", None, "West"]}
    assert bw.regress(data, "y ~ log(`Q1. age`) + g").predict(pl.DataFrame(new, strict=False))["reason"].to_list() == [
        None,
        "log(Q1. age) is not defined here.",
        "Every predictor is missing.",
        "log(Q1. age) is not defined here.",
    ]
    apart = bw.regress(data, "y ~ `Q1. age` + twin").predict({"Q1. age": [20, 20], "twin": [40, 41]})
    assert apart["reason"].is_null().to_list() == [True, False]


def test_a_refusal_is_placed_in_the_new_cases_and_is_whole():
    with pytest.raises(bw.InputError, match=r"In the new cases: Q1\. age .*'forty'") as raised:
        bw.regress({"y": Y, "Q1. age": X}, "y ~ `Q1. age`", predict={"Q1. age": ["20", "30", "forty"]})
    assert raised.value.option == "predict"


def test_a_level_that_one_group_lacks_is_a_reason_there():
    data = {"y": Y, "g": [SITES[code] for code in G], "arm": np.where((G == 3) | (np.arange(30) < 12), "a", "b")}
    groups = bw.regress_by(data, "y ~ g", by="arm", predict={"g": ["West", "North"]})
    assert groups["a"].predictions["predicted"][:1].to_list() == means(3)
    assert groups["b"].predictions["reason"].to_list() == ["No analysed case of this group has g = West.", None]


def test_reading_notes_are_shown(text):
    new = text("new.csv", ["Patients of 2024", "", "id;x", "1;20,5", "2;30,5"])
    result = bw.regress({"y": Y, "x": X}, "y ~ x", predict=new)
    assert "In the new cases: Commas" in repr(result)
    assert "Commas in numbers were read as decimal marks" in json.dumps(result.to_dict())
    assert "Row 2: x is missing." in repr(bw.regress({"y": Y, "x": X}, "y ~ x", predict={"x": [20, None]}))
    with pytest.warns(UserWarning, match="In the new cases: Commas"):
        result.predict(new)


def test_streamed_cases_are_read_alike(sav, text, monkeypatch):
    result = bw.regress(sav("study.sav", {"y": Y, "g": G}, {"g": SITES | {9: "None"}}, {"g": [9.0]}), "y ~ g")
    new = text("new.csv", ["id,g", *(f"{row},{cell}" for row, cell in enumerate(["1", "West", "9", ""] * 200))])
    whole = result.predict(new)
    monkeypatch.setattr(chunks, "HOLD_BYTES", 0)
    monkeypatch.setattr(chunks, "TEXT_BYTES", 1000)
    assert result.predict(new).equals(whole)
    assert whole["predicted"][-4:-2].to_list() == means(1, 3)
    assert whole["reason"].count() == 400


def test_reading_needs_only_a_plain_description():
    column = KnownColumn.of(Variable("x", value_labels={1.0: "Never", 9.0: "Refused"}, missing_values=(9.0,)))
    learned = Learned((column,), {"x": Name("x")}, {})
    assert json.loads(json.dumps(asdict(learned)))["columns"][0]["missing_codes"] == ["9", "Refused"]
    (cases,) = NewCases(open_source({"x": ["Never", "4", "9"]}), learned).map(lambda cases: cases)
    np.testing.assert_array_equal(cases.numbers["x"], [1, 4, np.nan])


@pytest.mark.parametrize(
    ("arm", "options", "new"),
    [
        (G, {"levels": "arm=3,1,2"}, {"arm": [1, 2, 3]}),
        (G, {}, {"arm": [1, 2, 3, 4]}),
        ([SITES[code] for code in G], {}, {"arm": ["north", "South.", " West", "East"]}),
        (G, {"compute": "band = cut(arm, 2, 3)", "by": "band"}, {"arm": [1.0, 2.5, 7.0]}),
        (G > 1, {}, {"arm": [0, 1]}),
    ],
)
def test_a_new_case_is_predicted_by_its_own_group(tmp_path, arm, options, new):
    study, new = pl.DataFrame({"y": Y, "x": X, "arm": arm}), pl.DataFrame(new).with_columns(x=30)
    bw.regress_by(study, "y ~ x", **{"by": "arm", **options}, predict=new, save_predictions=tmp_path / "new.parquet")
    groups = [(study["arm"] == level).to_numpy() for level in study["arm"].unique(maintain_order=True)]
    expected = [np.polyval(np.polyfit(X[rows], Y[rows], 1), 30) for rows in groups]
    found = pl.read_parquet(tmp_path / "new.parquet")["predicted"]
    assert found[: len(groups)].to_list() == pytest.approx(expected)
    assert found.count() == len(groups)


def test_one_result_saves_its_predictions(tmp_path):
    bw.regress({"y": Y, "x": X}, "y ~ x", predict={"x": [20, 40]}).save_predictions(tmp_path / "new.csv")
    assert pl.read_csv(tmp_path / "new.csv")["predicted"].to_list() == on_line(20, 40)
