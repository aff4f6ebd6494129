"""No click loses work or changes the wrong thing, and each button does what it says."""

import numpy as np
import polars as pl
import pyreadstat
import pytest
from app.clicking import button, choose, click, download, enter, expect, pick, table, tick, unfold, upload
from app.driving import settle
from app.test_browser_slips import double_click

import betaweight as bw
from betaweight.app.recovery import Recovery
from betaweight.app.state import State


def simulated():
    draw, n = np.random.default_rng(5), 150
    x, z = draw.normal(size=(2, n)).round(2)
    return pl.DataFrame(
        {
            "who": [f"p{row}" for row in range(1, n + 1)],
            "y": (10 + x + z + draw.normal(size=n)).round(2),
            "bent": (x * x + draw.normal(size=n) / 2).round(2),
            "crossed": (x * z + draw.normal(size=n) / 2).round(2),
            "passed": (x + draw.normal(size=n) > 0) * 1,
            "x": x,
            "z": z,
            "gappy": np.where(np.arange(n) % 7 == 1, np.nan, draw.normal(size=n).round(2)),
            "site": ["City", "North", "South"] * (n // 3),
            "sex": ["F", "M"] * (n // 2),
            "school": np.arange(n) // 5,
            "w": draw.uniform(0.5, 2.5, n).round(2),
        },
        nan_to_null=True,
    )


STUDY = simulated()


@pytest.fixture
def study(page, tmp_path):
    STUDY.write_csv(path := tmp_path / "study.csv")
    upload(page, path)
    return path


def agrees(bench, formula, data=STUDY, **options):
    expected, shown = bw.regress(data, formula, **options).coefficients, bench.run.result.coefficients
    return all(shown[key].to_list() == pytest.approx(expected[key].to_list()) for key in ("b", "se"))


def test_a_case_and_a_group_are_held_by_who_they_are(page, bench, study):
    choose(page, "y", "x", "site")
    unfold(page, "Filter")
    enter(page, "Rows left out", "10")
    STUDY[1:].write_csv(study)
    upload(page, study)
    expect(page.locator("#left-out")).to_contain_text("row 9")
    assert agrees(bench, "y ~ x + site", STUDY[1:].filter(pl.col("who") != "p10"))
    enter(page, "Filter", 'site != "City"')
    expect(page.get_by_label("Reference level of site").locator("option")).to_have_text(["North", "South"])
    enter(page, "Filter", "")
    click(page, "Remove site")
    pick(page, "Split by", "site")
    pick(page, "Group", "site = South")
    enter(page, "Filter", 'site != "City"')
    expect(page.get_by_label("Group", exact=True)).to_have_value("site = South")
    pick(page, "Split by", "sex")
    click(page, "Remove site")
    expect(page.get_by_label("Group", exact=True)).to_have_value("sex = F")
    expect(page.locator("#failure")).to_have_count(0)


def test_another_sheet_keeps_the_same_person_out(page, bench, tmp_path):
    import xlsxwriter

    with xlsxwriter.Workbook(path := tmp_path / "waves.xlsx") as book:
        STUDY.write_excel(book, "All")
        STUDY[3:].write_excel(book, "Some")
    upload(page, path)
    pick(page, "Sheet", "All")
    choose(page, "y", "x")
    unfold(page, "Filter")
    enter(page, "Rows left out", "10")
    page.get_by_label("Sheet", exact=True).select_option("Some", force=True)
    settle(page)
    expect(page.locator("#left-out")).to_contain_text("row 7")
    assert agrees(bench, "y ~ x", STUDY[3:].filter(pl.col("who") != "p10"))


def test_a_saved_analysis_reads_the_data_in_its_copied_folder(page, bench, study, tmp_path):
    choose(page, "y", "x")
    (copy := tmp_path / "copy").mkdir()
    saved = download(page, copy, "Save")
    STUDY[:90].write_csv(copy / study.name)
    assert bw.run(saved)[0].sample.n == 90
    click(page, "Close this file")
    upload(page, saved, copy / study.name)
    assert agrees(bench, "y ~ x", STUDY[:90])


def test_a_step_that_fails_leaves_all_else(page, bench, study, tmp_path):
    choose(page, "y", "x")
    unfold(page, "Predict")
    enter(page, "x", "1")
    page.get_by_label("Centre the predictors").check()
    click(page, "Undo")
    (letter := tmp_path / "letter.docx").write_bytes(b"PK\x03\x04" + bytes(200))
    run = bench.run
    upload(page, letter)
    expect(page.locator("#refusal")).to_contain_text("letter.docx")
    tick(page, "site")
    click(page, "Log")
    expect(page.locator("#refusal")).to_contain_text("site holds categories")
    enter(page, "x", "2")
    expect(page.locator(".answer")).to_be_visible()
    assert bench.run is run

    click(page, "Data")
    pick(page, "Type of school", "Categories")
    saved = download(page, tmp_path, "Save")
    assert 'data = "study.csv"' in saved.read_text()
    click(page, "Close this file")
    upload(page, saved)
    STUDY.drop("y").write_csv(other := tmp_path / "other.csv")
    upload(page, other)
    expect(page.locator("#refusal")).to_contain_text("has no y")
    upload(page, study)
    assert (bench.run.spec.formula, bench.run.variables["school"].kind) == ("y ~ x", "categorical")


def test_the_last_analysis_is_offered_at_the_next_start(page, bench, study, tmp_path):
    bench.recovery = Recovery(tmp_path / "state")
    choose(page, "y", "x")
    bench.recovery = Recovery(tmp_path / "state")
    bench._show(State())
    page.reload()
    page.get_by_text("Continue your last analysis of study.csv").click()
    upload(page, study, by="text=Choose the data file")
    assert agrees(bench, "y ~ x")


def test_remedies_work_beside_the_options_in_use(page, bench, study):
    choose(page, "passed", "x", "gappy")
    unfold(page, "Missing data")
    pick(page, "Missing data", "pairwise")
    page.locator(".suggestion.apply", has_text="Robust (HC3)").first.click()
    settle(page)
    assert agrees(bench, "passed ~ x + gappy", se="hc3")
    unfold(page, "Weights")
    pick(page, "Frequency weights", "w")
    before = len(bench.past)
    double_click(page, button(page, "Sampling weights: w"))
    assert len(bench.past) == before + 1
    assert agrees(bench, "passed ~ x + gappy", se="hc3", sampling_weights="w")


def test_a_finding_adds_the_term_that_it_suggests(page, bench, study):
    choose(page, "bent", "x", "z")
    click(page, "Use a spline of x")
    assert agrees(bench, "bent ~ spline(x) + z")
    pick(page, "Knots of x", "")
    click(page, "Add x²")
    assert agrees(bench, "bent ~ x + z + x^2")
    click(page, "Remove x²")
    tick(page, "crossed")
    click(page, "Use as the outcome")
    click(page, "Add x × z")
    expect(page.locator("#results")).to_contain_text("Simple Slopes")


def test_missing_codes_are_declared_by_clicks(page, bench, tmp_path):
    mood = pl.Series([1.0, 2, 3] * 49 + [999] * 3)
    frame = STUDY.select("y", mood=mood, x=pl.col("x").cast(str).replace(str(STUDY["x"][4]), "k.A."))
    labels = {"mood": {1: "Low", 2: "Middle", 3: "High"}}
    pyreadstat.write_sav(frame, str(path := tmp_path / "coded.sav"), variable_value_labels=labels)
    upload(page, path)
    choose(page, "y", "mood", "x")
    button(page, "Missing code: x=k.A.").first.click()
    click(page, "Data")
    enter(page, "Add a missing code to all variables", "998, 999")
    expect(page.locator("#about-mood td.number")).to_have_text("3")
    expect(page.locator("#remark")).to_contain_text("it keeps its slope")
    assert bench.run.result.coefficients["name"].to_list()[1:] == ["mood", "x"]


def test_new_cases_are_read_on_their_own_terms_and_get_their_own_group(page, bench, study, tmp_path):
    (whole := STUDY.select("sex", pl.col("y", "x").round().cast(int))).write_csv(study)  # with no decimal mark
    upload(page, study)
    choose(page, "y", "x")
    unfold(page, "Filter")
    pick(page, "Split by", "sex")
    unfold(page, "Predict")
    (new := tmp_path / "new.csv").write_text("sex\tx\nF\t1,250\nM\t2,500\n")
    upload(page, new, by="[data-pick=open_new_cases]")
    button(page, "Read the new cases with: decimal mark Comma (1,5)").first.click()
    settle(page)
    assert bench.run.spec.decimal is None
    lines = [np.polyfit(*whole.filter(sex=sex).select("x", "y").to_numpy().T, 1) for sex in "FM"]
    found = bw.read(download(page, tmp_path, ".csv")).frame["predicted"]
    assert found.to_list() == pytest.approx(list(map(np.polyval, lines, (1.25, 2.5))))


def test_computing_imputing_a_survey_and_shrinkage_need_no_formula(page, bench, study, tmp_path):
    click(page, "Data")
    for form, names, name in (("Compute", "xz", "both"), ("Recode", ["site"], "town")):
        click(page, form)
        for each in names:
            page.locator("#checklist").get_by_label(each, exact=True).check()
        if form == "Recode":
            enter(page, "South becomes", "North")
        enter(page, "Name", name)
        click(page, "Add the variable")
    click(page, "Analysis")
    choose(page, "y", "both", "town", "gappy")
    data = STUDY.with_columns(both=(pl.col("x") + pl.col("z")) / 2, town=pl.col("site").replace("South", "North"))
    formula = "y ~ both + town + gappy"
    click(page, "Keep to compare")
    unfold(page, "Weights")
    for label, name in (("Sampling weights", "w"), ("Cluster by", "school"), ("Strata", "sex")):
        pick(page, label, name)
    assert agrees(bench, formula, data, sampling_weights="w", cluster="school", strata="sex")
    click(page, "Kept A (Sampling weights: none; Cluster by: none; Strata: none)")
    pick(page, "Method of Predictors", "lasso")
    pick(page, "Penalty", "1se")
    assert agrees(bench, formula, data, method="lasso", penalty="1se")
    pick(page, "Method of Predictors", "enter")
    unfold(page, "Missing data")
    pick(page, "Missing data", "impute")
    expect(table(page, "kept").locator("tr", has=page.get_by_text("n", exact=True))).to_have_text("n128128150")
    assert pl.read_csv(download(page, tmp_path, ".csv")).height >= 20 * 150
