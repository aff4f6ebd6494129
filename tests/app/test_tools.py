"""Kept models, saved models, power, syntax and the paper, without a browser."""

import shutil

import docx
import polars as pl
import pytest
from app.driving import act, buttons, shown, upload
from lxml import html
from polars.testing import assert_frame_equal

import betaweight as bw
from betaweight import example
from betaweight.app.comparing import key
from betaweight.app.views import Page
from betaweight.saved import load_analysis

REGRESSION = "REGRESSION /DEPENDENT y /METHOD=ENTER x.\n"
GET = "GET DATA /TYPE=TXT /FILE='{}' /DELIMITERS=',' /FIRSTCASE=2 /VARIABLES=y F8 x F8.\n"


def write(path, text):
    path.write_text(text)
    return path


@pytest.fixture
def small(tmp_path):
    """The slope of y on x is 11/10."""
    return write(tmp_path / "small.csv", "y,x\n1,1\n3,2\n2,3\n5,4\n")


@pytest.fixture
def fitted(bench):
    upload(bench, example.PATH)
    act(bench, "choose", names=["recovery", "age", "site"], block=None)
    return bench


def download(bench, kind, **more):
    act(bench, "export", kind=kind, **more)
    assert bench.export.error is None
    return bench.export.file


def test_a_kept_model_stands_before_the_next_and_is_saved(fitted, tmp_path):
    act(fitted, "add_entry", option="reference", name="site", value="Valley")
    assert "Now change the model" in act(fitted, **buttons(shown(fitted))["Keep to compare"])
    act(fitted, "add_block")
    page = act(fitted, "add_variables", names=["support"], block=None)
    formulas = ["recovery ~ age + site", "recovery ~ age + site + support"]
    expected = bw.compare(example.PATH, formulas, reference={"site": "Valley"})
    assert fitted.run.results.to_dict() == expected.to_dict()
    assert "All models" in page and fitted.run.result.spec.formula == formulas[1]

    saved = shutil.copy(download(fitted, "analysis.toml"), tmp_path)
    spec = fitted.run.spec
    assert load_analysis(tmp_path / saved).spec == spec
    act(fitted, "drop_model", model=key(fitted.state.draft.kept[0]))
    assert fitted.run.spec.then == ("support",) and len(fitted.run.results) == 1
    upload(fitted, tmp_path / saved)
    assert fitted.run.spec == spec and fitted.state.draft.formula == formulas[1]

    act(fitted, "return_to_model", model=key(fitted.state.draft.kept[0]))
    assert fitted.run.spec == spec and fitted.run.result.spec.formula == formulas[0]


def test_a_kept_model_keeps_the_coding_of_a_variable_that_only_it_has(fitted):
    act(fitted, "add_entry", option="reference", name="site", value="Valley")
    act(fitted, "keep_model")
    act(fitted, "remove_term", block=0, term="site")
    assert not any("Valley" in name for name in fitted.run.results[0].coefficients["name"])


def kept_row(bench, label):
    table = html.fromstring(next(each.html for each in bench.run.sections if each.id == "part-kept"))
    return [cell.text_content() for cell in table.xpath(f"//tr[th='{label}']/td")]


def test_a_kept_model_holds_its_own_cases_and_method(fitted):
    act(fitted, "keep_model")
    act(fitted, "set_option", option="where", value="age > 50")
    act(fitted, "keep_model")
    page = act(fitted, "set_method", block=0, value="ridge")
    options = ({}, {"where": "age > 50"}, {"where": "age > 50", "method": "ridge"})
    expected = [bw.regress(example.PATH, "recovery ~ age + site", **each).models[-1].fit for each in options]
    assert list(map(float, kept_row(fitted, "R²"))) == pytest.approx([each.r2 for each in expected], abs=5e-4)
    assert "Kept A has other options (Method: Enter; Filter: none)." in page
    assert "--where" not in next(text for title, text in fitted.run.code.items() if "Kept A" in title)
    act(fitted, "return_to_model", model=key(fitted.state.draft.kept[0]))
    assert fitted.run.spec == bw.Spec("recovery ~ age + site") and len(kept_row(fitted, "n")) == 3


def test_models_that_are_tested_against_each_other_share_their_options(fitted):
    act(fitted, "keep_model")
    act(fitted, "set_option", option="se", value="hc3")
    page = act(fitted, "add_variables", names=["support"], block=0)
    assert not fitted.run.spec.compare
    act(fitted, **buttons(page)["Refit"])
    act(fitted, "add_entry", option="exclude_row", value="7")
    assert [(each.spec.se, each.spec.exclude_row) for each in fitted.run.results] == [("hc3", (7,))] * 2


def test_a_saved_model_scores_new_cases_and_leaves_the_analysis_alone(fitted, tmp_path):
    model, state = tmp_path / shutil.copy(download(fitted, "model.json"), tmp_path), fitted.state
    assert "They need age, site." in upload(fitted, model)
    cases = write(tmp_path / "new.csv", "who,age,site\nAda,40,Valley\nBo,70,Valley\n")
    upload(fitted, cases, do="open_in_tool")
    assert "Ada" in act(fitted, "fill_in", tool="score", name="id", value="who")
    expected = bw.regress(example.PATH, "recovery ~ age + site").predict(cases)
    got = pl.read_csv(download(fitted, "predictions.csv", tool="score"))
    assert_frame_equal(got.select("predicted"), expected.select("predicted"))
    assert fitted.state == state and not Page(fitted).render()[0]["undo"]
    page = upload(fitted, write(tmp_path / "other.json", "{}"))
    assert "other.json is not a model file" in page and str(fitted.folder) not in page


def test_a_doubt_about_the_new_cases_is_settled_in_the_tool(bench, small, tmp_path):
    bw.regress(pl.read_csv(small), "y ~ x").save_model(model := tmp_path / "model.json")
    act(bench, "go", tab="score")
    page = upload(bench, model, write(tmp_path / "new.txt", "x\tz\n1,250\ta\n2,500\tb\n"), do="open_in_tool")
    act(bench, **next(action for text, action in buttons(page).items() if "Comma" in text))
    got = pl.read_parquet(download(bench, "predictions.parquet", tool="score"))
    assert got["predicted"].to_list() == pytest.approx([1.375, 2.75])
    assert bench.state.draft.options == {}


def test_power_needs_no_data(bench):
    def fill(**values):
        return act(bench, "fill_in", tool="power", values=values)

    act(bench, "go", tab="power")
    assert "77 cases" in fill(effect="f2")  # G*Power's, for a medium effect and three predictors
    assert "55 cases" in fill(tested="1", power="0,80")
    assert "Fill in the empty fields" in fill(question="power")
    assert "“Cases” must be a plain number" in fill(n="1,000")
    assert "“Cases” is 2" in fill(n="2")
    assert "918 cases" in fill(question="prediction", predictors="25", r2=".2")  # Riley et al. (2019)
    assert "918" in download(bench, "document.md", tool="power").read_text(encoding="utf-8")


def test_syntax_finds_opened_files_by_name_and_shows_no_working_folder(bench, small, tmp_path):
    syntax = write(tmp_path / "a.sps", GET.format("C:\\study\\Small.csv") + REGRESSION)
    assert "Small.csv, which is not open" in upload(bench, syntax)
    page = upload(bench, small, do="open_in_tool")
    assert "1.100" in page and bench.state.file is None
    assert bench.folder.name not in page + download(bench, "document.html", tool="syntax").read_text(encoding="utf-8")


def test_syntax_that_names_no_data_runs_on_the_open_file(bench, small, tmp_path):
    upload(bench, small)
    assert "1.100" in upload(bench, write(tmp_path / "a.sps", REGRESSION))
    assert "1.100" not in upload(bench, write(tmp_path / "b.sps", "GET FILE='other.sav'.\n" + REGRESSION))


@pytest.mark.parametrize(
    "command",
    [
        GET,
        "GET FILE='{}'.\n",
        "DATA LIST FILE='{}' LIST SKIP=1 /y x.\n",
        "FILE HANDLE h /NAME='{}'.\nGET FILE=h.\n",
        "ADD FILES /FILE='{}'.\n",
        "INSERT FILE='{}'.\n",
    ],
)
def test_syntax_reads_no_file_that_was_not_opened(bench, small, tmp_path, command):
    for path in (small, "../../small.csv"):
        page = upload(bench, write(tmp_path / "a.sps", command.format(path) + REGRESSION))
        assert "1.100" not in page and bench.document.error


def test_syntax_writes_no_file(bench, small, tmp_path):
    saves = f"SAVE OUTFILE='{tmp_path}/out.sav'.\nSAVE TRANSLATE /OUTFILE='out.csv' /TYPE=CSV.\n"
    saves += f"GET FILE='{tmp_path}/out.sav'.\n"
    page = upload(bench, write(tmp_path / "a.sps", saves + REGRESSION), small)
    assert (
        "1.100" in page and "did not write out.sav" in page and "folder" not in page.partition("did not write")[2][:150]
    )
    assert not list(tmp_path.rglob("out.*"))


def test_the_paper_follows_the_analysis_and_downloads_as_the_command_writes_it(fitted, tmp_path):
    assert "Table 1" in act(fitted, "go", tab="paper")
    assert "HC3" in act(fitted, "set_option", option="se", value="hc3")
    bw.regress(example.PATH, "recovery ~ age + site", se="hc3", report="paper", output=tmp_path / "paper.docx")
    files = download(fitted, "document.docx", tool="paper"), tmp_path / "paper.docx"
    got, expected = ([each.text for each in docx.Document(file).paragraphs] for file in files)
    assert got == expected
