"""The app as a user meets it. The command line referees its numbers."""

import json
import shlex
import threading
import zipfile

import docx
import polars as pl
import pytest
from app.clicking import button, choose, click, download, enter, expect, table, tick, unfold, upload, variable
from app.driving import settle

from betaweight import example, progress
from betaweight.cli import execute
from betaweight.report.reproduce import command


def word_tables(path):
    return [[[cell.text for cell in row.cells] for row in each.rows] for each in docx.Document(path).tables]


def from_command(capsys, *arguments):
    assert execute([*map(str, arguments), "--json"]) == 0
    return json.loads(capsys.readouterr().out)["analyses"]


@pytest.fixture
def recovery(page):
    click(page, "Try the example")
    return page


def test_sav_file_through_a_hierarchical_model_to_word(page, bench, tmp_path, capsys, monkeypatch):
    (data := tmp_path / "my study.sav").write_bytes(example.PATH.read_bytes())
    upload(page, data)
    expect(page.locator("#guide")).to_be_visible()
    tick(page, "recovery")
    click(page, "Use as the outcome")
    expect(page.get_by_role("alert")).to_have_count(0)
    tick(page, "age", "site")
    click(page, "Add to Predictors")
    page.get_by_label("Reference level of site").select_option("Valley")
    click(page, "Add block")
    tick(page, "support", "stress")
    click(page, "Interaction")
    page.get_by_label("Centre the predictors").check()
    settle(page)
    report = download(page, tmp_path, "Download", "Word .docx")

    monkeypatch.chdir(tmp_path)
    options = ["--then", "support + stress + support:stress", "--reference", "site=Valley", "--center"]
    options += ["--show", "effects"]  # an interaction brings its slopes
    (expected,) = from_command(capsys, "fit", data.name, "recovery ~ age + site", *options, "-o", "command.docx")
    assert report.name == "my study-report.docx"
    assert len(word_tables(report)) > 8
    assert word_tables(report) == word_tables("command.docx")
    words = "\n".join(each.text for each in docx.Document(report).paragraphs)
    assert "my study.sav" in words
    assert bench.folder.name not in words
    city = next(each for each in expected["models"][-1]["coefficients"] if each["name"] == "site[City]")
    row = table(page, "coefficients").locator("tr", has_text="City").last
    assert float(row.locator("td").first.inner_text().replace("−", "-")) == pytest.approx(city["b"], abs=0.005)

    click(page, "Code")
    shown, *_, python = page.locator("#reproduce pre").all_inner_texts()
    assert shown == command(bench.run.spec, data.name)
    typed = command(bench.run.spec, data.name, "posix").replace("\\\n", "")
    assert from_command(capsys, *shlex.split(typed)[1:]) == [expected]
    assert '"my study.sav"' in python
    assert from_command(capsys, "run", download(page, tmp_path, "Save")) == [expected]
    cases = pl.read_csv(download(page, tmp_path, "Download", "CSV .csv"))
    assert cases.height == 320
    assert cases["cook"].count() == expected["sample"]["n"]


def test_keyboard_alone(page, bench):
    upload(page, example.PATH)
    page.focus("#search")
    page.keyboard.type("recovery score\n")
    page.keyboard.press("ArrowDown")
    for key in ("Home", "ArrowDown", "Space", "ArrowDown", "Space", "Enter"):
        page.keyboard.press(key)
    settle(page)
    assert bench.run.spec.formula == "recovery ~ age + sex"
    click(page, "Add block")
    button(page, "Move age down").focus()
    for _ in range(2):
        page.keyboard.press("Enter")
        settle(page)
    assert (bench.run.spec.formula, bench.run.spec.then) == ("recovery ~ sex", ("age",))
    expect(button(page, "Move age down")).to_be_focused()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    settle(page)
    assert bench.run.spec.then == ()
    assert page.evaluate("document.activeElement.closest('#model') !== null")
    page.keyboard.press("Control+z")
    settle(page)
    assert bench.run.spec.then == ("age",)


def test_dragging(recovery, bench):
    variable(recovery, "bmi").drag_to(recovery.locator("#block-0 .head"))
    settle(recovery)
    recovery.locator("[data-term=optimism]").drag_to(recovery.locator("#block-0 .head"))
    settle(recovery)
    assert bench.run.spec.formula == "recovery ~ optimism + age + site + bmi"


def test_scroll_focus_and_reload(recovery):
    page = recovery
    unfold(page, "Standard errors")
    table(page, "coefficients").scroll_into_view_if_needed()
    before, top = table(page, "coefficients").inner_text(), table(page, "coefficients").bounding_box()["y"]
    errors = page.get_by_label("Standard errors", exact=True)
    errors.focus()
    errors.select_option("hc3")
    settle(page)
    after = table(page, "coefficients").inner_text()
    assert "HC3" in after
    assert "HC3" not in before
    expect(errors).to_be_focused()
    assert table(page, "coefficients").bounding_box()["y"] == pytest.approx(top, abs=50)
    scrolled = page.evaluate("results.scrollTop")
    page.reload()
    settle(page)
    expect(errors).to_be_visible()
    expect(errors).to_have_value("hc3")
    assert table(page, "coefficients").inner_text() == after
    assert page.evaluate("results.scrollTop") == pytest.approx(scrolled, abs=2)


def test_error_stands_beside_its_control(recovery):
    unfold(recovery, "Filter")
    enter(recovery, "Filter", "agee > 50")
    expect(recovery.locator("[data-option=where] [role=alert]")).to_contain_text("Did you mean 'age'?")
    expect(recovery.locator(".part:not(.stale)")).to_have_count(0)
    enter(recovery, "Filter", "age > 50 or bmi > 30")
    recovery.get_by_label("Condition: variable").select_option("site")
    enter(recovery, "Condition: value", "City")
    expect(recovery.get_by_label("Filter", exact=True)).to_have_value('(age > 50 or bmi > 30) and site == "City"')


def test_flagged_case_is_seen_left_out_and_recorded(recovery, tmp_path):
    page = recovery
    row = table(page, "flagged").locator("tbody th").first.inner_text()
    click(page, f"See row {row}")
    expect(page.locator("#sheet [aria-current]")).to_be_in_viewport()
    expect(page.locator("#sheet [aria-current]")).to_contain_text(str(1000 + int(row)))
    click(page, "Back to the analysis")
    click(page, f"Leave out row {row}")
    expect(table(page, "coefficients")).to_contain_text("N = 314")
    assert f"exclude_row = [\n    {row},\n]" in download(page, tmp_path, "Save").read_text()
    click(page, f"Put row {row} back")
    expect(table(page, "coefficients")).to_contain_text("N = 315")


def test_copying_a_table_and_drawing_a_plot(recovery, tmp_path):
    page = recovery
    click(page, "Copy the table Flagged Cases")
    expect(page.locator("#toast")).to_contain_text("Copied")
    copied = page.evaluate("navigator.clipboard.read().then(([it]) => it.getType('text/html')).then((b) => b.text())")
    assert "<table" in copied
    assert "border-top" in copied
    assert "</i>" in copied
    assert "Leave out" not in copied
    plot = page.locator(".plot").first
    plot.scroll_into_view_if_needed()
    expect(plot.locator("img")).to_be_visible()
    with page.expect_download() as pending:
        plot.get_by_text("PDF").click()
    assert pending.value.path().read_bytes().startswith(b"%PDF")
    assert page.locator(".plot").last.locator("img").count() == 0  # far off the screen


def test_typed_case_and_groups(recovery, tmp_path, capsys):
    page, case = recovery, {"age": "60", "site": "Valley", "optimism": "15", "support": "5,5", "stress": "20"}
    unfold(page, "Predict")
    page.select_option("#case-site", case["site"])
    for name in ("age", "optimism", "support", "stress"):
        page.fill(f"#case-{name}", case[name])  # the next is typed while this one is on its way
    page.keyboard.press("Enter")
    settle(page)
    pl.DataFrame(case | {"support": 5.5}).write_csv(new := tmp_path / "new.csv")
    upload(page, new, by="[data-pick=open_new_cases]")
    (expected,) = from_command(capsys, "run", download(page, tmp_path, "Save"))
    predicted = expected["predictions"][0]
    expect(page.locator(".answer b")).to_have_text(f"{predicted['predicted']:.2f}")
    expect(page.locator(".answer")).to_contain_text(f"[{predicted['pi_low']:.2f}, {predicted['pi_high']:.2f}]")
    assert pl.read_csv(download(page, tmp_path, ".csv"))["predicted"][0] == pytest.approx(predicted["predicted"])

    unfold(page, "Filter")
    page.get_by_label("Split by").select_option("sex")
    page.get_by_label("Group", exact=True).select_option("sex = Male")
    settle(page)
    men = from_command(capsys, "run", download(page, tmp_path, "Save"))[1]
    expect(table(page, "coefficients")).to_contain_text(f"N = {men['sample']['n']}")


def test_correcting_an_ambiguous_file_a_code_and_a_type(page, bench, tmp_path):
    import xlsxwriter

    with xlsxwriter.Workbook(path := tmp_path / "waves.xlsx") as book:
        for name in ("First", "Second"):
            sheet = book.add_worksheet(name)
            sheet.write_row(0, 0, ["y", "x", "arm"])
            for row in range(1, 41):
                sheet.write_row(row, 0, [row * 7 % 11, 999 if row < 3 else row % 9, row % 3])
    upload(page, path)
    expect(page.locator("[data-option=sheet] [role=alert]")).to_be_visible()
    page.get_by_label("Sheet", exact=True).select_option("Second")
    click(page, "Data")
    page.get_by_label("Type of arm").select_option("Categories")
    click(page, "Analysis")
    choose(page, "y", "x", "arm")
    click(page, "Missing code: x=999")
    spec = bench.run.spec
    assert (spec.sheet, spec.categorical, spec.missing_code) == ("Second", ("arm",), (("x", "999"),))
    click(page, "Data")
    expect(page.locator("#about-x td.number")).to_have_text("2")
    expect(page.locator("#sheet .missing")).to_have_text(["999", "999"])


def test_long_job_shows_progress_and_can_be_cancelled(recovery, monkeypatch):
    page, ended = recovery, threading.Event()

    def endless(*_):
        try:
            while not ended.wait(0.02):
                progress.report("Bootstrap", 0.4)
        finally:
            ended.set()

    monkeypatch.setattr("betaweight.analysis.stability.bootstrap._bootstrap", endless)
    unfold(page, "Standard errors")
    page.get_by_label("Bootstrap", exact=True).fill("5000")
    page.keyboard.press("Enter")
    expect(page.locator("progress")).to_have_attribute("value", "0.4")
    expect(page.locator("#part-coefficients:not(.stale)")).to_be_attached()
    button(page, "Data").click()
    expect(page.locator("#sheet")).to_be_visible()
    button(page, "Analysis").click()
    click(page, "Cancel")
    assert ended.wait(30)
    expect(page.locator("#stopped")).to_be_visible()
    monkeypatch.undo()
    click(page, "Start again")
    expect(page.locator("#part-bootstrap:not(.stale) table").first).to_be_visible()


def test_labels_stay_text(page, tmp_path):
    name, level = "<img src=x onerror=alert(1)>\"'`{{7*7}}", "</option></select><b id=loose>"
    rows = {"y": [n * 7 % 11 for n in range(30)], name: [level, "--se hc3", "plain"] * 10}
    pl.DataFrame(rows).write_csv(path := tmp_path / "a&b #1.csv")
    upload(page, path)
    for at in (0, 1):
        page.locator("#variables li").nth(at).dblclick()
    page.get_by_label(f"Reference level of {name}").select_option("plain")
    settle(page)
    expect(page.locator("#file")).to_contain_text(path.name)
    for text in (name, level, "--se hc3"):
        expect(table(page, "coefficients")).to_contain_text(text)
    click(page, "Code")
    click(page, "Data")
    expect(page.locator("#sheet")).to_contain_text(level)
    expect(page.locator("#loose, img[src=x]")).to_have_count(0)
    assert zipfile.is_zipfile(download(page, tmp_path, "Download", "Markdown .md"))


def test_narrow_window(recovery):
    page = recovery
    page.set_viewport_size({"width": 390, "height": 800})
    expect(page.locator("#model")).to_be_visible()
    expect(table(page, "coefficients")).to_be_hidden()
    for side, pane in (("Options", "form"), ("Results", "results")):
        click(page, side)
        assert page.evaluate(f"{pane}.scrollWidth <= {pane}.clientWidth && bar.scrollWidth <= innerWidth")
    expect(table(page, "coefficients")).to_be_visible()


def test_a_picker_gives_way_to_a_field_and_back(recovery):
    page = recovery
    unfold(page, "Predict")
    for kind, tag in (("Number", "INPUT"), ("Categories", "SELECT")):
        click(page, "Data")
        page.get_by_label("Type of site").select_option(kind)
        click(page, "Analysis")
        assert page.locator("#case-site").evaluate("control => control.tagName") == tag


def test_every_tab_shows_the_same_analysis(recovery, guard):
    other = recovery.context.new_page()
    other.goto(guard.link)
    settle(other)
    click(other, "Remove optimism")
    expect(recovery.locator("[data-term=optimism]")).to_have_count(0)
    other.close()
    click(recovery, "Undo")
    expect(table(recovery, "coefficients")).to_contain_text("ptimism")
