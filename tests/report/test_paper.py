"""The three parts of a report, and the paper alone."""

import re
import zipfile
from dataclasses import replace

import numpy as np
import openpyxl
import polars as pl
import pytest
from report.report_samples import KINDS, notes, results, rows, study, tables

import betaweight as bw
from betaweight.api import analyse
from betaweight.cli import execute
from betaweight.example import PATH
from betaweight.report import writers
from betaweight.report.build import analysis_blocks
from betaweight.report.document import Callout, Document, Figure, Heading, Option, Paragraph, Table, plain, spans
from betaweight.report.plots import figure, lettering
from betaweight.report.writers import html, terminal
from betaweight.report.writers.text import numbered

QUESTIONS = {
    "predictors": ("y ~ a + b", {}, "descriptives coefficients", "coefficients"),
    "blocks": ("y ~ site", {"then": "a + b"}, "descriptives models", "coefficients"),
    "treatment": ("y ~ arm + a", {"focus": "arm"}, "characteristics focus coefficients", "means:arm"),
    "exposure": ("y ~ a + b * c", {"focus": "a"}, "characteristics focus coefficients", "focus:a"),
    "trial": (
        "y ~ site + a",
        {"focus": "site", "adjust": "dunnett"},
        "characteristics focus comparisons",
        "means:site",
    ),
    "one way": ("y ~ site", {}, "means terms comparisons", "means:site"),
    "two way": ("y ~ site * arm + a", {}, "means terms comparisons", "interaction:site:arm"),
    "three way": ("y ~ site * arm * team", {}, "means terms comparisons", "interaction:site:arm:team"),
    "moderator": ("y ~ a * c", {}, "descriptives coefficients slopes", "interaction:a:c johnson_neyman:a:c"),
    "mediator": ("y ~ a", {"focus": "a", "mediator": "b", "bootstrap": 200}, "equations mediation", "paths"),
    "score": ("y ~ a + b", {"predict": study().head(40)}, "shrunken validation accuracy", "calibration"),
    "lasso": ("y ~ a + b + c", {"method": "lasso"}, "coefficients validation", "calibration"),
    "imputed": ("y ~ a + gappy", {"missing": "impute", "imputations": 3}, "descriptives coefficients", "coefficients"),
    "models": ("y ~ a", {"compare": "y ~ a + b"}, "descriptives models versus", "forest"),
    "split": ("y ~ a", {"by": "arm"}, "group_coefficients slope_differences", "forest"),
}


def paper(data, formula, **options):
    return analyse(data, formula, report="paper", **options).document(full=True).blocks


@pytest.mark.parametrize("question", QUESTIONS)
def test_the_question_chooses_the_tables_and_figures_and_the_text_cites_them(question):
    formula, options, keys, names = QUESTIONS[question]
    blocks = paper(study(), formula, **options)
    assert list(tables(blocks)) == keys.split()
    assert [each.name for each in blocks if isinstance(each, Figure)] == names.split()
    text = " ".join(plain(each.text) for each in blocks if isinstance(each, Paragraph))
    cited = dict.fromkeys(re.findall(r"(?:Table|Figure) \d", text))
    assert list(cited) == [label for _, label in numbered(blocks) if label]


@pytest.mark.parametrize("kind", KINDS)
def test_any_paper_is_short_and_holds_no_option_advice_or_warning(kind):
    blocks = results(kind, report="paper").document(full=True).blocks
    assert sum(isinstance(each, Table) for each in blocks) <= 3
    assert sum(isinstance(each, Figure) for each in blocks) <= 2
    assert not any(isinstance(each, Callout) or getattr(each, "advice", ()) for each in blocks)
    texts = [getattr(each, name, "") for each in blocks for name in ("text", "notes", "reading")]
    assert not any(isinstance(span, Option) for span in spans(texts))


@pytest.mark.parametrize("kind", ["aliased", "hierarchical"])
def test_a_report_has_warnings_then_the_paper_then_all_else(kind):
    found = results(kind)
    blocks, whole = found.document(full=True).blocks, analysis_blocks(found[0].analysis, True)
    warnings = [each for each in whole if isinstance(each, Callout) and each.level == "warning"]
    parts = ["Before you submit"] if warnings else []
    assert [e.text for e in blocks if isinstance(e, Heading) and e.level == 1] == [
        *parts,
        "For the paper",
        "Supplement",
    ]
    assert [plain(each.text) for each in blocks[1 : len(warnings) + 1]] == [plain(each.text) for each in warnings]
    assert all(each in blocks for each in whole if not isinstance(each, Heading | Figure) and each not in warnings)
    assert {e.name for e in whole if isinstance(e, Figure)} == {e.name for e in blocks if isinstance(e, Figure)}


def test_every_format_numbers_the_supplement_apart(tmp_path):
    document = analyse(study(), "y ~ a").document(full=True)
    document = replace(document, blocks=[each for each in document.blocks if not isinstance(each, Figure)])
    for suffix in (".html", ".md", ".txt", ".tex", ".docx", ".xlsx"):
        writers.save(document, tmp_path / f"report{suffix}")
    for suffix in (".html", ".md", ".txt"):
        assert re.search("Table 1.*Table S1", (tmp_path / f"report{suffix}").read_text("utf-8"), re.DOTALL)
    assert r"\renewcommand{\thetable}{S\arabic{table}}" in (tmp_path / "report.tex").read_text("utf-8")
    with zipfile.ZipFile(tmp_path / "report.docx") as word:
        assert re.search("SEQ Table .*SEQ TableS ", word.read("word/document.xml").decode())
    assert {"1", "S1"} <= {name.split()[0] for name in openpyxl.load_workbook(tmp_path / "report.xlsx").sheetnames}


def test_run_writes_the_paper_of_a_saved_analysis_or_of_syntax(tmp_path):
    (tmp_path / "saved.toml").write_text('format = 1\nformula = "recovery ~ age"\n')
    (tmp_path / "one.sps").write_text(command := "REGRESSION /DEPENDENT recovery /ENTER age.\n")
    (tmp_path / "two.sps").write_text(2 * command)
    options = ["--data", str(PATH), "--report", "paper", "-o", str(out := tmp_path / "paper.txt")]
    for name in ("saved.toml", "one.sps"):
        assert execute(["run", str(tmp_path / name), *options]) == 0
        assert "Method" in out.read_text("utf-8")
        assert "To reproduce" not in out.read_text("utf-8")
    assert execute(["run", str(tmp_path / "saved.toml"), *options[:-2]]) == 2
    with pytest.raises(bw.InputError, match="this syntax fits 2"):
        bw.run(tmp_path / "two.sps", PATH, report="paper")


def test_a_paper_gives_a_small_slope_for_round_units():
    frame = study().with_columns(income=30_000 + 4_000 * pl.col("a"))
    b = np.polyfit(frame["income"], frame["y"], 1)[0]
    table = tables(paper(frame, "y ~ income", unit={"income": "dollars"}))["coefficients"]
    slope, *_, interval = rows(table)["income (per 1,000 dollars)"]
    assert [slope, (interval.low + interval.high) / 2] == pytest.approx([1000 * b] * 2)


def test_a_mediation_gives_a_small_effect_for_round_units_everywhere():
    found = bw.regress(study().with_columns(pay=4e4 * pl.col("a")), "y ~ pay", focus="pay", mediator="b")
    total = np.polyfit(study()["a"], study()["y"], 1)[0] / 4
    assert f"total effect was positive (B = {total:.2f}," in found.text.short and "10,000 units" in found.text.short
    assert re.search(rf"Total +{total:.2f} ", str(found))


def test_a_two_way_paper_compares_each_factor_within_the_other():
    means = {(site, arm): y for site, arm, y in study().group_by("site", "arm").agg(pl.mean("y")).rows()}
    shown = [row.cells for row in tables(paper(study(), "y ~ site * arm"))["comparisons"].rows]
    west = shown[shown.index(["arm, where site is West"]) + 1]
    drug = shown[shown.index(["site, where arm is drug"]) + 3]
    assert west[:2] == ["placebo − drug", pytest.approx(means["West", "placebo"] - means["West", "drug"])]
    assert drug[:2] == ["West − South", pytest.approx(means["West", "drug"] - means["South", "drug"])]


@pytest.mark.parametrize("options", [{}, {"frequency": "times"}])
def test_a_table_of_means_has_the_cases_and_the_spread_of_each_cell(options):
    frame = study()[np.repeat(np.arange(120), study()["times"])] if options else study()
    shown = rows(tables(paper(study(), "y ~ site * arm + a", **options))["means"])
    for site, arm, *observed in frame.group_by("site", "arm").agg(pl.len(), pl.mean("y"), sd=pl.std("y")).rows():
        assert shown[f"{site} × {arm}"][:3] == pytest.approx(observed)


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("y ~ a + site + spread + log(w)", {}),
        ("y ~ site + spread", {"then": "a + log(w)"}),
        ("y ~ arm + spread", {"focus": "arm"}),
        ("log(y + 5) ~ wide + spread", {"focus": "wide"}),
        ("y ~ site * arm", {}),
        ("y ~ wide * site + spread", {}),
        ("y ~ wide + spread", {"focus": "wide", "mediator": "b"}),
    ],
)
def test_each_estimate_in_the_text_is_in_a_table_digit_for_digit(formula, options):
    frame = study().with_columns(wide=4_000 * pl.col("a"), spread=40 * pl.col("noise"))
    blocks = paper(frame, formula, **options)
    text = " ".join(plain(each.text) for each in blocks if isinstance(each, Paragraph))
    text = text.partition("These effects are causal")[0]  # the checks are in the supplement
    printed = terminal.render(Document("", list(tables(blocks).values())), 300, color=False)
    number = r"−?[\d,]*\.\d+"
    claims = re.findall(rf"(?:B|slope|difference|SE|F\(.*?\)) = {number}|\[{number}, {number}\]", text)
    assert claims and set(re.findall(number, " ".join(claims))) <= set(re.findall(number, printed))


def test_a_focus_coded_0_and_1_has_a_column_for_each_code():
    frame = study().with_columns(drug=(pl.col("arm") == "drug").cast(int), old=(pl.col("c") > 0).cast(int) + 1)
    table = tables(paper(frame, "y ~ drug + old + gappy", focus="drug"))["characteristics"]
    treated = frame.drop_nulls("gappy").filter(drug=1)
    assert plain(table.columns[3].header) == f"1 (n = {len(treated)})"
    assert rows(table)["2"][2].startswith(f"{(treated['old'] == 2).sum()} (") and "Missing, n" not in rows(table)


def test_a_paper_plots_no_conditional_slope_and_no_doubtful_turn():
    figures = {each.name: each for each in paper(study(), "y ~ times + times^2 + a + b") if isinstance(each, Figure)}
    assert [tick.get_text() for tick in figures["coefficients"].draw().axes[0].get_yticklabels()] == ["a", "b"]
    assert not figures["interaction:times^2"].draw().axes[0].texts


@pytest.mark.parametrize(("where", "is_unknown"), [("c > 0", False), ("gappy > 0", True)])
def test_a_filter_on_a_variable_with_gaps_says_that_eligibility_was_unknown(where, is_unknown):
    assert ("unknown eligibility" in bw.regress(study(), "y ~ a", where=where).text.long) == is_unknown


def test_groups_of_unequal_spread_get_a_test_that_does_not_pool_it():
    frame = study().with_columns(y=pl.col("a") + pl.col("noise") * pl.when(arm="drug").then(6).otherwise(1))
    product = bw.regress(frame, "y ~ a * arm", se="hc3").coefficients.row(-1, named=True)
    text = " ".join(plain(each.text) for each in paper(frame, "y ~ a", by="arm") if isinstance(each, Paragraph))
    assert f"F(1, 116) = {product['t'] ** 2:.2f}" in text.partition("HC3 standard errors were used")[0] != text
    assert "HC3" not in str(bw.regress_by(study(), "y ~ a", by="arm"))


def test_titles_are_in_title_case_and_figures_have_a_note():
    labels = {"label": {"y": "days of sick leave", "a": "log_pay"}, "unit": {"y": "per year"}}
    blocks = paper(study(), "y ~ a", focus="a", **labels)
    assert plain(tables(blocks)["focus"].title) == "Association of log_pay With Days of Sick Leave (per year)"
    figures = [each for each in blocks if isinstance(each, Figure)]
    assert "Note." in html.fragment(figures)


def test_the_terminal_has_the_outcomes_equation_once():
    blocks = analyse(study(), "y ~ a", focus="a", mediator="b", bootstrap=200).document().blocks
    assert "coefficients" not in tables(blocks) and rows(tables(blocks)["equations"])["df"][3] == "2,\xa0117"


def test_the_table_of_blocks_has_each_change():
    found = analyse(study(), "y ~ site", then="a", report="paper")
    first, second = (model.fit for model in found[0].models)
    shown = rows(tables(found.document(full=True).blocks)["models"])
    assert shown["ΔR²"][1] == f"{second.r2 - first.r2:.3f}".lstrip("0")
    assert shown["ΔF (df)"][1] == f"{(second.r2 - first.r2) / (1 - second.r2) * 116:.2f}*** (1, 116)"


def test_advice_stands_once_and_outside_its_table():
    document = analyse(study(), "y ~ a * c", by="arm", show="details").document()
    assert "center" not in notes(tables(document.blocks)["predictors"])
    assert terminal.render(document, 200, color=False).count("harmlessly") == 1
    assert re.search(r'<p class="bw-small">[^<]*harmlessly', html.fragment(document.blocks))


def test_many_groups_keep_their_plots_and_each_names_its_group():
    found = analyse(study(), "y ~ a", by=["site", "arm"], show="none")
    blocks = found.document(full=True).blocks
    for each in found:
        group = "site = {site}, arm = {arm}".format(**each.group)
        own = {type(block) for block in blocks if plain(getattr(block, "title", "")).endswith(f"({group})")}
        assert {Table, Figure} <= own
    assert group in [text.get_text() for text in found[-1].plot().texts]


def test_a_zero_one_predictor_has_only_those_ticks():
    frame = study().with_columns(drug=(pl.col("arm") == "drug").cast(int), north=(pl.col("site") == "North").cast(int))
    means = bw.regress(frame, "y ~ drug + a", focus="drug").plot("focus:drug")
    assert [each.get_text() for each in means.axes[0].get_yticklabels()] == ["0", "1"]
    product = figure(bw.regress(frame, "y ~ drug * north").analysis, "interaction").draw()
    assert [tick.get_text() for tick in product.axes[0].get_xticklabels()] == ["0", "1"]


def test_a_letter_that_the_usual_fonts_lack_is_found_in_any_installed_font(monkeypatch):
    import matplotlib as mpl
    from matplotlib import font_manager

    path = f"{mpl.get_data_path()}/fonts/ttf/STIXGeneral.ttf"
    letter = "\N{MATHEMATICAL FRAKTUR CAPITAL A}"
    families = ["DejaVu Sans"]
    monkeypatch.setattr(font_manager.fontManager, "ttflist", [*font_manager.fontManager.ttflist])
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: [path])
    monkeypatch.setattr(lettering, "_families", lambda: families)
    for name in ("_system_fonts", "_glyph"):
        monkeypatch.setattr(lettering, name, getattr(lettering, name).__wrapped__)
    assert lettering.literal(letter)["family"] == ["DejaVu Sans", "STIXGeneral"]
