"""Ordering answers, scales, computing and labels, as clicks on the Data tab. Polars and NumPy referee the numbers."""

import numpy as np
import polars as pl
import pyreadstat
import pytest
from app.driving import act, refused, shown, upload

from betaweight import example

SURVEY = example.PATH.with_name("survey.csv")
AGREE = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
ITEMS = [f"o{each}" for each in range(1, 7)]


def form(bench, change, **arguments):
    return act(bench, "form", change=change, **arguments)


def fill(bench, **fields):
    return [form(bench, "fill", field=field, value=value) for field, value in fields.items()][-1]


def refusal(bench, do, **arguments):
    before, message = bench.state, refused(act, bench, do, **arguments)
    assert bench.state == before
    return message


def column(bench, name):
    return bench.run.variables[name].made.table.frame[name]


def opened(bench, tmp_path, **columns):
    pl.DataFrame(columns).write_csv(path := tmp_path / "study.csv")
    upload(bench, path)


@pytest.fixture
def survey(bench):
    upload(bench, SURVEY)
    act(bench, "open_form", kind="order")
    act(bench, "finish_form")
    return bench


def test_a_common_scale_is_ordered_in_all_its_columns_with_one_click(survey):
    assert survey.state.draft.get("levels") == (("o*", ",".join(AGREE)),)
    assert list(survey.run.variables["o4"].levels) == AGREE
    act(survey, "open_form", kind="order")
    assert survey.place.form.ticked == ("s1", "s2", "s3", "s4", "s5")
    act(survey, "open_form", kind="order", name="o2")
    form(survey, "tick", names=["o6"], value=False)
    form(survey, "reverse")
    act(survey, "finish_form")
    assert list(survey.run.variables["o1"].levels) == AGREE[::-1]
    assert survey.run.variables["o6"].made is None


def test_other_answers_are_ordered_by_hand(bench, tmp_path):
    answers = ["warm", "icy, very", "hot", "Don't know"]
    opened(bench, tmp_path, a=answers * 2, b=["hot", "WARM"] * 4, c=["x", "y"] * 4)
    act(bench, "open_form", kind="order")
    assert "b has such answers too" in form(bench, "tick", names=["a"])
    form(bench, "tick", names=["b"])
    form(bench, "add", value="boiling")
    for _ in range(2):
        form(bench, "move", answer="hot", by=1)
    act(bench, "finish_form")
    assert column(bench, "a").to_list()[:4] == [2, 1, 3, None]
    assert column(bench, "b").to_list()[:2] == [3, 2]
    assert bench.run.variables["a"].coding[-1] == ("4", "boiling")


def test_a_scale_shows_its_alpha_and_finds_the_reversed_items(survey):
    ranks = pl.read_csv(SURVEY).select(pl.col(ITEMS).replace_strict(AGREE, range(1, 6), default=None))
    act(survey, "open_form", kind="scale")
    assert "against the other items" in form(survey, "tick", names=ITEMS)
    against = survey.place.form.preview(survey._desk()).finding.evidence["items"]
    page = form(survey, "turn", names=against)
    keyed = ranks.with_columns((6 - pl.col(name)).alias(name) for name in against)
    whole = keyed.drop_nulls().to_numpy()
    alpha = 6 / 5 * (1 - whole.var(axis=0).sum() / whole.sum(axis=1).var())
    assert alpha > 0.7
    assert f"α = {alpha:.2f}".replace("0.", ".") in page
    fill(survey, name="optimism")
    act(survey, "finish_form")
    act(survey, "choose", names=["recovery", "optimism"], block=0)
    answered = keyed.select(pl.all().is_not_null()).sum_horizontal()
    cases = pl.read_csv(SURVEY).with_columns(x=keyed.mean_horizontal()).filter(answered >= 5)
    slope = np.polyfit(*cases.select("x", "recovery").drop_nulls().to_numpy().T, 1)[0]
    assert survey.run.result.coefficients["b"][1] == pytest.approx(slope)


@pytest.mark.parametrize(
    ("how", "names", "fields", "expected"),
    [
        ("mean", ["a", "b c"], {}, [1.5, 2, 4, 6]),
        ("sum", ["a", "b c"], {}, [3, None, 8, 12]),
        ("difference", ["b c", "a"], {}, [1, None, 2, 4]),
        ("ratio", ["b c", "a"], {}, [2, None, 5 / 3, 2]),
        ("product", ["a", "b c"], {}, [2, None, 15, 32]),
        ("gaps", ["a", "b c"], {}, [0, 1, 0, 0]),
        ("z", ["b c"], {}, [-1, None, 0, 1]),
        ("log", ["a"], {}, np.log([1, 2, 3, 4]).tolist()),
        ("bands", ["a"], {"cuts": "1,5; 4"}, [1, 2, 2, 3]),
        ("bands", ["a"], {"cuts": "2,3"}, [1, 2, 3, 3]),
        ("quantiles", ["a"], {"groups": "2"}, [1, 1, 2, 2]),
        ("formula", [], {"formula": "a^2"}, [1, 4, 9, 16]),
    ],
)
def test_each_way_to_compute(bench, tmp_path, how, names, fields, expected):
    opened(bench, tmp_path, **{"a": [1, 2, 3, 4], "b c": [2, None, 5, 8]})
    act(bench, "open_form", kind="compute")
    form(bench, "how", value=how)
    form(bench, "tick", names=names)
    assert 'id="preview"' in fill(bench, name="new", **fields)
    act(bench, "finish_form")
    assert column(bench, "new").to_list() == pytest.approx(expected)
    act(bench, "open_form", kind="compute", name="new")
    assert (bench.place.form.how, list(bench.place.form.ticked)) == (how, names)


def test_recoding_merges_values_and_can_be_changed(survey):
    act(survey, "open_form", kind="recode")
    form(survey, "tick", names=["o1"])
    for old, new in zip(AGREE, ['say "no"', 'say "no"', "", "yes", "yes"], strict=True):
        form(survey, "value", old=old, value=new)
    act(survey, "finish_form")
    expected = pl.read_csv(SURVEY)["o1"].replace_strict(AGREE, ['say "no"'] * 2 + [None, "yes", "yes"], default=None)
    assert column(survey, "o1_recoded").cast(pl.String).to_list() == expected.to_list()
    act(survey, "open_form", kind="compute", name="o1_recoded")
    assert list(survey.place.form.new_values.values()) == ['say "no"', 'say "no"', "", "yes", "yes"]
    for old, new in zip(AGREE, "00011", strict=True):
        form(survey, "value", old=old, value=new)
    act(survey, "finish_form")
    assert column(survey, "o1_recoded").sum() == (expected == "yes").sum()


def test_recoding_tells_apart_codes_that_share_a_label(bench, tmp_path):
    frame, path = pl.DataFrame({"q": [1.0, 2.0, 3.0]}), tmp_path / "study.sav"
    pyreadstat.write_sav(frame, str(path), variable_value_labels={"q": {1: "No", 2: "No", 3: "Yes"}})
    upload(bench, path)
    act(bench, "open_form", kind="recode")
    form(bench, "tick", names=["q"])
    for old, new in (("No (1)", "5"), ("No (2)", "0,5"), ("Yes", "-1")):
        form(bench, "value", old=old, value=new)
    act(bench, "finish_form")
    assert column(bench, "q_recoded").to_list() == [5, 0.5, -1]
    act(bench, "open_form", kind="compute", name="q_recoded")
    assert bench.place.form.new_values == {"No (1)": "5", "No (2)": "0.5", "Yes": "-1"}


def test_a_definition_that_fails_changes_nothing(survey):
    act(survey, "open_form", kind="compute")
    form(survey, "how", value="formula")
    assert "cannot be made" in fill(survey, formula="wieght / 2")
    assert "weight" in refusal(survey, "finish_form")
    fill(survey, formula="weight / 2", name="AGE")
    assert "already a column" in refusal(survey, "finish_form")


def test_a_deleted_variable_leaves_the_model_unless_another_needs_it(survey):
    act(survey, "apply_remedy", changes=[["compute", ["bmi = weight / height^2", "big = cut(bmi, 30)"]]])
    act(survey, "choose", names=["recovery", "age", "big"], block=0)
    act(survey, "set_entry", option="reference", name="big", value="30 or more")
    assert survey.run.spec.reference == (("big", "30 or more"),)
    act(survey, "set_focus", value="big")
    assert "used by big" in refusal(survey, "remove_variable", name="bmi")
    act(survey, "remove_variable", name="big")
    assert survey.run.error is None
    assert (survey.run.spec.formula, survey.run.spec.changed().keys()) == ("recovery ~ age", {"levels", "compute"})


def test_a_deleted_variable_leaves_the_paths_and_the_open_form(survey):
    act(survey, "apply_remedy", changes=[["compute", ["half = age / 2", "tall = height * 100"]]])
    act(survey, "choose", names=["recovery", "o1"], block=0)
    for edit, name in (("set_focus", "age"), ("add_mediator", "weight"), ("add_moderator", "tall")):
        act(survey, edit, value=name)
    act(survey, "open_form", kind="recode")
    form(survey, "tick", names=["tall"])
    assert "Tick a variable" in act(survey, "remove_variable", name="tall")
    assert (survey.run.error, survey.run.spec.mediator) == (None, ("weight",))


def test_a_fault_in_one_definition_spoils_no_other(survey):
    act(survey, "apply_remedy", changes=[["compute", ["bad = site + 1", "half = age / 2"]]])
    assert "bad cannot be made" in shown(survey)
    assert column(survey, "half")[0] == pl.read_csv(SURVEY)["age"][0] / 2


def test_labels_and_units_reach_the_results(survey):
    act(survey, "choose", names=["recovery", "age"], block=0)
    act(survey, "open_form", kind="labels")
    act(survey, "set_entry", option="label", name="age", value="Age at <entry>")
    act(survey, "set_entry", option="unit", name="age", value="years")
    assert "Age at <entry> (years)" in act(survey, "go", tab="analysis")
    assert "Age at" not in act(survey, "set_entry", option="label", name="age", value=" ")
