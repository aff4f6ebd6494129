"""Actions, jobs and saved analyses, without a browser."""

import json
import re
import shutil
import threading

import polars as pl
import pytest
from app.driving import act, shown, upload
from hypothesis import given, settings
from hypothesis import strategies as st

import betaweight as bw
from betaweight import example
from betaweight.analysis.diagnostics import collinearity
from betaweight.analysis.stability import bootstrap
from betaweight.app import fits
from betaweight.app.draft import Draft
from betaweight.app.edits import EDITS
from betaweight.app.state import first_state
from betaweight.design.formula import read_formula
from betaweight.saved import dump_analysis, load_analysis
from betaweight.spec import OPTIONS, Spec

COLUMNS = ["y", "a", "b", "c d", "e+f", "g~h", "id"]


def saved(folder, spec, data):
    (path := folder / "saved.toml").write_text(dump_analysis(spec, data), encoding="utf-8")
    return path


@pytest.mark.parametrize(
    "spec",
    [
        Spec("y ~ . - id", id="id"),
        Spec("log(y) ~ (a + b + `c d`)^2 - a:b", then=("I(a + b)", "`e+f` * `g~h` + factor(id)"), method="stepwise"),
        Spec("y ~ 0 + a + a", then=("b + a", "a"), method="forward,enter,remove", f_enter=4, reconsider=True),
        Spec("y + a ~ b", reference={"b": "x"}),
        Spec("y ~ 1", show="none", header_row=0, seed=0, separator="\t"),
        Spec('y ~ I(a == "1 + (2") + sqrt(b)', categorical="sqrt(b)", reference={"A": "x"}, reliability={"z": 0.8}),
    ],
)
def test_any_spec_passes_through_the_form_whole(spec):
    assert Draft.of(spec).spec(COLUMNS) == spec


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.data())
def test_clicks_always_leave_a_formula_that_can_be_read(data):
    draft = EDITS["choose"](Draft(), ["y", "a"], 0)
    for _ in range(12):
        block = data.draw(st.integers(0, len(draft.blocks) - 1))
        names = data.draw(st.lists(st.sampled_from(COLUMNS), min_size=1, max_size=3, unique=True))
        edits = [("add_block",), ("remove_block", block), ("set_outcome", names), ("add_variables", names, block)]
        edits += [("add_interaction", names, block), ("add_transform", names, block, "square")]
        for term in draft.blocks[block].terms[:2]:
            edits += [("remove_term", term, block), ("nudge_term", term, block, 1), ("nudge_term", term, block, -1)]
        name, *arguments = data.draw(st.sampled_from(edits))
        draft = EDITS[name](draft, *arguments)
        assert len(read_formula(draft.spec(COLUMNS), COLUMNS, ()).terms) == len(draft.terms)


def test_every_option_of_fit_has_a_control(bench):
    act(bench, "example")
    act(bench, "set_option", option="unweighted", value=True)
    act(bench, "set_option", option="id", value="patient")
    page = act(bench, "set_method", value="stepwise", block=1)
    page += act(bench, "set_method", value="elastic-net", block=1)
    act(bench, "set_method", value="enter", block=1)
    act(bench, "set_focus", value="site")
    page += act(bench, "add_mediator", value="sleep")
    page += act(bench, "apply_remedy", changes=[["strata", "sex"], ["missing", "impute"], ["imputations", 2]])
    act(bench, "undo")
    act(bench, "go", tab="data")
    page += act(bench, "set_option", option="sheet", value="1")
    page += act(bench, "undo")
    page += act(bench, "go", tab="paper")
    offered = {name for names in re.findall('data-option="(.*?)"', page) for name in names.split()}
    assert OPTIONS.keys() - offered == {"scheduler", "predict_reading"}  # the second appears when it is needed


def test_choices_that_no_longer_apply_wait(bench):
    act(bench, "example")
    act(bench, "set_method", value="stepwise", block=1)
    act(bench, "set_option", option="p_enter", value="0,01")
    act(bench, "set_entry", option="reference", name="site", value="Valley")
    act(bench, "set_method", value="enter", block=1)
    act(bench, "remove_term", term="site", block=0)
    assert bench.run.error is None
    assert bench.run.spec.changed().keys() == {"then", "center"}
    act(bench, "set_method", value="stepwise", block=1)
    act(bench, "add_variables", names=["site"], block=0)
    assert (bench.run.spec.p_enter, bench.run.spec.reference) == (0.01, (("site", "Valley"),))


def test_only_what_changed_is_computed(bench, monkeypatch, tmp_path):
    calls = []
    for module, name in ((fits, "analyse"), (bootstrap, "bca")):
        real = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *given, real=real, name=name: calls.append(name) or real(*given))
    act(bench, "example")
    act(bench, "set_option", option="bootstrap", value="200")
    act(bench, "show_section", section="terms", value=True)
    act(bench, "add_entry", option="test", value="age = 0")
    assert "age = 1" in act(bench, "add_entry", option="test", value="age = 1").partition('data-key="tests"')[2]
    for count in (2, 3):
        bw.read(example.PATH).frame.head(count).write_csv(tmp_path / "new.csv")
        upload(bench, tmp_path / "new.csv", do="open_new_cases")
        page = next(each.html for each in bench.run.sections if each.id == "part-predictions")
        assert page.count('scope="row"') == count
    act(bench, "set_option", option="bootstrap", value="")
    assert calls == ["analyse", "analyse", "bca"]


def test_a_stale_job_neither_holds_up_nor_overwrites_a_newer_one(bench, monkeypatch):
    act(bench, "example")
    started, released, real = threading.Event(), threading.Event(), fits.analyse

    def slow(data, spec):
        if spec.se == "hc1":
            started.set()
            released.wait(60)
        return real(data, spec)

    monkeypatch.setattr(fits, "analyse", slow)
    bench.act({"do": "set_option", "option": "se", "value": "hc1"})
    stale = bench.run
    assert started.wait(60)
    assert all(section.stale for section in stale.sections)
    newer = act(bench, "set_option", option="se", value="hc3")
    released.set()
    stale.wait(60)
    assert stale.cancelled
    assert "HC3 " in newer
    assert shown(bench) == newer


def test_a_section_that_fails_says_so_in_its_place(bench, monkeypatch):
    monkeypatch.setattr(collinearity, "collinearity_table", lambda _: 1 / 0)
    act(bench, "example")
    act(bench, "show_section", section="collinearity", value=True, fault=True)
    sections = {each.id: each.html for each in bench.run.sections}
    assert "Collinearity not shown" in sections["part-collinearity"]
    assert "<table" in sections["part-coefficients"]


def test_an_uploaded_analysis_reads_no_file_by_its_path(bench, tmp_path):
    data, new = tmp_path / "secret.csv", tmp_path / "new.csv"
    for path in (data, new):
        pl.DataFrame({"y": [1, 3, 2, 5, 4], "x": [1, 2, 3, 4, 6], "hidden": 0}).write_csv(path)
    page = upload(bench, saved(tmp_path, Spec("y ~ x", predict=str(new)), str(data)))
    assert "made with <b>secret.csv</b>" in page
    assert bench.run.data is None
    upload(bench, data)
    assert bench.run.error.option == "predict"
    assert bench.run.fit is None
    assert 'data-key="predictions"' in upload(bench, new, do="open_new_cases")
    for kind in ("analysis.toml", "report.txt", "report.json"):
        act(bench, "export", kind=kind)
        assert tmp_path.name not in bench.export.file.read_text(encoding="utf-8")


def test_a_saved_analysis_reopens_whole(bench, tmp_path):
    spec = Spec("recovery ~ (age + site)^2 + I(bmi / 10)", then=(". - sleep",), id="patient", exclude_row=(3, 9))
    spec = Spec.of(spec, method="backward", max_steps=2, reference={"site": "3"}, show=("terms", "text"))
    shutil.copy(example.PATH, data := tmp_path / "study.sav")
    path = saved(tmp_path, spec, "study.sav")
    upload(bench, path, data)
    act(bench, "export", kind="report.json")
    assert json.loads(bench.export.file.read_text(encoding="utf-8")) == bw.run(path).to_dict()
    act(bench, "export", kind="analysis.toml")
    assert load_analysis(bench.export.file).spec == spec
    state = first_state(str(shutil.copy(bench.export.file, path)))
    assert (state.draft, state.file.path) == (bench.state.draft, load_analysis(path).data)


def test_other_data_start_afresh_and_undo_brings_the_analysis_back(bench, tmp_path):
    act(bench, "example")
    (other := tmp_path / "other.csv").write_text("a,b\n1,2\n")
    upload(bench, other)
    assert bench.state.draft == Draft()
    act(bench, "undo")
    assert bench.run.spec == example.SPEC


def test_a_table_of_correlations(bench, tmp_path):
    (path := tmp_path / "r.csv").write_text(",y,a,b\ny,1,,\na,.5,1,\nb,.4,.2,1\nmean,1,2,3\nsd,1,1,1\nn,90,90,90\n")
    upload(bench, path)
    act(bench, "set_option", option="matrix", value=True)
    assert 'data-key="coefficients"' in act(bench, "choose", names=["y", "a", "b"], block=None)
    assert bench.run.fit.results[0].models[0].fit.r2 == pytest.approx((0.25 + 0.16 - 2 * 0.5 * 0.4 * 0.2) / 0.96)
    assert "no cases to show" in act(bench, "go", tab="data")


def test_a_file_too_large_to_hold_is_still_analysed(bench, monkeypatch):
    monkeypatch.setattr("betaweight.limits.HELD_VALUES", 100)
    assert 'data-key="coefficients"' in act(bench, "example")
    assert "too large to show" in act(bench, "go", tab="data")
