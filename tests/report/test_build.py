"""What a document holds. The numbers themselves are tested with the engine: here, that each lands in its place."""

import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import openpyxl
import polars as pl
import pytest
from report.report_samples import KINDS, notes, results, rows, study, tables

import betaweight as bw
from betaweight.api import analyse
from betaweight.data import Table as Data
from betaweight.data.execution import chunks
from betaweight.data.source import Variable
from betaweight.example import PATH, SPEC
from betaweight.fitting.passes import Passes
from betaweight.report import writers
from betaweight.report.build import finding_blocks, parts
from betaweight.report.contents import report_sections
from betaweight.report.document import Callout, Figure, Heading, Interval, Number, Paragraph, plain, spans
from betaweight.report.entries import Chapter
from betaweight.report.plots import figures
from betaweight.report.writers import html, terminal
from betaweight.spec import SECTIONS
from betaweight.wording.messages import named, setting


def text_of(document):
    return " ".join(terminal.render(document, 200, color=False).split())


def part(result, key):
    return next(each for each in parts(result.analysis, SECTIONS, figures=False, full=False) if each.key == key)


def noise(n, k, **more):
    values = np.random.default_rng(3).normal(size=(k + 1, n))
    return pl.DataFrame({"y": values.sum(axis=0), **{f"x{i}": values[i] for i in range(k)}, **more})


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_model_fits_the_terminal_and_every_format(kind, tmp_path):
    shown = terminal.render(results(kind, show="all").document(), 80, color=False)
    assert max(map(len, shown.splitlines())) <= 80
    assert not re.search(r"\b(None|nan|null|inf)\b|−0?\.0+\b|p = \.000|assumptions? (\w+ )?met", shown)
    document = results(kind).document(full=True)
    document = replace(document, blocks=[block for block in document.blocks if not isinstance(block, Figure)])
    for suffix in writers.FORMATS:
        writers.save(document, tmp_path / f"report{suffix}")
    assert "To reproduce" in (tmp_path / "report.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("kind", ["moderated", "stepwise", "subsets", "matrix", "perfect", "intercept only"])
def test_a_report_places_every_figure_once(kind):
    found = results(kind)
    placed = [block.name for block in found.document(full=True).blocks if isinstance(block, Figure)]
    assert sorted(placed) == sorted(figures(found[0].analysis))


def test_the_supplement_has_the_seven_chapters_and_the_apa_tables():
    blocks = analyse(PATH, SPEC).document(full=True).blocks
    supplement = blocks[blocks.index(Heading("Supplement", series="S")) :]
    assert [each.text for each in supplement if isinstance(each, Heading) and each.level == 2] == list(Chapter)
    assert len(Chapter) == 7
    assert {"descriptives", "hierarchical", "coefficients", "validation", "robustness"} <= tables(blocks).keys()


def test_coefficients_stand_in_their_rows_and_columns():
    frame = study()
    x = np.c_[np.ones(len(frame)), frame["a"], frame["site"] == "North", frame["site"] == "South"]
    b, (sse,), *_ = np.linalg.lstsq(x, frame["y"].to_numpy())
    se = np.sqrt(np.linalg.inv(x.T @ x).diagonal() * sse / (len(frame) - 4))
    table = tables(analyse(frame, "y ~ a + site", reference={"site": "West"}).document().blocks)["coefficients"]
    assert [plain(each.header) for each in table.columns] == ["Predictor", "B", "SE", "β", "t", "p", "95% CI"]
    assert [(row.cells[0], row.indent) for row in table.rows] == [
        ("Intercept", 0), ("a", 0), ("site", 0), ("North", 1), ("South", 1),
    ]  # fmt: skip
    for place, name in enumerate(["Intercept", "a", "North", "South"]):
        cells = rows(table)[name]
        assert [cells[0], cells[1], cells[3]] == pytest.approx([b[place], se[place], b[place] / se[place]])
        assert isinstance(cells[5], Interval)
    assert "Reference level: West for site." in notes(table)


def test_the_hierarchical_table_has_each_step_and_its_change():
    found = results("hierarchical")
    steps = rows(tables(found.document(full=True).blocks)["hierarchical"])
    r2 = [steps[f"Step {number}"][-2] for number in (1, 2, 3)]
    assert [steps[f"Step {number}"][-1].value for number in (1, 2, 3)] == pytest.approx(np.diff([0, *r2]))
    assert steps["Step 3"][-1] == Number(found[0].models[2].change.r2, mark="***")


@pytest.mark.parametrize("center", [False, True])
def test_the_equation_as_printed_predicts(center):
    result = bw.regress(study(), "y ~ a * c + site", center=center)
    raw, _, legend = (plain(each.text) for each in part(result, "equation").blocks())
    case = study().row(0, named=True)
    centres = {name: float(value.replace("−", "-")) for value, name in re.findall(r"([−\d.]+) from (\w+)", legend)}
    values = {name: case[name] - centres.get(name, 0) for name in "ac"}
    values |= {f"site[{level}]": (case["site"] == level) - center / 3 for level in ("South", "West")}
    values |= {"a:c": values["a"] * values["c"], "": 1}
    addends = re.findall(r"(−?)\s?([\d.]+)(?:\s×\s(\S+))?", raw.partition("=")[2])
    total = sum(float(size) * values[name] * (-1 if minus else 1) for minus, size, name in addends)
    assert total == pytest.approx(result.cases["predicted"][0], abs=0.01)
    assert ("1/(the number of levels)" in legend) == center


def test_the_equation_keeps_more_digits_where_its_terms_nearly_cancel():
    result = bw.regress(study().with_columns(year=2000 + 5 * pl.col("a")), "y ~ year + year^2")
    raw = plain(part(result, "equation").blocks()[0].text).partition("=")[2].replace(",", "")
    b = [float(size) * (-1 if minus else 1) for minus, size in re.findall(r"(−?)\s?(\d+\.\d+)", raw)]
    predicted = np.polynomial.polynomial.polyval(2000 + 5 * study()["a"].to_numpy(), b)
    assert predicted == pytest.approx(result.cases["predicted"].to_numpy(), abs=0.05)


@pytest.mark.parametrize(
    ("kind", "key", "said"),
    [
        ("weighted", "coefficients", "Weighted least squares, by w."),
        ("weighted", "predictions", "the new case's own w"),
        ("survey", "predictions", "Each PI uses the mean weight"),
        ("survey", "coefficients", "robust (HC1)"),
        ("frequencies", "coefficients", "Frequency weights: times."),
        ("clustered", "coefficients", "clustered by school (12 clusters)"),
        ("clustered", "anova", "Wald test with df2 = 11"),
        ("hierarchical", "coefficients", "centred on their means"),
        ("moderated", "coefficients", "conditional"),
        ("lost", "coefficients", "N = 90, after listwise deletion."),
        ("lost", "attrition", "lost minus analysed"),
        ("pairwise", "coefficients", "pairwise deletion"),
        ("mean", "coefficients", "means in place of missing values"),
        ("no intercept", "fit", "measured about zero"),
        ("aliased", "coefficients", "A dash marks"),
        ("perfect", "coefficients", "tests are undefined"),
        ("stepwise", "steps", "enters at p < .05, and the weakest term leaves at p > .10"),
        ("grouped", "groups", "lone could not be fitted. There are too few cases"),
    ],
)
def test_notes_say_what_the_numbers_rest_on(kind, key, said):
    assert said in notes(tables(results(kind, show="details").document().blocks)[key])


@pytest.mark.parametrize("kind", ["frequencies", "lost", "pairwise", "mean"])
def test_the_sample_accounts_for_every_row(kind):
    table = tables(results(kind).document(full=True).blocks)["sample"]
    read, *rest = (row.cells[1] for row in table.rows if not row.indent)
    assert read == len(study()) == sum(rest)


def test_steps_say_what_moved_and_why():
    shown = tables(results("backward").document().blocks)
    assert [row.cells[1] for row in shown["steps"].rows[1:]] == ["− c", "− noise"]
    assert all(row.cells[-1].startswith("AIC down") for row in shown["steps"].rows[1:])
    assert [row.cells[0] for row in shown["excluded"].rows] == ["Model 2", "c", "Model 3", "noise", "c"]


def test_the_terminal_answers_first_and_briefly():
    found = results("aliased")
    blocks, warnings = found.document().blocks, [each for each in found[0].findings if each.level == "warning"]
    assert isinstance(blocks[0], Paragraph)
    assert list(blocks[1 : len(warnings) + 1]) == finding_blocks(warnings) != []
    assert list(tables(blocks)) == ["fit", "coefficients"]
    assert plain(blocks[-1].text).endswith("--show details.")
    assert "checks" in tables(results("aliased", show="checks").document().blocks)


def test_notes_are_named_in_the_terminal_and_told_with_the_details():
    brief, detailed = results("no intercept"), results("no intercept", show="details")
    noted = [each for each in brief[0].findings if each.level == "note"]
    assert noted
    assert all(each.title in text_of(brief.document()) for each in noted)
    blocks = detailed.document().blocks
    assert [each for each in blocks if isinstance(each, Callout) and each.level == "note"] == finding_blocks(noted)
    assert {"variables", "anova", "predictors", "checks"} <= tables(blocks).keys()
    assert detailed.to_dict() == brief.to_dict()


def test_options_in_a_finding_are_set_as_code():
    finding = results("lost")[0].findings[0]
    words = "Use " + setting(reference={"site": "New York"}) + "; or " + named("cluster") + ". Not the label --se."
    (callout,) = finding_blocks([replace(finding, words=words)])
    assert [span.text for span in spans(callout.text) if span.code] == ['--reference "site=New York"', "--cluster"]


def test_a_section_that_cannot_be_computed_says_why_once():
    text = text_of(results("matrix", show="none,robustness").document())
    assert text.count("there are only their correlations") == 1
    assert "Robustness not shown" in text
    assert "no effects to show" in text_of(results("clustered", show="effects").document())


def test_johnson_neyman_is_told_on_the_right_side_of_its_limit():
    for sign in (1, -1):
        frame = study().with_columns(y=pl.col("a") * (1 + pl.col("c")) + pl.col("noise"), c=sign * pl.col("c"))
        result = bw.regress(frame, "y ~ a * c", where=f"{sign} * c > -1.1")
        (sentence,) = map(plain, part(result, "interactions").blocks()[-1].items)
        assert f"positive with c {'above' if sign > 0 else 'below'}" in sentence


def test_collinearity_and_patterns_are_said_in_words():
    frame = study().with_columns(near=pl.col("a") + 0.2 * pl.col("noise"))
    frame = frame.with_columns(y=3 * pl.col("a") - pl.col("near") + 0.1 * pl.col("c"))
    text = text_of(analyse(frame, "y ~ a + near", show="collinearity,patterns").document())
    assert "• near overlaps with a (VIF" in text
    assert re.search(r"• near goes one way with y alone \(r = \.9\d\), but the other way once a is held constant", text)


def test_the_terminal_shows_names_beside_labels_and_labels_stay_text():
    label = "<b>*x* {} =1+1 50% & $"
    data = Data(study(), {name: Variable(name, label=label) for name in ("y", "a", "b")})
    document = analyse(data, "y ~ a * b", show="all").document()
    assert rows(tables(document.blocks)["variables"])["a"][0] == label
    assert f"{label} (a) × {label} (b)" in rows(tables(document.blocks)["coefficients"])
    assert "<b>*x*" not in html.fragment(document.blocks)


def test_groups_stand_side_by_side_before_each_one():
    found = results("grouped")
    blocks = found.document().blocks
    assert [each.key for each in blocks[:2]] == ["groups", "group_coefficients"]
    slopes = [found[level].coefficients["b"][1] for level in ("blue", "red")]
    assert [cell.partition(" ")[0].rstrip("*") for cell in rows(blocks[1])["a"]] == [f"{b:.2f}" for b in slopes]
    assert "too few cases" in plain(blocks[blocks.index(Heading("team = lone")) + 1].text)


def test_groups_with_different_references_say_so():
    found = bw.regress_by(study(), "y ~ site", by="arm", where='arm == "drug" or site != "North"')
    assert "reference level of site differs" in notes(tables(found.document().blocks)["group_coefficients"])


def test_long_tables_are_cut_but_a_spreadsheet_has_them_whole(tmp_path):
    found = analyse(noise(1000, 2, g=np.arange(1000) % 200), "y ~ x0 + factor(g) + x1", show="cases")
    shown = tables(found.document().blocks)
    assert len(shown["coefficients"].rows) < 20
    assert "x1" in rows(shown["coefficients"])
    assert any("189 more levels" in name for name in rows(shown["coefficients"]))
    assert "30 of the 1,000 rows are shown." in notes(shown["cases"])
    assert plain(shown["cases"].advice) == "For a file with every statistic of every case, use --save-cases."
    found.save(tmp_path / "report.xlsx")
    sheets = {sheet.title.partition(" ")[2]: sheet for sheet in openpyxl.load_workbook(tmp_path / "report.xlsx")}
    numbers = [cell.value for cell in sheets["Coefficients"]["B"] if isinstance(cell.value, float)]
    assert numbers == pytest.approx(found[0].coefficients["b"].to_list(), rel=1e-14)
    assert sheets["Cases"].max_row > 1000


def test_many_steps_keep_the_last():
    found = analyse(noise(500, 60), "y ~ .", method="forward")
    table = tables(found.document().blocks)["steps"]
    assert len(table.rows) <= 41
    assert table.rows[-1].cells[0] == str(len(found[0].models)) == "60"


def test_parts_compute_nothing_until_they_are_drawn():
    result = results("moderated")[0]
    before = set(vars(result))
    listed = parts(result.analysis, SECTIONS, figures=True, full=False)
    assert set(vars(result)) - before <= {"models", "new_cases"}
    assert len({each.key for each in listed}) == len(listed)
    assert all(each.is_plot == each.key.startswith("plot:") for each in listed)


def test_show_none_makes_no_further_pass_over_a_streamed_file(tmp_path, monkeypatch):
    monkeypatch.setattr(chunks, "HOLD_BYTES", 0)
    study().write_parquet(tmp_path / "study.parquet")
    found = analyse(tmp_path / "study.parquet", "y ~ a * c + site", then="b", show="none")
    assert found[0].analysis.data.streamed
    monkeypatch.setattr(Passes, "map", lambda *_: pytest.fail("The data were read again."))
    assert "Coefficients" in repr(found)


def test_a_large_report_leaves_out_slow_sections_unless_asked():
    frame = noise(120_000, 20)
    found = analyse(frame, "y ~ .")
    assert not {"validation", "robustness", "importance"} & set(report_sections(found[0].analysis))
    assert "--show covariance,importance,validation,robustness" in text_of(found.document(full=True))
    assert "validation" in report_sections(bw.regress(frame, "y ~ .", show="validation").analysis)


def test_the_terminal_output_imports_nothing_heavy():
    script = (
        "import sys, betaweight as bw; repr(bw.regress({'y': [1, 3, 2, 5, 4, 7], 'x': [1, 2, 3, 4, 5, 6]}, 'y ~ x'));"
        "print(*(name for name in sys.argv[1:] if name in sys.modules))"
    )
    heavy = ["matplotlib", "pandas", "scipy.stats", "jinja2", "docx", "numba", "rich", "betaweight.report.plots"]
    assert subprocess.run([sys.executable, "-c", script, *heavy], capture_output=True, check=True).stdout.strip() == b""
