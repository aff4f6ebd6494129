"""No step changes the wrong thing or loses work."""

import shutil
import threading

import polars as pl
import pytest
from app.driving import act, buttons, refused, upload

import betaweight as bw
from betaweight import example
from betaweight.app.state import first_state
from betaweight.errors import InputError
from betaweight.saved import dump_analysis
from betaweight.spec import Spec

PEOPLE = pl.DataFrame(
    {
        "who": [f"p{n}" for n in range(1, 31)],
        "y": [n * 7 % 11 + n / 10 for n in range(30)],
        "x": [n * 5 % 13 for n in range(30)],
        "arm": ["a", "b", "c"] * 10,
    }
)


def opened(bench, path, frame=PEOPLE):
    frame.write_csv(path)
    return upload(bench, path)


@pytest.fixture
def people(bench, tmp_path):
    opened(bench, path := tmp_path / "people.csv")
    act(bench, "choose", names=["y", "x"], block=None)
    return path


def save(bench, path):
    act(bench, "export", kind="analysis.toml")
    return shutil.copy(bench.export.file, path)


def changed(who, column, value):
    return PEOPLE.with_columns(pl.when(pl.col("who") == who).then(value).otherwise(column).alias(column))


@pytest.mark.parametrize(
    ("corrected", "row"),
    [
        (PEOPLE[1:], 9),
        (PEOPLE.reverse().with_columns(added=1), 21),
        (changed("p3", "x", 2.5), 10),  # whole numbers are now written as 6.0
    ],
)
def test_the_same_person_stays_out(bench, people, corrected, row):
    act(bench, "add_entry", option="exclude_row", value="10")
    analysis = save(bench, people.with_suffix(".toml"))
    assert "p10" not in analysis.read_text()
    opened(bench, people, corrected)
    assert bench.run.spec.exclude_row == bw.run(analysis)[0].spec.exclude_row == (row,)
    act(bench, "undo")
    assert bench.run.spec.exclude_row == (10,)


def test_a_case_that_is_not_found_is_asked_about(bench, people):
    act(bench, "add_entry", option="exclude_row", value="10 20")
    analysis = save(bench, people.with_suffix(".toml"))
    page = opened(bench, people, changed("p10", "y", 0)[1:])
    assert bench.run.fit is None
    with pytest.raises(InputError, match="left out as row 10 cannot be found"):
        bw.run(analysis)
    for answer, rows in (("Drop this exclusion", (19,)), ("Leave out the present row 10", (10, 19))):
        act(bench, **buttons(page)[answer])
        assert bench.run.spec.exclude_row == rows
        act(bench, "undo")


def test_a_label_finds_a_case_whose_values_were_corrected(bench, people):
    act(bench, "add_entry", option="exclude_row", value="10")
    act(bench, "set_option", option="id", value="who")
    opened(bench, people, changed("p10", "y", 0)[1:])
    assert bench.run.spec.exclude_row == (9,)


def test_another_sheet_keeps_the_same_person_out(bench, tmp_path):
    import xlsxwriter

    with xlsxwriter.Workbook(path := tmp_path / "waves.xlsx") as book:
        PEOPLE.write_excel(book, "All")
        PEOPLE[3:].write_excel(book, "Some")
    upload(bench, path)
    act(bench, "set_option", option="sheet", value="All")
    act(bench, "choose", names=["y", "x"], block=None)
    act(bench, "add_entry", option="exclude_row", value="10")
    act(bench, "set_option", option="sheet", value="Some")
    assert bench.run.spec.exclude_row == (7,)


def test_a_group_is_held_by_its_name(bench, people):
    act(bench, "add_entry", option="by", value="arm")
    act(bench, "group", value="arm = b")
    act(bench, "set_option", option="where", value='arm != "a"')
    assert bench.run.result.group == {"arm": "b"}
    act(bench, "group", value="arm = c")
    act(bench, "remove_entry", option="by", entry="arm")
    assert bench.run.result.group is None


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("notes.docx", b"PK\x03\x04" + bytes(200)),
        ("cut.sav", example.PATH.read_bytes()[:300]),
        ("people.csv", b""),
        ("noise.csv", bytes(range(256)) * 9),
        ("broken.xlsx", b"PK\x03\x04 and no more"),
        ("broken.toml", b"format = ["),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_file_that_cannot_be_opened_changes_nothing(bench, people, name, content):
    run, path = bench.run, people.with_name(name)
    path.write_bytes(content)
    assert name in refused(upload, bench, path)
    assert bench.run is run


def test_new_cases_that_cannot_be_opened_change_nothing(bench, people):
    run, path = bench.run, people.with_name("new.sav")
    path.write_bytes(example.PATH.read_bytes()[:300])
    assert "new.sav" in refused(upload, bench, path, do="open_new_cases")
    assert bench.run is run


def test_data_that_were_open_before_get_their_analysis_back(bench, people):
    opened(bench, people.with_name("other.csv"), pl.DataFrame({"a": [1], "b": [2]}))
    upload(bench, people)
    assert bench.run.spec.formula == "y ~ x"
    act(bench, "close_file")
    upload(bench, people)
    assert bench.run.spec is None


def test_a_wrong_pick_does_not_drop_a_saved_analysis(bench, people):
    analysis = save(bench, people.with_suffix(".toml"))
    act(bench, "close_file")
    upload(bench, analysis)
    assert "has no y" in refused(opened, bench, people.with_name("other.csv"), PEOPLE.drop("y"))
    opened(bench, people.with_name("alike.csv"))
    upload(bench, people)
    assert (bench.run.spec.formula, bench.state.file.name) == ("y ~ x", "people.csv")


def test_the_typed_case_survives_undo_and_restarts_nothing(bench, people, monkeypatch):
    act(bench, "set_option", option="se", value="hc3")
    act(bench, "type_case", name="x", value="4")
    assert "Predicted y" in act(bench, "undo")
    started, released = threading.Event(), threading.Event()
    monkeypatch.setattr("betaweight.app.run.fill", lambda section, *_: started.set() or (released.wait(60) and section))
    bench.act({"do": "set_option", "option": "bootstrap", "value": "200"})
    assert started.wait(60)
    run = bench.run
    bench.act({"do": "type_case", "name": "x", "value": "5"})
    assert bench.run is run
    assert run.running
    assert run.prediction(bench.place.typed_case).answer
    released.set()


def test_a_project_folder_can_be_copied_and_moved(bench, tmp_path):
    (old := tmp_path / "old").mkdir()
    PEOPLE.write_csv(old / "people.csv")
    bench._become(first_state(str(old / "people.csv")))
    act(bench, "choose", names=["y", "x"], block=None)
    act(bench, "set_type", name="who", value="ordinal")
    act(bench, "set_entry", option="reference", name="arm", value="b")
    save(bench, old / "new.toml")
    (old / "released.toml").write_text(dump_analysis(Spec("y ~ x"), str(old / "people.csv")))
    copy = shutil.copytree(old, tmp_path / "copy")
    PEOPLE[:20].write_csv(copy / "people.csv")
    assert bw.run(copy / "new.toml")[0].sample.n == 20
    assert first_state(str(copy / "new.toml")).draft == bench.state.draft
    shutil.rmtree(old)
    assert bw.run(copy / "released.toml")[0].sample.n == 20


def test_a_marker_is_declared_as_it_is_written(bench, people):
    page = opened(bench, people, changed("p4", "x", pl.lit("k.A.")))
    act(bench, **buttons(page)["Missing code: x=k.A."])
    assert bench.run.result.sample.n == 29


@pytest.mark.parametrize(
    ("typed", "codes", "missing"),
    [
        ("11, 12", ["11", "12"], 4),
        ("11,12", ["11", "12"], 4),
        ("11 12; k.A.", ["11", "12", "k.A."], 4),
        ("11 to 99", ["11 to 99"], 4),
        ("lo thru 1, 11-12", ["lo thru 1", "11-12"], 9),
        ("2,5", ["2.5"], 1),
    ],
)
def test_missing_codes_come_in_lists_and_ranges(bench, people, typed, codes, missing):
    opened(bench, people, changed("p3", "x", 2.5))
    act(bench, "declare_missing", name="x", value=typed)
    assert [code for _, code in bench.run.spec.missing_code] == codes
    assert bench.run.variables["x"].missing == 30 - bench.run.result.sample.n == missing


def test_a_list_of_codes_works_outside_the_app_too(tmp_path):
    result = bw.regress(PEOPLE, "y ~ x", missing_code={"x": "0, 11 to hi"})
    assert result.sample.n == len(PEOPLE.filter(pl.col("x").is_between(1, 10)))
    assert result.predict({"x": [0, 5, 50]})["predicted"].is_null().to_list() == [True, False, True]
    result.save_cases(tmp_path / "cases.sav")
    assert bw.regress(tmp_path / "cases.sav", "y ~ x").sample.n == result.sample.n


def test_the_data_tab_heeds_a_code_for_all_variables(bench, people):
    act(bench, "declare_missing", name="*", value="0")
    assert (bench.run.variables["x"].missing, bench.run.variables["y"].missing) == (3, 1)


def test_a_missing_code_keeps_a_slope_and_says_so(bench, tmp_path):
    import pyreadstat

    frame = PEOPLE.with_columns(x=pl.Series([1.0, 2, 3] * 9 + [999] * 3))
    labels = {"x": {1: "Low", 2: "Middle", 3: "High"}}
    pyreadstat.write_sav(frame, str(path := tmp_path / "coded.sav"), variable_value_labels=labels)
    upload(bench, path)
    act(bench, "choose", names=["y", "x"], block=None)
    page = act(bench, "declare_missing", name="x", value="999")
    assert bench.run.result.coefficients["name"].to_list()[1:] == ["x"]
    act(bench, **buttons(page)["Treat as categories: x"])
    assert len(bench.run.result.coefficients) == 3


def test_pickers_offer_only_the_levels_that_are_analysed(bench, people):
    act(bench, "add_variables", names=["arm"], block=0)
    page = act(bench, "set_option", option="where", value='arm != "a"')
    for label in ('aria-label="Reference level of arm"', 'id="case-arm"'):
        picker = page.partition(label)[2].partition("</select>")[0]
        assert ('value="a"' in picker, 'value="b"' in picker) == (False, True)


def test_categories_have_no_logarithm(bench):
    act(bench, "example")
    assert "site holds categories" in refused(act, bench, "add_transform", names=["site"], block=0, kind="log")
    assert bench.run.spec == example.SPEC


def test_an_answer_about_the_new_cases_leaves_the_study_alone(bench, people):
    opened(bench, people, PEOPLE.cast({"y": int}))  # so that the study shows no decimal mark
    before = bench.run.result.coefficients
    (new := people.with_name("new.csv")).write_text("who\tx\nq1\t1,250\nq2\t2,500\n")
    page = upload(bench, new, do="open_new_cases")
    act(bench, **buttons(page)["Read the new cases with: decimal mark Comma (1,5)"])
    assert bench.run.result.coefficients.equals(before)
    assert bench.run.result.predictions["predicted"][0] == pytest.approx(before["b"][0] + 1.25 * before["b"][1])
    act(bench, "remove_new_cases")
    assert bench.run.spec == Spec("y ~ x")


def test_under_a_split_each_new_case_gets_its_own_group(bench, tmp_path):
    act(bench, "example")
    act(bench, "add_entry", option="by", value="sex")
    frame = bw.read(example.PATH).frame.drop_nulls().head(12)
    sexes = frame["sex"].to_list()
    frame.with_columns(sex=pl.Series([*sexes[:-1], 7.0])).write_csv(new := tmp_path / "new.csv")
    upload(bench, new, do="open_new_cases")
    assert bench.run.result.predictions["row"].to_list() == [at for at in range(1, 12) if sexes[at - 1] == min(sexes)]
    act(bench, "export", kind="predictions.csv")
    found = pl.read_csv(bench.export.file)
    alone = {sex: bw.regress(example.PATH, example.SPEC, where=f"sex == {sex}").predict(frame) for sex in set(sexes)}
    assert found["predicted"].to_list()[:-1] == pytest.approx([alone[sexes[at]]["predicted"][at] for at in range(11)])
    assert "none of the groups" in found["reason"][-1]


def test_strata_that_cannot_be_used_are_refused_at_once():
    with pytest.raises(InputError, match="only one case"):
        bw.regress(PEOPLE, "y ~ x", strata="who")


def test_a_split_by_a_variable_in_a_product_says_why_it_has_no_test(bench, people):
    act(bench, "add_typed", value="y ~ x:arm", block=0)
    assert "product with the variable that forms the groups" in act(bench, "add_entry", option="by", value="arm")
